"""Paired comparisons of models' test scores, and the verdicts that `signal` and `probe` draw."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean, stdev

import numpy as np
from msgspec import Struct

from graphaudit.errors import quoted
from graphaudit.kernels.types import Array
from graphaudit.learn import metrics
from graphaudit.learn.ablations import GRAPH_INPUTS, Predictions
from graphaudit.learn.metrics import Score
from graphaudit.learn.plan import DIRECTED_GNNS, UNDIRECTED_GNNS
from graphaudit.learn.splitting import Split
from graphaudit.model.graph import Graph
from graphaudit.model.verdict import Verdict

# docs/signal.md and docs/probe.md state these thresholds.
_MIN_GAIN = 0.01  # "yes" needs at least this gain
_RULED_OUT_GAIN = 0.02  # "no" needs an interval below this gain
_MIN_TEST_NODES = 30
_MIN_TEST_NODES_PER_CLASS = 20  # for ROC AUC
_MAIN_SOURCE_SHARE = 0.5  # the source of a gain gives more than this share of it
_NEAR_BEST_SHARE = 0.75  # inputs that give this share of the best input's gain are about as good
_DOMINANT_CLASS_SHARE = 0.7  # a class this large makes accuracy blind to the others
TOP_SHARES = (0.01, 0.05)  # of the nodes, for the recall of a rare class


class Estimate(Struct, frozen=True):
    """A mean over splits, with a margin of two standard errors."""

    value: float
    margin: float

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin, self.value + self.margin


class RarerClass(Struct, frozen=True):
    """How well each model ranks the rarer of two classes, at its true share of the test nodes."""

    name: str
    share: float
    precisions: Mapping[str, float]  # the average precision, by model
    recalls: Mapping[float, Mapping[str, float]]  # by each of `TOP_SHARES`, and then by model


def mean_score(scores: Sequence[Score], tests: Sequence[Array]) -> Estimate:
    """Return the mean of a model's scores on the test nodes of several splits.

    The variances over splits and over test nodes add up. A node may be tested in several splits.
    """
    values = [score.value for score in scores]
    _, nodes = np.unique(np.concatenate(tests), return_inverse=True)
    influence = np.bincount(nodes, np.concatenate([s.influence for s in scores])) / len(scores)
    over_splits = np.var(values, ddof=1) / len(values) if len(values) > 1 else 0
    # One more node could go either way, so a tie on a few nodes still has an error.
    variance = influence @ influence + over_splits + 1 / len(influence) ** 2
    return Estimate(float(np.mean(values)), 2 * float(variance**0.5))


def paired_difference(
    model: Sequence[Score], baseline: Sequence[Score], tests: Sequence[Array]
) -> Estimate:
    """Return a model's mean score minus a baseline's, on the same test nodes."""
    differences = [
        Score(a.value - b.value, a.influence - b.influence, a.per_node - b.per_node)
        for a, b in zip(model, baseline, strict=True)
    ]
    return mean_score(differences, tests)


def check_test_sizes(graph: Graph, tests: Sequence[Array]) -> Verdict | None:
    """Return the verdict "too few" if some test set is too small, and otherwise None."""
    if len(graph.classes) == 2:
        sizes = np.array([np.bincount(graph.labels[test], minlength=2) for test in tests])
        count, rare = int(sizes.min()), graph.classes[int(sizes.min(axis=0).argmin())]
        text = f"class {quoted(rare)} has {count} of the test nodes"
        needed = _MIN_TEST_NODES_PER_CLASS
    else:
        count = min(map(len, tests))
        text, needed = f"a test set has {count} of the nodes", _MIN_TEST_NODES
    return Verdict("too few", f"{text}, and a verdict takes {needed}") if count < needed else None


def _is_significant(gain: Estimate) -> bool:
    return gain.value >= max(_MIN_GAIN, gain.margin)


def _judge(gain: Estimate, over_chance: Estimate) -> Verdict:
    """Return whether a model beats its baseline, given its gains over that and over chance."""
    if gain.value + gain.margin < _RULED_OUT_GAIN:
        return Verdict("no")
    # On labels that are noise, the model that overfits less leads without having learnt anything.
    has_learnt = over_chance.value >= over_chance.margin
    return Verdict("yes" if has_learnt and _is_significant(gain) else "unclear")


class AblationScores:
    """The test scores of `signal`'s ablations and of "chance", and comparisons between them."""

    def __init__(self, graph: Graph, runs: Sequence[tuple[Array, Predictions]]) -> None:
        self._graph, self.metric = graph, metrics.metric_for(graph)
        self._runs = [
            (test, {"chance": metrics.best_constant(graph, test), **predictions})
            for test, predictions in runs
        ]
        self.tests = [test for test, _ in runs]
        self.scores = {"chance": [metrics.chance_score(graph, test) for test in self.tests]}
        self.scores |= {model: self._evaluate(model, self.metric.score) for model in runs[0][1]}
        self._own_baseline = self.baseline = self._choose_baseline()
        if "predictions" in self.scores and self.gain("predictions", self.baseline).value > 0:
            self.baseline = "predictions"
        self.too_few = check_test_sizes(graph, self.tests)

    def _evaluate(self, model: str, scorer: metrics.Scorer) -> list[Score]:
        truth = self._graph.target.truth
        return [scorer(predictions[model], truth(test)) for test, predictions in self._runs]

    def _choose_baseline(self) -> str:
        """Return the model that gains are measured from, unless the user's model beats it.

        Where own features do clearly worse than chance, the graph gets no credit for that gap.
        """
        if "features" not in self.scores:
            return "chance"
        is_below_chance = self.gain("features", "chance").interval[1] < 0
        return "chance" if is_below_chance and self.gain("all", "chance").value > 0 else "features"

    def estimate(self, model: str) -> Estimate:
        """Return a model's mean score."""
        return mean_score(self.scores[model], self.tests)

    def gain(self, model: str, baseline: str) -> Estimate:
        """Return one model's mean score minus another's."""
        return paired_difference(self.scores[model], self.scores[baseline], self.tests)

    def explains_no_variance(self) -> bool:
        """Return whether no regression beats the test nodes' mean, as when the target drifts."""
        return self.metric is metrics.R2 and self.estimate("all").value <= 0

    def verdict(self, model: str, baseline: str) -> Verdict:
        """Return whether one model is better than another."""
        if self.too_few:
            return self.too_few
        verdict = _judge(self.gain(model, baseline), self.gain(model, "chance"))
        return Verdict("unclear") if verdict.is_yes and self.explains_no_variance() else verdict

    def graph_verdict(self, model: str) -> Verdict:
        """Return whether a model that sees the graph improves on the baseline.

        If the baseline is the user's model, the verdict must also hold against the graph-free
        ablation. Otherwise the graph would get the credit for stacking, or the blame for what
        only the user's model knows.
        """
        verdict = self.verdict(model, self.baseline)
        if self.baseline == self._own_baseline:
            return verdict
        agrees = verdict == self.verdict(model, self._own_baseline)
        return verdict if agrees else Verdict("unclear")

    def gain_beyond_aggregates(self) -> Estimate | None:
        """Return the gain from the models that fixed aggregates cannot replace, if it is clear."""
        is_clear = self.verdict("all", "aggregates").is_yes
        return self.gain("all", "aggregates") if is_clear else None

    def macro_auc_gain(self) -> Estimate | None:
        """Return a significant gain in macro ROC AUC, where a dominant class blinds accuracy."""
        if self.metric is not metrics.ACCURACY or self.too_few:
            return None
        if self.estimate("chance").value < _DOMINANT_CLASS_SHARE:
            return None
        full = self._evaluate("all", metrics.macro_roc_auc)
        gain, over_chance = (
            paired_difference(full, self._evaluate(baseline, metrics.macro_roc_auc), self.tests)
            for baseline in (self.baseline, "chance")
        )
        return gain if _judge(gain, over_chance).is_yes else None

    def main_source(self) -> tuple[str, float]:
        """Return where most of the gain comes from, and how much that source gives.

        The source is "all" for direction, one of `GRAPH_INPUTS`, or "undirected" for several of
        them together. If several each give most of the gain, it is the one that scores highest.
        """
        total, undirected = (self.gain(name, self.baseline).value for name in ("all", "undirected"))
        if total - undirected > _MAIN_SOURCE_SHARE * total:
            return "all", total - undirected
        gains = {
            inputs: self.gain(model, self.baseline).value
            for inputs in GRAPH_INPUTS
            if (model := f"{inputs} with features") in self.scores
        }
        enough = max(_MAIN_SOURCE_SHARE * total, _NEAR_BEST_SHARE * max(gains.values()))
        if sources := [inputs for inputs, gain in gains.items() if gain > enough]:
            best = max(sources, key=lambda inputs: self.estimate(inputs).value)
            return best, gains[best]
        return "undirected", undirected

    def rarer_class(self, splits: Sequence[Split], models: Collection[str]) -> RarerClass:
        """Return the models' average precision and recalls for the rarer of two classes.

        A sample of the test nodes may favour that class, so weights restore its true share.
        """
        labels = self._graph.labels
        rare = int(np.count_nonzero(labels == 1) <= np.count_nonzero(labels == 0))

        def by_model(metric: Callable[[Array, Array, Array], float]) -> dict[str, float]:
            values = {model: list[float]() for model in models}
            for split, (sample, predictions) in zip(splits, self._runs, strict=True):
                sampled = labels[sample]
                weights = (np.bincount(labels[split.test]) / np.bincount(sampled))[sampled]
                for model in models:
                    decision = predictions[model][:, rare] - predictions[model][:, 1 - rare]
                    values[model].append(metric(decision, sampled == rare, weights))
            return {model: fmean(by_split) for model, by_split in values.items()}

        return RarerClass(
            name=self._graph.classes[rare],
            share=fmean(np.mean(labels[split.test] == rare) for split in splits),
            precisions=by_model(lambda *ranking: metrics.average_precision(*ranking).value),
            recalls={
                top: by_model(partial(metrics.recall_at_top, share=top)) for top in TOP_SHARES
            },
        )


