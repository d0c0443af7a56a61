"""The result of `relations`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from graphaudit.errors import listed, quoted
from graphaudit.measures.catalogue import MEASURES
from graphaudit.model.graph import Origin
from graphaudit.privacy import Private
from graphaudit.render.document import (
    Bar,
    Bars,
    Block,
    Cell,
    Document,
    Grid,
    Label,
    Paragraph,
    as_notes,
)
from graphaudit.reports.base import SCHEMA, Report, plural
from graphaudit.reports.parts import label, origin_keys, origin_notes
from graphaudit.reports.stats import Stats

_SHOWN = ("h_edge", "h_adj", "li_edge")
_MINOR = 0.1  # of the best one's worth


@dataclass(frozen=True, kw_only=True, eq=False)
class RelationRow:
    name: str  # as --relation takes it
    path: str
    coverage: float  # the share of labelled nodes that have a labelled neighbour
    worth: float
    beyond_chance: bool
    hubs: Sequence[tuple[str, float]]  # their ids, and their shares of the links
    stats: Stats

    @property
    def measures(self) -> Mapping[str, float | None]:
        return self.stats.measures

    @property
    def is_too_small(self) -> bool:
        judged = self.stats.judgement
        return not self.beyond_chance and (judged is None or judged.homophily == "unknown")

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "path": self.path,
            "coverage": self.coverage,
            "measures": dict(self.measures),
            "beyond_chance": self.beyond_chance,
            "worth": self.worth,
            "lift": self.stats.lift,
            "hubs": [{"id": node, "share": share} for node, share in self.hubs],
            "edges": self.stats.edges,
            "chance": {key: asdict(level) for key, level in self.stats.chance.items()},
            "undefined": dict(self.stats.undefined),
        }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Relations(Report):
    """A sequence of `RelationRow`, the best first."""

    name: str
    rows: Sequence[RelationRow]
    h2_index: float | None
    origin: Origin
    engine: str

    def __iter__(self) -> Iterator[RelationRow]:
        return iter(self.rows)

    @property
    def conclusion(self) -> str:
        good = [row for row in self.rows if row.beyond_chance]
        main = [row for row in good if row.worth >= _MINOR * good[0].worth]
        unknown = [row for row in self.rows if row.is_too_small]
        groups = {
            "Build on {}.": main,
            "Weaker, but beyond chance: {}.": [row for row in good if row not in main],
            "At chance: {}.": [row for row in self.rows if row not in (*good, *unknown)],
            "Too few links to tell: {}.": unknown,
        }
        said = [
            form.format(listed([row.name for row in rows], 12))
            for form, rows in groups.items()
            if rows
        ]
        if not good:
            said.insert(0, "In no relation is a neighbour's label shown to tell more than chance.")
        if len(good) < len(self.rows):
            said.append("Neighbours' features may help all the same; graphaudit signal tests that.")
        return " ".join(said)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            "relations": [row.to_dict() for row in self.rows],
            "conclusion": self.conclusion,
            "h2_index": self.h2_index,
            **origin_keys(self.origin),
            "relation": None,
            "notes": list(self.origin.notes),
            "engine": self.engine,
        }

    def records(self) -> Grid:
        rows: list[list[Cell]] = [
            [
                *(self.name, row.name, row.path, row.coverage, *map(row.measures.get, MEASURES)),
                *((row.stats.lift or {}).get("times"), row.worth, str(row.beyond_chance).lower()),
            ]
            for row in self.rows
        ]
        return Grid(
            ["name", "relation", "path", "coverage", *MEASURES, "lift", "worth", "beyond_chance"],
            rows,
        )

    def paper_table(self) -> tuple[Grid, list[str]]:
        has_lift = any(row.stats.lift for row in self.rows)
        rows: list[list[Cell]] = [
            [
                *(row.name, row.path, row.coverage, *map(row.measures.get, _SHOWN)),
                *([(row.stats.lift or {}).get("times")] if has_lift else []),
                "yes" if row.beyond_chance else "too few" if row.is_too_small else "no",
            ]
            for row in self.rows
        ]
        header: list[str | Label] = ["relation", "path", "coverage", *map(label, _SHOWN)]
        header += ["lift", "beyond chance"] if has_lift else ["beyond chance"]
        notes = ["Coverage is the share of labelled nodes that have a labelled neighbour."]
        if rare := dict.fromkeys(row.stats.lift["class"] for row in self.rows if row.stats.lift):
            notes.append(
                f"Lift is how many times as likely a neighbour of a rare class ({listed(rare)}) is "
                "to be of that class as at random."
            )
        if self.h2_index is not None:
            notes.append(f"With self-pairs, as published, the H2GB index is {self.h2_index:z.2f}.")
        return Grid(header, rows), notes

    def blocks(self, *, pictures: bool) -> list[Block]:
        table, notes = self.paper_table()
        for row in self.rows:
            if row.hubs:
                hubs = Private(
                    ", ".join(f"{quoted(node)} has {share:.0%}" for node, share in row.hubs),
                    ", ".join(f"one node has {share:.0%}" for _, share in row.hubs),
                )
                advice = " of its links. If one stands for no value, give --skip-id."
                notes.append(f"Hubs of {quoted(row.name)}: " + hubs + advice)
        blocks: list[Block] = [table, *as_notes(notes)]
        if pictures:
            bars = [Bar(row.name, row.worth, 0) for row in self.rows]
            unit = "LI beyond chance times coverage, %"
            blocks.append(Bars("relations", "What each relation tells", unit, bars))
        return blocks

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        read = as_notes(origin_notes(self.origin))
        blocks = [*self.blocks(pictures=pictures), *read, Paragraph(self.conclusion)]
        ways = plural(len(self.rows), "way")
        return Document(f"{self.name}: {ways} in which labelled nodes are linked", blocks, digits)
