"""Tables that leave out rows, or add a column, as they are read."""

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
from graphaudit.model.table import Batch, Part, Parts, RowFilter, Table, sample_of, stored_from


def filtered(
    table: Table, by: Sequence[int], keep: Callable[[list[Column]], Array], reason: str
) -> Table:
    """`keep` gets the columns `by`, and says which rows stay. The others count under `reason`."""

    def batch(part: Part, read: list[int], wanted: Sequence[int]) -> Batch:
        whole = part()
        cells = {at: arrays.plain(column) for at, column in zip(read, whole.columns, strict=True)}
        if (stays := keep([cells[at] for at in by])).all():
            return structs.replace(whole, columns=[cells[at] for at in wanted])
        rows = np.flatnonzero(stays)
        kept = [arrays.plain(arrays.take(cells[at], rows)) for at in wanted]
        dropped = Counter(whole.dropped) + Counter({reason: len(stays) - len(rows)})
        unended = whole.unended and bool(stays[-1])
        return Batch(kept, lambda row: whole.where(int(rows[row])), unended, dropped)

    def parts(wanted: Sequence[int]) -> Parts:
        read = list(dict.fromkeys([*wanted, *by]))
        return (partial(batch, part, read, wanted) for part in table.parts(read))

    def stored_columns(wanted: Sequence[int]) -> list[Arrow]:
        masks = [keep(list(map(arrays.plain, part().columns))) for part in table.parts(by)]
        stays = np.concatenate([np.empty(0, bool), *masks])
        return [where(column, stays) for column in table.stored_columns(wanted)]

    sample = cache(partial(sample_of, parts))
    rule = None if reason == OTHER_RELATION else reason
    filters = (*table.filters, RowFilter(table, by, keep, rule))
    return replace(
        table,
        parts=parts,
        stored_columns=stored_columns,
        sample=sample,
        native=None,
        filters=filters,
    )


def derived(table: Table, title: str, of: Sequence[int], make: Callable[[Batch], Column]) -> Table:
    """With one more column, last, which `make` computes from a batch of the columns `of`."""
    new = len(table.columns)

    def batch(part: Part, read: list[int], wanted: Sequence[int]) -> Batch:
        whole = part()
        cells = dict(zip(read, whole.columns, strict=True))
        cells[new] = make(Batch([cells[at] for at in of], whole.where))
        return structs.replace(whole, columns=[cells[at] for at in wanted])

    def parts(wanted: Sequence[int]) -> Parts:
        if new not in wanted:
            return table.parts(wanted)
        read = list(dict.fromkeys([*(at for at in wanted if at != new), *of]))
        return (partial(batch, part, read, wanted) for part in table.parts(read))

    def sample(at: int) -> list[Any]:
        return table.sample(at) if at != new else sample_of(parts, at)

    def stored_columns(wanted: Sequence[int]) -> list[Arrow]:
        own = [position for position in wanted if position != new]
        columns = dict(zip(own, table.stored_columns(own) if own else [], strict=True))
        if new in wanted:
            (columns[new],) = stored_from(table.name, table.rows, parts)([new])
        return [columns[position] for position in wanted]

    columns = (*table.columns, title)
    return replace(
        table,
        columns=columns,
        parts=parts,
        stored_columns=stored_columns,
        sample=sample,
        derived=table.derived + 1,
    )


def held(table: Table) -> Table:
    """Its columns stay in memory once read, for a table that is read many times."""

    @cache
    def batches(wanted: tuple[int, ...]) -> list[Batch]:
        return list(parallel.ordered_map(lambda part: part(), table.parts(wanted)))

    def parts(wanted: Sequence[int]) -> Parts:
        found = batches(tuple(wanted))
        return (partial(structs.replace, one) for one in found)

    stored = cache(table.stored_columns)
    return replace(table, parts=parts, stored_columns=lambda wanted: stored(tuple(wanted)))


def with_column(table: Table, at: int, whole: Column) -> Table:
    """With one column already read, which saves reading it again."""
    columns = {str(other): partial(table.read, other) for other in range(len(table.columns))}
    loaded = Table.lazy(table.name, len(whole), {**columns, str(at): lambda: whole})

    def parts(wanted: Sequence[int]) -> Parts:
        return (loaded if at in wanted else table).parts(wanted)

    return replace(table, parts=parts, native=None)
