"""Read the columns and the keys of every table from a database's catalogue."""

from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Any
from weakref import WeakKeyDictionary

from graphaudit.model.keys import ForeignKey, Keys, TableSchema
from graphaudit.readers.connections import DUCKDB, SQLITE, Snapshot
from graphaudit.readers.databases import sql_names

Catalogue = dict[str, TableSchema]  # by the name that `File.table` has

_SQLITE_COLUMNS = "SELECT name, pk FROM pragma_table_xinfo(?)"
# SQLite keeps the parent's names in whichever letter case the child table wrote them.
_SQLITE_FOREIGN_KEYS = """
    SELECT key.id, coalesce(parent.name, key."table"), key."from",
        coalesce(
            (SELECT name FROM pragma_table_xinfo(parent.name) WHERE name = key."to" COLLATE NOCASE),
            key."to"
        )
    FROM pragma_foreign_key_list(?) AS key
    LEFT JOIN sqlite_master AS parent
        ON parent.type = 'table' AND parent.name = key."table" COLLATE NOCASE
    ORDER BY key.id DESC, key.seq"""
_DUCKDB_COLUMNS = """
    SELECT schema_name, table_name, column_name FROM system.main.duckdb_columns()
    WHERE database_name = system.main.current_database() ORDER BY column_index"""
_DUCKDB_CONSTRAINTS = """
    SELECT schema_name, table_name, constraint_type, constraint_column_names, referenced_table,
        referenced_column_names
    FROM system.main.duckdb_constraints() ORDER BY constraint_index"""

_catalogues: WeakKeyDictionary[Snapshot, Catalogue] = WeakKeyDictionary()


def read_catalogue(snapshot: Snapshot) -> Catalogue:
    """Return the schema of each table and view. It is read once for each snapshot."""
    if snapshot not in _catalogues:
        read = _sqlite_catalogue if snapshot.dbms == SQLITE else _duckdb_catalogue
        with snapshot.cursor() as cursor:
            _catalogues[snapshot] = read(cursor)
    return _catalogues[snapshot]


def _sqlite_catalogue(cursor: Any) -> Catalogue:
    import sqlite3

    catalogue = {}
    for table in sql_names(cursor, SQLITE):
        catalogue[table] = TableSchema((), Keys())
        with suppress(sqlite3.OperationalError):  # a broken view is refused only if it is read
            catalogue[table] = _sqlite_schema(cursor, table)
    return catalogue


def _sqlite_schema(cursor: Any, table: str) -> TableSchema:
    columns = cursor.execute(_SQLITE_COLUMNS, [table]).fetchall()
    primary = tuple(name for name, rank in sorted(columns, key=itemgetter(1)) if rank)
    foreign = []
    for _, rows in groupby(cursor.execute(_SQLITE_FOREIGN_KEYS, [table]).fetchall(), itemgetter(0)):
        _, parents, own_columns, parent_columns = zip(*rows, strict=True)
        foreign.append(ForeignKey(own_columns, parents[0], tuple(filter(None, parent_columns))))
    return TableSchema(tuple(name for name, _ in columns), Keys(primary, tuple(foreign)))


def _duckdb_catalogue(cursor: Any) -> Catalogue:
    """Read DuckDB's catalogue. It ignores letter case, and allows no key across schemas."""
    names = {
        (schema, table.lower()): name for name, (schema, table) in sql_names(cursor, DUCKDB).items()
    }
    columns: dict[str, list[str]] = {name: [] for name in names.values()}
    for schema, table, column in cursor.execute(_DUCKDB_COLUMNS).fetchall():
        if name := names.get((schema, table.lower())):
            columns[name].append(column)

    def as_defined(table: str, written: list[str]) -> tuple[str, ...]:
        spellings = {column.lower(): column for column in columns[table]}
        return tuple(spellings.get(column.lower(), column) for column in written)

    primary: dict[str, tuple[str, ...]] = {}
    foreign: dict[str, list[ForeignKey]] = {name: [] for name in columns}
    constraints = cursor.execute(_DUCKDB_CONSTRAINTS).fetchall()
    for schema, table, constraint, own_columns, parent_table, parent_columns in constraints:
        name = names[schema, table.lower()]
        if constraint == "PRIMARY KEY":
            primary[name] = as_defined(name, own_columns)
        elif constraint == "FOREIGN KEY" and (parent := names.get((schema, parent_table.lower()))):
            foreign[name].append(
                ForeignKey(
                    as_defined(name, own_columns), parent, as_defined(parent, parent_columns)
                )
            )
    return {
        name: TableSchema(tuple(columns[name]), Keys(primary.get(name, ()), tuple(foreign[name])))
        for name in columns
    }
