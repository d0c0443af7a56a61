from typing import Any

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.declare import command
from graphaudit.cli.output import Output


@command(options.SOURCE, *options.READING, *options.ENGINE, *options.OUTPUT)
def run(source: str, **given: Any) -> None:
    """List the nodes whose label is probably wrong.

    \b
    Examples:
      graphaudit suspects cora
      graphaudit suspects my-graph/ --feature-cols rest -o suspects.csv
    """
    output = Output.taken_from(given)
    with working():
        result = graphaudit.suspects(source, **given)
    output.send(result)
