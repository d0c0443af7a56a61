"""Describing a dataset's node table and relations, once its inputs have their roles."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from msgspec import Struct, structs

from graphaudit.build.load import load_edges
from graphaudit.errors import InputError, UsageError, attributed_to, listed
from graphaudit.infer import matching, named_arrays, node_types, relations, single_table
from graphaudit.infer.columns import label_spellings
from graphaudit.infer.edge_columns import (
    Edges,
    edges_in_table,
    endpoint_label_columns,
    endpoint_options,
    possible_endpoints,
)
from graphaudit.infer.headers import has_node_sheet
from graphaudit.infer.inputs import open_edges, open_labels
from graphaudit.infer.key_columns import refuse_composite_references, with_node_keys
from graphaudit.infer.label_candidates import suggesting_labels
from graphaudit.infer.located import Located
from graphaudit.infer.matching import Match
from graphaudit.infer.named_arrays import HeterogeneousGraph
from graphaudit.infer.node_columns import ROW_ORDER, NodeIds, Nodes, nodes_in_table, possible_ids
from graphaudit.infer.profiles import InputTable
from graphaudit.model.card import RELATION, Layout
from graphaudit.model.dataset import EDGES
from graphaudit.model.graph import LabelCopy
from graphaudit.model.side_tables import FeatureSource
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input


class Conventions(Struct, frozen=True, kw_only=True, eq=False):
    """What a known layout fixes about its files. Whatever it leaves unset is inferred."""

    reader: Layout | None = None  # a written card states this instead of the columns
    graph: Edges | HeterogeneousGraph | None = None  # for a layout with a reader of its own
    column_options: Mapping[str, Any] = {}  # such as "source_col"; they overrule the user's
    is_label_last: bool = False  # the node table has the id first and the label last
    features: FeatureSource | None = None
    counts_from_one: bool = False  # labels that go by row usually begin with node 1
    directed: bool | None = None
    masks_by_id: bool = False  # a split's masks go by node id, and not by row of the labels


class Structure(Struct, frozen=True, kw_only=True, eq=False):
    """The nodes and the relations of a dataset, and what a report says about them."""

    nodes: Nodes
    relations: dict[str, Edges]
    has_fixed_columns: bool = False  # no option can choose the columns of its text tables
    edge_input: Edges | None = None  # set if one edge table or graph holds all the relations
    directed: bool | None = None
    inferred_options: dict[str, Any] = {}
    column_names: dict[str, str] = {}  # of the edges, by role
    notes: tuple[str, ...] = ()
    column_relations: tuple[str, ...] = ()  # these two as in `Origin`
    label_copies: tuple[LabelCopy, ...] = ()
    relation_aliases: dict[str, str] = {}  # as in `Dataset`


def infer_structure(located: Located, conventions: Conventions) -> Structure:
    """Find the nodes and the relations."""
    if located.relations is not None:
        return _from_relation_inputs(located, located.relations)
    graph = conventions.graph or named_arrays.find_heterogeneous_graph(
        located.inputs["edges"], located.options
    )
    if isinstance(graph, HeterogeneousGraph):
        return _from_heterogeneous_graph(located, graph)
    may_be_nodes = graph is None and "labels" not in located.inputs
    if may_be_nodes and (
        nodes := single_table.nodes_in_single_table(located.inputs["edges"], located.options)
    ):
        return _from_single_table(nodes, located.options)
    return _from_one_edge_input(located, conventions)


def _no_labels(name: str) -> InputError:
    return InputError(
        f"{name} has edges but no labels.",
        "give the labels with --labels FILE, or name their column with --label-col",
    )


def _type_of(nodes: Nodes) -> str:
    return node_types.type_of_rows(nodes.table.table, nodes.spec.id)


def _from_single_table(nodes: Nodes, options: ReadOptions) -> Structure:
    """Describe a table of nodes alone. `column_relations` finds its relations later."""
    table, spec = nodes.table, nodes.spec
    inferred = {"id_col": ROW_ORDER if spec.id is None else table.option_value(spec.id)}
    if not spec.indicator_columns:
        inferred["label_col"] = table.option_value(spec.label)
    if options.first_id and spec.id is None:
        nodes = nodes.with_spec(first_id=options.first_id)
    nodes = nodes.with_spec(node_type=options.node_type or _type_of(nodes))
    return Structure(nodes=nodes, relations={}, inferred_options=inferred)


# Several relations


def _refuse_single_table_options(options: ReadOptions) -> None:
    if options.via or options.type_col:
        raise UsageError(
            "--via and --type-col are for one edge table, and this source has its own relations.",
            "choose one with --relation",
        )


def _nodes_on_their_own(source: Input, options: ReadOptions) -> tuple[Nodes, NodeIds]:
    """Describe the labels without comparing them with any edges."""
    with attributed_to(source.name):
        labels = open_labels(source, options)
        ids = possible_ids(labels, options)
        if isinstance(labels, InputTable):
            candidates = ids.candidates[:1] if ids.has_favourite else ids.candidates
            matches = [Match((0, 1), column) for column in candidates]
            id_column = matching.only_match(matches, labels, ids).id_column
            labels = nodes_in_table(labels, id_column, "labels", options)
    if options.first_id and labels.spec.id is None:
        labels = labels.with_spec(first_id=options.first_id)
    return labels, ids


def _from_relation_inputs(located: Located, given: relations.Relations) -> Structure:
    options = located.options
    _refuse_single_table_options(options)
    if "labels" not in located.inputs:
        raise _no_labels("The card")
    label_options = replace(options, id_col=options.id_col or given.id_col)
    nodes, ids = _nodes_on_their_own(located.inputs["labels"], label_options)
    node_type = options.node_type or given.node_type or _type_of(nodes)
    described = {}
    for name, relation in given.by_name.items():
        with attributed_to(relation.input.name):
            edges = relations.describe_relation(relation, RELATION + name, node_type, ids, options)
            may_have_blanks = relation.is_optional or relations.has_null_markers(edges, options)
            if may_have_blanks or edges.spec.source_type != edges.spec.target_type:
                edges = relations.with_blank_keys(edges, options, may_ask=located.may_ask)
        described[name] = with_node_keys(edges, nodes, node_type, relation.keys)
    weights = dict.fromkeys(
        edges.table.table.column_name(edges.spec.weight)
        for edges in described.values()
        if edges.spec.weight is not None
    )
    return Structure(
        nodes=nodes.with_spec(node_type=node_type),
        relations=described,
        inferred_options={"id_col": given.id_col, "node_type": given.node_type}
        if given.id_col
        else {},
        column_names={"weight": " and ".join(weights)} if options.weight_col and weights else {},
    )


def _from_heterogeneous_graph(located: Located, graph: HeterogeneousGraph) -> Structure:
    options = located.options
    _refuse_single_table_options(options)
    labels = located.inputs.get("labels")
    nodes = _nodes_on_their_own(labels, options)[0] if labels else graph.nodes
    if nodes is None:
        raise _no_labels(located.inputs["edges"].name)
    nodes = nodes.with_spec(node_type=graph.node_type)
    return Structure(
        nodes=nodes, relations=graph.relations, relation_aliases=graph.relation_aliases
    )


# One edge input


def _from_one_edge_input(located: Located, conventions: Conventions) -> Structure:
    options = located.options
    edges, nodes, inferred = _edges_and_nodes(located, conventions)
    if conventions.features is not None:
        nodes = structs.replace(nodes, features=conventions.features)
    if conventions.reader is not None:
        inferred = {"reader": conventions.reader}
    elif nodes.spec.id is None:
        nodes = _with_first_id(edges, nodes, located, usually_one=conventions.counts_from_one)
        inferred["first_id"] = nodes.spec.first_id

    node_type = options.node_type or _type_of(nodes)
    node_table = nodes.load(options)
    with attributed_to(edges.table.name):
        by_name, notes = relations.relations_in_table(edges, nodes, node_type, options)
    for name, relation in by_name.items():
        is_direct = relation.spec.source_type == relation.spec.target_type
        if not is_direct or relations.has_null_markers(relation, options):
            by_name[name] = relations.with_blank_keys(relation, options, may_ask=located.may_ask)
    by_name = {name: with_node_keys(edges, nodes, node_type, {}) for name, edges in by_name.items()}
    is_text = edges.table.table.delimiter is not None
    has_node_ids = not (node_table.by_row or node_table.target_columns)
    if is_text and has_node_ids and list(by_name) == [EDGES] and not options.exact_ids:
        by_name[EDGES] = by_name[EDGES].with_spec(check_last_id=True)
    return Structure(
        nodes=nodes.with_spec(node_type=node_type),
        relations=by_name,
        has_fixed_columns=conventions.is_label_last,
        edge_input=edges,
        directed=edges.directed if conventions.directed is None else conventions.directed,
        inferred_options=inferred,
        column_names=edges.column_names,
        notes=edges.notes + notes,
        relation_aliases=_file_name_alias(edges, list(by_name)),
    )


def _file_name_alias(edges: Edges, relation_names: list[str]) -> dict[str, str]:
    """Let `--relation` name the only relation of a headerless file by the file's name."""
    if edges.table.has_header or len(relation_names) > 1 or not edges.table.input.is_table_file:
        return {}
    return {node_types.path_stem(edges.table.name): relation_names[0]}


