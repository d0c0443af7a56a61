"""No value on the command line is dropped because its option is repeated."""

from pathlib import Path
from typing import Annotated

import pytest
import typer

from graphaudit.cli.app import COMMANDS, build_app
from graphaudit.cli.parameters import option, typer_function
from graphaudit.errors import UsageError

REPEATABLE = {
    "require",
    "missing",
    "skip_id",
    "feature_cols",
    "category_cols",
    "text_cols",
    "ignore_cols",
    "time_col",
}


def command_named(name):
    return typer.main.get_command(build_app([name])).commands[name]


def options_of(command):
    return [parameter for parameter in command.params if parameter.opts[0].startswith("-")]


def parsed(command, *words):
    options = options_of(command)
    arguments = ["x" for p in command.params if p.required and p not in options]
    for parameter in options:
        if parameter.required and not set(parameter.opts) & set(words):
            arguments += [parameter.opts[0], "1"]
    return command.make_context(command.name, [*arguments, *words]).params


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_keeps_both_values_or_is_refused(name):
    command = command_named(name)
    for parameter in options_of(command):
        flag, alias = parameter.opts[0], parameter.opts[-1]
        if parameter.is_flag:
            assert parsed(command, flag, alias)[parameter.name] in (True, [True, True])
            for opposite in parameter.secondary_opts:
                with pytest.raises(UsageError, match=f"{flag} and {opposite} contradict"):
                    parsed(command, opposite, flag)
        elif parameter.name in REPEATABLE:
            assert parsed(command, flag, "2", alias, "3")[parameter.name] == ["2", "3"]
        else:
            assert len(set(parsed(command, flag, "2", alias, "2")[parameter.name])) == 1
            with pytest.raises(UsageError, match=f"{flag} takes one value.*'2(.0)?', '3(.0)?'"):
                parsed(command, flag, "2", alias, "3")


@pytest.mark.parametrize("name", COMMANDS)
def test_no_two_options_share_a_flag(name):
    flags = [flag for parameter in options_of(command_named(name)) for flag in parameter.opts]
    assert len(flags) == len(set(flags))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("", (2, None, None, None)),
        ("--hops 0 --hops 0 -o a --output ./a", (0, Path("a"), None, None)),
        ("--no-strict --no-strict --tag a --tag b", (2, None, False, ["a", "b"])),
    ],
)
def test_a_command_receives_the_types_that_it_declares(words, expected):
    received = []

    def command(
        *,
        hops: Annotated[int, option("--hops", "K", "")] = 2,
        path: Annotated[Path | None, option("--output -o", "FILE", "")] = None,
        strict: Annotated[bool | None, option("--strict/--no-strict", None, "")] = None,
        tags: Annotated[list[str] | None, option("--tag", "X", "", repeatable=True)] = None,
    ):
        received.append((hops, path, strict, tags))

    app = typer.Typer()
    app.command()(typer_function(command))
    app(words.split(), standalone_mode=False)
    assert received == [expected]


def test_a_repeat_is_refused_before_any_work(cli, tmp_path):
    assert cli("signal", "cora", "--predictions", "a", "--predictions=b").refused("'a', 'b'")
    assert cli("stats", "cora", "-oa.json", "--output", "b.json").refused("give --output once")
    assert not list(tmp_path.iterdir())
    assert cli("stats", "cora", "-o", "a.json", "-o", "./a.json").code == 0
