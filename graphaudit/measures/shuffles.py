"""Class-by-class tables as shuffled labels would give them, without a pass over the edges.

The core's nodes get labels by a true shuffle, so a small graph is simulated exactly, and so are
hubs and heavy edges, whose luck no moment describes. Every other edge is *light*: it has an end
outside the core. Write a node's one-hot label as p + z, where p is the class shares. The table
of light edges, the sum of w[i,j] (p + z[i]) (p + z[j]), then has three parts:

1. p p times their weight, which is fixed.
2. p u + u p, where u is the sum of degree[i] z[i]. The core's part of u is drawn; the rest has
   the variance of the light nodes' degrees, and is drawn as gamma noise.
3. The sum of w[i,j] z[i] z[j], whose terms are uncorrelated. Its variance is the sum of the
   squared weights, less what the degrees explain (Mantel 1967). Poisson counts of equal edges,
   whose weight gives that variance, stand for it, and keep a rare class's cells whole numbers.
"""

from __future__ import annotations

import numpy as np
from msgspec import structs

from graphaudit.kernels.hashing import scramble
from graphaudit.kernels.types import Array
from graphaudit.model.summaries import Wiring, core_cut

_CORE_EDGES = 600
_LARGEST_URN = 10**8  # NumPy's limit is a billion; a larger urn behaves no differently
_ROUNDING = 1e-9
_REFINEMENT_ROUNDS = 4  # two rounds tell apart all the nodes of almost every graph


def shuffled_tables(
    wiring: Wiring, sizes: Array, ends: float, draws: int, random: np.random.Generator
) -> Array:
    """Symmetric tables of edge ends, of shape (draws, classes, classes).

    `sizes` counts the nodes of each class that have an edge, and `ends` is twice the edges' weight.
    Classes are drawn in order of size and nodes in a structural order, so that the names of
    neither change the draws.
    """
    by_size = sizes.argsort(kind="stable")
    tables = _draw(_in_structural_order(_trimmed(wiring)), sizes[by_size], ends, draws, random)
    original = by_size.argsort()
    return tables[:, original[:, None], original]


def _draw(
    core: Wiring, sizes: Array, ends: float, draws: int, random: np.random.Generator
) -> Array:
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


def _trimmed(wiring: Wiring) -> Wiring:
    """The core without as many of its lightest nodes as leaves few edges to simulate."""
    lighter_end = np.minimum(wiring.degrees[wiring.low], wiring.degrees[wiring.high])
    kept = wiring.degrees > core_cut(lighter_end, _CORE_EDGES)
    inside, position = kept[wiring.low] & kept[wiring.high], kept.cumsum() - 1
    low, high = position[wiring.low[inside]], position[wiring.high[inside]]
    return Wiring(
        weight_squares=wiring.weight_squares,
        degree_squares=wiring.degree_squares,
        degrees=wiring.degrees[kept],
        low=np.minimum(low, high),
        high=np.maximum(low, high),
        weights=wiring.weights[inside],
    )


def _in_structural_order(core: Wiring) -> Wiring:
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
    core: Wiring, rows: Array, left: Array, weight: float, random: np.random.Generator
) -> Array:
    """Each light edge in one of its two cells. `left` counts each class outside the core.

    The three parts above are drawn together:

    1. `near` is the weight of light edges by the class of one end. Edges from the core (`outward`)
       take their core node's drawn label. The others (`among`) are shared out by p, with gamma
       noise (`luck`) for the spread of the light nodes' degrees.
    2. The other end has a class by p, so a cell's mean is near[a] p[b]: parts 1 and 2. The
       diagonal is a little less, since a shuffle draws labels without replacement.
    3. A cell is `unit` times a Poisson count, so its variance is `unit` times its mean. Part 3
       then asks for unit = (squared weights - what degrees explain) / weight.
    """
    (draws, classes), nodes, hubs = left.shape, int(left[0].sum()), len(core.degrees)
    within = np.bincount(np.append(core.low, core.high), np.tile(core.weights, 2), hubs)
    outward = np.maximum(core.degrees - within, 0)
    among = max(weight - outward.sum(), 0)  # edges with neither end in the core
    light_ends = outward.sum() + 2 * among
    degree_squares = core.degree_squares - np.square(core.degrees).sum()
    squares = core.weight_squares - np.square(core.weights).sum()
    explained = (np.square(outward).sum() + degree_squares) / (nodes + hubs)
    explained -= 2 * (weight / (nodes + hubs)) ** 2
    unit = max(squares - explained, squares / 100, _ROUNDING * weight**2 / nodes) / weight

    p = left / nodes
    near = np.bincount(rows.ravel(), outward.repeat(draws), left.size).reshape(left.shape)
    # Poisson counts already vary as if each edge end had a node of its own.
    spread = degree_squares - light_ends**2 / nodes - unit * light_ends
    if min(spread / weight, among) > _ROUNDING * weight:
        luck = random.gamma(p * max(among**2 / spread, 1)) + _ROUNDING * p
        near = near + among * luck / luck.sum(axis=1, keepdims=True)
    else:
        near = near + among * p
    means = near[:, :, None] * p[:, None, :]
    own = np.arange(classes)
    means[:, own, own] = np.maximum(means[:, own, own] - among * p * (1 - p) / nodes, 0)
    one, other = np.triu_indices(classes)
    pairs = means[:, one, other] + np.where(one == other, 0, means[:, other, one])
    # Cells move together if the edges lie in few dense blocks, and there are at least this many.
    blocks = 2 * squares * nodes / degree_squares if min(squares, degree_squares) > 0 else 1
    steadiness = max(blocks * classes / 8, 2)
    units = unit * random.gamma(steadiness, 1 / steadiness, (draws, 1))
    tables = np.zeros_like(means)
    tables[:, one, other] = units * random.poisson(np.minimum(pairs / units, 1e18))
    return tables
