"""The ridge solvers against scikit-learn."""

import numpy as np
import pytest

from graphaudit.learn.ridge import LeaveOneOutRidge, ridge_predictions

linear_model = pytest.importorskip("sklearn.linear_model")
PENALTIES = np.array([0.003, 0.03, 0.3, 3.0])


def centred_problem(rows, columns):
    rng = np.random.default_rng(0)
    features = rng.standard_normal((rows, columns)).astype(np.float32)
    targets = features[:, :3] + rng.standard_normal((rows, 3)).astype(np.float32)
    return features - features.mean(axis=0), targets - targets.mean(axis=0)


@pytest.mark.parametrize("columns", [8, 90], ids=["primal", "dual"])
def test_held_out_predictions(columns):
    train, targets = centred_problem(40, columns)
    held_out = np.random.default_rng(1).standard_normal((10, columns)).astype(np.float32)
    alphas = PENALTIES * np.square(train).sum() / columns
    predictions = ridge_predictions(train, targets, held_out, PENALTIES)
    for alpha, ours in zip(alphas, predictions, strict=True):
        theirs = linear_model.Ridge(alpha).fit(train, targets).predict(held_out)
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_leave_one_out_predictions_equal_refitting_without_each_row():
    features, targets = centred_problem(30, 8)
    targets += 5
    alphas = PENALTIES * np.square(features).sum() / 8
    alpha = linear_model.RidgeCV(alphas).fit(features, targets).alpha_
    theirs = [
        linear_model.Ridge(alpha)
        .fit(np.delete(features, row, 0), np.delete(targets, row, 0))
        .predict(features[[row]])[0]
        for row in range(30)
    ]
    ours = LeaveOneOutRidge([features[:, :3], features[:, 3:]], targets).predict(targets)
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
