"""Sort-based grouping of integers and of pairs of integers."""

import numpy as np

from graphaudit.kernels.types import Array

MINOR_BITS = 32


def distinct_values(values: Array) -> Array:
    """Return the sorted distinct values of an array that has no NaN.

    `np.unique` hashes, which is slower than a sort, and it imports `numpy.ma`.
    """
    ordered = np.sort(values)
    return ordered.take(run_starts(ordered))


def pair_keys(major: Array, minor: Array) -> Array:
    """Pack each pair of integers below 2**31 into an int64, since one array sorts faster than two.

    Keys sort by `major`, then by `minor`. A negative `minor` gives a negative key.
    """
    keys: Array = np.left_shift(major, MINOR_BITS, dtype=np.int64)
    keys |= minor
    return keys


def distinct_pairs(major: Array, minor: Array) -> tuple[Array, Array]:
    """Return the distinct pairs (major[i], minor[i]) in sorted order, as two arrays."""
    return split_keys(distinct_values(pair_keys(major, minor)))


def split_keys(keys: Array) -> tuple[Array, Array]:
    """Return the two arrays that `pair_keys` packed."""
    return keys >> MINOR_BITS, keys & (2**MINOR_BITS - 1)


def run_starts(values: Array) -> Array:
    """Return the index at which each run of equal values begins."""
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return np.flatnonzero(first)


def first_of_group(groups: Array) -> Array:
    """Return, for each entry, the index of the first entry with the same value."""
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
    return firsts[group]


def is_among(values: Array, others: Array) -> Array:
    """Return `np.isin(values, others)`, but many times faster on millions of scattered integers."""
    if not len(others):
        return np.zeros(len(values), bool)
    order, ordered, is_member = values.argsort(), np.sort(others), np.empty(len(values), bool)
    wanted = values.take(order)
    is_member[order] = ordered.take(ordered.searchsorted(wanted), mode="clip") == wanted
    return is_member
