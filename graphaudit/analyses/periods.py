"""What `stats --every` adds."""

import numpy as np

from graphaudit.clean.periods import Period, by_period
from graphaudit.engines.choice import engine_for
from graphaudit.kernels.keys import BOTH, unpack
from graphaudit.measures import catalogue
from graphaudit.measures.formulas import Mixing
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.reports.periods import PeriodRow, Periods


def stats_by_period(graph: Graph, period: Period) -> Periods:
    rows, timed = [], 0
    for start, place, part in by_period(graph, period):
        engine = engine_for(part)
        if sets := engine.set_summary():
            found, sizes, edges = catalogue.measure_sets(sets), np.empty(0), sets.measured_edges
        else:
            summary = engine.summary()
            found = catalogue.measure(Mixing(summary), regression=engine.profile.regression)
            sizes, edges = summary.connected[: len(graph.classes)], summary.measured_edges
        shares = (sizes / max(sizes.sum(), 1)).tolist()
        rows.append(
            PeriodRow(
                start, place, part.counts.rows, _rows_within(part), edges, found.values, shares
            )
        )
        timed += part.counts.rows
    notes = (
        ["Class shares are among the nodes that have a measured edge in the period."]
        if graph.classes
        else []
    )
    if any(row.rows_within is not None for row in rows):
        notes.append("'within' is the share of rows inside a class, before repeats are merged.")
    if graph.dated is None:
        notes.append("An edge has the time of its later end.")
    elif period.unit and not graph.dated.is_date:
        notes.append("The times are plain numbers, and are read as seconds.")
    if left := (graph.counts.rows if graph.dated else graph.links) - timed:
        notes.append(f"Edge rows without a time, which are in no period: {left:,}.")
    return Periods(rows, graph.classes, tuple(notes))


def _rows_within(graph: Graph) -> float | None:
    keys = graph.edges.keys
    both_ways = keys[keys & BOTH == BOTH]
    one, other = (
        graph.labels[end] for end in unpack(np.concatenate([keys, both_ways, graph.edges.repeated]))
    )
    known = (one != UNLABELLED) & (other != UNLABELLED)
    return float((one == other)[known].mean()) if graph.classes and known.any() else None
