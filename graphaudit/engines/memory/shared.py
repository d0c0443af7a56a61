"""The summary of a graph of shared neighbours, computed without listing the linked pairs.

A shared node with k labelled members, c[a] of them in class a, gives each pair of them the weight 1
/ (k - 1). It therefore adds c[a] (c[b] - [a = b]) / (k - 1) edge ends to the cell (a, b) of the
class-by-class table, and a node's degree is the number of shared nodes at which it meets another
labelled node.
"""

from functools import reduce
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit import budget, footprint
from graphaudit.engines.memory.measured import class_sizes
from graphaudit.engines.memory.summary import centred_values, core_nodes
from graphaudit.kernels import arrays, bits, parallel
from graphaudit.kernels.runs import MINOR_BITS, run_starts, split_keys
from graphaudit.kernels.types import Array
from graphaudit.measures.tally import tally
from graphaudit.model.graph import Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.summaries import (
    HUB_LINKS,
    HUB_SHARE,
    Cells,
    EdgeStatistics,
    MultiLabelSummary,
    Summary,
    largest_hubs,
)
from graphaudit.model.targets import MultiLabel, numeric_values

# Beyond these sizes a table is sparse. They affect only time and memory.
_DENSE_CELLS, _DENSE_CELLS_PER_MEMBER, _DENSE_WIDTH = 1 << 22, 8, 1000


class Groups(Struct, frozen=True, eq=False):
    """A block of the shared nodes that have at least two labelled members."""

    shared_nodes: Array
    sizes: Array  # the number of labelled members of each
    members: Array  # those of the first shared node, then those of the second, and so on

    def per_member(self, values: Array) -> Array:
        """Repeat a value of each shared node for each of its members."""
        return values.repeat(self.sizes)

    def table(self, columns: Array, width: int, weights: Array | None = None) -> Any:
        """Return a matrix with a row for each shared node, of its members' summed weights.

        `columns` has the column of each member. The matrix is sparse unless it is small.
        """
        rows, shape = (
            self.per_member(np.arange(len(self.shared_nodes))),
            (len(self.shared_nodes), width),
        )
        most_cells = min(_DENSE_CELLS, _DENSE_CELLS_PER_MEMBER * len(rows) + _DENSE_WIDTH)
        if shape[0] * width <= most_cells and width <= _DENSE_WIDTH:
            return np.bincount(rows * width + columns, weights, shape[0] * width).reshape(shape)
        from scipy import sparse

        values = np.ones(len(rows)) if weights is None else weights
        return sparse.csr_array((values, (rows, columns)), shape=shape)


def member_groups(graph: Graph, shared: SharedNeighbours) -> list[Groups]:
    """Return the labelled members of each shared node that has several, in blocks."""
    labelled = graph.target.labelled
    all_labelled = labelled.all()

    def group_block(block: slice) -> Groups:
        shared_nodes, members = split_keys(shared.keys[block])
        if not all_labelled:
            kept = np.flatnonzero(labelled.take(members))
            shared_nodes, members = shared_nodes.take(kept), members.take(kept)
        starts = run_starts(shared_nodes)
        sizes = np.diff(starts, append=len(shared_nodes))
        several = sizes > 1
        return Groups(shared_nodes[starts[several]], sizes[several], members[several.repeat(sizes)])

    return list(parallel.ordered_map(group_block, parallel.aligned_blocks(shared.keys, MINOR_BITS)))


def degrees_and_norms(groups: list[Groups], nodes: int) -> tuple[Array, Array]:
    """Return each node's degree, and a bound on the Euclidean norm of its row of weights.

    The bound is the sum of the norms that the node's shared nodes contribute.
    """
    degrees, norms = np.zeros(nodes, np.int32), np.zeros(nodes)
    for block in groups:
        np.add.at(degrees, block.members, np.int32(1))
        np.add.at(norms, block.members, block.per_member((block.sizes - 1.0) ** -0.5))
    return degrees, norms


def summarise(graph: Graph, shared: SharedNeighbours) -> Summary:
    """Return the summary of a graph of shared neighbours."""
    groups, sizes = member_groups(graph, shared), class_sizes(graph)
    (degrees, norms), classes = degrees_and_norms(groups, graph.nodes), max(len(sizes), 1)

    most_cells = (
        min(np.square(block.sizes.clip(max=classes)).sum(), classes**2) for block in groups
    )
    budget.claim(footprint.SHARED_CLASS_PAIR * sum(most_cells))

    def block_cells(block: Groups) -> list[tuple[Array, Array]]:
        """Return what a block adds to `Cells.ends` and `Cells.shares`, as sparse tables."""
        labels, weight = graph.labels.take(block.members), 1 / (block.sizes[:, None] - 1)
        counts = block.table(labels, classes)
        inverse_degrees = block.table(labels, classes, 1 / degrees.take(block.members))
        ends = _class_pair_sums(counts * weight, counts)
        shares = _class_pair_sums(inverse_degrees * weight, counts)
        return [ends, shares]

    empty = np.empty(0, np.int64), np.empty(0)
    pieces = zip([empty, empty], *parallel.ordered_map(block_cells, groups), strict=True)
    (cell, ends), (_, shares) = (_sum_cells(table) for table in pieces)
    first, second = np.divmod(cell, classes)
    values = numeric_values(graph.target)
    return Summary(
        sizes=sizes,
        connected=class_sizes(graph, degrees > 0),
        table=tally([Cells(first, second, ends, shares)], sizes),
        measured_edges=(int(degrees.sum()) + 1) // 2,
        edge_statistics=_edge_statistics(graph, shared, groups, degrees, norms),
        target_moments=None if values is None else _moments(groups, degrees, values),
    )


