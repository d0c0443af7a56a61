"""The relations of a dataset: their rows and their node types.

A YAML card or a folder of tables gives an input for each relation. Otherwise one edge table is the
only relation, or `--type-col` divides it into several.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from graphaudit.build.transforms import encode_relation_names
from graphaudit.errors import InputError, listed, quoted
from graphaudit.infer import node_types
from graphaudit.infer.edge_columns import Edges, possible_endpoints
from graphaudit.infer.inputs import open_edges
from graphaudit.infer.matching import Match, only_match
from graphaudit.infer.node_columns import NodeIds, Nodes
from graphaudit.infer.profiles import ColumnProfile, InputTable, TableProfile
from graphaudit.model import missing_values, names
from graphaudit.model.card import BlankKeys, EdgeSpec, GraphTable, RowSelection
from graphaudit.model.dataset import EDGES, MOST_ROUTES
from graphaudit.model.ids import PANDAS_FLOAT
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input

_NULL_MARKER = r"\N"  # as MySQL and PostgreSQL export NULL
_OTHER = "other"  # the name of a node type that nothing names


class RelationInput(Struct, frozen=True, eq=False):
    """One relation's input, and its keys as a YAML card has them, such as "from" and "to"."""

    input: Input
    keys: Mapping[str, str]
    is_optional: bool = False  # a row that lacks an endpoint is no link, as with a null foreign key
    is_weight_overruled: bool = False  # the user's --weight-col comes before the one in `keys`


class Relations(Struct, frozen=True, eq=False):
    """The relations of a dataset, and what finding them has settled about the label table."""

    by_name: Mapping[str, RelationInput]
    node_type: str | None = None
    id_col: str | None = None
    is_declared: bool = False  # a declared foreign key leads to or from the label table
    is_plain_graph: bool = False  # one edge table and the labels give the same without the keys


class Reference(Struct, frozen=True, eq=False):
    """A column that refers to the labelled nodes, in a table that holds no relation."""

    name: str
    table: InputTable
    column: int
    node_key: str | None  # the key of the label table that it refers to, unless that is the id
    other_columns: tuple[str, ...]


# An input for each relation


def describe_relation(
    relation: RelationInput, role: str, node_type: str, nodes: NodeIds, options: ReadOptions
) -> Edges:
    """Fill in what the keys of one relation leave open."""
    source_type, target_type = (relation.keys.get(end, node_type) for end in ("from", "to"))
    is_direct = source_type == target_type == node_type
    columns: dict[str, Any] = {
        key: relation.keys.get(key) for key in ("source_col", "target_col", "weight_col")
    }
    own = replace(options, type_col=None, time_col=(), **columns)
    if is_direct:
        edges = open_edges(relation.input, replace(own, via=None), nodes)
    else:
        edges = open_edges(relation.input, replace(own, via=target_type))
    if isinstance(table := edges, InputTable):
        may_choose_weight = is_direct and (relation.is_weight_overruled or not own.weight_col)
        if may_choose_weight and _has_weight_column(table, options.weight_col, own, nodes):
            own = replace(own, weight_col=options.weight_col)
        is_open = is_direct and len(table.columns) > 2 and not (own.source_col and own.target_col)
        node_ids = nodes.id_set(nodes.likeliest, "all") if is_open else None
        named = with_endpoints_named_after_types(table, source_type, target_type, own)
        matches = list(map(Match, possible_endpoints(table, named, node_ids)))
        source, target = only_match(matches, table, None).endpoints
        weight = table.given(own.weight_col, "--weight-col")
        spec = EdgeSpec(
            input=role, format=table.format, source=source, target=target, weight=weight
        )
        edges = Edges(spec, table)
    assert isinstance(edges, Edges)
    float_ids: tuple[int, ...] = ()
    if relation.is_optional and not options.exact_ids:
        rows = edges.rows_as_loaded(options)
        float_ids = tuple(column for column in edges.endpoints if _has_float_ids(rows[column]))
    return edges.with_spec(
        input=role,
        source_type=source_type,
        target_type=target_type,
        lists_nodes=edges.spec.lists_nodes and is_direct,
        float_ids=float_ids,
    )


def _has_float_ids(column: ColumnProfile) -> bool:
    texts = [value for value in column.values if value and isinstance(value, str)]
    return bool(texts) and all(re.fullmatch(PANDAS_FLOAT, text) for text in texts)


def _has_weight_column(
    table: TableProfile, wanted: str | None, own: ReadOptions, nodes: NodeIds
) -> bool:
    """Return whether `--weight-col`, which is given once for all relations, applies to this one.

    A position never means an endpoint, or a column of the node table.
    """
    if wanted is None:
        return False
    if not table.matching([names.key(wanted)]):
        is_position = wanted.isdecimal() and 1 <= int(wanted) <= len(table.columns)
        if not is_position or table.name == nodes.table.name:
            return False
    endpoints = (
        table.given(own.source_col, "--source-col"),
        table.given(own.target_col, "--target-col"),
    )
    return len(table.columns) > 2 and table.given(wanted, "--weight-col") not in endpoints


def with_endpoints_named_after_types(
    table: TableProfile, source_type: str, target_type: str, options: ReadOptions
) -> ReadOptions:
    """Between two node types, take a column that is named after one of them as that endpoint."""
    if source_type == target_type or not table.has_header:
        return options

    def column_for(node_type: str) -> str | None:
        wanted = node_types.singular(node_type)
        matches = [
            name for name in table.columns if node_types.type_in_name(name).casefold() == wanted
        ]
        return matches[0] if len(matches) == 1 else None

    source = options.source_col or column_for(source_type)
    target = options.target_col or column_for(target_type)
    return options if source == target else replace(options, source_col=source, target_col=target)


