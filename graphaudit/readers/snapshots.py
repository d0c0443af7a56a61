"""Keep one consistent snapshot of each database for all the reads of one API call."""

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
    again for each read, and raises if the file has changed.
    """

    def __init__(self, name: str, path: Path, dbms: str) -> None:
        self.name, self.path, self.kind = name, path, dbms
        self._version: object = connections.database_version(path, dbms)
        self._file_version = connections.file_version(path)
        self.has_log = connections.log_path(path, dbms).exists()  # a sign of an active writer
        self._cursors: set[Any] = set()
        self._stack = ExitStack()
        self._stack.callback(descriptors.close_unshared)
        self._connection = self._stack.enter_context(connections.connect(name, path, dbms))
        self._commits = self._commit_counter()
        self._is_open = True

    @contextmanager
    def cursor(self) -> Iterator[Any]:
        """Yield a new cursor, so that several reads can be interleaved."""
        if not self._is_open:
            with self._reopen() as snapshot, snapshot.cursor() as cursor:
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
        """Raise if the file has changed while no lock protected it."""
        is_isolated = self._connection.is_isolated
        if not is_isolated and connections.file_version(self.path) != self._file_version:
            raise self._changed_error()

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
        """Return a number that changes when another connection commits."""
        if self.kind != SQLITE:
            return 0
        return int(self._connection.driver.execute("PRAGMA data_version").fetchall()[0][0])

    @contextmanager
    def _reopen(self) -> Iterator["Snapshot"]:
        self._check_unchanged()
        with ExitStack() as stack:
            snapshot = get_snapshot(self.name, self.path, self.kind)
            if not snapshot._is_open:  # no call is running
                stack.callback((snapshot := Snapshot(self.name, self.path, self.kind)).close)
            self._check_unchanged()
            yield snapshot

    def _check_unchanged(self) -> None:
        if connections.database_version(self.path, self.kind) != self._version:
            raise self._changed_error()

    def _changed_error(self) -> DatabaseInUse:
        return DatabaseInUse(
            f"{self.name} has changed since the graph was read from it.",
            "read the graph again; a function that is given the database's path reads all that "
            "it needs from one snapshot",
        )


def get_snapshot(name: str, path: Path, dbms: str) -> Snapshot:
    """Return the current call's snapshot of a database, or a closed one outside any call."""
    if (snapshots := _open_snapshots.get()) is None:
        (snapshot := Snapshot(name, path, dbms)).close()
        return snapshot
    with _lock:
        if path not in snapshots:
            snapshots[path] = Snapshot(name, path, dbms)
        return snapshots[path]


def any_has_writer() -> bool:
    """Return whether the current call reads a database that a writer seems to have open."""
    return any(snapshot.has_log for snapshot in (_open_snapshots.get() or {}).values())


@contextmanager
def consistent_reads() -> Iterator[None]:
    """Open each database at most once within the block. Nested blocks share the snapshots."""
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
