"""Edge keys: a pair of distinct nodes and the directions between them, packed into an int64.

    smaller node << 32 | larger node << 2 | direction bits

FORWARD means that a row ran from the smaller node to the larger one, BACKWARD the reverse.
"""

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
