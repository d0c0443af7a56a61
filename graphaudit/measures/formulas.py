"""The eleven measures, each a few lines over the summary.

P is the share of edge ends between two classes and q its row sums; r is the share of a class's
ends that stay in the class; p is the class shares of labelled nodes. W is the chance that a
random node and a random neighbour of it have two classes, and u and w are its row and column sums.
C counts the classes and C' those that have an edge. H is entropy, in nats.

The examples use a path of four nodes, labelled 0 - 0 - 0 - 1, on which

    P = [[4, 1], [1, 0]] / 6    q = [5, 1] / 6    r = [4/5, 0]
    W = [[5, 1], [2, 0]] / 8    w = [7, 1] / 8    u = p = [3, 1] / 4
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphaudit.kernels.types import Array
from graphaudit.model.summaries import ClassTable, Summary


class Undefined(Exception):
    """A measure has no value on this graph; the argument says why."""


def entropy(weights: Array) -> float:
    shares = weights[weights > 0] / weights.sum()
    return float(-(shares * np.log(shares)).sum())


def _cross_products(values: Array) -> float:
    """Return sum(values)**2 - sum(values**2), without the cancellation error of subtracting."""
    return float(2 * (values[1:] * values.cumsum()[:-1]).sum())


@dataclass(frozen=True, eq=False)
class Mixing:
    """A summary under one convention, with the quantities that the formulas share."""

    summary: Summary
    isolated_score_zero: bool = False  # the convention of the 2022 table, PyG and DGL

    @property
    def table(self) -> ClassTable:
        return self.summary.table

    @cached_property
    def ends(self) -> float:
        self.need_edges()
        return float(self.table.class_ends.sum())

    @cached_property
    def q(self) -> Array:
        return self.table.class_ends / self.ends

    @cached_property
    def between(self) -> float:
        """1 - trace P."""
        return self.table.crossing_ends / self.ends

    @cached_property
    def linked(self) -> Array:
        """The classes that have an edge."""
        return np.flatnonzero(self.q)

    @cached_property
    def r(self) -> Array:
        return self.table.own_ends[self.linked] / self.table.class_ends[self.linked]

    @cached_property
    def averaged(self) -> Array:
        """For each class, the nodes that node averages run over."""
        self.need_edges()
        return self.summary.sizes if self.isolated_score_zero else self.summary.connected

    def need_edges(self) -> None:
        if not self.summary.measured_edges:
            raise Undefined("no edge joins two labelled nodes")

    def need_two_classes(self) -> None:
        if len(self.linked) < 2:
            if np.count_nonzero(self.summary.sizes) < 2:
                raise Undefined("there is only one class")
            raise Undefined("only one class has edges")


def edge_homophily(m: Mixing) -> float:
    """The share of edges that lie within a class (Zhu et al. 2020).

        h_edge = trace P

    Two of the path's three edges do.

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 1])
    >>> round(path["h_edge"], 4)  # 2 / 3
    0.6667
    """
    return float(m.table.own_ends.sum() / m.ends)


def node_homophily(m: Mixing) -> float:
    """The mean share of a node's neighbours that are in its class (Pei et al. 2020).

        h_node = trace W

    Each node counts once, whatever its degree.

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 1])
    >>> round(path["h_node"], 4)  # (1 + 1 + 1/2 + 0) / 4
    0.625
    """
    return min(float(m.table.own_shares / m.averaged.sum()), 1.0)


def class_homophily(m: Mixing) -> float:
    """The excess of same-class neighbours over the class's share of nodes (Lim et al. 2021).

        h_class = sum of max(r - p, 0) / (C - 1)

    A class with fewer same-class neighbours than its share adds nothing.

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 1])
    >>> round(path["h_class"], 4)  # (4/5 - 3/4 + 0) / 1
    0.05
    """
    sizes, r = m.summary.sizes, m.r
    if len(sizes) < 2:
        raise Undefined("there is only one class")
    return float(np.maximum(r - sizes[m.linked] / sizes.sum(), 0).sum() / (len(sizes) - 1))


def balanced_homophily(m: Mixing) -> float:
    """Edge homophily with every class weighted equally (Platonov et al. 2022).

        h_bal = sum of r / C'

    A class without an edge has no r, and is left out.

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 1])
    >>> round(path["h_bal"], 4)  # (4/5 + 0) / 2
    0.4
    """
    return float(m.r.mean())


def adjusted_balanced_homophily(m: Mixing) -> float:
    """Balanced homophily corrected for chance (Platonov et al. 2022).

        h_bal_adj = (sum of r - 1) / (C' - 1)

    If edge ends are paired at random, r is q, which sums to 1.

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 1])
    >>> round(path["h_bal_adj"], 4)  # (4/5 + 0 - 1) / 1
    -0.2
    """
    m.need_two_classes()
    return float((m.r.sum() - 1) / (len(m.r) - 1))


def modularity(m: Mixing) -> float:
    """Edge homophily minus its chance level (Newman and Girvan 2004).

        modularity = trace P - sum of q^2

    If edge ends are paired at random, P's diagonal is q^2.

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 1])
    >>> round(path["modularity"], 4)  # 2/3 - 26/36
    -0.0556
    """
    return edge_homophily(m) - float(np.square(m.q).sum())


def adjusted_homophily(m: Mixing) -> float:
    """Edge homophily corrected for chance (Platonov et al. 2022).

        h_adj = (trace P - sum of q^2) / (1 - sum of q^2)

    Written as 1 - observed / expected ends between classes, it keeps its digits when one class
    holds nearly all the edges.

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 1])
    >>> round(path["h_adj"], 4)  # (2/3 - 26/36) / (1 - 26/36)
    -0.2
    """
    m.need_two_classes()
    return 1 - m.between / _cross_products(m.q)


def unbiased_homophily(m: Mixing) -> float:
    """Unbiased homophily, with alpha 0 (Mironov and Prokhorenkova 2024).

        h_unb = (T - 1) / (T + 1 - 2 trace P),  T = (sum of sqrt(P[a, a]))^2

    It is -1 unless two classes have an edge within them. On the path 0 - 0 - 0 - 1 - 1, P's
    diagonal is [1/2, 1/4], so T = 3/4 + sqrt(1/2).

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3), (3, 4)], [0, 0, 0, 1, 1])
    >>> round(path["h_unb"], 4)  # (sqrt(1/2) - 1/4) / (sqrt(1/2) + 1/4)
    0.4776
    """
    m.need_two_classes()
    within = _cross_products(np.sqrt(m.table.own_ends / m.ends))  # T - trace P
    return (within - m.between) / (within + m.between)


def edge_informativeness(m: Mixing) -> float:
    """Return the label informativeness of a random edge's endpoints (Platonov et al. 2022).

        li_edge = 2 - H(P) / H(q)

    This is the two labels' mutual information, 2 H(q) - H(P), over the entropy of one.

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 1])
    >>> round(path["li_edge"], 4)  # 2 - H(4/6, 1/6, 1/6) / H(5/6, 1/6)
    0.0745
    """
    m.need_two_classes()
    if m.table.filled == len(m.linked):  # each class meets one class, so H(P) is H(q)
        return 1.0
    return max(2 - m.table.ends_entropy / entropy(m.q), 0.0)


def node_informativeness(m: Mixing) -> float:
    """Return node label informativeness, as published (Platonov et al. 2022, appendix C.2).

        li_node = sum of W[a, b] log(W[a, b] / (u[a] q[b])) / H(u)

    It can pass 1, since q is not W's marginal. On the path, the sum is
    5/8 log(1) + 1/8 log(1) + 2/8 log(6/5).

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 1])
    >>> round(path["li_node"], 4)  # log(6/5) / 4 / H(3/4, 1/4)
    0.0811
    """
    m.need_two_classes()
    connected, nodes, linked = m.summary.connected, m.averaged.sum(), m.linked
    linked_share = connected.sum() / nodes
    joint = linked_share * (np.log(linked_share) - m.table.shares_entropy)
    node_term = (connected[linked] * np.log(m.averaged[linked] / nodes)).sum() / nodes
    neighbour_term = (m.table.neighbour_shares[linked] * np.log(m.q[linked])).sum() / nodes
    return float((joint - node_term - neighbour_term) / entropy(m.averaged))


def node_mutual_information(m: Mixing) -> float:
    """li_node (Platonov et al. 2022) with the neighbour's true marginal, w, in place of q.

        li_node_mi = (H(u) + H(w) - H(W)) / H(u)

    This is a mutual information over an entropy, so it lies from 0 to 1.

    >>> import graphaudit
    >>> path = graphaudit.stats([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 1])
    >>> round(path["li_node_mi"], 4)  # u = [3, 1] / 4, w = [7, 1] / 8, W = [5, 1, 2] / 8
    0.0691
    """
    m.need_two_classes()
    own = entropy(m.summary.connected)
    return float(
        np.clip((own + entropy(m.table.neighbour_shares) - m.table.shares_entropy) / own, 0, 1)
    )


def correlation(moments: tuple[float, float], what: str) -> float:
    """Pearson's correlation of a node value between the two ends of an edge (Newman 2003).

        r = sum of (x[i] - m) (x[j] - m) / sum of (x[i] - m)^2

    Both sums run over the edges (i, j) in both directions, and are given as `moments`; m is the
    mean of x over edge ends. The degrees of a path of four are 1, 2, 2, 1, so m is 5/3:

    >>> round(correlation((2 * (-2/9 + 1/9 - 2/9), 2 * 4/9 + 4 * 1/9), "degree"), 4)
    -0.5
    """
    covariance, variance = moments
    if not variance:
        raise Undefined(f"the {what} does not vary across edges")
    return float(np.clip(covariance / variance, -1, 1))
