"""Exact sums of the weights of repeated edge rows, in the type of their column."""

import decimal
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit import limits
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import run_starts
from graphaudit.kernels.types import Array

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
