"""List the members of zip and tar archives. Nothing is extracted under a member's own name."""

import io
import posixpath
import weakref
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import IO, TYPE_CHECKING

from graphaudit.readers.files import (
    File,
    Folder,
    Spool,
    Window,
    check_file_count,
    reading,
    zip_members,
)

if TYPE_CHECKING:
    from tarfile import TarInfo

# The decompressed copies in use, so that a card which names many members decompresses once.
_copies = weakref.WeakValueDictionary[object, Spool]()


def members(archive: File) -> Folder:
    """Return all the regular files in an archive, including hidden ones."""
    folder = zip_members(archive) if archive.suffix == ".zip" else _tar_members(archive)
    files = {
        key: replace(file, stored_in=archive.local_paths) for key, file in folder.files.items()
    }
    return Folder(folder.name, files)


def _tar_members(archive: File) -> Folder:
    """Return each member as a range of the decompressed archive. Links and devices are ignored."""
    import tarfile

    opener = _random_access(archive)
    infos: dict[str, TarInfo] = {}
    with (
        reading(archive.name, "a tar archive"),
        opener() as stream,
        tarfile.open(fileobj=stream, mode="r:") as tar,
    ):
        for count, info in enumerate(tar, 1):
            check_file_count(archive.name, count)
            if info.issparse():
                raise ValueError(f"{info.name} is stored as a sparse file")
            infos[posixpath.normpath(info.name).lstrip("/")] = info  # a later version wins
        # tarfile stops silently at a damaged or missing header.
        stream.seek(tar.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise ValueError("it is truncated or damaged")

    def open_member(info: "TarInfo") -> IO[bytes]:
        return io.BufferedReader(Window(opener(), info.offset_data, info.size))

    files = {
        path: File(f"{archive.name}/{path}", info.size, partial(open_member, info))
        for path, info in sorted(infos.items())
        if info.isfile()
    }
    return Folder(archive.name, files)


def _random_access(archive: File) -> Callable[[], IO[bytes]]:
    """Return a function that opens the decompressed archive, in which seeking is cheap."""
    if archive.plain_path:
        return archive.opener
    if archive.path is None:
        return Spool(archive.open).open
    status = archive.path.stat()
    version = (archive.path.resolve(), status.st_ino, status.st_size, status.st_ctime_ns)
    return _copies.setdefault(version, Spool(archive.open)).open
