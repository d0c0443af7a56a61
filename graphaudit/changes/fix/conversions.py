"""Converting stored columns to types that parquet holds, with a record of each conversion."""

import io
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Struct
from pyarrow import compute

from graphaudit.changes.fix.copied_tables import CopiedTable, replace_column
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.arrow_types import EXACT_IN_A_FLOAT, as_hexadecimal, decoded
from graphaudit.kernels.types import Array
from graphaudit.readers.connections import DUCKDB, POSTGRESQL

_NANOSECONDS_PER_MICROSECOND = 1000
_DATABASES = (DUCKDB, POSTGRESQL)


class Conversion(Struct, frozen=True, eq=False):
    """A change of type, in a whole column or in some of its rows."""

    column: str
    old_type: str
    new_type: str
    rows: Array | None = None  # None for the whole column


def convert_for_parquet(
    table: CopiedTable, used: Collection[str]
) -> tuple[CopiedTable, list[Conversion]]:
    """Return the table as it can be written, and the conversions. `used` columns have a role."""
    if table.is_text:
        return table, []
    rows, conversions = table.rows, list[Conversion]()
    for name, stored in zip(rows.column_names, rows.columns, strict=True):
        try:
            if name in used and (texts := _bytes_as_read(table, name)) is not None:
                column, changes = texts, [Conversion(name, _type_name(stored.type), "text")]
            elif name in used and _type_name(stored.type) == "citext":
                column, changes = _fold_case(table, name)
            elif pa.types.is_union(stored.type):
                column, changes = _convert_union(name, arrays.contiguous(stored))
            else:
                column, changes = _convert_column(name, stored)
        except pa.ArrowException as error:
            raise InputError(
                f"Column {quoted(name)} has the type {stored.type}, whose cells a parquet file "
                "cannot hold exactly.",
                "store the column as text, or leave it out of the table",
            ) from error
        if column is not stored:
            rows = replace_column(rows, name, column)
        conversions += changes
    return replace(table, rows=rows), conversions


def _bytes_as_read(table: CopiedTable, name: str) -> Any:
    """Return a column of bytes as the text that its database's reader gives, or else None.

    The parquet reader would spell the same bytes differently, which would change ids and labels.
    """
    dtype = table.rows[name].type
    if dtype not in (pa.binary(), pa.large_binary(), pa.uuid()) or table.source is None:
        return None
    column = _as_read(table, name)
    return column if arrays.is_text(column) else None


def _as_read(table: CopiedTable, name: str) -> Any:
    assert table.source is not None
    positions = {copied: position for position, copied in table.names.items()}
    return table.source.read(positions[name])


def _fold_case(table: CopiedTable, name: str) -> tuple[Any, list[Conversion]]:
    """Return a citext column in lower case, so that its equal ids or classes stay equal."""
    stored = decoded(arrays.contiguous(table.rows[name]))
    folded = _as_read(table, name).cast(stored.type)
    differs = compute.not_equal(stored, folded).fill_null(fill_value=False)
    rows = np.flatnonzero(arrays.to_numpy(differs))
    return folded, [Conversion(name, "citext", "text in lower case", rows)]


def _convert_column(name: str, stored: Any) -> tuple[Any, list[Conversion]]:
    """Convert a column that is not a union. Return the same object if nothing changes."""
    column, has_new_type = stored, False
    if any(map(_needs_converting, leaves := _leaf_types(stored.type))):
        column = pa.chunked_array([_convert_leaves(arrays.contiguous(stored))])
        has_new_type = any(map(_becomes_text, leaves))
    if (dtype := _type_in_parquet(column)) != column.type:
        column, has_new_type = column.cast(dtype), True
    if not has_new_type:
        return column, []
    return column, [Conversion(name, _type_name(stored.type), _type_name(column.type))]


def _type_in_parquet(column: Any) -> Any:
    """Return the type that a parquet file gives back. It has no times in seconds, for example."""
    from pyarrow import parquet

    file = io.BytesIO()
    parquet.write_table(pa.table([column[:0]], ["column"]), file)
    with parquet.ParquetFile(file) as written:
        return written.schema_arrow.types[0]


def _leaf_types(dtype: Any) -> list[Any]:
    """Return the types of the values inside lists, maps and structs, at any depth."""
    if not dtype.num_fields or pa.types.is_union(dtype):
        return [dtype]
    return [leaf for i in range(dtype.num_fields) for leaf in _leaf_types(dtype.field(i).type)]


def _becomes_text(dtype: Any) -> bool:
    is_database_type = isinstance(dtype, pa.OpaqueType) and dtype.vendor_name in _DATABASES
    return is_database_type or pa.types.is_interval(dtype)


