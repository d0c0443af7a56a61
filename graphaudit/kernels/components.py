"""Connected components."""

import numpy as np

from graphaudit.kernels import parallel
from graphaudit.kernels.keys import unpack
from graphaudit.kernels.types import Array


def joined(first: Array, second: Array, count: int) -> Array:
    """Hook each node to its smallest neighbour, contract the trees, and repeat.

    Whole-array steps overlap their cache misses, which SciPy's node-by-node search cannot.
    """
    own = np.arange(count, dtype=np.int32)
    if not len(first):
        return own
    parent = own.copy()
    np.minimum.at(parent, np.maximum(first, second), np.minimum(first, second, dtype=np.int32))
    while not np.array_equal(parent, above := parent.take(parent)):
        parent = above
    roots = np.cumsum(parent == own, dtype=np.int32)
    tree = roots.take(parent) - 1
    return joined(*_crossing(tree, first, second), int(roots[-1])).take(tree)


def _crossing(part: Array, first: Array, second: Array) -> tuple[Array, Array]:
    first, second = part.take(first), part.take(second)
    at = np.flatnonzero(first != second)
    return first.take(at), second.take(at)


def components(keys: Array, nodes: int) -> Array:
    """Each node's component, numbered from 0.

    A sample of the edges joins most nodes, so the second round sees only a few that cross.
    """
    step = len(keys) // (2 * nodes + 1) + 1
    found = joined(*unpack(keys[::step]), nodes)
    if step == 1:
        return found
    blocks = parallel.blocks(len(keys))
    left = parallel.ordered_map(lambda block: _crossing(found, *unpack(keys[block])), blocks)
    first, second = map(np.concatenate, zip(*left, strict=True))
    return joined(first, second, int(found.max()) + 1).take(found)
