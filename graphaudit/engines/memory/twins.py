"""The search for twins: labelled nodes that have exactly the same neighbours.

A set of neighbours is identified by the 64-bit sum of their hashes. `Twins` describes which twins
count.
"""

from collections.abc import Iterable

import numpy as np

from graphaudit import budget, footprint
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import scramble
from graphaudit.kernels.keys import BACKWARD, BOTH, FORWARD, reversed_bits
from graphaudit.kernels.runs import distinct_values, pair_keys, split_keys
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import (
    TWIN_EXPECTED_COUNT,
    TWIN_NEIGHBOURS,
    TWIN_TYPICAL_RATIO,
    Twins,
)
from graphaudit.model.targets import UNLABELLED

# The direction bits that make an edge lead to each sort of neighbour.
_DIRECTION_BITS = {
    "out": (FORWARD, BOTH),
    "in": (BACKWARD, BOTH),
    "undirected": (FORWARD, BACKWARD, BOTH),
}


def find_twins(graph: Graph, least: float = 0) -> list[Twins]:
    """Return the twins by out-, in- and undirected neighbours.

    A direction is left out unless more than `least` labelled nodes have a twin in it.
    """
    edges, labels = graph.edges, graph.target.strata()
    # For each node and each value of the direction bits: its neighbours' summed hashes and count.
    signatures, degrees = np.zeros(3 * graph.nodes, np.uint64), np.zeros(3 * graph.nodes, np.int32)

    def hash_neighbours(block: slice) -> list[tuple[Array, Array]]:
        """Return the entries of `signatures` that a block of edges adds to, and the hashes."""
        low, high = edges.pairs(block)
        bits = edges.keys[block].astype(np.int8) & BOTH
        sides = (low, high, bits - 1), (high, low, reversed_bits(bits) - 1)
        return [
            (3 * node + edge_bits, scramble((neighbour + 1).view(np.uint64)))
            for node, neighbour, edge_bits in sides
        ]

    for updates in parallel.ordered_map(hash_neighbours, parallel.blocks(len(edges))):
        for entries, hashes in updates:
            np.add.at(signatures, entries, hashes)
            np.add.at(degrees, entries, np.int32(1))

    def group_twins(direction: str) -> tuple[Array, Array] | None:
        """Return the nodes that have a twin and the group of each, or None if they are few."""
        signature, degree = (
            np.asarray(sum(sums[edge_bits - 1 :: 3] for edge_bits in _DIRECTION_BITS[direction]))
            for sums in (signatures, degrees)
        )
        nodes = np.flatnonzero((degree >= TWIN_NEIGHBOURS) & (labels != UNLABELLED))
        signature = signature.take(nodes)
        ordered = np.sort(signature)
        repeated = distinct_values(ordered[1:][ordered[1:] == ordered[:-1]])
        group = repeated.searchsorted(signature)
        twinned = np.append(repeated, np.uint64(0)).take(group) == signature
        if np.count_nonzero(twinned) <= least:
            return None
        return nodes[twinned], group[twinned]

    directions = ["undirected"] if graph.origin.directed is False else _DIRECTION_BITS
    by_direction = dict(zip(directions, parallel.ordered_map(group_twins, directions), strict=True))
    return [
        _summarise_twins(graph, labels, direction, *twins)
        for direction, twins in by_direction.items()
        if twins
    ]


def _summarise_twins(
    graph: Graph, labels: Array, direction: str, nodes: Array, group: Array
) -> Twins:
    """Summarise the twins, given the group of each. A cell is one group's nodes of one class."""
    sizes = np.bincount(labels[labels != UNLABELLED])
    _, first, cell, alike = np.unique(
        pair_keys(group, labels[nodes]), return_index=True, return_inverse=True, return_counts=True
    )
    unlikely = _is_unlikely(
        graph, labels, direction, nodes[first], alike, sizes[labels[nodes[first]]]
    )
    others = np.bincount(group)[group[first]] - 1
    counted = unlikely & (alike > 1)
    members = np.flatnonzero(counted[cell])
    crossing, training_twin_leak = _across_splits(graph, labels, nodes[members], cell[members])
    return Twins(
        neighbours=direction,
        nodes=len(members),
        compared=int(alike[unlikely].sum()),
        agreement=float((alike * (alike - 1) / others)[unlikely].sum()),
        chance=float(np.square(sizes / sizes.sum()).sum()),
        ids=arrays.take(graph.ids, nodes[members]),
        cells=cell[members],
        crossing=crossing,
        training_twin_leak=training_twin_leak,
    )


