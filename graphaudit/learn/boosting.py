"""Gradient-boosted trees: the one wrapper of scikit-learn's histogram-based booster.

Rows and targets follow the conventions of `estimators`. Columns need no scaling, and may hold NaN.
scikit-learn is imported only when trees are fitted, as that takes about a second.
"""

from functools import cache
from typing import Any, Literal

import numpy as np
from threadpoolctl import ThreadpoolController

from graphaudit.kernels.types import Array
from graphaudit.learn.estimators import KnownTargets

Task = Literal["classification", "multi-label", "regression"]
_Settings = dict[str, float]

MIN_TRAINING_ROWS = 200  # with fewer, trees have too few leaves to beat the linear models
# A round grows a tree for each class or label, so only the most frequent ones are modelled.
_MAX_OUTPUTS = 10
_MAX_TREES = 300  # for all classes or labels together
_PATIENCE = 10  # rounds without a lower validation loss
# The penalty shrinks a leaf that holds few examples of a rare class, whose Hessian is tiny. It also
# allows a high learning rate, and so few rounds. The values were tuned on four tabular datasets.
_TREE_SETTINGS = {
    "learning_rate": 0.3,
    "l2_regularization": 30.0,
    "max_leaf_nodes": 12,
    "max_bins": 127,
}
_SHALLOW_LEARNING_RATE = 0.5


def boosted_trees(
    x: Array,
    known: KnownTargets,
    task: Task,
    max_trees: int = _MAX_TREES,
    *,
    leaves: int | None = None,
) -> list[Array]:
    """Return the held-out predictions of one boosted model, or of none if the data is too small.

    The number of rounds is chosen by early stopping on the validation rows. `leaves` asks for
    shallow trees of that size, which suit effects that are nearly additive.
    """
    train = x[: len(known.train)]
    if len(train) < MIN_TRAINING_ROWS or not len(known.validation):
        return []
    varies = np.fmin.reduce(train) < np.fmax.reduce(train)
    varies |= np.isnan(train).any(axis=0) & ~np.isnan(train).all(axis=0)
    if not varies.any():
        return []
    x, targets = x[:, varies].astype(np.float64), np.vstack([known.train, known.validation])
    settings = _TREE_SETTINGS
    if leaves is not None:
        settings = settings | {"max_leaf_nodes": leaves, "learning_rate": _SHALLOW_LEARNING_RATE}
    if task == "regression":
        predicted = _predict(x, targets[:, 0], len(train), max_trees, settings, is_classifier=False)
        return [predicted.astype(np.float32)[:, None]]
    # In a centred target, only a true class or label is above 0.
    indicators = targets > 0
    if task == "classification":
        probabilities = _class_probabilities(x, indicators, len(train), max_trees, settings)
    else:
        probabilities = _label_probabilities(x, indicators, len(train), max_trees, settings)
    low, high = known.train.min(axis=0), known.train.max(axis=0)
    return [(low + (high - low) * probabilities).astype(np.float32)]


def _class_probabilities(
    x: Array, one_hot: Array, train_rows: int, max_trees: int, settings: _Settings
) -> Array:
    """Predict the held-out rows' classes. The rarest are pooled, and share by their frequencies."""
    sizes = one_hot[:train_rows].sum(axis=0)
    ranks = np.argsort(-sizes, kind="stable").argsort()
    group_count = min(_MAX_OUTPUTS, int(np.count_nonzero(sizes)))
    if group_count < 2:
        return np.zeros((len(x) - train_rows, len(sizes)))
    groups = np.minimum(ranks, group_count - 1)
    trees_per_round = 1 if group_count == 2 else group_count
    labels = groups[one_hot.argmax(axis=1)]
    shares = sizes / np.bincount(groups, sizes)[groups]
    return (
        _predict(x, labels, train_rows, max_trees // trees_per_round, settings)[:, groups] * shares
    )


def _label_probabilities(
    x: Array, indicators: Array, train_rows: int, max_trees: int, settings: _Settings
) -> Array:
    """Predict the held-out rows' labels. Those that vary least are predicted by their frequency."""
    rates = indicators[:train_rows].mean(axis=0)
    probabilities = np.tile(rates, (len(x) - train_rows, 1))
    variances = rates * (1 - rates)
    labels = np.argsort(-variances, kind="stable")[: min(_MAX_OUTPUTS, np.count_nonzero(variances))]
    for label in labels:
        y = indicators[:, label].astype(int)
        probabilities[:, label] = _predict(x, y, train_rows, max_trees // len(labels), settings)[
            :, 1
        ]
    return probabilities


def _predict(
    x: Array,
    y: Array,
    train_rows: int,
    rounds: int,
    settings: _Settings,
    *,
    is_classifier: bool = True,
) -> Array:
    """Fit a model and predict the held-out rows. `y` covers the training and validation rows."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    booster = HistGradientBoostingClassifier if is_classifier else HistGradientBoostingRegressor
    train, validation = slice(train_rows), slice(train_rows, len(y))
    model = booster(
        max_iter=rounds, early_stopping=True, n_iter_no_change=_PATIENCE, random_state=0, **settings
    )
    # Callers fit models side by side, and OpenMP threads stall on a busy machine.
    with _openmp().limit(limits=1):
        model.fit(x[train], y[train], X_val=x[validation], y_val=y[validation])
        return (model.predict_proba if is_classifier else model.predict)(x[train_rows:])


@cache
def _openmp() -> Any:
    """Return the controller of the OpenMP runtimes. scikit-learn must be imported already."""
    return ThreadpoolController().select(user_api="openmp")
