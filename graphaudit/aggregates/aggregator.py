"""`Aggregates`, which computes the named graph features of some nodes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from msgspec import Struct, structs

from graphaudit.aggregates import sources, statistics
from graphaudit.aggregates.columns import AggregateTable, Column, Direction, Group
from graphaudit.aggregates.neighbourhoods import Neighbourhood, Rows, WeightedNeighbourhood
from graphaudit.aggregates.relations import RelationView, unknown_as_never
from graphaudit.aggregates.sources import Source, as_float32
from graphaudit.aggregates.statistics import Described
from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.targets import Regression


class Cutoffs(Struct, frozen=True, eq=False):
    """When each node of the graph is scored. It sees the edge rows dated at or before that time.

    A relation without times is used whole. In one with times, only an infinite cutoff sees a row
    that has none, and a node whose cutoff is NaN sees nothing.
    """

    times: Array
    label_times: Array | None = None  # when each node's label became known; by default, always


class Aggregates:
    """Statistics of the neighbours and edges of the distinct nodes `rows`, or of all nodes.

    Every table has a row for each of `rows`, in that order. Each relation gives columns that ignore
    direction, and those named in `directed` also give columns for out- and in-edges. The relation
    of a plain graph is named None. Keep one instance for all splits, as it holds the sorted links.
    """

    def __init__(
        self,
        graph: Graph,
        rows: Array | None = None,
        *,
        directed: Collection[str | None] = (),
        cutoffs: Cutoffs | None = None,
    ) -> None:
        self._graph = graph
        self.rows = np.arange(graph.nodes) if rows is None else rows
        positions = np.full(graph.nodes, -1, np.int32)
        positions[self.rows] = np.arange(len(self.rows))
        times = label_times = None
        if cutoffs is not None:
            times = np.where(np.isnan(cutoffs.times), -np.inf, cutoffs.times)[self.rows]
            if cutoffs.label_times is not None:
                label_times = unknown_as_never(cutoffs.label_times)
        chosen = Rows(self.rows, positions, times)
        self._relations = [
            RelationView(part, chosen, label_times, directed=part.origin.relation in directed)
            for part in graph.each_relation()
        ]

    def label_free(self) -> AggregateTable:
        """Return the counts, and the statistics of features, edge rows and shared nodes."""
        features = self._graph.features
        vectors = [] if features is None else sources.feature_sources(features.read_finite())
        described: list[Described] = []
        for relation in self._relations:
            described += _counts(relation)
            described += _of_neighbours(relation, vectors)
            described += _of_attributes(relation)
        return self._table(described)

    def of_labels(self, known: Array) -> AggregateTable:
        """Return the statistics of the labels of the nodes `known`, such as the training nodes.

        Direct edges give them at one and two hops. At one hop, the shares or the mean are also
        weighted by the relation's weight and by some edge attributes. No row depends on its own
        node's label.
        """
        target = self._graph.target
        is_known = np.zeros(self._graph.nodes, bool)
        is_known[known] = True
        is_known &= target.labelled
        if isinstance(target, Regression):
            source = Source("label", as_float32(np.where(is_known, target.values, np.nan)))
        else:
            classes = statistics.class_indicators(target, np.flatnonzero(is_known))

        def describe(task: tuple[Column, Neighbourhood]) -> list[Described]:
            column, neighbourhood = task
            counts = neighbourhood.sums(is_known[:, None])[:, 0]
            described = [(column, as_float32(counts))]
            if isinstance(target, Regression):
                return described + statistics.source_statistics(column, neighbourhood, source)
            return [*described, *statistics.class_statistics(*task, *classes, counts)]

        def describe_weighted(task: tuple[Column, WeightedNeighbourhood]) -> list[Described]:
            totals = task[1].sums(is_known[:, None])[:, 0]
            if isinstance(target, Regression):
                return [statistics.known_mean(*task, source, totals)]
            return list(statistics.class_statistics(*task, *classes, totals))

        tasks = [
            (_column("neighbour_labels", relation, direction, "labelled", hops), neighbourhood)
            for relation in self._relations
            for (direction, hops), neighbourhood in relation.label_neighbourhoods.items()
        ]
        has_few_classes = target.width <= statistics.MAX_COUNTED_CLASSES
        weighted_tasks = (
            (structs.replace(_column("neighbour_labels", relation, direction), weight=name), links)
            for relation in self._relations
            for direction, name, links in relation.weighted_label_neighbourhoods(
                with_direction=has_few_classes
            )
        )
        parts = chain(parallel.ordered_map(describe, tasks), map(describe_weighted, weighted_tasks))
        return self._table(chain.from_iterable(parts))

    def _table(self, described: Iterable[Described]) -> AggregateTable:
        pairs = list(described)
        columns = tuple(column for column, _ in pairs)
        values = np.empty((len(self.rows), len(pairs)), np.float32, order="F")
        while pairs:  # each column is freed once it is copied
            _, column_values = pairs.pop()
            values[:, len(pairs)] = column_values
        return AggregateTable(columns, values)


def _column(
    group: Group, relation: RelationView, direction: Direction, source: str = "", hops: int = 1
) -> Column:
    """Describe a count over one neighbourhood."""
    return Column(
        group=group,
        relation=relation.name,
        direction=direction,
        hops=hops,
        source=source,
        statistic="count",
    )


def _counts(relation: RelationView) -> Iterator[Described]:
    """Yield the numbers of neighbours, shared nodes and rows, and the neighbours' degrees."""
    links = relation.links
    for direction, neighbours in relation.neighbours.items():
        yield _column("structure", relation, direction, "neighbour"), neighbours.counts
    if isinstance(links, SharedNeighbours):
        yield _column("structure", relation, None, "own"), relation.own_links[None].counts
        size = _column("structure", relation, None, "own_members")
    else:
        yield _column("structure", relation, None, "neighbour", hops=2), relation.two_steps.counts
        size = _column("structure", relation, None, "neighbour_degree")
    largest, smallest = relation.two_steps.group_sizes()
    yield structs.replace(size, statistic="max"), largest
    yield structs.replace(size, statistic="min"), smallest
    if relation.has_row_counts:  # such as several transfers to one account
        unweighted = links if links.weights is None else replace(links, weights=None)
        for direction, rows in relation.edge_rows(unweighted.rows()[0], relation.row_times):
            yield _column("structure", relation, direction, "row"), rows.counts


