"""Scaling, rank transforms and PCA of node features, all fitted without the test nodes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec import Struct, structs
from scipy import sparse

from graphaudit.kernels import matrices
from graphaudit.kernels.arrays import dense, without_empty_columns
from graphaudit.kernels.types import Array, Matrix, Sparse
from graphaudit.model.columns import RawColumns

MAX_NARROW_COLUMNS = 128  # features with more columns are "wide", and are reduced by PCA
MAX_SPARSE_DENSITY = 0.1  # wide features are held sparse if a smaller share of them is not 0
_MAX_RANKED_COLUMNS = 48  # up to this many columns also get a rank transform
_COMPONENTS, _POWER_ITERATIONS = 96, 3
# The numbers of rows from which scales, components and correlations are estimated.
_SCALER_ROWS, _PCA_ROWS, _CORRELATION_ROWS = 2000, 10_000, 100_000
# A column counts as a coordinate if it correlates this well with its neighbours' mean.
_MIN_COORDINATE_CORRELATION = 0.7
_MAX_COORDINATES = 10  # a k-d tree is slow in more dimensions
# Fewer categories than this are learnt well enough from their one-hot columns or their order.
_MIN_ENCODED_CATEGORIES = 10
_MIN_ROWS_PER_INTEGER = 4  # integers may be the codes of categories if they repeat this often
_MAX_WORD_SHARE = 0.5  # a column that is non-zero in more rows is a measurement, or a stop word
_MAX_DENSE_COUNTS = 20_000_000  # cells; a larger dense matrix is not copied to weight its words
_MEASUREMENT_WEIGHT = 0.3  # about the TF-IDF weight of a word in a short text
_MIN_MEASUREMENT_VALUES = 30  # a column of counts seldom has so many distinct values


class OwnFeatures(Struct, frozen=True, eq=False):
    """The forms in which models see a node's own features. A form that does not apply is None."""

    # These have a row for each sampled node.
    narrow: Array  # scaled, with long tails compressed, and reduced by PCA if wide
    standardised: Array | None  # not compressed, so a trend extrapolates past the training nodes
    ranks: Array | None
    # These have a row for every node.
    wide: Matrix | None  # every scaled column, if `narrow` holds only principal components
    coordinates: Array | None = None  # see `coordinate_ranks`
    tf_idf: Matrix | None = None  # for wide features that are mostly counts of words
    categories: tuple[Array, ...] = ()  # the codes in each column that is target-encoded
    # This has a row for each sampled node: the numbers that stand beside words in wide features.
    measurements: Array | None = None


