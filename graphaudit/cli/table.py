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
    Option("--columns", "KEYS", "Keys with commas between them, or all."),
    Option("--sort", "KEY", "Largest first; KEY:asc for smallest first."),
    Option("--transpose", None, "One column for each graph."),
    Option("--full", None, "Add the columns of stats --full."),
    options.AS_PUBLISHED,
    options.VERIFY,
    *options.READING,
    *options.ENGINE,
    *options.OUTPUT,
    *options.PAPER,
    options.FIGURES,
)
def run(sources: tuple[str, ...], verify: bool, **given: Any) -> None:
    """Put graphs side by side; with no SOURCE, all those at hand.

    \b
    Examples:
      graphaudit table cora actor my-graph/ -o table.tex
      graphaudit table --suite table1 --columns h_adj,li_edge --sort h_adj
      graphaudit table --verify
    """
    if verify:
        reject_beside_verify(given, "columns", "sort", "transpose", "full")
    output = Output.taken_from(given)
    layout = {
        key: given.pop(key) for key in ("columns", "sort", "transpose", "full", "as_published")
    }
    if verify:
        with working():
            found = graphaudit.verify(list(sources) or None, **given)
        return output.finish(found, found.failures, has_rows=bool(found.cells), passed=found.passed)
    with working():
        table = graphaudit.table(list(sources) or None, **layout, **given)
    return output.finish(table, table.failures, has_rows=bool(table.rows))
