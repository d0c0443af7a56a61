"""The summary of shared neighbours, from the class counts of each far node. No pair is formed.

A far node with k labelled members, c[a] of them in class a, gives each pair of them the weight
1 / (k - 1). So it adds c[a] (c[b] - [a = b]) / (k - 1) edge ends to the cell (a, b), and a
node's degree is the number of far nodes that it shares.
"""

from functools import reduce
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit import budget, footprint
from graphaudit.engines.memory.measured import class_sizes
from graphaudit.engines.memory.summary import centred_values, core_of
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.runs import MINOR_BITS, run_starts, split_keys
from graphaudit.kernels.types import Array
from graphaudit.measures.tally import tally
from graphaudit.model.graph import Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.summaries import HUB_LINKS, HUB_SHARE, Cells, Summary, Wiring, largest_hubs
from graphaudit.model.targets import numeric_values

_DENSE_CELLS = 1 << 22


class Groups(Struct, frozen=True, eq=False):
    """Some far nodes that have at least two labelled members."""

    far: Array
    sizes: Array
    members: Array  # of the first, then of the second, and so on

    def each(self, values: Array) -> Array:
        """A value of each far node, for each of its members."""
        return values.repeat(self.sizes)

    def table(self, columns: Array, width: int, weights: Array | None = None) -> Any:
        """For each far node, its members' weights summed by their column."""
        rows, shape = self.each(np.arange(len(self.far))), (len(self.far), width)
        if len(self.far) * width <= min(_DENSE_CELLS, 8 * len(rows) + 1000) and width <= 1000:
            return np.bincount(rows * width + columns, weights, shape[0] * width).reshape(shape)
        from scipy import sparse

        values = np.ones(len(rows)) if weights is None else weights
        return sparse.csr_array((values, (rows, columns)), shape=shape)


def groups_of(graph: Graph, shared: SharedNeighbours) -> list[Groups]:
    labelled = graph.target.labelled
    is_whole = labelled.all()

    def of_block(block: slice) -> Groups:
        far, members = split_keys(shared.keys[block])
        if not is_whole:
            at = np.flatnonzero(labelled.take(members))
            far, members = far.take(at), members.take(at)
        starts = run_starts(far)
        sizes = np.diff(starts, append=len(far))
        several = sizes > 1
        return Groups(far[starts[several]], sizes[several], members[several.repeat(sizes)])

    return list(parallel.ordered_map(of_block, parallel.aligned_blocks(shared.keys, MINOR_BITS)))


def degrees_of(groups: list[Groups], nodes: int) -> tuple[Array, Array]:
    """Also, for each node, the sum over its far nodes of the length of its row of weights."""
    degrees, lengths = np.zeros(nodes, np.int32), np.zeros(nodes)
    for part in groups:
        np.add.at(degrees, part.members, np.int32(1))
        np.add.at(lengths, part.members, part.each((part.sizes - 1.0) ** -0.5))
    return degrees, lengths


def summarise(graph: Graph, shared: SharedNeighbours) -> Summary:
    groups, sizes = groups_of(graph, shared), class_sizes(graph)
    (degrees, lengths), classes = degrees_of(groups, graph.nodes), max(len(sizes), 1)

    most_cells = (min(np.square(part.sizes.clip(max=classes)).sum(), classes**2) for part in groups)
    budget.claim(footprint.SHARED_CLASS_PAIR * sum(most_cells))

    def cells(part: Groups) -> list[tuple[Array, Array]]:
        labels, weight = graph.labels.take(part.members), 1 / (part.sizes[:, None] - 1)
        counts = part.table(labels, classes)
        inverse = part.table(labels, classes, 1 / degrees.take(part.members))
        ends, shares = (_products(one * weight, counts) for one in (counts, inverse))
        return [ends, shares]

    empty = np.empty(0, np.int64), np.empty(0)
    pieces = zip([empty, empty], *parallel.ordered_map(cells, groups), strict=True)
    (cell, ends), (_, shares) = (_added(table) for table in pieces)
    first, second = np.divmod(cell, classes)
    values = numeric_values(graph.target)
    return Summary(
        sizes=sizes,
        connected=class_sizes(graph, degrees > 0),
        table=tally([Cells(first, second, ends, shares)], sizes),
        measured_edges=(int(degrees.sum()) + 1) // 2,
        wiring=_wiring(graph, shared, groups, degrees, lengths),
        target_moments=None if values is None else _moments(groups, degrees, values),
    )


def _products(near: Any, counts: Any) -> tuple[Array, Array]:
    """The cells of near[a] (counts[b] - [a = b]), summed over far nodes, that are not 0."""
    if arrays.is_numpy(counts):
        table = np.einsum("ma,mb->ab", near, counts.astype(float), optimize=counts.shape[1] > 4)
        np.fill_diagonal(table, np.einsum("ma,ma->a", near, counts - 1.0))
        return np.flatnonzero(table), table[table != 0]
    table, others = (near.T @ counts).tocoo(), counts.copy()
    others.data -= 1
    (row, column), own = table.coords, near.multiply(others).sum(axis=0)
    values = np.where(row == column, own[row], table.data)
    return (row.astype(np.int64) * counts.shape[1] + column)[values != 0], values[values != 0]


def _added(pieces: tuple[Any, ...]) -> tuple[Array, Array]:
    cells, values = map(np.concatenate, zip(*pieces, strict=True))
    found, at = np.unique(cells, return_inverse=True)
    return found, np.bincount(at, values, len(found)).astype(float)


def _wiring(
    graph: Graph, shared: SharedNeighbours, groups: list[Groups], degrees: Array, lengths: Array
) -> Wiring:
    """The squared weights are a bound: exact where a node's far nodes have the same members."""
    total = float(degrees.sum())
    core = core_of(graph, degrees, total)
    place = np.full(graph.nodes, len(core), np.int16)
    place[core] = np.arange(len(core))

    def within(part: Groups) -> Array:
        at = place.take(part.members)
        rows = part.each(np.arange(len(part.far)))[at < len(core)]
        used, sizes = np.unique(rows, return_counts=True)
        table = Groups(used, sizes, rows).table(at[at < len(core)], len(core))
        found = (table / (part.sizes[used, None] - 1)).T @ table
        return arrays.dense(found)

    among = reduce(np.add, map(within, groups if len(core) else ()), np.zeros((len(core),) * 2))
    low, high = np.nonzero(np.triu(among, 1))
    hubs = [
        (str(shared.shared_ids[int(part.far[at])]), part.sizes[at] / total)
        for part in groups
        for at in np.flatnonzero(part.sizes >= max(HUB_LINKS, HUB_SHARE * total))
    ]
    return Wiring(
        weight_squares=float(np.einsum("i,i", lengths, lengths)) / 2,
        degree_squares=float(np.einsum("i,i", degrees, degrees, dtype=np.float64)),
        degrees=degrees[core].astype(np.float64),
        low=low,
        high=high,
        weights=among[low, high],
        hubs=largest_hubs(hubs),
    )


def _moments(groups: list[Groups], degrees: Array, values: Array) -> tuple[float, float]:
    if (centred := centred_values(degrees, values)) is None:
        return 0.0, 0.0
    covariance = 0.0
    for part in (part for part in groups if len(part.far)):
        own, starts = centred.take(part.members), part.sizes.cumsum() - part.sizes
        sums, squares = np.add.reduceat(own, starts), np.add.reduceat(own**2, starts)
        covariance += float(((sums**2 - squares) / (part.sizes - 1)).sum())
    return covariance, float((degrees * centred**2).sum())
