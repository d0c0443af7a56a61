"""Two sums packed into one number, so that one scattered update adds to both.

An update at a random index waits for memory, and costs about the same for a pair as for a single
number. Counts lie in the halves of an int64, and weights in the parts of a complex number. Pairs
may be added, subtracted and multiplied by a plain number; each acts on both members alike.

>>> sums = np.zeros(2, COUNTS)
>>> add_pairs(sums, np.array([0, 1, 0]), join(np.array([1, 2, 3]), np.array([10, 20, 30]), COUNTS))
>>> [member.tolist() for member in split(sums)]
[[4, 2], [40, 20]]
"""

from typing import Any

import numpy as np

from graphaudit.kernels.types import Array

COUNTS = np.dtype(np.int64)  # two whole numbers, each from 0 to MAX_COUNT
WEIGHTS = np.dtype(np.complex128)  # two floats
MAX_COUNT = 2**31 - 1

_HALF_BITS = 32
_LOW_HALF = 2**_HALF_BITS - 1


def join(first: Array, second: Array, dtype: np.dtype[Any]) -> Array:
    """Pack the pairs (first[i], second[i]) into one array of COUNTS or WEIGHTS."""
    if dtype == COUNTS:
        pairs = np.left_shift(second, _HALF_BITS, dtype=COUNTS)
        pairs += first
    else:
        pairs = np.empty(len(first), WEIGHTS)
        pairs.real, pairs.imag = first, second
    return pairs


def twice(values: Array, dtype: np.dtype[Any]) -> Array:
    """Pack the pairs (values[i], values[i]), in one pass where `join` takes two."""
    pair_of_ones = join(np.ones(1, bool), np.ones(1, bool), dtype)[0]
    return values * pair_of_ones


def split(pairs: Array) -> tuple[Array, Array]:
    """Return the first and the second member of each pair. For WEIGHTS these are writable views."""
    if pairs.dtype == COUNTS:
        return pairs & _LOW_HALF, pairs >> _HALF_BITS
    return pairs.real, pairs.imag


def add_pairs(sums: Array, indices: Array, pairs: Array) -> None:
    """Add pairs[i] to sums[indices[i]] in place. An index may occur many times."""
    np.add.at(sums, indices, pairs)
