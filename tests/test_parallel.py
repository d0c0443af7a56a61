import numpy as np
import pytest

from graphaudit.kernels import parallel

pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.mark.parametrize("bits", [3, 40, 62])
def test_sorting_returns_where_each_key_came_from(bits):
    keys = np.random.default_rng(bits).integers(-5, 2**bits, 1000)
    keys[::3] = keys[0] + np.arange(334) % 7
    original = keys.copy()
    order = parallel.sort_with_order(keys)
    assert order.tolist() == original.argsort(kind="stable").tolist()
    assert keys.tolist() == sorted(original)


def test_aligned_blocks_cover_everything_and_split_no_run():
    keys = np.sort(np.random.default_rng(0).integers(200, size=500))
    blocks = parallel.aligned_blocks(keys, 2)
    assert np.concatenate([keys[block] for block in blocks]).tolist() == keys.tolist()
    assert all(keys[b.start - 1] >> 2 != keys[b.start] >> 2 for b in blocks[1:])


def test_a_stream_is_not_read_far_ahead():
    taken = []
    results = parallel.ordered_map(str, (taken.append(n) or n for n in range(1000)))
    assert next(results) == "0"
    assert len(taken) < 10
