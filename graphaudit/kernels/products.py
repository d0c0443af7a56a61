"""Sparse matrices times dense ones."""

import numpy as np
from scipy import sparse

from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array, Sparse

_BLOCK_WORK, _ROW_WORK = 1 << 20, 4  # in multiplications


def rows_of(matrix: Sparse, rows: slice) -> Sparse:
    """`matrix[rows]`, in a fraction of SciPy's time."""
    starts = matrix.indptr[rows.start : rows.stop + 1]
    stored = slice(starts[0], starts[-1])
    parts = matrix.data[stored], matrix.indices[stored], starts - starts[0]
    return sparse.csr_array(parts, shape=(len(starts) - 1, matrix.shape[1]))


def product(matrix: Sparse, values: Array) -> Array:
    """`matrix @ values`, in threads."""
    pieces = (matrix.nnz + _ROW_WORK * matrix.shape[0]) * values.shape[1] // _BLOCK_WORK + 1
    blocks = parallel.blocks(matrix.shape[0], matrix.shape[0] // pieces + 1)
    if len(blocks) < 2:
        return matrix @ values
    values = np.ascontiguousarray(values, np.result_type(matrix.dtype, values.dtype))
    found = np.empty((matrix.shape[0], values.shape[1]), values.dtype)

    def fill(rows: slice) -> None:
        found[rows] = rows_of(matrix, rows) @ values

    parallel.for_each(fill, blocks)
    return found
