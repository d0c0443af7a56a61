"""The result of `diff`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from msgspec import Struct

from graphaudit.changes.matching import Change, Changes, TableDiff
from graphaudit.errors import listed, quoted
from graphaudit.model.summaries import EXAMPLES
from graphaudit.render.document import Block, Cell, Document, Grid, Paragraph, as_notes
from graphaudit.reports.base import SCHEMA, Report


class RelationDiff(Struct, frozen=True):
    edges: Changes
    measures: Mapping[str, tuple[float | None, float | None]]  # old and new


def _counted(changes: Changes) -> dict[str, Any]:
    examples = {word: list(one.examples) for word, one in changes.items() if one.examples}
    return {**{word: one.count for word, one in changes.items()}, "examples": examples}


def _of_table(table: TableDiff) -> dict[str, Any]:
    cells = {
        column: {"changed": change.count, "examples": list(change.examples)}
        for column, change in table.cells.items()
    }
    return _counted(table.changes) | {"cells": cells}


def _of_relation(one: RelationDiff) -> dict[str, Any]:
    measures = {key: {"old": old, "new": new} for key, (old, new) in one.measures.items()}
    return {"edges": _counted(one.edges), "measures": measures}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Diff(Report):
    """What changed between two graphs. `changed` says whether anything did."""

    digits: ClassVar[int] = 3

    names: tuple[str, str]
    nodes: Changes
    relations: Mapping[str, RelationDiff]
    relabelled: Change
    renamed: Mapping[str, str]  # each class's old name to its new one
    splits: Changes
    features: Changes
    tables: Mapping[str, TableDiff]  # the stored cells, by table
    compared: tuple[str, ...]  # what was compared besides the tables
    skipped: tuple[str, ...]  # a sentence for each thing that was not
    notes: tuple[str, ...]

    @property
    def changed(self) -> bool:
        return bool(self.records().rows)

    def _sections(self) -> Iterator[tuple[str, Changes]]:
        yield "nodes", self.nodes
        for name, one in self.relations.items():
            title = f"edges of {quoted(name)}" if len(self.relations) > 1 else "edges"
            old, new = (int(count or 0) for count in one.measures["duplicate_rows"])
            word = "repeated_rows_added" if new > old else "repeated_rows_removed"
            yield title, one.edges | {word: Change(abs(new - old))}
        names = tuple(f"{old} → {new}" for old, new in self.renamed.items())
        yield "classes", {"renamed": Change(len(names), names[:EXAMPLES])}
        yield "labels", {"changed": self.relabelled}
        yield "splits", self.splits
        yield "features", self.features
        for name, table in self.tables.items():
            # Each changed column has a line of its own, which says more than these two.
            summaries = ("rows_changed", "columns_changed")
            title = f"table {quoted(name)}"
            yield title, {word: one for word, one in table.changes.items() if word not in summaries}
            for column, change in table.cells.items():
                yield f"{title}, column {quoted(column)}", {"cells_changed": change}

    def _coverage(self) -> list[str]:
        noun = "table" if len(self.tables) == 1 else "tables"
        cells = [f"the stored cells of the {noun} {listed(self.tables, 20)}"] if self.tables else []
        return [*self.compared, *cells]

    def _no_change(self) -> Paragraph:
        *others, last = self._coverage()
        covered = f"{', '.join(others)} and {last}"
        if self.skipped:
            return Paragraph(f"No change was found in {covered}, but not everything was compared.")
        return Paragraph(f"Nothing changed in {covered}.", "good")

    def to_dict(self) -> dict[str, Any]:
        each = {name: _of_relation(one) for name, one in self.relations.items()}
        first = next(iter(each.values()))
        edges = first["edges"]
        if len(each) > 1:
            edges = {
                word: sum(one["edges"][word] for one in each.values())
                for word in ("added", "removed")
            }
        return {
            "schema": SCHEMA,
            "old": self.names[0],
            "new": self.names[1],
            "changed": self.changed,
            "nodes": _counted(self.nodes),
            "edges": edges,
            "labels": _counted({"changed": self.relabelled}) | {"renamed": dict(self.renamed)},
            "splits": _counted(self.splits),
            "features": _counted(self.features),
            "measures": first["measures"] if len(each) == 1 else {},
            **({"relations": each} if len(each) > 1 else {}),
            "tables": {name: _of_table(table) for name, table in self.tables.items()},
            "compared": self._coverage(),
            "skipped": list(self.skipped),
            "notes": [*self.skipped, *self.notes],
        }

    def records(self) -> Grid:
        rows: list[list[Cell]] = [
            [title, word.replace("_", " "), one.count, ", ".join(one.examples)]
            for title, changes in self._sections()
            for word, one in changes.items()
            if one.count
        ]
        return Grid(["what", "change", "count", "examples"], rows)

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks: list[Block] = [self.records() if self.changed else self._no_change()]
        for name, one in self.relations.items():
            rows: list[list[Cell]] = [
                [key, old, new, None if old is None or new is None else f"{new - old:+z.{digits}f}"]
                for key, (old, new) in one.measures.items()
                if key != "duplicate_rows"
            ]
            title = name if len(self.relations) > 1 else "measure"
            blocks += [Grid([title, "old", "new", "change"], rows)] if self.changed and rows else []
        blocks += as_notes(self.skipped + self.notes)
        return Document(" → ".join(self.names), blocks, digits)
