"""A pair of distinct nodes and the directions between them, as one 64-bit key:

    smaller node << 32 | larger node << 2 | direction bits

FORWARD means that a row ran from the smaller node to the larger one, BACKWARD the reverse.
"""

import numpy as np

from graphaudit.kernels.types import Array, Sparse

FORWARD, BACKWARD = 1, 2
BOTH = FORWARD | BACKWARD
NODE_MASK = 2**30 - 1


def pack(source: Array, target: Array, out: Array | None = None) -> Array:
    """One key per row. A self-loop gets a negative key, so loops sort to the front."""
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
    """The keys' directions between other nodes, where still low < high."""
    return low << 32 | high << 2 | keys & BOTH


def without_directions(keys: Array) -> Array:
    """Equal for all the rows between two nodes."""
    return keys & ~BOTH


def reversed_bits(bits: Array) -> Array:
    """Direction bits as the other node sees them."""
    forward, backward = bits & FORWARD, bits & BACKWARD
    return (forward << 1) | (backward >> 1)


def first_keys(low: Array) -> Array:
    """For each node, a key below all those that have it as the smaller node."""
    return low << 32


def low_nodes(keys: Array) -> Array:
    return keys >> 32


def high_nodes(keys: Array) -> Array:
    nodes = keys >> 2
    nodes &= NODE_MASK
    return nodes


def unpack(keys: Array) -> tuple[Array, Array]:
    return low_nodes(keys), high_nodes(keys)


def upper_matrix(keys: Array, nodes: int) -> Sparse:
    """Ones in the smaller node's row and the larger one's column, from sorted, unique keys."""
    from scipy import sparse

    small = np.int32 if len(keys) < 2**31 else np.int64
    starts = keys.searchsorted(first_keys(np.arange(nodes + 1))).astype(small)
    columns = high_nodes(keys).astype(small)
    return sparse.csr_array((np.ones(len(keys), np.float32), columns, starts), (nodes, nodes))
