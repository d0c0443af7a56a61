"""The null distribution of the class-by-class table, computed without a pass over the edges.

`shuffled_tables` draws tables as shuffled labels would give them. With too many classes for that,
`information_moments` gives the mean and variance of the mutual information.
"""

from __future__ import annotations

import numpy as np
from msgspec import structs

from graphaudit.kernels.hashing import scramble
from graphaudit.kernels.types import Array
from graphaudit.model.summaries import EdgeStatistics, core_threshold

_CORE_EDGES = 600  # the most edges that are shuffled exactly
_LARGEST_URN = 10**8  # NumPy's limit is a billion; a larger urn behaves no differently
_ROUNDING = 1e-9
_REFINEMENT_ROUNDS = 4  # two rounds tell apart all the nodes of almost every graph


def shuffled_tables(
    statistics: EdgeStatistics,
    sizes: Array,
    ends: float,
    draws: int,
    random: np.random.Generator,
) -> Array:
    """Draw symmetric tables of edge ends, of shape (draws, classes, classes).

    `sizes` counts the nodes of each class that have an edge, and `ends` is twice the edges' weight.
    Classes are drawn in order of size and nodes in a structural order, so that the names of
    neither change the draws.

    The core's nodes get labels by a true shuffle, so a small graph is simulated exactly, and so are
    hubs and heavy edges, which moments describe poorly. Every other edge is *light*: it has an
    endpoint outside the core. Write a node's one-hot label as p + z, where p is the class shares.
    The table of light edges, the sum of w[i,j] (p + z[i]) (p + z[j]), then has three parts:

    1. p p times their weight, which is fixed.
    2. p u + u p, where u is the sum of degree[i] z[i]. The core's part of u is drawn; the rest has
       the variance of the light nodes' degrees, and is drawn as gamma noise.
    3. The sum of w[i,j] z[i] z[j], whose terms are uncorrelated. Its variance is the sum of the
       squared weights, less what the degrees explain (Mantel 1967). It is modelled by Poisson
       counts of equal edges with that variance, which keeps a rare class's cells whole numbers.
    """
    by_size = sizes.argsort(kind="stable")
    tables = _draw(_in_structural_order(_trimmed(statistics)), sizes[by_size], ends, draws, random)
    original = by_size.argsort()
    return tables[:, original[:, None], original]


def _draw(
    core: EdgeStatistics, sizes: Array, ends: float, draws: int, random: np.random.Generator
) -> Array:
    """Shuffle the labels of the core exactly, and add simulated counts for the light edges."""
    classes = len(sizes)
    sizes = np.ceil(sizes * min(1, _LARGEST_URN / sizes.sum())).astype(np.int64)
    drawn = random.multivariate_hypergeometric(sizes, len(core.degrees), draws)
    labels = np.tile(np.arange(classes, dtype=np.int32), draws).repeat(drawn.ravel())
    labels = random.permuted(labels.reshape(draws, -1), axis=1).T.copy()
    rows = labels + np.arange(draws, dtype=np.int32) * classes  # a row of `tables` for each node
    cells = rows[core.low] * classes + labels[core.high]
    edges = np.bincount(cells.ravel(), core.weights.repeat(draws), draws * classes**2)
    tables = edges.reshape(draws, classes, classes)
    light = ends / 2 - core.weights.sum()
    if sizes.sum() > len(core.degrees) and light > _ROUNDING * ends:
        tables = tables + _light_edges(core, rows, sizes - drawn, light, random)
    return tables + tables.transpose(0, 2, 1)


def _trimmed(statistics: EdgeStatistics) -> EdgeStatistics:
    """Return the core without its lowest-degree nodes, so that at most `_CORE_EDGES` remain."""
    lighter_end = np.minimum(
        statistics.degrees[statistics.low], statistics.degrees[statistics.high]
    )
    kept = statistics.degrees > core_threshold(lighter_end, _CORE_EDGES)
    inside, position = kept[statistics.low] & kept[statistics.high], kept.cumsum() - 1
    low, high = position[statistics.low[inside]], position[statistics.high[inside]]
    return EdgeStatistics(
        weight_squares=statistics.weight_squares,
        degree_squares=statistics.degree_squares,
        degrees=statistics.degrees[kept],
        low=np.minimum(low, high),
        high=np.maximum(low, high),
        weights=statistics.weights[inside],
    )


