"""What a user's text stands for: a path, a glob, a zip member, a database, a URI or stdin."""

import os
import re
import sys
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from graphaudit import storage
from graphaudit.errors import InputError, listed, quoted
from graphaudit.readers import databases, read_errors
from graphaudit.readers.files import (
    URI,
    File,
    Folder,
    Spool,
    check_members,
    in_memory,
    local,
    members,
    reading,
)


def locate(source: str | os.PathLike[str]) -> File | Folder:
    """The file or files that a user's path, glob, URI or "-" stands for."""
    text = os.fspath(source)
    with reading(text, "a file"):
        if text == "-":
            return _stdin(sys.stdin)
        if URI.match(text):
            archive, inside, member = text.partition(".zip/")
            if inside and member and isinstance(file := _remote(archive + ".zip"), File):
                return _member(file, member)
            return unzipped(_remote(text))
        path = Path(text).expanduser()
        if path.is_dir():
            return _folder(text, path, _walk(path))
        if _is_file(path):
            return unzipped(local(path))
        if path.exists():  # a pipe can be read only once
            return in_memory(text, path.read_bytes())
        if (found := _within_a_file(text)) is not None:
            return found
        if matches := _glob(path):
            return _folder(text, Path(os.path.commonpath([m.parent for m in matches])), matches)
    raise InputError(f"{text} does not exist.", "check the path; quote a glob so that it arrives")


def _within_a_file(text: str) -> File | Folder | None:
    """What x.sqlite#table or x.zip/member stands for."""
    for mark in re.finditer(r"[#/\\]", text):
        path, rest = Path(text[: mark.start()]).expanduser(), text[mark.end() :]
        if not _is_file(path):
            continue
        file = local(path)
        if mark.group() == "#" and databases.is_database(file):
            return databases.table_named(file, rest)
        if mark.group() != "#" and file.suffix == ".zip":
            storage.protect(path)
            return _member(file, rest.replace(os.sep, "/"))
    return None


def _member(archive: File, path: str) -> File | Folder:
    folder = _data_members(archive)
    found = folder.child(path.rstrip("/"))
    if isinstance(found, File) or found.files:
        return unzipped(found)
    for key, file in folder.files.items():
        if file.suffix == ".zip" and path.startswith(key + "/"):
            return _member(file, path.removeprefix(key + "/"))
    raise InputError(
        f"{archive.name} has no {quoted(path)}; it has {listed(folder.files, 20)}.",
        "name one of those",
    )


def _is_file(path: Path) -> bool:
    return path.is_file() or read_errors.pointer_at(path) is not None


@cache
def _stdin(stream: Any) -> File:
    spool = Spool(lambda: nullcontext(stream.buffer))
    with spool.open() as copy:
        return File("stdin", copy.seek(0, os.SEEK_END), spool.open)


def _is_data(relative: str) -> bool:
    """False for what tools leave beside data: _SUCCESS, .crc files, __MACOSX and the like."""
    return not any(part[0] in "._" and "=" not in part for part in relative.split("/") if part)


def _walk(root: Path) -> list[Path]:
    found: list[Path] = []
    for folder, children, names in os.walk(root, followlinks=True):
        children[:] = filter(_is_data, children)
        found += [Path(folder, name) for name in names]
        check_members(str(root), len(found))
    return found


def _glob(pattern: Path) -> list[Path]:
    import glob

    matches = map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207
    return [file for match in matches for file in (_walk(match) if match.is_dir() else [match])]


def _folder(name: str, root: Path, paths: list[Path]) -> Folder:
    by_key = {path.relative_to(root).as_posix(): path for path in paths}
    keys = filter(_is_data, sorted(databases.without_side_files(by_key)))
    return Folder(name, {key: local(by_key[key]) for key in keys if _is_file(by_key[key])})


def _remote(uri: str) -> File | Folder:
    from pyarrow import fs

    if uri.startswith(("http://", "https://")):
        raise InputError(
            f"{uri} is a web address.", "download it first, or give it as a url in a dataset card"
        )
    system, root = fs.FileSystem.from_uri(uri)

    def remote(name: str, info: Any) -> File:
        return File(name, info.size, partial(system.open_input_file, info.path))

    if (info := system.get_file_info(root)).is_file:
        return remote(uri, info)
    infos = system.get_file_info(fs.FileSelector(root, recursive=True))
    inside = {info.path.removeprefix(root).lstrip("/"): info for info in infos if info.is_file}
    keys = filter(_is_data, sorted(inside))
    return Folder(uri, {key: remote(f"{uri.rstrip('/')}/{key}", inside[key]) for key in keys})


def unzipped(place: File | Folder) -> File | Folder:
    """A database as a folder; a zip archive too, or as its only member. Nothing is extracted."""
    if isinstance(place, Folder):
        return place
    if place.suffix == ".zip":
        folder = _data_members(place)
        return next(iter(folder.files.values())) if len(folder.files) == 1 else folder
    return databases.tables_of(place) if databases.is_database(place) else place


def _data_members(archive: File) -> Folder:
    folder = members(archive)
    return replace(folder, files={key: file for key, file in folder.files.items() if _is_data(key)})
