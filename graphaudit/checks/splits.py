"""Rules about train, validation and test sets."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence
from graphaudit.engines.memory.summary import class_sizes
from graphaudit.errors import listed
from graphaudit.graph import Array, Graph
from graphaudit.summaries import EXAMPLES

_SHIFT_SIGNIFICANCE = 0.001


def _each_split(evidence: Evidence) -> Iterator[tuple[Graph, str, dict[str, Array]]]:
    if not evidence.engine.has_splits:
        return
    graph = evidence.engine.graph("A rule about splits")
    assert graph.splits is not None
    count = len(graph.splits.train)
    for at in range(count):
        where = f"In split {at + 1} of {count}, " if count > 1 else "In the split, "
        yield graph, where, {part: masks[at] for part, masks in vars(graph.splits).items()}


def overlap(evidence: Evidence) -> Defects:
    for graph, where, masks in _each_split(evidence):
        for one, other in combinations(masks, 2):
            if len(both := np.flatnonzero(masks[one] & masks[other])):
                message = f"{where}{one} and {other} share {len(both)} of their nodes."
                yield message, tuple(graph.names(both[:EXAMPLES]))
                return


def class_missing_from_train(evidence: Evidence) -> Defects:
    for graph, where, masks in _each_split(evidence):
        absent = np.flatnonzero(class_sizes(graph, masks["train"]) == 0).tolist()
        if absent and graph.classes:
            names = listed(graph.classes[at] for at in absent)
            yield f"{where}no training node has the class {names}.", evidence.engine.members(absent)
            return


def shift(evidence: Evidence) -> Defects:
    """Class shares that differ between train and test by more than sampling explains."""
    for graph, where, masks in _each_split(evidence):
        counts = np.array([class_sizes(graph, masks[part]) for part in ("train", "test")])
        if not counts.sum(axis=1).all():
            continue
        train, test = counts / counts.sum(axis=1, keepdims=True)
        distance = float(np.abs(train - test).sum() / 2)
        if distance > evidence.settings.thresholds.split_shift and _differ(counts):
            at = int(np.abs(train - test).argmax())
            yield (
                f"{where}the class shares of train and test differ by {distance:.0%}; class "
                f"{listed([graph.classes[at]])} has {train[at]:.0%} and {test[at]:.0%}.",
                evidence.engine.members([at]),
            )
            return


def _differ(counts: Array) -> bool:
    """Pearson's chi-squared test."""
    from scipy.special import chdtrc

    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    statistic = (np.square(counts - expected) / expected).sum()
    return bool(chdtrc(counts.shape[1] - 1, statistic) < _SHIFT_SIGNIFICANCE)
