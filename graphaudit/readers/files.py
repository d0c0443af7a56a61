"""Local, remote and archived files and folders, and the safety checks for reading them."""

from __future__ import annotations

import io
import os
import re
import shutil
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, Any

from graphaudit import budget, footprint, limits
from graphaudit.errors import GraphAuditError, InputError, attributed_to
from graphaudit.readers import read_errors
from graphaudit.readers.descriptors import open_keeping_locks

if TYPE_CHECKING:
    from graphaudit.readers.connections import Snapshot


_COMPRESSION_SUFFIXES = (".gz", ".gzip", ".tgz", ".bz2", ".xz", ".zst")
ARCHIVE_SUFFIXES = (".zip", ".tar")  # as `File.suffix` gives them, so .tgz is .tar
_RANDOM_ACCESS_SUFFIXES = (".npz", ".zip", ".xlsx", ".xlsm", ".pt", ".mat")
URI = re.compile(r"[a-z][a-z0-9+]+://")


def compression_suffix(name: str) -> str | None:
    """Return the compression suffix of a file name, or None if it has none."""
    name = name.lower()
    # pandas users name parquet files after the codec inside them, as in x.parquet.gzip.
    suffix = PurePosixPath(name).suffix
    is_parquet_codec = suffix == ".gzip" and ".parquet." in name
    return suffix if suffix in _COMPRESSION_SUFFIXES and not is_parquet_codec else None


_TYPICAL_COMPRESSION_RATIO = 3
# A text file is parsed in blocks. The first is small, so that its layout is cheap to find.
HEAD_BYTES = 1 << 18
BLOCK_BYTES = 1 << 21
_MAX_CACHED_BYTES = HEAD_BYTES + BLOCK_BYTES  # the two blocks that inference takes samples from


class _Prefix:
    """A cache of the first bytes of a file's content."""

    data: bytes | None = None
    is_complete = False


@dataclass(frozen=True)
class File:
    """A file that can be opened any number of times."""

    name: str
    size: int  # in bytes, before decompression
    opener: Callable[[], IO[bytes]]
    path: Path | None = None  # set for an ordinary local file
    table: str | None = None  # set if this stands for one table of a database, a lake or a dict
    snapshot: Snapshot | None = field(default=None, compare=False)  # of that database
    is_stdin: bool = False
    is_object: bool = False  # it stands for a data frame, which no path names
    stored_in: tuple[Path, ...] = ()  # a member's archive, or the files of a lake table
    is_unordered: bool = False  # its rows come from several files, in no defined order
    notes: tuple[str, ...] = ()  # what a report says about how such a table was read
    _prefix: _Prefix = field(default_factory=_Prefix, init=False, compare=False, repr=False)

    @property
    def filename(self) -> str:
        """The lower-case name without its folder or its compression suffix."""
        if self.table is not None:
            return self.table.lower()
        name = PurePosixPath(self.name.replace(os.sep, "/").lower())
        if self.compression == ".tgz":
            return f"{name.stem}.tar"
        return name.stem if self.compression or ".parquet." in name.name else name.name

    @property
    def compression(self) -> str | None:
        return compression_suffix(self.name) if self.table is None else None

    @property
    def plain_path(self) -> Path | None:
        """The path, if this is a local file that is not compressed."""
        return None if self.compression else self.path

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.filename).suffix if self.table is None else ""

    @property
    def local_paths(self) -> tuple[Path, ...]:
        """The local files that hold the content."""
        return (self.path,) if self.path else self.stored_in

    @property
    def is_archive(self) -> bool:
        return self.suffix in ARCHIVE_SUFFIXES

    @property
    def stem(self) -> str:
        return self.filename.split(".")[0] if self.table is None else self.filename

    def open_stored(self) -> IO[bytes]:
        """Open the raw bytes, without decompressing them."""
        if self.path is None and self.size <= read_errors.MAX_POINTER_BYTES:  # see `local_file`
            with self.opener() as stream:
                read_errors.reject_pointer(self.name, stream.read(read_errors.MAX_POINTER_BYTES))
        return self.opener()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the content, decompressed."""
        with self.open_stored() as stored:
            if self.compression is None:
                yield stored
            else:
                yield io.BufferedReader(_BoundedStream(self, _decompress(stored, self.compression)))

    def first_bytes(self, count: int) -> bytes:
        """Return the start of the content. The file's head is read once, and then kept."""
        if (head := self._prefix.data) is None:
            # The file may turn out to be a database on which this process holds locks.
            with (
                reading(self.name, "a table"),
                open_keeping_locks(self.plain_path) if self.plain_path else self.open() as stream,
            ):
                head = stream.read(HEAD_BYTES)
            self._prefix.data, self._prefix.is_complete = head, len(head) < HEAD_BYTES
        return head[:count]

    def open_sequential(self) -> AbstractContextManager[IO[bytes]]:
        """Open the content for one pass, which reuses the head if that has been read."""
        if self._prefix.data is None:
            return self.open()
        return io.BufferedReader(_PrefixedStream(self, self._prefix))

    @property
    def decompressed_size(self) -> int:
        """The size after decompression, which is an estimate for a compressed file."""
        return self.size * (_TYPICAL_COMPRESSION_RATIO if self.compression else 1)

    def claim(self, copies: float) -> None:
        """Raise unless `copies` times the decompressed size fits in the memory limit."""
        budget.claim(copies * self.decompressed_size, f"Reading {self.name}")

    def open_seekable(self) -> IO[bytes]:
        """Open the content for random access. A compressed file is decompressed into memory."""
        if self.compression is None:
            return self.open_stored()
        self.claim(footprint.DECOMPRESSED_COPIES)
        with self.open() as stream:
            return io.BytesIO(stream.read())


