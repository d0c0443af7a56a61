"""Moving columns between NumPy and Arrow.

PyArrow's own conversions import pandas where it is installed, which costs more than reading a
million edges. These go through the buffers instead, and import PyArrow only for Arrow data.
"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array, Arrow, Column, Matrix

if TYPE_CHECKING:
    from typing_extensions import TypeIs


def is_numpy(column: object) -> "TypeIs[Array]":
    return isinstance(column, np.ndarray)


def is_text(column: Column) -> "TypeGuard[Arrow]":
    return not is_numpy(column) and str(column.type) in ("string", "large_string")


def to_numpy(column: Column) -> Array:
    """A view of a numeric Arrow array without nulls; a copy for booleans."""
    if is_numpy(column):
        return column
    whole = contiguous(column)
    if str(whole.type) == "bool":
        return to_numpy(whole.cast("uint8")).view(bool)
    return np.from_dlpack(whole)


def to_arrow(column: Column) -> Arrow:
    import pyarrow as pa

    if not is_numpy(column):
        return column
    if column.dtype.kind == "b":
        return to_arrow(column.view(np.uint8)).cast("bool")
    if column.dtype.kind not in "iuf":
        return text_array(list(map(str, column.tolist())))
    data = pa.py_buffer(np.ascontiguousarray(column, column.dtype.newbyteorder("=")))
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, data])


def text_array(values: Sequence[str]) -> Arrow:
    import pyarrow as pa

    encoded = [value.encode(errors="replace") for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(values), buffers)


def to_text(column: Column) -> Arrow:
    from graphaudit.kernels.arrow_types import as_text

    return as_text(to_arrow(column))


def python_values(column: Column) -> list[Any]:
    """The cells of a column of any type, as `plain` gives them, for looking at a sample."""
    if is_numpy(column := plain(column)):
        return list(column.tolist())
    from graphaudit.kernels import arrow_types

    return arrow_types.python_values(column)


def text_buffers(column: Arrow) -> tuple[Array, Array]:
    """The offsets and the bytes of an Arrow text array; offsets start at 0."""
    _, offsets, data = column.buffers()
    kind = np.int64 if str(column.type).startswith("large") else np.int32
    offsets = np.frombuffer(offsets, kind, len(column) + 1, column.offset * kind().itemsize)
    return offsets - offsets[0], np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]


def contiguous(column: Any) -> Any:
    """One Arrow array for a chunked one."""
    if not hasattr(column, "chunks"):
        return column
    if not column.num_chunks:
        from pyarrow import nulls

        return nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def plain(column: Column) -> Column:
    """NumPy for numbers without nulls, and undecorated Arrow for everything else."""
    if is_numpy(column):
        if column.dtype.kind not in "OSU":
            return column
        return column_of((column.astype(str) if column.dtype.kind == "S" else column).tolist())
    import pyarrow as pa

    from graphaudit.kernels.arrow_types import simplified

    whole = simplified(contiguous(column))
    kind = whole.type
    if pa.types.is_dictionary(kind):
        return plain(to_arrow(plain(whole.dictionary)).take(whole.indices))
    numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    return to_numpy(whole) if numeric and not whole.null_count else whole


def take(column: Column, rows: Array) -> Column:
    return column.take(rows, axis=0) if is_numpy(column) else column.take(to_arrow(rows))


def concatenate(columns: Sequence[Column]) -> Column:
    """Join parts of one column. Parts that disagree on the type are joined as text."""
    if len(columns) == 1:
        return columns[0]
    if len(numeric := [column for column in columns if is_numpy(column)]) == len(columns):
        return np.concatenate(numeric) if columns else np.empty(0, np.int64)
    import pyarrow as pa

    parts = list(map(to_arrow, columns))
    if len({part.type for part in parts}) > 1 or is_text(parts[0]):
        parts = list(map(to_text, parts))
    return pa.concat_arrays(parts)


def release_memory() -> None:
    """Give back what Arrow's allocator keeps for reuse, once reading is over."""
    if "pyarrow" in sys.modules:
        sys.modules["pyarrow"].default_memory_pool().release_unused()


def first_true(mask: Column) -> int | None:
    mask = to_numpy(mask)
    return int(mask.argmax()) if mask.any() else None


def lists_to_matrix(lists: Any) -> Array:
    """An Arrow column of numeric lists of one length, as rows. Raises ValueError otherwise."""
    if len(distinct_values(list_lengths(lists))) != 1 or lists.null_count:
        raise ValueError("its lists differ in length")
    values = plain(lists.flatten())
    values = values if is_numpy(values) else values.to_numpy(zero_copy_only=False)
    if values.dtype.kind not in "biuf":
        raise ValueError("its lists do not hold numbers")
    return values.reshape(len(lists), -1)


def column_of(values: Sequence[Any]) -> Column:
    """Python values as a column: numbers stay numbers, and anything mixed becomes text."""
    kinds = set(map(type, values))
    if type(None) in kinds and kinds - {type(None)} in ({int}, {float}, {bool}):
        return _with_nulls(values)
    if all(issubclass(kind, int | np.integer) for kind in kinds) and bool not in kinds:
        try:
            return np.array(values, np.int64)
        except OverflowError:
            pass
    elif kinds <= {bool, np.bool_}:
        return np.array(values, bool)
    elif all(issubclass(kind, float | np.floating) for kind in kinds):
        return np.array(values, np.float64)
    return text_array([_cell(value) for value in values])


def _with_nulls(values: Sequence[Any]) -> Column:
    filler = next(value for value in values if value is not None)
    known = np.array([value is not None for value in values])
    filled = to_arrow(column_of([filler if value is None else value for value in values]))
    from pyarrow import compute, nulls

    return compute.if_else(to_arrow(known), filled, nulls(len(known), filled.type))


def _cell(value: Any) -> str:
    return "" if value is None or (isinstance(value, float) and np.isnan(value)) else str(value)


def dense(matrix: Matrix) -> Array:
    return matrix if is_numpy(matrix) else matrix.toarray()


def without_empty_columns(matrix: Matrix) -> Matrix:
    """If they are most, as among hashed words. Work then follows the values that are stored."""
    if is_numpy(matrix) or not 0 < matrix.nnz < matrix.shape[1]:
        return matrix
    return matrix[:, distinct_values(matrix.indices)]


def list_lengths(lists: Any) -> Array:
    """0 for a null."""
    lengths = lists.value_lengths()
    return to_numpy(lengths.fill_null(to_arrow(np.zeros(1, np.int32)).cast(lengths.type)[0]))


def is_binary(array: Array) -> bool:
    """Whether it holds only zeros and ones."""
    if array.dtype.kind not in "iuf":
        return array.dtype.kind == "b"
    return bool(np.count_nonzero(array) == np.count_nonzero(array == 1))


def inverse_permutation(order: Array) -> Array:
    """Return each item's position in the permutation `order`."""
    positions = np.empty(len(order), np.int64)
    positions[order] = np.arange(len(order))
    return positions
