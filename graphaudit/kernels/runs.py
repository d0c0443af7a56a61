"""Runs of equal values, and of equal pairs."""

import numpy as np

from graphaudit.kernels.types import Array

MINOR_BITS = 32


def distinct_values(values: Array) -> Array:
    """Like `np.unique` without NaN, whose hashing is slower than a sort and loads numpy.ma."""
    ordered = np.sort(values)
    return ordered.take(run_starts(ordered))


def pair_keys(major: Array, minor: Array) -> Array:
    """One number for each pair of numbers below 2**31, since one array sorts faster than two.

    Keys sort by `major`, then by `minor`. A negative `minor` gives a negative key.
    """
    keys: Array = np.left_shift(major, MINOR_BITS, dtype=np.int64)
    keys |= minor
    return keys


def distinct_pairs(major: Array, minor: Array) -> tuple[Array, Array]:
    """Each pair once, in order."""
    return split_keys(distinct_values(pair_keys(major, minor)))


def split_keys(keys: Array) -> tuple[Array, Array]:
    return keys >> MINOR_BITS, keys & (2**MINOR_BITS - 1)


def run_starts(values: Array) -> Array:
    """Where each run of equal values begins."""
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return np.flatnonzero(first)


def first_of_group(groups: Array) -> Array:
    """For each entry, the position of the first one that equals it."""
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
    return firsts[group]


def is_among(values: Array, others: Array) -> Array:
    """Like `np.isin`, which on millions of scattered integers is many times slower."""
    if not len(others):
        return np.zeros(len(values), bool)
    order, ordered, found = values.argsort(), np.sort(others), np.empty(len(values), bool)
    wanted = values.take(order)
    found[order] = ordered.take(ordered.searchsorted(wanted), mode="clip") == wanted
    return found