@dataclass(frozen=True)
class Folder:
    """Files by relative path, from a directory, an archive, a database or a glob."""

    name: str
    files: dict[str, File]
    denied: tuple[str, ...] = ()  # a server's further tables, which the user may not read

    def child(self, path: str) -> File | Folder:
        if path in self.files:
            return self.files[path]
        prefix = path + "/"
        keys = (key for key in self.files if key.startswith(prefix))
        inside = {key.removeprefix(prefix): self.files[key] for key in keys}
        return Folder(f"{self.name}/{path}", inside)

    def children(self) -> dict[str, File | Folder]:
        names = dict.fromkeys(path.split("/")[0] for path in self.files)
        return {name: self.child(name) for name in names}

    def find(self, *paths: str) -> File | None:
        return next((self.files[path] for path in paths if path in self.files), None)


@contextmanager
def reading(name: str, format_name: str) -> Iterator[None]:
    """Convert any exception from a parser into an error that names the file and the cause."""
    with attributed_to(name):
        try:
            yield
        except (GraphAuditError, MemoryError):
            raise
        except Exception as error:
            raise read_errors.read_error(name, format_name, error) from error


def check_expansion(name: str, stored: int, expanded: int) -> None:
    """Reject a decompression bomb, given its sizes in bytes before and after decompression."""
    if expanded > max(limits.FREE_EXPANSION_BYTES, stored * limits.EXPANSION_RATIO):
        raise InputError(
            f"{name} expands to over {limits.EXPANSION_RATIO} times its size.",
            "if you trust the file, decompress it first",
        )


def check_claimed_nodes(file: File, nodes: int) -> None:
    """Reject a declared node count that is implausibly large for the size of the file."""
    allowed = max(limits.FREE_CLAIMED_NODES, file.size * limits.CLAIMED_NODES_PER_BYTE)
    if nodes > min(allowed, limits.NODES):
        raise InputError(
            f"{file.name} claims {nodes:,} nodes in {file.size:,} bytes.",
            "the header is probably damaged; otherwise save the edges as parquet or CSV",
        )


class _PrefixedStream(io.RawIOBase):
    """A stream that begins with a file's cached prefix, and opens the file only to go further."""

    def __init__(self, file: File, prefix: _Prefix) -> None:
        self._file, self._prefix, self._position = file, prefix, 0
        self._stream: Any = None
        self._stack = ExitStack()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        is_complete, cached = self._prefix.is_complete, self._prefix.data or b""
        if self._stream is None and (self._position < len(cached) or is_complete):
            piece = memoryview(cached)[self._position : self._position + len(buffer)]
            buffer[: (count := len(piece))] = piece
        else:
            count = self._open_at_position().readinto(buffer)
            if self._position == len(cached) < _MAX_CACHED_BYTES:
                self._prefix.data = cached + bytes(buffer[:count])
                self._prefix.is_complete = count == 0
        self._position += count
        return count

    def _open_at_position(self) -> Any:
        if self._stream is None:
            self._stream = self._stack.enter_context(self._file.open())
            skip = self._stream.seek if self._stream.seekable() else self._stream.read
            skip(self._position)
        return self._stream

    def close(self) -> None:
        self._stack.close()
        super().close()


