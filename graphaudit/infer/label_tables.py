"""Which table of a folder or a database has the labels, and which keys identify its rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import Struct

from graphaudit.errors import Candidate, listed, quoted
from graphaudit.infer import columns, node_types
from graphaudit.infer.declared_keys import Columns, DeclaredKeys, Key
from graphaudit.infer.headers import open_table
from graphaudit.infer.inputs import attempt, with_named_keys
from graphaudit.infer.node_columns import possible_ids
from graphaudit.infer.node_types import UNIQUE
from graphaudit.infer.profiles import InputTable, TableProfile
from graphaudit.infer.schema_tables import (
    MAX_TABLES,
    KeysError,
    catalogued_schema,
    name_of_table,
)
from graphaudit.kernels.types import Array
from graphaudit.model import names
from graphaudit.model.dataset import NODE
from graphaudit.model.keys import composite_name
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input

_LABEL_TABLES = (*names.LABELS, "targets", "nodes")

_STAGE = re.compile(r"(?i)^(raw|src|stg|staging|tmp|temp)_|_(raw|staging|tmp|old|backup|bak|copy)$")


class LabelTable(Struct, frozen=True, eq=False):
    """The table of labelled nodes, with which the other tables' columns are compared."""

    table: InputTable
    node_type: str
    id_column: int | None
    ids: Array
    label_columns: Sequence[int]  # those that may be the label, which no relation may use
    declared: DeclaredKeys  # of all the tables
    keys: Mapping[Key, Columns]  # the table's columns for each key that identifies its rows


def find_label_table(tables: Mapping[str, Input], options: ReadOptions) -> Input | None:
    """Return the one table that has a column of ids and a label column by name.

    Where several have the column, it is not the one whose rows that column identifies, which only
    lists the classes. Nor is it one that stands apart from the declared keys.
    """
    spellings = columns.label_spellings(options.label_col)
    catalogued = {
        source: schema for source in tables.values() if (schema := catalogued_schema(source))
    }
    declared = DeclaredKeys(
        {name_of_table(source): schema for source, schema in catalogued.items()}
    )

    def has_labels(source: Input) -> bool:
        table = open_table(source, "labels", ReadOptions())
        if not table.has_header or not table.matching(spellings):
            return False
        is_edge_list = options.label_col is None and table.matching(["source"])  # beside "target"
        if is_edge_list or _id_key(table, table.matching(spellings), declared):
            return not is_edge_list
        table = with_named_keys(table, {"--id-col": options.id_col})
        id_column = possible_ids(table, options).likeliest
        return id_column is not None and table[id_column].is_distinct()

    def lists_classes(source: Input) -> bool:
        table, name = open_table(source, "labels", ReadOptions()), name_of_table(source)
        label = table[table.matching(spellings)[0]]
        if declared.is_linked(name):
            return (label.name,) in (declared.keys(name).primary, *declared.referenced(name))
        return label.is_distinct(UNIQUE)

    files = [source for source in tables.values() if source not in catalogued]
    candidates = [source for source in files if source.is_table_file][:MAX_TABLES]
    candidates += [
        source
        for source, schema in catalogued.items()
        if columns.matching(schema.columns, spellings)
    ]
    linked = [source for source in candidates if declared.is_linked(name_of_table(source))]
    if not any(names.key(name_of_table(source)) in _LABEL_TABLES for source in candidates):
        candidates = [source for source in linked if not lists_classes(source)] or candidates
    matches = [source for source in candidates if attempt(has_labels, source)]
    if len(matches) > 1:
        matches = [source for source in matches if not lists_classes(source)]
        parents = {key.table for key in declared.references(options.relation or "").values()}
        matches = [source for source in matches if name_of_table(source) in parents] or matches
    if len(matches) > 1 and options.relation:
        matches = _reached_by(options.relation, matches, tables) or matches
    table_names = set(map(name_of_table, matches))
    matches = [source for source in matches if not _is_copy(name_of_table(source), table_names)]

    def entity_type(source: Input) -> str | None:
        table = open_table(source, "labels", ReadOptions())
        key = node_types.own_key(table)
        return None if key is None else node_types.type_of_rows(table.table, key)

    if (
        len(matches) > 1
        and options.label_col
        and (set(matches) <= set(linked) or len(set(map(entity_type, matches)) - {None, NODE}) > 1)
    ):
        raise KeysError(
            f"Several tables have the column {quoted(options.label_col)}: "
            f"{listed(list(map(name_of_table, matches)))}.",
            "name the labelled one with --labels",
        ).offering(Candidate({}, {"labels": source.name}) for source in matches)
    return matches[0] if len(matches) == 1 else None


