"""The attributes of a relation's rows and of its shared nodes, as raw columns.

A column's name is its name in its table, such as `amount`. Users name it as TABLE.COL.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import TypeVar

from msgspec import Struct, structs

from graphaudit.kernels.types import Array
from graphaudit.model.columns import RawColumn


def qualified_name(table: str, column: str) -> str:
    """Return TABLE.COL, which names an attribute in reports and in `--ignore-cols`."""
    return f"{table}.{column}"


class EdgeAttributes(Struct, frozen=True, eq=False):
    """A relation's rows before repeated rows are merged, with each attribute's value in each row.

    `relation.endpoints(keys)` gives the rows' sources and targets. Self-loops are among the rows.
    """

    table: str
    keys: Array  # in the form of the relation's own keys, and in no particular order
    columns: tuple[RawColumn, ...]
    times: Array | None = None  # NaN for a row without a time

    def take(self, rows: Array) -> EdgeAttributes:
        """Return the attributes of these rows."""
        return structs.replace(
            self,
            keys=self.keys[rows],
            columns=tuple(column.take(rows) for column in self.columns),
            times=None if self.times is None else self.times[rows],
        )


class SharedAttributes(Struct, frozen=True, eq=False):
    """The columns of the shared nodes' own table, with a value for each of `shared_ids`.

    A shared node that the table does not list has missing values.
    """

    table: str
    columns: tuple[RawColumn, ...]

    def take(self, shared_nodes: Array) -> SharedAttributes:
        """Return the attributes of these shared nodes."""
        columns = tuple(column.take(shared_nodes) for column in self.columns)
        return structs.replace(self, columns=columns)


Attributes = TypeVar("Attributes", EdgeAttributes, SharedAttributes)


def without_columns(attributes: Attributes | None, names: Collection[str]) -> Attributes | None:
    """Return the attributes without those named as TABLE.COL, or None if none remains."""
    if attributes is None:
        return None
    kept = tuple(
        column
        for column in attributes.columns
        if qualified_name(attributes.table, column.name) not in names
    )
    return structs.replace(attributes, columns=kept) if kept else None
