"""Shell completion, asked for in the way that each shell's script asks."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

MAIN = [sys.executable, "-m", "graphaudit"]
needs_bash = pytest.mark.skipif(os.name != "posix" or not shutil.which("bash"), reason="needs bash")


def in_bash(script, home):
    """Run a script in bash, with `graphaudit` on the path and a home folder of its own."""
    program = Path("bin/graphaudit").absolute()
    program.parent.mkdir(exist_ok=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.join(MAIN)} "$@"\n')
    program.chmod(0o755)
    environment = os.environ | {"HOME": str(home), "PATH": f"{program.parent}:{os.environ['PATH']}"}
    command = ["bash", "--norc", "-c", script + "\nexit $?"]  # so that bash stays the parent
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@needs_bash
def test_bash_completes_after_installing_twice(tmp_path):
    Path(".bashrc").write_text("# mine")
    script = """
        graphaudit --install-completion >&2 && graphaudit --install-completion >&2
        source ~/.bashrc
        COMP_WORDS=(graphaudit stats twitch-e) COMP_CWORD=2
        _graphaudit_completion graphaudit
        echo "${COMPREPLY[@]}"
    """
    assert in_bash(script, tmp_path).stdout.split() == ["twitch-en", "twitch-es"]
    assert Path(".bashrc").read_text().startswith("# mine")
    assert Path(".bashrc").read_text().count("source") == 1


@needs_bash
def test_an_unwritable_home_is_named(tmp_path):
    Path(".bash_completions").write_text("a file where the folder belongs")
    outcome = in_bash("graphaudit --install-completion", tmp_path)
    assert outcome.returncode == 2 and "--show-completion" in outcome.stderr


def complete(shell, line):
    variables = {
        "_GRAPHAUDIT_COMPLETE": f"complete_{shell}",
        "_TYPER_COMPLETE_ARGS": line,
        "_TYPER_COMPLETE_WORD_TO_COMPLETE": line.split(" ")[-1],
        "_TYPER_COMPLETE_FISH_ACTION": "get-args",
    }
    return subprocess.check_output(MAIN, env=os.environ | variables, text=True)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("graphaudit s", ["stats", "signal", "suspects", "synth"]),
        ("graphaudit table cora twitch-e", ["twitch-en", "twitch-es"]),
        ("graphaudit stats cora --name a --name b --label-c", ["--label-col", "--label-case"]),
    ],
)
def test_powershell_completes_commands_benchmarks_and_options(line, expected):
    assert [
        row.partition(":::")[0] for row in complete("powershell", line).splitlines()
    ] == expected


def test_zsh_and_fish_complete_benchmarks_and_zsh_falls_back_to_files():
    assert complete("fish", "graphaudit fetch twitch-e").split() == ["twitch-en", "twitch-es"]
    assert '"twitch-en"' in complete("zsh", "graphaudit diff cora twitch-e")
    assert complete("zsh", "graphaudit stats ./my").strip() == "_files"
