"""Conditions on the values of a column, and how they are written in a sentence."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.errors import listed, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.kernels.words import word_counts
from graphaudit.model.columns import RawColumn
from graphaudit.privacy import Private

_MIN_PUBLIC_COUNT = 10  # a value that fewer sampled nodes share could identify one of them
_MAX_LISTED_VALUES, _MAX_DECIMALS = 4, 10


class Presence(Struct, frozen=True):
    """The value is present, or it is missing."""

    is_present: bool

    def holds(self, column: RawColumn) -> Array:
        return np.asarray(column.is_missing != self.is_present)

    def describe(self, column: RawColumn) -> str:
        return f"{'Having a' if self.is_present else 'A missing'} value in {column.name}"


class Range(Struct, frozen=True):
    """The value is from `low` to `high`, inclusive. None is no bound."""

    low: float | None
    high: float | None

    def holds(self, column: RawColumn) -> Array:
        low = -np.inf if self.low is None else self.low
        high = np.inf if self.high is None else self.high
        return np.asarray((column.values >= low) & (column.values <= high))

    def describe(self, column: RawColumn) -> str:
        is_inside = self.holds(column)
        inside, outside = column.values[is_inside], column.values[~is_inside & ~column.is_missing]
        low, high = inside.min(), inside.max()
        if low == high:
            relation, bound = "=", low
        elif not len(outside):
            return Presence(True).describe(column)
        elif self.high is None:
            relation, bound = ">", outside.max()
        elif self.low is None:
            relation, bound = "<", outside.min()
        else:
            text = f"{column.name} from {_show(column, low)} to {_show(column, high)}"
            return _quoting(text, column, np.array([low, high]))
        return _quoting(
            f"{column.name} {relation} {_show(column, bound)}", column, np.array([bound])
        )


class OneOf(Struct, frozen=True, eq=False):
    """The value is one of a set."""

    values: Array  # the most frequent first

    def holds(self, column: RawColumn) -> Array:
        return np.isin(column.values, self.values)

    def describe(self, column: RawColumn) -> str:
        shown = [column.show(value) for value in self.values[: _MAX_LISTED_VALUES + 1]]
        if len(shown) > 1:
            text = f"{column.name} in ({listed(shown, _MAX_LISTED_VALUES)})"
        else:
            text = f"{column.name} = {quoted(shown[0]) if column.has_codes else shown[0]}"
        return _quoting(text, column, self.values[:_MAX_LISTED_VALUES])


class Contains(Struct, frozen=True):
    """The text contains a word."""

    word: str
    count: int  # of the sampled nodes that have it

    def holds(self, column: RawColumn) -> Array:
        flags, words = word_flags(column)
        return np.asarray(flags @ (np.array(words) == self.word) > 0)

    def describe(self, column: RawColumn) -> str:
        text = f"The word {quoted(self.word)} in {column.name}"
        is_public = self.count >= _MIN_PUBLIC_COUNT
        return text if is_public else Private(text, f"A word in {column.name}")


Condition = Presence | Range | OneOf | Contains


def _show(column: RawColumn, bound: float) -> str:
    """Return a bound as the user wrote it, unless it has more decimals than anyone would write."""
    text = column.show(bound)
    return f"{bound:.6g}" if len(text.partition(".")[2]) > _MAX_DECIMALS else text


def word_flags(column: RawColumn) -> tuple[Any, list[str]]:
    """Return a sparse matrix of the words that each node's text has, and those words in order."""
    from scipy import sparse

    assert column.categories is not None
    present = np.flatnonzero(~column.is_missing)
    codes, rows = np.unique(column.values[present], return_inverse=True)
    counts, words = word_counts(arrays.take(column.categories, codes))
    shape = len(column.values), len(codes)
    texts = sparse.csr_array((np.ones(len(present)), (present, rows)), shape)
    return texts @ counts.sign(), words.tolist()


def _quoting(text: str, column: RawColumn, values: Array) -> str:
    """Return a text that quotes some values of a column, as private if any of them is rare."""
    if all(np.count_nonzero(column.values == value) >= _MIN_PUBLIC_COUNT for value in values):
        return text
    return Private(text, f"A {'set' if column.has_codes else 'range'} of values of {column.name}")
