from typing import Any

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output
from graphaudit.errors import UsageError


@command(
    options.SOURCE,
    Option("--config", "FILE", "The settings of check. Default: the nearest graphaudit.toml."),
    *options.READING,
    *options.ENGINE,
    Option(
        "--format",
        "NAME",
        "text, html, json, markdown (a dataset card) or croissant.",
        heading="Output",
    ),
    options.OUTPUT_FILE,
    options.DIGITS,
    options.SHOW_IDS,
    options.FIGURES,
)
def run(source: str, **given: Any) -> None:
    """Put the whole audit on one page, or in a dataset card.

    \b
    Examples:
      graphaudit report squirrel -o page.html
      graphaudit report my-graph/ --feature-cols rest -o card.md
      graphaudit report my-graph/ --format croissant -o croissant.json
    """
    show_ids = given["show_ids"] or None
    output = Output.taken_from(given, formats=("text", "html", "json", "markdown", "croissant"))
    with working():
        if output.format == "croissant":
            if given.pop("config"):
                raise UsageError(
                    "--config has no effect on Croissant, which runs no rule.", "leave it out"
                )
            return output.send(graphaudit.croissant(source, show_ids=show_ids, **given))
        result = graphaudit.report(source, show_ids=show_ids, **given)
    return output.send(result)
