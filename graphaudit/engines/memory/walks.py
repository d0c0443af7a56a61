"""Scores of the one- and two-hop operators, without forming a matrix product.

A walk i, k, j through the middle node k adds P[i,k] * Q[k,j] to row i of PQ. Summed over j, that
is P[i,k] times what k has under Q: in total, and in the class of i. Both are sums over a run of
k's sorted neighbours, so the work is linear in the edges whatever the degrees and classes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphaudit import progress
from graphaudit.engines.memory.adjacency import Adjacency, Stars
from graphaudit.graph import Array
from graphaudit.summaries import MATRIX_CLASSES, RowShares

TRANSPOSE = {"U": "U", "A": "At", "At": "A"}


def row_shares(same: Array, total: Array, on_self: Array | None = None) -> RowShares:
    counted = np.flatnonzero(total > 0)
    if not len(counted):
        return RowShares(0, 0.0, 0.0, 0.0)
    total = total.take(counted)
    shares = np.clip(same.take(counted) / total, 0, 1)
    own = 0.0 if on_self is None else float((on_self.take(counted) / total).mean())
    return RowShares(len(counted), float(shares.mean()), float(shares.var()), own)


def loop_weights(adjacency: Adjacency, factor: str) -> Array:
    """The diagonal of a factor, by rank. With weights U is A + At, so loops double."""
    edges = adjacency.graph.edges
    found = np.zeros(adjacency.nodes)
    weights = 1 if edges.loop_weights is None else edges.loop_weights * (1 + (factor == "U"))
    found[adjacency.rank[edges.loops]] = weights
    return found


class WalkSums:
    """Each row's weight in total and on its own label, for some operators of up to two hops.

    The two sums travel as one number, `total + unit * same`, which halves the scattered updates:
    counts in the halves of an int64, weights in the parts of a complex number.
    """

    def __init__(self, adjacency: Adjacency, operators: Mapping[str, tuple[str, ...]]) -> None:
        self._adjacency, self._operators = adjacency, operators
        counts = adjacency.weights is None and len(adjacency.keys) + adjacency.nodes < 2**31
        self._unit: Any = np.int64(2**32) if counts else np.complex128(1j)
        self._products = {name: factors for name, factors in operators.items() if len(factors) == 2}
        self._factors = sorted({factor for factors in operators.values() for factor in factors})
        self._loops = {}
        if len(adjacency.graph.edges.loops):
            self._loops = {factor: loop_weights(adjacency, factor) for factor in self._factors}

        def zeros(names: Any, dtype: Any = self._unit.dtype) -> dict[str, Array]:
            return {name: np.zeros(adjacency.nodes, dtype) for name in names}

        self._strict = zeros([*self._factors, *self._products])
        self._returning = zeros(self._products, np.int32 if counts else np.float64)
        self._into_loops = zeros(self._products if self._loops else ())
        few = adjacency.classes <= MATRIX_CLASSES and "A" in operators
        self._arcs = np.zeros((adjacency.classes + 1) ** 2) if few else None
        with progress.task("Following walks", len(adjacency.blocks)) as advance:
            for updates in adjacency.map(self._visit):
                for target, at, values in updates:
                    np.add.at(target, at, values)
                advance(1)

    def _joined(self, same: Array, total: Array) -> Array:
        dtype = self._unit.dtype
        return same.astype(dtype) * self._unit + total.astype(dtype)

    def _split(self, sums: Array) -> tuple[Array, Array]:
        sums = sums[: self._adjacency.labelled]
        return (sums.imag, sums.real) if sums.dtype.kind == "c" else (sums >> 32, sums & 2**32 - 1)

    def _visit(self, stars: Stars) -> list[tuple[Array, Array, Array]]:
        """Write the centres' own rows, and return what is to be added to other rows."""
        adjacency, end = self._adjacency, stars.end
        centre_class = stars.spread(adjacency.labels.take(stars.nodes))
        alike, labelled = centre_class == stars.end_class, end < adjacency.labelled
        weight = {factor: stars.weight(factor) for factor in self._factors}
        onward = {}
        for factor, entries in weight.items():
            counted = entries * labelled
            total = stars.per_node(counted)
            self._strict[factor][stars.nodes] = self._joined(stars.per_node(counted * alike), total)
            # Taking the neighbour's own entry from a sum that holds nothing else gives exactly 0.
            same = stars.per_cell(counted).take(stars.cell) - counted
            onward[factor] = self._joined(same, stars.spread(total) - counted)
        updates = []
        for name, (first, second) in self._products.items():
            entering = weight[TRANSPOSE[first]]
            at = np.flatnonzero(entering * labelled)
            updates.append((self._strict[name], end.take(at), (onward[second] * entering).take(at)))
            returning = stars.per_node(weight[first] * weight[TRANSPOSE[second]])
            self._returning[name][stars.nodes] = returning
            if self._loops:
                looped = self._loops[second].take(stars.nodes) * (stars.nodes < adjacency.labelled)
                walks = stars.spread(looped) * entering
                at = np.flatnonzero(walks)
                values = self._joined(walks.take(at) * alike.take(at), walks.take(at))
                updates.append((self._into_loops[name], end.take(at), values))
        if self._arcs is not None:
            cells = (
                np.multiply(centre_class, adjacency.classes + 1, dtype=np.int64) + stars.end_class
            )
            sums = np.bincount(cells, weight["A"])
            updates.append((self._arcs, np.arange(len(sums)), sums))
        return updates

    def arcs(self) -> Array | None:
        side = self._adjacency.classes + 1
        return None if self._arcs is None else self._arcs.reshape(side, side)[:-1, :-1]

    def strict(self, name: str) -> RowShares:
        return row_shares(*self._split(self._strict[name]))

    def published(self, name: str) -> RowShares:
        """With loops L, (P + L)(Q + L) adds to the strict PQ its diagonal, LQ, PL and LL."""
        labelled, factors = self._adjacency.labelled, self._operators[name]
        same, total = self._split(self._strict[name])
        own = self._returning[name][:labelled] if len(factors) == 2 else np.zeros(labelled)
        if self._loops:
            loops = [self._loops[factor][:labelled] for factor in factors]
            own = own + np.prod(loops, axis=0)
            if len(factors) == 2:
                next_same, next_total = self._split(self._strict[factors[1]])
                into_same, into_total = self._split(self._into_loops[name])
                same = same + loops[0] * next_same + into_same
                total = total + loops[0] * next_total + into_total
        return row_shares(same + own, total + own, own)

    def concentration(self, name: str) -> float:
        labelled = self._adjacency.labelled
        total = self._split(self._strict[name])[1]
        start = np.zeros(self._adjacency.nodes)
        np.divide(1 / (np.count_nonzero(total) or 1), total, out=start[:labelled], where=total > 0)
        reached = start
        for factor in self._operators[name]:
            reached = self._adjacency.apply(TRANSPOSE[factor], reached)
        if name in self._returning:
            reached -= start * self._returning[name]
        return float(np.square(reached[:labelled]).sum())
