"""Homophily where a node has a set of labels.

p[k] is the share of edge ends that have label k, and b[k] the share of edges whose ends both do.
"""

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array
from graphaudit.measures.formulas import Undefined, entropy
from graphaudit.model.summaries import SetSummary

_TINY = 1e-12


class LabelFigures(Struct, frozen=True):
    """One label as a problem of two classes: the labelled nodes with it, and without."""

    label: str
    nodes: int
    h_adj: float | None
    li_edge: float | None


def _shares(summary: SetSummary) -> tuple[Array, Array]:
    if not summary.measured_edges:
        raise Undefined("no edge joins two labelled nodes")
    return summary.ends / (2 * summary.weight), summary.both / summary.weight


def jaccard_homophily(summary: SetSummary) -> float:
    """The mean over edges of |A and B| / |A or B| (Zhao et al. 2023); h_edge for single labels."""
    _shares(summary)
    return summary.jaccard / summary.weight


def pooled_homophily(summary: SetSummary) -> float:
    """sum(b - p^2) / sum(p (1 - p)). This project's extension; h_adj for single labels."""
    p, b = _shares(summary)
    if (room := float(p @ (1 - p))) < _TINY:
        raise Undefined("every node with an edge has the same labels")
    return float((b - p**2).sum()) / room


def by_label(summary: SetSummary) -> list[LabelFigures]:
    shares = _shares(summary) if summary.measured_edges else np.zeros((2, len(summary.names)))
    found = []
    for name, size, p, b in zip(summary.names, summary.sizes.tolist(), *shares, strict=True):
        h_adj = li_edge = None
        if p * (1 - p) > _TINY:
            table = np.array([b, p - b, p - b, 1 - 2 * p + b])
            h_adj = float((b - p**2) / (p * (1 - p)))
            li_edge = max(2 - entropy(table) / entropy(np.array([p, 1 - p])), 0.0)
        found.append(LabelFigures(name, size, h_adj, li_edge))
    return found
