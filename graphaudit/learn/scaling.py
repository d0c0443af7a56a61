"""Bringing features to one scale, by what the training nodes show."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array, Matrix

NARROW = 128  # up to this many columns, features are held dense
_CELLS = 1 << 20  # at a time, which bounds the copies


def _centre_and_spread(rows: Any) -> tuple[Array, Array]:
    """Quantities are standardised. That would magnify rare words, so a column of zeros and ones,
    or of mostly zeros, keeps its zeros. Among many it only shrinks to at most 1; among few, where
    it may be an amount, its usual value becomes 1.
    """
    filled, ones = (rows != 0).sum(axis=0), (rows == 1).sum(axis=0)
    quantity = np.flatnonzero((2 * filled > rows.shape[0]) & (filled > ones))
    spread = np.maximum(_dense(abs(rows).max(axis=0)), 1).astype(np.float32)
    if len(spread) <= NARROW:
        for at in np.flatnonzero(filled > ones):
            column = np.abs(_dense(rows[:, [at]]))
            spread[at] = np.median(column[column > 0])
    centre, values = np.zeros_like(spread), _dense(rows[:, quantity])
    centre[quantity] = values.mean(axis=0, dtype=np.float64)
    varies = values.min(axis=0) < values.max(axis=0)
    spread[quantity[varies]] = values[:, varies].std(axis=0, dtype=np.float64)
    return centre, spread


def _dense(matrix: Matrix) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def on_one_scale(
    features: Any, training: Array, bend: Callable[[Array], Array] = np.asarray
) -> Matrix:
    """Wide features that are mostly zeros come back sparse, so `bend` must keep 0 at 0."""
    centre, spread = _centre_and_spread(features[training])
    if features.shape[1] > NARROW and (
        sparse.issparse(features) or 10 * np.count_nonzero(features) < features.size
    ):
        ones = sparse.csr_array(np.ones((features.shape[0], 1), np.float32))
        rows = sparse.csr_array(features, dtype=np.float32) - ones @ sparse.csr_array([centre])
        rows.data = bend(rows.data / spread[rows.indices])
        return rows
    found = np.empty(features.shape, np.float32)

    def scale(block: slice) -> None:
        found[block] = bend((_dense(features[block]) - centre) / spread)

    parallel.for_each(scale, parallel.blocks(len(found), _CELLS // features.shape[1] + 1))
    return found
