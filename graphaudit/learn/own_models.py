"""The graph-free baseline of `signal`: the base models that see only a node's own features."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from msgspec import Struct
from scipy import sparse

from graphaudit.kernels.arrays import dense
from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn import estimators, refitting, target_encoding
from graphaudit.learn.preprocessing import OwnFeatures
from graphaudit.learn.split_models import SplitModels

# The cost of trees grows with their columns, so these limit what they see of wide features.
_MAX_MEASUREMENTS, _MAX_ENCODINGS, _MAX_OTHER_COLUMNS = 64, 32, 24


class Baseline(Struct, frozen=True, eq=False):
    """The graph-free models of one split, and the inputs that the graph's models must also see."""

    # Each fits some models once, and returns their held-out predictions whenever it is called.
    fits: list[Callable[[], list[Array]]]
    # Each training node's target. Other nodes have a wide linear model's prediction, or else 0.
    propagation_start: Array
    # What the trees see, with a row for each of `SplitModels.nodes`. It may hold NaN, and is None
    # for features that do not suit trees, such as word counts.
    tree_columns: Array | None = None


def prepare_baseline(models: SplitModels, own: OwnFeatures | None) -> Baseline:
    """Fit the wide linear models, and leave the others to be fitted in any thread."""
    if own is None:
        return Baseline([], models.train_targets)
    wide_predictions, start = _fit_wide(models, own)
    encodings = _target_encodings(models, own)
    tree_columns = _tree_columns(models, own, encodings)
    fits: list[Callable[[], list[Array]]] = [
        lambda: wide_predictions,
        cache(partial(_fit_narrow, models, own)),
    ]
    if encodings.size:
        fits.append(cache(partial(_fit_encodings, models, own, encodings)))
    if tree_columns is not None:
        trees = partial(refitting.fit_and_refit, tree_columns, models.known, models.task)
        fits.insert(0, cache(trees))
    return Baseline(fits, start, tree_columns)


def _target_encodings(models: SplitModels, own: OwnFeatures) -> Array:
    """Return the target encodings that predict the training targets, for `models.nodes`."""
    # The two columns of a binary target say the same.
    is_binary = models.task == "classification" and models.train_targets.shape[1] == 2
    targets = models.train_targets[:, :1] if is_binary else models.train_targets
    kept = np.empty((len(models.nodes), 0), np.float32)
    for codes in own.categories:
        encoding = target_encoding.encode(codes, targets, models.train, models.nodes)
        # The encoding of a useless category correlates negatively with its target, if at all.
        train, known = encoding[: len(models.known.train)], models.known.train[:, : len(encoding.T)]
        products = (train - train.mean(axis=0)) * known
        is_useful = products.sum(axis=0) > np.sqrt(np.square(products).sum(axis=0))
        kept = _most_correlated(models, np.hstack([kept, encoding[:, is_useful]]), _MAX_ENCODINGS)
    return kept


def _tree_columns(models: SplitModels, own: OwnFeatures, encodings: Array) -> Array | None:
    """Return all narrow features, or the best few of wide ones, beside the target encodings."""
    if own.wide is None:
        return np.hstack([own.narrow[models.block_rows], encodings])
    if own.measurements is None:
        if not encodings.size:
            return None
        numbers = encodings[:, :0]
    else:
        numbers = _most_correlated(models, own.measurements[models.block_rows], _MAX_MEASUREMENTS)
    if numbers.shape[1] == _MAX_MEASUREMENTS:
        return np.hstack([numbers, encodings], dtype=np.float32)
    others = _most_correlated(models, own.wide[models.nodes], _MAX_OTHER_COLUMNS)
    return np.hstack([numbers, encodings, others], dtype=np.float32)


def _most_correlated(models: SplitModels, x: Any, count: int) -> Array:
    """Return the `count` columns that correlate most with the training targets, as dense."""
    if x.shape[1] <= count:
        return dense(x)
    targets = models.known.train
    train = x[: len(targets)].astype(np.float64)
    variances = (train * train).mean(axis=0) - train.mean(axis=0) ** 2
    strengths = np.square(train.T @ (targets - targets.mean(axis=0, dtype=np.float64))).sum(axis=1)
    strengths /= np.where(variances > 0, variances, np.inf)
    return dense(x[:, np.sort(np.argsort(-strengths, kind="stable")[:count])])


def _fit_encodings(models: SplitModels, own: OwnFeatures, encodings: Array) -> list[Array]:
    """Fit ridge regressions to the target encodings, alone and beside the narrow features."""
    alone = estimators.stack_and_scale([encodings], np.arange(len(encodings)), models.known)
    beside = np.hstack([alone, models.stack([own.narrow])])
    return [estimators.ridge(x, models.known) for x in (alone, beside)]


def _fit_narrow(models: SplitModels, own: OwnFeatures) -> list[Array]:
    """Fit ridge and nearest-neighbour models to each narrow form of the features."""
    predictions = models.fit_ridges([own.narrow])
    predictions.append(estimators.k_neighbours(models.stack([own.narrow]), models.known))
    if own.standardised is not None and own.ranks is not None:
        predictions.append(estimators.ridge(models.stack([own.standardised]), models.known))
        predictions += models.fit_ridges([own.ranks])
    if (points := own.coordinates) is not None:
        predictions += estimators.kd_tree_neighbours(
            points[models.train], models.train_targets[models.train], points[models.held_out]
        )
    return predictions


def _fit_wide(models: SplitModels, own: OwnFeatures) -> tuple[list[Array], Array]:
    """Fit linear models to all columns of wide features. Also return `propagation_start`."""
    if own.wide is None:
        return [], models.train_targets
    fits: list[tuple[Callable[[Matrix, Array, estimators.KnownTargets], Array], Matrix | None]]
    if models.task == "classification":
        is_only_words = own.tf_idf is not None and own.measurements is None
        fits = [
            (estimators.logistic_regression, None if is_only_words else own.wide),
            (estimators.tf_idf_logistic_regression, own.tf_idf),
            (estimators.bernoulli_naive_bayes, own.wide if sparse.issparse(own.wide) else None),
        ]
    else:
        fits = [(estimators.least_squares, own.wide), (estimators.least_squares, own.tf_idf)]
    predictions = [fit(x, models.nodes, models.known) for fit, x in fits if x is not None]
    best = max(predictions, key=lambda rows: models.known.validation_score(rows[models.held_out]))
    held_out = [rows[models.held_out] for rows in predictions]
    best[models.train] = models.train_targets[models.train]
    return held_out, best