def _in_structural_order(core: EdgeStatistics) -> EdgeStatistics:
    """Order the core's nodes by colour refinement (1-WL), starting from their degrees.

    Nodes that refinement cannot tell apart keep the order of their ids.
    """
    # Single precision hides the rounding that comes from the order in which weights were added.
    colours, edge_colours = (
        scramble(values.astype(np.float32).view(np.uint32).astype(np.uint64))
        for values in (core.degrees, core.weights)
    )
    for _ in range(_REFINEMENT_ROUNDS):
        refined = scramble(colours)
        np.add.at(refined, core.low, scramble(colours[core.high] ^ edge_colours))
        np.add.at(refined, core.high, scramble(colours[core.low] ^ edge_colours))
        colours = refined
    order = colours.argsort(kind="stable")
    position = order.argsort()
    return structs.replace(
        core, degrees=core.degrees[order], low=position[core.low], high=position[core.high]
    )


def _light_edges(
    core: EdgeStatistics,
    rows: Array,
    outside_sizes: Array,
    weight: float,
    random: np.random.Generator,
) -> Array:
    """Draw the light edges, each in one of its two cells.

    `outside_sizes` counts each class outside the core. The three parts in `shuffled_tables` are
    drawn together:

    1. `marginal` is the weight of light edges by the class of one endpoint. Edges from the core
       (`outward`) take their core node's drawn label. The others (`among`) are shared out by p,
       with gamma noise for the spread of the light nodes' degrees.
    2. The other endpoint follows p, so a cell's mean is marginal[a] p[b]: parts 1 and 2. The
       diagonal is a little less, since a shuffle draws labels without replacement.
    3. A cell is `unit` times a Poisson count, so its variance is `unit` times its mean. Part 3
       then asks for unit = (squared weights - what degrees explain) / weight.
    """
    draws, classes = outside_sizes.shape
    nodes, hubs = int(outside_sizes[0].sum()), len(core.degrees)
    within = np.bincount(np.append(core.low, core.high), np.tile(core.weights, 2), hubs)
    outward = np.maximum(core.degrees - within, 0)
    among = max(weight - outward.sum(), 0)  # edges with neither end in the core
    light_ends = outward.sum() + 2 * among
    degree_squares = core.degree_squares - np.square(core.degrees).sum()
    squares = core.weight_squares - np.square(core.weights).sum()
    explained = (np.square(outward).sum() + degree_squares) / (nodes + hubs)
    explained -= 2 * (weight / (nodes + hubs)) ** 2
    unit = max(squares - explained, squares / 100, _ROUNDING * weight**2 / nodes) / weight

    p = outside_sizes / nodes
    marginal = np.bincount(rows.ravel(), outward.repeat(draws), p.size).reshape(p.shape)
    # Poisson counts already vary as if each edge end had a node of its own.
    spread = degree_squares - light_ends**2 / nodes - unit * light_ends
    if min(spread / weight, among) > _ROUNDING * weight:
        noise = random.gamma(p * max(among**2 / spread, 1)) + _ROUNDING * p
        marginal = marginal + among * noise / noise.sum(axis=1, keepdims=True)
    else:
        marginal = marginal + among * p
    means = marginal[:, :, None] * p[:, None, :]
    own = np.arange(classes)
    means[:, own, own] = np.maximum(means[:, own, own] - among * p * (1 - p) / nodes, 0)
    row, column = np.triu_indices(classes)
    pairs = means[:, row, column] + np.where(row == column, 0, means[:, column, row])
    # Cells move together if the edges lie in few dense blocks, and there are at least this many.
    blocks = 2 * squares * nodes / degree_squares if min(squares, degree_squares) > 0 else 1
    gamma_shape = max(blocks * classes / 8, 2)
    units = unit * random.gamma(gamma_shape, 1 / gamma_shape, (draws, 1))
    tables = np.zeros_like(means)
    tables[:, row, column] = units * random.poisson(np.minimum(pairs / units, 1e18))
    return tables


_GROUPS = 64  # classes of similar size are pooled beyond this many sizes
_LARGE = 20  # from this expected count on, a cell follows the large-sample formulas
_COUNTS = np.arange(80.0)  # a cell with a mean below _LARGE practically never exceeds these