def transform_features(
    features: Matrix,
    fit_nodes: Array,
    rows: Array,
    random: np.random.Generator,
    *,
    all_forms: bool,
    raw: RawColumns,
) -> tuple[OwnFeatures, Array]:
    """Return the own features of `rows`, and the narrow features of all nodes.

    The transforms are fitted on the first of `fit_nodes`, which should be shuffled. Without
    `all_forms`, only the narrow and the wide forms are made.
    """
    features, scaler_nodes = without_empty_columns(features), fit_nodes[:_SCALER_ROWS]
    standardised = ranks = None
    if all_forms and features.shape[1] <= _MAX_RANKED_COLUMNS:
        values, sample = (dense(matrices.take(features, nodes)) for nodes in (rows, scaler_nodes))
        ranks, deviations = _quantile_transform(values, sample), sample.std(axis=0)
        standardised = (values - sample.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    scaled = scale_features(features, scaler_nodes, np.arcsinh)
    if scaled.shape[1] <= MAX_NARROW_COLUMNS:
        narrow, wide = np.asarray(scaled), None
    else:
        narrow, wide = _principal_components(scaled, fit_nodes, random), scaled
    own = OwnFeatures(narrow[rows], standardised, ranks, wide)
    if all_forms and wide is None:
        categories = _category_codes(raw, _MIN_ENCODED_CATEGORIES)
        categories += _integer_codes(features, scaler_nodes)
        own = structs.replace(own, categories=categories)
    elif all_forms:
        # Trees see few of the one-hot columns of wide features, so every category is encoded.
        own = structs.replace(
            own,
            tf_idf=_tf_idf(features, scaled, fit_nodes[:_PCA_ROWS]),
            categories=_category_codes(raw, 2),
            measurements=_measurements(features, raw, scaler_nodes, rows),
        )
    return own, narrow


def _category_codes(raw: RawColumns, min_categories: int) -> tuple[Array, ...]:
    """Return the codes of the columns with enough categories. A missing value is one more."""
    columns = (column.values for column in raw.columns if column.kind == "category")
    return tuple(codes for codes in columns if len(np.unique(codes)) >= min_categories)


def _integer_codes(features: Matrix, sample_nodes: Array) -> tuple[Array, ...]:
    """Return the columns of repeated integers, which may stand for categories."""
    sample, codes = dense(matrices.take(features, sample_nodes)), []
    for column in np.flatnonzero((sample == sample.round()).all(axis=0)):
        distinct = len(np.unique(sample[:, column]))
        if _MIN_ENCODED_CATEGORIES <= distinct <= len(sample) / _MIN_ROWS_PER_INTEGER:
            values = dense(matrices.take(features, slice(None), slice(column, column + 1)))
            codes.append(values.ravel())
    return tuple(codes)


def _measurements(features: Any, raw: RawColumns, sample_nodes: Array, rows: Array) -> Array | None:
    """Return a table's numbers and dates, or a matrix's mostly non-zero columns of many values."""
    if numbers := [column.values for column in raw.columns if not column.has_codes]:
        # Ranks fit in 32 bits, whatever the numbers. A missing value ranks above all others.
        parts = ([values[nodes] for values in numbers] for nodes in (rows, sample_nodes))
        return _quantile_transform(*map(np.column_stack, parts))
    sample: Any = matrices.take(features, sample_nodes)
    columns = np.flatnonzero((sample != 0).sum(axis=0) > _MAX_WORD_SHARE * len(sample_nodes))
    steps = np.diff(np.sort(dense(sample[:, columns]), axis=0), axis=0)
    columns = columns[np.count_nonzero(steps, axis=0) >= _MIN_MEASUREMENT_VALUES]
    return dense(matrices.take(features, rows)[:, columns]) if len(columns) else None


def _tf_idf(features: Any, scaled: Any, fit_nodes: Array) -> Matrix | None:
    """Return rows of unit length with the weights log(1 + tf) * (1 + log((1 + n) / (1 + df))).

    Columns that cannot be counts of words follow in their `scaled` form, and
    shrunk. The result is None if most columns are such.
    """
    if not sparse.issparse(features) and features.size > _MAX_DENSE_COUNTS:
        return None
    sample = features[fit_nodes]
    frequencies = (sample != 0).sum(axis=0)
    is_word = (frequencies <= _MAX_WORD_SHARE * len(fit_nodes)) & ((sample < 0).sum(axis=0) == 0)
    words, others = np.flatnonzero(is_word), np.flatnonzero(~is_word)
    if len(words) < len(others):
        return None
    idf = 1 + np.log((1 + len(fit_nodes)) / (1 + frequencies[words]), dtype=np.float32)
    weights = sparse.csr_array(features[:, words], dtype=np.float32)
    weights.data = np.log1p(weights.data.clip(min=0)) * idf[weights.indices]
    lengths = np.sqrt(weights.multiply(weights).sum(axis=1))
    weights.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(weights.indptr))
    rest = sparse.csr_array(scaled[:, others]) / max(len(others), 1) ** 0.5
    return sparse.hstack([weights, rest * _MEASUREMENT_WEIGHT], format="csr", dtype=np.float32)


def scale_features(
    features: Any, train: Array, transform: Callable[[Array], Array] = np.asarray
) -> Matrix:
    """Scale each column by the rows `train`, and then apply `transform` to every value.

    Wide features that are mostly zeros come back sparse, so `transform` must keep 0 at 0.
    """
    centre, scale = _fit_scaler(matrices.take(features, train))
    is_wide = features.shape[1] > MAX_NARROW_COLUMNS
    if is_wide and (rows := matrices.as_sparse(features, MAX_SPARSE_DENSITY)) is not None:
        ones = sparse.csr_array(np.ones((features.shape[0], 1), np.float32))
        rows = rows.astype(np.float32, copy=False) - ones @ sparse.csr_array([centre])
        rows.data = transform(rows.data / scale[rows.indices])
        return rows
    scaled, start = np.empty(features.shape, np.float32), 0
    for block in matrices.map_row_blocks(
        lambda part: transform((dense(part) - centre) / scale), features
    ):
        scaled[start : start + len(block)] = block
        start += len(block)
    return scaled


