"""The two questions of `probe`, answered from the models' runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from graphaudit.kernels.types import Array
from graphaudit.learn import comparison
from graphaudit.learn.comparison import is_clear, judge
from graphaudit.learn.metrics import Score
from graphaudit.learn.plan import DIRECTED_MODELS, Run
from graphaudit.model.verdict import Verdict

_UNDIRECTED_MODELS = ("GCN", "GraphSAGE")


@dataclass(frozen=True)
class Scores:
    """One model's runs. `mean` and `spread` are of the test score."""

    runs: Sequence[Run]

    @property
    def mean(self) -> float:
        return fmean(run.test for run in self.runs)

    @property
    def spread(self) -> float | None:
        return stdev(run.test for run in self.runs) if len(self.runs) > 1 else None

    @property
    def validation(self) -> float:
        return fmean(run.validation for run in self.runs)


@dataclass(frozen=True, kw_only=True, eq=False)
class Contest:
    """Each side's best model on validation nodes is set against the other's on test nodes."""

    models: Mapping[str, Scores]
    tested: Mapping[str, Sequence[Score]]  # by model, and for "chance": a score for each run
    tests: Sequence[Array]
    too_few: Verdict | None

    def graph_helps(self) -> Verdict:
        return self._verdict([*_UNDIRECTED_MODELS, *DIRECTED_MODELS], ["MLP"])

    def direction_helps(self) -> Verdict:
        """Beating the MLP alone would show that the graph helps, and not that direction does."""
        has_undirected = self.models.keys() & _UNDIRECTED_MODELS
        return self._verdict(
            DIRECTED_MODELS, ["MLP", *_UNDIRECTED_MODELS] if has_undirected else []
        )

    def _best(self, side: Sequence[str]) -> str | None:
        trained = (name for name in side if name in self.models)
        return max(trained, key=lambda name: self.models[name].validation, default=None)

    def _verdict(self, challengers: Sequence[str], holders: Sequence[str]) -> Verdict:
        one, other = self._best(challengers), self._best(holders)
        if one is None or other is None:
            return Verdict("not tested")
        if self.too_few:
            return self.too_few
        lead, over_chance = (
            comparison.lead(self.tested[one], self.tested[rival], self.tests)
            for rival in (other, "chance")
        )
        ours, verdict = self.models[one].mean, judge(lead, over_chance)
        scores = f"{one} scores {ours:.1%} and {other} {self.models[other].mean:.1%}"
        if verdict.outcome == "unclear" and is_clear(lead):
            scores += f", but guessing scores {ours - over_chance.value:.1%}"
        return Verdict(verdict.outcome, scores)