@dataclass(frozen=True, kw_only=True)
class Run:
    """The scores of one trained network."""

    validation: float
    test: float
    accuracy: float  # on test nodes; the same as `test` unless the metric is ROC AUC


@dataclass(frozen=True)
class ModelRuns:
    """One model's runs in `probe`."""

    runs: Sequence[Run]

    @property
    def mean(self) -> float:
        """The mean test score."""
        return fmean(run.test for run in self.runs)

    @property
    def spread(self) -> float | None:
        """The standard deviation of the test score, or None after one run."""
        return stdev(run.test for run in self.runs) if len(self.runs) > 1 else None

    @property
    def validation(self) -> float:
        """The mean validation score."""
        return fmean(run.validation for run in self.runs)


@dataclass(frozen=True, kw_only=True, eq=False)
class GnnComparison:
    """Compares two groups of networks on test nodes, each represented by its best on validation."""

    models: Mapping[str, ModelRuns]
    test_scores: Mapping[str, Sequence[Score]]  # by model, and for "chance": a score for each run
    tests: Sequence[Array]
    too_few: Verdict | None

    def graph_helps(self) -> Verdict:
        """Compare the GNNs with the MLP."""
        return self._compare([*UNDIRECTED_GNNS, *DIRECTED_GNNS], ["MLP"])

    def direction_helps(self) -> Verdict:
        """Compare the directed GNNs with the other models, which must include a GNN.

        Beating the MLP alone would show that the graph helps, and not that direction does.
        """
        has_undirected = self.models.keys() & UNDIRECTED_GNNS
        return self._compare(DIRECTED_GNNS, ["MLP", *UNDIRECTED_GNNS] if has_undirected else [])

    def _best(self, names: Sequence[str]) -> str | None:
        trained = (name for name in names if name in self.models)
        return max(trained, key=lambda name: self.models[name].validation, default=None)

    def _compare(self, candidates: Sequence[str], baselines: Sequence[str]) -> Verdict:
        model, baseline = self._best(candidates), self._best(baselines)
        if model is None or baseline is None:
            return Verdict("not tested")
        if self.too_few:
            return self.too_few
        gain, over_chance = (
            paired_difference(self.test_scores[model], self.test_scores[other], self.tests)
            for other in (baseline, "chance")
        )
        score, verdict = self.models[model].mean, _judge(gain, over_chance)
        text = f"{model} scores {score:.1%} and {baseline} {self.models[baseline].mean:.1%}"
        if verdict.outcome == "unclear" and _is_significant(gain):
            text += f", but a constant prediction scores {score - over_chance.value:.1%}"
        return Verdict(verdict.outcome, text)
