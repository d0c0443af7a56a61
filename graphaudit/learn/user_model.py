"""Evaluation of the user's own predictions: the split to test them on, and scores by group."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from graphaudit.errors import InputError, UsageError
from graphaudit.kernels.types import Array
from graphaudit.learn import splitting
from graphaudit.learn.metrics import ROC_AUC, Metric, Score
from graphaudit.learn.plan import Training
from graphaudit.learn.propagation import neighbour_class_counts
from graphaudit.learn.splitting import Split, SplitOrigin
from graphaudit.model.graph import Graph

# Predictions for at most this share of the labelled nodes make those nodes the test set.
_MAX_TEST_SHARE = 0.8
_VALIDATION_SHARE = 1 / 3  # of the nodes that are not tested, as in a 50/25/25 split
# A split is singled out only by a lead in coverage that a few missing predictions cannot give.
_COVERAGE_STANDARD_ERRORS, _MIN_COVERAGE_GAP = 3, 0.05
# The lower bounds of the groups in the breakdown.
_DEGREE_BINS = (0, 1, 2, 4, 8, 16, 64, 256)
_HOMOPHILY_BINS = (0, 0.25, 0.5, 0.75)


class GroupScores(Struct, frozen=True):
    """The mean per-node scores of two models on one group of test nodes."""

    by: str  # "class", "degree" or "local homophily"
    name: str
    nodes: int
    predictions: float  # the user's model
    simple: float  # the ablation that sees everything


def choose_split(graph: Graph, predicted: Array, training: Training) -> tuple[Split, SplitOrigin]:
    """Return the one split in which the predictions are held out, and where it comes from.

    `predicted` has a row for each node, which holds NaN if the node has no prediction.
    """
    labelled = graph.target.labelled
    covered = labelled & ~np.isnan(predicted).any(axis=1)
    if not covered.any():
        raise InputError("No labelled node has a prediction.", "check the predictions' ids")
    if graph.splits and not training.random_splits:
        splits = list(splitting.dataset_splits(graph))
        index = _best_covered_split(graph, [covered[split.test] for split in splits])
        split, description = (
            splits[index],
            f"the dataset's split {graph.origin.first_split + index}",
        )
        if missing := np.count_nonzero(~covered[split.test]):
            description += f", less {missing:,} without a prediction"
        origin = SplitOrigin("dataset", description)
    elif covered.sum() <= _MAX_TEST_SHARE * labelled.sum():
        others = np.flatnonzero(labelled & ~covered)
        train, validation = splitting.hold_out(graph, others, _VALIDATION_SHARE, training.seed)
        split = Split(train, validation, np.flatnonzero(covered))
        origin = SplitOrigin("predictions", "tested where there are predictions")
    else:
        split, origin = splitting.random_splits(graph, training)[0], splitting.RANDOM_SPLITS
    return split._replace(test=split.test[covered[split.test]]), origin


def _best_covered_split(graph: Graph, covered: Sequence[Array]) -> int:
    """Return the index of the split whose test nodes clearly have the most predictions.

    `covered` has a mask over each split's test nodes. Any other split would test the user's model
    on nodes that it was trained on, so a tie is an error.
    """
    shares, sizes = np.array([(mask.mean(), len(mask)) for mask in covered]).T
    best = int(shares.argmax())
    if shares[best] < 0.5:
        where = "the split" if len(covered) == 1 else "every split"
        raise InputError(
            f"In {where} of {graph.name}, fewer than half of the test nodes have a prediction.",
            "predict the test nodes, or give --random-splits to test on the predicted nodes",
        )
    pooled = (shares * sizes + shares[best] * sizes[best]) / (sizes + sizes[best])
    standard_errors = np.sqrt(pooled * (1 - pooled) * (1 / sizes + 1 / sizes[best]))
    margins = np.maximum(_COVERAGE_STANDARD_ERRORS * standard_errors, _MIN_COVERAGE_GAP)
    if (tied := np.count_nonzero(shares[best] - shares < margins)) > 1:
        raise UsageError(
            f"The predictions cover the test nodes of {tied} of the {len(covered)} splits of "
            f"{graph.name} about equally, and a model is held out in only one.",
            f"give --split K, from 1 to {len(covered)}, for the split that it was trained on",
        )
    return best


def breakdown(
    graph: Graph, test: Array, metric: Metric, user: Score, simple: Score
) -> list[GroupScores]:
    """Return two models' scores by class, by degree and by local homophily.

    ROC AUC has no scores by class: it compares the two classes, so each would repeat the total.
    """
    return [
        GroupScores(
            by,
            name,
            nodes=int(is_member.sum()),
            predictions=float(user.per_node[is_member].mean()),
            simple=float(simple.per_node[is_member].mean()),
        )
        for by, names, groups in _groupings(graph, test)
        if by != "class" or metric is not ROC_AUC
        for group, name in enumerate(names)
        if (is_member := groups == group).any()
    ]


def _groupings(graph: Graph, test: Array) -> Iterator[tuple[str, Sequence[str], Array]]:
    """Yield each way to group the test nodes: its name, the groups' names and each node's group."""
    if graph.classes:
        yield "class", graph.classes, graph.labels[test]
    counts = np.sum([neighbour_class_counts(part, test) for part in graph.each_relation()], axis=0)
    names = [
        f"{start}" if stop == start + 1 else f"{start} to {stop - 1}"
        for start, stop in pairwise(_DEGREE_BINS)
    ]
    groups = np.digitize(counts.sum(axis=1), _DEGREE_BINS) - 1
    yield "degree", [*names, f"{_DEGREE_BINS[-1]} or more"], groups
    if graph.classes:
        labelled = counts[:, :-1].sum(axis=1)
        same_class = counts[np.arange(len(test)), graph.labels[test]]
        groups = np.digitize(same_class / np.maximum(labelled, 1), _HOMOPHILY_BINS)
        names = [f"{start:g} to {stop:g}" for start, stop in pairwise([*_HOMOPHILY_BINS, 1])]
        yield "local homophily", ["no labelled neighbour", *names], np.where(labelled, groups, 0)
