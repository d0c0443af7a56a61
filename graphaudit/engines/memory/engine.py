"""The Engine for a Graph that is held in memory."""

from functools import cached_property

import numpy as np

from graphaudit.engines.memory import shared, summary
from graphaudit.engines.memory.measured import Measured, class_sizes
from graphaudit.kernels import arrays
from graphaudit.kernels.components import components
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.findings import Rows
from graphaudit.model.graph import Graph
from graphaudit.model.ids import id_order
from graphaudit.model.links import Edges, SharedNeighbours
from graphaudit.model.summaries import (
    PAIRS,
    PARTS,
    Components,
    MultiLabelSummary,
    Profile,
    SplitOverlap,
    SplitSummary,
    Summary,
    Twins,
    Walks,
    operators,
)
from graphaudit.model.targets import MultiLabel, Regression


def _summarise_splits(graph: Graph) -> list[SplitSummary]:
    """Return a summary of each split, or nothing if the graph has no splits."""
    if graph.splits is None:
        return []
    each_split = zip(graph.splits.train, graph.splits.validation, graph.splits.test, strict=True)
    return [_summarise_split(graph, dict(zip(PARTS, masks, strict=True))) for masks in each_split]


def _summarise_split(graph: Graph, masks: dict[str, Array]) -> SplitSummary:
    """Summarise one split, given the mask of each of its parts."""
    overlaps = []
    for first, second in PAIRS:
        if len(both := np.flatnonzero(masks[first] & masks[second])):
            overlaps.append(SplitOverlap((first, second), arrays.take(graph.ids, both)))
    return SplitSummary(
        nodes={part: int(mask.sum()) for part, mask in masks.items()},
        sizes={part: class_sizes(graph, mask) for part, mask in masks.items()},
        shared=tuple(overlaps),
    )


class MemoryEngine:
    """Computes summaries with NumPy. The `Engine` protocol describes each method."""

    name = "memory"
    is_concurrent = True

    def __init__(self, graph: Graph, whole: Graph | None = None) -> None:
        """`graph` has one relation. `whole` is the graph of several that it was taken from."""
        self._graph, self._whole = graph, whole
        self.has_splits = graph.splits is not None
        relation = graph.relation
        self.profile = Profile(
            origin=graph.origin,
            nodes=graph.nodes,
            edges=len(relation),
            counts=relation.counts,
            classes=graph.classes,
            sizes=class_sizes(graph),
            weighted=relation.weights is not None,
            regression=isinstance(graph.target, Regression),
            shared=isinstance(relation, SharedNeighbours),
            dated=relation.dated is not None,
            is_multilabel=isinstance(graph.target, MultiLabel),
        )

    def nodes(self) -> Graph:
        return self._graph

    def with_all_relations(self, nodes: Graph) -> Graph:
        return self._whole or nodes

    def summary(self) -> Summary:
        if isinstance(links := self._graph.links, SharedNeighbours):
            return shared.summarise(self._graph, links)
        return summary.summarise(self._graph)

    def with_self_pairs(self) -> Summary | None:
        match self._graph.links:
            case Edges(self_pairs=pairs) if pairs is not None:
                return summary.summarise(self._graph, pairs)
        return None

    def multi_label_summary(self) -> MultiLabelSummary | None:
        if not isinstance(target := self._graph.target, MultiLabel):
            return None
        if isinstance(links := self._graph.links, SharedNeighbours):
            return shared.summarise_multi_label(self._graph, links, target)
        return summary.summarise_multi_label(self._graph, target)

    def walks(self, hops: int) -> Walks:
        from graphaudit.engines.memory.adjacency import Adjacency
        from graphaudit.engines.memory.order import runs_one_way
        from graphaudit.engines.memory.walks import WalkSums

        adjacency, short = Adjacency(self._graph), operators(min(hops, 2))
        sums = self._walk_sums = WalkSums(adjacency, short)
        published = {name: sums.published(name) for name in short}
        if longer := {
            name: factors for name, factors in operators(hops).items() if name not in short
        }:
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
        return _summarise_splits(self._graph)

    def components(self) -> Components:
        component = components(self._graph.edges.keys, self._graph.nodes)
        sizes = np.bincount(component, minlength=1)
        largest, size = sizes.argmax(), int(sizes.max())
        if np.count_nonzero(sizes == size) > 1:
            tied = sizes[component] == size
            largest = component[tied][id_order(self._ids(tied))[0]]
        outside = self._ids(component != largest)
        return Components(count=int(np.count_nonzero(sizes)), largest=size, outside=outside)

    def unlabelled(self) -> Ids:
        return self._ids(~self._graph.target.labelled)

    def isolated(self) -> Ids:
        graph = self._graph
        match graph.relation:
            case Edges():
                degrees = Measured.of_labelled(graph).degrees()[0]
            case SharedNeighbours() as links:
                degrees = shared.degrees_and_norms(shared.member_groups(graph, links), graph.nodes)[
                    0
                ]
        return self._ids(graph.target.labelled & (degrees == 0))

    def members(self, classes: list[int]) -> Ids:
        return self._ids(np.isin(self._graph.labels, classes))

    def self_loops(self) -> Rows:
        looped = arrays.take(self._graph.ids, self._graph.edges.loops)
        return Rows(looped, looped)

    def repeats(self) -> Rows:
        graph = self._graph
        return Rows(*graph.endpoint_ids(graph.relation.repeated))

    def _ids(self, mask: Array) -> Ids:
        """Return the user's ids of the nodes in a mask."""
        return arrays.take(self._graph.ids, np.flatnonzero(mask))
