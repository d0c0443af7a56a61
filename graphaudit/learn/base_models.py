"""The models of one split. Each method gives some models' predictions for its held-out nodes.

Models of all the columns of wide features. Each predicts every node, as `Known` is scaled.
"""

from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from graphaudit.kernels.types import Array, Matrix, Sparse
from graphaudit.learn import estimators, preprocessing
from graphaudit.learn.estimators import Known
from graphaudit.learn.preprocessing import Own
from graphaudit.learn.propagation import Links
from graphaudit.model.graph import Graph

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


_DIFFUSIONS = 3


class Fits:
    def __init__(self, graph: Graph, rows: Array, train: Array, sample: list[Array]) -> None:
        """Blocks have a row for each of `rows`. Neighbours see the labels of all of `train`."""
        targets = graph.target.perfect_predictions(train)
        self._scale, self._mean = (
            targets.std() or 1,
            graph.target.perfect_predictions(sample[0]).mean(axis=0),
        )
        self.shown = np.zeros((graph.nodes, targets.shape[1]), np.float32)
        self.shown[train] = (targets - targets.mean(axis=0)) / self._scale
        seen = (
            (graph.target.perfect_predictions(part) - self._mean) / self._scale
            for part in sample[:2]
        )
        self._known = estimators.Known(*(part.astype(np.float32) for part in seen))
        self._train, self._nodes = train, np.concatenate(sample)
        self._at, self._held = rows.searchsorted(self._nodes), self._nodes[len(sample[0]) :]
        self._has_classes = bool(graph.classes)

    def _joined(self, blocks: list[Array]) -> Array:
        return estimators.joined(blocks, self._at, self._known)

    def on_blocks(self, blocks: list[Array]) -> list[Array]:
        seen = self._joined(blocks)
        return [estimators.ridge(seen, self._known), estimators.radial(seen, self._known)]

    def on_own(self, own: Own) -> list[Array]:
        found = [
            *self.on_blocks([own.block]),
            estimators.nearest(self._joined([own.block]), self._known),
        ]
        if own.straight is not None and own.ranks is not None:
            found += [
                estimators.ridge(self._joined([own.straight]), self._known),
                *self.on_blocks([own.ranks]),
            ]
        if own.places is not None:
            places, train = own.places, self._train
            found += estimators.nearest_of_all(places[train], self.shown[train], places[self._held])
        return found

    def on_all_columns(self, features: Matrix | None) -> tuple[list[Array], Array]:
        """Also the best belief about every node, which for a training node is its label."""
        if features is None:
            return [], self.shown
        beliefs = predictions(features, self._nodes, self._known, classes=self._has_classes)
        best = max(beliefs, key=lambda belief: self._known.agreement(belief[self._held]))
        best[self._train] = self.shown[self._train]
        return [belief[self._held] for belief in beliefs], best

    def on_neighbours(self, step: Sparse) -> list[Array]:
        """From who the neighbours are: each is a column."""
        training = len(self._known.train)
        rows = preprocessing.shared_neighbours(step[self._nodes], training)
        return [least_squares(rows, np.arange(len(self._nodes)), self._known)[training:]]

    def diffused(self, steps: Links, belief: Array) -> list[Array]:
        """Label propagation, from the training labels and a belief about the other nodes."""
        found = []
        for _ in range(_DIFFUSIONS):
            belief = steps.mean(belief)
            belief[self._train] = self.shown[self._train]
            found.append(belief[self._held])
        return found

    def blended(self, predictions: list[Array]) -> Array:
        """For the test nodes, on the scale of the targets."""
        return self._mean + self._scale * estimators.blend(predictions, self._known)
