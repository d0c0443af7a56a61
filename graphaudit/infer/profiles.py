"""What inference knows about a table's columns. Each fact is computed once, when first needed.

Ids are compared as integer keys (`model.ids.id_keys`). An "id set" is a sorted array of
distinct keys.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, structs

from graphaudit import budget, footprint
from graphaudit.build.load import open_input
from graphaudit.build.transforms import indicator_value
from graphaudit.errors import attributed_to
from graphaudit.infer import columns
from graphaudit.infer.unreadable import reading_table
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array
from graphaudit.model import missing_values, names
from graphaudit.model.card import AnyFormat
from graphaudit.model.ids import NO_ID, id_keys
from graphaudit.model.keys import COMPOSITE_SEPARATOR
from graphaudit.model.table import Table
from graphaudit.readers.formats.dialect import LineBreakInCell
from graphaudit.readers.inputs import Input

# These limits bound the time that inference takes, whatever the size of the data.
KEY_SAMPLE_ROWS = 50_000  # the rows of a column that are compared with the node ids
NODE_SAMPLE_ROWS = 4 * KEY_SAMPLE_ROWS  # the node ids that they are compared with
_MAX_CANDIDATE_COLUMNS = 40  # a later column gets a role only by its name or from an option
_FRACTION_SAMPLE_ROWS = 100


class Overlap(Struct, frozen=True):
    """The number of a column's distinct values, and how many of them are node ids."""

    distinct: int
    known: int

    @classmethod
    def between(cls, keys: Array, node_ids: Array, distinct: Array | None = None) -> "Overlap":
        """Compare keys with the node ids. `distinct` is the keys' id set, if it is known."""
        distinct = id_set(keys) if distinct is None else distinct
        fractions = int(np.count_nonzero(keys == NO_ID))
        return cls(len(distinct) + fractions, count_known(distinct, node_ids))

    @property
    def share(self) -> float:
        return self.known / self.distinct if self.distinct else 0.0


class ColumnProfile:
    """One column: its name, its first values, and the statistics that inference tests."""

    def __init__(self, table: Table, position: int) -> None:
        self._table, self.position = table, position
        self.name = table.columns[position]  # its position from 1, if there is no header
        self.header = self.name if table.has_header else ""

    @cached_property
    def values(self) -> list[Any]:
        """The first values, up to `model.table.SAMPLE_ROWS`."""
        with reading_table(self._table.name):
            return self._table.sample(self.position)

    @cached_property
    def texts(self) -> list[str]:
        return list(map(str, self.values))

    @cached_property
    def distinct_texts(self) -> frozenset[str]:
        return frozenset(self.texts)

    @cached_property
    def filled_texts(self) -> list[str]:
        """The first values as text, without those that stand for a missing value."""
        return [text for text in self.texts if text.casefold() not in missing_values.WORDS]

    @cached_property
    def has_fractions(self) -> bool:
        """Whether at least half of the values are numbers that are not whole."""
        texts = self.texts[:_FRACTION_SAMPLE_ROWS]
        numbers = [float(text.replace(",", ".")) for text in texts if names.is_number(text)]
        return 2 * sum(not number.is_integer() for number in numbers) >= max(len(texts), 1)

    @cached_property
    def is_indicator(self) -> bool:
        """Whether the values are zeros and ones, or booleans."""
        texts = self.distinct_texts
        return any(texts) and all(indicator_value(text) is not None for text in texts)

    def starts_with_numbers(self, rows: int = 20) -> bool:
        return all(map(names.is_number, self.texts[:rows]))

    def is_distinct(self, share: float = 0.9) -> bool:
        """Return whether it could hold ids: over `share` of its values differ, and are whole."""
        return len(self.distinct_texts) > share * len(self.texts) and not self.has_fractions

    @cached_property
    def keys(self) -> Array:
        """The id keys of about the first `KEY_SAMPLE_ROWS` rows."""
        try:
            return read_keys(self._table, [self.position], KEY_SAMPLE_ROWS)[0]
        except LineBreakInCell:  # free text, which is refused later only if the column is used
            return id_keys(arrays.to_column(self.values))

    @cached_property
    def sampled_ids(self) -> Array:
        """The id set of `keys`."""
        return id_set(self.keys)

    @cached_property
    def leading_ids(self) -> Array:
        """The id set of about the first `NODE_SAMPLE_ROWS` rows."""
        return id_set(read_keys(self._table, [self.position], NODE_SAMPLE_ROWS)[0])

    def all_ids(self) -> Array:
        """Read the whole column, and return its id set. It may be large, so it is not kept."""
        return id_set(read_keys(self._table, [self.position])[0])

    def is_key(self) -> bool:
        """Read the whole column, and return whether every row has an id of its own."""
        if self._table.is_on_spark:
            return len(self.sampled_ids) == len(self.values)
        return len(self.all_ids()) == sum(map(len, self._table.batches([self.position])))

    def overlap(self, node_ids: Array) -> Overlap:
        """Compare the sampled keys with an id set."""
        return Overlap.between(self.keys, node_ids, self.sampled_ids)


