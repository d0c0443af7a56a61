"""Lazy tables that leave out rows, add a column or keep what they have read."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from msgspec import structs

from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.cells import where
from graphaudit.kernels.types import Array, Arrow, Column
from graphaudit.model.row_accounts import OTHER_RELATION
from graphaudit.model.table import (
    Batch,
    Part,
    Parts,
    RowFilter,
    Table,
    sample_column,
    stored_reader,
)


def filtered(
    table: Table, by: Sequence[int], keep: Callable[[list[Column]], Array], reason: str
) -> Table:
    """Keep the rows that `keep` marks, given the columns `by`. The others count under `reason`."""

    def read_filtered(part: Part, positions: list[int], wanted: Sequence[int]) -> Batch:
        batch = part()
        cells = dict(zip(positions, map(arrays.plain, batch.columns), strict=True))
        if (is_kept := keep([cells[position] for position in by])).all():
            return structs.replace(batch, columns=[cells[position] for position in wanted])
        rows = np.flatnonzero(is_kept)
        columns = [arrays.plain(arrays.take(cells[position], rows)) for position in wanted]
        dropped = Counter(batch.dropped) + Counter({reason: len(is_kept) - len(rows)})
        lacks_final_newline = batch.lacks_final_newline and bool(is_kept[-1])
        return Batch(columns, lambda row: batch.where(int(rows[row])), lacks_final_newline, dropped)

    def parts(wanted: Sequence[int]) -> Parts:
        positions = list(dict.fromkeys([*wanted, *by]))
        return (partial(read_filtered, part, positions, wanted) for part in table.parts(positions))

    def stored_columns(wanted: Sequence[int]) -> list[Arrow]:
        masks = [keep(list(map(arrays.plain, part().columns))) for part in table.parts(by)]
        is_kept = np.concatenate([np.empty(0, bool), *masks])
        return [where(column, is_kept) for column in table.stored_columns(wanted)]

    rule = None if reason == OTHER_RELATION else reason
    return replace(
        table,
        parts=parts,
        stored_columns=stored_columns,
        sample=cache(partial(sample_column, parts)),
        native=None,
        filters=(*table.filters, RowFilter(table, by, keep, rule)),
    )


def derived(
    table: Table, name: str, inputs: Sequence[int], compute: Callable[[Batch], Column]
) -> Table:
    """Append a column, which `compute` makes from each batch of the columns `inputs`."""
    new = len(table.columns)

    def read_derived(part: Part, positions: list[int], wanted: Sequence[int]) -> Batch:
        batch = part()
        cells = dict(zip(positions, batch.columns, strict=True))
        cells[new] = compute(Batch([cells[position] for position in inputs], batch.where))
        return structs.replace(batch, columns=[cells[position] for position in wanted])

    def parts(wanted: Sequence[int]) -> Parts:
        if new not in wanted:
            return table.parts(wanted)
        positions = [position for position in dict.fromkeys([*wanted, *inputs]) if position != new]
        return (partial(read_derived, part, positions, wanted) for part in table.parts(positions))

    def sample(position: int) -> list[Any]:
        return sample_column(parts, position) if position == new else table.sample(position)

    def stored_columns(wanted: Sequence[int]) -> list[Arrow]:
        stored = [position for position in wanted if position != new]
        columns = dict(zip(stored, table.stored_columns(stored) if stored else [], strict=True))
        if new in wanted:
            (columns[new],) = stored_reader(table.name, table.rows, parts)([new])
        return [columns[position] for position in wanted]

    return replace(
        table,
        columns=(*table.columns, name),
        parts=parts,
        stored_columns=stored_columns,
        sample=sample,
        derived=table.derived + 1,
    )


def cached_in_memory(table: Table) -> Table:
    """Keep the columns in memory once they are read, for a table that is read many times."""

    @cache
    def batches(wanted: tuple[int, ...]) -> list[Batch]:
        return list(parallel.ordered_map(lambda part: part(), table.parts(wanted)))

    def parts(wanted: Sequence[int]) -> Parts:
        return (partial(structs.replace, batch) for batch in batches(tuple(wanted)))

    stored = cache(table.stored_columns)
    return replace(table, parts=parts, stored_columns=lambda wanted: stored(tuple(wanted)))


def with_column(table: Table, position: int, values: Column) -> Table:
    """Serve one column from `values`, which are already in memory."""
    columns = {str(other): partial(table.read, other) for other in range(len(table.columns))}
    loaded = Table.lazy(table.name, len(values), {**columns, str(position): lambda: values})

    def parts(wanted: Sequence[int]) -> Parts:
        return (loaded if position in wanted else table).parts(wanted)

    return replace(table, parts=parts, native=None)