class _BoundedStream(io.RawIOBase):
    """A decompressing stream that raises once its output exceeds the expansion limit."""

    def __init__(self, file: File, stream: Any) -> None:
        self._file, self._stream, self._expanded = file, stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        self._expanded += count
        check_expansion(self._file.name, self._file.size, self._expanded)
        return count


def _decompress(stream: IO[bytes], suffix: str) -> Any:
    if suffix == ".xz":
        import lzma

        return lzma.LZMAFile(stream)
    import pyarrow as pa

    return pa.CompressedInputStream(stream, {".bz2": "bz2", ".zst": "zstd"}.get(suffix, "gzip"))


def local_file(path: Path) -> File:
    # A Git LFS or git-annex pointer gets no `path`, so readers call `open`, which rejects it.
    if pointer := read_errors.read_pointer(path):
        return memory_file(str(path), pointer)
    return File(str(path), path.stat().st_size, lambda: path.open("rb"), path)


def memory_file(name: str, content: bytes) -> File:
    return File(name, len(content), partial(io.BytesIO, content))


def is_visible(relative: str) -> bool:
    """Return False for hidden and bookkeeping files, such as _SUCCESS and __MACOSX."""
    return not any(part[0] in "._" and "=" not in part for part in relative.split("/") if part)


def check_file_count(name: str, count: int) -> None:
    if count > limits.ARCHIVE_MEMBERS:
        raise InputError(
            f"{name} holds over {limits.ARCHIVE_MEMBERS:,} files.",
            "name the folder of the graph itself, or merge its parts",
        )


def zip_members(file: File) -> Folder:
    """Return the members of a zip archive, which includes .npz and .xlsx files."""
    import zipfile

    with reading(file.name, "a zip archive"):
        source = Spool(file.open).open() if file.compression else file.path or file.open_stored()
        archive = zipfile.ZipFile(source)
    check_file_count(file.name, len(archive.infolist()))

    def member(info: zipfile.ZipInfo) -> File:
        name = f"{file.name}/{info.filename}"

        def inflate() -> IO[bytes]:
            check_expansion(name, info.compress_size, info.file_size)
            return archive.open(info)

        needs_seeking = name.lower().endswith(_RANDOM_ACCESS_SUFFIXES)
        return File(name, info.file_size, Spool(inflate).open if needs_seeking else inflate)

    infos = sorted(archive.infolist(), key=lambda info: info.filename)
    return Folder(file.name, {info.filename: member(info) for info in infos if not info.is_dir()})


_SPOOL_MEMORY_BYTES = 1 << 24  # a larger copy moves to disk
_COPY_CHUNK_BYTES = 1 << 20


class Spool:
    """A temporary copy of a stream that cannot seek, or would restart at each backward seek.

    The copy is made when it is first opened, and is removed when nothing refers to it.
    """

    def __init__(self, source: Callable[[], AbstractContextManager[IO[bytes]]]) -> None:
        self._source = source
        self._copy: IO[bytes] | None = None
        self._size = 0
        self._lock = threading.Lock()

    def open(self) -> IO[bytes]:
        """Return a new stream over the copy, with its own position."""
        import tempfile

        with self._lock:
            if self._copy is None:
                copy = tempfile.SpooledTemporaryFile(_SPOOL_MEMORY_BYTES)  # noqa: SIM115
                weakref.finalize(self, copy.close)
                with self._source() as stream:
                    shutil.copyfileobj(stream, copy, _COPY_CHUNK_BYTES)
                self._copy, self._size = copy, copy.tell()
        return io.BufferedReader(_RangeReader(self.read_at, self._size))

    def read_at(self, position: int, count: int) -> bytes:
        assert self._copy is not None
        with self._lock:
            self._copy.seek(position)
            return self._copy.read(count)


class _RangeReader(io.RawIOBase):
    """A seekable stream of `size` bytes, which come from `read_at(position, count)`."""

    def __init__(self, read_at: Callable[[int, int], bytes], size: int) -> None:
        self._read_at, self._size, self._position = read_at, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if start + offset < 0:
            raise OSError("an offset lies before its start")
        self._position = start + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        remaining = max(self._size - self._position, 0)
        data = self._read_at(self._position, min(len(buffer), _COPY_CHUNK_BYTES, remaining))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class Window(_RangeReader):
    """A range of the bytes of a seekable stream, which it closes with itself."""

    def __init__(self, stream: IO[bytes], start: int, size: int) -> None:
        super().__init__(self._read_range, size)
        self._stream, self._start = stream, start

    def _read_range(self, position: int, count: int) -> bytes:
        self._stream.seek(self._start + position)
        return self._stream.read(count)

    def close(self) -> None:
        self._stream.close()
        super().close()
