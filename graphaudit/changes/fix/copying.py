"""Assembling the cleaned copy in memory: its tables, splits and features, and its card."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.build.ids import clean_ids
from graphaudit.changes.fix import edge_rows, resplitting
from graphaudit.changes.fix.copied_tables import (
    CopiedTable,
    append_cells,
    copy_table,
    edge_tables_from_graph,
    replace_column,
)
from graphaudit.changes.fix.exact_duplicates import NodeRecords
from graphaudit.changes.fix.ledger import Ledger
from graphaudit.changes.fix.repair import Repair
from graphaudit.changes.stored_data import take_rows, unique_name
from graphaudit.errors import InputError
from graphaudit.infer.attributes import declared_key_columns, is_key_name
from graphaudit.infer.ignored_columns import ignored_columns
from graphaudit.kernels import arrays, cells
from graphaudit.kernels.types import Array, Ids, Matrix
from graphaudit.model import names
from graphaudit.model.attributes import qualified_name
from graphaudit.model.dataset import EDGES, Dataset, EdgeTable
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.graph import Graph, Origin
from graphaudit.model.side_tables import AttributeColumns, FeatureRows, SharedTable
from graphaudit.model.table import Table, row_locator
from graphaudit.model.targets import MultiLabel
from graphaudit.options import ReadOptions
from graphaudit.options.parsed import NO_COLUMN

# The copy's card is the input's, except for the options that describe the input's own files.
_INPUT_ONLY_OPTIONS = frozenset(
    (
        *("name", "reader", "header", "literal_quotes", "first_id"),  # the copy has its own form
        *("source_col", "target_col", "weight_col", "time_col"),  # and its own column names
        *(
            "id_col",
            "label_col",
            "node_time_col",
            "feature_cols",
            "ignore_cols",
            "category_cols",
            "text_cols",
        ),
        *("node_type", "via", "type_col", "relation"),  # it has a table for each relation
        *("skip_id", "since", "until", "split"),  # it has only what these options kept
    )
)
_RESERVED_STEMS = ("nodes", "features", "splits", "ledger", "columns")
_MAX_STEM_LENGTH = 60  # this leaves room for the ledger's prefixes within any file system's limit


class Copy:
    """The input with a repair applied, ready to be written.

    Attributes:
        tables: The tables, by file stem.
        arrays: Matrices and split masks, by file name.
        options: The reading options in which the copy differs from the input.
        ledger: The record of every difference from the input.
    """

    def __init__(
        self, graph: Graph, dataset: Dataset | None, records: NodeRecords, repair: Repair
    ) -> None:
        self._graph, self._records, self._repair = graph, records, repair
        self.tables: dict[str, CopiedTable] = {}
        self.arrays: dict[str, Any] = {}
        self.options: dict[str, Any] = {}
        self._files = {"labels": "nodes"}  # by role, a key of `tables` or of `arrays`
        self._relations: dict[str, dict[str, str]] = {}  # as in `Origin.relations`
        self._node_tables: dict[str, dict[str, str]] = {}  # as in `Origin.node_tables`
        self._not_attributes: list[str] = []  # as TABLE.COL; the copy's card ignores them
        self.ledger = Ledger()
        self._has_edges = np.zeros(graph.nodes, bool)  # in the copy
        self._row_nodes = records.row_nodes  # the node of each row of `_nodes`
        self._removed_row_nodes = self._row_nodes[~repair.is_kept[self._row_nodes]]
        self._nodes = self._converted_node_table()

        self._copy_relations(dataset.edges if dataset else edge_tables_from_graph(graph))
        for node_type, shared in dataset.shared_tables.items() if dataset else ():
            self._copy_shared_table(node_type, shared)
        for table in graph.task.referring_tables:  # these are never copied
            if rule := repair.exclusion.relations.get(table.name):
                self.ledger.add(rule, "table dropped", table.name, 1)
        self._remove_node_rows()
        self._add_missing_node_rows()
        self._copy_splits()
        self._drop_node_columns(self._leaking_node_columns())
        if records.features is not None:
            self._copy_features(records.features)
        self.tables["nodes"] = self._nodes
        self._describe_nodes()

    def origin(self, paths: Mapping[str, str]) -> Origin:
        """Return the input's origin, with the copy's files and columns in place of its own.

        `paths` says where each of `tables` and `arrays` was written.
        """
        origin = self._graph.origin
        options = origin.options.items()
        kept = {key: value for key, value in options if key not in _INPUT_ONLY_OPTIONS}
        return replace(
            origin,
            files={role: paths[key] for role, key in self._files.items()},
            relations={
                name: keys | {"edges": paths[keys["edges"]]}
                for name, keys in self._relations.items()
            },
            node_tables={
                node_type: keys | {"table": paths[keys["table"]]}
                for node_type, keys in self._node_tables.items()
            },
            options=kept | self.options | {"directed": origin.directed},
            no_card=None,
        )

    def _converted_node_table(self) -> CopiedTable:
        """Return the node table in types that parquet can store.

        The ledger gets each conversion, and the rows that reading left out.
        """
        records, nodes = self._records, self._records.nodes
        if nodes is not None and not nodes.target_columns:
            self.ledger.add_filtered_rows("nodes", nodes.table, nodes.roles)
        used = set(records.table.roles.values())
        if records.features is not None and records.has_feature_columns:
            used.update(records.table.copied_names(records.features.sources))
        return self.ledger.convert("nodes", records.table, used)

    def _copy_relations(self, relations: Mapping[str, EdgeTable]) -> None:
        """Copy each relation's rows to a table of its own, and describe it in the card."""
        node_type, described, taken = self._records.node_type, {}, list(_RESERVED_STEMS)
        for name, edges in relations.items():
            stem = unique_name(_safe_stem(name) or EDGES, taken)
            taken.append(stem)
            is_column = name in self._graph.origin.column_relations
            if rule := self._repair.exclusion.relations.get(name):
                self._drop_relation(rule, stem, edges, is_column=is_column)
                continue
            self.tables[stem] = table = self._copy_edges(stem, edges, is_column=is_column)
            keys = {"edges": stem} | {f"{role}_col": table.roles[role] for role in table.roles}
            if edges.time is not None:
                keys["time_col"] = table.time_column(edges.time)
            elif self._graph.origin.options.get("time_col"):  # so that the copy infers none
                keys["time_col"] = NO_COLUMN
            if list(relations) != [EDGES] or {edges.source_type, edges.target_type} != {node_type}:
                keys |= {"from": edges.source_type, "to": edges.target_type}
            described[name] = keys
        if any("to" in keys for keys in described.values()):
            self.options["node_type"], self._relations = node_type, described
        else:
            self._files["edges"] = described[EDGES].pop("edges")
            self.options |= described[EDGES]

    def _drop_relation(self, rule: str, stem: str, edges: EdgeTable, *, is_column: bool) -> None:
        """Move all rows of a relation to the ledger."""
        table = copy_table(edges.table, edges.roles, only_roles=is_column)
        self.ledger.add_filtered_rows(stem, edges.table, edges.roles)
        self.ledger.add(rule, "relation dropped", stem, 1)
        self.ledger.removed[stem] = self.ledger.convert(stem, table, table.roles.values())

    def _copy_edges(self, stem: str, edges: EdgeTable, *, is_column: bool) -> CopiedTable:
        """Return one relation's rows without self-loops, repeats and those of removed nodes."""
        # For a column of the node table, the other columns are already in that table's copy.
        table = copy_table(edges.table, edges.roles, only_roles=is_column)
        waived = self._repair.waived
        self.ledger.add_filtered_rows(stem, edges.table, edges.roles)
        table = self._without_leaking_attributes(stem, table, edges.attributes)
        endpoints, labelled_endpoints = [], []
        for role, node_type in (("source", edges.source_type), ("target", edges.target_type)):
            if node_type == self._records.node_type:
                endpoints.append(self._records.join.nodes(edges.name, table.column(role)))
                labelled_endpoints.append(endpoints[-1])
            else:
                endpoints.append(edge_rows.number_ids(edges.name, table.column(role)))
        removals = {
            rule: np.any([is_removed[nodes] for nodes in labelled_endpoints], axis=0)
            for rule, is_removed in self._removed_by_rule().items()
            if labelled_endpoints
        }
        if len(labelled_endpoints) == 2 and "self-loops" not in waived:
            removals["self-loops"] = endpoints[0] == endpoints[1]
        merge_repeats = "duplicate-edges" not in waived
        table, is_kept = edge_rows.clean_rows(
            stem, table, endpoints, removals, self.ledger, merge_repeats=merge_repeats
        )
        for nodes in labelled_endpoints:
            self._has_edges[nodes if is_kept.all() else nodes[is_kept]] = True
        return table

    def _copy_shared_table(self, node_type: str, shared: SharedTable) -> None:
        """Copy the table of one type of shared node, and describe it in the card."""
        taken = [*_RESERVED_STEMS, *self.tables, *self.ledger.removed]
        stem = unique_name(_safe_stem(shared.attributes.table_name) or "shared", taken)
        try:
            table = copy_table(shared.table, {"id": shared.id})
        except InputError:  # the graph does not depend on it, and names its columns as not used
            self.ledger.add("file-format", "table dropped", stem, 1)
            return
        self.ledger.add_filtered_rows(stem, shared.table, {"id": shared.id})
        table = self._without_leaking_attributes(stem, table, shared.attributes)
        self.tables[stem] = self.ledger.convert(stem, table, table.roles.values())
        self._node_tables[node_type] = {"table": stem, "id_col": table.roles["id"]}

    def _without_leaking_attributes(
        self, stem: str, table: CopiedTable, attributes: AttributeColumns | None
    ) -> CopiedTable:
        """Move a table's leaking attributes to the ledger, and note the columns that are none."""
        assert table.source is not None
        self._not_attributes += [
            qualified_name(stem, table.names[position])
            for position in self._left_out_columns(table.source)
            if position in table.names
            and table.names[position] not in table.roles.values()
            and not is_key_name(table.names[position])
        ]
        if attributes is None:
            return table
        rules = map(self._repair.exclusion.columns.get, attributes.names(table.source))
        leaks = {
            table.names[position]: rule
            for position, rule in zip(attributes.positions, rules, strict=True)
            if rule
        }
        if not leaks:
            return table
        for name, rule in leaks.items():
            self.ledger.add(rule, "column dropped", stem, 1, column=name)
        removed = replace(table, rows=table.rows.select([*table.roles.values(), *leaks]))
        self.ledger.removed[f"{stem}-columns"] = self.ledger.convert(stem, removed)
        names = {position: name for position, name in table.names.items() if name not in leaks}
        return replace(table, rows=table.rows.drop_columns(list(leaks)), names=names)

    def _left_out_columns(self, table: Table) -> list[int]:
        """Return the columns that the user ignored, and the keys that only the input declares."""
        given = tuple(self._graph.origin.options.get("ignore_cols", ()))
        ignored = ignored_columns(table, ReadOptions(ignore_cols=given), is_node_table=False)
        return sorted(ignored | declared_key_columns(table))

    def _removed_by_rule(self) -> dict[str, Array]:
        """Return a mask of the nodes that each rule removes."""
        masks: dict[str, Array] = {}
        for removal in self._repair.removals:
            masks.setdefault(removal.rule, np.zeros(self._graph.nodes, bool))[removal.nodes] = True
        return masks

    def _remove_node_rows(self) -> None:
        """Move the removed nodes' rows to the ledger, noting any duplicate kept in their place."""
        ids, kept_copy = self._graph.ids, np.arange(self._graph.nodes)
        for removal in self._repair.removals:
            rows = np.flatnonzero(np.isin(self._row_nodes, removal.nodes))
            nodes = self._row_nodes[rows]
            fields = {"id": arrays.take(ids, nodes)}
            if removal.kept is not None:
                kept_copy[removal.nodes] = removal.kept
                fields["other"] = arrays.take(ids, kept_copy[nodes])
            self.ledger.add_rows(removal.rule, "removed", "nodes", self._nodes, rows, **fields)
        if not (is_kept := self._repair.is_kept[self._row_nodes]).all():
            self.ledger.removed["nodes"] = self._nodes.filter(~is_kept)
            self._nodes, self._row_nodes = self._nodes.filter(is_kept), self._row_nodes[is_kept]

    def _add_missing_node_rows(self) -> None:
        """Add a row with only an id for each kept node that needs a row and has none.

        A node needs one if no edge of the copy names it, if it is in a split, or if it has a row
        in a feature matrix.
        """
        needs_row = ~self._has_edges
        if (features := self._records.features) is not None and features.table is None:
            needs_row[self._records.feature_row_nodes] = True  # matrix rows align with node rows
        if (splits := self._repair.graph.splits) is not None:
            needs_row |= np.any([masks.any(axis=0) for masks in vars(splits).values()], axis=0)
        needs_row[self._row_nodes] = False
        if not len(nodes := np.flatnonzero(needs_row & self._repair.is_kept)):
            return
        rows, ids = self._nodes.rows, arrays.take(self._graph.ids, nodes)
        self.ledger.add("unlabelled-nodes", "listed", "nodes", len(nodes), id=ids)
        blanks = [pa.nulls(len(nodes), dtype) for dtype in rows.schema.types]
        tables = [rows, pa.table(blanks, rows.column_names)]
        rows = pa.concat_tables(tables, promote_options="default").unify_dictionaries()
        rows = replace_column(rows, self._nodes.roles["id"], self._extended_id_column(ids))
        self._nodes = replace(self._nodes, rows=rows, ids={}, input_rows=None)
        self._row_nodes = np.append(self._row_nodes, nodes)

    def _extended_id_column(self, ids: Ids) -> Any:
        """Return the node table's ids followed by `ids`, as text if its type cannot hold them."""
        name, where = self._nodes.roles["id"], row_locator(self._graph.name)
        stored, texts = self._nodes.rows[name], arrays.to_text(ids)
        with suppress(pa.ArrowException):
            column = append_cells(stored, cells.as_arrow(ids))
            if arrays.to_text(clean_ids(column[len(stored) :], where)).equals(texts):
                return column
        types = {"old": str(stored.type), "new": "text"}
        self.ledger.add("unlabelled-nodes", "column converted", "nodes", 1, column=name, **types)
        return pa.concat_arrays([arrays.to_text(clean_ids(stored, where)), texts])

    def _copy_splits(self) -> None:
        """Store the splits in the node table's own columns, a new column or else splits.npz."""
        if (splits := self._repair.graph.splits) is None:
            return
        for change in self._repair.split_changes:
            self.ledger.add_split_change(change, self._graph)
        columns = resplitting.find_split_columns(self._nodes.rows)
        columns_are_used = bool(columns) and "splits" not in self._graph.origin.files
        if columns_are_used and not self._repair.split_changes:
            return
        self._save_columns_in_ledger("splits", "column replaced", list(columns.values()))
        new, rows = splits.map(lambda masks: masks[:, self._row_nodes]), None
        if columns_are_used and self._graph.splits is not None:
            old = self._graph.splits.map(lambda masks: masks[:, self._row_nodes])
            rows = resplitting.update_split_columns(self._nodes.rows, old, new, columns)
        if rows is None:
            rows = resplitting.write_split_columns(self._nodes.rows, new, columns)
        if rows is None:
            rows = self._nodes.rows.drop_columns(list(columns.values()))
            self.arrays["splits.npz"] = {
                "train_masks": new.train,
                "val_masks": new.validation,
                "test_masks": new.test,
            }
            self._files["splits"] = "splits.npz"
        self._nodes = replace(self._nodes, rows=rows)

    def _save_columns_in_ledger(self, rule: str, change: str, columns: list[str]) -> None:
        """Keep columns of the node table in the ledger, beside the ids."""
        nodes = self._nodes
        ids = replace(nodes, rows=nodes.rows.select([nodes.roles["id"]]))
        for name in columns:
            self.ledger.add(rule, change, "nodes", 1, column=name)
            rows = self.ledger.removed.get("columns", ids).rows.append_column(
                name, nodes.rows[name]
            )
            self.ledger.removed["columns"] = replace(nodes, rows=rows)

    def _leaking_node_columns(self) -> dict[str, str]:
        """Return the rule of each leaking column of the node table, by its name in the copy."""
        source, leaks = self._nodes.source, self._repair.exclusion.columns
        candidates = set(map(self._graph.origin.column_of, self._graph.origin.column_relations))
        if self._records.has_feature_columns:
            candidates.update(leaks)
        return {
            name: leaks[original]
            for position, name in self._nodes.names.items()
            if source and (original := source.column_name(position)) in candidates & leaks.keys()
        }

    def _drop_node_columns(self, leaks: Mapping[str, str]) -> None:
        """Drop leaking columns, given with their rules. An id or time stays, but is no feature."""
        for name, rule in leaks.items():
            if name in (self._nodes.roles["id"], self._time_column()):
                self.ledger.add(rule, "no longer a feature", "nodes", 1, column=name)
            else:
                self._save_columns_in_ledger(rule, "column dropped", [name])
                self._nodes = replace(self._nodes, rows=self._nodes.rows.drop_columns([name]))

    def _copy_features(self, features: FeatureRows) -> None:
        """Copy the features in their stored form: node columns, a table or a matrix."""
        matrix = features.matrix.reshape((features.matrix.shape[0], -1))
        all_features = FeatureMatrix(matrix, features.sources)
        rules, every_column = self._repair.exclusion.columns, range(all_features.width)
        dropped = [column for column in every_column if all_features.column_name(column) in rules]
        leaks = {name: rules[name] for name in map(all_features.column_name, dropped)}
        kept = [name for name in dict.fromkeys(features.sources) if name not in leaks]
        if self._records.has_feature_columns:
            # By default, the copy has the same features, unless a leak had to stay as a column.
            has_leak = not set(self._nodes.copied_names(leaks)).isdisjoint(
                self._nodes.rows.column_names
            )
            use = self._graph.origin.column_use
            if has_leak or not (use and use.is_default and kept):
                self.options["feature_cols"] = self._nodes.copied_names(kept) or [NO_COLUMN]
            self.options |= _declared_kinds(features, self._nodes, kept)
            return
        if (table := self._records.feature_table) is not None:
            file_name = self._copy_feature_table(table, features, leaks)
            self.options |= _declared_kinds(features, table, kept)
        else:
            for name, rule in leaks.items():
                self.ledger.add(rule, "column dropped", "features", 1, column=name)
            file_name = self._copy_matrix(matrix, dropped)
        if dropped:  # the node table may hold the same features as a column of lists
            columns = self._nodes.rows.column_names
            vectors = (name for name in columns if names.key(name) in names.FEATURES)
            self._drop_node_columns(dict.fromkeys(vectors, next(iter(leaks.values()))))
        if len(dropped) < all_features.width:
            self._files["features"] = file_name

    def _copy_feature_table(
        self, table: CopiedTable, features: FeatureRows, leaks: Mapping[str, str]
    ) -> str:
        """Copy the features' own table without removed nodes and leaks, and return its stem."""
        stem, nodes, stored = "features", self._records.feature_row_nodes, features.encoded_from
        assert stored is not None
        self.ledger.add_filtered_rows(stem, stored.table, {"id": stored.id})
        used = [*table.roles.values(), *table.copied_names(features.sources)]
        table = self.ledger.convert(stem, table, used)
        if "id" not in table.roles:
            table = table.with_id_column(arrays.take(self._graph.ids, nodes))
        for rule, is_removed in self._removed_by_rule().items():
            self.ledger.add_rows(rule, "removed", stem, table, np.flatnonzero(is_removed[nodes]))
        if not (is_kept := self._repair.is_kept[nodes]).all():
            self.ledger.removed[stem] = table.filter(~is_kept)
        for source, rule in leaks.items():
            for name in table.copied_names([source]):
                self.ledger.add(rule, "column dropped", stem, 1, column=name)
        if dropped := table.copied_names(leaks):
            self.ledger.removed["feature-columns"] = replace(table, rows=table.rows.select(dropped))
        self.tables[stem] = replace(table, rows=table.rows.drop_columns(dropped)).filter(is_kept)
        return stem

    def _copy_matrix(self, matrix: Matrix, dropped: list[int]) -> str:
        """Copy a matrix with a row for each row of the node table, and return its file name."""
        from scipy import sparse

        suffix = "npy"
        if not isinstance(matrix, np.ndarray):
            suffix, matrix = "npz", sparse.csr_array(matrix)
        row_of_node = self._records.join.first_rows(self._records.feature_row_nodes)
        kept = take_rows(matrix, row_of_node[self._row_nodes])
        parts = {
            "ledger/removed-features": take_rows(matrix, row_of_node[self._removed_row_nodes]),
            "ledger/removed-feature-columns": kept[:, dropped],
            "features": kept[:, np.delete(np.arange(kept.shape[1]), dropped)] if dropped else kept,
        }
        self.arrays |= {f"{stem}.{suffix}": part for stem, part in parts.items() if all(part.shape)}
        return f"features.{suffix}"

    def _time_column(self) -> str | None:
        """Return the name of the node table's column of times."""
        nodes = self._records.nodes
        if nodes is None or nodes.time is None:
            return self._nodes.roles.get("time")
        return self._nodes.time_column(nodes.time)

    def _describe_nodes(self) -> None:
        """Set the options that say how to read the copy's node table."""
        roles, nodes = self._nodes.roles, self._records.nodes
        self.options |= {"id_col": roles["id"], "label_col": roles.get("label")}
        if nodes is None or nodes.target_columns:  # the labels were written from the graph
            self.options["label_type"] = "classes" if self._graph.classes else "quantity"
            self.options["bins"] = None
        elif nodes.indicator_columns and nodes.is_multilabel:
            label_columns = (roles[str(number)] for number in range(len(nodes.indicator_columns)))
            self.options["label_col"] = ",".join(label_columns)
        if isinstance(self._graph.target, MultiLabel):
            self.options["label_type"] = "multi"
        self._describe_unused_columns()
        stated = self._graph.origin.options.get("node_time_col")
        self.options["node_time_col"] = self._time_column() or stated
        if any(table.is_text for table in self.tables.values()):
            self.options["header"] = "both"

    def _describe_unused_columns(self) -> None:
        """Keep the columns that the user left out from becoming the copy's features."""
        given = self._graph.origin.options
        if given.get("feature_cols") and self._records.features is None:
            self.options["feature_cols"] = [NO_COLUMN]
        options, ignored = ReadOptions(ignore_cols=tuple(given.get("ignore_cols", ()))), []
        for table in (self._nodes, self.tables.get("features")):
            if table is not None and table.source is not None:
                positions = sorted(ignored_columns(table.source, options, is_node_table=True))
                copied = map(table.names.get, positions)
                ignored += [name for name in copied if name in table.rows.column_names]
        if ignored := ignored + self._not_attributes:
            self.options["ignore_cols"] = ignored


def _safe_stem(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:_MAX_STEM_LENGTH]


def _declared_kinds(
    features: FeatureRows, copy: CopiedTable, kept: list[str]
) -> dict[str, list[str]]:
    """Return the copy's `category_cols` and `text_cols`: those among the `kept` features."""
    stored = features.encoded_from
    assert stored is not None
    declared = {"category_cols": stored.declared_categories, "text_cols": stored.declared_texts}
    return {
        key: copy.copied_names(
            [name for name in map(stored.table.column_name, columns) if name in kept]
        )
        for key, columns in declared.items()
    }