def summarise_multi_label(
    graph: Graph, shared: SharedNeighbours, target: MultiLabel
) -> MultiLabelSummary:
    """Return the summary of a graph of shared neighbours with a multi-label target.

    A shared node at which c of the k members have a label adds c (c - 1) / (2 (k - 1)) to the
    weight of the edges that share it.
    """
    groups, count = member_groups(graph, shared), len(target.names)
    degrees, _ = degrees_and_norms(groups, graph.nodes)

    def sum_block(block: Groups) -> Array:
        bitsets, starts = (
            target.bitsets.take(block.members, axis=0),
            block.sizes.cumsum() - block.sizes,
        )
        both = np.zeros(count)
        for label in range(count):
            counts = np.add.reduceat(bits.column(bitsets, label), starts, dtype=np.float64)
            both[label] = (counts * (counts - 1) / (block.sizes - 1)).sum() / 2
        return both

    filled = [block for block in groups if len(block.members)]
    return MultiLabelSummary(
        names=target.names,
        sizes=bits.totals(target.bitsets, count).astype(np.int64),
        ends=bits.totals(target.bitsets, count, degrees.astype(float)),
        both=sum(parallel.ordered_map(sum_block, filled), np.zeros(count)),
        jaccard=None,
        weight=float(degrees.sum()) / 2,
        measured_edges=(int(degrees.sum()) + 1) // 2,
        connected=int(np.count_nonzero(degrees)),
    )


def _class_pair_sums(weights: Any, counts: Any) -> tuple[Array, Array]:
    """Return the flat indices and values of the non-zero cells of a class-by-class table.

    Both arguments have a row for each shared node and a column for each class, dense or sparse.
    The cell (a, b) is the sum over the shared nodes of weights[a] (counts[b] - [a = b]).
    """
    if arrays.is_numpy(counts):
        table = np.einsum("ma,mb->ab", weights, counts.astype(float), optimize=counts.shape[1] > 4)
        np.fill_diagonal(table, np.einsum("ma,ma->a", weights, counts - 1.0))
        return np.flatnonzero(table), table[table != 0]
    table, others = (weights.T @ counts).tocoo(), counts.copy()
    others.data -= 1
    (row, column), diagonal = table.coords, weights.multiply(others).sum(axis=0)
    values = np.where(row == column, diagonal[row], table.data)
    return (row.astype(np.int64) * counts.shape[1] + column)[values != 0], values[values != 0]


def _sum_cells(pieces: tuple[Any, ...]) -> tuple[Array, Array]:
    """Add up pairs of flat indices and values, and return each cell once with its total."""
    cells, values = map(np.concatenate, zip(*pieces, strict=True))
    distinct, positions = np.unique(cells, return_inverse=True)
    return distinct, np.bincount(positions, values, len(distinct)).astype(float)


def _edge_statistics(
    graph: Graph, shared: SharedNeighbours, groups: list[Groups], degrees: Array, norms: Array
) -> EdgeStatistics:
    """Return the statistics of the links that the chance levels need.

    The sum of squared weights is an upper bound, which is exact if all of a node's shared nodes
    have the same members.
    """
    total = float(degrees.sum())
    core = core_nodes(graph, degrees, total)
    position_in_core = np.full(graph.nodes, len(core), np.int16)
    position_in_core[core] = np.arange(len(core))

    def core_weights(block: Groups) -> Array:
        """Return the matrix of the weights that a block adds between the nodes of the core."""
        positions = position_in_core.take(block.members)
        rows = block.per_member(np.arange(len(block.shared_nodes)))[positions < len(core)]
        used, sizes = np.unique(rows, return_counts=True)
        table = Groups(used, sizes, rows).table(positions[positions < len(core)], len(core))
        weights = (table / (block.sizes[used, None] - 1)).T @ table
        return arrays.dense(weights)

    among = reduce(
        np.add, map(core_weights, groups if len(core) else ()), np.zeros((len(core),) * 2)
    )
    low, high = np.nonzero(np.triu(among, 1))
    hubs = [
        (str(shared.shared_ids[int(block.shared_nodes[hub])]), block.sizes[hub] / total)
        for block in groups
        for hub in np.flatnonzero(block.sizes >= max(HUB_LINKS, HUB_SHARE * total))
    ]
    return EdgeStatistics(
        weight_squares=float(np.einsum("i,i", norms, norms)) / 2,
        degree_squares=float(np.einsum("i,i", degrees, degrees, dtype=np.float64)),
        degrees=degrees[core].astype(np.float64),
        low=low,
        high=high,
        weights=among[low, high],
        hubs=largest_hubs(hubs),
    )


def _moments(groups: list[Groups], degrees: Array, values: Array) -> tuple[float, float]:
    """Return the covariance of a node value across links, and its variance, on a common scale."""
    if (centred := centred_values(degrees, values)) is None:
        return 0.0, 0.0
    covariance = 0.0
    for block in (block for block in groups if len(block.shared_nodes)):
        member_values, starts = centred.take(block.members), block.sizes.cumsum() - block.sizes
        sums, squares = (
            np.add.reduceat(member_values, starts),
            np.add.reduceat(member_values**2, starts),
        )
        covariance += float(((sums**2 - squares) / (block.sizes - 1)).sum())
    return covariance, float((degrees * centred**2).sum())
