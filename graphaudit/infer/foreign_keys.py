"""Finding the relations among the tables of a folder or a database.

Each pair of typed columns in a table is a relation. Where the labelled table has declared keys,
only the tables near it are opened.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from graphaudit.errors import quoted
from graphaudit.infer import node_types
from graphaudit.infer.column_types import TypedTable, is_unique, type_by_other_key, type_columns
from graphaudit.infer.edge_columns import endpoint_options, named_endpoints
from graphaudit.infer.headers import open_table
from graphaudit.infer.inputs import attempt, open_labels
from graphaudit.infer.key_columns import NODE_KEYS
from graphaudit.infer.label_tables import LabelTable, describe_labels
from graphaudit.infer.node_columns import Nodes, possible_ids
from graphaudit.infer.relations import Reference, RelationInput, Relations
from graphaudit.infer.schema_tables import (
    MAX_TABLES,
    KeysError,
    catalogued_schema,
    name_of_table,
    other_tables,
    read_declared_keys,
)
from graphaudit.model.keys import composite_name
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input


def _type_tables(
    tables: Mapping[str, Input], label_input: Input, options: ReadOptions
) -> tuple[LabelTable, dict[str, TypedTable]] | None:
    """Describe the label table, and type the columns of the tables near it, by table name."""
    if isinstance(opened := open_labels(label_input, options), Nodes):
        return None
    others = other_tables(tables, label_input)
    if sum(catalogued_schema(source) is None for source in others.values()) > MAX_TABLES:
        return None
    labels = describe_labels(opened, read_declared_keys(others.values(), opened), options)
    node_type, label_name = labels.node_type, node_types.name_in_keys(opened.table)
    if labels.declared.is_linked(label_name):
        nearby = labels.declared.within_two_steps(label_name, node_type)
        others = {
            name: source for name, source in others.items() if name_of_table(source) in nearby
        }
    elif len(others) > MAX_TABLES:
        return None

    # The label table's relations are named after their columns alone.
    named = {"": labels.table} if label_input.is_table_file else {}
    for name, source in others.items():
        if name == options.relation:  # the user needs to know why this one cannot be read
            header = ReadOptions(header=options.header)
            named[name] = open_table(source, "edges", header, label_input)
        elif table := attempt(open_table, source, "edges", ReadOptions(), label_input):
            named[name] = table
    return labels, dict(zip(named, type_columns(list(named.values()), labels), strict=True))


def find_references(
    tables: Mapping[str, Input], unused: Collection[Input], label_input: Input, options: ReadOptions
) -> tuple[Reference, ...]:
    """Return the columns of the `unused` tables that hold ids of the labelled nodes."""
    if (described := _type_tables(tables, label_input, options)) is None:
        return ()
    labels, named = described
    references = []
    for name, typed in named.items():
        table = typed.table
        if table.input not in unused:
            continue
        # A key such as chargebacks.user_id has the type of its own table, and is known by name.
        positions = [
            position
            for position, node_type in typed.types.items()
            if labels.node_type in (node_type, node_types.type_in_name(table[position].header))
        ]
        others = tuple(
            table.table.column_name(position)
            for position in range(len(table.columns) - table.table.derived)
            if position not in positions
        )
        for position in positions:
            full_name = f"{name}.{table.columns[position]}" if len(positions) > 1 else name
            node_key = _node_key(typed, position, labels)
            references.append(Reference(full_name, table, position, node_key, others))
    return tuple(references)


def find_relations(
    tables: Mapping[str, Input], label_input: Input, options: ReadOptions
) -> Relations | None:
    """Return the relations within two steps of the labelled nodes, or None if there are none."""
    if (described := _type_tables(tables, label_input, options)) is None:
        return None
    labels, named = described
    node_type, typed_tables = labels.node_type, list(named.values())
    is_declared = labels.declared.is_linked(node_types.name_in_keys(labels.table.table))
    referenced = {
        column_type
        for typed in typed_tables
        for column, column_type in typed.types.items()
        if column != typed.primary_key
    }
    relations: dict[str, RelationInput] = {}
    unshared = set()
    for name, typed in named.items():
        pairs = list(_column_pairs(typed, node_type, referenced))
        relations |= (in_table := _name_relations(name, typed, pairs, labels))
        unshared |= {
            relation
            for relation, pair in zip(in_table, pairs, strict=False)
            if any(typed.types[end] != node_type and is_unique(typed.table[end]) for end in pair)
        }
    # No two countries share a city, so such a relation is the last one to offer.
    relations = dict(sorted(relations.items(), key=lambda item: item[0] in unshared))

    endpoint_types = {
        name: {relation.keys["from"], relation.keys["to"]} for name, relation in relations.items()
    }
    direct = [types for types in endpoint_types.values() if node_type in types]
    if not any(types == {node_type} for types in direct):
        _refuse_other_keys(typed_tables, labels)
    adjacent_types = set().union(*direct)
    relations = {
        name: relations[name] for name, types in endpoint_types.items() if types & adjacent_types
    }
    used = {relation.input for relation in relations.values()}
    is_doubtful = len(relations) == 1 and any(
        typed.is_doubtful for typed in typed_tables if typed.table.input in used or not is_declared
    )
    if not relations or is_doubtful:
        return None
    id_col = possible_ids(labels.table, options).option_value(labels.id_column)
    is_plain = is_declared and _is_plain_graph(relations, labels, options)
    return Relations(relations, node_type, id_col, is_declared=is_declared, is_plain_graph=is_plain)


def _is_plain_graph(
    relations: Mapping[str, RelationInput], labels: LabelTable, options: ReadOptions
) -> bool:
    """Return whether there is one direct relation, whose column names show its endpoints."""
    in_others = [edges for edges in relations.values() if edges.input is not labels.table.input]
    if len(in_others) != 1 or in_others[0].keys["from"] != in_others[0].keys["to"]:
        return False
    edges, ids = in_others[0], possible_ids(labels.table, options)
    table = open_table(edges.input, "edges", ReadOptions(), labels.table.input)
    endpoints = attempt(named_endpoints, table, ReadOptions(weight_col=options.weight_col))
    return (
        ids.has_favourite
        and ids.likeliest == labels.id_column
        and not any(key in edges.keys for key in NODE_KEYS)
        and endpoints is not None
        and set(endpoint_options(table, endpoints).values())
        == {edges.keys["source_col"], edges.keys["target_col"]}
    )


def _refuse_other_keys(typed_tables: Sequence[TypedTable], labels: LabelTable) -> None:
    """Refuse to go on if the edges identify the labelled nodes by a key that the labels lack."""
    for typed in typed_tables:
        for position, key in typed.references.items():
            if typed.types.get(position) == type_by_other_key(labels.node_type, key):
                column = composite_name(key.columns)
                raise KeysError(
                    f"{typed.table.name} refers to the column {quoted(column)} of "
                    f"{quoted(key.table)}, but {labels.table.name} identifies the nodes otherwise.",
                    f"give labels that are identified by {quoted(column)}, for example in a view",
                )


def _column_pairs(
    typed: TypedTable, node_type: str, referenced: set[str]
) -> Iterator[tuple[int, int]]:
    """Yield the pairs of columns that are relations.

    A table's rows are nodes if other tables refer to them. In any case, a row links the nodes that
    it refers to.
    """
    key = typed.primary_key
    foreign = [column for column in typed.types if column != key]
    if key is not None and typed.types.get(key) in {*referenced, node_type}:
        yield from ((key, column) for column in foreign)
    if key is None or typed.types.get(key) != node_type:
        yield from combinations(foreign, 2)


def _name_relations(
    table_name: str, typed: TypedTable, pairs: list[tuple[int, int]], labels: LabelTable
) -> dict[str, RelationInput]:
    """Name each relation after its table and, if that has several, after its columns."""
    relations, table = {}, typed.table
    is_optional = len(table.columns) > 2 or bool(table.table.keys)
    for source, target in pairs:
        keys = endpoint_options(table, (source, target))
        is_target_unique = sum(pair[1] == target for pair in pairs) == 1
        words = [keys["target_col"]] if is_target_unique else list(keys.values())
        if table_name:
            words = [table_name] if len(pairs) == 1 else [table_name, *words]
        keys |= {"from": typed.types[source], "to": typed.types[target]}
        for name, column in zip(NODE_KEYS, (source, target), strict=True):
            keys |= {name: key} if (key := _node_key(typed, column, labels)) else {}
        relations[".".join(words)] = RelationInput(table.input, keys, is_optional=is_optional)
    return relations


def _node_key(typed: TypedTable, column: int, labels: LabelTable) -> str | None:
    """Return the key of the label table that a column refers to, unless that is the id."""
    if column not in typed.references or typed.references[column] not in labels.keys:
        return None
    key = composite_name(labels.keys[typed.references[column]])
    is_id = labels.id_column is not None and key == labels.table.columns[labels.id_column]
    return None if is_id else key
