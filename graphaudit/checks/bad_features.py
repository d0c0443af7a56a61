"""The `bad-features` rule: columns that are infinite, empty, constant or a node id."""

from functools import reduce
from itertools import chain

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence
from graphaudit.errors import GraphAuditError, listed
from graphaudit.kernels import matrices
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.findings import Defect
from graphaudit.model.graph import Graph
from graphaudit.privacy import with_cause

_BAG_OF_WORDS_COLUMNS, _BAG_OF_WORDS_DENSITY = 100, 0.1  # a wider and sparser matrix counts as one
_MIN_ID_ROWS = 30  # fewer rows may be distinct by chance
_MAX_ID_RANGE = 1.5  # per node; a row counter may have gaps
_PREVIEW_ROWS = 2000  # these rule out most columns before the whole matrix is read


def bad_features(evidence: Evidence) -> Defects:
    error = evidence.nodes.read_features
    if isinstance(error, GraphAuditError):
        yield Defect(with_cause("The features cannot be read.", error))
        return
    features, graph = evidence.nodes.features(), evidence.nodes.graph()
    faults = {
        "Columns with infinite values": list(features.infinite),
        "Empty columns": features.empty(),
    }
    reported = set(chain(*faults.values()))
    faults["Constant columns"] = [
        name for name in _constant_columns(features, graph) if name not in reported
    ]
    faults["Id columns"] = [features.title(column) for column in _id_columns(features, graph)]
    if sentences := [f"{fault}: {listed(names)}." for fault, names in faults.items() if names]:
        yield Defect(" ".join(sentences), columns=tuple(chain(*faults.values())))


def _constant_columns(features: FeatureMatrix, graph: Graph) -> list[str]:
    """Return the columns that are constant on labelled nodes, except unused vocabulary words."""
    matrix, labelled = features.matrix, graph.target.labelled
    if not labelled.all() and labelled.sum() > 1:
        matrix = matrices.selected(matrix, np.flatnonzero(labelled))
    if isinstance(matrix, np.ndarray):
        first_row, is_constant = matrix[0], (matrix[:_PREVIEW_ROWS] == matrix[0]).all(axis=0)
        if len(candidates := np.flatnonzero(is_constant)):
            per_block = matrices.by_rows(
                lambda rows: (rows[:, candidates] == first_row[candidates]).all(axis=0), matrix
            )
            is_constant[candidates] = reduce(np.logical_and, per_block)
        density = np.count_nonzero(matrix[:_PREVIEW_ROWS]) / matrix[:_PREVIEW_ROWS].size
    else:
        first_row, density = (
            matrix.max(axis=0).toarray().ravel(),
            matrix.nnz / np.prod(matrix.shape),
        )
        is_constant = first_row == matrix.min(axis=0).toarray().ravel()
    if (
        len(first_row) > _BAG_OF_WORDS_COLUMNS
        and density < _BAG_OF_WORDS_DENSITY
        and not features.sources
    ):
        is_constant &= first_row != 0
    if not features.sources:
        return [features.title(column) for column in np.flatnonzero(is_constant).tolist()]
    return [name for name, columns in features.by_title().items() if is_constant[columns].all()]


def _id_columns(features: FeatureMatrix, graph: Graph) -> list[int]:
    """Return the columns of distinct integers that count the rows or equal the node ids."""
    matrix = features.matrix
    if graph.nodes < _MIN_ID_ROWS:
        return []
    dense_columns = np.flatnonzero(
        np.bincount(matrix[:_MIN_ID_ROWS].nonzero()[1]) >= _MIN_ID_ROWS - 1
    )

    def values(rows: slice, index: int) -> Array:
        return dense(matrices.take(matrix, rows, slice(index, index + 1)))[:, 0]

    def is_id(column: Array) -> bool:
        if (column % 1).any() or len(distinct_values(column)) < len(column):
            return False
        if len(column) < graph.nodes or np.ptp(column) < _MAX_ID_RANGE * graph.nodes:
            return True
        return isinstance(graph.ids, np.ndarray) and np.allclose(column, graph.ids)

    stages = slice(_MIN_ID_ROWS), slice(None)
    return [
        index
        for index in dense_columns.tolist()
        if all(is_id(values(rows, index)) for rows in stages)
    ]
