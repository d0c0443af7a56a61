from typing import Any

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output


@command(
    options.SOURCE,
    Option("--as-published", None, "Project by pairs, keep self-pairs, and give the H2GB index."),
    *options.READING,
    *options.ENGINE,
    *options.OUTPUT,
    *options.PAPER,
    options.FIGURES,
)
def run(source: str, **given: Any) -> None:
    """Rank the relations and shared neighbours that carry the label.

    \b
    Examples:
      graphaudit relations shop.sqlite --label-col is_fraud
      graphaudit relations payments.csv --labels users.csv --type-col channel
      graphaudit relations acm-heco --as-published
    """
    output = Output.taken_from(given)
    with working():
        result = graphaudit.relations(source, **given)
    output.send(result)
