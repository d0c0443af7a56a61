"""From inputs by role to a Dataset."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from graphaudit.errors import InputError
from graphaudit.model.dataset import EDGES, NODE, Dataset, FeatureRows
from graphaudit.model.graph import Origin
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import sheets
from graphaudit.schema import bundle, counting, respelling
from graphaudit.schema.edge_columns import possible_ends
from graphaudit.schema.inputs import node_side, open_edges, open_labels, suffix_of, table_place
from graphaudit.schema.networks import with_splits_of_network
from graphaudit.schema.node_columns import ROW_ORDER
from graphaudit.schema.proposals import Proposal, propose, the_only, typed_column
from graphaudit.schema.tables import Labels, Links, labels_of_table, links_of_table

READERS = ("auto", "planetoid", "ogb", "geom-gcn", "linqs")


def read(
    reader: str, inputs: Mapping[str, Any], options: ReadOptions, *, carded: bool = False
) -> Dataset:
    """Each input is a File, a Folder or an object in memory. `carded`: a card names them."""
    roles = sorted(inputs, key=lambda role: role != "edges")
    files = {role: inputs[role].name for role in roles if isinstance(inputs[role], File | Folder)}
    edges, given, held = inputs.get("edges"), inputs.get("labels"), None
    is_linqs = reader == "linqs" or suffix_of(edges) == ".cites"
    asked = replace(options, source_col="2", target_col="1", header="none") if is_linqs else options
    if (
        given is None
        and suffix_of(edges) in sheets.SUFFIXES
        and sheets.has_node_sheet(inputs["edges"])
    ):
        given = edges
    opened = None if given is None else open_labels(given, edges, asked)
    is_linqs = reader == "linqs" or suffix_of(given) == ".content"
    if is_linqs and isinstance(opened, Table):
        asked = replace(asked, id_col="1", label_col=str(len(opened.columns)))  # id, words, label
    if reader in ("planetoid", "ogb"):
        rows: Table | Links = _known_layout(reader, inputs, options, with_labels=given is None)
    else:
        rows, held = open_edges(
            edges, given, None if opened is None else node_side(opened, asked), asked
        )
    links, labels, chosen = _with_roles(rows, opened, files, asked)
    if (labels := labels or links.labels) is None:
        raise InputError(
            f"{links.edges.name} has edges but no labels.",
            "give the labels with --labels FILE, or name their column with --label-col",
        )
    if is_linqs or (reader == "geom-gcn" and isinstance(given, File)):
        labels = _with_inline_features(labels, inputs["labels"], has_header=not is_linqs)
    is_text = links.edges.table.delimiter is not None
    kind = _konect_kind(edges) if is_text and isinstance(edges, File) else None
    if reader == "auto" and labels.nodes.id is None:
        has_no_custom = table_place(edges) is not None or suffix_of(edges) == ".mat"
        if has_no_custom and not carded and not options.exact_ids:
            counting.refuse_edge_labels(links.edges, labels.nodes)
        first = counting.first_id(
            links.edges,
            labels.nodes,
            options,
            files,
            ask=has_no_custom and not carded,
            is_konect=kind is not None,
        )
        chosen["first_id"] = first
        if first:
            titles = labels.titles | {"id": "(row order, from 1)"}
            labels = replace(labels, nodes=counting.numbered_from_one(labels.nodes), titles=titles)
    links = _with_ids_as_meant(links, labels, kind, options)
    beside = None if given is None else held
    if beside is not None or options.feature_cols or {"features", "splits"} & set(inputs):
        labels = _with_side_tables(labels, inputs, options, reader, beside)
    origin = Origin(
        name="graph",
        directed=links.directed,
        files=files,
        columns=links.titles | labels.titles,
        options={
            **(chosen if reader == "auto" and not is_linqs else {"reader": reader}),
            **options.given(),
        },
        notes=links.notes + labels.notes + respelling.notes(options),
    )
    return Dataset(nodes={NODE: labels.nodes}, edges={EDGES: links.edges}, origin=origin)


def _with_roles(
    rows: Table | Links,
    opened: Table | Labels | None,
    files: Mapping[str, str],
    options: ReadOptions,
) -> tuple[Links, Labels | None, dict[str, Any]]:
    """The two inputs under the one reading that fits, and the options that would state it."""
    table = rows if isinstance(rows, Table) else rows.edges.table
    ends = None if isinstance(rows, Table) else (rows.edges.source, rows.edges.target)
    nodes = None if opened is None else node_side(opened, options)
    if nodes is not None:
        proposals = propose(table, ends, nodes, options)
    else:
        proposals = [
            Proposal(pair, None)
            for pair in ([ends] if ends else possible_ends(table, options, None))
        ]
    found, chosen = (
        the_only(proposals, table, None if nodes is None else nodes.table, files, options),
        {},
    )
    if isinstance(rows, Table):
        chosen["source_col"], chosen["target_col"] = (
            typed_column(table, end) for end in found.ends
        )
        table = respelling.as_asked(table, found.ends, options)
        rows = links_of_table(table, found.ends, options, with_labels=opened is None)
    else:
        rows = _as_asked(rows, options)
    if isinstance(opened, Table):
        labels = labels_of_table(opened, found.id, options)
        chosen["id_col"] = ROW_ORDER if found.id is None else typed_column(opened, found.id)
        chosen["label_col"] = typed_column(opened, labels.nodes.label)
        return rows, labels, chosen
    return rows, None if opened is None else _labels_as_asked(opened, options), chosen


def _as_asked(links: Links, options: ReadOptions) -> Links:
    edges = links.edges
    table = respelling.as_asked(edges.table, [edges.source, edges.target], options)
    if table is edges.table:
        return links
    declared = edges.declared
    if declared is not None:
        declared = respelling.as_asked(Table.of(edges.name, {"id": declared}), [0], options).read(0)
    labels = links.labels and _labels_as_asked(links.labels, options)
    return replace(links, edges=replace(edges, table=table, declared=declared), labels=labels)


def _labels_as_asked(labels: Labels, options: ReadOptions) -> Labels:
    nodes = labels.nodes
    table = respelling.as_asked(nodes.table, [] if nodes.id is None else [nodes.id], options)
    return labels if table is nodes.table else replace(labels, nodes=replace(nodes, table=table))


def _with_ids_as_meant(
    links: Links, labels: Labels, kind: bytes | None, options: ReadOptions
) -> Links:
    """Keep two id spaces apart, and watch a text table's last id. `kind` is KONECT's."""
    edges, nodes, is_text = links.edges, labels.nodes, links.edges.table.delimiter is not None
    if is_text and not options.exact_ids and not nodes.by_row and not nodes.other_end:
        from graphaudit.schema.doubtful_lines import refusing_a_cut_id

        edges = refusing_a_cut_id(edges, nodes)
    notes: tuple[str, ...] = ()
    if not nodes.other_end:
        edges, notes = respelling.kept_apart(
            edges, labels.titles.get("id"), bipartite=kind == b"bip"
        )
    directed = False if kind in (b"sym", b"bip") else links.directed
    return replace(links, edges=edges, notes=links.notes + notes, directed=directed)


def _konect_kind(file: File) -> bytes | None:
    """KONECT's files begin with "% sym", "% asym" or "% bip"."""
    with file.open() as stream:
        words = stream.read(16).split()
    kind = words[1] if len(words) > 2 and words[0] == b"%" else None
    return kind if kind in (b"sym", b"asym", b"bip") else None


