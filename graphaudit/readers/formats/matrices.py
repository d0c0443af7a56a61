"""Interpret arrays as edge lists, adjacency matrices, labels or parts of a sparse matrix."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphaudit import budget, footprint
from graphaudit.errors import InputError
from graphaudit.kernels.types import Array, Column, Matrix
from graphaudit.model.table import Table
from graphaudit.readers.contents import NamedArrays, Network
from graphaudit.readers.files import reading


def edge_list(name: str, array: Array, *, by_columns: bool = False) -> Table:
    """Return the edges in an (edges, 2) or (2, edges) array. `by_columns` decides for 2 x 2."""
    if array.size == 0:
        array = np.empty((0, 2), np.int64)
    if array.ndim != 2 or 2 not in array.shape:
        raise InputError(
            f"{name} has shape {array.shape}, which is not a list of edges.",
            "give an array of shape (edges, 2) or (2, edges), or a SciPy sparse matrix",
        )
    source, target = array if len(array) == 2 and (by_columns or array.shape[1] != 2) else array.T
    return Table.of(name, {"source": source, "target": target})


def adjacency(name: str, matrix: Any, *, first_id: int = 0) -> Network:
    """Return the graph of a dense or sparse adjacency matrix."""
    from scipy import sparse

    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"{name} has shape {matrix.shape}, and an adjacency matrix is square.",
            "give a matrix with one row and one column for each node",
        )
    entries = sparse.coo_array(matrix)
    row, column = entries.coords
    if first_id:
        row, column = row + first_id, column + first_id
    return from_entries(name, row, column, entries.data, np.arange(matrix.shape[0]) + first_id)


def from_entries(name: str, row: Array, column: Array, value: Array, ids: Column) -> Network:
    """Return the graph of a matrix in coordinate form. An explicit zero is not an edge."""
    if not value.all():
        row, column, value = (part[value != 0] for part in (row, column, value))
    return Network(
        edges=Table.of(name, {"source": row, "target": column, "value": value}),
        nodes=Table.of(name, {"id": ids}),
        is_matrix=True,
    )


def label_column(name: str, labels: Any) -> Column:
    """Return labels as a dense array. A single row or column becomes a vector."""
    if hasattr(labels, "toarray"):
        labels = labels.toarray()
    if not isinstance(labels, np.ndarray):
        return labels
    if labels.ndim not in (1, 2):
        raise InputError(
            f"{name} has labels of shape {labels.shape}.",
            "give one label, or one one-hot row, for each node",
        )
    return labels.reshape(-1) if 1 in labels.shape else labels


_INDEX_PARTS = (("indices", "indptr"), ("row", "col"), ("coords",))


@dataclass(frozen=True, eq=False)
class StoredSparseMatrix:
    """A sparse matrix stored as several arrays, such as adj_data, adj_indices and adj_indptr."""

    bundle: NamedArrays
    keys: Mapping[str, str]  # each part's name in the bundle

    def _read(self, part: str) -> Any:
        return self.bundle.arrays[self.keys[part]]()

    @property
    def is_compressed(self) -> bool:
        return "indptr" in self.keys

    @property
    def index_names(self) -> str:
        """The names of the arrays that hold the positions of the entries, for a message."""
        parts = ("indices", "row", "col", "coords")
        return ", ".join(self.keys[part] for part in parts if part in self.keys)

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = map(int, self._read("shape").ravel())
        return rows, columns

    def _is_csc(self, outer_size: int) -> bool:
        if "format" not in self.keys:
            return outer_size != self.shape[0]
        layout = self._read("format").item()
        layout = layout.decode() if isinstance(layout, bytes) else layout
        if layout not in ("csr", "csc"):
            raise ValueError(f"its sparse format is {layout}, and not CSR, CSC or COO")
        return layout == "csc"

    def entries(self) -> tuple[Array, Array, Array]:
        """Return the row indices, column indices and values."""
        value = self._read("data")
        budget.claim(footprint.SPARSE_FILE_ENTRY * value.size, f"Reading {self.bundle.name}")
        if "coords" in self.keys:
            row, column = self._read("coords")
            return row, column, value
        if not self.is_compressed:
            return self._read("row"), self._read("col"), value
        inner, indptr = self._read("indices"), self._read("indptr")
        by_columns = self._is_csc(outer_size := len(indptr) - 1)
        expected = self.shape[1] if by_columns else self.shape[0]
        if outer_size != expected or indptr[0] or not indptr[-1] == len(inner) == len(value):
            raise ValueError("the parts of its sparse matrix do not fit together")
        outer = np.repeat(np.arange(outer_size, dtype=np.int32), np.diff(indptr))
        return (inner, outer, value) if by_columns else (outer, inner, value)

    def matrix(self) -> Matrix:
        from scipy import sparse

        with reading(self.bundle.name, "a sparse matrix"):
            self.bundle.check_nodes(self.shape[0])
            row, column, value = self.entries()
            return sparse.csr_array((value, (row, column)), shape=self.shape)


def find_sparse_matrix(bundle: NamedArrays, prefixes: Iterable[str]) -> StoredSparseMatrix | None:
    """Return the first sparse matrix whose arrays have one of these name prefixes."""
    for prefix in prefixes:
        for index_parts in _INDEX_PARTS:
            needed = ("data", "shape", *index_parts)
            matches = {part: bundle.find([prefix + part]) for part in (*needed, "format")}
            keys = {part: key for part, key in matches.items() if key}
            if keys.keys() >= set(needed):
                return StoredSparseMatrix(bundle, keys)
    return None
