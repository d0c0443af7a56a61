"""Reading a file's bytes without releasing the locks that this process holds on it.

POSIX releases all of a process's locks on a file when the process closes any descriptor of that
file. SQLite and DuckDB rely on those locks, in our connections and in the caller's.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

_kept: list[FileIO] = []  # streams that cannot be closed yet
_lock = threading.RLock()


@contextmanager
def keeping_locks(path: Path) -> Iterator[FileIO]:
    """An unbuffered stream, which stays open for as long as the file is open elsewhere."""
    with _lock:
        status = path.stat()
        stream = next((kept for kept in _kept if _is_of(kept.fileno(), status)), None)
        if stream is None:
            _kept.append(stream := path.open("rb", buffering=0))
        try:
            stream.seek(0)
            yield stream
        finally:
            close_unshared()


def close_unshared() -> None:
    """Close each kept stream whose file has no other descriptor in this process."""
    with _lock:
        for stream in list(_kept):
            status, own = os.fstat(stream.fileno()), stream.fileno()
            if not any(other != own and _is_of(other, status) for other in _open_descriptors()):
                _kept.remove(stream)
                stream.close()


def _open_descriptors() -> list[int]:
    """Empty on Windows, where a lock belongs to one handle."""
    with suppress(OSError):
        return [int(entry.name) for entry in Path("/dev/fd").iterdir()]
    return []


def _is_of(descriptor: int, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), status)
    except OSError:  # it has been closed since it was listed
        return False