def _edges_and_nodes(
    located: Located, conventions: Conventions
) -> tuple[Edges, Nodes, dict[str, Any]]:
    """Open both inputs and give their columns roles. Also return those roles as options."""
    options = replace(located.options, **conventions.column_options)
    edge_input, label_input = located.inputs.get("edges"), located.inputs.get("labels")
    if label_input is None and edge_input and has_node_sheet(edge_input):
        label_input = edge_input
    labels, ids = None, None
    if label_input is not None:
        with attributed_to(label_input.name):
            labels = open_labels(label_input, options, edge_input)
            if conventions.is_label_last and isinstance(labels, InputTable):
                options = replace(options, id_col="1", label_col=str(len(labels.columns)))
            ids = possible_ids(labels, options)
    edges: InputTable | Edges
    if isinstance(conventions.graph, Edges):
        edges = conventions.graph
    else:
        with attributed_to(located.inputs["edges"].name):
            edges = open_edges(located.inputs["edges"], options, ids, label_input)

    match, options = _match(edges, ids, options)
    inferred: dict[str, Any] = {}
    if isinstance(edges, InputTable):
        inferred |= endpoint_options(edges, match.endpoints)
        with attributed_to(edges.name):
            edges = edges_in_table(edges, match.endpoints, options, with_labels=labels is None)
    if isinstance(table := labels, InputTable) and ids is not None:
        role = "edges" if label_input is edge_input else "labels"
        with attributed_to(table.name):
            labels = nodes_in_table(table, match.id_column, role, options)
        inferred["id_col"] = ids.option_value(match.id_column)
        if not labels.spec.indicator_columns:
            inferred["label_col"] = table.option_value(labels.spec.label)
    nodes = labels if isinstance(labels, Nodes) else edges.nodes
    if nodes is None:
        raise _no_labels(edges.table.name)
    return edges, nodes, inferred


