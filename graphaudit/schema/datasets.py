"""Handing files and objects to the reader for their format, and joining edges with labels."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np

from graphaudit.errors import InputError
from graphaudit.kernels.types import Matrix
from graphaudit.model.dataset import Dataset
from graphaudit.model.graph import Origin
from graphaudit.model.raw import FeatureRows, RawGraph, RawNodes, SplitRows
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import binary, market, matlab, networks, npy, objects, sheets
from graphaudit.readers.formats.lines import whole_text
from graphaudit.readers.layouts import ogb, planetoid
from graphaudit.schema import bundle, columns, doubtful_lines, feature_inputs, split_inputs, tables
from graphaudit.schema.id_column import LabelTable

READERS = ("auto", "planetoid", "ogb", "geom-gcn", "linqs")


def read(reader: str, inputs: Mapping[str, Any], options: ReadOptions) -> Dataset:
    """Read a graph from inputs by role. Each is a File, a Folder or an object in memory."""
    edges, labels = inputs.get("edges"), inputs.get("labels")
    if reader == "linqs" or _suffix(edges) == ".cites":  # the cited paper stands first
        options = replace(options, source_col="2", target_col="1", header="none")
    if (
        _suffix(edges) in sheets.SUFFIXES
        and labels is None
        and sheets.has_node_sheet(inputs["edges"])
    ):
        labels = edges
    nodes, about_labels = (None, Origin(name=""))
    if labels is not None:
        nodes, about_labels = _read_labels(labels, edges, options, reader)
    if reader == "planetoid":
        graph = planetoid.read_planetoid(inputs["graph"].name if "graph" in inputs else "", inputs)
    elif reader == "ogb":
        graph = ogb.read_ogb(inputs["edges"], options if labels is None else ReadOptions())
    else:
        graph = _read_edges(edges, labels, nodes, options)
    nodes = nodes or graph.nodes
    if nodes is None:
        raise InputError(
            f"{graph.edges.name} has edges but no labels.",
            "give the labels with --labels FILE, or name their column with --label-col",
        )
    notes = graph.origin.notes + about_labels.notes
    titles = about_labels.columns
    label_table = LabelTable(titles.get("id"), titles.get("label"), cache(nodes.count_rows))
    if "features" in inputs:
        nodes = replace(nodes, given_features=partial(_features, inputs["features"], label_table))
    if "splits" in inputs:
        place = inputs["splits"]
        pieces = split_inputs.pieces(place) if isinstance(place, Folder) else [place]
        given = tuple(_splits(piece, label_table) for piece in pieces)
        if reader == "geom-gcn":  # its masks go by node id, and actor's label rows do not
            given = tuple(map(_by_number, given))
        if nodes.has_split_columns or nodes.splits:
            notes += (f"The splits are those in {given[0].name}, not those in {nodes.name}.",)
        nodes = replace(nodes, given_splits=given)
    elif labels is not None and graph.splits and not (nodes.has_split_columns or nodes.splits):
        try:
            masks = graph.splits(label_table.count_rows())
        except InputError as error:
            masks, notes = None, (*notes, f"The splits are not used. {error.message}")
        if masks and reader != "ogb":  # OGB's splits are made for its own label
            rows = _by_number(SplitRows(graph.edges.name, None, masks))
            nodes = replace(nodes, given_splits=(rows,))
    origin = replace(
        graph.origin,
        columns={**graph.origin.columns, **about_labels.columns},
        notes=notes,
    )
    return Dataset(nodes={"node": nodes}, edges={"edges": graph.edges}, origin=origin)


def _suffix(thing: Any) -> str | None:
    return thing.suffix if isinstance(thing, File) else None


def _place(thing: Any) -> File | Folder | None:
    return thing if isinstance(thing, File | Folder) else None


def _table_place(thing: Any) -> File | Folder | None:
    return None if _suffix(thing) in (*_LOADERS, ".npz", ".mat", ".mtx", ".mm") else _place(thing)


def _read_edges(edges: Any, labels: Any, nodes: RawNodes | None, options: ReadOptions) -> RawGraph:
    with_labels, suffix = nodes is None, _suffix(edges)
    if suffix in (".npz", ".mat"):
        opened = binary.open_npz(edges) if suffix == ".npz" else matlab.open_mat(edges)
        return bundle.read_bundle(opened, options, with_labels=with_labels)
    if suffix == ".npy" and options.weight_col is None:
        return RawGraph(edges=npy.read_edges(edges), nodes=None)
    if suffix in (".mtx", ".mm"):
        # The file counts from 1, and so does a label file that names its nodes.
        first_id = int(nodes is not None and not nodes.positional)
        return market.read_market(edges, weighted=bool(options.weight_col), first_id=first_id)
    if suffix in _LOADERS:
        thing = _LOADERS[suffix](edges)
        thing = _json_graph(edges.name, thing) if suffix == ".json" else thing
        return objects.read_graph(edges.name, thing, options, nodes)
    if _place(edges) is None:
        return objects.read_graph("edges", edges, options, nodes)
    table = tables.open_table(edges, "edges", options, _table_place(labels))
    if nodes is None:
        return tables.read_edge_table(table, options, with_labels=True)
    if doubtful_lines.edges_have_numbered_header(table, nodes, options):
        table = _under_numbered_header(edges, "edges", options)
    graph = tables.read_edge_table(table, options, with_labels=False)
    if options.exact_ids or nodes.positional:
        return graph
    return replace(graph, edges=doubtful_lines.refusing_a_cut_id(graph.edges, nodes))


def _under_numbered_header(place: File | Folder, role: str, options: ReadOptions) -> Table:
    table = tables.open_table(place, role, replace(options, header="both"))
    line = ",".join(table.columns)
    note = f"Line {line} of {table.name} is read as pandas' header; --header none makes it a row."
    return replace(table, notes=(*table.notes, note))


def _read_labels(
    labels: Any, edges: Any, options: ReadOptions, reader: str
) -> tuple[RawNodes, Origin]:
    suffix = _suffix(labels)
    if suffix in (".npy", ".pt", ".json"):
        return objects.read_labels(labels.name, _LOADERS[suffix](labels), options)
    if suffix == ".npz":
        opened = binary.open_npz(labels)
        keys = list(opened.arrays)
        at = columns.choose_label(labels.name, keys, list(range(len(keys))), options.label_col)
        return bundle.read_nodes(opened, keys[at]), Origin(name="", columns={"label": keys[at]})
    if _place(labels) is None:
        return objects.read_labels("labels", labels, options)
    is_linqs = reader == "linqs" or suffix == ".content"
    table = tables.open_table(labels, "labels", options, _table_place(edges))
    if is_linqs:  # id, one column for each word, label
        options = replace(options, id_col="1", label_col=str(len(table.columns)))
    elif doubtful_lines.labels_have_numbered_header(table, options):
        table = _under_numbered_header(labels, "labels", options)
    nodes, origin = tables.read_node_table(table, options)
    if is_linqs or reader == "geom-gcn":
        nodes = replace(nodes, features=partial(_inline_features, labels, has_header=not is_linqs))
    return nodes, origin


def _load_json(file: File) -> Any:
    def one_value_a_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        for key, value in pairs if len(found) < len(pairs) else ():
            if found[key] != value:
                raise ValueError(f"the key {key!r} has two values")
        return found

    with reading(file.name, "JSON"):
        return json.loads(whole_text(file), object_pairs_hook=one_value_a_key)


def _json_graph(name: str, content: Any) -> Any:
    """networkx's node-link form, or Wiki-CS's, where links[i] lists the neighbours of node i."""
    with reading(name, "a graph"):
        if isinstance(content, dict) and "nodes" in content:
            import networkx as nx

            return nx.node_link_graph(content, edges="links" if "links" in content else "edges")
        if isinstance(content, dict) and "links" in content:
            links = content.pop("links")
            source = np.repeat(np.arange(len(links)), list(map(len, links)))
            content["edge_index"] = np.stack([source, np.fromiter(chain(*links), np.int64)])
    return content


_LOADERS: dict[str | None, Any] = {
    ".npy": npy.read_array,
    ".pt": binary.load_pt,
    ".json": _load_json,
    **dict.fromkeys(networks.SUFFIXES, networks.load_network),
}


def _loaded(thing: Any) -> Any:
    """The content of a file of arrays; a table's file, and an object, stay as they are."""
    suffix = _suffix(thing)
    if suffix in (".npz", ".mat"):
        return binary.open_npz(thing) if suffix == ".npz" else matlab.open_mat(thing)
    return _LOADERS[suffix](thing) if suffix in _LOADERS else thing


