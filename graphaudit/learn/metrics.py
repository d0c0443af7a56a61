"""Evaluation metrics, each with the per-node terms that give its standard error."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array
from graphaudit.learn.plan import CannotFit
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Classification, MultiLabel, Regression


class Score(Struct, frozen=True, eq=False):
    """The value of a metric on some test nodes. The arrays have an entry for each node."""

    value: float
    influence: Array  # the empirical influence function; its sum of squares is the variance
    per_node: Array  # how well each node was predicted, on the scale of the metric


Scorer = Callable[[Array, Array], Score]  # takes a row of predictions and the truth for each node


class Metric(Struct, frozen=True):
    """A scoring function, and its key in results and JSON."""

    key: str
    score: Scorer


def _mean_score(per_node: Array) -> Score:
    return Score(float(per_node.mean()), (per_node - per_node.mean()) / len(per_node), per_node)


def _macro_average(scores: list[Score]) -> Score:
    if not scores:
        raise CannotFit("All test nodes have the same labels.", "give --random-splits")
    return Score(
        float(np.mean([score.value for score in scores])),
        np.mean([score.influence for score in scores], axis=0),
        np.mean([score.per_node for score in scores], axis=0),
    )


def accuracy(predicted: Array, labels: Array) -> Score:
    """Return the share of nodes whose highest-scoring class is their label."""
    return _mean_score((predicted.argmax(axis=1) == labels).astype(float))


def roc_auc(predicted: Array, labels: Array) -> Score:
    """Return the area under the ROC curve, given a column of scores for each of two classes."""
    if labels.all() or not labels.any():
        raise CannotFit(
            "A validation or test set has one class only, so ROC AUC is undefined.",
            "label more nodes of the rare class, or give --random-splits",
        )
    return _binary_roc_auc(predicted[:, 1] - predicted[:, 0], labels == 1)


def _binary_roc_auc(decision: Array, is_positive: Array) -> Score:
    """Return ROC AUC from the placement values of DeLong et al. (1988).

    A node's placement is the share of the other class that is ranked below it.
    """

    def placements(is_member: Array) -> Score:
        others, members = np.sort(decision[~is_member]), decision[is_member]
        below = others.searchsorted(members) + others.searchsorted(members, "right")
        return _mean_score(below / (2 * len(others)))

    positives, negatives = placements(is_positive), placements(~is_positive)
    influence, per_node = np.empty((2, len(decision)))
    influence[is_positive], influence[~is_positive] = positives.influence, -negatives.influence
    per_node[is_positive], per_node[~is_positive] = positives.per_node, 1 - negatives.per_node
    return Score(positives.value, influence, per_node)


def macro_roc_auc(predicted: Array, labels: Array) -> Score:
    """Return the mean one-vs-rest ROC AUC, or the accuracy if all nodes have one class."""
    if len(classes := np.unique(labels)) == 1:
        return accuracy(predicted, labels)
    return _macro_average([_binary_roc_auc(predicted[:, c], labels == c) for c in classes])


def average_precision(decision: Array, is_positive: Array, weights: Array | float = 1.0) -> Score:
    """Return the mean, over positive nodes, of the precision among those ranked at least as high.

    A node's influence is the derivative of that mean with respect to its weight.
    """
    _, rank = np.unique(-decision, return_inverse=True)
    hits = np.bincount(rank, weights * is_positive)
    retrieved = np.bincount(rank, np.broadcast_to(weights, rank.shape)).cumsum()
    precision = hits.cumsum() / retrieved
    value = float(hits @ precision / hits.sum())
    gained, lost = (
        (hits * factor / retrieved)[::-1].cumsum()[::-1][rank] for factor in (1, precision)
    )
    influence = (is_positive * (precision[rank] - value + gained) - lost) / hits.sum()
    return Score(value, influence, value + len(influence) * influence)


def recall_at_top(decision: Array, is_positive: Array, weights: Array, share: float) -> float:
    """Return the recall among the highest-ranked `share` of the nodes, by weight.

    Nodes that tie at the cut count in proportion, as if the tie were broken at random.
    """
    _, rank = np.unique(-decision, return_inverse=True)
    retrieved, hits = (
        np.append(0, np.bincount(rank, counted).cumsum())
        for counted in (weights, weights * is_positive)
    )
    return float(np.interp(share * retrieved[-1], retrieved, hits) / hits[-1])


def mean_average_precision(predicted: Array, truth: Array) -> Score:
    """Return the mean average precision of the labels that some nodes have and others lack."""
    labels = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
    return _macro_average(
        [average_precision(predicted[:, label], truth[:, label] > 0) for label in labels]
    )


def r2(predicted: Array, targets: Array) -> Score:
    """Return the coefficient of determination."""
    errors, deviations = (predicted[:, 0] - targets) ** 2, (targets - targets.mean()) ** 2
    if not deviations.any():
        raise CannotFit("The target is the same on all test nodes.", "check the label column")
    unexplained = errors.sum() / deviations.sum()
    influence = (unexplained * deviations - errors) / deviations.sum()
    return Score(float(1 - unexplained), influence, 1 - errors / deviations.mean())


ACCURACY = Metric("accuracy", accuracy)
ROC_AUC = Metric("roc_auc", roc_auc)
R2 = Metric("r2", r2)
MEAN_AVERAGE_PRECISION = Metric("mean_average_precision", mean_average_precision)


def metric_for(graph: Graph) -> Metric:
    """Return the metric that suits a graph's target."""
    match graph.target:
        case Classification(names=classes):
            return ROC_AUC if len(classes) == 2 else ACCURACY
        case Regression():
            return R2
        case MultiLabel():
            return MEAN_AVERAGE_PRECISION


def best_constant(graph: Graph, test: Array) -> Array:
    """Return the best predictions that are the same for every test node: their mean target.

    The training nodes' mean is a far weaker baseline where they are sampled evenly by class.
    """
    if graph.classes:
        mean = np.bincount(graph.labels[test], minlength=len(graph.classes)) / len(test)
    else:
        mean = graph.target.perfect_predictions(test).mean(axis=0, dtype=np.float64)
    return np.broadcast_to(mean, (len(test), len(mean)))


def chance_score(graph: Graph, test: Array) -> Score:
    """Return the score of the best constant prediction for the test nodes.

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
    return Score(expected, constant.influence, constant.per_node + expected - constant.value)
