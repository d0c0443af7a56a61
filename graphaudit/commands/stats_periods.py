"""What `stats --every` adds: the measures and class shares of each period of time."""

from __future__ import annotations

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
from graphaudit.render.document import Block, Cell, Heading, LineChart, TableBlock, as_notes

_MAIN_MEASURES = ("h_edge", "h_jaccard", "h_adj", "li_edge", "target_assortativity")
_LISTED_CLASSES = 4  # in the report; CSV and JSON have every class


def stats_by_period(graph: Graph, period: Period) -> Periods:
    rows = []
    for start, position, subgraph in by_period(graph, period):
        engine = MemoryEngine(subgraph)
        if sets := engine.multi_label_summary():
            measures = catalogue.measure_multi_label(sets)
            sizes, edges = np.empty(0), sets.measured_edges
        else:
            summary = engine.summary()
            measures = catalogue.measure(Mixing(summary), regression=engine.profile.regression)
            sizes, edges = summary.connected[: len(graph.classes)], summary.measured_edges
        shares = (sizes / max(sizes.sum(), 1)).tolist()
        count = subgraph.relation.counts.rows
        rows.append(
            PeriodRow(
                start, position, count, _same_class_share(subgraph), edges, measures.values, shares
            )
        )
    notes = (
        ["Class shares are among the nodes that have a measured edge in the period."]
        if graph.classes
        else []
    )
    if any(row.rows_within is not None for row in rows):
        notes.append("'within' is the share of rows inside a class, before repeats are merged.")
    relation = graph.relation
    if relation.dated is None:
        notes.append("An edge has the time of its later endpoint.")
    elif period.unit and not relation.dated.is_date:
        notes.append("The times are plain numbers, and are read as seconds.")
    timed_rows = sum(row.rows for row in rows)
    if untimed_rows := (relation.counts.rows if relation.dated else len(relation)) - timed_rows:
        notes.append(f"Edge rows without a time, which are in no period: {untimed_rows:,}.")
    return Periods(rows, graph.classes, tuple(notes))


def _same_class_share(graph: Graph) -> float | None:
    """Return the share of labelled edge rows within a class, counting every repeat."""
    if not graph.classes or not isinstance(graph.links, Edges):
        return None
    keys = graph.edges.keys
    both_ways = keys[keys & BOTH == BOTH]
    first, second = (
        graph.labels[endpoint]
        for endpoint in unpack(np.concatenate([keys, both_ways, graph.edges.repeated]))
    )
    known = (first != UNLABELLED) & (second != UNLABELLED)
    return float((first == second)[known].mean()) if known.any() else None


class PeriodRow(Struct, frozen=True):
    start: str
    position: float  # on the time axis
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

    def _table(self, keys: Sequence[str], classes: Sequence[int]) -> TableBlock:
        rows: list[list[Cell]] = [
            [
                *(row.start, row.rows, row.rows_within, row.measured_edges),
                *map(row.measures.get, keys),
                *(row.class_shares[index] for index in classes),
            ]
            for row in self.rows
        ]
        shares = [f"share {self.classes[index]}" for index in classes]
        return TableBlock(["start", "rows", "within", "measured", *map(label, keys), *shares], rows)

    def records(self) -> TableBlock:
        return self._table(
            list(self.rows[0].measures) if self.rows else [], range(len(self.classes))
        )

    def _main_columns(self) -> tuple[list[str], list[int]]:
        """Return the main measures that are defined, and the classes whose shares change most."""

        def share_range(index: int) -> float:
            shares = [row.class_shares[index] for row in self.rows if row.measured_edges]
            return max(shares, default=0) - min(shares, default=0)

        keys = [
            key
            for key in _MAIN_MEASURES
            if any(row.measures.get(key) is not None for row in self.rows)
        ]
        return keys, sorted(sorted(range(len(self.classes)), key=share_range)[-_LISTED_CLASSES:])

    def table(self) -> TableBlock:
        """Return the short table for people; `records` has every column."""
        return self._table(*self._main_columns())

    def blocks(self, *, pictures: bool) -> list[Block]:
        notes, (keys, classes) = list(self.notes), self._main_columns()
        if len(classes) < len(self.classes):
            notes.append("The classes whose shares change most are shown; CSV and JSON have all.")
        blocks: list[Block] = [Heading("By period"), self._table(keys, classes), *as_notes(notes)]
        if not (pictures and keys):
            return blocks
        steps = [(row.position, row.start) for row in self.rows]
        measures = {key: [row.measures[key] for row in self.rows] for key in keys}
        if any(row.rows_within is not None for row in self.rows):
            measures["rows within a class"] = [row.rows_within for row in self.rows]
        shares = {
            self.classes[index]: [
                row.class_shares[index] if row.measured_edges else None for row in self.rows
            ]
            for index in classes
        }
        blocks.append(LineChart("periods", "Measures by period", steps, measures))
        if shares:
            blocks.append(LineChart("period-classes", "Class shares by period", steps, shares))
        return blocks
