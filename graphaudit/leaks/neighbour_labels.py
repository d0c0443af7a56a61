"""The test for columns that were computed from neighbours' validation or test labels.

Correlation cannot tell such a column from an honest one in a homophilous graph, so it only screens
the candidates. A column is reported if an aggregate reproduces it up to rounding, and if no
harmless alternative, such as the same aggregate of the training labels, does about as well.
A close but inexact fit, as of a noisy or out-of-fold encoding, is only a suspicion, because an
aggregate of an honest and very good predictor looks the same.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from graphaudit.errors import quoted
from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array
from graphaudit.leaks.aggregates import (
    AGGREGATES,
    LINE_PARAMETERS,
    MAJORITY,
    Aggregate,
    fit_aggregate,
    rounding_tolerance,
    unavoidable_misses,
    unexplained_variance,
)
from graphaudit.leaks.label_columns import LabelColumns
from graphaudit.leaks.markers import format_percent
from graphaudit.leaks.neighbourhoods import Neighbourhood, SampledRelation, Totals, sharing_a_value
from graphaudit.leaks.results import SUSPICION_RULE, Leak
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.graph import Graph

RULE = "neighbour-label-leakage"

# These bound the time.
_MAX_MATRIX_COLUMNS = 512  # of a wider stored matrix, those with the most nonzero values are tested
_SCREENED_CELLS, _MIN_SCREENED_NODES = 8000, 600  # a cell is one node and one class
_CANDIDATES_PER_COLUMN, _MAX_CANDIDATES = 6, 100  # in one neighbourhood
_MAX_SPLITS = 10
_ROUNDING = 1e-6  # a column with this share of its sum of squares as variance is constant
# These are judgements, which tests/leaks/test_graph_leaks.py holds to null and planted cases.
_MIN_CORRELATION = 0.8
_MAX_WITHIN_VARIANCE = 0.5  # the share of its variance that an encoding has within the categories
_MAX_MISS_SHARE = 0.02  # of the nodes whose value is not the most common one
_MIN_EVIDENCE = 14  # the negative logarithm of the probability of a chance fit, about 1e-6
_MIN_CLOSE_CALLS = 30
_MIN_EXTRA_MISSES, _MIN_MISS_RATIO = 5, 3  # by which each alternative must be worse
_MAX_UNEXPLAINED = 0.3  # of the variance, in an inexact fit; five folds alone leave up to 0.2
_MIN_VARIANCE_RATIO = 1.3  # by which each alternative must be worse, in an inexact fit
# Suppose that a column only describes the neighbourhood, and the labels are a noisy measure of it.
# Half of the labels then leave at most twice the variance unexplained. A suspect must exceed that
# ratio by a margin, whose logarithm shrinks with the square root of the number of observations.
_HALF_VARIANCE_RATIO, _HALF_MARGIN, _HALVES = 2.2, 4, 4
_MIN_OBSERVATIONS = 15


class _Columns(NamedTuple):
    """Numeric columns of the sample. A column of a few categories gives several indicators."""

    names: list[str]
    values: Any  # NaN is missing; a sparse matrix of mostly zero columns stays sparse
    standardised: Array | None  # 32-bit floats, with the mean where a value is missing

    def column(self, column: int) -> Array:
        return arrays.dense(self.values[:, [column]])[:, 0]

    def scaled(self, rows: Array, columns: Array) -> Any:
        """Return a matrix whose products with standardised columns are correlations."""
        if self.standardised is not None:
            return standardised(self.standardised[rows][:, columns])
        # One factor of a covariance need not be centred, so the zeros can stay.
        table = self.values[:, columns][rows]
        squares = (table * table).sum(axis=0)
        spreads = squares - table.sum(axis=0) ** 2 / len(rows)
        return (table / np.sqrt(np.where(spreads > _ROUNDING * squares, spreads, np.inf))).tocsc()


def _numeric_columns(features: FeatureMatrix, labels: LabelColumns, sample: Array) -> _Columns:
    named: list[tuple[str, Array]] = []
    for column in features.raw.columns:
        if column.kind not in ("number", "category"):
            continue
        sampled = column.take(sample)
        values = np.where(sampled.is_missing | np.isinf(sampled.values), np.nan, sampled.values)
        levels = distinct_values(values[~np.isnan(values)])
        if not column.has_codes or len(levels) == 2:
            named.append((column.name, values))
        if 2 < len(levels) <= len(labels.classes) + 1:  # it may name the majority class, or none
            named += [(column.name, (values == level).astype(np.float64)) for level in levels]
    if stored := features.matrix_only_columns():
        rows = matrices.take(features.matrix, sample)
        filled = np.asarray((rows != 0).sum(axis=0))[stored]
        chosen = np.array(stored)[np.argsort(-filled, kind="stable")[:_MAX_MATRIX_COLUMNS]]
        names = map(features.column_name, chosen.tolist())
        is_mostly_zero = not arrays.is_numpy(rows) and 2 * filled.max() < len(sample)
        if is_mostly_zero and not features.raw.columns:
            return _Columns(list(names), rows.tocsc()[:, chosen].astype(np.float64), None)
        named += zip(names, arrays.dense(rows[:, chosen]).T, strict=True)
    table = np.array([values for _, values in named], np.float64).reshape(-1, len(sample)).T
    return _Columns([name for name, _ in named], table, standardised(table))


def standardised(table: Array) -> Array:
    """Return columns of mean 0 and length 1, whose products are correlations. NaN becomes 0."""
    is_missing = np.isnan(table)
    centred = np.where(is_missing, 0, table)
    centred -= centred.sum(axis=0) / (len(table) - is_missing.sum(axis=0)).clip(1)
    centred[is_missing] = 0
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    centred /= np.where(lengths > 0, lengths, 1)
    return centred.astype(np.float32, copy=False)


class _Variant(NamedTuple):
    """Whose labels an aggregate uses."""

    has_test_labels: bool  # otherwise it has those of the training and validation nodes
    has_own_label: bool

    @property
    def held_out_part(self) -> str:
        return "test" if self.has_test_labels else "validation"


class _Search:
    """Tests the columns of one graph against one neighbourhood at a time."""

    def __init__(
        self, graph: Graph, labels: LabelColumns, columns: _Columns, sample: Array
    ) -> None:
        self._graph, self._labels, self._columns = graph, labels, columns
        self._own = labels.of(sample)
        self._scopes = {True: labels.labelled}  # by `has_test_labels`
        if graph.splits is not None and graph.splits.validation[0].any():
            self._scopes[False] = graph.splits.train[0] | graph.splits.validation[0]

    @cached_property
    def _keys(self) -> Array:
        """A random whole number for each node, and 0 for the nodes that the graph lacks."""
        keys = scramble(text_hashes(self._graph.ids)) >> np.uint64(40)
        return np.append(keys * self._labels.labelled, 0).astype(np.float64)

    def leaks(self, neighbourhood: Neighbourhood, columns: Array) -> Iterator[Leak]:
        """Yield a leak for each of these columns that is an aggregate over the neighbourhood."""
        variants = {}
        for has_test_labels, scope in self._scopes.items():
            totals = neighbourhood.totals(self._labels, scope)
            variants[_Variant(has_test_labels, False)] = totals
            variants[_Variant(has_test_labels, True)] = self._with_own(totals, neighbourhood, scope)
        has_neighbours = variants[_Variant(True, False)].known > 0
        explained, tried_inexactly = set(), set()
        for column, variant, label in self._screen(variants, has_neighbours, columns):
            values, name = self._columns.column(column), self._columns.names[column]
            rows = np.flatnonzero(has_neighbours & ~np.isnan(values))
            if name in explained or not len(rows) or not np.ptp(values[rows]):
                continue
            candidates = [
                _Candidate(neighbourhood, variant, aggregate, label, rows)
                for aggregate in AGGREGATES
                if label < len(self._labels.classes) or aggregate.of_number
            ]
            totals, values = _take(variants[variant], rows), values[rows]
            possible = self._may_be_exact(candidates, totals, values)
            exact = (self._verify(candidate, totals, name, values) for candidate in possible)
            if leak := next(filter(None, exact), None):
                explained.add(name)
                yield leak
            elif name not in tried_inexactly:  # only the best correlation is tried
                tried_inexactly.add(name)
                yield from self._suspect(candidates, totals, name, values)

    def _with_own(self, totals: Totals, neighbourhood: Neighbourhood, scope: Array) -> Totals:
        weights = neighbourhood.own_weights
        known = weights * scope[neighbourhood.sample]
        sums = totals.sums + known[:, None] * self._own
        return Totals(sums, totals.known + known, totals.size + weights)

    def _screen(
        self, variants: dict[_Variant, Totals], has_neighbours: Array, columns: Array
    ) -> list[tuple[int, _Variant, int]]:
        """Return the columns, variants and label columns that correlate, the best first."""
        width = self._labels.width
        rows = np.flatnonzero(has_neighbours)[: max(_SCREENED_CELLS // width, _MIN_SCREENED_NODES)]
        if not len(rows):
            return []
        values = self._columns.scaled(rows, columns).T
        best = np.zeros((len(columns), len(variants), width), np.float32)
        for (index, totals), aggregate in product(enumerate(variants.values()), AGGREGATES):
            computed = aggregate.compute(_take(totals, rows), self._labels)
            cells = best[:, index, : computed.shape[1]]
            np.maximum(cells, np.abs(values @ standardised(computed)), out=cells)
        # In a tie, the smaller class is named: the share of fraud, and not the share of the rest.
        scores = best.round(4).reshape(len(columns), -1)
        candidates = []
        for column in np.flatnonzero(scores.max(axis=1) >= _MIN_CORRELATION):
            strong = np.flatnonzero(scores[column] >= _MIN_CORRELATION).tolist()
            ranked = sorted(
                (-scores[column, cell], -(cell % width), cell, column) for cell in strong
            )
            candidates += ranked[:_CANDIDATES_PER_COLUMN]
        return [
            (int(columns[column]), list(variants)[cell // width], cell % width)
            for _, _, cell, column in sorted(candidates)[:_MAX_CANDIDATES]
        ]

    def _may_be_exact(
        self, candidates: list["_Candidate"], totals: Totals, values: Array
    ) -> list["_Candidate"]:
        """Leave out the aggregates that `_verify` is certain to reject, without fitting them."""
        is_informative = _is_informative(values)
        keys = self._observation_keys(candidates[0])[is_informative]
        if _evidence(values, len(distinct_values(keys)), LINE_PARAMETERS) < _MIN_EVIDENCE:
            return []
        misses = unavoidable_misses(values, totals, candidates[0].label)
        if misses <= _MAX_MISS_SHARE * is_informative.sum():
            return candidates
        # A majority also depends on the other labels, so the bound does not hold for it.
        return [candidate for candidate in candidates if candidate.aggregate is MAJORITY]

    def _verify(
        self, candidate: "_Candidate", totals: Totals, name: str, values: Array
    ) -> Leak | None:
        aggregate, label = candidate.aggregate, candidate.label
        is_informative = _is_informative(values)
        outliers = 0 if aggregate.close_calls else int(_MAX_MISS_SHARE * is_informative.sum())
        fit = fit_aggregate(values, aggregate, totals, self._labels, label=label, outliers=outliers)
        if fit.misses > outliers:
            return None
        keys = self._observation_keys(candidate)
        observations = len(distinct_values(keys[is_informative])) - fit.misses
        if _evidence(values, observations, fit.parameters) < _MIN_EVIDENCE:
            return None
        if aggregate.close_calls:
            is_close = aggregate.close_calls(totals, self._labels)[:, label]
            if len(distinct_values(keys[is_close])) < _MIN_CLOSE_CALLS:
                return None
        for alternative in self._alternatives(candidate, totals):
            other = fit_aggregate(
                values, aggregate, alternative, self._labels, label=label, outliers=outliers
            )
            if other.misses < _MIN_MISS_RATIO * fit.misses + _MIN_EXTRA_MISSES:
                return None
        message = (
            f"A node's {quoted(name)} follows from {self._formula(candidate)}, for "
            f"{fit.nodes - fit.misses:,} of the {fit.nodes:,} nodes compared. "
        )
        if self._graph.splits is None:
            message += "It uses every label, so it includes the test labels of any split."
        else:
            message += f"It includes {candidate.variant.held_out_part} labels."
        return Leak(
            rule=RULE, message=message, strength=1 - fit.misses / fit.nodes, columns=(name,)
        )

    def _suspect(
        self, candidates: list["_Candidate"], totals: Totals, name: str, values: Array
    ) -> Iterator[Leak]:
        """Yield a suspicion if a candidate fits inexactly, but far better than any alternative."""

        def unexplained(candidate: _Candidate, totals: Totals = totals) -> float:
            return unexplained_variance(
                values, candidate.aggregate, totals, self._labels, label=candidate.label
            )

        keys = self._observation_keys(candidates[0])[_is_informative(values)]
        if (observations := len(distinct_values(keys))) < _MIN_OBSERVATIONS:
            return
        best = min(
            (other for other in candidates if not other.aggregate.close_calls), key=unexplained
        )
        variance = max(unexplained(best), float(np.finfo(np.float32).eps))
        if variance > _MAX_UNEXPLAINED:
            return
        halves = (self._totals(best, best.neighbourhood, self._half(n)) for n in range(_HALVES))
        ratio = np.mean([unexplained(best, half) for half in halves]) / variance
        if ratio < _HALF_VARIANCE_RATIO * np.exp(_HALF_MARGIN / np.sqrt(observations)):
            return
        for alternative in self._alternatives(best, totals):
            if unexplained(best, alternative) < _MIN_VARIANCE_RATIO * variance:
                return
        message = (
            f"{format_percent(1 - variance)} of the variance of {quoted(name)} is explained by "
            f"{self._formula(best)}. It may be a noisy or out-of-fold encoding "
        )
        if self._graph.splits is None:
            message += "of labels, and no split shows that they are only training labels."
        else:
            message += f"that includes {best.variant.held_out_part} labels."
        yield Leak(rule=SUSPICION_RULE, message=message, strength=1 - variance, columns=(name,))

    def _observation_keys(self, candidate: "_Candidate") -> Array:
        """Return a key that nodes share if they have the same neighbours, as in one category."""
        neighbourhood = candidate.neighbourhood
        own_keys = neighbourhood.own_weights * self._keys[neighbourhood.sample]
        return np.asarray(neighbourhood.sum_of(self._keys) + own_keys)[candidate.rows]

    def _half(self, number: int) -> Array:
        """Return a mask of a random half of the nodes. Each number gives another."""
        return np.asarray(self._keys[:-1] // 2**number % 2 == 0)

    def _alternatives(self, candidate: "_Candidate", totals: Totals) -> Iterator[Totals]:
        """Yield totals that hold no neighbour's held-out label, for the candidate's rows."""
        graph, neighbourhood, rows = self._graph, candidate.neighbourhood, candidate.rows
        # The degree alone, and the node's own label alone.
        is_label = np.arange(self._labels.width) == candidate.label
        for degrees in (totals.known, totals.size):
            yield totals._replace(sums=degrees[:, None] * is_label)
        yield Totals(self._own[rows], np.ones(len(rows)), np.ones(len(rows)))
        # If half of the labels give the same values, the column only describes the neighbourhood.
        scopes = [(neighbourhood, self._half(0))]
        if (splits := graph.splits) is not None:
            is_held_out = splits.validation[:_MAX_SPLITS] | splits.test[:_MAX_SPLITS]
            scopes += [
                (neighbourhood, mask) for mask in (*splits.train[:_MAX_SPLITS], *~is_held_out)
            ]
        if graph.task.times and (earlier := neighbourhood.only_earlier(graph.task.times.values)):
            scopes.append((earlier, self._scopes[candidate.variant.has_test_labels]))
        for neighbours, scope in scopes:
            yield self._totals(candidate, neighbours, scope)

    def _totals(self, candidate: "_Candidate", neighbours: Neighbourhood, scope: Array) -> Totals:
        """Return the totals of the candidate's rows, with only the labels in `scope`."""
        totals = neighbours.totals(self._labels, scope)
        if candidate.variant.has_own_label:
            totals = self._with_own(totals, neighbours, scope)
        return _take(totals, candidate.rows)

    def _formula(self, candidate: "_Candidate") -> str:
        neighbourhood, variant, aggregate, label, _ = candidate
        is_class = label < len(self._labels.classes)
        formula = aggregate.of_class if is_class else aggregate.of_number
        itself = "the node itself and " if variant.has_own_label else ""
        return f"{formula.format(self._labels.names[label])} {itself}{neighbourhood.description}"


