"""Resolve a path, glob, zip member, database table, URI or "-" to files."""

import os
import re
import sys
from contextlib import nullcontext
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
    check_file_count,
    local_file,
    memory_file,
    reading,
    zip_members,
)


def locate(source: str | os.PathLike[str]) -> File | Folder:
    """Return the file or folder that `source` names. "-" is standard input."""
    text = os.fspath(source)
    with reading(text, "a file"):
        if text == "-":
            return _stdin(sys.stdin)
        if URI.match(text):
            archive, separator, member = text.partition(".zip/")
            if separator and member and isinstance(file := _locate_remote(archive + ".zip"), File):
                return _locate_member(file, member)
            return open_container(_locate_remote(text))
        path = Path(text).expanduser()
        if path.is_dir():
            return _make_folder(text, path, _walk(path))
        if _is_file(path):
            return open_container(local_file(path))
        if path.exists():  # a pipe can be read only once
            return memory_file(text, path.read_bytes())
        if (inner := _locate_inside_file(text)) is not None:
            return inner
        if matches := _glob(path):
            root = Path(os.path.commonpath([match.parent for match in matches]))
            return _make_folder(text, root, matches)
    raise InputError(f"{text} does not exist.", "check the path; if it is a glob, put it in quotes")


def _locate_inside_file(text: str) -> File | Folder | None:
    """Resolve x.sqlite#table or x.zip/member, or return None if the text is neither."""
    for separator in re.finditer(r"[#/\\]", text):
        path, rest = Path(text[: separator.start()]).expanduser(), text[separator.end() :]
        if not _is_file(path):
            continue
        file = local_file(path)
        if separator.group() == "#" and databases.is_database(file):
            return databases.find_table(file, rest)
        if separator.group() != "#" and file.suffix == ".zip":
            storage.protect(path)
            return _locate_member(file, rest.replace(os.sep, "/"))
    return None


def _locate_member(archive: File, path: str) -> File | Folder:
    """Return a file or subfolder of a zip archive, looking inside nested archives too."""
    folder = _data_members(archive)
    member = folder.child(path.rstrip("/"))
    if isinstance(member, File) or member.files:
        return open_container(member)
    for key, file in folder.files.items():
        if file.suffix == ".zip" and path.startswith(key + "/"):
            return _locate_member(file, path.removeprefix(key + "/"))
    raise InputError(
        f"{archive.name} has no {quoted(path)}; it has {listed(folder.files, 20)}.",
        "name one of those",
    )


def _is_file(path: Path) -> bool:
    return path.is_file() or read_errors.read_pointer(path) is not None


@cache
def _stdin(stream: Any) -> File:
    spool = Spool(lambda: nullcontext(stream.buffer))
    with spool.open() as copy:
        return File("stdin", copy.seek(0, os.SEEK_END), spool.open, is_stdin=True)


def _is_visible(relative: str) -> bool:
    """Return False for hidden and bookkeeping files, such as _SUCCESS and __MACOSX."""
    return not any(part[0] in "._" and "=" not in part for part in relative.split("/") if part)


def _walk(root: Path) -> list[Path]:
    paths: list[Path] = []
    for folder, children, names in os.walk(root, followlinks=True):
        children[:] = filter(_is_visible, children)
        paths += [Path(folder, name) for name in names]
        check_file_count(str(root), len(paths))
    return paths


def _glob(pattern: Path) -> list[Path]:
    import glob

    matches = map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207
    return [file for match in matches for file in (_walk(match) if match.is_dir() else [match])]


def _make_folder(name: str, root: Path, paths: list[Path]) -> Folder:
    by_key = {path.relative_to(root).as_posix(): path for path in paths}
    keys = filter(_is_visible, sorted(databases.without_side_files(by_key)))
    return Folder(name, {key: local_file(by_key[key]) for key in keys if _is_file(by_key[key])})


def _locate_remote(uri: str) -> File | Folder:
    from pyarrow import fs

    if uri.startswith(("http://", "https://")):
        raise InputError(
            f"{uri} is a web address.", "download it first, or give it as a url in a dataset card"
        )
    filesystem, root = fs.FileSystem.from_uri(uri)

    def remote(name: str, info: Any) -> File:
        return File(name, info.size, partial(filesystem.open_input_file, info.path))

    if (info := filesystem.get_file_info(root)).is_file:
        return remote(uri, info)
    infos = filesystem.get_file_info(fs.FileSelector(root, recursive=True))
    inside = {info.path.removeprefix(root).lstrip("/"): info for info in infos if info.is_file}
    keys = filter(_is_visible, sorted(inside))
    return Folder(uri, {key: remote(f"{uri.rstrip('/')}/{key}", inside[key]) for key in keys})


def open_container(source: File | Folder) -> File | Folder:
    """Return a database or zip archive as a Folder, or an archive's only member as a File."""
    if isinstance(source, Folder):
        return source
    if source.suffix == ".zip":
        folder = _data_members(source)
        return next(iter(folder.files.values())) if len(folder.files) == 1 else folder
    return databases.list_tables(source) if databases.is_database(source) else source


def _data_members(archive: File) -> Folder:
    files = zip_members(archive).files
    return Folder(archive.name, {key: file for key, file in files.items() if _is_visible(key)})
