"""Homophily of the one- and two-hop operators, without forming a matrix product.

An operator is a product of the factors U, A and At of `adjacency`. Its published form includes
self-loops and walks that return to their start, and its strict form leaves both out.

A walk i, k, j through the middle node k adds P[i,k] * Q[k,j] to row i of PQ. Summed over j, that
is P[i,k] times what k has under Q: in total, and in the class of i. Both are sums over a run of
k's sorted neighbours, so the work is linear in the edges whatever the degrees and classes.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from graphaudit import progress
from graphaudit.engines.memory.adjacency import Adjacency, StarCells, Stars, run_sums
from graphaudit.kernels import paired_sums, parallel
from graphaudit.kernels.types import Array
from graphaudit.model.summaries import MATRIX_CLASSES, RowShares

TRANSPOSE = {"U": "U", "A": "At", "At": "A"}
# From a block of rows to their weight on their own class, in total, and on the diagonal.
RowSums = Callable[[slice], tuple[Array, Array, Array]]
Update = tuple[Array, Array, Array]  # the arguments of `paired_sums.add_pairs`


def row_shares(sums: RowSums, rows: int) -> RowShares:
    """Return the mean and variance of the share of a row's weight that is on its own class."""

    def moments(block: slice) -> Array:
        same, total, diagonal = sums(block)
        counted = total > 0
        total = np.where(counted, total, np.inf)
        shares = np.clip(same / total, 0, 1)
        parts = shares.sum(), np.square(shares).sum(), (diagonal / total).sum()
        return np.array([np.count_nonzero(counted), *parts])

    count, *totals = sum(parallel.ordered_map(moments, parallel.blocks(rows)), np.zeros(4))
    mean, square, on_self = (float(total / max(count, 1)) for total in totals)
    return RowShares(int(count), mean, max(square - mean**2, 0.0), on_self)


def loop_weights(adjacency: Adjacency, factor: str) -> Array:
    """Return a factor's diagonal, by rank. With weights, U is A + At, so self-loops double."""
    edges = adjacency.graph.edges
    if edges.loop_weights is None:
        weights = np.ones(len(edges.loops), bool)
    else:
        weights = 2 * edges.loop_weights if factor == "U" else edges.loop_weights
    diagonal = np.zeros(adjacency.nodes, weights.dtype)
    diagonal[adjacency.rank[edges.loops]] = weights
    return diagonal


