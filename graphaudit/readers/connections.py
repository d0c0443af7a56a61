"""Read-only, consistent access to SQLite and DuckDB files.

A connection changes nothing and can reach no other file. All the reads of one API call share one
snapshot of each database, including one on a server.
"""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar, cast

from graphaudit import budget
from graphaudit.errors import InputError
from graphaudit.readers import descriptors
from graphaudit.readers.descriptors import open_keeping_locks

SQLITE, DUCKDB, POSTGRESQL = "SQLite", "DuckDB", "PostgreSQL"
LOCK_WAIT_SECONDS = 5.0  # the default of Python's sqlite3

_WAL_VERSION_OFFSET, _WAL_VERSION = 18, b"\x02"  # in SQLite's file header
# A writer removes its -shm file just before its -wal file, so one alone may be a passing state.
_LOG_CHECKS, _LOG_WAIT_SECONDS = 10, 0.02
_COPY_ATTEMPTS = 3
_LOCKED = re.compile(
    "database is locked|could not set lock|being used by another process|already open in",
    re.IGNORECASE,
)
_OPEN_IN_THIS_PROCESS = re.compile("different configuration|unique file handle", re.IGNORECASE)
_DUCKDB_SETTINGS: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": 1,  # so that a view's rows come in one order
    "arrow_lossless_conversion": True,
    "lock_configuration": True,
}


class DatabaseInUse(InputError):
    """An intact database cannot be read now, because another connection is writing to it."""


class Connection(NamedTuple):
    driver: Any  # the connection of sqlite3 or duckdb
    is_isolated: bool = True  # False if no lock keeps a writer from changing what it reads


FileVersion = tuple[int, int, int] | None


def file_version(path: Path) -> FileVersion:
    """Return the file's inode, size and modification time, or None if it is empty or absent."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if status.st_size else None


def log_path(path: Path, dbms: str) -> Path:
    """Return the path of the database's write-ahead log."""
    return Path(f"{path}-wal" if dbms == SQLITE else f"{path}.wal")


def database_version(path: Path, dbms: str) -> tuple[FileVersion, FileVersion]:
    return file_version(path), file_version(log_path(path, dbms))


@contextmanager
def connect(name: str, path: Path, dbms: str) -> Iterator[Connection]:
    """Yield a connection that sees one state of the database until it is closed."""
    with ExitStack() as stack:
        try:
            connection = (_connect_sqlite if dbms == SQLITE else _connect_duckdb)(name, path, stack)
        except Exception as error:
            if _LOCKED.search(str(error)):
                raise _locked_error(name) from error
            raise
        yield connection


def _locked_error(name: str) -> DatabaseInUse:
    return DatabaseInUse(
        f"{name} is locked by a connection that is writing to it.",
        "try again when that connection has finished or is closed",
    )


def _connect_sqlite(name: str, path: Path, stack: ExitStack) -> Connection:
    import sqlite3

    mode = _sqlite_mode(name, path)
    driver = sqlite3.connect(
        f"{path.as_uri()}?{mode}",
        uri=True,
        timeout=LOCK_WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=0,  # threads must not share a prepared statement
    )
    stack.enter_context(closing(driver))
    driver.execute("PRAGMA query_only = ON")
    driver.execute("PRAGMA trusted_schema = OFF")
    driver.execute("BEGIN")
    driver.execute("SELECT count(*) FROM sqlite_master").fetchall()  # the first read takes the lock
    return Connection(driver, is_isolated="immutable" not in mode)


def _sqlite_mode(name: str, path: Path) -> str:
    """Return the URI parameters with which a read takes SQLite's locks and leaves no file."""
    with open_keeping_locks(path) as stream:
        stream.seek(_WAL_VERSION_OFFSET)
        if stream.read(1) != _WAL_VERSION:
            return "mode=ro"
    log, index = log_path(path, SQLITE), Path(f"{path}-shm")
    for _ in range(_LOG_CHECKS):
        if not log.exists():
            # Any connection creates the -wal and -shm files, but only a writable one removes them.
            if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
                return "mode=rw"
            break
        if index.exists():
            return "mode=ro"
        time.sleep(_LOG_WAIT_SECONDS)
    if file_version(log) is not None:
        raise InputError(
            f"{name} has changes in {log.name} that cannot be read without writing.",
            "open it once with sqlite3 and run PRAGMA wal_checkpoint",
        )
    return "mode=ro&immutable=1"  # nothing has it open, and we cannot make the files for locking


def _connect_duckdb(name: str, path: Path, stack: ExitStack) -> Connection:
    """Connect read-only. DuckDB's lock then excludes writers until the connection is closed."""
    import duckdb

    # DuckDB caches the pages that it has read, up to its own memory limit.
    cache = {"memory_limit": f"{budget.limit() / 8:.0f}B"} if budget.is_stated() else {}
    config = cache | _DUCKDB_SETTINGS
    try:
        driver = duckdb.connect(str(path), read_only=True, config=config)
    except duckdb.Error as error:
        if not _OPEN_IN_THIS_PROCESS.search(str(error)):
            raise
        # Sharing the caller's instance would share its settings, and let views read other files.
        copy = _private_copy(name, path, stack)
        driver = duckdb.connect(str(copy), read_only=True, config=config)
        with suppress(OSError):  # where open files can be removed, even a killed run leaves none
            copy.unlink()
            log_path(copy, DUCKDB).unlink()
    return Connection(stack.enter_context(closing(driver)))


