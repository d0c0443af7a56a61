"""What a command is declared with: Click's classes, with --help grouped by purpose."""

from collections.abc import Callable, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import click

from graphaudit.errors import UsageError, listed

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
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = list(args)  # Click consumes the list
        rest = super().parse_args(ctx, args)
        if not ctx.resilient_parsing:
            self._refuse_conflicting_repeats(ctx, given)
        return rest

    def _refuse_conflicting_repeats(self, ctx: click.Context, args: list[str]) -> None:
        """Click keeps the last value of a repeated option, so parse again to see them all."""
        parameters = [copy(parameter) for parameter in self.params]
        single = [p for p in parameters if isinstance(p, click.Option) and not p.multiple]
        for option in single:
            option.multiple = True
        parser = click.Command(self.name, params=parameters).make_parser(ctx)
        values_by_name, _, _ = parser.parse_args(args)
        for option in single:
            values = values_by_name.get(option.name or "", ())
            if len(values) > 1 and len({option.type(value, option, ctx) for value in values}) > 1:
                raise _conflict(option, values)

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


def _conflict(option: click.Option, values: Sequence[object]) -> UsageError:
    flag = option.opts[0]
    if option.is_flag:
        return UsageError(
            f"{flag} and {option.secondary_opts[0]} contradict each other.", "give one of them"
        )
    return UsageError(
        f"{flag} takes one value, and was given {listed(dict.fromkeys(values))}.",
        f"give {flag} once",
    )


def command(*parameters: click.Parameter) -> Callable[[Callable[..., None]], Command]:
    """Make a function a command. It gets each parameter by keyword; its docstring is the help."""
    return click.command(cls=Command, params=list(parameters))
