"""Splits that no group of nodes crosses. They depend on the ids and a seed alone."""

import numpy as np

from graphaudit.errors import UsageError
from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.runs import first_of_group
from graphaudit.kernels.types import Array
from graphaudit.model.graph import UNLABELLED, Graph, Splits

_CUTS = (0.5, 0.75)  # where validation and test begin


def _lots(graph: Graph, seed: int) -> Array:
    """A random number for each node."""
    return scramble(text_hashes(graph.ids) + np.uint64(seed))


def _of_parts(graph: Graph, parts: Array) -> Splits:
    train, validation, test = ((parts == at) & (graph.labels != UNLABELLED) for at in range(3))
    return Splits(train=train[None], validation=validation[None], test=test[None])


def together(graph: Graph, splits: Splits, groups: Array) -> Splits:
    """Each group goes where a random member is, which keeps the parts' sizes on average."""
    order = _lots(graph, 0).argsort()
    found = splits.map(np.copy)
    for masks in zip(*vars(found).values(), strict=True):
        placed = order[np.any(masks, axis=0)[order]]
        leaders = placed[first_of_group(groups[placed])]
        for mask in masks:
            mask[placed] = mask[leaders]
    return found


def at_random(graph: Graph, groups: Array, seed: int) -> Splits:
    """Within each class, groups are lined up at random and cut by their nodes' count."""
    lots, leaders = _lots(graph, seed), np.empty(graph.nodes, np.int64)
    shuffled = lots.argsort()
    leaders[shuffled] = shuffled[first_of_group(groups[shuffled])]
    strata = graph.coarse_labels()[leaders].astype(np.int64) + 1
    order = np.lexsort((lots[leaders], strata))
    sizes, place = np.bincount(strata), np.empty(graph.nodes)
    place[order] = np.arange(graph.nodes) - (sizes.cumsum() - sizes)[strata[order]]
    start = np.full(graph.nodes, np.inf)
    np.minimum.at(start, leaders, place)
    return _of_parts(graph, np.searchsorted(_CUTS, start[leaders] / sizes[strata], "right"))


def by_time(graph: Graph, groups: Array, _seed: int) -> Splits:
    """A node is in no part if it has no date, or if a copy of it is in an earlier part."""
    if graph.times is None:
        raise UsageError("--resplit time needs the nodes' dates.", "give --node-time-col")
    times = graph.times.values
    is_used = (graph.labels != UNLABELLED) & ~np.isnan(times)
    dates, counts = np.unique(times[is_used], return_counts=True)
    if len(dates) < 3:
        raise UsageError("The labelled nodes have under three dates.", "give --resplit random")
    first, second = (counts.cumsum() / counts.sum()).searchsorted(_CUTS)
    first = min(first, len(dates) - 3)
    parts = dates[[first, np.clip(second, first + 1, len(dates) - 2)]].searchsorted(times)
    earliest = np.full(graph.nodes, 2)
    np.minimum.at(earliest, groups[is_used], parts[is_used])
    return _of_parts(graph, np.where(is_used & (parts == earliest[groups]), parts, -1))
