"""The user's own model beside the simple ones: where to test it, and where it gains or loses."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from graphaudit.errors import InputError, UsageError
from graphaudit.kernels.runs import pair_keys
from graphaudit.kernels.types import Array
from graphaudit.learn import plan
from graphaudit.learn.metrics import Score
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges
from graphaudit.model.targets import UNLABELLED

_HELD_OUT = 0.8  # predictions for at most this share of the labelled nodes name the test nodes
_VALIDATION_SHARE = 1 / 3  # of the nodes that are not tested, as in a 50/25/25 split
# A split is singled out only by a lead in coverage that a few missing predictions cannot give.
_COVERAGE_STANDARD_ERRORS, _LEAST_COVERAGE_GAP = 3, 0.05
_DEGREES = (0, 1, 2, 4, 8, 16, 64, 256)
_HOMOPHILY = (0, 0.25, 0.5, 0.75)


class Group(Struct, frozen=True):
    """The mean merit of both models on some test nodes."""

    by: str  # "class", "degree" or "local homophily"
    name: str
    nodes: int
    predictions: float
    simple: float


def split_for(
    graph: Graph, predicted: Array, training: plan.Training
) -> tuple[list[Array], plan.SplitOrigin]:
    """One split, since a model's predictions are held out in one only; and its origin."""
    labelled = graph.target.labelled
    covered = labelled & ~np.isnan(predicted).any(axis=1)
    if not covered.any():
        raise InputError("No labelled node has a prediction.", "check the predictions' ids")
    if graph.splits and not training.random_splits:
        splits = list(plan.own_splits(graph))
        best = _predicted_split(graph, [covered[test] for _, _, test in splits])
        train, validation, test = splits[best]
        lacking = np.count_nonzero(~covered[test])
        less = f", less {lacking:,} without a prediction" if lacking else ""
        number = graph.origin.first_split + best
        origin = plan.SplitOrigin("dataset", f"the dataset's split {number}{less}")
        return [train, validation, test[covered[test]]], origin
    if covered.sum() <= _HELD_OUT * labelled.sum():
        rest = np.flatnonzero(labelled & ~covered)
        train, validation = plan.hold_out(graph, rest, _VALIDATION_SHARE, training.seed)
        origin = plan.SplitOrigin("predictions", "tested where there are predictions")
        return [train, validation, np.flatnonzero(covered)], origin
    train, validation, test = plan.random_splits(graph, training)[0]
    return [train, validation, test[covered[test]]], plan.RANDOM_SPLITS


def _predicted_split(graph: Graph, covered: Sequence[Array]) -> int:
    """The one split that the predictions were made for, given which test nodes of each have one.

    Any other split would test the user's model on nodes that it was trained on.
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
    margins = np.maximum(_COVERAGE_STANDARD_ERRORS * standard_errors, _LEAST_COVERAGE_GAP)
    if (tied := np.count_nonzero(shares[best] - shares < margins)) > 1:
        raise UsageError(
            f"The predictions cover the test nodes of {tied} of the {len(covered)} splits of "
            f"{graph.name} about equally, and a model is held out in only one.",
            f"give --split K, from 1 to {len(covered)}, for the split that it was trained on",
        )
    return best


def breakdown(graph: Graph, test: Array, theirs: Score, ours: Score) -> list[Group]:
    return [
        Group(
            by, name, int(at.sum()), float(theirs.merits[at].mean()), float(ours.merits[at].mean())
        )
        for by, names, group in _groupings(graph, test)
        for number, name in enumerate(names)
        if (at := group == number).any()
    ]


def _groupings(graph: Graph, test: Array) -> Iterator[tuple[str, Sequence[str], Array]]:
    """Each way to group: its title, the groups' names, and each test node's group."""
    if graph.classes:
        yield "class", graph.classes, graph.labels[test]
    spans = pairwise(_DEGREES)
    names = [f"{start}" if stop == start + 1 else f"{start} to {stop - 1}" for start, stop in spans]
    degrees, known, alike = np.sum([_neighbours(one)[:, test] for one in graph.each_relation()], 0)
    degree = np.digitize(degrees, _DEGREES) - 1
    yield "degree", [*names, f"{_DEGREES[-1]} or more"], degree
    if graph.classes:
        quarter = np.digitize(alike / np.maximum(known, 1), _HOMOPHILY)
        names = [
            "no labelled neighbour",
            *(f"{start:g} to {start + 0.25:g}" for start in _HOMOPHILY),
        ]
        yield "local homophily", names, np.where(known > 0, quarter, 0)


def _neighbours(graph: Graph) -> Array:
    """For each node, its neighbours, the labelled ones, and those of its own class."""
    nodes, neighbours = graph.relation.neighbours()
    if isinstance(graph.links, Edges):
        others = graph.labels[neighbours]
        counts = [None, others != UNLABELLED, others == graph.labels[nodes]]
    else:
        labels = graph.labels[nodes]
        _, cell, alike = np.unique(
            pair_keys(neighbours, labels + 1), return_inverse=True, return_counts=True
        )
        counts = [
            np.bincount(neighbours)[neighbours] - 1,
            np.bincount(neighbours, labels >= 0)[neighbours] - 1,
            alike[cell] - 1,
        ]
    return np.array([np.bincount(nodes, weights, graph.nodes) for weights in counts])
