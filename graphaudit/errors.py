"""The errors that a user can act on, each with a message and a hint, and helpers to word them."""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import NamedTuple, Self

MAX_CHOICES = 3  # the commands or names that a hint offers, so that it is read at a glance
_MAX_QUOTED_LENGTH = 60  # characters, so that a message with a value fits a line or two
_MIN_SIMILARITY = 0.7  # difflib's ratio for a suggestion; stricter than its default of 0.6


class Candidate(NamedTuple):
    """A change to the user's command that may resolve a refusal."""

    options: Mapping[str, object]
    files: Mapping[str, str] = {}  # by role; "edges" replaces the SOURCE


class GraphAuditError(Exception):
    """The base of graphaudit's errors. `message` says what failed, and `hint` what to try."""

    candidates: tuple[Candidate, ...] = ()  # best first, and not yet tried
    choices: tuple[str, ...] = ()  # the arguments of those that `hints` has tried with success

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    @property
    def clause(self) -> str:
        """The message without its full stop, to be quoted inside another sentence."""
        return self.message.removesuffix(".")

    def offering(self, candidates: Iterable[Candidate]) -> Self:
        """Propose changes to the command, best first, and return the error."""
        self.candidates = tuple(candidates)
        return self

    def __str__(self) -> str:
        return "\n  ".join([f"{self.message}\nhint: {self.hint}", *self.choices])


class UsageError(GraphAuditError):
    """The options do not make sense, or need something that is not installed."""


class InputError(GraphAuditError):
    """A file or object is damaged, ambiguous or larger than a limit in `limits`."""

    input_names: tuple[str, ...] = ()  # the files or tables at fault, if they are known

    def about(self, *input_names: str) -> Self:
        """Record the inputs at fault, unless they are known already, and return the error."""
        self.input_names = self.input_names or input_names
        return self


class AmbiguousError(InputError):
    """The data has several interpretations."""


class MachineError(GraphAuditError):
    """The machine lacks memory, disk space or a permission. The input may be valid."""


class DownloadError(GraphAuditError):
    """A benchmark's files could not be fetched."""


class VerificationError(DownloadError):
    """A benchmark's files are not the ones that the registry describes."""


@contextmanager
def attributed_to(*input_names: str) -> Iterator[None]:
    """Record the inputs that the block reads on an InputError. The innermost block decides."""
    try:
        yield
    except InputError as error:
        error.about(*input_names)
        raise


def quoted(value: object) -> str:
    """Return a user's value in quotes for a message, truncated if it is long."""
    text = str(value)
    if len(text) > _MAX_QUOTED_LENGTH:
        text = text[: _MAX_QUOTED_LENGTH - len("...")] + "..."
    return f"'{text}'"


def listed(values: Iterable[object], limit: int = 8) -> str:
    """Return up to `limit` of a user's values, quoted and separated by commas."""
    items = list(values)
    return ", ".join(map(quoted, items[:limit])) + (", ..." if len(items) > limit else "")


def suggestion(word: str, choices: Iterable[str], fallback: str) -> str:
    """Return a hint that names the choices closest to a misspelt word, or else `fallback`."""
    import difflib

    matches = difflib.get_close_matches(word, list(choices), cutoff=_MIN_SIMILARITY)
    return f"did you mean {' or '.join(matches)}?" if matches else fallback


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or raise an error that names the extra to install."""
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
