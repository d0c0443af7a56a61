"""Hashes of stored cells that are equal when the values are, whatever the file format.

Two columns are hashed together, because a cell of a text file has no type of its own: `1.50` is
a number beside a column of numbers, and text beside a column of text or another text file. Two
different cells get the same 64-bit hash with a chance of about 5e-20.
"""

import json
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from graphaudit.changes.diff.floats import as_stored_float32
from graphaudit.changes.diff.matching import Cells
from graphaudit.kernels import arrays, text
from graphaudit.kernels.arrow_types import any_as_text, decoded
from graphaudit.kernels.hashing import fingerprints, scramble
from graphaudit.kernels.types import Array, Arrow
from graphaudit.model import booleans, missing_values
from graphaudit.model.ids import as_integers

_MISSING = np.uint64(0x6D697373696E6721)  # any constant that is unlikely to be a value's hash
_FLOAT_DIGITS = 15  # a 64-bit float tells apart all decimals of this many significant digits
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# Leading zeros, as in the postcode 02134, make a cell text.
_NUMBER = r"^[-+]?(((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
# How programs print numbers and booleans. Declared text equals a number only in this spelling.
_PRINTED_NUMBER = r"^(-?((0|[1-9]\d*)(\.(0|\d*[1-9]))?(e[-+]\d+)?|inf)|(?i:true|false))$"
_DATE = r"^\d{4}-\d\d-\d\d"
_TIME_OF_DAY = r"[T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?"
_LOCAL_TIME = f"{_DATE}({_TIME_OF_DAY})?$"
_ZONED_TIME = rf"{_DATE}{_TIME_OF_DAY}(Z|[-+]\d\d(:?\d\d)?)$"
_SAMPLE_ROWS = 100  # checked first, so that a column of words is not parsed in full


def cell_hashes(old: Cells, new: Cells) -> tuple[Array, Array]:
    """Return a hash of each cell of two versions of a column. Null and NaN are both missing."""
    before, after = _simplified(old.values), _simplified(new.values)
    types = before.type, after.type
    if any(map(_is_list, types)):
        with suppress(ValueError, OverflowError, pa.ArrowException):
            return _list_hashes(_as_lists(before), _as_lists(after))
    if all(map(pa.types.is_struct, types)) and set(types[0].names) == set(types[1].names):
        return _struct_hashes(before, after)
    if all(map(pa.types.is_duration, types)):
        return _tick_hashes(before), _tick_hashes(after)
    if _is_mixed(old) or _is_mixed(new) or any(map(_is_number, types)):
        return (
            _number_or_text_hashes(old, before, new, after),
            _number_or_text_hashes(new, after, old, before),
        )
    if any(map(pa.types.is_timestamp, types)):
        return _time_hashes(before), _time_hashes(after)
    if any(map(pa.types.is_time, types)):
        before, after = (_without_zero_fraction(any_as_text(side)) for side in (before, after))
    if not (old.is_untyped or new.is_untyped):
        return _text_hashes(before), _text_hashes(after)
    has_sqlite_times = (
        old.is_untyped != new.is_untyped
        and all(map(arrays.is_text, (before, after)))
        and (_holds_times(before) or _holds_times(after))
    )
    if has_sqlite_times:  # SQLite stores dates as text, in a spelling of its own
        return _time_hashes(before), _time_hashes(after)
    return _text_hashes(before, empty_is_missing=True), _text_hashes(after, empty_is_missing=True)


def _number_or_text_hashes(cells: Cells, values: Arrow, other: Cells, other_values: Arrow) -> Array:
    """Hash one version of a column that has numbers in either version.

    `values` and `other_values` are the simplified cells. Text counts as the number that it spells,
    unless its format or the user declares it to be text, or the other version stores it as text.
    """
    hashes = _number_hashes(values, other_values.type)
    if not arrays.is_text(values):
        return hashes
    if _is_mixed(cells):
        is_text = _text_cells_of_union(cells.values)
        if _is_number(other_values.type):
            is_text &= ~text.matches(values, _PRINTED_NUMBER)
    else:
        is_text = _is_declared_text(cells, values, other_values.type)
        if _is_mixed(other):
            texts = other_values.filter(arrays.to_arrow(_text_cells_of_union(other.values)))
            is_text = is_text | arrays.to_numpy(compute.is_in(any_as_text(values), texts))
    if not is_text.any():
        return hashes
    empty_is_missing = cells.is_untyped or other.is_untyped
    return np.where(is_text, _text_hashes(values, empty_is_missing=empty_is_missing), hashes)


def _is_mixed(cells: Cells) -> bool:
    """Return whether each cell has a type of its own, as in SQLite."""
    return bool(pa.types.is_union(cells.values.type))


