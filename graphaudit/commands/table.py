"""The `table` command: the measures of several graphs side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from graphaudit import footprint
from graphaudit.commands.request import LabelsLike, Sources, available_offline, public, run_each
from graphaudit.commands.result import Report, ResultTable
from graphaudit.commands.sections import NAME, failure_notes, label, row_notes
from graphaudit.commands.stats import (
    NEEDS,
    NEEDS_FULL,
    Stats,
    benchmark_scatter,
    measure_graph,
    measure_source,
)
from graphaudit.measures.catalogue import (
    FULL,
    MEASURES,
    SETS,
    SIZES,
    TABLE_1,
    TARGET,
    check_metric_keys,
)
from graphaudit.measures.judgement import HOMOPHILOUS
from graphaudit.model.dataset import SeveralRelations
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.render.document import Block, Document, TableBlock, as_notes
from graphaudit.sources import registry
from graphaudit.sources.applicability import for_each
from graphaudit.sources.source import Source


@public
def table(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    columns: str | Sequence[str] | None = None,
    sort: str | None = None,
    transpose: bool = False,
    as_published: bool = False,
    full: bool = False,
    **options: Unpack[Options],
) -> StatsTable:
    """Measure several graphs side by side; by default, every benchmark that needs no download.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        columns: The measures and counts to show, or "all".
        sort: A measure, a count or "name", with ":asc" or ":desc" if wanted.
        transpose: Give each graph a column.
        as_published: Apply the conventions of Platonov et al.'s table.
        full: Add classes, neighbourhoods, uncertainty and structure.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> [row.name for row in graphaudit.table({"Cora": "cora"}, columns="h_adj")]
    ['Cora']
    """
    pipeline = Pipeline(labels, options)
    keys, order = _parse_columns(columns, full=full), _parse_sort(sort)
    used = [*keys, order[0]] if order else keys
    full = full or any(key in FULL for key in used)
    if sources is None and suite is None:
        sources = available_offline(registry.names())

    def measure(source: Source) -> Stats:
        if "graph_gain" not in used:
            return measure_source(pipeline, source, as_published=as_published, full=full)
        from graphaudit.commands import signal  # it imports SciPy

        needs = (NEEDS_FULL if full else NEEDS).also(footprint.signal)
        needs = replace(
            needs, graph_for="graph_gain", features=True, default_features=True, splits=True
        )
        graph = pipeline.graph(source, replace(needs, attributes=True))
        stats = measure_graph(graph, isolated_score_zero=as_published, fill=as_published, full=full)
        return signal.with_measured_gain(graph, [stats], signal.find_settings(None))[0]

    def measure_relations(source: Source) -> list[Stats]:
        try:
            return [measure(source)]
        except SeveralRelations as several:
            return for_each(measure, map(source.along, several.names))

    by_source, failures = run_each(pipeline, sources, suite, measure_relations)
    rows = [row for source_rows in by_source for row in source_rows]
    return StatsTable(
        rows=_sort_rows(rows, order),
        columns=keys,
        transpose=transpose,
        failures=failures,
    )


def _parse_columns(columns: str | Sequence[str] | None, *, full: bool) -> list[str]:
    if columns is None:
        return [*TABLE_1, *(FULL if full else ())]
    if columns == "all":
        return [*SIZES, *MEASURES, *(FULL if full else ())]
    keys = columns.replace(",", " ").split() if isinstance(columns, str) else list(columns)
    keys = [key for key in dict.fromkeys(key.lower() for key in keys) if key != "name"]
    check_metric_keys(keys, "--columns")
    return keys


def _parse_sort(sort: str | None) -> tuple[str, bool] | None:
    """Return the sort key and whether it descends. By default numbers do and names do not."""
    if sort is None:
        return None
    key, _, direction = sort.lower().partition(":")
    if direction not in ("", "asc", "desc"):
        check_metric_keys([sort], "--sort")
    elif key != "name":
        check_metric_keys([key], "--sort")
    return key, direction == "desc" or (not direction and key != "name")


def _sort_rows(results: list[Stats], sort: tuple[str, bool] | None) -> list[Stats]:
    """Sort by the key with undefined values last, or by default put homophilous graphs first."""
    if sort is None:
        return sorted(results, key=lambda result: not _is_homophilous(result))
    key, descending = sort
    if key == "name":
        return sorted(results, key=lambda result: result.name.casefold(), reverse=descending)
    values = {id(result): result.figures.get(key) for result in results}
    ranked = sorted(results, key=lambda result: values[id(result)] or 0, reverse=descending)
    return sorted(ranked, key=lambda result: values[id(result)] is None)


def _is_homophilous(result: Stats) -> bool:
    return (result["h_adj"] or 0) >= HOMOPHILOUS


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StatsTable(ResultTable[Stats]):
    """A sequence of `Stats`. `failures` has the sources that could not be read."""

    columns: Sequence[str]
    transpose: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Stats:
        return self.rows[index]

    def _column_keys(self) -> list[str]:
        """Return the chosen columns, and those that regression or multi-label targets need."""
        has_regression = any(
            not row.classes and set(TARGET) <= set(row.measures) for row in self.rows
        )
        multi_label = SETS if any(row.by_label for row in self.rows) else ()
        return list(
            dict.fromkeys([*self.columns, *(TARGET if has_regression else ()), *multi_label])
        )

    def _table(self, *, marked: bool) -> TableBlock:
        """Return a row for each graph. `marked` adds the relation and a footnote mark to names."""
        groups = [_is_homophilous(row) for row in self.rows]
        boundaries = [
            index for index in range(1, len(groups)) if groups[index] != groups[index - 1]
        ]
        keys = self._column_keys()

        def name(row: Stats) -> str:
            return row.origin.subject + ("*" if row.footnotes else "") if marked else row.name

        rows = [[name(row), *map(row.figures.get, keys)] for row in self.rows]
        rule = boundaries[0] if len(boundaries) == 1 else None
        return TableBlock([NAME, *map(label, keys)], rows, rule, compared="columns")

    def records(self) -> TableBlock:
        """Return the values as one flat table, without footnote marks."""
        table = self._table(marked=False)
        return table.transposed() if self.transpose else table

    def to_arrow(self) -> Any:
        return Report.to_arrow(replace(self, transpose=False))

    def paper_table(self) -> tuple[TableBlock, list[str]]:
        """Return the table for a paper, with footnote marks on the names, and its footnotes."""
        table = self._table(marked=True)
        notes = [f"* {row.name}: {' '.join(row.footnotes)}" for row in self.rows if row.footnotes]
        notes += [note for row in self.rows for note in row.estimate_notes()]
        return table.transposed() if self.transpose else table, notes

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        table, notes = self.paper_table()
        if table.rule:
            side = "Above" if _is_homophilous(self.rows[0]) else "Below"
            notes.insert(0, f"{side} the line: h_adj of at least {HOMOPHILOUS}.")
        for row in self.rows:
            notes += [
                f"{row.name}: " + note for note in row.origin.notes if not row.origin.benchmark
            ]
            notes += [f"{row.name}: {note}" for note in row_notes(row.origin.row_accounts)]
            reasons: dict[str, list[str]] = {}
            for key in (key for key in self.columns if key in row.undefined):
                reasons.setdefault(row.undefined[key], []).append(key)
            notes += [
                f"{row.name}: {keys[0] if len(keys) == 1 else '-'} is undefined, as {reason}."
                for reason, keys in reasons.items()
            ]
        blocks: list[Block] = [table, *as_notes(notes)]
        if pictures:
            blocks += [*failure_notes(self.failures), benchmark_scatter(self.rows)]
        return Document("", blocks, digits)
