"""The per-class test of whether an array gives a class away, on held-out nodes.

A marker is a condition on one array that picks out a class. Ranges and sets of values are fitted
on one half of the sample and counted on the other, both ways round, for all classes at once.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array
from graphaudit.leaks.conditions import Condition, OneOf, Presence, Range
from graphaudit.leaks.predictability import SingleColumnTest
from graphaudit.leaks.sample import FOLDS, LabelSample
from graphaudit.model.graph import Graph

PURE_PRECISION = 0.98  # honest words of the citation benchmarks reach 0.96
_MIN_LEAK_CORRELATION = 0.8  # the same words reach a Matthews correlation of 0.79
_MIN_LEAK_RECALL, _MAX_REQUIRED_RECALL = 0.5, 0.95
_MIN_PURE_HITS = 25  # with fewer, a precision of 0.85 too often looks perfect
# A marker must have a chance of at most this, divided by the number of classes, under independence.
# That leaves room for ten thousand conditions at a family-wise error rate of 0.001.
_SIGNIFICANCE = 1e-7
_MIN_CORRELATION, _MIN_PURE_RECALL = 0.2, 0.1  # markers that are below both are of no interest
# The cost of a false positive, where a true positive gains 1. The first finds the purest condition,
# and the second the one that covers the class best.
_STRICT_COST, _LENIENT_COST = PURE_PRECISION / (1 - PURE_PRECISION), 1 / 3
_MIN_VALUE_EVIDENCE = 4  # a value joins a set if its hits have a chance below exp(-4)
_NEARLY_EQUAL = 0.05  # a difference in correlation
_ROUNDING = 1e-9  # of a sum of weights
_MIN_CLASS_SIZE = 3  # smaller classes cannot be significant


class Marker(Struct, frozen=True, kw_only=True, eq=False):
    """A condition on one array that picks out a class."""

    label: int  # the class, as `LabelSample` numbers them
    condition: Condition
    class_share: float  # of the labelled nodes
    recall: float  # the share of the class that meets the condition
    # The share of the marked nodes that are in the class. For a majority class, false positives
    # count more, in proportion to how rare the other nodes are.
    precision: float
    correlation: float  # Matthews correlation of the condition with the class
    is_pure: bool  # it has almost no false positives
    covers_class: bool  # it marks at least half of the class, and more of a majority class
    clearly_covers_class: bool  # it does so by a margin of two standard errors
    effect: str  # such as "marks 70% of is_fraud = 1 and nobody else"

    @property
    def is_leak(self) -> bool:
        """Whether it is pure and covers the class, or is nearly a copy of the class."""
        return (self.is_pure and self.covers_class) or self.correlation >= _MIN_LEAK_CORRELATION

    @property
    def low(self) -> float | None:
        """The smallest value that meets the condition, if that is a range with a lower bound."""
        return self.condition.low if isinstance(self.condition, Range) else None

    @property
    def high(self) -> float | None:
        """The largest value that meets the condition, if that is a range with an upper bound."""
        return self.condition.high if isinstance(self.condition, Range) else None


class MarkerTest:
    """Finds the values, range or missingness of an array that mark a class.

    Each array has one value for each of `nodes`. Counts are passed around as arrays of shape
    (4, conditions): the marked members of the class, all marked nodes, and the weights of both.
    """

    def __init__(self, graph: Graph) -> None:
        self.sample = sample = LabelSample(graph)
        self.nodes = sample.nodes
        self.lookup = SingleColumnTest(graph, sample)
        smaller_sides = np.minimum(sample.class_sizes, len(sample) - sample.class_sizes)
        self._is_testable = smaller_sides >= _MIN_CLASS_SIZE
        self._min_evidence = np.log(max(sample.class_count, 1) / _SIGNIFICANCE)
        labels, sizes = np.arange(sample.class_count), sample.class_sizes
        has_testable_class = (self._evidence(labels, sizes, sizes) >= self._min_evidence).any()
        self.has_enough_data = self.lookup.has_enough_data or bool(has_testable_class)
        # The larger a class is, the more easily it is marked by chance.
        odds = sample.class_shares / (1 - sample.class_shares).clip(1e-9)
        self._costs = np.array([_STRICT_COST * odds.clip(1), odds.clip(_LENIENT_COST)])
        self._folds = [_Rows(sample, fold) for fold in FOLDS]
        self._all = _Rows(sample, slice(None))

    def presence_markers(self, is_missing: Array) -> list[Marker]:
        """Return the classes that having a value, or lacking one, marks."""
        if is_missing.all() or not is_missing.any():
            return []
        present = self.mask_markers(~is_missing, Presence(True))
        return present + self.mask_markers(is_missing, Presence(False))

    def mask_markers(self, mask: Array, condition: Condition) -> list[Marker]:
        """Return the classes that a condition marks which was not fitted to the labels."""
        labels = np.arange(self.sample.class_count)
        return self._markers(labels, self._all.count_mask(mask), lambda _: condition)

    def flag_markers(
        self, flags: Any, condition: Callable[[int], Condition], min_recall: float
    ) -> list[Marker]:
        """Like `mask_markers`, for each column of a sparse binary matrix."""
        from scipy import sparse

        sample = self.sample
        positions = sample.member_classes, sample.member_rows
        shape = sample.class_count, len(sample)
        # The real part counts nodes and the imaginary part sums weights, in one product.
        tallies = 1 + 1j * sample.weights
        hits = (sparse.csr_array((tallies[sample.member_rows], positions), shape) @ flags).tocoo()
        keep = hits.data.imag >= min_recall * sample.class_weights[hits.row]
        labels, columns, hits = hits.row[keep], hits.col[keep], hits.data[keep]
        marked = (tallies @ flags)[columns]
        counts = np.array([hits.real, marked.real, hits.imag, marked.imag])
        return self._markers(labels, counts, lambda index: condition(int(columns[index])))

    def range_markers(self, values: Array) -> list[Marker]:
        """Return the classes that a range of these numbers marks. NaN is in no range."""
        levels, codes = _encode(values)
        if len(levels) < 2 or not self.sample.class_count:
            return []
        halves = [_Tally(fold, codes, len(levels)) for fold in self._folds]
        counts = sum(
            held_out.count_ranges(*train.fit_ranges(self._costs))
            for train, held_out in (halves, halves[::-1])
        )
        bounds: list[Array] = []

        def condition(index: int) -> Range:
            if not bounds:
                bounds.extend(_Tally(self._all, codes, len(levels)).fit_ranges(self._costs))
            start, stop = (int(bound.flat[index]) for bound in bounds)
            low = None if start == 0 else float(levels[start])
            return Range(low, None if stop in (0, len(levels)) else float(levels[stop - 1]))

        return self._fitted_markers(counts, condition)

    def set_markers(self, values: Array) -> list[Marker]:
        """Return the classes that a set of these values marks. NaN is in no set."""
        levels, codes = _encode(values)
        if len(levels) < 2 or not self.sample.class_count:
            return []
        halves = [_Tally(fold, codes, len(levels)) for fold in self._folds]
        counts = sum(
            np.hstack([held_out.count_sets(train.fit_sets(costs)) for costs in self._costs])
            for train, held_out in (halves, halves[::-1])
        )
        sets: list[Array] = []

        def condition(index: int) -> OneOf:
            if not sets:
                sets.extend(map(_Tally(self._all, codes, len(levels)).fit_sets, self._costs))
            cost, label = divmod(index, self.sample.class_count)
            start, stop = sets[cost].searchsorted(np.array([label, label + 1]) * len(levels))
            return OneOf(levels[sets[cost][start:stop] % len(levels)])

        markers = self._fitted_markers(counts, condition)
        return [m for m in markers if isinstance(m.condition, OneOf) and len(m.condition.values)]

    def exact_effect(self, label: int, is_marked: Array) -> str:
        """Return the effect of a condition on all labelled nodes, given its mask over all nodes."""
        members = self.sample.class_mask(label)
        hits = int(np.count_nonzero(members & is_marked))
        others = int(np.count_nonzero(is_marked & self.sample.target.labelled)) - hits
        return self._effect(label, hits / np.count_nonzero(members), hits, others)

    def _effect(self, label: int, recall: float, hits: float, others: float) -> str:
        effect = f"marks {format_percent(recall)} of {self.sample.class_text(label)}"
        if others < 0.5:
            return f"{effect} and nobody else"
        return f"{effect}, with a precision of {format_percent(hits / (hits + others))}"

    def _fitted_markers(self, counts: Any, condition: Callable[[int], Condition]) -> list[Marker]:
        labels = np.tile(np.arange(self.sample.class_count), len(self._costs))
        return self._markers(labels, counts, condition)

    def _markers(
        self, labels: Array, counts: Array, condition: Callable[[int], Condition]
    ) -> list[Marker]:
        """Return a marker for each significant condition that is strong enough to matter."""
        sample, (hits, marked, hit_weight, marked_weight) = self.sample, counts
        total, share = sample.weights.sum(), sample.class_shares[labels]
        recall, coverage = hit_weight / sample.class_weights[labels], marked_weight / total
        others = marked_weight - hit_weight
        precision = 1 - others / marked_weight.clip(1) / (2 * (1 - share)).clip(1e-9, 1)
        variances = share * (1 - share) * coverage * (1 - coverage)
        correlation = share * (recall - coverage) / np.sqrt(variances.clip(1e-30))
        is_pure = (precision >= PURE_PRECISION) & (hits >= _MIN_PURE_HITS)
        surplus = recall - share.clip(_MIN_LEAK_RECALL, _MAX_REQUIRED_RECALL)
        standard_error = np.sqrt((recall * (1 - recall)).clip(0) / sample.class_sizes[labels])
        matters = (correlation >= _MIN_CORRELATION) | (is_pure & (recall >= _MIN_PURE_RECALL))
        kept = np.flatnonzero(matters & self._is_testable[labels])
        kept = kept[self._evidence(labels[kept], hits[kept], marked[kept]) >= self._min_evidence]
        scope = "" if sample.is_complete else f" in a sample of {len(sample):,} nodes"
        return [
            Marker(
                label=int(labels[i]),
                condition=condition(i),
                class_share=float(share[i]),
                recall=min(float(recall[i]), 1),
                precision=float(precision[i]),
                correlation=min(round(float(correlation[i]), 9), 1),
                is_pure=bool(is_pure[i]),
                covers_class=bool(surplus[i] >= -_ROUNDING),
                clearly_covers_class=bool(surplus[i] >= 2 * standard_error[i]),
                effect=self._effect(labels[i], recall[i], hit_weight[i], others[i]) + scope,
            )
            for i in kept.tolist()
        ]

    def _evidence(self, labels: Array, hits: Array, marked: Array) -> Array:
        """Return half of the G statistic of each 2 x 2 table, which is about -log(p-value)."""
        total, sizes = len(self.sample), self.sample.class_sizes[labels]

        def n_log_n(*counts: Any) -> Any:
            return sum(count * np.log(np.maximum(count, 1)) for count in counts)

        cells = n_log_n(hits, marked - hits, sizes - hits, total - marked - sizes + hits)
        margins = n_log_n(marked, total - marked, sizes, total - sizes)
        return np.asarray(cells - margins + n_log_n(total))


def strongest(markers: list[Marker]) -> Marker | None:
    """Return the marker that best shows a leak. Of nearly equal ones, take the rarest class's."""
    markers = [marker for marker in markers if marker.is_leak] or markers
    best = max((marker.correlation for marker in markers), default=0)
    near = [marker for marker in markers if marker.correlation >= best - _NEARLY_EQUAL]
    return max(near, key=lambda marker: (-marker.class_share, marker.correlation), default=None)


