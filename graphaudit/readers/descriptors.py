"""Read a file's bytes without releasing the locks that this process holds on it.

POSIX releases all of a process's locks on a file when the process closes any descriptor of that
file. SQLite and DuckDB rely on those locks, in our connections and in the caller's.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

_open_streams: list[FileIO] = []  # streams that cannot be closed yet
_lock = threading.RLock()


@contextmanager
def open_keeping_locks(path: Path) -> Iterator[FileIO]:
    """Yield an unbuffered stream that is not closed while the file is open elsewhere."""
    with _lock:
        status = path.stat()
        streams = (kept for kept in _open_streams if _is_same_file(kept.fileno(), status))
        stream = next(streams, None)
        if stream is None:
            _open_streams.append(stream := path.open("rb", buffering=0))
        try:
            stream.seek(0)
            yield stream
        finally:
            close_unshared()


def close_unshared() -> None:
    """Close each kept stream whose file has no other descriptor in this process."""
    with _lock:
        for stream in list(_open_streams):
            status, others = os.fstat(stream.fileno()), set(_open_descriptors()) - {stream.fileno()}
            if not any(_is_same_file(other, status) for other in others):
                _open_streams.remove(stream)
                stream.close()


def _open_descriptors() -> list[int]:
    """List this process's file descriptors. Windows gives none, but its locks are per handle."""
    with suppress(OSError):
        return [int(entry.name) for entry in Path("/dev/fd").iterdir()]
    return []


def _is_same_file(descriptor: int, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), status)
    except OSError:  # it has been closed since it was listed
        return False
