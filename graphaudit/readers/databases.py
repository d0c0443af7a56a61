"""Recognise SQLite and DuckDB files, and list their tables."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

from graphaudit.errors import InputError, listed, quoted, suggestion
from graphaudit.model.keys import TableSchema
from graphaudit.model.table import Table
from graphaudit.readers.connections import DUCKDB, POSTGRESQL, SQLITE, Snapshot, get_snapshot
from graphaudit.readers.files import File, Folder, reading

SUFFIXES = (".sqlite", ".sqlite3", ".duckdb", ".ddb")
_LOG_ENDINGS = ("-wal", "-journal", ".wal")
_SIDE_FILE_ENDINGS = (*_LOG_ENDINGS, "-shm")
_SQLITE_TABLES = """
    SELECT name FROM sqlite_master
    WHERE type IN ('table', 'view') AND substr(name, 1, 7) != 'sqlite_'"""
_DUCKDB_TABLES = """
    SELECT table_schema, table_name FROM system.information_schema.tables
    WHERE table_catalog = system.main.current_database()"""


@dataclass(frozen=True, kw_only=True)
class ServerTable(File):
    """A table or view on a server. It takes the place of a file, but has no bytes to open."""

    open_table: Callable[[], Table] = field(compare=False, repr=False)
    schema: TableSchema = field(compare=False)


def quote_identifier(name: str) -> str:
    """Quote a name as a SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def detect_dbms(file: File) -> str | None:
    """Return the DBMS of a table, or that of a file by its magic bytes, or else None."""
    if isinstance(file, ServerTable):
        return POSTGRESQL
    if file.snapshot is not None:
        return file.snapshot.dbms
    start = file.first_bytes(16)
    if start == b"SQLite format 3\0":
        return SQLITE
    # Text may have DUCK in that place too, but not the zeros of the version number after it.
    return DUCKDB if start[8:12] == b"DUCK" and start[14:] == b"\0\0" else None


def is_database(file: File) -> bool:
    if file.suffix in SUFFIXES:
        return True
    is_plain = file.plain_path is not None and file.table is None
    return is_plain and detect_dbms(file) is not None


def without_side_files(paths: Collection[str]) -> list[str]:
    """Return the paths without the temporary logs and journals of databases among them."""
    side_files = {path + ending for path in paths for ending in _SIDE_FILE_ENDINGS}
    return [path for path in paths if path not in side_files]


def has_log(file: File) -> bool:
    """Return whether a log or journal beside the file may hold changes that the file lacks."""
    if file.path is None:
        return isinstance(file, ServerTable)  # none of whose data is in a file
    logs = (file.path.with_name(file.path.name + ending) for ending in _LOG_ENDINGS)
    return any(log.is_file() and log.stat().st_size for log in logs)


def _snapshot(file: File) -> Snapshot:
    dbms = detect_dbms(file)
    if dbms is None:
        raise InputError(
            f"{file.name} is neither a SQLite nor a DuckDB database.",
            "check that the file is complete and not encrypted",
        )
    if file.plain_path is None:
        raise InputError(
            f"{file.name} is a {dbms} database, which is read only as an ordinary local file.",
            "unpack or download it first",
        )
    return file.snapshot or get_snapshot(file.name, file.plain_path.resolve(), dbms)


def list_tables(file: File) -> Folder:
    """Return a database as a Folder with one File for each table or view."""
    with reading(file.name, f"a {detect_dbms(file)} table"):
        snapshot = _snapshot(file)
        with snapshot.cursor() as cursor:
            tables = sorted(sql_names(cursor, snapshot.dbms))
    if not tables:
        raise InputError(f"{file.name} holds no tables.", "check the path")
    # In a Folder's keys, a slash would make a subfolder.
    return Folder(
        file.name,
        {
            table.replace("/", "%2F"): replace(
                file, name=f"{file.name}#{table}", table=table, snapshot=snapshot
            )
            for table in tables
        },
    )


def find_table(file: File, name: str) -> File:
    """Return one table of a database. Letter case is ignored if that is unambiguous."""
    members = {str(member.table): member for member in list_tables(file).files.values()}
    tables = list(members)
    matches = [table for table in tables if table.casefold() == name.casefold()]
    if name not in tables and len(matches) != 1:
        raise InputError(
            f"{file.name} has no table {quoted(name)}; it has {listed(tables, 50)}.",
            suggestion(name, tables, f"name one of those, as in {file.name}#{tables[0]}"),
        )
    return members[name if name in tables else matches[0]]


def sql_names(cursor: Any, dbms: str) -> dict[str, tuple[str, ...]]:
    """Map the user-facing name of each table and view to the parts of its qualified SQL name."""
    if dbms == SQLITE:
        return {name: (name,) for (name,) in cursor.execute(_SQLITE_TABLES)}
    tables = cursor.execute(_DUCKDB_TABLES).fetchall()
    names = {f"{schema}.{name}": (schema, name) for schema, name in tables if schema != "main"}
    return names | {
        f"main.{name}" if name in names else name: (schema, name)
        for schema, name in tables
        if schema == "main"
    }
