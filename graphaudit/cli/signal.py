from typing import Any

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output
from graphaudit.errors import UsageError


@command(
    options.SOURCES,
    options.SUITE,
    Option("--predictions", "FILE", "Compare your predictions with the baselines.", type=str),
    Option("--runs", "N", "How many splits to use. Default: 3."),
    Option("--seed", "N", "For splits and samples. Default: 0."),
    Option("--random-splits", None, "Ignore the dataset's own splits."),
    *options.READING,
    *options.ENGINE,
    *options.OUTPUT,
    *options.PAPER,
    options.FIGURES,
)
def run(sources: tuple[str, ...], suite: str | None, predictions: str | None, **given: Any) -> None:
    """Say whether the graph helps to predict the label, and which part of it.

    \b
    Examples:
      graphaudit signal cora
      graphaudit signal my-graph/ --feature-cols rest --predictions model.csv
      graphaudit signal cora actor minesweeper
    """
    output = Output.taken_from(given)
    if options.is_one_source(sources, suite):
        with working():
            result = graphaudit.signal(sources[0], predictions=predictions, **given)
        return output.send(result)
    if predictions is not None:
        raise UsageError("--predictions belong to one graph.", "give one SOURCE")
    with working():
        table = graphaudit.signal_table(list(sources), suite=suite, **given)
    return output.finish(table, table.failures, has_rows=bool(table.rows))
