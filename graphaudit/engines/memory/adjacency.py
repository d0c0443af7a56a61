"""An adjacency list in which each node's neighbours are grouped by class.

A factor names one of three matrices: "A" is the directed adjacency matrix, "At" its transpose, and
"U" the undirected one.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from graphaudit import progress
from graphaudit.engines.memory.measured import class_sizes
from graphaudit.kernels import parallel
from graphaudit.kernels.keys import BACKWARD, BOTH, FORWARD, high_nodes, reversed_bits, unpack
from graphaudit.kernels.types import Array, Sparse
from graphaudit.model.graph import Graph

Result = TypeVar("Result")


class Adjacency:
    """Every edge from both of its endpoints, as sorted keys.

    Nodes are ranked by class, unlabelled ones last, and all arrays here are indexed by rank. A key
    is `centre << 32 | neighbour << 2 | direction bits`, where FORWARD leads away from the centre.
    Sorting therefore puts together the neighbours of one centre that have one class.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph, self.nodes = graph, graph.nodes
        self.sizes = class_sizes(graph)
        self.labelled, self.classes = int(self.sizes.sum()), len(self.sizes)
        classes = np.where(graph.labels < 0, self.classes, graph.labels)
        self.order = classes.argsort(kind="stable").astype(np.int32)  # the node at each rank
        self.labels = classes.take(self.order)
        self.rank = np.empty(self.nodes, np.int32)
        self.rank[self.order] = np.arange(self.nodes)
        edges = graph.edges
        self.keys = np.empty(2 * len(edges), np.int64)

        def both_ways(block: slice) -> None:
            low, high = (self.rank.take(nodes) for nodes in edges.pairs(block))
            bits = edges.keys[block].astype(np.uint8) & BOTH
            for keys, centre, neighbour, directions in (
                (self.keys[block], low, high, bits),
                (self.keys[len(edges) :][block], high, low, reversed_bits(bits)),
            ):
                np.left_shift(centre, 32, out=keys, dtype=np.int64)
                keys |= (neighbour.view(np.uint32) << 2) | directions

        with progress.task("Grouping neighbours"):
            parallel.for_each(both_ways, parallel.blocks(len(edges)))
            self.weights = None  # per key: the weight away from the centre, and towards it
            if edges.weights is None:
                parallel.sort(self.keys)
            else:
                weights = np.concatenate([edges.weights, edges.weights[:, ::-1]])
                self.weights = weights.take(parallel.sort_with_order(self.keys), axis=0)
        # Larger blocks hand the GIL over less often, and a 256th of the keys takes little memory.
        size = min(max(len(self.keys) // 256, parallel.BLOCK), 4 * parallel.BLOCK)
        self.blocks = parallel.aligned_blocks(self.keys, 32, size)

    def map(self, work: Callable[["Stars"], Result]) -> Iterator[Result]:
        """Apply `work` to each block of neighbourhoods on several threads, and yield in order."""
        return parallel.ordered_map(lambda block: work(Stars(self, block)), self.blocks)

    def apply(self, factor: str, vector: Array) -> Array:
        """Return the product of a factor's matrix, without self-loops, and a vector."""

        def sums(stars: Stars) -> tuple[Array, Array]:
            return stars.nodes, stars.per_node(stars.weight(factor) * vector.take(stars.neighbours))

        product = np.zeros(self.nodes)
        for nodes, values in self.map(sums):
            product[nodes] = values
        return product

    @cached_property
    def simple(self) -> Sparse:
        """The unweighted, undirected adjacency matrix."""
        from scipy import sparse

        small = np.int32 if len(self.keys) < 2**31 else np.int64
        columns: Array = np.empty(len(self.keys), small)

        def fill(block: slice) -> None:
            columns[block] = high_nodes(self.keys[block])

        parallel.for_each(fill, self.blocks)
        lowest_keys = np.arange(self.nodes + 1) << 32  # of each centre
        starts = self.keys.searchsorted(lowest_keys).astype(small)
        return sparse.csr_array((np.ones(len(columns)), columns, starts), (self.nodes,) * 2)

    def histograms(self) -> Sparse:
        """Return a matrix of the weight of each labelled node's neighbours in each class."""
        from scipy import sparse

        def cells(stars: Stars) -> tuple[Array, Array, Array]:
            star_cells = stars.find_cells()
            rows, columns = stars.nodes.take(star_cells.node), star_cells.classes
            kept = np.flatnonzero((rows < self.labelled) & (columns < self.classes))
            sums = stars.sums("U", star_cells.bounds).take(kept)
            return rows.take(kept), columns.take(kept), sums.astype(np.float64, copy=False)

        empty = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0)
        rows, columns, sums = map(np.concatenate, zip(empty, *self.map(cells), strict=True))
        starts = rows.searchsorted(np.arange(self.labelled + 1))
        return sparse.csr_array((sums, columns, starts), (self.labelled, self.classes))


def run_sums(values: Array, bounds: Array) -> Array:
    """Return the sums of `values` between consecutive bounds.

    Integers use differences of a cumulative sum, which would lose precision with floats.
    """
    if values.dtype.kind == "f":
        return np.add.reduceat(values, bounds[:-1])
    padded = np.zeros(len(values) + 1, np.int64)
    padded[1:] = values
    return np.diff(padded.cumsum().take(bounds))  # in place, or with a cast, it would hold the GIL


def _runs(is_start: Array) -> tuple[Array, Array]:
    """Return the bounds of the runs that start where a mask is set, and the run of each element."""
    run = is_start.astype(np.int64)
    run[0] = 0
    return np.flatnonzero(np.append(is_start, True)), run.cumsum()


class Stars:
    """A block of whole neighbourhoods. A star is one node, its centre, with all of its edges."""

    def __init__(self, adjacency: Adjacency, block: slice) -> None:
        self.adjacency, self.block = adjacency, block
        centre, self.neighbours = unpack(adjacency.keys[block])
        self._last_bytes = adjacency.keys[block].astype(np.uint8)  # they hold the directions
        self._starts_node = np.append(True, centre[1:] != centre[:-1])
        self.node_bounds = np.flatnonzero(np.append(self._starts_node, True))
        self.nodes = centre.take(self.node_bounds[:-1])

    def find_cells(self) -> "StarCells":
        """Group each centre's neighbours by class."""
        classes = self.adjacency.labels.take(self.neighbours)
        bounds, cell = _runs(self._starts_node | np.append(True, classes[1:] != classes[:-1]))
        node_bounds, node = _runs(self._starts_node.take(bounds[:-1]))
        return StarCells(bounds, cell, classes.take(bounds[:-1]), node, node_bounds)

    def weight(self, factor: str) -> Array:
        """Return, for each key, the factor's entry in the centre's row and neighbour's column."""
        if (weights := self.adjacency.weights) is not None:
            away, towards = weights[self.block].T
            if factor == "U":
                return away + towards
            return away if factor == "A" else towards
        direction = {"U": BOTH, "A": FORWARD, "At": BACKWARD}[factor]
        return (self._last_bytes & direction) != 0

    def sums(self, factor: str, bounds: Array) -> Array:
        """Return the sums of the factor's entries between consecutive bounds among the keys."""
        if factor == "U" and self.adjacency.weights is None:
            return np.diff(bounds)
        return run_sums(self.weight(factor), bounds)

    def per_node(self, values: Array) -> Array:
        """Return the sum for each centre of a value of each key."""
        return np.add.reduceat(
            values, self.node_bounds[:-1], dtype=np.result_type(values, np.int32)
        )


class StarCells(NamedTuple):
    """The cells of a block of stars. A cell is one centre's neighbours of one class."""

    bounds: Array  # where each cell starts among the keys, and where the last one ends
    of_key: Array  # the cell of each key
    classes: Array  # the class of each cell
    node: Array  # each cell's centre, as an index into `Stars.nodes`
    node_bounds: Array  # where each centre starts among the cells
