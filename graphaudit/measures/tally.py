"""Reduce the class-by-class table, a block of cells at a time, to the sums that formulas need."""

from collections.abc import Iterable

import numpy as np

from graphaudit.kernels.types import Array
from graphaudit.measures.formulas import entropy
from graphaudit.model.summaries import MATRIX_CLASSES, Cells, ClassTable


def tally(blocks: Iterable[Cells], sizes: Array) -> ClassTable:
    """Return the sums of the class table whose cells are in `blocks`.

    A diagonal cell may come in several pieces. Any other cell comes once, and is not 0.

    >>> first, second = np.array([0, 0, 1]), np.array([0, 1, 0])
    >>> cells = Cells(first, second, np.array([4.0, 1, 1]), np.array([2.5, 0.5, 1]))
    >>> tally([cells], sizes=np.array([3, 1])).matrix.tolist()
    [[4.0, 1.0], [1.0, 0.0]]
    """
    crossing, own_ends, neighbour_shares, own_shares = np.zeros((4, len(sizes)))
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MATRIX_CLASSES])
    position, matrix = np.full(len(sizes), -1, np.int16), np.zeros((len(largest),) * 2)
    position[largest] = np.arange(len(largest))
    ends_entropy, shares_entropy, filled = _Entropy(), _Entropy(), 0
    for first, second, ends, shares in blocks:
        np.add.at(neighbour_shares, second, shares)
        if (own := first == second).any():
            np.add.at(own_ends, first[own], ends[own])
            np.add.at(own_shares, first[own], shares[own])
            first, second, ends, shares = (part[~own] for part in (first, second, ends, shares))
        np.add.at(crossing, first, ends)
        shown = np.flatnonzero((position.take(first) >= 0) & (position.take(second) >= 0))
        matrix[position[first[shown]], position[second[shown]]] = ends[shown]
        ends_entropy.add(ends)
        shares_entropy.add(shares)
        filled += len(ends)
    ends_entropy.add(own_ends)
    shares_entropy.add(own_shares)
    np.fill_diagonal(matrix, own_ends[largest])
    return ClassTable(
        class_ends=crossing + own_ends,
        own_ends=own_ends,
        crossing_ends=float(crossing.sum()),
        neighbour_shares=neighbour_shares,
        own_shares=float(own_shares.sum()),
        filled=filled + int(np.count_nonzero(own_ends)),
        ends_entropy=ends_entropy.value(),
        shares_entropy=shares_entropy.value(),
        largest=largest,
        matrix=matrix,
    )


class _Entropy:
    """Accumulates entropy by the chain rule: that between blocks, plus the mean within them."""

    def __init__(self) -> None:
        self._totals: list[float] = []
        self._within = 0.0

    def add(self, weights: Array) -> None:
        self._totals.append(float(weights.sum()))
        self._within += self._totals[-1] * entropy(weights)

    def value(self) -> float:
        return entropy(np.array(self._totals)) + self._within / (sum(self._totals) or 1)
