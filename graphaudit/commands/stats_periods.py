"""What `stats --every` adds.

The measures and class shares of `stats --every`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.build.periods import Period, by_period
from graphaudit.commands.sections import label
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.kernels.keys import BOTH, unpack
from graphaudit.measures import catalogue
from graphaudit.measures.formulas import Mixing
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges
from graphaudit.model.targets import UNLABELLED
from graphaudit.render.document import Block, Cell, Grid, Heading, Lines, as_notes

_SHOWN = ("h_edge", "h_jaccard", "h_adj", "li_edge", "target_assortativity")
_CLASSES = 4  # that a page shows


class PeriodRow(Struct, frozen=True):
    start: str
    place: float  # on the axis of time
    rows: int
    rows_within: float | None  # h_edge before repeats are merged: each contact counts
    measured_edges: int
    measures: Mapping[str, float | None]
    class_shares: Sequence[float]


class Periods(Struct, frozen=True):
    rows: Sequence[PeriodRow]
    classes: Sequence[str]
    notes: tuple[str, ...]

    def to_list(self) -> list[dict[str, Any]]:
        return [
            {
                "start": row.start,
                "rows": row.rows,
                "rows_within": row.rows_within,
                "measured_edges": row.measured_edges,
                "measures": dict(row.measures),
                "class_shares": dict(zip(self.classes, row.class_shares, strict=True)),
            }
            for row in self.rows
        ]

    def _table(self, keys: Sequence[str], classes: Sequence[int]) -> Grid:
        rows: list[list[Cell]] = [
            [
                *(row.start, row.rows, row.rows_within, row.measured_edges),
                *map(row.measures.get, keys),
                *(row.class_shares[at] for at in classes),
            ]
            for row in self.rows
        ]
        shares = [f"share {self.classes[at]}" for at in classes]
        return Grid(["start", "rows", "within", "measured", *map(label, keys), *shares], rows)

    def records(self) -> Grid:
        return self._table(
            list(self.rows[0].measures) if self.rows else [], range(len(self.classes))
        )

    def _shown(self) -> tuple[list[str], list[int]]:
        """The main measures, and the classes whose shares move most."""

        def movement(at: int) -> float:
            shares = [row.class_shares[at] for row in self.rows if row.measured_edges]
            return max(shares, default=0) - min(shares, default=0)

        keys = [
            key for key in _SHOWN if any(row.measures.get(key) is not None for row in self.rows)
        ]
        return keys, sorted(sorted(range(len(self.classes)), key=movement)[-_CLASSES:])

    def table(self) -> Grid:
        return self._table(*self._shown())

    def blocks(self, *, pictures: bool) -> list[Block]:
        notes, (keys, classes) = list(self.notes), self._shown()
        if len(classes) < len(self.classes):
            notes.append("The classes whose shares move most are shown; CSV and JSON have all.")
        blocks: list[Block] = [Heading("By period"), self.table(), *as_notes(notes)]
        if not (pictures and keys):
            return blocks
        steps = [(row.place, row.start) for row in self.rows]
        measures = {key: [row.measures[key] for row in self.rows] for key in keys}
        if any(row.rows_within is not None for row in self.rows):
            measures["rows within a class"] = [row.rows_within for row in self.rows]
        shares = {
            self.classes[at]: [
                row.class_shares[at] if row.measured_edges else None for row in self.rows
            ]
            for at in classes
        }
        blocks.append(Lines("periods", "Measures by period", steps, measures))
        if shares:
            blocks.append(Lines("period-classes", "Class shares by period", steps, shares))
        return blocks


def stats_by_period(graph: Graph, period: Period) -> Periods:
    rows, timed = [], 0
    for start, place, part in by_period(graph, period):
        engine = MemoryEngine(part)
        if sets := engine.set_summary():
            found, sizes, edges = catalogue.measure_sets(sets), np.empty(0), sets.measured_edges
        else:
            summary = engine.summary()
            found = catalogue.measure(Mixing(summary), regression=engine.profile.regression)
            sizes, edges = summary.connected[: len(graph.classes)], summary.measured_edges
        shares = (sizes / max(sizes.sum(), 1)).tolist()
        count = part.relation.counts.rows
        rows.append(PeriodRow(start, place, count, _rows_within(part), edges, found.values, shares))
        timed += count
    notes = (
        ["Class shares are among the nodes that have a measured edge in the period."]
        if graph.classes
        else []
    )
    if any(row.rows_within is not None for row in rows):
        notes.append("'within' is the share of rows inside a class, before repeats are merged.")
    relation = graph.relation
    if relation.dated is None:
        notes.append("An edge has the time of its later end.")
    elif period.unit and not relation.dated.is_date:
        notes.append("The times are plain numbers, and are read as seconds.")
    if left := (relation.counts.rows if relation.dated else len(relation)) - timed:
        notes.append(f"Edge rows without a time, which are in no period: {left:,}.")
    return Periods(rows, graph.classes, tuple(notes))


def _rows_within(graph: Graph) -> float | None:
    if not isinstance(graph.links, Edges):
        return None
    keys = graph.edges.keys
    both_ways = keys[keys & BOTH == BOTH]
    one, other = (
        graph.labels[end] for end in unpack(np.concatenate([keys, both_ways, graph.edges.repeated]))
    )
    known = (one != UNLABELLED) & (other != UNLABELLED)
    return float((one == other)[known].mean()) if graph.classes and known.any() else None
