"""No value on the command line is dropped because its option is repeated."""

import click
import pytest

from graphaudit.cli.app import COMMANDS, app, load_command
from graphaudit.errors import UsageError


def options_of(command):
    return [parameter for parameter in command.params if isinstance(parameter, click.Option)]


def parsed(command, *words):
    required = [p for p in command.params if p.required]
    arguments = ["x" for p in required if isinstance(p, click.Argument)]
    for option in required:
        if isinstance(option, click.Option) and not set(option.opts) & set(words):
            arguments += [option.opts[0], "1"]
    parent = click.Context(app, **app.context_settings)
    return command.make_context(command.name, [*arguments, *words], parent).params


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_keeps_both_values_or_is_refused(name):
    command = load_command(name)
    for option in options_of(command):
        flag, alias = option.opts[0], option.opts[-1]
        if option.is_flag:
            assert parsed(command, flag, alias) == parsed(command, flag)
            for opposite in option.secondary_opts:
                with pytest.raises(UsageError, match=f"{flag} and {opposite} contradict"):
                    parsed(command, opposite, flag)
            continue
        first, second = getattr(option.type, "choices", ("2", "3"))[:2]
        if option.multiple:
            assert len(parsed(command, flag, first, alias, second)[option.name]) == 2
            continue
        assert parsed(command, flag, first, alias, first) == parsed(command, flag, first)
        with pytest.raises(UsageError, match=f"{flag} takes one value.*'{first}', '{second}'"):
            parsed(command, flag, first, alias, second)


@pytest.mark.parametrize("name", COMMANDS)
def test_no_two_options_write_to_one_parameter(name):
    names = [parameter.name for parameter in load_command(name).params]
    assert len(names) == len(set(names))


def test_a_repeat_is_refused_before_any_work(cli, tmp_path):
    assert cli("signal", "cora", "--predictions", "a", "--predictions=b").refused("'a', 'b'")
    assert cli("stats", "cora", "-oa.json", "--output", "b.json").refused("give --output once")
    assert not list(tmp_path.iterdir())
    assert cli("stats", "cora", "-o", "a.json", "-o", "./a.json").code == 0