class _Candidate(NamedTuple):
    """One explanation of a column, and the sampled nodes on which it is tested."""

    neighbourhood: Neighbourhood
    variant: _Variant
    aggregate: Aggregate
    label: int  # a column of `LabelColumns`
    rows: Array


def _is_informative(values: Array) -> Array:
    """Return the mask of the values that are not the most common one."""
    levels, counts = np.unique(values, return_counts=True)
    return np.asarray(values != levels[counts.argmax()])


def _evidence(values: Array, observations: int, parameters: int) -> float:
    """Return the negative logarithm of the probability that a formula fits by chance."""
    resolution = np.ptp(values) / (2 * rounding_tolerance(values))
    return float((observations + 1 - parameters) * np.log(resolution))


def _take(totals: Totals, rows: Array) -> Totals:
    return Totals(*(values[rows] for values in totals))


def _category_neighbourhoods(
    features: FeatureMatrix, columns: _Columns, classes: Array, sample: Array
) -> Iterator[tuple[Neighbourhood, Array]]:
    """Yield each column that groups the nodes, with the columns that may be its target encoding.

    An encoding hardly varies among the nodes of one category and class, which the sample shows.
    """
    for column in features.raw.columns:
        assert columns.standardised is not None  # raw columns are dense
        sampled = column.take(sample)
        present = np.flatnonzero(~sampled.is_missing & np.isfinite(sampled.values))
        if column.kind == "date" or (sampled.values[present] % 1).any():
            continue
        order = present[np.lexsort((classes[present], sampled.values[present]))]
        is_pair = (np.diff(sampled.values[order]) == 0) & (np.diff(classes[order]) == 0)
        if not is_pair.any():
            continue
        first, second = order[:-1][is_pair], order[1:][is_pair]
        differences = columns.standardised[first] - columns.standardised[second]
        within = np.square(differences).mean(axis=0) * len(sample) / 2
        is_other = np.array(columns.names) != column.name
        varies = columns.standardised.any(axis=0)
        if len(encodings := np.flatnonzero((within < _MAX_WITHIN_VARIANCE) & is_other & varies)):
            yield sharing_a_value(column.name, column.values, column.is_missing, sample), encodings


def neighbour_label_leaks(
    graph: Graph,
    features: FeatureMatrix,
    relations: list[SampledRelation],
    labels: LabelColumns,
    sample: Array,
) -> list[Leak]:
    """Return one leak for each column that is an aggregate of neighbours' held-out labels."""
    columns = _numeric_columns(features, labels, sample)
    if not columns.names:
        return []
    search, leaks = _Search(graph, labels, columns, sample), dict[tuple[str, ...], Leak]()

    def candidates() -> Iterator[tuple[Neighbourhood, Array]]:
        for relation in relations:
            for neighbourhood in (*relation.neighbourhoods, *relation.read_two_hops()):
                yield neighbourhood, np.arange(len(columns.names))
        yield from _category_neighbourhoods(features, columns, graph.labels[sample], sample)

    for neighbourhood, chosen in candidates():
        for leak in search.leaks(neighbourhood, chosen):
            earlier = leaks.get(leak.columns, leak)
            leaks[leak.columns] = max(earlier, leak, key=attrgetter("is_error", "strength"))
    return [leaks[name] for name in sorted(leaks)]
