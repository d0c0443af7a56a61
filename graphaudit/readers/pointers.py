"""The small files that Git LFS and git-annex leave in place of data."""

import os
import re
from contextlib import suppress
from pathlib import Path

from graphaudit.errors import GraphAuditError, InputError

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
