"""The neighbourhoods that one relation gives the chosen nodes."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from graphaudit.aggregates.columns import Direction
from graphaudit.aggregates.neighbourhoods import (
    Neighbourhood,
    OneStep,
    Rows,
    Steps,
    TwoSteps,
    WeightedGroups,
    WeightedNeighbourhood,
)
from graphaudit.aggregates.sources import Source, as_float32, weight_sources
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges, SharedNeighbours


def unknown_as_never(times: Array) -> Array:
    """Return times in which NaN is later than every finite cutoff."""
    return np.where(np.isnan(times), np.inf, times)


class RelationView:
    """One relation as the chosen nodes see it. Each neighbourhood is built when first needed."""

    def __init__(
        self, graph: Graph, rows: Rows, label_times: Array | None, *, directed: bool
    ) -> None:
        self.name, self.links = graph.origin.relation, graph.relation
        self._rows, self._nodes, self._label_times = rows, graph.nodes, label_times
        self._directions: list[Direction] = [None]
        if directed and isinstance(self.links, Edges):
            self._directions += ["out", "in"]

    @property
    def has_row_counts(self) -> bool:
        """Whether rows are counted besides links. Under cutoffs, later rows must not decide it."""
        is_cut = self._rows.cutoffs is not None and self.links.dated is not None
        return is_cut or len(self.links.repeated) > 0

    @property
    def row_times(self) -> Array | None:
        """The time of each of `links.rows()`, if the relation has times."""
        return None if self.links.dated is None else self.links.dated.times

    @cached_property
    def own_links(self) -> dict[Direction, OneStep]:
        """The neighbours along direct edges, or else the shared nodes."""
        item_count = self._nodes if isinstance(self.links, Edges) else len(self.links.shared_ids)
        return {
            direction: OneStep(self._rows, self._steps(direction), item_count)
            for direction in self._directions
        }

    @cached_property
    def two_steps(self) -> TwoSteps:
        """The neighbours' other neighbours, or else the shared nodes' other members."""
        return self._through_groups(None)

    @property
    def neighbours(self) -> Mapping[Direction, Neighbourhood]:
        """The nodes at one hop."""
        return self.own_links if isinstance(self.links, Edges) else {None: self.two_steps}

    @cached_property
    def label_neighbourhoods(self) -> dict[tuple[Direction, int], Neighbourhood]:
        """The nodes whose labels a node may see, by direction and number of hops."""
        times = self._label_times
        two_steps = self.two_steps if times is None else self._through_groups(times)
        if isinstance(self.links, SharedNeighbours):
            return {(None, 1): two_steps}
        by_path: dict[tuple[Direction, int], Neighbourhood] = {}
        for direction, one_step in self.own_links.items():
            by_path[direction, 1] = (
                one_step
                if times is None
                else OneStep(self._rows, self._steps(direction).not_before(times), self._nodes)
            )
        return by_path | {(None, 2): two_steps}

    @cached_property
    def _weights(self) -> list[tuple[Array, Array | None, Source]]:
        """The relation's weight and the attributes that serve as one, with their keys and times."""
        weights = []
        if self.links.weights is not None:
            keys, values = self.links.rows()
            assert values is not None
            weights.append((keys, self.row_times, Source("weight", as_float32(values))))
        if (attributes := self.links.attributes) is not None:
            sources = weight_sources(attributes)
            weights += [(attributes.keys, attributes.times, source) for source in sources]
        return weights

    def weighted_label_neighbourhoods(
        self, *, with_direction: bool
    ) -> Iterator[tuple[Direction, str, WeightedNeighbourhood]]:
        """Yield the nodes at one hop whose labels a node may see, by direction and weight.

        The weights of repeated rows add up, and a row without a positive weight does not count.
        The neighbourhoods are not kept, as each may be as large as the relation.
        """
        for keys, times, source in self._weights:
            weights = source.values.astype(np.float64)
            steps = Steps(*self.links.endpoints(keys), self._times_to_cut(times), weights)
            if isinstance(self.links, SharedNeighbours):
                groups = self.label_neighbourhoods[None, 1]
                assert isinstance(groups, TwoSteps)
                own = OneStep(self._rows, steps.take(weights > 0), len(self.links.shared_ids))
                yield None, source.name, WeightedGroups(groups, own, len(self.links.keys))
                continue
            steps = steps.take((weights > 0) & (steps.origins != steps.items))
            for direction in self._directions if with_direction else [None]:
                oriented = steps.reversed() if direction == "in" else steps
                links = oriented if direction else steps.joined(steps.reversed())
                links = links.not_before(self._label_times)
                yield direction, source.name, OneStep(self._rows, links, self._nodes)

    def edge_rows(self, keys: Array, times: Array | None) -> Iterator[tuple[Direction, OneStep]]:
        """Yield, for each direction, a node's own among some edge rows, without self-loops."""
        sources, targets = self.links.endpoints(keys)
        times = self._times_to_cut(times)
        outgoing = Steps(sources, np.arange(len(keys)), times)
        if isinstance(self.links, SharedNeighbours):
            yield None, OneStep(self._rows, outgoing, len(keys))
            return
        incoming = Steps(targets, outgoing.items, times)
        outgoing, incoming = (steps.take(sources != targets) for steps in (outgoing, incoming))
        by_direction = {None: outgoing.joined(incoming), "out": outgoing, "in": incoming}
        for direction in self._directions:
            yield direction, OneStep(self._rows, by_direction[direction], len(keys))

    def _times_to_cut(self, times: Array | None) -> Array | None:
        """Return the rows' times if there are cutoffs to compare them with."""
        return None if times is None or self._rows.cutoffs is None else unknown_as_never(times)

    def _through_groups(self, member_times: Array | None) -> TwoSteps:
        members = self._steps(None).reversed().not_before(member_times)
        return TwoSteps(self._rows, self.own_links[None], members)

    def _steps(self, direction: Direction) -> Steps:
        """Return the distinct links from nodes to their neighbours or shared nodes."""
        links = self.links
        if self._rows.cutoffs is not None and (dated := links.dated) is not None:
            steps = Steps(*links.endpoints(dated.keys), unknown_as_never(dated.times))
            if isinstance(links, Edges):
                has_weight = True if dated.weights is None else dated.weights != 0
                steps = steps.take((steps.origins != steps.items) & has_weight)
                steps = steps if direction else steps.joined(steps.reversed())
            steps = steps.earliest()
        elif isinstance(links, Edges) and direction:
            steps = Steps(*links.arcs()[:2])
        else:
            steps = Steps(*links.neighbours())
        return steps.reversed() if direction == "in" else steps
