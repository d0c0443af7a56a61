"""Runs of equal values."""

import numpy as np

from graphaudit.kernels.types import Array


def distinct_values(values: Array) -> Array:
    """Like `np.unique` without NaN, whose hashing is slower than a sort and loads numpy.ma."""
    ordered = np.sort(values)
    return ordered.take(run_starts(ordered))


def run_starts(values: Array) -> Array:
    """Where each run of equal values begins."""
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return np.flatnonzero(first)
