"""The node type of each column of a schema.

It comes from declared keys, from the column's name, or from its overlap with the ids of the
labelled nodes.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec import Struct

from graphaudit.errors import InputError
from graphaudit.infer import node_types
from graphaudit.infer.declared_keys import Columns, Key
from graphaudit.infer.label_tables import LabelTable
from graphaudit.infer.node_types import UNIQUE
from graphaudit.infer.profiles import ColumnProfile, InputTable, TableProfile, count_known, id_set
from graphaudit.infer.unreadable import raise_if_locked
from graphaudit.kernels import arrays
from graphaudit.model import names
from graphaudit.model.dataset import NODE
from graphaudit.model.ids import id_keys
from graphaudit.model.keys import Keys, composite_name

_MIN_TEXT_OVERLAP = 0.02  # of a column's distinct texts; it is low, as few nodes may have labels
_MIN_SHARED_VALUES = 20  # a text column with fewer distinct values is a status or the like
_DATE = re.compile(r"\d{1,4}([-/])\w{1,3}\1\d|\d\d?\.\d\d?\.\d{4}|\d\d?:\d\d")
_PERIODS = ("year", "quarter", "month", "week", "day", "date", "time")  # yearID is no entity


class TypedTable(Struct, eq=False):
    """A table, and the node type of each column that holds ids."""

    table: InputTable
    primary_key: int | None
    references: Mapping[int, Key] = {}  # what each declared foreign key identifies
    types: dict[int, str] = {}
    is_doubtful: bool = False  # only a name says that some numbers are of another type


def type_columns(tables: Sequence[InputTable], labels: LabelTable) -> list[TypedTable]:
    typed_tables = [_with_declared_keys(table, labels) for table in tables]
    # The type of each table's rows, by the singular of the table's name.
    row_types = {
        node_types.type_in_table_name(typed.table.table): _row_type(typed)
        for typed in typed_tables
        if typed.primary_key is not None
    }
    label_name = node_types.name_in_keys(labels.table.table)
    if labels.id_column is not None and all(key.table == label_name for key in labels.keys):
        row_types[node_types.type_in_table_name(labels.table.table)] = labels.node_type
    for typed in typed_tables:
        try:
            _assign_types(typed, labels, row_types)
            _assign_shared_types(typed, labels)
            _untype_feature_codes(typed, labels, row_types)
        except InputError as error:
            raise_if_locked(error)
            if _may_hold_labelled_nodes(typed, labels):
                raise
            typed.types.clear()  # a damaged table further away is named in a caveat
    _drop_unmatched_names(typed_tables, labels)
    uses = Counter(node_type for typed in typed_tables for node_type in typed.types.values())
    for typed in typed_tables:
        if typed.primary_key is None and len(typed.types) > 2:  # as txn_id in a table of transfers
            guessed = (column for column in typed.types if column not in typed.references)
            unused = (column for column in guessed if uses[typed.types[column]] == 1)
            unique = (column for column in unused if typed.table[column].is_distinct(UNIQUE))
            typed.primary_key = next(unique, None)
    return typed_tables


def _drop_unmatched_names(typed_tables: Sequence[TypedTable], labels: LabelTable) -> None:
    """Untype a column such as "actors" that is named after a table, but has none of its ids."""
    row_ids = {
        typed.types[typed.primary_key]: typed.table[typed.primary_key]
        for typed in typed_tables
        if typed.primary_key is not None and typed.primary_key in typed.types
    }
    row_ids.pop(labels.node_type, None)
    for typed in typed_tables:
        for position, node_type in list(typed.types.items()):
            column = typed.table[position]
            is_key = position == typed.primary_key or position in typed.references
            if is_key or node_type not in row_ids or node_types.is_id_name(column.name):
                continue
            with suppress(InputError):  # a damaged table is refused only if it is used
                if not column.overlap(row_ids[node_type].leading_ids).known:
                    del typed.types[position]


def _may_hold_labelled_nodes(typed: TypedTable, labels: LabelTable) -> bool:
    return labels.node_type in typed.types.values() or any(
        node_types.may_hold(column.header, labels.node_type)
        and not node_types.links_own_type(column.header)
        for column in typed.table
    )


def _untype_feature_codes(
    typed: TypedTable, labels: LabelTable, row_types: Mapping[str, str]
) -> None:
    """In a table of measurements with one row per node, a column of codes is one more feature.

    It stays a link if a key is declared for it, or if a table lists its values.
    """
    table = typed.table
    labelled = [column for column, name in typed.types.items() if name == labels.node_type]
    if len(labelled) != 1 or table.input is labels.table.input:
        return
    has_measurements = any(table[column].has_fractions for column in table.candidates)
    if has_measurements and table[labelled[0]].is_distinct(UNIQUE):
        known_types = {labels.node_type, *row_types.values()}
        typed.types = {
            column: name
            for column, name in typed.types.items()
            if name in known_types or column in typed.references
        }


def _row_type(typed: TypedTable) -> str:
    table = typed.table.table
    if table.keys and (table.keys.primary or table.keys.foreign):
        return node_types.type_in_table_name(table)
    return node_types.type_of_rows(table, typed.primary_key)


def _assign_types(typed: TypedTable, labels: LabelTable, row_types: Mapping[str, str]) -> None:
    """Give a type to each column that holds ids. A declared key may stand in any position."""
    table, is_label_table = typed.table, typed.table.input is labels.table.input
    keys = table.table.keys or Keys()
    in_keys = {column for key in keys.foreign for column in key.columns}
    in_keys.update(
        table.columns[position] for key in table.format.composite_keys for position in key
    )
    if is_label_table:  # its other unique keys are never shared
        in_keys.update(*labels.keys.values())
    own_key = () if typed.primary_key is None else (typed.primary_key,)
    for position in sorted({*table.candidates, *typed.references, *own_key}):
        column, node_type = table[position], None
        if is_label_table and (position == typed.primary_key or position in labels.label_columns):
            node_type = labels.node_type if position == typed.primary_key else None
        elif position in typed.references:
            node_type = _referenced_type(typed.references[position], labels, row_types)
        elif position == typed.primary_key:
            node_type = _own_type(typed, position, labels, row_types)
        elif column.name in in_keys:
            continue
        elif not keys.foreign or (node_types.is_id_name(column.name) and not is_label_table):
            node_type = _undeclared_type(typed, column, labels, row_types)
            if (
                not is_label_table
                and node_type == labels.node_type
                and _may_be_staff(column, labels)
            ):
                node_type, typed.is_doubtful = node_types.type_in_name(column.header), True
            elif node_type and node_type not in (labels.node_type, *row_types.values()):
                typed.is_doubtful |= not is_label_table and _covers_node_ids(column, labels)
        if node_type is not None:
            typed.types[position] = node_type


def _may_be_staff(column: ColumnProfile, labels: LabelTable) -> bool:
    """Return whether a column's numbers may be those of managers, as beside labelled stores."""
    return (
        labels.node_type != NODE
        and node_types.is_manager_of_things(column.header, labels.node_type)
        and column.starts_with_numbers()
    )


