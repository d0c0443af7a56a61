"""The columns that the leak tests examine, on the sampled nodes."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.kernels import matrices, parallel
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.types import Array
from graphaudit.leaks.sample import LabelSample
from graphaudit.model.columns import RawColumn
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.graph import Graph

_NARROW_WIDTH = 128  # of a wider matrix, only the columns that pass a screening are tested
_SCREENED_COLUMNS = 64  # pass it in any case
_SCREENING_CORRELATION = 0.4  # with a class, which also passes it; a leak has 0.5 or more
_SCREENING_BLOCK = 512  # columns at a time
# A word can be reported only if it is pure and marks half of a class, or has a correlation of 0.8.
# These bounds are lower, since the tests count on held-out nodes.
_WORD_PRECISION, _WORD_RECALL, _WORD_CORRELATION = 0.97, 0.48, 0.78
_MAX_DATES = 8  # are compared with each other, which bounds the number of pairs
_SECONDS_PER_DAY = 86_400
_YEARS = 1900, 2100  # whole numbers in this range may be years
_SHORTEST_MONTH, _LONGEST_MONTH = 28, 31
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class Candidate(Struct, frozen=True, eq=False):
    """Values to test, for the sampled nodes, and the user's column that a finding names."""

    column: RawColumn
    source: str
    whole: RawColumn | None = None  # the values of all nodes, where they are at hand
    is_word: bool = False  # a mostly zero column of a wide matrix, as in a bag of words
    is_derived: bool = False  # computed from the source and another column

    @property
    def key(self) -> str:
        """What it counts as when columns are compared. Each entry of a vector is a column."""
        return self.source if self.is_derived else self.column.name


def feature_candidates(features: FeatureMatrix, sample: LabelSample) -> list[Candidate]:
    """Return the raw columns, and the columns of a stored matrix that could leak."""
    candidates = [
        Candidate(column.take(sample.nodes), column.name, column) for column in features.raw.columns
    ]
    if not (columns := features.matrix_only_columns()):
        return candidates
    rows: Any = matrices.take(features.matrix, sample.nodes)
    rows = rows if isinstance(rows, np.ndarray) else rows.tocsc()
    indicators = dense(rows[:, features.width :]).T > 0
    missing = dict(zip(features.sources[features.width :], indicators, strict=True))
    if is_wide := len(columns) > _NARROW_WIDTH:
        scores = _screening_scores(rows, sample)
        for column in columns:
            if (is_missing := missing.get(features.column_name(column))) is not None:
                score = _screening_scores(is_missing[:, None], sample)[0]
                scores[column] = max(scores[column], score)
        cutoff = min(np.sort(scores[columns])[-_SCREENED_COLUMNS], _SCREENING_CORRELATION)
        columns = np.compress(scores[columns] >= max(cutoff, 1e-6), columns).tolist()
        # Words are also needed as peers of other columns, and as terms of a numeric target.
        stands_alone = not candidates and not missing and sample.numbers is None
        if stands_alone and _are_harmless_words(dense(rows[:, columns]), sample):
            return []
    by_name = features.columns_by_name()
    for column, values in zip(columns, dense(rows[:, columns]).T, strict=True):
        name = features.column_name(column)
        is_word = is_wide and 2 * int(np.count_nonzero(values)) < len(values)
        values = np.where(missing.get(name, False), np.nan, values.astype(np.float64))
        entry = f"{name}[{column - by_name[name][0]}]" if len(by_name[name]) > 1 else name
        candidates.append(Candidate(RawColumn(entry, "number", values), name, is_word=is_word))
    return candidates


def _are_harmless_words(table: Array, sample: LabelSample) -> bool:
    """Return whether all columns are rare binary flags, none of which is close to being a leak."""
    is_set = table != 0
    if (table != is_set).any() or (2 * is_set.sum(axis=0) >= len(sample)).any():
        return False
    weights = sample.weights / sample.weights.sum()
    shares, marked = sample.class_shares[:, None], weights @ is_set
    hits = _memberships(sample) @ (weights[:, None] * is_set)
    spreads = np.sqrt((shares * (1 - shares) * marked * (1 - marked)).clip(0))
    if (np.abs(hits - shares * marked) > _WORD_CORRELATION * spreads).any():
        return False
    # Either the presence or the absence of a word may mark a class.
    return not any(
        ((inside >= _WORD_PRECISION * total) & (inside >= _WORD_RECALL * shares)).any()
        for inside, total in ((hits, marked), (shares - hits, 1 - marked))
    )


