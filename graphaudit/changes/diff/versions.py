"""Comparing everything that two versions of a dataset store: tables, features and other files."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphaudit.changes.diff import node_changes
from graphaudit.changes.diff.file_contents import digests
from graphaudit.changes.diff.matching import Change, Changes, MatchedNodes, match_relations
from graphaudit.changes.diff.table_changes import TableDiff, TableVersion, compare_tables
from graphaudit.changes.stored_data import StoredNodes, unique_name
from graphaudit.errors import InputError
from graphaudit.infer import columns
from graphaudit.infer.headers import open_table
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model import names
from graphaudit.model.dataset import EdgeTable
from graphaudit.model.links import Edges
from graphaudit.model.side_tables import FeatureRows, node_feature_columns
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.databases import ServerTable
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import Input, holds_table


@dataclass(frozen=True, eq=False)
class Version(StoredNodes):
    """One version of a dataset: its graph, and the tables and files behind it."""

    options: ReadOptions
    other_files: Mapping[str, File | Folder]  # the data in its folder that has no role, by name

    @property
    def feature_rows(self) -> FeatureRows | None:
        """The stored features, unless they are columns of the node table."""
        return None if self.has_feature_columns else self.features

    @cached_property
    def node_table(self) -> TableVersion | None:
        """The node table to compare. There is none if the labels are columns of the edge table."""
        nodes = self.nodes
        if nodes is None or nodes.target_columns:
            return None
        table, features = nodes.table, self.feature_rows
        holds_matrix = features is not None and features.name == table.name and not features.sources
        skipped = _matrix_column(table) if holds_matrix else []
        if nodes.is_multilabel or nodes.class_names:  # formats spell such labels in different ways
            skipped.append(nodes.label)
        optional = {nodes.label, *nodes.indicator_columns}
        chosen = node_feature_columns(nodes.features)
        if chosen and not chosen.is_default:
            optional.update(chosen.columns)
        if nodes.splits:
            optional.update(columns.table_splits(table).values())
            optional.update(columns.matching(table.columns, names.PART_OF_MASK))
        categories = chosen.declared_categories if chosen else ()
        keys = None if nodes.id is None else [nodes.id]
        return TableVersion(table, keys, {"label": nodes.label}, optional, skipped, categories)

    def edge_tables(self) -> dict[str, EdgeTable]:
        """Return the edge tables by relation. Under --relation, return only those that it uses."""
        assert self.dataset is not None
        if self.options.relation is None:
            return dict(self.dataset.edges)
        used = [step.table for step in self.dataset.view(self.options.relation).route.steps]
        return {name: edges for name, edges in self.dataset.edges.items() if edges.table in used}

    def table_identity(self, table: Table) -> object:
        """Return a value that is equal for tables that are read from the same stored rows."""
        stored = table.columns[: len(table.columns) - table.derived]
        return (table.name, stored) if self.graph.origin.relations else table

    def stored_matrix(self, features: FeatureRows) -> tuple[Matrix, Array]:
        """Return a feature matrix in two dimensions, and each node's row in it, or -1."""
        matrix, row_nodes = features.matrix, self.feature_row_nodes
        has_valid_shape = matrix.shape[:1] == row_nodes.shape and matrix.ndim <= 2
        if not has_valid_shape or matrix.dtype.kind not in "biuf":
            assert self.graph.features is not None
            self.graph.features.read()  # raises the usual error for such a matrix
        rows = self.join.first_rows(row_nodes)
        if isinstance(matrix, np.ndarray):
            return matrix.reshape(len(row_nodes), -1), rows
        from scipy import sparse

        return sparse.csr_array(matrix), rows


def _matrix_column(table: Table) -> list[int]:
    """Return the column that holds the feature matrix, if exactly one has such a name."""
    matches = columns.matching(table.columns, (*names.FEATURES, "attributes"))
    return list(matches) if len(matches) == 1 else []


