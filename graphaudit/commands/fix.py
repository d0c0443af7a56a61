"""The `fix` command: a cleaned copy of a dataset, with a ledger of every change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack

from graphaudit import footprint, manifest, progress, storage
from graphaudit.changes.fix.copying import Copy
from graphaudit.changes.fix.exact_duplicates import NodeRecords
from graphaudit.changes.fix.repair import Removal, Repair
from graphaudit.changes.fix.writing import graph_counts, verify_copy, write_copy
from graphaudit.changes.stored_data import unread_data
from graphaudit.checks.rules import RULES
from graphaudit.checks.settings import load_settings
from graphaudit.commands.check import check
from graphaudit.commands.request import LabelsLike, PathLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, Report, plural
from graphaudit.commands.sections import column_use_notes
from graphaudit.errors import UsageError, listed, quoted
from graphaudit.leaks.exclusion import Exclusion
from graphaudit.leaks.results import ERROR_RULES
from graphaudit.model.dataset import Dataset
from graphaudit.model.findings import Finding
from graphaudit.model.graph import Graph
from graphaudit.needs import Needs
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.render.document import Block, Cell, Document, Paragraph, TableBlock, as_notes
from graphaudit.sources.source import Source

_SEED_LIMIT = 2**32
# By rule, why a finding may remain in the copy and what to do about it.
_WHY_LEFT = {
    **dict.fromkeys(
        ERROR_RULES, "Columns and relations are dropped only on request: give --drop-leaks."
    ),
    "duplicate-edges": (
        "The rows stay because they differ in another column, or their weights have no exact sum "
        "in the column's type."
    ),
    "duplicate-features": (
        "Only exact duplicates are removed, since similar nodes may be distinct. Copies that "
        "agree on their label are kept in one part of the split; if there is no split, "
        "--resplit random makes one that keeps them together."
    ),
    "time-leakage": "Give --resplit time.",
    **dict.fromkeys(
        ("empty-split", "class-missing-from-train", "split-shift"),
        "Give --resplit random, if the split may change.",
    ),
}


def _why_left(finding: Finding, distinguishing_columns: Sequence[str]) -> str:
    """Explain why `fix` did not repair a finding."""
    if finding.waived:
        return f"Waived: {finding.waived}"
    if finding.rule == "duplicate-edges" and distinguishing_columns:
        return (
            "The rows stay because they differ in another column: "
            f"{listed(distinguishing_columns)}. For a weight, give --weight-col to add it up; "
            "for a time, give --time-col."
        )
    return _WHY_LEFT.get(finding.rule, f"This takes your judgement: {finding.remedy}.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fix(Report):
    """What `fix` changed, and what `check` still finds in the copy."""

    name: str
    subject: str
    folder: Path | None  # None in a dry run, as are `left` and `passed`
    counts: Mapping[tuple[str, str, str], int]  # by rule, change and table
    ledger: Any  # an Arrow table
    left: tuple[Finding, ...] | None
    passed: bool | None
    notes: tuple[str, ...]
    dropped: Exclusion  # the leaks that the copy lacks
    distinguishing_columns: tuple[str, ...]  # repeated edges stay as they differ in these

    @property
    def changed(self) -> bool:
        return bool(self.counts)

    def records(self) -> TableBlock:
        rows: list[list[Cell]] = [[*key, count] for key, count in self.counts.items()]
        return TableBlock(["rule", "change", "table", "count"], rows)

    def to_dict(self) -> dict[str, Any]:
        table = self.records()
        return {
            "schema": SCHEMA,
            "name": self.name,
            "folder": self.folder and str(self.folder),
            "changes": [dict(zip(table.header, row, strict=True)) for row in table.rows],
            "dropped_columns": list(self.dropped.columns),
            "dropped_relations": list(self.dropped.relations),
            "passed": self.passed,
            "left": self.left
            and [
                f.to_dict() | {"why": _why_left(f, self.distinguishing_columns)} for f in self.left
            ],
            "notes": list(self.notes),
        }

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks: list[Block] = [self.records() if self.changed else Paragraph("Nothing is changed.")]
        dropped = {"Columns": self.dropped.columns, "Relations": self.dropped.relations}
        blocks += [
            Paragraph(f"{kind} dropped as leaks: {listed(names, len(names))}.")
            for kind, names in dropped.items()
            if names
        ]
        if self.folder is None:
            blocks.append(Paragraph("This was a dry run: nothing was written or checked."))
        else:
            outcome, tone = ("passes", "good") if self.passed else ("still fails", "error")
            blocks.append(Paragraph(f"Wrote {self.folder}, which {outcome} check.", tone))
        for finding in self.left or ():
            text = f"left, {finding.severity} {finding.rule}: {finding.message}"
            blocks += [
                Paragraph(text, finding.tone),
                Paragraph(_why_left(finding, self.distinguishing_columns), "note"),
            ]
        return Document(self.subject, blocks + as_notes(self.notes), digits)


NEEDS = Needs(
    cost=footprint.fix,
    features=True,
    default_features=True,
    attributes=True,
    graph_for="fix",
    splits=True,
    reach="relations",
)


@public
def fix(
    source: SourceLike,
    output: PathLike | None = None,
    labels: LabelsLike | None = None,
    *,
    twins: Literal["drop", "group"] = "drop",
    resplit: Literal["random", "time"] | None = None,
    seed: int = 0,
    drop_leaks: bool = False,
    drop_suspects: bool = False,
    dry_run: bool = False,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> Fix:
    """Write a cleaned copy of a dataset, with a card and a ledger of every change.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        output: A new folder, or one that `fix` wrote and nobody has changed.
        labels: A path or an object, where the source has no labels.
        twins: Keep one of each group of twins or exact duplicates, or keep each group within one
            part of a split. Near copies are never removed.
        resplit: Make a new split, which no group of copies crosses.
        seed: The seed for that split, and for choosing the part that a group of copies moves to.
        drop_leaks: Leave out the columns and relations that give the label away.
        drop_suspects: Remove the nodes that `suspects` lists.
        dry_run: Write nothing.
        config: The settings of `check`, whose waived rules are not repaired.
        **options: How to read; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.fix("cora", dry_run=True).changed
    False
    """
    _check_choices(twins, resplit, seed)
    if output is None and not dry_run:
        raise UsageError("There is no folder to write to.", "give -o DIR, or --dry-run")
    pipeline = Pipeline(labels, options)
    settings = load_settings(Path(config) if config else None, RULES)
    resolved = pipeline.source(source)
    _refuse_partial_copy(resolved)
    needs = NEEDS.also(footprint.suspects) if drop_suspects else NEEDS
    graph, dataset = pipeline.graph_and_dataset(resolved, needs)
    folder = None if dry_run or output is None else Path(output)
    if folder is not None:
        _check_folder(folder, source)
    notes = _coverage_notes(resolved, graph, dataset)
    graph = graph.with_features(graph.features and graph.features.held())  # read them only once

    records = NodeRecords(graph, dataset)
    repair = Repair(graph, records, settings)
    if drop_leaks:
        repair.drop_leaks()
    if drop_suspects:
        from graphaudit.commands.suspects import compute_suspects

        suspects = compute_suspects(*repair.without_leaks())
        repair.remove(Removal("label-noise", suspects.nodes, None))
        notes += [] if suspects.can_tell else [suspects.summary]
    repair.repair_copies_and_splits(keep_copies=twins == "group", resplit=resplit, seed=seed)

    dropped = repair.exclusion
    with progress.task("Copying"):
        copy, copy_check = Copy(graph, dataset, records, repair), None
        ledger = copy.ledger
        if folder is not None:
            with manifest.replacing_folder(folder) as temporary:
                card, format_notes = write_copy(copy, temporary)
                notes += format_notes
                expected = graph_counts(repair.graph, repair.is_kept)
                del copy, records, repair  # reading the copy back needs their memory
                with storage.protecting():
                    verify_copy(expected, partial(_read_copy, card))
                    copy_check = check(card, config=config)
    if count := ledger.counts.get(("unlabelled-nodes", "listed", "nodes")):
        notes.append(
            f"The node table gains a row without a label for {plural(count, 'node')} that only "
            "other tables name, and that would otherwise lose their place, split or features."
        )
    if resplit:
        notes.append(
            "The new split has half of the labelled nodes to train, and a quarter to test."
        )
    # The input's features and relations would pass for those of the copy.
    described = (copy_check.origin if copy_check else None) if dropped.names else graph.origin
    notes += column_use_notes(described) if described else []
    return Fix(
        name=graph.name,
        subject=graph.origin.subject,
        folder=folder,
        counts=dict(ledger.counts),
        ledger=ledger.to_arrow(),
        left=None if copy_check is None else _defects(copy_check.findings),
        passed=None if copy_check is None else copy_check.passed,
        notes=(*notes, *graph.origin.notes),
        dropped=dropped,
        distinguishing_columns=tuple(dict.fromkeys(ledger.distinguishing_columns)),
    )


def _defects(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Return the findings without those that only describe the graph."""
    return tuple(finding for finding in findings if finding.severity != "info")


