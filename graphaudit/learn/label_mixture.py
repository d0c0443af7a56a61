"""A mixture model of right and wrong labels, given held-out predictions.

With s[v, i] the class scores that model v gives node i, and d[i] the node's centred log degree:

    logits[i] = sum over v of weight[v] * exp(exponent[v] * d[i]) * s[v, i] + bias
    P(true class of i) = softmax(logits[i])
    P(observed label) = (1 - rate) * P(true class) + rate * P(true class) @ transitions

The exponents let a mean over twenty neighbours count for more than a mean over two. Without them,
right labels on nodes of low degree pass for wrong ones.

A softmax has thin tails, so it also takes any other error of the model for label noise. To allow
for that, `heavy_tails` scales each node's logits by an unobserved factor of 1/2, 1 or 2.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import optimize

from graphaudit.kernels.types import Array

MIN_RATE = 1e-4  # stands for no noise, and keeps every node's likelihood above 0
RATE_BOUNDS = (MIN_RATE, 0.45)  # at 0.5, two classes could be swapped
_SCALE_SHARES = {0.5: 0.25, 1.0: 0.5, 2.0: 0.25}  # the share of nodes with each factor
_TRANSITION_PRIOR = 2.0  # pseudo-counts of wrong labels from each class to each other class
_MAX_ITERATIONS = 60


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """Held-out predictions for some nodes, and the labels that those nodes have."""

    scores: Array  # by model, node and class
    log_degrees: Array  # centred
    labels: Array

    def take(self, rows: Array) -> "HeldOutScores":
        return HeldOutScores(self.scores[:, rows], self.log_degrees[rows], self.labels[rows])

    def with_contiguous_nodes(self) -> "HeldOutScores":
        """Return the same values, with each class's scores contiguous in memory.

        NumPy is faster along many nodes than along a few classes. It also rounds sums differently.
        """
        return replace(self, scores=self.scores.swapaxes(1, 2).copy().swapaxes(1, 2))


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelMixture:
    """The parameters of the model that the module's docstring defines."""

    weights: Array
    exponents: Array
    biases: Array
    rate: float  # the share of wrong labels
    transitions: Array  # for each true class, where its wrong labels go
    heavy_tails: bool = False
    log_likelihood: float = -np.inf  # of the nodes that it was fitted to

    @classmethod
    def initial(cls, data: HeldOutScores) -> "LabelMixture":
        """Return a starting point for `fit`, in which wrong labels go to all classes equally."""
        models, _, classes = data.scores.shape
        return cls(
            weights=np.full(models, 6 / models),  # a score of 1 against 0 gives odds of 400 to 1
            exponents=np.zeros(models),
            biases=np.zeros(classes),
            rate=0.05,
            transitions=(1 - np.eye(classes)) / (classes - 1),
        )

    def fit(
        self, data: HeldOutScores, rate_bounds: Sequence[float] = RATE_BOUNDS
    ) -> "LabelMixture":
        """Return the maximum-likelihood fit from this starting point, with `transitions` fixed."""
        models, nodes, classes = data.scores.shape
        data = replace(data, scores=data.scores.astype(np.float64))
        # The bounds of the weights, exponents and biases only keep the optimiser from diverging.
        bounds = [*[(0, 100)] * models, *[(-1, 1)] * models, *[(-20, 20)] * classes]
        limits = np.array([*bounds, rate_bounds])

        def loss(vector: Array) -> tuple[float, Array]:
            likelihoods, gradients = self._with_parameters(vector)._likelihoods(data)
            return -np.log(likelihoods).mean(), -gradients.mean(axis=0)

        start = np.hstack([self.weights, self.exponents, self.biases, self.rate])
        result = optimize.minimize(
            loss,
            start.clip(*limits.T),
            jac=True,
            bounds=optimize.Bounds(limits[:, 0], limits[:, 1]),
            options={"maxiter": _MAX_ITERATIONS},
        )
        return replace(self._with_parameters(result.x), log_likelihood=-result.fun * nodes)

    def fit_transitions(self, data: HeldOutScores) -> "LabelMixture":
        """Return the mixture after one EM step for the noise transition matrix."""
        counts = np.full(self.transitions.shape, _TRANSITION_PRIOR)
        np.add.at(counts.T, data.labels, self.posterior(data))
        np.fill_diagonal(counts, 0)
        return replace(self, transitions=counts / counts.sum(axis=1, keepdims=True))

    def logits(self, data: HeldOutScores) -> Array:
        """Return the logits of each node's true class."""
        return self._weighted_scores(data.scores, self._degree_factors(data))

    def prior(self, data: HeldOutScores) -> Array:
        """Return the distribution of each node's true class before its own label is seen."""
        priors = self._scaled_priors(self.logits(data))
        return reduce(np.add, (share * prior for _, share, prior in priors))

    def posterior(self, data: HeldOutScores) -> Array:
        """Return the distribution of each node's true class after its own label is seen."""
        prior = self.prior(data)
        joint = prior * self._emissions(self.rate).astype(prior.dtype)[data.labels] + 1e-30
        return joint / joint.sum(axis=1, keepdims=True)

    def rate_margin(self, data: HeldOutScores) -> float:
        """Return half of the rate's 95% interval, from the outer product of the gradients."""
        gradients = self._likelihoods(data)[1]
        information = gradients.T @ gradients + 1e-6 * np.eye(gradients.shape[1])
        return 1.96 * float(np.linalg.inv(information)[-1, -1]) ** 0.5

    def _with_parameters(self, vector: Array) -> "LabelMixture":
        """Return the mixture whose weights, exponents, biases and rate are those in `vector`."""
        models = len(self.weights)
        weights, exponents, biases = np.split(vector[:-1], [models, 2 * models])
        return replace(
            self, weights=weights, exponents=exponents, biases=biases, rate=float(vector[-1])
        )

    def _scaled_priors(self, logits: Array) -> Iterator[tuple[float, float, Array]]:
        """Yield each factor that scales the logits, its share of the nodes, and the softmax."""
        largest = reduce(np.maximum, logits.T)  # faster than `max` along short rows
        odds = np.exp(logits - largest[:, None])
        for scale, share in _SCALE_SHARES.items() if self.heavy_tails else [(1.0, 1.0)]:
            prior = odds**scale  # a square or a root is faster than another exponential
            prior /= np.einsum("nc->n", prior)[:, None]
            yield scale, share, prior

    def _degree_factors(self, data: HeldOutScores) -> Array:
        """Return the factor by which each node's degree scales each model's weight."""
        return np.exp(np.outer(self.exponents, data.log_degrees))

    def _weighted_scores(self, scores: Array, degree_factors: Array) -> Array:
        """Return the logits, given the result of `_degree_factors`."""
        weights = (self.weights[:, None] * degree_factors).astype(scores.dtype, copy=False)
        return np.einsum("vn,vnc->nc", weights, scores) + self.biases.astype(weights.dtype)

    def _emissions(self, rate: float) -> Array:
        """Return the probability of each observed label, by row, under each true class."""
        return (1 - rate) * np.eye(len(self.transitions)) + rate * self.transitions.T

    def _likelihoods(self, data: HeldOutScores) -> tuple[Array, Array]:
        """Return each node's likelihood, and the gradient of its log in the order of `fit`."""
        degree_factors = self._degree_factors(data)
        logits = self._weighted_scores(data.scores, degree_factors)
        emissions = np.empty_like(logits, np.float64)  # in the same memory layout
        emissions[:] = self._emissions(self.rate).take(data.labels, axis=0)
        emission_slopes = (self.transitions.T - np.eye(len(self.transitions))).take(data.labels, 0)
        likelihoods, by_rate = np.zeros((2, len(logits)))
        by_logit = np.zeros_like(emissions)
        for scale, share, prior in self._scaled_priors(logits):
            likelihood = _row_dots(prior, emissions)
            likelihoods += share * likelihood
            by_logit += share * scale * prior * (emissions - likelihood[:, None])
            by_rate += share * _row_dots(prior, emission_slopes)
        by_weight = np.einsum("vnc,nc->nv", data.scores, by_logit) * degree_factors.T
        by_exponent = by_weight * self.weights * data.log_degrees[:, None]
        gradients = np.column_stack([by_weight, by_exponent, by_logit, by_rate])
        gradients /= likelihoods[:, None]
        return likelihoods, gradients


def _row_dots(left: Array, right: Array) -> Array:
    return np.einsum("nc,nc->n", left, right)
