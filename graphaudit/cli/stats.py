from pathlib import Path
from typing import Any

import graphaudit
from graphaudit import storage
from graphaudit.cli import options
from graphaudit.cli.console import say, working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output


@command(
    options.SOURCE,
    Option("--full", None, "Add classes, neighbourhoods, uncertainty and structure."),
    Option("--per-node", "FILE", "Write each node's figures as parquet, xlsx or CSV."),
    Option("--write-card", "FILE", "Save the files and columns that were used as a card."),
    Option("--every", "PERIOD", "Add the measures by hour, day, month, 6h, or a plain length."),
    options.AS_PUBLISHED,
    *options.READING,
    *options.ENGINE,
    *options.OUTPUT,
    *options.PAPER,
    options.FIGURES,
)
def run(
    source: str, full: bool, per_node: Path | None, write_card: Path | None, **given: Any
) -> None:
    """Measure one graph, and say what the figures mean.

    \b
    Examples:
      graphaudit stats cora
      graphaudit stats edges.csv --labels nodes.csv --label-col team
      graphaudit stats my-graph/ --full -o report.html
    """
    output = Output.taken_from(given)
    if per_node:
        from graphaudit.render.table_files import check_table_path

        check_table_path(per_node)
    with working():
        wants_figures = output.figures and not given["every"]
        result = graphaudit.stats(source, full=bool(full or per_node or wants_figures), **given)
        if per_node:
            result.save_per_node(per_node)
            storage.protect(per_node)
            say(f"Wrote {per_node}.")
        if write_card:
            result.save_card(write_card)
            storage.protect(write_card)
            say(f"Wrote {write_card}.")
    output.send(result)
