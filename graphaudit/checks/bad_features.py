"""The `bad-features` rule: missing rows, and columns that are infinite, empty, constant or ids."""

from functools import reduce
from itertools import chain

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence
from graphaudit.errors import GraphAuditError, listed
from graphaudit.kernels import matrices
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array
from graphaudit.model.columns import RawColumn
from graphaudit.model.features import FeatureMatrix, missing_row_notes
from graphaudit.model.findings import Defect
from graphaudit.model.graph import Graph
from graphaudit.privacy import with_cause

_BAG_OF_WORDS_COLUMNS, _BAG_OF_WORDS_DENSITY = 100, 0.1  # a wider and sparser matrix counts as one
_MIN_ID_ROWS = 30  # fewer rows may be distinct by chance
_MAX_ID_RANGE = 1.5  # per node; a row counter may have gaps
_PREVIEW_ROWS = 2000  # these rule out most columns before the whole matrix is read


def bad_features(evidence: Evidence) -> Defects:
    """Yield a defect for unreadable features, or for their bad columns and missing rows."""
    error = evidence.nodes.features_or_error
    if isinstance(error, GraphAuditError):
        headline = "The features cannot be read."
        yield Defect(with_cause(headline, error), first_sentence=headline)
        return
    features, graph = evidence.nodes.features(), evidence.nodes.graph()
    raw_columns, infinite = features.raw.columns, list(features.infinite)
    empty = [column.name for column in raw_columns if column.is_missing.all()]
    empty = list(dict.fromkeys([*features.empty(), *empty]))
    reported = {*infinite, *empty}
    faults = {
        "Columns with infinite values": infinite,
        "Columns with unreadable cells, which count as missing": [
            column.name for column in raw_columns if column.stray_cells
        ],
        "Empty columns": empty,
        "Constant columns": [name for name in _constant(features, graph) if name not in reported],
        "Id columns": [features.column_name(column) for column in _id_columns(features, graph)],
    }
    sentences = [f"{fault}: {listed(names)}." for fault, names in faults.items() if names]
    sentences += missing_row_notes(features.lacks_row, graph.target.labelled)
    if sentences:
        columns = tuple(chain(*faults.values()))
        yield Defect(" ".join(sentences), columns=columns, first_sentence=sentences[0])


def _constant(features: FeatureMatrix, graph: Graph) -> list[str]:
    """Return the columns that are constant on labelled nodes, except unused vocabulary words."""
    matrix, labelled = features.matrix, graph.target.labelled
    if not labelled.all() and labelled.sum() > 1:
        matrix = matrices.select_rows(matrix, np.flatnonzero(labelled))
    if isinstance(matrix, np.ndarray):
        first_row, is_constant = matrix[0], (matrix[:_PREVIEW_ROWS] == matrix[0]).all(axis=0)
        if len(candidates := np.flatnonzero(is_constant)):
            per_block = matrices.map_row_blocks(
                lambda rows: (rows[:, candidates] == first_row[candidates]).all(axis=0), matrix
            )
            is_constant[candidates] = reduce(np.logical_and, per_block)
        density = np.count_nonzero(matrix[:_PREVIEW_ROWS]) / matrix[:_PREVIEW_ROWS].size
    else:
        first_row = matrix.max(axis=0).toarray().ravel()
        density = matrix.nnz / np.prod(matrix.shape)
        is_constant = first_row == matrix.min(axis=0).toarray().ravel()
    is_bag_of_words = len(first_row) > _BAG_OF_WORDS_COLUMNS and density < _BAG_OF_WORDS_DENSITY
    if features.sources:
        raw = {column.name: column for column in features.raw.columns}
        return [
            name
            for name, columns in features.columns_by_name().items()
            if is_constant[columns].all() and not (name in raw and _varies(raw[name], labelled))
        ]
    if is_bag_of_words:
        is_constant &= first_row != 0
    return [features.column_name(column) for column in np.flatnonzero(is_constant).tolist()]


def _varies(column: RawColumn, labelled: Array) -> bool:
    """Return whether the raw values differ, as they may although their encoding is constant."""
    values = column.values[labelled]
    return len(values) > 0 and not np.array_equal(values[1:], values[:-1], equal_nan=True)


def _id_columns(features: FeatureMatrix, graph: Graph) -> list[int]:
    """Return the columns of distinct integers that count the rows or equal the node ids."""
    matrix = features.matrix
    if graph.nodes < _MIN_ID_ROWS:
        return []
    non_zeros = np.bincount(matrix[:_MIN_ID_ROWS].nonzero()[1])

    def is_id(column: int, rows: slice) -> bool:
        values = dense(matrices.take(matrix, rows, slice(column, column + 1)))[:, 0]
        if (values % 1).any() or len(distinct_values(values)) < len(values):
            return False
        if len(values) < graph.nodes or np.ptp(values) < _MAX_ID_RANGE * graph.nodes:
            return True
        return isinstance(graph.ids, np.ndarray) and np.allclose(values, graph.ids)

    candidates = np.flatnonzero(non_zeros >= _MIN_ID_ROWS - 1).tolist()
    stages = slice(_MIN_ID_ROWS), slice(None)  # the first rows rule out most columns
    return [column for column in candidates if all(is_id(column, rows) for rows in stages)]
