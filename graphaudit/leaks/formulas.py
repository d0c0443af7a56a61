"""Tests for columns from which a numeric target can be computed."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array
from graphaudit.leaks.markers import format_percent
from graphaudit.leaks.results import COLUMN_RULE, Leak
from graphaudit.leaks.sample import FOLDS
from graphaudit.model.columns import RawColumn

_MAX_ROWS, _MIN_ROWS = 1000, 40
_ROWS_PER_TERM = 4  # at least, in the two halves together
_MAX_TERMS = 12  # of a formula that is reported
_MAX_PAIRED_COLUMNS = 16  # those most correlated with the target
_SCREENING_ROWS = 128  # on which every pair is tried
# A formula is exact if it misses by at most this share of the target's interquartile range, on this
# share of the held-out nodes. That allows for rounding, and for some rows that were edited.
_TOLERANCE, _MIN_EXACT_SHARE = 0.01, 0.9
_REFITS, _KEPT_SHARE = 3, 0.8  # least trimmed squares: each refit keeps the rows that fit best
_RIDGE = 1e-10  # keeps the normal equations solvable when terms are collinear
_MIN_RANK_CORRELATION = 0.9995  # the honest columns of diamonds reach 0.97
_MIN_DISTINCT_TARGETS = 10
# A sum may leave out a fee with this many amounts, if the target has this many times more values.
_MAX_REMAINDERS, _VALUES_PER_REMAINDER = 12, 10
_DECIMALS = 6  # to which remainders are compared
_MIN_BAND_SIZE = 12  # nodes outside the largest band
_OPERATIONS: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
}


class _Term(Struct, frozen=True, eq=False):
    """A function of one or two columns. It is not finite where it is undefined."""

    text: str
    columns: tuple[str, ...]
    values: Array


def find_formulas(columns: list[RawColumn], target: Array, name: str) -> list[Leak]:
    """Return the formulas of a few numeric columns that give the target, with no column in two."""
    distinct, counts = np.unique(target, return_counts=True)
    if len(distinct) < _MIN_DISTINCT_TARGETS:
        return []
    # A constant would be an exact formula for a target that is mostly zero.
    has_mode = counts.max() > len(target) / 4
    rows = np.flatnonzero((target != distinct[counts.argmax()]) | (not has_mode))[:_MAX_ROWS]
    if len(rows) < _MIN_ROWS:
        return []
    target = target[rows].astype(np.float64)
    terms = [_Term(c.name, (c.name,), c.values[rows]) for c in columns if not c.has_codes]
    leaks: list[Leak] = []
    with np.errstate(all="ignore"):
        terms.sort(key=lambda term: -abs(_rank_correlations(term.values[None], target)[0]))
        while len(terms) > 1 and (leak := next(_formulas(terms, target, name), None)):
            leaks.append(leak)
            terms = [term for term in terms if term.text not in leak.columns]
    return leaks


def is_banded_target(column: RawColumn, target: Array) -> bool:
    """Return whether each value of a column stands for its own interval of the target."""
    is_present = ~column.is_missing
    values, target = column.values[is_present], target[is_present]
    _, counts = np.unique(values, return_counts=True)
    if len(values) - counts.max(initial=0) < _MIN_BAND_SIZE or 4 * len(counts) > len(values):
        return False
    order = target.argsort(kind="stable")
    changes = np.count_nonzero(np.diff(values[order]))
    # A target that is shared by a group would make any column of the group look like a band.
    target_changes = np.count_nonzero(np.diff(target[order]))
    return bool(changes < len(counts) and target_changes >= _MIN_BAND_SIZE * len(counts))


def _formulas(terms: list[_Term], target: Array, name: str) -> Iterator[Leak]:
    """Yield the formulas that hold, the simplest kind first."""
    logs = [_Term(f"log({t.text})", t.columns, np.log(t.values)) for t in terms]
    for term in terms:
        if np.nanmin(term.values, initial=1) >= 0 and np.nanmax(term.values, initial=0) < 1:
            logs.append(_Term(f"log(1 - {term.text})", term.columns, np.log1p(-term.values)))
            logs.append(_Term(f"log(1 + {term.text})", term.columns, np.log1p(term.values)))
    # A column that has the target's order on its own would pass with any partner.
    pairable = [
        term
        for term in terms[:_MAX_PAIRED_COLUMNS]
        if abs(_rank_correlations(term.values[None], target)[0]) < _MIN_RANK_CORRELATION
    ]
    pairs = _pairs(pairable)
    models = [(terms, target, name), (logs, np.log(target), f"log({name})"), (logs, target, name)]
    if any(np.isnan(term.values).any() for term in terms):  # a blank part of a sum is often zero
        filled = [_Term(t.text, t.columns, np.nan_to_num(t.values)) for t in terms]
        models.append((filled, target, name))
    models.append((terms, np.exp(target), f"exp({name})"))
    for model in models:
        yield from _linear_formula(*model)
    if len(pairable) > 1:
        yield from _monotone_formula(pairs, target, name)
        yield from _linear_formula(terms + pairs["*"], target, name)
    yield from _sum_with_remainder(terms, target, name)


def _pairs(terms: list[_Term]) -> dict[str, list[_Term]]:
    """Return the result of each operation on each pair of terms."""
    return {
        sign: [
            _Term(f"{a.text} {sign} {b.text}", a.columns + b.columns, apply(a.values, b.values))
            for a, b in combinations(terms, 2)
        ]
        for sign, apply in _OPERATIONS.items()
    }


def _monotone_formula(pairs: dict[str, list[_Term]], target: Array, name: str) -> Iterator[Leak]:
    """Yield the pair whose sum, difference, product or ratio has the target's order, if any."""
    terms = [term for group in pairs.values() for term in group]
    count = min(_SCREENING_ROWS, len(target) // 2)
    first, rest = slice(count), slice(count, None)
    screened = np.array([term.values[first] for term in terms])
    best = terms[np.abs(_rank_correlations(screened, target[first])).argmax()]
    correlation = abs(_rank_correlations(best.values[None, rest], target[rest])[0])
    if correlation >= _MIN_RANK_CORRELATION:
        message = f"{name} is a monotone function of {best.text} on held-out nodes."
        yield _leak(message, correlation, best.columns)


def _rank_correlations(rows: Array, target: Array) -> Array:
    """Return Spearman's correlation of each row with the target, counting NaN as the middle."""

    def centred_ranks(values: Array) -> Array:
        ordered = np.sort(values)
        ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
        is_present = ~np.isnan(values)
        return np.asarray((ranks - is_present.sum()) * is_present, np.float64)

    ranks, target_ranks = np.array([centred_ranks(row) for row in rows]), centred_ranks(target)
    norms = np.linalg.norm(ranks, axis=1) * np.linalg.norm(target_ranks)
    return np.asarray(ranks @ target_ranks / norms.clip(1))


def _linear_formula(terms: list[_Term], target: Array, name: str) -> Iterator[Leak]:
    """Yield the shortest linear combination of the terms that gives the target, if any."""
    terms, rows = _complete_cases(terms, target)
    if not terms:
        return
    design, target = np.array([term.values[rows] for term in terms]).T, target[rows]
    weights, share = _fit(design, target)
    if share < _MIN_EXACT_SHARE:
        return
    kept = np.argsort(-np.abs(weights) * design.std(axis=0))[: 2 * _MAX_TERMS].tolist()
    for index in kept[::-1]:
        rest = [other for other in kept if other != index]
        if rest and _fit(design[:, rest], target)[1] >= share - _TOLERANCE:
            kept = rest
    weights, share = _fit(design[:, kept], target)
    if share < _MIN_EXACT_SHARE or len(kept) > _MAX_TERMS:
        return
    columns = tuple(dict.fromkeys(column for index in kept for column in terms[index].columns))
    formula = _sum_text([terms[index].text for index in kept], weights)
    offset = np.median(target - design[:, kept] @ weights)
    if abs(offset) > _TOLERANCE * _spread(target):
        formula += f" {'-' if offset < 0 else '+'} {abs(offset):.3g}"
    message = f"{name} = {formula} holds for {format_percent(share)} of held-out nodes."
    yield _leak(message, share, columns)


def _sum_with_remainder(terms: list[_Term], target: Array, name: str) -> Iterator[Leak]:
    """Yield the columns whose signed sum is the target, but for a part that takes few values.

    A total often includes a fee that has no column of its own.
    """
    terms, rows = _complete_cases(terms, target)
    if not terms:
        return
    design, target = np.array([term.values[rows] for term in terms]).T, target[rows]
    signs = _fit(design, target)[0].round()
    # A column with few values could itself be a part of the remainder.
    is_varied = [len(np.unique(values)) > _MAX_REMAINDERS for values in design.T]
    is_part = (np.abs(signs) == 1) & is_varied
    parts = [terms[index] for index in np.flatnonzero(is_part)]
    if not 1 < len(parts) <= _MAX_TERMS:
        return
    train, held_out = FOLDS
    remainders = (target - design[:, is_part] @ signs[is_part]).round(_DECIMALS)
    values, counts = np.unique(remainders[train], return_counts=True)
    limit = min(_MAX_REMAINDERS, len(np.unique(target)) // _VALUES_PER_REMAINDER)
    common = values[np.argsort(-counts, kind="stable")[:limit]]
    share = float(np.isin(remainders[held_out], common).mean())
    if share >= _MIN_EXACT_SHARE:
        formula = _sum_text([part.text for part in parts], signs[is_part])
        message = (
            f"{name} = {formula} + one of {len(common)} fixed amounts holds for "
            f"{format_percent(share)} of held-out nodes."
        )
        yield _leak(message, share, tuple(part.text for part in parts))


def _complete_cases(terms: list[_Term], target: Array) -> tuple[list[_Term], Array]:
    """Return as many terms as leave enough rows in which all are defined, and those rows."""
    kept, rows = list[_Term](), np.isfinite(target)
    enough = max(_MIN_ROWS, len(target) // 4)
    for term in sorted(terms, key=lambda term: -np.count_nonzero(np.isfinite(term.values))):
        remaining = rows & np.isfinite(term.values)
        if np.count_nonzero(remaining) >= max(enough, _ROWS_PER_TERM * (len(kept) + 1)):
            kept.append(term)
            rows = remaining
    return kept, rows


def _fit(design: Array, target: Array) -> tuple[Array, float]:
    """Fit one half robustly. Return the weights, and the share of the other half that is exact."""
    train, held_out = FOLDS
    scales = np.where((scales := design.std(axis=0)) > 0, scales, 1)
    scaled = np.column_stack([(design - design.mean(axis=0)) / scales, np.ones(len(design))])
    if not (np.isfinite(scaled).all() and np.isfinite(target.std()) and _spread(target) > 0):
        return np.zeros(design.shape[1]), 0
    x, y = scaled[train], target[train]
    rows = np.arange(len(y))
    for _ in range(_REFITS + 1):
        gram = x[rows].T @ x[rows] + _RIDGE * len(rows) * np.eye(x.shape[1])
        weights = np.linalg.solve(gram, x[rows].T @ y[rows])
        rows = np.abs(y - x @ weights).argsort()[: int(_KEPT_SHARE * len(y))]
    errors = np.abs(target[held_out] - scaled[held_out] @ weights)
    return weights[:-1] / scales, float(np.mean(errors <= _TOLERANCE * _spread(target)))


def _spread(values: Array) -> float:
    """Return the interquartile range."""
    ordered = np.sort(values)
    return float(ordered[3 * len(values) // 4] - ordered[len(values) // 4])


def _sum_text(texts: list[str], weights: Array) -> str:
    parts = []
    for text, weight in zip(texts, weights, strict=True):
        factor = f"{abs(weight):.3g} * ".removeprefix("1 * ")
        parts.append(f"{'-' if weight < 0 else '+'} {factor}{text}")
    return " ".join(parts).removeprefix("+ ")


def _leak(message: str, strength: float, columns: tuple[str, ...]) -> Leak:
    return Leak(rule=COLUMN_RULE, message=message, strength=float(strength), columns=columns)
