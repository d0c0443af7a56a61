"""Recognising the row numbers that pandas and R write beside a table's own columns."""

import numpy as np

from graphaudit.kernels import arrays
from graphaudit.model.table import Table

# What pandas and R write above an index without a name. A user's own "index" may be a key.
_UNNAMED_INDEX = ("", "Unnamed: 0", "__index_level_0__")
_RESET_INDEX = ("index", "level_0")  # what `DataFrame.reset_index` calls one


def is_unnamed_index(table: Table, column: int) -> bool:
    """Return whether the column is a data frame's index that nobody has named."""
    name = table.columns[column]
    is_frame_index = table.starts_with_index and column == 0 and name in _RESET_INDEX
    return table.has_header and (is_frame_index or name in _UNNAMED_INDEX)


def is_row_number(table: Table, column: int) -> bool:
    """Return whether the column is an unnamed index that counts the file's rows from 0 or 1.

    Any other index may be a key, such as an order number. The caller must still exclude the
    columns that have a role.
    """
    if not is_unnamed_index(table, column):
        return False
    import pyarrow as pa

    try:
        numbers = arrays.contiguous(table.unfiltered.stored_columns([column])[0]).cast("int64")
    except pa.ArrowException:
        return False
    if numbers.null_count:
        return False
    values = arrays.to_numpy(numbers)
    # A frame in memory has no file order, and keeps its index if it is sorted.
    if table.starts_with_index:
        values = np.sort(values)
    offsets = values - np.arange(len(values))
    return bool((offsets == 0).all() or (offsets == 1).all())
