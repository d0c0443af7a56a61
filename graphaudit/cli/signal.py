from typing import Any

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output


@command(
    options.SOURCE,
    Option("--runs", "N", "How many splits to use. Default: 3."),
    Option("--seed", "N", "For splits and samples. Default: 0."),
    Option("--random-splits", None, "Ignore the dataset's own splits."),
    *options.READING,
    *options.ENGINE,
    *options.OUTPUT,
)
def run(source: str, **given: Any) -> None:
    """Say whether the graph helps to predict the label, and which part of it.

    \b
    Examples:
      graphaudit signal cora
      graphaudit signal my-graph/ --feature-cols rest
    """
    output = Output.taken_from(given)
    with working():
        result = graphaudit.signal(source, **given)
    output.send(result)
