"""Sums and maxima over the items that each chosen node reaches, in time linear in the links.

An item is a neighbour, an edge row or a shared node. `values` have a row for each item, and results
have a row for each chosen node. No result depends, even by a rounding error, on the value of the
node itself or on a link dated after its cutoff.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct, structs
from scipy import sparse

from graphaudit.kernels import parallel
from graphaudit.kernels.runs import pair_keys, run_starts, split_keys
from graphaudit.kernels.types import Array, Sparse

_DIGIT_BITS = 30  # an int64 then holds the sum of 2**33 digits, more than a graph has links
_FLOAT_BITS = 32
_SIGN_BIT = np.uint32(1 << 31)


class Steps(Struct, frozen=True, eq=False):
    """Links from origins to items. Without `times`, every link has always existed."""

    origins: Array
    items: Array
    times: Array | None = None  # infinite for a link whose time is unknown
    weights: Array | None = None  # by default, 1 for each link

    def take(self, links: Array) -> Steps:
        times = None if self.times is None else self.times[links]
        weights = None if self.weights is None else self.weights[links]
        return Steps(self.origins[links], self.items[links], times, weights)

    def reversed(self) -> Steps:
        return Steps(self.items, self.origins, self.times, self.weights)

    def joined(self, other: Steps) -> Steps:
        times = weights = None
        if self.times is not None and other.times is not None:
            times = np.append(self.times, other.times)
        if self.weights is not None and other.weights is not None:
            weights = np.append(self.weights, other.weights)
        origins = np.append(self.origins, other.origins)
        return Steps(origins, np.append(self.items, other.items), times, weights)

    def earliest(self) -> Steps:
        """Merge unweighted links that have the same origin and item, and keep the earliest time."""
        if self.times is None:
            return self
        keys = pair_keys(self.origins, self.items)
        times = self.times[parallel.sort_with_order(keys)]
        starts = run_starts(keys)
        return Steps(*split_keys(keys[starts]), np.minimum.reduceat(times, starts))

    def not_before(self, item_times: Array | None) -> Steps:
        """Delay each link until the time of its item."""
        if item_times is None:
            return self
        times = item_times[self.items]
        if self.times is not None:
            times = np.maximum(times, self.times)
        return Steps(self.origins, self.items, times, self.weights)


class Rows(Struct, frozen=True, eq=False):
    """The distinct nodes whose aggregates are wanted."""

    nodes: Array
    positions: Array  # of each node of the graph in `nodes`, or -1
    cutoffs: Array | None  # for each of `nodes`


class OneStep:
    """The items at the end of a node's own links. `matrix` has the total weight of each."""

    def __init__(self, rows: Rows, steps: Steps, item_count: int) -> None:
        steps = structs.replace(steps, origins=rows.positions[steps.origins])
        if len(rows.nodes) < len(rows.positions):
            steps = steps.take(steps.origins >= 0)
        if rows.cutoffs is not None and steps.times is not None:
            steps = steps.take(steps.times <= rows.cutoffs[steps.origins])
        self.matrix = _incidence(steps, (len(rows.nodes), item_count))
        self.counts: Array = np.diff(self.matrix.indptr)
        self.held_links = 0  # how many rows `sums` holds for each column, besides the items

    def sums(self, values: Array) -> Array:
        """Return the sums of the columns of finite `values`."""
        return np.asarray(self.matrix @ values.astype(np.float64))

    def maxima(self, values: Array) -> Array:
        """Return the maxima of a vector of 32-bit floats, ignoring NaN."""
        return _row_maxima(values[self.matrix.indices], self.matrix.indptr)


