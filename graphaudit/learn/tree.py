"""A small classification tree (CART with the Gini criterion), and its cross-validated predictions.

A tree fits a rule with sharp thresholds, such as "tickets >= 2 and tenure < 50", where a ridge
regression is unsure near the thresholds.
"""

from dataclasses import dataclass

import numpy as np

from graphaudit.kernels.types import Array

_BINS = 256  # candidate thresholds for each column, as in histogram gradient boosting
_MAX_DEPTH = 6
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
        tree = _grow(bins[is_train], labels[sample[is_train]], classes, thresholds, _MAX_DEPTH)
        _predict_into(probabilities, tree, features, order[fold::_FOLDS])
    return probabilities


def _grow(
    bins: Array, labels: Array, classes: int, thresholds: Array, depth: int
) -> _Split | Array:
    """Return a tree of at most `depth` levels, fitted to these binned rows."""
    best = _best_split(bins, labels, classes) if depth else None
    if best is None:
        return np.bincount(labels, minlength=classes) / len(labels)
    is_below = bins[:, best[0]] <= best[1]
    below, above = (
        _grow(bins[side], labels[side], classes, thresholds, depth - 1)
        for side in (is_below, ~is_below)
    )
    return _Split(best[0], thresholds[best], below, above)


def _best_split(bins: Array, labels: Array, classes: int) -> tuple[int, int] | None:
    """Return the column and bin that lower the Gini impurity most, or None if none is worth it."""
    rows, totals = len(labels), np.bincount(labels, minlength=classes)
    purity = float(totals @ totals) / rows
    best, best_gain = None, _MIN_GAIN * max(rows - purity, 1e-6) / rows
    for column, column_bins in enumerate(bins.T):
        counts = np.bincount(column_bins * classes + labels, minlength=(_BINS + 1) * classes)
        below = counts.reshape(-1, classes).cumsum(axis=0)
        gains = np.full(len(below), -purity)
        for side in (below, totals - below):
            sizes = side.sum(axis=1)
            gains += np.square(side).sum(axis=1) / np.maximum(sizes, 1)
            gains[sizes < _MIN_LEAF_ROWS] = -np.inf
        if gains.max() > best_gain:
            best, best_gain = (column, int(gains.argmax())), gains.max()
    return best


def _predict_into(probabilities: Array, tree: _Split | Array, features: Array, rows: Array) -> None:
    """Write the tree's predictions for some rows into `probabilities`."""
    if isinstance(tree, _Split):
        is_below = features[rows, tree.column] <= tree.threshold
        _predict_into(probabilities, tree.below, features, rows[is_below])
        _predict_into(probabilities, tree.above, features, rows[~is_below])
    else:
        probabilities[rows] = tree
