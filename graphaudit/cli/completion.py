"""Shell completion: answering the shell, and installing the script that asks."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from graphaudit.errors import MachineError, UsageError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

VARIABLE = "_GRAPHAUDIT_COMPLETE"

# Under the home folder: each shell's script, and the start-up file and line that load it.
_SCRIPTS = {
    "bash": ".bash_completions/graphaudit.sh",
    "zsh": ".zfunc/_graphaudit",
    "fish": ".config/fish/completions/graphaudit.fish",
}
_LOADERS = {
    "bash": (".bashrc", "source ~/.bash_completions/graphaudit.sh"),
    "zsh": (".zshrc", "fpath+=~/.zfunc; autoload -Uz compinit; compinit"),
}


def complete_source(ctx: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
    """The benchmarks that start so, or else files."""
    from click.shell_completion import CompletionItem

    from graphaudit.sources.registry import names

    found = [CompletionItem(name) for name in names() if name.startswith(start.lower())]
    return found or [CompletionItem(start, type="file")]


def answer(app: click.Command, instruction: str) -> int:
    """Print what the shell asked for, and return the exit code."""
    from click.shell_completion import BashComplete, shell_complete

    if instruction != "complete_bash":
        return shell_complete(app, {}, "graphaudit", VARIABLE, instruction)
    # The script that the first release installed asks so, and takes bare words.
    bash = BashComplete(app, {}, "graphaudit", VARIABLE)
    items = bash.get_completions(*bash.get_completion_args())
    click.echo("\n".join(item.value for item in items if item.type == "plain"))
    return 0


def script(app: click.Command, shell: str) -> str:
    from click.shell_completion import get_completion_class

    if (kind := get_completion_class(shell)) is None:
        raise UsageError(
            f"There is no completion for the shell {shell!r}.",
            f"name one of {', '.join(_SCRIPTS)} after the option",
        )
    return kind(app, {}, "graphaudit", VARIABLE).source()


def install(app: click.Command, shell: str) -> Path:
    """Write the shell's script, see that the shell loads it, and return its path."""
    text = script(app, shell)
    if shell not in _SCRIPTS:
        raise UsageError(
            f"Completion for {shell} is installed by hand.",
            f"add what graphaudit --show-completion {shell} prints to your profile",
        )
    path = Path.home() / _SCRIPTS[shell]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        if shell in _LOADERS:
            name, line = _LOADERS[shell]
            _add_line(Path.home() / name, line)
    except OSError as error:
        raise MachineError(
            f"{error.filename} could not be written: {error.strerror}.",
            "graphaudit --show-completion prints the script, to install by hand",
        ) from error
    return path


def _add_line(path: Path, line: str) -> None:
    if not path.exists() or line.encode() not in path.read_bytes():
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n{line}\n")


def login_shell() -> str:
    return Path(os.environ.get("SHELL", "")).stem
