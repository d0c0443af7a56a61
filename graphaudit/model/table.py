"""A table of any format, whose columns are read in batches and only on demand."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from msgspec import Struct

from graphaudit import budget
from graphaudit.errors import InputError, listed, quoted
from graphaudit.kernels import arrays, cells, parallel
from graphaudit.kernels.types import Array, Arrow, Column
from graphaudit.model.keys import Keys

SAMPLE_ROWS = 1000

RowLocator = Callable[[int], str]  # locates a batch's row for a message, as in "edges.csv, line 12"


def row_locator(name: str, offset: int = 0) -> RowLocator:
    """Return a `RowLocator` that numbers rows from 1, for a batch that starts at row `offset`."""
    return lambda row: f"{name}, row {offset + row + 1}"


class Batch(Struct, frozen=True, eq=False):
    """Some consecutive rows of the requested columns."""

    columns: list[Column]
    where: RowLocator
    lacks_final_newline: bool = False  # the last line has no newline, so the file may be truncated
    dropped: Mapping[str, int] = {}  # the number of rows that filters removed, by reason


Part = Callable[[], Batch]  # reads one batch; several parts may be read in parallel
Parts = Iterator[Part]
ReadParts = Callable[[Sequence[int]], Parts]  # takes column positions
StoredColumns = Callable[[Sequence[int]], list[Arrow]]  # reads the chosen columns whole


class Scan(Struct, frozen=True):
    """Columns that a SQL engine can read directly from their source."""

    table: Any  # a list of parquet paths, or a Spark DataFrame
    columns: Mapping[str, str]  # role to column name
    types: Mapping[str, str]  # role to Arrow type

    @property
    def is_on_spark(self) -> bool:
        return not isinstance(self.table, list)


class RowFilter(Struct, frozen=True, eq=False):
    """The record of a filter that removed rows from `table`."""

    table: "Table"
    by: Sequence[int]
    keep: Callable[[list[Column]], Array]  # maps the columns `by` to a mask of the kept rows
    rule: str | None  # as the ledger of `fix` names it; None if another table has those rows


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    """Named columns and the functions that read them. Columns are addressed by position."""

    name: str
    columns: tuple[str, ...]  # "1", "2", ... where there is no header
    parts: ReadParts  # given column positions, yields a function that reads each batch
    stored_columns: StoredColumns  # call it through `stored`, which defines its result
    sample: Callable[[int], list[Any]]  # the first values of a column
    rows: int  # exact where the format records it, otherwise an estimate
    name_in_database: str | None = None  # `name` is for messages, and has the file's path too
    has_header: bool = True
    delimiter: str | None = None  # of a text table, whose values have no types
    partitions: int = 0  # how many of the last columns come from folder names
    derived: int = 0  # how many of the last columns are computed from the others
    time_sources: tuple[tuple[int, int], ...] = ()  # each derived column of times, and its source
    keys: Keys | None = None
    starts_with_index: bool = False  # a pandas frame's index is the first column
    is_unordered: bool = False  # as a Delta or Iceberg table of several files is
    notes: tuple[str, ...] = ()
    filters: tuple[RowFilter, ...] = ()  # in the order in which they apply
    native: Any = None  # parquet paths or a Spark DataFrame, for the SQL engines
    native_types: tuple[str, ...] = ()  # the Arrow types of the leading columns of `native`

    @classmethod
    def of(cls, name: str, columns: Mapping[str, Column]) -> "Table":
        """Build a table from columns that are already in memory."""
        rows = len(next(iter(columns.values())))
        return cls.lazy(name, rows, {key: partial(columns.__getitem__, key) for key in columns})

    @classmethod
    def lazy(cls, name: str, rows: int, columns: Mapping[str, Callable[[], Column]]) -> "Table":
        """Build a table from functions that each load a whole column, on its first use."""
        names = tuple(columns)

        @cache
        def load(position: int) -> Column:
            if len(column := columns[names[position]]()) != rows:
                raise InputError(
                    f"{name} has {rows:,} rows, but {quoted(names[position])} has {len(column):,}.",
                    "give one value for each row",
                )
            return column

        def parts(wanted: Sequence[int]) -> Parts:
            loaded = list(map(load, wanted))
            for block in parallel.blocks(rows) or [slice(0, 0)]:
                where = row_locator(name, block.start)
                yield partial(Batch, [column[block] for column in loaded], where)

        return cls(
            name=name,
            columns=names,
            parts=parts,
            stored_columns=lambda wanted: [cells.as_arrow(load(column)) for column in wanted],
            sample=lambda position: _sample_values(load(position)),
            rows=rows,
        )

    @property
    def is_on_spark(self) -> bool:
        return self.native is not None and not isinstance(self.native, list)

    @property
    def unfiltered(self) -> "Table":
        """The table with all of its stored rows, before any of its `filters`."""
        return self.filters[0].table if self.filters else self

    def require_row_order(self) -> None:
        """Refuse to match rows to nodes by position if the table defines no order."""
        if self.is_unordered:
            raise InputError(
                f"The rows of {self.name} have no defined order, so they cannot be matched by row.",
                "give every table of nodes, features, splits or predictions an id column",
            )

    def read(self, position: int) -> Column:
        """Read one whole column."""
        batches = self.gather([position], copies=2)
        return arrays.concatenate([arrays.plain(piece) for (piece,) in batches])

    def batches(self, wanted: Sequence[int]) -> Iterator[Column]:
        """Yield the wanted columns of each batch in turn, so that a search can stop early."""
        return (column for part in self.parts(wanted) for column in part().columns)

    def stored(self, positions: Sequence[int]) -> Arrow:
        """Return a `pyarrow.Table` of these columns, with the cells exactly as they are stored.

        The rows are those of `parts`, in the same order, and the names are those of `columns`.
        Nothing is parsed, stripped or normalised.

        - Parquet, Arrow and in-memory tables keep their own types. A column that comes from the
          names of Hive folders is text, and null where the folder says so.
        - DuckDB columns have the types of its lossless Arrow export: HUGEINT, UHUGEINT, TIMETZ,
          BIT and BIGNUM are `arrow.opaque` extension types, which DuckDB reads back exactly.
          An infinite date or timestamp is the largest integer of its type, or the negative of it.
        - A PostgreSQL citext is `arrow.opaque` text, as is a numeric that no decimal type holds.
        - SQLite columns are int64, float64, large_string or large_binary, by the storage class
          of their cells, or of the null type if all are NULL. A column with several classes is a
          dense union (test it with `pyarrow.types.is_union`) whose members are named "integer",
          "real", "text", "blob" and "undecodable text". The last holds the bytes of text that is
          not UTF-8, and always makes the column a union.
        - Text tables are large_string, without the quotes but with any spaces and line breaks.
          An empty cell is "", and a cell that a short row lacks is null.
        - If the parts of a folder differ only in a column's width, as int32 and int64 do, it has
          the wider type. If they differ otherwise, it is a dense union of their types.
        - A table that leaves out rows or rewrites ids gives the original cells of the rows that
          stay. A derived column, which is not stored anywhere, has its computed values.
        """
        import pyarrow as pa

        columns = self.stored_columns(positions) if positions else []
        return pa.table(columns, names=[self.columns[position] for position in positions])

    def gather(self, wanted: Sequence[int], *, copies: float) -> list[list[Column]]:
        """Return the wanted columns of every batch.

        Raise `OverLimit` unless `copies` times their estimated size fits in memory.
        """
        return gather_parts(self.name, self.rows, self.parts(wanted), copies=copies)

    def column_name(self, position: int) -> str:
        """Return a column's name for reports and messages."""
        name = self.columns[position]
        return (name or "(index)") if self.has_header else f"column {name}"

    def scan(self, roles: Mapping[str, int]) -> Scan | None:
        """Return a Scan of the columns at these positions, or None if SQL cannot read them."""
        if self.native is None or max(roles.values()) >= len(self.native_types):
            return None
        return Scan(
            self.native,
            {role: self.columns[position] for role, position in roles.items()},
            {role: self.native_types[position] for role, position in roles.items()},
        )


