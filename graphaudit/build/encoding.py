"""Reading the feature columns of a table, and encoding them as one matrix of 32-bit floats.

Numbers and booleans stay as they are, dates become days since 1970, categories are one-hot
encoded, free text becomes hashed TF-IDF, and a column of lists becomes several columns. Of an
identifier, such as an e-mail address, only its absence is encoded.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Struct
from scipy import sparse

from graphaudit import budget, footprint
from graphaudit.build import raw_columns
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import text_hashes
from graphaudit.kernels.types import Array, Column, Matrix
from graphaudit.kernels.words import word_counts
from graphaudit.model.columns import RawColumn, RawColumns
from graphaudit.model.side_tables import FeatureColumns, FeatureRows
from graphaudit.readers.text_columns import parse_lists

# These limits are judgements.
_MAX_CATEGORIES = 100  # one-hot columns for one feature, including the one that pools rare values
_MAX_TIED_CATEGORIES = 250  # the same, if the last places are shared by equally frequent values
_MIN_CATEGORY_ROWS = 5  # among too many categories, a rarer one is pooled in any case
_MAX_DENSE_WIDTH = 256  # with more one-hot columns than this, the matrix is sparse
_MAX_POSITION = 1 << 24  # a larger number in a list is not taken as a column's position
_MAX_GUESSED_POSITION = 1 << 16  # the same, in a column that the user did not name
_MIN_DISTINCT_POSITIONS = 0.8  # positions hardly repeat within a list, whereas counts do
_HASH_BUCKETS = 1024  # the most columns for one column of free text
_MIN_WORD_ROWS = 2  # a word in only one row says nothing about any other
_MIN_DISTINCT_AFTER_CAST = 0.9  # if a smaller share of numbers stays distinct, they are centred

_SECONDS_PER_DAY = 86400
_BLOCK_ROWS = 4096  # are assembled at a time, so that they stay in the CPU's cache


class _Encoded(Struct, frozen=True, eq=False):
    """One of the user's columns, with its part of the matrix."""

    block: Matrix
    raw: RawColumn | None = None  # None for vectors and for lists of words or positions
    unexamined: str = ""  # why its content could not be examined, if so


def encode(features: FeatureColumns) -> FeatureRows:
    """Read the columns and return their encoding, with NaN for each missing number."""
    table = features.table
    parts, unexamined = _read_columns(features), {}
    ids = None if features.id is None else arrays.concatenate(parts[features.id])
    columns = features.columns

    def encode_column(column: int) -> _Encoded:
        # Popping frees the cells of each column as soon as it is encoded.
        values = arrays.to_arrow(arrays.concatenate(parts.pop(column)))
        return _encode_column(features, column, values)

    texts = (parts[column] for column in columns if arrays.is_text(parts[column][0]))
    text_bytes = [sum(part.nbytes for part in text) for text in texts]
    size = footprint.raw_columns(table.rows, len(columns), text_bytes)
    budget.claim(size, f"Reading {table.name}")
    blocks, sources, raw = [], list[str](), []
    for column, encoded in zip(columns, parallel.ordered_map(encode_column, columns), strict=True):
        name = table.column_name(column)
        blocks.append(encoded.block)
        sources += [name] * encoded.block.shape[1]
        if encoded.raw is not None:
            raw.append(encoded.raw)
        if encoded.unexamined:
            unexamined[name] = encoded.unexamined
    arrays.release_memory()
    matrix = _stack_columns(table.name, blocks)
    profiled = RawColumns(tuple(raw), unexamined)
    return FeatureRows(table.name, ids, matrix, tuple(sources), encoded_from=features, raw=profiled)


def _read_columns(features: FeatureColumns) -> dict[int, list[Column]]:
    """Return the parts of the id column and each feature column."""
    table = features.table
    id_columns = [] if features.id is None else [features.id]
    wanted = list(dict.fromkeys([*id_columns, *features.columns]))
    batches = [batch for batch in table.gather(wanted, copies=2) if len(batch[0])]
    if not batches:
        raise InputError(f"{table.name} holds no features.", "give a row for each node")
    return {column: [batch[index] for batch in batches] for index, column in enumerate(wanted)}


def _encode_column(features: FeatureColumns, column: int, values: Any) -> _Encoded:
    name = features.table.column_name(column)
    if column in features.declared_categories:
        return _encode_raw(raw_columns.strings(name, values, "category"))
    if column in features.declared_texts:
        return _encode_raw(raw_columns.strings(name, values, "text"))
    lists = parse_lists(values) if arrays.is_text(values) else values
    if lists is not None and hasattr(lists, "value_lengths") and not pa.types.is_map(lists.type):
        location = f"Column {quoted(name)} of {features.table.name}"
        is_named = not features.is_default
        if (block := _encode_lists(location, lists, is_named)) is not None:
            return _Encoded(block)
        if is_named:
            raise InputError(
                f"{location} has lists that differ in length, and are not the positions of ones.",
                "give every node as many numbers",
            )
        if not pa.types.is_nested(lists.type.value_type):
            lengths = raw_columns.profile(name, lists.value_lengths())
            return _encode_raw(lengths, "it holds uneven lists, so only their lengths were used")
    if raw_columns.is_binary_data(values):
        reason = "it holds binary data, so its cells were only compared with each other"
        return _encode_raw(raw_columns.profile(name, values), reason)
    return _encode_raw(raw_columns.profile(name, values))


