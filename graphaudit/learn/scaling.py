"""Bringing features to one scale, by what the training nodes show."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from graphaudit.kernels import mapped
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.types import Array, Matrix

NARROW = 128  # up to this many columns, features are held dense
SPARSE_SHARE = 0.1  # wider ones are held sparse if under this share of the values is not 0


def _centre_and_spread(rows: Any) -> tuple[Array, Array]:
    """Quantities are standardised. That would magnify rare words, so a column of zeros and ones,
    or of mostly zeros, keeps its zeros. Among many it only shrinks to at most 1; among few, where
    it may be an amount, its usual value becomes 1.
    """
    filled, ones = (rows != 0).sum(axis=0), (rows == 1).sum(axis=0)
    quantity = np.flatnonzero((2 * filled > rows.shape[0]) & (filled > ones))
    spread = np.maximum(dense(abs(rows).max(axis=0)), 1).astype(np.float32)
    if len(spread) <= NARROW:
        for at in np.flatnonzero(filled > ones):
            column = np.abs(dense(rows[:, [at]]))
            spread[at] = np.median(column[column > 0])
    centre, values = np.zeros_like(spread), dense(rows[:, quantity])
    centre[quantity] = values.mean(axis=0, dtype=np.float64)
    varies = values.min(axis=0) < values.max(axis=0)
    spread[quantity[varies]] = values[:, varies].std(axis=0, dtype=np.float64)
    return centre, spread


def on_one_scale(
    features: Any, training: Array, bend: Callable[[Array], Array] = np.asarray
) -> Matrix:
    """Wide features that are mostly zeros come back sparse, so `bend` must keep 0 at 0."""
    centre, spread = _centre_and_spread(mapped.take(features, training))
    if (
        features.shape[1] > NARROW
        and (rows := mapped.as_sparse(features, SPARSE_SHARE)) is not None
    ):
        ones = sparse.csr_array(np.ones((features.shape[0], 1), np.float32))
        rows = rows.astype(np.float32, copy=False) - ones @ sparse.csr_array([centre])
        rows.data = bend(rows.data / spread[rows.indices])
        return rows
    found, done = np.empty(features.shape, np.float32), 0
    for block in mapped.by_rows(lambda part: bend((dense(part) - centre) / spread), features):
        found[done : done + len(block)] = block
        done += len(block)
    return found
