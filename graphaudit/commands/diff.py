"""The `diff` command: what changed between two versions of a dataset."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Any, ClassVar, Unpack

from msgspec import Struct

from graphaudit import footprint, hints
from graphaudit.changes.diff.edge_changes import edge_changes
from graphaudit.changes.diff.file_contents import have_identical_inputs
from graphaudit.changes.diff.matching import Change, Changes, MatchedNodes, match_relations
from graphaudit.changes.diff.node_changes import label_changes, node_date_changes, split_changes
from graphaudit.changes.diff.table_changes import TableDiff
from graphaudit.changes.diff.versions import StoredChanges, Version
from graphaudit.changes.stored_data import MAX_LISTED_NAMES, unread_data
from graphaudit.commands.request import LabelsLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, Report, is_benchmark
from graphaudit.commands.sections import column_use_notes
from graphaudit.commands.stats import measure_graph
from graphaudit.errors import GraphAuditError, listed, quoted
from graphaudit.infer.located import unused_tables
from graphaudit.measures.catalogue import MEASURES, SETS, TARGET
from graphaudit.model.dataset import EDGES
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import EXAMPLES
from graphaudit.needs import Needs
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.readers import databases
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import protected
from graphaudit.render.document import Block, Cell, Document, Paragraph, TableBlock, as_notes
from graphaudit.sources.applicability import for_each
from graphaudit.sources.source import Source

_INCONCLUSIVE_NOTE = (
    "The inputs are not known to be identical byte for byte, so what was not compared may have "
    "changed."
)


class RelationDiff(Struct, frozen=True):
    """The changed edges of one relation, and the old and new value of each of its measures."""

    edges: Changes
    measures: Mapping[str, tuple[float | None, float | None]]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Diff(Report):
    """What changed between two versions of a dataset. `changed` says whether anything did."""

    digits: ClassVar[int] = 3

    names: tuple[str, str]
    named_relation: str | None  # if the comparison is of one relation that has a name
    nodes: Changes
    relations: Mapping[str, RelationDiff]
    relabelled: Change
    renamed: Mapping[str, str]  # from each renamed class's old name to its new one
    splits: Changes
    features: Changes
    tables: Mapping[str, TableDiff]  # the changes in stored cells, by table
    compared: tuple[str, ...]  # what was compared besides the tables
    skipped: tuple[str, ...]  # a sentence for each thing that was not compared
    notes: tuple[str, ...]
    is_inconclusive: bool = False  # no change was found, but what was skipped may have changed
    of_benchmarks: bool = False  # both versions are public, and so are their ids
    has_ids: bool = True  # the displayed examples include node ids and cells

    @property
    def changed(self) -> bool:
        return bool(self.records().rows)

    def to_dict(self) -> dict[str, Any]:
        relations = {name: _relation_json(relation) for name, relation in self.relations.items()}
        first = next(iter(relations.values()))
        edges = first["edges"]
        if len(relations) > 1:
            edges = {
                key: sum(relation["edges"][key] for relation in relations.values())
                for key in ("added", "removed")
            }
        return {
            "schema": SCHEMA,
            "old": self.names[0],
            "new": self.names[1],
            "changed": self.changed,
            "nodes": _changes_json(self.nodes),
            "edges": edges,
            "labels": _changes_json({"changed": self.relabelled}) | {"renamed": dict(self.renamed)},
            "splits": _changes_json(self.splits),
            "features": _changes_json(self.features),
            "measures": first["measures"] if len(relations) == 1 else {},
            **({"relations": relations} if len(relations) > 1 else {}),
            "tables": {name: _table_json(table) for name, table in self.tables.items()},
            "compared": self._coverage(),
            "skipped": list(self.skipped),
            "notes": [*self.skipped, *self.notes],
        }

    def records(self) -> TableBlock:
        rows: list[list[Cell]] = [
            [subject, key.replace("_", " "), change.count, self._examples(key, change)]
            for subject, changes in self._sections()
            for key, change in changes.items()
            if change.count
        ]
        return TableBlock(["what", "change", "count", "examples"], rows)

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks: list[Block] = [self.records() if self.changed else self._no_change_paragraph()]
        for name, relation in self.relations.items():
            rows: list[list[Cell]] = [
                [key, old, new, None if old is None or new is None else f"{new - old:+z.{digits}f}"]
                for key, (old, new) in relation.measures.items()
                if key != "duplicate_rows"
            ]
            if self.changed and rows:
                heading = name if len(self.relations) > 1 else "measure"
                blocks.append(TableBlock([heading, "old", "new", "change"], rows))
        blocks += as_notes(self.skipped + self.notes)
        if self.changed and not self.has_ids:
            blocks += as_notes(["Node ids and cells are left out; --show-ids adds examples."])
        relation_note = f" (relation {self.named_relation})" if self.named_relation else ""
        return Document(" → ".join(self.names) + relation_note, blocks, digits)

    def _sections(self) -> Iterator[tuple[str, Changes]]:
        """Yield each subject of the displayed table with its changes."""
        yield "nodes", self.nodes
        for name, relation in self.relations.items():
            subject = f"edges of {quoted(name)}" if len(self.relations) > 1 else "edges"
            old, new = (int(count or 0) for count in relation.measures["duplicate_rows"])
            key = "repeated_rows_added" if new > old else "repeated_rows_removed"
            yield subject, relation.edges | {key: Change(abs(new - old))}
        renames = tuple(f"{old} → {new}" for old, new in self.renamed.items())
        yield "classes", {"renamed": Change(len(renames), renames[:EXAMPLES])}
        yield "labels", {"changed": self.relabelled}
        yield "splits", self.splits
        yield "features", self.features
        # Each changed column has a line of its own, which says more than these two totals.
        totals = ("rows_changed", "columns_changed")
        for name, table in self.tables.items():
            subject = f"table {quoted(name)}"
            yield subject, {key: table.changes[key] for key in table.changes if key not in totals}
            for column, change in table.cells.items():
                yield f"{subject}, column {quoted(column)}", {"cells_changed": change}

    def _examples(self, key: str, change: Change) -> str:
        quotes_only_names = key == "renamed" or key.startswith("columns_")
        return ", ".join(change.examples) if self.has_ids or quotes_only_names else ""

    def _coverage(self) -> list[str]:
        """Return a noun phrase for each thing that was compared."""
        if not self.tables:
            return list(self.compared)
        noun = "table" if len(self.tables) == 1 else "tables"
        names = listed(self.tables, MAX_LISTED_NAMES)
        return [*self.compared, f"the stored cells of the {noun} {names}"]

    def _no_change_paragraph(self) -> Paragraph:
        *others, last = self._coverage()
        covered = f"{', '.join(others)} and {last}"
        if self.skipped:
            return Paragraph(f"No change was found in {covered}, but not everything was compared.")
        return Paragraph(f"Nothing changed in {covered}.", "good")

    def _is_benchmark(self) -> bool:
        return self.of_benchmarks

    def _without_ids(self) -> "Diff":
        return replace(self, has_ids=False)


def _changes_json(changes: Changes) -> dict[str, Any]:
    counts = {key: change.count for key, change in changes.items()}
    examples = {key: list(change.examples) for key, change in changes.items() if change.examples}
    return {**counts, "examples": examples}


def _table_json(table: TableDiff) -> dict[str, Any]:
    cells = {
        column: {"changed": change.count, "examples": list(change.examples)}
        for column, change in table.cells.items()
    }
    return _changes_json(table.changes) | {"cells": cells}


def _relation_json(relation: RelationDiff) -> dict[str, Any]:
    measures = {key: {"old": old, "new": new} for key, (old, new) in relation.measures.items()}
    return {"edges": _changes_json(relation.edges), "measures": measures}


NEEDS = Needs(
    cost=footprint.diff,
    features=True,
    default_features=True,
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
    """Report what changed between two versions of a dataset, matching nodes by id.

    Besides the graph, it compares the stored cells of every column of every table.

    Args:
        old: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        new: The version to compare it with.
        labels: A path or an object, where the sources have no labels.
        new_labels: The labels of `new`, if they differ from `labels`.
        **options: How to read both versions; see `graphaudit.options.Options`.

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
    before, after = for_each(partial(_load_one_of, pipelines[0], sources), sources)
    matched = MatchedNodes(before.graph, after.graph)
    stored = StoredChanges(before, after, matched)
    unread = [*_not_compared(sources[0], before), *_not_compared(sources[1], after)]
    caveats = (*before.graph.origin.caveats, *after.graph.origin.caveats)
    used = (*column_use_notes(before.graph.origin), *column_use_notes(after.graph.origin))
    notes: list[str] = list(dict.fromkeys([*caveats, *used]))
    if _is_weighted(before.graph) != _is_weighted(after.graph):
        notes.append("Only one version has weights; give --weight-col to count reweighted edges.")
    relabelled, renamed = label_changes(matched)
    result = Diff(
        names=_display_names(before.graph, after.graph),
        named_relation=after.graph.origin.named_relation,
        nodes=matched.changes | node_date_changes(matched),
        relations=_compare_relations(matched),
        relabelled=relabelled,
        renamed=renamed,
        splits=split_changes(matched),
        features=stored.features,
        tables=stored.tables,
        compared=("nodes", "edges", "labels", "splits", *stored.compared),
        skipped=tuple(dict.fromkeys([*stored.skipped, *stored.excluded, *unread])),
        notes=tuple(notes),
        of_benchmarks=all(is_benchmark(version.graph.origin) for version in (before, after)),
    )
    if (stored.skipped or unread) and not result.changed and not have_identical_inputs(*sources):
        return replace(result, is_inconclusive=True, notes=(_INCONCLUSIVE_NOTE, *result.notes))
    return result


