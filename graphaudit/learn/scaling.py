"""Bringing features to one scale, by what the training nodes show."""

import numpy as np
from scipy import sparse

from graphaudit.kernels.types import Array, Matrix


def centre_and_spread(features: Matrix, training: Array) -> tuple[Array, Array]:
    """For each column, what to subtract and what to divide by.

    Quantities are standardised. That would magnify rare words, so a column of zeros and ones, or
    of mostly zeros, keeps its zeros and only shrinks to at most 1.
    """
    rows = features[training]
    rows = rows.toarray() if sparse.issparse(rows) else rows
    least, greatest = rows.min(axis=0), rows.max(axis=0)
    filled = np.count_nonzero(rows, axis=0)
    quantity = (2 * filled > len(rows)) & (filled > np.count_nonzero(rows == 1, axis=0))
    centre, spread = np.zeros(rows.shape[1]), np.maximum(np.maximum(greatest, -least), 1.0)
    centre[quantity] = rows[:, quantity].mean(axis=0, dtype=np.float64)
    varies = quantity & (least < greatest)
    spread[varies] = rows[:, varies].std(axis=0, dtype=np.float64)
    return centre, spread
