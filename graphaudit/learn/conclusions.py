"""What the rungs' scores allow `signal` to say."""

from collections.abc import Sequence

import numpy as np

from graphaudit.kernels.types import Array
from graphaudit.learn import ablations, comparison, metrics
from graphaudit.learn.comparison import Estimate, judge, too_few
from graphaudit.model.graph import Graph
from graphaudit.model.verdict import Verdict

_MOST = 0.5  # a source must give more than this share of the gain
_NEAR_BEST = 0.75  # views that give this share of what the best one does are about as good
_DOMINANT = 0.7  # a class with this share makes accuracy blind to the others


class Scored:
    def __init__(self, graph: Graph, runs: Sequence[tuple[Array, ablations.Predictions]]) -> None:
        self._graph, self.metric = graph, metrics.metric_for(graph)
        self._runs = [
            (test, {"chance": metrics.best_constant(graph, test), **predictions})
            for test, predictions in runs
        ]
        self.tests = [test for test, _ in runs]
        self.scores = {"chance": [metrics.chance_score(graph, test) for test in self.tests]}
        self.scores |= {rung: self._scores(rung, self.metric.score) for rung in runs[0][1]}
        self.base = self._baseline()
        self.too_few = too_few(graph, self.tests)

    def _baseline(self) -> str:
        """The model that gains are measured from.

        Where own features do clearly worse than chance, the graph gets no credit for that gap.
        """
        if "features" not in self.scores:
            return "chance"
        is_below_chance = self.lead("features", "chance").interval[1] < 0
        return "chance" if is_below_chance and self.lead("all", "chance").value > 0 else "features"

    def _scores(self, rung: str, scorer: metrics.Scorer) -> list[metrics.Score]:
        return [scorer(found[rung], self._graph.target.truth(test)) for test, found in self._runs]

    def estimate(self, rung: str) -> Estimate:
        return comparison.estimate(self.scores[rung], self.tests)

    def lead(self, ours: str, other: str) -> Estimate:
        return comparison.lead(self.scores[ours], self.scores[other], self.tests)

    def is_useless(self) -> bool:
        """No model beats the test nodes' own mean, as when the target drifts."""
        return self.metric is metrics.R2 and self.estimate("all").value <= 0

    def verdict(self, ours: str, other: str) -> Verdict:
        """Decide whether the model `ours` is better than the model `other`."""
        if self.too_few:
            return self.too_few
        verdict = judge(self.lead(ours, other), self.lead(ours, "chance"))
        return Verdict("unclear") if verdict.is_yes and self.is_useless() else verdict

    def hidden_gain(self) -> Estimate | None:
        """A gain in ranking the small classes, which accuracy does not show."""
        if self.metric is not metrics.ACCURACY or self.estimate("chance").value < _DOMINANT:
            return None
        ours, base, chance = (
            self._scores(r, metrics.mean_roc_auc) for r in ("all", self.base, "chance")
        )
        gain = comparison.lead(ours, base, self.tests)
        is_shown = (
            not self.too_few and judge(gain, comparison.lead(ours, chance, self.tests)).is_yes
        )
        return gain if is_shown else None

    def source(self) -> tuple[str, float]:
        """Where most of the gain comes from, and how much that gives.

        It is "all" for direction, one of the views, or "undirected" for several views together.
        Of several views that each give most of it, it is the one that the table ranks highest.
        """
        total, undirected = (self.lead(rung, self.base).value for rung in ("all", "undirected"))
        if total - undirected > _MOST * total:
            return "all", total - undirected
        by_view = {
            view: self.lead(rung, self.base).value
            for view in ablations.VIEWS
            if (rung := f"{view} with features") in self.scores
        }
        enough = max(_MOST * total, _NEAR_BEST * max(by_view.values()))
        if sources := [view for view, gain in by_view.items() if gain > enough]:
            best = max(sources, key=lambda view: self.estimate(view).value)
            return best, by_view[best]
        return "undirected", undirected

    def precisions(self, splits: Sequence[list[Array]]) -> dict[str, float]:
        """Of the rarer of two classes. A sample may favour it, so weights restore its share."""
        every, found = self._graph.labels, dict[str, list[float]]()
        rare = int(np.count_nonzero(every == 1) <= np.count_nonzero(every == 0))
        for split, (test, predictions) in zip(splits, self._runs, strict=True):
            labels = every[test]
            weights = (np.bincount(every[split[2]]) / np.bincount(labels))[labels]
            for rung, rows in predictions.items():
                leaning = rows[:, rare] - rows[:, 1 - rare]
                precision = metrics.average_precision(leaning, labels == rare, weights)
                found.setdefault(rung, []).append(precision.value)
        return {rung: float(np.mean(values)) for rung, values in found.items()}
