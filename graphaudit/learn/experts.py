"""Simple models with closed forms. Each is fitted on training rows and predicts the held-out ones.

Rows come in the order train, validation, test. Targets are centred, with a column for each class.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy import optimize

from graphaudit.kernels.types import Array, Matrix

_PENALTIES = (0.003, 0.1, 1.0, 10.0)  # in a column's mean sum of squares
_LANDMARKS = 256
_WIDTHS = (0.5, 3.0)  # of the radial kernel, against the mean squared distance
_ITERATIONS = 30
_NEIGHBOURS, _REFERENCES = 12, 4000


class Known(Struct, frozen=True, eq=False):
    """The targets that a model may see. Those of test nodes are not among them."""

    train: Array
    validation: Array

    def best(self, predictions: Sequence[Array]) -> Array:
        """The one whose direction on validation nodes is nearest to the truth."""

        def agreement(predicted: Array) -> float:
            ours = predicted[: len(self.validation)]
            return float(np.vdot(ours, self.validation) / (np.linalg.norm(ours) or 1))

        return max(predictions, key=agreement)


def joined(blocks: Sequence[Array], known: Known) -> Array:
    """Blocks side by side, each centred and given the same variance on training rows."""
    parts = []
    for block in blocks:
        centred = block - block[: len(known.train)].mean(axis=0)
        spread = np.linalg.norm(centred[: len(known.train)]) / len(known.train) ** 0.5
        parts.append(centred / spread if spread > 1e-6 else np.zeros_like(centred))
    return np.hstack(parts, dtype=np.float32)


def ridge(columns: Array, known: Known, penalties: Sequence[float] = _PENALTIES) -> Array:
    """`columns` are centred."""
    train, held = columns[: len(known.train)], columns[len(known.train) :]
    is_wide = train.shape[1] > len(train)
    gram = (train @ train.T if is_wide else train.T @ train).astype(np.float64)
    given = known.train if is_wide else train.T @ known.train
    unit, predictions = np.eye(len(gram)) * (np.trace(gram) / train.shape[1] or 1), []
    for penalty in penalties:
        weights = np.linalg.solve(gram + penalty * unit, given).astype(np.float32)
        predictions.append(held @ (train.T @ weights if is_wide else weights))
    return known.best(predictions)


def radial(columns: Array, known: Known) -> Array:
    """Ridge on the nearness to some training rows, which bends where a linear model cannot."""
    distances = _distances(columns, columns[: min(_LANDMARKS, len(known.train))])
    distances /= distances[: len(known.train)].mean() or 1
    bent = (joined([np.exp(-width * distances)], known) for width in _WIDTHS)
    return known.best([ridge(one, known, (1e-4, 0.003, 0.1)) for one in bent])


def nearest(columns: Array, known: Known) -> Array:
    """The mean target of the most alike training rows, as a graph built from features gives."""
    count = min(_REFERENCES, len(known.train))
    held, few = columns[len(known.train) :], min(_NEIGHBOURS, count) - 1
    parts = []
    for start in range(0, len(held), 1000):
        distances = _distances(held[start : start + 1000], columns[:count])
        parts.append(known.train[distances.argpartition(few, axis=1)[:, : few + 1]].mean(axis=1))
    return np.vstack(parts)


def _distances(rows: Array, others: Array) -> Array:
    found = rows @ (-2 * others.T)
    found += (others**2).sum(axis=1)
    found += (rows**2).sum(axis=1, keepdims=True)
    return found


def wide_weights(features: Matrix, rows: Array, known: Known) -> Array:
    """Least squares on all columns by conjugate gradients, whose early stop is the penalty."""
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
    return best


def blend(predictions: Sequence[Array], known: Known) -> Array:
    """Test predictions, under the weights from 0 up that fit the validation nodes best."""
    stacked, count = np.stack(predictions, axis=-1).astype(np.float64), len(known.validation)
    seen = stacked[:count].reshape(-1, len(predictions))
    gram, given = seen.T @ seen, seen.T @ known.validation.ravel()
    gram += np.diag(gram.diagonal() * 10 / (count + 10) + 1e-12)  # few nodes bear little choice
    root = np.linalg.cholesky(gram)
    weights, _ = optimize.nnls(root.T, np.linalg.solve(root, given))
    return stacked[count:] @ weights
