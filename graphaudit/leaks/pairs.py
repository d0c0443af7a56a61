"""The test for two amounts whose ratio or difference gives a class away.

Its findings are warnings, since an honest rule, such as a limit on debt over income, looks alike.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from graphaudit.kernels.types import Array
from graphaudit.leaks.markers import Marker, MarkerTest, strongest
from graphaudit.leaks.results import SUSPICION_RULE, Leak
from graphaudit.model.columns import RawColumn

# These bound the cost: at most 992 ratios and differences are screened, on 320 rows for each class.
_MAX_COLUMNS, _MAX_CLASSES, _MAX_TESTED = 32, 16, 8
_SCREENED_MEMBERS, _SCREENED_OTHERS = 64, 256
_MIN_DISTINCT_VALUES = 10  # a column with fewer is more likely a code than an amount
_MAX_NEGATIVE_SHARE = 0.1  # allows for refunds, but not for a centred score or a coordinate
# A pair passes the screening if few other nodes are in a range that holds half of the class.
_MAX_OVERLAP = 0.02
_MAX_OWN_RATIO = 0.6  # of the pair's correlation, which neither column may reach alone
_SIGNIFICANT_BITS = 20  # about six digits, so that rounding errors do not separate equal results
_OPERATIONS = {"/": np.divide, "-": np.subtract}


def pair_leaks(markers: Mapping[RawColumn, Sequence[Marker]], test: MarkerTest) -> Iterator[Leak]:
    """Yield the pairs that mark a class although neither column does, with no column in two.

    `markers` has each column on the sampled nodes, with the markers that it has on its own.
    """
    columns = [column for column in markers if _is_amount(column)]
    # Of too many columns, those that say most on their own are kept.
    columns.sort(key=lambda column: -max((m.correlation for m in markers[column]), default=0))
    named: set[str] = set()
    for first, sign, second in _screen(columns[:_MAX_COLUMNS], test):
        if not named.isdisjoint((first.name, second.name)):
            continue
        values = _combine(first.values, sign, second.values)
        own = [*markers[first], *markers[second]]
        best = strongest([m for m in test.range_markers(values) if _needs_both(m, own)])
        if best is not None:
            named.update((first.name, second.name))
            column = RawColumn(f"{first.name} {sign} {second.name}", "number", values)
            yield Leak(
                rule=SUSPICION_RULE,
                message=best.condition.describe(column) + f" {best.effect}.",
                strength=best.recall,
                columns=(first.name, second.name),
            )


def _is_amount(column: RawColumn) -> bool:
    """Return whether a column has many distinct numbers, of which few are negative."""
    if column.has_codes or column.kind == "date":
        return False
    values = column.values[~column.is_missing]
    is_varied = len(np.unique(values)) >= _MIN_DISTINCT_VALUES
    return bool(is_varied and np.mean(values < 0) <= _MAX_NEGATIVE_SHARE)


def _needs_both(marker: Marker, own_markers: Sequence[Marker]) -> bool:
    """Return whether a pair's marker is a leak, and far stronger than those of its two columns."""
    own = max((m.correlation for m in own_markers if m.label == marker.label), default=0)
    return marker.is_pure and marker.covers_class and own < _MAX_OWN_RATIO * marker.correlation


def _combine(first: Array, sign: str, second: Array) -> Array:
    """Return the ratio or the difference, with NaN where it is undefined."""
    with np.errstate(all="ignore"):
        fractions, exponents = np.frexp(_OPERATIONS[sign](first, second, dtype=np.float64))
        rounded = np.ldexp(fractions, _SIGNIFICANT_BITS).round()
        values = np.ldexp(rounded, exponents - _SIGNIFICANT_BITS)
    return np.where(np.isfinite(values), values, np.nan)


def _screen(columns: list[RawColumn], test: MarkerTest) -> list[tuple[RawColumn, str, RawColumn]]:
    """Return the few operations on two columns that best separate a class, on some of the rows."""
    sample = test.sample
    if len(columns) < 2 or not sample.class_count:
        return []
    pairs = np.array(list(combinations(range(len(columns)), 2)))
    table = np.array([column.values for column in columns], np.float64)

    def results(rows: Array) -> Array:
        first, second = table[:, rows][pairs.T]
        return np.concatenate([_combine(first, sign, second) for sign in _OPERATIONS])

    overlaps = []
    for label in np.argsort(-sample.class_sizes, kind="stable")[:_MAX_CLASSES]:
        members = sample.member_rows[sample.member_classes == label]
        others = np.setdiff1d(np.arange(len(sample)), members, assume_unique=True)
        if len(others):
            screened = members[:_SCREENED_MEMBERS], others[:_SCREENED_OTHERS]
            overlaps.append(_overlaps(*map(results, screened)))
    if not overlaps:
        return []
    least = np.min(overlaps, axis=0)  # by quantity, and then by operation
    passed = [index for index in np.lexsort(least[::-1]) if least[1, index] <= _MAX_OVERLAP]
    operations = [(columns[a], sign, columns[b]) for sign in _OPERATIONS for a, b in pairs]
    return [operations[index] for index in passed[:_MAX_TESTED]]


def _overlaps(members: Array, others: Array) -> Array:
    """Return, for each row, the share of `others` within all, and the best half, of `members`."""
    ordered = np.sort(members, axis=1)  # NaN is last
    last = (np.count_nonzero(~np.isnan(ordered), axis=1) - 1).clip(0)

    def share_between(low: float, high: float) -> Array:
        rows = np.arange(len(ordered))
        lows, highs = (ordered[rows, (q * last).astype(int), None] for q in (low, high))
        return np.asarray(
            1 - np.mean((others < lows) | (others > highs) | np.isnan(others), axis=1)
        )

    halves = [share_between(low, low + 0.5) for low in (0, 0.25, 0.5)]
    shares = np.array([share_between(0, 1), np.min(halves, axis=0)])
    return np.where(2 * (last + 1) >= members.shape[1], shares, 1)
