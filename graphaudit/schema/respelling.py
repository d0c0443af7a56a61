"""Tables whose ids are changed as they are read: on request, or to keep two id spaces apart."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from graphaudit.kernels import arrays, spelling
from graphaudit.kernels.types import Arrow
from graphaudit.model.dataset import EdgeTable
from graphaudit.model.table import Batch, Part, Parts, Table
from graphaudit.options import ReadOptions


def as_asked(table: Table, ids: Sequence[int], options: ReadOptions) -> Table:
    """Apply --skip-id and --id-case fold to these columns."""
    if options.skip_id and ids:
        table = _without(table, ids, options.skip_id)
    return _changed(table, ids, spelling.folded) if options.id_case == "fold" else table


def notes(options: ReadOptions) -> tuple[str, ...]:
    return tuple(f"Rows with the id '{skipped}' are left out." for skipped in options.skip_id)


def kept_apart(
    edges: EdgeTable, labelled: str | None, *, bipartite: bool
) -> tuple[EdgeTable, tuple[str, ...]]:
    """Mark the ids of an end that has its own id space, as under :END_ID(Film).

    `labelled` is the title of the node table's id column.
    """
    ends = edges.source, edges.target
    spaces = ["left", "right"] if bipartite else [_space(edges.table.columns[at]) for at in ends]
    if spaces[0] == spaces[1]:
        return edges, ()
    other = 0 if _space(labelled or "") == spaces[1] and not bipartite else 1
    mark = f"{spaces[other] or 'other'}:"
    note = f"The two ends have ids of their own, so those of one are read as {mark}ID."
    return replace(
        edges, table=_changed(edges.table, [ends[other]], partial(spelling.prefixed, mark))
    ), (note,)


def _space(title: str) -> str | None:
    found = re.search(r":(?:START_|END_)?ID\((.+)\)", title, re.IGNORECASE)
    return found[1] if found else None


def _changed(table: Table, ids: Sequence[int], change: Callable[[Arrow], Arrow]) -> Table:
    def batch(part: Part, wanted: Sequence[int]) -> Batch:
        read = part()
        columns = [
            change(arrays.to_text(arrays.plain(column))) if at in ids else column
            for at, column in zip(wanted, read.columns, strict=True)
        ]
        return Batch(columns, read.where, read.unended)

    def parts(wanted: Sequence[int]) -> Parts:
        return (partial(batch, part, wanted) for part in table.parts(wanted))

    return replace(table, parts=parts, native=None)


def _without(table: Table, ids: Sequence[int], skipped: Sequence[str]) -> Table:
    def batch(part: Part, read: list[int], wanted: Sequence[int]) -> Batch:
        whole = part()
        cells = {at: arrays.plain(column) for at, column in zip(read, whole.columns, strict=True)}
        found = [spelling.is_among(arrays.to_text(cells[at]), skipped) for at in ids]
        rows = np.flatnonzero(~np.any(found, axis=0))
        return Batch(
            [arrays.take(cells[at], rows) for at in wanted], lambda row: whole.where(int(rows[row]))
        )

    def parts(wanted: Sequence[int]) -> Parts:
        read = list(dict.fromkeys([*wanted, *ids]))
        return (partial(batch, part, read, wanted) for part in table.parts(read))

    return replace(table, parts=parts, native=None)
