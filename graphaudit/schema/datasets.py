"""From inputs by role to a Dataset."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from graphaudit.errors import InputError
from graphaudit.model.dataset import EDGES, NODE, Dataset, EdgeTable, FeatureRows, NodeTable
from graphaudit.model.graph import Origin
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import json_files, market, npy, sheets
from graphaudit.readers.formats.loading import LOADERS, loaded
from graphaudit.readers.layouts import inline, ogb, planetoid
from graphaudit.schema import bundle, columns, doubtful_lines, side_tables
from graphaudit.schema.headers import open_table
from graphaudit.schema.networks import links_of_network
from graphaudit.schema.objects import labels_of_object, links_of_object
from graphaudit.schema.tables import Labels, Links, labels_of_table, links_of_table

READERS = ("auto", "planetoid", "ogb", "geom-gcn", "linqs")
_MARKET = (".mtx", ".mm")


def read(reader: str, inputs: Mapping[str, Any], options: ReadOptions) -> Dataset:
    """Each input is a File, a Folder or an object in memory."""
    edges, given = inputs.get("edges"), inputs.get("labels")
    if reader == "linqs" or _suffix(edges) == ".cites":  # the cited paper stands first
        options = replace(options, source_col="2", target_col="1", header="none")
    if (
        given is None
        and _suffix(edges) in sheets.SUFFIXES
        and sheets.has_node_sheet(inputs["edges"])
    ):
        given = edges
    labels = None if given is None else _labels(given, edges, options, reader)
    if reader == "planetoid":
        graph, nodes = planetoid.read_planetoid(inputs)
        links = Links(edges=graph, labels=Labels(nodes=nodes), directed=False)
    elif reader == "ogb":
        links = _ogb(inputs["edges"], options, with_labels=labels is None)
    else:
        links, beside = _links(edges, given, labels.nodes if labels else None, options)
        if labels and beside and "splits" not in inputs:
            labels = side_tables.with_splits_beside_edges(labels, beside)
    if (labels := labels or links.labels) is None:
        raise InputError(
            f"{links.edges.name} has edges but no labels.",
            "give the labels with --labels FILE, or name their column with --label-col",
        )
    # Geom-GCN's masks go by node id, and actor's label rows do not.
    labels = side_tables.with_given(labels, inputs, masks_by_id=reader == "geom-gcn")
    origin = Origin(
        name="graph",
        directed=links.directed,
        columns=links.titles | labels.titles,
        notes=links.notes + labels.notes,
    )
    return Dataset(nodes={NODE: labels.nodes}, edges={EDGES: links.edges}, origin=origin)


def _suffix(thing: Any) -> str | None:
    return thing.suffix if isinstance(thing, File) else None


def _table_place(thing: Any) -> File | Folder | None:
    is_table = isinstance(thing, File | Folder) and _suffix(thing) not in (*LOADERS, *_MARKET)
    return thing if is_table else None


def _ogb(folder: Folder, options: ReadOptions, *, with_labels: bool) -> Links:
    if (arrays := ogb.binary_arrays(folder)) is not None:
        links = bundle.links_of_bundle(arrays, options, with_labels=with_labels)
    else:
        links = Links(
            edges=ogb.csv_edges(folder), titles={"source": "column 1", "target": "column 2"}
        )
        if with_labels:
            nodes = ogb.csv_nodes(folder, options.label_col)
            links = replace(
                links, labels=Labels(nodes=nodes, titles={"label": nodes.table.columns[0]})
            )
    if links.labels is None:
        return links
    nodes = ogb.with_splits(links.labels.nodes, folder, options.label_col)
    return replace(links, labels=replace(links.labels, nodes=nodes))


def _links(
    edges: Any, labels: Any, nodes: NodeTable | None, options: ReadOptions
) -> tuple[Links, Bundle | None]:
    """The edges, and the named arrays that they stand among."""
    if _suffix(edges) == ".npy" and options.weight_col is None:
        return Links(edges=EdgeTable(table=npy.read_edges(edges))), None
    if _suffix(edges) in _MARKET:
        # The file counts from 1, and so does a label file that names its nodes.
        network = market.read_market(
            edges, first_id=int(nodes is not None and nodes.id is not None)
        )
        return links_of_network(network, options, with_labels=False), None
    if _table_place(edges) is not None:
        return _links_in_table(edges, labels, nodes, options), None
    name, thing = edges.name if isinstance(edges, File) else "edges", loaded(edges)
    if _suffix(edges) == ".json":
        thing = json_files.as_graph(name, thing)
    return links_of_object(name, thing, options, nodes), side_tables.masks_in(name, thing)


def _links_in_table(
    place: File | Folder, labels: Any, nodes: NodeTable | None, options: ReadOptions
) -> Links:
    table = open_table(place, "edges", options, _table_place(labels))
    if nodes is None:
        return links_of_table(table, options, with_labels=True)
    if doubtful_lines.edges_have_numbered_header(table, nodes, options):
        table = _under_numbered_header(place, "edges", options)
    links = links_of_table(table, options, with_labels=False)
    if options.exact_ids or nodes.id is None:
        return links
    return replace(links, edges=doubtful_lines.refusing_a_cut_id(links.edges, nodes))


def _under_numbered_header(place: File | Folder, role: str, options: ReadOptions) -> Table:
    table = open_table(place, role, replace(options, header="both"))
    line = ",".join(table.columns)
    note = f"Line {line} of {table.name} is read as pandas' header; --header none makes it a row."
    return replace(table, notes=(*table.notes, note))


def _labels(labels: Any, edges: Any, options: ReadOptions, reader: str) -> Labels:
    if _table_place(labels) is None and _suffix(labels) not in _MARKET:
        name, thing = labels.name if isinstance(labels, File) else "labels", loaded(labels)
        if not isinstance(thing, Bundle):
            return labels_of_object(name, thing, options)
        keys = list(thing.arrays)
        at = columns.choose_label(name, keys, list(range(len(keys))), options.label_col)
        return bundle.labels_of(thing, keys[at])
    is_linqs = reader == "linqs" or _suffix(labels) == ".content"
    table = open_table(labels, "labels", options, _table_place(edges))
    if is_linqs:  # id, one column for each word, label
        options = replace(options, id_col="1", label_col=str(len(table.columns)))
    elif doubtful_lines.labels_have_numbered_header(table, options):
        table = _under_numbered_header(labels, "labels", options)
    found = labels_of_table(table, options)
    if not is_linqs and reader != "geom-gcn":
        return found
    matrix = partial(inline.inline_features, labels, has_header=not is_linqs)
    nodes = replace(found.nodes, features=lambda: FeatureRows(table.name, None, matrix()))
    return replace(found, nodes=nodes)
