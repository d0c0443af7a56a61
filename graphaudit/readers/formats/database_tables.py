"""A table or view of a SQLite or DuckDB file, read in batches.

A query for some of the columns may take another plan, and so give the rows in another order. So
unless the rows lie in an order of their own, every read asks for all columns.

SQLite's rows as Arrow columns. In SQLite each cell has its own type, its storage class.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.errors import InputError, listed
from graphaudit.kernels import arrays, cells
from graphaudit.kernels.arrow_types import of_mixed_values
from graphaudit.kernels.types import Arrow
from graphaudit.model.table import SAMPLE_ROWS, Batch, Keys, Parts, Table, row_of, stored_from
from graphaudit.readers.connections import SQLITE
from graphaudit.readers.databases import identifier, sql_names, tables_of
from graphaudit.readers.files import File, reading

Rows = list[tuple[Any, ...]]


class _UndecodableText(bytes):
    """Text that is not UTF-8."""


_STORAGE_CLASSES = {
    int: ("integer", pa.int64()),
    float: ("real", pa.float64()),
    str: ("text", pa.large_string()),
    bytes: ("blob", pa.large_binary()),
    _UndecodableText: ("undecodable text", pa.large_binary()),
}
_CODES = {type(None): 0} | {kind: code for code, kind in enumerate(_STORAGE_CLASSES)}


def row_batches(cursor: sqlite3.Cursor, query: str, size: int) -> Iterator[Rows]:
    """Python's own decoding is faster, so it is used until some text turns out not to be UTF-8."""
    rows_read = 0
    try:
        cursor.execute(query)
        while rows := cursor.fetchmany(size):
            rows_read += len(rows)
            yield rows
    except sqlite3.OperationalError as error:
        if "decode to UTF-8" not in str(error):
            raise
        cursor.connection.text_factory = _decoded
        remaining = islice(cursor.execute(query), rows_read, None)
        while rows := list(islice(remaining, size)):
            yield rows


def _decoded(text: bytes) -> str | _UndecodableText:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return _UndecodableText(text)


def plain_column(rows: Rows, position: int) -> Arrow:
    """Numbers or text. A byte that is not UTF-8 is written as its escape, so ids stay distinct."""
    values = [row[position] for row in rows]
    if _UndecodableText in set(map(type, values)):
        values = [
            cell.decode(errors="backslashreplace") if isinstance(cell, _UndecodableText) else cell
            for cell in values
        ]
    return of_mixed_values(values)


def stored_column(rows: Rows, position: int) -> Arrow:
    """A union of the storage classes. Its NULLs are among the integers."""
    values = [row[position] for row in rows]
    codes = np.fromiter(map(_CODES.__getitem__, map(type, values)), np.int8, len(values))
    members = {
        name: pa.array([values[row] for row in np.flatnonzero(codes == code).tolist()], dtype)
        for code, (name, dtype) in enumerate(_STORAGE_CLASSES.values())
    }
    return cells.union(codes, members)


def without_needless_union(column: Any) -> Arrow:
    """A whole column whose cells have one storage class gets the type of that class."""
    used = {
        code
        for chunk in column.chunks
        for code in range(len(_STORAGE_CLASSES))
        if chunk.field(code).null_count < len(chunk.field(code))
    }
    if not used:
        return pa.nulls(len(column))
    if len(used) > 1 or used == {_CODES[_UndecodableText]}:
        return column
    (code,) = used
    return pa.chunked_array(
        chunk.field(code).take(
            pa.array(chunk.offsets.to_numpy(), mask=chunk.type_codes.to_numpy() != code)
        )
        for chunk in column.chunks
    )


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
        return list(map(without_needless_union if is_sqlite else _with_plain_booleans, columns))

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
    column = stored_column if exact else plain_column
    for rows in row_batches(cursor, query, size):
        yield partial(repr, rows[:_COMPARED_ROWS]), partial(column, rows)
