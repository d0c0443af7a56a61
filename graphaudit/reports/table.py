"""The result of `table`: many graphs side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from graphaudit.measures.catalogue import SETS, TARGET
from graphaudit.measures.judgement import HOMOPHILOUS
from graphaudit.render.document import Block, Document, Grid, as_notes
from graphaudit.reports.base import Report
from graphaudit.reports.parts import NAME, failure_notes, label
from graphaudit.reports.row_notes import row_notes
from graphaudit.reports.several import Several
from graphaudit.reports.stats import Landmarks, Stats, plane


def is_homophilous(result: Stats) -> bool:
    return (result["h_adj"] or 0) >= HOMOPHILOUS


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StatsTable(Several[Stats]):
    """A sequence of `Stats`. `failures` has the sources that could not be read."""

    columns: Sequence[str]
    landmarks: Landmarks
    transpose: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: int) -> Stats:
        return self.rows[at]

    def _keys(self) -> list[str]:
        """A graph whose label is a quantity has only its correlation to show, so that is added."""
        quantities = any(not row.classes and set(TARGET) <= set(row.measures) for row in self.rows)
        sets = SETS if any(row.by_label for row in self.rows) else ()
        return list(dict.fromkeys([*self.columns, *(TARGET if quantities else ()), *sets]))

    def _table(self, *, marked: bool) -> Grid:
        sides = [is_homophilous(row) for row in self.rows]
        turns = [at for at in range(1, len(sides)) if sides[at] != sides[at - 1]]
        keys = self._keys()

        def name(row: Stats) -> str:
            return row.origin.subject + ("*" if row.footnotes else "") if marked else row.name

        rows = [[name(row), *map(row.figures.get, keys)] for row in self.rows]
        rule = turns[0] if len(turns) == 1 else None
        return Grid([NAME, *map(label, keys)], rows, rule, compared="columns")

    def records(self) -> Grid:
        table = self._table(marked=False)
        return table.transposed() if self.transpose else table

    def to_arrow(self) -> Any:
        return Report.to_arrow(replace(self, transpose=False))

    def paper_table(self) -> tuple[Grid, list[str]]:
        table = self._table(marked=True)
        notes = [f"* {row.name}: {' '.join(row.footnotes)}" for row in self.rows if row.footnotes]
        notes += [note for row in self.rows for note in row.estimate_notes()]
        return table.transposed() if self.transpose else table, notes

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        table, notes = self.paper_table()
        if table.rule:
            side = "Above" if is_homophilous(self.rows[0]) else "Below"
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
            blocks += [*failure_notes(self.failures), plane(list(self.rows), self.landmarks)]
        return Document("", blocks, digits)
