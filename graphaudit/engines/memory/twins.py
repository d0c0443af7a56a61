"""Twins, found by giving each set of neighbours a 64-bit signature."""

from collections.abc import Iterable

import numpy as np

from graphaudit import budget
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import scramble
from graphaudit.kernels.keys import BACKWARD, BOTH, FORWARD, reversed_bits
from graphaudit.kernels.runs import distinct_values, pair_keys, split_keys
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import TWIN_HABIT, TWIN_NEIGHBOURS, TWIN_ODDS, Twins
from graphaudit.model.targets import UNLABELLED

_KINDS = {"out": (FORWARD, BOTH), "in": (BACKWARD, BOTH), "undirected": (FORWARD, BACKWARD, BOTH)}


def find_twins(graph: Graph, least: float = 0) -> list[Twins]:
    """For each kind of neighbour under which more than `least` labelled nodes have a twin."""
    edges, labels = graph.edges, graph.target.strata()
    # For each node and each value of the direction bits: its neighbours' summed hashes and count.
    signatures, degrees = np.zeros(3 * graph.nodes, np.uint64), np.zeros(3 * graph.nodes, np.int32)

    def hashed(block: slice) -> list[tuple[Array, Array]]:
        low, high = edges.pairs(block)
        bits = edges.keys[block].astype(np.int8) & BOTH
        ends = (low, high, bits - 1), (high, low, reversed_bits(bits) - 1)
        return [(3 * at + way, scramble((to + 1).view(np.uint64))) for at, to, way in ends]

    for updates in parallel.ordered_map(hashed, parallel.blocks(len(edges))):
        for at, hashes in updates:
            np.add.at(signatures, at, hashes)
            np.add.at(degrees, at, np.int32(1))

    def of_kind(kind: str) -> tuple[Array, Array] | None:
        signature, degree = (
            np.asarray(sum(a[way - 1 :: 3] for way in _KINDS[kind])) for a in (signatures, degrees)
        )
        nodes = np.flatnonzero((degree >= TWIN_NEIGHBOURS) & (labels != UNLABELLED))
        signature = signature.take(nodes)
        ordered = np.sort(signature)
        shared = distinct_values(ordered[1:][ordered[1:] == ordered[:-1]])
        group = shared.searchsorted(signature)
        twinned = np.append(shared, np.uint64(0)).take(group) == signature
        if np.count_nonzero(twinned) <= least:
            return None
        return nodes[twinned], group[twinned]

    kinds = ["undirected"] if graph.origin.directed is False else _KINDS
    found = dict(zip(kinds, parallel.ordered_map(of_kind, kinds), strict=True))
    return [_describe(graph, labels, kind, *twins) for kind, twins in found.items() if twins]


def _describe(graph: Graph, labels: Array, kind: str, nodes: Array, group: Array) -> Twins:
    """A cell is the twins of one group and one class."""
    sizes = np.bincount(labels[labels != UNLABELLED])
    _, first, cell, alike = np.unique(
        pair_keys(group, labels[nodes]), return_index=True, return_inverse=True, return_counts=True
    )
    unlikely = _is_unlikely(graph, labels, kind, nodes[first], alike, sizes[labels[nodes[first]]])
    others = np.bincount(group)[group[first]] - 1
    counted = unlikely & (alike > 1)
    members = np.flatnonzero(counted[cell])
    crossing, copyable = _across_splits(graph, labels, nodes[members], cell[members])
    return Twins(
        neighbours=kind,
        nodes=len(members),
        compared=int(alike[unlikely].sum()),
        agreement=float((alike * (alike - 1) / others)[unlikely].sum()),
        chance=float(np.square(sizes / sizes.sum()).sum()),
        ids=arrays.take(graph.ids, nodes[members]),
        cells=cell[members],
        crossing=crossing,
        copyable=copyable,
    )


def _links(graph: Graph, kind: str, block: slice) -> tuple[Array, Array]:
    """Nodes, and a neighbour of each."""
    if kind == "undirected":
        return graph.edges.neighbours(block)
    source, target, _ = graph.edges.arcs(block)
    return (source, target) if kind == "out" else (target, source)


def _gathered(pieces: Iterable[Array], *, copies: int) -> Array:
    """As one array, while there is room for so many more."""
    found, size = [], 0
    for piece in pieces:
        found.append(piece)
        size += piece.nbytes
        budget.claim(copies * size, "Looking for twins")
    return np.concatenate(found)


def _is_unlikely(
    graph: Graph, labels: Array, kind: str, leaders: Array, twins: Array, size: Array
) -> Array:
    """For each cell, given one of its nodes, the number of its nodes, and that of its class."""
    cell_of, blocks = np.full(graph.nodes, -1), parallel.blocks(len(graph.edges))
    cell_of[leaders] = np.arange(len(leaders))

    def of_leaders(block: slice) -> Array:
        node, neighbour = _links(graph, kind, block)
        at = np.flatnonzero(cell_of.take(node) >= 0)
        return pair_keys(node.take(at), neighbour.take(at))

    node, neighbour = split_keys(_gathered(parallel.ordered_map(of_leaders, blocks), copies=10))
    is_wanted = np.zeros(graph.nodes, bool)
    is_wanted[neighbour] = True

    def class_and_neighbour(block: slice) -> Array:
        near, far = _links(graph, kind, block)
        at = np.flatnonzero(is_wanted.take(far))
        return pair_keys(far.take(at), labels.take(near.take(at)))  # negative if unlabelled

    linked = _gathered(parallel.ordered_map(class_and_neighbour, blocks), copies=1)
    parallel.sort(linked)
    wanted, cell = pair_keys(neighbour, labels[node]), cell_of[node]
    linkers = linked.searchsorted(wanted, "right") - linked.searchsorted(wanted)
    rest = size - twins
    log_chance = np.bincount(cell, np.log((linkers - twins[cell] + 0.5) / (rest[cell] + 1)))
    is_habit = twins >= TWIN_HABIT * np.maximum(rest, 1)
    return (rest * np.exp(log_chance) < TWIN_ODDS) & ~is_habit


def _across_splits(
    graph: Graph, labels: Array, nodes: Array, cell: Array
) -> tuple[bool, tuple[int, int] | None]:
    """Whether any cell lies in two parts, and the split where twins answer most test nodes."""
    if (splits := graph.splits) is None:
        return False, None
    crossing, copyable = False, []
    for masks in zip(splits.train, splits.validation, splits.test, strict=True):
        train, validation, test = (np.bincount(cell, mask[nodes]) for mask in masks)
        crossing |= bool((np.sign([train, validation, test]).sum(axis=0) > 1).any())
        asked = np.count_nonzero(masks[2] & (labels != UNLABELLED))
        copyable.append((int(test[train > 0].sum()), int(asked)))
    return crossing, max(copyable)
