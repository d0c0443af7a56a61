"""The summary of a graph of direct edges, from which the homophily measures are computed.

One pass counts the degrees, and a second counts the edges between each pair of classes. Such a pair
is a cell of the class-by-class table. The cells are accumulated in a dense table or, if there are
too many classes for one, by sorting the edges. A multi-label target has a summary of its own.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from graphaudit import progress
from graphaudit.engines.memory.measured import Measured, class_sizes
from graphaudit.kernels import bits, paired_sums, parallel
from graphaudit.kernels.keys import BOTH, high_nodes, low_nodes, pack, unpack
from graphaudit.kernels.types import Array
from graphaudit.measures.tally import tally
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import (
    CORE_NODES,
    CORE_SHARE,
    Cells,
    EdgeStatistics,
    MultiLabelSummary,
    Summary,
    core_threshold,
    find_hubs,
    largest_hubs,
    prefers_dense_table,
)
from graphaudit.model.targets import UNLABELLED, MultiLabel, numeric_values


def class_cells(measured: Measured, degrees: Array, classes: int) -> Iterator[Cells]:
    """Yield the non-zero cells of the class-by-class table, a block at a time."""
    edges = _EdgeCells(measured, degrees, classes)
    return (
        _cells_by_table(edges)
        if prefers_dense_table(classes, len(measured.graph.edges))
        else _cells_by_sorting(edges)
    )


class _EdgeCells:
    """Looks up what each measured edge adds to the class-by-class table."""

    def __init__(self, measured: Measured, degrees: Array, classes: int) -> None:
        self.measured, self.classes = measured, classes
        self._look_up = _labels_and_degrees(measured.graph.labels, degrees, classes)

    def in_block(self, block: slice | Array) -> tuple[Array, Array, Array | None, Array]:
        """Return the two classes, the weight and the shares of each measured edge in a block.

        The shares are a pair: the edge's weight divided by the degree of each endpoint.
        """
        *endpoints, weights = self.measured.block(block)
        (first, low_degree), (second, high_degree) = map(self._look_up, endpoints)
        shares = np.empty(len(first), paired_sums.WEIGHTS)
        for share, degree in zip(paired_sums.split(shares), (low_degree, high_degree), strict=True):
            np.divide(1.0 if weights is None else weights, degree, out=share)
        return first, second, weights, shares


def _labels_and_degrees(
    labels: Array, degrees: Array, classes: int
) -> Callable[[Array], tuple[Array, Array]]:
    """Return a function from nodes to their labels and degrees.

    Each look-up misses the CPU cache, so both numbers are packed into one integer if they fit.
    """
    label_bits = classes.bit_length()
    if degrees.dtype != np.int32 or int(degrees.max(initial=0)).bit_length() + label_bits > 31:
        return lambda nodes: (labels.take(nodes), degrees.take(nodes))
    packed = degrees << label_bits
    packed |= labels
    label_mask = (1 << label_bits) - 1

    def look_up(nodes: Array) -> tuple[Array, Array]:
        entries = packed.take(nodes)
        return entries & label_mask, entries >> label_bits

    return look_up


def _cells_by_table(edges: _EdgeCells) -> Iterator[Cells]:
    """Yield the cells by accumulating them in a dense table. Its counts are exact to 2**53."""
    classes, blocks = edges.classes, edges.measured.blocks

    def count_block(block: slice) -> tuple[Array, Array | float, Array]:
        first, second, weights, shares = edges.in_block(block)
        cells = np.multiply(first, classes, dtype=np.int64)
        cells += second
        if classes**2 > len(cells) // 2:
            return cells, 1.0 if weights is None else weights, shares
        # With few cells, each thread adds up its own block.
        cell_weights = np.bincount(cells, weights, classes**2).astype(np.float64)
        cell_shares = np.zeros(classes**2, paired_sums.WEIGHTS)
        paired_sums.add_pairs(cell_shares, cells, shares)
        return np.arange(classes**2), cell_weights, cell_shares

    weight_sums, share_sums = np.zeros(classes**2), np.zeros(classes**2, paired_sums.WEIGHTS)
    with progress.task("Counting edges between classes", len(blocks)) as advance:
        for cells, weights, shares in parallel.ordered_map(count_block, blocks):
            np.add.at(weight_sums, cells, weights)
            paired_sums.add_pairs(share_sums, cells, shares)
            advance(1)
    table = weight_sums.reshape(classes, classes)
    low_shares, high_shares = paired_sums.split(share_sums.reshape(classes, classes))
    for rows in parallel.blocks(classes, parallel.BLOCK // max(classes, 1)):
        ends, shares = table[rows] + table.T[rows], low_shares[rows] + high_shares.T[rows]
        first, second = np.nonzero(ends)
        yield Cells(first + rows.start, second, ends[first, second], shares[first, second])


def _sorted_cells(edges: _EdgeCells) -> tuple[Array, Array]:
    """Return the sorted cell numbers of the measured edges, and the edge that each belongs to.

    With the smaller class first, both orders of a pair of classes fall in one cell.
    """
    graph = edges.measured.graph
    cells = np.empty(len(graph.edges), np.int64)

    def fill(block: slice) -> None:
        first, second = map(graph.labels.take, graph.edges.pairs(block))
        cells[block] = np.minimum(first, second, dtype=np.int64) * edges.classes
        cells[block] += np.maximum(first, second)  # still negative if an endpoint has no label

    parallel.for_each(fill, edges.measured.blocks)
    order = parallel.sort_with_order(cells)
    unmeasured = cells.searchsorted(0)
    return cells[unmeasured:], order[unmeasured:]


def _cells_by_sorting(edges: _EdgeCells) -> Iterator[Cells]:
    """Yield the cells by sorting the edges, which takes no memory for empty cells."""
    with progress.task("Sorting edges by class"):
        cells, order = _sorted_cells(edges)

    def add_up(block: slice) -> tuple[Array, Array]:
        """Return the block's distinct cells, and their sums of weights and of both shares."""
        low_class, high_class, weights, shares = edges.in_block(order[block])
        is_start = np.append(True, np.diff(cells[block]) != 0)
        cell, is_swapped, (low, high) = (
            is_start.cumsum() - 1,
            low_class > high_class,
            paired_sums.split(shares),
        )
        terms = weights, np.where(is_swapped, high, low), np.where(is_swapped, low, high)
        return cells[block][is_start], np.array([np.bincount(cell, term) for term in terms])

    blocks, carried = parallel.blocks(len(cells)), np.zeros(3)
    for block, (numbers, sums) in zip(blocks, parallel.ordered_map(add_up, blocks), strict=True):
        sums[:, 0] += carried
        carried = np.zeros(3)
        if block.stop < len(cells) and cells[block.stop] == numbers[-1]:  # the last cell goes on
            carried, numbers, sums = sums[:, -1], numbers[:-1], sums[:, :-1]
        (first, second), (ends, first_shares, second_shares) = (
            np.divmod(numbers, edges.classes),
            sums,
        )
        yield Cells(first, second, ends, first_shares)
        yield Cells(second, first, ends, second_shares)