def _fit_scaler(rows: Any) -> tuple[Array, Array]:
    """Return the centre and the scale of each column.

    Continuous columns are standardised. That would magnify rare words, so a column that is binary
    or mostly zeros is not centred. In wide features it is only shrunk to at most 1. In narrow
    features it may be an amount, and is divided by the median of its non-zero magnitudes.
    """
    non_zeros, ones = (rows != 0).sum(axis=0), (rows == 1).sum(axis=0)
    continuous = np.flatnonzero((2 * non_zeros > rows.shape[0]) & (non_zeros > ones))
    scale = np.maximum(dense(abs(rows).max(axis=0)), 1).astype(np.float32)
    if len(scale) <= MAX_NARROW_COLUMNS:
        for column in np.flatnonzero(non_zeros > ones):
            magnitudes = np.abs(dense(rows[:, [column]]))
            scale[column] = np.median(magnitudes[magnitudes > 0])
    centre, values = np.zeros_like(scale), dense(rows[:, continuous])
    centre[continuous] = values.mean(axis=0, dtype=np.float64)
    varies = values.min(axis=0) < values.max(axis=0)
    scale[continuous[varies]] = values[:, varies].std(axis=0, dtype=np.float64)
    return centre, scale


def _quantile_transform(values: Array, sample: Array) -> Array:
    """Return the share of each column's sample that lies below each value. Ties count half."""
    ranks = np.empty(values.shape, np.float32)
    for column, ordered in enumerate(np.sort(sample, axis=0).T):
        below = ordered.searchsorted(values[:, column])
        ranks[:, column] = below + ordered.searchsorted(values[:, column], "right")
    return ranks / (2 * len(sample))


def coordinate_ranks(
    own: OwnFeatures, narrow: Array, neighbour_means: list[Array], fit_nodes: Array
) -> Array | None:
    """Return all nodes' ranks in the few columns that hardly differ between neighbours, if any.

    The edges may have been built from such columns, as in a k-NN graph. A k-NN model of them needs
    no graph, so the graph gets no credit for what it predicts. `neighbour_means` has a block for
    each relation, with the rows of `own`.
    """
    if own.wide is not None:
        return None
    sample = slice(None, None, len(own.narrow) // _CORRELATION_ROWS + 1)
    values = own.narrow[sample] - own.narrow[sample].mean(axis=0)
    correlations = np.zeros(values.shape[1])
    for block in neighbour_means:
        means = block[sample] - block[sample].mean(axis=0)
        squares = np.einsum("ij,ij->j", values, values) * np.einsum("ij,ij->j", means, means)
        products = np.einsum("ij,ij->j", values, means)
        correlations = np.maximum(correlations, products / np.sqrt(squares + 1e-20))
    columns = np.flatnonzero(correlations > _MIN_COORDINATE_CORRELATION)
    if not 0 < len(columns) <= _MAX_COORDINATES:
        return None
    return _quantile_transform(narrow[:, columns], narrow[fit_nodes[:_PCA_ROWS]][:, columns])


def _principal_components(features: Matrix, fit_nodes: Array, random: np.random.Generator) -> Array:
    """Project features on their principal subspace, which is found by subspace iteration."""
    rows = features[fit_nodes[:_PCA_ROWS]]
    basis = random.standard_normal((features.shape[1], _COMPONENTS), np.float32)
    for _ in range(_POWER_ITERATIONS):
        projected = rows @ basis
        projected = (projected - projected.mean(axis=0)).astype(np.float64)
        basis = rows.T @ _orthonormalise(projected).astype(np.float32)
    return features @ _orthonormalise(basis.astype(np.float64)).astype(np.float32)


def _orthonormalise(columns: Array) -> Array:
    """Return an orthonormal basis of the columns' span, padded with columns of zeros."""
    values, vectors = np.linalg.eigh(columns.T @ columns)
    kept = values > 1e-10 * values[-1]
    return columns @ (vectors * kept / np.sqrt(np.where(kept, values, 1)))


def adjacency_features(rows: Sparse, train_rows: int) -> Sparse:
    """Turn rows of a row-normalised adjacency matrix into features, with a column per neighbour.

    Only the neighbours that both a training row and a held-out row have are kept.
    """
    parts = np.split(rows.indices, [rows.indptr[train_rows]])
    in_train, in_held_out = (np.bincount(part, minlength=rows.shape[1]) for part in parts)
    features = rows[:, np.flatnonzero(in_train * in_held_out)]
    features.data = np.sqrt(features.data)  # a row that sums to 1 then has length 1
    return features
