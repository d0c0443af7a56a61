"""Explain why a file cannot be read: it is damaged, the machine failed, or it is a pointer.

A pointer is the small file that Git LFS or git-annex leaves in place of the data.
"""

import errno
import os
import re
from contextlib import suppress
from pathlib import Path

from graphaudit.errors import GraphAuditError, InputError, MachineError

_MEMORY_HINT = "free some memory, or use a machine with more"
_HINTS_BY_ERRNO = {
    errno.ENOMEM: _MEMORY_HINT,
    errno.EACCES: "check the file's permissions",
    errno.EPERM: "check the file's permissions",
    errno.EMFILE: "raise the limit on open files, as with ulimit -n",
    errno.ENFILE: "close other programs, which hold too many files open",
    errno.ENOSPC: "free some disk space, or point TMPDIR at a larger disk",
}
_MACHINE_HINT = "the file may be intact; check the machine and its disks, and try again"
# A wrong path gives the first three, and an offset taken from a damaged file the last two.
_INPUT_ERRNOS = (errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.EINVAL, errno.EOVERFLOW)
# Libraries in C++, torch among them, report a failed allocation as a plain RuntimeError.
_OUT_OF_MEMORY = re.compile(
    "can't allocate memory|cannot allocate memory|could not allocate|not enough memory"
    "|out of memory|bad_alloc|allocation failed",
    re.IGNORECASE,
)


def out_of_memory(name: str) -> MachineError:
    return MachineError(f"{name} could not be read: the machine ran out of memory.", _MEMORY_HINT)


def read_error(name: str, format_name: str, error: Exception) -> GraphAuditError:
    """Return the InputError or MachineError to report for a library's exception."""
    if isinstance(error, RuntimeError) and _OUT_OF_MEMORY.search(str(error)):
        return out_of_memory(name)
    if isinstance(error, OSError) and error.errno and error.errno not in _INPUT_ERRNOS:
        hint = _HINTS_BY_ERRNO.get(error.errno, _MACHINE_HINT)
        return MachineError(f"{name} could not be read: {os.strerror(error.errno)}.", hint)
    detail = str(getattr(error, "strerror", None) or error).strip().partition("\n")[0]
    detail = detail[:200].rstrip(".")
    if isinstance(error, ImportError) or detail == "can't start new thread":
        return MachineError(f"{name} could not be read: {detail}.", _MACHINE_HINT)
    return InputError(
        f"{name} could not be read as {format_name}: {detail or 'it is damaged'}.",
        "check that the file is complete and readable, and that its suffix names its format",
    )


MAX_POINTER_BYTES = 1024  # Git LFS's limit on the size of a pointer
_LFS_POINTER = re.compile(rb"version https://(git-lfs|hawser)\.github\.com/spec/v\d")
_ANNEX_POINTER = re.compile(rb"(/|(\.\./)*\.git/)annex/objects/\S+\s*$")


def read_pointer(path: Path) -> bytes | None:
    """Return the content of the pointer file or dangling link at `path`, or None for data."""
    content = b""
    with suppress(OSError):  # the reader will report the error
        if path.is_file():
            content = path.read_bytes() if path.stat().st_size <= MAX_POINTER_BYTES else b""
        elif path.is_symlink():
            content = os.fsencode(path.readlink().as_posix())
    return content if _LFS_POINTER.match(content) or _ANNEX_POINTER.match(content) else None


def reject_pointer(name: str, content: bytes, error: type[GraphAuditError] = InputError) -> None:
    """Raise if `content` is a pointer."""
    if _LFS_POINTER.match(content):
        raise error(
            f"{name} is a Git LFS pointer, not the data.",
            "run git lfs pull in its repository, or set lfs: true on actions/checkout; a url "
            "must lead to the stored file itself",
        )
    if _ANNEX_POINTER.match(content):
        raise error(
            f"{name} is a git-annex pointer, not the data.",
            "run git annex get, or datalad get, in its repository",
        )
