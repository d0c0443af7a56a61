"""The time columns of the edges and the nodes, and what `--since` and `--until` mean."""

import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from msgspec import structs

from graphaudit.errors import InputError, UsageError, listed, quoted
from graphaudit.infer import columns
from graphaudit.infer.edge_columns import Edges
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import TableProfile
from graphaudit.kernels import arrays
from graphaudit.model import epochs, missing_values, names
from graphaudit.model.card import TimeColumn, window_text
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions


def with_edge_times(
    relations: Mapping[str, Edges], own_columns: Mapping[str, str], options: ReadOptions
) -> tuple[dict[str, Edges], tuple[str, ...]]:
    """Give the relations their time columns, and return a note on the window, if there is one.

    `own_columns` has the time columns that a YAML card names for single relations.
    """
    time_columns, window, dated = dict(own_columns), window_text(options), dict(relations)
    if wanted := options.time_col:
        having = [
            name for name, edges in relations.items() if edges.table.matching([names.key(wanted)])
        ]
        time_columns |= dict.fromkeys(having or relations, wanted)
    if window and not time_columns:
        raise UsageError("--since and --until need the edges' times.", "give --time-col")
    for name in filter(time_columns.__contains__, relations):
        rows = relations[name].rows_as_loaded(options)
        time = _describe_times(rows, time_columns[name], "--time-col")
        if window:
            time = structs.replace(time, window=_parse_window(rows.table, time, options))
        dated[name] = relations[name].with_spec(time=time)
    if not window:
        return dated, ()
    undated = [name for name in relations if name not in time_columns]
    exception = f" {listed(undated)} has no times, and is kept whole." if undated else ""
    return dated, (f"Only edge rows with a time {window} are used.{exception}",)


def with_node_times(nodes: Nodes, options: ReadOptions) -> Nodes:
    """Give the nodes the time column of `--node-time-col`, if that is set."""
    if not options.node_time_col:
        return nodes
    if nodes.spec.target_columns:
        raise UsageError("--node-time-col needs a node table.", "give the labels in a table")
    table = nodes.table.view(nodes.load(options).table)
    return nodes.with_spec(time=_describe_times(table, options.node_time_col, "--node-time-col"))


def _describe_times(table: TableProfile, wanted: str, option: str) -> TimeColumn:
    """Return the position and the format of the time column that `option` names."""
    from graphaudit.build.times import COMPACT_DATE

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
        ).about(table.name)
    if 10 * sum(bool(re.fullmatch(COMPACT_DATE, text)) for text in texts) > 9 * len(texts):
        return TimeColumn(position=column.position, format="compact date")
    is_date = 2 * sum(map(names.is_number, texts)) < len(texts)
    return TimeColumn(position=column.position, format="date" if is_date else "number")


def _parse_window(table: Table, time: TimeColumn, options: ReadOptions) -> tuple[float, float]:
    """Return `--since` and `--until` in the units of a time column."""
    from graphaudit.build.times import append_times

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
    from graphaudit.build.times import COMPACT_DATE, YEAR_LAST, parse_dates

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
