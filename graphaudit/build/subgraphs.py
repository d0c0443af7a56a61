"""Connected components, and the preparations that papers apply to some benchmarks."""

from dataclasses import replace

import numpy as np

from graphaudit import parallel
from graphaudit.build.edges import count_reciprocal
from graphaudit.graph import BOTH, UNLABELLED, Array, Edges, Graph, RowCounts
from graphaudit.readers import arrays


def _joined(first: Array, second: Array, count: int) -> Array:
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
    return _joined(*_crossing(tree, first, second), int(roots[-1])).take(tree)


def _crossing(part: Array, first: Array, second: Array) -> tuple[Array, Array]:
    first, second = part.take(first), part.take(second)
    at = np.flatnonzero(first != second)
    return first.take(at), second.take(at)


def components(edges: Edges, nodes: int) -> Array:
    """Each node's component, numbered from 0.

    A sample of the edges joins most nodes, so the second round sees only a few that cross.
    """
    step = len(edges) // (2 * nodes + 1) + 1
    found = _joined(*edges.pairs(slice(None, None, step)), nodes)
    if step == 1:
        return found
    blocks = parallel.blocks(len(edges))
    left = parallel.ordered_map(lambda block: _crossing(found, *edges.pairs(block)), blocks)
    first, second = map(np.concatenate, zip(*left, strict=True))
    return _joined(first, second, int(found.max()) + 1).take(found)


def subgraph(graph: Graph, keep: Array) -> Graph:
    """The nodes of a mask and the edges among them. The counts describe what is left."""
    old, kept, number = graph.edges, np.flatnonzero(keep), keep.cumsum() - 1

    def inside(block: slice) -> tuple[Array, Array]:
        low, high = old.pairs(block)
        stays = keep[low] & keep[high]
        return (number[low] << 32 | number[high] << 2 | old.keys[block] & BOTH)[stays], stays

    pieces = list(parallel.ordered_map(inside, parallel.blocks(len(old)) or [slice(0)]))
    keys, stays = map(np.concatenate, zip(*pieces, strict=True))
    looped = keep[old.loops]
    edges = Edges(
        keys=keys,
        weights=None if old.weights is None else old.weights[stays],
        loops=number[old.loops[looped]],
        loop_weights=None if old.loop_weights is None else old.loop_weights[looped],
    )
    reciprocal, loops, features = count_reciprocal(edges.keys), len(edges.loops), graph.features
    labels = graph.labels[kept]
    used = np.unique(labels[labels != UNLABELLED])
    return replace(
        graph,
        ids=arrays.take(graph.ids, kept),
        labels=np.where(labels < 0, labels, used.searchsorted(labels)).astype(labels.dtype),
        classes=tuple(graph.classes[at] for at in used) if graph.classes else (),
        edges=edges,
        counts=RowCounts(
            rows=len(edges) + reciprocal + loops,
            self_loops=loops,
            duplicate_rows=0,
            reciprocal_pairs=reciprocal,
        ),
        targets=None if graph.targets is None else graph.targets[kept],
        splits=graph.splits and graph.splits.map(lambda masks: masks[:, kept]),
        features=None if features is None else lambda: features()[kept],
    )


def labelled_largest_component(graph: Graph) -> Graph:
    graph = subgraph(graph, graph.labels != UNLABELLED)
    found = components(graph.edges, graph.nodes)
    return subgraph(graph, found == np.bincount(found, minlength=1).argmax())


def without_isolated_nodes(graph: Graph) -> Graph:
    linked = np.zeros(graph.nodes, bool)
    for block in parallel.blocks(len(graph.edges)):
        for end in graph.edges.pairs(block):
            linked[end] = True
    return subgraph(graph, linked)


PREPARATIONS = {
    "labelled-largest-component": labelled_largest_component,
    "no-isolated-nodes": without_isolated_nodes,
}
