from pathlib import Path
from typing import Annotated, Any

import typer

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import print_error, working
from graphaudit.cli.output import Output, print_result
from graphaudit.errors import GraphAuditError, UsageError, VerificationError
from graphaudit.render.text import visible


@options.shared(writing=options.OUTPUT)
def run(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME...]",
            help="Benchmarks or cards.",
            autocompletion=options.complete_source,
            show_default=False,
        ),
    ] = None,
    *,
    suite: options.Suite = None,
    from_path: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="PATH", help="Take the files from this file, folder or zip."
        ),
    ] = None,
    features: Annotated[
        bool,
        typer.Option("--features", help="Also fetch features that come in files of their own."),
    ] = False,
    cite: Annotated[bool, typer.Option("--cite", help="Print BibTeX and fetch nothing.")] = False,
    offline: Annotated[bool, typer.Option("--offline", help="Never use the network.")] = False,
    writing: dict[str, Any],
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

    names = list(dict.fromkeys([*(names or ()), *(registry.suite(suite) if suite else ())]))
    if (from_path and len(names) != 1) or (cite and not names):
        raise UsageError(
            "--from takes one NAME, and --cite at least one.", "see graphaudit fetch --help"
        )
    if not names:
        return Output(writing).send(graphaudit.benchmarks())
    if cite:
        return print_result(graphaudit.cite(*names), writing["output"], for_programs=True)
    if writing["output"] or writing["format"]:
        raise UsageError("-o and --format are for the list and for --cite.", "leave them out")
    code = 0
    for name in names:
        try:
            with working():
                line = graphaudit.fetch(
                    name, from_path=from_path, features=features, offline=offline
                )
            print_result(visible(line) + "\n")
        except GraphAuditError as error:
            print_error(error, name)
            code = max(code, 1 if isinstance(error, VerificationError) else 2)
    raise typer.Exit(code)