class TwoSteps:
    """The other members of a node's groups, which are its shared nodes or its neighbours.

    A member counts once for each group that it has in common with the node. The pairs are never
    formed: each group's members are sorted by time, a visit to a group sees a prefix of them, and
    the visitor's own term is taken out of that prefix's total.
    """

    def __init__(self, rows: Rows, visits: OneStep, members: Steps) -> None:
        """Each link of `members` leads from a group to a node. Every visitor is a member."""
        self._nodes, self._visits = rows.nodes, visits.matrix
        groups, group_count = self._visits.indices, self._visits.shape[1]
        members = members.take((np.bincount(groups, minlength=group_count) > 0)[members.origins])
        self._is_cut = rows.cutoffs is not None and members.times is not None
        if rows.cutoffs is None or members.times is None:
            self._members = _incidence(members, (group_count, len(rows.positions)))
            self._stops = self._members.indptr[1:][groups]
            self._sees_itself = np.ones(len(groups), bool)
        else:
            visitors = np.repeat(np.arange(len(rows.nodes)), visits.counts)
            visited = Steps(groups, rows.nodes[visitors], rows.cutoffs[visitors])
            shape = group_count, len(rows.positions)
            self._members, self._stops = _prefixes_by_time(members, visited, shape)
            self._sees_itself = _is_linked_in_time(members, visited)
        self._starts = self._members.indptr[groups]
        self.held_links = len(members.items) if self._is_cut else 0
        self._own_terms = self._sum_by_row(self._sees_itself)
        self.counts = self._sum_by_row(self._stops - self._starts) - self._own_terms

    def group_sizes(self) -> tuple[Array, Array]:
        """Return the sizes of each node's largest and smallest group, at the node's cutoff."""
        sizes, indptr = (self._stops - self._starts).astype(np.float32), self._visits.indptr
        return _row_maxima(sizes, indptr), -_row_maxima(-sizes, indptr)

    def sums(self, values: Array) -> Array:
        """Return the sums of the columns of `values`, which are integers or finite floats."""
        return _exact_sums(self._integer_sums, values, len(self._nodes))

    def sums_by_visit(self, values: Array) -> Array:
        """Return the sums over each visited group, with a row for each entry of the visits."""
        return _exact_sums(self._integer_sums_by_visit, values, len(self._starts))

    def visit_weights(self, weighted: OneStep) -> Sparse:
        """Return a matrix with a column for each visit, which holds its weight in `weighted`."""
        visits, indptr = np.arange(len(self._starts)), self._visits.indptr
        visitors = np.repeat(np.arange(len(self._nodes)), np.diff(indptr))
        weights = weighted.matrix[visitors, self._visits.indices] if len(visits) else np.empty(0)
        return sparse.csr_array((weights, visits, indptr), shape=(len(self._nodes), len(visits)))

    def maxima(self, values: Array) -> Array:
        """Return the maxima of a vector of 32-bit floats, ignoring NaN.

        Where the visitor holds a prefix's largest value, the second largest is the answer.
        """
        codes = _ordered_codes(values)
        offsets = self._member_offsets  # they keep a running maximum within its group
        keys = offsets | codes[self._members.indices]
        largest = np.maximum.accumulate(keys)
        np.minimum(keys[1:], largest[:-1], out=keys[1:])
        keys[:1] = 0
        second = np.maximum.accumulate(np.maximum(keys, offsets, out=keys), out=keys)
        last = np.maximum(self._stops - 1, 0)
        top, runner_up = largest[last].astype(np.uint32), second[last].astype(np.uint32)
        own = np.repeat(codes[self._nodes], np.diff(self._visits.indptr))
        top = np.where(self._sees_itself & (own == top), runner_up, top)
        top[self._stops == self._starts] = 0
        return _row_maxima(_from_ordered_codes(top), self._visits.indptr)

    @cached_property
    def _member_offsets(self) -> Array:
        sizes = np.diff(self._members.indptr)
        return np.repeat(np.arange(len(sizes), dtype=np.int64) << _FLOAT_BITS, sizes)

    def _integer_sums(self, values: Array) -> Array:
        if self._is_cut:
            running = _prefix_sums(values[self._members.indices])
            totals = self._sum_by_row(running[self._stops] - running[self._starts])
        else:
            totals = self._visits @ (self._members @ values)
        return np.asarray(totals - self._own_terms[:, None] * values[self._nodes])

    def _integer_sums_by_visit(self, values: Array) -> Array:
        running = _prefix_sums(values[self._members.indices])
        own = np.repeat(values[self._nodes], np.diff(self._visits.indptr), axis=0)
        own[~self._sees_itself] = 0
        return np.asarray(running[self._stops] - running[self._starts] - own)

    def _sum_by_row(self, by_visit: Array) -> Array:
        return np.diff(_prefix_sums(by_visit)[self._visits.indptr], axis=0)


class WeightedGroups:
    """The other members of a node's groups, weighted by the node's link to each group."""

    def __init__(self, groups: TwoSteps, weighted: OneStep, member_count: int) -> None:
        self._groups, self._weights = groups, groups.visit_weights(weighted)
        self.held_links = member_count

    def sums(self, values: Array) -> Array:
        """Return the weighted sums of the columns of `values`."""
        return np.asarray(self._weights @ self._groups.sums_by_visit(values))


