"""Comparing files byte by byte, for the data that cannot be compared cell by cell."""

import hashlib
from dataclasses import replace
from io import BufferedIOBase
from typing import Any, cast

from graphaudit.readers import databases
from graphaudit.readers.descriptors import open_keeping_locks
from graphaudit.readers.files import File, Folder
from graphaudit.sources.locating import UnfetchedFile, locate
from graphaudit.sources.source import Source


def have_identical_inputs(old: Source, new: Source) -> bool:
    """Return whether two sources are certain to hold the same data, read or not."""
    if old.loaded is not None or new.loaded is not None:
        return False
    if old.card == new.card and not (old.inputs or new.inputs):
        return True
    before, after = (_inputs_by_role(source) for source in (old, new))
    return before.keys() == after.keys() and all(
        _are_identical(before[role], after[role]) for role in before
    )


def _inputs_by_role(source: Source) -> dict[str, Any]:
    files = locate(replace(source, wants_features=True))
    listed_splits = {"listed splits": files.listed_splits} if files.listed_splits else {}
    return {**files.by_role, **listed_splits}


def _are_identical(old: object, new: object) -> bool:
    """Return whether two inputs are one object, or files or folders with the same content."""
    if isinstance(old, Folder) and isinstance(new, Folder):
        return old.files.keys() == new.files.keys() and _have_same_bytes(old, new)
    if isinstance(old, File) and isinstance(new, File):
        return old.table == new.table and _have_same_bytes(old, new)
    return old is new


def _have_same_bytes(old: File | Folder, new: File | Folder) -> bool:
    """Compare digests, unless a file is absent or some of its data is in a database's log."""
    files = [*_distinct_files(old), *_distinct_files(new)]
    if any(isinstance(file, UnfetchedFile) or databases.has_log(file) for file in files):
        return False
    return digests(old) == digests(new)


def digests(file_or_folder: File | Folder) -> list[bytes]:
    """Return the SHA-256 digest of each file's decompressed content."""
    return list(map(_digest, _distinct_files(file_or_folder)))


def _distinct_files(file_or_folder: File | Folder) -> list[File]:
    """Return the files, with one for each database rather than one for each of its tables."""
    files = [file_or_folder] if isinstance(file_or_folder, File) else file_or_folder.files.values()
    return list({file.opener: file for file in files}.values())


def _digest(file: File) -> bytes:
    with open_keeping_locks(file.plain_path) if file.plain_path else file.open() as stream:
        return hashlib.file_digest(cast("BufferedIOBase", stream), "sha256").digest()
