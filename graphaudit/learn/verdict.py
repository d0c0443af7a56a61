"""Whether one model's test scores show it to be better than another's."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from graphaudit.errors import quoted
from graphaudit.kernels.types import Array
from graphaudit.learn.gains import Estimate
from graphaudit.model.graph import Graph

Word = Literal["yes", "no", "unclear"]

_LEAST_GAIN = 0.01  # for "yes"
_RULED_OUT_GAIN = 0.02  # for "no"
_FEWEST_TEST_NODES = 30
_FEWEST_OF_A_CLASS = 20  # for ROC AUC


def too_few(graph: Graph, tests: Sequence[Array]) -> str | None:
    """The count, in words, if some run's test nodes cannot show anything."""
    if len(graph.classes) == 2:
        sizes = np.array([np.bincount(graph.labels[test], minlength=2) for test in tests])
        fewest, rare = int(sizes.min()), graph.classes[int(sizes.min(axis=0).argmin())]
        count, needed = f"class {quoted(rare)} has {fewest} of the test nodes", _FEWEST_OF_A_CLASS
    else:
        fewest = min(map(len, tests))
        count, needed = f"a test set has {fewest} of the nodes", _FEWEST_TEST_NODES
    return f"{count}, and a verdict takes {needed}" if fewest < needed else None


def is_clear(lead: Estimate) -> bool:
    return lead.value >= max(_LEAST_GAIN, lead.margin)


def judge(lead: Estimate, over_chance: Estimate) -> Word:
    if lead.value + lead.margin < _RULED_OUT_GAIN:
        return "no"
    # On labels that are noise, the model that overfits less leads without having learnt anything.
    has_learnt = over_chance.value >= over_chance.margin
    return "yes" if has_learnt and is_clear(lead) else "unclear"
