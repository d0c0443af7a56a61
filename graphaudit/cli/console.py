"""Errors, notices and progress bars, all on stderr."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from graphaudit.errors import AmbiguousError, GraphAuditError
from graphaudit.progress import Advance, Listener, listening
from graphaudit.render.text import inert, visible

COMMAND = ContextVar("command", default="stats")  # the one that is running
_PATIENCE = 0.7  # seconds of work before a bar is worth drawing


def say(text: str) -> None:
    print(inert(visible(text)), file=sys.stderr)


def print_error(error: GraphAuditError, source: str | None = None) -> None:
    place = f"{source}: " if source and source not in error.message else ""
    say(f"error: {place}{error.message}")
    say(f"hint: {error.hint}")
    for arguments in error.choices if isinstance(error, AmbiguousError) else ():
        say(f"  graphaudit {COMMAND.get()} {arguments}")


@dataclass(eq=False)
class _Task:
    description: str
    total: float | None
    done: float = 0

    def advance(self, amount: float) -> None:
        self.done += amount


class Reporter(Listener):
    """Draws the open tasks from a thread of its own, and only in a terminal."""

    def __init__(self) -> None:
        self._tasks: list[_Task] = []

    def notice(self, text: str) -> None:
        say(text)

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        self._tasks.append(task := _Task(visible(description), total))
        try:
            yield task.advance
        finally:
            self._tasks.remove(task)

    @contextmanager
    def drawing(self) -> Iterator[None]:
        if not sys.stderr.isatty():
            yield
            return
        finished = threading.Event()
        painter = threading.Thread(target=self._paint, args=(finished,), daemon=True)
        painter.start()
        try:
            yield
        finally:
            finished.set()
            painter.join()

    def _paint(self, finished: threading.Event) -> None:
        if finished.wait(_PATIENCE):
            return
        from rich.console import Console
        from rich.live import Live

        with Live(
            console=Console(stderr=True),
            get_renderable=self._bars,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=8,
        ):
            finished.wait()

    def _bars(self) -> Any:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        grid = Table.grid(padding=(0, 2))
        for task in [task for task in self._tasks if task.total != 1]:
            share = f"{min(task.done / task.total, 1):.0%}" if task.total else ""
            grid.add_row(
                Text(task.description), ProgressBar(task.total, task.done, width=30), share
            )
        return grid


@contextmanager
def working() -> Iterator[None]:
    """Show progress while the block runs. Results are printed after it."""
    reporter = Reporter()
    with listening(reporter), reporter.drawing():
        yield
