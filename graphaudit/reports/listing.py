"""The list of benchmarks that `fetch` prints."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphaudit.render.document import Document, Grid, Paragraph
from graphaudit.reports.base import Report

_COLUMNS = ("name", "bytes", "status", "at_hand", "directed", "tested_on", "licence", "description")


def _size(size: int | None) -> str:
    if size is None:
        return "?"
    for unit, name in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if size >= unit:
            return f"{size / unit:.1f} {name}"
    return ""


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Report):
    """Every benchmark, with its download size and whether it is at hand."""

    entries: list[dict[str, Any]]
    cache: Path

    def to_dict(self) -> list[dict[str, Any]]:
        return self.entries

    def records(self) -> Grid:
        return Grid(_COLUMNS, [[entry[key] for key in _COLUMNS] for entry in self.entries])

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        rows = [
            [
                e["name"],
                _size(e["bytes"]),
                e["status"],
                "yes" if e["directed"] else "",
                " ".join(e["suites"]),
            ]
            for e in self.entries
        ]
        table = Grid(["name", "size", "status", "directed", "suites"], rows)
        return Document("", [table, Paragraph(f"The cache is {self.cache}.", "note")])
