"""Simple models with closed forms. Each is fitted on training rows and predicts the held-out ones.

Rows come in the order train, validation, test. Targets are centred, with a column for each class.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from scipy import optimize

from graphaudit.kernels.types import Array
from graphaudit.learn.ridge import ridge_predictions

_PENALTIES = (0.003, 0.1, 1.0, 10.0)  # in a column's mean sum of squares
_LANDMARKS = 256
_WIDTHS = (0.5, 3.0)  # of the radial kernel, against the mean squared distance
_NEIGHBOURS, _REFERENCES = 12, 4000
_PRIOR_NODES = 10  # the blend's penalty weighs as much as this many validation nodes
_LEAST_UNEXPLAINED = 1e-3  # keeps the blend's equations solvable when a model is exact


class Known(Struct, frozen=True, eq=False):
    """The targets that a model may see. Those of test nodes are not among them."""

    train: Array
    validation: Array

    def agreement(self, predicted: Array) -> float:
        """How near the direction of some predictions, on validation nodes, is to the truth."""
        ours = predicted[: len(self.validation)]
        return float(np.vdot(ours, self.validation) / (np.linalg.norm(ours) or 1))

    def best(self, predictions: Sequence[Array]) -> Array:
        return max(predictions, key=self.agreement)


def joined(blocks: Sequence[Array], rows: Array, known: Known) -> Array:
    """Some rows of blocks side by side, each centred and with one variance on training rows."""
    found = np.empty((len(rows), sum(block.shape[1] for block in blocks)), np.float32)
    parts = np.hsplit(found, np.cumsum([block.shape[1] for block in blocks])[:-1])
    for part, block in zip(parts, blocks, strict=True):
        part[:] = block[rows]
        train = part[: len(known.train)]
        part -= train.mean(axis=0)
        spread = (np.einsum("ij,ij", train, train) / len(train)) ** 0.5
        part *= 1 / spread if spread > 1e-6 else 0
    return found


def ridge(columns: Array, known: Known, penalties: Sequence[float] = _PENALTIES) -> Array:
    """Ridge regression on centred columns, with the penalty that the validation rows favour."""
    train, held_out = columns[: len(known.train)], columns[len(known.train) :]
    return known.best(ridge_predictions(train, known.train, held_out, penalties))


def radial(columns: Array, known: Known) -> Array:
    """Ridge on the nearness to some training rows, which bends where a linear model cannot."""
    landmarks = min(_LANDMARKS, 16 * columns.shape[1], len(known.train))
    distances = _distances(columns, columns[:landmarks])
    distances /= distances[: len(known.train)].mean() or 1
    predictions, bent = [], np.empty_like(distances)
    for width in _WIDTHS:
        np.exp(np.multiply(distances, -width, out=bent), out=bent)
        bent -= bent[: len(known.train)].mean(axis=0)
        predictions.append(ridge(bent, known, (1e-4, 0.003, 0.1)))
    return known.best(predictions)


def nearest(columns: Array, known: Known) -> Array:
    """The mean target of the most alike training rows, as a graph built from features gives."""
    count = min(_REFERENCES, len(known.train))
    held, few = columns[len(known.train) :], min(_NEIGHBOURS, count) - 1
    parts = []
    for start in range(0, len(held), 1000):
        distances = _distances(held[start : start + 1000], columns[:count])
        parts.append(known.train[distances.argpartition(few, axis=1)[:, : few + 1]].mean(axis=1))
    return np.vstack(parts)


def nearest_of_all(train: Array, targets: Array, held: Array) -> list[Array]:
    """The same among all training nodes, which a tree allows where the columns are few."""
    from scipy.spatial import KDTree

    count = min(_NEIGHBOURS, len(train))
    found: Any = KDTree(train, balanced_tree=False).query(held, [*range(1, count + 1)], eps=0.2)[1]
    return [targets[found[:, :some]].mean(axis=1) for some in (count, 3)]


def _distances(rows: Array, others: Array) -> Array:
    found = rows @ (-2 * others.T)
    found += (others**2).sum(axis=1)
    found += (rows**2).sum(axis=1, keepdims=True)
    return found


def blend(predictions: Sequence[Array], known: Known) -> Array:
    """Test predictions, under the non-negative weights that fit the validation nodes best.

    The ridge penalty on the weights is scaled by the share of the variance that a first fit leaves
    unexplained. A nearly exact model is then not diluted by others that extrapolate badly.
    """
    stacked, count = np.stack(predictions, axis=-1).astype(np.float64), len(known.validation)
    seen, truth = stacked[:count].reshape(-1, len(predictions)), known.validation.ravel()
    gram, given = seen.T @ seen, seen.T @ truth

    def weights(unexplained: float) -> Array:
        penalty = unexplained * gram.diagonal() * _PRIOR_NODES / (count + _PRIOR_NODES)
        root = np.linalg.cholesky(gram + np.diag(penalty + 1e-12))
        return optimize.nnls(root.T, np.linalg.solve(root, given))[0]

    unexplained = np.square(truth - seen @ weights(1)).sum() / (truth @ truth or 1)
    blended = stacked @ weights(max(unexplained, _LEAST_UNEXPLAINED))
    return blended[count:] + _shift(known.validation - blended[:count])


def _shift(residuals: Array) -> Array:
    """The validation residuals' mean, shrunk by its own sampling error (James-Stein).

    It corrects for training nodes that differ from the rest, as when each class has equally many.
    """
    mean = residuals.mean(axis=0)
    noise = residuals.var(axis=0).sum() / len(residuals)
    return mean * max(0, 1 - noise / (mean @ mean)) if mean.any() else mean