def _memberships(sample: LabelSample) -> Any:
    """Return a sparse indicator matrix, with a row for each class and a column for each node."""
    from scipy import sparse

    positions = sample.member_classes, sample.member_rows
    shape = sample.class_count, len(sample)
    return sparse.csr_array((np.ones(len(sample.member_rows), np.float32), positions), shape)


def _screening_scores(rows: Any, sample: LabelSample) -> Array:
    """Return each column's greatest correlation with a class or with the ranks of the target.

    The column's distance from its centre is tried too, which shows a class in the middle.
    """
    from scipy import sparse

    targets = _memberships(sample)
    if (values := sample.numbers) is not None:
        ranks = values.argsort().argsort() / len(sample)
        targets = sparse.vstack([targets, sparse.csr_array(ranks[None])], format="csr")
    sums: Array = targets.sum(axis=1)[:, None]
    spreads = (targets * targets).sum(axis=1)[:, None] - sums**2 / len(sample)

    def correlations(block: Any) -> Array:
        totals = block.sum(axis=0)
        covariances = dense(targets @ block) - sums * totals / len(sample)
        variances = spreads * ((block * block).sum(axis=0) - totals**2 / len(sample))
        scales = np.sqrt(np.where(variances > 0, variances, np.inf))
        return np.asarray((np.abs(covariances) / scales).max(axis=0))

    def score(columns: slice) -> Array:
        block = rows[:, columns].astype(np.float64)
        if isinstance(block, np.ndarray):
            block -= block.mean(axis=0)
            return np.maximum(correlations(block), correlations(np.sqrt(np.abs(block))))
        return np.maximum(correlations(block), correlations((block != 0).astype(np.float64)))

    blocks = parallel.blocks(rows.shape[1], _SCREENING_BLOCK)
    return np.concatenate(list(parallel.ordered_map(score, blocks)))


def date_offsets(graph: Graph, columns: list[RawColumn], nodes: Array) -> Iterator[Candidate]:
    """Yield the days between each pair of dates. The source is the date that tends to be later.

    The nodes' own time, and a date that is spread over three columns, take part too.
    """
    dates = [column for column in columns if column.kind == "date"]
    dates = sorted(dates, key=lambda date: (date.is_missing.sum(), date.name))[:_MAX_DATES]
    sources = {date.name for date in dates}
    times, time_name = graph.task.times, "the node's time"
    if times is not None and times.is_date:
        dates.append(RawColumn(time_name, "date", times.values[nodes]))
    if dates and (assembled := _assembled_date(columns)) is not None:
        dates.append(assembled)
    for first, second in combinations(dates, 2):
        days = (first.values - second.values) / _SECONDS_PER_DAY
        if np.isnan(days).all():
            continue
        is_later = first.name in sources and (second.name not in sources or np.nanmean(days) >= 0)
        if not is_later and second.name in sources:
            first, second, days = second, first, -days
        name = f"({first.name} - {second.name}) in days"
        yield Candidate(RawColumn(name, "number", days.round(3) + 0), first.name, is_derived=True)


def _assembled_date(columns: list[RawColumn]) -> RawColumn | None:
    """Return the date that a year, a month and a day column make, judging by their values."""
    years, months, days = (list[tuple[str, Array]]() for _ in range(3))
    for column in columns:
        if column.is_missing.any() or column.kind not in ("number", "category"):
            continue
        values = _month_numbers(column) if column.has_codes else column.values
        if values is None or (values != values.round()).any():
            continue
        low, high = values.min(), values.max()
        if _YEARS[0] <= low and high <= _YEARS[1]:
            years.append((column.name, values))
        elif column.has_codes or (low, high) == (1, len(_MONTHS)):
            months.append((column.name, values))
        elif low == 1 and _SHORTEST_MONTH <= high <= _LONGEST_MONTH:
            days.append((column.name, values))
    if not len(years) == len(months) == len(days) == 1:
        return None
    names, (year, month, day) = zip(*years, *months, *days, strict=True)
    month_starts = ((year - 1970) * len(_MONTHS) + month - 1).astype(int).astype("datetime64[M]")
    seconds = month_starts.astype("datetime64[s]").astype(float) + (day - 1) * _SECONDS_PER_DAY
    return RawColumn("/".join(names), "date", seconds)


def _month_numbers(column: RawColumn) -> Array | None:
    """Return the months from 1 to 12, if the column holds their English names."""
    if column.categories is None or len(column.categories) > len(_MONTHS):
        return None
    names = [name[:3].lower() for name in column.categories.tolist()]
    if not set(names) <= set(_MONTHS):
        return None
    return np.asarray(np.array([_MONTHS.index(name) + 1.0 for name in names])[column.values])
