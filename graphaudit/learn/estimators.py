"""The simple estimators that `signal` blends.

Each function fits on the training rows, picks its hyperparameters on the validation rows, and
returns predictions. Rows come in the order train, validation, test. Targets are centred, with a
column for each class or label. "Held-out rows" are the validation and the test rows.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from scipy import optimize, sparse, special

from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn.ridge import ridge_predictions

# Ridge penalties, as multiples of the columns' mean sum of squares.
_RIDGE_PENALTIES = (0.003, 0.1, 1.0, 10.0)
_RBF_PENALTIES = (1e-4, 0.003, 0.1)

_MAX_LANDMARKS, _LANDMARKS_PER_COLUMN = 256, 16
_RBF_GAMMAS = (0.5, 3.0)  # for squared distances that are scaled to a mean of 1
_NEIGHBOURS, _FEW_NEIGHBOURS = 12, 3
_MAX_REFERENCE_ROWS, _QUERY_BATCH_ROWS = 4000, 1000  # their product bounds a distance matrix
_KD_TREE_TOLERANCE = 0.2  # a neighbour may be this much further away than the true one

_MAX_CONJUGATE_GRADIENT_STEPS = 30
_EARLY_STOPPING_RATIO = 1.05  # of the validation error to its minimum so far
_LOGISTIC_PENALTY = 3.0  # 1 / C in scikit-learn's LogisticRegression
_LOGISTIC_STEPS = 15
_TF_IDF_PENALTY, _TF_IDF_STEPS = 0.05, 25  # rows of unit length need larger weights
_NAIVE_BAYES_TEMPERATURES = (1, 3, 10)

_BLEND_PRIOR_ROWS = 10  # the blend's penalty weighs as much as this many validation rows
_MIN_UNEXPLAINED = 1e-3  # keeps the blend's equations solvable when a model is exact


class KnownTargets(Struct, frozen=True, eq=False):
    """The targets that a model may see: those of the training and the validation rows."""

    train: Array
    validation: Array

    def validation_score(self, held_out: Array) -> float:
        """Return a multiple of the cosine similarity of predictions to the validation targets."""
        predicted = held_out[: len(self.validation)]
        return float(np.vdot(predicted, self.validation) / (np.linalg.norm(predicted) or 1))

    def best(self, candidates: Iterable[Array]) -> Array:
        """Return the held-out predictions that have the highest validation score."""
        return max(candidates, key=self.validation_score)


def stack_and_scale(blocks: Sequence[Array], rows: Array, known: KnownTargets) -> Array:
    """Return `rows` of the blocks side by side, centred and scaled by the training rows.

    Each block gets a total variance of 1, so a wide block weighs no more than a narrow one.
    """
    stacked = np.empty((len(rows), sum(block.shape[1] for block in blocks)), np.float32)
    parts = np.hsplit(stacked, np.cumsum([block.shape[1] for block in blocks])[:-1])
    for part, block in zip(parts, blocks, strict=True):
        part[:] = block[rows]
        train = part[: len(known.train)]
        part -= train.mean(axis=0)
        scale = (np.einsum("ij,ij", train, train) / len(train)) ** 0.5
        part *= 1 / scale if scale > 1e-6 else 0
    return stacked


def ridge(x: Array, known: KnownTargets, penalties: Sequence[float] = _RIDGE_PENALTIES) -> Array:
    """Predict the held-out rows by ridge regression on the centred columns `x`."""
    train, held_out = x[: len(known.train)], x[len(known.train) :]
    return known.best(ridge_predictions(train, known.train, held_out, penalties))


def rbf_ridge(x: Array, known: KnownTargets) -> Array:
    """Predict the held-out rows by ridge regression on RBF features around landmark rows."""
    landmarks = min(_MAX_LANDMARKS, _LANDMARKS_PER_COLUMN * x.shape[1], len(known.train))
    distances = _squared_distances(x, x[:landmarks])
    distances /= distances[: len(known.train)].mean() or 1
    predictions, kernel = [], np.empty_like(distances)
    for gamma in _RBF_GAMMAS:
        np.exp(np.multiply(distances, -gamma, out=kernel), out=kernel)
        kernel -= kernel[: len(known.train)].mean(axis=0)
        predictions.append(ridge(kernel, known, _RBF_PENALTIES))
    return known.best(predictions)


def k_neighbours(x: Array, known: KnownTargets) -> Array:
    """Predict each held-out row as the mean target of its nearest training rows, by brute force."""
    references = x[: min(_MAX_REFERENCE_ROWS, len(known.train))]
    held_out, k = x[len(known.train) :], min(_NEIGHBOURS, len(references))
    batches = []
    for start in range(0, len(held_out), _QUERY_BATCH_ROWS):
        distances = _squared_distances(held_out[start : start + _QUERY_BATCH_ROWS], references)
        batches.append(known.train[distances.argpartition(k - 1, axis=1)[:, :k]].mean(axis=1))
    return np.vstack(batches)


def kd_tree_neighbours(train: Array, targets: Array, held_out: Array) -> list[Array]:
    """Return nearest-neighbour predictions for two values of k, given many rows of few columns."""
    from scipy.spatial import KDTree

    k, tree = min(_NEIGHBOURS, len(train)), KDTree(train, balanced_tree=False)
    nearest: Any = tree.query(held_out, [*range(1, k + 1)], eps=_KD_TREE_TOLERANCE)[1]
    return [targets[nearest[:, :count]].mean(axis=1) for count in (k, _FEW_NEIGHBOURS)]


def _squared_distances(rows: Array, others: Array) -> Array:
    distances = rows @ (-2 * others.T)
    distances += (others**2).sum(axis=1)
    distances += (rows**2).sum(axis=1, keepdims=True)
    return distances


def least_squares(features: Matrix, rows: Array, known: KnownTargets) -> Array:
    """Predict every row of `features` by conjugate gradients, regularised by early stopping.

    `rows` lists the training rows and then the validation rows.
    """
    train = features[rows[: len(known.train)]]
    validation = features[rows[len(known.train) :][: len(known.validation)]]
    mean = np.asarray(train.mean(axis=0), np.float32)
    residual = known.train.copy()
    direction = gradient = train.T @ residual
    weights, best_weights, best_error = np.zeros_like(direction), np.zeros_like(direction), np.inf
    for _ in range(_MAX_CONJUGATE_GRADIENT_STEPS):
        squared_norm, change = (gradient**2).sum(axis=0), train @ direction - mean @ direction
        step = squared_norm / ((change**2).sum(axis=0) + 1e-20)
        weights, residual = weights + step * direction, residual - step * change
        error = ((validation @ weights - mean @ weights - known.validation) ** 2).sum()
        if error < best_error:
            best_weights, best_error = weights, error
        elif error > _EARLY_STOPPING_RATIO * best_error:
            break
        gradient = train.T @ residual
        direction = gradient + (gradient**2).sum(axis=0) / (squared_norm + 1e-20) * direction
    return features @ best_weights - mean @ best_weights


def tf_idf_logistic_regression(features: Matrix, rows: Array, known: KnownTargets) -> Array:
    """Predict every row's class from TF-IDF rows of unit length."""
    return logistic_regression(features, rows, known, _TF_IDF_PENALTY, _TF_IDF_STEPS)


