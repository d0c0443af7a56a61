"""One table of edges without self-loops, repeats and the rows of removed nodes."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from graphaudit.changes import sheets, weight_sums
from graphaudit.changes.ledger import Ledger
from graphaudit.changes.sheets import Sheet
from graphaudit.clean.edges import clean_weights
from graphaudit.clean.ids import clean_ids, united
from graphaudit.errors import InputError
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.runs import first_of_group, pair_keys
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.table import row_of


def shared_node_numbers(name: str, column: Column) -> Array:
    """Number the ids of an endpoint whose node type has no labels."""
    ids = clean_ids(column, row_of(name))
    return united(arrays.take(ids, np.arange(0)), ids)[2]


def cleaned(
    name: str,
    stored: Sheet,
    endpoints: list[Array],
    removals: Mapping[str, Array],
    ledger: Ledger,
    *,
    merges: bool,
) -> tuple[Sheet, Array]:
    """The rows that stay, and a mask of them.

    `endpoints` has the nodes of each row, and `removals` a mask of the rows that each rule removes.
    """
    sheet = ledger.storable(name, stored, stored.roles.values())
    is_kept = np.ones(len(sheet.rows), bool)
    for rule, is_removed in removals.items():
        ledger.add_rows(rule, "removed", name, sheet, np.flatnonzero(is_removed & is_kept))
        is_kept &= ~is_removed

    weight, rows = _weight_column(sheet), sheet.rows
    repeats = firsts = np.empty(0, np.int64)
    if merges and (weight is None or _has_valid_weights(name, rows[weight])):
        repeats, firsts = _repeats(stored, pair_keys(*endpoints), is_kept, weight)
    if weight is not None and len(repeats):
        summed, sums = weight_sums.exact_sums(rows[weight], repeats, firsts)
        is_exact = arrays.to_numpy(sums.is_valid())
        summed, sums = summed[is_exact], sums.drop_null()
        repeats = repeats[np.isin(firsts, summed)]
        cells = {"column": weight, "old": rows[weight].take(summed), "new": sums}
        ledger.add_rows("duplicate-edges", "summed", name, sheet, summed, **cells)
        rows = sheets.with_column(rows, weight, sheets.with_cells(rows[weight], summed, sums))
    ledger.add_rows("duplicate-edges", "removed", name, sheet, repeats)
    is_kept[repeats] = False

    if not is_kept.all():
        ledger.removed[name] = sheet.where(~is_kept)
    return replace(sheet, rows=rows).where(is_kept), is_kept


def _weight_column(sheet: Sheet) -> str | None:
    """A column that is named as a weight is added up even if it was not asked for."""
    named = (title for title in sheet.rows.column_names if names.key(title) in names.WEIGHTS)
    weight = sheet.roles.get("weight") or next(named, None)
    has_other_role = weight in (sheet.roles["source"], sheet.roles["target"], sheet.primary_key)
    return None if has_other_role else weight


def _has_valid_weights(name: str, column: Column) -> bool:
    try:
        clean_weights(column, row_of(name))
    except InputError:
        return False
    return True


def _repeats(sheet: Sheet, keys: Array, is_kept: Array, weight: str | None) -> tuple[Array, Array]:
    """The rows that equal an earlier one in all but the weight, and that earlier row."""
    order = parallel.sort_with_order(keys)  # which sorts them in place
    is_equal = keys[1:] == keys[:-1]
    places = np.flatnonzero(np.append(is_equal, False) | np.append(False, is_equal))
    places = places[is_kept[order[places]]]
    places = places[order[places].argsort()]
    rows = order[places]
    if not len(rows):
        return rows, rows
    cells = sheet.row_codes(rows, ignored=[sheet.roles["source"], sheet.roles["target"], weight])
    firsts = rows[first_of_group(sheets.joint_codes([keys[places], cells]))]
    return rows[rows != firsts], firsts[rows != firsts]
