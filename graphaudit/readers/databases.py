"""Recognising SQLite and DuckDB files, and listing their tables."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from graphaudit.errors import InputError, listed, quoted, suggestion
from graphaudit.readers.connections import DUCKDB, SQLITE
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.snapshots import Snapshot, snapshot_of

SUFFIXES = (".sqlite", ".sqlite3", ".duckdb", ".ddb")
_SIDE_FILE_ENDINGS = ("-wal", "-shm", "-journal", ".wal")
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
    if file.snapshot is not None:
        return file.snapshot.kind
    start = file.first_bytes(16)
    if start == b"SQLite format 3\0":
        return SQLITE
    # Text may have DUCK in that place too, but not the zeros of the version number after it.
    return DUCKDB if start[8:12] == b"DUCK" and start[14:] == b"\0\0" else None


def is_database(file: File) -> bool:
    if file.suffix in SUFFIXES:
        return True
    is_plain = file.path is not None and file.table is None and not file.compression
    return is_plain and database_kind(file) is not None


def without_side_files(paths: Collection[str]) -> list[str]:
    """A folder's files without the logs and journals that come and go beside its databases."""
    return [
        path
        for path in paths
        if not any(
            path.endswith(ending) and path.removesuffix(ending) in paths
            for ending in _SIDE_FILE_ENDINGS
        )
    ]


def _snapshot(file: File) -> Snapshot:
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
    return file.snapshot or snapshot_of(file.name, file.path.resolve(), kind)


def tables_of(file: File) -> Folder:
    with reading(file.name, f"a {database_kind(file)} table"):
        snapshot = _snapshot(file)
        with snapshot.cursor() as cursor:
            tables = sorted(sql_names(cursor, snapshot.kind))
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


def table_named(file: File, wanted: str) -> File:
    members = {str(member.table): member for member in tables_of(file).files.values()}
    tables = list(members)
    alike = [table for table in tables if table.casefold() == wanted.casefold()]
    if wanted not in tables and len(alike) != 1:
        raise InputError(
            f"{file.name} has no table {quoted(wanted)}; it has {listed(tables, 50)}.",
            suggestion(wanted, tables, f"name one of those, as in {file.name}#{tables[0]}"),
        )
    return members[wanted if wanted in tables else alike[0]]


def sql_names(cursor: Any, kind: str) -> dict[str, tuple[str, ...]]:
    """Each table and view by the name that a user gives it: its schema in DuckDB, and its name."""
    if kind == SQLITE:
        return {name: (name,) for (name,) in cursor.execute(_SQLITE_TABLES)}
    tables = cursor.execute(_DUCKDB_TABLES).fetchall()
    names = {f"{schema}.{name}": (schema, name) for schema, name in tables if schema != "main"}
    return names | {
        f"main.{name}" if name in names else name: (schema, name)
        for schema, name in tables
        if schema == "main"
    }
