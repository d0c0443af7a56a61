"""Whether a failure to read a file is the fault of the file or of the machine.

The small files that Git LFS and git-annex leave in place of data.
"""

import errno
import os
import re
from contextlib import suppress
from pathlib import Path

from graphaudit.errors import GraphAuditError, InputError, MachineError

_MEMORY_HINT = "free some memory, or use a machine with more"
_HINTS = {
    errno.ENOMEM: _MEMORY_HINT,
    errno.EACCES: "check the file's permissions",
    errno.EPERM: "check the file's permissions",
    errno.EMFILE: "raise the limit on open files, as with ulimit -n",
    errno.ENFILE: "close other programs, which hold too many files open",
    errno.ENOSPC: "free some disk space, or point TMPDIR at a larger disk",
}
_OTHER_HINT = "the file may be sound; check the machine and its disks, and try again"
# A wrong path gives the first three, and an offset taken from a damaged file the last two.
_OF_THE_INPUT = (errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.EINVAL, errno.EOVERFLOW)
# Libraries in C++, torch among them, report these as a plain RuntimeError.
_NO_MEMORY = re.compile(
    "can't allocate memory|cannot allocate memory|could not allocate|not enough memory"
    "|out of memory|bad_alloc|allocation failed",
    re.IGNORECASE,
)


def out_of_memory(name: str) -> MachineError:
    return MachineError(f"{name} could not be read: the machine ran out of memory.", _MEMORY_HINT)


def failure(name: str, kind: str, error: Exception) -> GraphAuditError:
    """The error to report when a library raises `error` while it reads a file."""
    if isinstance(error, RuntimeError) and _NO_MEMORY.search(str(error)):
        return out_of_memory(name)
    if isinstance(error, OSError) and error.errno and error.errno not in _OF_THE_INPUT:
        hint = _HINTS.get(error.errno, _OTHER_HINT)
        return MachineError(f"{name} could not be read: {os.strerror(error.errno)}.", hint)
    detail = str(getattr(error, "strerror", None) or error).strip().partition("\n")[0]
    detail = detail[:200].rstrip(".")
    if isinstance(error, ImportError) or detail == "can't start new thread":
        return MachineError(f"{name} could not be read: {detail}.", _OTHER_HINT)
    return InputError(
        f"{name} could not be read as {kind}: {detail or 'it is damaged'}.",
        "check that the file is complete and readable, and that its suffix names its format",
    )


MOST_BYTES = 1024  # Git LFS's own limit
_LFS = re.compile(rb"version https://(git-lfs|hawser)\.github\.com/spec/v\d")
_ANNEX = re.compile(rb"(/|(\.\./)*\.git/)annex/objects/\S+\s*$")


def pointer_at(path: Path) -> bytes | None:
    """The pointer that stands at a path, as a file or as a link to nothing; None for data."""
    content = b""
    with suppress(OSError):  # whoever reads the file reports that
        if path.is_file():
            content = path.read_bytes() if path.stat().st_size <= MOST_BYTES else b""
        elif path.is_symlink():
            content = os.fsencode(path.readlink().as_posix())
    return content if _LFS.match(content) or _ANNEX.match(content) else None


def refuse_pointer(name: str, content: bytes, error: type[GraphAuditError] = InputError) -> None:
    """Raise if `content` is a pointer."""
    if _LFS.match(content):
        raise error(
            f"{name} is a Git LFS pointer, not the data.",
            "run git lfs pull in its repository, or set lfs: true on actions/checkout; a url "
            "must lead to the stored file itself",
        )
    if _ANNEX.match(content):
        raise error(
            f"{name} is a git-annex pointer, not the data.",
            "run git annex get, or datalad get, in its repository",
        )
