"""The memory engine's answers to what analyses ask.

Summaries of the splits, from their masks.
"""

from functools import cached_property

import numpy as np

from graphaudit.engines.memory import shared, summary
from graphaudit.engines.memory.measured import Measured, class_sizes
from graphaudit.engines.memory.summary import summarise_sets
from graphaudit.kernels import arrays
from graphaudit.kernels.components import components
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.findings import Rows
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.model.ids import id_order
from graphaudit.model.summaries import (
    PAIRS,
    PARTS,
    Components,
    Profile,
    SetSummary,
    SharedNodes,
    SplitSummary,
    Summary,
    Twins,
    Walks,
    operators,
)


def summarise(graph: Graph) -> list[SplitSummary]:
    if graph.splits is None:
        return []
    each = zip(graph.splits.train, graph.splits.validation, graph.splits.test, strict=True)
    return [_summary(graph, dict(zip(PARTS, masks, strict=True))) for masks in each]


def _summary(graph: Graph, masks: dict[str, Array]) -> SplitSummary:
    shared = []
    for one, other in PAIRS:
        if len(both := np.flatnonzero(masks[one] & masks[other])):
            shared.append(SharedNodes((one, other), arrays.take(graph.ids, both)))
    return SplitSummary(
        nodes={part: int(mask.sum()) for part, mask in masks.items()},
        sizes={part: class_sizes(graph, mask) for part, mask in masks.items()},
        shared=tuple(shared),
    )


class MemoryEngine:
    name = "memory"
    is_concurrent = True

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.has_splits = graph.splits is not None
        self.profile = Profile(
            origin=graph.origin,
            nodes=graph.nodes,
            edges=graph.links,
            counts=graph.counts,
            classes=graph.classes,
            sizes=class_sizes(graph),
            weighted=graph.edges.weights is not None,
            regression=graph.targets is not None and not graph.classes,
            shared=graph.shared is not None,
            dated=graph.dated is not None,
            has_sets=graph.label_sets is not None,
        )

    def nodes(self) -> Graph:
        return self._graph

    def summary(self) -> Summary:
        if self._graph.shared is not None:
            return shared.summarise(self._graph, self._graph.shared)
        return summary.summarise(self._graph)

    def with_self_pairs(self) -> Summary | None:
        pairs = self._graph.edges.self_pairs
        return None if pairs is None else summary.summarise(self._graph, pairs)

    def set_summary(self) -> SetSummary | None:
        sets = self._graph.label_sets
        return None if sets is None else summarise_sets(self._graph, sets)

    def walks(self, hops: int) -> Walks:
        from graphaudit.engines.memory.adjacency import Adjacency
        from graphaudit.engines.memory.order import runs_one_way
        from graphaudit.engines.memory.walks import WalkSums

        adjacency, short = Adjacency(self._graph), operators(min(hops, 2))
        sums = self._walk_sums = WalkSums(adjacency, short)
        published = {name: sums.published(name) for name in short}
        if longer := {name: f for name, f in operators(hops).items() if name not in short}:
            from graphaudit.engines.memory.long_walks import long_walks  # it imports SciPy

            published |= long_walks(adjacency, longer)
        return Walks(
            published={name: published[name] for name in operators(hops)},
            strict={name: sums.strict(name) for name in short},
            arcs=sums.arcs(),
            one_way=runs_one_way(self._graph),
        )

    def concentration(self, operator: str) -> float:
        return self._walk_sums.concentration(operator)

    def twins(self, least: float) -> list[Twins]:
        from graphaudit.engines.memory.twins import find_twins

        return find_twins(self._graph, least)

    def splits(self) -> list[SplitSummary]:
        return self._splits

    @cached_property
    def _splits(self) -> list[SplitSummary]:
        return summarise(self._graph)

    def components(self) -> Components:
        found = components(self._graph.edges.keys, self._graph.nodes)
        sizes = np.bincount(found, minlength=1)
        largest, size = sizes.argmax(), int(sizes.max())
        if np.count_nonzero(sizes == size) > 1:
            tied = sizes[found] == size
            largest = found[tied][id_order(self._ids(tied))[0]]
        outside = self._ids(found != largest)
        return Components(count=int(np.count_nonzero(sizes)), largest=size, outside=outside)

    def unlabelled(self) -> Ids:
        return self._ids(self._graph.labels == UNLABELLED)

    def isolated(self) -> Ids:
        graph = self._graph
        if graph.shared is None:
            degrees = Measured.of(graph).degrees()[0]
        else:
            degrees = shared.degrees_of(shared.groups_of(graph, graph.shared), graph.nodes)[0]
        return self._ids((graph.labels != UNLABELLED) & (degrees == 0))

    def members(self, classes: list[int]) -> Ids:
        return self._ids(np.isin(self._graph.labels, classes))

    def self_loops(self) -> Rows:
        looped = arrays.take(self._graph.ids, self._graph.edges.loops)
        return Rows(looped, looped)

    def repeats(self) -> Rows:
        graph = self._graph
        return Rows(*graph.ids_of((graph.shared or graph.edges).repeated))

    def _ids(self, mask: Array) -> Ids:
        return arrays.take(self._graph.ids, np.flatnonzero(mask))
