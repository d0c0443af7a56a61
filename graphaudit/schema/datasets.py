"""From inputs by role to a Dataset."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import Struct

from graphaudit.errors import InputError, UsageError, quoted
from graphaudit.model.dataset import Dataset
from graphaudit.model.graph import Origin
from graphaudit.model.table import Table
from graphaudit.model.tables import EDGES, EdgeTable, FeatureRows
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import sheets
from graphaudit.readers.formats.loading import loaded
from graphaudit.readers.layouts import ogb
from graphaudit.schema import bundle, counting, kinds, relations, respelling, typed_graphs
from graphaudit.schema.edge_columns import possible_ends
from graphaudit.schema.inputs import (
    name_of,
    node_side,
    open_edges,
    open_labels,
    suffix_of,
    table_place,
)
from graphaudit.schema.label_matrices import with_sets
from graphaudit.schema.networks import with_splits_of_network
from graphaudit.schema.node_columns import ROW_ORDER
from graphaudit.schema.proposals import NodeSide, Proposal, propose, the_only, typed_column
from graphaudit.schema.relations import Relations
from graphaudit.schema.tables import Labels, Links, labels_of_table, links_of_table
from graphaudit.schema.typed_graphs import TypedGraph

READERS = ("auto", "planetoid", "ogb", "geom-gcn", "linqs")


def read(
    reader: str, inputs: Mapping[str, Any], options: ReadOptions, *, carded: bool = False
) -> Dataset:
    """Each input is a File, a Folder or an object in memory. `carded`: a card names them."""
    stated, edges = inputs.get("relations"), inputs.get("edges")
    if reader == "auto" and suffix_of(edges) in (".mat", ".npz", ".pt"):
        edges = loaded(inputs["edges"])
    if stated is not None:
        draft = _of_relations(stated, inputs, options)
    elif reader == "ogb" and ogb.has_types(inputs["edges"]):
        draft = _of_typed_graph(typed_graphs.of_ogb(inputs["edges"], options), inputs, options)
    elif typed := typed_graphs.of_object(name_of(inputs.get("edges"), "edges"), edges, options):
        draft = _of_typed_graph(typed, inputs, options)
    else:
        draft = _of_one_table(reader, inputs, options, edges, carded=carded)
    return _finished(draft, inputs, options)


class _Draft(Struct, frozen=True, eq=False):
    kind: str
    labels: Labels
    edges: dict[str, EdgeTable]
    origin: Origin  # without what the labels say of themselves
    held: Any = None  # what the edge file held beside labels from elsewhere
    reader: str = "auto"


def _finished(draft: _Draft, inputs: Mapping[str, Any], options: ReadOptions) -> Dataset:
    labels, origin = draft.labels, draft.origin
    if draft.held is not None or options.feature_cols or {"features", "splits"} & set(inputs):
        labels = _with_side_tables(labels, inputs, options, draft.reader, draft.held)
    nodes = with_sets(labels.nodes, options)
    if options.node_time_col:
        from graphaudit.schema.times import dated_nodes

        nodes = dated_nodes(nodes, options.node_time_col)
    own = {name: keys["time_col"] for name, keys in origin.relations.items() if "time_col" in keys}
    edges, window = relations.with_times(draft.edges, own, options)
    for name, one in edges.items():
        if one.weighted and one.source_type != one.target_type:
            raise UsageError(
                f"The relation {quoted(name)} leads to another type, so it takes no weights.",
                "leave out the weight column; each membership counts once",
            )
    origin = replace(
        origin,
        columns={**origin.columns, **labels.titles},
        options={**origin.options, **options.given()},
        notes=origin.notes + labels.notes + respelling.notes(options) + window,
    )
    return Dataset(nodes={draft.kind: nodes}, edges=edges, origin=origin)


def _files(inputs: Mapping[str, Any]) -> dict[str, str]:
    roles = sorted(inputs, key=lambda role: role != "edges")
    return {role: inputs[role].name for role in roles if isinstance(inputs[role], File | Folder)}


def _no_labels(name: str) -> InputError:
    return InputError(
        f"{name} has edges but no labels.",
        "give the labels with --labels FILE, or name their column with --label-col",
    )


def _given_labels(inputs: Mapping[str, Any], options: ReadOptions) -> tuple[Labels, NodeSide]:
    opened = open_labels(inputs["labels"], None, options)
    side = node_side(opened, options)
    if not isinstance(opened, Table):
        labels = _labels_as_asked(opened, options)
    else:
        ids = side.ids.columns[:1] if side.ids.usual else side.ids.columns
        found = the_only([Proposal((0, 1), at) for at in ids], opened, opened, {}, options)
        labels = labels_of_table(opened, found.id, options)
    if options.first_id and labels.nodes.id is None:
        labels = replace(labels, nodes=counting.numbered_from_one(labels.nodes))
    return labels, side


def _refuse_cuts(options: ReadOptions) -> None:
    if options.via or options.type_col:
        raise UsageError(
            "--via and --type-col are for one edge table, and this source has its own relations.",
            "choose one with --relation",
        )


def _of_relations(found: Relations, inputs: Mapping[str, Any], options: ReadOptions) -> _Draft:
    _refuse_cuts(options)
    if "labels" not in inputs:
        raise _no_labels("The card")
    chosen = {"id_col": found.id_col, "node_type": found.node_type} if found.id_col else {}
    asked = replace(options, id_col=options.id_col or found.id_col)
    labels, side = _given_labels(inputs, asked)
    kind = options.node_type or found.node_type or kinds.of_nodes(labels.nodes)
    edges = {n: relations.read_stated(one, kind, side, options) for n, one in found.stated.items()}
    stated = {n: {"edges": name_of(one.place, n), **one.keys} for n, one in found.stated.items()}
    origin = Origin(name="graph", files=_files(inputs), options=chosen, relations=stated)
    return _Draft(kind, labels, edges, origin)


def _of_typed_graph(typed: TypedGraph, inputs: Mapping[str, Any], options: ReadOptions) -> _Draft:
    _refuse_cuts(options)
    labels = _given_labels(inputs, options)[0] if "labels" in inputs else typed.labels
    if labels is None:
        raise _no_labels(name_of(inputs["edges"], "edges"))
    return _Draft(typed.kind, labels, typed.edges, Origin(name="graph", files=_files(inputs)))


def _of_one_table(
    reader: str, inputs: Mapping[str, Any], options: ReadOptions, content: Any, *, carded: bool
) -> _Draft:
    files = _files(inputs)
    edges, given, held = inputs.get("edges"), inputs.get("labels"), None
    is_linqs = reader == "linqs" or suffix_of(edges) == ".cites"
    asked = replace(options, source_col="2", target_col="1", header="none") if is_linqs else options
    if given is None and sheets.has_node_sheet(edges):
        given = edges
    opened = None if given is None else open_labels(given, edges, asked)
    is_linqs = reader == "linqs" or suffix_of(given) == ".content"
    if is_linqs and isinstance(opened, Table):
        asked = replace(asked, id_col="1", label_col=str(len(opened.columns)))  # id, words, label
    if reader in ("planetoid", "ogb"):
        rows: Table | Links = _known_layout(reader, inputs, options, with_labels=given is None)
    else:
        rows, held = open_edges(
            edges, given, None if opened is None else node_side(opened, asked), asked, content
        )
    links, labels, chosen = _with_roles(rows, opened, files, asked)
    if (labels := labels or links.labels) is None:
        raise _no_labels(links.edges.name)
    if is_linqs or (reader == "geom-gcn" and isinstance(given, File)):
        labels = _with_inline_features(labels, inputs["labels"], has_header=not is_linqs)
    is_text = links.edges.table.delimiter is not None
    kind = _konect_kind(edges) if is_text and isinstance(edges, File) else None
    if reader == "auto" and labels.nodes.id is None:
        has_no_custom = table_place(edges) is not None or suffix_of(edges) == ".mat"
        if has_no_custom and not (carded or options.exact_ids or options.via):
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
    node_type, nodes = options.node_type or kinds.of_nodes(labels.nodes), labels.nodes
    typed = relations.of_one_table(links.edges, nodes, node_type, options, bipartite=kind == b"bip")
    if (
        is_text
        and list(typed) == [EDGES]
        and not (options.exact_ids or nodes.by_row or nodes.other_end)
    ):
        from graphaudit.schema.doubtful_lines import refusing_a_cut_id

        typed[EDGES] = refusing_a_cut_id(typed[EDGES], nodes)
    origin = Origin(
        name="graph",
        directed=False if kind in (b"sym", b"bip") else links.directed,
        files=files,
        columns=links.titles,
        options=chosen if reader == "auto" and not is_linqs else {"reader": reader},
        notes=links.notes + (() if kind == b"bip" else relations.doubts(typed, options)),
    )
    return _Draft(node_type, labels, typed, origin, None if given is None else held, reader)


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
        kind = options.node_type or kinds.of_key(nodes.table, nodes.ids.columns[0])
        if options.via and ends is None:
            options = relations.ends_by_title(table, kind, options.via, options)
        proposals = _by_titles(propose(table, ends, nodes, options), table, kind)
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
        if not labels.nodes.label_parts:
            chosen["label_col"] = typed_column(opened, labels.nodes.label)
        return rows, labels, chosen
    return rows, None if opened is None else _labels_as_asked(opened, options), chosen


def _by_titles(proposals: list[Proposal], table: Table, kind: str) -> list[Proposal]:
    """Where the values cannot tell, user_id and device_id are the ends, and a date is not."""

    def is_titled(proposal: Proposal) -> bool:
        titles = [table.columns[end] for end in proposal.ends]
        return all(map(kinds.is_id_title, titles)) and kind in map(kinds.of_title, titles)

    return list(filter(is_titled, proposals)) or proposals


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
    if reader == "planetoid":
        from graphaudit.readers.layouts import planetoid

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
            nodes = ogb.csv_nodes(folder, options)
            links = replace(
                links, labels=Labels(nodes=nodes, titles={"label": nodes.table.columns[0]})
            )
    if links.labels is None:
        return links
    nodes = ogb.with_splits(links.labels.nodes, folder, options.label_col)
    return replace(links, labels=replace(links.labels, nodes=nodes))
