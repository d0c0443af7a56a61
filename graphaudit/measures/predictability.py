"""How well a single column tells the label of nodes that it was not fitted on."""

import numpy as np

from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Regression

_SAMPLE, _LEAST_OF_A_CLASS = 6000, 200
_FEWEST_ERRORS = 12  # of the plain guess; fewer could be avoided by luck
_MOST_BLANK = 0.8
_BIN = 5  # nodes


class Readability:
    """A score is the share of the plain guess's error that a lookup table avoids.

    The table is made on one half of a sample and tried on the other, both ways. The sample is drawn
    from the hashed ids. Rare classes are sampled more and weighted less. The error for a regression
    target is the root mean square in rank.
    """

    def __init__(self, graph: Graph) -> None:
        labelled = np.flatnonzero(graph.target.labelled)
        labels = graph.labels[labelled]
        sizes = np.bincount(labels, minlength=1)
        least = min(_LEAST_OF_A_CLASS, 4 * _SAMPLE / len(sizes))
        rates = np.maximum(_SAMPLE / max(len(labels), 1), least / np.maximum(sizes, 1)).clip(max=1)
        keys = scramble(text_hashes(graph.ids))[labelled]
        is_chosen = keys / 2.0**64 <= rates[labels]
        self.nodes = labelled[is_chosen][scramble(keys[is_chosen]).argsort()]
        self.weights = 1 / rates[graph.labels[self.nodes]]
        # Classes are numbered as the sample meets them, so that their names break no ties.
        _, firsts, codes = np.unique(
            graph.labels[self.nodes], return_index=True, return_inverse=True
        )
        self.labels = firsts.argsort().argsort()[codes]
        sizes = sizes[graph.labels[self.nodes[np.sort(firsts)]]] if len(firsts) else sizes
        self._classes, self._ranks = len(sizes), None
        self.halves = slice(0, None, 2), slice(1, None, 2)
        self.usual = int(sizes.argmax())
        unusual = self.labels != self.usual
        self.plain_error = float(self.weights @ unusual)
        if isinstance(graph.target, Regression) and len(self.nodes):
            targets = graph.target.values[self.nodes]
            ranks = np.sort(targets).searchsorted(targets)
            self._ranks, unusual = ranks - ranks.mean(), ranks != np.median(ranks)
        self.can_tell = np.count_nonzero(unusual) >= _FEWEST_ERRORS

    def of_values(self, values: Array, blank: Array | None = None) -> float:
        """`values` has a number for each of `nodes`. Those that are not `blank` may tell alone."""
        predicted = np.empty(len(values))
        values = values if blank is None else np.where(blank, -np.inf, values)
        for fit, held in (self.halves, self.halves[::-1]):
            ordered = np.sort(values[fit])
            distinct = distinct_values(ordered)
            starts = distinct if 2 * len(distinct) <= len(ordered) else ordered[::_BIN]
            starts = distinct_values(starts)
            cells = (starts.searchsorted(values, "right") - 1).clip(0)
            predicted[held] = self._table(cells[fit], fit, len(starts))[cells[held]]
        score = self.of_predictions(predicted)
        if blank is None or blank.mean() > _MOST_BLANK:
            return score
        return max(score, self.of_predictions(predicted, ~blank))

    def of_predictions(self, predicted: Array, among: Array | slice = slice(None)) -> float:
        if self._ranks is not None:
            ranks = self._ranks[among]
            if len(ranks) < 2 * _FEWEST_ERRORS or not ranks.std():
                return 0
            return float(1 - np.square(predicted[among] - ranks).mean() ** 0.5 / ranks.std())
        labels, weights = self.labels[among], self.weights[among]
        unusual = labels != np.bincount(labels, weights).argmax()
        if np.count_nonzero(unusual) < _FEWEST_ERRORS:
            return 0
        return float(1 - weights @ (predicted[among] != labels) / (weights @ unusual))

    def _table(self, cells: Array, fit: slice, count: int) -> Array:
        if self._ranks is not None:
            return np.bincount(cells, self._ranks[fit], count) / np.bincount(cells).clip(1)
        pairs, inverse = np.unique(cells * self._classes + self.labels[fit], return_inverse=True)
        lightest_first = pairs[np.bincount(inverse, self.weights[fit]).argsort(kind="stable")]
        table = np.full(count, self.usual)
        table[lightest_first // self._classes] = lightest_first % self._classes
        return table
