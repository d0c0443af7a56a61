"""Models that start from a real graph and keep its nodes."""

import numpy as np

from graphaudit import progress
from graphaudit.errors import UsageError
from graphaudit.generators.synthetic_graph import SyntheticGraph, require, require_memory
from graphaudit.kernels.keys import BOTH, pack, unpack
from graphaudit.kernels.runs import is_among
from graphaudit.kernels.types import Array
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.model.graph import Graph

_MAX_ROUNDS = 100  # of rejection sampling, before the graph counts as full


def _with_edges(graph: Graph, source: Array, target: Array) -> SyntheticGraph:
    if not graph.classes:
        raise UsageError(f"{graph.name} has no classes.", NO_CLASSES)
    if error := graph.task.download_error:
        progress.notice(f"The features are left out. {error.message}")
    return SyntheticGraph(
        source=source,
        target=target,
        labels=graph.labels,
        features=graph.features() if graph.features else None,
        splits=graph.splits,
        original=graph,
    )


def configuration(random: np.random.Generator, *, source: Graph) -> SyntheticGraph:
    """Sample the configuration model. It keeps every degree, so self-loops and repeats occur."""
    stubs = random.permutation(np.concatenate(source.edges.pairs()))
    return _with_edges(source, stubs[: len(stubs) // 2], stubs[len(stubs) // 2 :])


def add_edges(
    random: np.random.Generator, *, source: Graph, k: int, gamma: float = 0
) -> SyntheticGraph:
    """Add k / 2 edges to adjacent classes on a ring, as Ma et al. do.

    With probability gamma, an edge goes to any other class instead.
    """
    require(k >= 0, "k", k, "a number of adjacency entries, two for each edge")
    require(0 <= gamma <= 1, "gamma", gamma, "a probability from 0 to 1")
    require_memory(source.nodes, 2 * k)
    classes, labelled = len(source.classes), np.flatnonzero(source.labels >= 0)
    if classes < 2:
        raise UsageError(f"{source.name} has fewer than two classes.", "choose another source")
    by_class = labelled[source.labels[labelled].argsort(kind="stable")]
    sizes = np.bincount(source.labels[labelled])
    starts, keys = sizes.cumsum() - sizes, source.edges.keys | BOTH
    total = len(keys) + k // 2
    for _ in range(_MAX_ROUNDS):
        if len(keys) == total:
            return _with_edges(source, *unpack(keys))
        count = 2 * (total - len(keys)) + 1000
        node = random.choice(labelled, count)
        ring_step, random_step = random.choice([-1, 1], count), random.integers(1, classes, count)
        label = (
            source.labels[node] + np.where(random.random(count) < gamma, random_step, ring_step)
        ) % classes
        candidates = pack(node, by_class[starts[label] + random.integers(sizes[label])]) | BOTH
        candidates = candidates[np.sort(np.unique(candidates, return_index=True)[1])]
        keys = np.sort(
            np.concatenate([keys, candidates[~is_among(candidates, keys)][: total - len(keys)]])
        )
    raise UsageError(f"{source.name} has no room for {k // 2} such edges.", "give a smaller --k")
