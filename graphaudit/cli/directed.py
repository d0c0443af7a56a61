from typing import Annotated, Any

import typer

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.output import Output


@options.shared(reading=options.READING | options.ENGINE, writing=options.OUTPUT | options.FIGURES)
def run(
    sources: options.Sources = None,
    *,
    suite: options.Suite = None,
    hops: Annotated[int, typer.Option(metavar="K", help="The longest walks, from 1 to 4.")] = 2,
    verify: options.Verify = False,
    reading: dict[str, Any],
    writing: dict[str, Any],
) -> None:
    """Ask whether edge direction raises homophily.

    \b
    Examples:
      graphaudit directed cora
      graphaudit directed follows.parquet --labels users.parquet --weight-col count
      graphaudit directed --suite directed -o table.tex
    """
    output = Output(writing)
    if verify:
        with working():
            found = graphaudit.verify_directed(sources or None, suite=suite, **reading)
        return output.finish(found, found.failures, has_rows=bool(found.cells), passed=found.passed)
    alone = options.is_one_source(sources, suite)
    with working():
        table = graphaudit.directed_table(sources, suite=suite, hops=hops, **reading)
    report = table.rows[0] if alone and table.rows else table
    return output.finish(report, table.failures, has_rows=bool(table.rows))
