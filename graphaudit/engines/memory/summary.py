"""The class-by-class summary, in two passes: degrees, then edge ends.

Edge ends from class to class: added up in a table, or sorted where that would be sparse.

The summary of a graph whose nodes have sets of labels.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from graphaudit import progress
from graphaudit.engines.memory.measured import Measured, class_sizes
from graphaudit.kernels import bits, keys, parallel
from graphaudit.kernels.keys import BOTH, high_nodes, low_nodes, pack, unpack
from graphaudit.kernels.types import Array
from graphaudit.measures.tally import tally
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import (
    CORE_NODES,
    CORE_SHARE,
    Cells,
    SetSummary,
    Summary,
    Wiring,
    core_cut,
    hubs_of,
    largest_hubs,
    prefers_dense_table,
)
from graphaudit.model.targets import UNLABELLED, MultiLabel, numeric_values


def class_cells(measured: Measured, degrees: Array, classes: int) -> Iterator[Cells]:
    edges = _EdgeCells(measured, degrees, classes)
    return (
        _by_table(edges)
        if prefers_dense_table(classes, len(measured.graph.edges))
        else _by_sorting(edges)
    )


class _EdgeCells:
    def __init__(self, measured: Measured, degrees: Array, classes: int) -> None:
        self.measured, self.classes = measured, classes
        self._look_up = _labels_and_degrees(measured.graph.labels, degrees, classes)

    def of(self, block: slice | Array) -> tuple[Array, Array, Array | None, Array]:
        """Each edge's two classes, its weight, and the pair of that over either end's degree."""
        *ends, weights = self.measured.block(block)
        (first, low_degree), (second, high_degree) = map(self._look_up, ends)
        shares = np.empty(len(first), keys.WEIGHTS)
        for share, degree in zip(keys.split(shares), (low_degree, high_degree), strict=True):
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
        cell_shares = np.zeros(classes**2, keys.WEIGHTS)
        keys.add_pairs(cell_shares, cells, shares)
        return np.arange(classes**2), cell_weights, cell_shares

    weight_sums, share_sums = np.zeros(classes**2), np.zeros(classes**2, keys.WEIGHTS)
    with progress.task("Counting edges between classes", len(blocks)) as advance:
        for cells, weights, shares in parallel.ordered_map(of_block, blocks):
            np.add.at(weight_sums, cells, weights)
            keys.add_pairs(share_sums, cells, shares)
            advance(1)
    table = weight_sums.reshape(classes, classes)
    near, far = keys.split(share_sums.reshape(classes, classes))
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
        cell, is_turned, (low, high) = opens.cumsum() - 1, one > other, keys.split(shares)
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


def summarise(graph: Graph, self_pairs: Array | None = None) -> Summary:
    """`self_pairs` are nodes that each get one more edge end, which leads to themselves."""
    measured, sizes, own = Measured.of(graph), class_sizes(graph), []
    with progress.task("Counting degrees"):
        degrees, edges, squares = measured.degrees()
    if self_pairs is not None:
        paired = self_pairs[graph.labels[self_pairs] != UNLABELLED]
        degrees[paired] += 1
        labels = graph.labels[paired]
        own.append(Cells(labels, labels, np.ones(len(paired)), 1 / degrees[paired]))
    table = tally(chain(class_cells(measured, degrees, len(sizes)), own), sizes)
    targets = numeric_values(graph.target)
    return Summary(
        sizes=sizes,
        connected=class_sizes(graph, degrees > 0),
        table=table,
        measured_edges=edges,
        wiring=_wiring(graph, degrees, float(table.class_ends.sum()), squares, edges),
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


def summarise_sets(graph: Graph, sets: MultiLabel) -> SetSummary:
    measured, count = Measured.of(graph), len(sets.names)
    degrees, edges, _ = measured.degrees()

    def of_block(block: slice) -> Array:
        """The weight of the edges whose ends both have each label, and last their Jaccard sum."""
        low, high, weights = measured.block(block)
        one, other = sets.bitsets.take(low, axis=0), sets.bitsets.take(high, axis=0)
        both = one & other
        common = bits.sizes(both)
        at = np.flatnonzero(common)
        weights = np.ones(len(at)) if weights is None else weights.take(at)
        jaccard = (weights * common.take(at) / bits.sizes(one | other).take(at)).sum()
        return np.append(bits.totals(both.take(at, axis=0), count, weights), jaccard)

    sums = sum(parallel.ordered_map(of_block, measured.blocks), np.zeros(count + 1))
    return SetSummary(
        names=sets.names,
        sizes=bits.totals(sets.bitsets, count).astype(np.int64),
        ends=bits.totals(sets.bitsets, count, degrees.astype(float)),
        both=sums[:-1],
        jaccard=float(sums[-1]),
        weight=float(degrees.sum()) / 2,
        measured_edges=edges,
        connected=int(np.count_nonzero(degrees)),
    )


def jaccard_of_rows(graph: Graph, sets: MultiLabel) -> float:
    """h_jaccard as MLGNC's script computes it: the mean over the edge rows as they are given.

    Self-loops, repeats and both directions of a pair all count. A row with an unlabelled node
    scores 0. The graph must have an edge.
    """
    edges = graph.edges

    def totals(keys: Array, weights: Array) -> Array:
        low, high = (sets.bitsets.take(nodes, axis=0) for nodes in unpack(keys))
        scores = bits.sizes(low & high) / bits.sizes(low | high).clip(1)
        return np.array([scores @ weights, weights.sum()])

    def of_block(block: slice) -> Array:
        keys, weights = edges.keys[block], edges.pair_weights(block)
        return totals(keys, 1.0 + (keys & BOTH == BOTH) if weights is None else weights)

    sums = sum(parallel.ordered_map(of_block, parallel.blocks(len(edges))), np.zeros(2))
    loop_weights = edges.loop_weights
    if edges.weights is None:
        sums += totals(edges.repeated, np.ones(len(edges.repeated)))
    if loop_weights is None:  # only the total of the loops' rows is kept
        loop_weights = np.full(len(edges.loops), edges.counts.self_loops / max(len(edges.loops), 1))
    sums += loop_weights[sets.bitsets[edges.loops].any(axis=1)].sum(), loop_weights.sum()
    return float(sums[0] / sums[1])
