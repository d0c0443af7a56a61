"""What a command is declared with: Click's classes, with --help grouped by purpose."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

_TYPES_BY_METAVAR = {
    "FILE": click.Path(path_type=Path),
    "DIR": click.Path(path_type=Path),
    "PATH": click.Path(path_type=Path),
    "N": int,
    "K": int,
    "X": float,
}


class Argument(click.Argument):
    def __init__(self, name: str, metavar: str, about: str, **more: Any) -> None:
        super().__init__([name], metavar=metavar, **more)
        self.row = (metavar.strip("[.]"), about)


class Option(click.Option):
    """An option under a heading of --help. Without a metavar it is a flag.

    `names` has spaces between them. Unless a `type` is given, the metavars FILE, DIR and PATH take
    a path, N and K a whole number, X a number, and others text.
    """

    def __init__(
        self, names: str, metavar: str | None, help: str, *, heading: str = "Options", **more: Any
    ) -> None:
        if metavar is None:
            more["is_flag"] = True
        else:
            more.setdefault("type", _TYPES_BY_METAVAR.get(metavar, str))
        super().__init__(names.split(), metavar=metavar, help=help, **more)
        self.heading = heading


class Command(click.Command):
    def format_arguments(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Newer versions of Click call this. Here the arguments are a section like any other."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, Argument):
                sections.setdefault("Arguments", []).append(parameter.row)
            elif row := parameter.get_help_record(ctx):
                heading = parameter.heading if isinstance(parameter, Option) else "Options"
                sections.setdefault(heading, []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=24)


def command(*parameters: click.Parameter) -> Callable[[Callable[..., None]], Command]:
    """Make a function a command. It gets each parameter by keyword; its docstring is the help."""
    return click.command(cls=Command, params=list(parameters))
