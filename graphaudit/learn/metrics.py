"""Scores of predictions, and how much each node sways them."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from graphaudit.errors import InputError
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph


class Score(Struct, frozen=True, eq=False):
    value: float
    sway: Array  # for each node; the sum of its squares is the score's sampling variance


Metric = Callable[[Array, Array], Score]  # of a row of predictions and the truth for each node


def _mean_of(parts: Array) -> Score:
    return Score(float(parts.mean()), (parts - parts.mean()) / len(parts))


def accuracy(predicted: Array, labels: Array) -> Score:
    return _mean_of((predicted.argmax(axis=1) == labels).astype(float))


def roc_auc(predicted: Array, labels: Array) -> Score:
    """By the placements of DeLong et al. (1988): the share of the other class below a node."""
    if labels.all() or not labels.any():
        raise InputError(
            "A validation or test set has one class only, so ROC AUC is undefined.",
            "label more nodes of the rare class, or give --random-splits",
        )
    leaning, positive = predicted[:, 1] - predicted[:, 0], labels == 1

    def placed(ours: Array) -> Score:
        theirs = np.sort(leaning[~ours])
        below = theirs.searchsorted(leaning[ours]) + theirs.searchsorted(leaning[ours], "right")
        return _mean_of(below / (2 * len(theirs)))

    sway, positives = np.empty(len(labels)), placed(positive)
    sway[positive], sway[~positive] = positives.sway, -placed(~positive).sway
    return Score(positives.value, sway)


def r2(predicted: Array, targets: Array) -> Score:
    errors, spreads = (predicted[:, 0] - targets) ** 2, (targets - targets.mean()) ** 2
    if not spreads.any():
        raise InputError("The target is the same on all test nodes.", "check the label column")
    unexplained = errors.sum() / spreads.sum()
    return Score(float(1 - unexplained), (unexplained * spreads - errors) / spreads.sum())


def metric_for(graph: Graph) -> Metric:
    if not graph.classes:
        return r2
    return roc_auc if len(graph.classes) == 2 else accuracy
