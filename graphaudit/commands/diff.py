"""`diff`.

The result of `diff`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Any, ClassVar, Unpack

from msgspec import Struct

from graphaudit import footprint
from graphaudit.changes.edges import date_changes, edge_changes, repeat_changes
from graphaudit.changes.matching import Change, Changes, Matched, TableDiff
from graphaudit.changes.nodes import (
    label_changes,
    node_date_changes,
    split_changes,
)
from graphaudit.changes.unread import unread_data
from graphaudit.changes.versions import StoredChanges, Version
from graphaudit.commands.request import LabelsLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, Report, is_benchmark
from graphaudit.commands.stats import stats_of_graph
from graphaudit.errors import listed, quoted
from graphaudit.infer.folders import unused_tables
from graphaudit.measures.catalogue import MEASURES, SETS, TARGET
from graphaudit.model.dataset import EDGES
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import EXAMPLES
from graphaudit.options import Options
from graphaudit.pipeline import Needs, Pipeline
from graphaudit.readers import databases
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import protected
from graphaudit.render.document import Block, Cell, Document, Grid, Paragraph, as_notes
from graphaudit.sources.applicability import for_each
from graphaudit.sources.source import Source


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
    of_benchmarks: bool = False  # both versions are public, and so are their ids
    has_ids: bool = True  # the examples include node ids and cells

    def _is_benchmark(self) -> bool:
        return self.of_benchmarks

    def _without_ids(self) -> "Diff":
        return replace(self, has_ids=False)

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
            [title, word.replace("_", " "), one.count, self._examples(word, one)]
            for title, changes in self._sections()
            for word, one in changes.items()
            if one.count
        ]
        return Grid(["what", "change", "count", "examples"], rows)

    def _examples(self, key: str, change: Change) -> str:
        quotes_only_names = key == "renamed" or key.startswith("columns_")
        return ", ".join(change.examples) if self.has_ids or quotes_only_names else ""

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
        if self.changed and not self.has_ids:
            blocks += as_notes(["Node ids and cells are left out; --show-ids adds examples."])
        return Document(" → ".join(self.names), blocks, digits)


NEEDS = Needs(
    cost=footprint.diff,
    features=True,
    graph_for="diff",
    splits=True,
    reach="relations",
)


@public
def diff(
    old: SourceLike,
    new: SourceLike,
    labels: LabelsLike | None = None,
    *,
    new_labels: LabelsLike | None = None,
    **options: Unpack[Options],
) -> Diff:
    """Say what changed between two versions of a dataset, matching nodes by id.

    Besides the graph, it compares the stored cells of every column of every table.

    Args:
        old: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        new: Another.
        labels: A path or an object, where the sources have no labels.
        new_labels: Those of `new`, if they are others.
        **options: How to read both; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.diff("cora", "cora").changed
    False
    """
    pipelines = (
        Pipeline(labels, options),
        Pipeline(labels if new_labels is None else new_labels, options),
    )
    sources = [
        pipeline.source(given) for pipeline, given in zip(pipelines, (old, new), strict=True)
    ]
    before, after = for_each(partial(_version, pipelines[0]), sources)
    matched = Matched(before.graph, after.graph)
    stored = StoredChanges(before, after, matched)
    unread = [*_unread_parts(sources[0], before), *_unread_parts(sources[1], after)]
    caveats = (*before.graph.origin.caveats, *after.graph.origin.caveats)
    notes: list[str] = list(dict.fromkeys(caveats))
    if _is_weighted(before.graph) != _is_weighted(after.graph):
        notes.append("Only one was read with weights; give --weight-col to count reweighted edges.")
    relabelled, renamed = label_changes(matched)
    return Diff(
        names=_names(before.graph, after.graph),
        nodes=matched.nodes() | node_date_changes(matched),
        relations=_relations(matched),
        relabelled=relabelled,
        renamed=renamed,
        splits=split_changes(matched),
        features=stored.features,
        tables=stored.tables,
        compared=("nodes", "edges", "labels", "splits", *stored.compared),
        skipped=tuple(dict.fromkeys([*stored.skipped, *unread])),
        notes=tuple(notes),
        of_benchmarks=all(is_benchmark(version.graph.origin) for version in (before, after)),
    )


def _version(pipeline: Pipeline, source: Source) -> Version:
    graph, dataset = pipeline.graph_and_dataset(source, NEEDS)
    other_files = {}
    if isinstance(folder := source.inputs.get("edges"), Folder):
        for path, place in unused_tables(folder, graph.origin.passed_over).items():
            name = _table_name(path, place)
            other_files[path if name in other_files else name] = protected(place)
    return Version(graph, dataset, source.all_options, other_files)


def _table_name(path: str, place: File | Folder) -> str:
    """A name without the format, so that devices.csv matches a database's table `devices`."""
    if isinstance(place, Folder) or place.table is not None:
        return path
    return path.removesuffix(place.compression or "").removesuffix(place.suffix)


def _unread_parts(source: Source, version: Version) -> Iterator[str]:
    """Say what a source stores that no reader gives as a table or as features."""
    if version.dataset is not None:
        for phrase in unread_data(source, version.dataset):
            yield f"Not compared: {phrase}."
    read_whole = {PurePath(other.name).name for other in version.other_files.values()}
    for path in version.graph.origin.passed_over:
        if path.endswith((".db", *databases.SUFFIXES)) and path not in read_whole:
            yield f"The database {path} has the same tables as its folder, and was not compared."


def _is_weighted(graph: Graph) -> bool:
    return any(part.relation.weights is not None for part in graph.each_relation())


def _names(old: Graph, new: Graph) -> tuple[str, str]:
    if old.name != new.name:
        return old.name, new.name
    return old.origin.path or old.name, new.origin.path or new.name


def _relations(matched: Matched) -> dict[str, RelationDiff]:
    """Two graphs of one relation each are compared whatever it is called."""
    old, new = (
        {one.origin.relation or EDGES: one for one in graph.each_relation(chains=False)}
        for graph in (matched.old, matched.new)
    )
    if len(old) == len(new) == 1:
        old = dict(zip(new, old.values(), strict=True))
    found = {}
    for name in old | new:
        before, after = _figures(old.get(name)), _figures(new.get(name))
        pairs = {key: (before.get(key), after.get(key)) for key in before | after}
        found[name] = RelationDiff(
            edges=edge_changes(matched, old.get(name), new.get(name))
            | date_changes(old.get(name), new.get(name))
            | repeat_changes(old.get(name), new.get(name)),
            measures={key: pair for key, pair in pairs.items() if pair != (None, None)},
        )
    return found


def _figures(graph: Graph | None) -> dict[str, float | None]:
    if graph is None:
        return {}
    figures = stats_of_graph(graph.with_features(None), full=False).figures
    keys = ("duplicate_rows", *MEASURES, *TARGET, *SETS)
    return {key: figures[key] for key in keys if key in figures}