def _reached_by(relation: str, candidates: list[Input], tables: Mapping[str, Input]) -> list[Input]:
    """Return the tables that have the column `relation`, or whose key a table so named has."""

    def column_names(source: Input) -> Sequence[str]:
        table = attempt(open_table, source, "labels", ReadOptions())
        return table.columns if table else ()

    link_tables = [source for source in tables.values() if name_of_table(source) == relation]
    if not link_tables:
        return [source for source in candidates if relation in column_names(source)]
    linked_types = {node_types.type_in_name(name) for name in column_names(link_tables[0])}
    without_roles = {name.partition("_")[2] for name in linked_types}  # as team in home_team

    def of_types(types: set[str]) -> list[Input]:
        return [
            source for source in candidates if node_types.singular(name_of_table(source)) in types
        ]

    return of_types(linked_types) or of_types(without_roles)


def _is_copy(name: str, table_names: set[str]) -> bool:
    """Return whether a table such as stg_orders is another stage of one of the tables."""
    original = _STAGE.sub("", name)
    return original != name and original in table_names


def describe_labels(table: InputTable, declared: DeclaredKeys, options: ReadOptions) -> LabelTable:
    """Choose the id column, and list the declared keys that also identify the labelled nodes."""
    name, label = (
        node_types.name_in_keys(table.table),
        table.given(options.label_col, "--label-col"),
    )
    label_columns = table.matching(names.LABELS) if label is None else [label]
    primary = table.table.keys.primary if table.table.keys else ()
    own_keys = [key for key in (primary, *declared.referenced(name)) if key and table.table.keys]
    if options.id_col is None and (id_key := _id_key(table, label_columns, declared)):
        options = replace(options, id_col=composite_name(id_key))
        table = with_named_keys(table, {"--id-col": options.id_col})
    nodes = possible_ids(table, options)
    id_column = nodes.likeliest
    if id_column is not None and table.table.keys:
        own_keys.append((table.columns[id_column],))
    keys = {key: ordered for ordered, key in (declared.resolve(name, own) for own in own_keys)}
    node_type = options.node_type or _labelled_type(table, id_column, declared)
    ids = nodes.id_set(id_column, "leading")
    return LabelTable(table, node_type, id_column, ids, label_columns, declared, keys)


def _labelled_type(table: TableProfile, id_column: int | None, declared: DeclaredKeys) -> str:
    """Return the type of the labelled nodes.

    Without declared keys, a key such as politics.country says that the rows are another table's.
    """
    if id_column is not None and not declared.is_linked(node_types.name_in_keys(table.table)):
        named_type = node_types.type_in_name(table[id_column].header)
        if table.table.keys and named_type in declared.table_types:
            return named_type
    return node_types.type_of_rows(table.table, id_column)


def _id_key(table: TableProfile, label_columns: Sequence[int], declared: DeclaredKeys) -> Columns:
    """Return the declared key that identifies the labelled nodes, if there is one."""
    if table.table.keys is None:
        return ()
    name, primary = node_types.name_in_keys(table.table), table.table.keys.primary
    referenced = declared.referenced(name)
    if len(primary) > 1 and primary not in referenced:
        # A key such as (user_id, tag), or (user_id, year) in a table of labels, only keeps the
        # rows about some other table's nodes unique.
        positions = map(table.columns.index, primary)
        if names.key(name) in _LABEL_TABLES or any(
            column in label_columns or table[column].is_distinct(UNIQUE) for column in positions
        ):
            primary = ()
    return primary or next(iter(referenced), ())
