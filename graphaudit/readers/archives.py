"""List the members of zip and tar archives. Nothing is extracted under a member's own name."""

import io
import posixpath
import weakref
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, TYPE_CHECKING

from graphaudit.errors import InputError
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
    """Return each member as a range of the decompressed archive. Devices are ignored."""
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

    def refuse_link(name: str) -> IO[bytes]:
        raise InputError(
            f"{name} is a link to something that the archive does not hold.",
            "make the archive again with tar --dereference",
        ).about(name)

    files: dict[str, File] = {}
    for path, target in _follow_links(infos):
        check_file_count(archive.name, len(files))
        name = f"{archive.name}/{path}"
        if target is None:  # a size of 0 would mark an empty file, which is skipped
            files[path] = File(name, 1, partial(refuse_link, name))
        else:
            files[path] = File(name, target.size, partial(open_member, target))
    return Folder(archive.name, dict(sorted(files.items())))


def _follow_links(infos: dict[str, "TarInfo"]) -> Iterator[tuple[str, "TarInfo | None"]]:
    """Yield each file's path and the member with its bytes, or None if a link leads nowhere."""
    for path, info in infos.items():
        target = _link_target(path, infos)
        if target in infos and infos[target].isfile():
            yield path, infos[target]
        elif info.issym() or info.islnk():  # to a folder, or out of the archive
            inside = [key for key in infos if key.startswith(f"{target}/")]
            if not inside:
                yield path, None
            for key in inside:
                if (member := infos.get(_link_target(key, infos))) and member.isfile():
                    yield path + key.removeprefix(target), member


def _link_target(path: str, infos: dict[str, "TarInfo"]) -> str:
    """Return the path at which a chain of links ends, or at which it closes a cycle."""
    visited = set()
    while path not in visited and (info := infos.get(path)) and (info.issym() or info.islnk()):
        visited.add(path)
        # A hard link names its target from the top of the archive.
        link = posixpath.join(posixpath.dirname(path), info.linkname)
        path = posixpath.normpath(link if info.issym() else info.linkname.lstrip("/"))
    return path


def _random_access(archive: File) -> Callable[[], IO[bytes]]:
    """Return a function that opens the decompressed archive, in which seeking is cheap."""
    if archive.plain_path:
        return archive.opener
    if archive.path is None:
        return Spool(archive.open).open
    status = archive.path.stat()
    version = (archive.path.resolve(), status.st_ino, status.st_size, status.st_ctime_ns)
    return _copies.setdefault(version, Spool(archive.open)).open
