"""Models of all the columns of wide features. Each predicts every node, as `Known` is scaled."""

from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn.experts import Known

_ITERATIONS = 30
_PENALTY = 3.0
_TEMPERATURES = (1, 3, 10)


def predictions(features: Matrix, rows: Array, known: Known, *, classes: bool) -> list[Array]:
    """By each model that suits the features and the target. `rows` begin with `known`'s."""
    if not classes:
        return [least_squares(features, rows, known)]
    models = [logistic, naive_bayes] if sparse.issparse(features) else [logistic]
    return [model(features, rows, known) for model in models]


def least_squares(features: Matrix, rows: Array, known: Known) -> Array:
    """By conjugate gradients, whose early stop is the penalty."""
    train = features[rows[: len(known.train)]]
    validation = features[rows[len(known.train) :][: len(known.validation)]]
    mean = np.asarray(train.mean(axis=0), np.float32)
    residual = known.train.copy()
    direction = gradient = train.T @ residual
    weights, best, least = np.zeros_like(direction), np.zeros_like(direction), np.inf
    for _ in range(_ITERATIONS):
        size, along = (gradient**2).sum(axis=0), train @ direction - mean @ direction
        step = size / ((along**2).sum(axis=0) + 1e-20)
        weights, residual = weights + step * direction, residual - step * along
        error = ((validation @ weights - mean @ weights - known.validation) ** 2).sum()
        if error < least:
            best, least = weights, error
        elif error > 1.05 * least:
            break
        gradient = train.T @ residual
        direction = gradient + (gradient**2).sum(axis=0) / (size + 1e-20) * direction
    return features @ best - mean @ best


def logistic(features: Matrix, rows: Array, known: Known) -> Array:
    """For classes. Least squares lets large classes mask small ones, and this does not."""
    train, truth = features[rows[: len(known.train)]], _one_hot(known)
    mean, prior = np.asarray(train.mean(axis=0), np.float32), np.log(truth.mean(axis=0) + 1e-6)

    def logits(seen: Matrix, flat: Array) -> Array:
        weights = flat.reshape(len(mean), -1).astype(np.float32)
        return seen @ weights - mean @ weights + prior

    def loss(flat: Array) -> tuple[float, Array]:
        logs = special.log_softmax(logits(train, flat), axis=1)
        errors = np.exp(logs) - truth
        gradient = train.T @ errors - np.outer(mean, errors.sum(axis=0))
        value = _PENALTY / 2 * flat @ flat - (logs * truth).sum(dtype=np.float64)
        return float(value), gradient.ravel() + _PENALTY * flat

    start, limits = np.zeros(len(mean) * len(prior)), {"maxiter": 15, "maxcor": 5}
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=limits)  # type: ignore[call-overload]
    return _as_known(special.softmax(logits(features, found.x), axis=1), known)


def naive_bayes(features: Matrix, rows: Array, known: Known) -> Array:
    """For classes, by which columns are above 0. It does best where a node has few words."""
    present: Any = sparse.csr_array(features > 0).astype(np.float32)
    truth = _one_hot(known)
    sizes = truth.sum(axis=0)
    share = (present[rows[: len(truth)]].T @ truth + 0.5) / (sizes + 1)
    logits = present @ special.logit(share) + np.log1p(-share).sum(axis=0) + np.log(sizes + 1e-6)
    tempered = [special.softmax(logits / one, axis=1) for one in _TEMPERATURES]
    validation = rows[len(truth) :][: len(known.validation)]
    return max(
        (_as_known(chances, known) for chances in tempered),
        key=lambda found: known.agreement(found[validation]),
    )


def _one_hot(known: Known) -> Array:
    """Centred, a node's own class is the only one above 0."""
    return (known.train > 0).astype(np.float32)


def _as_known(chances: Array, known: Known) -> Array:
    truth = _one_hot(known)
    return ((chances - truth.mean(axis=0)) / (truth.std() or 1)).astype(np.float32)
