"""Measures of how similar a node is to its neighbours, in labels and in features.

Those on labels use each node's histogram of neighbour labels, and are exact through class sums.
`histograms` has a row for each labelled node, and `labels` gives the rows' classes. Below, d[i]
is the histogram of node i and y[i] its class. The examples use a path labelled 0 - 0 - 1 - 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from graphaudit.kernels import matrices, parallel
from graphaudit.kernels.types import Array, Matrix, Sparse
from graphaudit.measures.chance import Chance
from graphaudit.measures.formulas import Undefined

_DENSE_CELLS = 1 << 22
_TIE = 1e-9  # a smaller relative difference is a rounding error


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    histograms: Sparse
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
    def _same_class(self) -> Array:
        is_own_class = self._row_labels == self.histograms.indices
        return self._per_row(self.histograms.data * is_own_class)

    def local_homophily(self) -> Array:
        """Each node's share of same-class neighbours, which h_node averages (Pei et al. 2020).

            h[i] = d[i, y[i]] / sum of d[i], or NaN for an isolated node

        >>> histograms = sparse.csr_array([[1.0, 0], [1, 1], [1, 1], [0, 1]])
        >>> path = Neighbourhoods(histograms, np.array([0, 0, 1, 1]))
        >>> path.local_homophily().tolist()
        [1.0, 0.5, 0.5, 1.0]
        """
        nothing = np.full(len(self.labels), np.nan)
        return np.divide(self._same_class, self.degrees, out=nothing, where=self.degrees > 0)

    def _class_sums(self, scale: Array) -> Sparse:
        """Return each class's sum of its nodes' histograms, with node i weighted by `scale[i]`."""
        shape = self.histograms.shape[::-1]
        members = sparse.csr_array((scale, (self.labels, np.arange(len(scale)))), shape)
        return members @ self.histograms

    @cached_property
    def _unit_means(self) -> Sparse:
        """The mean of each class's histograms, each of length 1. Isolated nodes are skipped."""
        linked = self.degrees > 0
        members = np.bincount(self.labels, linked).take(self.labels)
        scale = np.zeros(len(linked))
        np.divide(1, np.sqrt(self._squares) * members, out=scale, where=self._squares > 0)
        return self._class_sums(scale)

    def similarity_matrix(self) -> Array:
        """Cross-class neighbourhood similarity (Ma et al. 2022, definition 2).

            s[a, b] = mean of cos(d[i], d[j]) over i in class a and j in class b

        A mean of inner products is the inner product of the means, so no pair is visited.

        >>> histograms = sparse.csr_array([[1.0, 0], [1, 1], [1, 1], [0, 1]])
        >>> path = Neighbourhoods(histograms, np.array([0, 0, 1, 1]))
        >>> path.similarity_matrix()[0].round(4).tolist()  # (2 + sqrt 2) / 4, (1 + sqrt 2) / 4
        [0.8536, 0.6036]
        """
        return (self._unit_means @ self._unit_means.T).toarray()

    def mean_similarity(self, same: bool) -> float:
        """The mean of Ma et al.'s matrix on its diagonal, or off it.

            ccns_same = trace s / C',  ccns_different = (sum of s - trace s) / (C' (C' - 1))

        C' counts the classes that have an edge.

        >>> histograms = sparse.csr_array([[1.0, 0], [1, 1], [1, 1], [0, 1]])
        >>> path = Neighbourhoods(histograms, np.array([0, 0, 1, 1]))
        >>> round(path.mean_similarity(same=False), 4)  # (1 + sqrt 2) / 4
        0.6036
        """
        means = self._unit_means
        classes = int(np.count_nonzero(means.sum(axis=1)))
        trace = float(np.square(means.data).sum())
        if same:
            return trace / classes
        if classes < 2:
            raise Undefined("only one class has edges")
        return max(float(np.square(means.sum(axis=0)).sum()) - trace, 0) / (classes * (classes - 1))

    def aggregation_homophily(self) -> float:
        """Luan et al.'s modified aggregation homophily.

            h_agg = max(2s - 1, 0)

        s is the share of nodes that are on average as similar to their class as to the rest.
        Similarity is the inner product of one-hot labels averaged over a node and its neighbours.
        On the path, node 0 has 5/6 against 1/6, node 1 has 11/18 against 7/18, and the other two
        mirror them, so s is 1.

        >>> histograms = sparse.csr_array([[1.0, 0], [1, 1], [1, 1], [0, 1]])
        >>> path = Neighbourhoods(histograms, np.array([0, 0, 1, 1]))
        >>> path.aggregation_homophily()
        1.0
        """
        if np.count_nonzero(np.bincount(self.labels)) < 2:
            raise Undefined("there is only one class")
        nodes, classes = self.histograms.shape
        starts = np.arange(nodes + 1, dtype=np.int32)
        one_hot = sparse.csr_array((np.ones(nodes), self.labels, starts), (nodes, classes))
        aggregation = _MeanAggregation(self.histograms + one_hot)
        return aggregation.homophily(self.labels, np.arange(classes, dtype=np.int32))

    def jackknife_error(self) -> float:
        """The standard error of h_adj, by the delete-one jackknife (Tukey 1958).

            se = sqrt((n - 1) / n * sum of (h[i] - mean of h)^2)

        h[i] is h_adj without node i and its edges, found by taking that node's part from the sums.
        On the ring 0 - 0 - 0 - 1 - 1 - 1, h[i] is -1/3 for a class's middle node, and 7/15 for each
        of the other four.

        >>> histograms = sparse.csr_array([[1.0, 1], [2, 0], [1, 1], [1, 1], [0, 2], [1, 1]])
        >>> ring = Neighbourhoods(histograms, np.array([0, 0, 0, 1, 1, 1]))
        >>> round(ring.jackknife_error(), 4)  # sqrt(5 * 1/3 * 2/3) * (7/15 + 1/3)
        0.8433
        """
        degrees, alike = self.degrees, self._same_class
        class_ends = np.bincount(self.labels, degrees, self.histograms.shape[1])
        ends, same = degrees.sum() - 2 * degrees, alike.sum() - 2 * alike
        lost = self.histograms @ class_ends + degrees * class_ends[self.labels]
        squares = np.square(class_ends).sum() - 2 * lost
        squares += self._squares + degrees * (2 * alike + degrees)
        room = ends**2 - squares
        if (room <= 1e-12 * degrees.sum() ** 2).any():
            raise Undefined("h_adj hangs on a single node")
        return float(np.sqrt((len(ends) - 1) * ((ends * same - squares) / room).var()))


