"""A temporary copy of a stream that cannot seek, or would start again at each backward seek."""

import io
import shutil
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import IO, Any

_IN_MEMORY_BYTES = 1 << 24


class Spool:
    """Copies its stream when it is first opened. The copy goes when nothing refers to it."""

    def __init__(self, source: Callable[[], AbstractContextManager[IO[bytes]]]) -> None:
        self._source = source
        self._copy: IO[bytes] | None = None
        self._size = 0
        self._lock = threading.Lock()

    def open(self) -> IO[bytes]:
        """A reader with a position of its own."""
        import tempfile

        with self._lock:
            if self._copy is None:
                copy = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
                weakref.finalize(self, copy.close)
                with self._source() as stream:
                    shutil.copyfileobj(stream, copy, 1 << 20)
                self._copy, self._size = copy, copy.tell()
        return io.BufferedReader(_Reader(self, self._size))

    def read_at(self, position: int, count: int) -> bytes:
        assert self._copy is not None
        with self._lock:
            self._copy.seek(position)
            return self._copy.read(count)


class _Reader(io.RawIOBase):
    def __init__(self, spool: Spool, size: int) -> None:
        self._spool, self._size, self._position = spool, size, 0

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
        data = self._spool.read_at(self._position, min(len(buffer), 1 << 20))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