def _own_type(
    typed: TypedTable, position: int, labels: LabelTable, row_types: Mapping[str, str]
) -> str:
    """Return the type of the column that identifies a table's rows."""
    table = typed.table.table
    own = Key(node_types.name_in_keys(table), (table.columns[position],))
    if own in labels.keys:  # the labels refer to this table
        return labels.node_type
    return row_types[node_types.type_in_table_name(table)]


def _referenced_type(key: Key, labels: LabelTable, row_types: Mapping[str, str]) -> str:
    """Return the type that a foreign key refers to.

    Two keys of one table have different values. Those of the label table are translated into its
    ids, and a second key of any other table gets a type of its own.
    """
    if key in labels.keys:
        return labels.node_type
    name = node_types.singular(key.table)
    node_type, row_key = row_types.get(name, name), _row_key(key.table, labels)
    is_other_key = key.columns and row_key and set(key.columns) != set(row_key)
    return type_by_other_key(node_type, key) if is_other_key else node_type


def type_by_other_key(node_type: str, key: Key) -> str:
    return f"{node_type} {composite_name(key.columns)}"


def _undeclared_type(
    typed: TypedTable, column: ColumnProfile, labels: LabelTable, row_types: Mapping[str, str]
) -> str | None:
    """Return a column's type from its name and its values, or None if it holds no ids."""
    header, labelled_type = column.header, labels.node_type
    if not column.filled_texts or column.has_fractions or node_types.id_space(header):
        return node_types.id_space(header)
    named_type, has_id_name = node_types.type_in_name(header), node_types.is_id_name(header)
    if has_id_name and named_type not in row_types:
        named_type = _with_table_prefix(named_type, typed, row_types)
    named_type = row_types.get(named_type, named_type)
    if named_type != labelled_type and named_type in row_types.values():
        return named_type
    if has_id_name and named_type in _PERIODS and named_type != labelled_type:
        return None
    is_label_table = typed.table.input is labels.table.input
    if names.is_index(column.name) or (is_label_table and not has_id_name):
        return None
    if is_label_table and _is_second_id(column, labelled_type):
        return None
    if not is_label_table and (own_type := _type_of_self_reference(typed, column)):
        return own_type
    overlap = column.overlap(labels.ids)
    if overlap.known:
        # Among texts such as postal codes, the few plain numbers match numeric ids by accident.
        is_text = not (names.is_number(column.filled_texts[0]) or _has_numeric_ids(labels))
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


def _has_numeric_ids(labels: LabelTable) -> bool:
    return labels.id_column is None or all(
        map(names.is_number, labels.table[labels.id_column].filled_texts)
    )


