"""The usual aggregates of neighbours' labels, and how exactly one of them reproduces a column."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from graphaudit.kernels.types import Array
from graphaudit.leaks.label_columns import LabelColumns
from graphaudit.leaks.neighbourhoods import Totals
from graphaudit.model.targets import MultiLabel

LINE_PARAMETERS = 2  # a slope and an intercept, the fewest that a fit has
_TYPICAL_SMOOTHING = 10  # pseudo-neighbours; only for screening, since the fit estimates it
_MAX_DECIMALS = 8
# A rounded value is off by up to half a step, and the fitted line by a little more.
_STEP_TOLERANCE = 0.75
_COUNT_TOLERANCE = 0.25  # between two whole numbers, nothing was rounded
_MIN_TOLERANCE, _MAX_TOLERANCE = 1e-4, 0.1  # as shares of a column's range
_SORTING_WEIGHTS = np.array([1, np.e, np.pi])  # irrational, so that different counts seldom tie
_REFITS = 2  # after leaving out the worst residuals


def _ratio(sums: Array, counts: Array) -> Array:
    return np.asarray(sums / np.where(counts > 0, counts, np.nan)[:, None])


def _lead(totals: Totals, labels: LabelColumns) -> Array:
    """Return by how many neighbours each class leads the best other one, or trails it."""
    votes = totals.sums[:, : len(labels.classes)]
    if isinstance(labels.target, MultiLabel) or votes.shape[1] < 2:
        return np.asarray(2 * votes - totals.known[:, None])
    second, first = np.partition(votes, -2, axis=1)[:, -2:].T[:, :, None]
    return np.asarray(votes - np.where(votes == first, second, first))


def _majority(totals: Totals, labels: LabelColumns) -> Array:
    lead = _lead(totals, labels)
    return np.where(lead == 0, np.nan, lead > 0)  # people break ties in many ways


def _smoothed(totals: Totals, _: LabelColumns) -> Array:
    prior = totals.sums.sum(axis=0) / max(totals.known.sum(), 1)
    return _ratio(totals.sums + _TYPICAL_SMOOTHING * prior, totals.known + _TYPICAL_SMOOTHING)


def _indicators(totals: Totals, labels: LabelColumns) -> Array:
    return totals.sums[:, : len(labels.classes)]


class Aggregate(NamedTuple):
    """A formula, and its name for a class and for a number. Both names take the label's."""

    of_class: str
    of_number: str
    # It has the columns of `LabelColumns`, or only the indicators. NaN is undefined.
    compute: Callable[[Totals, LabelColumns], Array]
    # For a yes or no: where one or two neighbours decide the answer.
    close_calls: Callable[[Totals, LabelColumns], Array] | None = None


SMOOTHED = Aggregate("the smoothed share of {} among", "the smoothed mean of {} over", _smoothed)
MAJORITY = Aggregate(
    "whether {} is the majority among",
    "",
    _majority,
    lambda totals, labels: np.isin(np.abs(_lead(totals, labels)), (1, 2)),
)
AGGREGATES = (
    Aggregate("the count of {} among", "the sum of {} over", lambda totals, _: totals.sums),
    Aggregate(
        "the share of {} among",
        "the mean of {} over",
        lambda totals, _: _ratio(totals.sums, totals.known),
    ),
    Aggregate(
        "the share of {} among",
        "the mean of {} over",
        lambda totals, _: _ratio(totals.sums, totals.size),
    ),
    Aggregate(
        "whether {} occurs among",
        "",
        lambda totals, labels: (_indicators(totals, labels) > 0).astype(np.float64),
        lambda totals, labels: _indicators(totals, labels) == 1,
    ),
    MAJORITY,
    Aggregate(
        "the logarithm of the count of {} among",
        "",
        lambda totals, labels: np.log1p(_indicators(totals, labels).clip(0)),
    ),
    SMOOTHED,
)


def rounding_tolerance(values: Array) -> float:
    """Return how far a column may be from its formula, given the decimals that it has."""
    spread, step = float(np.ptp(values)), 0.0
    for decimals in range(_MAX_DECIMALS):
        scaled = values * 10.0**decimals
        if np.abs(scaled - scaled.round()).max() < 1e-3:  # allows for 32-bit floats
            step = 10.0**-decimals
            break
    return float(np.clip(_STEP_TOLERANCE * step, _MIN_TOLERANCE * spread, _MAX_TOLERANCE * spread))


