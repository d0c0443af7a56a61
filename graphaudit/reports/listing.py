"""The list of benchmarks that `fetch` prints."""

from dataclasses import dataclass
from typing import Any

from graphaudit.render.document import Document, Paragraph, Table
from graphaudit.reports.base import Report
from graphaudit.sources import registry, store
from graphaudit.sources.cards import Card

_COLUMNS = ("name", "bytes", "status", "at_hand", "directed", "tested_on", "licence", "description")


def _status(card: Card) -> str:
    if not card.needed:
        return "bundled"
    if not store.lacking(card):
        return "cached"
    if store.at_hand(card):
        return "in mirror"
    return "by hand" if card.manual else "download"


def _size(size: int | None) -> str:
    if size is None:
        return "?"
    unit, name = next(
        pair for pair in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (0, "")) if size >= pair[0]
    )
    return f"{size / unit:.1f} {name}" if unit else ""


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Report):
    """Every benchmark, with its download size and whether it is at hand."""

    entries: list[dict[str, Any]]

    @classmethod
    def of_registry(cls) -> "Listing":
        suites = registry.suites()
        return cls(
            [
                {
                    "name": card.name,
                    "bytes": store.size_of(card.needed)
                    if all(s.size or s.about for s in card.needed)
                    else None,
                    "status": _status(card),
                    "at_hand": store.at_hand(card),
                    "directed": bool(card.directed),
                    "tested_on": card.tested_on,
                    "licence": card.licence,
                    "description": card.description,
                    "suites": [suite for suite, names in suites.items() if card.name in names],
                }
                for card in map(registry.card, registry.names())
            ]
        )

    def to_dict(self) -> list[dict[str, Any]]:
        return self.entries

    def records(self) -> Table:
        return Table(_COLUMNS, [[entry[key] for key in _COLUMNS] for entry in self.entries])

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        rows = [
            [
                e["name"],
                _size(e["bytes"]),
                e["status"],
                "yes" * e["directed"],
                " ".join(e["suites"]),
            ]
            for e in self.entries
        ]
        table = Table(["name", "size", "status", "directed", "suites"], rows)
        return Document("", [table, Paragraph(f"The cache is {store.home()}.", "note")])
