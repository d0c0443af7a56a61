"""Handing files and objects to the reader for their format, and joining edges with labels."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from graphaudit.errors import InputError
from graphaudit.graph import Matrix, Origin, Splits
from graphaudit.options import ReadOptions
from graphaudit.readers import (
    binary,
    bundle,
    columns,
    market,
    matlab,
    networks,
    npy,
    objects,
    ogb,
    planetoid,
    sheets,
    splits,
    tables,
)
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.lines import whole_text
from graphaudit.readers.raw import RawGraph, RawNodes

READERS = ("auto", "planetoid", "ogb", "geom-gcn", "linqs")


def read(reader: str, inputs: Mapping[str, Any], options: ReadOptions) -> RawGraph:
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
    if "features" in inputs:
        nodes = replace(nodes, features=partial(_read_features, inputs["features"]))
    if "splits" in inputs:
        nodes = replace(nodes, splits=_read_splits(inputs["splits"], nodes))
    origin = replace(
        graph.origin,
        columns={**graph.origin.columns, **about_labels.columns},
        notes=graph.origin.notes + about_labels.notes,
    )
    return replace(graph, nodes=nodes, origin=origin)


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
    return tables.read_edge_table(table, options, with_labels=with_labels)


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


def _read_features(thing: Any) -> Matrix:
    suffix = _suffix(thing)
    if suffix == ".npz":
        opened = binary.open_npz(thing)
        found = bundle.features_of(opened, alone=True)
        if found is not None:
            return found()
    elif _place(thing) is None or suffix in (".npy", ".pt"):
        return objects.as_array(_LOADERS[suffix](thing) if suffix else thing)
    raise InputError(f"{thing.name} holds no features.", "give a .npy matrix or a sparse .npz")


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


def _read_splits(place: File | Folder, nodes: RawNodes) -> Splits | None:
    """Masks in an .npz file, or tables of mask columns with one row for each label row."""
    if isinstance(place, File) and place.suffix == ".npz":
        rows = sum(len(part().labels) for part in nodes.parts())  # `nodes.rows` may be an estimate
        return bundle.read_splits(binary.open_npz(place), rows)
    found = []
    for file in place.files.values() if isinstance(place, Folder) else [place]:
        table = tables.open_table(file, "labels", ReadOptions(header="both"))
        chosen = columns.split_columns(table.columns)
        if not chosen:
            raise InputError(f"{file.name} has no split columns.", "name them train, val and test")
        batches = [part() for part in table.parts(list(chosen.values()))]
        masks = [
            splits.from_columns(dict(zip(chosen, b.columns, strict=True)), b.where) for b in batches
        ]
        found.append(splits.joined(masks, axis=1))
    with reading(place.name, "splits"):
        return splits.joined(found, axis=0)
