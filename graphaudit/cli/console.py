"""Exit codes and the standard streams.

Errors, notices and progress bars go to stderr. Stdout is replaced with a stream that reports a full
disk or a closed pipe, whoever writes to it.
"""

import io
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from graphaudit.errors import GraphAuditError
from graphaudit.progress import Advance, Listener, listening
from graphaudit.render.text import escape_ci_commands, visible

if TYPE_CHECKING:
    from rich.table import Table


# The running command's name, and its arguments that do not say how to read the source.
CURRENT_COMMAND = ContextVar("command", default=("stats", ""))
_BAR_DELAY_SECONDS = 0.7  # shorter work draws no bar, and so does not import Rich


class ExitCode(IntEnum):
    """The exit codes in docs/output.md. Those above 128 follow the shell's codes for signals."""

    OK = 0
    CHECK_FAILED = 1
    ERROR = 2
    INTERRUPTED = 130
    CLOSED_PIPE = 141


def print_notice(text: str) -> None:
    """Print a line to stderr, escaping whatever a terminal or a CI runner would act on."""
    print(escape_ci_commands(visible(text)), file=sys.stderr)


def _begins_with_name(message: str, source: str) -> bool:
    """Whether a message's first word is the source, perhaps in quotes, or a file within it."""
    return re.match(rf"'?{re.escape(source.rstrip('/'))}'?[ ,:/#]", message) is not None


def print_error(error: GraphAuditError, source: str | None = None) -> None:
    """Print an error and its hint, and for an ambiguous input one command for each choice.

    `source` names the one that failed, if the command has several. The error then begins with
    that name, once.
    """
    prefix = f"{source}: " if source and not _begins_with_name(error.message, source) else ""
    print_notice(f"error: {prefix}{error.message}")
    print_notice(f"hint: {error.hint}")
    command, other_arguments = CURRENT_COMMAND.get()
    for arguments in error.choices:
        print_notice(f"  graphaudit {command} {arguments} {other_arguments}".rstrip())


@dataclass(eq=False)
class _Task:
    description: str
    total: float | None
    completed: float = 0

    def advance(self, amount: float) -> None:
        self.completed += amount


class _ProgressDisplay(Listener):
    """Prints notices, and draws a bar for each running task if stderr is a terminal."""

    def __init__(self) -> None:
        self._tasks: list[_Task] = []

    def notice(self, text: str) -> None:
        print_notice(text)

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        self._tasks.append(task := _Task(visible(description), total))
        try:
            yield task.advance
        finally:
            self._tasks.remove(task)

    @contextmanager
    def drawing(self) -> Iterator[None]:
        """Draw the bars from a background thread while the block runs."""
        if not sys.stderr.isatty():
            yield
            return
        finished = threading.Event()
        thread = threading.Thread(target=self._draw_until, args=(finished,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()

    def _draw_until(self, finished: threading.Event) -> None:
        if finished.wait(_BAR_DELAY_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live

        with Live(
            console=Console(stderr=True),
            get_renderable=self._render_bars,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=8,
        ):
            finished.wait()

    def _render_bars(self) -> "Table":
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        grid = Table.grid(padding=(0, 2))
        for task in [task for task in self._tasks if task.total != 1]:
            percent = f"{min(task.completed / task.total, 1):.0%}" if task.total else ""
            bar = ProgressBar(task.total, task.completed, width=30)
            grid.add_row(Text(task.description), bar, percent)
        return grid


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show notices and progress bars while the block runs. Print results after it ends."""
    display = _ProgressDisplay()
    with listening(display), display.drawing():
        yield


class _GuardedStdout(io.TextIOWrapper):
    def write(self, text: str) -> int:
        with self._translating_errors():
            return super().write(text)

    def flush(self) -> None:
        with self._translating_errors():
            super().flush()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if isinstance(error, BrokenPipeError):  # as after `| head`, which is not an error
                raise typer.Exit(ExitCode.CLOSED_PIPE) from None
            raise GraphAuditError(
                f"The output could not be written: {error.strerror or error}.",
                "check where stdout is redirected, and the free disk space there",
            ) from error


def guard_stdout() -> None:
    """Install the guarded stream, which also escapes characters that its encoding lacks."""
    if sys.stdout is None:  # it was closed before the program began
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
        return
    stream = io.open(sys.stdout.fileno(), "wb", closefd=False)  # noqa: SIM115, UP020
    sys.stdout = _GuardedStdout(stream, sys.stdout.encoding, errors="backslashreplace")


def use_utf8() -> None:
    """Switch stdout to UTF-8, so that machine-readable output does not depend on the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