def logistic_regression(
    features: Matrix,
    rows: Array,
    known: KnownTargets,
    penalty: float = _LOGISTIC_PENALTY,
    steps: int = _LOGISTIC_STEPS,
) -> Array:
    """Predict every row's class. Unlike least squares, it lets no large class mask a small one."""
    train, one_hot = features[rows[: len(known.train)]], _one_hot(known)
    mean = np.asarray(train.mean(axis=0), np.float32)
    log_prior = np.log(one_hot.mean(axis=0) + 1e-6)

    def logits(x: Matrix, flat_weights: Array) -> Array:
        weights = flat_weights.reshape(len(mean), -1).astype(np.float32)
        return x @ weights - mean @ weights + log_prior

    def loss(weights: Array) -> tuple[float, Array]:
        log_probabilities = special.log_softmax(logits(train, weights), axis=1)
        errors = np.exp(log_probabilities) - one_hot
        gradient = train.T @ errors - np.outer(mean, errors.sum(axis=0))
        log_likelihood = (log_probabilities * one_hot).sum(dtype=np.float64)
        value = penalty / 2 * weights @ weights - log_likelihood
        return float(value), gradient.ravel() + penalty * weights

    start, limits = np.zeros(len(mean) * len(log_prior)), {"maxiter": steps, "maxcor": 5}
    fitted = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=limits)  # type: ignore[call-overload]
    return _on_target_scale(special.softmax(logits(features, fitted.x), axis=1), one_hot)


