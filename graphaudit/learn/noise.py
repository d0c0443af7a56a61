"""Which labels are probably wrong: held-out predictions, and a mixture of right and wrong labels.

A ridge model on each of `signal`'s views predicts every node without its own label, by the
leave-one-out formula. A softmax over those gives the true class. The observed label is that class,
or another with a fitted chance. The ridge models are then fitted again, on the corrected labels.
"""

from collections.abc import Iterable
from itertools import chain

import numpy as np
from msgspec import Struct
from scipy import optimize, special
from threadpoolctl import threadpool_limits

from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array
from graphaudit.learn import ladder
from graphaudit.learn.left_out import LeftOut
from graphaudit.model.graph import UNLABELLED, Graph

_MOST_FITTED = 20_000
_ROUNDS = 3
_EVEN_FLIPS = 2.0  # a prior on where each class's wrong labels go, in nodes for each other class
_LEAST_SKILL = 0.45


class Noise(Struct, frozen=True, kw_only=True, eq=False):
    nodes: Array  # the labelled ones
    scores: Array  # the chance that each one's label is wrong
    suggested: Array
    by_features: Array | None  # the class that its own features suggest
    share: float
    margin: float  # of the share, at 95%
    skill: float  # the share of the plain guess's error that the models avoid, on right labels

    @property
    def can_tell(self) -> bool:
        return self.skill >= _LEAST_SKILL


@threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
def estimate(graph: Graph, directed: set[str | None], seed: int = 0) -> Noise:
    random, nodes = np.random.default_rng(seed), np.flatnonzero(graph.labels != UNLABELLED)
    labels = graph.labels[nodes].astype(np.int64)
    own, parts = ladder.prepared(graph, [[nodes, nodes[:0], nodes[:0]]], nodes, random, directed)
    observed = np.eye(len(graph.classes), dtype=np.float32)[labels]
    shown = np.zeros((graph.nodes, len(graph.classes)), np.float32)
    shown[nodes] = observed - observed.mean(axis=0)
    steps = [part.links.labels(shown, directed=way) for part in parts for way in (False, True)]
    passed = _evened(chain.from_iterable(steps))
    features = _evened([] if own is None else [own.block])
    near = _evened(b for part in parts for b in (*part.near, *part.directed, part.structure))
    del parts, steps
    views = [blocks for blocks in (features, passed, features + near + passed) if blocks]
    models = [LeftOut(blocks, observed) for blocks in views]
    sample, targets = random.permutation(len(nodes))[:_MOST_FITTED], observed
    for _ in range(_ROUNDS):
        guesses = np.stack([model.predict(targets) for model in models])
        mixture = _Mixture(guesses[:, sample], labels[sample])
        truth, targets = mixture.beliefs(guesses, labels)
    right = targets[np.arange(len(nodes)), labels]
    plain = 1 - targets.mean(axis=0).max()
    return Noise(
        nodes=nodes,
        scores=1 - right,
        suggested=(targets - 2 * observed).argmax(axis=1),
        by_features=None if own is None else guesses[0].argmax(axis=1),
        share=float(1 - right.mean()),
        margin=mixture.margin,
        skill=mixture.skill(truth, labels, float(plain)),
    )


def _evened(blocks: Iterable[Array]) -> list[Array]:
    """Each block is centred in place, and gets a variance of 1 in all."""

    def even(block: Array) -> Array:
        block = block.astype(np.float32, copy=False)
        block -= block.mean(axis=0, dtype=np.float64).astype(np.float32)
        block /= max(np.einsum("ij,ij->i", block, block).mean() ** 0.5, 1e-6)
        return block

    return list(parallel.ordered_map(even, blocks))


class _Mixture:
    """Fitted by maximum likelihood: a weight for each view, a bias for each class, and the rate."""

    def __init__(self, guesses: Array, labels: Array) -> None:
        views, _, classes = guesses.shape
        self._guesses, self._labels = guesses.astype(np.float64), labels
        others = 1 - np.eye(classes)
        self._goes_to = others / (classes - 1)  # from a true class, where its wrong labels go
        self._values = np.concatenate([np.full(views, 6 / views), np.zeros(classes), [0.05]])
        bounds = [(0, 100)] * views + [(-20, 20)] * classes + [(1e-4, 0.45)]
        for _ in range(2):
            self._values = optimize.minimize(
                self._loss, self._values, jac=True, bounds=bounds, options={"maxiter": 40}
            ).x
            flips = np.zeros((classes, classes))
            np.add.at(flips.T, labels, self.beliefs(self._guesses, labels)[1])
            flips = (flips + _EVEN_FLIPS) * others
            self._goes_to = flips / flips.sum(axis=1, keepdims=True)
        slopes = self._slopes(self._values)[1]
        information = slopes.T @ slopes + 1e-6 * np.eye(slopes.shape[1])
        self.margin = 1.96 * float(np.linalg.inv(information)[-1, -1]) ** 0.5

    def _truth(self, guesses: Array, values: Array) -> Array:
        views, values = len(guesses), values.astype(guesses.dtype)
        return special.softmax(np.tensordot(values[:views], guesses, 1) + values[views:-1], axis=1)

    def _seen(self, rate: float) -> Array:
        """The chance of each observed label, by row, under each true class."""
        return (1 - rate) * np.eye(len(self._goes_to)) + rate * self._goes_to.T

    def beliefs(self, guesses: Array, labels: Array) -> tuple[Array, Array]:
        """About each node's true class: before its own label is seen, and after."""
        truth = self._truth(guesses, self._values)
        joint = truth * self._seen(self._values[-1]).astype(truth.dtype)[labels] + 1e-30
        return truth, joint / joint.sum(axis=1, keepdims=True)

    def skill(self, truth: Array, labels: Array, plain_error: float) -> float:
        """The lesser of what the model expects of itself, and what the labels bear out."""
        expected = 1 - (1 - truth.max(axis=1).mean()) / max(plain_error, 1e-9)
        errors = np.mean(truth.argmax(axis=1) != labels)
        shown = 1 - errors / max(1 - np.bincount(labels).max() / len(labels), 1e-9)
        return float(min(expected, 2 * shown))

    def _slopes(self, values: Array) -> tuple[Array, Array]:
        """Each node's likelihood, and the slopes of its logarithm."""
        truth, labels = self._truth(self._guesses, values), self._labels
        joint = truth * self._seen(values[-1])[labels]
        likelihood = joint.sum(axis=1, keepdims=True) + 1e-300
        by_bias = joint / likelihood - truth
        by_rate = (truth * (self._seen(1) - self._seen(0))[labels]).sum(axis=1, keepdims=True)
        by_view = np.einsum("vnc,nc->nv", self._guesses, by_bias)
        return likelihood, np.hstack([by_view, by_bias, by_rate / likelihood])

    def _loss(self, values: Array) -> tuple[float, Array]:
        likelihood, slopes = self._slopes(values)
        return -np.log(likelihood).mean(), -slopes.mean(axis=0)
