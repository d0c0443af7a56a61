"""Homophily for a multi-label target.

p[k] is the share of edge ends with label k, and b[k] the share of edges with it at both endpoints.
"""

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array
from graphaudit.measures.formulas import Undefined, entropy
from graphaudit.model.summaries import MultiLabelSummary

_TINY = 1e-12


class LabelMetrics(Struct, frozen=True):
    """The measures of one label, taken as a binary problem over the labelled nodes."""

    label: str
    nodes: int
    h_adj: float | None
    li_edge: float | None


def _shares(summary: MultiLabelSummary) -> tuple[Array, Array]:
    """Return p and b, or raise `Undefined` if there is no measured edge."""
    if not summary.measured_edges:
        raise Undefined("no edge joins two labelled nodes")
    return summary.ends / (2 * summary.weight), summary.both / summary.weight


def jaccard_homophily(summary: MultiLabelSummary) -> float:
    """Return the mean over edges of |A and B| / |A or B| (Zhao et al. 2023), extending h_edge."""
    _shares(summary)
    if summary.jaccard is None:
        raise Undefined("it compares each pair of linked nodes, so it needs --projection pairs")
    return summary.jaccard / summary.weight


def pooled_homophily(summary: MultiLabelSummary) -> float:
    """Return sum(b - p^2) / sum(p (1 - p)), which is this project's extension of h_adj."""
    p, b = _shares(summary)
    if (variance := float(p @ (1 - p))) < _TINY:
        raise Undefined("every node with an edge has the same labels")
    return float((b - p**2).sum()) / variance


def per_label_metrics(summary: MultiLabelSummary) -> list[LabelMetrics]:
    """Return h_adj and li_edge for each label on its own."""
    shares = _shares(summary) if summary.measured_edges else np.zeros((2, len(summary.names)))
    rows = []
    for name, size, p, b in zip(summary.names, summary.sizes.tolist(), *shares, strict=True):
        h_adj = li_edge = None
        if p * (1 - p) > _TINY:
            table = np.array([b, p - b, p - b, 1 - 2 * p + b])
            h_adj = float((b - p**2) / (p * (1 - p)))
            li_edge = max(2 - entropy(table) / entropy(np.array([p, 1 - p])), 0.0)
        rows.append(LabelMetrics(name, size, h_adj, li_edge))
    return rows
