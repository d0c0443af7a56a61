"""The two questions of `probe`, answered from the models' runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from graphaudit.learn.plan import DIRECTED_MODELS, Run
from graphaudit.learn.verdict import Answer, Sample, compare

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


def _answer(
    models: Mapping[str, Scores], challengers: Sequence[str], holders: Sequence[str], sample: Sample
) -> Answer:
    """Compare each side's best model on validation nodes."""
    one, other = (
        max(
            (name for name in side if name in models),
            key=lambda name: models[name].validation,
            default=None,
        )
        for side in (challengers, holders)
    )
    if one is None or other is None:
        return Answer(None, "Not tested.")
    ours, theirs = ([run.test for run in models[name].runs] for name in (one, other))
    return compare((one, other), ours, theirs, sample)


def graph_helps(models: Mapping[str, Scores], sample: Sample) -> Answer:
    return _answer(models, [*_UNDIRECTED_MODELS, *DIRECTED_MODELS], ["MLP"], sample)


def direction_helps(models: Mapping[str, Scores], sample: Sample) -> Answer:
    """Beating the MLP alone would show that the graph helps, and not that direction does."""
    holders = ["MLP", *_UNDIRECTED_MODELS] if models.keys() & _UNDIRECTED_MODELS else []
    return _answer(models, DIRECTED_MODELS, holders, sample)
