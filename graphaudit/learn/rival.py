"""The user's own model beside the simple ones: where to test it, and where it gains or loses."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from graphaudit.errors import InputError
from graphaudit.kernels.types import Array
from graphaudit.learn import plan
from graphaudit.learn.metrics import Score
from graphaudit.model.graph import UNLABELLED, Graph

_HELD_OUT = 0.8  # predictions for at most this share of the labelled nodes name the test nodes
_DEGREES = (0, 1, 2, 4, 8, 16, 64, 256)
_HOMOPHILY = (0, 0.25, 0.5, 0.75)


class Group(Struct, frozen=True):
    """The mean merit of both models on some test nodes."""

    by: str  # "class", "degree" or "local homophily"
    name: str
    nodes: int
    predictions: float
    simple: float


def split_for(graph: Graph, predicted: Array, training: plan.Training) -> tuple[list[Array], str]:
    """One split, since a model's predictions are held out in one only; and its origin in words."""
    labelled = graph.labels != UNLABELLED
    covered = labelled & ~np.isnan(predicted).any(axis=1)
    if not covered.any():
        raise InputError("No labelled node has a prediction.", "check the predictions' ids")
    if graph.splits and not training.random_splits:
        for at, split in enumerate(plan.own_splits(graph)):
            if covered[split[2]].all():
                return split, f"the dataset's split {at + 1}"
    if covered.sum() <= _HELD_OUT * labelled.sum():
        rest = plan.dealt(graph, np.flatnonzero(labelled & ~covered), training.seed)
        split = [np.delete(rest, np.s_[2::3]), rest[2::3], np.flatnonzero(covered)]
        return split, "tested where there are predictions"
    train, validation, test = plan.random_splits(graph, training)[0]
    return [train, validation, test[covered[test]]], plan.RANDOM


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
    low, high = graph.edges.pairs()

    def neighbours(edges: Array | slice) -> Array:
        return np.bincount(np.append(low[edges], high[edges]), minlength=graph.nodes)[test]

    if graph.classes:
        yield "class", graph.classes, graph.labels[test]
    spans = pairwise(_DEGREES)
    names = [f"{start}" if stop == start + 1 else f"{start} to {stop - 1}" for start, stop in spans]
    degree = np.digitize(neighbours(slice(None)), _DEGREES) - 1
    yield "degree", [*names, f"{_DEGREES[-1]} or more"], degree
    if graph.classes:
        first, second = graph.labels[low], graph.labels[high]
        known = neighbours((first != UNLABELLED) & (second != UNLABELLED))
        quarter = np.digitize(neighbours(first == second) / np.maximum(known, 1), _HOMOPHILY)
        names = [
            "no labelled neighbour",
            *(f"{start:g} to {start + 0.25:g}" for start in _HOMOPHILY),
        ]
        yield "local homophily", names, np.where(known > 0, quarter, 0)
