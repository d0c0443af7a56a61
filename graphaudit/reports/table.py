"""The result of `table`: many graphs side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from graphaudit.measures.catalogue import FULL, MEASURES, SIZES, TABLE_1, TARGET, check_keys
from graphaudit.measures.judgement import HOMOPHILOUS
from graphaudit.render.document import Block, Document, Paragraph, Table
from graphaudit.reports.base import Failures, Report
from graphaudit.reports.stats import NAME, Stats, label, plane


def parse_columns(columns: str | Sequence[str] | None, *, full: bool) -> list[str]:
    if columns is None:
        return [*TABLE_1, *(FULL if full else ())]
    if columns == "all":
        return [*SIZES, *MEASURES, *(FULL if full else ())]
    keys = columns.replace(",", " ").split() if isinstance(columns, str) else list(columns)
    keys = [key for key in dict.fromkeys(key.lower() for key in keys) if key != "name"]
    check_keys(keys, "--columns")
    return keys


def parse_sort(sort: str | None) -> tuple[str, bool] | None:
    """A key and whether it descends. Without :asc or :desc, figures descend and names ascend."""
    if sort is None:
        return None
    key, _, way = sort.lower().partition(":")
    if key != "name" or way not in ("", "asc", "desc"):
        check_keys([key if way in ("", "asc", "desc") else sort], "--sort")
    return key, way == "desc" or (not way and key != "name")


def _is_homophilous(result: Stats) -> bool:
    return (result["h_adj"] or 0) >= HOMOPHILOUS


def in_order(results: list[Stats], sort: tuple[str, bool] | None) -> list[Stats]:
    """Without a key: the order given, with the more homophilous graphs first."""
    if sort is None:
        return sorted(results, key=lambda result: not _is_homophilous(result))
    key, descending = sort
    if key == "name":
        return sorted(results, key=lambda result: result.name.casefold(), reverse=descending)
    values = {id(result): result.figures.get(key) for result in results}
    ranked = sorted(results, key=lambda result: values[id(result)] or 0, reverse=descending)
    return sorted(ranked, key=lambda result: values[id(result)] is None)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StatsTable(Report):
    """A sequence of `Stats`. `failures` has the sources that could not be read."""

    rows: Sequence[Stats]
    columns: Sequence[str]
    transpose: bool = False
    failures: Failures = ()

    def __iter__(self) -> Iterator[Stats]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: int) -> Stats:
        return self.rows[at]

    def to_dict(self) -> list[dict[str, Any]]:
        return [row.to_dict() for row in self.rows]

    def _keys(self) -> list[str]:
        """A graph whose label is a quantity has only its correlation to show, so that is added."""
        quantities = any(not row.classes and set(TARGET) <= set(row.measures) for row in self.rows)
        return list(dict.fromkeys([*self.columns, *(TARGET if quantities else ())]))

    def _table(self, *, marked: bool) -> Table:
        sides = [_is_homophilous(row) for row in self.rows]
        turns = [at for at in range(1, len(sides)) if sides[at] != sides[at - 1]]
        rows = [
            [row.name + "*" * (marked and bool(row.footnotes)), *map(row.figures.get, self._keys())]
            for row in self.rows
        ]
        return Table([NAME, *map(label, self._keys())], rows, turns[0] if len(turns) == 1 else None)

    def records(self) -> Table:
        table = self._table(marked=False)
        return table.transposed() if self.transpose else table

    def to_arrow(self) -> Any:
        return Report.to_arrow(replace(self, transpose=False))

    def paper_table(self) -> tuple[Table, list[str]]:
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
                f"{row.name}: {note}" for note in row.origin.notes if not row.origin.benchmark
            ]
            reasons = dict.fromkeys(
                row.undefined[key] for key in self.columns if key in row.undefined
            )
            notes += [f"{row.name}: - is undefined, as {reason}." for reason in reasons]
        blocks: list[Block] = [table, *(Paragraph(note, "note") for note in notes)]
        if pictures:
            blocks += [*failure_notes(self.failures), plane(list(self.rows))]
        return Document("", blocks, digits)


def failure_notes(failures: Failures) -> list[Block]:
    return [Paragraph(f"{name} is left out: {error.message}", "error") for name, error in failures]
