from pathlib import Path
from typing import Any

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output


@command(
    options.SOURCE,
    Option("--output -o", "DIR", "The folder of the copy."),
    Option(
        "--twins",
        "HOW",
        "drop: keep one of each group of twins or exact duplicates (default); group: keep all, "
        "in one part of the split.",
        default="drop",
    ),
    Option("--resplit", "HOW", "Make a new split: random or time."),
    Option("--seed", "N", "For that split. Default: 0.", default=0),
    Option("--drop-leaks", None, "Leave out the columns that give the label away."),
    Option("--drop-suspects", None, "Remove the nodes whose label is probably wrong."),
    Option("--dry-run", None, "Say what would change, and write nothing."),
    Option("--config", "FILE", "The settings of check, whose waived rules are not mended."),
    *options.READING,
    *options.ENGINE,
    options.FORMAT,
)
def run(source: str, output: Path | None, format: str | None, **given: Any) -> None:
    """Write a cleaned copy, with a ledger of every change.

    Exit 0: the copy passes check; 1: it still fails; 2: could not run.

    \b
    Examples:
      graphaudit fix squirrel -o clean/
      graphaudit fix my-graph/ -o clean/ --twins group --resplit random
      graphaudit fix my-graph/ --feature-cols rest --drop-leaks --dry-run
    """
    report = Output(format=format)
    with working():
        result = graphaudit.fix(source, output, **given)
    report.finish(result, passed=result.passed is not False)
