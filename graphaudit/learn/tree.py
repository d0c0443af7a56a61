"""A small classification tree (CART with the Gini criterion), and its cross-validated predictions.

A tree fits a rule with sharp thresholds, such as "tickets >= 2 and tenure < 50", where a ridge
regression is unsure near the thresholds.
"""

from dataclasses import dataclass

import numpy as np

from graphaudit.kernels.types import Array

_BINS = 256  # candidate thresholds for each column, as in histogram gradient boosting
_MAX_DEPTH = 6
_MAX_COLUMNS = 16  # to bound its cost, a tree uses the columns that give the best first splits
_MIN_LEAF_ROWS = 10
# A split must remove this many rows' worth of impurity. By chance, the best of a few thousand
# candidates removes about 2 ln(candidates), which is 15.
_MIN_GAIN = 15
_FOLDS = 5
_MAX_TRAIN_ROWS = 10_000


@dataclass(frozen=True)
class _Split:
    """An inner node of a tree. A leaf is an array of class probabilities."""

    column: int
    threshold: float
    below: "_Split | Array"  # takes the values that equal the threshold too
    above: "_Split | Array"


def cross_val_predict_proba(features: Array, labels: Array, classes: int, order: Array) -> Array:
    """Return each row's class probabilities, from a tree that was fitted without that row.

    `order` is a random permutation of the rows. It decides the folds and the training sample.
    """
    sample = order[:_MAX_TRAIN_ROWS]
    values = features[sample]
    thresholds = np.sort(values, axis=0)[np.arange(1, _BINS + 1) * len(sample) // (_BINS + 1)].T
    bins = np.column_stack(list(map(np.searchsorted, thresholds, values.T)))
    probabilities = np.empty((len(labels), classes), np.float32)
    for fold in range(_FOLDS):
        is_train = np.arange(len(sample)) % _FOLDS != fold
        train_bins, train_labels = bins[is_train], labels[sample[is_train]]
        gains = _best_splits(train_bins, train_labels, classes)[1]
        columns = np.sort(np.argsort(-gains, kind="stable")[:_MAX_COLUMNS])
        tree = _grow(train_bins[:, columns], train_labels, classes, thresholds[columns], _MAX_DEPTH)
        rows = order[fold::_FOLDS]
        probabilities[rows] = _predict(tree, features[np.ix_(rows, columns)], classes)
    return probabilities


def _grow(
    bins: Array, labels: Array, classes: int, thresholds: Array, depth: int
) -> _Split | Array:
    """Return a tree of at most `depth` levels, fitted to these binned rows."""
    shares = np.bincount(labels, minlength=classes) / len(labels)
    if not depth:
        return shares
    best_bins, gains = _best_splits(bins, labels, classes)
    column, impurity = int(gains.argmax()), 1 - shares @ shares
    if gains[column] <= _MIN_GAIN * impurity + 1e-9:
        return shares
    is_below = bins[:, column] <= best_bins[column]
    below, above = (
        _grow(bins[side], labels[side], classes, thresholds, depth - 1)
        for side in (is_below, ~is_below)
    )
    return _Split(column, thresholds[column, best_bins[column]], below, above)


def _best_splits(bins: Array, labels: Array, classes: int) -> tuple[Array, Array]:
    """Return each column's best bin to split after, and the total Gini impurity that it removes."""
    totals = np.bincount(labels, minlength=classes)
    gains = np.full((bins.shape[1], _BINS + 1), -(totals @ totals) / len(labels))
    for column_bins, column_gains in zip(bins.T, gains, strict=True):
        counts = np.bincount(column_bins * classes + labels, minlength=(_BINS + 1) * classes)
        below = counts.reshape(-1, classes).cumsum(axis=0)
        for side in (below, totals - below):
            sizes = side.sum(axis=1)
            column_gains += np.square(side).sum(axis=1) / np.maximum(sizes, 1)
            column_gains[sizes < _MIN_LEAF_ROWS] = -np.inf
    return gains.argmax(axis=1), gains.max(axis=1)


def _predict(tree: _Split | Array, features: Array, classes: int) -> Array:
    """Return the class probabilities of the leaf that each row reaches."""
    if not isinstance(tree, _Split):
        return np.broadcast_to(tree, (len(features), classes))
    is_below = features[:, tree.column] <= tree.threshold
    probabilities = np.empty((len(features), classes), np.float32)
    probabilities[is_below] = _predict(tree.below, features[is_below], classes)
    probabilities[~is_below] = _predict(tree.above, features[~is_below], classes)
    return probabilities
