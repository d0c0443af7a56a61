"""Assemble the Typer application, run it, and turn each way that it can end into an exit code."""

import os
from collections.abc import Callable, Collection
from typing import Annotated

import typer

from graphaudit import storage
from graphaudit.cli import audit, data, decide, measure
from graphaudit.cli.console import ExitCode, print_error
from graphaudit.cli.parameters import typer_function
from graphaudit.database_urls import keeping_passwords, without_password
from graphaudit.errors import GraphAuditError, MachineError, UsageError, quoted, suggestion
from graphaudit.version import __version__

# The commands under each panel of `graphaudit --help`.
_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Measure": (measure.stats, measure.table, measure.directed, measure.relations),
    "Decide": (decide.signal, decide.features, decide.probe),
    "Audit": (audit.check, audit.suspects, audit.diff, audit.fix, audit.report),
    "Data": (data.fetch, data.synth),
}
COMMANDS = tuple(command.__name__ for commands in _PANELS.values() for command in commands)


def _print_version(requested: bool) -> None:
    if requested:
        typer.echo(f"graphaudit {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, description="Show the version."
        ),
    ] = False,
) -> None:
    """Audit node-classification graphs: homophily, label informativeness, direction and leakage.

    A SOURCE is a benchmark's name, an edge file or glob with --labels, a file or
    folder that holds a whole graph, a YAML card, pyg:Class/name or ogb:name.

    Examples:
      graphaudit stats cora
      graphaudit stats edges.csv --labels nodes.csv
      graphaudit table cora actor my-graph/ -o table.tex
    """


def build_app(names: Collection[str] = COMMANDS) -> typer.Typer:
    """Return the application with the named commands. It starts faster with fewer of them."""
    app = typer.Typer(
        callback=_root,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
    )
    for panel, commands in _PANELS.items():
        for command in commands:
            if command.__name__ in names:
                app.command(rich_help_panel=panel)(typer_function(command))
    return app


def run(arguments: list[str]) -> int:
    """Run one command line, print any error with its hint, and return the exit code."""
    try:
        with storage.protecting(), keeping_passwords():
            return _invoke(list(map(_without_password, arguments)) or ["--help"])
    except typer.Exit as stop:
        return stop.exit_code
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except GraphAuditError as error:
        print_error(error)
    except MemoryError:
        print_error(GraphAuditError("The graph does not fit in memory.", "give --engine duckdb"))
    except Exception as error:
        if os.environ.get("GRAPHAUDIT_DEBUG"):
            raise
        hint = "please report it, with the traceback that GRAPHAUDIT_DEBUG=1 shows"
        print_error(GraphAuditError(f"Unexpected {type(error).__name__}: {error}", hint))
    return ExitCode.ERROR


def _without_password(argument: str) -> str:
    """Remove the password from a database URL, which may follow an option as in --labels=URL."""
    option, equals, value = argument.partition("=")
    if equals and option.startswith("-"):
        return option + equals + without_password(value)
    return without_password(argument)


def _invoke(arguments: list[str]) -> int:
    """Pass the arguments to Typer, and raise its errors as graphaudit's own."""
    command = None if arguments[0].startswith("-") else arguments[0]
    if command is not None and command not in COMMANDS:
        hint = suggestion(command, COMMANDS, "see graphaudit --help")
        raise UsageError(f"{quoted(command)} is not a command.", hint)
    app = build_app([command] if command else COMMANDS)
    try:
        return app(arguments, prog_name="graphaudit", standalone_mode=False) or ExitCode.OK
    except typer.TyperException as error:
        hint = f"see graphaudit {command} --help" if command else "see graphaudit --help"
        raise UsageError(error.format_message(), hint) from None
    except typer.Abort as abort:  # Typer takes any EOFError for a prompt that was cancelled
        raise abort.__cause__ or abort from None
    except OSError as error:
        if arguments[0] != "--install-completion":
            raise
        raise MachineError(
            f"{error.filename} could not be written: {error.strerror}.",
            "graphaudit --show-completion prints the script, to install by hand",
        ) from error