def format_percent(share: float) -> str:
    """Return a share as a percentage, which is 100% only if nothing is left out."""
    return f"{share:.0%}" if share < 0.995 or share > 1 - _ROUNDING else "over 99%"


def _encode(values: Array) -> tuple[Array, Array]:
    """Return the distinct values in order, and each value's position. NaN comes after them all."""
    levels, codes = np.unique(values, return_inverse=True)
    return levels[~np.isnan(levels)], codes


class _Rows:
    """Some rows of the sample, with their memberships."""

    def __init__(self, sample: LabelSample, rows: slice) -> None:
        self.sample, self.rows, self.weights = sample, rows, sample.weights[rows]
        is_inside = np.zeros(len(sample), bool)
        is_inside[rows] = True
        memberships = is_inside[sample.member_rows]
        self.member_rows = sample.member_rows[memberships]
        self.member_classes = sample.member_classes[memberships]
        self.member_weights = sample.weights[self.member_rows]

    def count_mask(self, mask: Array) -> Array:
        """Return the counts of one condition for every class."""
        is_hit, classes = mask[self.member_rows], self.sample.class_count
        hit_classes, is_marked = self.member_classes[is_hit], mask[self.rows]
        return np.array(
            [
                np.bincount(hit_classes, minlength=classes),
                np.full(classes, np.count_nonzero(is_marked)),
                np.bincount(hit_classes, self.member_weights[is_hit], classes),
                np.full(classes, self.weights[is_marked].sum()),
            ]
        )


