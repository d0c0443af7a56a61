"""The `features` command, which gives the graph features of `signal` to the user's own model.

A model that is trained on the training rows must not be able to cheat, so each step is handed a
graph without the labels that it must not use. The split sees no label, the leak audit and the
columns see the training labels, and the choice of columns also sees the validation labels.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Unpack

import numpy as np

from graphaudit.commands import signal
from graphaudit.commands.request import LabelsLike, PathLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, NodeReport, plural
from graphaudit.commands.sections import origin_notes
from graphaudit.errors import listed
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Arrow
from graphaudit.leaks.exclusion import Exclusion, exclude_suspicious
from graphaudit.learn import plan, splitting
from graphaudit.learn.feature_table import feature_columns, with_labels_of
from graphaudit.learn.splitting import Split, SplitOrigin
from graphaudit.model.dataset import Dataset
from graphaudit.model.graph import Graph, Origin
from graphaudit.model.targets import Classification
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.privacy import with_cause
from graphaudit.render.document import Block, Document, Paragraph, TableBlock, as_notes
from graphaudit.render.table_files import check_table_path

NEEDS = replace(signal.NEEDS, graph_for="features")
_PART_NAMES = ("train", "valid", "test")
_MAX_SHOWN = 4  # column names in the summary


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GraphFeatures(NodeReport):
    """A table of graph features with a row for each node. It prints as a summary of that table."""

    formats: ClassVar[tuple[str, ...]] = ("text", "json")

    name: str
    origin: Origin
    table: Any  # an Arrow table of `id`, `split`, and then the features
    candidates: int  # the number of columns before any were chosen
    is_selected: bool  # only the columns that help on the validation nodes were kept
    split_origin: SplitOrigin
    split_sizes: dict[str, int]
    excluded: tuple[str, ...]  # the columns and relations left out as suspected leaks
    caveats: tuple[str, ...]  # what could make a model's score on these columns misleading
    notes: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        """The names of the features, which are all columns but `id` and `split`."""
        return list(self.table.column_names[2:])

    def per_node(self) -> Any:
        return self.table

    def to_arrow(self) -> Any:
        return self.table

    def save(self, path: str | os.PathLike[str]) -> None:  # type: ignore[override]
        """Write the table as parquet, CSV or xlsx, by the suffix."""
        self.save_per_node(path)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            "nodes": self.table.num_rows,
            "columns": self.columns,
            "candidates": self.candidates,
            "split_source": self.split_origin.source,
            "split_sizes": self.split_sizes,
            "excluded": list(self.excluded),
            "notes": [*self.caveats, *self.notes],
        }

    def records(self) -> TableBlock:
        return TableBlock(["column"], [[name] for name in self.columns])

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        sizes = ", ".join(f"{size:,} {part}" for part, size in self.split_sizes.items())
        blocks: list[Block] = [
            Paragraph(self._summary()),
            Paragraph(f"The split is {self.split_origin.description}: {sizes}."),
            *(Paragraph(caveat, "warning") for caveat in self.caveats),
        ]
        if self.columns:
            next_step = (
                "Next, join the rows to your table on id. Train on the rows whose split is train, "
                "tune on valid and score on test. Keep to this split, because columns about "
                "labels hold the training nodes' labels."
            )
            blocks.append(Paragraph(next_step))
        return Document(self.name, blocks + as_notes(self.notes), digits)

    def _summary(self) -> str:
        nodes, columns = plural(self.table.num_rows, "node"), self.columns
        if not columns:
            return (
                f"None of the {self.candidates:,} graph features clearly helps on the validation "
                f"nodes, so the rows of the {nodes} have only id and split. Weak features can "
                "still help together: to get them all, run again with --all-columns."
            )
        count, names = plural(len(columns), "graph feature"), listed(columns[:_MAX_SHOWN])
        introduction = ", starting with" if len(columns) > _MAX_SHOWN else ":"
        summary = f"{count} for {nodes}{introduction} {names}."
        if self.is_selected and len(columns) < self.candidates:
            summary += (
                " Only those that help on the validation nodes were kept; --all-columns keeps all "
                f"{self.candidates:,}."
            )
        return summary


@public
def features(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    output: PathLike | None = None,
    all_columns: bool = False,
    seed: int | None = None,
    random_splits: bool | None = None,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> GraphFeatures:
    """Compute graph features for your own model, with a row for each node.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        output: A parquet, CSV or xlsx file to write the table to.
        all_columns: Keep every column, and not only those that help on the validation nodes.
        seed: For the split and for samples. Default: 0.
        random_splits: Use the first random split of `signal`, which is stratified by label.
        config: The settings of `check`, whose waivers keep a suspected leak in.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.features("cora", all_columns=True).to_arrow().column_names[:2]
    ['id', 'split']
    """
    training = plan.Training.from_options(runs=1, seed=seed, random_splits=random_splits)
    if output is not None:
        check_table_path(Path(output))
    pipeline, settings = Pipeline(labels, options), signal.find_settings(config)
    graph, dataset = pipeline.graph_and_dataset(pipeline.source(source), NEEDS)
    if graph.features is not None:
        graph = graph.with_features(graph.features.held())
    split, split_origin = splitting.split_for_features(graph, training)

    if not (all_columns or len(split.validation)):
        raise plan.CannotFit(
            f"{graph.name} has too few labelled nodes to set any aside for choosing the columns.",
            "give --all-columns, or a split with validation nodes",
        )

    training_graph = with_labels_of(graph, split.train)
    if isinstance(graph.target, Classification):
        plan.require_classes(training_graph)
    clean, exclusion = exclude_suspicious(*signal.without_leaks(training_graph, settings))
    plan.require_relation(clean, exclusion.names)
    clean = clean.with_target(graph.target)
    unnoticed = signal.without_leaks(clean, settings)[1].names

    directed, _ = signal.directed_relations(clean)
    columns, candidates = feature_columns(
        clean, split, directed, training.seed, select=not all_columns
    )
    result = GraphFeatures(
        name=graph.name,
        origin=graph.origin,
        table=_node_table(_user_ids(graph, dataset), split, columns),
        candidates=candidates,
        is_selected=not all_columns,
        split_origin=split_origin,
        split_sizes=dict(zip(_PART_NAMES, map(len, split), strict=True)),
        excluded=exclusion.names,
        caveats=(*_leak_caveats(exclusion, unnoticed), *_input_caveats(graph)),
        notes=tuple(origin_notes(graph.origin)),
    )
    if output is not None:
        result.save(output)
    return result


def _user_ids(graph: Graph, dataset: Dataset | None) -> Arrow:
    """Return each node's id as the node table has it, so that a join to that table finds it.

    The graph's own ids may have been trimmed, changed in case, or converted from a type such as
    UUID. They stand in for the nodes that the table does not list.
    """
    import pyarrow as pa

    ids = arrays.to_arrow(graph.ids)
    if dataset is None or graph.label_rows is None:
        return ids
    nodes = dataset.nodes
    is_parsed_number = nodes.table.delimiter is not None and not arrays.is_text(ids)
    if nodes.id is None or nodes.by_row or is_parsed_number:
        return ids
    stored: Any = nodes.table.stored([nodes.id])
    cells = arrays.contiguous(stored.column(0))
    if len(cells) != len(graph.label_rows) or pa.types.is_union(cells.type):
        return ids
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    listed_nodes, first_rows = np.unique(graph.label_rows, return_index=True)
    if len(listed_nodes) == graph.nodes:
        return cells.take(first_rows)
    if not arrays.is_text(cells):
        return ids
    positions = len(cells) + np.arange(graph.nodes)
    positions[listed_nodes] = first_rows
    texts = [column.cast(pa.large_string()) for column in (cells, ids)]
    return pa.concat_arrays(texts).take(positions)


def _node_table(ids: Arrow, split: Split, columns: dict[str, Array]) -> Any:
    """Return the table to write, in which an undefined value or part is null."""
    import pyarrow as pa

    parts = np.full(len(ids), splitting.NO_PART)
    for part, nodes in enumerate(split):
        parts[nodes] = part
    part_names = pa.array(_PART_NAMES).take(pa.array(parts, mask=parts == splitting.NO_PART))
    values = {name: pa.array(column, mask=np.isnan(column)) for name, column in columns.items()}
    return pa.table({"id": ids, "split": part_names, **values})


def _leak_caveats(exclusion: Exclusion, unnoticed: Sequence[str]) -> list[str]:
    """Say what was left out, and which leaks show only in labels that must not change the table."""
    caveats = exclusion.sentences()
    if exclusion.columns:
        caveats.append(
            f"Leave {listed(exclusion.columns, len(exclusion.columns))} out of your own model too; "
            "graphaudit check shows the evidence."
        )
    if unnoticed:
        caveats.append(
            f"Suspected leakage that the training labels alone do not show: "
            f"{listed(unnoticed, len(unnoticed))}. This was not left out; use --ignore-cols or "
            "--relation to do so."
        )
    return caveats


def _input_caveats(graph: Graph) -> list[str]:
    """Return the caveats on dates that were not respected, and on features that were absent."""
    caveats, time_columns = [], graph.origin.time_columns
    if graph.task.times is not None or time_columns.node or time_columns.edges:
        caveats.append(
            "The data has dates, and the columns use all rows whatever their date. A node's row "
            "can therefore describe what happened after you would have scored it."
        )
    if error := graph.task.download_error:
        caveats.append(with_cause("The features could not be fetched, so none were used.", error))
    return caveats
