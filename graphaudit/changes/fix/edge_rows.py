"""Removing rows from one table of edges, and merging its repeated rows.

Repeated rows are merged only if the type of their weight column holds their exact sum.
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
from graphaudit.build.ids import clean_ids, union_ids
from graphaudit.changes.fix.copied_tables import (
    CopiedTable,
    joint_codes,
    replace_cells,
    replace_column,
)
from graphaudit.changes.fix.ledger import Ledger
from graphaudit.errors import InputError
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.runs import first_of_group, pair_keys, run_starts
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.table import row_locator

_UNROUNDED = decimal.Context(prec=decimal.MAX_PREC)


def number_ids(name: str, column: Column) -> Array:
    """Return a number for each id, for an endpoint whose nodes the graph does not number."""
    ids = clean_ids(column, row_locator(name))
    return union_ids(arrays.take(ids, np.arange(0)), ids)[2]


def clean_rows(
    name: str,
    stored: CopiedTable,
    endpoints: list[Array],
    removals: Mapping[str, Array],
    ledger: Ledger,
    *,
    merge_repeats: bool,
) -> tuple[CopiedTable, Array]:
    """Return the table of the rows that stay, and a mask of them. The ledger gets the others.

    `endpoints` has the nodes of each row, and `removals` a mask of the rows that each rule removes.
    """
    table = ledger.convert(name, stored, stored.roles.values())
    is_kept = np.ones(len(table.rows), bool)
    for rule, is_removed in removals.items():
        ledger.add_rows(rule, "removed", name, table, np.flatnonzero(is_removed & is_kept))
        is_kept &= ~is_removed

    weight, rows = _weight_column(table), table.rows
    repeats = firsts = np.empty(0, np.int64)
    if merge_repeats and (weight is None or _has_valid_weights(name, rows[weight])):
        shared_rows, keys = _rows_with_shared_key(pair_keys(*endpoints), is_kept)
        repeats, firsts = _find_repeats(stored, shared_rows, keys, weight)
        ledger.distinguishing_columns += _distinguishing_columns(stored, shared_rows, keys, weight)
    if weight is not None and len(repeats):
        summed, sums = _exact_sums(rows[weight], repeats, firsts)
        is_exact = arrays.to_numpy(sums.is_valid())
        summed, sums = summed[is_exact], sums.drop_null()
        repeats = repeats[np.isin(firsts, summed)]
        fields = {"column": weight, "old": rows[weight].take(summed), "new": sums}
        ledger.add_rows("duplicate-edges", "summed", name, table, summed, **fields)
        rows = replace_column(rows, weight, replace_cells(rows[weight], summed, sums))
    ledger.add_rows("duplicate-edges", "removed", name, table, repeats)
    is_kept[repeats] = False

    if not is_kept.all():
        ledger.removed[name] = table.filter(~is_kept)
    return replace(table, rows=rows).filter(is_kept), is_kept


def _weight_column(table: CopiedTable) -> str | None:
    """Return the column to add up: the one of --weight-col, or else one named like a weight."""
    named = (name for name in table.rows.column_names if names.key(name) in names.WEIGHTS)
    weight = table.roles.get("weight") or next(named, None)
    has_other_role = weight in (table.roles["source"], table.roles["target"], table.primary_key)
    return None if has_other_role else weight


def _has_valid_weights(name: str, column: Column) -> bool:
    try:
        clean_weights(column, row_locator(name))
    except InputError:
        return False
    return True


def _rows_with_shared_key(keys: Array, is_kept: Array) -> tuple[Array, Array]:
    """Return, in order, the kept rows whose key occurs more than once, and their keys."""
    order = parallel.sort_with_order(keys)  # this also sorts `keys` in place
    is_equal = keys[1:] == keys[:-1]
    positions = np.flatnonzero(np.append(is_equal, False) | np.append(False, is_equal))
    positions = positions[is_kept[order[positions]]]
    positions = positions[order[positions].argsort()]
    return order[positions], keys[positions]


def _distinguishing_columns(
    table: CopiedTable, rows: Array, keys: Array, weight: str | None
) -> list[str]:
    """Return the columns, apart from the weight, in which rows with the same key differ."""
    if not len(rows):
        return []
    columns, firsts = set(table.rows.column_names), first_of_group(joint_codes([keys]))

    def differs(column: str) -> bool:
        codes = table.row_codes(rows, ignored=columns - {column})
        return bool((codes != codes[firsts]).any())

    ignored = table.roles["source"], table.roles["target"], weight
    return [name for name in table.rows.column_names if name not in ignored and differs(name)]


def _find_repeats(
    table: CopiedTable, rows: Array, keys: Array, weight: str | None
) -> tuple[Array, Array]:
    """Return the rows that equal an earlier one in all but the weight, and that earlier row."""
    if not len(rows):
        return rows, rows
    codes = table.row_codes(rows, ignored=[table.roles["source"], table.roles["target"], weight])
    firsts = rows[first_of_group(joint_codes([keys, codes]))]
    return rows[rows != firsts], firsts[rows != firsts]


def _exact_sums(weights: Any, repeats: Array, firsts: Array) -> tuple[Array, Any]:
    """Add the weight of each row in `repeats` to that of its row in `firsts`.

    Return the distinct first rows, in order, and their sums. A sum is null where the column's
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
    """Return a function that gives the exact sum of cells of this type, or None if it has none."""
    if pa.types.is_integer(dtype):
        return partial(_add_integers, np.iinfo(str(dtype)).max)
    if pa.types.is_floating(dtype):
        return partial(_add_floats, np.dtype(f"float{dtype.bit_width}").type)
    if pa.types.is_decimal(dtype):
        return partial(_add_decimals, Decimal(10) ** (dtype.precision - dtype.scale))
    if arrays.is_text(pa.array([], dtype)) or pa.types.is_string_view(dtype):
        return _add_texts
    return lambda _cells: None  # a boolean, for example, cannot hold 2


def _exact_total(numbers: Sequence[Decimal]) -> Decimal:
    with decimal.localcontext(_UNROUNDED):
        return sum((number for number in numbers if number), Decimal(0))


def _add_integers(largest: int, cells: Sequence[int]) -> int | None:
    total = sum(cells)
    return total if total <= largest else None


def _add_decimals(bound: Decimal, cells: Sequence[Decimal]) -> Decimal | None:
    total = _exact_total(cells)
    return total if total < min(bound, Decimal(limits.GREATEST_WEIGHT)) else None


def _add_floats(float_type: Any, cells: Sequence[float]) -> Any:
    """Add floats if the sum is exact for their binary values, or for their printed decimals.

    So 0.1 + 0.2 is 0.3, and 1e16 + 1 has no sum.
    """
    for as_decimal in (float, str):
        total = _exact_total([Decimal(as_decimal(float_type(cell))) for cell in cells])
        if total > min(limits.GREATEST_WEIGHT, float(np.finfo(float_type).max)):
            return None
        if Decimal(as_decimal(rounded := float_type(float(total)))) == total:
            return rounded
    return None


def _add_texts(cells: Sequence[str]) -> str | None:
    """Add weights that are stored as text. They are valid, so a comma is a decimal comma."""
    numbers = [cell.strip().replace(",", ".") for cell in cells]
    if any(float(number) == 0 and Decimal(number) for number in numbers):
        return None  # such as 1e-999999, which is read as 0 and has a million digits
    total = _exact_total(list(map(Decimal, numbers)))
    return f"{total:f}" if total <= limits.GREATEST_WEIGHT else None
