"""Applying `--ignore-cols` to the relations, and recording which columns a run uses."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from msgspec import structs

from graphaudit.infer.headers import open_side_table, open_table
from graphaudit.infer.ignored_columns import ignored_columns, needed_column, refuse_unmatched_names
from graphaudit.infer.inputs import attempt
from graphaudit.infer.located import Located
from graphaudit.infer.named_arrays import other_node_arrays
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.relations import Reference
from graphaudit.infer.schema_tables import name_of_table
from graphaudit.infer.structure import Structure
from graphaudit.model.graph import ColumnUse
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions


def without_ignored_relations(structure: Structure, located: Located) -> tuple[Structure, Located]:
    """Check the names in `--ignore-cols`, and leave out the relations that need such a column.

    A table that is left without a relation is listed as passed over.
    """
    options, nodes = located.options, structure.nodes
    if not options.ignore_cols:
        return structure, located
    node_table, features = nodes.table.table, located.inputs.get("features")
    node_tables = [node_table] if nodes.has_open_columns or other_node_arrays(nodes) else []
    if features and features.is_table_file:
        node_tables.append(open_side_table(features.source, options).table)
    edge_tables = [edges.table.table for edges in structure.relations.values()]
    shared_tables = [table.open().table for table in located.node_tables.values()]
    other_tables = [*edge_tables, *shared_tables, *_named_unused_tables(located)]
    refuse_unmatched_names(node_tables, other_tables, options)
    located = replace(located, references=tuple(_without_ignored_references(located)))

    ignored = ignored_columns(node_table, options, is_node_table=True)
    roles = dict.fromkeys((nodes.spec.label, *nodes.spec.indicator_columns), "the label")
    for column, role in (roles | {nodes.spec.id: "the id"}).items():
        if column in ignored:
            raise needed_column(node_table, column, role)
    relations = {}
    for name, edges in structure.relations.items():
        table = edges.table.table
        ignored = ignored_columns(table, options, is_node_table=table.name == node_table.name)
        endpoints = [column for column in edges.endpoints if column in ignored]
        if endpoints and (structure.edge_input is not None or name == options.relation):
            raise needed_column(table, endpoints[0], "an endpoint of the edges")
        if edges.spec.weight in ignored:
            raise needed_column(table, edges.spec.weight, "the weight")
        if not endpoints:
            relations[name] = edges
    used = {node_table.name, *(edges.table.table.name for edges in relations.values())}
    unused = (
        table.name_in_database or PurePath(table.name).name
        for table in edge_tables
        if table.name not in used
    )
    located = replace(located, unused_files=(*located.unused_files, *dict.fromkeys(unused)))
    return structs.replace(structure, relations=relations), located


def _named_unused_tables(located: Located) -> Iterator[Table]:
    """Open the tables that are passed over, as far as `--ignore-cols` may name their columns."""
    wanted = ",".join(located.options.ignore_cols).casefold()
    for source in located.unused_inputs:
        is_named = source.is_table_file and f"{name_of_table(source).casefold()}." in wanted
        if is_named and (opened := attempt(open_table, source, "labels", ReadOptions())):
            yield opened.table


def _without_ignored_references(located: Located) -> Iterator[Reference]:
    for reference in located.references:
        table = reference.table.table
        ignored = ignored_columns(table, located.options, is_node_table=False)
        if reference.column not in ignored:
            names = set(map(table.column_name, ignored))
            others = tuple(name for name in reference.other_columns if name not in names)
            yield structs.replace(reference, other_columns=others)


def describe_column_use(nodes: Nodes, located: Located) -> ColumnUse:
    """Return what serves as the features. The pipeline adds the relations that it chooses."""
    table, features = nodes.table.table, located.inputs.get("features")
    chosen = map(table.column_name, nodes.columns_with_features())
    names = tuple(name for name in chosen if name not in nodes.unexamined_columns)
    has_other_features = nodes.features is not None and not names
    return ColumnUse(
        features=names,
        feature_source=("given" if features else "stored") if has_other_features else None,
        is_default=not (located.options.feature_cols or has_other_features),
    )
