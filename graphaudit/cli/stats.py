from pathlib import Path
from typing import Annotated, Any

import typer

import graphaudit
from graphaudit import storage
from graphaudit.cli import options
from graphaudit.cli.console import say, working
from graphaudit.cli.output import Output


@options.shared(reading=options.READING | options.ENGINE, writing=options.OUTPUT | options.FIGURES)
def run(
    source: options.Source,
    *,
    full: Annotated[
        bool, typer.Option("--full", help="Add classes, neighbourhoods, uncertainty and structure.")
    ] = False,
    per_node: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each node's figures as parquet, xlsx or CSV."),
    ] = None,
    as_published: options.AsPublished = False,
    reading: dict[str, Any],
    writing: dict[str, Any],
) -> None:
    """Measure one graph, and say what the figures mean.

    \b
    Examples:
      graphaudit stats cora
      graphaudit stats edges.csv --labels nodes.csv --label-col team
      graphaudit stats my-graph/ --full -o report.html
    """
    output = Output(writing)
    if per_node:
        from graphaudit.render.table_files import check_table_path

        check_table_path(per_node)
    with working():
        full = full or bool(per_node or output.figures)
        result = graphaudit.stats(source, as_published=as_published, full=full, **reading)
        if per_node:
            result.save_per_node(per_node)
            storage.protect(per_node)
            say(f"Wrote {per_node}.")
    output.send(result)
