"""SQLite's rows as Arrow columns. In SQLite each cell has its own type, its storage class."""

import sqlite3
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.kernels import cells
from graphaudit.kernels.arrow_types import of_mixed_values
from graphaudit.kernels.types import Arrow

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
