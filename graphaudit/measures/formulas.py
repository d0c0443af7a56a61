"""The eleven measures, each a few lines over the summary.

P is the share of edge ends between two classes and q its row sums; r is the share of a class's
ends that stay in the class; p is the class shares of labelled nodes. W is the chance that a
random node and a random neighbour of it have two classes, and u and w are its row and column sums.

>>> import graphaudit
>>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 1, 1])
>>> [round(path[key], 4) for key in ("h_edge", "h_node", "h_adj", "li_edge")]
[0.6667, 0.75, 0.3333, 0.0817]
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array
from graphaudit.model.summaries import Summary


class Undefined(Exception):
    """A measure has no value on this graph; the argument says why."""


def entropy(weights: Array) -> float:
    total = weights.sum()

    def part(block: slice) -> float:
        shares = weights[block][weights[block] > 0] / total
        return float(-(shares * np.log(shares)).sum())

    return sum(parallel.ordered_map(part, parallel.blocks(len(weights))))


def _cross_products(values: Array) -> float:
    """The square of the sum minus the sum of the squares, without subtracting."""
    return float(2 * (values[1:] * values.cumsum()[:-1]).sum())


@dataclass(frozen=True, eq=False)
class Mixing:
    """A summary under one convention, with the quantities that the formulas share."""

    summary: Summary
    isolated_score_zero: bool = False  # the convention of the 2022 table, PyG and DGL

    @cached_property
    def ends(self) -> float:
        self.need_edges()
        return float(self.summary.class_ends.sum())

    @cached_property
    def q(self) -> Array:
        return self.summary.class_ends / self.ends

    @cached_property
    def between(self) -> float:
        """1 - trace P."""
        summary = self.summary
        return float(summary.ends[summary.first != summary.second].sum()) / self.ends

    @cached_property
    def linked(self) -> Array:
        """The classes that have an edge."""
        return np.flatnonzero(self.q)

    @cached_property
    def r(self) -> Array:
        return self.summary.own_ends[self.linked] / self.summary.class_ends[self.linked]

    @cached_property
    def averaged(self) -> Array:
        """For each class, the nodes that node averages run over."""
        self.need_edges()
        return self.summary.sizes if self.isolated_score_zero else self.summary.connected

    @cached_property
    def w(self) -> Array:
        return np.bincount(self.summary.second, self.summary.shares, len(self.q))

    @cached_property
    def node_entropy(self) -> float:
        """H(W)."""
        return entropy(self.summary.shares)

    def need_edges(self) -> None:
        if not self.summary.measured_edges:
            raise Undefined("no edge joins two labelled nodes")

    def need_two_classes(self) -> None:
        if len(self.linked) < 2:
            one = np.count_nonzero(self.summary.sizes) < 2
            raise Undefined("there is only one class" if one else "only one class has edges")


def edge_homophily(m: Mixing) -> float:
    """trace P (Zhu et al. 2020)."""
    return float(m.summary.own_ends.sum() / m.ends)


def node_homophily(m: Mixing) -> float:
    """trace W (Pei et al. 2020)."""
    return min(float(m.summary.shares[m.summary.diagonal].sum() / m.averaged.sum()), 1.0)


def class_homophily(m: Mixing) -> float:
    """sum of max(r - p, 0) / (C - 1) (Lim et al. 2021)."""
    sizes, r = m.summary.sizes, m.r
    if len(sizes) < 2:
        raise Undefined("there is only one class")
    return float(np.maximum(r - sizes[m.linked] / sizes.sum(), 0).sum() / (len(sizes) - 1))


def balanced_homophily(m: Mixing) -> float:
    """The mean of r over the classes that have an edge (Platonov et al. 2022)."""
    return float(m.r.mean())


def adjusted_balanced_homophily(m: Mixing) -> float:
    """(sum of r - 1) / (C' - 1) (Platonov et al. 2022)."""
    m.need_two_classes()
    return float((m.r.sum() - 1) / (len(m.r) - 1))


def modularity(m: Mixing) -> float:
    """trace P - sum of q squared (Newman and Girvan 2004)."""
    return edge_homophily(m) - float(np.square(m.q).sum())


def adjusted_homophily(m: Mixing) -> float:
    """modularity / (1 - sum of q squared) (Platonov et al. 2022).

    Written as 1 - observed / expected ends between classes, it keeps its digits when one class
    holds nearly all the edges.
    """
    m.need_two_classes()
    return 1 - m.between / _cross_products(m.q)


def unbiased_homophily(m: Mixing) -> float:
    """(T - 1) / (T + 1 - 2 trace P) (Mironov and Prokhorenkova 2024, with alpha 0).

    T is the square of the sum of the square roots of P's diagonal.
    """
    m.need_two_classes()
    within = _cross_products(np.sqrt(m.summary.own_ends / m.ends))  # T - trace P
    return (within - m.between) / (within + m.between)


def edge_informativeness(m: Mixing) -> float:
    """2 - H(P) / H(q) (Platonov et al. 2022)."""
    m.need_two_classes()
    if len(m.summary.ends) == len(m.linked):  # each class meets one class, so H(P) is H(q)
        return 1.0
    return max(2 - entropy(m.summary.ends) / entropy(m.q), 0.0)


def node_informativeness(m: Mixing) -> float:
    """sum of W log(W / (u q)) / H(u), as published (Platonov et al. 2022, appendix C.2)."""
    m.need_two_classes()
    connected, nodes, at = m.summary.connected, m.averaged.sum(), m.linked
    linked_share = connected.sum() / nodes
    joint = linked_share * (np.log(linked_share) - m.node_entropy)
    near = (connected[at] * np.log(m.averaged[at] / nodes)).sum() / nodes
    far = (m.w[at] * np.log(m.q[at])).sum() / nodes
    return float((joint - near - far) / entropy(m.averaged))


def node_mutual_information(m: Mixing) -> float:
    """sum of W log(W / (u w)) / H(u): the same with the neighbour's true marginal."""
    m.need_two_classes()
    own = entropy(m.summary.connected)
    return float(np.clip((own + entropy(m.w) - m.node_entropy) / own, 0, 1))


def correlation(moments: tuple[float, float], what: str) -> float:
    """Pearson's correlation of a node value between the two ends of an edge (Newman 2003)."""
    covariance, variance = moments
    if not variance:
        raise Undefined(f"the {what} does not vary across edges")
    return float(np.clip(covariance / variance, -1, 1))
