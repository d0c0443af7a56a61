"""One table of edges without self-loops, repeats and the rows of removed nodes.

Exact sums of the weights of repeated edge rows, in the type of their column.
"""

import decimal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit import limits
from graphaudit.build.edges import clean_weights
from graphaudit.build.ids import clean_ids, united
from graphaudit.changes import sheets
from graphaudit.changes.ledger import Ledger
from graphaudit.changes.sheets import Sheet
from graphaudit.errors import InputError
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.runs import first_of_group, pair_keys, run_starts
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.table import row_of

_UNROUNDED = decimal.Context(prec=decimal.MAX_PREC)


def exact_sums(weights: Any, repeats: Array, firsts: Array) -> tuple[Array, Any]:
    """Add the weight of each row in `repeats` to that of its row in `firsts`.

    Returns the distinct first rows, in order, and their sums. A sum is null where the column's
    type cannot hold it exactly.
    """
    order = firsts.argsort(kind="stable")
    starts = run_starts(firsts[order])
    rows = firsts[order][starts]
    dtype = weights.type.value_type if pa.types.is_dictionary(weights.type) else weights.type
    first_cells, added_cells = (
        weights.take(positions).cast(dtype).to_pylist() for positions in (rows, repeats[order])
    )
    add = cache(_adder(dtype))
    bounds = [*starts.tolist(), len(repeats)]
    sums = [
        add((cell, *added_cells[start:stop]))
        for cell, start, stop in zip(first_cells, bounds, bounds[1:], strict=False)
    ]
    return rows, pa.array(sums, dtype)


def _adder(dtype: Any) -> Callable[[Sequence[Any]], Any]:
    """A function from cells to the cell that holds their sum, or to None."""
    if pa.types.is_integer(dtype):
        return partial(_add_integers, np.iinfo(str(dtype)).max)
    if pa.types.is_floating(dtype):
        return partial(_add_floats, np.dtype(f"float{dtype.bit_width}").type)
    if pa.types.is_decimal(dtype):
        return partial(_add_decimals, Decimal(10) ** (dtype.precision - dtype.scale))
    if arrays.is_text(pa.array([], dtype)) or pa.types.is_string_view(dtype):
        return _add_texts
    return lambda _cells: None  # a boolean, for example, cannot hold 2


def _total(numbers: Sequence[Decimal]) -> Decimal:
    with decimal.localcontext(_UNROUNDED):
        return sum((number for number in numbers if number), Decimal(0))


def _add_integers(largest: int, cells: Sequence[int]) -> int | None:
    total = sum(cells)
    return total if total <= largest else None


def _add_decimals(bound: Decimal, cells: Sequence[Decimal]) -> Decimal | None:
    total = _total(cells)
    return total if total < min(bound, Decimal(limits.GREATEST_WEIGHT)) else None


def _add_floats(float_type: Any, cells: Sequence[float]) -> Any:
    """A sum is exact if it is so for the binary values, or for the decimals that they print as.

    So 0.1 + 0.2 is 0.3, and 1e16 + 1 has no sum.
    """
    for as_decimal in (float, str):
        total = _total([Decimal(as_decimal(float_type(cell))) for cell in cells])
        if total > min(limits.GREATEST_WEIGHT, float(np.finfo(float_type).max)):
            return None
        if Decimal(as_decimal(rounded := float_type(float(total)))) == total:
            return rounded
    return None


def _add_texts(cells: Sequence[str]) -> str | None:
    """The cells are valid weights, so a comma in them is a decimal comma."""
    numbers = [cell.strip().replace(",", ".") for cell in cells]
    if any(float(number) == 0 and Decimal(number) for number in numbers):
        return None  # such as 1e-999999, which is read as 0 and has a million digits
    total = _total(list(map(Decimal, numbers)))
    return f"{total:f}" if total <= limits.GREATEST_WEIGHT else None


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
        summed, sums = exact_sums(rows[weight], repeats, firsts)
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