def _read_copy(card: Path) -> Graph:
    pipeline = Pipeline(None, {"engine": "memory"})
    return pipeline.graph(pipeline.source(card), replace(NEEDS, cost=footprint.nothing))


def _coverage_notes(source: Source, graph: Graph, dataset: Dataset | None) -> list[str]:
    """Return a sentence for each part of the input that is not copied or not checked."""
    notes = []
    if error := graph.task.download_error:
        notes.append(f"The features could not be fetched, and are not copied. {error.message}")
    if source.loaded is not None:
        notes.append("A loaded Graph has no other columns to copy; its files would keep them.")
    if dataset is not None:
        notes += [f"Not copied: {phrase}." for phrase in unread_data(source, dataset)]
    if passed_over := graph.origin.passed_over:
        notes.append(f"Not copied: {', '.join(passed_over)}.")
    return notes


def _check_choices(twins: str, resplit: str | None, seed: int) -> None:
    if twins not in ("drop", "group"):
        raise UsageError(f"--twins cannot be {quoted(twins)}.", "give drop or group")
    if resplit not in (None, "random", "time"):
        raise UsageError(f"--resplit cannot be {quoted(resplit)}.", "give random or time")
    if not 0 <= seed < _SEED_LIMIT:
        raise UsageError(f"--seed cannot be {seed}.", f"give a number from 0 to {_SEED_LIMIT - 1}")


def _refuse_partial_copy(source: Source) -> None:
    if source.options.relation is not None:
        raise UsageError("fix copies every relation.", "leave out --relation")
    if source.all_options.since or source.all_options.until:
        raise UsageError("fix copies the rows of every time.", "leave out --since and --until")


def _check_folder(folder: Path, source: SourceLike) -> None:
    """Refuse a folder in use, or one inside the source, which would be read as a part of it."""
    if (
        isinstance(source, str | Path)
        and Path(source).is_dir()
        and folder.resolve().is_relative_to(Path(source).resolve())
    ):
        raise UsageError(f"{folder} is within the source, {source}.", "give -o a folder beside it")
    manifest.check_replaceable(folder)
