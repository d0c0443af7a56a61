"""Connected components of an undirected graph, computed with whole-array operations."""

import numpy as np

from graphaudit.kernels import parallel
from graphaudit.kernels.keys import unpack
from graphaudit.kernels.types import Array


def edge_list_components(first: Array, second: Array, count: int) -> Array:
    """Return the component of each of `count` nodes, given the edges (first[i], second[i]).

    Each round hooks every node to its smallest neighbour and contracts the resulting trees. Whole-
    array steps overlap their cache misses, which SciPy's node-by-node search cannot.
    """
    nodes = np.arange(count, dtype=np.int32)
    if not len(first):
        return nodes
    parent = nodes.copy()
    np.minimum.at(parent, np.maximum(first, second), np.minimum(first, second, dtype=np.int32))
    while not np.array_equal(parent, grandparent := parent.take(parent)):
        parent = grandparent
    roots = np.cumsum(parent == nodes, dtype=np.int32)
    tree = roots.take(parent) - 1
    return edge_list_components(*_crossing(tree, first, second), int(roots[-1])).take(tree)


def _crossing(component: Array, first: Array, second: Array) -> tuple[Array, Array]:
    """Return the edges that join two different components, as pairs of component numbers."""
    first, second = component.take(first), component.take(second)
    crossing = np.flatnonzero(first != second)
    return first.take(crossing), second.take(crossing)


def components(keys: Array, nodes: int) -> Array:
    """Return each node's component, numbered from 0, given the edges as packed keys.

    A sample of about two edges per node connects most nodes, so the second pass has to merge along
    only the few edges that still join two components.
    """
    step = len(keys) // (2 * nodes + 1) + 1
    component = edge_list_components(*unpack(keys[::step]), nodes)
    if step == 1:
        return component
    blocks = parallel.blocks(len(keys))
    remaining = parallel.ordered_map(
        lambda block: _crossing(component, *unpack(keys[block])), blocks
    )
    first, second = map(np.concatenate, zip(*remaining, strict=True))
    return edge_list_components(first, second, int(component.max()) + 1).take(component)
