"""Splitting a graph with timestamps into one graph for each period."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphaudit import limits
from graphaudit.build.edges import EdgeRows, merge_edge_rows
from graphaudit.build.memberships import MembershipRows, merge_membership_rows
from graphaudit.errors import UsageError, quoted
from graphaudit.kernels.keys import FORWARD, without_directions
from graphaudit.kernels.runs import run_starts, split_keys
from graphaudit.kernels.types import Array
from graphaudit.model import epochs, names
from graphaudit.model.graph import Graph
from graphaudit.model.links import DatedRows, Edges, Relation, SharedNeighbours

# Each unit as a datetime64 unit and a multiple of it.
_UNITS = {
    **{"second": ("s", 1), "minute": ("m", 1), "hour": ("h", 1), "day": ("D", 1), "week": ("D", 7)},
    **{"month": ("M", 1), "quarter": ("M", 3), "year": ("Y", 1)},
}
_SPELLINGS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "y": "year"}
_SPELLINGS |= {"daily": "day"} | {
    unit + suffix: unit for unit in _UNITS for suffix in ("", "s", "ly")
}
_FIRST_MONDAY = 4  # in days from 1970-01-01, so that weeks begin on a Monday
_MAX_DEFAULT_PERIODS = 30  # about as many as a chart can label


class Period:
    """The value of --every: a multiple of a calendar unit, or a plain number if `unit` is None."""

    def __init__(self, text: str) -> None:
        parsed = re.fullmatch(r"(\d*)\s*([a-z]+)", text := text.strip().lower())
        self.unit, self.length = None, 0.0
        if parsed and parsed[2] in _SPELLINGS:
            self.unit, count = _UNITS[_SPELLINGS[parsed[2]]]
            self.length = count * int(parsed[1] or 1)
        elif names.is_number(text):
            self.length = float(text.replace(",", "."))
        if not 0 < self.length < 1e18:
            raise UsageError(
                f"--every cannot be {quoted(text)}.",
                f"give {', '.join(_UNITS)}, a multiple such as 6h, or a plain number",
            )

    def starts(self, times: Array) -> Array:
        """Return the start of the period that contains each time. Dates are seconds since 1970."""
        if self.unit is None:
            return np.floor(times / self.length + 1e-9) * self.length
        steps = np.floor(times).astype("datetime64[s]").astype(f"datetime64[{self.unit}]")
        length = int(self.length)
        first = _FIRST_MONDAY if self.unit == "D" and length % 7 == 0 else 0
        return steps - (steps.view(np.int64) - first) % length

    def name(self, start: np.generic, *, is_date: bool) -> str:
        """Return the display name of the period that begins at `start`."""
        if self.unit is None:
            return f"{start:.12g}"
        if not is_date:
            return str(start.astype("datetime64[s]").astype(np.int64))
        return str(start.astype("datetime64[m]") if self.unit == "h" else start).replace("T", " ")


def by_period(graph: Graph, period: Period) -> Iterator[tuple[str, float, Graph]]:
    """Yield the name, the numeric start and the graph of each period that has rows."""
    rows = graph.relation.dated or _date_rows_by_nodes(graph)
    if rows.is_date and period.unit is None:
        raise UsageError("--every needs a unit for dates.", "give one such as day, 6h or month")
    dated = np.flatnonzero(~np.isnan(rows.times))
    times, is_date = rows.times[dated], rows.is_date
    if period.unit and not is_date:
        times, is_date = _to_seconds(times, period)
    starts = period.starts(times)
    order = starts.argsort(kind="stable")
    first_rows = run_starts(starts[order])
    if len(first_rows) > limits.PERIODS:
        raise UsageError(
            f"--every gives {len(first_rows):,} periods, over the limit of {limits.PERIODS:,}.",
            "give --every a longer period, or narrow the time with --since and --until",
        )
    groups = np.split(dated[order], first_rows[1:])
    for start, in_period in zip(starts[order[first_rows]], groups, strict=False):
        match graph.relation:
            case Edges():
                weights = None if rows.weights is None else rows.weights[in_period]
                links: Relation = merge_edge_rows(EdgeRows(rows.keys[in_period], weights))
            case SharedNeighbours(shared_ids=shared_ids):
                links = merge_membership_rows(MembershipRows(rows.keys[in_period], shared_ids))
        name = period.name(start, is_date=is_date)
        yield name, float(start.astype(float)), replace(graph, links=links)


def default_period(graph: Graph) -> Period:
    """Return the shortest round period that divides the time span into about 30 or fewer."""
    rows = graph.relation.dated or _date_rows_by_nodes(graph)
    times = rows.times[~np.isnan(rows.times)]
    if not len(times) or not (span := float(np.ptp(times))):
        raise UsageError("All the times are the same.", "check the time column")
    if not (ticks := 1 if rows.is_date else epochs.ticks_per_second(times.max())):
        unit = 10.0 ** np.floor(np.log10(span / _MAX_DEFAULT_PERIODS))
        multiple = next(n for n in (1, 2, 5, 10) if span <= _MAX_DEFAULT_PERIODS * unit * n)
        return Period(f"{unit * multiple:.12f}")
    extremes = np.array([times.min(), times.max()]) / ticks
    for period in map(Period, _UNITS):
        first, last = period.starts(extremes).view(np.int64)
        if last - first <= _MAX_DEFAULT_PERIODS * period.length:
            return period
    return Period("10y")


def _to_seconds(times: Array, period: Period) -> tuple[Array, bool]:
    """Read plain numbers as Unix times, years or elapsed seconds.

    Return seconds, and whether they count from 1970. Step numbers and values such as 202501 would
    all fall in one period, so they are refused.
    """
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


def _date_rows_by_nodes(graph: Graph) -> DatedRows:
    """Date each edge by the later of its endpoints, and each membership by its member."""
    if graph.task.times is None:
        raise UsageError(
            "--every needs times, and this relation has none.",
            "give --time-col for a column of its table, or --node-time-col",
        )
    times, is_date = graph.task.times.values, graph.task.times.is_date
    if isinstance(graph.links, SharedNeighbours):
        keys = graph.links.keys
        return DatedRows(keys, None, times[split_keys(keys)[1]], is_date)
    keys, (low, high) = without_directions(graph.edges.keys) | FORWARD, graph.edges.pairs()
    return DatedRows(keys, graph.edges.pair_weights(), np.maximum(times[low], times[high]), is_date)
