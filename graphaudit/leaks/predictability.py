"""A test of how well a single column predicts the labels of held-out nodes."""

import numpy as np

from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array
from graphaudit.leaks.sample import FOLDS, LabelSample
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Regression

_MIN_BASELINE_ERRORS = 12  # fewer errors could be avoided by chance
_MAX_MISSING_SHARE = 0.8  # up to this share, a column is also scored on its present values alone
_NODES_PER_BIN = 5  # for a column whose values are mostly distinct


class SingleColumnTest:
    """Scores a column by two-fold cross-validation of a lookup table from value to label.

    The score is the share of the majority-class baseline's error that the table removes. For a
    regression target, the error is the RMSE of the ranks and the baseline is their mean.
    """

    def __init__(self, graph: Graph, sample: LabelSample | None = None) -> None:
        sample = LabelSample(graph) if sample is None else sample
        self.nodes, self.weights = sample.nodes, sample.weights
        # Classes are numbered in order of appearance, so that their names break no ties.
        _, first_rows, codes = np.unique(
            graph.labels[self.nodes], return_index=True, return_inverse=True
        )
        self.labels = first_rows.argsort().argsort()[codes]
        sizes = np.bincount(self.labels, self.weights, minlength=1)
        self._classes, self._ranks = len(sizes), None
        self.majority_class = int(sizes.argmax())
        is_minority = self.labels != self.majority_class
        self.baseline_error = float(self.weights @ is_minority)
        if isinstance(graph.target, Regression) and len(self.nodes):
            targets = graph.target.values[self.nodes]
            ranks = np.sort(targets).searchsorted(targets)
            self._ranks, is_minority = ranks - ranks.mean(), ranks != np.median(ranks)
        self.has_enough_data = np.count_nonzero(is_minority) >= _MIN_BASELINE_ERRORS

    def score_column(self, values: Array, is_missing: Array | None = None) -> float:
        """Return the score of a column that has one value for each of `nodes`."""
        predicted = np.empty(len(values))
        values = values if is_missing is None else np.where(is_missing, -np.inf, values)
        for train, held_out in (FOLDS, FOLDS[::-1]):
            ordered = np.sort(values[train])
            bin_starts = distinct_values(ordered)
            if 2 * len(bin_starts) > len(ordered):
                bin_starts = distinct_values(ordered[::_NODES_PER_BIN])
            bins = (bin_starts.searchsorted(values, "right") - 1).clip(0)
            table = self._fit_table(bins[train], train, len(bin_starts))
            predicted[held_out] = table[bins[held_out]]
        score = self.score_predictions(predicted)
        if is_missing is None or is_missing.mean() > _MAX_MISSING_SHARE:
            return score
        return max(score, self.score_predictions(predicted, ~is_missing))

    def score_predictions(self, predicted: Array, subset: Array | slice = slice(None)) -> float:
        """Return the score of out-of-fold predictions, on the whole sample or on a subset."""
        if self._ranks is not None:
            ranks = self._ranks[subset]
            if len(ranks) < 2 * _MIN_BASELINE_ERRORS or not ranks.std():
                return 0
            return float(1 - np.square(predicted[subset] - ranks).mean() ** 0.5 / ranks.std())
        labels, weights = self.labels[subset], self.weights[subset]
        is_minority = labels != np.bincount(labels, weights).argmax()
        if np.count_nonzero(is_minority) < _MIN_BASELINE_ERRORS:
            return 0
        return float(1 - weights @ (predicted[subset] != labels) / (weights @ is_minority))

    def _fit_table(self, bins: Array, train: slice, bin_count: int) -> Array:
        """Return the prediction for each bin: its mean rank, or its class of greatest weight."""
        if self._ranks is not None:
            return np.bincount(bins, self._ranks[train], bin_count) / np.bincount(bins).clip(1)
        pairs, inverse = np.unique(bins * self._classes + self.labels[train], return_inverse=True)
        lightest_first = pairs[np.bincount(inverse, self.weights[train]).argsort(kind="stable")]
        table = np.full(bin_count, self.majority_class)
        table[lightest_first // self._classes] = lightest_first % self._classes
        return table


def prediction_message(predictor: str, score: float) -> str:
    return (
        f"The label can be predicted from {predictor}: on held-out nodes, this removes "
        f"{score:.0%} of the error of a constant prediction."
    )