def _with_table_prefix(named_type: str, typed: TypedTable, row_types: Mapping[str, str]) -> str:
    """Let product_id in shop_order refer to shop_product, if there is such a table."""
    table = typed.table.table
    prefix = node_types.name_in_keys(table).casefold().partition("_")[0]
    prefixed = f"{prefix}_{named_type}"
    is_other_table = prefixed in row_types and prefixed != node_types.type_in_table_name(table)
    return prefixed if is_other_table else named_type


def _is_second_id(column: ColumnProfile, node_type: str) -> bool:
    """Return whether a column such as imdbId names each labelled node once more."""
    return is_unique(column) and not node_types.may_hold(column.header, node_type)


def is_unique(column: ColumnProfile) -> bool:
    """Return whether the sampled cells that are not blank all differ, or nearly so."""
    return len(set(column.filled_texts)) >= UNIQUE * len(column.filled_texts)


def _type_of_self_reference(typed: TypedTable, column: ColumnProfile) -> str | None:
    """Return the type of a table's own rows for a column such as employees.reports_to.

    Its numbers would otherwise pass for the ids of any labelled nodes that count from 1.
    """
    table = typed.table
    has_second_role = sum(map(bool, map(node_types.role_in_name, table.columns))) > 1
    if not node_types.links_own_type(column.header) or has_second_role:
        return None
    if typed.primary_key is None:  # as in movie_id,similar_id
        return next(iter(typed.types.values())) if len(typed.types) == 1 else None
    own_ids = table[typed.primary_key].leading_ids
    values = id_set(id_keys(arrays.text_array(column.filled_texts)))
    is_contained = count_known(values, own_ids) >= UNIQUE * len(values)
    return typed.types.get(typed.primary_key) if is_contained else None


def _largest_overlap(column: ColumnProfile, labels: LabelTable) -> int:
    return min(len(column.keys), len(labels.ids))


def _covers_node_ids(column: ColumnProfile, labels: LabelTable) -> bool:
    """Return whether the column's values are node ids, and most of those that it could have."""
    overlap = column.overlap(labels.ids)
    return overlap.share > 0.99 and overlap.known > _largest_overlap(column, labels) * 0.7


def _assign_shared_types(typed: TypedTable, labels: LabelTable) -> None:
    """In a table such as user,device, make the untyped values nodes that the users share."""
    table = typed.table
    labelled = [
        column for column, node_type in typed.types.items() if node_type == labels.node_type
    ]
    # Where each labelled node has one row, the other columns are attributes, and not links.
    is_label_table = table.input is labels.table.input
    if len(labelled) != 1 or is_label_table or table[labelled[0]].is_distinct(0.95):
        return
    in_keys = {position for key in table.format.composite_keys for position in key}
    for position in sorted(set(table.candidates) - in_keys):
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


def _with_declared_keys(table: InputTable, labels: LabelTable) -> TypedTable:
    """Give each declared key of a table one column, and choose the key that identifies its rows."""
    name, is_label_table = node_types.name_in_keys(table.table), table is labels.table
    references: dict[Columns, Key] = {}
    row_key: Columns = ()
    if table.table.keys:
        references, row_key = labels.declared.references(name), _row_key(name, labels)
    if is_label_table:  # a key that includes the label would only copy it
        excluded = {table.columns[position] for position in labels.label_columns}
        references = {own: key for own, key in references.items() if excluded.isdisjoint(own)}
        row_key = ()
    keys = [tuple(map(table.columns.index, key)) for key in (row_key, *references)]
    table = table.with_composite_keys([*table.format.composite_keys, *keys])

    def position(key: Columns) -> int:
        return table.columns.index(composite_name(key))

    by_position = {position(own): key for own, key in references.items()}
    if is_label_table:
        return TypedTable(table, labels.id_column, by_position)
    if row_key:
        return TypedTable(table, position(row_key), by_position)
    declared = table.table.keys or Keys()
    may_guess = not (declared.primary_column or declared.foreign)
    return TypedTable(table, node_types.named_key(table) if may_guess else None, by_position)


def _row_key(table: str, labels: LabelTable) -> Columns:
    """Return the declared key whose values are the ids of a table's rows, if it has one.

    It is the one that the labels use, or else the only one that is referred to, or else the
    primary key.
    """
    declared = labels.declared
    primary, referenced = declared.keys(table).primary, declared.referenced(table)
    used = [key for key in referenced if declared.resolve(table, key)[1] in labels.keys]
    if node_types.singular(table) == labels.node_type and labels.id_column is not None:
        id_name = labels.table.columns[labels.id_column].casefold()
        used += [key for key in referenced if composite_name(key).casefold() == id_name]
    elif len(referenced) == 1:
        used += referenced
    if used or len(primary) == 1 or primary in referenced:
        return declared.resolve(table, next(iter(used), primary))[0]
    return ()
