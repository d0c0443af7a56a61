"""Parsing a column of dates or plain numbers as floats, and keeping a window of times.

Dates become seconds from 1970. A time without a zone is taken as UTC, and a missing time is NaN.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from graphaudit.build import reshaping
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Array, Column
from graphaudit.model import missing_values
from graphaudit.model.card import TimeColumn
from graphaudit.model.row_accounts import NO_TIME, OUTSIDE_WINDOW
from graphaudit.model.table import Batch, RowLocator, Table

YEAR_LAST = r"^(?P<first>\d{1,2})[-/.](?P<second>\d{1,2})[-/.](?P<year>\d{4})(?P<rest>\D.*|)$"
COMPACT_DATE = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?:\.0)?$"  # as in 20250131
# The patterns and replacements that, in turn, give the ISO form with a zone that Arrow reads.
_TO_ISO = (
    (r"^(\d{4})[/.](\d{1,2})[/.](\d{1,2})", r"\1-\2-\3"),
    (r"^(\d{4})$", r"\1-01"),
    (r"^(\d{4}-\d{1,2})$", r"\1-01"),
    (r"^(\d{4})-(\d)-", r"\1-0\2-"),
    (r"^(\d{4}-\d\d)-(\d)(\D|$)", r"\1-0\2\3"),
    (r"^(\d{4}-\d\d-\d\d)$", r"\1 00:00"),
    (r"^(\d{4}-\d\d-\d\d)[ T,]+(\d):", r"\1 0\2:"),
    (r"[.,](\d{6})\d*", r".\1"),
    (r" ?(UTC|GMT)$", "Z"),
    (r" ([-+]\d\d(:?\d\d)?)$", r"\1"),
    (r"([ T][\d:.]+)$", r"\1Z"),
)
_IN_UTC = pa.timestamp("us", "UTC")
_SECONDS_IN_12_HOURS = 12 * 60 * 60


def append_times(table: Table, time: TimeColumn, option: str) -> Table:
    """Append the parsed times as a column, and keep only the rows in their window, if any."""
    name = table.column_name(time.position)
    is_day_first = cache(partial(_is_day_first, table, time.position))

    def parse(batch: Batch) -> Array:
        column = arrays.plain(batch.columns[0])
        if not arrays.is_numpy(column) and pa.types.is_nested(column.type):
            raise InputError(
                f"Column {quoted(name)} of {table.name} holds {column.type}, "
                "which cannot be a time.",
                f"give {option} a column of dates or of plain numbers",
            ).about(table.name)
        if time.format == "number":
            return _parse_numbers(column, batch.where)
        if time.format == "compact date":
            column = compute.replace_substring_regex(
                arrays.to_text(column), COMPACT_DATE, r"\1-\2-\3"
            )
        return parse_dates(column, batch.where, is_day_first)

    dated = reshaping.derived(table, f"({name})", [time.position], parse)
    dated = replace(dated, time_sources=(*table.time_sources, (len(table.columns), time.position)))
    if time.window is None:
        return dated
    since, until = time.window

    def has_time(columns: list[Column]) -> Array:
        return ~np.isnan(arrays.to_numpy(columns[0]))

    def is_in_window(columns: list[Column]) -> Array:
        times = arrays.to_numpy(columns[0])
        return (since <= times) & (times < until)

    dated = reshaping.filtered(dated, [len(table.columns)], has_time, NO_TIME)
    return reshaping.filtered(dated, [len(table.columns)], is_in_window, OUTSIDE_WINDOW)


def _missing_as_null(texts: Any) -> Any:
    texts = compute.utf8_trim_whitespace(texts)
    missing_words = arrays.text_array(sorted(missing_values.IN_TIMES))
    return arrays.null_where(compute.is_in(compute.utf8_lower(texts), missing_words), texts)


def _parse_numbers(column: Column, where: RowLocator) -> Array:
    if arrays.is_numpy(column):
        times = column.astype(np.float64)
    else:
        texts = compute.replace_substring(_missing_as_null(arrays.to_text(column)), ",", ".")
        times = arrays.to_floats(_cast(texts, pa.float64(), column, where))
    return np.where(np.isinf(times), np.nan, times)


def parse_dates(column: Any, where: RowLocator, is_day_first: Callable[[], bool]) -> Array:
    """Return seconds from 1970. `is_day_first` is called only if some dates end in the year."""
    column = pa.array(column) if arrays.is_numpy(column) else column
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return arrays.to_floats(column.cast(pa.timestamp("us"), safe=False).cast("int64")) / 1e6
    for dtype in (pa.timestamp("us"), _IN_UTC):
        with suppress(pa.ArrowException):
            column[:16].cast(dtype)  # Fail early: Arrow formats an error for every bad value.
            return parse_dates(column.cast(dtype), where, is_day_first)
    texts = _missing_as_null(arrays.to_text(column))
    if compute.any(compute.match_substring_regex(texts, YEAR_LAST)).as_py():
        year_first = r"\3-\2-\1\4" if is_day_first() else r"\3-\1-\2\4"
        texts = compute.replace_substring_regex(texts, YEAR_LAST, year_first)
    is_am, is_pm, is_twelve = (
        text.matches(texts, pattern)
        for pattern in (r"(?i)\d ?am$", r"(?i)\d ?pm$", r"[ T]12:[\d:.]+ ?\w\w$")
    )
    for pattern, replacement in ((r"(?i) ?[ap]m$", ""), *_TO_ISO):
        texts = compute.replace_substring_regex(texts, pattern, replacement)
    half_days = np.select([is_pm & ~is_twelve, is_am & is_twelve], [1, -1], 0)
    seconds = parse_dates(_cast(texts, _IN_UTC, column, where), where, is_day_first)
    return seconds + _SECONDS_IN_12_HOURS * half_days


def _cast(texts: Any, dtype: Any, as_written: Any, where: RowLocator) -> Any:
    """Cast a batch, or raise an error that quotes its first unreadable time."""
    with suppress(pa.ArrowException):
        return texts.cast(dtype)
    for row, cell in enumerate(texts):
        try:
            cell.cast(dtype)
        except pa.ArrowException:
            raise InputError(
                f"{where(row)}: {quoted(as_written[row])} is not a time that can be read.",
                "write dates as 2025-01-31 or 2025-01-31 14:05:00, or all times as plain numbers",
            ) from None
    raise ValueError("a column of times could not be read")


def _is_day_first(table: Table, position: int) -> bool:
    """Return whether 03/04/2025 is in April. Only a number above 12 in the column can prove it."""
    exceeds_twelve, example = {"first": False, "second": False}, ""
    for batch in table.batches([position]):
        texts = _missing_as_null(arrays.to_text(batch)).drop_null().unique()
        texts = texts.filter(compute.match_substring_regex(texts, YEAR_LAST))
        fields = compute.extract_regex(texts, YEAR_LAST)
        example = example or "".join(texts[:1].tolist())
        for field in exceeds_twelve:
            exceeds_twelve[field] |= (
                compute.max(fields.field(field).cast("int8")).as_py() or 0
            ) > 12
    if exceeds_twelve["first"] == exceeds_twelve["second"]:
        raise InputError(
            f"Column {quoted(table.column_name(position))} of {table.name} has dates such as "
            f"{quoted(example)}, in which day and month "
            f"{'stand both ways' if exceeds_twelve['first'] else 'could be swapped'}.",
            "write them with the year first, as in 2025-01-31",
        ).about(table.name)
    return exceeds_twelve["first"]