def _of_neighbours(relation: RelationView, vectors: list[Source]) -> Iterator[Described]:
    for direction, neighbours in relation.neighbours.items():
        column = _column("neighbour_features", relation, direction)
        yield from _of_sources(column, neighbours, vectors)


def _of_attributes(relation: RelationView) -> Iterator[Described]:
    """Yield the statistics of a relation's weights, edge attributes and shared nodes."""
    links = relation.links

    def of_rows(keys: Array, times: Array | None, vectors: list[Source]) -> Iterator[Described]:
        for direction, rows in relation.edge_rows(keys, times):
            yield from _of_sources(_column("edge_attributes", relation, direction), rows, vectors)

    if links.weights is not None:
        keys, weights = links.rows()
        assert weights is not None
        yield from of_rows(keys, relation.row_times, [Source("weight", as_float32(weights))])
    if (attributes := links.attributes) is not None:
        vectors = sources.column_sources(attributes.columns, attributes.keys)
        yield from of_rows(attributes.keys, attributes.times, vectors)
    if isinstance(links, SharedNeighbours) and links.shared_attributes is not None:
        vectors = sources.column_sources(links.shared_attributes.columns)
        column = _column("shared_attributes", relation, None)
        yield from _of_sources(column, relation.own_links[None], vectors)


def _of_sources(
    column: Column, neighbourhood: Neighbourhood, vectors: list[Source]
) -> Iterator[Described]:
    describe = partial(statistics.source_statistics, column, neighbourhood)
    for described in parallel.ordered_map(describe, vectors):
        yield from described