class _Tally:
    """The nodes of some rows at each level of a column, in all and by class.

    A cell is a class and a level that occur together. Its key is `class * levels + level`.
    """

    def __init__(self, rows: _Rows, codes: Array, levels: int) -> None:
        self._sample, self._levels = rows.sample, levels
        own = codes[rows.rows]
        self._level_counts = np.bincount(own, minlength=levels)[:levels]
        self._level_weights = np.bincount(own, rows.weights, levels)[:levels]
        member_codes = codes[rows.member_rows]
        is_present = member_codes < levels
        keys = (rows.member_classes * levels + member_codes)[is_present]
        self._keys, self._cell_counts, self._cell_weights = _sum_by_key(
            keys, rows.member_weights[is_present], rows.sample.class_count * levels
        )
        self._cell_classes = self._keys // levels
        self._cell_levels = self._keys - self._cell_classes * levels
        self._weight_below = _prefix_sums(self._level_weights)
        self._cell_weight_below = _prefix_sums(self._cell_weights)

    def fit_ranges(self, costs: Array) -> tuple[Array, Array]:
        """Return the start and stop level of the range of greatest gain, by cost and class.

        This is the maximum subarray problem. Each class is a segment of one array of cells.
        """
        starts, stops = np.zeros((2, *costs.shape), np.int64)
        edges = self._cell_classes.searchsorted(np.arange(costs.shape[1] + 1))
        below = self._weight_below[self._cell_levels] - self._cell_weight_below[:-1]
        through = self._weight_below[self._cell_levels + 1] - self._cell_weight_below[1:]
        for row, class_costs in enumerate(costs):
            cost = class_costs[self._cell_classes]
            gain_before = self._cell_weight_below[:-1] - cost * below
            gain_through = self._cell_weight_below[1:] - cost * through
            labels, first, last = _best_subarrays(gain_before, gain_through, edges)
            starts[row, labels] = self._cell_levels[first]
            stops[row, labels] = self._cell_levels[last] + 1
        # A range with no node beyond it is open on that side.
        is_fitted = stops > 0
        starts[self._weight_below[starts] == 0] = 0
        stops[is_fitted & (self._weight_below[stops] == self._weight_below[-1])] = self._levels
        return starts, stops

    def count_ranges(self, starts: Array, stops: Array) -> Array:
        offsets = np.arange(starts.shape[1]) * self._levels
        first, last = (self._keys.searchsorted(offsets + bound) for bound in (starts, stops))
        cells_below, nodes_below = _prefix_sums(self._cell_counts), _prefix_sums(self._level_counts)
        counts = [
            cells_below[last] - cells_below[first],
            nodes_below[stops] - nodes_below[starts],
            self._cell_weight_below[last] - self._cell_weight_below[first],
            self._weight_below[stops] - self._weight_below[starts],
        ]
        return np.reshape(counts, (len(counts), -1))

    def fit_sets(self, costs: Array) -> Array:
        """Return the keys of the cells whose level gains more for their class than it costs."""
        others = self._level_weights[self._cell_levels] - self._cell_weights
        surprise = np.log(len(self._sample) / self._sample.class_sizes)
        has_evidence = self._cell_counts * surprise[self._cell_classes] >= _MIN_VALUE_EVIDENCE
        gains = self._cell_weights > costs[self._cell_classes] * others
        return np.asarray(self._keys[gains & has_evidence])

    def count_sets(self, keys: Array) -> Array:
        classes, (labels, levels) = self._sample.class_count, np.divmod(keys, self._levels)
        is_hit = np.isin(self._keys, keys, assume_unique=True)
        hit_labels = self._cell_classes[is_hit]
        return np.array(
            [
                np.bincount(hit_labels, self._cell_counts[is_hit], classes),
                np.bincount(labels, self._level_counts[levels], classes),
                np.bincount(hit_labels, self._cell_weights[is_hit], classes),
                np.bincount(labels, self._level_weights[levels], classes),
            ]
        )


