"""A table of any format, as the column chooser sees it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from graphaudit.errors import InputError, listed, quoted
from graphaudit.kernels.types import Column
from graphaudit.model.raw import Where

SAMPLE_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Batch:
    columns: list[Column]
    where: Where
    unended: bool = False  # the file stops right after the last cell, without a line end


Parts = Iterator[Callable[[], Batch]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    name: str
    columns: tuple[str, ...]  # "1", "2", ... where there is no header
    parts: Callable[[Sequence[int]], Parts]  # reads the chosen columns
    sample: Callable[[int], list[Any]]  # the first values of a column
    rows: int
    has_header: bool = True
    delimiter: str | None = None  # of a text table
    partitions: int = 0  # how many of the last columns come from folder names
    notes: tuple[str, ...] = ()
    native: Any = None  # parquet paths or a Spark DataFrame, for the SQL engines
    native_types: tuple[str, ...] = ()  # the Arrow types of the leading columns that it holds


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
