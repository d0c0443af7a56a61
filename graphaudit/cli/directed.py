from typing import Any

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output
from graphaudit.cli.verifying import reject_beside_verify


@command(
    options.SOURCES,
    options.SUITE,
    Option("--hops", "K", "The longest walks, from 1 to 4. Default: 2.", default=2),
    options.VERIFY,
    *options.READING,
    *options.ENGINE,
    *options.OUTPUT,
    *options.PAPER,
    options.FIGURES,
)
def run(sources: tuple[str, ...], suite: str | None, hops: int, verify: bool, **given: Any) -> None:
    """Ask whether edge direction raises homophily.

    \b
    Examples:
      graphaudit directed cora
      graphaudit directed follows.csv --labels users.csv --weight-col count
      graphaudit directed --suite directed -o table.tex
    """
    if verify:
        reject_beside_verify({**given, "hops": None if hops == 2 else hops}, "hops")
    output = Output.taken_from(given)
    if verify:
        with working():
            found = graphaudit.verify_directed(list(sources) or None, suite=suite, **given)
        return output.finish(found, found.failures, has_rows=bool(found.cells), passed=found.passed)
    alone = options.is_one_source(sources, suite)
    with working():
        table = graphaudit.directed_table(list(sources), suite=suite, hops=hops, **given)
    report = table.rows[0] if alone and table.rows else table
    return output.finish(report, table.failures, has_rows=bool(table.rows))
