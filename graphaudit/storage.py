"""Write files atomically, never over an input, and with permissions no wider than the data's."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from graphaudit.errors import UsageError

_ACCESS_LIST = "system.posix_acl_access"  # where Linux keeps a file's access control list


def _copy_permissions(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access control list of the file that it replaces."""
    old_status = old.stat()
    mode = stat.S_IMODE(old_status.st_mode)
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, old_status.st_gid)
            os.chown(new, old_status.st_uid, -1)  # only root may do this
    if new.stat().st_gid != old_status.st_gid:
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # a new group gets what others had
    with suppress(OSError, AttributeError):
        os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    _set_mode(new, mode)


def _restrict_access(paths: Iterable[Path], sources: Iterable[Path], destination: Path) -> None:
    """Remove the group's or others' access to `paths`, unless they can read all of `sources`.

    A source in a private folder is private too. Folders that also hold `destination` do not
    count, since they protect both alike.
    """
    files = {source for source in sources if source.is_file()}
    folders = {folder for file in files for folder in file.parents} - set(destination.parents)
    required_bits = [(file.stat(), stat.S_IROTH) for file in files]
    required_bits += [(folder.stat(), stat.S_IXOTH) for folder in folders]
    closed_to_others = [(status, bit) for status, bit in required_bits if not status.st_mode & bit]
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
    """Change a mode only if it differs, since FAT and similar file systems refuse any chmod."""
    if stat.S_IMODE(path.stat().st_mode) != mode:
        path.chmod(mode)


@dataclass
class _CallState:
    """The input files of one API call or command."""

    inputs: set[Path] = field(default_factory=set)
    is_protecting: bool = False  # inside `protecting`; outside, a call ends with its result


_call: ContextVar[_CallState] = ContextVar("call")


def _current_call() -> _CallState:
    """Return the state of the current call, creating it if there is none."""
    if _call.get(None) is None:
        _call.set(_CallState())
    return _call.get()


@contextmanager
def protecting(paths: Iterable[Path] = ()) -> Iterator[None]:
    """Within the block, refuse to overwrite these files and any that `protect` registers.

    It also serves as a decorator. A nested block shares the outer block's files.
    """
    outer = _current_call()
    token = _call.set(outer if outer.is_protecting else _CallState(is_protecting=True))
    try:
        inputs().update(paths)
        yield
    finally:
        _call.reset(token)


def protect(path: Path) -> None:
    """Register a file that the current call relies on, so that no output replaces it."""
    inputs().add(path.resolve())


def inputs() -> set[Path]:
    """Return the current call's input files. The set grows as the call reads more."""
    return _current_call().inputs


def take_inputs() -> set[Path]:
    """Return the current call's input files, for its result to keep.

    Outside `protecting`, this also ends the call: files read later belong to the next one.
    """
    call = _current_call()
    if not call.is_protecting:
        _call.set(_CallState())
    return call.inputs


def _is_protected(target: Path) -> bool:
    """Return whether `target` is an input file of the enclosing `protecting` block."""
    call = _current_call()
    if not call.is_protecting:
        return False
    # Where the file system ignores letter case, one file has many names.
    return target in call.inputs or (
        os.path.isfile(target)  # noqa: PTH113
        and any(path.exists() and path.samefile(target) for path in call.inputs)
    )


@contextmanager
def replacing(
    path: Path, *, allow_input: bool = False, replace_folder: bool = False, holds_data: bool = False
) -> Iterator[Path]:
    """Yield a private temporary path that becomes `path` if the block succeeds.

    Args:
        path: The file or folder to write. If it exists, it keeps its permissions.
        allow_input: Allow `path` to be one of the call's inputs.
        replace_folder: Allow a folder to replace one that is not empty.
        holds_data: The output repeats rows of the inputs, so it is as private as they are.
    """
    from graphaudit import scratch

    target = path.resolve()
    if not allow_input and _is_protected(target):
        raise UsageError(
            f"{path} is one of the input files, or was just written.", "write to another name"
        )
    sources = set(inputs()) if holds_data else set()
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            yield path  # a device or a pipe, such as /dev/null, must not be replaced
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch.temporary_beside(target) as temporary:
            yield temporary
            _set_permissions(temporary, target, sources)
            if replace_folder and target.is_dir():
                scratch.swap_folder(temporary, target)
            else:
                temporary.replace(target)
    except OSError as error:
        raise write_error(path, error) from error


def _set_permissions(temporary: Path, target: Path, sources: set[Path]) -> None:
    """Make the output readable by no more users than what it replaces, or than `sources`."""
    contents = list(temporary.rglob("*")) if temporary.is_dir() else []
    added = []
    for new in contents:
        if (old := target / new.relative_to(temporary)).exists():
            _copy_permissions(old, new)
        else:
            added.append(new)
    if added and target.is_dir():
        _restrict_access(added, target.rglob("*"), target / temporary.name)
    _restrict_access(contents, sources, target)
    if target.exists():
        _copy_permissions(target, temporary)
    else:
        _restrict_access([temporary], sources, target)


def write_error(path: Path, error: OSError) -> UsageError:
    """Return the error to raise when writing `path` failed."""
    return UsageError(
        f"{path} could not be written: {error.strerror or error}.",
        "check the path, its permissions and the free disk space",
    )


def write_text(path: Path, text: str, *, holds_data: bool = False) -> None:
    """Write UTF-8 text to a file atomically."""
    with replacing(path, holds_data=holds_data) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace", newline="")
