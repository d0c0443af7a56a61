"""The commands put together, and the exit code for each way in which one can end."""

import os
from importlib import import_module
from typing import Any

import click

from graphaudit import storage
from graphaudit.cli import completion
from graphaudit.cli.console import COMMAND, print_error
from graphaudit.errors import GraphAuditError, UsageError, quoted, suggestion
from graphaudit.version import __version__

# Each command is the `run` of the module of its name.
GROUPS = {
    "Measure": ("stats", "table", "directed", "relations"),
    "Decide": ("signal", "probe"),
    "Audit": ("check", "suspects", "diff", "fix", "report"),
    "Data": ("fetch", "synth"),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)


class _Commands(click.Group):
    """Imports only the command that is asked for, and lists them all by group."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return load_command(cmd_name)
        if ctx.resilient_parsing:  # the shell is completing a line
            return None
        hint = suggestion(cmd_name, COMMANDS, "see graphaudit --help")
        raise UsageError(f"{quoted(cmd_name)} is not a command.", hint)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, names in GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(width), load_command(name).get_short_help_str(80))
                        for name in names
                    ]
                )


def load_command(name: str) -> click.Command:
    return import_module(f"graphaudit.cli.{name}").run


def _install_completion(ctx: click.Context, _: click.Parameter, shell: str | None) -> None:
    if shell is not None and not ctx.resilient_parsing:
        path = completion.install(ctx.command, shell or completion.login_shell())
        click.echo(f"Wrote {path}. Completion works in the next shell that you open.")
        ctx.exit()


def _show_completion(ctx: click.Context, _: click.Parameter, shell: str | None) -> None:
    if shell is not None and not ctx.resilient_parsing:
        click.echo(completion.script(ctx.command, shell or completion.login_shell()))
        ctx.exit()


_SHELL: dict[str, Any] = {
    "metavar": "[SHELL]",
    "is_flag": False,
    "flag_value": "",
    "expose_value": False,
}


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="graphaudit %(version)s", help="Show the version.")
@click.option(
    "--install-completion",
    callback=_install_completion,
    help="Set up completion in bash, zsh or fish.",
    **_SHELL,
)
@click.option(
    "--show-completion", callback=_show_completion, help="Print the completion script.", **_SHELL
)
def app() -> None:
    """Audit node-classification graphs: homophily, label informativeness, direction and leakage.

    A SOURCE is a benchmark's name, an edge file or glob with --labels, a file or folder that
    holds a whole graph, a YAML card, pyg:Class/name or ogb:name.

    \b
    Examples:
      graphaudit stats cora
      graphaudit stats edges.csv --labels nodes.csv
      graphaudit table cora actor my-graph/ -o table.tex
    """


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    COMMAND.set(arguments[0] if arguments else "stats")
    try:
        if instruction := os.environ.get(completion.VARIABLE):
            return completion.answer(app, instruction)
        # Not app.main, which prints a line for Ctrl-C and exits 1 for a closed pipe.
        with storage.protecting(), app.make_context("graphaudit", [*arguments] or ["-h"]) as ctx:
            app.invoke(ctx)
        return 0
    except click.exceptions.Exit as end:
        return end.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except GraphAuditError as error:
        print_error(error)
    except MemoryError:
        print_error(GraphAuditError("The graph does not fit in memory.", "give --engine duckdb"))
    except click.UsageError as error:
        named = [name for name in arguments[:1] if name in COMMANDS]
        hint = f"see {' '.join(['graphaudit', *named])} --help"
        print_error(UsageError(error.format_message(), hint))
    except Exception as error:
        if os.environ.get("GRAPHAUDIT_DEBUG"):
            raise
        hint = "please report it, with the traceback that GRAPHAUDIT_DEBUG=1 shows"
        print_error(GraphAuditError(f"Unexpected {type(error).__name__}: {error}", hint))
    return 2