def information_moments(q: Array, edges: float) -> tuple[float, float]:
    """Return the mean and variance of the mutual information of randomly paired edge ends.

    The unit is the nat. There are m >= 2 edges, and class a has n[a] = 2 m q[a] of their ends.

    1. With x edges in a cell of the class table, the information is

           I = sum over cells of x log(x / e) / m

       where e is n[a] n[b] / 2m between two classes, and n[a]^2 / 4m within one.
    2. An end meets each of the other 2m - 1 with equal chance. So between two classes

           E[x] = n[a] n[b] / (2m - 1)
           E[x (x - 1)] = E[x] (n[a] - 1) (n[b] - 1) / (2m - 3)

       and likewise within one. The factor after E[x] is `mean_of_rest` in the code.
    3. The mean of I needs E[x log x]. It is taken from the binomial that has those two moments,
       whose probability of success is E[x] - mean_of_rest (`_excess`).
    4. For the variance, each cell's term is split into a part that is linear in x and a remainder
       (`_regression`). The remainders are nearly independent, so their variances add up. The class
       totals fix the linear part as far as its slopes are a row's term plus a column's; what is
       left of the slopes adds to the variance.
    """
    total = 2 * edges
    ends, counts = _pooled(q * total)
    row, column = np.triu_indices(len(ends))
    pairs = counts[row] * np.where(row == column, (counts[row] - 1) / 2, counts[column])
    ends_1, ends_2 = ends[row], ends[column]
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
    cells, mean = cells[used], mean[used]
    mean_of_rest, expected = mean_of_rest[used], expected[used]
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
    """Return the distinct class sizes and how many classes have each, binned if there are many."""
    sizes, counts = np.unique(ends, return_counts=True)
    if len(sizes) <= _GROUPS:
        return sizes, counts
    group = np.geomspace(sizes[0], sizes[-1], _GROUPS).searchsorted(sizes)
    members, sums = np.bincount(group, counts), np.bincount(group, sizes * counts)
    return sums[members > 0] / members[members > 0], members[members > 0]


def _distribution(mean: Array, success: Array) -> Array:
    """Return the binomial probabilities of `_COUNTS`; they are Poisson where `success` is 0."""
    mean, success, counts = mean[:, None], success[:, None], _COUNTS[:-1]
    steps = np.maximum(mean - counts * success, 0) / ((counts + 1) * (1 - success))
    probabilities = np.hstack([np.ones_like(mean), steps]).cumprod(axis=1)
    return probabilities / probabilities.sum(axis=1, keepdims=True)


def _x_log_x() -> Array:
    return _COUNTS * np.log(np.maximum(_COUNTS, 1))


def _excess(mean: Array, mean_of_rest: Array) -> Array:
    """Return E[x log x] - mean log mean, for a binomial x with the cell's mean and variance.

    A small cell is summed over its counts. For a large one, with s the chance of success,
    expanding x log x about the mean gives (1 - s) / 2 + (1 - s^2) / (12 mean).
    """
    success = np.clip(mean - mean_of_rest, 0, 1 - 1e-6)
    excess = (1 - success) / 2 + (1 - success**2) / (12 * mean)
    small = mean < _LARGE
    probabilities = _distribution(mean[small], success[small])
    excess[small] = (probabilities * _x_log_x()).sum(axis=1) - mean[small] * np.log(mean[small])
    return excess


def _regression(mean: Array) -> tuple[Array, Array]:
    """Regress x log(x / mean) - x on a Poisson x, and return the slope and residual variance.

    In a large cell the term is, but for a constant, half a chi-squared variable with one degree
    of freedom: its slope is 0 and its variance 1/2.
    """
    slope, residual, small = np.zeros(len(mean)), np.full(len(mean), 0.5), mean < _LARGE
    probabilities = _distribution(mean[small], np.zeros(small.sum()))
    centred = _x_log_x() - (probabilities * _x_log_x()).sum(axis=1, keepdims=True)
    steepness = (probabilities * centred * _COUNTS).sum(axis=1) / mean[small]
    slope[small] = steepness - np.log(mean[small]) - 1
    variance = (probabilities * centred**2).sum(axis=1)
    residual[small] = np.maximum(variance - steepness**2 * mean[small], 0)
    return slope, residual
