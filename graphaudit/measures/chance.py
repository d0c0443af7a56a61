"""What the headline measures would be if the labels were shuffled on the same graph.

The notation is that of `formulas`.

1. The null hypothesis keeps the graph and the class sizes, and shuffles the labels of the nodes
   that have a measured edge.
2. The measures depend on the labels only through the table P, so it is enough to draw tables.
   `permutations.shuffled_tables` does that, from a fixed seed.
3. Each table gives h_adj = 1 - (1 - trace P) / (1 - sum of q^2) and li_edge = 2 - H(P) / H(q).
   h_edge follows as S + (1 - S) h_adj, where S is the real labels' sum of q^2.
4. The draws give the mean, the 95% interval and the p-values (`Chance.of`).

Tables of more than SIMULATED_CLASSES classes are too large to simulate, so step 3 changes:

- For h_adj the smaller classes are merged. That leaves the mean as it is and widens the spread by
  a known factor (`_h_adj_deviation`), which is taken out again.
- LI is that of edge ends paired at random (`information_moments`), plus what hubs add
  (`_informativeness_draws`).
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array
from graphaudit.measures.formulas import Mixing, Undefined, adjusted_homophily, entropy
from graphaudit.measures.formulas import edge_informativeness as informativeness
from graphaudit.measures.permutations import information_moments, shuffled_tables

SIMULATED_CLASSES = 20
RARE = 0.1  # a rare class has at most this share of the nodes, and half that of an average class
MIN_RARE_ENDPOINTS = 20  # a rare class needs so many edge endpoints to have a lift
_DRAWS = 499  # with the real labels 500, so the smallest p-value is 0.002
_TAIL = 0.023  # on each side: a 95% interval, with a margin for Monte Carlo error
_TIE = 1e-9  # values this close differ only by rounding
_HEAVY_EDGE_SHARE = 0.01  # of the total edge weight
_SIMULATED_RARE_CLASSES = 9  # where there are too many classes to simulate them all


@dataclass(frozen=True)
class Chance:
    """The distribution of a measure under shuffled labels: mean, 95% interval and p-values."""

    mean: float
    low: float
    high: float
    p_below: float  # how often a shuffle gives no more than the real labels do
    p_above: float  # how often it gives no less

    @classmethod
    def of(cls, draws: Array, value: float) -> Chance:
        """Summarise the draws, and compare the real `value` with them. Undefined draws are dropped.

            p_above = (1 + draws that are at least the value) / (1 + draws)

        Under the null hypothesis the real labels are one more shuffle, hence the 1s.

        >>> Chance.of(np.array([0.1, 0.2, 0.3]), 0.25).p_above  # (1 + 1) / (1 + 3)
        0.5
        """
        ordered = np.sort(draws[np.isfinite(draws)])
        if not len(ordered):
            return cls(value, value, value, 1.0, 1.0)
        tail = int(_TAIL * len(ordered))
        low, high = float(ordered[tail]), float(ordered[-1 - tail])
        undefined = 1 + len(draws) - len(ordered)  # the real labels, and the undefined draws
        return cls(
            mean=float(ordered.mean()),
            low=value if 0 < low - value < _TIE else low,
            high=value if 0 < value - high < _TIE else high,
            p_below=(undefined + int((ordered <= value + _TIE).sum())) / (1 + len(draws)),
            p_above=(undefined + int((ordered >= value - _TIE).sum())) / (1 + len(draws)),
        )


class Lift(Struct, frozen=True, kw_only=True):
    """How much more often a rare class links to itself than chance predicts."""

    label: int  # its index among the classes
    own_share: float  # its share of its own nodes' neighbours
    share: float  # its share of all nodes' neighbours
    edges: float  # within the class, where an edge of average weight counts as one
    p_value: float  # the probability that a shuffle gives as much to any rare class

    @property
    def times(self) -> float:
        return self.own_share / self.share


class Chances(Struct, frozen=True):
    levels: dict[str, Chance]  # of h_edge, h_adj and li_edge; empty if they are undefined
    lift: Lift | None = None  # of the rare class with the largest standardised excess


def chances(mixing: Mixing) -> Chances:
    """Return the chance levels of h_edge, h_adj and li_edge, and the lift of a rare class."""
    try:
        h_adj, li_edge = adjusted_homophily(mixing), informativeness(mixing)
    except Undefined:
        return Chances({})
    summary, random = mixing.summary, np.random.default_rng(0)
    sizes, squares = summary.connected[mixing.linked], float(np.square(mixing.q).sum())
    has_few_classes = len(sizes) <= SIMULATED_CLASSES
    simulated = sizes if has_few_classes else _merge_small_classes(sizes)
    tables = _draw_tables(mixing, simulated, random)
    q, own = tables.sum(axis=2), tables.diagonal(axis1=1, axis2=2)
    with np.errstate(divide="ignore", invalid="ignore"):  # a draw may leave one class with edges
        homophily = 1 - (q - own).sum(axis=1) / (q * (1 - q)).sum(axis=1)
        if has_few_classes:
            information = 2 - _entropies(tables.reshape(_DRAWS, -1)) / _entropies(q)
        else:
            information = _informativeness_draws(mixing, random)
    # The variance that one heavy edge adds does not shrink with more classes.
    has_heavy_edge = (
        summary.edge_statistics.weights.max(initial=0) >= _HEAVY_EDGE_SHARE * mixing.ends / 2
    )
    if not has_few_classes and not has_heavy_edge:
        centre = homophily[np.isfinite(homophily)].mean()
        scaled = (homophily - centre) * _h_adj_deviation(sizes)
        homophily = centre + scaled / _h_adj_deviation(simulated)
    levels = {
        "h_edge": Chance.of(
            np.maximum(squares + (1 - squares) * homophily, 0),
            float(mixing.table.own_ends.sum() / mixing.ends),
        ),
        "h_adj": Chance.of(np.clip(homophily, -1, 1), h_adj),
        "li_edge": Chance.of(np.clip(information, 0, 1), li_edge),
    }
    if (level := levels["li_edge"]).low < level.mean / 2:  # the draws are rough so near to 0
        levels["li_edge"] = replace(level, low=0.0)
    return Chances(levels, _lift(mixing, tables if has_few_classes else None, random))


def _entropies(shares: Array) -> Array:
    return -(shares * np.log(np.maximum(shares, 1e-300))).sum(axis=1)


def _draw_tables(mixing: Mixing, sizes: Array, random: np.random.Generator) -> Array:
    """Draw class-by-class tables under shuffled labels, each scaled to sum to 1."""
    tables = shuffled_tables(mixing.summary.edge_statistics, sizes, mixing.ends, _DRAWS, random)
    return tables / np.maximum(tables.sum(axis=(1, 2), keepdims=True), 1e-300)


def _lift(mixing: Mixing, tables: Array | None, random: np.random.Generator) -> Lift | None:
    """Return the lift of the rare class with the greatest standardised excess of own edge ends.

    By chance P[a, a] is q[a]^2, and for a rare class it is a Poisson count, whose standard
    deviation is in proportion to q[a]. So classes are compared by (P[a, a] - q[a]^2) / q[a].
    A class with only a few edges is left out: its lift may be huge, yet says little of the graph.
    The best real class is compared with the best of each draw, which corrects for selecting it.
    Without `tables` for all classes, a few rare ones are drawn, and stand for the others.
    """
    summary, linked = mixing.summary, mixing.linked
    p = summary.sizes[linked] / summary.sizes.sum()
    # An edge of average weight counts as one, and each linked node has at least one.
    endpoints = np.maximum(mixing.q * 2 * summary.measured_edges, summary.connected)[linked]
    has_enough = endpoints >= MIN_RARE_ENDPOINTS - _TIE
    rare = np.flatnonzero((p <= min(RARE, 0.5 / len(p))) & has_enough)
    if not len(rare):
        return None
    real_q = mixing.q[linked[rare]]
    real = (mixing.table.own_ends[linked[rare]] / mixing.ends - real_q**2) / real_q
    best, drawn = int(real.round(12).argmax()), rare
    if tables is None:
        sizes = summary.connected[linked]
        smallest = rare[sizes[rare].argsort(kind="stable")]
        others = smallest[smallest != rare[best]][: _SIMULATED_RARE_CLASSES - 1]
        chosen = sizes[[rare[best], *others]]
        tables = _draw_tables(mixing, np.append(chosen, sizes.sum() - chosen.sum()), random)
        drawn = np.arange(len(chosen))
    q, own = tables[:, drawn].sum(axis=2), tables[:, drawn, drawn]
    shuffled = ((own - q**2) / np.maximum(q, 1e-300)).max(axis=1)
    # Correct for the rare classes that were not drawn (Bonferroni), unless the real value is far
    # beyond every draw.
    per_drawn = len(rare) / len(drawn)
    correction = 1 if real[best] > shuffled.max() * np.sqrt(per_drawn) else per_drawn
    return Lift(
        label=int(linked[rare[best]]),
        own_share=float(mixing.r[rare[best]]),
        share=float(real_q[best]),
        edges=float(mixing.r[rare[best]] * real_q[best] * summary.measured_edges),
        p_value=min(Chance.of(shuffled, float(real[best])).p_above * correction, 1.0),
    )


def _merge_small_classes(sizes: Array) -> Array:
    """Return class sizes with the largest kept, and the others merged round-robin into as many."""
    ordered, kept = np.sort(sizes)[::-1], SIMULATED_CLASSES // 4
    merged = np.bincount(np.arange(len(ordered) - kept) % kept, ordered[kept:])
    return np.append(ordered[:kept], merged.astype(np.int64))


def _h_adj_deviation(sizes: Array) -> float:
    """Return the standard deviation of h_adj on one edge with random labels.

    Let S2 and S3 be the sums of p^2 and p^3. An edge whose ends have classes a and b adds
    [a = b] - p[a] - p[b] + S2 to modularity: the terms in p are what the edge adds to q. That has
    mean 0 and variance S2 + S2^2 - 2 S3, and h_adj divides it by 1 - S2.

    >>> _h_adj_deviation(np.array([5, 5]))  # sqrt(1/2 + 1/4 - 2/4) / (1/2)
    1.0
    """
    p = sizes / sizes.sum()
    squares, cubes = (p**2).sum(), (p**3).sum()
    return float(np.sqrt(max(squares + squares**2 - 2 * cubes, 0)) / (1 - squares))


def _informativeness_draws(mixing: Mixing, random: np.random.Generator) -> Array:
    """Draw li_edge for many classes, between a low and a high estimate of mutual information.

    1. Both start from random pairing, as a gamma variable with `information_moments`.
    2. The low one counts every edge, and takes off what repeated pairs of nodes contribute.
    3. The high one counts (sum of weights)^2 / (sum of squared weights) edges, and adds what hubs
       give. They shift the class shares of edge ends from p to q, and with x the sum of
       (q - p)^2 / q, the information that this alone gives is at most log(1 + x^2).
    4. Each draw takes a random place between the two, and is divided by H(q).
    """
    summary, edge_statistics, q = (
        mixing.summary,
        mixing.summary.edge_statistics,
        mixing.q[mixing.linked],
    )
    p = summary.connected[mixing.linked] / summary.connected.sum()

    def paired(edges: float) -> Array:
        mean, variance = information_moments(q, max(edges, 2.0))
        if min(mean, variance) <= 0:
            return np.zeros(_DRAWS)
        return random.gamma(mean**2 / variance, variance / mean, _DRAWS)

    # Unequal weights act like equal edges whose number lies between these two.
    by_effective_edges = paired(mixing.ends**2 / 4 / edge_statistics.weight_squares)
    by_all_edges = paired(summary.measured_edges)
    hubs = edge_statistics.degree_squares / mixing.ends**2
    shift = min(float((np.square(q - p) / q).sum()), 3 * hubs * len(q), 1.0)
    # Random pairing joins two nodes twice, which a simple graph cannot.
    repeats = np.log1p(2 * summary.measured_edges * hubs**2)
    position = np.clip(random.uniform(-0.1, 1.1, _DRAWS), 0, 1)
    low = by_all_edges - np.minimum(repeats, by_all_edges)
    high = by_effective_edges + np.log1p(shift**2)
    return (low + position * (high - low)) / entropy(q)
