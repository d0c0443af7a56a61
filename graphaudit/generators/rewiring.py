"""Models that start from a real graph and keep its nodes."""

import numpy as np

from graphaudit import progress
from graphaudit.errors import UsageError
from graphaudit.generators.sample import Draw, require, require_room
from graphaudit.kernels.keys import BOTH, pack, unpack
from graphaudit.kernels.runs import is_among
from graphaudit.kernels.types import Array
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.model.graph import Graph

_ROUNDS = 100


def _like(graph: Graph, source: Array, target: Array) -> Draw:
    if not graph.classes:
        raise UsageError(f"{graph.name} has no classes.", NO_CLASSES)
    if error := graph.task.download_error:
        progress.notice(f"The features are left out. {error.message}")
    return Draw(
        source=source,
        target=target,
        labels=graph.labels,
        features=graph.features() if graph.features else None,
        splits=graph.splits,
        like=graph,
    )


def configuration(random: np.random.Generator, *, source: Graph) -> Draw:
    """Pair the edge ends at random. Degrees are kept, so some rows are loops or repeats."""
    ends = random.permutation(np.concatenate(source.edges.pairs()))
    return _like(source, ends[: len(ends) // 2], ends[len(ends) // 2 :])


def add_edges(random: np.random.Generator, *, source: Graph, k: int, gamma: float = 0) -> Draw:
    """Ma et al.: add k / 2 edges to the next class on a ring or, with chance gamma, any other."""
    require(k >= 0, "k", k, "a number of adjacency entries, two for each edge")
    require(0 <= gamma <= 1, "gamma", gamma, "a chance from 0 to 1")
    require_room(source.nodes, 2 * k)
    classes, labelled = len(source.classes), np.flatnonzero(source.labels >= 0)
    if classes < 2:
        raise UsageError(f"{source.name} has fewer than two classes.", "choose another source")
    by_class = labelled[source.labels[labelled].argsort(kind="stable")]
    sizes = np.bincount(source.labels[labelled])
    starts, keys = sizes.cumsum() - sizes, source.edges.keys | BOTH
    wanted = len(keys) + k // 2
    for _ in range(_ROUNDS):
        if len(keys) == wanted:
            return _like(source, *unpack(keys))
        count = 2 * (wanted - len(keys)) + 1000
        node = random.choice(labelled, count)
        ring, anywhere = random.choice([-1, 1], count), random.integers(1, classes, count)
        label = (
            source.labels[node] + np.where(random.random(count) < gamma, anywhere, ring)
        ) % classes
        drawn = pack(node, by_class[starts[label] + random.integers(sizes[label])]) | BOTH
        drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
        keys = np.sort(np.concatenate([keys, drawn[~is_among(drawn, keys)][: wanted - len(keys)]]))
    raise UsageError(f"{source.name} has no room for {k // 2} such edges.", "give a smaller --k")
