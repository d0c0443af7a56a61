"""Columns of dates or of plain numbers as floats, and the window of --since and --until."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from graphaudit.errors import InputError, UsageError, quoted
from graphaudit.infer import columns, reshaping
from graphaudit.kernels import arrays
from graphaudit.kernels import text as spelling
from graphaudit.kernels.types import Array, Column
from graphaudit.model import epochs, missing_values, names
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.row_accounts import NO_TIME, OUTSIDE_WINDOW
from graphaudit.model.table import Batch, Table, Where
from graphaudit.options import ReadOptions

_YEAR_LAST = r"^(?P<one>\d{1,2})[-/.](?P<other>\d{1,2})[-/.](?P<year>\d{4})(?P<rest>\D.*|)$"
_COMPACT = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?:\.0)?$"  # as in 20250131
# To the ISO form that Arrow reads, with a zone. Each is a pattern and what takes its place.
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


def dated_nodes(nodes: NodeTable, wanted: str) -> NodeTable:
    if nodes.other_end:
        raise UsageError("--node-time-col needs a node table.", "give the labels in a table")
    table, is_date = _with_times(nodes.table, wanted, "--node-time-col")
    return replace(nodes, table=table, time=len(nodes.table.columns), is_date=is_date)


def dated_edges(edges: EdgeTable, wanted: str, options: ReadOptions) -> EdgeTable:
    """Under a window, a row without a time is left out."""
    table, is_date = _with_times(edges.table, wanted, "--time-col")
    at = len(edges.table.columns)
    if options.since or options.until:
        ticks = None if is_date else epochs.ticks_per_second(np.nanmax([0, *table.sample(at)]))
        since = _bound("--since", options.since, is_date, ticks) if options.since else -np.inf
        until = _bound("--until", options.until, is_date, ticks) if options.until else np.inf
        if since >= until:
            raise UsageError("--since is not before --until.", "the window leaves --until out")

        def inside(found: list[Column]) -> Array:
            times = arrays.to_numpy(found[0])
            return (since <= times) & (times < until)

        table = reshaping.filtered(table, [at], _has_time, NO_TIME)
        table = reshaping.filtered(table, [at], inside, OUTSIDE_WINDOW)
    return replace(edges, table=table, time=at, is_date=is_date)


def _has_time(columns: list[Column]) -> Array:
    return ~np.isnan(arrays.to_numpy(columns[0]))


def _with_times(table: Table, wanted: str, option: str) -> tuple[Table, bool]:
    at = columns.named(table.name, table.columns, wanted, option)
    cells = [text for value in table.sample(at) if (text := _text(value))]
    is_date = 2 * sum(map(names.is_number, cells)) < len(cells)
    is_compact = 10 * sum(bool(re.fullmatch(_COMPACT, cell)) for cell in cells) > 9 * len(cells)
    commas = [cell for cell in cells if "," in cell]
    if commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        raise InputError(
            f"In the times of {table.name}, the comma of {quoted(commas[0])} may mark thousands "
            "or a fraction.",
            "write the numbers without it, or with a point",
        )
    day_first = cache(partial(_is_day_first, table, at))

    def make(batch: Batch) -> Array:
        column = arrays.plain(batch.columns[0])
        if not arrays.is_numpy(column) and pa.types.is_nested(column.type):
            raise InputError(
                f"Column {quoted(table.title(at))} of {table.name} holds {column.type}, "
                "which cannot be a time.",
                f"give {option} a column of dates or of plain numbers",
            )
        if is_compact:
            column = compute.replace_substring_regex(arrays.to_text(column), _COMPACT, r"\1-\2-\3")
        if is_date or is_compact:
            return _seconds(column, batch.where, day_first)
        return _numbers(column, batch.where)

    return reshaping.derived(table, f"({table.title(at)})", [at], make), is_date or is_compact


def _text(value: object) -> str:
    return "" if (text := str(value).strip()).casefold() in missing_values.IN_TIMES else text


def _filled(texts: Any) -> Any:
    texts = compute.utf8_trim_whitespace(texts)
    blank = compute.is_in(
        compute.utf8_lower(texts), arrays.text_array(sorted(missing_values.IN_TIMES))
    )
    return compute.if_else(blank, None, texts)


def _floats(column: Any) -> Array:
    return arrays.to_numpy(column.cast("float64", safe=False).fill_null(np.nan))


def _numbers(column: Column, where: Where) -> Array:
    if arrays.is_numpy(column):
        found = column.astype(np.float64)
    else:
        texts = compute.replace_substring(_filled(arrays.to_text(column)), ",", ".")
        found = _floats(_cast(texts, pa.float64(), column, where))
    return np.where(np.isinf(found), np.nan, found)


def _seconds(column: Any, where: Where, day_first: Callable[[], bool]) -> Array:
    """A time without a zone is taken as UTC."""
    column = pa.array(column) if arrays.is_numpy(column) else column
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return _floats(column.cast(pa.timestamp("us"), safe=False).cast("int64")) / 1e6
    for kind in (pa.timestamp("us"), _IN_UTC):
        with suppress(pa.ArrowException):
            column[:16].cast(kind)  # Arrow would word an error for every bad value
            return _seconds(column.cast(kind), where, day_first)
    texts = _filled(arrays.to_text(column))
    if compute.any(compute.match_substring_regex(texts, _YEAR_LAST)).as_py():
        order = r"\3-\2-\1\4" if day_first() else r"\3-\1-\2\4"
        texts = compute.replace_substring_regex(texts, _YEAR_LAST, order)
    is_morning, is_late = (_has(texts, rf"(?i)\d ?{half}m$") for half in "ap")
    is_twelve = _has(texts, r"[ T]12:[\d:.]+ ?\w\w$")
    for pattern, form in ((r"(?i) ?[ap]m$", ""), *_TO_ISO):
        texts = compute.replace_substring_regex(texts, pattern, form)
    half_days = np.select([is_late & ~is_twelve, is_morning & is_twelve], [1, -1], 0)
    return _seconds(_cast(texts, _IN_UTC, column, where), where, day_first) + 43200 * half_days


def _has(texts: Any, pattern: str) -> Array:
    return spelling.matches(texts.fill_null(""), pattern)


def _cast(texts: Any, kind: Any, written: Any, where: Where) -> Any:
    with suppress(pa.ArrowException):
        return texts.cast(kind)
    for row, text in enumerate(texts):
        try:
            text.cast(kind)
        except pa.ArrowException:
            raise InputError(
                f"{where(row)}: {quoted(written[row])} is not a time that can be read.",
                "write dates as 2025-01-31 or 2025-01-31 14:05:00, or all times as plain numbers",
            ) from None
    raise ValueError("a column of times could not be read")


def _is_day_first(table: Table, at: int) -> bool:
    """In dates such as 03/04/2025, only a number above 12 can tell."""
    above, example = {"one": False, "other": False}, ""
    for part in table.parts([at]):
        texts = _filled(arrays.to_text(part().columns[0])).drop_null().unique()
        texts = texts.filter(compute.match_substring_regex(texts, _YEAR_LAST))
        found = compute.extract_regex(texts, _YEAR_LAST)
        example = example or "".join(texts[:1].tolist())
        for key in above:
            above[key] |= (compute.max(found.field(key).cast("int8")).as_py() or 0) > 12
    if above["one"] == above["other"]:
        raise InputError(
            f"Column {quoted(table.title(at))} of {table.name} has dates such as "
            f"{quoted(example)}, in which day and month "
            f"{'stand both ways' if above['one'] else 'could be swapped'}.",
            "write them with the year first, as in 2025-01-31",
        )
    return above["one"]


def _bound(option: str, text: str, is_date: bool, ticks: float | None) -> float:
    """Beside numbers that count from 1970 in `ticks` a second, 2025 is a year."""
    is_dated = is_date or (ticks and re.fullmatch(rf"(19|20)\d\d([-/.].*)?|{_COMPACT}", text))
    if not is_dated and names.is_number(text):
        return float(text.replace(",", "."))
    if is_dated and not re.match(_YEAR_LAST, text):
        cells = arrays.text_array([re.sub(_COMPACT, r"\1-\2-\3", text)])
        with suppress(InputError):
            if np.isfinite(found := _seconds(cells, lambda _: option, lambda: False)[0]):
                return float(found) * (ticks or 1)
    kind = "dates, such as 2025-01-31" if is_date else "plain numbers"
    raise UsageError(f"{option} cannot be {quoted(text)}.", f"the times are {kind}; give one")
