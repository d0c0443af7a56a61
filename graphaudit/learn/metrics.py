"""Scores of predictions, and how much each node sways them."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array
from graphaudit.learn.plan import CannotFit
from graphaudit.model.graph import Graph


class Score(Struct, frozen=True, eq=False):
    value: float
    sway: Array  # for each node; the sum of its squares is the score's sampling variance
    merits: Array  # for each node, how well it was predicted, on the scale of the score


Metric = Callable[[Array, Array], Score]  # of a row of predictions and the truth for each node


def _mean_of(merits: Array) -> Score:
    return Score(float(merits.mean()), (merits - merits.mean()) / len(merits), merits)


def accuracy(predicted: Array, labels: Array) -> Score:
    return _mean_of((predicted.argmax(axis=1) == labels).astype(float))


def roc_auc(predicted: Array, labels: Array) -> Score:
    """By the placements of DeLong et al. (1988): the share of the other class below a node."""
    if labels.all() or not labels.any():
        raise CannotFit(
            "A validation or test set has one class only, so ROC AUC is undefined.",
            "label more nodes of the rare class, or give --random-splits",
        )
    leaning, positive = predicted[:, 1] - predicted[:, 0], labels == 1

    def placed(ours: Array) -> Score:
        theirs = np.sort(leaning[~ours])
        below = theirs.searchsorted(leaning[ours]) + theirs.searchsorted(leaning[ours], "right")
        return _mean_of(below / (2 * len(theirs)))

    positives, negatives = placed(positive), placed(~positive)
    sway, merits = np.empty((2, len(labels)))
    sway[positive], sway[~positive] = positives.sway, -negatives.sway
    merits[positive], merits[~positive] = positives.merits, 1 - negatives.merits
    return Score(positives.value, sway, merits)


def average_precision(leaning: Array, positive: Array, weights: Array) -> float:
    """The mean, over positive nodes, of the precision among the nodes ranked at least as high."""
    _, rank = np.unique(-leaning, return_inverse=True)
    hits, seen = np.bincount(rank, weights * positive), np.bincount(rank, weights)
    return float(hits @ (hits.cumsum() / seen.cumsum()) / hits.sum())


def r2(predicted: Array, targets: Array) -> Score:
    errors, spreads = (predicted[:, 0] - targets) ** 2, (targets - targets.mean()) ** 2
    if not spreads.any():
        raise CannotFit("The target is the same on all test nodes.", "check the label column")
    unexplained = errors.sum() / spreads.sum()
    sway = (unexplained * spreads - errors) / spreads.sum()
    return Score(float(1 - unexplained), sway, 1 - errors / spreads.mean())


def metric_for(graph: Graph) -> Metric:
    if not graph.classes:
        return r2
    return roc_auc if len(graph.classes) == 2 else accuracy


def truth_of(graph: Graph) -> Array:
    return graph.labels if graph.classes or graph.targets is None else graph.targets


def target_rows(graph: Graph, nodes: Array) -> Array:
    """What a perfect model predicts: a column for each class, or one for a quantity."""
    truth = truth_of(graph)[nodes, None]
    return (truth == np.arange(len(graph.classes))).astype(np.float32) if graph.classes else truth


def guess(graph: Graph, train: Array, count: int) -> Array:
    """The predictions of a model that sees nothing but its training targets."""
    return np.tile(target_rows(graph, train).mean(axis=0, dtype=np.float64), (count, 1))
