"""The mutual information that edge ends show when they are paired at random.

There are m edges, and class a has n[a] = 2 m q[a] of their ends.

1. With x edges in a cell of the class table, the information is

       I = sum over cells of x log(x / e) / m

   where e is n[a] n[b] / 2m between two classes, and n[a]^2 / 4m within one.
2. An end meets each of the other 2m - 1 with equal chance. So between two classes

       E[x] = n[a] n[b] / (2m - 1)
       E[x (x - 1)] = E[x] (n[a] - 1) (n[b] - 1) / (2m - 3)

   and likewise within one. The factor after E[x] is `mean_of_rest` in the code.
3. The mean of I needs E[x log x]. It is taken from the binomial that has those two moments, whose
   chance of success is E[x] - mean_of_rest (`_excess`).
4. For the variance, each cell's term is split into a part that is linear in x and a remainder
   (`_regression`). The remainders vary nearly independently, so their variances add up. The class
   totals fix the linear part as far as its slopes are a row's term plus a column's; what is left
   of the slopes adds to the variance.

Classes of like size are pooled, so the cost does not grow with them.
"""

import numpy as np

from graphaudit.kernels.types import Array

_GROUPS = 64  # classes of like size are pooled beyond this many sizes
_LARGE = 20  # from this expected count on, a cell follows the large-sample formulas
_COUNTS = np.arange(80.0)


def information_moments(q: Array, edges: float) -> tuple[float, float]:
    """The mean and variance of the mutual information, in nats, of at least two edges."""
    total = 2 * edges
    ends, counts = _pooled(q * total)
    one, other = np.triu_indices(len(ends))
    pairs = np.where(one == other, counts[one] * (counts[one] - 1) / 2, counts[one] * counts[other])
    ends_1, ends_2 = ends[one], ends[other]
    # Each cell's first two factorial moments are exact: between two classes, then within one.
    cells = np.concatenate([pairs, counts])
    mean = np.concatenate([ends_1 * ends_2, ends * np.maximum(ends - 1, 0) / 2]) / (total - 1)
    rest = [
        np.maximum(ends_1 - 1, 0) * np.maximum(ends_2 - 1, 0),
        (ends - 2) * (ends - 3) / 2 * (ends > 3),
    ]
    mean_of_rest = np.concatenate(rest) / (total - 3)
    expected = np.concatenate([ends_1 * ends_2, ends**2 / 2]) / total
    used = (mean > 0) & (cells > 0)
    cells, mean, mean_of_rest, expected = (
        cells[used],
        mean[used],
        mean_of_rest[used],
        expected[used],
    )
    centre = float((cells * (_excess(mean, mean_of_rest) + mean * np.log(mean / expected))).sum())
    variance = float((cells * _regression(mean)[1]).sum()) * (len(q) - 1) / (len(q) + 1)
    # Class totals fix only that part of the cells' slopes which adds up by row and column.
    shares, table = ends * counts / total, np.outer(ends, ends) / total
    slopes = _regression(table.ravel())[0].reshape(table.shape)
    by_row = (slopes * shares).sum(axis=1)
    free = slopes - by_row - by_row[:, None] + (by_row * shares).sum()
    variance += edges * float((np.outer(shares, shares) * free**2).sum())
    return centre / edges, variance / edges**2


def _pooled(ends: Array) -> tuple[Array, Array]:
    sizes, counts = np.unique(ends, return_counts=True)
    if len(sizes) <= _GROUPS:
        return sizes, counts
    group = np.geomspace(sizes[0], sizes[-1], _GROUPS).searchsorted(sizes)
    members, sums = np.bincount(group, counts), np.bincount(group, sizes * counts)
    return sums[members > 0] / members[members > 0], members[members > 0]


def _distribution(mean: Array, success: Array) -> Array:
    """Binomial probabilities of each count, with this mean; Poisson where `success` is 0."""
    mean, success, counts = mean[:, None], success[:, None], _COUNTS[:-1]
    steps = np.maximum(mean - counts * success, 0) / ((counts + 1) * (1 - success))
    chances = np.hstack([np.ones_like(mean), steps]).cumprod(axis=1)
    return chances / chances.sum(axis=1, keepdims=True)


def _x_log_x() -> Array:
    return _COUNTS * np.log(np.maximum(_COUNTS, 1))


def _excess(mean: Array, mean_of_rest: Array) -> Array:
    """E[x log x] - mean log mean, for a binomial x with the cell's mean and variance.

    A small cell is summed over its counts. For a large one, with s the chance of success,
    expanding x log x about the mean gives (1 - s) / 2 + (1 - s^2) / (12 mean).
    """
    success = np.clip(mean - mean_of_rest, 0, 1 - 1e-6)
    found = (1 - success) / 2 + (1 - success**2) / (12 * mean)
    small = mean < _LARGE
    chances = _distribution(mean[small], success[small])
    found[small] = (chances * _x_log_x()).sum(axis=1) - mean[small] * np.log(mean[small])
    return found


def _regression(mean: Array) -> tuple[Array, Array]:
    """Regress x log(x / mean) - x on a Poisson x: the slope, and the variance that is left.

    In a large cell the term is, but for a constant, half a chi-squared variable with one degree
    of freedom: its slope is 0 and its variance 1/2.
    """
    slope, left, small = np.zeros(len(mean)), np.full(len(mean), 0.5), mean < _LARGE
    chances = _distribution(mean[small], np.zeros(small.sum()))
    centred = _x_log_x() - (chances * _x_log_x()).sum(axis=1, keepdims=True)
    steepness = (chances * centred * _COUNTS).sum(axis=1) / mean[small]
    slope[small] = steepness - np.log(mean[small]) - 1
    left[small] = np.maximum((chances * centred**2).sum(axis=1) - steepness**2 * mean[small], 0)
    return slope, left
