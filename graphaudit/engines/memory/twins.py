"""Twins, found by giving each set of neighbours a 64-bit signature."""

import numpy as np

from graphaudit import parallel
from graphaudit.build.hashing import scramble
from graphaudit.graph import (
    BACKWARD,
    BOTH,
    FORWARD,
    UNLABELLED,
    Array,
    Graph,
    distinct_values,
    reversed_bits,
    run_starts,
)
from graphaudit.summaries import EXAMPLES, TWIN_NEIGHBOURS, Twins

_KINDS = {"out": (FORWARD, BOTH), "in": (BACKWARD, BOTH), "undirected": (FORWARD, BACKWARD, BOTH)}


def find_twins(graph: Graph) -> list[Twins]:
    edges = graph.edges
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

    def of_kind(kind: str) -> Twins:
        signature, degree = (
            sum(a[way - 1 :: 3] for way in _KINDS[kind]) for a in (signatures, degrees)
        )
        nodes = np.flatnonzero(np.asarray(degree) >= TWIN_NEIGHBOURS)
        signature = np.asarray(signature).take(nodes)
        ordered = np.sort(signature)
        shared = distinct_values(ordered[1:][ordered[1:] == ordered[:-1]])
        group = shared.searchsorted(signature)
        twinned = np.append(shared, np.uint64(0)).take(group) == signature
        return _describe(graph, kind, nodes[twinned], group[twinned])

    undirected = graph.origin.directed is False
    return list(parallel.ordered_map(of_kind, ["undirected"] if undirected else _KINDS))


def _describe(graph: Graph, kind: str, nodes: Array, group: Array) -> Twins:
    largest = nodes[group == np.bincount(group, minlength=1).argmax()]
    count, labelled = len(nodes), graph.labels[nodes] != UNLABELLED
    nodes, group = nodes[labelled], group[labelled]
    sizes = np.bincount(group)
    cells = np.sort(group << 32 | graph.labels[nodes])
    starts = run_starts(cells)
    alike, size = np.diff(starts, append=len(cells)), sizes[cells[starts] >> 32]
    return Twins(
        neighbours=kind,
        nodes=count,
        compared=int(sizes[sizes > 1].sum()),
        groups=int((sizes > 1).sum()),
        agreement=float((alike * (alike - 1) / np.maximum(size - 1, 1)).sum()),
        examples=tuple(graph.names(largest[:EXAMPLES])),
        copyable=_copyable(graph, nodes, group),
    )


def _copyable(graph: Graph, nodes: Array, group: Array) -> tuple[int, int] | None:
    """In the first split: test nodes whose training twins' commonest label is their own."""
    if graph.splits is None:
        return None
    train, test = graph.splits.train[0], graph.splits.test[0]
    cells, votes = np.unique((group << 32 | graph.labels[nodes])[train[nodes]], return_counts=True)
    cells = cells[np.lexsort((-votes, cells >> 32))]
    answers = cells[run_starts(cells >> 32)]
    asked = (group << 32 | graph.labels[nodes])[test[nodes] & ~train[nodes]]
    return int(np.isin(asked, answers).sum()), int(test.sum())
