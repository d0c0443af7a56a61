"""Encoding the feature columns of a table as one matrix of 32-bit floats.

Numbers and booleans stay as they are, dates become days since 1970, categories are one-hot
encoded, and a column of lists becomes several columns.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute
from scipy import sparse

from graphaudit import budget, footprint
from graphaudit.build.raw_columns import profile
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.types import Array, Arrow, Matrix
from graphaudit.model.columns import RawColumns
from graphaudit.model.side_tables import FeatureColumns, FeatureRows, TextType
from graphaudit.readers.text_columns import PARSERS

# These limits are judgements.
_MAX_CATEGORIES = 100  # one-hot columns for one feature, including the one that pools rare values
_MAX_DENSE_WIDTH = 256  # with more one-hot columns than this, the matrix is sparse
_MAX_POSITION = 1 << 24  # a larger number in a list is not taken as a column's position
_MIN_DISTINCT_POSITIONS = 0.8  # positions hardly repeat within a list, whereas counts do

_SECONDS_PER_DAY = 86400
_BLOCK_ROWS = 4096  # are assembled at a time, so that they stay in the CPU's cache


def encode(features: FeatureColumns) -> FeatureRows:
    """Read the columns and return their encoding, with NaN for each missing number."""
    table, id_column = features.table, features.id
    wanted = list(features.columns)
    if id_column is not None and id_column not in wanted:
        wanted.insert(0, id_column)
    batches = [
        dict(zip(wanted, columns, strict=True))
        for columns in table.gather(wanted, copies=2)
        if len(columns[0])
    ]
    if not batches:
        raise InputError(f"{table.name} holds no features.", "give a row for each node")
    ids = None if id_column is None else arrays.concatenate([batch[id_column] for batch in batches])
    blocks, sources, categories = [], list[str](), {}
    raw = []
    for column in features.columns:
        name = table.column_name(column)
        # Popping frees the cells of each column as soon as it is encoded.
        values = arrays.to_arrow(arrays.concatenate([batch.pop(column) for batch in batches]))
        location = f"Column {quoted(name)} of {table.name}"
        if column in features.declared_categories:
            values = arrays.to_text(values)
        elif arrays.is_text(values):
            values = _parse(location, values, features.text_types.get(column, "number"))
        block, category_names = _encode_column(location, values)
        blocks.append(block)
        if not hasattr(values, "value_lengths"):
            raw.append(profile(name, values))
        sources += [name] * block.shape[1]
        if category_names:
            categories[name] = category_names
    arrays.release_memory()
    matrix = _stack_columns(table.name, blocks)
    return FeatureRows(
        table.name, ids, matrix, tuple(sources), categories, features, raw=RawColumns(tuple(raw))
    )


def _parse(location: str, texts: Arrow, text_type: TextType) -> Arrow:
    if text_type == "category":
        return compute.utf8_trim_whitespace(texts)
    if (values := PARSERS[text_type](texts)) is None:
        raise InputError(
            f"{location} has a cell that is not a {text_type}.",
            "correct the cell, or name the column with --category-cols",
        )
    return values


def _encode_column(location: str, values: Any) -> tuple[Matrix, list[str]]:
    """Return the matrix for one column, and the names of its categories if it has any."""
    dtype = values.type
    if hasattr(values, "value_lengths"):
        return _encode_lists(location, values), []
    if arrays.is_text(values):
        return _one_hot(values.fill_null(""), np.arange(len(values)), len(values))
    if pa.types.is_date(dtype) or pa.types.is_timestamp(dtype):
        seconds = values.cast(pa.timestamp("s"), safe=False).cast("int64")
        values = compute.divide(seconds.cast("float64", safe=False), _SECONDS_PER_DAY)
    elif pa.types.is_temporal(dtype) and not pa.types.is_interval(dtype):
        values = values.view(f"int{dtype.bit_width}")
    return _to_float32(location, values)[:, None], []


def _to_float32(location: str, values: Any) -> Array:
    try:
        numbers = values.cast("float64", safe=False)
    except pa.ArrowException as error:
        raise InputError(
            f"{location} holds {values.type}, which cannot be a feature.", "leave the column out"
        ) from error
    return arrays.to_numpy(numbers.fill_null(np.nan)).astype(np.float32)


def _one_hot(words: Arrow, rows: Array, row_count: int) -> tuple[Matrix, list[str]]:
    """Return a matrix with a one in row `rows[i]` for `words[i]`, and the names of its columns.

    The most frequent word comes first. If there are too many words, the rare ones share a last
    column, which has no name.
    """
    encoded = words.dictionary_encode(null_encoding="encode")
    codes = arrays.to_numpy(encoded.indices)
    alphabetical_rank = arrays.to_numpy(compute.rank(encoded.dictionary))
    counts = np.bincount(codes, minlength=len(alphabetical_rank))
    order = np.lexsort((alphabetical_rank, -counts))
    column_of_code = np.minimum(order.argsort(), _MAX_CATEGORIES - 1)
    named = order if len(order) <= _MAX_CATEGORIES else order[: _MAX_CATEGORIES - 1]
    shape = row_count, min(len(order), _MAX_CATEGORIES)
    return _indicators(rows, column_of_code[codes], shape), encoded.dictionary.take(named).tolist()


def _encode_lists(location: str, lists: Any) -> Matrix:
    """Encode lists of words, vectors of one length, or lists of the positions of a row's ones."""
    lengths = arrays.list_lengths(lists)
    budget.claim(footprint.LIST_VALUE * int(lengths.sum()), location)
    values, rows = lists.flatten(), np.repeat(np.arange(len(lists)), lengths)
    if arrays.is_text(values):
        return _one_hot(values.fill_null(""), rows, len(lists))[0]
    is_present = arrays.to_numpy(lists.is_valid())
    if len(np.unique(lengths[is_present])) == 1:
        vectors = np.full((len(lists), lengths.max()), np.nan, np.float32)
        vectors[is_present] = _to_float32(location, values).reshape(is_present.sum(), lengths.max())
        return vectors
    if pa.types.is_integer(values.type) and len(values) and not values.null_count:
        positions = arrays.to_numpy(values)
        if positions.min() >= 0 and positions.max() < _MAX_POSITION:
            matrix = _indicators(rows, positions, (len(lists), int(positions.max()) + 1))
            if matrix.sum() > _MIN_DISTINCT_POSITIONS * len(positions):
                return matrix
    raise InputError(
        f"{location} has lists that differ in length, and are not the positions of ones.",
        "give every node as many numbers",
    )


def _indicators(rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    """Return a sparse matrix with a one in each of these cells, even if it is listed twice."""
    matrix = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    matrix.data[:] = 1
    return matrix


def _stack_columns(name: str, blocks: list[Matrix]) -> Matrix:
    if sum(block.shape[1] for block in blocks if sparse.issparse(block)) > _MAX_DENSE_WIDTH:
        return sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr")
    row_count, width = blocks[0].shape[0], sum(block.shape[1] for block in blocks)
    budget.claim(footprint.dense_features(row_count, width), f"Reading {name}")
    matrix = np.empty((row_count, width), np.float32)

    def fill(rows: slice) -> None:
        np.concatenate([arrays.dense(block[rows]) for block in blocks], axis=1, out=matrix[rows])

    parallel.for_each(fill, parallel.blocks(row_count, _BLOCK_ROWS))
    return matrix