def _encode_raw(column: RawColumn, unexamined: str = "") -> _Encoded:
    block: Matrix
    if column.is_identifier:
        block = column.is_missing.astype(np.float32)[:, None]
    elif column.kind == "text":
        block = _hashed_tf_idf(column)
    elif column.kind == "category":
        block = _one_hot(column, np.arange(len(column.values)), len(column.values))
    else:
        unit = _SECONDS_PER_DAY if column.kind == "date" else 1
        block = _to_float32(column.values / unit)[:, None]
    return _Encoded(block, column, unexamined)


def _to_float32(numbers: Array) -> Array:
    """Cast numbers, and subtract a middle one first if the cast would merge many of them."""
    with np.errstate(over="ignore"):
        cast = numbers.astype(np.float32)
        if np.array_equal(cast, numbers, equal_nan=True):
            return cast
        distinct = np.unique(numbers[np.isfinite(cast)])

        def count_after_cast(centre: float) -> int:
            return 1 + int(np.count_nonzero(np.diff((distinct - centre).astype(np.float32))))

        if (remaining := count_after_cast(0)) >= _MIN_DISTINCT_AFTER_CAST * len(distinct):
            return cast
        centre = distinct[len(distinct) // 2]
        return (
            (numbers - centre).astype(np.float32) if count_after_cast(centre) > remaining else cast
        )


def _one_hot(column: RawColumn, rows: Array, row_count: int) -> Matrix:
    """Return a matrix with a one in row `rows[i]` for the category `column.values[i]`.

    The most frequent category comes first, and a missing one counts as a category. If there are too
    many, the rare ones share a last column.
    """
    codes = column.values + 1  # the missing code becomes 0
    counts = np.bincount(codes, minlength=1)
    order = np.argsort(-counts, kind="stable")
    kept = _count_unpooled(counts[order][: np.count_nonzero(counts)])
    columns = np.minimum(arrays.inverse_permutation(order), kept)[codes]
    return _indicators(rows, columns, (row_count, int(columns.max(initial=0)) + 1))


def _count_unpooled(counts: Array) -> int:
    """Return how many categories get a column of their own, given their counts in falling order.

    Equally frequent categories are treated alike, so that their names decide nothing.
    """
    if len(counts) <= _MAX_CATEGORIES:
        return len(counts)
    threshold = max(counts[_MAX_CATEGORIES - 2], _MIN_CATEGORY_ROWS)
    with_ties = int(np.count_nonzero(counts >= threshold))
    return with_ties if with_ties < _MAX_TIED_CATEGORIES else int((counts > threshold).sum())


def _hashed_tf_idf(column: RawColumn) -> Matrix:
    """Return TF-IDF rows of unit length, with the words hashed into buckets.

    The weights are (1 + log tf) * (1 + log((1 + n) / (1 + df))), over the n rows that have a text.
    """
    assert column.categories is not None
    budget.claim(footprint.words(column.categories.nbytes), f"Reading {quoted(column.name)}")
    counts, words = word_counts(column.categories)
    rows_per_text = np.bincount(column.values[~column.is_missing], minlength=counts.shape[0])
    rows_per_word = (counts > 0).T @ rows_per_text
    kept = np.flatnonzero(rows_per_word >= _MIN_WORD_ROWS)
    idf = 1 + np.log((1 + rows_per_text.sum()) / (1 + rows_per_word[kept]))
    # Buckets without a word are left out.
    buckets, bucket_of_word = np.unique(
        text_hashes(words)[kept] % _HASH_BUCKETS, return_inverse=True
    )
    shape = len(words), max(len(buckets), 1)
    counts.data = 1 + np.log(counts.data)
    weights = counts @ sparse.csr_array((idf.astype(np.float32), (kept, bucket_of_word)), shape)
    norms = np.sqrt(weights.multiply(weights).sum(axis=1))
    weights.data /= np.repeat(norms, np.diff(weights.indptr))
    weights.resize((weights.shape[0] + 1, shape[1]))  # the missing code selects this empty row
    return weights[column.values].sorted_indices()


def _encode_lists(location: str, lists: Any, is_named: bool) -> Matrix | None:
    """Encode lists of words, vectors of one length, or lists of the positions of a row's ones."""
    lengths = arrays.list_lengths(lists)
    budget.claim(footprint.LIST_VALUE * int(lengths.sum()), location)
    values, rows = lists.flatten(), np.repeat(np.arange(len(lists)), lengths)
    if arrays.is_text(values):
        return _one_hot(raw_columns.strings(location, values, "category"), rows, len(lists))
    is_present = arrays.to_numpy(lists.is_valid())
    if len(values) and len(np.unique(lengths[is_present])) == 1:
        try:
            numbers = arrays.to_floats(values)
        except pa.ArrowException:
            return None
        vectors = np.full((len(lists), lengths.max()), np.nan, np.float32)
        vectors[is_present] = numbers.reshape(is_present.sum(), lengths.max())
        return vectors
    if pa.types.is_integer(values.type) and len(values) and not values.null_count:
        positions = arrays.to_numpy(values)
        limit = _MAX_POSITION if is_named else _MAX_GUESSED_POSITION
        if positions.min() >= 0 and positions.max() < limit:
            matrix = _indicators(rows, positions, (len(lists), int(positions.max()) + 1))
            if matrix.sum() > _MIN_DISTINCT_POSITIONS * len(positions):
                return matrix
    return None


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
