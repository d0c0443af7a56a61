"""The commands put together, and the exit code for each way in which one can end."""

import os
from importlib import import_module
from typing import Annotated

import typer

from graphaudit import storage
from graphaudit.cli.console import print_error
from graphaudit.errors import GraphAuditError
from graphaudit.version import __version__

COMMANDS = ("stats", "table", "directed", "check", "fetch", "synth", "probe")
_CLICK_USAGE_ERROR = typer.BadParameter.__mro__[1]  # Typer does not export it


def _version(asked: bool) -> None:
    if asked:
        print(f"graphaudit {__version__}", flush=True)
        raise typer.Exit


def _graphaudit(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Audit node-classification graphs: homophily, label informativeness, direction and leakage.

    A SOURCE is a benchmark's name, an edge file or glob with --labels, a file or folder that
    holds a whole graph, a YAML card, pyg:Class/name or ogb:name.

    \b
    Examples:
      graphaudit stats cora
      graphaudit stats edges.csv --labels nodes.csv
      graphaudit table cora actor my-graph/ -o table.tex
    """


def make_app(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_graphaudit)
    for name in commands:
        app.command(name)(import_module(f"graphaudit.cli.{name}").run)
    return app


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    named = tuple(name for name in COMMANDS if name in arguments[:1])  # building the rest is slow
    try:
        command = typer.main.get_command(make_app(named or COMMANDS))
        with storage.protecting():
            return command.main(arguments or ["--help"], "graphaudit", standalone_mode=False) or 0
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BrokenPipeError:
        return 141
    except GraphAuditError as error:
        print_error(error)
    except MemoryError:
        print_error(GraphAuditError("The graph does not fit in memory.", "give --engine duckdb"))
    except Exception as error:
        if isinstance(error, _CLICK_USAGE_ERROR):
            message = error.format_message()  # type: ignore[attr-defined]
            print_error(GraphAuditError(message, f"see {' '.join(['graphaudit', *named])} --help"))
        elif os.environ.get("GRAPHAUDIT_DEBUG"):
            raise
        else:
            hint = "please report it, with the traceback that GRAPHAUDIT_DEBUG=1 shows"
            print_error(GraphAuditError(f"Unexpected {type(error).__name__}: {error}", hint))
    return 2