def _load_one_of(pipeline: Pipeline, sources: Sequence[Source], source: Source) -> Version:
    """Read one of the two versions. The commands that a refusal offers name both."""
    try:
        return _load_version(pipeline, source)
    except GraphAuditError as error:
        is_old = source.inputs is sources[0].inputs
        other = sources[1] if is_old else sources[0]
        choices = error.choices if hints.can_be_retried(other) else ()
        error.choices = tuple(_with_other_version(choice, other, is_old) for choice in choices)
        raise


def _with_other_version(arguments: str, other: Source, is_old: bool) -> str:
    """Turn the arguments that read one version into those of `diff`."""
    path, *options = shlex.split(arguments)
    labels = None
    if "--labels" in options:
        position = options.index("--labels")
        labels = options[position + 1]
        del options[position : position + 2]
    other_labels = other.inputs["labels"].name if "labels" in other.inputs else None
    versions = [(path, labels), (str(other.path), other_labels)]
    (old, old_labels), (new, new_labels) = versions if is_old else versions[::-1]
    words = [old, new, *(["--labels", old_labels] if old_labels else [])]
    if new_labels not in (None, old_labels):
        words += ["--new-labels", new_labels]
    return shlex.join([*words, *options])


def _load_version(pipeline: Pipeline, source: Source) -> Version:
    """Read a source, and find the data in its folder that has no role."""
    graph, dataset = pipeline.graph_and_dataset(source, NEEDS)
    other_files = {}
    if isinstance(folder := source.inputs.get("edges"), Folder):
        for path, file_or_folder in unused_tables(folder, graph.origin.passed_over).items():
            name = _table_name(path, file_or_folder)
            other_files[path if name in other_files else name] = protected(file_or_folder)
    return Version(graph, dataset, source.all_options, other_files)


