"""Cheap screening of many candidate columns for the few that improve a prediction.

The method is forward stagewise selection of an additive model. Each column is cut at its quantiles,
and its term is the mean residual in each bin, so an effect need not be linear. Columns that matter
only jointly are missed. Rows follow the conventions of `estimators`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from scipy import optimize, sparse, special

from graphaudit.kernels.types import Array
from graphaudit.learn.estimators import KnownTargets
from graphaudit.learn.ridge import ridge_predictions

# The tails are cut finely, since a rare class often sits in one of them.
_CUT_QUANTILES = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
_BINS = len(_CUT_QUANTILES) + 2  # the last one holds NaN
_PRIOR_ROWS = 10  # a bin's mean is shrunk as if it had this many more residuals of 0
_FALSE_SELECTION_RATE = 0.1  # on the training rows, over all the candidates (Bonferroni)
_RIDGE_PENALTIES = (0.003, 0.1, 10.0)  # as multiples of the columns' mean sum of squares
_MAX_CANDIDATES, _MAX_SELECTED = 64, 12
_MIN_VALIDATION_Z = 2.0  # a helpful column's term correlates with the residuals beyond chance


class Selection(Struct, frozen=True, eq=False):
    """The columns that improve a prediction, in the order in which they were selected."""

    columns: list[int]
    terms: list[Array]  # what each column adds to the predictions of the held-out rows


class _Terms(NamedTuple):
    """The mean residuals by column, bin and output."""

    means: Array
    shrunk_means: Array  # for predictions
    excess: Array  # of each column's chi-squared statistic over its critical value


def linear_residuals(own: Array | None, known: KnownTargets) -> KnownTargets:
    """Return what ridge regression on the scaled, centred own features leaves of the targets."""
    if own is None:
        return known
    train_rows, targets = len(known.train), np.vstack([known.train, known.validation])
    fits = ridge_predictions(own[:train_rows], known.train, own[: len(targets)], _RIDGE_PENALTIES)
    residuals = min(
        (targets - fit for fit in fits), key=lambda errors: np.square(errors[train_rows:]).sum()
    )
    return KnownTargets(residuals[:train_rows], residuals[train_rows:])


def select_columns(candidates: Array, residuals: KnownTargets) -> Selection:
    """Select columns that explain the training residuals and also lower the validation error.

    A column is passed over if the earlier ones already give what it does. NaN counts as a value.
    """
    selection = Selection([], [])
    if not candidates.shape[1] or not len(residuals.validation):
        return selection
    train, validation = (
        part - part.mean(axis=0) for part in (residuals.train, residuals.validation)
    )
    bins = _quantile_bins(candidates, len(train))
    train_bins, held_out_bins = np.split(bins, [len(train)])
    significance = _FALSE_SELECTION_RATE / candidates.shape[1]
    excess = _fit_terms(_indicators(train_bins), train, significance).excess
    shortlist = np.argsort(-excess, kind="stable")[: min(_MAX_CANDIDATES, np.sum(excess > 0))]
    indicators, is_tried = _indicators(train_bins[:, shortlist]), np.zeros(len(shortlist), bool)
    while len(selection.columns) < _MAX_SELECTED and not is_tried.all():
        means, shrunk_means, excess = _fit_terms(indicators, train, significance)
        best = int(np.where(is_tried, -np.inf, excess).argmax())
        if excess[best] <= 0:
            break
        is_tried[best], column = True, int(shortlist[best])
        term = shrunk_means[best][held_out_bins[:, column]]
        remaining = validation - term[: len(validation)]
        # In a large group, a label count that leaves a node out reveals its label. Such a column
        # fits the training rows only.
        if np.square(remaining).sum() < np.square(validation).sum():
            train, validation = train - means[best][train_bins[:, column]], remaining
            selection.columns.append(column)
            selection.terms.append(term)
    return selection


def validation_gains(selection: Selection, residuals: Array) -> dict[int, float]:
    """Return the selected columns that help on validation rows, the most helpful first.

    `residuals` are a baseline's errors on those rows. Each column's gain is the share of the
    baseline's squared error that it removes, and the gains of the columns add up.
    """
    errors = (residuals - residuals.mean(axis=0)).astype(np.float64)
    terms = {}
    for column, term in zip(selection.columns, selection.terms, strict=True):
        centred = term[: len(errors)] - term[: len(errors)].mean(axis=0)
        products = (centred * errors).sum(axis=1)
        if products.sum() > _MIN_VALIDATION_Z * np.linalg.norm(products):
            terms[column] = centred.ravel()
    if not terms:
        return {}
    x, y = np.column_stack(list(terms.values())), errors.ravel()
    gains = optimize.nnls(x, y)[0] * (y @ x) / (y @ y)
    ranked = sorted(zip(terms, gains.tolist(), strict=True), key=lambda pair: -pair[1])
    return {column: gain for column, gain in ranked if gain > 0}


def helpful_columns(candidates: Array, own: Array | None, known: KnownTargets) -> dict[int, float]:
    """Return the `validation_gains` of candidate columns over a linear model of own features."""
    residuals = linear_residuals(own, known)
    return validation_gains(select_columns(candidates, residuals), residuals.validation)


def _quantile_bins(values: Array, train_rows: int) -> Array:
    """Return each value's bin, given the quantiles of its column in the training rows."""
    ordered = np.sort(values[:train_rows].T)  # NaN comes last
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1, keepdims=True) - 1, 0)
    cuts = np.take_along_axis(ordered, (last * _CUT_QUANTILES).astype(int), axis=1)
    bins = np.zeros(values.shape, np.uint8)
    for cut in cuts.T:
        bins += values > cut
    bins[np.isnan(values)] = _BINS - 1
    return bins


def _indicators(bins: Array) -> sparse.csc_array[Any]:
    """Return a matrix with a row for each bin of each column, which marks the rows in that bin."""
    rows, columns = bins.shape
    indices = (bins + _BINS * np.arange(columns, dtype=np.int32)).ravel()
    cells = np.ones(bins.size, np.float32), indices, columns * np.arange(rows + 1, dtype=np.int32)
    return sparse.csr_array(cells, shape=(rows, _BINS * columns)).T


def _fit_terms(indicators: sparse.csc_array[Any], residuals: Array, significance: float) -> _Terms:
    """Fit each column alone to the training residuals."""
    outputs = residuals.shape[1]
    sums = (indicators @ residuals).reshape(-1, _BINS, outputs)
    sizes = (indicators @ np.ones(len(residuals), np.float32)).reshape(-1, _BINS)
    means = sums / np.maximum(sizes[:, :, None], 1)
    shrunk_means = sums / (sizes[:, :, None] + _PRIOR_ROWS)
    free_outputs = max(outputs - 1, 1)  # the residuals of one-hot targets sum to 0
    variance = residuals.var(axis=0).sum() / free_outputs or 1
    degrees_of_freedom = np.maximum(np.count_nonzero(sizes, axis=1) - 1, 1) * free_outputs
    statistics = (shrunk_means * sums).sum(axis=(1, 2)) / variance
    return _Terms(
        means, shrunk_means, statistics - special.chdtri(degrees_of_freedom, significance)
    )
