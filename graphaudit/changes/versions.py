"""Comparing everything that two versions of a dataset store: tables, features and other files."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from io import BufferedIOBase
from typing import cast

import numpy as np

from graphaudit.build.features import read_features
from graphaudit.build.joining import Join
from graphaudit.changes import nodes as node_changes
from graphaudit.changes.matching import Change, Changes, Matched, TableDiff, named_columns
from graphaudit.changes.rows import compare_rows
from graphaudit.changes.tables import StoredTable, matrix_column, read_both
from graphaudit.errors import InputError
from graphaudit.infer import columns
from graphaudit.infer.headers import open_table
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model import names
from graphaudit.model.dataset import Dataset, EdgeTable, NodeTable
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges
from graphaudit.model.side_tables import FeatureColumns, FeatureRows, ReadableFeatures
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import Input, holds_table

NODES, FEATURES = "nodes", "features"  # the names of those tables in a result


@dataclass(frozen=True, eq=False)
class Version:
    """One side of a comparison."""

    graph: Graph
    dataset: Dataset | None  # None for a graph that was loaded or prepared
    options: ReadOptions
    other_files: Mapping[str, File | Folder]  # the data of its folder that has no role, by name

    @property
    def nodes(self) -> NodeTable | None:
        return next(iter(self.dataset.nodes.values())) if self.dataset else None

    @cached_property
    def feature_rows(self) -> FeatureRows | None:
        """The features, unless they are chosen columns of the node table."""
        nodes = self.nodes
        if nodes and isinstance(nodes.features, ReadableFeatures) and not nodes.feature_columns:
            return read_features(nodes.features)
        return None

    @cached_property
    def join(self) -> Join:
        return Join.to_graph(self.graph)

    def edge_tables(self) -> dict[str, EdgeTable]:
        """By relation. Under --relation, only those that it passes through."""
        assert self.dataset is not None
        if self.options.relation is None:
            return dict(self.dataset.edges)
        used = [step.table for step in self.dataset.view(self.options.relation).route.steps]
        return {name: edges for name, edges in self.dataset.edges.items() if edges.table in used}

    def identity(self, table: Table) -> object:
        """Equal for the relations that are read from the rows of one file or database table."""
        return (table.name, table.columns) if self.graph.origin.relations else table


class StoredChanges:
    """The changes in stored cells, with an account of what was and was not compared."""

    def __init__(self, old: Version, new: Version, matched: Matched) -> None:
        self._old, self._new, self._matched = old, new, matched
        self.tables: dict[str, TableDiff] = {}
        self.features: Changes = {}
        self.compared: list[str] = []  # noun phrases
        self.skipped: list[str] = []  # sentences
        node_table = None
        if old.dataset and new.dataset:
            node_table = self._compare_node_tables()
            self._compare_edge_tables()
            self._compare_other_files()
        else:
            self.skipped.append(
                "A loaded or prepared graph has no stored tables, so other columns were not "
                "compared. To compare every cell, give the files."
            )
        if error := old.graph.task.download_error or new.graph.task.download_error:
            self.skipped.append(
                f"The features could not be fetched, and are not compared. {error.message}"
            )
        else:
            self.features = self._feature_changes(node_table)

    def _compare(
        self, name: str, old: StoredTable, new: StoredTable, *, unordered_keys: bool = False
    ) -> TableDiff:
        """Compare one table, and record the result."""
        folds_ids = "fold" in (self._old.options.id_case, self._new.options.id_case)
        before, after = read_both(old, new, folds_ids=folds_ids)
        changes = compare_rows(before, after, unordered_keys=unordered_keys)
        self._record(name, changes)
        return changes

    def _record(self, name: str, changes: TableDiff) -> None:
        while name in self.tables:
            name += "_"
        self.tables[name] = changes

    def _stored_nodes(self, version: Version) -> StoredTable | None:
        nodes = version.nodes
        if nodes is None or nodes.other_end:  # its cells are those of the edge table
            return None
        table = nodes.table
        features = version.feature_rows
        is_inline = features is not None and features.name == table.name and not features.sources
        left_out = matrix_column(table) if is_inline else []
        if nodes.has_sets or nodes.class_names:  # formats spell these labels in different ways
            left_out = [*left_out, nodes.label]
        splits = columns.table_splits(table).values() if nodes.splits else ()
        masks = columns.matching(table.columns, names.PART_OF_MASK) if nodes.splits else ()
        covered = {nodes.label, *nodes.label_parts, *splits, *masks, *nodes.feature_columns}
        keys = None if nodes.id is None else [nodes.id]
        chosen = nodes.features
        is_own = isinstance(chosen, FeatureColumns) and chosen.in_node_table
        categories = (
            chosen.declared_categories if isinstance(chosen, FeatureColumns) and is_own else ()
        )
        roles = {"label": nodes.label}
        return StoredTable(table, keys, roles, covered, left_out, categories=categories)

    def _compare_node_tables(self) -> TableDiff | None:
        old, new = self._stored_nodes(self._old), self._stored_nodes(self._new)
        if old is not None and new is not None:
            return self._compare(NODES, old, new)
        if (only := old or new) is not None and len(only.attributes) > 1:
            self.skipped.append(f"Only one version has a node table, {only.table.name}.")
        return None

    def _compare_edge_tables(self) -> None:
        versions = self._old, self._new
        old, new = (version.edge_tables() for version in versions)
        if len(old) == len(new) == 1:
            old = dict(zip(new, old.values(), strict=True))
        done = {
            tuple(v.identity(v.nodes.table) for v in versions if v.nodes and not v.nodes.other_end)
        }
        is_undirected = any(version.graph.origin.directed is False for version in versions)
        for name in sorted(old.keys() | new.keys()):
            if name not in old or name not in new:
                self._record(name, _on_one_side(is_new=name in new))
                continue
            pair = old[name], new[name]
            identity = tuple(v.identity(e.table) for v, e in zip(versions, pair, strict=True))
            if identity in done:
                continue
            done.add(identity)
            before, after = (
                StoredTable(e.table, [e.source, e.target], {"weight": e.weight} if e.weight else {})
                for e in pair
            )
            is_own = pair[0].source_type == pair[0].target_type
            is_only_edges = not (before.attributes or after.attributes)
            if is_only_edges and is_own and len(new) == 1 and self._graphs_hold_every_row():
                self._record(name, TableDiff({}))  # the edges' changes say everything
            else:
                self._compare(name, before, after, unordered_keys=is_undirected and is_own)

    def _graphs_hold_every_row(self) -> bool:
        """Whether two plain edge lists need no second reading. A graph keeps each loop once."""
        graphs = self._old.graph, self._new.graph
        relations = (part.links for graph in graphs for part in graph.each_relation())
        direct = (links for links in relations if isinstance(links, Edges))
        return all(edges.counts.self_loops == len(edges.loops) for edges in direct)

    def _compare_other_files(self) -> None:
        old, new = self._old.other_files, self._new.other_files
        if self._new.options.relation is not None:
            self.skipped.append("Under --relation, the other relations were not compared.")
            return
        for name in sorted(old.keys() | new.keys()):
            if name not in old or name not in new:
                self._record(name, _on_one_side(is_new=name in new))
            elif not self._compare_as_tables(name, old[name], new[name]):
                is_changed = list(_digests(old[name])) != list(_digests(new[name]))
                self._record(name, TableDiff({"content_changed": Change(int(is_changed))}))

    def _compare_as_tables(self, name: str, old: File | Folder, new: File | Folder) -> bool:
        if not (holds_table(old) and holds_table(new)):
            return False
        try:
            tables = [
                open_table(Input(place), "labels", ReadOptions()).table for place in (old, new)
            ]
            primary = {table.keys.primary if table.keys else None for table in tables}
            key = primary.pop() if len(primary) == 1 else None
            sides = (StoredTable(t, [t.columns.index(key)] if key else []) for t in tables)
            self._compare(name, *sides)
        except InputError:
            return False
        return True

    def _feature_changes(self, node_table: TableDiff | None) -> Changes:
        old, new, matched = self._old, self._new, self._matched
        if old.graph.features is None and new.graph.features is None:
            return node_changes.feature_changes(matched)
        if node_table and old.nodes and new.nodes:
            chosen = [_chosen_names(version) for version in (old, new)]
            if all(chosen):
                return self._of_columns(node_table, old.join.label_nodes, *chosen)
        before, after = old.feature_rows, new.feature_rows
        if before and after and before.table and after.table:
            return self._of_feature_tables(before, after)
        if before and after and not (before.sources or after.sources):
            self.compared.append("every value of the feature matrix")
            matrices = (
                (rows.matrix, version.join.nodes(rows.name, rows.ids))
                for rows, version in ((before, old), (after, new))
            )
            return node_changes.matrix_changes(matched, *matrices)
        if old.graph.features and new.graph.features:
            self.compared.append("encoded features")
            self.skipped.append(
                "The features were compared only as 32-bit numbers and common categories, since "
                "they are not stored as tables in both versions, nor as matrices in both."
            )
        return node_changes.feature_changes(matched)

    def _of_feature_tables(self, before: FeatureRows, after: FeatureRows) -> Changes:
        """Rows are matched by their nodes, which the id column or the row order gives."""
        sides, chosen, row_nodes = [], [], []
        for rows, version in ((before, self._old), (after, self._new)):
            assert rows.encoded_from is not None
            table, used = rows.encoded_from.table, rows.encoded_from.columns
            nodes = version.join.nodes(rows.name, rows.ids)
            id_columns = [] if rows.encoded_from.id is None else [rows.encoded_from.id]
            ids = arrays.to_arrow(arrays.take(version.graph.ids, nodes))
            categories = rows.encoded_from.declared_categories
            sides.append(
                StoredTable(table, None, left_out=id_columns, row_ids=ids, categories=categories)
            )
            chosen.append([sides[-1].names[column] for column in used])
            row_nodes.append(nodes)
        return self._of_columns(self._compare(FEATURES, *sides), row_nodes[0], *chosen)

    def _of_columns(
        self, table: TableDiff, row_nodes: Array, old_names: list[str], new_names: list[str]
    ) -> Changes:
        """The part of a table's changes that concerns its feature columns."""
        changed = [name for name in old_names if name in new_names and name in table.cells]
        is_changed = np.zeros(self._old.graph.nodes, bool)
        for name in changed:
            is_changed[row_nodes[table.changed_rows[name]]] = True
        return {
            "changed": self._matched.among_common(is_changed[self._matched.common[0]]),
            "columns_changed": named_columns(changed),
            "columns_added": named_columns([n for n in new_names if n not in old_names]),
            "columns_removed": named_columns([n for n in old_names if n not in new_names]),
        }


def _chosen_names(version: Version) -> list[str]:
    assert version.nodes is not None
    stored_names = StoredTable(version.nodes.table, None).names
    return [stored_names[c] for c in version.nodes.feature_columns if c in stored_names]


def _on_one_side(*, is_new: bool) -> TableDiff:
    return TableDiff({"added" if is_new else "removed": Change(1)})


def _digests(place: File | Folder) -> Iterator[bytes]:
    for file in [place] if isinstance(place, File) else place.files.values():
        with file.open() as stream:
            yield hashlib.file_digest(cast("BufferedIOBase", stream), "sha256").digest()
