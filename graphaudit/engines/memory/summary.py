"""The class-by-class summary, in two passes: degrees, then edge ends."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from msgspec import Struct

from graphaudit import progress
from graphaudit.kernels import pairs, parallel
from graphaudit.kernels.keys import high_nodes, low_nodes, pack
from graphaudit.kernels.runs import run_starts
from graphaudit.kernels.types import Array
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.model.summaries import (
    CORE_NODES,
    CORE_SHARE,
    Summary,
    Wiring,
    core_cut,
    hubs_of,
    largest_hubs,
)

_DENSE_CELLS = 1 << 20


def class_sizes(graph: Graph, where: Array | None = None) -> Array:
    labels = graph.labels if where is None else graph.labels[where]
    count = len(graph.classes)
    if not count and (graph.targets is not None or graph.label_sets is not None):
        count = 1  # the nodes that have a quantity, or a set, count as one class
    return np.bincount(labels[labels != UNLABELLED], minlength=count)


class Measured(Struct, frozen=True, eq=False):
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


def summarise(graph: Graph, self_pairs: Array | None = None) -> Summary:
    """`self_pairs` are nodes that each get one more edge end, which leads to themselves."""
    measured, sizes = Measured.of(graph), class_sizes(graph)
    classes = len(sizes)
    with progress.task("Counting degrees"):
        degrees, edges, squares = measured.degrees()
    if self_pairs is not None:
        self_pairs = self_pairs[graph.labels[self_pairs] != UNLABELLED]
        degrees[self_pairs] += 1
    dense = classes**2 <= max(_DENSE_CELLS, edges // 4)
    look_up = _labels_and_degrees(graph.labels, degrees, classes)

    def cells_of(block: slice) -> list[Array]:
        """Each edge's cell, its weight, and the pair of that weight over either end's degree."""
        *ends, weights = measured.block(block)
        (first, low_degree), (second, high_degree) = map(look_up, ends)
        cells = np.multiply(first, classes, dtype=np.int64)
        cells += second
        shares = np.empty(len(cells), pairs.WEIGHTS)
        for share, degree in zip(pairs.split(shares), (low_degree, high_degree), strict=True):
            np.divide(1.0 if weights is None else weights, degree, out=share)
        if classes**2 > len(cells) // 2:
            return [cells, np.ones(len(cells)) if weights is None else weights, shares]
        # With few cells, each thread adds up its own block.
        cell_weights = np.bincount(cells, weights, classes**2).astype(np.float64)
        cell_shares = np.zeros(classes**2, pairs.WEIGHTS)
        pairs.add_pairs(cell_shares, cells, shares)
        return [np.arange(classes**2), cell_weights, cell_shares]

    blocks = parallel.blocks(len(graph.edges), 2 * parallel.BLOCK)
    with progress.task("Counting edges between classes", len(blocks)) as advance:

        def pieces() -> Iterator[list[Array]]:
            for piece in parallel.ordered_map(cells_of, blocks):
                advance(1)
                yield piece
            if self_pairs is not None:
                halves = np.empty(len(self_pairs), pairs.WEIGHTS)
                for half in pairs.split(halves):
                    half[:] = 0.5 / degrees[self_pairs]
                cells = graph.labels[self_pairs].astype(np.int64) * (classes + 1)
                yield [cells, np.full(len(cells), 0.5), halves]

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
        wiring=_wiring(graph, degrees, float(ends.sum()), squares, edges),
        target_moments=None
        if targets is None
        else moments_across_edges(measured, degrees, targets),
    )


def core_of(graph: Graph, degrees: Array, ends: float) -> Array:
    """The nodes of greatest degree, in the order of their ids as text."""
    is_small = np.count_nonzero(degrees) <= CORE_NODES
    core = np.flatnonzero(degrees > (0 if is_small else CORE_SHARE * ends))
    core = core[degrees[core] > core_cut(degrees[core])]
    return core[np.argsort(graph.names(core))]


def _wiring(graph: Graph, degrees: Array, ends: float, weight_squares: float, edges: int) -> Wiring:
    by_name = core_of(graph, degrees, ends)
    rank = by_name.argsort()
    core = by_name[rank]
    one, other = np.triu_indices(len(core), 1)
    keys, wanted = graph.edges.keys, pack(core[one], core[other])
    at = keys.searchsorted(wanted)
    found = keys.take(at, mode="clip")
    linked = np.flatnonzero((low_nodes(found) == core[one]) & (high_nodes(found) == core[other]))
    weights = graph.edges.weights
    return Wiring(
        weight_squares=weight_squares,
        degree_squares=float(np.einsum("i,i", degrees, degrees, dtype=np.float64)),
        degrees=degrees[by_name].astype(np.float64),
        low=rank[one[linked]],
        high=rank[other[linked]],
        weights=np.ones(len(linked)) if weights is None else weights[at[linked]].sum(axis=1),
        hubs=largest_hubs(hubs_of(graph.names(core), degrees[core], ends, edges)),
    )


def _labels_and_degrees(
    labels: Array, degrees: Array, classes: int
) -> Callable[[Array], tuple[Array, Array]]:
    """Looking up a node misses the cache, so both numbers share one entry where they fit."""
    bits = classes.bit_length()
    if degrees.dtype != np.int32 or int(degrees.max(initial=0)).bit_length() + bits > 31:
        return lambda nodes: (labels.take(nodes), degrees.take(nodes))
    both = degrees << bits
    both |= labels
    label_mask = (1 << bits) - 1

    def look_up(nodes: Array) -> tuple[Array, Array]:
        found = both.take(nodes)
        return found & label_mask, found >> bits

    return look_up


def _dense(pieces: Iterator[list[Array]], classes: int) -> tuple[Array, Array, Array, Array]:
    """Float64 counts are exact to 2**53."""
    weight_sums, share_sums = np.zeros(classes**2), np.zeros(classes**2, pairs.WEIGHTS)
    for cells, cell_weights, cell_shares in pieces:
        np.add.at(weight_sums, cells, cell_weights)
        pairs.add_pairs(share_sums, cells, cell_shares)
    weights = weight_sums.reshape(classes, classes)
    near, far = pairs.split(share_sums.reshape(classes, classes))
    ends, shares = weights + weights.T, near + far.T
    first, second = np.nonzero(ends)
    return first, second, ends[first, second], shares[first, second]


def _sparse(pieces: Iterator[list[Array]], classes: int) -> tuple[Array, Array, Array, Array]:
    def ordered(piece: list[Array]) -> list[Array]:
        """With the smaller class first, both directions of a pair fall in one cell."""
        cells, weights, shares = piece
        near, far = pairs.split(shares)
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


def centred_values(degrees: Array, values: Array) -> Array | None:
    """Scaled, and centred over edge ends; None if they are all the same."""
    linked = values[degrees > 0]
    if not len(linked) or linked.min() == linked.max():
        return None
    values = np.where(degrees > 0, values, 0) / np.abs(linked).max()
    return values - np.average(values, weights=degrees)


def moments_across_edges(measured: Measured, degrees: Array, values: Array) -> tuple[float, float]:
    """The covariance of a node value between an edge's two ends, and its variance, unscaled."""
    if (centred := centred_values(degrees, values)) is None:
        return 0.0, 0.0

    def products(block: slice) -> float:
        low, high, weights = measured.block(block)
        both = centred.take(low) * centred.take(high)
        return float((both if weights is None else both * weights).sum())

    covariance = 2 * sum(parallel.ordered_map(products, measured.blocks))
    return covariance, float((degrees * centred**2).sum())
