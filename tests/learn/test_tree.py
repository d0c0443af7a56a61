"""The classification tree of `suspects`."""

import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from graphaudit.learn.tree import cross_val_predict_proba


def test_probabilities_against_scikit_learn():
    random = np.random.default_rng(0)
    features = random.integers(6, size=(1000, 20)).astype(np.float32)
    labels = np.where(features[:, 19] > 2, 2, features[:, 1] > 1)
    labels[:50] = random.integers(3, size=50)
    folds = PredefinedSplit(np.arange(1000) % 5)
    expected = cross_val_predict(
        DecisionTreeClassifier(max_leaf_nodes=3), features, labels, cv=folds, method="predict_proba"
    )
    probabilities = cross_val_predict_proba(features, labels, 3, np.arange(1000))
    assert probabilities == pytest.approx(expected, abs=1e-6)


def test_a_rows_own_label_does_not_change_its_prediction():
    random = np.random.default_rng(0)
    features, order = random.normal(size=(300, 3)), random.permutation(300)
    labels = 1 * (features[:, 0] > 0)
    changed = np.append(1 - labels[0], labels[1:])
    before, after = (cross_val_predict_proba(features, y, 2, order) for y in (labels, changed))
    assert np.array_equal(before[0], after[0]) and not np.array_equal(before, after)