def _private_copy(name: str, path: Path, stack: ExitStack) -> Path:
    """Copy a DuckDB file and its log to a temporary folder, retrying if they change meanwhile."""
    import shutil
    import tempfile

    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="graphaudit-")), path.name)
    for _ in range(_COPY_ATTEMPTS):
        version = database_version(path, DUCKDB)
        with open_keeping_locks(path) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        log_path(copy, DUCKDB).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(log_path(path, DUCKDB), log_path(copy, DUCKDB))
        if database_version(path, DUCKDB) == version:
            return copy
    raise _locked_error(name)


class _AnySnapshot(Protocol):
    has_log: bool

    def close(self) -> None: ...


_Opened = TypeVar("_Opened", bound=_AnySnapshot)
_Snapshots = dict[Path | str, _AnySnapshot]  # by path or URL
_open_snapshots: ContextVar[_Snapshots | None] = ContextVar("snapshots", default=None)
_lock = threading.RLock()


class Snapshot:
    """A database as it was when it was opened.

    Until it is closed, it reads through one connection and one transaction. Afterwards it connects
    again for each read, and raises if the file has changed.
    """

    def __init__(self, name: str, path: Path, dbms: str) -> None:
        self.name, self.path, self.dbms = name, path, dbms
        self._version: object = database_version(path, dbms)
        self._file_version = file_version(path)
        self.has_log = log_path(path, dbms).exists()  # a sign of an active writer
        self._cursors: set[Any] = set()
        self._stack = ExitStack()
        self._stack.callback(descriptors.close_unshared)
        self._connection = self._stack.enter_context(connect(name, path, dbms))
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
        if not is_isolated and file_version(self.path) != self._file_version:
            raise self._changed_error()

    def close(self) -> None:
        self._is_open = False
        with self._stack:
            while self._cursors:  # an unfinished read would keep the lock
                self._cursors.pop().close()
            if self.dbms == SQLITE:
                # A commit may have reached the log before it was visible to this transaction.
                version, self._version = self._version, None
                with suppress(self._connection.driver.Error):
                    self._connection.driver.execute("PRAGMA busy_timeout = 0")
                    self._connection.driver.rollback()
                    self._version = version if self._commit_counter() == self._commits else None

    def _commit_counter(self) -> int:
        """Return a number that changes when another connection commits."""
        if self.dbms != SQLITE:
            return 0
        return int(self._connection.driver.execute("PRAGMA data_version").fetchall()[0][0])

    @contextmanager
    def _reopen(self) -> Iterator["Snapshot"]:
        self._check_unchanged()
        with ExitStack() as stack:
            snapshot = get_snapshot(self.name, self.path, self.dbms)
            if not snapshot._is_open:  # no call is running
                stack.callback((snapshot := Snapshot(self.name, self.path, self.dbms)).close)
            self._check_unchanged()
            yield snapshot

    def _check_unchanged(self) -> None:
        if database_version(self.path, self.dbms) != self._version:
            raise self._changed_error()

    def _changed_error(self) -> DatabaseInUse:
        return DatabaseInUse(
            f"{self.name} has changed since the graph was read from it.",
            "read the graph again; a function that is given the database's path reads all that "
            "it needs from one snapshot",
        )


def get_snapshot(name: str, path: Path, dbms: str) -> Snapshot:
    """Return the current call's snapshot of a database, or a closed one outside any call."""
    return shared_snapshot(path, lambda: Snapshot(name, path, dbms))


def shared_snapshot(location: Path | str, open_snapshot: Callable[[], _Opened]) -> _Opened:
    """Open a snapshot once in the current call. Outside any call, return a closed one."""
    if (snapshots := _open_snapshots.get()) is None:
        (snapshot := open_snapshot()).close()
        return snapshot
    with _lock:
        if location not in snapshots:
            snapshots[location] = open_snapshot()
        return cast("_Opened", snapshots[location])


def any_has_writer() -> bool:
    """Return whether the current call reads a database that a writer seems to have open."""
    return any(snapshot.has_log for snapshot in (_open_snapshots.get() or {}).values())


@contextmanager
def consistent_reads() -> Iterator[None]:
    """Open each database at most once within the block. Nested blocks share the snapshots."""
    if _open_snapshots.get() is not None:
        yield
        return
    snapshots: _Snapshots = {}
    token = _open_snapshots.set(snapshots)
    try:
        yield
    finally:
        _open_snapshots.reset(token)
        with ExitStack() as stack:
            for snapshot in snapshots.values():
                stack.callback(snapshot.close)
