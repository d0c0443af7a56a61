"""One consistent state of each database, which all reads of a call share."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from graphaudit.readers import connections, descriptors
from graphaudit.readers.connections import SQLITE, DatabaseInUse

_open_snapshots: ContextVar[dict[Path, "Snapshot"] | None] = ContextVar("snapshots", default=None)
_lock = threading.RLock()


class Snapshot:
    """A database as it was when it was opened.

    Until it is closed, it reads through one connection and one transaction. Afterwards it connects
    again for each read, and refuses if the file has changed.
    """

    def __init__(self, name: str, path: Path, kind: str) -> None:
        self.name, self.path, self.kind = name, path, kind
        self._version: object = connections.database_version(path, kind)
        self._file_version = connections.file_version(path)
        self.has_log = connections.log_path(path, kind).exists()  # as while a writer has it open
        self._cursors: set[Any] = set()
        self._stack = ExitStack()
        self._stack.callback(descriptors.close_unshared)
        self._connection = self._stack.enter_context(connections.connect(name, path, kind))
        self._commits = self._commit_counter()
        self._is_open = True

    @contextmanager
    def cursor(self) -> Iterator[Any]:
        """A cursor of its own for each reader, so that reads may be interleaved."""
        if not self._is_open:
            with self._reopened() as snapshot, snapshot.cursor() as cursor:
                yield cursor
            return
        self._cursors.add(cursor := self._connection.driver.cursor())
        try:
            yield cursor
        except Exception:
            self.verify()  # pages that changed during a read look like damage
            raise
        finally:
            if cursor in self._cursors:
                self._cursors.remove(cursor)
                cursor.close()
        self.verify()

    def verify(self) -> None:
        """Refuse what has just been read, if the file changed while no lock protected it."""
        is_isolated = self._connection.is_isolated
        if not is_isolated and connections.file_version(self.path) != self._file_version:
            raise self._changed()

    def close(self) -> None:
        self._is_open = False
        with self._stack:
            while self._cursors:  # an unfinished read would keep the lock
                self._cursors.pop().close()
            if self.kind == SQLITE:
                # A commit may have reached the log before it was visible to this transaction.
                version, self._version = self._version, None
                with suppress(self._connection.driver.Error):
                    self._connection.driver.execute("PRAGMA busy_timeout = 0")
                    self._connection.driver.rollback()
                    self._version = version if self._commit_counter() == self._commits else None

    def _commit_counter(self) -> int:
        """A number that differs once another connection has committed."""
        if self.kind != SQLITE:
            return 0
        return int(self._connection.driver.execute("PRAGMA data_version").fetchall()[0][0])

    @contextmanager
    def _reopened(self) -> Iterator["Snapshot"]:
        self._refuse_changes()
        with ExitStack() as stack:
            snapshot = snapshot_of(self.name, self.path, self.kind)
            if not snapshot._is_open:  # no call is running
                stack.callback((snapshot := Snapshot(self.name, self.path, self.kind)).close)
            self._refuse_changes()
            yield snapshot

    def _refuse_changes(self) -> None:
        if connections.database_version(self.path, self.kind) != self._version:
            raise self._changed()

    def _changed(self) -> DatabaseInUse:
        return DatabaseInUse(
            f"{self.name} has changed since the graph was read from it.",
            "read the graph again; a function that is given the database's path reads all that "
            "it needs from one snapshot",
        )


def snapshot_of(name: str, path: Path, kind: str) -> Snapshot:
    """The current call's snapshot of a database. Outside a call, it is closed at once."""
    if (snapshots := _open_snapshots.get()) is None:
        (snapshot := Snapshot(name, path, kind)).close()
        return snapshot
    with _lock:
        if path not in snapshots:
            snapshots[path] = Snapshot(name, path, kind)
        return snapshots[path]


def any_has_writer() -> bool:
    """Whether the current call reads a database that is likely to change after the call."""
    return any(snapshot.has_log for snapshot in (_open_snapshots.get() or {}).values())


@contextmanager
def consistent_reads() -> Iterator[None]:
    """Within the block, each database is opened once. A block inside another is part of it."""
    if _open_snapshots.get() is not None:
        yield
        return
    snapshots: dict[Path, Snapshot] = {}
    token = _open_snapshots.set(snapshots)
    try:
        yield
    finally:
        _open_snapshots.reset(token)
        with ExitStack() as stack:
            for snapshot in snapshots.values():
                stack.callback(snapshot.close)
