"""From the cells of the class table, a block at a time, to the sums that the formulas take."""

from collections.abc import Iterable

import numpy as np

from graphaudit.kernels.types import Array
from graphaudit.measures.formulas import entropy
from graphaudit.model.summaries import MATRIX_CLASSES, Cells, ClassTable


def tally(blocks: Iterable[Cells], sizes: Array) -> ClassTable:
    """A cell of the diagonal may come in pieces. Any other comes once, and is not 0.

    >>> one, other = np.array([0, 0, 1]), np.array([0, 1, 0])
    >>> cells = Cells(one, other, np.array([4.0, 1, 1]), np.array([2.5, 0.5, 1]))
    >>> tally([cells], sizes=np.array([3, 1])).matrix.tolist()
    [[4.0, 1.0], [1.0, 0.0]]
    """
    crossing, own_ends, far_shares, own_shares = np.zeros((4, len(sizes)))
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MATRIX_CLASSES])
    place, matrix = np.full(len(sizes), -1, np.int16), np.zeros((len(largest),) * 2)
    place[largest] = np.arange(len(largest))
    of_ends, of_shares, filled = _Entropy(), _Entropy(), 0
    for first, second, ends, shares in blocks:
        np.add.at(far_shares, second, shares)
        if (own := first == second).any():
            np.add.at(own_ends, first[own], ends[own])
            np.add.at(own_shares, first[own], shares[own])
            first, second, ends, shares = (part[~own] for part in (first, second, ends, shares))
        np.add.at(crossing, first, ends)
        shown = np.flatnonzero((place.take(first) >= 0) & (place.take(second) >= 0))
        matrix[place[first[shown]], place[second[shown]]] = ends[shown]
        of_ends.add(ends)
        of_shares.add(shares)
        filled += len(ends)
    of_ends.add(own_ends)
    of_shares.add(own_shares)
    np.fill_diagonal(matrix, own_ends[largest])
    return ClassTable(
        class_ends=crossing + own_ends,
        own_ends=own_ends,
        crossing_ends=float(crossing.sum()),
        far_shares=far_shares,
        own_shares=float(own_shares.sum()),
        filled=filled + int(np.count_nonzero(own_ends)),
        ends_entropy=of_ends.value(),
        shares_entropy=of_shares.value(),
        largest=largest,
        matrix=matrix,
    )


class _Entropy:
    """By the chain rule: the entropy between blocks, plus the mean of that within them."""

    def __init__(self) -> None:
        self._totals: list[float] = []
        self._within = 0.0

    def add(self, weights: Array) -> None:
        self._totals.append(float(weights.sum()))
        self._within += self._totals[-1] * entropy(weights)

    def value(self) -> float:
        return entropy(np.array(self._totals)) + self._within / (sum(self._totals) or 1)
