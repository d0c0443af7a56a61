"""The result of `--verify`: computed figures beside published ones."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from graphaudit.render.document import Block, Cell, Document, Grid, Heading, Paragraph, shown
from graphaudit.reports.base import SCHEMA, Failures, Report
from graphaudit.reports.parts import failure_notes


@dataclass(frozen=True, kw_only=True)
class Comparison:
    name: str
    paper: str
    key: str
    computed: float | None
    published: float
    matches: bool


@dataclass(frozen=True)
class PrintedTable:
    """A paper's table, and the digits that it prints."""

    title: str
    digits: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Verification(Report):
    cells: Sequence[Comparison]
    papers: Mapping[str, PrintedTable]
    unpublished: tuple[str, ...] = ()  # graphs with nothing to compare
    failures: Failures = ()

    @property
    def passed(self) -> bool:
        return bool(self.cells) and all(cell.matches for cell in self.cells) and not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "passed": self.passed,
            "cells": list(map(asdict, self.cells)),
            "unpublished": list(self.unpublished),
        }

    def records(self) -> Grid:
        rows: list[list[Cell]] = [
            [c.name, c.paper, c.key, c.computed, c.published, str(c.matches).lower()]
            for c in self.cells
        ]
        return Grid(["name", "paper", "key", "computed", "published", "matches"], rows)

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks: list[Block] = []
        for key, paper in self.papers.items():
            if not (cells := [cell for cell in self.cells if cell.paper == key]):
                continue
            keys, rows = list(dict.fromkeys(cell.key for cell in cells)), []
            for name in dict.fromkeys(cell.name for cell in cells):
                own = {cell.key: cell for cell in cells if cell.name == name}
                computed = {
                    k: shown(c.computed, paper.digits) + ("" if c.matches else "!")
                    for k, c in own.items()
                }
                printed = {k: shown(c.published, paper.digits) for k, c in own.items()}
                rows += [[name, *map(computed.get, keys)], ["  published", *map(printed.get, keys)]]
            matching = sum(cell.matches for cell in cells)
            verdict, tone = f"{matching} of {len(cells)} cells match", "good"
            if matching < len(cells):
                verdict, tone = f"{verdict}; ! marks the others", "error"
            blocks += [
                Heading(paper.title),
                Grid(["name", *keys], rows),
                Paragraph(f"{verdict}.", tone),
            ]
        if self.unpublished:
            blocks.append(
                Paragraph(f"No published figures for {', '.join(self.unpublished)}.", "note")
            )
        if pictures:
            blocks += failure_notes(self.failures)
        return Document("", blocks, digits)
