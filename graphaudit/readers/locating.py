"""Resolve a path, glob, archive member, database table, URI or "-" to files."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

from graphaudit import database_urls, storage
from graphaudit.errors import InputError, listed, quoted
from graphaudit.readers import archives, databases, read_errors
from graphaudit.readers.files import (
    URI,
    File,
    Folder,
    Spool,
    check_file_count,
    is_visible,
    local_file,
    memory_file,
    reading,
)
from graphaudit.readers.lakes import tables as lakes

ARCHIVE_IN_PATH = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz|zst))?)(?=/|$)", re.IGNORECASE)


def locate(source: str | os.PathLike[str]) -> File | Folder:
    """Return the file or folder that `source` names. "-" is standard input."""
    text = os.fspath(source)
    if database_urls.is_postgres_url(text):
        from graphaudit.readers.postgres import tables

        return tables.locate(database_urls.without_password(text))
    with reading(text, "a file"):
        if text == "-":
            return _stdin(sys.stdin)
        if URI.match(text):
            end = suffix.end() if (suffix := ARCHIVE_IN_PATH.search(text)) else len(text)
            if (member := text[end + 1 :]) and isinstance(file := _locate_remote(text[:end]), File):
                return _locate_member(file, member)
            return open_container(_locate_remote(text))
        path = Path(text).expanduser()
        if path.is_dir():
            return _make_folder(text, path, _walk(path))
        if _is_file(path):
            return _locate_file(path)
        if path.exists():  # a pipe can be read only once
            return memory_file(text, path.read_bytes())
        if (inner := _locate_inside_file(text)) is not None:
            return inner
        if matches := _glob(path):
            root = Path(os.path.commonpath([match.parent for match in matches]))
            return _make_folder(text, root, matches)
    raise InputError(f"{text} does not exist.", "check the path; if it is a glob, put it in quotes")


def _locate_file(path: Path) -> File | Folder:
    """Return a local file. An Iceberg metadata file stands for that version of its table."""
    metadata_path = f"{path.absolute().parent.name}/{path.name}"
    if lakes.table_format([metadata_path]) == lakes.ICEBERG:
        root = path.parent.parent if path.parent.name else Path("..")
        return lakes.open_table(Folder(str(root), _by_key(root, _walk(root))), metadata_path)
    file = local_file(path)
    _refuse_parts_of_tables([file])
    return open_container(file)


def _locate_inside_file(text: str) -> File | Folder | None:
    """Resolve x.sqlite#table or x.zip/member, or return None if the text is neither."""
    for separator in re.finditer(r"[#/\\]", text):
        path, rest = Path(text[: separator.start()]).expanduser(), text[separator.end() :]
        if not _is_file(path):
            continue
        file = local_file(path)
        if separator.group() == "#" and databases.is_database(file):
            return databases.find_table(file, rest)
        if separator.group() != "#" and file.is_archive:
            storage.protect(path)
            return _locate_member(file, rest.replace(os.sep, "/"))
    return None


def _locate_member(archive: File, path: str) -> File | Folder:
    """Return a file or subfolder of an archive, looking inside nested archives too."""
    folder, path = archives.members(archive), path.removeprefix("./").rstrip("/")
    roots = lakes.table_roots(folder.files)
    if (root := lakes.enclosing_root(path, roots)) is not None and f"{path}/" not in roots:
        inside = (key.removeprefix(root) for key in folder.files if key.startswith(root))
        format_name = str(lakes.table_format(inside))
        raise lakes.part_of_table_error(
            f"{archive.name}/{path}", f"{archive.name}/{root}".rstrip("/"), format_name
        )
    if isinstance(member := folder.child(path), File):
        return open_container(member)
    if member.files:
        return _data_files(member)
    for key, file in folder.files.items():
        if file.is_archive and path.startswith(key + "/"):
            return _locate_member(file, path.removeprefix(key + "/"))
    visible = list(filter(is_visible, folder.files))
    raise InputError(
        f"{archive.name} has no {quoted(path)}; it has {listed(visible, 20)}.",
        "name one of those",
    )


def _is_file(path: Path) -> bool:
    return path.is_file() or read_errors.read_pointer(path) is not None


@cache
def _stdin(stream: Any) -> File:
    spool = Spool(lambda: nullcontext(stream.buffer))
    with spool.open() as copy:
        return File("stdin", copy.seek(0, os.SEEK_END), spool.open, is_stdin=True)