def _table_name(path: str, file_or_folder: File | Folder) -> str:
    """Return a name without the format, so that devices.csv matches a database table `devices`."""
    if isinstance(file_or_folder, Folder) or file_or_folder.table is not None:
        return path
    return path.removesuffix(file_or_folder.compression or "").removesuffix(file_or_folder.suffix)


def _not_compared(source: Source, version: Version) -> Iterator[str]:
    """Yield a sentence for each part of a source that no compared table holds."""
    if version.dataset is not None:
        for phrase in unread_data(source, version.dataset):
            yield f"Not compared: {phrase}."
    read_whole = {PurePath(other.name).name for other in version.other_files.values()}
    for path in version.graph.origin.passed_over:
        if path.endswith((".db", *databases.SUFFIXES)) and path not in read_whole:
            yield f"The database {path} has the same tables as its folder, and was not compared."


def _is_weighted(graph: Graph) -> bool:
    return any(part.relation.weights is not None for part in graph.each_relation())


def _display_names(old: Graph, new: Graph) -> tuple[str, str]:
    """Return the graphs' names, or their paths if the names are the same."""
    if old.name != new.name:
        return old.name, new.name
    return old.origin.path or old.name, new.origin.path or new.name


def _compare_relations(matched: MatchedNodes) -> dict[str, RelationDiff]:
    old_relations, new_relations = (
        {part.origin.relation or EDGES: part for part in graph.each_relation(chains=False)}
        for graph in (matched.old, matched.new)
    )
    relations = {}
    for name, (old, new) in match_relations(old_relations, new_relations).items():
        before, after = _measures(old), _measures(new)
        pairs = {key: (before.get(key), after.get(key)) for key in before | after}
        relations[name] = RelationDiff(
            edges=edge_changes(matched, old, new),
            measures={key: pair for key, pair in pairs.items() if pair != (None, None)},
        )
    return relations


def _measures(graph: Graph | None) -> dict[str, float | None]:
    """Return the homophily measures and the number of repeated rows of one relation."""
    if graph is None:
        return {}
    values = measure_graph(graph.with_features(None), full=False).figures
    keys = ("duplicate_rows", *MEASURES, *TARGET, *SETS)
    return {key: values[key] for key in keys if key in values}
