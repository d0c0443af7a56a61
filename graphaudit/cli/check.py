from pathlib import Path
from typing import Any

import graphaudit
from graphaudit import storage
from graphaudit.cli import options
from graphaudit.cli.console import say, working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output
from graphaudit.errors import GraphAuditError


@command(
    options.SOURCES,
    options.SUITE,
    Option("--require", "TEST", "Such as 'h_adj < 0.2' (repeatable).", multiple=True),
    Option("--baseline", "FILE", "Fail if figures drift from this file's."),
    Option("--update-baseline", None, "Accept today's figures."),
    Option("--tolerance", "X", "The drift that is allowed. Default: 0.01."),
    Option("--strict/--no-strict", None, "Make warnings fail.", default=None),
    Option("--label-noise", None, "Also estimate the share of wrong labels."),
    Option("--per-node", "FILE", "Write every flagged node, as .csv, .xlsx or .parquet."),
    Option("--config", "FILE", "Default: the nearest graphaudit.toml or pyproject.toml."),
    *options.READING,
    *options.ENGINE,
    *options.OUTPUT,
)
def run(sources: tuple[str, ...], suite: str | None, per_node: Path | None, **given: Any) -> None:
    """Gate datasets in CI.

    Exit 0: passed; 1: failed; 2: could not run.

    \b
    Examples:
      graphaudit check my-graph/ --require 'h_adj < 0.2'
      graphaudit check my-graph/ --baseline baseline.json --update-baseline
      graphaudit check my-graph/ --baseline baseline.json --format github
    """
    from graphaudit.commands.result import CHECK_FORMATS

    output = Output.taken_from(given, formats=CHECK_FORMATS)
    if per_node:
        from graphaudit.render.table_files import check_table_path

        check_table_path(per_node)
    alone = options.is_one_source(sources, suite)
    try:
        with working():
            table = graphaudit.check_table(list(sources), suite=suite, **given)
    except GraphAuditError as error:
        if output.is_for_ci:  # it must not be left with the report of an earlier run that passed
            from graphaudit.commands.check import CheckTable

            output.send(CheckTable(rows=[], failures=(("graphaudit check", error),)))
        raise
    if per_node and table.rows:
        table.save_per_node(per_node)
        storage.protect(per_node)
        say(f"Wrote {per_node}.")
    report = table.rows[0] if alone and table.rows else table
    has_rows = not alone or bool(table.rows) or output.is_for_ci
    output.finish(report, table.failures, has_rows=has_rows, passed=table.passed)
