from pathlib import Path
from typing import Annotated, Any

import typer

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.output import Output
from graphaudit.errors import GraphAuditError


@options.shared(reading=options.READING | options.ENGINE, writing=options.OUTPUT)
def run(
    sources: options.Sources = None,
    *,
    suite: options.Suite = None,
    require: Annotated[
        list[str] | None, typer.Option(metavar="TEST", help="Such as 'h_adj < 0.2' (repeatable).")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fail if figures drift from this file's.")
    ] = None,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", help="Accept today's figures.")
    ] = False,
    tolerance: Annotated[
        float | None, typer.Option(metavar="X", help="The drift that is allowed. Default: 0.01.")
    ] = None,
    strict: Annotated[
        bool | None,
        typer.Option("--strict/--no-strict", help="Make warnings fail.", show_default=False),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Default: the nearest graphaudit.toml or pyproject.toml."
        ),
    ] = None,
    reading: dict[str, Any],
    writing: dict[str, Any],
) -> None:
    """Gate datasets in CI. Exit 0: passed; 1: failed; 2: could not run.

    \b
    Examples:
      graphaudit check my-graph/ --require 'h_adj < 0.2'
      graphaudit check my-graph/ --baseline baseline.json --update-baseline
      graphaudit check my-graph/ --baseline baseline.json --format github
    """
    output, alone = Output(writing, for_ci=True), options.is_one_source(sources, suite)
    try:
        with working():
            table = graphaudit.check_table(
                sources,
                suite=suite,
                require=require or (),
                baseline=baseline,
                update_baseline=update_baseline,
                tolerance=tolerance,
                strict=strict,
                config=config,
                **reading,
            )
    except GraphAuditError as error:
        if output.is_for_ci:  # it must not be left with the report of an earlier run that passed
            from graphaudit.reports.check import CheckTable

            output.send(CheckTable(rows=[], failures=(("graphaudit check", error),)))
        raise
    report = table.rows[0] if alone and table.rows else table
    has_rows = not alone or bool(table.rows) or output.is_for_ci
    output.finish(report, table.failures, has_rows=has_rows, passed=table.passed)
