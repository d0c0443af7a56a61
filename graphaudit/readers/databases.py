"""SQLite and DuckDB files, opened so that reading changes nothing and reaches nothing else."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from graphaudit import budget
from graphaudit.errors import InputError, listed, quoted, suggestion
from graphaudit.readers.files import File, Folder, reading

SUFFIXES = (".sqlite", ".sqlite3", ".duckdb", ".ddb")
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


def database_kind(file: File) -> str | None:
    """SQLite or DuckDB, by the first bytes."""
    with reading(file.name, "a table"), file.open() as stream:
        start = stream.read(16)
    if start == b"SQLite format 3\0":
        return "SQLite"
    # Text may have DUCK in that place too, but not the zeros of the version number after it.
    return "DuckDB" if start[8:12] == b"DUCK" and start[14:] == b"\0\0" else None


def is_database(file: File) -> bool:
    if file.suffix in SUFFIXES:
        return True
    is_plain = file.path is not None and file.table is None and not file.compression
    return is_plain and database_kind(file) is not None


@contextmanager
def connected(file: File, *, lossless: bool = False) -> Iterator[Any]:
    kind = database_kind(file)
    if kind is None:
        raise InputError(
            f"{file.name} is neither a SQLite nor a DuckDB database.",
            "check that the file is complete and not encrypted",
        )
    if file.path is None or file.compression:
        raise InputError(
            f"{file.name} is a {kind} database, which is read only as an ordinary local file.",
            "unpack or download it first",
        )
    connect = _sqlite if kind == "SQLite" else partial(_duckdb, lossless=lossless)
    with reading(file.name, f"a {kind} table"), closing(connect(file.path.resolve())) as connection:
        yield connection


def tables_of(file: File) -> Folder:
    with connected(file) as connection:
        tables = sorted(sql_names(connection, database_kind(file)))
    if not tables:
        raise InputError(f"{file.name} holds no tables.", "check the path")
    # In a Folder's keys, a slash would make a subfolder.
    return Folder(
        file.name, {table.replace("/", "%2F"): _table_file(file, table) for table in tables}
    )


def table_named(file: File, wanted: str) -> File:
    tables = [str(member.table) for member in tables_of(file).files.values()]
    alike = [table for table in tables if table.casefold() == wanted.casefold()]
    if wanted not in tables and len(alike) != 1:
        raise InputError(
            f"{file.name} has no table {quoted(wanted)}; it has {listed(tables, 50)}.",
            suggestion(wanted, tables, f"name one of those, as in {file.name}#{tables[0]}"),
        )
    return _table_file(file, wanted if wanted in tables else alike[0])


def _table_file(file: File, table: str) -> File:
    return replace(file, name=f"{file.name}#{table}", table=table)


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


def _duckdb(path: Path, *, lossless: bool) -> Any:
    import duckdb

    # It keeps the pages that it has read, up to its own limit.
    cache = {"memory_limit": f"{budget.limit() / 8:.0f}B"} if budget.is_stated() else {}
    return duckdb.connect(
        str(path),
        read_only=True,
        config=cache | {"arrow_lossless_conversion": lossless} | _DUCKDB_SETTINGS,
    )


def sql_names(connection: Any, kind: str | None) -> dict[str, str]:
    """Each table and view, by the name that a user gives it, as SQL spells it."""
    if kind == "SQLite":
        return {name: identifier(name) for (name,) in connection.execute(_SQLITE_TABLES)}
    return {
        name if schema == "main" else f"{schema}.{name}": f"{identifier(schema)}.{identifier(name)}"
        for schema, name in connection.execute(_DUCKDB_TABLES).fetchall()
    }
