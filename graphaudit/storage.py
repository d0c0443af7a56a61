"""Writing files so that each is replaced whole or left as it was, and no input is lost."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from graphaudit.errors import UsageError


@dataclass
class _Call:
    """The files that one call or command relies on."""

    inputs: set[Path] = field(default_factory=set)
    is_marked: bool = False  # by `protecting`; otherwise the call ends when it makes a result


_call: ContextVar[_Call] = ContextVar("call")


def _current() -> _Call:
    if _call.get(None) is None:
        _call.set(_Call())
    return _call.get()


@contextmanager
def protecting(paths: Iterable[Path] = ()) -> Iterator[None]:
    """Within the block, write over neither these files nor those that it reads.

    It also serves as a decorator. A block inside another is part of the outer one.
    """
    outer = _current()
    token = _call.set(outer if outer.is_marked else _Call(is_marked=True))
    try:
        inputs().update(paths)
        yield
    finally:
        _call.reset(token)


def protect(path: Path) -> None:
    """Note a file that the current call relies on, so that its result is not written over it."""
    inputs().add(path.resolve())


def inputs() -> set[Path]:
    """The current call's files. The set grows as the call reads more."""
    return _current().inputs


def hand_over_inputs() -> set[Path]:
    """The same, for a result to keep. Outside `protecting`, what is read next is another call's."""
    call = _current()
    if not call.is_marked:
        _call.set(_Call())
    return call.inputs


def _is_protected(target: Path) -> bool:
    call = _current()
    if not call.is_marked:
        return False
    # Where the file system ignores letter case, one file has many names.
    return target in call.inputs or (
        os.path.isfile(target)  # noqa: PTH113
        and any(path.exists() and path.samefile(target) for path in call.inputs)
    )


@contextmanager
def replacing(path: Path, *, even_input: bool = False) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` if the block succeeds."""
    target = path.resolve()
    if not even_input and _is_protected(target):
        raise UsageError(
            f"{path} is one of the input files, or was just written.", "write to another name"
        )
    temporary = target.with_name(f".{os.getpid()}.tmp.{target.name}")
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            yield path  # a device or a pipe, such as /dev/null, must not be replaced
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        if target.is_file():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        elif os.path.lexists(temporary):
            temporary.unlink()


def unwritable(path: Path, error: OSError) -> UsageError:
    return UsageError(
        f"{path} could not be written: {error.strerror or error}.",
        "check the path, its permissions and the free disk space",
    )


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace", newline="")
