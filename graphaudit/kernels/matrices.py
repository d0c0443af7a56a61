"""Blockwise operations on dense, sparse and memory-mapped matrices.

A memory-mapped matrix is an ordinary, read-only array. Its pages count towards the process's memory
once they are read, so these functions release them after each block of rows.
"""

import mmap
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, TypeVar

import numpy as np

from graphaudit import budget
from graphaudit.kernels import parallel
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array, Matrix, Sparse

Result = TypeVar("Result")
_BLOCK_CELLS, _BLOCK_ROWS = 1 << 19, 1 << 15  # the most in a block, so that it fits in cache
_SPARSE_BYTES = 32  # per non-zero value, including temporary copies
_MEMORY_HEADROOM = 4  # a matrix stays in memory if this many copies of it would fit


class _Pages(mmap.mmap):
    """A read-only mapping that this module made, whose pages can therefore be dropped safely."""


def map_file(
    file: IO[bytes], shape: tuple[int, ...], dtype: Any, *, offset: int = 0, by_column: bool = False
) -> Array:
    """Memory-map an array that starts at byte `offset` of a file."""
    pages = _Pages(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.ndarray(shape, dtype, pages, offset, order="F" if by_column else "C")


def map_buffers(
    pieces: Iterable[Any], shape: tuple[int, ...], dtype: Any, *, by_column: bool = False
) -> Array:
    """Write consecutive buffers to an anonymous temporary file, and memory-map it as an array."""
    import tempfile

    with tempfile.TemporaryFile() as file:
        file.writelines(pieces)
        file.flush()
        return map_file(file, shape, dtype, by_column=by_column)


def fits_in_memory(size: float) -> bool:
    """Return whether a matrix of `size` bytes is small enough to hold in memory."""
    return budget.fits(_MEMORY_HEADROOM * size)


def _pages_of(matrix: Any) -> _Pages | None:
    """Return the mapping behind an array or a view of one, or None if it is in memory."""
    while isinstance(matrix, np.ndarray):
        matrix = matrix.base
    return matrix if isinstance(matrix, _Pages) else None


def is_mapped(matrix: Matrix) -> bool:
    return _pages_of(matrix) is not None


def release(matrix: Any) -> None:
    """Return the pages of a memory-mapped matrix to the system. Other matrices are unaffected."""
    if (pages := _pages_of(matrix)) is not None and hasattr(mmap, "MADV_DONTNEED"):
        pages.madvise(mmap.MADV_DONTNEED)


def _blocks(matrix: Matrix) -> list[slice]:
    """Split the rows into blocks of a bounded number of rows and of stored values."""
    rows = matrix.shape[0]
    return parallel.blocks(rows, min(_BLOCK_CELLS * rows // max(matrix.size, 1) + 1, _BLOCK_ROWS))


def map_row_blocks(work: Callable[[Any], Result], matrix: Matrix) -> Iterator[Result]:
    """Apply `work` to each block of rows in threads, and yield the results in order."""

    def apply_to_block(block: slice) -> Result:
        result = work(matrix[block])
        release(matrix)
        return result

    return parallel.ordered_map(apply_to_block, _blocks(matrix))


def take(matrix: Any, rows: Array | slice, columns: slice = slice(None)) -> Any:
    """Return `matrix[rows, columns]` in memory, reading a mapped matrix block by block."""
    if not is_mapped(matrix):
        return matrix[rows, columns]
    wanted = np.arange(*rows.indices(len(matrix))) if isinstance(rows, slice) else rows
    order = wanted.argsort(kind="stable")
    ordered = wanted[order]
    result = np.empty((len(wanted), matrix[:0, columns].shape[1]), matrix.dtype)

    def fill(block: slice) -> None:
        positions = order[slice(*ordered.searchsorted([block.start, block.stop]))]
        result[positions] = matrix[wanted[positions], columns]
        release(matrix)

    blocks = _blocks(matrix)
    touched = distinct_values(ordered // blocks[0].stop).tolist()
    parallel.for_each(fill, [blocks[index] for index in touched])
    return result


def select_rows(
    matrix: Matrix, rows: Array, column_order: Array | None = None, *, filler: Array | None = None
) -> Matrix:
    """Return the given rows, which may be most of the matrix. Row -1 gives `filler`, or zeros.

    The rows of a dense matrix are returned as float32, and are memory-mapped if they are large.
    """
    from scipy import sparse

    if not isinstance(matrix, np.ndarray):
        last_row = sparse.csr_array((1, matrix.shape[1]), dtype=matrix.dtype)
        if filler is not None:
            last_row = sparse.csr_array(filler[None])
        selection = sparse.vstack([matrix, last_row], format="csr")[rows]
        return selection if column_order is None else selection[:, column_order]

    def read_block(block: slice) -> Array:
        with np.errstate(over="ignore"):  # the infinity that results is reported
            values = take(matrix, rows[block].clip(0)).astype(np.float32, copy=False)
        values[rows[block] < 0] = 0 if filler is None else filler
        for part in () if column_order is None else _blocks(values):
            values[part] = values[part][:, column_order]
        return values

    row_bytes = matrix.shape[1] * max(matrix.itemsize, 4)
    if not len(rows) or fits_in_memory(len(rows) * row_bytes):
        return read_block(slice(None))
    size = max(int(budget.room() / _MEMORY_HEADROOM), _BLOCK_CELLS) // row_bytes + 1
    pieces = map(read_block, parallel.blocks(len(rows), size))
    return map_buffers(pieces, (len(rows), matrix.shape[1]), np.float32)


def as_sparse(matrix: Matrix, share: float) -> Sparse | None:
    """Return the matrix in CSR form, or None if it is dense with at least `share` non-zeros."""
    from scipy import sparse

    if not isinstance(matrix, np.ndarray):
        return matrix
    if (nonzeros := sum(map_row_blocks(np.count_nonzero, matrix))) >= share * matrix.size:
        return None
    budget.claim(_SPARSE_BYTES * nonzeros)
    return sparse.vstack(list(map_row_blocks(sparse.csr_array, matrix)), format="csr")


# The work in one thread's block of a product, and the overhead of a row, in multiplications.
_BLOCK_WORK, _ROW_WORK = 1 << 20, 4


def slice_rows(matrix: Sparse, rows: slice) -> Sparse:
    """Return `matrix[rows]` for a CSR matrix, faster than SciPy's slicing."""
    from scipy import sparse

    starts = matrix.indptr[rows.start : rows.stop + 1]
    stored = slice(starts[0], starts[-1])
    parts = matrix.data[stored], matrix.indices[stored], starts - starts[0]
    return sparse.csr_array(parts, shape=(len(starts) - 1, matrix.shape[1]))


def product(matrix: Sparse, values: Array) -> Array:
    """Return `matrix @ values`, computing blocks of rows in threads."""
    pieces = (matrix.nnz + _ROW_WORK * matrix.shape[0]) * values.shape[1] // _BLOCK_WORK + 1
    blocks = parallel.blocks(matrix.shape[0], matrix.shape[0] // pieces + 1)
    if len(blocks) < 2:
        return matrix @ values
    values = np.ascontiguousarray(values, np.result_type(matrix.dtype, values.dtype))
    result = np.empty((matrix.shape[0], values.shape[1]), values.dtype)

    def fill(rows: slice) -> None:
        result[rows] = slice_rows(matrix, rows) @ values

    parallel.for_each(fill, blocks)
    return result
