"""The results that `stats --full` adds."""

from dataclasses import dataclass

import numpy as np

from graphaudit.kernels.types import Array
from graphaudit.measures.catalogue import Values
from graphaudit.model.summaries import Summary

HISTOGRAM_BINS = 10


@dataclass(frozen=True, kw_only=True)
class ClassRow:
    name: str
    nodes: int
    degree_share: float | None
    homophily: float | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Full:
    figures: Values
    estimated: tuple[str, ...]
    per_class: list[ClassRow]
    class_ends: Array | None  # edge ends from class to class, if there are few classes
    similarity: Array | None
    local_homophily: Array  # for each node; NaN if it is unlabelled or isolated
    degrees: Array  # for each node, over measured edges

    def histogram(self) -> list[int]:
        """Return the number of nodes in each tenth of local homophily. The last includes 1."""
        values = self.local_homophily[~np.isnan(self.local_homophily)]
        tenths = np.minimum((values * HISTOGRAM_BINS + 1e-9).astype(int), HISTOGRAM_BINS - 1)
        return np.bincount(tenths, minlength=HISTOGRAM_BINS).tolist()


def per_class(classes: tuple[str, ...], summary: Summary) -> list[ClassRow]:
    """Return each class's size, share of the edge ends, and homophily."""
    total = float(summary.table.class_ends.sum())
    columns = (
        part.tolist() for part in (summary.sizes, summary.table.class_ends, summary.table.own_ends)
    )
    return [
        ClassRow(
            name=name,
            nodes=size,
            degree_share=ends / total if total else None,
            homophily=own / ends if ends else None,
        )
        for name, size, ends, own in zip(classes, *columns, strict=False)
    ]
