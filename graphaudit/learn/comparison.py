"""One model's scores over several splits, and its paired lead over another's.

Whether one model's test scores show it to be better than another's.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from graphaudit.errors import quoted
from graphaudit.kernels.types import Array
from graphaudit.learn.metrics import Score
from graphaudit.model.graph import Graph
from graphaudit.model.verdict import Verdict


class Estimate(Struct, frozen=True):
    """A mean over splits, and two standard errors."""

    value: float
    margin: float

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin, self.value + self.margin


def estimate(scores: Sequence[Score], tests: Sequence[Array]) -> Estimate:
    """The errors over splits and over test nodes add up. A node may be tested in several."""
    values = [score.value for score in scores]
    _, node = np.unique(np.concatenate(tests), return_inverse=True)
    sways = np.bincount(node, np.concatenate([score.sway for score in scores])) / len(scores)
    over_splits = np.var(values, ddof=1) / len(values) if len(values) > 1 else 0
    # One more node could go either way, so a tie on a few nodes still has an error.
    variance = sways @ sways + over_splits + 1 / len(sways) ** 2
    return Estimate(float(np.mean(values)), 2 * float(variance**0.5))


def lead(ours: Sequence[Score], theirs: Sequence[Score], tests: Sequence[Array]) -> Estimate:
    pairs = zip(ours, theirs, strict=True)
    leads = [Score(a.value - b.value, a.sway - b.sway, a.merits - b.merits) for a, b in pairs]
    return estimate(leads, tests)


_LEAST_GAIN = 0.01  # for "yes"
_RULED_OUT_GAIN = 0.02  # for "no"
_FEWEST_TEST_NODES = 30
_FEWEST_OF_A_CLASS = 20  # for ROC AUC


def too_few(graph: Graph, tests: Sequence[Array]) -> Verdict | None:
    """Return the verdict "too few" if some run has too few test nodes, and otherwise None."""
    if len(graph.classes) == 2:
        sizes = np.array([np.bincount(graph.labels[test], minlength=2) for test in tests])
        fewest, rare = int(sizes.min()), graph.classes[int(sizes.min(axis=0).argmin())]
        count, needed = f"class {quoted(rare)} has {fewest} of the test nodes", _FEWEST_OF_A_CLASS
    else:
        fewest = min(map(len, tests))
        count, needed = f"a test set has {fewest} of the nodes", _FEWEST_TEST_NODES
    return Verdict("too few", f"{count}, and a verdict takes {needed}") if fewest < needed else None


def is_clear(lead: Estimate) -> bool:
    return lead.value >= max(_LEAST_GAIN, lead.margin)


def judge(lead: Estimate, over_chance: Estimate) -> Verdict:
    """Decide whether a model is better than another, given its leads over that one and chance."""
    if lead.value + lead.margin < _RULED_OUT_GAIN:
        return Verdict("no")
    # On labels that are noise, the model that overfits less leads without having learnt anything.
    has_learnt = over_chance.value >= over_chance.margin
    return Verdict("yes" if has_learnt and is_clear(lead) else "unclear")
