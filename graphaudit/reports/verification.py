"""The result of `--verify`: computed figures beside published ones."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from graphaudit.measures.catalogue import SIZES
from graphaudit.render.document import Block, Document, Heading, Paragraph, Table, shown
from graphaudit.reports.base import SCHEMA, Failures, Report
from graphaudit.reports.table import failure_notes
from graphaudit.sources import registry


@dataclass(frozen=True, kw_only=True)
class Comparison:
    name: str
    paper: str
    key: str
    computed: float | None
    published: float
    matches: bool


def compare(
    name: str, paper: str, computed: Mapping[str, float | None], published: Mapping[str, float]
) -> list[Comparison]:
    """A figure matches if it rounds to the printed one."""
    allowed = 0.5 * 10 ** -registry.papers()[paper].digits + 1e-12
    return [
        Comparison(
            name=name,
            paper=paper,
            key=key,
            computed=(value := computed.get(key)),
            published=int(printed) if key in SIZES else printed,
            matches=value is not None and abs(value - printed) <= allowed,
        )
        for key, printed in published.items()
    ]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Verification(Report):
    cells: Sequence[Comparison]
    unpublished: tuple[str, ...] = ()  # graphs with nothing to compare
    failures: Failures = ()

    @classmethod
    def of(cls, graphs: list[tuple[str, list[Comparison]]], failures: Failures) -> "Verification":
        cells = [cell for _, own in graphs for cell in own]
        return cls(
            cells=cells,
            unpublished=tuple(name for name, own in graphs if not own),
            failures=failures,
        )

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

    def records(self) -> Table:
        rows = [[*list(vars(cell).values())[:-1], str(cell.matches).lower()] for cell in self.cells]
        return Table(list(Comparison.__annotations__), rows)

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks: list[Block] = []
        for key, paper in registry.papers().items():
            if not (cells := [cell for cell in self.cells if cell.paper == key]):
                continue
            keys, rows = list(dict.fromkeys(cell.key for cell in cells)), []
            for name in dict.fromkeys(cell.name for cell in cells):
                own = {cell.key: cell for cell in cells if cell.name == name}
                computed = {
                    k: shown(c.computed, paper.digits) + "!" * (not c.matches)
                    for k, c in own.items()
                }
                printed = {k: shown(c.published, paper.digits) for k, c in own.items()}
                rows += [[name, *map(computed.get, keys)], ["  published", *map(printed.get, keys)]]
            matching = sum(cell.matches for cell in cells)
            verdict = f"{matching} of {len(cells)} cells match" + "; ! marks the others" * (
                matching < len(cells)
            )
            tone = "good" if matching == len(cells) else "error"
            blocks += [
                Heading(paper.title),
                Table(["name", *keys], rows),
                Paragraph(f"{verdict}.", tone),
            ]
        if self.unpublished:
            blocks.append(
                Paragraph(f"No published figures for {', '.join(self.unpublished)}.", "note")
            )
        return Document("", blocks + failure_notes(self.failures) * pictures, digits)
