"""Profiling a column of a table: deciding what it holds, and keeping its exact values.

Each decision rests on the whole column, so that the order of the rows changes nothing.
"""

from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import structs
from pyarrow import compute

from graphaudit.build import date_spellings
from graphaudit.kernels import arrays, text
from graphaudit.kernels.arrow_types import EXACT_IN_A_FLOAT, any_as_text
from graphaudit.kernels.hashing import fingerprints
from graphaudit.kernels.types import Array, Arrow
from graphaudit.model import missing_values
from graphaudit.model.columns import MISSING_CODE, ColumnKind, RawColumn
from graphaudit.readers import text_columns
from graphaudit.readers.text_columns import try_cast

# These thresholds are judgements.
_MIN_PARSED_SHARE = 0.8  # of the distinct cells, for a column of numbers or dates with stray words
_MIN_IDENTIFIER_SHARE = 0.9  # of the cells are distinct in a column of identifiers
_MIN_DISTINCT = 10  # fewer strings than this may all differ by chance
_MIN_TEXT_WORDS = 4  # on average in free text; names and most addresses are shorter
_MAX_SET_PHRASES = 100  # so few sentences are categories, if each occurs twice on average

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_PLACEHOLDERS = missing_values.PLACEHOLDER_KEYS - {"-1", "-1.0"} | missing_values.IN_TIMES


def profile(name: str, values: Any) -> RawColumn:
    """Return the raw column for an Arrow array of any type."""
    dtype = values.type
    if arrays.is_text(values):
        return _profile_text(name, values)
    if pa.types.is_date(dtype) or pa.types.is_timestamp(dtype):
        times = values.cast(pa.timestamp("ms")) if pa.types.is_date(dtype) else values
        seconds = arrays.to_floats(times.view("int64")) / _TICKS_PER_SECOND[times.type.unit]
        return RawColumn(name, "date", seconds)
    if pa.types.is_time(dtype) or pa.types.is_duration(dtype):
        return _numbers(name, values.view(f"int{dtype.bit_width}"))
    if pa.types.is_boolean(dtype):
        spellings = np.array([0.0, 1.0]), arrays.text_array(["false", "true"])
        return RawColumn(name, "number", arrays.to_floats(values), spellings=spellings)
    if pa.types.is_decimal(dtype):
        return _numbers(name, arrays.to_text(values))
    if pa.types.is_integer(dtype) or pa.types.is_floating(dtype) or pa.types.is_null(dtype):
        return _numbers(name, values)
    if is_binary_data(values):
        hashes = arrays.to_text(fingerprints(values.cast(pa.large_binary())))
        return _with_inferred_kind(
            strings(name, arrays.null_where(values.is_null(), hashes), "category")
        )
    return _with_inferred_kind(strings(name, values, "category"))


def is_binary_data(values: Any) -> bool:
    """Return whether the column holds bytes that are not UTF-8 text."""
    return "binary" in str(values.type).partition("<")[0] and (
        try_cast(values, pa.large_string()) is None
    )


def strings(name: str, values: Any, kind: ColumnKind) -> RawColumn:
    """Return a column of categories or texts, whatever its cells look like."""
    encoded = any_as_text(values).dictionary_encode()
    trimmed = compute.utf8_trim_whitespace(encoded.dictionary)
    merged = arrays.null_where(arrays.to_numpy(compute.binary_length(trimmed)) == 0, trimmed)
    merged = merged.dictionary_encode()
    codes = np.append(_codes(merged), MISSING_CODE)[_codes(encoded)]
    counts = np.bincount(codes[codes != MISSING_CODE], minlength=len(merged.dictionary))
    order = np.lexsort((arrays.to_numpy(compute.rank(merged.dictionary)), -counts))
    new_codes = np.append(arrays.inverse_permutation(order), MISSING_CODE).astype(np.int32)
    return RawColumn(name, kind, new_codes[codes], arrays.take(merged.dictionary, order))


def _codes(encoded: Any) -> Array:
    """Return the indices of a dictionary array, with `MISSING_CODE` for null."""
    is_valid = arrays.to_numpy(encoded.is_valid())
    return np.where(is_valid, arrays.zero_filled(encoded.indices), MISSING_CODE)


