"""Estimation of label noise from held-out predictions, for `suspects`.

Ridge models on own features, on neighbours' labels and on all inputs predict every node without
its own label. `label_mixture` turns those predictions into a probability that each label is wrong.
The ridge models are then fitted again, on the corrected labels.

The mixture finds some noise in exact labels too, so three tests ask whether the noise is real.
Under exact labels, disagreement dies away as the model grows more confident, while wrong labels do
not depend on its confidence. Each test has a nominal level of 1%, which leaves room under 5% for
their approximations. `benchmarks/suspects.py` measures the result.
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
from graphaudit.learn import ablations, tree
from graphaudit.learn.canonical import canonical_form
from graphaudit.learn.label_mixture import MIN_RATE, RATE_BOUNDS, HeldOutScores, LabelMixture
from graphaudit.learn.propagation import neighbour_class_counts
from graphaudit.learn.ridge import LeaveOneOutRidge
from graphaudit.model.graph import Graph

NOISY_SHARE = 0.05  # of wrong labels, above which a dataset counts as noisy
MIN_SKILL = 0.45  # weaker models cannot tell wrong labels from hard ones
_SIGNIFICANCE_LEVEL = 0.01
_ONE_SIDED_95, _ONE_SIDED_99 = 1.645, 2.326  # quantiles of the normal distribution
_MIN_CORRELATION = 0.1  # the conventional size of a small effect
_MAX_BORDERLINE_SHARE = 0.15  # with more borderline nodes, the classes are not far apart
_TAIL_ALLOWANCE = 2  # how many times heavier than geometric the tail of the margins may be
_MAX_SAMPLE_NODES = 20_000  # to which the mixture is fitted, and on which relations are tested
# Thin tails make single nodes' scores too high and heavy tails too low, so they are averaged. This
# weight balances the errors on cora and cora-ml with flipped labels.
_HEAVY_TAILS_WEIGHT = 1 / 3
_ROUNDS = 3  # of fitting the ridge models and correcting the labels


class NoiseEstimate(Struct, frozen=True, kw_only=True, eq=False):
    """The estimated label noise. The arrays have an entry for each labelled node."""

    nodes: Array  # in canonical order
    scores: Array  # the probability that the label is wrong
    suggested: Array  # the likeliest other class
    by_features: Array | None  # the class that own features suggest, if they predict the label
    share: float  # of wrong labels
    margin: float  # of the share, at 95%
    skill: float  # the share of the majority-class baseline's error that the models avoid
    is_significant: bool  # more labels are contradicted than model error explains
    is_clean: bool  # no noise was found, and a noisy dataset is ruled out
    lacks_feature_row: Array | None  # a mask of all nodes, in the input's order


@threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
def estimate_noise(graph: Graph, directed: set[str | None], seed: int = 0) -> NoiseEstimate:
    """Estimate which labels are wrong. `directed` names the relations whose direction counts."""
    canonical, random = canonical_form(graph), np.random.default_rng(seed)
    graph = canonical.graph
    nodes = np.flatnonzero(graph.target.labelled)
    labels, one_hot = graph.labels[nodes].astype(np.int64), graph.target.perfect_predictions(nodes)
    inputs, log_degrees, tabular = _model_inputs(graph, nodes, one_hot, random, directed)
    models = [LeaveOneOutRidge(blocks, one_hot) for blocks in inputs]
    sample, posterior = random.permutation(len(nodes))[:_MAX_SAMPLE_NODES], one_hot
    for iteration in range(_ROUNDS):
        scores = np.stack([model.predict(posterior) for model in models])
        if iteration == 0:
            tree_scores = _tree_scores_if_better(tabular, labels, scores[0], random)
        if tree_scores is not None:
            scores[0] = tree_scores
        data = HeldOutScores(scores, log_degrees, labels)
        sampled = data.take(sample)
        uniform = LabelMixture.initial(sampled).fit(sampled)
        if iteration == 0:  # later rounds have seen corrected labels, and would confirm themselves
            outliers = _outlier_share(sampled, uniform)
            rate_bounds = np.clip([outliers, 1], *RATE_BOUNDS).tolist()
        if outliers > uniform.rate:
            uniform = LabelMixture.initial(sampled).fit(sampled, rate_bounds)
        mixture = uniform.fit_transitions(sampled).fit(sampled, rate_bounds)
        if iteration == 0:
            tests = _LikelihoodRatioTests(sampled, uniform, mixture)
        mixture = mixture.fit_transitions(sampled)
        posterior = mixture.posterior(data)
    skill = _skill(mixture.prior(data), posterior, labels)
    is_significant = skill >= MIN_SKILL and (outliers > 0 or tests.detects_noise())
    features_predict = graph.features is not None and _is_predictive(scores[0], labels)
    given_labels = np.arange(len(nodes)), labels
    heavy_tailed = replace(mixture, heavy_tails=True).posterior(data)
    averaged = (1 - _HEAVY_TAILS_WEIGHT) * posterior + _HEAVY_TAILS_WEIGHT * heavy_tailed
    return NoiseEstimate(
        lacks_feature_row=canonical.lacks_feature_row,
        nodes=canonical.nodes[nodes],
        scores=1 - averaged[given_labels],
        suggested=canonical.classes[(posterior - 2 * one_hot).argmax(axis=1)],
        by_features=canonical.classes[scores[0].argmax(axis=1)] if features_predict else None,
        share=float(1 - posterior[given_labels].mean()),
        margin=mixture.rate_margin(sampled),
        skill=skill,
        is_significant=is_significant,
        is_clean=skill >= MIN_SKILL and not is_significant and tests.rules_out_noise(),
    )


def _model_inputs(
    graph: Graph,
    nodes: Array,
    one_hot: Array,
    random: np.random.Generator,
    directed: set[str | None],
) -> tuple[list[list[Array]], Array, Array | None]:
    """Return each ridge model's blocks of columns, the centred log degrees, and the tree's input.

    The model of own features comes first, if there are features. Wide features get no tree.
    """
    own, relations = ablations.build_inputs(
        graph, np.arange(graph.nodes), nodes, random, directed, all_forms=False
    )
    degrees = sum(np.expm1(relation.degrees[:, 0], dtype=float) for relation in relations)
    log_degrees = np.log1p(degrees)
    targets = np.zeros((graph.nodes, len(graph.classes)), np.float32)
    targets[nodes] = one_hot - one_hot.mean(axis=0)
    label_means = _standardise_blocks(
        chain.from_iterable(
            relation.aggregator.label_means(targets, directed=is_directed)
            for relation in relations
            for is_directed in (False, True)
        )
    )
    features = _standardise_blocks([] if own is None else [own.narrow])
    neighbourhood = _standardise_blocks(
        block
        for relation in relations
        for block in (*relation.neighbour_features, *relation.directed, relation.degrees)
    )
    inputs = features, label_means, features + neighbourhood + label_means
    tabular = own.narrow if own is not None and own.wide is None else None
    return [blocks for blocks in inputs if blocks], log_degrees - log_degrees.mean(), tabular


def _standardise_blocks(blocks: Iterable[Array]) -> list[Array]:
    """Centre each block and scale it to a total variance of 1, in place where it is float32."""

    def standardise(block: Array) -> Array:
        block = block.astype(np.float32, copy=False)
        block -= block.mean(axis=0, dtype=np.float64).astype(np.float32)
        block /= max(np.einsum("ij,ij->i", block, block).mean() ** 0.5, 1e-6)
        return block

    return list(parallel.ordered_map(standardise, blocks))


def _tree_scores_if_better(
    features: Array | None, labels: Array, ridge_scores: Array, random: np.random.Generator
) -> Array | None:
    """Return a tree's held-out probabilities, if it beats the ridge model in McNemar's test."""
    if features is None:
        return None
    order = random.permutation(len(labels))
    tree_scores = tree.cross_val_predict_proba(features, labels, ridge_scores.shape[1], order)
    wins = (tree_scores.argmax(axis=1) == labels) * 1 - (ridge_scores.argmax(axis=1) == labels)
    return tree_scores if wins.sum() > _ONE_SIDED_99 * np.count_nonzero(wins) ** 0.5 else None


def _skill(prior: Array, posterior: Array, labels: Array) -> float:
    """Return the share of the majority-class baseline's error that the mixture avoids.

    It is the mixture's own expectation, but at most twice what the noisy labels bear out.
    """
    expected = 1 - (1 - prior.max(axis=1).mean()) / max(1 - posterior.mean(axis=0).max(), 1e-9)
    errors = np.mean(prior.argmax(axis=1) != labels)
    observed = 1 - errors / max(1 - np.bincount(labels).max() / len(labels), 1e-9)
    return float(min(expected, 2 * observed))


class _LikelihoodRatioTests:
    """Tests of the noise rate of two mixtures, which were fitted to `data`.

    In `uniform`, wrong labels go to all classes equally. In `class_conditional`, where they go is
    fitted.
    """

    def __init__(
        self, data: HeldOutScores, uniform: LabelMixture, class_conditional: LabelMixture
    ) -> None:
        self._data = data.with_contiguous_nodes()
        self._uniform, self._class_conditional = uniform, class_conditional

    def detects_noise(self) -> bool:
        """Return whether either mixture fits significantly better than one without noise."""
        classes = len(self._uniform.transitions)
        free_parameters = {self._uniform: 1, self._class_conditional: 1 + classes * (classes - 2)}
        critical_value = max(
            mixture.log_likelihood - special.chdtri(parameters, _SIGNIFICANCE_LEVEL) / 2
            for mixture, parameters in free_parameters.items()
        )
        return self._rejects_rate(self._uniform, MIN_RATE, float(critical_value))

    def rules_out_noise(self) -> bool:
        """Return whether under `NOISY_SHARE` of the labels are wrong, with 95% confidence."""
        mixture = self._class_conditional
        if mixture.rate >= NOISY_SHARE:
            return False
        critical_value = mixture.log_likelihood - _ONE_SIDED_95**2 / 2
        return self._rejects_rate(mixture, NOISY_SHARE, critical_value)

    def _rejects_rate(self, fitted: LabelMixture, rate: float, critical_value: float) -> bool:
        """Return whether all fits at this rate have a log-likelihood below `critical_value`.

        The likelihood has local maxima, and a poor fit here would be a false discovery. So each
        fit starts both from the fitted mixture and from a model with little confidence, with thin
        and with heavy tails.
        """
        initial = LabelMixture.initial(self._data)
        cautious = replace(initial, weights=initial.weights / 3, transitions=fitted.transitions)
        return all(
            replace(start, heavy_tails=heavy_tails).fit(self._data, (rate, rate)).log_likelihood
            < critical_value
            for start in (fitted, cautious)
            for heavy_tails in (False, True)
        )


def _outlier_share(data: HeldOutScores, mixture: LabelMixture) -> float:
    """Return the share of confidently contradicted labels beyond model error, if significant, or 0.

    Where the classes lie far apart, all nodes get about the same confidence, and the likelihood
    hardly tells wrong labels from a less confident model. A node's margin is its label's logit less
    the best other one. With exact labels, the counts of clearly positive, borderline and clearly
    negative margins fall off about geometrically, so the first two predict the third.
    """
    logits, labels = mixture.logits(data), data.labels
    second, first = np.partition(logits, -2, axis=1)[:, -2:].T
    own = logits[np.arange(len(labels)), labels]
    margins, cutoff = own - np.where(own == first, second, first), np.median(first - second) / 2
    agreeing, contradicted = (np.count_nonzero(sign * margins > cutoff) for sign in (1, -1))
    borderline = len(labels) - agreeing - contradicted
    if borderline > _MAX_BORDERLINE_SHARE * len(labels):
        return 0.0
    expected = _TAIL_ALLOWANCE * (borderline + 1) ** 2 / (agreeing + 1)
    if not contradicted or special.pdtrc(contradicted - 1, expected) >= _SIGNIFICANCE_LEVEL:
        return 0.0
    return float(max(contradicted - expected, 0) / len(labels))


def neighbours_predict_label(relation: Graph, labelled: Array) -> bool:
    """Return whether the nodes `labelled` tend to have their neighbours' class, in one relation."""
    sample = labelled[:: len(labelled) // _MAX_SAMPLE_NODES + 1]
    counts = neighbour_class_counts(relation, sample)[:, :-1]
    if not (is_linked := counts.any(axis=1)).any():
        return False
    shares = counts[is_linked] / counts[is_linked].sum(axis=1, keepdims=True)
    return _is_predictive(shares, relation.labels[sample[is_linked]])


def _is_predictive(scores: Array, labels: Array) -> bool:
    """Return whether class scores have a significant and non-trivial correlation with labels."""
    sample = slice(None, None, len(labels) // _MAX_SAMPLE_NODES + 1)
    scores, one_hot = scores[sample], np.eye(scores.shape[1])[labels[sample]]
    scores, one_hot = scores - scores.mean(axis=0), one_hot - one_hot.mean(axis=0)
    products = (scores * one_hot).sum(axis=1)
    # Two nodes predict each other's labels, so each pair counts twice and doubles the variance.
    standard_error = np.sqrt(2 * products @ products)
    smallest_effect = _MIN_CORRELATION * np.linalg.norm(scores) * np.linalg.norm(one_hot)
    return bool(products.sum() > max(_ONE_SIDED_99 * standard_error, smallest_effect))
