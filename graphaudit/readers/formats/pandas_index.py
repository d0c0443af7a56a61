"""Restore a pandas RangeIndex, which Arrow keeps in a schema's metadata and not as a column."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from graphaudit.kernels import arrays

_UNNAMED = "__index_level_0__"  # Arrow's name for a stored index that has no name


class RangeIndex(NamedTuple):
    """The index of a table in one or more parts."""

    name: str
    parts: list[range | None]  # None for a part that stores its index as a column

    def column(self, part: int, offset: int, rows: int) -> Any:
        """Return the index of `rows` rows of a part, beginning at `offset`."""
        values = (self.parts[part] or range(0))[offset : offset + rows]
        return arrays.to_arrow(np.arange(values.start, values.stop, values.step))


def _declared(schema: Any) -> tuple[str, range] | None:
    with suppress(KeyError, ValueError, TypeError):
        (index,) = schema.pandas_metadata["index_columns"]
        name = _UNNAMED if index["name"] is None else str(index["name"])
        return name, range(index["start"], index["stop"], index["step"])
    return None


def find_range_index(
    schemas: Sequence[Any], row_counts: Sequence[int], *, is_in_order: bool = True
) -> RangeIndex | None:
    """Return the index that the parts declare, unless it has no name and only counts the rows.

    As in pandas, a range of another length than the rows is outdated and ignored. Parts that all
    declare the range of the whole table share it out, if `is_in_order` says they kept its order.
    """
    declared = list(map(_declared, schemas))
    if (first := next(filter(None, declared), None)) is None:
        return None
    name, whole = first
    starts = list(accumulate(row_counts, initial=0))
    blocks = list(map(range, starts, starts[1:]))
    parts: list[range | None] = []
    is_shared = is_in_order and set(declared) == {first} and len(whole) == starts[-1]
    for schema, own, block in zip(schemas, declared, blocks, strict=True):
        if name in schema.names:
            parts.append(None)
        elif is_shared or not block:
            parts.append(whole[block.start : block.stop])
        elif own is not None and own[0] == name and len(own[1]) == len(block):
            parts.append(own[1])
        else:
            return None
    counts_rows = parts in (blocks, list(map(range, row_counts)))
    if (name == _UNNAMED and counts_rows) or all(part is None for part in parts):
        return None
    return RangeIndex(name, parts)


def with_range_index(table: Any) -> Any:
    """Append the index of a `pyarrow.Table` that was made from a data frame."""
    index = find_range_index([table.schema], [len(table)])
    return table.append_column(index.name, index.column(0, 0, len(table))) if index else table
