"""From inputs by role to a Dataset."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from msgspec import Struct, structs

from graphaudit.errors import InputError, UsageError, quoted
from graphaudit.infer import (
    counting,
    kinds,
    other_tasks,
    proposals,
    relations,
    requirements,
    respelling,
    typed_graphs,
)
from graphaudit.infer.blank_keys import without_blank_keys
from graphaudit.infer.edge_columns import possible_ends
from graphaudit.infer.inputs import (
    name_of,
    node_side,
    open_edges,
    open_labels,
    suffix_of,
    table_place,
)
from graphaudit.infer.known_layouts import of_ogb_folder, of_planetoid, with_inline_features
from graphaudit.infer.label_matrices import with_sets
from graphaudit.infer.proposals import NodeSide, Proposal, as_option, the_only
from graphaudit.infer.relations import Relations
from graphaudit.infer.tables import Labels, Links, labels_of_table, links_of_table
from graphaudit.infer.typed_graphs import TypedGraph
from graphaudit.model.dataset import EDGES, Dataset, EdgeTable
from graphaudit.model.graph import Origin
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import sheets
from graphaudit.readers.formats.loading import loaded
from graphaudit.readers.layouts import ogb

READERS = ("auto", "planetoid", "ogb", "geom-gcn", "linqs")


def read(
    reader: str,
    inputs: Mapping[str, Any],
    options: ReadOptions,
    *,
    carded: bool = False,
    checked: Collection[str] = (),
    with_splits: bool = True,
) -> Dataset:
    """Each input is a File, a Folder or an object in memory. `carded`: a card names them.

    The dataset lists those of the options in `checked` that it gives nothing to act on.
    """
    stated, edges = inputs.get("relations"), inputs.get("edges")
    if reader == "auto" and suffix_of(edges) in (".mat", ".npz", ".pt"):
        edges = loaded(inputs["edges"])
    caveats = other_tasks.of_object(
        name_of(inputs.get("edges"), "edges"),
        edges,
        options,
        has_labels="labels" in inputs,
        carded=carded,
    )
    if stated is not None:
        draft = _of_relations(stated, inputs, options)
    elif reader == "ogb" and ogb.has_types(inputs["edges"]):
        draft = _of_typed_graph(typed_graphs.of_ogb(inputs["edges"], options), inputs, options)
        draft = structs.replace(draft, reader=reader)
    elif typed := typed_graphs.of_object(name_of(inputs.get("edges"), "edges"), edges, options):
        draft = _of_typed_graph(typed, inputs, options)
    else:
        draft = _of_one_table(reader, inputs, options, edges, carded=carded)
    # A card is a settled reading, so it asks no questions.
    tables = {
        name: without_blank_keys(table, options, ask=not carded) if table.is_optional else table
        for name, table in draft.edges.items()
    }
    origin = replace(draft.origin, notes=caveats + draft.origin.notes)
    labels = _with_splits(draft, inputs, options) if with_splits else _without_splits(draft.labels)
    labels = _with_features(labels, inputs, options)
    dataset = _finished(structs.replace(draft, labels=labels, edges=tables, origin=origin), options)
    reading = requirements.Reading(
        dataset=dataset,
        inputs=inputs,
        options=options,
        reader=draft.reader,
        labels=draft.labels,
        has_edge_table=draft.has_edge_table,
    )
    return replace(dataset, unmet_options=requirements.unmet(checked, reading))


class _Draft(Struct, frozen=True, eq=False):
    kind: str
    labels: Labels
    edges: dict[str, EdgeTable]
    origin: Origin  # without what the labels say of themselves
    held: Any = None  # what the edge file held beside labels from elsewhere
    reader: str = "auto"
    has_edge_table: bool = False  # the endpoints were chosen among the columns of one table


def _with_splits(draft: _Draft, inputs: Mapping[str, Any], options: ReadOptions) -> Labels:
    """Take the splits from their own input, or else the node table, or else the edge file."""
    labels, nodes, given = draft.labels, draft.labels.nodes, inputs.get("splits")
    if given is None and (nodes.splits or draft.held is None):
        return labels
    from graphaudit.infer.side_tables import LabelTable
    from graphaudit.infer.splits import infer_splits, splits_in_edge_file

    label_table, notes = LabelTable(nodes, labels.titles, options), labels.notes
    if given is None:
        splits, new_notes = splits_in_edge_file(inputs["edges"], draft.held, label_table)
    else:
        # Geom-GCN's masks go by node id, and actor's label rows do not.
        splits = infer_splits(given, label_table, rows_are_nodes=draft.reader == "geom-gcn")
        note = f"The splits are those in {name_of(given, 'splits')}, not those in {nodes.name}."
        new_notes = (note,) if nodes.splits else ()
    return replace(labels, nodes=replace(nodes, splits=splits), notes=notes + new_notes)


def _without_splits(labels: Labels) -> Labels:
    return replace(labels, nodes=replace(labels.nodes, splits=()))


def _with_features(labels: Labels, inputs: Mapping[str, Any], options: ReadOptions) -> Labels:
    """Let --feature-cols or an input of features overrule those in the label file."""
    if not options.feature_cols and "features" not in inputs:
        return labels
    from graphaudit.infer.features import choose_features
    from graphaudit.infer.side_tables import LabelTable

    label_table = LabelTable(labels.nodes, labels.titles, options)
    features, notes = choose_features(inputs.get("features"), label_table)
    nodes = replace(labels.nodes, features=features)
    return replace(labels, nodes=nodes, notes=labels.notes + notes)


def _finished(draft: _Draft, options: ReadOptions) -> Dataset:
    labels, origin = draft.labels, draft.origin
    nodes = with_sets(labels.nodes, options)
    if options.node_time_col:
        from graphaudit.infer.times import dated_nodes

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
        labels = opened.as_asked(options)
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
    weights = (
        table.table.title(table.weight) for table in edges.values() if table.weight is not None
    )
    if options.weight_col and (columns := dict.fromkeys(weights)):
        origin = replace(origin, columns={"weight": " and ".join(columns)})
    return _Draft(kind, labels, edges, origin)


def _of_typed_graph(typed: TypedGraph, inputs: Mapping[str, Any], options: ReadOptions) -> _Draft:
    _refuse_cuts(options)
    labels = _given_labels(inputs, options)[0] if "labels" in inputs else typed.labels
    if labels is None:
        raise _no_labels(name_of(inputs["edges"], "edges"))
    edges = {
        name: Links(edges=table).as_asked(options).edges for name, table in typed.edges.items()
    }
    return _Draft(typed.kind, labels, edges, Origin(name="graph", files=_files(inputs)))


def _of_one_table(
    reader: str, inputs: Mapping[str, Any], options: ReadOptions, content: Any, *, carded: bool
) -> _Draft:
    files = _files(inputs)
    edges, given, held = inputs.get("edges"), inputs.get("labels"), None
    asked = options
    if reader == "linqs" or suffix_of(edges) == ".cites":
        asked = replace(options, source_col="2", target_col="1", header="none")
    if given is None and sheets.has_node_sheet(edges):
        given = edges
    opened = None if given is None else open_labels(given, edges, asked)
    is_linqs = reader == "linqs" or suffix_of(given) == ".content"
    if is_linqs and isinstance(opened, Table):
        asked = replace(asked, id_col="1", label_col=str(len(opened.columns)))  # id, words, label
    rows: Table | Links
    if reader == "planetoid":
        rows = of_planetoid(inputs)
    elif reader == "ogb":
        rows = of_ogb_folder(inputs["edges"], options, with_labels=given is None)
    else:
        side = None if opened is None else node_side(opened, asked)
        rows, held = open_edges(edges, given, side, asked, content)
    links, labels, chosen = _with_roles(rows, opened, files, asked)
    if (labels := labels or links.labels) is None:
        raise _no_labels(links.edges.name)
    if is_linqs or (reader == "geom-gcn" and isinstance(given, File)):
        labels = with_inline_features(labels, inputs["labels"], has_header=not is_linqs)
    is_text = links.edges.table.delimiter is not None
    konect = _konect_kind(edges) if is_text and isinstance(edges, File) else None
    if reader == "auto" and labels.nodes.id is None:
        has_no_custom = table_place(edges) is not None or suffix_of(edges) == ".mat"
        if has_no_custom and not (carded or options.exact_ids or options.via):
            counting.refuse_edge_labels(links.edges, labels.nodes)
        ask = has_no_custom and not carded
        chosen["first_id"] = first = counting.first_id(
            links.edges, labels.nodes, options, files, ask=ask, is_konect=konect is not None
        )
        if first:
            titles = labels.titles | {"id": "(row order, from 1)"}
            labels = replace(labels, nodes=counting.numbered_from_one(labels.nodes), titles=titles)
    nodes, bipartite = labels.nodes, konect == "bip"
    kind = options.node_type or kinds.of_nodes(nodes)
    typed = relations.of_one_table(links.edges, nodes, kind, options, bipartite=bipartite)
    has_label_ids = not (nodes.by_row or nodes.other_end)
    if is_text and list(typed) == [EDGES] and has_label_ids and not options.exact_ids:
        from graphaudit.infer.header_detection import refusing_a_cut_id

        typed[EDGES] = refusing_a_cut_id(typed[EDGES], nodes)
    origin = Origin(
        name="graph",
        directed=False if konect in ("sym", "bip") else links.directed,
        files=files,
        columns=links.titles,
        options=chosen if reader == "auto" and not is_linqs else {"reader": reader},
        notes=links.notes + (() if bipartite else relations.doubts(typed, options)),
    )
    return _Draft(
        kind,
        labels,
        typed,
        origin,
        None if given is None else held,
        "linqs" if is_linqs else reader,
        has_edge_table=isinstance(rows, Table),
    )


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
        fitting = proposals.by_titles(proposals.propose(table, ends, nodes, options), table, kind)
    else:
        pairs = [ends] if ends else possible_ends(table, options, None)
        fitting = [Proposal(pair, None) for pair in pairs]
    found = the_only(fitting, table, None if nodes is None else nodes.table, files, options)
    chosen: dict[str, Any] = {}
    if isinstance(rows, Table):
        chosen |= proposals.end_options(table, found.ends)
        table = respelling.as_asked(table, found.ends, options)
        rows = links_of_table(table, found.ends, options, with_labels=opened is None)
    else:
        rows = rows.as_asked(options)
    if isinstance(opened, Table):
        labels = labels_of_table(opened, found.id, options)
        chosen["id_col"] = as_option(opened, found.id)
        if not labels.nodes.label_parts:
            chosen["label_col"] = as_option(opened, labels.nodes.label)
        return rows, labels, chosen
    return rows, None if opened is None else opened.as_asked(options), chosen


def _konect_kind(file: File) -> str | None:
    """KONECT's files begin with "% sym", "% asym" or "% bip"."""
    with file.open() as stream:
        words = stream.read(16).split()
    is_konect = len(words) > 2 and words[0] == b"%" and words[1] in (b"sym", b"asym", b"bip")
    return words[1].decode() if is_konect else None
