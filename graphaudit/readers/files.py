"""Bytes from wherever they are: a path, a glob, a zip member, a database, a remote URI or stdin."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from graphaudit import limits, storage
from graphaudit.errors import GraphAuditError, InputError, listed, quoted, suggestion
from graphaudit.readers import blame, databases, pointers
from graphaudit.readers.spool import Spool

_COMPRESSED = (".gz", ".gzip", ".bz2", ".xz", ".zst")
_READ_OUT_OF_ORDER = (".npz", ".zip", ".xlsx", ".xlsm", ".pt", ".mat")
_DATABASES = (".sqlite", ".sqlite3", ".duckdb", ".ddb")
URI = re.compile(r"[a-z][a-z0-9+]+://")


def compression_of(name: str) -> str | None:
    """The suffix of a file's name, if it says that the file is compressed."""
    name = name.lower()
    # pandas users name parquet files after the codec inside them, as in x.parquet.gzip.
    suffix = PurePosixPath(name).suffix
    inside = suffix == ".gzip" and ".parquet." in name
    return suffix if suffix in _COMPRESSED and not inside else None


@dataclass(frozen=True)
class File:
    """A file that can be opened any number of times."""

    name: str
    size: int  # as stored
    opener: Callable[[], IO[bytes]]
    path: Path | None = None  # set for an ordinary local file
    table: str | None = None  # set for one table of the database that the rest describes

    @property
    def filename(self) -> str:
        """The lower-case name without its folder or its compression suffix."""
        if self.table is not None:
            return self.table.lower()
        name = PurePosixPath(self.name.replace(os.sep, "/").lower())
        return name.stem if self.compression or ".parquet." in name.name else name.name

    @property
    def compression(self) -> str | None:
        return compression_of(self.name) if self.table is None else None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.filename).suffix if self.table is None else ""

    @property
    def stem(self) -> str:
        return self.filename.split(".")[0] if self.table is None else self.filename

    def open_stored(self) -> IO[bytes]:
        """The bytes as they are stored."""
        if self.size <= pointers.MOST_BYTES:
            with self.opener() as stream:
                pointers.refuse_pointer(self.name, stream.read(pointers.MOST_BYTES))
        return self.opener()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content, decompressed."""
        with self.open_stored() as stored:
            if self.compression is None:
                yield stored
            else:
                expanding = _Bounded(self, _decompressed(stored, self.compression))
                yield io.BufferedReader(expanding)

    def open_seekable(self) -> IO[bytes]:
        if self.compression is None:
            return self.open_stored()
        with self.open() as stream:
            return io.BytesIO(stream.read())


@dataclass(frozen=True)
class Folder:
    """A directory, a zip archive, a database or the matches of a glob: files by relative path."""

    name: str
    files: dict[str, File]

    def child(self, path: str) -> File | Folder:
        if path in self.files:
            return self.files[path]
        start = path + "/"
        inside = {k.removeprefix(start): v for k, v in self.files.items() if k.startswith(start)}
        return Folder(f"{self.name}/{path}", inside)

    def children(self) -> dict[str, File | Folder]:
        names = dict.fromkeys(path.split("/")[0] for path in self.files)
        return {name: self.child(name) for name in names}

    def find(self, *paths: str) -> File | None:
        return next((self.files[path] for path in paths if path in self.files), None)


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Turn whatever a library raises into an error that names the file and the cause."""
    try:
        yield
    except (GraphAuditError, MemoryError):
        raise
    except Exception as error:
        raise blame.failure(name, kind, error) from error


def check_expansion(name: str, stored: int, expanded: int) -> None:
    if expanded > max(limits.FREE_EXPANSION_BYTES, stored * limits.EXPANSION_RATIO):
        raise InputError(
            f"{name} expands to over {limits.EXPANSION_RATIO} times its size.",
            "if you trust the file, decompress it first",
        )


def check_claimed_nodes(file: File, nodes: int) -> None:
    allowed = max(limits.FREE_CLAIMED_NODES, file.size * limits.CLAIMED_NODES_PER_BYTE)
    if nodes > min(allowed, limits.NODES):
        raise InputError(
            f"{file.name} claims {nodes:,} nodes in {file.size:,} bytes.",
            "the header is probably damaged; otherwise save the edges as parquet or CSV",
        )


class _Bounded(io.RawIOBase):
    """A decompressing stream that refuses to expand without limit."""

    def __init__(self, file: File, stream: Any) -> None:
        self._file, self._stream, self._expanded = file, stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        self._expanded += count
        check_expansion(self._file.name, self._file.size, self._expanded)
        return count


def _decompressed(stream: IO[bytes], suffix: str) -> Any:
    if suffix == ".xz":
        import lzma

        return lzma.LZMAFile(stream)
    import pyarrow as pa

    return pa.CompressedInputStream(stream, {".bz2": "bz2", ".zst": "zstd"}.get(suffix, "gzip"))


def locate(source: str | os.PathLike[str]) -> File | Folder:
    """The file or files that a user's path, glob, URI or "-" stands for."""
    text = os.fspath(source)
    with reading(text, "a file"):
        if text == "-":
            return _held("stdin", _stdin(sys.stdin))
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
            return _held(text, path.read_bytes())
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
        if mark.group() == "#" and _is_database(file):
            return _table_named(file, rest)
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


