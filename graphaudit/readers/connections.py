"""Connections to SQLite and DuckDB files that change nothing and reach no other file."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from graphaudit import budget
from graphaudit.errors import InputError
from graphaudit.readers.descriptors import keeping_locks

SQLITE, DUCKDB = "SQLite", "DuckDB"
LOCK_WAIT_SECONDS = 5.0  # the default of Python's sqlite3

_WAL_VERSION_OFFSET, _WAL_VERSION = 18, b"\x02"  # in SQLite's file header
# A writer removes its -shm file just before its -wal file, so one alone may be a passing state.
_LOG_LOOKS, _LOG_WAIT_SECONDS = 10, 0.02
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
    """A sound database that cannot be read now, because something else writes to it."""


class Connection(NamedTuple):
    driver: Any  # the connection of sqlite3 or duckdb
    is_isolated: bool = True  # False if no lock keeps a writer from changing what it reads


FileVersion = tuple[int, int, int] | None


def file_version(path: Path) -> FileVersion:
    """What changes when a file is written or replaced; None if it is empty or absent."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if status.st_size else None


def log_path(path: Path, kind: str) -> Path:
    """The write-ahead log."""
    return Path(f"{path}-wal" if kind == SQLITE else f"{path}.wal")


def database_version(path: Path, kind: str) -> tuple[FileVersion, FileVersion]:
    return file_version(path), file_version(log_path(path, kind))


@contextmanager
def connect(name: str, path: Path, kind: str) -> Iterator[Connection]:
    """A connection that sees one state of the database until it is closed."""
    with ExitStack() as stack:
        try:
            connection = (_sqlite if kind == SQLITE else _duckdb)(name, path, stack)
        except Exception as error:
            if _LOCKED.search(str(error)):
                raise _locked(name) from error
            raise
        yield connection


def _locked(name: str) -> DatabaseInUse:
    return DatabaseInUse(
        f"{name} is locked by a connection that is writing to it.",
        "try again when that connection has finished or is closed",
    )


def _sqlite(name: str, path: Path, stack: ExitStack) -> Connection:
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
    """The URI parameters under which reading takes SQLite's locks and leaves no file behind."""
    with keeping_locks(path) as stream:
        stream.seek(_WAL_VERSION_OFFSET)
        if stream.read(1) != _WAL_VERSION:
            return "mode=ro"
    log, index = log_path(path, SQLITE), Path(f"{path}-shm")
    for _ in range(_LOG_LOOKS):
        if not log.exists():
            # Every reader makes the -wal and -shm files, and only one that may write removes them.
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


def _duckdb(name: str, path: Path, stack: ExitStack) -> Connection:
    """DuckDB's lock keeps every writer out for as long as a reader is connected."""
    import duckdb

    # It keeps the pages that it has read, up to its own limit.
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
    """A temporary copy of a DuckDB file and its log, made while neither changed."""
    import shutil
    import tempfile

    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="graphaudit-")), path.name)
    for _ in range(_COPY_ATTEMPTS):
        version = database_version(path, DUCKDB)
        with keeping_locks(path) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        log_path(copy, DUCKDB).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(log_path(path, DUCKDB), log_path(copy, DUCKDB))
        if database_version(path, DUCKDB) == version:
            return copy
    raise _locked(name)