def _sample_values(column: Column) -> list[Any]:
    first = column[:SAMPLE_ROWS]
    return list(first.tolist()) if arrays.is_numpy(first) else arrays.python_values(first)


def sample_column(parts: ReadParts, position: int) -> list[Any]:
    """Implement `Table.sample` with the first part that has rows."""
    columns = (part().columns[0] for part in parts([position]))
    return next((_sample_values(column) for column in columns if len(column)), [])


def gather_parts(name: str, rows: int, parts: Parts, *, copies: float) -> list[list[Column]]:
    """Read every part in parallel, after estimating the total memory from the first rows."""
    batches, is_claimed = [], False
    for columns in parallel.ordered_map(lambda part: part().columns, parts):
        if not is_claimed and (batch_rows := len(columns[0])):
            size = sum(column.nbytes for column in columns) * rows / batch_rows
            budget.claim(copies * size, f"Reading {name}")
            is_claimed = True
        batches.append(columns)
    return batches


def stored_reader(name: str, rows: int, parts: ReadParts) -> StoredColumns:
    """Implement `Table.stored_columns` for a reader whose `parts` give the stored cells."""

    def stored_columns(wanted: Sequence[int]) -> list[Arrow]:
        batches = gather_parts(name, rows, parts(wanted), copies=1)
        return [
            cells.concatenate_cells([cells.as_arrow(batch[index]) for batch in batches])
            for index in range(len(wanted))
        ]

    return stored_columns


def positions_in_part(name: str, columns: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Return the positions of the wanted columns in one file of a multi-file table."""
    for column in wanted:
        if columns.count(column) != 1:
            raise InputError(
                f"{name} has {columns.count(column) or 'no'} columns named {quoted(column)}; "
                f"its columns are {listed(columns)}.",
                "every part needs the same column names, each once",
            )
    return [columns.index(column) for column in wanted]
