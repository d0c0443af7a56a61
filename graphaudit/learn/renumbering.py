"""The same graph with its nodes numbered in another order."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import BOTH, FORWARD, pack, reversed_bits, unpack
from graphaudit.kernels.runs import pair_keys, split_keys
from graphaudit.kernels.types import Array
from graphaudit.model.graph import DatedRows, Edges, Graph, Memberships, Relation


def inverse(order: Array) -> Array:
    """The inverse of a permutation: each item's position in `order`."""
    positions = np.empty(len(order), np.int64)
    positions[order] = np.arange(len(order))
    return positions


def renumbered(graph: Graph, order: Array) -> Graph:
    """The graph whose node `i` is node `order[i]` of this one."""
    numbers = inverse(order)
    edges, shared, dated = _links(graph, numbers)
    relations = {}
    for name, relation in graph.relations.items():
        links = zip(("edges", "shared", "dated"), _links(relation, numbers), strict=True)
        relations[name] = structs.replace(relation, **dict(links))
    sets, times = graph.label_sets, graph.times
    return replace(
        graph,
        ids=arrays.take(graph.ids, order),
        labels=graph.labels[order],
        targets=None if graph.targets is None else graph.targets[order],
        label_sets=sets and structs.replace(sets, words=sets.words[order]),
        label_rows=None if graph.label_rows is None else numbers[graph.label_rows],
        splits=graph.splits and graph.splits.map(lambda masks: masks[:, order]),
        features=graph.features and graph.features.of_nodes(order),
        times=times and structs.replace(times, values=times.values[order]),
        edges=edges,
        shared=shared,
        dated=dated,
        relations=relations,
    )


def _links(
    linked: Graph | Relation, numbers: Array
) -> tuple[Edges, Memberships | None, DatedRows | None]:
    edges, dated = _edges(linked.edges, numbers), linked.dated
    if linked.shared is None:
        return edges, None, dated and structs.replace(dated, keys=_edge_keys(dated.keys, numbers))

    def moved(keys: Array) -> Array:
        shared_nodes, members = split_keys(keys)
        return pair_keys(shared_nodes, numbers[members])

    keys, repeated = np.sort(moved(linked.shared.keys)), moved(linked.shared.repeated)
    shared = structs.replace(linked.shared, keys=keys, repeated=repeated)
    return edges, shared, dated and structs.replace(dated, keys=moved(dated.keys))


def _edges(edges: Edges, numbers: Array) -> Edges:
    keys, weights = _edge_keys(edges.keys, numbers), edges.weights
    if weights is None:
        parallel.sort(keys)
    else:
        is_swapped = np.greater(*(numbers[end] for end in edges.pairs()))
        weights = np.where(is_swapped[:, None], weights[:, ::-1], weights)
        weights = weights[parallel.sort_with_order(keys)]
    loops = numbers[edges.loops]
    loop_order = loops.argsort()
    return Edges(
        keys=keys,
        weights=weights,
        loops=loops[loop_order],
        loop_weights=None if edges.loop_weights is None else edges.loop_weights[loop_order],
        repeated=_edge_keys(edges.repeated, numbers),
        self_pairs=None if edges.self_pairs is None else np.sort(numbers[edges.self_pairs]),
    )


def _edge_keys(keys: Array, numbers: Array) -> Array:
    """Keys of `kernels.keys` under new node numbers. A self-loop's key is negative."""
    moved = np.empty(len(keys), np.int64)

    def move(block: slice) -> None:
        old = keys[block]
        first, second = (numbers[np.where(old < 0, ~old, end)] for end in unpack(old))
        directions = np.where(first < second, old & BOTH, reversed_bits(old & BOTH))
        pairs = pack(np.minimum(first, second), np.maximum(first, second)) - FORWARD
        moved[block] = np.where(old < 0, ~first, pairs | directions)

    parallel.for_each(move, parallel.blocks(len(keys)))
    return moved