Neighbourhood = OneStep | TwoSteps
WeightedNeighbourhood = OneStep | WeightedGroups


def _exact_sums(integer_sums: Callable[[Array], Array], values: Array, rows: int) -> Array:
    """Apply a function that sums integers to `values`, which are integers or finite floats."""
    if values.dtype.kind != "f":
        return integer_sums(values.astype(np.int64))
    sums = np.zeros((rows, values.shape[1]))
    for digits, unit in _fixed_point_digits(values):
        sums += integer_sums(digits) * unit
    return sums


def _incidence(steps: Steps, shape: tuple[int, int]) -> Sparse:
    weights = np.ones(len(steps.items), np.int8) if steps.weights is None else steps.weights
    cells = steps.origins.astype(np.int32), steps.items.astype(np.int32)
    return sparse.csr_array((weights, cells), shape=shape)


def _prefixes_by_time(
    members: Steps, visits: Steps, shape: tuple[int, int]
) -> tuple[Sparse, Array]:
    """Return each group's members in order of time, and where each visit's prefix of them ends."""
    assert members.times is not None and visits.times is not None
    times, ranks = np.unique(members.times, return_inverse=True)
    keys = pair_keys(members.origins, ranks)
    order = parallel.sort_with_order(keys)
    stops = _search(keys, pair_keys(visits.origins, times.searchsorted(visits.times, "right")))
    indptr = _prefix_sums(np.bincount(members.origins, minlength=shape[0]))
    ones = np.ones(len(keys), np.int8)
    return sparse.csr_array((ones, members.items[order], indptr), shape=shape), stops


def _is_linked_in_time(links: Steps, queries: Steps) -> Array:
    """Return whether each query, which is one of the links, is dated no earlier than that link."""
    assert links.times is not None and queries.times is not None
    keys = pair_keys(links.origins, links.items)
    order = parallel.sort_with_order(keys)
    positions = _search(keys, pair_keys(queries.origins, queries.items))
    return np.asarray(links.times[order[positions]] <= queries.times)


def _search(keys: Array, queries: Array) -> Array:
    """Return `keys.searchsorted(queries)`. Sorting the queries, in place, saves cache misses."""
    positions = np.empty(len(queries), np.int64)
    order = parallel.sort_with_order(queries)
    positions[order] = keys.searchsorted(queries)
    return positions


def _prefix_sums(integers: Array) -> Array:
    """Return the sums of the first 0, 1, 2, ... rows. Their differences survive an overflow."""
    sums = np.zeros((len(integers) + 1, *integers.shape[1:]), np.int64)
    np.cumsum(integers, axis=0, out=sums[1:])
    return sums


def _row_maxima(values: Array, indptr: Array) -> Array:
    maxima = np.full(len(indptr) - 1, np.nan, np.float32)
    has_items = np.diff(indptr) > 0
    maxima[has_items] = np.fmax.reduceat(values, indptr[:-1][has_items])
    return maxima


def _fixed_point_digits(values: Array) -> Iterator[tuple[Array, float]]:
    """Yield integer arrays and their units, such that `values` is exactly the sum of the products.

    The units are the same powers of two for any input, so a value's digits depend on it alone.
    """
    remainder = values.astype(np.float64)
    while largest := np.abs(remainder).max(initial=0):
        exponent = int(np.frexp(largest)[1]) - 1
        # Half a digit lies on each side of the binary point, so ordinary values need few digits.
        unit = 2.0 ** (exponent - (exponent + _DIGIT_BITS // 2) % _DIGIT_BITS)
        digits = np.trunc(remainder / unit)
        remainder -= digits * unit
        yield digits.astype(np.int64), unit


def _ordered_codes(values: Array) -> Array:
    """Map 32-bit floats to unsigned integers in the same order, with 0 for NaN."""
    bits = values.view(np.uint32)
    return np.where(np.isnan(values), 0, np.where(bits & _SIGN_BIT, ~bits, bits | _SIGN_BIT))


def _from_ordered_codes(codes: Array) -> Array:
    """Invert `_ordered_codes`. The inverted bits of 0 are those of a NaN."""
    return np.where(codes & _SIGN_BIT, codes ^ _SIGN_BIT, ~codes).view(np.float32)