def _prefix_sums(values: Array) -> Array:
    return np.concatenate([[0], values.cumsum()])


def _sum_by_key(keys: Array, weights: Array, key_count: int) -> tuple[Array, Array, Array]:
    """Return the distinct keys in order, with the count and the weight of each."""
    if key_count > 8 * len(keys):  # a table of all keys would be mostly empty
        distinct, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
        return distinct, counts, np.bincount(inverse, weights)
    counts = np.bincount(keys)
    distinct = np.flatnonzero(counts > 0)
    return distinct, counts[distinct], np.bincount(keys, weights)[distinct]


def _best_subarrays(before: Array, through: Array, edges: Array) -> tuple[Array, Array, Array]:
    """Maximise `through[j] - before[i]` for i <= j within each segment between `edges`.

    Return the numbers of the segments that are not empty, and i and j for each.
    """
    lengths = np.diff(edges)
    segments = np.flatnonzero(lengths)
    if not len(segments):
        return segments, segments, segments
    starts, lengths = edges[segments], lengths[segments]
    # Each segment is shifted below the earlier ones, which restarts the running minimum.
    lows, highs = np.minimum.reduceat(before, starts), np.maximum.reduceat(before, starts)
    shifts = np.repeat(highs + _prefix_sums(highs - lows + 1)[:-1], lengths)
    shifted = before - shifts
    lowest = np.minimum.accumulate(shifted)
    gains = through - shifts - lowest
    best = np.flatnonzero(gains == np.repeat(np.maximum.reduceat(gains, starts), lengths))
    last = best[best.searchsorted(starts)]
    minima = np.flatnonzero(shifted == lowest)
    return segments, minima[minima.searchsorted(last, "right") - 1], last
