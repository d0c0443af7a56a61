"""Finding the relations among the tables of a folder or a database.

Each column gets a node type from declared keys, from its name, or from its overlap with the ids of
the labelled nodes. Each pair of typed columns in a table is then a relation. Where the labelled
table has declared keys, only the tables near it are opened.
"""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from msgspec import Struct

from graphaudit.errors import Candidate, InputError, listed, quoted
from graphaudit.infer import columns, node_types
from graphaudit.infer.declared_keys import Columns, DeclaredKeys, Key
from graphaudit.infer.edge_columns import endpoint_options, named_endpoints
from graphaudit.infer.headers import open_table
from graphaudit.infer.inputs import attempt, open_labels, with_named_keys
from graphaudit.infer.key_columns import NODE_KEYS
from graphaudit.infer.node_columns import Nodes, possible_ids
from graphaudit.infer.profiles import ColumnProfile, InputTable, TableProfile, count_known, id_set
from graphaudit.infer.relations import Reference, RelationInput, Relations
from graphaudit.infer.unreadable import raise_if_locked
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model import names
from graphaudit.model.dataset import EDGES, NODE
from graphaudit.model.ids import id_keys
from graphaudit.model.keys import Keys, TableSchema, composite_name
from graphaudit.options import ReadOptions
from graphaudit.readers.catalogue import read_catalogue
from graphaudit.readers.databases import ServerTable
from graphaudit.readers.files import File
from graphaudit.readers.inputs import Input

_MAX_TABLES = 200  # without declared keys, each one has to be profiled
_LABEL_TABLES = (*names.LABELS, "targets", "nodes")
_UNIQUE = 0.99  # the share of distinct values in a key column, which allows a few duplicates
_MIN_TEXT_OVERLAP = 0.02  # of a column's distinct texts; it is low, as few nodes may have labels
_MIN_SHARED_VALUES = 20  # a text column with fewer distinct values is a status or the like
_DATE = re.compile(r"\d{1,4}([-/])\w{1,3}\1\d|\d\d?\.\d\d?\.\d{4}|\d\d?:\d\d")
_PERIODS = ("year", "quarter", "month", "week", "day", "date", "time")  # yearID is no entity
# The names of tables that hold a model's outputs, its evaluation data or backups.
_BY_PRODUCTS = re.compile(
    r"(^|[\W_])(pred(s|icted|ictions?)?|neg(s|atives?)?|old|backup|bak|copy|test|val|valid)([\W_]|$)"
)


class KeysError(InputError):
    """The declared keys leave no way to read the graph, so guessing would only go wrong."""


class _LabelTable(Struct, frozen=True, eq=False):
    """The table of labelled nodes, with which the other tables' columns are compared."""

    table: InputTable
    node_type: str
    id_column: int | None
    ids: Array
    label_columns: Sequence[int]  # those that may be the label, which no relation may use
    declared: DeclaredKeys  # of all the tables
    keys: Mapping[Key, Columns]  # the table's columns for each key that identifies its rows


class _TypedTable(Struct, eq=False):
    """A table, and the node type of each column that holds ids."""

    table: InputTable
    primary_key: int | None
    references: Mapping[int, Key] = {}  # what each declared foreign key identifies
    types: dict[int, str] = {}
    is_doubtful: bool = False  # only a name says that some numbers are of another type


def find_label_table(tables: Mapping[str, Input], options: ReadOptions) -> Input | None:
    """Return the one table that has a column of ids and a label column by name.

    Where several have the column, it is not the one whose rows that column identifies, which only
    lists the classes. Nor is it one that stands apart from the declared keys.
    """
    spellings = columns.label_spellings(options.label_col)
    catalogued = {source: schema for source in tables.values() if (schema := _catalogued(source))}
    declared = DeclaredKeys({_table_name(source): schema for source, schema in catalogued.items()})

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
        table, name = open_table(source, "labels", ReadOptions()), _table_name(source)
        label = table[table.matching(spellings)[0]]
        if declared.is_linked(name):
            return (label.name,) in (declared.keys(name).primary, *declared.referenced(name))
        return label.is_distinct(_UNIQUE)

    files = [source for source in tables.values() if source not in catalogued]
    candidates = [source for source in files if source.is_table_file][:_MAX_TABLES]
    candidates += [
        source
        for source, schema in catalogued.items()
        if columns.matching(schema.columns, spellings)
    ]
    linked = [source for source in candidates if declared.is_linked(_table_name(source))]
    if not any(names.key(_table_name(source)) in _LABEL_TABLES for source in candidates):
        candidates = [source for source in linked if not lists_classes(source)] or candidates
    matches = [source for source in candidates if attempt(has_labels, source)]
    if len(matches) > 1:
        matches = [source for source in matches if not lists_classes(source)]
        parents = {key.table for key in declared.references(options.relation or "").values()}
        matches = [source for source in matches if _table_name(source) in parents] or matches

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
            f"{listed(list(map(_table_name, matches)))}.",
            f"name the labelled one, as in --labels {shlex.quote(matches[0].name)}",
        ).offering(Candidate({}, {"labels": source.name}) for source in matches)
    return matches[0] if len(matches) == 1 else None


