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
    columns: Annotated[
        str | None, typer.Option(metavar="KEYS", help="Keys with commas between them, or all.")
    ] = None,
    sort: Annotated[
        str | None, typer.Option(metavar="KEY", help="Largest first; KEY:asc for smallest first.")
    ] = None,
    transpose: Annotated[
        bool, typer.Option("--transpose", help="One column for each graph.")
    ] = False,
    full: Annotated[bool, typer.Option("--full", help="Add the columns of stats --full.")] = False,
    as_published: options.AsPublished = False,
    verify: options.Verify = False,
    reading: dict[str, Any],
    writing: dict[str, Any],
) -> None:
    """Put graphs side by side; with no SOURCE, all those at hand.

    \b
    Examples:
      graphaudit table cora actor my-graph/ -o table.tex
      graphaudit table --suite heterophilous --columns h_adj,li_edge --sort h_adj
      graphaudit table --verify
    """
    output = Output(writing)
    if verify:
        with working():
            found = graphaudit.verify(sources or None, suite=suite, **reading)
        return output.finish(found, found.failures, has_rows=bool(found.cells), passed=found.passed)
    with working():
        table = graphaudit.table(
            sources or None,
            suite=suite,
            as_published=as_published,
            columns=columns,
            sort=sort,
            transpose=transpose,
            full=full,
            **reading,
        )
    return output.finish(table, table.failures, has_rows=bool(table.rows))