def _needs_converting(dtype: Any) -> bool:
    """Return whether a type must change before it is written.

    Arrow cannot filter views, and parquet would store DuckDB's booleans (bool8) as integers.
    """
    is_view = pa.types.is_string_view(dtype) or pa.types.is_binary_view(dtype)
    return is_view or dtype == pa.bool8() or _becomes_text(dtype)


def _convert_leaves(array: Any) -> Any:
    """Convert the values inside lists, maps and structs, and keep the nesting."""
    dtype = array.type
    if not any(map(_needs_converting, _leaf_types(dtype))):
        return array
    if not dtype.num_fields:
        return _convert_leaf(array)
    array = pa.concat_arrays([array])  # a slice's offsets cannot be combined with a mask
    mask = array.is_null()
    if pa.types.is_struct(dtype):
        children = list(map(_convert_leaves, array.flatten()))
        return pa.StructArray.from_arrays(children, dtype.names, mask=mask)
    if pa.types.is_map(dtype):
        keys, items = _convert_leaves(array.keys), _convert_leaves(array.items)
        return pa.MapArray.from_arrays(array.offsets, keys, items, mask=mask)
    values = _convert_leaves(array.values)
    if pa.types.is_fixed_size_list(dtype):
        return pa.FixedSizeListArray.from_arrays(values, dtype.list_size, mask=mask)
    if pa.types.is_list(dtype) or pa.types.is_large_list(dtype):
        return type(array).from_arrays(array.offsets, values, mask=mask)
    raise pa.ArrowNotImplementedError(f"cannot convert the values in {dtype}")


def _convert_leaf(array: Any) -> Any:
    """Convert an array that is not nested, and for which `_needs_converting` is true."""
    if pa.types.is_interval(array.type):
        return pa.array(map(_interval_text, array.to_pylist()), pa.large_string())
    if isinstance(array.type, pa.OpaqueType) and array.type.vendor_name == DUCKDB:
        return _duckdb_text(array)
    return decoded(array)


def _interval_text(interval: Any) -> str | None:
    """Return an interval as text that DuckDB and PostgreSQL parse."""
    if interval is None:
        return None
    microseconds = Decimal(interval.nanoseconds) / _NANOSECONDS_PER_MICROSECOND
    return f"{interval.months} months {interval.days} days {microseconds:f} microseconds"


def _duckdb_text(array: Any) -> Any:
    """Convert DuckDB's own types, such as UHUGEINT, to text that it casts back to them."""
    import duckdb

    with duckdb.connect() as connection:
        cells = connection.from_arrow(pa.table([array], ["cell"])).project("cell::VARCHAR")
        return arrays.to_text(arrays.contiguous(cells.to_arrow_table().column(0)))


def _convert_union(name: str, union: Any) -> tuple[Any, list[Conversion]]:
    """Convert cells of several types to floats if that loses nothing, and otherwise to text."""
    union = pa.concat_arrays([union])
    codes = arrays.to_numpy(union.type_codes)
    is_dense = union.type.mode == "dense"
    offsets = arrays.to_numpy(union.offsets) if is_dense else np.arange(len(union))
    members = []
    for index, code in enumerate(union.type.type_codes):
        if len(rows := np.flatnonzero(codes == code)):
            cells = _convert_leaves(union.field(index)).take(offsets[rows])
            members.append((union.type.field(index), rows, cells))

    are_numbers = all(_fits_a_float(cells) for _, _, cells in members)
    dtype = pa.float64() if are_numbers else pa.large_string()
    pieces, conversions = [pa.array([], dtype)], []
    for field, rows, cells in members:
        pieces.append(cells.cast(dtype) if are_numbers else _as_text(cells))
        if _type_name(field.type) != _type_name(dtype):
            filled = rows[arrays.to_numpy(cells.is_valid())]
            conversions.append(Conversion(name, field.name, _type_name(dtype), filled))
    order = np.concatenate([np.empty(0, np.int64), *(rows for _, rows, _ in members)]).argsort()
    return pa.concat_arrays(pieces).take(order), conversions


def _fits_a_float(cells: Any) -> bool:
    if cells.null_count == len(cells) or pa.types.is_floating(cells.type):
        return True
    if not pa.types.is_integer(cells.type):
        return False
    values = arrays.to_numpy(cells.drop_null())
    return bool(int(values.min()) >= -EXACT_IN_A_FLOAT and int(values.max()) <= EXACT_IN_A_FLOAT)


def _as_text(cells: Any) -> Any:
    """Write numbers with the fewest digits that give them back, and bytes in hex."""
    if cells.type in (pa.binary(), pa.large_binary()):
        return as_hexadecimal(cells)
    return arrays.to_text(cells)


def _type_name(dtype: Any) -> str:
    if isinstance(dtype, pa.OpaqueType):
        return str(dtype.type_name)
    return "text" if dtype in (pa.string(), pa.large_string()) else str(dtype)
