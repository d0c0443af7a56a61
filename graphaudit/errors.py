"""Errors that a user can act on: a sentence and a hint."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class GraphAuditError(Exception):
    """Something could not be done. `message` says what and where, `hint` what to try."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}"


class UsageError(GraphAuditError):
    """The options do not make sense, or need something that is not installed."""


class InputError(GraphAuditError):
    """A file or object is damaged, ambiguous or past a limit."""


class AmbiguousError(InputError):
    """Several readings fit the data. Each of `choices` is the arguments that select one."""

    def __init__(self, message: str, hint: str, choices: Iterable[str] = ()) -> None:
        super().__init__(message, hint)
        self.choices = tuple(choices)

    def __str__(self) -> str:
        return "\n  ".join([super().__str__(), *self.choices])


class MachineError(GraphAuditError):
    """The machine lacks memory, disk space, a permission or the like. The input may be sound."""


class DownloadError(GraphAuditError):
    """A benchmark's files could not be fetched."""


class VerificationError(DownloadError):
    """A benchmark's files are not the ones that the registry describes."""


def quoted(value: object) -> str:
    """A user's value, cut short and quoted for a message."""
    text = str(value)
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"


def listed(values: Iterable[object], most: int = 8) -> str:
    """Some of a user's values, quoted and joined for a message."""
    items = list(values)
    return ", ".join(map(quoted, items[:most])) + (", ..." if len(items) > most else "")


def suggestion(word: str, choices: Iterable[str], otherwise: str) -> str:
    """A hint that offers the choices closest to a misspelt word."""
    import difflib

    close = difflib.get_close_matches(word, list(choices), cutoff=0.7)
    return f"did you mean {' or '.join(close)}?" if close else otherwise


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{purpose} needs {module.split('.')[0]}, which is not installed.",
            f'install graphaudit again with that extra; in a clone, pip install ".[{extra}]"',
        ) from error
    except (ImportError, OSError) as error:
        raise MachineError(
            f"{purpose} needs {module.split('.')[0]}, which could not be loaded: {error}.",
            "check the free memory, or install it again",
        ) from error