class TableProfile:
    """A table with the profiles of its columns: `profile[2]` is that of the third column."""

    def __init__(self, table: Table) -> None:
        self.table, self.name = table, table.name
        self.columns, self.has_header = table.columns, table.has_header
        self._profiles: dict[int, ColumnProfile] = {}

    def __getitem__(self, position: int) -> ColumnProfile:
        if position not in self._profiles:
            self._profiles[position] = ColumnProfile(self.table, position)
        return self._profiles[position]

    def __iter__(self) -> Iterator[ColumnProfile]:
        return map(self.__getitem__, range(len(self.columns)))

    def one_at_a_time(self, positions: Iterable[int]) -> Iterator[ColumnProfile]:
        """Yield profiles without keeping new ones, as features may have thousands of columns."""
        for position in positions:
            yield self._profiles.get(position) or ColumnProfile(self.table, position)

    @property
    def first_row(self) -> list[str]:
        return [text for column in self for text in column.texts[:1]]

    @property
    def candidates(self) -> range:
        """The columns whose values may earn them a role."""
        return range(min(len(self.columns) - self.table.partitions, _MAX_CANDIDATE_COLUMNS))

    @cached_property
    def exact_rows(self) -> int:
        return sum(map(len, self.table.batches([0])))

    @cached_property
    def split_columns(self) -> dict[str, int]:
        """The columns that hold a train, validation and test split, by role."""
        return columns.table_splits(self.table)

    def matching(self, spellings: Iterable[str]) -> list[int]:
        """Return the columns that have one of these normalised names."""
        return columns.matching(self.columns, spellings)

    def given(self, wanted: str | None, option: str) -> int | None:
        """Return the column that an option names, or None if the option was not given."""
        return None if wanted is None else columns.named(self.name, self.columns, wanted, option)

    def key_columns(self, wanted: str, option: str) -> tuple[int, ...]:
        """Return the column that an option names, or those of a composite key such as a+b."""
        parts = [wanted] if wanted in self.columns else wanted.split(COMPOSITE_SEPARATOR)
        return tuple(columns.named(self.name, self.columns, part, option) for part in parts)

    def option_value(self, position: int) -> str:
        """Return the text by which an option names a column: its unique name, or its position."""
        name = self.columns[position]
        return name if name and self.columns.count(name) == 1 else str(position + 1)


class InputTable(TableProfile):
    """The profile of a table as it is stored, with the input and the format that give it."""

    def __init__(self, source: Input, format: AnyFormat) -> None:
        super().__init__(open_input(source, format))
        self.input, self.format = source, format

    def with_composite_keys(self, keys: Iterable[tuple[int, ...]]) -> "InputTable":
        """Return the table with a further column for each key that has several columns."""
        composite = dict.fromkeys(key for key in keys if len(key) > 1)
        if not composite:
            return self
        return profile(self.input, structs.replace(self.format, composite_keys=tuple(composite)))

    def view(self, table: Table) -> TableProfile:
        """Return the profile of a table that `build` derives from this one."""
        if table is self.table:
            return self
        return self.input.cached(TableProfile, table)


def profile(source: Input, format: AnyFormat) -> InputTable:
    """Return the one profile of an input's table."""
    return source.cached(InputTable, source, format)


def read_keys(table: Table, wanted: Sequence[int], rows: int | None = None) -> list[Array]:
    """Return the id keys of some columns, from about the first `rows` rows or from all."""
    if table.is_on_spark:
        return [id_keys(arrays.to_column(table.sample(position))) for position in wanted]
    expected_keys = len(wanted) * min(rows or table.rows, table.rows)
    budget.claim(footprint.ID_KEY * expected_keys, f"Reading {table.name}")
    batches: list[list[Array]] = [[np.empty(0, np.int64)] for _ in wanted]
    rows_read = 0
    with attributed_to(table.name), reading_table(table.name):
        for part in table.parts(wanted):
            batch = part()
            for keys, column in zip(batches, batch.columns, strict=True):
                keys.append(id_keys(column[:rows]))
            rows_read += len(batch.columns[0])
            if rows is not None and rows_read >= rows // 4:  # a text table's first part is small
                break
    return list(map(np.concatenate, batches))


def id_set(keys: Array) -> Array:
    """Return the distinct keys that can be ids, sorted."""
    distinct = distinct_values(keys)
    return distinct[distinct != NO_ID]


def count_known(keys: Array, ids: Array) -> int:
    """Count the keys that are in an id set."""
    return int((ids.take(ids.searchsorted(keys), mode="clip") == keys).sum()) if len(ids) else 0