def _text_cells_of_union(values: Arrow) -> Array:
    """Return a mask of the cells that are stored as text or bytes."""
    cells = arrays.contiguous(values).tolist()
    return np.array([isinstance(cell, str | bytes) for cell in cells], bool)


def _is_declared_text(cells: Cells, texts: Arrow, other_type: Any) -> Array:
    """Return a mask of the cells that stay text beside numbers, such as the code `+4912`."""
    if (cells.is_untyped and not cells.is_category) or pa.types.is_decimal(other_type):
        return np.zeros(len(texts), bool)
    is_text = ~text.matches(texts, _PRINTED_NUMBER)
    return is_text & ~_is_missing_word(texts) if cells.is_untyped else is_text


def _holds_times(texts: Arrow) -> bool:
    """Return whether some cells are ISO 8601 times, and all others are missing."""
    for part in (texts[:_SAMPLE_ROWS], texts):
        is_time = text.matches(part, f"{_LOCAL_TIME}|{_ZONED_TIME}")
        if not is_time.all() and not (is_time | _is_missing_word(part)).all():
            return False
    return bool(is_time.any())


def _simplified(values: Arrow) -> Arrow:
    """Return the column as one array of a basic type that holds the same values."""
    values = decoded(arrays.contiguous(values))
    dtype = values.type
    if pa.types.is_dictionary(dtype):
        return _simplified(values.dictionary).take(values.indices)
    if pa.types.is_union(dtype):  # as in SQLite, where each cell has its own type
        return any_as_text(values)
    if pa.types.is_boolean(dtype):
        return values.cast("int8")
    if pa.types.is_float16(dtype):
        return values.cast("float32")
    if pa.types.is_date(dtype):
        return values.cast(pa.timestamp("ms"))
    if pa.types.is_map(dtype):
        return values.cast(pa.list_(pa.struct([dtype.key_field, dtype.item_field])))
    if pa.types.is_null(dtype):
        return values.cast("large_string")
    return values


def _is_number(dtype: Any) -> bool:
    return pa.types.is_integer(dtype) or pa.types.is_floating(dtype) or pa.types.is_decimal(dtype)


def _is_list(dtype: Any) -> bool:
    return hasattr(dtype, "value_field")


def _is_bytes(dtype: Any) -> bool:
    return "binary" in str(dtype) and not pa.types.is_nested(dtype)


def _is_null(values: Arrow) -> Array:
    return arrays.to_numpy(values.is_null())


def _is_missing_word(texts: Arrow) -> Array:
    return _is_null(texts) | text.is_among(compute.ascii_lower(texts), missing_values.WORDS)


def _text_hashes(values: Arrow, *, empty_is_missing: bool = False) -> Array:
    texts = values.cast("large_binary") if _is_bytes(values.type) else any_as_text(values)
    if not len(texts):
        return np.empty(0, np.uint64)
    is_missing = _is_null(texts)
    if empty_is_missing:
        is_missing = is_missing | (np.diff(arrays.text_buffers(texts)[0]) == 0)
    return np.where(is_missing, _MISSING, fingerprints(texts)[:, 0])


def _without_zero_fraction(times: Arrow) -> Arrow:
    return compute.replace_substring_regex(times, r"\.0*$|(\.\d*[1-9])0+$", r"\1")


def _normalised_numbers(texts: Arrow) -> Arrow:
    """Return the texts trimmed and in lower case, with true and false as 1 and 0."""
    lower = compute.ascii_lower(compute.ascii_trim_whitespace(texts)).cast("large_string")
    for word, value in booleans.LITERALS.items():
        is_word = compute.equal(lower, arrays.text_array([word])[0])
        if is_word.true_count:
            lower = compute.if_else(is_word, arrays.text_array([str(int(value))])[0], lower)
    return lower


def _number_hashes(values: Arrow, other_type: Any) -> Array:
    """Hash numbers exactly. Text is rounded only if the other version holds floats.

    A number's hash is that of the nearest 64-bit float, plus that of the digits that the float
    cannot hold. A cell that is no number is hashed as text.
    """
    if pa.types.is_floating(values.type):
        hashes = _float_hashes(arrays.zero_filled(values).astype(np.float64), other_type)
        return np.where(_is_null(values), _MISSING, hashes)
    if pa.types.is_integer(values.type):
        integers = arrays.zero_filled(values)
        hashes = _float_hashes(integers.astype(np.float64), None)
        long = np.flatnonzero(np.abs(integers.astype(np.float64)) >= 10**_FLOAT_DIGITS)
        if pa.types.is_floating(other_type):
            long = long[[int(float(number)) != number for number in integers[long].tolist()]]
        hashes[long] += _extra_digit_hashes(arrays.to_text(integers[long]))
        return np.where(_is_null(values), _MISSING, hashes)
    if not pa.types.is_floating(other_type) and (parsed := _plain_integers(values)) is not None:
        return _number_hashes(arrays.to_arrow(parsed), other_type)
    texts = _normalised_numbers(any_as_text(values))
    is_number = text.matches(texts, _NUMBER)
    numbers, hashes = texts, np.empty(len(values), np.uint64)
    if not is_number.all():
        numbers = texts.filter(arrays.to_arrow(is_number))
        hashes = np.where(_is_missing_word(texts), _MISSING, _text_hashes(values))
    number_hashes = _float_hashes(arrays.to_numpy(numbers.cast("float64")), other_type)
    if len(numbers) and not pa.types.is_floating(other_type):
        long = np.flatnonzero(np.diff(arrays.text_buffers(numbers)[0]) > _FLOAT_DIGITS)
        number_hashes[long] += _extra_digit_hashes(numbers.take(arrays.to_arrow(long)))
    hashes[is_number] = number_hashes
    return hashes


