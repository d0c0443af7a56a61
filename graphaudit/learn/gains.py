"""One model's scores over several splits, and its paired lead over another's."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array
from graphaudit.learn.metrics import Score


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
