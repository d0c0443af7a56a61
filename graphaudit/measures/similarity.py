

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from graphaudit.kernels import matrices, parallel
from graphaudit.kernels.types import Array, Matrix, Sparse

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
    squares = matrices.by_rows(lambda rows: (rows.astype(np.float64) ** 2).sum(axis=1), features)
    lengths = np.sqrt(np.concatenate(list(squares)))
    scale = 1 / np.where(lengths > 0, lengths, np.inf)
    degree_shares = (np.bincount(upper.indices, minlength=len(scale)) + np.diff(upper.indptr)) / (
        2 * upper.nnz
    )
    if isinstance(features, np.ndarray):
        total, chance = np.sum(list(_dense_cosine_sums(upper, features, scale, degree_shares)), axis=0)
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
