from typing import Any

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output


@command(
    options.source_argument("old", "OLD", "A benchmark, file, glob, folder or card."),
    options.source_argument("new", "NEW", "Another."),
    Option("--new-labels", "FILE", "The labels of NEW, if --labels has those of OLD.", type=str),
    Option("--exit-code", None, "Exit 1 if anything changed."),
    *options.READING,
    *options.ENGINE,
    *options.OUTPUT,
)
def run(old: str, new: str, exit_code: bool, **given: Any) -> None:
    """Say what changed between two versions of a dataset.

    \b
    Examples:
      graphaudit diff v1/ v2/ --format markdown
      graphaudit diff e1.csv e2.csv --labels n1.csv --new-labels n2.csv
    """
    output = Output.taken_from(given)
    with working():
        result = graphaudit.diff(old, new, **given)
    output.finish(result, passed=not (exit_code and result.changed))
