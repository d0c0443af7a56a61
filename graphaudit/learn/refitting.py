"""Boosted trees on all own columns, and smaller models on the columns that the trees rely on.

With a few thousand labels, columns of noise hide smooth effects and interactions from every model.
A graph that mirrors the features would then be credited with those effects.
"""

import numpy as np
from scipy import special

from graphaudit.kernels.types import Array
from graphaudit.learn import boosting, estimators
from graphaudit.learn.estimators import KnownTargets

_MAX_PERMUTED_ROWS, _MAX_PERMUTED_CELLS = 400, 1 << 20  # these bound time and memory
# These were tuned on the `similar_score` family of benchmarks/known_gain.py.
_MIN_IMPORTANCE = 0.05  # relative to the most important column
_WEIGHT_EXPONENT = 0.25  # turns a column's importance into its scale in the RBF kernel
_MAX_SHALLOW_TREES, _SHALLOW_LEAVES = 100, 4
_MAX_PAIRED_COLUMNS = 6
_MIN_PROBABILITY = 1e-5  # keeps log-odds finite in 32 bits


def fit_and_refit(x: Array, known: KnownTargets, task: boosting.Task) -> list[Array]:
    """Return the held-out predictions of boosted trees, and of models of their important columns.

    A column's importance is the mean squared change in the trees' predictions for training rows
    when it is permuted. Each class would need more trees, so only two classes or a regression
    target are refitted.
    """
    if task == "multi-label" or known.train.shape[1] > 2 or not x.size:
        return boosting.boosted_trees(x, known, task)
    train_rows, columns = len(known.train), x.shape[1]
    sample = x[: min(train_rows, _MAX_PERMUTED_ROWS, _MAX_PERMUTED_CELLS // columns**2)]
    # The sample and its permuted copies follow as test rows, to be predicted.
    fitted = boosting.boosted_trees(np.vstack([x, sample, _permuted_copies(sample)]), known, task)
    if not fitted:
        return []
    held_out, appended = np.split(fitted[0], [len(x) - train_rows])
    by_copy = appended[:, 0].reshape(columns + 1, len(sample))
    if task == "classification":  # log-odds also change where a class is rare
        probabilities = (by_copy - known.train[:, 0].min()) / (np.ptp(known.train[:, 0]) or 1)
        by_copy = special.logit(probabilities.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY))
    importances = np.square(by_copy[1:] - by_copy[0]).mean(axis=1)
    if not importances.any():
        return [held_out]
    importances /= importances.max()
    is_kept = importances >= _MIN_IMPORTANCE
    kept = x[:, is_kept]
    blocks = np.hsplit(np.nan_to_num(kept), kept.shape[1])
    scaled = estimators.stack_and_scale(blocks, np.arange(len(x)), known)
    paired = np.argsort(-importances[is_kept], kind="stable")[:_MAX_PAIRED_COLUMNS]
    with_pairs = np.hstack([kept, _products_and_differences(kept[:, paired], train_rows)])
    return [
        held_out,
        *boosting.boosted_trees(kept, known, task, _MAX_SHALLOW_TREES, leaves=_SHALLOW_LEAVES),
        *boosting.boosted_trees(with_pairs, known, task, _MAX_SHALLOW_TREES, leaves=2),
        estimators.rbf_ridge(scaled * importances[is_kept] ** _WEIGHT_EXPONENT, known),
    ]


def _products_and_differences(x: Array, train_rows: int) -> Array:
    """Combine the normal scores of each pair of columns. Trees learn such terms slowly."""
    scores = np.empty(x.shape)
    for index, column in enumerate(x.T):
        ordered = np.sort(column[:train_rows])
        ranks = (ordered.searchsorted(column) + ordered.searchsorted(column, "right")) / 2
        scores[:, index] = special.ndtri((ranks + 1) / (train_rows + 2))
    first, second = (scores[:, indices] for indices in np.triu_indices(x.shape[1], 1))
    return np.hstack([first * second, first - second])


def _permuted_copies(rows: Array) -> Array:
    """Stack a copy of the shuffled `rows` for each column, with that column shifted by one row."""
    columns = np.arange(rows.shape[1])
    copies = np.tile(rows, (len(columns), 1, 1))
    copies[columns, :, columns] = np.roll(rows, 1, axis=0).T
    return copies.reshape(-1, len(columns))