class _MeanAggregation:
    """The weights with which each node averages over itself and its neighbours.

    A column stands for one node, or for all the nodes of a class. With a column for each node the
    weights do not depend on the labels, so one instance serves every shuffle.
    """

    def __init__(self, weights: Sparse) -> None:
        """Take over `weights`, which include each node itself, and scale each row to sum to 1."""
        self._row_lengths = np.diff(weights.indptr)
        weights.data /= weights.sum(axis=1).repeat(self._row_lengths)
        self._weights = weights
        self._column_sums = weights.sum(axis=0)

    def homophily(self, labels: Array, column_labels: Array) -> float:
        """Return h_agg, given the class of each node and of each column."""
        by_pair = self._by_class_pair(labels, column_labels)
        # A node's summed similarity to a set of nodes is its inner product with their sum.
        with_own = by_pair @ (by_pair.T @ np.ones(len(labels)))
        with_all = self._weights @ np.bincount(column_labels, self._column_sums)[column_labels]
        members = np.bincount(labels)[labels]
        mean_with_rest = (with_all - with_own) / (len(labels) - members)
        nearer = with_own / members >= mean_with_rest * (1 - _TIE)
        return max(2 * float(nearer.mean()) - 1, 0.0)

    def _by_class_pair(self, labels: Array, column_labels: Array) -> Sparse:
        """Return the weights with a column for each pair of a row's class and a column's class.

        A row may repeat a column. A product adds up the repeats, so they need no merging.
        """
        weights, classes = self._weights, int(column_labels.max()) + 1
        pair_count = classes**2
        has_few_pairs = pair_count <= max(_DENSE_CELLS, weights.nnz)
        index_type = np.int32 if pair_count < 2**31 else np.int64
        pairs: Array = (labels.astype(index_type) * classes).repeat(self._row_lengths)
        pairs += column_labels[weights.indices]
        if not has_few_pairs:  # number only the pairs that occur
            distinct, pairs = np.unique(pairs, return_inverse=True)
            pair_count = len(distinct)
        return sparse.csr_array((weights.data, pairs, weights.indptr), (len(labels), pair_count))


_FEWEST_SHUFFLES, _MOST_SHUFFLES = 4, 199
_BUDGET = 3_000_000  # nodes and edges visited in all shuffles; a large graph varies little
_FEWEST_FOR_QUANTILES = 39  # the range of so many shuffles is a 95% prediction interval


