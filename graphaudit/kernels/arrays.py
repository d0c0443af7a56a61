"""Convert and combine columns, which are NumPy or Arrow arrays.

PyArrow's own conversions import pandas where it is installed, which costs more than reading a
million edges. These functions use the buffers instead, and import PyArrow only for Arrow data.
"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeGuard, overload

import numpy as np

from graphaudit.kernels.arrow_buffers import number_array
from graphaudit.kernels.arrow_buffers import text_array as text_array
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array, Arrow, Column, Matrix

if TYPE_CHECKING:
    from typing_extensions import TypeIs


def is_numpy(column: object) -> "TypeIs[Array]":
    return isinstance(column, np.ndarray)


def is_text(column: Column) -> "TypeGuard[Arrow]":
    """Return whether the column is an Arrow array of strings."""
    return not is_numpy(column) and str(column.type) in ("string", "large_string")


def to_numpy(column: Column) -> Array:
    """Return a NumPy view of a numeric Arrow array without nulls. Booleans are copied."""
    if is_numpy(column):
        return column
    whole = contiguous(column)
    if str(whole.type) == "bool":
        return to_numpy(whole.cast("uint8")).view(bool)
    return np.from_dlpack(whole)


def zero_filled(numbers: Arrow) -> Array:
    """Convert a numeric Arrow array to NumPy, with 0 for null."""
    if numbers.null_count:
        numbers = numbers.fill_null(to_arrow(np.zeros(1, np.int8)).cast(numbers.type)[0])
    return to_numpy(numbers)


def to_floats(values: Any) -> Array:
    """Return Arrow values as 64-bit floats, with NaN for null."""
    numbers = zero_filled(values.cast("float64", safe=False))
    if not values.null_count:
        return numbers
    return np.where(to_numpy(values.is_valid()), numbers, np.nan)


def null_where(mask: Column, cells: Arrow) -> Arrow:
    """Return the cells with null wherever the mask is true."""
    from pyarrow import compute, nulls

    return compute.if_else(to_arrow(mask), nulls(len(cells), cells.type), cells)


def to_arrow(column: Column) -> Arrow:
    """Convert a NumPy array to Arrow. Anything but numbers and booleans becomes text."""
    if not is_numpy(column):
        return column
    if column.dtype.kind == "b":
        return to_arrow(column.view(np.uint8)).cast("bool")
    if column.dtype.kind not in "iuf":
        return text_array(list(map(str, column.tolist())))
    return number_array(column)


def to_text(column: Column) -> Arrow:
    """Return a column of scalars as an Arrow array of strings."""
    from graphaudit.kernels.arrow_types import as_text

    return as_text(to_arrow(column))


def python_values(column: Column) -> list[Any]:
    """Return the cells of a column of any type as Python values. It suits only small samples."""
    if is_numpy(column := plain(column)):
        return list(column.tolist())
    from graphaudit.kernels import arrow_types

    return arrow_types.python_values(column)


def text_buffers(column: Arrow) -> tuple[Array, Array]:
    """Return the offsets, starting at 0, and the UTF-8 bytes of an Arrow array of strings."""
    _, offsets, data = column.buffers()
    dtype = np.int64 if str(column.type).startswith("large") else np.int32
    offsets = np.frombuffer(offsets, dtype, len(column) + 1, column.offset * dtype().itemsize)
    return offsets - offsets[0], np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]


def contiguous(column: Any) -> Any:
    """Combine a chunked Arrow array into one array. Anything else is returned unchanged."""
    if not hasattr(column, "chunks"):
        return column
    if not column.num_chunks:
        from pyarrow import nulls

        return nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def plain(column: Column) -> Column:
    """Return numbers without nulls as a NumPy array, and anything else as a decoded Arrow array."""
    if is_numpy(column):
        if column.dtype.kind not in "OSU":
            return column
        return to_column((column.astype(str) if column.dtype.kind == "S" else column).tolist())
    import pyarrow as pa

    from graphaudit.kernels.arrow_types import simplified

    whole = simplified(contiguous(column))
    dtype = whole.type
    if pa.types.is_dictionary(dtype):
        return plain(to_arrow(plain(whole.dictionary)).take(whole.indices))
    numeric = pa.types.is_integer(dtype) or pa.types.is_floating(dtype)
    return to_numpy(whole) if numeric and not whole.null_count else whole


@overload
def take(column: Array, rows: Array) -> Array: ...
@overload
def take(column: Arrow, rows: Array) -> Arrow: ...
def take(column: Column, rows: Array) -> Column:
    """Return the given rows of a NumPy or Arrow column."""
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
    """Return the memory that Arrow keeps for reuse to the system, once reading is over."""
    if "pyarrow" in sys.modules:
        sys.modules["pyarrow"].default_memory_pool().release_unused()


def first_true(mask: Column) -> int | None:
    """Return the index of the first true value, or None if there is none."""
    mask = to_numpy(mask)
    return int(mask.argmax()) if mask.any() else None


def lists_to_matrix(lists: Any) -> Array:
    """Convert an Arrow column of equally long numeric lists to a matrix, or raise ValueError."""
    if len(distinct_values(list_lengths(lists))) != 1 or lists.null_count:
        raise ValueError("its lists differ in length")
    values = plain(lists.flatten())
    values = values if is_numpy(values) else values.to_numpy(zero_copy_only=False)
    if values.dtype.kind not in "biuf":
        raise ValueError("its lists do not hold numbers")
    return values.reshape(len(lists), -1)


def to_column(values: Sequence[Any]) -> Column:
    """Convert Python values to a column. Numbers stay numbers, and mixed values become text."""
    types = set(map(type, values))
    if type(None) in types and types - {type(None)} in ({int}, {float}, {bool}):
        return _with_nulls(values)
    if all(issubclass(cell_type, int | np.integer) for cell_type in types) and bool not in types:
        try:
            return np.array(values, np.int64)
        except OverflowError:
            pass
    elif types <= {bool, np.bool_}:
        return np.array(values, bool)
    elif all(issubclass(cell_type, float | np.floating) for cell_type in types):
        return np.array(values, np.float64)
    return text_array([_format_cell(value) for value in values])


def _with_nulls(values: Sequence[Any]) -> Column:
    """Convert values of one type, among which some are None, to an Arrow array with nulls."""
    filler = next(value for value in values if value is not None)
    known = np.array([value is not None for value in values])
    filled = to_arrow(to_column([filler if value is None else value for value in values]))
    from pyarrow import compute, nulls

    return compute.if_else(to_arrow(known), filled, nulls(len(known), filled.type))


def _format_cell(value: Any) -> str:
    """Format a value as text. None and NaN become the empty string."""
    return "" if value is None or (isinstance(value, float) and np.isnan(value)) else str(value)


def dense(matrix: Matrix) -> Array:
    return matrix if is_numpy(matrix) else matrix.toarray()


def without_empty_columns(matrix: Matrix) -> Matrix:
    """Drop the all-zero columns of a sparse matrix that has more columns than stored values.

    Hashed features are like that, and the cost of later steps then follows the stored values.
    """
    if is_numpy(matrix) or not 0 < matrix.nnz < matrix.shape[1]:
        return matrix
    return matrix[:, distinct_values(matrix.indices)]


def list_lengths(lists: Any) -> Array:
    """Return the length of each list in an Arrow column, with 0 for a null."""
    return zero_filled(lists.value_lengths())


def is_binary(array: Array) -> bool:
    """Return whether the array holds only zeros and ones."""
    if array.dtype.kind not in "iuf":
        return array.dtype.kind == "b"
    return bool(np.count_nonzero(array) == np.count_nonzero(array == 1))


def inverse_permutation(order: Array) -> Array:
    """Return each item's position in the permutation `order`."""
    positions = np.empty(len(order), np.int64)
    positions[order] = np.arange(len(order))
    return positions
