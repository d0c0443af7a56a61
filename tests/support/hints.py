"""Following the commands that a refusal offers, as a user who pastes them would."""

import shlex

_PREFIX = "  graphaudit "


def offered(outcome):
    """Return the arguments of each offered command, split as a shell would."""
    lines = [line for line in outcome.err.splitlines() if line.startswith(_PREFIX)]
    return [shlex.split(line.removeprefix(_PREFIX)) for line in lines]


def follow(cli, outcome, *more_arguments):
    """Run every offered command, require that none is refused, and return their outcomes."""
    commands = offered(outcome)
    assert len(commands) <= 3 * outcome.err.count("\nhint: "), outcome.err
    outcomes = [cli(*command, *more_arguments) for command in commands]
    for command, followed in zip(commands, outcomes, strict=True):
        assert followed.code != 2, f"{shlex.join(command)}\n{followed.err}"
    return outcomes
