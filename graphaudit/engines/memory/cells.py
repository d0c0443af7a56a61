"""Edge ends from class to class: added up in a table, or sorted where that would be sparse."""

from collections.abc import Callable, Iterator

import numpy as np

from graphaudit import progress
from graphaudit.engines.memory.measured import Measured
from graphaudit.kernels import pairs, parallel
from graphaudit.kernels.types import Array
from graphaudit.model.summaries import Cells

_DENSE_CELLS = 1 << 20


def class_cells(measured: Measured, degrees: Array, classes: int) -> Iterator[Cells]:
    edges = _EdgeCells(measured, degrees, classes)
    return _by_table(edges) if is_dense(classes, len(measured.graph.edges)) else _by_sorting(edges)


def is_dense(classes: int, edges: int) -> bool:
    return classes**2 <= max(_DENSE_CELLS, edges // 4)


class _EdgeCells:
    def __init__(self, measured: Measured, degrees: Array, classes: int) -> None:
        self.measured, self.classes = measured, classes
        self._look_up = _labels_and_degrees(measured.graph.labels, degrees, classes)

    def of(self, block: slice | Array) -> tuple[Array, Array, Array | None, Array]:
        """Each edge's two classes, its weight, and the pair of that over either end's degree."""
        *ends, weights = self.measured.block(block)
        (first, low_degree), (second, high_degree) = map(self._look_up, ends)
        shares = np.empty(len(first), pairs.WEIGHTS)
        for share, degree in zip(pairs.split(shares), (low_degree, high_degree), strict=True):
            np.divide(1.0 if weights is None else weights, degree, out=share)
        return first, second, weights, shares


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


def _by_table(edges: _EdgeCells) -> Iterator[Cells]:
    """Float64 counts are exact to 2**53."""
    classes, blocks = edges.classes, edges.measured.blocks

    def of_block(block: slice) -> tuple[Array, Array | float, Array]:
        first, second, weights, shares = edges.of(block)
        cells = np.multiply(first, classes, dtype=np.int64)
        cells += second
        if classes**2 > len(cells) // 2:
            return cells, 1.0 if weights is None else weights, shares
        # With few cells, each thread adds up its own block.
        cell_weights = np.bincount(cells, weights, classes**2).astype(np.float64)
        cell_shares = np.zeros(classes**2, pairs.WEIGHTS)
        pairs.add_pairs(cell_shares, cells, shares)
        return np.arange(classes**2), cell_weights, cell_shares

    weight_sums, share_sums = np.zeros(classes**2), np.zeros(classes**2, pairs.WEIGHTS)
    with progress.task("Counting edges between classes", len(blocks)) as advance:
        for cells, weights, shares in parallel.ordered_map(of_block, blocks):
            np.add.at(weight_sums, cells, weights)
            pairs.add_pairs(share_sums, cells, shares)
            advance(1)
    table = weight_sums.reshape(classes, classes)
    near, far = pairs.split(share_sums.reshape(classes, classes))
    for rows in parallel.blocks(classes, parallel.BLOCK // max(classes, 1)):
        ends, shares = table[rows] + table.T[rows], near[rows] + far.T[rows]
        first, second = np.nonzero(ends)
        yield Cells(first + rows.start, second, ends[first, second], shares[first, second])


def _sorted_cells(edges: _EdgeCells) -> tuple[Array, Array]:
    """The measured edges' cells in order, and the edge of each.

    With the smaller class first, both directions of a pair of classes fall in one cell.
    """
    graph = edges.measured.graph
    cells = np.empty(len(graph.edges), np.int64)

    def fill(block: slice) -> None:
        one, other = map(graph.labels.take, graph.edges.pairs(block))
        cells[block] = np.minimum(one, other, dtype=np.int64) * edges.classes
        cells[block] += np.maximum(one, other)  # still negative if an end has no label

    parallel.for_each(fill, edges.measured.blocks)
    order = parallel.sort_with_order(cells)
    unmeasured = cells.searchsorted(0)
    return cells[unmeasured:], order[unmeasured:]


def _by_sorting(edges: _EdgeCells) -> Iterator[Cells]:
    with progress.task("Sorting edges by class"):
        cells, order = _sorted_cells(edges)

    def add_up(block: slice) -> tuple[Array, Array]:
        """The block's cells, and rows of their ends and of the shares from either side."""
        one, other, weights, shares = edges.of(order[block])
        opens = np.append(True, np.diff(cells[block]) != 0)
        cell, is_turned, (low, high) = opens.cumsum() - 1, one > other, pairs.split(shares)
        terms = weights, np.where(is_turned, high, low), np.where(is_turned, low, high)
        return cells[block][opens], np.array([np.bincount(cell, term) for term in terms])

    blocks, carried = parallel.blocks(len(cells)), np.zeros(3)
    for block, (found, sums) in zip(blocks, parallel.ordered_map(add_up, blocks), strict=True):
        sums[:, 0] += carried
        carried = np.zeros(3)
        if block.stop < len(cells) and cells[block.stop] == found[-1]:  # the last cell goes on
            carried, found, sums = sums[:, -1], found[:-1], sums[:, :-1]
        (first, second), (ends, near, far) = np.divmod(found, edges.classes), sums
        yield Cells(first, second, ends, near)
        yield Cells(second, first, ends, far)
