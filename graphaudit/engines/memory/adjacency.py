"""Every edge from both of its ends, with each node's neighbours grouped by class."""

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
    """Nodes are ranked by class, unlabelled ones last, and all arrays here are by rank.

    A key is `centre << 32 | neighbour << 2 | direction bits`, FORWARD leading away from the
    centre. Sorted, the keys of one centre and one neighbouring class stand together.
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
            low, high = (self.rank.take(end) for end in edges.pairs(block))
            bits = edges.keys[block].astype(np.uint8) & BOTH
            for keys, centre, end, way in (
                (self.keys[block], low, high, bits),
                (self.keys[len(edges) :][block], high, low, reversed_bits(bits)),
            ):
                np.left_shift(centre, 32, out=keys, dtype=np.int64)
                keys |= (end.view(np.uint32) << 2) | way

        with progress.task("Grouping neighbours"):
            parallel.for_each(both_ways, parallel.blocks(len(edges)))
            self.weights = None  # per key: the weight away from the centre, and towards it
            if edges.weights is None:
                parallel.sort(self.keys)
            else:
                weights = np.concatenate([edges.weights, edges.weights[:, ::-1]])
                self.weights = weights.take(parallel.sort_with_order(self.keys), axis=0)
        # Longer steps hand the GIL over less often, and beside many keys their memory is small.
        size = min(max(len(self.keys) // 256, parallel.BLOCK), 4 * parallel.BLOCK)
        self.blocks = parallel.aligned_blocks(self.keys, 32, size)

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
        """For each labelled node, the weight of its neighbours in each class."""
        from scipy import sparse

        def cells(stars: Stars) -> tuple[Array, Array, Array]:
            found = stars.find_cells()
            rows, columns = stars.nodes.take(found.node), found.classes
            at = np.flatnonzero((rows < self.labelled) & (columns < self.classes))
            sums = stars.sums("U", found.bounds).take(at)
            return rows.take(at), columns.take(at), sums.astype(np.float64, copy=False)

        empty = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0)
        rows, columns, sums = map(np.concatenate, zip(empty, *self.map(cells), strict=True))
        starts = rows.searchsorted(np.arange(self.labelled + 1))
        return sparse.csr_array((sums, columns, starts), (self.labelled, self.classes))


def run_sums(values: Array, bounds: Array) -> Array:
    """The sums between consecutive bounds. Counts may be subtracted exactly; weights may not."""
    if values.dtype.kind == "f":
        return np.add.reduceat(values, bounds[:-1])
    steps = np.zeros(len(values) + 1, np.int64)
    steps[1:] = values
    return np.diff(steps.cumsum().take(bounds))  # in place, or with a cast, it would hold the GIL


def _runs(opens: Array) -> tuple[Array, Array]:
    """From where runs open: their bounds, and the run of each element."""
    run = opens.astype(np.int64)
    run[0] = 0
    return np.flatnonzero(np.append(opens, True)), run.cumsum()


class Stars:
    """A block of whole neighbourhoods. A cell is one centre's neighbours of one class."""

    def __init__(self, adjacency: Adjacency, block: slice) -> None:
        self.adjacency, self.block = adjacency, block
        centre, self.end = unpack(adjacency.keys[block])
        self._last_bytes = adjacency.keys[block].astype(np.uint8)  # they hold the directions
        self._opens_node = np.append(True, centre[1:] != centre[:-1])
        self.node_bounds = np.flatnonzero(np.append(self._opens_node, True))
        self.nodes = centre.take(self.node_bounds[:-1])

    def find_cells(self) -> "StarCells":
        classes = self.adjacency.labels.take(self.end)
        bounds, cell = _runs(self._opens_node | np.append(True, classes[1:] != classes[:-1]))
        node_bounds, node = _runs(self._opens_node.take(bounds[:-1]))
        return StarCells(bounds, cell, classes.take(bounds[:-1]), node, node_bounds)

    def weight(self, factor: str) -> Array:
        """The matrix entry in the centre's row and the neighbour's column."""
        if (weights := self.adjacency.weights) is not None:
            away, towards = weights[self.block].T
            if factor == "U":
                return away + towards
            return away if factor == "A" else towards
        direction = {"U": BOTH, "A": FORWARD, "At": BACKWARD}[factor]
        return (self._last_bytes & direction) != 0

    def sums(self, factor: str, bounds: Array) -> Array:
        """Of those entries, between consecutive bounds."""
        if factor == "U" and self.adjacency.weights is None:
            return np.diff(bounds)
        return run_sums(self.weight(factor), bounds)

    def per_node(self, values: Array) -> Array:
        return np.add.reduceat(
            values, self.node_bounds[:-1], dtype=np.result_type(values, np.int32)
        )


class StarCells(NamedTuple):
    bounds: Array  # among the keys
    of_key: Array
    classes: Array
    node: Array  # each cell's centre, as an index into `Stars.nodes`
    node_bounds: Array  # among the cells
