"""SQLite and DuckDB files, opened so that reading changes nothing and reaches nothing else."""

from pathlib import Path
from typing import Any

from graphaudit.errors import InputError

_DUCKDB_SETTINGS: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": 1,  # so that a view's rows come in one order
    "lock_configuration": True,
}
_SQLITE_TABLES = """
    SELECT name FROM sqlite_master
    WHERE type IN ('table', 'view') AND substr(name, 1, 7) != 'sqlite_'"""
_DUCKDB_TABLES = """
    SELECT table_schema, table_name FROM system.information_schema.tables
    WHERE table_catalog = system.main.current_database()"""


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def kind_by_magic(start: bytes) -> str | None:
    """SQLite or DuckDB, by the first 16 bytes."""
    if start == b"SQLite format 3\0":
        return "SQLite"
    # Text may have DUCK in that place too, but not the zeros of the version number after it.
    return "DuckDB" if start[8:12] == b"DUCK" and start[14:] == b"\0\0" else None


def connect(path: Path, kind: str) -> Any:
    return (_sqlite if kind == "SQLite" else _duckdb)(path.resolve())


def _sqlite(path: Path) -> Any:
    import sqlite3

    with path.open("rb") as stream:
        keeps_log = stream.read(19)[18:] == b"\x02"
    log = Path(f"{path}-wal")
    pending = log.exists() and log.stat().st_size > 0
    if pending and not Path(f"{path}-shm").exists():
        raise InputError(
            f"{path} has changes in {log.name} that cannot be read without writing.",
            "open it once with sqlite3 and run PRAGMA wal_checkpoint",
        )
    # Even a reader makes the -wal and -shm files, unless the database is called immutable.
    flags = "mode=ro&immutable=1" if keeps_log and not pending else "mode=ro"
    connection = sqlite3.connect(f"{path.as_uri()}?{flags}", uri=True, check_same_thread=False)
    connection.execute("PRAGMA trusted_schema = OFF")
    return connection


def _duckdb(path: Path) -> Any:
    import duckdb

    return duckdb.connect(str(path), read_only=True, config=_DUCKDB_SETTINGS)


def sql_names(connection: Any, kind: str | None) -> dict[str, str]:
    """Each table and view, by the name that a user gives it, as SQL spells it."""
    if kind == "SQLite":
        return {name: identifier(name) for (name,) in connection.execute(_SQLITE_TABLES)}
    return {
        name if schema == "main" else f"{schema}.{name}": f"{identifier(schema)}.{identifier(name)}"
        for schema, name in connection.execute(_DUCKDB_TABLES).fetchall()
    }
