"""Concatenate and filter Arrow columns of any type, without changing a value."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Arrow, Column


def as_arrow(column: Column) -> Arrow:
    """Convert a column to Arrow, keeping its dtype. The rows of a matrix become lists."""
    import pyarrow as pa

    if not arrays.is_numpy(column):
        return column
    if column.ndim > 1:
        return pa.FixedSizeListArray.from_arrays(as_arrow(column.ravel()), column[0].size)
    if column.dtype.kind in "MmS":
        return pa.array(column)
    return arrays.to_arrow(arrays.plain(column))


def concatenate_cells(pieces: Sequence[Arrow]) -> Arrow:
    """Concatenate pieces into one chunked array, which is a union if they have no common type."""
    import pyarrow as pa

    chunks = [chunk for piece in pieces for chunk in getattr(piece, "chunks", [piece])]
    types = list(dict.fromkeys(piece.type for piece in pieces if piece.type != pa.null()))
    if (common := _common_type(types)) is not None:
        return pa.chunked_array(
            [chunk if chunk.type == common else chunk.cast(common) for chunk in chunks], common
        )
    chunks = [chunk.cast(types[0]) if chunk.type == pa.null() else chunk for chunk in chunks]
    codes = np.repeat([types.index(chunk.type) for chunk in chunks], list(map(len, chunks)))
    members = {
        str(dtype): arrays.contiguous(
            pa.chunked_array([chunk for chunk in chunks if chunk.type == dtype], dtype)
        )
        for dtype in types
    }
    return pa.chunked_array([union(codes, members)])


def _common_type(types: Sequence[Any]) -> Any:
    """Return the widest of the types if they differ only in width, and otherwise None."""
    import pyarrow as pa

    if len(types) <= 1:
        return types[0] if types else pa.null()
    if all(str(dtype) in ("string", "large_string") for dtype in types):
        return pa.large_string()
    families = (pa.types.is_signed_integer, pa.types.is_unsigned_integer, pa.types.is_floating)
    if any(all(map(is_in_family, types)) for is_in_family in families):
        return max(types, key=lambda dtype: dtype.bit_width)
    return None


def union(codes: Array, members: Mapping[str, Arrow]) -> Arrow:
    """Return a dense union whose row `i` takes the next unused value of member `codes[i]`."""
    import pyarrow as pa

    offsets = np.zeros(len(codes), np.int32)
    for code, member in enumerate(members.values()):
        offsets[codes == code] = np.arange(len(member))
    return pa.UnionArray.from_dense(
        arrays.to_arrow(codes.astype(np.int8)),
        arrays.to_arrow(offsets),
        list(members.values()),
        list(members),
    )


def where(column: Arrow, mask: Array) -> Arrow:
    """Return the cells of the column where the mask is true."""
    import pyarrow as pa

    if mask.all():
        return column
    try:
        return column.filter(arrays.to_arrow(mask))
    except pa.ArrowNotImplementedError:  # Arrow cannot filter some layouts, but it slices them all
        runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
        return concatenate_cells(
            [column[:0], *(column[start:stop] for start, stop in runs.tolist())]
        )
