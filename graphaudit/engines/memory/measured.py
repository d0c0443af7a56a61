"""The labelled part of a graph, which is all that the homophily measures count."""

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
    """Return the number of nodes in each class, among all nodes or those in the mask `where`."""
    labels = graph.labels if where is None else graph.labels[where]
    # Without classes, all the labelled nodes count as one class.
    count = len(graph.classes) if isinstance(graph.target, Classification) else 1
    return np.bincount(labels[labels != UNLABELLED], minlength=count)


class Measured(Struct, frozen=True, eq=False):
    """A view of the edges whose endpoints both have a label."""

    graph: Graph
    labelled: Array | None  # the mask of the labelled nodes; None if all are labelled

    @classmethod
    def of_labelled(cls, graph: Graph) -> "Measured":
        """Return the view of the edges among a graph's labelled nodes."""
        labelled = graph.target.labelled
        return cls(graph, None if labelled.all() else labelled)

    @classmethod
    def unweighted(cls, graph: Graph) -> "Measured":
        """Return a view of all the edges, without their weights and whatever the labels."""
        return cls(replace(graph, links=replace(graph.edges, weights=None)), None)

    @property
    def blocks(self) -> list[slice]:
        return parallel.blocks(len(self.graph.edges))

    def block(self, block: slice | Array) -> tuple[Array, Array, Array | None]:
        """Return the endpoints and weights of the measured edges within a block of keys."""
        low, high = self.graph.edges.pairs(block)
        weights = self.graph.edges.pair_weights(block)
        if self.labelled is None:
            return low, high, weights
        kept = np.flatnonzero(self.labelled.take(low) & self.labelled.take(high))
        return low.take(kept), high.take(kept), None if weights is None else weights.take(kept)

    def degrees(self) -> tuple[Array, int, float]:
        """Return each node's degree, the number of edges, and the sum of their squared weights."""
        graph = self.graph
        weighted = graph.edges.weights is not None
        if self.labelled is None and not weighted:
            return _unweighted_degrees(graph), len(graph.edges), len(graph.edges)
        degrees: Array = np.zeros(graph.nodes, np.float64 if weighted else np.int32)
        edges, squares = 0, 0.0
        for low, high, weights in parallel.ordered_map(self.block, self.blocks):
            for endpoints in (low, high):
                np.add.at(degrees, endpoints, np.int32(1) if weights is None else weights)
            edges += len(high)
            squares += len(high) if weights is None else float(np.square(weights).sum())
        return degrees, edges, squares


def _unweighted_degrees(graph: Graph) -> Array:
    """Return each node's degree over all edges, ignoring weights.

    One thread counts the smaller endpoints and another the larger. `np.add.at` holds the GIL, so
    the thread that does not use it works in a few large steps.
    """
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
