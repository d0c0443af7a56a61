"""The order of node ids in every engine: numbers by value, text by length and then by bytes.

So n9 comes before n10, and 9 before 10 whether they are stored as numbers or as text.
"""

from typing import Any, Literal

import numpy as np

from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array, Ids

_TEXT_ORDER: list[tuple[str, Literal["ascending", "descending"]]] = [
    ("length", "ascending"),
    ("id", "ascending"),
]


def id_order(ids: Ids) -> Array:
    """Return the indices that sort the ids, like `np.argsort`."""
    if arrays.is_numpy(ids):
        return np.argsort(ids)
    from pyarrow import compute

    return arrays.to_numpy(compute.sort_indices(_with_lengths(ids), sort_keys=_TEXT_ORDER))


def smallest_ids(ids: Ids, most: int) -> tuple[str, ...]:
    """Return the first `most` distinct ids in sorted order, as text."""
    if not len(ids):
        return ()
    if arrays.is_numpy(ids):
        smallest_by_block = matrices.map_row_blocks(
            lambda block: distinct_values(block)[:most], ids
        )
        return tuple(
            map(str, distinct_values(np.concatenate(list(smallest_by_block)))[:most].tolist())
        )
    from pyarrow import compute

    distinct = compute.unique(ids)
    smallest = compute.select_k_unstable(_with_lengths(distinct), most, sort_keys=_TEXT_ORDER)
    return tuple(map(str, distinct.take(smallest).to_pylist()))


def _with_lengths(ids: Ids) -> Any:
    """Return an Arrow table of each id's length in bytes and its text, to sort by."""
    import pyarrow as pa
    from pyarrow import compute

    text = arrays.to_text(ids)
    return pa.Table.from_arrays([compute.binary_length(text), text], ["length", "id"])
