"""A table of any format: named columns, read in parts and only when they are wanted."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from msgspec import Struct

from graphaudit import budget
from graphaudit.errors import InputError, listed, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.types import Array, Column

SAMPLE_ROWS = 1000

Where = Callable[[int], str]  # a row of a batch to words such as "edges.csv, line 12"


def row_of(name: str, offset: int = 0) -> Where:
    return lambda row: f"{name}, row {offset + row + 1}"


class Batch(Struct, frozen=True, eq=False):
    columns: list[Column]
    where: Where
    unended: bool = False  # the file stops right after the last cell, without a line end


Part = Callable[[], Batch]  # threads may call several at once
Parts = Iterator[Part]


class Scan(Struct, frozen=True):
    """Columns that a SQL engine can read for itself."""

    table: Any  # a list of parquet paths, or a Spark DataFrame
    columns: Mapping[str, str]  # role to column name
    types: Mapping[str, str]  # role to Arrow type

    @property
    def is_on_spark(self) -> bool:
        return not isinstance(self.table, list)


class Keys(Struct, frozen=True):
    """What a database, or RelBench's parquet metadata, declares."""

    primary: str | None
    foreign: Mapping[str, tuple[str, str | None]]  # by column: the table, and its column if stated


class RowFilter(Struct, frozen=True, eq=False):
    """A step that left out some rows of `table`."""

    table: "Table"
    by: Sequence[int]
    keep: Callable[[list[Column]], Array]  # gets the columns `by`, and says which rows stay
    rule: str | None  # as the ledger of `fix` names it; None if another table has those rows


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    name: str
    columns: tuple[str, ...]  # "1", "2", ... where there is no header
    parts: Callable[[Sequence[int]], Parts]  # reads the chosen columns
    sample: Callable[[int], list[Any]]  # the first values of a column
    rows: int  # exact where the format records it, otherwise an estimate
    has_header: bool = True
    delimiter: str | None = None  # of a text table, whose values have no types
    partitions: int = 0  # how many of the last columns come from folder names
    derived: int = 0  # how many of the last columns are made from the others
    keys: Keys | None = None
    leads_with_index: bool = False  # a pandas frame's index stands before its own columns
    notes: tuple[str, ...] = ()
    filters: tuple[RowFilter, ...] = ()  # in the order in which they apply
    native: Any = None  # parquet paths or a Spark DataFrame, for the SQL engines
    native_types: tuple[str, ...] = ()  # the Arrow types of the leading columns that it holds

    @classmethod
    def of(cls, name: str, columns: Mapping[str, Column]) -> "Table":
        """Columns that are already in memory."""
        rows = len(next(iter(columns.values())))
        return cls.lazy(
            name, rows, {title: partial(columns.__getitem__, title) for title in columns}
        )

    @classmethod
    def lazy(cls, name: str, rows: int, columns: Mapping[str, Callable[[], Column]]) -> "Table":
        """Columns that are each loaded whole, when they are first wanted."""
        titles = tuple(columns)

        @cache
        def load(at: int) -> Column:
            if len(column := columns[titles[at]]()) != rows:
                raise InputError(
                    f"{name} has {rows:,} rows, but {quoted(titles[at])} has {len(column):,}.",
                    "give one value for each row",
                )
            return column

        def parts(wanted: Sequence[int]) -> Parts:
            whole = list(map(load, wanted))
            for block in parallel.blocks(rows) or [slice(0, 0)]:
                yield partial(Batch, [one[block] for one in whole], row_of(name, block.start))

        return cls(
            name=name,
            columns=titles,
            parts=parts,
            sample=lambda at: load(at)[:SAMPLE_ROWS].tolist(),
            rows=rows,
        )

    @property
    def is_on_spark(self) -> bool:
        return self.native is not None and not isinstance(self.native, list)

    def read(self, at: int) -> Column:
        """One whole column."""
        return arrays.concatenate([arrays.plain(piece) for (piece,) in self.gather([at], copies=2)])

    def gather(self, wanted: Sequence[int], *, copies: float) -> list[list[Column]]:
        """The columns of every part, if there is room for so many copies of them."""
        found, is_claimed = [], False
        for columns in parallel.ordered_map(lambda part: part().columns, self.parts(wanted)):
            if not is_claimed and (rows := len(columns[0])):
                size = sum(column.nbytes for column in columns) * self.rows / rows
                budget.claim(copies * size, f"Reading {self.name}")
                is_claimed = True
            found.append(columns)
        return found

    def title(self, at: int) -> str:
        """A column as a report names it."""
        return (self.columns[at] or "(index)") if self.has_header else f"column {self.columns[at]}"

    def scan(self, roles: Mapping[str, int]) -> Scan | None:
        if self.native is None or max(roles.values()) >= len(self.native_types):
            return None
        return Scan(
            self.native,
            {role: self.columns[at] for role, at in roles.items()},
            {role: self.native_types[at] for role, at in roles.items()},
        )


def positions_in_part(name: str, columns: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Where one part of a table keeps the wanted columns."""
    for column in wanted:
        if columns.count(column) != 1:
            raise InputError(
                f"{name} has {columns.count(column) or 'no'} columns named {quoted(column)}; "
                f"its columns are {listed(columns)}.",
                "every part needs the same column names, each once",
            )
    return [columns.index(column) for column in wanted]
