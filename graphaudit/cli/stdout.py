"""A stdout whose failures are explained, whoever writes to it."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from click.exceptions import Exit

from graphaudit.errors import GraphAuditError


class _Stdout(io.TextIOWrapper):
    def write(self, text: str) -> int:
        with self._explained():
            return super().write(text)

    def flush(self) -> None:
        with self._explained():
            super().flush()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if isinstance(error, BrokenPipeError):  # no error: the reader has seen enough
                raise Exit(141) from None
            raise GraphAuditError(
                f"The output could not be written: {error.strerror or error}.",
                "check where stdout is redirected, and the free disk space there",
            ) from error


def guard_stdout() -> None:
    if sys.stdout is None:  # it was closed before the program began
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
        return
    stream = io.open(sys.stdout.fileno(), "wb", closefd=False)  # noqa: SIM115, UP020
    sys.stdout = _Stdout(stream, sys.stdout.encoding, errors="backslashreplace")


def use_utf8() -> None:
    """For formats that programs read, which must not depend on the locale or the code page."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
