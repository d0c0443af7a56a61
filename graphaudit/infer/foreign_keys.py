"""Finding the relations among the tables of a folder or a database.

Each column gets a node type from declared keys, from its name, or from its overlap with the ids of
the labelled nodes. Each pair of typed columns in a table is then a relation.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from msgspec import Struct

from graphaudit.errors import InputError
from graphaudit.infer import columns, node_types
from graphaudit.infer.edge_columns import endpoint_options
from graphaudit.infer.headers import open_table
from graphaudit.infer.inputs import attempt, open_labels
from graphaudit.infer.node_columns import Nodes, possible_ids
from graphaudit.infer.profiles import ColumnProfile, InputTable, TableProfile
from graphaudit.infer.relations import RelationInput, Relations
from graphaudit.kernels.types import Array
from graphaudit.model import names
from graphaudit.model.dataset import EDGES, MOST_ROUTES, NODE
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File
from graphaudit.readers.inputs import Input

_MAX_TABLES = 200
_UNIQUE = 0.99  # the share of distinct values in a key column, which allows a few duplicates
_MIN_TEXT_OVERLAP = 0.02  # of a column's distinct texts; it is low, as few nodes may have labels
_MIN_SHARED_VALUES = 20  # a text column with fewer distinct values is a status or the like
_DATE = re.compile(r"\d{1,4}([-/])\w{1,3}\1\d|\d\d?\.\d\d?\.\d{4}|\d\d?:\d\d")
# The names of tables that hold a model's outputs, its evaluation data or backups.
_BY_PRODUCTS = re.compile(
    r"(^|[\W_])(pred(s|icted|ictions?)?|neg(s|atives?)?|old|backup|bak|copy|test|val|valid)([\W_]|$)"
)


class _LabelTable(Struct, frozen=True, eq=False):
    """The table of labelled nodes, with which the other tables' columns are compared."""

    table: TableProfile
    node_type: str
    id_column: int | None
    ids: Array
    label_columns: Sequence[int]  # those that may be the label, which no relation may use


class _TypedTable(Struct, eq=False):
    """A table, and the node type of each column that holds ids."""

    table: InputTable
    primary_key: int | None
    types: dict[int, str] = {}
    is_doubtful: bool = False  # only a name says that some numbers are of another type


def find_label_table(tables: Mapping[str, Input], options: ReadOptions) -> Input | None:
    """Return the one table that has a column of ids and a label column by name."""
    spellings = columns.label_spellings(options.label_col)

    def has_labels(source: Input) -> bool:
        table = open_table(source, "labels", ReadOptions())
        if not table.has_header or not table.matching(spellings):
            return False
        id_column = possible_ids(table, options).likeliest
        is_edge_list = options.label_col is None and table.matching(["source"])  # beside "target"
        return id_column is not None and table[id_column].is_distinct() and not is_edge_list

    candidates = [source for source in tables.values() if source.is_table_file][:_MAX_TABLES]
    matches = [source for source in candidates if attempt(has_labels, source)]
    return matches[0] if len(matches) == 1 else None


def find_relations(
    tables: Mapping[str, Input], label_input: Input, options: ReadOptions
) -> Relations | None:
    """Return the relations within two steps of the labelled nodes, or None if there are none."""
    if len(tables) > _MAX_TABLES or isinstance(opened := open_labels(label_input, options), Nodes):
        return None
    nodes = possible_ids(opened, options)
    has_declared_key = (
        options.id_col is None and opened.table.keys and opened.table.keys.primary_column
    )
    id_column = _primary_key(opened) if has_declared_key else nodes.likeliest
    label = opened.given(options.label_col, "--label-col")
    node_type = options.node_type or node_types.type_of_rows(opened.table, id_column)
    label_columns = opened.matching(names.LABELS) if label is None else [label]
    labels = _LabelTable(
        opened, node_type, id_column, nodes.id_set(id_column, "leading"), label_columns
    )

    # The label table's relations are named after their columns alone.
    named = ({"": opened} if label_input.is_table_file else {}) | _open_others(tables, label_input)
    typed_tables = _type_columns(list(named.values()), labels)
    referenced = {
        column_type
        for typed in typed_tables
        for column, column_type in typed.types.items()
        if column != typed.primary_key
    }
    relations: dict[str, RelationInput] = {}
    for name, typed in zip(named, typed_tables, strict=True):
        relations |= _name_relations(name, typed, list(_column_pairs(typed, node_type, referenced)))

    endpoint_types = {
        name: {relation.keys["from"], relation.keys["to"]} for name, relation in relations.items()
    }
    direct = [types for types in endpoint_types.values() if node_type in types]
    if len(direct) > MOST_ROUTES:
        raise InputError(
            f"Over {MOST_ROUTES} relations reach the nodes of {opened.name}.",
            "list those that matter in a card",
        )
    adjacent_types = set().union(*direct)
    relations = {
        name: relations[name] for name, types in endpoint_types.items() if types & adjacent_types
    }
    if not relations or (len(relations) == 1 and any(typed.is_doubtful for typed in typed_tables)):
        return None
    return Relations(relations, node_type, nodes.option_value(id_column))


