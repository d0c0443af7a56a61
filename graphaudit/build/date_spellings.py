"""Recognising dates among the cells of a feature column, where a doubt must not stop the run."""

import numpy as np
from pyarrow import compute

from graphaudit.build import times
from graphaudit.errors import InputError
from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Array, Arrow

_MONTH_NAMES = (
    *("jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?"),
    *("aug(?:ust)?", "sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"),
)
_ANY_MONTH_NAME = "|".join(_MONTH_NAMES)
_DAY, _MONTH, _YEAR = r"(0?[1-9]|[12]\d|3[01])", r"(0?[1-9]|1[0-2])", r"[1-9]\d{3}"
_CLOCK = r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d([.,]\d+)?)?"
_TIME = rf"([ T]{_CLOCK}( ?(?i:[ap]m)| ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?))?)?"
_YEAR_FIRST = rf"^{_YEAR}(-(0[1-9]|1[0-2])|[-/.]{_MONTH}[-/.]{_DAY}{_TIME})$"
_DAY_FIRST = rf"^{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}{_TIME}$"
_MONTH_FIRST = rf"^{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}{_TIME}$"
_SHORT_YEAR = r"^(\d\d?/\d\d?/|\d\d\.\d\d\.|\d\d?-[A-Za-z]{3}-)"
_ORDINAL = r"(\d\d?)(?:st|nd|rd|th|\.)?"
# The patterns and replacements that, in turn, give a spelling that `times` reads, except that a
# month may still be a name, as in 2025-Jan-31.
_RESPELLINGS = (
    (r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
    (rf"{_SHORT_YEAR}([0-6]\d)( |$)", r"\120\2\3"),
    (rf"{_SHORT_YEAR}([7-9]\d)( |$)", r"\119\2\3"),
    (rf"(?i)^({_ANY_MONTH_NAME})\.? {_ORDINAL},? (\d{{4}})", r"\3-\1-\2"),
    (rf"(?i)^{_ORDINAL}[- /]?({_ANY_MONTH_NAME})[.,]?[- /]?(\d{{4}})", r"\3-\2-\1"),
    (rf"(?i)^({_ANY_MONTH_NAME})\.?[- ](\d{{4}})$", r"\2-\1-01"),
    (r"(?:,| at) (\d\d?:)", r" \1"),
    # The name of a zone is ambiguous, so such a time is taken as it is written.
    (r"(:\d\d(?: ?[APap][Mm])?) (?:UTC|[A-Z]{2,3}T)$", r"\1"),
)
# Every date above has one of these, so this pattern rules out most other columns quickly.
DATE_HINT = rf"(?i)^\d{{1,4}}[-/.]\d\d?[-/.]\d|^\d{{4}}-\d\d$|({_ANY_MONTH_NAME}).{{0,8}}\d\d"


def parse_dates(cells: Arrow) -> Array:
    """Return each cell in seconds from 1970, or NaN if it is not a date.

    The order of day and month is the one that fits more cells. If both fit equally, the day is
    first in 03.04.2025, and the month is first in 03/04/2025.
    """
    is_date = text.matches(cells, _YEAR_FIRST)
    is_day_first = False
    if is_date.sum() < len(cells) - cells.null_count:
        cells = _respell(cells)
        day_first, month_first = (
            text.matches(cells, order) for order in (_DAY_FIRST, _MONTH_FIRST)
        )
        has_dots = text.matches(cells, r"^\d\d?\.").any()
        is_day_first = bool(day_first.sum() + has_dots > month_first.sum())
        is_date = text.matches(cells, _YEAR_FIRST) | (day_first if is_day_first else month_first)
    seconds = np.full(len(cells), np.nan)
    seconds[is_date] = _parse_valid(cells.filter(arrays.to_arrow(is_date)), is_day_first)
    return seconds


def _respell(cells: Arrow) -> Arrow:
    for pattern, replacement in _RESPELLINGS:
        cells = compute.replace_substring_regex(cells, pattern, replacement)
    if text.matches(cells, r"^\d{4}-\pL").any():
        for number, name in enumerate(_MONTH_NAMES, 1):
            cells = compute.replace_substring_regex(cells, f"(?i)-{name}-", f"-{number}-")
    return cells


def _parse_valid(dates: Arrow, is_day_first: bool) -> Array:
    """Parse the dates. An impossible one, such as 30 February, is found by bisection and is NaN."""
    try:
        return times.parse_dates(dates, str, lambda: is_day_first)
    except InputError:
        if len(dates) <= 1:
            return np.full(len(dates), np.nan)
    halves = dates[: len(dates) // 2], dates[len(dates) // 2 :]
    return np.concatenate([_parse_valid(half, is_day_first) for half in halves])
