"""The preparations that papers apply to some benchmarks."""

from dataclasses import replace

import numpy as np

from graphaudit.build.edges import count_reciprocal
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.components import components
from graphaudit.kernels.keys import renumbered
from graphaudit.kernels.types import Array
from graphaudit.model.graph import UNLABELLED, Edges, Graph, RowCounts


def subgraph(graph: Graph, keep: Array) -> Graph:
    """The nodes of a mask and the edges among them. The counts describe what is left."""
    old, kept, number = graph.edges, np.flatnonzero(keep), keep.cumsum() - 1

    def inside(block: slice) -> tuple[Array, Array]:
        low, high = old.pairs(block)
        stays = keep[low] & keep[high]
        return renumbered(old.keys[block], number[low], number[high])[stays], stays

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
        spellings=graph.spellings and tuple(graph.spellings[at] for at in used),
        label_rows=None,
        edges=edges,
        counts=RowCounts(
            rows=len(edges) + reciprocal + loops,
            self_loops=loops,
            duplicate_rows=0,
            reciprocal_pairs=reciprocal,
        ),
        targets=None if graph.targets is None else graph.targets[kept],
        splits=graph.splits and graph.splits.map(lambda masks: masks[:, kept]),
        features=None if features is None else features.of_nodes(kept),
    )


def labelled_largest_component(graph: Graph) -> Graph:
    graph = subgraph(graph, graph.labels != UNLABELLED)
    found = components(graph.edges.keys, graph.nodes)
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