def _type_tables(
    tables: Mapping[str, Input], label_input: Input, options: ReadOptions
) -> tuple[_LabelTable, dict[str, _TypedTable]] | None:
    """Describe the label table, and type the columns of the tables near it, by table name."""
    if isinstance(opened := open_labels(label_input, options), Nodes):
        return None
    others = _other_tables(tables, label_input)
    if sum(_catalogued(source) is None for source in others.values()) > _MAX_TABLES:
        return None
    labels = _describe_labels(opened, _declared_keys(others.values(), opened), options)
    node_type, label_name = labels.node_type, node_types.name_in_keys(opened.table)
    if labels.declared.is_linked(label_name):
        nearby = labels.declared.within_two_steps(label_name, node_type)
        others = {name: source for name, source in others.items() if _table_name(source) in nearby}
    elif len(others) > _MAX_TABLES:
        return None

    # The label table's relations are named after their columns alone.
    named = {"": labels.table} if label_input.is_table_file else {}
    for name, source in others.items():
        if table := attempt(open_table, source, "edges", ReadOptions(), label_input):
            named[name] = table
    return labels, dict(zip(named, _type_columns(list(named.values()), labels), strict=True))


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
            if any(typed.types[end] != node_type and _is_unique(typed.table[end]) for end in pair)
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
    relations: Mapping[str, RelationInput], labels: _LabelTable, options: ReadOptions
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


def _refuse_other_keys(typed_tables: Sequence[_TypedTable], labels: _LabelTable) -> None:
    """Refuse to go on if the edges identify the labelled nodes by a key that the labels lack."""
    for typed in typed_tables:
        for position, key in typed.references.items():
            if typed.types.get(position) == _type_by_other_key(labels.node_type, key):
                column = composite_name(key.columns)
                raise KeysError(
                    f"{typed.table.name} refers to the column {quoted(column)} of "
                    f"{quoted(key.table)}, but {labels.table.name} identifies the nodes otherwise.",
                    f"give labels that are identified by {quoted(column)}, for example in a view",
                )


# The tables and their declared keys


def _table_name(source: Input) -> str:
    name_in_database = source.source.table if isinstance(source.source, File) else None
    return name_in_database or node_types.path_stem(source.name)


def _catalogued(source: Input) -> TableSchema | None:
    """Return the schema of a database's table, without opening the table."""
    file = source.source
    if isinstance(file, ServerTable):
        return file.schema
    if not isinstance(file, File) or file.snapshot is None or file.table is None:
        return None
    return read_catalogue(file.snapshot).get(file.table)


def _other_tables(tables: Mapping[str, Input], labels: Input) -> dict[str, Input]:
    """Return the tables that may hold relations, by the name that their relations get."""
    others: dict[str, Input] = {}
    for path, source in tables.items():
        name_in_database = source.source.table if isinstance(source.source, File) else None
        name = name_in_database or node_types.path_stem(path).strip("*-_") or EDGES
        if source is not labels and source.is_table_file and not _BY_PRODUCTS.search(name.lower()):
            others[path if name in others else name] = source
    return others


def _declared_keys(others: Iterable[Input], labels: InputTable) -> DeclaredKeys:
    def schema_of(table: TableProfile) -> TableSchema:
        return TableSchema(table.columns, table.table.keys or Keys())

    schemas = {}
    for source in others:
        if schema := _catalogued(source):
            schemas[_table_name(source)] = schema
        elif table := attempt(open_table, source, "edges", ReadOptions(), labels.input):
            schemas[_table_name(source)] = schema_of(table)
    return DeclaredKeys({node_types.name_in_keys(labels.table): schema_of(labels)} | schemas)


def _describe_labels(
    table: InputTable, declared: DeclaredKeys, options: ReadOptions
) -> _LabelTable:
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
    return _LabelTable(table, node_type, id_column, ids, label_columns, declared, keys)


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
            column in label_columns or table[column].is_distinct(_UNIQUE) for column in positions
        ):
            primary = ()
    return primary or next(iter(referenced), ())


def _with_declared_keys(table: InputTable, labels: _LabelTable) -> _TypedTable:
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
        return _TypedTable(table, labels.id_column, by_position)
    return _TypedTable(table, position(row_key) if row_key else _primary_key(table), by_position)


def _row_key(table: str, labels: _LabelTable) -> Columns:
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
    table_name: str, typed: _TypedTable, pairs: list[tuple[int, int]], labels: _LabelTable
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


