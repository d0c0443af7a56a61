"""Measures over each node's histogram of neighbour labels, exact through class sums.

`histograms` has a row for each labelled node, and `labels` gives the rows' classes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array, Matrix
from graphaudit.measures.formulas import Undefined

_DENSE_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    histograms: Matrix
    labels: Array

    @cached_property
    def _rows(self) -> Array:
        """The row of each stored entry."""
        return np.arange(len(self.labels), dtype=np.int32).repeat(np.diff(self.histograms.indptr))

    def _per_row(self, entries: Array) -> Array:
        return np.bincount(self._rows, entries, len(self.labels)).astype(np.float64, copy=False)

    @cached_property
    def _row_labels(self) -> Array:
        return self.labels.repeat(np.diff(self.histograms.indptr))

    @cached_property
    def degrees(self) -> Array:
        return self._per_row(self.histograms.data)

    @cached_property
    def _squares(self) -> Array:
        return self._per_row(np.square(self.histograms.data))

    @cached_property
    def _alike(self) -> Array:
        return self._per_row(self.histograms.data * (self._row_labels == self.histograms.indices))

    def local_homophily(self) -> Array:
        """Each node's share of like neighbours; NaN for an isolated node."""
        nothing = np.full(len(self.labels), np.nan)
        return np.divide(self._alike, self.degrees, out=nothing, where=self.degrees > 0)

    def _class_sums(self, scale: Array) -> Matrix:
        """The sum of each class's histograms, each multiplied by its `scale`."""
        shape = self.histograms.shape[::-1]
        members = sparse.csr_array((scale, (self.labels, np.arange(len(scale)))), shape)
        return members @ self.histograms

    @cached_property
    def _unit_means(self) -> Matrix:
        """The mean of each class's histograms, each of length 1. Isolated nodes are skipped."""
        linked = self.degrees > 0
        members = np.bincount(self.labels, linked).take(self.labels)
        scale = np.zeros(len(linked))
        np.divide(1, np.sqrt(self._squares) * members, out=scale, where=self._squares > 0)
        return self._class_sums(scale)

    def similarity_matrix(self) -> Array:
        """Ma et al.'s cross-class neighbourhood similarity: a mean cosine per pair of classes."""
        return (self._unit_means @ self._unit_means.T).toarray()

    def mean_similarity(self, same: bool) -> float:
        """The mean of that matrix on its diagonal, or off it, over classes that have an edge."""
        means = self._unit_means
        classes, trace = np.count_nonzero(means.sum(axis=1)), float(np.square(means.data).sum())
        if same:
            return trace / classes
        if classes < 2:
            raise Undefined("only one class has edges")
        return max(float(np.square(means.sum(axis=0)).sum()) - trace, 0) / (classes * (classes - 1))

    def aggregation_homophily(self) -> float:
        """max(2s - 1, 0), Luan et al.'s modified aggregation homophily.

        s is the share of nodes that are on average as similar to their class as to the rest.
        Similarity is the inner product of one-hot labels averaged over a node and its neighbours.
        """
        histograms, labels, sizes = self.histograms, self.labels, np.bincount(self.labels)
        if np.count_nonzero(sizes) < 2:
            raise Undefined("there is only one class")
        scale = 1 / (self.degrees + 1)
        own = np.bincount(labels, scale, histograms.shape[1])
        sums = (self._class_sums(scale) + sparse.diags_array(own)).tocsr()
        columns, diagonal = sums.sum(axis=0), sums.diagonal()
        sums.sum_duplicates()
        table = sums.toarray() if sums.shape[0] ** 2 <= _DENSE_CELLS else sums
        # A node's own scale multiplies both sides of the comparison, so it is left out.
        with_own = self._per_row(histograms.data * table[self._row_labels, histograms.indices])
        with_own += diagonal[labels]
        with_rest = histograms @ columns + columns[labels] - with_own
        members = sizes[labels]
        nearer = with_own / members >= with_rest / (len(labels) - members) * (1 - 1e-9)
        return max(2 * float(nearer.mean()) - 1, 0.0)

    def jackknife_error(self) -> float:
        """The standard error of h_adj from deleting each node, with all its edges, in turn."""
        degrees, alike = self.degrees, self._alike
        class_ends = np.bincount(self.labels, degrees, self.histograms.shape[1])
        ends, same = degrees.sum() - 2 * degrees, alike.sum() - 2 * alike
        lost = self.histograms @ class_ends + degrees * class_ends[self.labels]
        squares = np.square(class_ends).sum() - 2 * lost
        squares += self._squares + degrees * (2 * alike + degrees)
        room = ends**2 - squares
        if (room <= 1e-12 * degrees.sum() ** 2).any():
            raise Undefined("h_adj hangs on a single node")
        return float(np.sqrt((len(ends) - 1) * ((ends * same - squares) / room).var()))


def feature_similarity(adjacency: Matrix, features: Matrix) -> tuple[float, float]:
    """The mean cosine across edges, and its mean if edge ends were paired at random."""
    lengths = np.sqrt((features * features).sum(axis=1, dtype=np.float64))
    unit = sparse.diags_array(1 / np.where(lengths > 0, lengths, np.inf)) @ features
    rows = max(1, 32 * parallel.BLOCK // max(features.shape[1], 1))

    def across(block: slice) -> float:
        return float((unit[block] * (adjacency[block] @ unit)).sum())

    total = sum(parallel.ordered_map(across, parallel.blocks(adjacency.shape[0], rows)))
    mean_end = np.diff(adjacency.indptr) / adjacency.nnz @ unit
    return total / adjacency.nnz, float(np.square(mean_end).sum())
