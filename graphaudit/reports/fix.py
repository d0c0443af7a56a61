"""The result of `fix`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphaudit.model.findings import Finding
from graphaudit.render.document import Block, Cell, Document, Grid, Paragraph, as_notes
from graphaudit.reports.base import SCHEMA, Report

_WHY_LEFT = {
    "feature-leakage": "Columns are dropped only on request: give --drop-leaks.",
    "duplicate-edges": (
        "They stay, as they differ in a key or another column, or their weights have no exact sum "
        "in the column's type. If that column is a time, give --time-col."
    ),
    "duplicate-features": (
        "Only exact duplicates are removed, since similar nodes may be distinct. Copies that "
        "agree on their label are kept in one part of the split; if there is no split, "
        "--resplit random makes such a one."
    ),
    "time-leakage": "Give --resplit time.",
    **dict.fromkeys(
        ("empty-split", "class-missing-from-train", "split-shift"),
        "Give --resplit random, if the split may change.",
    ),
}


def _why(finding: Finding) -> str:
    if finding.waived:
        return f"Waived: {finding.waived}"
    return _WHY_LEFT.get(finding.rule, f"This takes your judgement: {finding.remedy}.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fix(Report):
    """What was changed, and what `check` still finds in the copy."""

    name: str
    folder: Path | None  # None in a dry run, as are `left` and `passed`
    counts: Mapping[tuple[str, str, str], int]  # by rule, change and table
    ledger: Any  # an Arrow table
    left: tuple[Finding, ...] | None
    passed: bool | None
    notes: tuple[str, ...]

    @property
    def changed(self) -> bool:
        return bool(self.counts)

    def records(self) -> Grid:
        rows: list[list[Cell]] = [[*key, count] for key, count in self.counts.items()]
        return Grid(["rule", "change", "table", "count"], rows)

    def to_dict(self) -> dict[str, Any]:
        table = self.records()
        return {
            "schema": SCHEMA,
            "name": self.name,
            "folder": self.folder and str(self.folder),
            "changes": [dict(zip(table.header, row, strict=True)) for row in table.rows],
            "passed": self.passed,
            "left": self.left and [one.to_dict() | {"why": _why(one)} for one in self.left],
            "notes": list(self.notes),
        }

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks: list[Block] = [self.records() if self.changed else Paragraph("Nothing is changed.")]
        if self.folder is None:
            blocks.append(Paragraph("This was a dry run: nothing was written or checked."))
        else:
            outcome, tone = ("passes", "good") if self.passed else ("still fails", "error")
            blocks.append(Paragraph(f"Wrote {self.folder}, which {outcome} check.", tone))
        for one in self.left or ():
            tone = "" if one.waived else one.severity
            blocks.append(Paragraph(f"left, {one.severity} {one.rule}: {one.message}", tone))
            blocks.append(Paragraph(_why(one), "note"))
        return Document(self.name, blocks + as_notes(self.notes), digits)
