"""Whether a time column holds dates or plain numbers, and what `--since` and `--until` mean."""

import re
from contextlib import suppress

import numpy as np

from graphaudit.build.times import COMPACT_DATE, YEAR_LAST, append_times, parse_dates
from graphaudit.errors import InputError, UsageError, quoted
from graphaudit.infer import columns
from graphaudit.infer.profiles import TableProfile
from graphaudit.kernels import arrays
from graphaudit.model import epochs, missing_values, names
from graphaudit.model.card import TimeColumn
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions


def describe_times(table: TableProfile, wanted: str, option: str) -> TimeColumn:
    """Return the position and the format of the time column that `option` names."""
    column = table[columns.named(table.name, table.columns, wanted, option)]
    texts = [
        text
        for text in map(str.strip, column.texts)
        if text.casefold() not in missing_values.IN_TIMES
    ]
    with_commas = [text for text in texts if "," in text]
    if with_commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) for text in with_commas):
        raise InputError(
            f"In the times of {table.name}, the comma of {quoted(with_commas[0])} may mark "
            "thousands or a fraction.",
            "write the numbers without it, or with a point",
        )
    if 10 * sum(bool(re.fullmatch(COMPACT_DATE, text)) for text in texts) > 9 * len(texts):
        return TimeColumn(position=column.position, format="compact date")
    is_date = 2 * sum(map(names.is_number, texts)) < len(texts)
    return TimeColumn(position=column.position, format="date" if is_date else "number")


def parse_window(table: Table, time: TimeColumn, options: ReadOptions) -> tuple[float, float]:
    """Return `--since` and `--until` in the units of a time column."""
    ticks = None
    if not time.is_date:  # large numbers are probably Unix times, in seconds or a finer unit
        sample = append_times(table, time, "--time-col").sample(len(table.columns))
        ticks = epochs.ticks_per_second(np.nanmax([0, *sample]))
    since = _parse_bound("--since", options.since, time, ticks) if options.since else -np.inf
    until = _parse_bound("--until", options.until, time, ticks) if options.until else np.inf
    if since >= until:
        raise UsageError("--since is not before --until.", "the window leaves --until out")
    return since, until


def _parse_bound(option: str, text: str, time: TimeColumn, ticks: float | None) -> float:
    """Parse one bound. Beside Unix times with `ticks` a second, 2025 is a year."""
    looks_like_date = re.fullmatch(rf"(19|20)\d\d([-/.].*)?|{COMPACT_DATE}", text)
    is_date = time.is_date or (ticks and looks_like_date)
    if not is_date and names.is_number(text):
        return float(text.replace(",", "."))
    if is_date and not re.match(YEAR_LAST, text):
        cells = arrays.text_array([re.sub(COMPACT_DATE, r"\1-\2-\3", text)])
        with suppress(InputError):
            if np.isfinite(seconds := parse_dates(cells, lambda _: option, lambda: False)[0]):
                return float(seconds) * (ticks or 1)
    form = "dates, such as 2025-01-31" if time.is_date else "plain numbers"
    raise UsageError(f"{option} cannot be {quoted(text)}.", f"the times are {form}; give one")
