"""Open read-only connections to SQLite and DuckDB files, with no access to other files."""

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
    with keeping_locks(path) as stream:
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
        with keeping_locks(path) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        log_path(copy, DUCKDB).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(log_path(path, DUCKDB), log_path(copy, DUCKDB))
        if database_version(path, DUCKDB) == version:
            return copy
    raise _locked_error(name)
