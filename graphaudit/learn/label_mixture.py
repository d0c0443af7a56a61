"""A mixture model of right and wrong labels, given held-out predictions.

With s[v, i] the class scores that view v gives node i, and d[i] the node's centred log degree:

    logits[i] = sum over v of weight[v] * exp(exponent[v] * d[i]) * s[v, i] + bias
    P(true class of i) = softmax(logits[i])
    P(observed label) = (1 - rate) * P(true class) + rate * P(true class) @ transitions

The exponents let a mean over twenty neighbours count for more than a mean over two. Without them,
right labels on nodes of low degree pass for wrong ones.

A softmax has thin tails, so it also takes any other error of the model for label noise. To allow
for that, `heavy_tails` scales each node's logits by an unobserved factor of 1/2, 1 or 2.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import optimize

from graphaudit.kernels.types import Array

LEAST_RATE = 1e-4  # stands for no noise, and keeps every node's likelihood above 0
ANY_RATE = (LEAST_RATE, 0.45)
_SCALE_SHARES = {0.5: 0.25, 1.0: 0.5, 2.0: 0.25}  # the share of nodes with each factor
_TRANSITION_PRIOR = 2.0  # pseudo-counts of wrong labels from each class to each other class
_MOST_ITERATIONS = 60


@dataclass(frozen=True, eq=False)
class Predictions:
    """Held-out predictions for some nodes, and the labels that those nodes have."""

    scores: Array  # by view, node and class
    log_degrees: Array  # centred
    labels: Array

    def take(self, rows: Array) -> "Predictions":
        return Predictions(self.scores[:, rows], self.log_degrees[rows], self.labels[rows])


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelMixture:
    """The parameters of the model above."""

    weights: Array
    exponents: Array
    biases: Array
    rate: float
    transitions: Array  # for each true class, where its wrong labels go
    heavy_tails: bool = False
    log_likelihood: float = -np.inf  # of the nodes that it was fitted to

    @classmethod
    def initial(cls, data: Predictions) -> "LabelMixture":
        """A starting point for `fitted`, in which wrong labels go to all classes equally."""
        views, _, classes = data.scores.shape
        return cls(
            weights=np.full(views, 6 / views),  # a score of 1 against 0 gives odds of 400 to 1
            exponents=np.zeros(views),
            biases=np.zeros(classes),
            rate=0.05,
            transitions=(1 - np.eye(classes)) / (classes - 1),
        )

    def fitted(self, data: Predictions, rates: Sequence[float] = ANY_RATE) -> "LabelMixture":
        """The maximum-likelihood fit from this starting point, with the rate between `rates`."""
        views, nodes, classes = data.scores.shape
        data = replace(data, scores=data.scores.astype(np.float64))
        bounds = [*[(0, 100)] * views, *[(-1, 1)] * views, *[(-20, 20)] * classes]
        limits = np.array([*bounds, rates])

        def loss(vector: Array) -> tuple[float, Array]:
            likelihoods, gradients = self._with_vector(vector)._likelihoods(data)
            return -np.log(likelihoods).mean(), -gradients.mean(axis=0)

        start = np.hstack([self.weights, self.exponents, self.biases, self.rate])
        result = optimize.minimize(
            loss,
            start.clip(*limits.T),
            jac=True,
            bounds=optimize.Bounds(limits[:, 0], limits[:, 1]),
            options={"maxiter": _MOST_ITERATIONS},
        )
        return replace(self._with_vector(result.x), log_likelihood=-result.fun * nodes)

    def with_fitted_transitions(self, data: Predictions) -> "LabelMixture":
        """One EM step for where each class's wrong labels go."""
        counts = np.full(self.transitions.shape, _TRANSITION_PRIOR)
        np.add.at(counts.T, data.labels, self.posterior(data))
        np.fill_diagonal(counts, 0)
        return replace(self, transitions=counts / counts.sum(axis=1, keepdims=True))

    def logits(self, data: Predictions) -> Array:
        weights = (self.weights[:, None] * self._degree_factors(data)).astype(data.scores.dtype)
        return np.einsum("vn,vnc->nc", weights, data.scores) + self.biases.astype(weights.dtype)

    def prior(self, data: Predictions) -> Array:
        """The distribution of each node's true class before its own label is seen."""
        logits = self.logits(data)
        return reduce(np.add, (share * _softmax(scale * logits) for scale, share in self._scales()))

    def posterior(self, data: Predictions) -> Array:
        """The distribution of each node's true class after its own label is seen."""
        prior = self.prior(data)
        joint = prior * self._emissions(self.rate).astype(prior.dtype)[data.labels] + 1e-30
        return joint / joint.sum(axis=1, keepdims=True)

    def rate_margin(self, data: Predictions) -> float:
        """Half of the rate's 95% interval, from the outer product of the gradients."""
        gradients = self._likelihoods(data)[1]
        information = gradients.T @ gradients + 1e-6 * np.eye(gradients.shape[1])
        return 1.96 * float(np.linalg.inv(information)[-1, -1]) ** 0.5

    def _with_vector(self, vector: Array) -> "LabelMixture":
        views = len(self.weights)
        weights, exponents, biases = np.split(vector[:-1], [views, 2 * views])
        return replace(
            self, weights=weights, exponents=exponents, biases=biases, rate=float(vector[-1])
        )

    def _scales(self) -> list[tuple[float, float]]:
        return list(_SCALE_SHARES.items()) if self.heavy_tails else [(1.0, 1.0)]

    def _degree_factors(self, data: Predictions) -> Array:
        return np.exp(np.outer(self.exponents, data.log_degrees))

    def _emissions(self, rate: float) -> Array:
        """The probability of each observed label, by row, under each true class."""
        return (1 - rate) * np.eye(len(self.transitions)) + rate * self.transitions.T

    def _likelihoods(self, data: Predictions) -> tuple[Array, Array]:
        """Each node's likelihood, and the gradient of its logarithm in the order of `fitted`."""
        logits, emissions = self.logits(data), self._emissions(self.rate)[data.labels]
        emission_slopes = (self._emissions(1) - self._emissions(0))[data.labels]
        likelihoods, by_rate = np.zeros((2, len(logits)))
        by_logit = np.zeros(logits.shape)
        for scale, share in self._scales():
            prior = _softmax(scale * logits)
            likelihood = _row_products(prior, emissions)
            likelihoods += share * likelihood
            by_logit += share * scale * prior * (emissions - likelihood[:, None])
            by_rate += share * _row_products(prior, emission_slopes)
        by_weight = np.einsum("vnc,nc->nv", data.scores, by_logit) * self._degree_factors(data).T
        by_exponent = by_weight * self.weights * data.log_degrees[:, None]
        gradients = np.column_stack([by_weight, by_exponent, by_logit, by_rate])
        return likelihoods, gradients / likelihoods[:, None]


def _row_products(left: Array, right: Array) -> Array:
    return np.einsum("nc,nc->n", left, right)


def _softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / np.einsum("nc->n", powers)[:, None]
