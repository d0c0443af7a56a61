"""Read a table or view of a SQLite or DuckDB file in batches.

A query for a subset of the columns may get another query plan, and so another row order. Every read
therefore selects all columns, unless the table has a fixed storage order.

In SQLite each cell has its own type, called its storage class, so a column may mix types.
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
from graphaudit.kernels.arrow_types import from_mixed_values
from graphaudit.kernels.types import Arrow
from graphaudit.model.table import (
    SAMPLE_ROWS,
    Batch,
    Parts,
    Table,
    row_locator,
    stored_reader,
)
from graphaudit.readers.catalogue import read_catalogue
from graphaudit.readers.connections import SQLITE
from graphaudit.readers.databases import ServerTable, list_tables, quote_identifier, sql_names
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
_TYPE_CODES = {type(None): 0} | {cls: code for code, cls in enumerate(_STORAGE_CLASSES)}


def _row_batches(cursor: sqlite3.Cursor, query: str, size: int) -> Iterator[Rows]:
    """Yield a query's rows in batches, with sqlite3's fast decoder until text is not UTF-8."""
    rows_read = 0
    try:
        cursor.execute(query)
        while rows := cursor.fetchmany(size):
            rows_read += len(rows)
            yield rows
    except sqlite3.OperationalError as error:
        if "decode to UTF-8" not in str(error):
            raise
        cursor.connection.text_factory = _decode_text
        remaining = islice(cursor.execute(query), rows_read, None)
        while rows := list(islice(remaining, size)):
            yield rows


def _decode_text(text: bytes) -> str | _UndecodableText:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return _UndecodableText(text)


def _plain_column(rows: Rows, position: int) -> Arrow:
    """Return a column as numbers or text. Invalid UTF-8 is escaped, so ids stay distinct."""
    values = [row[position] for row in rows]
    if _UndecodableText in set(map(type, values)):
        values = [
            cell.decode(errors="backslashreplace") if isinstance(cell, _UndecodableText) else cell
            for cell in values
        ]
    return from_mixed_values(values)


def _union_column(rows: Rows, position: int) -> Arrow:
    """Return a column as an Arrow union of the storage classes, with NULLs as integers."""
    values = [row[position] for row in rows]
    codes = np.fromiter(map(_TYPE_CODES.__getitem__, map(type, values)), np.int8, len(values))
    members = {
        name: pa.array([values[row] for row in np.flatnonzero(codes == code).tolist()], dtype)
        for code, (name, dtype) in enumerate(_STORAGE_CLASSES.values())
    }
    return cells.union(codes, members)


def _simplify_union(column: Any) -> Arrow:
    """Convert a union column to a plain type if all its cells have one storage class."""
    used = {
        code
        for chunk in column.chunks
        for code in range(len(_STORAGE_CLASSES))
        if chunk.field(code).null_count < len(chunk.field(code))
    }
    if not used:
        return pa.nulls(len(column))
    if len(used) > 1 or used == {_TYPE_CODES[_UndecodableText]}:
        return column
    (code,) = used
    return pa.chunked_array(
        chunk.field(code).take(
            pa.array(chunk.offsets.to_numpy(), mask=chunk.type_codes.to_numpy() != code)
        )
        for chunk in column.chunks
    )


_BATCH_ROWS = 1 << 16
_COMPARED_ROWS = 20  # leading rows compared between reads, to detect a non-deterministic view


def single_table(name: str, files: Sequence[File]) -> File:
    """Return the single table among these tables and databases, or raise if there are several."""
    tables = [
        table
        for file in files
        for table in (list_tables(file).files.values() if file.table is None else [file])
    ]
    if len(tables) > 1:
        raise InputError(
            f"{name} has several tables: {listed([table.table for table in tables], 50)}.",
            f"name one, as in {tables[0].name}",
        )
    return tables[0]


def database_table(file: File) -> Table:
    if isinstance(file, ServerTable):
        return file.open_table()
    snapshot = file.snapshot
    assert snapshot is not None
    is_sqlite, description = snapshot.dbms == SQLITE, f"a {snapshot.dbms} table"
    with reading(file.name, description), snapshot.cursor() as cursor:
        tables = sql_names(cursor, snapshot.dbms)
        sql_name = tables[str(file.table)]
        source = ".".join(map(quote_identifier, sql_name))
        header = cursor.execute(f"SELECT * FROM {source} LIMIT 0").description
        column_names = tuple(column[0] for column in header)
        ((rows,),) = cursor.execute(f"SELECT count(*) FROM {source}").fetchall()
        has_fixed_order = (
            _has_row_ids(cursor, source) if is_sqlite else _is_base_table(cursor, sql_name)
        )
        keys = read_catalogue(snapshot)[str(file.table)].keys
    scan = f"{source} NOT INDEXED" if is_sqlite else source
    first_rows_seen: set[str] = set()

    def batches(wanted: Sequence[int], size: int, *, as_stored: bool = False) -> Any:
        query, positions = f"SELECT * FROM {source}", wanted
        if has_fixed_order:
            selected = ", ".join(quote_identifier(column_names[position]) for position in wanted)
            query, positions = f"SELECT {selected} FROM {scan}", range(len(wanted))
        fetch = partial(_sqlite_batches, as_stored=as_stored) if is_sqlite else _duckdb_batches
        with reading(file.name, description), snapshot.cursor() as cursor:
            for number, (first_rows, column) in enumerate(fetch(cursor, query, size)):
                snapshot.verify()
                if number == 0 and not has_fixed_order:
                    first_rows_seen.add(first_rows())
                if len(first_rows_seen) > 1:
                    raise InputError(
                        f"{file.name} gives different rows each time it is read.",
                        "save the view as a table",
                    )
                yield list(map(column, positions))

    def parts(wanted: Sequence[int], *, as_stored: bool = False) -> Parts:
        offset = 0
        for columns in batches(wanted, _BATCH_ROWS, as_stored=as_stored):
            if as_stored or len(columns[0]):
                cells = columns if as_stored else list(map(arrays.plain, columns))
                yield partial(Batch, cells, row_locator(file.name, offset))
            offset += len(columns[0])

    def stored_columns(wanted: Sequence[int]) -> list[Any]:
        columns = stored_reader(file.name, rows, partial(parts, as_stored=True))(wanted)
        return list(map(_simplify_union if is_sqlite else _convert_booleans, columns))

    @cache
    def sample() -> list[Any]:
        with closing(batches(range(len(column_names)), SAMPLE_ROWS)) as sample_batches:
            return next(sample_batches, [])

    return Table(
        name=file.name,
        name_in_database=file.table,
        columns=column_names,
        parts=parts,
        stored_columns=stored_columns,
        sample=lambda position: arrays.python_values(sample()[position]) if sample() else [],
        rows=rows,
        keys=keys,
    )


def _has_row_ids(cursor: Any, source: str) -> bool:
    listing = cursor.execute(f"PRAGMA table_list({source})").fetchall()
    return any(type_ == "table" and not no_rowid for _, _, type_, _, no_rowid, _ in listing)


def _is_base_table(cursor: Any, sql_name: tuple[str, ...]) -> bool:
    query = "SELECT schema_name, table_name FROM system.main.duckdb_tables()"
    return sql_name in cursor.execute(query).fetchall()


# For each batch, a function that describes its first rows, and one that gives a column.
_Batches = Iterator[tuple[Callable[[], str], Callable[[int], Any]]]


def _duckdb_batches(cursor: Any, query: str, size: int) -> _Batches:
    """Yield a query's batches. An empty result has one empty batch, which carries the types."""

    def first_rows(batch: Any) -> str:
        return repr([column[:_COMPARED_ROWS].to_string() for column in batch.columns])

    reader, batch = cursor.sql(query).to_arrow_reader(size), None
    for batch in reader:
        yield partial(first_rows, batch), batch.column
    if batch is None:
        yield str, pa.Table.from_batches([], reader.schema).column


def _convert_booleans(column: Any) -> Any:
    return arrays.plain(column) if column.type == pa.bool8() else column


def _sqlite_batches(cursor: Any, query: str, size: int, *, as_stored: bool) -> _Batches:
    column = _union_column if as_stored else _plain_column
    for rows in _row_batches(cursor, query, size):
        yield partial(repr, rows[:_COMPARED_ROWS]), partial(column, rows)
