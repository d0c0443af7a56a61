"""Class-by-class matrices as plain lists, with None where a class has no edges."""

import numpy as np

from graphaudit.kernels.types import Array

ClassMatrix = list[list[float | None]]


def nested(matrix: Array | None) -> ClassMatrix | None:
    if matrix is None or not matrix.size:
        return None
    return np.where(np.isnan(matrix), None, matrix).tolist()  # type: ignore[call-overload]


def row_shares(matrix: Array | None) -> ClassMatrix | None:
    if matrix is None:
        return None
    totals = matrix.sum(axis=1, keepdims=True)
    return nested(np.divide(matrix, totals, out=np.full(matrix.shape, np.nan), where=totals > 0))
