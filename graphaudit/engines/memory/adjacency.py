"""Every edge from both of its ends, with each node's neighbours grouped by class."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from graphaudit import parallel, progress
from graphaudit.engines.memory.summary import class_sizes
from graphaudit.graph import BACKWARD, BOTH, FORWARD, Array, Graph, Matrix, run_starts, unpack

Result = TypeVar("Result")


class Adjacency:
    """Nodes are ranked by class, unlabelled ones last, and all arrays here are by rank.

    A key is `centre << 32 | neighbour << 2 | direction bits`, FORWARD leading away from the
    centre. Sorted, the keys of one centre and one neighbouring class stand together.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph, self.nodes = graph, graph.nodes
        self.sizes = class_sizes(graph)
        self.labelled, self.classes = int(self.sizes.sum()), len(self.sizes)
        classes = np.where(graph.labels < 0, self.classes, graph.labels)
        self.order = classes.argsort(kind="stable")  # the node at each rank
        self.labels = classes.take(self.order)
        self.rank = np.empty(self.nodes, np.int32)
        self.rank[self.order] = np.arange(self.nodes)
        edges = graph.edges
        self.keys = np.empty(2 * len(edges), np.int64)

        def both_ways(block: slice) -> None:
            low, high = (self.rank.take(end).astype(np.int64) for end in edges.pairs(block))
            bits = edges.keys[block] & BOTH
            self.keys[block] = low << 32 | high << 2 | bits
            self.keys[len(edges) :][block] = high << 32 | low << 2 | (bits * 5 >> 1 & BOTH)

        with progress.task("Grouping neighbours"):
            parallel.for_each(both_ways, parallel.blocks(len(edges)))
            self.weights = None  # per key: the weight away from the centre, and towards it
            if edges.weights is None:
                parallel.sort(self.keys)
            else:
                weights = np.concatenate([edges.weights, edges.weights[:, ::-1]])
                self.weights = weights.take(parallel.sort_with_order(self.keys), axis=0)
        self.blocks = parallel.aligned_blocks(self.keys, 32)

    def map(self, work: Callable[["Stars"], Result]) -> Iterator[Result]:
        return parallel.ordered_map(lambda block: work(Stars(self, block)), self.blocks)

    def apply(self, factor: str, vector: Array) -> Array:
        """The product of "U", "A" or "At", without self-loops, and a vector."""

        def sums(stars: Stars) -> tuple[Array, Array]:
            return stars.nodes, stars.per_node(stars.weight(factor) * vector.take(stars.end))

        found = np.zeros(self.nodes)
        for nodes, values in self.map(sums):
            found[nodes] = values
        return found

    @cached_property
    def simple(self) -> Matrix:
        """The unweighted, undirected adjacency matrix."""
        from scipy import sparse

        small = np.int32 if len(self.keys) < 2**31 else np.int64
        columns: Array = np.empty(len(self.keys), small)

        def fill(block: slice) -> None:
            columns[block] = unpack(self.keys[block])[1]

        parallel.for_each(fill, self.blocks)
        starts = self.keys.searchsorted(np.arange(self.nodes + 1) << 32).astype(small)
        return sparse.csr_array((np.ones(len(columns)), columns, starts), (self.nodes,) * 2)

    def histograms(self) -> Matrix:
        """For each labelled node, the weight of its neighbours in each class."""
        from scipy import sparse

        def cells(stars: Stars) -> tuple[Array, Array, Array]:
            first = stars.cell_starts
            rows, columns = stars.centre.take(first), stars.end_class.take(first)
            at = np.flatnonzero((rows < self.labelled) & (columns < self.classes))
            return rows.take(at), columns.take(at), stars.per_cell(stars.weight("U")).take(at)

        empty = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0)
        rows, columns, sums = map(np.concatenate, zip(empty, *self.map(cells), strict=True))
        starts = rows.searchsorted(np.arange(self.labelled + 1))
        return sparse.csr_array((sums, columns, starts), (self.labelled, self.classes))


class Stars:
    """A block of whole neighbourhoods. A cell is one centre's neighbours of one class."""

    def __init__(self, adjacency: Adjacency, block: slice) -> None:
        self.adjacency, self.block = adjacency, block
        self.centre, self.end = unpack(adjacency.keys[block])
        self.node_starts = run_starts(self.centre)
        self.nodes = self.centre.take(self.node_starts)
        self.degrees = np.diff(self.node_starts, append=len(self.centre))

    @cached_property
    def end_class(self) -> Array:
        return self.adjacency.labels.take(self.end)

    @cached_property
    def _opens_cell(self) -> Array:
        opens = np.empty(len(self.end), bool)
        np.not_equal(self.end_class[1:], self.end_class[:-1], out=opens[1:])
        opens[self.node_starts] = True
        return opens

    @cached_property
    def cell_starts(self) -> Array:
        return np.flatnonzero(self._opens_cell)

    @cached_property
    def cell(self) -> Array:
        return self._opens_cell.cumsum() - 1

    def weight(self, factor: str) -> Array:
        """The matrix entry in the centre's row and the neighbour's column."""
        if (weights := self.adjacency.weights) is not None:
            away, towards = weights[self.block].T
            return away + towards if factor == "U" else away if factor == "A" else towards
        if factor == "U":
            return np.ones(len(self.end), bool)
        bits = self.adjacency.keys[self.block].astype(np.uint8)
        return bits & (FORWARD if factor == "A" else BACKWARD) != 0

    def per_node(self, values: Array) -> Array:
        return np.add.reduceat(values, self.node_starts, dtype=np.float64)

    def per_cell(self, values: Array) -> Array:
        return np.bincount(self.cell, values)

    def spread(self, per_node: Array) -> Array:
        return per_node.repeat(self.degrees)
