"""The class-by-class summary, in two passes: degrees, then edge ends."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphaudit import parallel, progress
from graphaudit.graph import UNLABELLED, Array, Graph, run_starts
from graphaudit.summaries import Summary

_DENSE_CELLS = 1 << 20


def class_sizes(graph: Graph, where: Array | None = None) -> Array:
    labels = graph.labels if where is None else graph.labels[where]
    count = len(graph.classes) or int(graph.targets is not None)
    return np.bincount(labels[labels != UNLABELLED], minlength=count)


@dataclass(frozen=True, eq=False)
class Measured:
    """The edges whose ends both have a label."""

    graph: Graph
    labelled: Array | None  # None if every node is

    @classmethod
    def of(cls, graph: Graph) -> "Measured":
        labelled = graph.labels != UNLABELLED
        return cls(graph, None if labelled.all() else labelled)

    @classmethod
    def plain(cls, graph: Graph) -> "Measured":
        """All the edges, unweighted."""
        return cls(replace(graph, edges=replace(graph.edges, weights=None)), None)

    @property
    def blocks(self) -> list[slice]:
        return parallel.blocks(len(self.graph.edges))

    def block(self, block: slice) -> tuple[Array, Array, Array | None]:
        low, high = self.graph.edges.pairs(block)
        weights = self.graph.edges.pair_weights(block)
        if self.labelled is None:
            return low, high, weights
        at = np.flatnonzero(self.labelled.take(low) & self.labelled.take(high))
        return low.take(at), high.take(at), None if weights is None else weights.take(at)

    def degrees(self) -> tuple[Array, int, float]:
        """Each node's degree, the number of edges, and the sum of their squared weights."""
        weighted = self.graph.edges.weights is not None
        degrees: Array = np.zeros(self.graph.nodes, np.float64 if weighted else np.int32)

        def count(block: slice) -> tuple[Array, Array, Array, Array | None]:
            low, high, weights = self.block(block)
            starts = run_starts(low)  # sorted, so each run needs one update
            if weights is None:
                return low.take(starts), np.diff(starts, append=len(low)), high, None
            return low.take(starts), np.add.reduceat(weights, starts), high, weights

        edges, squares = 0, 0.0
        # Handing a block to another core costs more than unpacking it, but less than filtering it.
        each: Any = map if self.labelled is None else parallel.ordered_map
        for nodes, sums, high, weights in each(count, self.blocks):
            degrees[nodes] += sums
            np.add.at(degrees, high, np.int32(1) if weights is None else weights)
            edges += len(high)
            squares += len(high) if weights is None else float(np.square(weights).sum())
        return degrees, edges, squares


def summarise(graph: Graph) -> Summary:
    measured, sizes = Measured.of(graph), class_sizes(graph)
    classes, labels = len(sizes), graph.labels
    with progress.task("Counting degrees"):
        degrees, edges, squares = measured.degrees()
    dense = classes**2 <= max(_DENSE_CELLS, edges // 4)

    def cells_of(block: slice) -> list[Array]:
        """Each edge's cell, its weight, and that weight over the degree of either end."""
        low, high, weights = measured.block(block)
        cells = np.multiply(labels.take(low), classes, dtype=np.int64)
        cells += labels.take(high)
        shares = [(1.0 if weights is None else weights) / degrees.take(end) for end in (low, high)]
        if classes**2 <= len(cells) // 2:
            sums = (np.bincount(cells, values, classes**2) for values in (weights, *shares))
            return [np.arange(classes**2), *(values.astype(np.float64) for values in sums)]
        return [cells, np.ones(len(cells)) if weights is None else weights, *shares]

    with progress.task("Counting edges between classes", len(measured.blocks)) as advance:

        def pieces() -> Iterator[list[Array]]:
            for piece in parallel.ordered_map(cells_of, measured.blocks):
                advance(1)
                yield piece

        first, second, ends, shares = (_dense if dense else _sparse)(pieces(), classes)
    targets = graph.targets
    return Summary(
        sizes=sizes,
        connected=class_sizes(graph, degrees > 0),
        first=first,
        second=second,
        ends=ends,
        shares=shares,
        measured_edges=edges,
        effective_edges=(ends.sum() / 2) ** 2 / squares if squares else float(edges),
        target_moments=None
        if targets is None
        else moments_across_edges(measured, degrees, targets),
    )


def _dense(pieces: Iterator[list[Array]], classes: int) -> tuple[Array, Array, Array, Array]:
    """Float64 counts are exact to 2**53."""
    tables = np.zeros((3, classes**2))
    for cells, *values in pieces:
        for table, value in zip(tables, values, strict=True):
            np.add.at(table, cells, value)
    weights, from_low, from_high = tables.reshape(3, classes, classes)
    ends, shares = weights + weights.T, from_low + from_high.T
    first, second = np.nonzero(ends)
    return first, second, ends[first, second], shares[first, second]


def _sparse(pieces: Iterator[list[Array]], classes: int) -> tuple[Array, Array, Array, Array]:
    def ordered(piece: list[Array]) -> list[Array]:
        """With the smaller class first, both directions of a pair fall in one cell."""
        cells, weights, near, far = piece
        first, second = np.divmod(cells, classes)
        turn = first > second
        turned = np.where(turn, second * classes + first, cells)
        return [turned, weights, np.where(turn, far, near), np.where(turn, near, far)]

    empty = [np.empty(0, np.int64), *np.empty((3, 0))]
    columns = zip(empty, *parallel.ordered_map(ordered, pieces), strict=True)
    cells, *values = map(np.concatenate, columns)
    order = parallel.sort_with_order(cells)
    starts = run_starts(cells)
    first, second = np.divmod(cells.take(starts), classes)
    weights, near, far = parallel.ordered_map(
        lambda v: np.add.reduceat(v.take(order), starts), values
    )
    apart = first != second
    return (
        np.concatenate([first, second[apart]]),
        np.concatenate([second, first[apart]]),
        np.concatenate([np.where(apart, weights, 2 * weights), weights[apart]]),
        np.concatenate([np.where(apart, near, near + far), far[apart]]),
    )


def moments_across_edges(measured: Measured, degrees: Array, values: Array) -> tuple[float, float]:
    """The covariance of a node value between an edge's two ends, and its variance, unscaled."""
    linked = values[degrees > 0]
    if not len(linked) or linked.min() == linked.max():
        return 0.0, 0.0
    values = np.where(degrees > 0, values, 0) / np.abs(linked).max()
    centred = values - np.average(values, weights=degrees)

    def products(block: slice) -> float:
        low, high, weights = measured.block(block)
        both = centred.take(low) * centred.take(high)
        return float((both if weights is None else both * weights).sum())

    covariance = 2 * sum(parallel.ordered_map(products, measured.blocks))
    return covariance, float((degrees * centred**2).sum())
