"""Splits that no group of nodes crosses. They depend on the ids and a seed alone."""

import numpy as np

from graphaudit.errors import UsageError
from graphaudit.kernels.runs import first_of_group
from graphaudit.kernels.types import Array
from graphaudit.learn import splitting
from graphaudit.model.graph import UNLABELLED, Graph, Splits


def together(graph: Graph, splits: Splits, groups: Array) -> Splits:
    """Each group goes where a random member is, which keeps the parts' sizes on average.

    A chronological split stays so: a node that has a copy in an earlier part is in no part.
    """
    order = splitting.random_keys(graph, 0).argsort()
    found = splits.map(np.copy)
    for masks in zip(*vars(found).values(), strict=True):
        placed = order[np.any(masks, axis=0)[order]]
        if _is_chronological(graph, train=masks[0], test=masks[-1]):
            is_taken = np.zeros(graph.nodes, bool)  # by group
            for mask in masks:
                mask &= ~is_taken[groups]
                is_taken[groups[mask]] = True
        else:
            leaders = placed[first_of_group(groups[placed])]
            for mask in masks:
                mask[placed] = mask[leaders]
    return found


def _is_chronological(graph: Graph, *, train: Array, test: Array) -> bool:
    if graph.times is None:
        return False
    times = graph.times.values
    earlier, later = (times[mask & ~np.isnan(times)] for mask in (train, test))
    return bool(len(earlier) and len(later) and earlier.max() <= later.min())


def at_random(graph: Graph, groups: Array, seed: int) -> Splits:
    """The stratified split that `signal` and `probe` make first, but with groups kept whole."""
    return splitting.random_split(graph, seed, groups=groups)


def by_time(graph: Graph, groups: Array, _seed: int) -> Splits:
    """A node is in no part if it has no date, or if a copy of it is in an earlier part."""
    if graph.times is None:
        raise UsageError("--resplit time needs the nodes' dates.", "give --node-time-col")
    times = graph.times.values
    is_used = (graph.labels != UNLABELLED) & ~np.isnan(times)
    dates, counts = np.unique(times[is_used], return_counts=True)
    if len(dates) < 3:
        raise UsageError("The labelled nodes have under three dates.", "give --resplit random")
    first, second = (counts.cumsum() / counts.sum()).searchsorted(splitting.CUTS)
    first = min(first, len(dates) - 3)
    parts = dates[[first, np.clip(second, first + 1, len(dates) - 2)]].searchsorted(times)
    earliest = np.full(graph.nodes, 2)
    np.minimum.at(earliest, groups[is_used], parts[is_used])
    is_placed = is_used & (parts == earliest[groups])
    return splitting.as_splits(graph, np.where(is_placed, parts, splitting.NO_PART))