def _node_key(typed: _TypedTable, column: int, labels: _LabelTable) -> str | None:
    """Return the key of the label table that a column refers to, unless that is the id."""
    if column not in typed.references or typed.references[column] not in labels.keys:
        return None
    key = composite_name(labels.keys[typed.references[column]])
    is_id = labels.id_column is not None and key == labels.table.columns[labels.id_column]
    return None if is_id else key


# The node type of each column


def _type_columns(tables: Sequence[InputTable], labels: _LabelTable) -> list[_TypedTable]:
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
            unique = (column for column in unused if typed.table[column].is_distinct(_UNIQUE))
            typed.primary_key = next(unique, None)
    return typed_tables


def _drop_unmatched_names(typed_tables: Sequence[_TypedTable], labels: _LabelTable) -> None:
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


def _may_hold_labelled_nodes(typed: _TypedTable, labels: _LabelTable) -> bool:
    return labels.node_type in typed.types.values() or any(
        node_types.may_hold(column.header, labels.node_type)
        and not node_types.links_own_type(column.header)
        for column in typed.table
    )


def _untype_feature_codes(
    typed: _TypedTable, labels: _LabelTable, row_types: Mapping[str, str]
) -> None:
    """In a table of measurements with one row per node, a column of codes is one more feature.

    It stays a link if a key is declared for it, or if a table lists its values.
    """
    table = typed.table
    labelled = [column for column, name in typed.types.items() if name == labels.node_type]
    if len(labelled) != 1 or table.input is labels.table.input:
        return
    has_measurements = any(table[column].has_fractions for column in table.candidates)
    if has_measurements and table[labelled[0]].is_distinct(_UNIQUE):
        known_types = {labels.node_type, *row_types.values()}
        typed.types = {
            column: name
            for column, name in typed.types.items()
            if name in known_types or column in typed.references
        }


def _row_type(typed: _TypedTable) -> str:
    table = typed.table.table
    if table.keys and (table.keys.primary or table.keys.foreign):
        return node_types.type_in_table_name(table)
    return node_types.type_of_rows(table, typed.primary_key)


def _primary_key(table: TableProfile) -> int | None:
    """Return the column that identifies the table's own rows, as orders.order_id does."""
    if (keys := table.table.keys) and (keys.primary_column or keys.foreign):
        return None  # `_row_key` has found no declared key for them
    for position in table.candidates if table.has_header else ():
        is_named = node_types.is_named_as_key(table.columns[position], table.table)
        if is_named and table[position].is_distinct(_UNIQUE):
            return position
    return None


def _assign_types(typed: _TypedTable, labels: _LabelTable, row_types: Mapping[str, str]) -> None:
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
            if node_type and node_type not in (labels.node_type, *row_types.values()):
                typed.is_doubtful |= not is_label_table and _covers_node_ids(column, labels)
        if node_type is not None:
            typed.types[position] = node_type


def _own_type(
    typed: _TypedTable, position: int, labels: _LabelTable, row_types: Mapping[str, str]
) -> str:
    """Return the type of the column that identifies a table's rows."""
    table = typed.table.table
    own = Key(node_types.name_in_keys(table), (table.columns[position],))
    if own in labels.keys:  # the labels refer to this table
        return labels.node_type
    return row_types[node_types.type_in_table_name(table)]


def _referenced_type(key: Key, labels: _LabelTable, row_types: Mapping[str, str]) -> str:
    """Return the type that a foreign key refers to.

    Two keys of one table have different values. Those of the label table are translated into its
    ids, and a second key of any other table gets a type of its own.
    """
    if key in labels.keys:
        return labels.node_type
    name = node_types.singular(key.table)
    node_type, row_key = row_types.get(name, name), _row_key(key.table, labels)
    is_other_key = key.columns and row_key and set(key.columns) != set(row_key)
    return _type_by_other_key(node_type, key) if is_other_key else node_type


def _type_by_other_key(node_type: str, key: Key) -> str:
    return f"{node_type} {composite_name(key.columns)}"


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


def _is_second_id(column: ColumnProfile, node_type: str) -> bool:
    """Return whether a column such as imdbId names each labelled node once more."""
    return _is_unique(column) and not node_types.may_hold(column.header, node_type)


def _is_unique(column: ColumnProfile) -> bool:
    """Return whether the sampled cells that are not blank all differ, or nearly so."""
    return len(set(column.filled_texts)) >= _UNIQUE * len(column.filled_texts)


def _type_of_self_reference(typed: _TypedTable, column: ColumnProfile) -> str | None:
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
    is_contained = count_known(values, own_ids) >= _UNIQUE * len(values)
    return typed.types.get(typed.primary_key) if is_contained else None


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
