"""The graph of tables that declared foreign keys form. Nothing here reads a row."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from graphaudit.infer import node_types
from graphaudit.model import names
from graphaudit.model.keys import Keys, TableSchema

Columns = tuple[str, ...]

_EDGE_TABLES = ("edge", "edges", "edgelist", "link", "links")


class Key(NamedTuple):
    """The columns that identify a table's rows. There are none if the table does not say."""

    table: str
    columns: Columns


class DeclaredKeys:
    """The foreign keys among some tables, which are named as `ForeignKey.parent` names them."""

    def __init__(self, schemas: Mapping[str, TableSchema]) -> None:
        self._schemas = schemas
        self.table_types = set(map(node_types.singular, schemas))
        self._referenced: dict[str, dict[Columns, None]] = {}  # in the order of declaration
        for schema in schemas.values():
            for foreign in schema.keys.foreign:
                columns = foreign.parent_columns or self.keys(foreign.parent).primary
                ordered = self._in_key_order(foreign.parent, columns)
                self._referenced.setdefault(foreign.parent, {})[ordered] = None

    def keys(self, table: str) -> Keys:
        return self._schemas[table].keys if table in self._schemas else Keys()

    def is_linked(self, table: str) -> bool:
        """Return whether a foreign key leads to or from the table."""
        return table in self._referenced or bool(self.keys(table).foreign)

    def referenced(self, table: str) -> list[Columns]:
        """Return the table's keys that foreign keys refer to."""
        return [columns for columns in self._referenced.get(table, ()) if columns]

    def references(self, table: str) -> dict[Columns, Key]:
        """Return what each of the table's foreign keys identifies, by its columns."""
        return dict(self.resolve(table, foreign.columns) for foreign in self.keys(table).foreign)

    def resolve(self, table: str, columns: Columns) -> tuple[Columns, Key]:
        """Return the key that some columns stand for, after them in the order of that key.

        A key may itself be a foreign key, as where employees.id refers to persons.id.
        """
        own = {column: column for column in columns}  # by the column that it refers to
        visited = set()
        while (table, frozenset(own)) not in visited:
            visited.add((table, frozenset(own)))
            matches = (key for key in self.keys(table).foreign if set(key.columns) == set(own))
            if (foreign := next(matches, None)) is None:
                break
            table, ordered = foreign.parent, tuple(own[column] for column in foreign.columns)
            parent_columns = foreign.parent_columns or self.keys(table).primary
            if len(parent_columns) != len(ordered):  # the parent is absent, or has no such key
                return ordered, Key(table, ())
            own = dict(zip(parent_columns, ordered, strict=True))
        key = self._in_key_order(table, own)
        return tuple(own[column] for column in key), Key(table, key)

    def _in_key_order(self, table: str, columns: Collection[str]) -> Columns:
        """Give a key's columns one order, however each foreign key lists them."""
        primary = self.keys(table).primary
        return primary if set(primary) == set(columns) else tuple(sorted(columns))

    def within_two_steps(self, label_table: str, node_type: str) -> set[str]:
        """Return the tables that may hold a relation or a chain of two from the labelled nodes."""
        mentions = {table: self._types_in(table, node_type) for table in self._schemas}
        reached = {node_type, node_types.singular(label_table)}
        adjacent = reached.union(*(types for types in mentions.values() if types & reached))
        return {table for table, types in mentions.items() if types & adjacent}

    def _types_in(self, table: str, node_type: str) -> set[str]:
        """Return the node types that a table's name, keys and column names point to."""
        schema = self._schemas[table]
        tables = [table, *(key.table for key in self.references(table).values())]
        types = set(map(node_types.singular, tables))
        declared = {column for key in schema.keys.foreign for column in key.columns}
        undeclared = [column for column in schema.columns if column not in declared]
        for column in undeclared:
            named = node_types.type_in_name(column)
            is_own_key = column == schema.keys.primary_column
            if named.endswith(node_type):
                types.add(node_type)
            elif named in self.table_types or (node_types.is_id_name(column) and not is_own_key):
                types.add(named)
        is_edge_list = names.key(table) in _EDGE_TABLES or _has_endpoint_names(undeclared)
        return types | {node_type} if is_edge_list else types


def _has_endpoint_names(columns: Sequence[str]) -> bool:
    """Return whether two columns are named like payer and payee, or u and v."""
    keys = set(map(names.key, columns))
    roles = (node_types.role_in_name(column) or "" for column in columns)
    has_roles = sum(len(role) > 1 for role in roles) >= 2  # other single letters say too little
    return has_roles or any(map(keys.issuperset, names.EDGE_PAIRS))
