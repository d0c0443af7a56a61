"""What the headline measures would be if edge ends were paired at random (configuration model).

That depends only on how many ends each class has, so it costs nothing on a large graph.
"""

from dataclasses import dataclass

import numpy as np

from graphaudit.graph import Array
from graphaudit.measures.formulas import Mixing, Undefined, entropy

_Z = 1.96  # a 95% interval
_GROUPS = 64  # classes of like size are pooled beyond this many sizes
_LARGE = 20  # from this expected count on, a cell follows the large-sample formulas
_COUNTS = np.arange(80.0)


@dataclass(frozen=True)
class Chance:
    mean: float
    low: float
    high: float


def chance_levels(mixing: Mixing) -> dict[str, Chance]:
    """The mean and 95% interval of h_edge, h_adj and li_edge; empty if they are undefined."""
    try:
        mixing.need_two_classes()
    except Undefined:
        return {}
    q, edges = mixing.q[mixing.linked], max(mixing.summary.effective_edges, 1.0)
    squares, cubes = float((q**2).sum()), float((q**3).sum())
    if squares >= 1:  # one class holds all but a rounding error of the weight
        return {}
    mean = -1 / (2 * edges - 1)
    spread = _Z * np.sqrt(max(squares + squares**2 - 2 * cubes, 0) / edges) / (1 - squares)
    adjusted = [mean, max(mean - float(spread), -1.0), min(mean + float(spread), 1.0)]
    return {
        "h_edge": Chance(*(max(squares + (1 - squares) * value, 0.0) for value in adjusted)),
        "h_adj": Chance(*adjusted),
        "li_edge": _informativeness(q, edges),
    }


def _informativeness(q: Array, edges: float) -> Chance:
    """The mutual information is the sum over cells of x log(x / expected), over the edges."""
    if edges < 2:
        return Chance(1.0, 1.0, 1.0)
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
    scale = edges * entropy(q)
    if centre <= 0:
        return Chance(0.0, 0.0, 0.0)
    # The Wilson-Hilferty quantiles of the gamma distribution with that mean and variance.
    skew = variance / (9 * centre**2)
    low, high = (centre * (1 - skew + z * skew**0.5) ** 3 for z in (-_Z, _Z))
    return Chance(*(min(max(float(value) / scale, 0.0), 1.0) for value in (centre, low, high)))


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
    """E[x log x] - mean log mean, for a binomial x with the cell's mean and variance."""
    success = np.clip(mean - mean_of_rest, 0, 1 - 1e-6)
    found = (1 - success) / 2 + (1 - success**2) / (12 * mean)
    small = mean < _LARGE
    chances = _distribution(mean[small], success[small])
    found[small] = (chances * _x_log_x()).sum(axis=1) - mean[small] * np.log(mean[small])
    return found


def _regression(mean: Array) -> tuple[Array, Array]:
    """Regress x log(x / mean) - x on a Poisson x: the slope, and the variance that is left."""
    slope, left, small = np.zeros(len(mean)), np.full(len(mean), 0.5), mean < _LARGE
    chances = _distribution(mean[small], np.zeros(small.sum()))
    centred = _x_log_x() - (chances * _x_log_x()).sum(axis=1, keepdims=True)
    steepness = (chances * centred * _COUNTS).sum(axis=1) / mean[small]
    slope[small] = steepness - np.log(mean[small]) - 1
    left[small] = np.maximum((chances * centred**2).sum(axis=1) - steepness**2 * mean[small], 0)
    return slope, left
