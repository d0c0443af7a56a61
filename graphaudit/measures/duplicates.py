"""Find feature rows that are equal or nearly equal, and too similar to be so by chance.

Equal rows share a hash. Near duplicates are found by sorting 64-bit SimHash signatures (Charikar
2002) under several bit rotations, so the cost is that of a few sorts.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphaudit.kernels import bits, matrices, parallel
from graphaudit.kernels.arrays import dense, without_empty_columns
from graphaudit.kernels.hashing import column_keys, position_keys, row_keys
from graphaudit.kernels.runs import distinct_pairs, distinct_values
from graphaudit.kernels.types import Array, Matrix

_SIGNIFICANCE = 0.002  # the probability that any unrelated row is as similar
_NEAR_RATIO = 0.08  # a duplicate's squared distance, relative to that of the nearest unrelated rows
_COMMON_COUNT = 20  # one or two rows that occur more often than this are default values
_ATTRIBUTE_GROUP_SIZE = 3.5  # if most rows repeat more often, they describe a shared attribute
_ROTATION_BITS, _MAX_HAMMING_DISTANCE = 8, 10
_REFERENCE_ROWS, _NEIGHBOURS = 512, 10  # the sample and the k of the nearest-neighbour distances
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 4000, 48  # for the columns' distributions
_MIN_CONTINUOUS_VALUES = 20  # a column with fewer distinct values is discrete
_BLOCK_CELLS = 1 << 22


def duplicate_groups(matrix: Matrix) -> Array:
    """Return each row's group of duplicates, or -1 for a row without a duplicate."""
    is_wide = matrix.shape[1] > _SAMPLE_COLUMNS
    if is_wide and (stored := matrices.as_sparse(matrix, 0.25)) is not None:
        matrix = without_empty_columns(stored)
    column_ranks = _column_ranks(matrix)
    row_hashes = row_keys(matrix, position_keys(len(column_ranks))[column_ranks])
    _, first_rows, distinct_row, sizes = np.unique(
        row_hashes, return_index=True, return_inverse=True, return_counts=True
    )
    repeated = sizes[sizes > 1]
    if np.count_nonzero(sizes > _COMMON_COUNT) < 3:
        repeated = repeated[repeated <= _COMMON_COUNT]
    if repeated.sum() > len(distinct_row) / 2 and repeated.mean() > _ATTRIBUTE_GROUP_SIZE:
        return np.full(len(distinct_row), -1)
    is_usable = sizes <= repeated.max(initial=1)
    equal = np.flatnonzero((sizes > 1) & is_usable)
    near = _near_pairs(matrix, first_rows, column_ranks)
    first, second = (np.append(equal, side) for side in near)
    known_similar = sizes[first] + sizes[second] * (first != second)
    sample_rows = distinct_row.argsort()[:: -(-len(distinct_row) // _SAMPLE_ROWS)]
    sample_columns = column_ranks.argsort()[:: -(-len(column_ranks) // _SAMPLE_COLUMNS)]
    chances = _log_chance(
        matrix, first_rows[first], first_rows[second], known_similar, sample_rows, sample_columns
    )
    is_unlikely = chances < np.log(_SIGNIFICANCE / len(distinct_row))
    is_kept = is_unlikely & is_usable[first] & is_usable[second]
    first, second = first[is_kept], second[is_kept]
    pairs = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(len(sizes),) * 2)
    groups = connected_components(pairs, directed=False)[1]
    is_duplicate = np.zeros(len(sizes), bool)
    is_duplicate[first] = is_duplicate[second] = True
    return np.where(is_duplicate, groups, -1)[distinct_row]


def _column_ranks(matrix: Matrix) -> Array:
    """Number the columns by their content, so that no sample or projection follows their order."""
    keys = column_keys(matrix, np.zeros(matrix.shape[0], np.uint64))
    if len(distinct_values(keys)) < len(keys):  # equally common words differ in their rows
        keys = column_keys(matrix, row_keys(matrix, keys))
    return keys.argsort(kind="stable").argsort()


def _squared_norms(rows: Matrix) -> Array:
    return np.asarray((rows * rows).sum(axis=1), np.float64)


def _near_pairs(matrix: Matrix, rows: Array, column_ranks: Array) -> tuple[Array, Array]:
    """Return the pairs of near duplicates among the distinct `rows`, as positions in `rows`."""
    if len(rows) < 4 * _NEIGHBOURS:
        return rows[:0], rows[:0]
    random = np.random.default_rng(0)
    references = matrices.take(
        matrix, random.choice(rows, min(_REFERENCE_ROWS, len(rows)), replace=False)
    )
    centre, scale = references.mean(axis=0), np.ones(matrix.shape[1], np.float32)
    if isinstance(references, np.ndarray):
        scale /= np.where((spread := references.std(axis=0, dtype=np.float64)) > 0, spread, 1)

    def scaled(part: Matrix) -> Matrix:
        return (part - centre) * scale if isinstance(part, np.ndarray) else part

    scaled_references = scaled(references).astype(np.float64)

    def neighbour_distances(part: Matrix) -> Array:
        """Return squared distances to the nearest references, skipping self and one duplicate."""
        block_rows = scaled(part).astype(np.float64)
        products: Any = block_rows @ scaled_references.T
        norms = _squared_norms(block_rows)[:, None] + _squared_norms(scaled_references)
        distances = norms - 2 * dense(products)
        return np.sort(distances, axis=1)[:, 2 : 2 + _NEIGHBOURS].clip(1e-30)

    # With a low intrinsic dimension, some rows are near by chance (Levina and Bickel 2004).
    reference_distances = neighbour_distances(references)
    dimensions = 1.4 / (np.log(reference_distances[:, -1:] / reference_distances).mean() + 1e-9)
    within = len(rows) * _NEIGHBOURS / references.shape[0]
    max_ratio = min(_NEAR_RATIO, (_SIGNIFICANCE / within) ** (2 / dimensions))
    first, second = _candidate_pairs(_simhash(matrix, centre, scale, random, column_ranks)[rows])

    def is_near(block: slice) -> Array:
        left, right = (matrices.take(matrix, rows[side[block]]) for side in (first, second))
        distances = _squared_norms(scaled(left) - scaled(right))
        close = distances <= max_ratio * np.quantile(reference_distances[:, -1], 0.9)
        close[close] = distances[close] <= max_ratio * neighbour_distances(left[close])[:, -1]
        return close

    size = _BLOCK_CELLS // (_REFERENCE_ROWS + matrix.size // matrix.shape[0])
    kept = np.concatenate(list(map(is_near, parallel.blocks(len(first), size) or [slice(0)])))
    return first[kept], second[kept]


def _simhash(
    matrix: Matrix, centre: Array, scale: Array, random: np.random.Generator, column_ranks: Array
) -> Array:
    """Return each row's SimHash: the signs of 64 random projections, packed in one integer."""
    directions = random.standard_normal((matrix.shape[1], 64), np.float32)[column_ranks]
    directions *= scale[:, None]

    middle = centre @ directions

    def signs(rows: Matrix) -> Array:
        return bits.packed(rows @ directions > middle)[:, 0]

    return np.concatenate(list(matrices.map_row_blocks(signs, matrix)))


def _candidate_pairs(hashes: Array) -> tuple[Array, Array]:
    """Return the pairs of rows whose hashes are similar and adjacent in some rotated order."""

    def adjacent_pairs(rotation: int) -> Array:
        order = (hashes << np.uint64(rotation) | hashes >> np.uint64(-rotation % 64)).argsort()
        ordered = hashes[order]
        distances = np.bitwise_count(ordered[1:] ^ ordered[:-1])
        close = np.flatnonzero(distances <= _MAX_HAMMING_DISTANCE)
        return np.sort([order[close], order[close + 1]], axis=0)

    pairs = parallel.ordered_map(adjacent_pairs, range(0, 64, _ROTATION_BITS))
    return distinct_pairs(*np.hstack(list(pairs)))


def _log_chance(
    matrix: Matrix,
    first: Array,
    second: Array,
    known_similar: Array,
    sample_rows: Array,
    sample_columns: Array,
) -> Array:
    """Return the log probability that an unrelated row is as similar to `first` as `second` is.

    `known_similar` counts the rows that are known to be. Columns count as independent, except
    that correlated numbers count as fewer columns, and categories by their joint frequency.
    """
    count = matrix.shape[0]
    if not isinstance(matrix, np.ndarray):
        column_counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
        pair, column = (matrix[first] * matrix[second]).nonzero()
        shares = ((column_counts[column] - known_similar[pair]).clip(0) + 0.5) / count
        return np.bincount(pair, np.log(shares), len(first))

    def cells(rows: Array) -> Array:
        blocks = parallel.blocks(len(rows), _BLOCK_CELLS // matrix.shape[1] + 1) or [slice(0)]
        return np.vstack(
            [matrices.take(matrix, rows[block])[:, sample_columns] for block in blocks]
        )

    unsorted, first_values, second_values = cells(sample_rows), cells(first), cells(second)
    sample = np.sort(unsorted, axis=0)
    is_continuous = np.count_nonzero(np.diff(sample, axis=0), axis=0) >= _MIN_CONTINUOUS_VALUES
    spread, differences = sample.std(axis=0) + 1e-30, np.abs(first_values - second_values)
    reach = (differences / spread * is_continuous).max(axis=1)
    continuous, discrete = np.zeros(len(first)), np.zeros(len(first))
    for index, column in enumerate(sample.T):
        margin = reach * spread[index] if is_continuous[index] else differences[:, index]
        low, high = first_values[:, index] - margin, first_values[:, index] + margin
        inside = column.searchsorted(high, "right") - column.searchsorted(low)
        total = continuous if is_continuous[index] else discrete
        unrelated = (inside - known_similar * len(sample) / count).clip(0)
        total += np.log((unrelated + 0.5) / len(sample))
    if len(first) and not is_continuous.all():
        others = _count_equal_rows(matrix, sample_columns[~is_continuous])[first] - known_similar
        is_common = others > 0
        discrete[is_common] = np.maximum(discrete[is_common], np.log(others[is_common] / count))
    return discrete + continuous * _independent_share(unsorted[:, is_continuous])


def _count_equal_rows(matrix: Array, columns: Array) -> Array:
    """Return for each row how many rows equal it in these columns."""
    keys = position_keys(len(columns))
    blocks = matrices.map_row_blocks(lambda rows: rows[:, columns], matrix)
    hashes = np.concatenate([row_keys(block, keys) for block in blocks])
    _, groups, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    return sizes[groups]


def _independent_share(columns: Array) -> float:
    """Return the effective number of columns (the participation ratio) as a share of all."""
    if columns.shape[1] < 2:
        return 1.0
    ranks = np.column_stack([np.sort(column).searchsorted(column) for column in columns.T])
    return float(columns.shape[1] / np.square(np.corrcoef(ranks, rowvar=False)).sum())
