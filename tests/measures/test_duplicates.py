"""Near copies are the same whatever the order of the rows and columns."""

import numpy as np
import pytest
from scipy import sparse

from graphaudit.measures.duplicates import duplicate_groups


def partition(groups):
    return {tuple(np.flatnonzero(groups == group)) for group in np.unique(groups[groups >= 0])}


@pytest.mark.parametrize(
    ("rows", "columns", "is_sparse"), [(1500, 32, False), (4500, 60, False), (1500, 400, True)]
)
def test_copies_do_not_depend_on_the_order_of_rows_or_columns(rows, columns, is_sparse):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(rows, columns)).astype(np.float32)
    noise = 0.05 if is_sparse else 0.25  # some copies are then at the limit of being found
    matrix[750:1150] = matrix[:400] + noise * random.normal(size=(400, columns))
    stored = (lambda values: sparse.csr_array(values > 1.5, dtype="f")) if is_sparse else np.array
    expected = partition(duplicate_groups(stored(matrix)))
    assert 100 < len(expected) < 400
    assert partition(duplicate_groups(stored(matrix[:, random.permutation(columns)]))) == expected
    order = random.permutation(rows)
    assert partition(duplicate_groups(stored(matrix[order]))[order.argsort()]) == expected


@pytest.mark.parametrize("seed", range(3))
def test_customers_with_ordinary_columns_are_no_copies(seed):
    random, rows = np.random.default_rng(seed), 3000
    tenure = random.integers(1, 72, rows)
    signup = -30 * tenure + random.integers(60, size=rows)
    numbers = [random.integers(18, 80, rows), tenure, signup, random.lognormal(3.5, 0.7, rows)]
    categories = [np.eye(size)[random.integers(size, size=rows)] for size in (4, 3, 3, 4)]
    matrix = np.column_stack([*numbers, random.poisson(1.2, rows), *categories]).astype(np.float32)
    assert np.mean(duplicate_groups(matrix) >= 0) < 0.005
    matrix[:100] = matrix[100:200]
    groups = duplicate_groups(matrix)
    assert np.mean((groups[:100] >= 0) & (groups[:100] == groups[100:200])) > 0.95
