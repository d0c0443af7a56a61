"""Matrices that lie in a file, and ways to read any matrix that keep such a one out of memory.

A mapped matrix is an ordinary, read-only array. Its pages count as memory once they are touched,
so these functions hand them back after each block of rows.

Sparse matrices times dense ones.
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
_BLOCK_CELLS, _BLOCK_ROWS = 1 << 19, 1 << 15
_SPARSE_BYTES = 32  # for a stored value, with the copies that are made of it
_SHARE_OF_ROOM = 4  # a matrix stays in memory if there is room for so many of it


class _Pages(mmap.mmap):
    """Ours, and never written to, so that its pages can be dropped."""


def of_file(
    file: IO[bytes], shape: tuple[int, ...], dtype: Any, *, offset: int = 0, by_column: bool = False
) -> Array:
    pages = _Pages(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.ndarray(shape, dtype, pages, offset, order="F" if by_column else "C")


def of_pieces(
    pieces: Iterable[Any], shape: tuple[int, ...], dtype: Any, *, by_column: bool = False
) -> Array:
    """From its bytes, by way of a scratch file that has no name."""
    import tempfile

    with tempfile.TemporaryFile() as file:
        file.writelines(pieces)
        file.flush()
        return of_file(file, shape, dtype, by_column=by_column)


def is_roomy(size: float) -> bool:
    return budget.fits(_SHARE_OF_ROOM * size)


def _pages_of(matrix: Any) -> _Pages | None:
    while isinstance(matrix, np.ndarray):
        matrix = matrix.base
    return matrix if isinstance(matrix, _Pages) else None


def is_mapped(matrix: Matrix) -> bool:
    return _pages_of(matrix) is not None


def release(matrix: Any) -> None:
    """Hand back its pages, if it is mapped."""
    if (pages := _pages_of(matrix)) is not None and hasattr(mmap, "MADV_DONTNEED"):
        pages.madvise(mmap.MADV_DONTNEED)


def _blocks(matrix: Matrix) -> list[slice]:
    rows = matrix.shape[0]
    return parallel.blocks(rows, min(_BLOCK_CELLS * rows // max(matrix.size, 1) + 1, _BLOCK_ROWS))


def by_rows(work: Callable[[Any], Result], matrix: Matrix) -> Iterator[Result]:
    """The work on each block of rows, in order."""

    def of_block(block: slice) -> Result:
        found = work(matrix[block])
        release(matrix)
        return found

    return parallel.ordered_map(of_block, _blocks(matrix))


def take(matrix: Any, rows: Array | slice, columns: slice = slice(None)) -> Any:
    """`matrix[rows, columns]`, in memory."""
    if not is_mapped(matrix):
        return matrix[rows, columns]
    wanted = np.arange(*rows.indices(len(matrix))) if isinstance(rows, slice) else rows
    order = wanted.argsort(kind="stable")
    ordered = wanted[order]
    found = np.empty((len(wanted), matrix[:0, columns].shape[1]), matrix.dtype)

    def fill(block: slice) -> None:
        at = order[slice(*ordered.searchsorted([block.start, block.stop]))]
        found[at] = matrix[wanted[at], columns]
        release(matrix)

    blocks = _blocks(matrix)
    touched = distinct_values(ordered // blocks[0].stop).tolist()
    parallel.for_each(fill, [blocks[at] for at in touched])
    return found


def selected(matrix: Matrix, rows: Array, column_order: Array | None = None) -> Matrix:
    """These rows, which may be most of them, with zeros for row -1.

    An array's come as 32-bit floats, and are mapped if they are large.
    """
    from scipy import sparse

    if not isinstance(matrix, np.ndarray):
        zeros = sparse.csr_array((1, matrix.shape[1]), dtype=matrix.dtype)
        chosen = sparse.vstack([matrix, zeros], format="csr")[rows]
        return chosen if column_order is None else chosen[:, column_order]

    def piece(block: slice) -> Array:
        with np.errstate(over="ignore"):  # the infinity that results is reported
            found = take(matrix, rows[block].clip(0)).astype(np.float32, copy=False)
        found[rows[block] < 0] = 0
        for part in () if column_order is None else _blocks(found):
            found[part] = found[part][:, column_order]
        return found

    row_bytes = matrix.shape[1] * max(matrix.itemsize, 4)
    if not len(rows) or is_roomy(len(rows) * row_bytes):
        return piece(slice(None))
    size = max(int(budget.room() / _SHARE_OF_ROOM), _BLOCK_CELLS) // row_bytes + 1
    pieces = map(piece, parallel.blocks(len(rows), size))
    return of_pieces(pieces, (len(rows), matrix.shape[1]), np.float32)


def as_sparse(matrix: Matrix, share: float) -> Sparse | None:
    """None for an array with at least that share of values other than 0."""
    from scipy import sparse

    if not isinstance(matrix, np.ndarray):
        return matrix
    if (filled := sum(by_rows(np.count_nonzero, matrix))) >= share * matrix.size:
        return None
    budget.claim(_SPARSE_BYTES * filled)
    return sparse.vstack(list(by_rows(sparse.csr_array, matrix)), format="csr")


_BLOCK_WORK, _ROW_WORK = 1 << 20, 4  # in multiplications


def rows_of(matrix: Sparse, rows: slice) -> Sparse:
    """`matrix[rows]`, in a fraction of SciPy's time."""
    from scipy import sparse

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
