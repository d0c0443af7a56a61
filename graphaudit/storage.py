"""Writing files so that each is replaced whole or left as it was, and no input is lost.

Permissions for new output, so that nobody can read it who could not read the data before.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from graphaudit.errors import UsageError

_ACCESS_LIST = "system.posix_acl_access"  # where Linux keeps a file's access control list


def inherit(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access control list of the file that it replaces."""
    before = old.stat()
    mode = stat.S_IMODE(before.st_mode)
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, before.st_gid)
            os.chown(new, before.st_uid, -1)  # only root may do this
    if new.stat().st_gid != before.st_gid:
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # another group gets what others had
    with suppress(OSError, AttributeError):
        os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    _set_mode(new, mode)


def restrict(paths: Iterable[Path], sources: Iterable[Path], destination: Path) -> None:
    """Close `paths` to the group, or to others, unless they can read every file of `sources`.

    A source in a private folder is private too. Folders that also hold `destination` do not
    count, since they protect both alike.
    """
    files = {source for source in sources if source.is_file()}
    folders = {folder for file in files for folder in file.parents} - set(destination.parents)
    barriers = [(file.stat(), stat.S_IROTH) for file in files]
    barriers += [(folder.stat(), stat.S_IXOTH) for folder in folders]
    closed_to_others = [(status, bit) for status, bit in barriers if not status.st_mode & bit]
    if not closed_to_others:
        return
    for path in paths:
        current = path.stat()
        group_can_read = all(
            status.st_gid == current.st_gid and status.st_mode & bit << 3
            for status, bit in closed_to_others
        )
        denied = stat.S_IRWXO if group_can_read else stat.S_IRWXO | stat.S_IRWXG
        _set_mode(path, stat.S_IMODE(current.st_mode) & ~denied)


def _set_mode(path: Path, mode: int) -> None:
    """File systems without modes, such as FAT, refuse even a change to the same mode."""
    if stat.S_IMODE(path.stat().st_mode) != mode:
        path.chmod(mode)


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
def replacing(
    path: Path, *, even_input: bool = False, even_folder: bool = False, holds_data: bool = False
) -> Iterator[Path]:
    """Yield a private temporary path that becomes `path` if the block succeeds.

    Args:
        path: The file or folder to write. If it exists, it keeps its permissions.
        even_input: Allow `path` to be one of the call's inputs.
        even_folder: Allow a folder to replace one that is not empty.
        holds_data: The output repeats rows of the inputs, so it is as private as they are.
    """
    from graphaudit import scratch

    target = path.resolve()
    if not even_input and _is_protected(target):
        raise UsageError(
            f"{path} is one of the input files, or was just written.", "write to another name"
        )
    sources = set(inputs()) if holds_data else set()
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            yield path  # a device or a pipe, such as /dev/null, must not be replaced
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch.beside(target) as temporary:
            yield temporary
            _set_permissions(temporary, target, sources)
            if even_folder and target.is_dir():
                scratch.swap_folder(temporary, target)
            else:
                temporary.replace(target)
    except OSError as error:
        raise unwritable(path, error) from error


def _set_permissions(temporary: Path, target: Path, sources: set[Path]) -> None:
    """Nothing in the output is open to more users than what it replaces, or than `sources`."""
    contents = list(temporary.rglob("*")) if temporary.is_dir() else []
    added = []
    for new in contents:
        if (old := target / new.relative_to(temporary)).exists():
            inherit(old, new)
        else:
            added.append(new)
    if added and target.is_dir():
        restrict(added, target.rglob("*"), target / temporary.name)
    restrict(contents, sources, target)
    if target.exists():
        inherit(target, temporary)
    else:
        restrict([temporary], sources, target)


def unwritable(path: Path, error: OSError) -> UsageError:
    return UsageError(
        f"{path} could not be written: {error.strerror or error}.",
        "check the path, its permissions and the free disk space",
    )


def write_text(path: Path, text: str, *, holds_data: bool = False) -> None:
    with replacing(path, holds_data=holds_data) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace", newline="")