def bernoulli_naive_bayes(features: Matrix, rows: Array, known: KnownTargets) -> Array:
    """Predict every row's class from which of its columns are above 0. It suits short texts."""
    present: Any = sparse.csr_array(features > 0).astype(np.float32)
    one_hot = _one_hot(known)
    sizes = one_hot.sum(axis=0)
    rates = (present[rows[: len(one_hot)]].T @ one_hot + 0.5) / (sizes + 1)  # Jeffreys prior
    logits = present @ special.logit(rates) + np.log1p(-rates).sum(axis=0) + np.log(sizes + 1e-6)
    candidates = (
        _on_target_scale(special.softmax(logits / temperature, axis=1), one_hot)
        for temperature in _NAIVE_BAYES_TEMPERATURES
    )
    validation = rows[len(one_hot) :][: len(known.validation)]
    return max(candidates, key=lambda predicted: known.validation_score(predicted[validation]))


def _one_hot(known: KnownTargets) -> Array:
    """Return the one-hot training labels. In a centred target, only the true class is above 0."""
    return (known.train > 0).astype(np.float32)


def _on_target_scale(probabilities: Array, one_hot: Array) -> Array:
    """Centre and scale class probabilities in the same way as the targets."""
    return ((probabilities - one_hot.mean(axis=0)) / (one_hot.std() or 1)).astype(np.float32)


def blend(predictions: Sequence[Array], known: KnownTargets) -> Array:
    """Predict the held-out rows by stacking, with non-negative weights fitted on validation.

    The ridge penalty on the weights is scaled by the share of the variance that a first fit leaves
    unexplained. A nearly exact model is then not diluted by others that extrapolate badly.
    """
    stacked, count = np.stack(predictions, axis=-1).astype(np.float64), len(known.validation)
    x, y = stacked[:count].reshape(-1, len(predictions)), known.validation.ravel()
    gram, right_side = x.T @ x, x.T @ y

    def weights(unexplained: float) -> Array:
        penalty = unexplained * gram.diagonal() * _BLEND_PRIOR_ROWS / (count + _BLEND_PRIOR_ROWS)
        root = np.linalg.cholesky(gram + np.diag(penalty + 1e-12))
        return optimize.nnls(root.T, np.linalg.solve(root, right_side))[0]

    unexplained = np.square(y - x @ weights(1)).sum() / (y @ y or 1)
    blended = stacked @ weights(max(unexplained, _MIN_UNEXPLAINED))
    return blended + _intercept(known.validation - blended[:count])


def _intercept(residuals: Array) -> Array:
    """Return the validation residuals' mean, shrunk by its own sampling error (James-Stein).

    It corrects for training nodes that differ from the rest, as when each class has equally many.
    """
    mean = residuals.mean(axis=0)
    variance = residuals.var(axis=0).sum() / len(residuals)
    return mean * max(0, 1 - variance / (mean @ mean)) if mean.any() else mean