def _match(
    edges: InputTable | Edges, ids: NodeIds | None, options: ReadOptions
) -> tuple[Match, ReadOptions]:
    """Return the one way to join the edges to the nodes, and the options that it implies."""
    table, endpoints = matching.table_and_endpoints(edges)
    if ids is None:
        pairs = [endpoints] if endpoints else possible_endpoints(table, options, None)
        matches = list(map(Match, pairs))
        has_labels = table.matching(label_spellings(options.label_col)) or any(
            endpoint_label_columns(table, pair, options) for pair in pairs
        )
        if len(pairs) > 1 and not has_labels:
            with suggesting_labels(table, [] if options.label_col else table.candidates):
                raise InputError(
                    f"{table.name} has no labels by name, and no clear pair of endpoints; "
                    f"it has {listed(table.columns)}.",
                    "if it lists nodes, name the label with --label-col; if it lists edges, give "
                    "--labels FILE, --source-col and --target-col",
                ).about(table.name)
    else:
        node_type = options.node_type or node_types.type_of_rows(ids.table.table, ids.likeliest)
        if options.via and endpoints is None:
            options = relations.with_endpoints_named_after_types(
                table, node_type, options.via, options
            )
        matches = matching.best_matches(table, endpoints, ids, options)
        matches = matching.prefer_id_names(matches, table, node_type)
        matches = matching.without_other_types(matches, table, ids, options)
        if len(matches) > 1 and not (options.source_col or options.target_col):
            refuse_composite_references(table.table, ids.table.table)
    return matching.only_match(matches, table, ids), options


def _with_first_id(edges: Edges, nodes: Nodes, located: Located, *, usually_one: bool) -> Nodes:
    """Decide whether labels that go by row begin with node 0 or node 1."""
    source, options = edges.table.input, located.options
    edge_table = load_edges(source, edges.spec, options)
    node_table = nodes.load(options)
    # Tables and MATLAB files often count from 1. Everything else counts from 0 by convention.
    may_ask = located.may_ask and (source.is_table_file or source.suffix == ".mat")
    if may_ask and not (options.exact_ids or options.via):
        matching.refuse_edge_labels(edge_table, node_table)
    if not matching.first_id(
        edge_table, node_table, options, may_ask=may_ask, usually_one=usually_one
    ):
        return nodes
    column_names = nodes.column_names | {"id": "(row order, from 1)"}
    return structs.replace(nodes.with_spec(first_id=1), column_names=column_names)
