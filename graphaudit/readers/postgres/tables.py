"""Locate the tables of a PostgreSQL database, and read them in batches."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import IO, Any

from graphaudit.errors import InputError, listed, quoted, suggestion
from graphaudit.kernels import arrays
from graphaudit.model.table import SAMPLE_ROWS, Batch, Parts, Table, gather_parts, row_locator
from graphaudit.readers import connections
from graphaudit.readers.databases import ServerTable, quote_identifier
from graphaudit.readers.files import File, Folder
from graphaudit.readers.postgres import column_types
from graphaudit.readers.postgres.catalogue import Attribute, Catalogue
from graphaudit.readers.postgres.column_types import Selection
from graphaudit.readers.postgres.snapshot import ServerSnapshot

# The rows of a read's first, short query. They are enough for inference, which then stops reading.
HEAD_ROWS = 1 << 14
_COMPARED_ROWS = 20  # leading rows compared between reads, to detect a non-deterministic view
_PRIVILEGE_HINT = "ask for USAGE on the schema and SELECT on the table"


def locate(url: str) -> File | Folder:
    """Return the database of a URL without a password, or the one table that follows its #."""
    server, is_one_table, wanted = url.partition("#")
    catalogue = Catalogue(connections.shared_snapshot(server, partial(ServerSnapshot, server)))
    if is_one_table:
        return _as_file(catalogue, _find_table(catalogue, wanted.replace("%40", "@")))
    tables = catalogue.data_tables()
    denied = [name for name in tables if not catalogue.relations[name].is_readable]
    if not tables:
        raise InputError(f"{server} holds no tables.", "check the database's name")
    if denied == tables:
        raise InputError(f"{server} has no table that this user may read.", _PRIVILEGE_HINT)
    # In a Folder's keys, a slash would make a subfolder.
    readable = (name for name in tables if catalogue.relations[name].is_readable)
    files: dict[str, File] = {
        name.replace("/", "%2F"): _as_file(catalogue, name) for name in readable
    }
    return Folder(server, files, tuple(denied))


def _find_table(catalogue: Catalogue, wanted: str) -> str:
    """Return a table's name. Its schema and letter case may be left out if that is unambiguous."""
    server, relations = catalogue.snapshot.name, catalogue.relations
    spellings = {
        name: (f"{table.schema}.{table.name}", table.name) for name, table in relations.items()
    }
    matches = (
        [name for name in relations if name == wanted]
        or [name for name in relations if wanted in spellings[name]]
        or [name for name in relations if wanted.casefold() in map(str.casefold, spellings[name])]
    )
    if len(matches) > 1:
        raise InputError(
            f"{server} has several tables named {quoted(wanted)}: {listed(sorted(matches))}.",
            f"name one of those, as in {server}#{min(matches)}",
        )
    if not matches:
        tables = catalogue.data_tables()
        raise InputError(
            f"{server} has no table {quoted(wanted)}; it has {listed(tables, 50) or 'none'}.",
            suggestion(wanted, tables, f"name one of those, as in {server}#schema.table"),
        )
    if not relations[matches[0]].is_readable:
        raise InputError(f"This user may not read {server}#{matches[0]}.", _PRIVILEGE_HINT)
    return matches[0]


def _as_file(catalogue: Catalogue, table: str) -> ServerTable:
    name = f"{catalogue.snapshot.name}#{table.replace('@', '%40')}"

    def refuse_bytes() -> IO[bytes]:
        raise InputError(f"{name} is a table, and a file is needed here.", "give a file's path")

    def open_table() -> Table:
        return _TableReader(name, table, catalogue).table()

    # The size is unknown, and a size of 0 would mark an empty file.
    return ServerTable(
        name, 1, refuse_bytes, table=table, open_table=open_table, schema=catalogue.schema(table)
    )