def _with_side_tables(
    labels: Labels, inputs: Mapping[str, Any], options: ReadOptions, reader: str, held: Any
) -> Labels:
    from graphaudit.schema import side_tables

    if isinstance(held, Network) and "splits" not in inputs:
        labels = with_splits_of_network(labels, held)
    elif held is not None and "splits" not in inputs:
        name = inputs["edges"].name if isinstance(inputs["edges"], File) else "edges"
        if beside := side_tables.masks_in(name, held):
            labels = side_tables.with_splits_beside_edges(labels, beside)
    # Geom-GCN's masks go by node id, and actor's label rows do not.
    return side_tables.with_given(labels, inputs, options, masks_by_id=reader == "geom-gcn")


def _with_inline_features(labels: Labels, file: File, *, has_header: bool) -> Labels:
    from graphaudit.readers.layouts.inline import inline_features

    matrix = partial(inline_features, file, has_header=has_header)
    nodes = replace(labels.nodes, features=lambda: FeatureRows(file.name, None, matrix()))
    return replace(labels, nodes=nodes)


def _known_layout(
    reader: str, inputs: Mapping[str, Any], options: ReadOptions, *, with_labels: bool
) -> Links:
    from graphaudit.readers.layouts import ogb, planetoid

    if reader == "planetoid":
        edges, nodes = planetoid.read_planetoid(inputs)
        return Links(edges=edges, labels=Labels(nodes=nodes), directed=False)
    folder = inputs["edges"]
    if (named := ogb.binary_arrays(folder)) is not None:
        links = bundle.links_of_bundle(named, options, with_labels=with_labels)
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
