"""Reading a dataset's features, imputing missing values, and putting the rows in node order."""

from collections.abc import Sequence
from typing import Any, assert_never

import numpy as np
from msgspec import structs

from graphaudit import budget, footprint
from graphaudit.build.joining import Join
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.hashing import text_hashes
from graphaudit.kernels.types import Array, Ids, Matrix
from graphaudit.model.features import FeatureMatrix, Features
from graphaudit.model.side_tables import (
    FeatureColumns,
    FeatureRows,
    ReadableFeatures,
    StoredMatrix,
    UnreadableFeatures,
)

_MEDIAN_ROWS = 10_000  # a sample of this size has its median within about one percentile


class JoinedFeatures(Features, frozen=True, eq=False):
    """A dataset's features, and the join that puts their rows in node order."""

    source: ReadableFeatures
    join: Join

    def read(self) -> FeatureMatrix:
        return _join_features(read_features(self.source), self.join)


def read_features(source: ReadableFeatures) -> FeatureRows:
    """Return the features in the order of their own rows."""
    match source:
        case FeatureRows():
            return source
        case StoredMatrix():
            return FeatureRows(source.name, None, source.read())
        case FeatureColumns():
            from graphaudit.build.encoding import encode

            return encode(source)
        case UnreadableFeatures():
            raise source.error
        case _:
            assert_never(source)


def _join_features(rows: FeatureRows, join: Join) -> FeatureMatrix:
    """Return the features as 32-bit floats in node order. A node without a row is imputed."""
    row_nodes = join.nodes(rows.name, rows.ids)
    matrix = _checked_matrix(rows, join)
    if arrays.is_numpy(matrix) and matrix.dtype != np.float32:
        matrix = matrices.select_rows(matrix, np.arange(len(matrix)))  # converts block by block
    features = _with_finite_values(rows, matrix.astype(np.float32, copy=False))
    matrix, raw = features.matrix, rows.raw
    if not np.array_equal(row_nodes, np.arange(len(join.ids))):
        first_rows = join.first_rows(row_nodes)
        if rows.ids is not None:
            _refuse_conflicting_rows(rows.name, matrix, row_nodes, first_rows, join)
        filler = _imputed_row(features, first_rows, join.ids)
        matrix, raw = matrices.select_rows(matrix, first_rows, filler=filler), raw.take(first_rows)
        features = structs.replace(features, lacks_row=first_rows < 0)
    infinite = (*features.infinite, *(column.name for column in raw.columns if column.has_infinity))
    return structs.replace(
        features,
        matrix=matrix,
        raw=raw,
        infinite=tuple(dict.fromkeys(infinite)),
        allows_infinity=rows.encoded_from is not None and rows.encoded_from.is_default,
    )


def _imputed_row(features: FeatureMatrix, first_rows: Array, ids: Ids) -> Array | None:
    """Return the row for nodes that lack one: the medians, with every missing indicator set."""
    nodes = np.flatnonzero(first_rows >= 0)
    if len(nodes) in (0, len(first_rows)):
        return None
    if len(nodes) > _MEDIAN_ROWS:
        nodes = nodes[text_hashes(arrays.take(ids, nodes)).argsort()[:_MEDIAN_ROWS]]
    sample = matrices.take(features.matrix, np.sort(first_rows[nodes]))
    row = np.zeros(sample.shape[1], np.float32)
    # The median of any other column is 0.
    filled = np.flatnonzero(2 * (sample != 0).sum(axis=0) >= len(nodes))
    row[filled] = np.median(arrays.dense(sample[:, filled]), axis=0)
    row[features.width :] = 1
    return row