def database_kind(file: File) -> str | None:
    """SQLite or DuckDB, by the first bytes."""
    with reading(file.name, "a table"), file.open() as stream:
        return databases.kind_by_magic(stream.read(16))


def _is_database(file: File) -> bool:
    if file.suffix in _DATABASES:
        return True
    is_plain = file.path is not None and file.table is None and not file.compression
    return is_plain and database_kind(file) is not None


@contextmanager
def connected(file: File) -> Iterator[Any]:
    kind = database_kind(file)
    if kind is None:
        raise InputError(
            f"{file.name} is neither a SQLite nor a DuckDB database.",
            "check that the file is complete and not encrypted",
        )
    if file.path is None or file.compression:
        raise InputError(
            f"{file.name} is a {kind} database, which is read only as an ordinary local file.",
            "unpack or download it first",
        )
    with (
        reading(file.name, f"a {kind} table"),
        closing(databases.connect(file.path, kind)) as connection,
    ):
        yield connection


def tables_of(file: File) -> Folder:
    with connected(file) as connection:
        tables = sorted(databases.sql_names(connection, database_kind(file)))
    if not tables:
        raise InputError(f"{file.name} holds no tables.", "check the path")
    # In a Folder's keys, a slash would make a subfolder.
    return Folder(
        file.name, {table.replace("/", "%2F"): _table_file(file, table) for table in tables}
    )


def _table_named(file: File, wanted: str) -> File:
    tables = [str(member.table) for member in tables_of(file).files.values()]
    alike = [table for table in tables if table.casefold() == wanted.casefold()]
    if wanted not in tables and len(alike) != 1:
        raise InputError(
            f"{file.name} has no table {quoted(wanted)}; it has {listed(tables, 50)}.",
            suggestion(wanted, tables, f"name one of those, as in {file.name}#{tables[0]}"),
        )
    return _table_file(file, wanted if wanted in tables else alike[0])


def _table_file(file: File, table: str) -> File:
    return File(f"{file.name}#{table}", file.size, file.opener, file.path, table)


def _is_file(path: Path) -> bool:
    return path.is_file() or pointers.pointer_at(path) is not None


def local(path: Path) -> File:
    # A pointer has no `path`, so that every reader has to open it, which refuses it.
    if pointer := pointers.pointer_at(path):
        return _held(str(path), pointer)
    return File(str(path), path.stat().st_size, lambda: path.open("rb"), path)


@cache
def _stdin(stream: Any) -> bytes:
    return stream.buffer.read()


def _held(name: str, content: bytes) -> File:
    return File(name, len(content), partial(io.BytesIO, content))


def _is_data(relative: str) -> bool:
    """False for what tools leave beside data: _SUCCESS, .crc files, __MACOSX and the like."""
    return not any(part[0] in "._" and "=" not in part for part in relative.split("/") if part)


def _walk(root: Path) -> list[Path]:
    found: list[Path] = []
    for folder, children, names in os.walk(root, followlinks=True):
        children[:] = filter(_is_data, children)
        found += [Path(folder, name) for name in names]
        _check_members(str(root), len(found))
    return found


def _glob(pattern: Path) -> list[Path]:
    import glob

    matches = map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207
    return [file for match in matches for file in (_walk(match) if match.is_dir() else [match])]


def _folder(name: str, root: Path, paths: list[Path]) -> Folder:
    files = {path.relative_to(root).as_posix(): path for path in paths if _is_file(path)}
    return Folder(name, {key: local(files[key]) for key in sorted(files) if _is_data(key)})


def _check_members(name: str, count: int) -> None:
    if count > limits.ARCHIVE_MEMBERS:
        raise InputError(
            f"{name} holds over {limits.ARCHIVE_MEMBERS:,} files.",
            "name the folder of the graph itself, or merge its parts",
        )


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
    return tables_of(place) if _is_database(place) else place


def _data_members(archive: File) -> Folder:
    folder = members(archive)
    return replace(folder, files={key: file for key, file in folder.files.items() if _is_data(key)})


def members(file: File) -> Folder:
    """The members of a zip archive, which is also what .npz and .xlsx files are."""
    import zipfile

    with reading(file.name, "a zip archive"):
        if file.compression:
            archive = zipfile.ZipFile(Spool(file.open).open())
        else:
            archive = zipfile.ZipFile(file.path or file.open_stored())
    _check_members(file.name, len(archive.infolist()))

    def member(info: zipfile.ZipInfo) -> File:
        name = f"{file.name}/{info.filename}"

        def inflate() -> IO[bytes]:
            check_expansion(name, info.compress_size, info.file_size)
            return archive.open(info)

        seeks = name.lower().endswith(_READ_OUT_OF_ORDER)
        return File(name, info.file_size, Spool(inflate).open if seeks else inflate)

    infos = sorted(archive.infolist(), key=lambda info: info.filename)
    return Folder(file.name, {info.filename: member(info) for info in infos if not info.is_dir()})
