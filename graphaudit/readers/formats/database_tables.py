"""A table or view of a SQLite or DuckDB file, read in batches.

A query for some of the columns may take another plan, and so give the rows in another order. So
unless the rows lie in an order of their own, every read asks for all columns.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.errors import InputError, listed
from graphaudit.kernels import arrays, cells
from graphaudit.model.table import SAMPLE_ROWS, Batch, Keys, Parts, Table, row_of, stored_from
from graphaudit.readers.databases import connected, database_kind, identifier, sql_names, tables_of
from graphaudit.readers.files import File

_BATCH_ROWS = 1 << 16
_EXACT_IN_A_FLOAT = 2**53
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
    kind = database_kind(file)
    is_sqlite = kind == "SQLite"
    with connected(file) as connection:
        source = sql_names(connection, kind)[str(file.table)]
        described = connection.execute(f"SELECT * FROM {source} LIMIT 0").description
        (rows,) = connection.execute(f"SELECT count(*) FROM {source}").fetchone()
        is_stored = (_has_row_ids if is_sqlite else _is_base_table)(connection, source)
        keys = (_sqlite_keys if is_sqlite else _duckdb_keys)(connection, str(file.table))
    titles = tuple(column[0] for column in described)
    scan = f"{source} NOT INDEXED" if is_sqlite else source
    starts: set[str] = set()

    def batches(wanted: Sequence[int], size: int, *, exact: bool = False) -> Any:
        fetch = partial(_sqlite_batches if is_sqlite else _duckdb_batches, exact=exact)
        with connected(file, lossless=exact) as connection:
            if is_stored:
                chosen = ", ".join(identifier(titles[at]) for at in wanted)
                for _, column in fetch(connection, f"SELECT {chosen} FROM {scan}", size):
                    yield list(map(column, range(len(wanted))))
                return
            everything = fetch(connection, f"SELECT * FROM {source}", size)
            for number, (start, column) in enumerate(everything):
                if number == 0 and not exact:
                    starts.add(repr(start))
                if len(starts) > 1:
                    raise InputError(
                        f"{file.name} gives other rows each time it is read.",
                        "save the view as a table",
                    )
                yield list(map(column, wanted))

    def parts(wanted: Sequence[int]) -> Parts:
        offset = 0
        for columns in batches(wanted, _BATCH_ROWS):
            yield partial(Batch, list(map(arrays.plain, columns)), row_of(file.name, offset))
            offset += len(columns[0])

    def stored_parts(wanted: Sequence[int]) -> Parts:
        for columns in batches(wanted, _BATCH_ROWS, exact=True):
            yield partial(Batch, columns, row_of(file.name))

    def stored_columns(wanted: Sequence[int]) -> list[Any]:
        columns = stored_from(file.name, rows, stored_parts)(wanted)
        return list(map(_without_needless_union, columns)) if is_sqlite else columns

    @cache
    def first() -> list[Any]:
        with closing(batches(range(len(titles)), SAMPLE_ROWS)) as found:
            return next(found, [])

    return Table(
        name=file.name,
        columns=titles,
        parts=parts,
        stored_columns=stored_columns,
        sample=lambda at: first()[at].tolist() if first() else [],
        rows=rows,
        keys=keys,
    )


def _sqlite_keys(connection: Any, table: str) -> Keys:
    """Keys of several columns are passed over."""
    primary = connection.execute(
        "SELECT name FROM pragma_table_info(?) WHERE pk", [table]
    ).fetchall()
    query = """
        SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)
        GROUP BY id HAVING count(*) = 1"""
    foreign = {column: (target, key) for column, target, key in connection.execute(query, [table])}
    return Keys(primary[0][0] if len(primary) == 1 else None, foreign)


def _duckdb_keys(connection: Any, table: str) -> Keys:
    query = """
        SELECT constraint_type, constraint_column_names, referenced_table, referenced_column_names
        FROM system.main.duckdb_constraints() WHERE table_name = ?"""
    rows = [row for row in connection.execute(query, [table]).fetchall() if len(row[1]) == 1]
    primary = next((row[1][0] for row in rows if row[0] == "PRIMARY KEY"), None)
    return Keys(
        primary, {row[1][0]: (row[2], row[3][0]) for row in rows if row[0] == "FOREIGN KEY"}
    )


def _has_row_ids(connection: Any, source: str) -> bool:
    listing = connection.execute(f"PRAGMA table_list({source})").fetchall()
    return any(kind == "table" and not without_ids for _, _, kind, _, without_ids, _ in listing)


def _is_base_table(connection: Any, source: str) -> bool:
    tables = connection.execute("SELECT schema_name, table_name FROM system.main.duckdb_tables()")
    return source in (".".join(map(identifier, row)) for row in tables.fetchall())


_Fetched = Iterator[tuple[Any, Callable[[int], Any]]]  # a batch's first rows, and its columns


def _duckdb_batches(connection: Any, query: str, size: int, *, exact: bool) -> _Fetched:
    for batch in connection.sql(query).to_arrow_reader(size):
        if exact:
            yield None, list(map(_with_plain_booleans, batch.columns)).__getitem__
            continue
        yield [column[:_COMPARED_ROWS].to_string() for column in batch.columns], batch.column


def _with_plain_booleans(column: Any) -> Any:
    return column.storage.cast(pa.bool_()) if column.type == pa.bool8() else column


class _UndecodableText(bytes):
    """SQLite text that is not UTF-8."""


_STORAGE_CLASSES = {
    int: ("integer", pa.int64()),
    float: ("real", pa.float64()),
    str: ("text", pa.large_string()),
    bytes: ("blob", pa.large_binary()),
    _UndecodableText: ("undecodable text", pa.large_binary()),
}


def _decoded(text: bytes) -> str | _UndecodableText:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return _UndecodableText(text)


def _by_storage_class(rows: list[tuple[Any, ...]], position: int) -> Any:
    """A column as a union of the storage classes. Its NULLs are among the integers."""
    values = [row[position] for row in rows]
    code_of = {type(None): 0} | {kind: code for code, kind in enumerate(_STORAGE_CLASSES)}
    codes = np.fromiter(map(code_of.__getitem__, map(type, values)), np.int8, len(values))
    members = {
        name: pa.array([values[row] for row in np.flatnonzero(codes == code).tolist()], dtype)
        for code, (name, dtype) in enumerate(_STORAGE_CLASSES.values())
    }
    return cells.union(codes, members)


def _without_needless_union(column: Any) -> Any:
    """A column of one storage class has that class's type."""
    used = {
        code
        for chunk in column.chunks
        for code in range(len(_STORAGE_CLASSES))
        if chunk.field(code).null_count < len(chunk.field(code))
    }
    if not used:
        return pa.nulls(len(column))
    if len(used) > 1 or used == {list(_STORAGE_CLASSES).index(_UndecodableText)}:
        return column
    (code,) = used
    return pa.chunked_array(
        chunk.field(code).take(
            pa.array(chunk.offsets.to_numpy(), mask=chunk.type_codes.to_numpy() != code)
        )
        for chunk in column.chunks
    )


def _sqlite_batches(connection: Any, query: str, size: int, *, exact: bool) -> _Fetched:
    if exact:
        connection.text_factory = _decoded
    cursor = connection.execute(query)
    while rows := cursor.fetchmany(size):
        yield rows[:_COMPARED_ROWS], partial(_by_storage_class if exact else _sqlite_column, rows)


def _sqlite_column(rows: list[tuple[Any, ...]], at: int) -> Any:
    """In SQLite each cell has its own type. Numbers stay numbers if all are, and lose no digit."""
    values = [row[at] for row in rows]
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int}:
        return pa.array(values, pa.int64())
    if kinds <= {int, float} and all(
        abs(value) <= _EXACT_IN_A_FLOAT for value in values if isinstance(value, int)
    ):
        return pa.array(values, pa.float64())
    return pa.array(values if kinds == {str} else list(map(_text, values)), pa.large_string())


def _text(value: Any) -> str | None:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float) and value.is_integer():  # 1.0 equals 1 in SQLite
        return str(int(value))
    return None if value is None else str(value)
