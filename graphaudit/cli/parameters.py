"""Two things that the commands need and Typer lacks: option groups, and no silent repeats.

A command is an annotated function, as usual in Typer. Its positional parameters are arguments
and its keyword-only parameters are options. `typer_function` rewrites its signature so that:

- a parameter annotated with an `OptionGroup` becomes all the options of that group;
- an option that takes one value collects every value given. Typer would keep only the last.
"""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import Parameter, Signature, signature
from types import GenericAlias
from typing import Annotated, Any, get_args

import typer

from graphaudit.cli.console import CURRENT_COMMAND, ExitCode
from graphaudit.errors import UsageError, listed
from graphaudit.options import OPTION_NAMES
from graphaudit.options.validation import base_type

# A hint states these itself, except for the address of Spark, which may hold a token.
_NOT_REPEATED = {*OPTION_NAMES, "labels", "features", "splits", "master"}


@dataclass(frozen=True, eq=False)
class OptionGroup:
    """Options that several commands share, and that reach a command as one object."""

    parameters: Sequence[Parameter]
    build: Callable[..., object]  # takes the options' values by keyword


def option(
    flags: str,
    metavar: str | None,
    description: str,
    *,
    panel: str | None = None,
    repeatable: bool = False,
    hidden: bool = False,
) -> object:
    """Return a `typer.Option` that, unless it is repeatable, refuses two different values.

    `flags` are separated by spaces, as in "--output -o". An on/off flag has no `metavar`. Its type
    is `bool`, or `bool | None` if it has an opposite, as in "--strict/--no-strict".
    """
    names = flags.split()

    def refuse_conflict(values: Any) -> Any:
        if isinstance(values, list) and len(distinct := dict.fromkeys(map(str, values))) > 1:
            flag, _, opposite = names[0].partition("/")
            if opposite:
                message = f"{flag} and {opposite} contradict each other."
                raise UsageError(message, "give one of them")
            message = f"{flag} takes one value, and was given {listed(distinct)}."
            raise UsageError(message, f"give {flag} once")
        return values

    return typer.Option(
        *names,
        metavar=metavar or "",
        description=description,
        rich_help_panel=panel,
        hidden=hidden,
        show_default=False,
        callback=None if repeatable else refuse_conflict,
    )


def keyword(name: str, value_type: Any, declaration: object) -> Parameter:
    """Return the parameter `name: Annotated[value_type, declaration]`, for an `OptionGroup`."""
    return Parameter(
        name,
        Parameter.KEYWORD_ONLY,
        annotation=Annotated[value_type, declaration],
        default=False if value_type is bool else None,
    )


def typer_function(command: Callable[..., None]) -> Callable[..., None]:
    """Return the function to register with Typer: `command`, with its signature rewritten."""
    parameters: list[Parameter] = []
    groups: dict[str, OptionGroup] = {}
    for name, parameter in signature(command).parameters.items():
        _, declaration = get_args(parameter.annotation)
        if isinstance(declaration, OptionGroup):
            groups[name] = declaration
            parameters += declaration.parameters
        else:
            parameters.append(parameter)

    def call(context: typer.Context, **values: Any) -> None:
        CURRENT_COMMAND.set(_command_for_hints(context))
        for parameter in filter(_takes_one_value, parameters):
            given = values[parameter.name]
            values[parameter.name] = given[0] if given else parameter.default
        for name, group in groups.items():
            members = {member.name: values.pop(member.name) for member in group.parameters}
            values[name] = group.build(**members)
        try:
            command(**values)
        except BrokenPipeError:  # Typer would exit with 1, which means that a check failed
            raise typer.Exit(ExitCode.CLOSED_PIPE) from None

    rewritten = [_collecting(p) if _takes_one_value(p) else p for p in parameters]
    rewritten.insert(
        0, Parameter("context", Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context)
    )
    call.__name__, call.__doc__ = command.__name__, command.__doc__
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in rewritten}
    call.__signature__ = Signature(rewritten)  # type: ignore[attr-defined]
    return call


def _command_for_hints(context: typer.Context) -> tuple[str, str]:
    """Return the command's name, and the options that a hint must repeat, such as --output."""
    words: list[str] = []
    for parameter in context.command.params:
        given = context.params.get(parameter.name or "")
        if parameter.param_type_name != "option" or parameter.name in _NOT_REPEATED or not given:
            continue
        if parameter.name == "new_labels":  # the choices of `diff` have it already
            continue
        for value in [given] if isinstance(given, bool) else given:
            if isinstance(value, bool):
                words.append((parameter.opts if value else parameter.secondary_opts)[0])
            else:
                words += [parameter.opts[0], str(value)]
    return context.command.name or "stats", shlex.join(words)


def _takes_one_value(parameter: Parameter) -> bool:
    """Return whether a parameter is an option that could be given two conflicting values."""
    value_type, _ = get_args(parameter.annotation)
    is_option = parameter.kind is Parameter.KEYWORD_ONLY
    return is_option and value_type is not bool and base_type(value_type) is not list


def _collecting(parameter: Parameter) -> Parameter:
    """Return the same option, declared to take a list of values."""
    value_type, declaration = get_args(parameter.annotation)
    list_type = GenericAlias(list, base_type(value_type))
    is_required = parameter.default is Parameter.empty
    return parameter.replace(
        annotation=Annotated[list_type, declaration],
        default=Parameter.empty if is_required else None,
    )
