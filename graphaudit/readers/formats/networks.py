"""networkx and igraph graphs, and the files that networkx reads: GraphML, GML and GEXF."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from graphaudit.kernels import arrays
from graphaudit.kernels.arrays import column_of
from graphaudit.kernels.types import Array, Column
from graphaudit.model.table import Table
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.lines import whole_text

SUFFIXES = (".graphml", ".gml", ".gexf")
Attributes = Mapping[str, Callable[[], list[Any]]]


def load_network(file: File) -> Any:
    import networkx as nx

    with reading(file.name, file.suffix[1:].upper()), warnings.catch_warnings(action="ignore"):
        if file.suffix == ".gml":
            graph = nx.parse_gml(whole_text(file).decode(), label="id")
            titles = nx.get_node_attributes(graph, "label")
            # GML's label is the node's name wherever it can be one.
            if len(set(map(str, titles.values()))) == len(graph):
                graph = nx.relabel_nodes(graph, titles)
            return graph
        with file.open() as stream:
            graph = (nx.read_graphml if file.suffix == ".graphml" else nx.read_gexf)(stream)
    for _, attributes in graph.nodes(data=True):
        for key, value in graph.graph.get("node_default", {}).items():
            attributes.setdefault(key, value)
    return graph


def from_networkx(name: str, graph: Any) -> Network:
    number = {node: position for position, node in enumerate(graph)}
    ends = np.fromiter(map(number.__getitem__, chain.from_iterable(graph.edges())), np.int64)
    ids = column_of(list(graph))
    if arrays.is_text(ids) and len(set(map(str, graph))) < len(graph):
        ids = column_of(list(map(repr, graph)))
    nodes = attributes_of([attributes for _, attributes in graph.nodes(data=True)])
    # networkx counts an edge without a weight as 1.
    edges = attributes_of([attributes for *_, attributes in graph.edges(data=True)], default=1)
    return network_of(name, ids, ends, nodes, edges, directed=graph.is_directed())


def from_igraph(name: str, graph: Any, *, by_name: bool) -> Network:
    """`by_name` takes the vertices' names for their ids, if each has its own."""
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64)
    nodes, edges = (
        {key: partial(items.__getitem__, key) for key in items.attributes()}
        for items in (graph.vs, graph.es)
    )
    ids: Column = np.arange(graph.vcount())
    if by_name and "name" in nodes and len(set(graph.vs["name"])) == len(ids):
        ids = column_of(graph.vs["name"])
    return network_of(name, ids, ends, nodes, edges, directed=graph.is_directed())


def attributes_of(records: Iterable[Mapping[Any, Any]], default: int | None = None) -> Attributes:
    """Records as columns. `default` fills the gaps in a column of numbers."""

    def values(key: Any) -> list[Any]:
        found = [record.get(key) for record in records]
        if default is None or any(isinstance(value, str) for value in found):
            return found
        return [default if value is None else value for value in found]

    return {str(key): partial(values, key) for key in dict.fromkeys(chain.from_iterable(records))}


def network_of(
    name: str, ids: Column, ends: Array, nodes: Attributes, edges: Attributes, *, directed: bool
) -> Network:
    """`ends` has each edge's source and then its target, as positions in `ids`."""

    def columns(attributes: Attributes) -> dict[str, Callable[[], Column]]:
        return {key: partial(_column, values) for key, values in attributes.items()}

    # These titles cannot be those of attributes.
    pairs = {"(source)": ends[::2], "(target)": ends[1::2]}
    named = {title: partial(arrays.take, ids, nodes) for title, nodes in pairs.items()}
    return Network(
        edges=Table.lazy(name, len(ends) // 2, {**named, **columns(edges)}),
        nodes=Table.lazy(name, len(ids), {"(id)": lambda: ids, **columns(nodes)}),
        directed=None if directed else False,
    )


def _column(values: Callable[[], list[Any]]) -> Column:
    return column_of(values())