def has_null_markers(edges: Edges, options: ReadOptions) -> bool:
    """Return whether a text file's sampled endpoints have the marker of a database's NULL."""
    if edges.table.table.delimiter is None or edges.spec.lists_nodes or options.exact_ids:
        return False
    columns = (edges.table[end] for end in edges.endpoints if end < len(edges.table.columns))
    return any(_NULL_MARKER in column.texts for column in columns)


def with_blank_keys(edges: Edges, options: ReadOptions, *, may_ask: bool) -> Edges:
    """Let a row that lacks an endpoint be no link, and decide what words such as NA mean there."""
    rows = edges.rows_as_loaded(options)

    def meaning(column: ColumnProfile) -> Literal["missing", "id", "ask"]:
        ids = [
            text.strip()
            for text in column.texts
            if text.strip().casefold() not in missing_values.WORDS
        ]
        if ids and all(map(names.is_number, ids)):  # among numbers, R writes a missing value as NA
            return "missing"
        if options.exact_ids or missing_values.NO_GUESSING in options.missing:
            return "id"
        return "ask" if may_ask else "missing"

    meanings = tuple(meaning(rows[column]) for column in edges.endpoints)
    return edges.with_spec(blank_keys=BlankKeys(ambiguous_words=meanings))


# One edge table


def relations_in_table(
    edges: Edges, nodes: Nodes, node_type: str, options: ReadOptions
) -> tuple[dict[str, Edges], tuple[str, ...]]:
    """Return the relations in one edge table by name, and notes on what had to be assumed."""
    relations = {
        name: _with_node_types(relation, name, nodes, node_type, options)
        for name, relation in _divide_by_type(edges, options).items()
    }
    first = next(iter(relations.values()))
    if options.type_col is None and (
        other := {first.spec.source_type, first.spec.target_type} - {node_type}
    ):
        relations = {other.pop(): first}
    if options.via:
        return relations, ()
    if _OTHER in relations:
        note = (
            "One endpoint never has a labelled id, so it is read as another type of node. If it "
            "is the same type, its ids are spelt differently, and the results do not hold."
        )
    elif (
        options.type_col
        and not first.spec.lists_nodes
        and first.rows_as_loaded(options)[first.spec.target].starts_with_numbers()
    ):
        note = (
            "A number is the same node in every relation. If some lead to nodes with numbers of "
            "their own, state the types in a card."
        )
    else:
        return relations, ()
    return relations, (note,)


def _divide_by_type(edges: Edges, options: ReadOptions) -> dict[str, Edges]:
    """Return a relation for each value in the column of `--type-col`."""
    if (position := edges.table.given(options.type_col, "--type-col")) is None:
        return {EDGES: edges}
    table = edges.rows_as_loaded(options).table
    # Pajek files may declare hundreds of relations, which the user cannot pool.
    is_declared = isinstance(format := edges.spec.format, GraphTable) and (
        edges.table.input.network(format).relation_column == options.type_col
    )
    row_counts: Counter[str] = Counter()
    for batch in table.batches([position]):
        values, codes = encode_relation_names(batch)
        for value, count in zip(values, np.bincount(codes).tolist(), strict=True):
            row_counts[value] += count
        if len(row_counts) > MOST_ROUTES and not is_declared:
            raise InputError(
                f"Column {quoted(table.column_name(position))} of {table.name} has over "
                f"{MOST_ROUTES} values: {listed(row_counts, 5)}.",
                "check --type-col, or pool the rarer values",
            )
    return {
        value: edges.with_spec(selection=RowSelection(position=position, value=value, rows=rows))
        for value, rows in sorted(row_counts.items())
    } or {EDGES: edges}


def _with_node_types(
    edges: Edges, name: str, labels: Nodes, node_type: str, options: ReadOptions
) -> Edges:
    """Decide whether one endpoint is of another type than the labelled nodes, and name it."""
    table, (source, target) = edges.rows_as_loaded(options), edges.endpoints
    source_space, target_space = (
        node_types.id_space(table.columns[column]) for column in edges.endpoints
    )
    nodes = labels.load(options)
    other_types = node_types.other_type_columns(table, labels.table, labels.spec.id, options)
    other_endpoints = [column for column in edges.endpoints if column in other_types]
    other_column = None
    if options.via:
        other_column = source if other_endpoints == [source] else target
    elif source_space != target_space and not nodes.target_columns:
        other_column = source if target_space == node_type else target
    elif not (edges.spec.lists_nodes or options.exact_ids):
        if not (nodes.by_row or nodes.target_columns):
            other_column = node_types.find_other_type(
                table, edges.endpoints, nodes.table, nodes.id or 0
            )
        if other_column is None and not (other_endpoints and table.table.keys):
            node_types.refuse_ambiguous_types(table, edges.endpoints, node_type)
        if other_column is None and len(other_endpoints) == 1:
            other_column = other_endpoints[0]
    if other_column is None:
        return edges.with_spec(source_type=node_type, target_type=node_type)

    other_type, header = options.via or other_types.get(other_column), table[other_column].header
    if other_type is None and not node_types.may_hold(header, node_type):
        other_type = node_types.type_in_name(header)
    other_type = other_type or (_OTHER if name == EDGES else name)
    if other_type == node_type:
        other_type = f"{_OTHER} {other_type}"
    types = (node_type, other_type) if other_column == target else (other_type, node_type)
    return edges.with_spec(source_type=types[0], target_type=types[1], lists_nodes=False)
