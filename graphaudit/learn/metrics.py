"""Scores of predictions, and how much each node sways them."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array
from graphaudit.learn.plan import CannotFit
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Classification, MultiLabel, Regression


class Score(Struct, frozen=True, eq=False):
    value: float
    sway: Array  # for each node; the sum of its squares is the score's sampling variance
    merits: Array  # for each node, how well it was predicted, on the scale of the score


Scorer = Callable[[Array, Array], Score]  # of a row of predictions and the truth for each node


class Metric(Struct, frozen=True):
    """A scoring function, and its key in results and JSON."""

    key: str
    score: Scorer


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


def _mean_over(scores: list[Score]) -> Score:
    if not scores:
        raise CannotFit("All test nodes have the same labels.", "give --random-splits")
    sways, merits = (
        np.mean([getattr(one, key) for one in scores], axis=0) for key in ("sway", "merits")
    )
    return Score(float(np.mean([one.value for one in scores])), sways, merits)


def mean_roc_auc(predicted: Array, labels: Array) -> Score:
    """Of each class against the others."""
    pairs = ((predicted[:, [at, at]] * (0, 1), labels == at) for at in np.unique(labels))
    scores = [roc_auc(leaning, is_it) for leaning, is_it in pairs if not is_it.all()]
    return _mean_over(scores) if scores else accuracy(predicted, labels)


def average_precision(leaning: Array, positive: Array, weights: Array | float = 1.0) -> Score:
    """The mean, over positive nodes, of the precision among the nodes ranked at least as high.

    A node's sway is the derivative of that by its weight.
    """
    _, rank = np.unique(-leaning, return_inverse=True)
    hits = np.bincount(rank, weights * positive)
    seen = np.bincount(rank, np.broadcast_to(weights, rank.shape)).cumsum()
    precision = hits.cumsum() / seen
    value = float(hits @ precision / hits.sum())
    gained, lost = ((hits * one / seen)[::-1].cumsum()[::-1][rank] for one in (1, precision))
    sway = (positive * (precision[rank] - value + gained) - lost) / hits.sum()
    return Score(value, sway, value + len(sway) * sway)


def mean_average_precision(predicted: Array, truth: Array) -> Score:
    """Over the labels that some of the nodes have, and others lack."""
    varied = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
    return _mean_over([average_precision(predicted[:, at], truth[:, at] > 0) for at in varied])


def r2(predicted: Array, targets: Array) -> Score:
    errors, spreads = (predicted[:, 0] - targets) ** 2, (targets - targets.mean()) ** 2
    if not spreads.any():
        raise CannotFit("The target is the same on all test nodes.", "check the label column")
    unexplained = errors.sum() / spreads.sum()
    sway = (unexplained * spreads - errors) / spreads.sum()
    return Score(float(1 - unexplained), sway, 1 - errors / spreads.mean())


ACCURACY = Metric("accuracy", accuracy)
ROC_AUC = Metric("roc_auc", roc_auc)
R2 = Metric("r2", r2)
MEAN_AVERAGE_PRECISION = Metric("mean_average_precision", mean_average_precision)


def metric_for(graph: Graph) -> Metric:
    match graph.target:
        case Classification(names=classes):
            return ROC_AUC if len(classes) == 2 else ACCURACY
        case Regression():
            return R2
        case MultiLabel():
            return MEAN_AVERAGE_PRECISION


def best_constant(graph: Graph, test: Array) -> Array:
    """The best predictions that are the same for every test node: the test nodes' mean target.

    The training nodes' mean is a far weaker baseline where they are sampled evenly by class.
    """
    if graph.classes:
        mean = np.bincount(graph.labels[test], minlength=len(graph.classes)) / len(test)
    else:
        mean = graph.target.perfect_predictions(test).mean(axis=0, dtype=np.float64)
    return np.broadcast_to(mean, (len(test), len(mean)))


def chance_score(graph: Graph, test: Array) -> Score:
    """The score to beat: that of the best constant prediction for the test nodes.

    For average precision, the constant's ties are broken at random. Any ranking, however
    uninformed, can expect to beat a tie, most of all on rare labels.
    """
    truth = graph.target.truth(test)
    constant = metric_for(graph).score(best_constant(graph, test), truth)
    if not isinstance(graph.target, MultiLabel):
        return constant
    count, positives = len(test), truth.sum(axis=0)
    positives = positives[(positives > 0) & (positives < count)]
    # The expected precision at rank r, if it holds a positive, is (1 + (r - 1) * others) / r.
    others = (positives - 1) / (count - 1)
    expected = float(np.mean(others + (1 - others) * np.mean(1 / np.arange(1, count + 1))))
    return Score(expected, constant.sway, constant.merits + expected - constant.value)
