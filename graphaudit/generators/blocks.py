"""Block models: the probability of an edge depends only on its two classes."""

import math
from itertools import combinations_with_replacement, product

import numpy as np

from graphaudit.errors import UsageError
from graphaudit.generators.sample import Draw, require, require_classes, require_room, require_share
from graphaudit.kernels import parallel
from graphaudit.kernels.keys import pack, unpack
from graphaudit.kernels.types import Array
from graphaudit.measures.formulas import entropy


def random_edges(
    bounds: Array, chances: Array, random: np.random.Generator, *, directed: bool
) -> tuple[Array, Array]:
    """Each pair of nodes gets an edge on its own, with the chance of its two blocks.

    Dropping a Poisson number of edges at the rate -log(1 - p) and merging repeats does that.
    """
    blocks, sizes, drawn = range(len(chances)), np.diff(bounds), []
    for one, other in (
        product(blocks, repeat=2) if directed else combinations_with_replacement(blocks, 2)
    ):
        pairs = sizes[one] * sizes[other] / (2 if one == other and not directed else 1)
        count = random.poisson(-math.log1p(-chances[one, other]) * pairs)
        ends = [random.integers(bounds[at], bounds[at + 1], count, np.int32) for at in (one, other)]
        drawn.append(pack(*ends) if directed else pack(np.minimum(*ends), np.maximum(*ends)))
    keys = np.concatenate(drawn)
    drawn.clear()
    parallel.sort(keys)
    keys = keys[(keys >= 0) & (np.diff(keys, prepend=-1) != 0)]
    (low, high), forward = unpack(keys), keys & 1 == 1
    return (np.where(forward, low, high), np.where(forward, high, low)) if directed else (low, high)


def _mixed(shares: Array, nodes: int, degree: float, random: np.random.Generator) -> Draw:
    """Equal classes, where `shares[a, b]` of a's edge ends lead to b."""
    classes = len(shares)
    require_classes(classes, nodes)
    most = nodes / classes / shares.max()
    require(
        0 < degree < most, "degree", degree, f"a degree above 0 and below {most:g}, or more nodes"
    )
    require_room(nodes, nodes * degree / 2)
    bounds = np.arange(classes + 1) * nodes // classes
    source, target = random_edges(bounds, shares * degree * classes / nodes, random, directed=False)
    return Draw(source=source, target=target, labels=np.arange(classes).repeat(np.diff(bounds)))


def limit_informativeness(p0: float, p1: float) -> float:
    p2 = (1 - p0 - p1) / 2
    return 1 - entropy(np.array([p0, p1, max(p2, 0), max(p2, 0)])) / math.log(4)


def informativeness_range(h_adj: float) -> tuple[float, float]:
    """The least and the greatest LI that `sbm` reaches at this adjusted homophily."""
    p0 = (3 * h_adj + 1) / 4
    return max(limit_informativeness(p0, (1 - p0) / 3), 0), limit_informativeness(p0, 1 - p0)


def _solve(h_adj: float, li: float) -> tuple[float, float]:
    require(-1 / 3 - 1e-3 <= h_adj <= 1, "h-adj", h_adj, "a value from -0.333 to 1")
    h_adj = max(h_adj, -1 / 3)
    least, most = informativeness_range(h_adj)
    if not least - 5e-4 <= li <= most + 5e-4:
        raise UsageError(
            f"No such block model has h_adj {h_adj:g} and LI {li:g}.",
            f"at that h_adj, LI can be from {least:.3f} to {most:.3f}",
        )
    p0 = (3 * h_adj + 1) / 4
    low, high = (1 - p0) / 3, 1 - p0
    for _ in range(50):  # LI rises with p1 on this interval
        middle = (low + high) / 2
        low, high = (middle, high) if limit_informativeness(p0, middle) < li else (low, middle)
    return p0, low


def sbm(
    random: np.random.Generator,
    *,
    p0: float | None = None,
    p1: float | None = None,
    h_adj: float | None = None,
    li: float | None = None,
    nodes: int = 1000,
    degree: float = 10,
) -> Draw:
    """Platonov et al.: four classes; p0 of the ends stay, p1 go to the partner class."""
    if h_adj is not None and li is not None and p0 is None and p1 is None:
        p0, p1 = _solve(h_adj, li)
    elif p0 is None or p1 is None or h_adj is not None or li is not None:
        raise UsageError(
            "sbm needs one pair of options.", "give --p0 and --p1, or --h-adj and --li"
        )
    require_share("p0", p0)
    require(0 <= p1 <= 1 - p0 + 1e-9, "p1", p1, f"a share from 0 to {1 - p0:g}")
    own, partner = np.eye(4), np.eye(4)[::-1]
    shares = p0 * own + p1 * partner + max(1 - p0 - p1, 0) / 2 * (1 - own - partner)
    return _mixed(shares, nodes, degree, random)


def uniform(
    random: np.random.Generator,
    *,
    homophily: float,
    classes: int = 5,
    nodes: int = 2000,
    degree: float = 10,
) -> Draw:
    """Luan et al.: a share of the ends stays in the class, and the rest spread evenly."""
    require_share("homophily", homophily)
    require_classes(classes, nodes)
    own = np.eye(classes)
    return _mixed(
        homophily * own + (1 - homophily) / (classes - 1) * (1 - own), nodes, degree, random
    )