def _numbers(name: str, values: Any) -> RawColumn:
    """Return a column of numbers, from numbers or from their plain text."""
    numbers = arrays.to_floats(values)
    if has_infinity := bool((is_infinite := np.isinf(numbers)).any()):
        numbers = np.where(is_infinite, np.nan, numbers)
    column = RawColumn(name, "number", numbers, has_infinity=has_infinity)
    if pa.types.is_floating(values.type) or not (np.abs(numbers) >= EXACT_IN_A_FLOAT).any():
        return column
    # A float may have merged different integers, so they are measured from their median.
    encoded = arrays.null_where(np.isnan(numbers), values).dictionary_encode()
    if len(encoded.dictionary) == len(np.unique(numbers[~np.isnan(numbers)])):
        return column
    exact = [Decimal(value) for value in encoded.dictionary.tolist()]
    offset = int(sorted(exact)[len(exact) // 2])
    differences = np.array([*(float(value - offset) for value in exact), np.nan])
    return structs.replace(column, values=differences[_codes(encoded)], offset=offset)


def _profile_text(name: str, texts: Arrow) -> RawColumn:
    if text_columns.has_leading_zeros(texts):
        return _with_inferred_kind(strings(name, texts, "category"))
    if try_cast(texts, pa.float64()) is not None:
        return _numbers(name, texts)
    column = strings(name, texts, "category")
    assert column.categories is not None
    if (parsed := _parse_distinct(name, column.categories)) is None:
        return _with_inferred_kind(column)
    is_stray = parsed.is_missing & arrays.to_numpy(
        _without_placeholders(column.categories).is_valid()
    )
    stray_cells = (
        0 if parsed.has_infinity else int(is_stray[column.values[~column.is_missing]].sum())
    )
    return structs.replace(parsed.take(column.values), stray_cells=stray_cells)


def _without_placeholders(cells: Arrow) -> Arrow:
    is_placeholder = text.is_among(compute.utf8_lower(cells), _PLACEHOLDERS)
    return arrays.null_where(is_placeholder, cells)


def _parse_distinct(name: str, written: Arrow) -> RawColumn | None:
    """Parse a column's distinct strings as numbers, booleans or dates, if enough of them are."""
    cells = _without_placeholders(written)
    if cells.null_count == len(cells):
        # Words such as "none" and "unknown" may be the categories, if there is nothing else.
        is_empty = text_columns.clean_cells(written).null_count == len(written)
        return RawColumn(name, "number", np.full(len(cells), np.nan)) if is_empty else None
    if try_cast(cells, pa.float64()) is not None:
        return _numbers(name, cells)
    enough = _MIN_PARSED_SHARE * (len(cells) - cells.null_count)
    if (truths := text_columns.parse_booleans(text_columns.clean_cells(written))) is not None:
        return _with_spellings(RawColumn(name, "number", arrays.to_floats(truths)), written)
    if text.matches(cells, date_spellings.DATE_HINT).sum() >= enough:
        seconds = date_spellings.parse_dates(cells)
        if np.isfinite(seconds).sum() >= enough:
            return _with_spellings(RawColumn(name, "date", seconds), written)
    if text.matches(cells, r"^\D{0,6}\d[^\pL]*\D{0,6}$").sum() >= enough:
        numbers = text_columns.plain_numbers(cells)
        if len(numbers) - numbers.null_count >= enough:
            return _with_spellings(_numbers(name, numbers), written)
    return None


def _with_spellings(column: RawColumn, written: Arrow) -> RawColumn:
    return structs.replace(column, spellings=(column.values, written))


def _with_inferred_kind(column: RawColumn) -> RawColumn:
    """Mark a column of categories as free text or as identifiers, if its strings look so."""
    assert column.categories is not None
    distinct, present = len(column.categories), np.count_nonzero(~column.is_missing)
    if distinct < _MIN_DISTINCT or distinct <= min(_MAX_SET_PHRASES, present / 2):
        return column
    spaces = arrays.to_numpy(compute.count_substring(column.categories, " "))
    if spaces.mean() + 1 >= _MIN_TEXT_WORDS:
        return structs.replace(column, kind="text")
    if distinct > _MIN_IDENTIFIER_SHARE * present:
        return structs.replace(column, kind="text", is_identifier=True)
    return column
