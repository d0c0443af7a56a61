"""A column of labels, in any form, as its distinct values and each row's index into them."""

import numpy as np

from graphaudit import budget
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model.table import Where

_VALUE_BYTES = 500  # the rules look at each distinct text in Python


def _multi_label(place: str, value: object) -> InputError:
    return InputError(
        f"{place} gives a node several labels ({quoted(value)}).",
        "give --label-type multi if that is meant",
    )


def single_labels(column: Column, where: Where) -> Column:
    """One value for each row, from plain, one-hot or one-item-list labels."""
    column = column if arrays.is_numpy(column) and column.ndim == 2 else arrays.plain(column)
    if not arrays.is_numpy(column) and hasattr(column, "value_lengths"):
        return _from_lists(column, where)
    if not arrays.is_numpy(column):
        if str(column.type) not in ("halffloat", "float", "double"):
            return column
        return column.cast("float64").to_numpy(zero_copy_only=False)  # with NaN for null
    if column.ndim == 1:
        return column.astype(np.float64, copy=False) if column.dtype.kind == "f" else column
    if column.dtype.kind not in "biuf":
        raise _multi_label(where(0), column[0].tolist())
    ones = column == 1
    odd = ((column != 0) & ~ones & ~np.isnan(column)).any(axis=1) | (ones.sum(axis=1) > 1)
    if (row := arrays.first_true(odd)) is not None:
        raise _multi_label(where(row), column[row].tolist())
    return np.where(ones.any(axis=1), ones.argmax(axis=1), np.nan)


def _from_lists(column: Column, where: Where) -> Column:
    rows = arrays.python_values(column)
    if all(len(row or ()) <= 1 for row in rows):
        return arrays.column_of([row[0] if row else None for row in rows])
    try:
        return single_labels(arrays.lists_to_matrix(column), where)
    except ValueError:
        row = next(at for at, values in enumerate(rows) if len(values or ()) > 1)
        raise _multi_label(where(row), rows[row]) from None


def distinct(name: str, column: Column) -> tuple[Array, Array]:
    """The distinct values, and each row's index into them."""
    if not arrays.is_numpy(column):
        import pyarrow as pa

        try:
            encoded = arrays.to_text(column).dictionary_encode(null_encoding="encode")
        except pa.ArrowException as error:
            raise InputError(
                f"{name} has labels of type {column.type}.",
                "choose a column of numbers or text with --label-col",
            ) from error
        budget.claim(_VALUE_BYTES * len(encoded.dictionary), f"Reading the labels of {name}")
        texts = [value or "" for value in encoded.dictionary.tolist()]
        return np.array(texts, object), arrays.to_numpy(encoded.indices)
    if column.dtype.kind == "i" and len(column):
        low = int(column.min())
        if int(column.max()) - low < max(len(column), 1024):  # no sort needed
            offsets = np.subtract(column, low, dtype=np.int64)
            present = np.bincount(offsets) > 0
            return np.flatnonzero(present) + low, (present.cumsum() - 1).take(offsets)
    values = np.unique(column)
    return values, np.asarray(values.searchsorted(column))
