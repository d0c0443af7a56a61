"""The numeric vectors that are aggregated, chosen from a user's columns without any label.

Their choice and order follow their content, so that no name or column order changes a model.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import Struct
from scipy import sparse

from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.hashing import float_bits, mixed, position_keys
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.attributes import EdgeAttributes, qualified_name
from graphaudit.model.columns import RawColumn
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.graph import Graph

# These bound the number of columns, and so the time that a model takes to fit them.
MAX_SOURCES = 64  # of one table
MAX_CATEGORIES = 8  # of one column
MAX_WEIGHTS = 4  # edge attributes of one relation that weight the neighbours' labels
COMPONENTS = 16  # that stand for a matrix of more than MAX_SOURCES columns
_MIN_CATEGORY_SHARE = 0.01  # a rarer category's share is 0 in nearly every neighbourhood
_MAX_NEGATIVE_SHARE = 0.05  # of a weight's rows, which allows for refunds and codes such as -1
_COMPONENT_SAMPLE = 5_000  # rows, which is ample for the leading components
_MIN_SINGULAR_RATIO = 1e-6  # of the largest singular value; a smaller one is rounding error
_LARGEST_FLOAT = float(np.finfo(np.float32).max)


class Source(Struct, frozen=True, eq=False):
    """A vector of finite 32-bit floats, with NaN where a value is missing."""

    name: str
    values: Array
    category: str | None = None  # if given, the values indicate this category


def as_float32(values: Array) -> Array:
    """Return numbers as 32-bit floats. Those beyond that type's range become its largest."""
    if values.dtype.kind == "f":
        values = values.clip(np.float32(-_LARGEST_FLOAT), np.float32(_LARGEST_FLOAT))
    return values.astype(np.float32)


def column_sources(columns: Iterable[RawColumn], row_keys: Array | None = None) -> list[Source]:
    """Return the numbers and dates among some columns, and indicators of frequent categories.

    Rows whose order is arbitrary need `row_keys`, which identify them in place of their positions.
    """
    return _most_varied((source for column in columns for source in _sources_of(column)), row_keys)


def weight_sources(attributes: EdgeAttributes) -> list[Source]:
    """Return the edge attributes that can serve as weights: numbers that are rarely negative."""
    columns = (
        column
        for column in attributes.columns
        if column.kind == "number"
        and np.sum(column.values < 0) <= _MAX_NEGATIVE_SHARE * np.sum(~column.is_missing)
    )
    candidates = column_sources(columns, attributes.keys)
    return [source for source in candidates if source.category is None][:MAX_WEIGHTS]


def unaggregated_attributes(graph: Graph) -> list[str]:
    """Return the attributes that vary and yet give no source, as TABLE.COL."""
    names = []
    for relation in (part.relation for part in graph.each_relation()):
        keys = relation.attributes.keys if relation.attributes else None
        for part, row_keys in ((relation.attributes, keys), (relation.shared_attributes, None)):
            if part is not None:
                used = {source.name for source in column_sources(part.columns, row_keys)}
                names += [
                    qualified_name(part.table, column.name)
                    for column in part.columns
                    if column.name not in used and len(np.unique(column.values)) > 1
                ]
    return list(dict.fromkeys(names))


def feature_sources(features: FeatureMatrix) -> list[Source]:
    """Return the sources of raw columns, and a stored matrix's columns or principal components."""
    sources, columns = column_sources(features.raw.columns), features.matrix_only_columns()
    if len(columns) > MAX_SOURCES:
        components = _principal_components(features.matrix, columns)
        return sources + [
            Source(f"component_{index + 1}", as_float32(values))
            for index, values in enumerate(components.T)
        ]
    if not columns:
        return sources
    block = np.vstack(
        list(matrices.map_row_blocks(lambda rows: arrays.dense(rows[:, columns]), features.matrix))
    )
    names = features.detailed_sources()
    return sources + _most_varied(
        Source(names[column], as_float32(values))
        for column, values in zip(columns, block.T, strict=True)
    )


