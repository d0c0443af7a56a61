"""Selecting part of the data, before any engine or command sees it.

This applies --split, --relation and --projection, and takes the subgraphs that papers use in place
of some benchmarks, such as the largest component.
"""

from dataclasses import replace

import numpy as np
from msgspec import structs

from graphaudit.build.memberships import TooManyPairs, project_to_edges
from graphaudit.build.splits import read_splits
from graphaudit.errors import UsageError
from graphaudit.kernels import parallel
from graphaudit.kernels.components import components
from graphaudit.kernels.types import Array
from graphaudit.model.dataset import (
    EDGES,
    Dataset,
    Reach,
    default_relation,
    no_such_relation,
    with_chosen_relation,
)
from graphaudit.model.graph import Graph, Origin, Splits, route_text
from graphaudit.model.links import Edges, Relations, SharedNeighbours
from graphaudit.model.targets import Classification


def dataset_with_split(dataset: Dataset, number: int) -> Dataset:
    """Return the dataset with only its split `number`, counted from 1 across its split files."""
    nodes = dataset.nodes
    tables = read_splits(nodes)
    splits = [(rows, index) for rows in tables for index in range(len(rows.masks.train))]
    origin = _checked_origin(dataset.origin, number, len(splits))
    rows, index = splits[number - 1]
    nodes = replace(nodes, splits=(structs.replace(rows, masks=_single_split(rows.masks, index)),))
    return replace(dataset, nodes=nodes, origin=origin)


def graph_with_split(graph: Graph, number: int) -> Graph:
    """Return the graph with only its split `number`, counted from 1."""
    origin = _checked_origin(graph.origin, number, len(graph.splits.train) if graph.splits else 0)
    assert graph.splits is not None
    return replace(graph, origin=origin).with_splits(_single_split(graph.splits, number - 1))


def _single_split(splits: Splits, index: int) -> Splits:
    """Return only the split at `index`, counted from 0."""
    return splits.map(lambda masks: masks[[index]])


def _checked_origin(origin: Origin, number: int, count: int) -> Origin:
    """Refuse a split that does not exist, and otherwise record the choice."""
    if count == 0:
        raise UsageError(
            f"--split {number} was given, and {origin.name} has no splits.",
            "leave out --split, or give the splits with --splits FILE",
        )
    if number > count:
        raise UsageError(
            f"{origin.name} has no split {number}; it has {count}.",
            "give --split 1" if count == 1 else f"give --split a number from 1 to {count}",
        )
    if count == 1:
        return origin
    return replace(
        origin,
        options={**origin.options, "split": number},
        notes=(*origin.notes, f"Only split {number} of {count} is kept."),
    )


def select_relations(graph: Graph, wanted: str | None, reach: Reach) -> Graph:
    """Keep the relations of a loaded graph that `Dataset.view` would have chosen."""
    relations = graph.relations
    if wanted is not None and wanted not in (*relations, graph.origin.relation):
        raise no_such_relation(wanted, relations or {graph.origin.relation or EDGES: None})
    if not isinstance(links := graph.links, Relations):
        return graph
    single = links.without_chains()
    if wanted is None and reach != "one":
        return graph if reach == "chains" else replace(graph, links=single)
    is_shared = {
        name: isinstance(relation, SharedNeighbours) for name, relation in single.by_name.items()
    }
    name = wanted or default_relation(graph.origin, is_shared)
    origin = with_chosen_relation(
        graph.origin, name, route_text(links.route_types[name]), single.by_name
    )
    return replace(graph, origin=origin).along(name)


def projected(graph: Graph) -> Graph:
    """Return the graph with a direct edge between every two nodes that share a neighbour.

    A relation with too many pairs is left out with a note, unless no other relation remains.
    """
    for part in graph.each_relation():
        if isinstance(part.links, SharedNeighbours) and part.attribute_names:
            lost = dict.fromkeys(part.attribute_names, "--projection pairs keeps only the pairs")
            unused = {**graph.origin.unused_attributes, **lost}
            graph = replace(graph, origin=replace(graph.origin, unused_attributes=unused))
    match graph.links:
        case Edges():
            return graph
        case SharedNeighbours() as shared:
            edges = project_to_edges(shared, graph.nodes, graph.origin.route or graph.name)
            return replace(graph, origin=replace(graph.origin, directed=False), links=edges)
        case Relations(by_name, route_types):
            kept, refusals = {}, []
            for name in by_name:
                try:
                    kept[name] = projected(graph.along(name)).relation
                except TooManyPairs as error:
                    refusals.append(error)
            if refusals and not kept:
                raise refusals[-1]
            notes = tuple(f"{error.message} It is left out." for error in refusals)
            origin = replace(graph.origin, notes=graph.origin.notes + notes)
            return replace(graph, origin=origin, links=Relations(kept, route_types))


def subgraph(graph: Graph, keep: Array) -> Graph:
    """Return the subgraph induced by the mask `keep`, without the classes that become empty."""
    graph = graph.subgraph(keep)
    if not isinstance(target := graph.target, Classification):
        return graph
    return graph.with_target(target.take_columns(np.unique(target.labels[target.labelled])))


def labelled_largest_component(graph: Graph) -> Graph:
    """Return the largest connected component of the subgraph of labelled nodes."""
    graph = subgraph(graph, graph.target.labelled)
    component = components(graph.edges.keys, graph.nodes)
    return subgraph(graph, component == np.bincount(component, minlength=1).argmax())


def without_isolated_nodes(graph: Graph) -> Graph:
    has_edge = np.zeros(graph.nodes, bool)
    for block in parallel.blocks(len(graph.edges)):
        for endpoints in graph.edges.pairs(block):
            has_edge[endpoints] = True
    return subgraph(graph, has_edge)


PREPARATIONS = {
    "labelled-largest-component": labelled_largest_component,
    "no-isolated-nodes": without_isolated_nodes,
}