def _walk(root: Path) -> list[Path]:
    """Return the files under a folder, skipping hidden subfolders except those of a table."""
    paths: list[Path] = []
    for folder, children, names in os.walk(root, followlinks=True):
        if {"_delta_log", ".hoodie"}.isdisjoint([*children, Path(folder).name]):
            children[:] = filter(is_visible, children)
        paths += [Path(folder, name) for name in names]
        check_file_count(str(root), len(paths))
    return paths


def _glob(pattern: Path) -> list[Path]:
    import glob

    matches = map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207
    return [file for match in matches for file in (_walk(match) if match.is_dir() else [match])]


def _make_folder(name: str, root: Path, paths: list[Path]) -> File | Folder:
    files = _by_key(root, paths)
    for table in lakes.table_roots(files):  # a glob may match only some of a table's files
        files |= _by_key(root, _walk(root / table))
        name = name if table else str(root)
    source = _data_files(Folder(name, files))
    _refuse_parts_of_tables(source.files.values() if isinstance(source, Folder) else ())
    return source


def _by_key(root: Path, paths: list[Path]) -> dict[str, File]:
    by_key = {path.relative_to(root).as_posix(): path for path in paths}
    keys = sorted(databases.without_side_files(by_key))
    return {key: local_file(by_key[key]) for key in keys if _is_file(by_key[key])}


def _data_files(folder: Folder) -> File | Folder:
    """Return a folder without its hidden files, and with one File for each lake table."""
    if isinstance(source := lakes.with_tables(folder), File):
        return source
    return Folder(source.name, {key: file for key, file in source.files.items() if is_visible(key)})


def _refuse_parts_of_tables(files: Iterable[File]) -> None:
    """Raise if a local data file lies in a Delta, Iceberg or Hudi table that was not named."""
    checked: set[Path] = set()
    for file in files:
        if file.path and lakes.may_be_table_data(file):
            parents = [parent for parent in file.path.resolve().parents if parent not in checked]
            checked.update(parents)
            _refuse_table_among(file.name, parents, os.listdir)


def _refuse_table_among(
    name: str, parents: Iterable[Any], list_names: Callable[[Any], Any]
) -> None:
    """Raise if one of the folders above `name` is the root of a table."""
    for parent in parents:
        for folder in lakes.METADATA_FOLDERS:
            with suppress(OSError):
                paths = [f"{folder}/{child}" for child in list_names(parent / folder)]
                if format_name := lakes.table_format(paths):
                    raise lakes.part_of_table_error(name, parent, format_name)


def _locate_remote(uri: str) -> File | Folder:
    from pyarrow import fs

    if uri.startswith(("http://", "https://")):
        raise InputError(
            f"{uri} is a web address.", "download it first, or give it as a url in a dataset card"
        )
    filesystem, root = fs.FileSystem.from_uri(uri)

    def remote(name: str, info: Any) -> File:
        return File(name, info.size, partial(filesystem.open_input_file, info.path))

    def list_names(folder: PurePosixPath) -> list[str]:
        return [info.base_name for info in filesystem.get_file_info(fs.FileSelector(str(folder)))]

    def checked(source: File | Folder) -> File | Folder:
        files = source.files.values() if isinstance(source, Folder) else [source]
        if any(map(lakes.may_be_table_data, files)):
            parents = [parent for parent in PurePosixPath(root).parents if parent.name]
            _refuse_table_among(uri, parents, list_names)
        return source

    if (info := filesystem.get_file_info(root)).is_file:
        return checked(remote(uri, info))
    infos = filesystem.get_file_info(fs.FileSelector(root, recursive=True))
    inside = {info.path.removeprefix(root).lstrip("/"): info for info in infos if info.is_file}
    files = {key: remote(f"{uri.rstrip('/')}/{key}", inside[key]) for key in sorted(inside)}
    return checked(_data_files(Folder(uri, files)))


def open_container(source: File | Folder) -> File | Folder:
    """Return a database or archive as a Folder, or an archive's only member as a File."""
    if isinstance(source, Folder):
        return source
    if source.is_archive:
        content = _data_files(archives.members(source))
        if isinstance(content, Folder) and len(content.files) == 1:
            return next(iter(content.files.values()))
        return content
    return databases.list_tables(source) if databases.is_database(source) else source
