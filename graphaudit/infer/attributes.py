"""Which columns are attributes of a relation's rows, and which tables describe the shared nodes.

Only names and declared keys decide here. `build.attributes` leaves out what it cannot use.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from msgspec import structs

from graphaudit.build import transforms
from graphaudit.errors import InputError, quoted
from graphaudit.infer import node_types
from graphaudit.infer.edge_columns import Edges
from graphaudit.infer.headers import open_table
from graphaudit.infer.ignored_columns import ignored_columns
from graphaudit.infer.inputs import attempt
from graphaudit.infer.located import Located, NodeTableInput
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import InputTable
from graphaudit.infer.schema_tables import name_of_table
from graphaudit.infer.structure import Structure
from graphaudit.model import names
from graphaudit.model.card import EdgeArray, GraphTable
from graphaudit.model.keys import Keys
from graphaudit.model.side_tables import AttributeColumns, SharedTable
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input, protected


def is_key_name(name: str) -> bool:
    """Return whether a column's name says that it holds ids or row numbers."""
    return node_types.is_id_name(name) or names.key(name) == "id" or names.is_index(name)


def declared_key_columns(table: Table) -> set[int]:
    """Return the positions of a table's one-column primary key and of its foreign keys."""
    keys = table.keys or Keys()
    key_names = {keys.primary_column, *(name for key in keys.foreign for name in key.columns)}
    return {position for position, name in enumerate(table.columns) if name in key_names}


def with_edge_attributes(structure: Structure, options: ReadOptions) -> Structure:
    """Give each relation the columns of its table that have no other role."""
    nodes, relations = structure.nodes, dict(structure.relations)
    for name, edges in structure.relations.items():
        if not _may_have_attributes(edges, nodes):
            continue
        taken = _columns_with_roles(edges.table, structure)
        if nodes.spec.target_columns and _is_same_table(edges.table, nodes.table):
            taken |= {nodes.spec.label, *nodes.spec.target_columns}
        relations[name] = edges.with_spec(attributes=_attributes(edges.table, taken, options))
    return structs.replace(structure, relations=relations)


def _may_have_attributes(edges: Edges, nodes: Nodes) -> bool:
    """Return whether the rows are neither the nodes' own nor the cells of an adjacency matrix."""
    table, format = edges.table, edges.spec.format
    if isinstance(format, GraphTable):
        return not table.input.network(format).is_matrix
    if isinstance(format, EdgeArray):
        return format.holds != "nonzeros"
    return bool(nodes.spec.target_columns) or not _is_same_table(table, nodes.table)


def _is_same_table(first: InputTable, second: InputTable) -> bool:
    def stored_names(table: InputTable) -> tuple[str, ...]:
        return table.columns[: len(table.columns) - table.table.derived]

    return first.name == second.name and stored_names(first) == stored_names(second)


def _columns_with_roles(table: InputTable, structure: Structure) -> set[int | None]:
    """Return the columns of a table that have a role in any of its relations."""
    taken: set[int | None] = set()
    for edges in structure.relations.values():
        if _is_same_table(table, edges.table):
            spec = edges.spec
            taken |= {*edges.endpoints, spec.weight}
            taken |= {part.position for part in (spec.time, spec.selection) if part}
            taken |= {spec.events.sign, spec.events.time} if spec.events else set()
            taken.update(*spec.format.composite_keys)
    return taken


def _attributes(
    table: InputTable, taken: Collection[int | None], options: ReadOptions
) -> AttributeColumns | None:
    """Return the stored columns that are not `taken`, ignored, keys or splits."""
    ignored = ignored_columns(table.table, options, is_node_table=False)
    excluded = {*taken, *ignored, *declared_key_columns(table.table)}
    free = [
        position
        for position, name in enumerate(table.columns[: len(table.columns) - table.table.derived])
        if position not in excluded and not (table.has_header and is_key_name(name))
    ]
    if free:
        splits = attempt(lambda: table.split_columns) or {}
        free = [position for position in free if position not in splits.values()]
    return AttributeColumns(node_types.name_in_keys(table.table), tuple(free)) if free else None


def with_node_tables(structure: Structure, located: Located) -> Located:
    """Find each type of shared node's own table in a folder or a database."""
    tables = dict(located.node_tables)
    relations = located.relations.by_name.values() if located.relations else ()
    inputs = [*located.unused_inputs, *(relation.input for relation in relations)]
    by_name = {name_of_table(source): source for source in inputs if source.is_table_file}
    for node_type, table, column in _shared_endpoints(structure) if located.may_ask else ():
        if node_type not in tables and (own := _own_table(node_type, table, column, by_name)):
            protected(own.input.source)
            tables[node_type] = own
    return replace(located, node_tables=tables)


def _shared_endpoints(structure: Structure) -> Iterator[tuple[str, InputTable, str]]:
    """Yield the type, the table and the column of each endpoint that is not a labelled node."""
    for edges in structure.relations.values():
        types = edges.spec.source_type, edges.spec.target_type
        for node_type, column in zip(types, edges.endpoints, strict=True):
            if node_type != structure.nodes.spec.node_type and column < len(edges.table.columns):
                yield node_type, edges.table, edges.table.columns[column]


def _own_table(
    node_type: str, edges: InputTable, column: str, inputs: Mapping[str, Input]
) -> NodeTableInput | None:
    """Return the table that an endpoint refers to, by a declared key or else by its type's name."""
    reference = edges.table.keys.reference(column) if edges.table.keys else None
    named = (name for name in inputs if node_types.singular(name) == node_type)
    source = inputs.get(reference.parent if reference else next(named, ""))
    if source is None or (table := attempt(open_table, source, "labels", ReadOptions())) is None:
        return None
    named_key = node_types.named_key(table)
    candidates = (
        *(reference.parent_columns if reference else ()),
        (table.table.keys or Keys()).primary_column,
        column,
        None if named_key is None else table.columns[named_key],
    )
    key = next((name for name in candidates if name and name in table.columns), None)
    has_attributes = any(name != key and not is_key_name(name) for name in table.columns)
    return NodeTableInput(source, key) if key and has_attributes else None


def shared_tables(structure: Structure, located: Located) -> dict[str, SharedTable]:
    """Open the shared nodes' own tables, by node type."""
    tables, options = {}, located.options
    for node_type, own in located.node_tables.items():
        table = own.open()
        key = table.given(own.id_col, "id_col") if own.id_col else node_types.named_key(table)
        if key is None:
            raise InputError(
                f"{table.name} has no clear column of ids.",
                f"add id_col: COL to {quoted(node_type)} under node_tables",
            )
        # The table's times and weights say something about the node, so they stay attributes.
        endpoints = (
            column
            for edges in structure.relations.values()
            if _is_same_table(table, edges.table)
            for column in edges.endpoints
        )
        attributes = _attributes(table, {key, *endpoints}, options)
        if attributes and key not in ignored_columns(table.table, options, is_node_table=False):
            rows = transforms.respell_ids(table.table, [key], options)
            tables[node_type] = SharedTable(rows, key, attributes)
    return tables