class _TableReader:
    """Reads columns of one table or view, with the rows in the same order each time."""

    def __init__(self, name: str, table: str, catalogue: Catalogue) -> None:
        self._name, self._table, self._snapshot = name, table, catalogue.snapshot
        self._relation = relation = catalogue.relations[table]
        columns = catalogue.columns(relation)
        if not columns:
            raise InputError(f"{name} has no columns.", "name another table").about(name)
        self._names = tuple(column.name for column in columns)
        self._selections = list(map(column_types.select, columns))
        self._columns = columns
        self._keys = catalogue.keys(relation, set(self._names))
        self._leading_rows: dict[str, str] = {}  # by SQL expression
        self._source = ".".join(map(quote_identifier, (relation.schema, relation.name)))
        self._rows = self._estimate_rows()

    def table(self) -> Table:
        sample = cache(self._sample)
        return Table(
            name=self._name,
            name_in_database=self._table,
            columns=self._names,
            parts=self._parts,
            stored_columns=self._stored_columns,
            sample=lambda position: arrays.python_values(sample()[position]),
            rows=self._rows,
            keys=self._keys,
        )

    def _estimate_rows(self) -> int:
        """Count the rows of a small table, and take the planner's estimate for a large one."""
        head = f"SELECT FROM {self._source} LIMIT {HEAD_ROWS}"
        rows = self._fetch(f"SELECT count(*) FROM ({head}) AS head")[0][0].as_py()
        if rows < HEAD_ROWS:
            return rows
        plan = self._fetch(f"EXPLAIN SELECT FROM {self._source}")[0][0].as_py()
        return max(rows, int(re.findall(r" rows=(\d+)", plan)[-1]))

    def _fetch(self, query: str) -> Any:
        return self._snapshot.fetch(self._name, query)

    def _query(self, wanted: Sequence[Selection]) -> str:
        selected = ", ".join(selection.expression for selection in wanted)
        if self._relation.has_fixed_order:
            return f"SELECT {selected} FROM {self._source}"
        # A materialised CTE has one plan, whichever of its columns and rows are asked for.
        whole = f"SELECT {', '.join(map(quote_identifier, self._names))} FROM {self._source}"
        return f"WITH whole AS MATERIALIZED ({whole}) SELECT {selected} FROM whole"

    def _head(self, wanted: Sequence[Selection], rows: int) -> list[Any]:
        """Return the first rows as the driver gives them, and check that they have not changed."""
        head = self._fetch(f"{self._query(wanted)} LIMIT {rows}")
        columns = list(map(arrays.contiguous, head.columns))
        for selection, column in zip(wanted, columns, strict=True):
            leading = column[:_COMPARED_ROWS].to_string(window=_COMPARED_ROWS)
            if self._leading_rows.setdefault(selection.expression, leading) != leading:
                raise InputError(
                    f"{self._name} gives different rows each time it is read.",
                    "save the view as a table or a materialised view",
                ).about(self._name)
        return columns

    def _batches(self, wanted: Sequence[Selection]) -> Iterator[list[Any]]:
        """Yield the driver's columns. The rest is only asked for once the head has been used."""
        yield (head := self._head(wanted, HEAD_ROWS))
        if len(head[0]) == HEAD_ROWS:
            rest = f"{self._query(wanted)} OFFSET {HEAD_ROWS}"
            for batch in self._snapshot.stream(self._name, rest):
                yield batch.columns

    def _sample(self) -> list[Any]:
        return _convert(self._selections, self._head(self._selections, SAMPLE_ROWS))

    def _parts(self, positions: Sequence[int]) -> Parts:
        wanted = [self._selections[position] for position in positions]

        def batch(columns: list[Any], offset: int) -> Batch:
            converted = list(map(arrays.plain, _convert(wanted, columns)))
            return Batch(converted, row_locator(self._name, offset))

        offset = 0
        for columns in self._batches(wanted):
            if len(columns[0]):
                yield partial(batch, columns, offset)
            offset += len(columns[0])

    def _select_exactly(self, column: Attribute) -> Selection:
        if column.is_array:
            is_nested = f"array_ndims({quote_identifier(column.name)}) > 1"
            query = f"SELECT EXISTS (SELECT FROM {self._source} WHERE {is_nested})"
            if self._fetch(query)[0][0].as_py():
                return column_types.select_array_literal(column)
        return column_types.select_exactly(column)

    def _stored_columns(self, positions: Sequence[int]) -> list[Any]:
        """Convert each column as a whole, since the type of a numeric depends on its values."""
        import pyarrow as pa

        wanted = [self._select_exactly(self._columns[position]) for position in positions]
        where = row_locator(self._name)
        parts = (partial(Batch, columns, where) for columns in self._batches(wanted))
        batches = gather_parts(self._name, self._rows, parts, copies=1)
        return _convert(wanted, list(map(pa.chunked_array, zip(*batches, strict=True))))


def _convert(selections: Sequence[Selection], columns: list[Any]) -> list[Any]:
    pairs = zip(selections, columns, strict=True)
    return [selection.convert(column) for selection, column in pairs]