def _plain_integers(values: Arrow) -> Array | None:
    """Parse a text column of integers without a regular expression, or return None."""
    return as_integers(values) if arrays.is_text(values) and not values.null_count else None


def _float_hashes(numbers: Array, other_type: Any) -> Array:
    if other_type is not None and pa.types.is_float32(other_type):
        numbers = as_stored_float32(numbers)
    return np.where(np.isnan(numbers), _MISSING, scramble((numbers + 0.0).view(np.uint64)))


def _extra_digit_hashes(numbers: Arrow) -> Array:
    """Hash the significant digits of each number that has more than a float holds. Others get 0."""
    if not len(numbers):
        return np.empty(0, np.uint64)
    mantissas = numbers
    if compute.match_substring(numbers, "e").true_count:
        mantissas = compute.replace_substring_regex(numbers, "e.*", "")
    digits = compute.replace_substring(compute.ascii_trim(mantissas, "+-0."), ".", "")
    is_long = np.diff(arrays.text_buffers(digits)[0]) > _FLOAT_DIGITS
    return np.where(is_long, fingerprints(digits)[:, 0], np.uint64(0))


def _tick_hashes(values: Arrow) -> Array:
    """Hash timestamps or durations as nanoseconds, which may wrap around."""
    ticks = arrays.zero_filled(values.cast("int64")).view(np.uint64)
    hashes = scramble(ticks * np.uint64(_NANOSECONDS[values.type.unit]))
    return np.where(_is_null(values), _MISSING, hashes)


def _time_hashes(values: Arrow) -> Array:
    """Hash instants, which text gives in ISO 8601. A time without a zone counts as UTC."""
    if pa.types.is_timestamp(values.type):
        return _tick_hashes(values)
    texts = any_as_text(values)
    hashes = np.where(_is_missing_word(texts), _MISSING, _text_hashes(texts))
    for pattern, zone in ((_LOCAL_TIME, None), (_ZONED_TIME, "UTC")):
        rows = np.flatnonzero(text.matches(texts, pattern))
        times = texts.take(arrays.to_arrow(rows))
        for unit in ("ns", "us"):  # nanoseconds reach only from 1677 to 2262
            with suppress(pa.ArrowInvalid):
                hashes[rows] = _tick_hashes(times.cast(pa.timestamp(unit, zone)))
                break
    return hashes


def _as_lists(values: Arrow) -> Arrow:
    """Return a column of lists, parsing text as JSON. Raise ValueError for anything else."""
    if arrays.is_text(values):
        values = pa.array([json.loads(cell) if cell else None for cell in values.tolist()])
    if not _is_list(values.type):
        raise ValueError("the column does not hold lists")
    return values


def _list_hashes(before: Any, after: Any) -> tuple[Array, Array]:
    """Hash each list from the hashes of its items and their positions."""

    def combined(lists: Arrow, items: Array) -> Array:
        lengths = arrays.list_lengths(lists).astype(np.int64)
        stops = lengths.cumsum()
        positions = np.arange(len(items)) - np.repeat(stops - lengths, lengths)
        terms = scramble(items + scramble(positions.astype(np.uint64) + np.uint64(1)))
        sums = np.append(np.uint64(0), terms.cumsum())
        return np.where(_is_null(lists), _MISSING, sums[stops] - sums[stops - lengths])

    old_items, new_items = cell_hashes(Cells(before.flatten()), Cells(after.flatten()))
    return combined(before, old_items), combined(after, new_items)


def _struct_hashes(before: Any, after: Any) -> tuple[Array, Array]:
    """Hash each struct from its fields, whatever their order."""
    old, new = np.zeros(len(before), np.uint64), np.zeros(len(after), np.uint64)
    for name in sorted(before.type.names):
        fields = cell_hashes(Cells(before.field(name)), Cells(after.field(name)))
        old, new = scramble(old) + fields[0], scramble(new) + fields[1]
    return np.where(_is_null(before), _MISSING, old), np.where(_is_null(after), _MISSING, new)
