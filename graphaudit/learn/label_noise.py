"""Which labels are probably wrong: held-out predictions, and a mixture of right and wrong labels.

A ridge model on each of `signal`'s views predicts every node without its own label, by the
leave-one-out formula. `label_mixture` turns those predictions into a probability that each label is
wrong. The ridge models are then fitted again, on the corrected labels. The mixture finds some noise
in exact labels too, so `model_error` tests whether it is real.

Whether labels disagree with held-out predictions more often than model error explains.

Under exact labels, disagreement dies away as the model grows more confident. Wrong labels do not
depend on the model's confidence. Three tests look for that, each at a nominal level of 1%,
which leaves room under 5% for their approximations. `benchmarks/suspects.py` measures the result.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
from msgspec import Struct
from scipy import special
from threadpoolctl import threadpool_limits

from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array
from graphaudit.learn import ablations
from graphaudit.learn.canonical import canonical
from graphaudit.learn.label_mixture import ANY_RATE, LEAST_RATE, LabelMixture, Predictions
from graphaudit.learn.ridge import LeaveOneOutRidge
from graphaudit.model.graph import Graph

NOISY_SHARE = 0.05  # of wrong labels, above which a dataset counts as noisy
_LEVEL = 0.01
_ONE_SIDED_95 = 1.645  # a quantile of the normal distribution
_MOST_BORDERLINE = 0.15  # with a greater share of borderline nodes, the classes are not far apart
_TAIL_ALLOWANCE = 2  # how many times heavier than geometric the tail of the margins may be


class ModelErrorTest:
    """Likelihood-ratio tests of two mixtures, which were fitted to these predictions.

    In `uniform`, wrong labels go to all classes equally. In `confused`, where they go is fitted.
    """

    def __init__(self, data: Predictions, uniform: LabelMixture, confused: LabelMixture) -> None:
        self._data, self._uniform, self._confused = data, uniform, confused

    def finds_noise(self) -> bool:
        exact = self._best_log_likelihood(self._uniform, LEAST_RATE)
        classes = len(self._uniform.transitions)
        free_parameters = {self._uniform: 1, self._confused: 1 + classes * (classes - 2)}
        return any(
            2 * (mixture.log_likelihood - exact) > special.chdtri(parameters, _LEVEL)
            for mixture, parameters in free_parameters.items()
        )

    def excludes_noise(self) -> bool:
        """Whether under `NOISY_SHARE` of the labels are wrong, with 95% confidence."""
        mixture = self._confused
        if mixture.rate >= NOISY_SHARE:
            return False
        noisy = self._best_log_likelihood(mixture, NOISY_SHARE)
        return 2 * (mixture.log_likelihood - noisy) > _ONE_SIDED_95**2

    def _best_log_likelihood(self, fitted: LabelMixture, rate: float) -> float:
        """The best that a mixture with this rate can do, with thin or with heavy tails.

        The likelihood has local maxima, and a poor fit here would be a false discovery. So each
        fit starts both from the fitted mixture and from a model with little confidence.
        """
        initial = LabelMixture.initial(self._data)
        cautious = replace(initial, weights=initial.weights / 3, transitions=fitted.transitions)
        return max(
            replace(start, heavy_tails=heavy_tails).fitted(self._data, (rate, rate)).log_likelihood
            for start in (fitted, cautious)
            for heavy_tails in (False, True)
        )


def outlier_share(data: Predictions, mixture: LabelMixture) -> float:
    """The share of confidently contradicted labels beyond model error, or 0 if not significant.

    Where the classes lie far apart, all nodes get about the same confidence, and the likelihood
    hardly tells wrong labels from a less confident model. A node's margin is its label's logit less
    the best other one. With exact labels, the counts of clearly positive, borderline and clearly
    negative margins fall off about geometrically, so the first two predict the third.
    """
    logits, labels = mixture.logits(data), data.labels
    second, first = np.partition(logits, -2, axis=1)[:, -2:].T
    own = logits[np.arange(len(labels)), labels]
    margins, clear = own - np.where(own == first, second, first), np.median(first - second) / 2
    agreeing, contradicted = (np.count_nonzero(side * margins > clear) for side in (1, -1))
    borderline = len(labels) - agreeing - contradicted
    if borderline > _MOST_BORDERLINE * len(labels):
        return 0.0
    expected = _TAIL_ALLOWANCE * (borderline + 1) ** 2 / (agreeing + 1)
    if not contradicted or special.pdtrc(contradicted - 1, expected) >= _LEVEL:
        return 0.0
    return float(max(contradicted - expected, 0) / len(labels))


LEAST_SKILL = 0.45
_MOST_FITTED = 20_000  # nodes to which the mixture is fitted
_ROUNDS = 3


class Noise(Struct, frozen=True, kw_only=True, eq=False):
    """The arrays have an entry for each labelled node, in canonical order."""

    nodes: Array
    scores: Array  # the probability that the label is wrong
    suggested: Array
    by_features: Array | None  # the class that the node's own features suggest
    share: float  # of wrong labels
    margin: float  # of the share, at 95%
    skill: float  # the share of the majority-class baseline's error that the models avoid
    is_significant: bool  # more labels are contradicted than model error explains
    is_clean: bool  # no noise was found, and a noisy dataset is ruled out


@threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
def estimate(graph: Graph, directed: set[str | None], seed: int = 0) -> Noise:
    ordered, random = canonical(graph), np.random.default_rng(seed)
    graph = ordered.graph
    nodes = np.flatnonzero(graph.target.labelled)
    labels = graph.labels[nodes].astype(np.int64)
    observed = np.eye(len(graph.classes), dtype=np.float32)[labels]
    views, log_degrees = _views(graph, nodes, observed, random, directed)
    models = [LeaveOneOutRidge(blocks, observed) for blocks in views]
    sample, posterior = random.permutation(len(nodes))[:_MOST_FITTED], observed
    for iteration in range(_ROUNDS):
        scores = np.stack([model.predict(posterior) for model in models])
        data = Predictions(scores, log_degrees, labels)
        sampled = data.take(sample)
        uniform = LabelMixture.initial(sampled).fitted(sampled)
        if iteration == 0:  # later rounds have seen corrected labels, and would confirm themselves
            outliers = outlier_share(sampled, uniform)
            rates = np.clip([outliers, 1], *ANY_RATE).tolist()
        if outliers > uniform.rate:
            uniform = LabelMixture.initial(sampled).fitted(sampled, rates)
        mixture = uniform.with_fitted_transitions(sampled).fitted(sampled, rates)
        if iteration == 0:
            test = ModelErrorTest(sampled, uniform, mixture)
        mixture = mixture.with_fitted_transitions(sampled)
        posterior = mixture.posterior(data)
    skill = _skill(mixture.prior(data), posterior, labels)
    is_significant = skill >= LEAST_SKILL and (outliers > 0 or test.finds_noise())
    own_labels = np.arange(len(nodes)), labels
    # Thin tails make single nodes' scores too high and heavy tails too low, so they are averaged.
    averaged = (posterior + replace(mixture, heavy_tails=True).posterior(data)) / 2
    return Noise(
        nodes=ordered.nodes[nodes],
        scores=1 - averaged[own_labels],
        suggested=ordered.classes[(posterior - 2 * observed).argmax(axis=1)],
        by_features=None if graph.features is None else ordered.classes[scores[0].argmax(axis=1)],
        share=float(1 - posterior[own_labels].mean()),
        margin=mixture.rate_margin(sampled),
        skill=skill,
        is_significant=is_significant,
        is_clean=skill >= LEAST_SKILL and not is_significant and test.excludes_noise(),
    )


def _views(
    graph: Graph,
    nodes: Array,
    observed: Array,
    random: np.random.Generator,
    directed: set[str | None],
) -> tuple[list[list[Array]], Array]:
    """The blocks of columns of each view, with own features first; and the centred log degrees."""
    own, parts = ablations.prepared(graph, [[nodes, nodes[:0], nodes[:0]]], nodes, random, directed)
    # A relation's first structure column is log(1 + degree).
    log_degrees = np.log1p(sum(np.expm1(part.structure[:, 0], dtype=float) for part in parts))
    shown = np.zeros((graph.nodes, len(graph.classes)), np.float32)
    shown[nodes] = observed - observed.mean(axis=0)
    steps = [part.links.labels(shown, directed=way) for part in parts for way in (False, True)]
    passed = _evened(chain.from_iterable(steps))
    features = _evened([] if own is None else [own.block])
    near = _evened(b for part in parts for b in (*part.near, *part.directed, part.structure))
    views = [blocks for blocks in (features, passed, features + near + passed) if blocks]
    return views, log_degrees - log_degrees.mean()


def _skill(prior: Array, posterior: Array, labels: Array) -> float:
    """The lesser of what the model expects of itself, and twice what the noisy labels bear out."""
    expected = 1 - (1 - prior.max(axis=1).mean()) / max(1 - posterior.mean(axis=0).max(), 1e-9)
    errors = np.mean(prior.argmax(axis=1) != labels)
    observed = 1 - errors / max(1 - np.bincount(labels).max() / len(labels), 1e-9)
    return float(min(expected, 2 * observed))


def _evened(blocks: Iterable[Array]) -> list[Array]:
    """Each block is centred in place, and gets a variance of 1 in all."""

    def even(block: Array) -> Array:
        block = block.astype(np.float32, copy=False)
        block -= block.mean(axis=0, dtype=np.float64).astype(np.float32)
        block /= max(np.einsum("ij,ij->i", block, block).mean() ** 0.5, 1e-6)
        return block

    return list(parallel.ordered_map(even, blocks))
