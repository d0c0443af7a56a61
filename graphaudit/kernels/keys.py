"""A pair of distinct nodes and the directions between them, as one 64-bit key:

    smaller node << 32 | larger node << 2 | direction bits

FORWARD means that a row ran from the smaller node to the larger one, BACKWARD the reverse.

Two sums kept in one number, so that one scattered update adds to both.

An update at a random place waits for memory, and costs about the same for a pair as for a single
number. Counts lie in the halves of an int64, and weights in the parts of a complex number. Pairs
may be added, subtracted and multiplied by a plain number; each acts on both members alike.

>>> sums = np.zeros(2, COUNTS)
>>> add_pairs(sums, np.array([0, 1, 0]), join(np.array([1, 2, 3]), np.array([10, 20, 30]), COUNTS))
>>> [member.tolist() for member in split(sums)]
[[4, 2], [40, 20]]
"""

from typing import Any, TypeAlias

import numpy as np

from graphaudit.kernels.types import Array, Sparse

FORWARD, BACKWARD = 1, 2
BOTH = FORWARD | BACKWARD
NODE_MASK = 2**30 - 1


def pack(source: Array, target: Array, out: Array | None = None) -> Array:
    """Return a key for each edge. A self-loop gets a negative key, so loops sort to the front."""
    keys = np.minimum(source, target, dtype=np.int64, out=out)
    keys <<= 30
    keys |= np.maximum(source, target)
    keys <<= 2
    # BACKWARD is FORWARD + 1, and adding is several times faster than `np.where`.
    keys += (source > target) + np.int8(FORWARD)
    loops = np.flatnonzero(source == target)
    keys[loops] = ~source.take(loops)
    return keys


def renumbered(keys: Array, low: Array, high: Array) -> Array:
    """Return keys with the same direction bits and new endpoints, which must have low < high."""
    return low << 32 | high << 2 | keys & BOTH


def without_directions(keys: Array) -> Array:
    """Clear the direction bits, so that all edges between two nodes have the same key."""
    return keys & ~BOTH


def reversed_bits(bits: Array) -> Array:
    """Swap FORWARD and BACKWARD, which gives the directions as seen from the larger node."""
    forward, backward = bits & FORWARD, bits & BACKWARD
    return (forward << 1) | (backward >> 1)


def first_keys(low: Array) -> Array:
    """Return, for each node, a lower bound of the keys whose smaller endpoint is that node."""
    return low << 32


def low_nodes(keys: Array) -> Array:
    """Return the smaller endpoint of each key."""
    return keys >> 32


def high_nodes(keys: Array) -> Array:
    """Return the larger endpoint of each key."""
    nodes = keys >> 2
    nodes &= NODE_MASK
    return nodes


def unpack(keys: Array) -> tuple[Array, Array]:
    """Return the smaller and the larger endpoint of each key."""
    return low_nodes(keys), high_nodes(keys)


def upper_matrix(keys: Array, nodes: int) -> Sparse:
    """Return the upper triangle of the binary adjacency matrix, given sorted, distinct keys."""
    from scipy import sparse

    index_type = np.int32 if len(keys) < 2**31 else np.int64
    starts = keys.searchsorted(first_keys(np.arange(nodes + 1))).astype(index_type)
    columns = high_nodes(keys).astype(index_type)
    return sparse.csr_array((np.ones(len(keys), np.float32), columns, starts), (nodes, nodes))


Kind: TypeAlias = np.dtype[Any]

COUNTS: Kind = np.dtype(np.int64)  # two whole numbers, each from 0 to MAX_COUNT
WEIGHTS: Kind = np.dtype(np.complex128)  # two floats
MAX_COUNT = 2**31 - 1

_HALF_BITS = 32
_LOW_HALF = 2**_HALF_BITS - 1


def join(first: Array, second: Array, dtype: Kind) -> Array:
    """Pack the pairs (first[i], second[i]) into one array of COUNTS or WEIGHTS."""
    if dtype == COUNTS:
        pairs = np.left_shift(second, _HALF_BITS, dtype=COUNTS)
        pairs += first
    else:
        pairs = np.empty(len(first), WEIGHTS)
        pairs.real, pairs.imag = first, second
    return pairs


def twice(values: Array, dtype: Kind) -> Array:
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
