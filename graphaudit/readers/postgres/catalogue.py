"""The tables, columns and keys that PostgreSQL's catalogue describes."""

from typing import Any

from msgspec import Struct

from graphaudit.model.keys import ForeignKey, Keys, TableSchema
from graphaudit.readers.postgres.snapshot import ServerSnapshot

DEFAULT_SCHEMA = "public"

# Tables, partitioned tables, views, materialised views and foreign tables. A part is a partition,
# or a child table that adds no column. Its rows are also read through its parent.
_RELATIONS = """
    SELECT c.oid::int8 AS oid, n.nspname::text AS schema, c.relname::text AS name,
        has_schema_privilege(n.oid, 'USAGE')
            AND has_any_column_privilege(c.oid, 'SELECT') AS is_readable,
        c.relkind IN ('r', 'p', 'm') AND NOT c.relrowsecurity AS has_fixed_order,
        (SELECT min(parent.oid::int8) FROM pg_inherits
            JOIN pg_class AS parent ON parent.oid = inhparent
            WHERE inhrelid = c.oid AND (c.relispartition OR NOT EXISTS (
                SELECT FROM pg_attribute
                WHERE attrelid = c.oid AND attnum > 0 AND attinhcount = 0 AND NOT attisdropped))
        ) AS parent,
        EXISTS (SELECT FROM pg_depend
            WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'
        ) AS is_of_extension
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
        AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'"""
_CONSTRAINTS = """
    SELECT conrelid::int8 AS child, confrelid::int8 AS parent, contype = 'p' AS is_primary,
        ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY AS key(number, position)
            JOIN pg_attribute ON attrelid = conrelid AND attnum = number ORDER BY position
        ) AS columns,
        ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY AS key(number, position)
            JOIN pg_attribute ON attrelid = confrelid AND attnum = number ORDER BY position
        ) AS parent_columns
    FROM pg_constraint WHERE contype IN ('p', 'f') ORDER BY conkey, conname"""
_COLUMN_NAMES = """
    SELECT attrelid::int8 AS oid, array_agg(attname::text ORDER BY attnum) AS names
    FROM pg_attribute JOIN pg_class AS c ON c.oid = attrelid
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND attnum > 0 AND NOT attisdropped
        AND has_column_privilege(attrelid, attnum, 'SELECT')
    GROUP BY attrelid"""
# Each step replaces a domain by its base type, or an array by the type of its elements.
_COLUMNS = """
    WITH RECURSIVE resolved(number, name, type, modifier, is_array, depth) AS (
        SELECT attnum, attname::text, atttypid, atttypmod, false, 0 FROM pg_attribute
        WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped
            AND has_column_privilege(attrelid, attnum, 'SELECT')
        UNION ALL
        SELECT number, name, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
            greatest(modifier, typtypmod), is_array OR typtype <> 'd', depth + 1
        FROM resolved JOIN pg_type ON pg_type.oid = type
        WHERE typtype = 'd' OR (typcategory = 'A' AND typelem <> 0)
    )
    SELECT DISTINCT ON (number) name, typname::text AS type_name, modifier, is_array
    FROM resolved JOIN pg_type ON pg_type.oid = type ORDER BY number, depth DESC"""


class Relation(Struct, frozen=True):
    """A table or a view."""

    oid: int
    schema: str
    name: str
    is_readable: bool
    has_fixed_order: bool  # a scan returns its rows in storage order, whichever columns it reads
    parent: int | None  # the table of which this is a partition
    is_of_extension: bool  # such as PostGIS's spatial_ref_sys


class Attribute(Struct, frozen=True):
    """A column, with its base type."""

    name: str
    type_name: str  # of the elements, for an array
    modifier: int  # encodes a numeric's precision and scale; -1 if there is none
    is_array: bool


class Catalogue:
    """A database's relations, by the names that users see: `users`, or `sales.orders`."""

    def __init__(self, snapshot: ServerSnapshot) -> None:
        self.snapshot = snapshot
        self._by_oid = {row["oid"]: Relation(**row) for row in self._rows(_RELATIONS)}
        qualified = {f"{table.schema}.{table.name}" for table in self._by_oid.values()}
        self._names = {
            oid: table.name
            if table.schema == DEFAULT_SCHEMA and table.name not in qualified
            else f"{table.schema}.{table.name}"
            for oid, table in self._by_oid.items()
        }
        self.relations = {name: self._by_oid[oid] for oid, name in self._names.items()}
        self._column_names = {row["oid"]: tuple(row["names"]) for row in self._rows(_COLUMN_NAMES)}
        self._primary_keys: dict[int, tuple[str, ...]] = {}
        self._foreign_keys: dict[int, list[ForeignKey]] = {}
        for row in self._rows(_CONSTRAINTS):
            self._add_constraint(row)

    def _rows(self, query: str) -> list[dict[str, Any]]:
        return self.snapshot.fetch(self.snapshot.name, query).to_pylist()

    def _add_constraint(self, row: dict[str, Any]) -> None:
        """Record a key. The foreign key of a partition counts for the whole table too."""
        child, columns = row["child"], tuple(row["columns"])
        if row["is_primary"]:
            self._primary_keys[child] = columns
        elif child in self._by_oid and row["parent"] in self._by_oid:
            parent = self._names[self._whole_table(row["parent"])]
            key = ForeignKey(columns, parent, tuple(row["parent_columns"]))
            for oid in {child, self._whole_table(child)}:
                if key not in (keys := self._foreign_keys.setdefault(oid, [])):
                    keys.append(key)

    def _whole_table(self, oid: int) -> int:
        """Return the outermost readable table that includes this one's rows."""
        whole, table = oid, self._by_oid[oid]
        while table.parent is not None:
            table = self._by_oid[table.parent]
            whole = table.oid if table.is_readable else whole
        return whole

    def data_tables(self) -> list[str]:
        """Return the names of the user's own tables and views, without partitions."""
        return sorted(
            name
            for name, table in self.relations.items()
            if self._whole_table(table.oid) == table.oid and not table.is_of_extension
        )

    def columns(self, table: Relation) -> list[Attribute]:
        """Return the columns that the user may read."""
        return [Attribute(**row) for row in self._rows(_COLUMNS.format(oid=table.oid))]

    def schema(self, name: str) -> TableSchema:
        """Return a table's readable columns and its keys, without a further query."""
        table = self.relations[name]
        columns = self._column_names.get(table.oid, ())
        return TableSchema(columns, self.keys(table, set(columns)))

    def keys(self, table: Relation, readable: set[str]) -> Keys:
        """Return the keys that lie within the readable columns."""
        primary = self._primary_keys.get(table.oid, ())
        foreign = self._foreign_keys.get(table.oid, ())
        return Keys(
            primary if readable.issuperset(primary) else (),
            tuple(key for key in foreign if readable.issuperset(key.columns)),
        )
