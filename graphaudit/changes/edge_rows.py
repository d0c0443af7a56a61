"""One table of edges without self-loops, repeats and the rows of removed nodes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.changes.ledger import Ledger
from graphaudit.changes.sheets import Sheet, with_column
from graphaudit.clean.edges import clean_weights
from graphaudit.clean.ids import clean_ids, united
from graphaudit.errors import InputError
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.runs import distinct_values, pair_keys, run_starts
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.table import row_of


def far_numbers(name: str, column: Column) -> Array:
    ids = clean_ids(column, row_of(name))
    return united(arrays.take(ids, np.arange(0)), ids)[2]


def cleaned(
    name: str,
    sheet: Sheet,
    ends: list[Array],
    gone: Mapping[str, Array],
    ledger: Ledger,
    *,
    merges: bool,
) -> tuple[Sheet, Array]:
    """`ends` has the rows' nodes, and `gone` the rows to remove by rule. Also marks those kept."""
    is_kept, rows = np.ones(len(sheet.rows), bool), sheet.rows

    def record(rule: str, change: str, at: Array, **cells: Column | str) -> None:
        source, target = (sheet.rows[sheet.roles[end]].take(at) for end in ("source", "target"))
        ledger.add(rule, change, name, len(at), row=at, id=source, other=target, **cells)

    for rule, is_gone in gone.items():
        record(rule, "removed", np.flatnonzero(is_gone & is_kept))
        is_kept &= ~is_gone
    titled = (title for title in rows.column_names if names.key(title) in ("weight", "weights"))
    weight = sheet.roles.get("weight") or next(titled, None)  # even if it was not asked for
    repeats = firsts = np.empty(0, np.int64)
    if merges and (weight is None or _can_add(name, rows[weight])):
        repeats, firsts = _repeats(sheet, pair_keys(*ends), is_kept, weight)
    record("duplicate-edges", "removed", repeats)
    is_kept[repeats] = False
    if weight and len(repeats):
        at, before = distinct_values(firsts), rows[weight].combine_chunks()
        after = _summed(name, before, repeats, firsts)
        record(
            "duplicate-edges", "summed", at, column=weight, old=before.take(at), new=after.take(at)
        )
        rows = with_column(rows, weight, after)
    if not is_kept.all():
        ledger.removed[name], rows = sheet.where(~is_kept), rows.filter(is_kept)
    return replace(sheet, rows=rows), is_kept


def _can_add(name: str, column: Column) -> bool:
    try:
        clean_weights(column, row_of(name))
    except InputError:
        return False
    return True


def _repeats(sheet: Sheet, keys: Array, is_kept: Array, weight: str | None) -> tuple[Array, Array]:
    """The rows that equal an earlier one but for the weight and a row id, and that earlier row."""
    order = parallel.sort_with_order(keys)  # which sorts them in place
    is_equal = keys[1:] == keys[:-1]
    places = np.flatnonzero(np.append(is_equal, False) | np.append(False, is_equal))
    places = places[is_kept[order[places]]]
    at, cells = order[places], [keys[places]]
    if not len(at):
        return at, at
    ends = sheet.roles["source"], sheet.roles["target"]
    for title in set(sheet.rows.column_names) - {*ends, weight}:
        if not (names.is_index(title) or names.key(title) in ("id", "edgeid", "rowid", "row")):
            cells.append(_codes(sheet.rows[title].take(at).combine_chunks()))
    order = np.lexsort([at, *cells])
    at, same = at[order], np.array(cells)[:, order]
    starts = run_starts(np.append(0, (same[:, 1:] != same[:, :-1]).any(axis=0).cumsum()))
    firsts = np.repeat(at[starts], np.diff(starts, append=len(at)))
    again = np.flatnonzero(at != firsts)
    again = again[at[again].argsort()]
    return at[again], firsts[again]


def _codes(column: Any) -> Array:
    if pa.types.is_nested(column.type):
        column = pa.array(map(repr, column.tolist()))
    encoded = arrays.to_arrow(arrays.plain(column)).dictionary_encode(null_encoding="encode")
    return arrays.to_numpy(encoded.indices)


def _summed(name: str, column: Any, repeats: Array, firsts: Array) -> Any:
    """Of the same type, unless a sum does not fit it. Other cells stay as they are."""
    from pyarrow import compute

    is_whole = pa.types.is_integer(column.type) and not column.null_count
    sums = (
        arrays.to_numpy(column).astype(np.int64)
        if is_whole
        else clean_weights(column, row_of(name))
    )
    np.add.at(sums, firsts, sums[repeats])
    is_summed = np.bincount(firsts, minlength=len(sums)) > 0
    if arrays.is_text(column):
        texts = pa.array([f"{value:.15g}" for value in sums[is_summed].tolist()], column.type)
        return compute.replace_with_mask(column, pa.array(is_summed), texts)
    if pa.types.is_boolean(column.type):
        return pa.array(sums)
    try:
        return pa.array(sums).cast(column.type)
    except pa.ArrowInvalid:
        return pa.array(sums)