def aggregation_chance(upper: Sparse, sizes: Array, order: Array, value: float) -> Chance:
    """Return the chance level of h_agg, by giving classes of these `sizes` to random nodes.

    A node's own label is part of its average, so random labels often give an h_agg near 1. It
    depends on each neighbourhood, so the class tables of `chance` cannot give its level.

    `upper` has each edge between labelled nodes once. `order` lists those nodes in an order that
    does not depend on the input's, so that the seeded shuffles do not either.
    """
    nodes, random = len(order), np.random.default_rng(0)
    classes = np.arange(len(sizes), dtype=np.int32).repeat(np.sort(sizes))
    aggregation = _MeanAggregation(upper + sparse.eye_array(nodes, format="csr") + upper.T)

    def shuffled() -> float:
        labels = np.empty_like(classes)
        labels[order] = random.permutation(classes)
        return aggregation.homophily(labels, labels)

    count = min(max(_BUDGET // (nodes + upper.nnz), _FEWEST_SHUFFLES), _MOST_SHUFFLES)
    draws = np.array([shuffled() for _ in range(count)])
    level = Chance.of(draws, value)
    if count >= _FEWEST_FOR_QUANTILES:
        return level
    from scipy import special

    # Student's prediction interval for one more shuffle.
    margin = float(special.stdtrit(count - 1, 0.975) * draws.std(ddof=1) * np.sqrt(1 + 1 / count))
    return replace(level, low=max(level.mean - margin, 0.0), high=min(level.mean + margin, 1.0))


_STRIP_CELLS, _MIN_STRIP_COLUMNS = 1 << 22, 8  # dense features are read in strips of columns
_BLOCK_CELLS = 1 << 18  # the work of one thread's task


def feature_similarity(upper: Sparse, features: Matrix) -> tuple[float, float]:
    """Return the mean cosine across edges, and its mean if edge ends were paired at random.

        feature_similarity = mean of x[i] . x[j] over the edges (i, j)
        feature_chance = |sum of degree[i] x[i] / sum of degrees|^2

    x[i] is node i's features, scaled to length 1. The chance level is that of the configuration
    model, as in modularity (Newman and Girvan 2004). `upper` has each edge once.
    On a path of three whose last node differs:

    >>> path = sparse.csr_array([[0.0, 1, 0], [0, 0, 1], [0, 0, 0]])
    >>> feature_similarity(path, np.array([[1.0, 0], [2, 0], [0, 1]]))  # 1/2, and (3/4)^2 + (1/4)^2
    (0.5, 0.625)
    """
    squares = matrices.map_row_blocks(
        lambda rows: (rows.astype(np.float64) ** 2).sum(axis=1), features
    )
    lengths = np.sqrt(np.concatenate(list(squares)))
    scale = 1 / np.where(lengths > 0, lengths, np.inf)
    degree_shares = (np.bincount(upper.indices, minlength=len(scale)) + np.diff(upper.indptr)) / (
        2 * upper.nnz
    )
    if isinstance(features, np.ndarray):
        total, chance = np.sum(
            list(_dense_cosine_sums(upper, features, scale, degree_shares)), axis=0
        )
    else:
        unit = (sparse.diags_array(scale) @ features).tocsr()
        total, chance = _sparse_cosine_sum(upper, unit), ((degree_shares @ unit) ** 2).sum()
    return float(total) / upper.nnz, float(chance)


def _dense_cosine_sums(
    upper: Sparse, features: Array, scale: Array, degree_shares: Array
) -> Iterator[tuple[float, float]]:
    """Yield each strip of columns' part of the summed cosines and of the chance level."""
    nodes, columns = features.shape
    width = max(_STRIP_CELLS // nodes, _MIN_STRIP_COLUMNS)
    blocks = [(rows, upper[rows]) for rows in parallel.blocks(nodes, _BLOCK_CELLS // width + 1)]

    def strip_sums(strip: slice) -> tuple[float, float]:
        unit = np.multiply(matrices.take(features, slice(None), strip), scale[:, None], order="C")
        across = parallel.ordered_map(lambda b: np.vdot(unit[b[0]], b[1] @ unit), blocks)
        return sum(across), np.square(degree_shares @ unit).sum()

    return map(strip_sums, parallel.blocks(columns, width))


def _sparse_cosine_sum(upper: Sparse, unit: Sparse) -> float:
    """Return the sum of the cosines across edges, at a cost that follows the non-zero values."""
    unit.sum_duplicates()
    low, high = upper.tocoo().coords
    stored = np.diff(unit.indptr)
    blocks = parallel.blocks_of_work(stored[low] + stored[high] + 1, _BLOCK_CELLS)

    def across(edges: slice) -> float:
        return float((unit[low[edges]] * unit[high[edges]]).data.sum())

    return sum(parallel.ordered_map(across, blocks))
