"""Exact comparison of floats, whether they are stored in 32 or in 64 bits."""

import numpy as np

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array


def values_differ(before: Array, after: Array) -> Array:
    """Compare elementwise, with NaN equal to NaN."""
    return np.asarray((before != after) & ~(np.isnan(before) & np.isnan(after)))


def numbers_differ(before: Array, after: Array) -> Array:
    """Compare exactly, except that a 32-bit float equals the decimal that it is printed as."""
    differs = values_differ(before, after)
    if not differs.any():
        return differs
    old, new = before[differs].astype(np.float64), after[differs].astype(np.float64)
    differs[differs] = as_stored_float32(old) != as_stored_float32(new)
    return differs


def as_stored_float32(numbers: Array) -> Array:
    """Replace each number that is how a 32-bit float is printed, such as 0.1, by that float."""
    with np.errstate(over="ignore"):
        nearest = numbers.astype(np.float32)
    printed = arrays.to_numpy(arrays.to_text(nearest).cast("float64"))
    return np.where(printed == numbers, nearest, numbers)