def _checked_matrix(rows: FeatureRows, join: Join) -> Matrix:
    """Return the matrix in two dimensions, and refuse it unless it has numbers for every row."""
    from scipy import sparse

    matrix: Matrix = rows.matrix
    if not arrays.is_numpy(matrix):
        matrix = sparse.csr_array(matrix)
    elif matrix.ndim == 1:
        matrix = matrix[:, None]
    row_count = len(join.label_nodes if rows.ids is None else rows.ids)
    has_shape = matrix.ndim == 2 and matrix.shape[0] == row_count and matrix.shape[1] > 0
    if not has_shape or matrix.dtype.kind not in "biuf":
        owner = join.labels_name if rows.ids is None else f"the id array of {rows.name}"
        raise InputError(
            f"The features have shape {matrix.shape} and type {matrix.dtype}, and {owner} "
            f"has {row_count:,} rows.",
            "give one row of numbers for each id, or for each label row in the same order",
        )
    return matrix


def _refuse_conflicting_rows(
    name: str, matrix: Matrix, row_nodes: Array, first_rows: Array, join: Join
) -> None:
    """Raise an error if a node has several rows of features, and they differ."""
    from scipy import sparse

    rows = np.flatnonzero(row_nodes >= 0)
    repeats = rows[first_rows[row_nodes[rows]] != rows]
    if not len(repeats):
        return
    nodes = row_nodes[repeats]
    differences = matrices.take(matrix, repeats) - matrices.take(matrix, first_rows[nodes])
    conflict = arrays.first_true(np.diff(sparse.csr_array(differences).indptr) > 0)
    if conflict is not None:
        raise InputError(
            f"{name} gives node {quoted(join.ids[int(nodes[conflict])])} two different rows of "
            "features.",
            "keep one row for each node",
        )


def _with_finite_values(rows: FeatureRows, matrix: Any) -> FeatureMatrix:
    """Impute the missing values. Infinity counts as missing, and its columns are recorded."""
    is_dense = arrays.is_numpy(matrix)
    values = matrix if is_dense else matrix.data
    has_names = rows.table is not None and rows.table.has_header
    features = FeatureMatrix(matrix, rows.sources, has_names=has_names)
    if all(matrices.map_row_blocks(lambda block: np.isfinite(block).all(), values)):
        return features
    budget.claim(footprint.imputation(values.nbytes), f"Imputing the missing values of {rows.name}")
    sources = tuple(map(features.column_name, range(matrix.shape[1])))
    infinite = []
    if (is_infinite := np.isinf(values)).any():
        columns = is_infinite.nonzero()[1] if is_dense else matrix.indices[is_infinite]
        infinite, matrix = [sources[column] for column in np.unique(columns)], matrix.copy()
        (matrix if is_dense else matrix.data)[is_infinite] = np.nan
    matrix, indicated = _impute(matrix, sources)
    return FeatureMatrix(
        matrix,
        (*sources, *indicated),
        indicator_count=len(indicated),
        infinite=tuple(dict.fromkeys(infinite)),
        has_names=has_names,
    )


def _impute(matrix: Matrix, sources: Sequence[str]) -> tuple[Matrix, list[str]]:
    """Replace NaN with its column's median, and append a missing indicator for each source.

    Only the sources that had a missing value get an indicator. Their names are returned too.
    """
    from scipy import sparse

    if arrays.is_numpy(matrix):
        incomplete = np.flatnonzero(np.isnan(matrix).any(axis=0))
    else:
        incomplete = np.unique(matrix.indices[np.isnan(matrix.data)])
    medians = np.zeros(matrix.shape[1], np.float32)
    missing_rows: dict[str, Array] = {}
    by_column: Any = matrix if arrays.is_numpy(matrix) else matrix.tocsc()
    for column in incomplete.tolist():
        values = arrays.dense(by_column[:, [column]])[:, 0]
        is_missing = np.isnan(values)
        medians[column] = 0 if is_missing.all() else np.median(values[~is_missing])
        missing_rows[sources[column]] = missing_rows.get(sources[column], False) | is_missing
    indicators = np.column_stack(list(missing_rows.values())).astype(np.float32)
    if arrays.is_numpy(matrix):
        imputed = np.where(np.isnan(matrix), medians, matrix)
        return np.hstack([imputed, indicators]), list(missing_rows)
    matrix = matrix.copy()
    matrix.data = np.where(np.isnan(matrix.data), medians[matrix.indices], matrix.data)
    return sparse.hstack([matrix, sparse.csr_array(indicators)], format="csr"), list(missing_rows)