class Fit(NamedTuple):
    """How well a linear function of an aggregate reproduces a column."""

    nodes: int  # where both are defined
    misses: int
    parameters: int


def fit_aggregate(
    values: Array,
    aggregate: Aggregate,
    totals: Totals,
    labels: LabelColumns,
    *,
    label: int,
    outliers: int,
) -> Fit:
    """Fit a column to the aggregate of one label column, ignoring up to `outliers` nodes."""
    tolerance = rounding_tolerance(values)
    if aggregate is SMOOTHED:
        designs = list(_smoothed_designs(values, totals.sums[:, label], totals.known))
    else:
        computed = aggregate.compute(totals, labels)[:, label]
        is_defined = ~np.isnan(computed)
        values, computed = values[is_defined], computed[is_defined]
        designs = [np.column_stack([computed, np.ones(len(values))])]
        if not (computed % 1).any() and not (values % 1).any():
            tolerance = min(tolerance, _COUNT_TOLERANCE)
    misses = (_count_misses(values, design, tolerance, outliers) for design in designs)
    return Fit(len(values), min(misses), 4 if aggregate is SMOOTHED else LINE_PARAMETERS)


def unexplained_variance(
    values: Array, aggregate: Aggregate, totals: Totals, labels: LabelColumns, *, label: int
) -> float:
    """Return the share of a column's variance that a line on the aggregate leaves unexplained."""
    if aggregate is SMOOTHED:
        designs = list(_smoothed_designs(values, totals.sums[:, label], totals.known))
    else:
        computed = aggregate.compute(totals, labels)[:, label]
        # The nodes for which the aggregate is undefined get a constant of their own.
        designs = [
            np.column_stack([np.nan_to_num(computed), np.isnan(computed), np.ones(len(values))])
        ]
    centred = values - values.mean()
    residuals = (centred - design @ np.linalg.lstsq(design, centred)[0] for design in designs)
    return float(min(residual.var() for residual in residuals) / centred.var())


def unavoidable_misses(values: Array, totals: Totals, label: int) -> int:
    """Return a lower bound on the misses of any formula of one label's sum and the two counts.

    Two nodes with the same totals get the same result, so one is a miss if their values differ.
    """
    inputs = np.array([totals.sums[:, label], totals.known, totals.size])
    defined = np.flatnonzero(totals.known > 0)
    order = defined[(_SORTING_WEIGHTS @ inputs)[defined].argsort()]
    first, second = order[:-1:2], order[1::2]
    is_pair = (inputs[:, first] == inputs[:, second]).all(axis=0)
    differs = np.abs(values[first] - values[second]) > 2 * rounding_tolerance(values)
    return int(np.count_nonzero(is_pair & differs))


def _smoothed_designs(values: Array, sums: Array, counts: Array) -> Iterator[Array]:
    """Yield design matrices for (sum + m * prior) / (count + m), with estimates of m.

    Multiplying by (count + m) makes the equation linear in m.
    """
    ones, centred = np.ones(len(values)), (values - values.mean()) / (values.std() or 1)
    terms = np.column_stack([sums, counts, ones, -centred]) / (counts + 1)[:, None]
    estimate = np.linalg.lstsq(terms, centred * counts / (counts + 1))[0][-1]
    for smoothing in {max(estimate, 1e-3), max(round(estimate), 1), max(round(estimate, -1), 1)}:
        yield np.column_stack([sums / (counts + smoothing), 1 / (counts + smoothing), ones])


def _count_misses(values: Array, design: Array, tolerance: float, outliers: int) -> int:
    """Return how many values are further than `tolerance` from a trimmed least-squares fit."""
    if len(values) <= outliers:
        return 0
    kept, misses = np.arange(len(values)), len(values)
    for refits_left in range(_REFITS * bool(outliers), -1, -1):
        residuals = np.abs(values - design @ np.linalg.lstsq(design[kept], values[kept])[0])
        misses = min(misses, int(np.count_nonzero(residuals > tolerance)))
        if not (misses and refits_left):
            break
        kept = residuals.argsort()[: len(values) - outliers]
    return misses