def _open_others(tables: Mapping[str, Input], labels: Input) -> dict[str, InputTable]:
    """Open the tables that may hold relations, by the name that their relations get."""
    opened: dict[str, InputTable] = {}
    for path, source in tables.items():
        name_in_database = source.source.table if isinstance(source.source, File) else None
        name = name_in_database or node_types.path_stem(path).strip("*-_") or EDGES
        if source is labels or not source.is_table_file or _BY_PRODUCTS.search(name.lower()):
            continue
        if table := attempt(open_table, source, "edges", ReadOptions(), labels):
            opened[path if name in opened else name] = table
    return opened


def _column_pairs(
    typed: _TypedTable, node_type: str, referenced: set[str]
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
    table_name: str, typed: _TypedTable, pairs: list[tuple[int, int]]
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
        relations[".".join(words)] = RelationInput(table.input, keys, is_optional=is_optional)
    return relations


# The node type of each column


def _type_columns(tables: Sequence[InputTable], labels: _LabelTable) -> list[_TypedTable]:
    typed_tables = [
        _TypedTable(table, labels.id_column if table is labels.table else _primary_key(table))
        for table in tables
    ]
    # The type of each table's rows, by the singular of the table's name.
    row_types = {
        node_types.type_in_table_name(typed.table.table): node_types.type_of_rows(
            typed.table.table, typed.primary_key
        )
        for typed in typed_tables
        if typed.primary_key is not None
    }
    if labels.id_column is not None and not _declared_reference(labels.table, labels.id_column):
        row_types[node_types.type_in_table_name(labels.table.table)] = labels.node_type
    for typed in typed_tables:
        _assign_types(typed, labels, row_types)
        _assign_shared_types(typed, labels)
    uses = Counter(node_type for typed in typed_tables for node_type in typed.types.values())
    for typed in typed_tables:
        if typed.primary_key is None and len(typed.types) > 2:  # as txn_id in a table of transfers
            unused = (column for column, node_type in typed.types.items() if uses[node_type] == 1)
            unique = (column for column in unused if typed.table[column].is_distinct(_UNIQUE))
            typed.primary_key = next(unique, None)
    return typed_tables


def _primary_key(table: TableProfile) -> int | None:
    """Return the column that identifies the table's own rows, as orders.order_id does."""
    keys = table.table.keys
    if keys and (keys.primary_column or keys.foreign):
        return table.columns.index(keys.primary_column) if keys.primary_column else None
    row_type = node_types.type_in_table_name(table.table)
    for position in table.candidates if table.has_header else ():
        name = table.columns[position]
        is_named_after_table = (
            node_types.is_id_name(name) and node_types.type_in_name(name) == row_type
        )
        if (names.key(name) == "id" or is_named_after_table) and table[position].is_distinct(
            _UNIQUE
        ):
            return position
    return None


def _declared_reference(table: TableProfile, column: int) -> tuple[str, str | None] | None:
    """Return the table and the column that a declared foreign key refers to."""
    keys = table.table.keys
    key = keys.reference(table.columns[column]) if keys else None
    return (key.parent, next(iter(key.parent_columns), None)) if key else None


def _assign_types(typed: _TypedTable, labels: _LabelTable, row_types: Mapping[str, str]) -> None:
    """Give a type to each column that holds ids."""
    table, is_label_table = typed.table, typed.table is labels.table
    declares_keys = bool(table.table.keys and table.table.keys.foreign)
    for position in table.candidates:
        column, node_type = table[position], None
        if is_label_table and (position == typed.primary_key or position in labels.label_columns):
            node_type = labels.node_type if position == typed.primary_key else None
        elif reference := _declared_reference(table, position):
            node_type = _referenced_type(*reference, labels, row_types)
        elif position == typed.primary_key:
            node_type = row_types[node_types.type_in_table_name(table.table)]
        elif not declares_keys or (node_types.is_id_name(column.name) and not is_label_table):
            node_type = _undeclared_type(typed, column, labels, row_types)
            if node_type and node_type not in (labels.node_type, *row_types.values()):
                typed.is_doubtful |= not is_label_table and _covers_node_ids(column, labels)
        if node_type is not None:
            typed.types[position] = node_type


def _referenced_type(
    table_name: str, column_name: str | None, labels: _LabelTable, row_types: Mapping[str, str]
) -> str:
    """Return the type that a foreign key refers to.

    A key to another column of the label table, such as an email address, gets a type of its own.
    """
    name, id_name = node_types.singular(table_name), labels.table.columns[labels.id_column or 0]
    node_type = row_types.get(name, name)
    is_label_table = name == node_types.type_in_table_name(labels.table.table)
    is_other_column = column_name and column_name.casefold() != id_name.casefold()
    if node_type == labels.node_type and is_label_table and is_other_column:
        return f"{node_type} {column_name}"
    return node_type


def _undeclared_type(
    typed: _TypedTable, column: ColumnProfile, labels: _LabelTable, row_types: Mapping[str, str]
) -> str | None:
    """Return a column's type from its name and its values, or None if it holds no ids."""
    header, labelled_type = column.header, labels.node_type
    if not column.filled_texts or column.has_fractions or node_types.id_space(header):
        return node_types.id_space(header)
    named_type, has_id_name = node_types.type_in_name(header), node_types.is_id_name(header)
    named_type = row_types.get(named_type, named_type)
    if named_type != labelled_type and named_type in row_types.values():
        return named_type
    if names.is_index(column.name) or (typed.table is labels.table and not has_id_name):
        return None
    overlap = column.overlap(labels.ids)
    if overlap.known:
        is_text = not names.is_number(column.filled_texts[0])
        if named_type == labelled_type or (is_text and overlap.share >= _MIN_TEXT_OVERLAP):
            return labelled_type
        # Small numbers, as in an age or a class, are often node ids by accident.
        lacks_endpoint = list(typed.types.values()).count(labelled_type) < 2
        reaches_many = lacks_endpoint and overlap.known > _largest_overlap(column, labels) / 10
        name_allows = node_types.may_hold(header, labelled_type) and (header or column.position < 2)
        is_leading_id = labelled_type == NODE and column.position == 0 and overlap.share > 0.9
        if (name_allows and (has_id_name or reaches_many)) or (is_leading_id and has_id_name):
            return labelled_type
    return (named_type or None) if has_id_name and named_type != labelled_type else None


def _largest_overlap(column: ColumnProfile, labels: _LabelTable) -> int:
    return min(len(column.keys), len(labels.ids))


def _covers_node_ids(column: ColumnProfile, labels: _LabelTable) -> bool:
    """Return whether the column's values are node ids, and most of those that it could have."""
    overlap = column.overlap(labels.ids)
    return overlap.share > 0.99 and overlap.known > _largest_overlap(column, labels) * 0.7


def _assign_shared_types(typed: _TypedTable, labels: _LabelTable) -> None:
    """In a table such as user,device, make the untyped values nodes that the users share."""
    table = typed.table
    labelled = [
        column for column, node_type in typed.types.items() if node_type == labels.node_type
    ]
    # Where each labelled node has one row, the other columns are attributes, and not links.
    if len(labelled) != 1 or table is labels.table or table[labelled[0]].is_distinct(0.95):
        return
    for position in table.candidates:
        if position not in typed.types and _holds_shared_nodes(table, column := table[position]):
            name = node_types.type_in_name(column.header)
            typed.types[position] = name or node_types.type_in_table_name(table.table)


def _holds_shared_nodes(table: TableProfile, column: ColumnProfile) -> bool:
    if names.key(column.header) in (*names.LABELS, *names.SPLIT) or column.has_fractions:
        return False
    if len(table.columns) == 2:
        return True
    # In a wider table, numbers are amounts.
    texts = column.filled_texts
    is_repeated = _MIN_SHARED_VALUES <= len(set(texts)) < 0.98 * len(texts)
    return is_repeated and not (names.is_number(texts[0]) or _DATE.match(texts[0]))
