"""Arrays as tables: lists of edges, adjacency matrices and labels."""

from typing import Any

import numpy as np

from graphaudit.errors import InputError
from graphaudit.kernels.types import Array, Column
from graphaudit.model.table import Table
from graphaudit.readers.contents import Network


def edge_list(name: str, array: Array, *, by_columns: bool = False) -> Table:
    """From an array of shape (edges, 2) or (2, edges); `by_columns` settles 2 by 2."""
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
    """From a dense or sparse matrix."""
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
    return of_entries(name, row, column, entries.data, np.arange(matrix.shape[0]) + first_id)


def of_entries(name: str, row: Array, column: Array, value: Array, ids: Column) -> Network:
    """A stored zero is no edge."""
    if not value.all():
        row, column, value = (part[value != 0] for part in (row, column, value))
    return Network(
        edges=Table.of(name, {"source": row, "target": column, "value": value}),
        nodes=Table.of(name, {"id": ids}),
        is_matrix=True,
    )


def label_column(name: str, labels: Any) -> Column:
    """From a vector, a column, a row or one-hot rows."""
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
