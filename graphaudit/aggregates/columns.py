"""The result of an aggregation: a table of numbers, and a record that describes each column."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array

Direction = Literal["out", "in"] | None  # None ignores the edges' direction
Statistic = Literal["count", "share", "sum", "mean", "max", "min", "spread"]
Group = Literal[
    "structure",
    "neighbour_features",
    "neighbour_labels",
    "edge_attributes",
    "shared_attributes",
]

# In a name, this word tells a neighbour's `age` from that of an edge or of a shared node.
_GROUP_WORDS = {
    "neighbour_features": "neighbour",
    "shared_attributes": "own",
}


class Column(Struct, frozen=True, kw_only=True):
    """What one column holds. The statistic `spread` is the maximum minus the minimum."""

    group: Group
    relation: str | None  # None for the one relation of a plain graph
    direction: Direction = None
    hops: int = 1  # the path to a shared node and on to its other members counts as one
    source: str  # the user's column, or a word such as "label" or "neighbours"
    category: str | None = None  # the category or class that a count or share refers to
    statistic: Statistic
    weight: str | None = None  # the edge attribute by which a share or mean is weighted

    @property
    def name(self) -> str:
        """A readable name, such as `transfers_out_amount_max`."""
        parts = (
            self.relation,
            self.direction,
            f"{self.hops}hop" if self.hops > 1 else None,
            _GROUP_WORDS.get(self.group),
            self.source,
            self.category,
            self.statistic,
            None if self.weight is None else f"by_{self.weight}",
        )
        return "_".join(part for part in parts if part)


class AggregateTable(Struct, frozen=True, eq=False):
    """Columns of 32-bit floats, with NaN where a statistic is undefined."""

    columns: tuple[Column, ...]
    values: Array  # of shape (rows, columns)

    @property
    def names(self) -> list[str]:
        """The columns' names, with a numeric suffix on any that repeats an earlier one."""
        names: dict[str, None] = {}
        for column in self.columns:
            name, repeats = column.name, 1
            while name in names:
                repeats += 1
                name = f"{column.name}_{repeats}"
            names[name] = None
        return list(names)

    def where(self, is_kept: Callable[[Column], bool]) -> AggregateTable:
        """Return the columns that meet a condition."""
        kept = [index for index, column in enumerate(self.columns) if is_kept(column)]
        return AggregateTable(tuple(self.columns[index] for index in kept), self.values[:, kept])


def joined(tables: Sequence[AggregateTable]) -> AggregateTable:
    """Return the columns of one or more tables that have the same rows, side by side."""
    columns = tuple(column for table in tables for column in table.columns)
    return AggregateTable(columns, np.hstack([table.values for table in tables]))
