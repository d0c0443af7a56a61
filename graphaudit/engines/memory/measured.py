"""The nodes and edges that measures count: those with labels."""

from dataclasses import replace

import numpy as np
from msgspec import Struct

from graphaudit.kernels import parallel
from graphaudit.kernels.keys import high_nodes, low_nodes
from graphaudit.kernels.runs import run_starts
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.targets import UNLABELLED, Classification


def class_sizes(graph: Graph, where: Array | None = None) -> Array:
    labels = graph.labels if where is None else graph.labels[where]
    # Without classes, all the labelled nodes count as one class.
    count = len(graph.classes) if isinstance(graph.target, Classification) else 1
    return np.bincount(labels[labels != UNLABELLED], minlength=count)


class Measured(Struct, frozen=True, eq=False):
    """The edges whose ends both have a label."""

    graph: Graph
    labelled: Array | None  # None if every node is

    @classmethod
    def of(cls, graph: Graph) -> "Measured":
        labelled = graph.target.labelled
        return cls(graph, None if labelled.all() else labelled)

    @classmethod
    def plain(cls, graph: Graph) -> "Measured":
        """All the edges, unweighted."""
        return cls(replace(graph, links=replace(graph.edges, weights=None)), None)

    @property
    def blocks(self) -> list[slice]:
        return parallel.blocks(len(self.graph.edges))

    def block(self, block: slice | Array) -> tuple[Array, Array, Array | None]:
        low, high = self.graph.edges.pairs(block)
        weights = self.graph.edges.pair_weights(block)
        if self.labelled is None:
            return low, high, weights
        at = np.flatnonzero(self.labelled.take(low) & self.labelled.take(high))
        return low.take(at), high.take(at), None if weights is None else weights.take(at)

    def degrees(self) -> tuple[Array, int, float]:
        """Each node's degree, the number of edges, and the sum of their squared weights."""
        graph = self.graph
        weighted = graph.edges.weights is not None
        if self.labelled is None and not weighted:
            return _whole_degrees(graph), len(graph.edges), len(graph.edges)
        degrees: Array = np.zeros(graph.nodes, np.float64 if weighted else np.int32)
        edges, squares = 0, 0.0
        for low, high, weights in parallel.ordered_map(self.block, self.blocks):
            for end in (low, high):
                np.add.at(degrees, end, np.int32(1) if weights is None else weights)
            edges += len(high)
            squares += len(high) if weights is None else float(np.square(weights).sum())
        return degrees, edges, squares


def _whole_degrees(graph: Graph) -> Array:
    """One thread for each end. `add.at` holds the GIL, so the other works in few, large steps."""
    keys = graph.edges.keys
    as_low, as_high = (np.zeros(graph.nodes, np.int32) for _ in range(2))

    def count_low() -> None:
        for block in parallel.blocks(len(keys), 16 * parallel.BLOCK):
            low = low_nodes(keys[block])
            starts = run_starts(low)
            as_low[low.take(starts)] += np.diff(starts, append=len(low))

    def count_high() -> None:
        for block in parallel.blocks(len(keys)):
            np.add.at(as_high, high_nodes(keys[block]), np.int32(1))

    if len(keys) > parallel.BLOCK:
        parallel.for_each(lambda count: count(), (count_low, count_high))
    else:  # starting threads would take longer
        count_low()
        count_high()
    as_low += as_high
    return as_low
