"""networkx and igraph graphs, and the files that networkx reads: GraphML, GML and GEXF."""

import warnings
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from graphaudit.kernels import arrays
from graphaudit.kernels.arrays import column_of
from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.graph import Origin
from graphaudit.model.raw import RawGraph, RawNodes, edges_of, nodes_of, row_of
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.lines import whole_text
from graphaudit.schema import columns, splits

SUFFIXES = (".graphml", ".gml", ".gexf")
_NOT_LABELS = ("viz", "graphics", "id", "name", "pos", "nxname")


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


def read_networkx(name: str, graph: Any, options: ReadOptions, given: RawNodes | None) -> RawGraph:
    number = {node: position for position, node in enumerate(graph)}
    ends = np.fromiter(map(number.__getitem__, chain.from_iterable(graph.edges())), np.int64)
    nodes = [attributes for _, attributes in graph.nodes(data=True)]
    ids = column_of(list(graph))
    if arrays.is_text(ids) and len(set(map(str, graph))) < len(graph):
        ids = column_of(list(map(repr, graph)))

    def weights(wanted: str) -> list[Any]:
        edges = [attributes for *_, attributes in graph.edges(data=True)]
        keys = list(dict.fromkeys(chain.from_iterable(edges)))
        key = keys[columns.named(name, list(map(str, keys)), wanted, "--weight-col")]
        return [attributes.get(key, 1) for attributes in edges]  # networkx's own default

    keys = dict.fromkeys(chain.from_iterable(nodes)) if given is None else {}
    attributes = {str(key): [node.get(key) for node in nodes] for key in keys}
    return _read(name, ids, ends, weights, attributes, graph.is_directed(), options)


def read_igraph(name: str, graph: Any, options: ReadOptions, given: RawNodes | None) -> RawGraph:
    def weights(wanted: str) -> list[Any]:
        keys = graph.es.attributes()
        return graph.es[keys[columns.named(name, keys, wanted, "--weight-col")]]

    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64)
    attributes = {key: graph.vs[key] for key in graph.vs.attributes() if given is None}
    ids: Column = np.arange(graph.vcount())
    has_names = "name" in graph.vs.attributes() and len(set(graph.vs["name"])) == len(ids)
    if has_names and not (given and given.positional):
        ids = column_of(graph.vs["name"])
    return _read(name, ids, ends, weights, attributes, graph.is_directed(), options)


def _read(
    name: str,
    ids: Column,
    ends: Column,
    weights: Callable[[str], list[Any]],
    attributes: dict[str, list[Any]],
    directed: bool,
    options: ReadOptions,
) -> RawGraph:
    weight = column_of(weights(options.weight_col)) if options.weight_col else None
    edges = edges_of(name, arrays.take(ids, ends[::2]), arrays.take(ids, ends[1::2]), weight, ids)
    keys = list(attributes)
    split = columns.split_columns(keys, lambda at: [attributes[keys[at]]])
    candidates = [
        at
        for at, key in enumerate(keys)
        if names.key(key) not in _NOT_LABELS and at not in split.values()
        if not (names.key(key) == "label" and _names_nodes(attributes[key]))
    ]
    nodes, titles = None, {}
    if candidates or (keys and options.label_col):
        titles["label"] = keys[columns.choose_label(name, keys, candidates, options.label_col)]
        parts = {part: column_of(attributes[keys[at]]) for part, at in split.items()}
        masks = splits.from_columns(parts, row_of(name))
        nodes = nodes_of(name, column_of(attributes[titles["label"]]), ids=ids, splits=masks)
    origin = Origin(name="", columns=titles, directed=None if directed else False)
    return RawGraph(edges=edges, nodes=nodes, origin=origin)


def _names_nodes(values: list[Any]) -> bool:
    return columns.is_display_name(values) or len(set(map(str, values))) == len(values)
