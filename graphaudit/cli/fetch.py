from pathlib import Path
from typing import Any

import click

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import print_error, working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output, print_result
from graphaudit.errors import GraphAuditError, UsageError, VerificationError
from graphaudit.render.text import visible


@command(
    options.source_argument("named", "[NAME...]", "Benchmarks or cards.", nargs=-1),
    options.SUITE,
    Option("--from from_path", "PATH", "Take the files from this file, folder or zip."),
    Option("--features", None, "Also fetch features that come in files of their own."),
    Option("--cite", None, "Print BibTeX and fetch nothing."),
    options.shared("offline"),
    *options.OUTPUT,
)
def run(
    named: tuple[str, ...],
    suite: str | None,
    from_path: Path | None,
    features: bool,
    cite: bool,
    offline: bool | None,
    **writing: Any,
) -> None:
    """Download and verify benchmarks; with no NAME, list them.

    \b
    Examples:
      graphaudit fetch
      graphaudit fetch --suite heterophilous
      graphaudit fetch twitter-hate --from ~/Downloads/archive.zip
      graphaudit fetch --cite actor
    """
    from graphaudit.sources import registry

    names = list(dict.fromkeys([*named, *(registry.suite(suite) if suite else ())]))
    if (from_path and len(names) != 1) or (cite and not names):
        raise UsageError(
            "--from takes one NAME, and --cite at least one.", "see graphaudit fetch --help"
        )
    if not names:
        return Output(**writing).send(graphaudit.benchmarks())
    if cite:
        return print_result(graphaudit.cite(*names), writing["output"], for_programs=True)
    if writing["output"] or writing["format"]:
        raise UsageError("-o and --format are for the list and for --cite.", "leave them out")
    code = 0
    for name in names:
        try:
            with working():
                line = graphaudit.fetch(
                    name, from_path=from_path, features=features, offline=bool(offline)
                )
            print_result(visible(line) + "\n")
        except GraphAuditError as error:
            print_error(error, name)
            code = max(code, 1 if isinstance(error, VerificationError) else 2)
    raise click.exceptions.Exit(code)
