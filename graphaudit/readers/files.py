"""Bytes from wherever they are: a path, a glob, a zip member, a remote URI or stdin."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from graphaudit import limits
from graphaudit.errors import GraphAuditError, InputError
from graphaudit.readers import blame, pointers
from graphaudit.readers.spool import Spool

_COMPRESSED = (".gz", ".gzip", ".bz2", ".xz", ".zst")
_READ_OUT_OF_ORDER = (".npz", ".zip", ".xlsx", ".xlsm", ".pt", ".mat")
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

    @property
    def filename(self) -> str:
        """The lower-case name without its folder or its compression suffix."""
        name = PurePosixPath(self.name.replace(os.sep, "/").lower())
        return name.stem if self.compression or ".parquet." in name.name else name.name

    @property
    def compression(self) -> str | None:
        return compression_of(self.name)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.filename).suffix

    @property
    def stem(self) -> str:
        return self.filename.split(".")[0]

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
    """A directory, a zip archive or the matches of a glob: files by relative path."""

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
            return unzipped(_remote(text))
        path = Path(text).expanduser()
        if path.is_dir():
            return _folder(text, path, _walk(path))
        if _is_file(path):
            return unzipped(local(path))
        if path.exists():  # a pipe can be read only once
            return _held(text, path.read_bytes())
        if matches := _glob(path):
            return _folder(text, Path(os.path.commonpath([m.parent for m in matches])), matches)
    raise InputError(f"{text} does not exist.", "check the path; quote a glob so that it arrives")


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
    """A zip archive as a folder, or as its only member. Nothing is extracted."""
    if isinstance(place, Folder) or place.suffix != ".zip":
        return place
    folder = members(place)
    files = {key: file for key, file in folder.files.items() if _is_data(key)}
    return next(iter(files.values())) if len(files) == 1 else replace(folder, files=files)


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
