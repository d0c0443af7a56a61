"""The user's feature columns as they were read: not pooled, imputed or cast to 32-bit floats."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Literal

import numpy as np
from msgspec import Struct, structs

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Arrow

ColumnKind = Literal["number", "date", "category", "text"]
MISSING_CODE = -1


class RawColumn(Struct, frozen=True, eq=False):
    """One column, with a value for each node.

    Numbers, and dates in seconds from 1970, are 64-bit floats, with NaN where they are missing.
    Categories and texts are positions in `categories`, with `MISSING_CODE` where they are missing.
    """

    name: str
    kind: ColumnKind
    values: Array
    categories: Arrow | None = None  # the distinct strings, with the most frequent first
    # This was subtracted from integers that a 64-bit float cannot hold, to keep their differences.
    offset: int = 0
    # For booleans, and for formatted amounts and dates: distinct values, and how each was written.
    spellings: tuple[Array, Arrow] | None = None
    is_identifier: bool = False  # its strings hardly ever repeat, as with e-mail addresses
    has_infinity: bool = False  # some numbers were infinite, and count as missing
    stray_cells: int = 0  # so many cells among numbers or dates were words, and count as missing

    @property
    def has_codes(self) -> bool:
        """Whether the values are positions in `categories`, whose order means nothing."""
        return self.categories is not None

    @property
    def is_missing(self) -> Array:
        """The mask of the nodes without a value, including those that have no row."""
        return self.values == MISSING_CODE if self.has_codes else np.isnan(self.values)

    @property
    def nbytes(self) -> int:
        """The memory that the values and their strings take."""
        parts = self.values, self.categories, *(self.spellings or ())
        return sum(part.nbytes for part in parts if part is not None)

    def show(self, value: float) -> str:
        """Return an entry of `values` as the user wrote it. A missing one is an empty string."""
        if self.categories is not None:
            return "" if value == MISSING_CODE else str(self.categories[int(value)].as_py())
        if np.isnan(value):
            return ""
        if self.spellings is not None:
            values, texts = self.spellings
            if (position := arrays.first_true(values == value)) is not None:
                return str(texts[position].as_py())
        if self.kind == "date":
            time = str(np.datetime64(int(value), "s"))
            return time.removesuffix("T00:00:00").replace("T", " ")
        if self.offset:
            return str(self.offset + round(value))
        return repr(float(value)).removesuffix(".0")

    def take(self, rows: Array) -> RawColumn:
        """Return the column's values in these rows. The row -1 gives a missing value."""
        missing = MISSING_CODE if self.has_codes else np.nan
        values = self.values if len(self.values) else np.full(1, missing, self.values.dtype)
        return structs.replace(self, values=np.where(rows < 0, missing, values[rows]))


class RawColumns(Struct, frozen=True, eq=False):
    """The raw columns of a table, and the reason for each column that could not be examined.

    A stored matrix has no raw columns, and neither has a column of vectors: their values are the
    columns of the feature matrix.
    """

    columns: tuple[RawColumn, ...] = ()
    unexamined: Mapping[str, str] = {}  # by name, a clause such as "it holds binary data"

    def take(self, rows: Array) -> RawColumns:
        """Return the columns' values in these rows. The row -1 gives missing values."""
        return RawColumns(tuple(column.take(rows) for column in self.columns), self.unexamined)

    def without(self, names: Collection[str]) -> RawColumns:
        """Return the columns that have none of these names."""
        kept = tuple(column for column in self.columns if column.name not in names)
        return RawColumns(kept, self.unexamined)