def _features(thing: Any, labels: LabelTable) -> FeatureRows:
    name, content = thing.name if _place(thing) else "features", _loaded(thing)
    with reading(name, "features"):
        if _place(content):
            table = tables.open_table(content, "labels", ReadOptions())
            return feature_inputs.from_table(table, labels)
        return feature_inputs.from_object(name, content, labels)


def _inline_features(file: File, *, has_header: bool) -> Matrix:
    """The cells between id and label. Geom-GCN's actor lists the set positions instead."""
    with reading(file.name, "features"):
        lines = whole_text(file).replace(b",", b" ").splitlines()
        rows = [np.array(line.split()[1:-1], np.float32) for line in lines[has_header:] if line]
        if b"feature_amount" not in lines[0]:
            return np.stack(rows)
        matrix = np.zeros((len(rows), int(np.concatenate(rows).max()) + 1), np.float32)
        for row, positions in zip(matrix, rows, strict=True):
            row[positions.astype(np.int64)] = 1
        return matrix


def _splits(thing: Any, labels: LabelTable) -> SplitRows:
    name, content = thing.name if _place(thing) else "splits", _loaded(thing)
    with reading(name, "splits"):
        if _place(content):
            return split_inputs.from_place(content, labels)
        return split_inputs.from_object(name, content, labels)


def _by_number(rows: SplitRows) -> SplitRows:
    return replace(rows, ids=np.arange(rows.masks.train.shape[1])) if rows.ids is None else rows
