import numpy as np
import pytest

from graphaudit.learn import screening
from graphaudit.learn.estimators import KnownTargets

ROWS = 2000


def known_targets(values):
    values = (values - values.mean()).astype(np.float32)[:, None]
    return KnownTargets(values[: ROWS // 2], values[ROWS // 2 :])


def test_the_gains_are_the_shares_of_the_error_that_each_column_removes():
    rng = np.random.default_rng(0)
    x, own = rng.normal(size=(ROWS, 50)), rng.normal(size=(ROWS, 1))
    x[:, 3] = np.sign(x[:, 3])
    x[:, 20], x[:, 30] = x[:, 3], own[:, 0]  # copies add nothing
    x[rng.random(ROWS) < 0.5, 7] = np.nan
    # Beyond the own feature, the variance is 4 + 1 + 1.
    y = 3 * own[:, 0] + 2 * x[:, 3] + 2 * np.isnan(x[:, 7]) + rng.normal(size=ROWS)
    gains = screening.helpful_columns(x, own, known_targets(y))
    assert list(gains) == [3, 7]
    assert list(gains.values()) == pytest.approx([4 / 6, 1 / 6], abs=0.06)


def test_noise_is_seldom_helpful():
    rng = np.random.default_rng(0)
    helpful = [
        screening.helpful_columns(
            rng.normal(size=(ROWS, 30)), None, known_targets(rng.random(ROWS) < 0.1)
        )
        for _ in range(40)
    ]
    assert sum(map(bool, helpful)) <= 2


def test_a_column_that_fits_only_the_training_rows_is_not_selected():
    y = np.random.default_rng(0).normal(size=ROWS)
    column = np.where(np.arange(ROWS) < ROWS // 2, y, np.roll(y, 1))
    assert screening.select_columns(column[:, None], known_targets(y)).columns == []