def _sources_of(column: RawColumn) -> Iterable[Source]:
    present = column.values[~column.is_missing]
    if 0 < len(present) < len(column.values) and present.min() == present.max():
        # A flag that is either set or empty varies only in whether it is missing.
        yield Source(column.name, (~column.is_missing).astype(np.float32), column.show(present[0]))
    elif not column.has_codes:
        yield Source(column.name, as_float32(column.values))
    elif column.kind == "category":
        is_missing = column.is_missing
        counts = np.bincount(column.values[~is_missing])
        # Categories that tie for the last place are all left out, since only names could choose.
        excluded = np.sort(counts)[-MAX_CATEGORIES - 1] if len(counts) > MAX_CATEGORIES else 0
        is_frequent = (counts > excluded) & (counts >= _MIN_CATEGORY_SHARE * counts.sum())
        for code in np.flatnonzero(is_frequent):
            indicator = np.where(is_missing, np.float32(np.nan), column.values == code)
            yield Source(column.name, indicator, column.show(int(code)))


def _most_varied(sources: Iterable[Source], row_keys: Array | None = None) -> list[Source]:
    """Return up to MAX_SOURCES sources, with those first that most often differ from the median."""
    ranked: list[tuple[int, int, Source]] = []
    for source in sources:
        present = source.values[~np.isnan(source.values)]
        if len(present) and (varied := np.count_nonzero(present != _lower_median(present))):
            keys = position_keys(len(source.values)) if row_keys is None else row_keys
            content = mixed(mixed(keys.view(np.uint64)), float_bits(source.values)).sum()
            ranked.append((-int(varied), int(content), source))
            ranked = sorted(ranked, key=lambda entry: entry[:2])[:MAX_SOURCES]
    return [source for *_, source in ranked]


def _lower_median(values: Array) -> Any:
    middle = (len(values) - 1) // 2
    return np.partition(values, middle)[middle]


def _principal_components(matrix: Matrix, columns: list[int]) -> Array:
    """Project each row on the leading principal axes of a sample.

    Rows that are mostly zeros, such as word counts, are scaled to unit length. Otherwise each
    column is scaled to unit variance.
    """
    from scipy.sparse.linalg import aslinearoperator, svds

    def selected(rows: Any) -> Any:
        return (rows if len(columns) == rows.shape[1] else rows[:, columns]).astype(np.float64)

    def scaled(rows: Any) -> Any:
        if deviations is not None:
            return arrays.dense(rows) / np.where(deviations > 0, deviations, 1)
        rows = sparse.csr_array(rows)
        lengths = np.sqrt((rows * rows).sum(axis=1))
        return sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ rows

    nodes = matrix.shape[0]
    sample = selected(matrices.take(matrix, np.arange(0, nodes, -(-nodes // _COMPONENT_SAMPLE))))
    is_mostly_zero = 2 * (sample != 0).sum() < np.prod(sample.shape)
    deviations = None if is_mostly_zero else arrays.dense(sample).std(axis=0)
    sample = scaled(sample)
    if (sample.max(axis=0) - sample.min(axis=0)).sum() == 0:
        return np.empty((nodes, 0))
    mean = aslinearoperator(sample.mean(axis=0)[None])
    centred = aslinearoperator(sample) - aslinearoperator(np.ones((sample.shape[0], 1))) @ mean
    start = np.random.default_rng(0).normal(size=min(sample.shape))
    scores, lengths, axes = svds(centred, min(COMPONENTS, sample.shape[0] - 1), v0=start)
    is_real = lengths > _MIN_SINGULAR_RATIO * lengths.max()
    scores, axes = scores[:, is_real], axes[is_real]
    axes = (axes.T * np.where((scores**3).sum(axis=0) < 0, -1, 1))[:, ::-1]  # skewed to the right
    blocks = matrices.map_row_blocks(lambda rows: scaled(selected(rows)) @ axes, matrix)
    return np.vstack(list(blocks))