def summarise(graph: Graph, self_pairs: Array | None = None) -> Summary:
    """Return the summary of a graph of direct edges.

    Each node in `self_pairs` gets one more edge end, which leads back to itself.
    """
    measured, sizes, self_cells = Measured.of_labelled(graph), class_sizes(graph), []
    with progress.task("Counting degrees"):
        degrees, edges, squares = measured.degrees()
    if self_pairs is not None:
        paired = self_pairs[graph.labels[self_pairs] != UNLABELLED]
        degrees[paired] += 1
        labels = graph.labels[paired]
        self_cells.append(Cells(labels, labels, np.ones(len(paired)), 1 / degrees[paired]))
    table = tally(chain(class_cells(measured, degrees, len(sizes)), self_cells), sizes)
    values = numeric_values(graph.target)
    return Summary(
        sizes=sizes,
        connected=class_sizes(graph, degrees > 0),
        table=table,
        measured_edges=edges,
        edge_statistics=_edge_statistics(
            graph, degrees, float(table.class_ends.sum()), squares, edges
        ),
        target_moments=None if values is None else moments_across_edges(measured, degrees, values),
    )


def core_nodes(graph: Graph, degrees: Array, degree_sum: float) -> Array:
    """Return the core (see `EdgeStatistics`), given the degrees and their sum."""
    is_small = np.count_nonzero(degrees) <= CORE_NODES
    core = np.flatnonzero(degrees > (0 if is_small else CORE_SHARE * degree_sum))
    core = core[degrees[core] > core_threshold(degrees[core])]
    return core[np.argsort(graph.names(core))]


