"""A graph with dates, cut into periods."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphaudit import limits
from graphaudit.build.edges import KeyedRows, merge_rows
from graphaudit.build.memberships import MemberRows, merge_members
from graphaudit.errors import UsageError, quoted
from graphaudit.kernels.keys import FORWARD, without_directions
from graphaudit.kernels.runs import run_starts, split_keys
from graphaudit.kernels.types import Array
from graphaudit.model import epochs, names
from graphaudit.model.graph import Graph
from graphaudit.model.links import DatedRows, Edges, Relation, SharedNeighbours

# Each unit as NumPy's, and how many of those.
_UNITS = {
    **{"second": ("s", 1), "minute": ("m", 1), "hour": ("h", 1), "day": ("D", 1), "week": ("D", 7)},
    **{"month": ("M", 1), "quarter": ("M", 3), "year": ("Y", 1)},
}
_SPELLINGS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "y": "year"}
_SPELLINGS |= {"daily": "day"} | {unit + end: unit for unit in _UNITS for end in ("", "s", "ly")}
_FIRST_MONDAY = 4  # in days from 1970


class Period:
    """A calendar unit, or a length in the unit of plain numbers."""

    def __init__(self, text: str) -> None:
        found = re.fullmatch(r"(\d*)\s*([a-z]+)", text := text.strip().lower())
        self.unit, self.length = None, 0.0
        if found and found[2] in _SPELLINGS:
            self.unit, count = _UNITS[_SPELLINGS[found[2]]]
            self.length = count * int(found[1] or 1)
        elif names.is_number(text):
            self.length = float(text.replace(",", "."))
        if not 0 < self.length < 1e18:
            raise UsageError(
                f"--every cannot be {quoted(text)}.",
                f"give {', '.join(_UNITS)}, a multiple such as 6h, or a plain number",
            )

    def starts(self, times: Array) -> Array:
        """Where the period of each time begins. Dates are seconds from 1970."""
        if self.unit is None:
            return np.floor(times / self.length + 1e-9) * self.length
        steps = np.floor(times).astype("datetime64[s]").astype(f"datetime64[{self.unit}]")
        length = int(self.length)
        first = _FIRST_MONDAY if self.unit == "D" and length % 7 == 0 else 0
        return steps - (steps.view(np.int64) - first) % length

    def name(self, start: np.generic, *, is_date: bool) -> str:
        if self.unit is None:
            return f"{start:.12g}"
        if not is_date:
            return str(start.astype("datetime64[s]").astype(np.int64))
        return str(start.astype("datetime64[m]") if self.unit == "h" else start).replace("T", " ")


def by_period(graph: Graph, period: Period) -> Iterator[tuple[str, float, Graph]]:
    """Each period that has rows: its name, its start as a number, and its graph."""
    rows = graph.relation.dated or _dated_by_nodes(graph)
    if rows.is_date and period.unit is None:
        raise UsageError("--every needs a unit for dates.", "give one such as day, 6h or month")
    known = np.flatnonzero(~np.isnan(rows.times))
    times, is_date = rows.times[known], rows.is_date
    if period.unit and not is_date:
        times, is_date = _as_seconds(times, period)
    starts = period.starts(times)
    order = starts.argsort(kind="stable")
    cuts = run_starts(starts[order])
    if len(cuts) > limits.PERIODS:
        raise UsageError(
            f"That gives {len(cuts):,} periods, over the limit of {limits.PERIODS:,}.",
            "give --every a longer one, or narrow the time with --since and --until",
        )
    for start, at in zip(starts[order[cuts]], np.split(known[order], cuts[1:]), strict=False):
        match graph.relation:
            case Edges():
                weights = None if rows.weights is None else rows.weights[at]
                links: Relation = merge_rows(KeyedRows(rows.keys[at], weights))
            case SharedNeighbours(shared_ids=shared_ids):
                links = merge_members(MemberRows(rows.keys[at], shared_ids))
        yield (
            period.name(start, is_date=is_date),
            float(start.astype(float)),
            replace(graph, links=links),
        )


def suited_period(graph: Graph) -> Period:
    """The shortest usual one that gives at most 30."""
    rows = graph.relation.dated or _dated_by_nodes(graph)
    known = rows.times[~np.isnan(rows.times)]
    if not len(known) or not (span := float(np.ptp(known))):
        raise UsageError("The times do not differ.", "check the time column")
    if not (ticks := 1 if rows.is_date else epochs.ticks_per_second(known.max())):
        unit = 10.0 ** np.floor(np.log10(span / 30))
        return Period(f"{next(unit * n for n in (1, 2, 5, 10) if span <= 30 * unit * n):.12f}")
    ends = np.array([known.min(), known.max()]) / ticks
    for period in map(Period, _UNITS):
        if np.diff(period.starts(ends).view(np.int64))[0] <= 30 * period.length:
            return period
    return Period("10y")


def _as_seconds(times: Array, period: Period) -> tuple[Array, bool]:
    """And whether they count from 1970. Step numbers and 202501 would all fall in one period."""
    first, last = (times.min(), times.max()) if len(times) else (0, 0)
    if ticks := epochs.ticks_per_second(last):
        return times / ticks, True
    if first >= 1000 and last < 3000 and period.unit == "Y":
        return (times - 1970).astype("datetime64[Y]").astype("datetime64[s]").astype(float), True
    if 3000 < last < 1e11 and len(set(period.starts(np.array([first, last])))) > 1:
        return times, False
    raise UsageError(
        "The times are plain numbers, and do not look like seconds.",
        "give --every a number in their own unit, or write them as dates",
    )


def _dated_by_nodes(graph: Graph) -> DatedRows:
    """An edge is as old as its later end."""
    if graph.task.times is None:
        raise UsageError(
            "--every needs times, and this relation has none.",
            "give a --time-col of its table, or --node-time-col",
        )
    times, is_date = graph.task.times.values, graph.task.times.is_date
    if isinstance(graph.links, SharedNeighbours):
        keys = graph.links.keys
        return DatedRows(keys, None, times[split_keys(keys)[1]], is_date)
    keys, (low, high) = without_directions(graph.edges.keys) | FORWARD, graph.edges.pairs()
    return DatedRows(keys, graph.edges.pair_weights(), np.maximum(times[low], times[high]), is_date)
