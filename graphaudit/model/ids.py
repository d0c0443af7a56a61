"""One order of ids for every engine: numbers by value, and text by length and then by its bytes.

So n9 comes before n10, and 9 before 10 whether they are held as numbers or as text.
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
    """The positions that sort the ids."""
    if arrays.is_numpy(ids):
        return np.argsort(ids)
    from pyarrow import compute

    return arrays.to_numpy(compute.sort_indices(_with_lengths(ids), sort_keys=_TEXT_ORDER))


def least_ids(ids: Ids, most: int) -> tuple[str, ...]:
    """The first few distinct ids in that order, as text."""
    if not len(ids):
        return ()
    if arrays.is_numpy(ids):
        leaders = matrices.by_rows(lambda some: distinct_values(some)[:most], ids)
        return tuple(map(str, distinct_values(np.concatenate(list(leaders)))[:most].tolist()))
    from pyarrow import compute

    distinct = compute.unique(ids)
    least = compute.select_k_unstable(_with_lengths(distinct), most, sort_keys=_TEXT_ORDER)
    return tuple(map(str, distinct.take(least).to_pylist()))


def _with_lengths(ids: Ids) -> Any:
    import pyarrow as pa
    from pyarrow import compute

    text = arrays.to_text(ids)
    return pa.Table.from_arrays([compute.binary_length(text), text], ["length", "id"])