def _edge_statistics(
    graph: Graph, degrees: Array, degree_sum: float, weight_squares: float, edges: int
) -> EdgeStatistics:
    """Return the statistics of the edges that the chance levels need."""
    by_name = core_nodes(graph, degrees, degree_sum)
    rank = by_name.argsort()
    core = by_name[rank]
    first, second = np.triu_indices(len(core), 1)
    keys, wanted = graph.edges.keys, pack(core[first], core[second])
    positions = keys.searchsorted(wanted)
    nearest = keys.take(positions, mode="clip")
    linked = np.flatnonzero(
        (low_nodes(nearest) == core[first]) & (high_nodes(nearest) == core[second])
    )
    weights = graph.edges.weights
    return EdgeStatistics(
        weight_squares=weight_squares,
        degree_squares=float(np.einsum("i,i", degrees, degrees, dtype=np.float64)),
        degrees=degrees[by_name].astype(np.float64),
        low=rank[first[linked]],
        high=rank[second[linked]],
        weights=np.ones(len(linked)) if weights is None else weights[positions[linked]].sum(axis=1),
        hubs=largest_hubs(find_hubs(graph.names(core), degrees[core], degree_sum, edges)),
    )


def centred_values(degrees: Array, values: Array) -> Array | None:
    """Return node values, scaled to avoid overflow and centred on their degree-weighted mean.

    The result is None if all the linked nodes have the same value.
    """
    linked = values[degrees > 0]
    if not len(linked) or linked.min() == linked.max():
        return None
    values = np.where(degrees > 0, values, 0) / np.abs(linked).max()
    return values - np.average(values, weights=degrees)


def moments_across_edges(measured: Measured, degrees: Array, values: Array) -> tuple[float, float]:
    """Return the covariance of a node value across edges, and its variance, on a common scale."""
    if (centred := centred_values(degrees, values)) is None:
        return 0.0, 0.0

    def products(block: slice) -> float:
        low, high, weights = measured.block(block)
        both = centred.take(low) * centred.take(high)
        return float((both if weights is None else both * weights).sum())

    covariance = 2 * sum(parallel.ordered_map(products, measured.blocks))
    return covariance, float((degrees * centred**2).sum())


def summarise_multi_label(graph: Graph, target: MultiLabel) -> MultiLabelSummary:
    """Return the summary of a graph of direct edges with a multi-label target."""
    measured, count = Measured.of_labelled(graph), len(target.names)
    degrees, edges, _ = measured.degrees()

    def sum_block(block: slice) -> Array:
        """Return the weight of the edges that share each label, and then their Jaccard sum."""
        low, high, weights = measured.block(block)
        first, second = target.bitsets.take(low, axis=0), target.bitsets.take(high, axis=0)
        both = first & second
        common = bits.sizes(both)
        overlapping = np.flatnonzero(common)
        weights = np.ones(len(overlapping)) if weights is None else weights.take(overlapping)
        jaccard = (
            weights * common.take(overlapping) / bits.sizes(first | second).take(overlapping)
        ).sum()
        return np.append(bits.totals(both.take(overlapping, axis=0), count, weights), jaccard)

    sums = sum(parallel.ordered_map(sum_block, measured.blocks), np.zeros(count + 1))
    return MultiLabelSummary(
        names=target.names,
        sizes=bits.totals(target.bitsets, count).astype(np.int64),
        ends=bits.totals(target.bitsets, count, degrees.astype(float)),
        both=sums[:-1],
        jaccard=float(sums[-1]),
        weight=float(degrees.sum()) / 2,
        measured_edges=edges,
        connected=int(np.count_nonzero(degrees)),
    )


def jaccard_of_rows(graph: Graph, target: MultiLabel) -> float:
    """Return h_jaccard as MLGNC's script computes it: the mean over the edge rows as given.

    Self-loops, repeats and both directions of a pair all count. A row with an unlabelled node
    scores 0. The graph must have an edge.
    """
    edges = graph.edges

    def totals(keys: Array, weights: Array) -> Array:
        low, high = (target.bitsets.take(nodes, axis=0) for nodes in unpack(keys))
        scores = bits.sizes(low & high) / bits.sizes(low | high).clip(1)
        return np.array([scores @ weights, weights.sum()])

    def sum_block(block: slice) -> Array:
        keys, weights = edges.keys[block], edges.pair_weights(block)
        return totals(keys, 1.0 + (keys & BOTH == BOTH) if weights is None else weights)

    sums = sum(parallel.ordered_map(sum_block, parallel.blocks(len(edges))), np.zeros(2))
    loop_weights = edges.loop_weights
    if edges.weights is None:
        sums += totals(edges.repeated, np.ones(len(edges.repeated)))
    if loop_weights is None:  # only the total of the loops' rows is kept
        loop_weights = np.full(len(edges.loops), edges.counts.self_loops / max(len(edges.loops), 1))
    sums += loop_weights[target.bitsets[edges.loops].any(axis=1)].sum(), loop_weights.sum()
    return float(sums[0] / sums[1])
