"""Rows of features that are equal or nearly so, and too unlikely to be so by chance.

Equal rows share a hash. Near ones are found by sorting 64 signs of random projections in several
orders (Charikar 2002), so that time is that of a few sorts.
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

_ODDS = 0.002  # that any other row is as alike by chance
_NEAR = 0.08  # a copy's squared distance, as a share of that to the row's nearest strangers
_COMMON = 20
_SHARED = 3.5  # if most rows stand more often, they describe something that nodes share, as a city
_TURN, _SIGNS_APART = 8, 10  # in bits
_REFERENCES, _STRANGERS = 512, 10
_SAMPLE, _COLUMNS, _FEW_VALUES, _CELLS = 4000, 48, 20, 1 << 22


def groups_of_copies(matrix: Matrix) -> Array:
    """For each row its group, or -1."""
    if matrix.shape[1] > _COLUMNS and (stored := matrices.as_sparse(matrix, 0.25)) is not None:
        matrix = without_empty_columns(stored)
    column_ranks = _column_ranks(matrix)
    row_hashes = row_keys(matrix, position_keys(len(column_ranks))[column_ranks])
    _, firsts, kind, sizes = np.unique(
        row_hashes, return_index=True, return_inverse=True, return_counts=True
    )
    repeated = sizes[sizes > 1]
    if np.count_nonzero(sizes > _COMMON) < 3:  # one or two such rows are defaults
        repeated = repeated[repeated <= _COMMON]
    if repeated.sum() > len(kind) / 2 and repeated.mean() > _SHARED:
        return np.full(len(kind), -1)
    is_usable = sizes <= repeated.max(initial=1)
    equal = np.flatnonzero((sizes > 1) & is_usable)
    one, other = (np.append(equal, near) for near in _near_pairs(matrix, firsts, column_ranks))
    alike = sizes[one] + sizes[other] * (one != other)
    sample_rows = kind.argsort()[:: -(-len(kind) // _SAMPLE)]
    sample_columns = column_ranks.argsort()[:: -(-len(column_ranks) // _COLUMNS)]
    chances = _log_chance(matrix, firsts[one], firsts[other], alike, sample_rows, sample_columns)
    unlikely = chances < np.log(_ODDS / len(kind))
    one, other = (ends[unlikely & is_usable[one] & is_usable[other]] for ends in (one, other))
    pairs = sparse.coo_array((np.ones(len(one)), (one, other)), shape=(len(sizes),) * 2)
    groups, is_copy = connected_components(pairs, directed=False)[1], np.zeros(len(sizes), bool)
    is_copy[one] = is_copy[other] = True
    return np.where(is_copy, groups, -1)[kind]


def _column_ranks(matrix: Matrix) -> Array:
    """Number the columns by their content, so that no sample or projection follows their order."""
    keys = column_keys(matrix, np.zeros(matrix.shape[0], np.uint64))
    if len(distinct_values(keys)) < len(keys):  # equally common words differ in their rows
        keys = column_keys(matrix, row_keys(matrix, keys))
    return keys.argsort(kind="stable").argsort()


def _squares(rows: Matrix) -> Array:
    return np.asarray((rows * rows).sum(axis=1), np.float64)


def _near_pairs(matrix: Matrix, rows: Array, column_ranks: Array) -> tuple[Array, Array]:
    """Among some distinct rows, as positions in them."""
    if len(rows) < 4 * _STRANGERS:
        return rows[:0], rows[:0]
    random = np.random.default_rng(0)
    references = matrices.take(
        matrix, random.choice(rows, min(_REFERENCES, len(rows)), replace=False)
    )
    centre, scale = references.mean(axis=0), np.ones(matrix.shape[1], np.float32)
    if isinstance(references, np.ndarray):
        scale /= np.where((spread := references.std(axis=0)) > 0, spread, 1)

    def scaled(part: Matrix) -> Matrix:
        return (part - centre) * scale if isinstance(part, np.ndarray) else part

    theirs = scaled(references).astype(np.float64)

    def to_strangers(part: Matrix) -> Array:
        """Squared distances to the nearest references, but for the row itself and a copy."""
        ours = scaled(part).astype(np.float64)
        products: Any = ours @ theirs.T
        found = _squares(ours)[:, None] + _squares(theirs) - 2 * dense(products)
        return np.sort(found, axis=1)[:, 2 : 2 + _STRANGERS].clip(1e-30)

    # Where rows fill few dimensions, some are near by chance (Levina and Bickel 2004).
    usual = to_strangers(references)
    dimensions = 1.4 / (np.log(usual[:, -1:] / usual).mean() + 1e-9)
    within = len(rows) * _STRANGERS / references.shape[0]
    near = min(_NEAR, (_ODDS / within) ** (2 / dimensions))
    one, other = _candidates(_signs(matrix, centre, scale, random, column_ranks)[rows])

    def is_near(block: slice) -> Array:
        ours, others = (matrices.take(matrix, rows[ends[block]]) for ends in (one, other))
        apart = _squares(scaled(ours) - scaled(others))
        found = apart <= near * np.quantile(usual[:, -1], 0.9)
        found[found] = apart[found] <= near * to_strangers(ours[found])[:, -1]
        return found

    size = _CELLS // (_REFERENCES + matrix.size // matrix.shape[0])
    kept = np.concatenate(list(map(is_near, parallel.blocks(len(one), size) or [slice(0)])))
    return one[kept], other[kept]


def _signs(
    matrix: Matrix, centre: Array, scale: Array, random: np.random.Generator, column_ranks: Array
) -> Array:
    directions = random.standard_normal((matrix.shape[1], 64), np.float32)[column_ranks]
    directions *= scale[:, None]

    middle = centre @ directions

    def signs(rows: Matrix) -> Array:
        return bits.packed(rows @ directions > middle)[:, 0]

    return np.concatenate(list(matrices.by_rows(signs, matrix)))


def _candidates(signs: Array) -> tuple[Array, Array]:
    def side_by_side(turn: int) -> Array:
        order = (signs << np.uint64(turn) | signs >> np.uint64(-turn % 64)).argsort()
        ordered = signs[order]
        at = np.flatnonzero(np.bitwise_count(ordered[1:] ^ ordered[:-1]) <= _SIGNS_APART)
        return np.sort([order[at], order[at + 1]], axis=0)

    return distinct_pairs(*np.hstack(list(parallel.ordered_map(side_by_side, range(0, 64, _TURN)))))


def _log_chance(
    matrix: Matrix,
    one: Array,
    other: Array,
    alike: Array,
    sample_rows: Array,
    sample_columns: Array,
) -> Array:
    """Return the log probability that an unrelated row is as similar to `one` as `other` is.

    `alike` is the number of rows that are known to be so. Columns count as independent, except
    that correlated numbers count as fewer columns, and categories by their joint frequency.
    """
    count = matrix.shape[0]
    if not isinstance(matrix, np.ndarray):
        having = np.bincount(matrix.indices, minlength=matrix.shape[1])
        pair, column = (matrix[one] * matrix[other]).nonzero()
        shares = ((having[column] - alike[pair]).clip(0) + 0.5) / count
        return np.bincount(pair, np.log(shares), len(one))

    def cells(rows: Array) -> Array:
        blocks = parallel.blocks(len(rows), _CELLS // matrix.shape[1] + 1) or [slice(0)]
        return np.vstack(
            [matrices.take(matrix, rows[block])[:, sample_columns] for block in blocks]
        )

    unsorted, ours, theirs = cells(sample_rows), cells(one), cells(other)
    sample = np.sort(unsorted, axis=0)
    is_smooth = np.count_nonzero(np.diff(sample, axis=0), axis=0) >= _FEW_VALUES
    spread, apart = sample.std(axis=0) + 1e-30, np.abs(ours - theirs)
    reach = (apart / spread * is_smooth).max(axis=1)
    continuous, discrete = np.zeros(len(one)), np.zeros(len(one))
    for index, column in enumerate(sample.T):
        margin = reach * spread[index] if is_smooth[index] else apart[:, index]
        low, high = ours[:, index] - margin, ours[:, index] + margin
        inside = column.searchsorted(high, "right") - column.searchsorted(low)
        total = continuous if is_smooth[index] else discrete
        total += np.log(((inside - alike * len(sample) / count).clip(0) + 0.5) / len(sample))
    if len(one) and not is_smooth.all():
        others = _count_equal_rows(matrix, sample_columns[~is_smooth])[one] - alike
        is_common = others > 0
        discrete[is_common] = np.maximum(discrete[is_common], np.log(others[is_common] / count))
    return discrete + continuous * _independent_share(unsorted[:, is_smooth])


def _count_equal_rows(matrix: Array, columns: Array) -> Array:
    """Return for each row how many rows equal it in these columns."""
    keys = position_keys(len(columns))
    blocks = matrices.by_rows(lambda rows: rows[:, columns], matrix)
    hashes = np.concatenate([row_keys(block, keys) for block in blocks])
    _, groups, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    return sizes[groups]


def _independent_share(columns: Array) -> float:
    """Return the effective number of columns (the participation ratio) as a share of all."""
    if columns.shape[1] < 2:
        return 1.0
    ranks = np.column_stack([np.sort(column).searchsorted(column) for column in columns.T])
    return float(columns.shape[1] / np.square(np.corrcoef(ranks, rowvar=False)).sum())
