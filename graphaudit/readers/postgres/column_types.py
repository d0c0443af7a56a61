"""How each PostgreSQL type is selected, and converted to an Arrow type that has the same meaning.

The driver returns enums and extension types as bytes, numerics as text and char(n) with its
padding, and its arithmetic overflows on infinite times. So the server converts those first.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graphaudit.kernels import arrays
from graphaudit.kernels.arrow_types import EXACT_IN_A_FLOAT
from graphaudit.kernels.types import Arrow
from graphaudit.readers.connections import POSTGRESQL
from graphaudit.readers.databases import quote_identifier
from graphaudit.readers.postgres.catalogue import Attribute

_NUMBERS = ("bool", "int2", "int4", "int8", "float4", "float8")
_NATIVE = (*_NUMBERS, "text", "varchar", "bytea", "time")
_TIMES = ("date", "timestamp", "timestamptz")
_MAX_INT64_DIGITS, _MAX_DECIMAL_DIGITS = 18, 38
_MODIFIER_OFFSET = 4  # PostgreSQL adds VARHDRSZ to (precision << 16 | scale)
# Finite times near the ends of PostgreSQL's range, which stand in for the infinite ones in transit.
_EARLIEST, _LATEST = "4713-01-01 00:00+00 BC", "290000-01-01 00:00+00"
_EARLIEST_DAY, _LATEST_DAY = -2_440_550, 105_200_797  # the same, in days from 1970
_MICROSECONDS_A_DAY = 86_400 * 10**6


class Selection(NamedTuple):
    """A SQL expression for a column, and the conversion of what the driver returns for it."""

    expression: str
    convert: Callable[[Arrow], Arrow] = lambda column: column


def select(column: Attribute) -> Selection:
    name, type_name = quote_identifier(column.name), column.type_name
    if column.is_array:
        element = type_name if type_name in _NUMBERS else "text"
        return Selection(f"{name}::{'float8' if type_name == 'numeric' else element}[]")
    if type_name in _NATIVE:
        return Selection(f"{name}::{type_name}")
    if type_name in _TIMES:
        cases = f"WHEN '-infinity' THEN '{_EARLIEST}' WHEN 'infinity' THEN '{_LATEST}'"
        time = f"{name}::{type_name}"
        return Selection(f"CASE {time} {cases} ELSE {time} END", _restore_infinities)
    if type_name in ("numeric", "money"):
        return _select_numeric(f"nullif({name}::numeric, 'NaN')", column.modifier)
    if type_name == "citext":  # its values are equal if they are equal in lower case
        return Selection(f"lower({name}::text)")
    return Selection(f"{name}::text")


def select_exactly(column: Attribute) -> Selection:
    """Select a column for `Table.stored`, without the rounding and case folding of `select`."""
    name = quote_identifier(column.name)
    if column.type_name == "numeric" and column.is_array:
        return Selection(f"{name}::text[]", _exact_number_lists)
    if column.type_name in ("numeric", "money") and not column.is_array:
        declared = _declared_type(column.modifier)
        return Selection(f"{name}::numeric::text", partial(_exact_numbers, declared=declared))
    if column.type_name == "citext" and not column.is_array:
        return Selection(f"{name}::text", partial(_as_opaque, "citext"))
    return select(column)


def select_array_literal(column: Attribute) -> Selection:
    """Select an array as text, which keeps the dimensions that the driver would flatten."""
    return Selection(f"{quote_identifier(column.name)}::text")


def _as_opaque(type_name: str, texts: Arrow) -> Arrow:
    dtype = pa.opaque(pa.large_string(), type_name, POSTGRESQL)
    return dtype.wrap_array(arrays.contiguous(texts).cast(pa.large_string()))


def _exact_numbers(texts: Arrow, declared: Arrow | None = None) -> Arrow:
    """Return integers or decimals if one such type holds every value, and otherwise the text."""
    from pyarrow import compute

    def longest(pattern: str) -> int:
        rest = compute.replace_substring_regex(texts, pattern, "")
        return compute.max(compute.binary_length(rest)).as_py() or 0

    scale = longest(r"^[^.]*\.?|0+$")
    precision = max(longest(r"^-|\..*") + scale, 1)
    with suppress(ValueError):  # NaN, an infinity or too many digits
        if declared is not None:
            return texts.cast(declared)
        if scale == 0 and pa.types.is_integer((whole := _parse_numbers(texts)).type):
            return whole
        decimal = pa.decimal128 if precision <= _MAX_DECIMAL_DIGITS else pa.decimal256
        return texts.cast(decimal(precision, scale))
    return _as_opaque("numeric", texts)


def _exact_number_lists(lists: Any) -> Arrow:
    lists = pa.concat_arrays([arrays.contiguous(lists)])  # so that its offsets start at 0
    values = _exact_numbers(lists.values)
    return type(lists).from_arrays(lists.offsets, values, mask=lists.is_null())


def _select_numeric(number: str, modifier: int) -> Selection:
    if (dtype := _declared_type(modifier)) is None:
        return Selection(f"{number}::text", _parse_numbers)
    if pa.types.is_integer(dtype):
        return Selection(f"{number}::int8")
    return Selection(f"{number}::text", partial(_cast, dtype))


def _declared_type(modifier: int) -> Arrow | None:
    """Return the Arrow type for a numeric's precision and scale, or None if there is none."""
    precision, scale = divmod(modifier - _MODIFIER_OFFSET, 1 << 16)
    if not (precision > 0 and scale <= precision <= _MAX_DECIMAL_DIGITS):
        return None
    is_integer = scale == 0 and precision <= _MAX_INT64_DIGITS
    return pa.int64() if is_integer else pa.decimal128(precision, scale)


def _cast(dtype: Arrow, column: Arrow) -> Arrow:
    return column.cast(dtype)


def _parse_numbers(texts: Arrow) -> Arrow:
    """Parse numerics of any size. Whole numbers may be ids, so they keep every digit.

    Numbers whose whole part a float would round stay as text too.
    """
    from pyarrow import compute

    texts = compute.replace_substring_regex(texts, r"\.0+$", "")
    if compute.any(compute.match_substring_regex(texts, r"\.|Infinity")).as_py():
        floats = texts.cast(pa.float64())
        sizes = np.abs(arrays.zero_filled(floats))
        return texts if (sizes[np.isfinite(sizes)] >= EXACT_IN_A_FLOAT).any() else floats
    try:
        return texts.cast(pa.int64())
    except pa.ArrowInvalid:
        return texts


def _restore_infinities(times: Arrow) -> Arrow:
    """Store infinite times as the extreme integers, as `Table.stored` describes."""
    times = arrays.contiguous(times)
    width = times.type.bit_width
    ticks_a_day = 1 if pa.types.is_date32(times.type) else _MICROSECONDS_A_DAY
    ticks, largest = arrays.zero_filled(times.view(f"int{width}")), 2 ** (width - 1) - 1
    is_late, is_early = ticks >= _LATEST_DAY * ticks_a_day, ticks <= _EARLIEST_DAY * ticks_a_day
    if not (is_late | is_early).any():
        return times
    restored = np.where(is_late, largest, np.where(is_early, -largest, ticks))
    return pa.array(restored, mask=arrays.to_numpy(times.is_null())).view(times.type)
