"""How well a column's values are the ids of a node table, judged on samples."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct

from graphaudit import budget
from graphaudit.infer.columns import mostly_distinct
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.id_equality import NO_ID, id_keys
from graphaudit.model.table import Table
from graphaudit.readers.formats.dialect import LineBreakInCell

SAMPLE = 50_000  # rows
_WIDEST = 40  # columns past this are not candidates for anything
_KEY_BYTES = 24
_SAMPLES: WeakKeyDictionary[Table, dict[int, Array]] = WeakKeyDictionary()


class Fit(Struct, frozen=True):
    """A column's distinct values, and how many of them are node ids."""

    distinct: int
    known: int

    @property
    def share(self) -> float:
        return self.known / self.distinct if self.distinct else 0.0


def candidates(table: Table) -> range:
    return range(min(len(table.columns) - table.partitions, _WIDEST))


def pieces(table: Table, wanted: Sequence[int]) -> Iterator[Column]:
    """Some columns a batch at a time, for a search that may stop early."""
    return (column for part in table.parts(wanted) for column in part().columns)


def read_keys(table: Table, wanted: Sequence[int], rows: int | None = None) -> list[Array]:
    """The keys of some columns, from the first rows or from all."""
    if table.is_on_spark:
        return [id_keys(arrays.column_of(table.sample(at))) for at in wanted]
    found: list[list[Array]] = [[np.empty(0, np.int64)] for _ in wanted]
    done = 0
    budget.claim(
        _KEY_BYTES * len(wanted) * min(rows or table.rows, table.rows), f"Reading {table.name}"
    )
    for part in table.parts(wanted):
        batch = part()
        for keys, column in zip(found, batch.columns, strict=True):
            keys.append(id_keys(column[:rows]))
        done += len(batch.columns[0])
        if rows is not None and done >= rows // 4:  # a text table's first part is small
            break
    return list(map(np.concatenate, found))


def sample(table: Table, at: int) -> Array:
    known = _SAMPLES.setdefault(table, {})
    if at not in known:
        try:
            known[at] = read_keys(table, [at], SAMPLE)[0]
        except LineBreakInCell:  # prose, which is refused later only if the column is used
            known[at] = id_keys(arrays.column_of(table.sample(at)))
    return known[at]


def id_set(keys: Array) -> Array:
    found = distinct_values(keys)
    return found[found != NO_ID]


def fit(table: Table, at: int, ids: Array) -> Fit:
    """`ids` is sorted."""
    return _fit_of(sample(table, at), ids)


def whole_fits(table: Table, wanted: list[int], ids: Array) -> dict[int, Fit]:
    columns = read_keys(table, wanted)
    return {at: _fit_of(keys, ids) for at, keys in zip(wanted, columns, strict=True)}


def _fit_of(keys: Array, ids: Array) -> Fit:
    values = id_set(keys)
    return Fit(len(values) + int(np.count_nonzero(keys == NO_ID)), count_known(values, ids))


def count_known(keys: Array, ids: Array) -> int:
    """`ids` is sorted."""
    return int((ids.take(ids.searchsorted(keys), mode="clip") == keys).sum()) if len(ids) else 0


def is_skewed(table: Table, at: int, ids: Array) -> bool:
    """Whether the rows are grouped by a column, whose later values may then be other ids."""
    keys = sample(table, at)
    if len(keys) < SAMPLE // 4 or not len(ids):  # the sample is the whole table
        return False
    is_past_the_ids = keys[0] > ids[-1] and bool((keys[1:] >= keys[:-1]).all())  # as times are
    return int(np.count_nonzero(keys[1:] != keys[:-1])) < len(id_set(keys)) and not is_past_the_ids


def has_fractions(table: Table, at: int) -> bool:
    values = [str(value) for value in table.sample(at)[:100]]
    numbers = [float(value.replace(",", ".")) for value in values if names.is_number(value)]
    return 2 * sum(not number.is_integer() for number in numbers) >= max(len(values), 1)


def is_distinct(table: Table, at: int, share: float = 0.9) -> bool:
    """Whether a column seldom repeats a value, as ids do, and holds no fractions."""
    return mostly_distinct(table.sample(at), share) and not has_fractions(table, at)