class StoredChanges:
    """The changes in stored cells, with an account of what was and was not compared.

    Attributes:
        tables: The changes of each table, by name.
        features: The changes of the features, wherever they are stored.
        compared: A noun phrase for each thing that was compared besides the tables.
        skipped: A sentence for each thing that could not be compared.
        excluded: A sentence for each thing that the user chose not to compare.
    """

    def __init__(self, old: Version, new: Version, matched: MatchedNodes) -> None:
        self._old, self._new, self._matched = old, new, matched
        self.tables: dict[str, TableDiff] = {}
        self.features: Changes = {}
        self.compared: list[str] = []
        self.skipped: list[str] = []
        self.excluded: list[str] = []
        node_diff = None
        if old.dataset and new.dataset:
            node_diff = self._compare_node_tables()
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
            self.features = self._compare_features(node_diff)

    def _record(self, name: str, changes: TableDiff) -> None:
        self.tables[unique_name(name, self.tables)] = changes

    def _record_added_or_removed(self, name: str, *, is_added: bool) -> None:
        self._record(name, TableDiff({"added" if is_added else "removed": Change(1)}))

    def _compare(
        self, name: str, old: TableVersion, new: TableVersion, *, unordered_keys: bool = False
    ) -> TableDiff:
        """Compare one table, and record the result."""
        fold_ids = "fold" in (self._old.options.id_case, self._new.options.id_case)
        changes = compare_tables(old, new, fold_ids=fold_ids, unordered_keys=unordered_keys)
        self._record(name, changes)
        return changes

    def _compare_node_tables(self) -> TableDiff | None:
        old, new = self._old.node_table, self._new.node_table
        if old is not None and new is not None:
            return self._compare("nodes", old, new)
        if (only := old or new) is not None and len(only.names) > 1:
            self.skipped.append(f"Only one version has a node table, {only.table.name}.")
        return None

    def _compare_edge_tables(self) -> None:
        """Compare each stored table once, though it may give several relations or the labels."""
        versions = self._old, self._new
        node_tables = [v.table_identity(v.node_table.table) for v in versions if v.node_table]
        done = {tuple(node_tables)}
        is_undirected = any(version.graph.origin.directed is False for version in versions)
        new_tables = self._new.edge_tables()
        relations = match_relations(self._old.edge_tables(), new_tables)
        for name in sorted(relations):
            old, new = relations[name]
            if old is None or new is None:
                self._record_added_or_removed(name, is_added=old is None)
                continue
            identity = self._old.table_identity(old.table), self._new.table_identity(new.table)
            if identity in done or self._is_compared_as_node_column(name, old, new):
                continue
            done.add(identity)
            before, after = _edge_table_version(old), _edge_table_version(new)
            is_direct = old.source_type == old.target_type
            is_plain_list = is_direct and len(new_tables) == 1 and not (before.names or after.names)
            if is_plain_list and self._graphs_hold_every_row():
                self._record(name, TableDiff({}))  # the changes of the edges say everything
            else:
                self._compare(name, before, after, unordered_keys=is_undirected and is_direct)

    def _is_compared_as_node_column(self, name: str, old: EdgeTable, new: EdgeTable) -> bool:
        """Return whether a relation's cells are all in the node tables or the graphs' links.

        That holds for a column of the node table, beside the same or a table of just two columns.
        """
        are_columns = [
            name in version.graph.origin.column_relations for version in (self._old, self._new)
        ]
        return any(are_columns) and all(
            is_column or len(edges.table.columns) == 2
            for is_column, edges in zip(are_columns, (old, new), strict=True)
        )

    def _graphs_hold_every_row(self) -> bool:
        """Return whether no self-loop is repeated, since a graph does not record that."""
        graphs = self._old.graph, self._new.graph
        relations = (part.links for graph in graphs for part in graph.each_relation())
        direct = (links for links in relations if isinstance(links, Edges))
        return all(edges.counts.self_loops == len(edges.loops) for edges in direct)

    def _compare_other_files(self) -> None:
        """Compare the data without a role: tables cell by cell, and other files byte by byte."""
        old, new = self._old.other_files, self._new.other_files
        if self._new.options.relation is not None:
            self.excluded.append("Under --relation, the other relations were not compared.")
            return
        for name in sorted(old.keys() | new.keys()):
            if name not in old or name not in new:
                self._record_added_or_removed(name, is_added=name in new)
            elif self._try_comparing_as_tables(name, old[name], new[name]):
                continue
            elif isinstance(old[name], ServerTable) or isinstance(new[name], ServerTable):
                self.skipped.append(f"The table {name} could not be read, and was not compared.")
            else:
                is_changed = digests(old[name]) != digests(new[name])
                self._record(name, TableDiff({"content_changed": Change(int(is_changed))}))

    def _try_comparing_as_tables(self, name: str, old: File | Folder, new: File | Folder) -> bool:
        """Compare two files as tables, and return whether both could be read as such."""
        if not (holds_table(old) and holds_table(new)):
            return False
        try:
            tables = [
                open_table(Input(file_or_folder), "labels", ReadOptions()).table
                for file_or_folder in (old, new)
            ]
            primary_keys = {table.keys.primary_column if table.keys else None for table in tables}
            key = primary_keys.pop() if len(primary_keys) == 1 else None
            before, after = (
                TableVersion(table, [table.columns.index(key)] if key else []) for table in tables
            )
            self._compare(name, before, after)
        except InputError:
            return False
        return True

    def _compare_features(self, node_diff: TableDiff | None) -> Changes:
        """Compare the features as stored if both versions store them alike, else as encoded."""
        old, new, matched = self._old, self._new, self._matched
        if node_diff:
            old_names, new_names = _feature_column_names(old), _feature_column_names(new)
            if old_names and new_names:
                return self._feature_changes(node_diff, old.join.label_nodes, old_names, new_names)
        before, after = old.feature_rows, new.feature_rows
        if before and after and before.table and after.table:
            return self._compare_feature_tables(before, after)
        if before and after and not (before.sources or after.sources):
            self.compared.append("every value of the feature matrix")
            old_matrix, old_rows = old.stored_matrix(before)
            new_matrix, new_rows = new.stored_matrix(after)
            rows = old_rows[matched.common[0]], new_rows[matched.common[1]]
            return node_changes.compare_matrices(matched, old_matrix, new_matrix, rows)
        if old.graph.features and new.graph.features:
            self.compared.append("encoded features")
            self.skipped.append(
                "The features were compared only as 32-bit numbers and common categories, since "
                "they are not stored as tables in both versions, nor as matrices in both."
            )
        return node_changes.compare_encoded_features(matched)

    def _compare_feature_tables(self, old: FeatureRows, new: FeatureRows) -> Changes:
        """Compare two tables of features, whose rows are matched by their nodes."""
        tables, feature_names, row_nodes = [], [], []
        for features, version in ((old, self._old), (new, self._new)):
            stored = features.encoded_from
            assert stored is not None
            nodes = version.feature_row_nodes
            table = TableVersion(
                stored.table,
                keys=None,
                skipped=[] if stored.id is None else [stored.id],
                categories=stored.declared_categories,
                row_ids=arrays.to_arrow(arrays.take(version.graph.ids, nodes)),
            )
            tables.append(table)
            feature_names.append([table.names[column] for column in stored.columns])
            row_nodes.append(nodes)
        changes = self._compare("features", *tables)
        return self._feature_changes(changes, row_nodes[0], *feature_names)

    def _feature_changes(
        self, table: TableDiff, row_nodes: Array, old_names: list[str], new_names: list[str]
    ) -> Changes:
        """Return the part of a table's changes that concerns its feature columns."""
        changed = [name for name in old_names if name in new_names and name in table.cells]
        is_changed = np.zeros(self._old.graph.nodes, bool)
        for name in changed:
            is_changed[row_nodes[table.changed_rows[name]]] = True
        nodes = self._matched.change_of(is_changed[self._matched.common[0]])
        return node_changes.feature_changes(nodes, changed, old_names, new_names)


def _edge_table_version(edges: EdgeTable) -> TableVersion:
    roles = {"weight": edges.weight} if edges.weight else {}
    return TableVersion(edges.table, [edges.source, edges.target], roles)


def _feature_column_names(version: Version) -> list[str]:
    """Return the names of the node table's columns that are features."""
    nodes = version.nodes
    if nodes is None or not nodes.feature_columns:
        return []
    stored_names = TableVersion(nodes.table, None).names
    return [stored_names[column] for column in nodes.feature_columns if column in stored_names]