class WalkSums:
    """Each row's weight on its own class and in total, for some operators of up to two hops.

    `paired_sums.join` packs the two sums into one number, which halves the scattered updates.
    """

    def __init__(self, adjacency: Adjacency, operators: Mapping[str, tuple[str, ...]]) -> None:
        self._adjacency, self._operators = adjacency, operators
        is_counting = (
            adjacency.weights is None
            and len(adjacency.keys) + adjacency.nodes <= paired_sums.MAX_COUNT
        )
        self._dtype = paired_sums.COUNTS if is_counting else paired_sums.WEIGHTS
        self._products = {name: factors for name, factors in operators.items() if len(factors) == 2}
        self._factors = sorted({factor for factors in operators.values() for factor in factors})
        self._loops = {}
        if len(adjacency.graph.edges.loops):
            self._loops = {factor: loop_weights(adjacency, factor) for factor in self._factors}

        def zeros(names: Iterable[str], dtype: DTypeLike = self._dtype) -> dict[str, Array]:
            return {name: np.zeros(adjacency.nodes, dtype) for name in names}

        self._one_hop = zeros(self._factors)
        self._into_loops = zeros(self._loops)  # by first factor: a step, then a self-loop
        self._returning = zeros(self._products, np.int32 if is_counting else np.float64)
        # A node's products stand side by side, so that one cache miss serves them all.
        self._two_hops = np.zeros((adjacency.nodes, len(self._products)), self._dtype)
        keeps_class_matrix = adjacency.classes <= MATRIX_CLASSES and "A" in operators
        self._arcs = np.zeros((adjacency.classes + 1) ** 2) if keeps_class_matrix else None
        with progress.task("Following walks", len(adjacency.blocks)) as advance:
            for arcs, updates in adjacency.map(self._sum_block):
                if self._arcs is not None:
                    self._arcs[: len(arcs)] += arcs
                for sums, rows, walks in updates:
                    paired_sums.add_pairs(sums, rows, walks)
                advance(1)

    def _sum_block(self, stars: Stars) -> tuple[Array, list[Update]]:
        """Record the one-hop sums, walks into self-loops and returning walks of a block's nodes.

        A cell is one node's neighbours of one class, and the node is the centre of its star.

        Return the block's directed edge weights by pair of classes, and the updates to other rows,
        which the caller applies because other threads may be working on those rows.
        """
        adjacency, dtype = self._adjacency, self._dtype
        nodes, cells = stars.nodes, stars.find_cells()
        centre_class = adjacency.labels.take(nodes).take(cells.node)
        is_own_class, labelled = centre_class == cells.classes, cells.classes < adjacency.classes
        own_cells = np.flatnonzero(is_own_class & labelled)
        own_nodes = cells.node.take(own_cells)
        arcs: Array = np.zeros(0)
        second_hop = {}
        for factor in self._factors:
            cell_weights = stars.sums(factor, cells.bounds)
            cell_weights *= labelled
            total = run_sums(cell_weights, cells.node_bounds)
            on_own_label = np.zeros_like(total)
            on_own_label[own_nodes] = cell_weights.take(own_cells)
            self._one_hop[factor][nodes] = paired_sums.join(on_own_label, total, dtype)
            second_hop[factor] = paired_sums.join(cell_weights, total.take(cells.node), dtype)
            if factor == "A" and self._arcs is not None:
                row_start = np.multiply(centre_class, adjacency.classes + 1, dtype=np.int64)
                arcs = np.bincount(row_start + cells.classes, cell_weights)
        if self._loops:
            looped = np.flatnonzero(self._loops[self._factors[0]].take(stars.neighbours))
            looped = looped[labelled.take(cells.of_key.take(looped))]
            cell, neighbour = cells.of_key.take(looped), stars.neighbours.take(looped)
            for factor, loops in self._loops.items():
                walks = stars.weight(factor).take(looped) * loops.take(neighbour)
                walks = paired_sums.join(walks * is_own_class[cell], walks, dtype)
                paired_sums.add_pairs(
                    self._into_loops[factor], nodes.take(cells.node.take(cell)), walks
                )
        for name, (first, second) in self._products.items():
            there_and_back = stars.weight(first) * stars.weight(TRANSPOSE[second])
            self._returning[name][nodes] = stars.per_node(there_and_back)
        return arcs, list(self._walks_through(stars, cells, second_hop))

    def _walks_through(
        self, stars: Stars, cells: StarCells, second_hop: dict[str, Array]
    ) -> Iterator[Update]:
        """Yield the updates for the two-step walks whose middle node is a centre of this block.

        A walk starts at a labelled neighbour, whose row of `_two_hops` is updated. For each second
        factor and cell, `second_hop` packs the centre's weight on that class and in total.
        """
        first_hops, rows = {}, stars.neighbours * len(self._products)
        for first in {first for first, _ in self._products.values()}:
            used = (stars.weight(TRANSPOSE[first]) != 0) & (
                stars.neighbours < self._adjacency.labelled
            )
            kept = slice(None) if used.all() else np.flatnonzero(used)
            first_hops[first] = kept, cells.of_key[kept], rows[kept]
        for column, (first, second) in enumerate(self._products.values()):
            kept, cell, rows = first_hops[first]
            walks = second_hop[second].take(cell)
            if self._adjacency.weights is not None:
                # Subtract the step back to the start here, so that a sum of only that is exactly 0.
                walks -= paired_sums.twice(stars.weight(second)[kept], self._dtype)
                walks *= stars.weight(TRANSPOSE[first])[kept]
            yield self._two_hops.reshape(-1)[column:], rows, walks

    def arcs(self) -> Array | None:
        """Return the weight of the directed edges from class to class, if the classes are few."""
        side = self._adjacency.classes + 1
        return None if self._arcs is None else self._arcs.reshape(side, side)[:-1, :-1]

    def _strict_sums(self, name: str, block: slice) -> Array:
        """Return the packed sums of a block of rows, without self-loops and returning walks."""
        if name in self._one_hop:
            return self._one_hop[name][block]
        sums = self._two_hops[block, list(self._products).index(name)]
        if self._adjacency.weights is None:  # counts are exact, so returns can go last, all at once
            return sums - paired_sums.twice(self._returning[name][block], self._dtype)
        return sums

    def strict(self, name: str) -> RowShares:
        """Return an operator's row shares without self-loops and returning walks."""

        def sums(block: slice) -> tuple[Array, Array, Array]:
            return *paired_sums.split(self._strict_sums(name, block)), np.zeros(1)

        return row_shares(sums, self._adjacency.labelled)

    def published(self, name: str) -> RowShares:
        """Return an operator's row shares with self-loops and returning walks."""
        return row_shares(partial(self._published_sums, name), self._adjacency.labelled)

    def _published_sums(self, name: str, block: slice) -> tuple[Array, Array, Array]:
        """Return the `RowSums` of the published operator for a block of rows.

        With self-loops L, (P + L)(Q + L) adds to the strict PQ its diagonal, LQ, PL and LL.
        """
        sums = self._strict_sums(name, block)
        if name in self._products:
            first, second = self._products[name]
            diagonal = self._returning[name][block]
            if self._loops:
                loops = self._loops[first][block]
                diagonal = diagonal + loops * self._loops[second][block]
                sums = sums + loops * self._one_hop[second][block] + self._into_loops[first][block]
        else:
            diagonal = self._loops[name][block] if self._loops else np.zeros(1, np.int32)
        return *paired_sums.split(sums + paired_sums.twice(diagonal, self._dtype)), diagonal

    def concentration(self, name: str) -> float:
        """Return the sum of squared column means of a strict operator with normalised rows.

        It is large if most walks end at a few nodes, whose labels then decide the score.
        """
        labelled = self._adjacency.labelled
        _, total = paired_sums.split(self._strict_sums(name, slice(labelled)))
        start = np.zeros(self._adjacency.nodes)
        np.divide(
            1 / max(int(np.count_nonzero(total)), 1), total, out=start[:labelled], where=total > 0
        )
        reached = start
        for factor in self._operators[name]:
            reached = self._adjacency.apply(TRANSPOSE[factor], reached)
        if name in self._returning:
            reached -= start * self._returning[name]
        return float(np.square(reached[:labelled]).sum())
