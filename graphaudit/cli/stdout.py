"""Replace stdout with a stream that reports a full disk or a closed pipe, whoever writes to it."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from graphaudit.cli.console import ExitCode
from graphaudit.errors import GraphAuditError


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
