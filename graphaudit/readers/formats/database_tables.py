"""A table or view of a SQLite or DuckDB file, read in batches.

A query for some of the columns may take another plan, and so give the rows in another order. So
unless the rows lie in an order of their own, every read asks for all columns.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from typing import Any

import pyarrow as pa

from graphaudit.errors import InputError, listed
from graphaudit.kernels import arrays
from graphaudit.model.table import SAMPLE_ROWS, Batch, Keys, Parts, Table, row_of, stored_from
from graphaudit.readers.connections import SQLITE
from graphaudit.readers.databases import identifier, sql_names, tables_of
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats import sqlite_cells

_BATCH_ROWS = 1 << 16
_COMPARED_ROWS = 20


def only_table(name: str, files: Sequence[File]) -> File:
    """The one table that these tables and whole databases come to."""
    tables = [
        table
        for file in files
        for table in (tables_of(file).files.values() if file.table is None else [file])
    ]
    if len(tables) > 1:
        raise InputError(
            f"{name} has several tables: {listed([table.table for table in tables], 50)}.",
            f"name one, as in {tables[0].name}",
        )
    return tables[0]


def database_table(file: File) -> Table:
    snapshot = file.snapshot
    assert snapshot is not None
    is_sqlite, description = snapshot.kind == SQLITE, f"a {snapshot.kind} table"
    with reading(file.name, description), snapshot.cursor() as cursor:
        tables = sql_names(cursor, snapshot.kind)
        sql_name = tables[str(file.table)]
        source = ".".join(map(identifier, sql_name))
        described = cursor.execute(f"SELECT * FROM {source} LIMIT 0").description
        titles = tuple(column[0] for column in described)
        ((rows,),) = cursor.execute(f"SELECT count(*) FROM {source}").fetchall()
        if is_sqlite:
            is_stored, keys = _has_row_ids(cursor, source), _sqlite_keys(cursor, *sql_name)
        else:
            is_stored, keys = (
                _is_base_table(cursor, sql_name),
                _duckdb_keys(cursor, sql_name, tables),
            )
    scan = f"{source} NOT INDEXED" if is_sqlite else source
    starts: set[str] = set()

    def batches(wanted: Sequence[int], size: int, *, exact: bool = False) -> Any:
        query, positions = f"SELECT * FROM {source}", wanted
        if is_stored:
            chosen = ", ".join(identifier(titles[position]) for position in wanted)
            query, positions = f"SELECT {chosen} FROM {scan}", range(len(wanted))
        fetch = partial(_sqlite_batches, exact=exact) if is_sqlite else _duckdb_batches
        with reading(file.name, description), snapshot.cursor() as cursor:
            for number, (first_rows, column) in enumerate(fetch(cursor, query, size)):
                snapshot.verify()
                if number == 0 and not is_stored:
                    starts.add(first_rows())
                if len(starts) > 1:
                    raise InputError(
                        f"{file.name} gives other rows each time it is read.",
                        "save the view as a table",
                    )
                yield list(map(column, positions))

    def parts(wanted: Sequence[int], *, exact: bool = False) -> Parts:
        offset = 0
        for columns in batches(wanted, _BATCH_ROWS, exact=exact):
            if exact or len(columns[0]):
                cells = columns if exact else list(map(arrays.plain, columns))
                yield partial(Batch, cells, row_of(file.name, offset))
            offset += len(columns[0])

    def stored_columns(wanted: Sequence[int]) -> list[Any]:
        columns = stored_from(file.name, rows, partial(parts, exact=True))(wanted)
        return list(
            map(sqlite_cells.without_needless_union if is_sqlite else _with_plain_booleans, columns)
        )

    @cache
    def first() -> list[Any]:
        with closing(batches(range(len(titles)), SAMPLE_ROWS)) as found:
            return next(found, [])

    return Table(
        name=file.name,
        name_in_database=file.table,
        columns=titles,
        parts=parts,
        stored_columns=stored_columns,
        sample=lambda at: arrays.python_values(first()[at]) if first() else [],
        rows=rows,
        keys=keys,
    )


def _sqlite_keys(cursor: Any, table: str) -> Keys:
    """Keys of several columns are passed over."""
    primary = cursor.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [table]).fetchall()
    query = """
        SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)
        GROUP BY id HAVING count(*) = 1"""
    foreign = {column: (target, key) for column, target, key in cursor.execute(query, [table])}
    return Keys(primary[0][0] if len(primary) == 1 else None, foreign)


def _duckdb_keys(
    cursor: Any, sql_name: tuple[str, ...], tables: dict[str, tuple[str, ...]]
) -> Keys:
    """A foreign key refers to a table of the same schema."""
    query = """
        SELECT constraint_type, constraint_column_names, referenced_table, referenced_column_names
        FROM system.main.duckdb_constraints() WHERE schema_name = ? AND table_name = ?"""
    rows = [row for row in cursor.execute(query, sql_name).fetchall() if len(row[1]) == 1]
    primary = next((row[1][0] for row in rows if row[0] == "PRIMARY KEY"), None)
    siblings = {
        own.lower(): name for name, (schema, own) in tables.items() if schema == sql_name[0]
    }
    foreign = {
        columns[0]: (siblings.get(target.lower(), target), target_columns[0])
        for constraint, columns, target, target_columns in rows
        if constraint == "FOREIGN KEY"
    }
    return Keys(primary, foreign)


def _has_row_ids(cursor: Any, source: str) -> bool:
    listing = cursor.execute(f"PRAGMA table_list({source})").fetchall()
    return any(kind == "table" and not without_ids for _, _, kind, _, without_ids, _ in listing)


def _is_base_table(cursor: Any, sql_name: tuple[str, ...]) -> bool:
    query = "SELECT schema_name, table_name FROM system.main.duckdb_tables()"
    return sql_name in cursor.execute(query).fetchall()


# For each batch, a function that describes its first rows, and one that gives a column.
_Fetched = Iterator[tuple[Callable[[], str], Callable[[int], Any]]]


def _duckdb_batches(cursor: Any, query: str, size: int) -> _Fetched:
    """An empty result has one batch, which carries the types."""

    def first_rows(batch: Any) -> str:
        return repr([column[:_COMPARED_ROWS].to_string() for column in batch.columns])

    reader, batch = cursor.sql(query).to_arrow_reader(size), None
    for batch in reader:
        yield partial(first_rows, batch), batch.column
    if batch is None:
        yield str, pa.Table.from_batches([], reader.schema).column


def _with_plain_booleans(column: Any) -> Any:
    return arrays.plain(column) if column.type == pa.bool8() else column


def _sqlite_batches(cursor: Any, query: str, size: int, *, exact: bool) -> _Fetched:
    column = sqlite_cells.stored_column if exact else sqlite_cells.plain_column
    for rows in sqlite_cells.row_batches(cursor, query, size):
        yield partial(repr, rows[:_COMPARED_ROWS]), partial(column, rows)
