"""The memory engine's answers to what reports ask."""

from functools import cached_property

import numpy as np

from graphaudit.engines.base import NodeKind
from graphaudit.engines.memory import splits, summary
from graphaudit.kernels.components import components
from graphaudit.kernels.keys import low_nodes
from graphaudit.kernels.types import Array
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.model.split_summary import SplitSummary
from graphaudit.model.summaries import (
    EXAMPLES,
    Components,
    Profile,
    Summary,
    Twins,
    Walks,
    operators,
)


class MemoryEngine:
    name = "memory"

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.has_splits = graph.splits is not None
        self.profile = Profile(
            origin=graph.origin,
            nodes=graph.nodes,
            edges=len(graph.edges),
            counts=graph.counts,
            classes=graph.classes,
            sizes=summary.class_sizes(graph),
            weighted=graph.edges.weights is not None,
            regression=graph.targets is not None and not graph.classes,
        )

    def graph(self, purpose: str) -> Graph:
        return self._graph

    def summary(self) -> Summary:
        return summary.summarise(self._graph)

    def walks(self, hops: int) -> Walks:
        from graphaudit.engines.memory.adjacency import Adjacency
        from graphaudit.engines.memory.long_walks import long_walks
        from graphaudit.engines.memory.order import runs_one_way
        from graphaudit.engines.memory.walks import WalkSums

        adjacency, short = Adjacency(self._graph), operators(min(hops, 2))
        sums = WalkSums(adjacency, short)
        published = {name: sums.published(name) for name in short}
        if longer := {name: f for name, f in operators(hops).items() if name not in short}:
            published |= long_walks(adjacency, longer)
        return Walks(
            published={name: published[name] for name in operators(hops)},
            strict={name: sums.strict(name) for name in short},
            concentration=sums.concentration,
            arcs=sums.arcs(),
            one_way=runs_one_way(self._graph),
        )

    def twins(self, least: float) -> list[Twins]:
        from graphaudit.engines.memory.twins import find_twins

        return find_twins(self._graph, least)

    def splits(self) -> list[SplitSummary]:
        return self._splits

    @cached_property
    def _splits(self) -> list[SplitSummary]:
        return splits.summarise(self._graph)

    def components(self) -> Components:
        found = components(self._graph.edges.keys, self._graph.nodes)
        sizes = np.bincount(found, minlength=1)
        outside = self._first(found != sizes.argmax())
        return Components(count=int((sizes > 0).sum()), largest=int(sizes.max()), outside=outside)

    def examples(self, kind: NodeKind) -> tuple[str, ...]:
        graph = self._graph
        if kind in ("self-loop", "repeated"):
            nodes = (
                graph.edges.loops[:EXAMPLES]
                if kind == "self-loop"
                else low_nodes(graph.edges.repeated[:EXAMPLES])
            )
            return tuple(graph.names(np.unique(nodes)))
        unlabelled = graph.labels == UNLABELLED
        if kind == "unlabelled":
            return self._first(unlabelled)
        return self._first(~unlabelled & (summary.Measured.of(graph).degrees()[0] == 0))

    def members(self, classes: list[int]) -> tuple[str, ...]:
        return self._first(np.isin(self._graph.labels, classes))

    def _first(self, mask: Array) -> tuple[str, ...]:
        return tuple(self._graph.names(np.flatnonzero(mask)[:EXAMPLES]))