def _neighbour_pairs(graph: Graph, direction: str, block: slice) -> tuple[Array, Array]:
    """Return the pairs of a node and a neighbour in one direction, from a block of edges."""
    if direction == "undirected":
        return graph.edges.neighbours(block)
    source, target, _ = graph.edges.arcs(block)
    return (source, target) if direction == "out" else (target, source)


def _concatenate_within_limit(pieces: Iterable[Array], *, copies: int) -> Array:
    """Concatenate arrays, checking that `copies` copies of the result fit the memory limit."""
    gathered, size = [], 0
    for piece in pieces:
        gathered.append(piece)
        size += piece.nbytes
        budget.claim(copies * size, "Looking for twins")
    return np.concatenate(gathered)


def _is_unlikely(
    graph: Graph,
    labels: Array,
    direction: str,
    examples: Array,
    cell_sizes: Array,
    class_sizes: Array,
) -> Array:
    """Return whether each cell's set of neighbours is unlikely for its class (see `Twins`).

    For each cell, `examples` has one of its nodes, `cell_sizes` its size, and `class_sizes` the
    size of its class.
    """
    cell_of, blocks = np.full(graph.nodes, -1), parallel.blocks(len(graph.edges))
    cell_of[examples] = np.arange(len(examples))

    def neighbours_of_examples(block: slice) -> Array:
        node, neighbour = _neighbour_pairs(graph, direction, block)
        kept = np.flatnonzero(cell_of.take(node) >= 0)
        return pair_keys(node.take(kept), neighbour.take(kept))

    node, neighbour = split_keys(
        _concatenate_within_limit(
            parallel.ordered_map(neighbours_of_examples, blocks),
            copies=footprint.TWIN_NEIGHBOUR_COPIES,
        )
    )
    is_wanted = np.zeros(graph.nodes, bool)
    is_wanted[neighbour] = True

    def class_and_neighbour(block: slice) -> Array:
        nodes, neighbours = _neighbour_pairs(graph, direction, block)
        kept = np.flatnonzero(is_wanted.take(neighbours))
        return pair_keys(
            neighbours.take(kept), labels.take(nodes.take(kept))
        )  # negative if unlabelled

    linked = _concatenate_within_limit(parallel.ordered_map(class_and_neighbour, blocks), copies=1)
    parallel.sort(linked)
    wanted, cell = pair_keys(neighbour, labels[node]), cell_of[node]
    linkers = linked.searchsorted(wanted, "right") - linked.searchsorted(wanted)
    rest = class_sizes - cell_sizes
    log_chance = np.bincount(cell, np.log((linkers - cell_sizes[cell] + 0.5) / (rest[cell] + 1)))
    is_typical_of_class = cell_sizes >= TWIN_TYPICAL_RATIO * np.maximum(rest, 1)
    return (rest * np.exp(log_chance) < TWIN_EXPECTED_COUNT) & ~is_typical_of_class


def _across_splits(
    graph: Graph, labels: Array, nodes: Array, cell: Array
) -> tuple[bool, tuple[int, int] | None]:
    """Return whether a cell lies in two parts of any split, and the worst split's leak.

    The leak is the number of test nodes with a same-label twin in the training set, and the number
    of labelled test nodes.
    """
    if (splits := graph.splits) is None:
        return False, None
    crossing, leaks = False, []
    for masks in zip(splits.train, splits.validation, splits.test, strict=True):
        train, validation, test = (np.bincount(cell, mask[nodes]) for mask in masks)
        crossing |= bool((np.sign([train, validation, test]).sum(axis=0) > 1).any())
        tested = np.count_nonzero(masks[2] & (labels != UNLABELLED))
        leaks.append((int(test[train > 0].sum()), int(tested)))
    return crossing, max(leaks)
