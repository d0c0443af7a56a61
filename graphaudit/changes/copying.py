"""The cleaned copy: its tables, splits and features, and the card that reads them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.build.ids import clean_ids
from graphaudit.changes import edge_rows, sheets
from graphaudit.changes import splits as split_cells
from graphaudit.changes.duplicate_nodes import NodeRecords
from graphaudit.changes.ledger import Ledger
from graphaudit.changes.repair import Mending
from graphaudit.changes.sheets import Sheet
from graphaudit.kernels import arrays, cells
from graphaudit.kernels.types import Array, Ids, Matrix
from graphaudit.model import names
from graphaudit.model.dataset import EDGES, Dataset, EdgeTable
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.graph import Graph
from graphaudit.model.side_tables import FeatureRows
from graphaudit.model.table import row_of
from graphaudit.model.targets import MultiLabel

# The options that the copy is read with too, since its cells are the input's.
_GRAPH_OPTIONS = ("id_case", "label_case", "exact_ids", "projection")
_LABEL_CELL_OPTIONS = ("missing", "label_type", "bins")
_RESERVED_STEMS = ("nodes", "features", "splits", "ledger", "columns")
_LONGEST_STEM = 60


class Copy:
    def __init__(
        self, graph: Graph, dataset: Dataset | None, records: NodeRecords, mending: Mending
    ) -> None:
        self._graph, self._records, self._mending = graph, records, mending
        self._options = graph.origin.options
        self.ledger, self.card = Ledger(), dict[str, Any](name=graph.name)
        self.tables, self.arrays = dict[str, Sheet](), dict[str, Any]()
        self._is_linked = np.zeros(graph.nodes, bool)
        self._row_nodes = records.row_nodes  # the node of each row of `_nodes`
        self._nodes = self._storable_nodes()

        self._copy_edges(dataset.edges if dataset else sheets.edge_tables(graph))
        self._remove_nodes()
        features = records.features
        self._list_nodes()
        self._copy_splits()
        if features is not None:
            self._copy_features(features)
        self.tables["nodes"] = self._nodes
        self._describe_nodes()

    def _storable_nodes(self) -> Sheet:
        table, sheet, features = self._records.table, self._records.sheet, self._records.features
        if table is not None and not table.other_end:
            self.ledger.add_left_out("nodes", table.table, table.roles)
        used = set(sheet.roles.values())
        if features is not None and self._records.has_feature_columns:
            used.update(_copied_names(sheet, features.sources))
        return self.ledger.storable("nodes", sheet, used)

    def _copy_edges(self, relations: Mapping[str, EdgeTable]) -> None:
        node_type, described = self._records.node_type, {}
        for name, table in relations.items():
            plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:_LONGEST_STEM]
            stem = sheets.free_title(plain or EDGES, [*self.tables, *_RESERVED_STEMS])
            self.tables[stem] = sheet = self._cleaned_edges(stem, table)
            keys = {"edges": stem} | {f"{role}_col": title for role, title in sheet.roles.items()}
            if table.time is not None:
                keys["time_col"] = _time_column(sheet, table.time)
            if list(relations) != [EDGES] or {table.source_type, table.target_type} != {node_type}:
                keys |= {"from": table.source_type, "to": table.target_type}
            described[name] = keys
        if any("to" in keys for keys in described.values()):
            self.card |= {"node_type": node_type, "relations": described}
        else:
            self.card |= described[EDGES]

    def _cleaned_edges(self, stem: str, table: EdgeTable) -> Sheet:
        sheet, waived = sheets.of_table(table.table, table.roles), self._mending.waived
        self.ledger.add_left_out(stem, table.table, table.roles)
        endpoints, labelled_endpoints = [], []
        for role, node_type in (("source", table.source_type), ("target", table.target_type)):
            if node_type == self._records.node_type:
                endpoints.append(self._records.join.nodes(table.name, sheet.column(role)))
                labelled_endpoints.append(endpoints[-1])
            else:
                endpoints.append(edge_rows.shared_node_numbers(table.name, sheet.column(role)))
        removals = {
            rule: np.any([is_removed[nodes] for nodes in labelled_endpoints], axis=0)
            for rule, is_removed in self._removed_by_rule().items()
            if labelled_endpoints
        }
        if len(labelled_endpoints) == 2 and "self-loops" not in waived:
            removals["self-loops"] = endpoints[0] == endpoints[1]
        sheet, is_kept = edge_rows.cleaned(
            stem, sheet, endpoints, removals, self.ledger, merges="duplicate-edges" not in waived
        )
        for nodes in labelled_endpoints:
            self._is_linked[nodes if is_kept.all() else nodes[is_kept]] = True
        return sheet

    def _removed_by_rule(self) -> dict[str, Array]:
        masks: dict[str, Array] = {}
        for removal in self._mending.removals:
            masks.setdefault(removal.rule, np.zeros(self._graph.nodes, bool))[removal.nodes] = True
        return masks

    def _remove_nodes(self) -> None:
        ids, survivors = self._graph.ids, np.arange(self._graph.nodes)
        for removal in self._mending.removals:
            rows = np.flatnonzero(np.isin(self._row_nodes, removal.nodes))
            nodes = self._row_nodes[rows]
            entries = {"id": arrays.take(ids, nodes)}
            if removal.kept is not None:
                survivors[removal.nodes] = removal.kept
                entries["other"] = arrays.take(ids, survivors[nodes])
            self.ledger.add_rows(removal.rule, "removed", "nodes", self._nodes, rows, **entries)
        is_kept = self._mending.is_kept[self._row_nodes]
        self._removed_row_nodes = self._row_nodes[~is_kept]
        if not is_kept.all():
            self.ledger.removed["nodes"] = self._nodes.where(~is_kept)
            self._nodes, self._row_nodes = self._nodes.where(is_kept), self._row_nodes[is_kept]

    def _list_nodes(self) -> None:
        """Nodes that only the edges named get a row, if they would otherwise lose something."""
        is_wanted = ~self._is_linked
        if (features := self._records.features) is not None and features.table is None:
            is_wanted[self._records.feature_row_nodes] = True  # a matrix follows the node table
        if (splits := self._mending.graph.splits) is not None:
            is_wanted |= np.any([masks.any(axis=0) for masks in vars(splits).values()], axis=0)
        is_wanted[self._row_nodes] = False
        if not len(nodes := np.flatnonzero(is_wanted & self._mending.is_kept)):
            return
        rows, title = self._nodes.rows, self._nodes.roles["id"]
        ids = arrays.take(self._graph.ids, nodes)
        self.ledger.add("unlabelled-nodes", "listed", "nodes", len(nodes), id=ids)
        all_ids = self._ids_followed_by(ids)
        blanks = pa.table(
            [pa.nulls(len(nodes), dtype) for dtype in rows.schema.types], rows.column_names
        )
        rows = pa.concat_tables([rows, blanks], promote_options="default").unify_dictionaries()
        rows = sheets.with_column(rows, title, all_ids)
        self._nodes = replace(self._nodes, rows=rows, ids={}, input_rows=None)
        self._row_nodes = np.append(self._row_nodes, nodes)

    def _ids_followed_by(self, ids: Ids) -> Any:
        """The node table's id column with more ids. It becomes text if its type lacks them."""
        title, where = self._nodes.roles["id"], row_of(self._graph.name)
        stored, texts = self._nodes.rows[title], arrays.to_text(ids)
        with suppress(pa.ArrowException):
            column = sheets.extended(stored, cells.as_arrow(ids))
            if arrays.to_text(clean_ids(column[len(stored) :], where)).equals(texts):
                return column
        types = {"old": str(stored.type), "new": "text"}
        self.ledger.add("unlabelled-nodes", "column converted", "nodes", 1, column=title, **types)
        return pa.concat_arrays([arrays.to_text(clean_ids(stored, where)), texts])

    def _copy_splits(self) -> None:
        """The node table's own split columns stay, unless other splits take their place."""
        if (splits := self._mending.graph.splits) is None:
            return
        for move in self._mending.moves:
            self.ledger.add_move(move, self._graph)
        own = split_cells.own_columns(self._nodes.rows)
        are_in_use = bool(own) and "splits" not in self._graph.origin.files
        if are_in_use and not self._mending.moves:
            return
        self._set_aside("splits", "column replaced", list(own.values()))
        masks, rows = splits.map(lambda masks: masks[:, self._row_nodes]), None
        if are_in_use and self._graph.splits is not None:
            old = self._graph.splits.map(lambda masks: masks[:, self._row_nodes])
            rows = split_cells.with_moved_rows(self._nodes.rows, old, masks, own)
        if rows is None:
            rows = split_cells.with_split(self._nodes.rows, masks, own)
        if rows is None:
            rows = self._nodes.rows.drop_columns(list(own.values()))
            self.arrays["splits.npz"] = {
                "train_masks": masks.train,
                "val_masks": masks.validation,
                "test_masks": masks.test,
            }
            self.card["splits"] = "splits.npz"
        self._nodes = replace(self._nodes, rows=rows)

    def _set_aside(self, rule: str, change: str, titles: list[str]) -> None:
        """Keep columns of the node table in the ledger, with the ids."""
        nodes = self._nodes
        ids = replace(nodes, rows=nodes.rows.select([nodes.roles["id"]]))
        for title in titles:
            self.ledger.add(rule, change, "nodes", 1, column=title)
            rows = self.ledger.removed.get("columns", ids).rows
            rows = rows.append_column(title, nodes.rows[title])
            self.ledger.removed["columns"] = replace(nodes, rows=rows)

    def _drop_node_columns(self, titles: list[str]) -> None:
        """A column that is also the id or the nodes' time stays, but not as a feature."""
        needed = [
            title for title in titles if title in (self._nodes.roles["id"], self._node_time())
        ]
        for title in needed:
            self.ledger.add("feature-leakage", "no longer a feature", "nodes", 1, column=title)
        titles = [title for title in titles if title not in needed]
        self._set_aside("feature-leakage", "column dropped", titles)
        self._nodes = replace(self._nodes, rows=self._nodes.rows.drop_columns(titles))

    def _copy_features(self, given: FeatureRows) -> None:
        """Columns of a table stay there. A matrix gets a row for each row of the node table."""
        whole = FeatureMatrix(given.matrix.reshape((given.matrix.shape[0], -1)), given.sources)
        dropped = [column for column in self._mending.dropped if column < whole.width]
        leaks = list(dict.fromkeys(map(whole.title, dropped)))
        kept = [title for title in dict.fromkeys(given.sources) if title not in leaks]
        if self._records.has_feature_columns:
            self._drop_node_columns(_copied_names(self._nodes, leaks))
            self.card["feature_cols"] = _copied_names(self._nodes, kept)
            self._describe_categories(self._nodes, given, kept)
            return
        if (sheet := self._records.feature_sheet) is not None:
            name = self._copy_feature_table(sheet, given, leaks)
            self._describe_categories(sheet, given, kept)
        else:
            for title in leaks:
                self.ledger.add("feature-leakage", "column dropped", "features", 1, column=title)
            name = self._copy_matrix(whole.matrix, dropped)
        if dropped:  # the node table may have them as lists
            own = self._nodes.rows.column_names
            self._drop_node_columns([title for title in own if names.key(title) in names.FEATURES])
        self.card["features"] = name if len(dropped) < whole.width else None

    def _copy_feature_table(self, sheet: Sheet, given: FeatureRows, leaks: list[str]) -> str:
        name, nodes = "features", self._records.feature_row_nodes
        assert given.encoded_from is not None
        self.ledger.add_left_out(name, given.encoded_from.table, {"id": given.encoded_from.id})
        used = [*sheet.roles.values(), *_copied_names(sheet, given.sources)]
        sheet = self.ledger.storable(name, sheet, used)
        if "id" not in sheet.roles:
            sheet = sheets.with_ids(sheet, arrays.take(self._graph.ids, nodes))
        for rule, is_removed in self._removed_by_rule().items():
            self.ledger.add_rows(rule, "removed", name, sheet, np.flatnonzero(is_removed[nodes]))
        if not (is_kept := self._mending.is_kept[nodes]).all():
            self.ledger.removed[name] = sheet.where(~is_kept)
        for title in (titles := _copied_names(sheet, leaks)):
            self.ledger.add("feature-leakage", "column dropped", name, 1, column=title)
        if titles:
            self.ledger.removed["feature-columns"] = replace(sheet, rows=sheet.rows.select(titles))
        self.tables[name] = replace(sheet, rows=sheet.rows.drop_columns(titles)).where(is_kept)
        return name

    def _copy_matrix(self, matrix: Matrix, dropped: list[int]) -> str:
        suffix = "npy" if isinstance(matrix, np.ndarray) else "npz"
        first_rows = self._records.join.first_rows(self._records.feature_row_nodes)
        kept, removed = (
            _take_rows(matrix, first_rows[wanted])
            for wanted in (self._row_nodes, self._removed_row_nodes)
        )
        parts = {
            "ledger/removed-features": removed,
            "ledger/removed-feature-columns": kept[:, dropped],
            "features": kept[:, np.delete(np.arange(kept.shape[1]), dropped)] if dropped else kept,
        }
        self.arrays |= {f"{stem}.{suffix}": part for stem, part in parts.items() if all(part.shape)}
        return f"features.{suffix}"

    def _describe_categories(self, sheet: Sheet, given: FeatureRows, kept: list[str]) -> None:
        """Name those of `--category-cols` that are still features, as the copy names them."""
        assert given.encoded_from is not None
        declared = map(given.encoded_from.table.title, given.encoded_from.declared_categories)
        titles = [title for title in declared if title in kept]
        self.card["category_cols"] = _copied_names(sheet, titles)

    def _node_time(self) -> str | None:
        table = self._records.table
        if table is None or table.time is None:
            return self._nodes.roles.get("time")
        return _time_column(self._nodes, table.time)

    def _describe_nodes(self) -> None:
        roles, table, options = self._nodes.roles, self._records.table, self._options
        self.card |= {"labels": "nodes", "id_col": roles["id"], "label_col": roles.get("label")}
        if table is None or table.other_end:  # the labels were written from the graph
            self.card["label_type"] = "classes" if self._graph.classes else "quantity"
            self.card["missing"] = options.get("missing")
        else:
            self.card |= {key: options.get(key) for key in _LABEL_CELL_OPTIONS}
            if table.label_parts and table.has_sets:
                titles = (roles[str(number)] for number in range(len(table.label_parts)))
                self.card["label_col"] = ",".join(titles)
        if isinstance(self._graph.target, MultiLabel):
            self.card["label_type"] = "multi"
        self.card["node_time_col"] = self._node_time()
        self.card |= {
            key: getattr(self._graph.origin, key) or None
            for key in ("description", "licence", "citation", "cite")
        }
        self.card |= {key: options.get(key) for key in _GRAPH_OPTIONS}
        if any(sheet.is_text for sheet in self.tables.values()):
            self.card["header"] = "both"
        self.card["directed"] = self._graph.origin.directed


def _copied_names(sheet: Sheet, sources: Iterable[str]) -> list[str]:
    """The copy's names for the columns that `Table.title` calls so."""
    assert sheet.source is not None
    by_source: dict[str, list[str]] = {}
    for position, title in sheet.titles.items():
        by_source.setdefault(sheet.source.title(position), []).append(title)
    return [title for source in dict.fromkeys(sources) for title in by_source[source]]


def _time_column(sheet: Sheet, position: int) -> str:
    """The copy's name for the column that the times at `position` were parsed from."""
    assert sheet.source is not None
    if position in sheet.titles:
        return sheet.titles[position]
    return _copied_names(sheet, [sheet.source.columns[position][1:-1]])[0]  # from "(its name)"


def _take_rows(matrix: Matrix, rows: Array) -> Matrix:
    """Return these rows in the matrix's own dtype, with zeros for row -1."""
    from scipy import sparse

    if isinstance(matrix, np.ndarray):
        found = matrix[rows]
        found[rows < 0] = 0
        return found
    whole = sparse.csr_array(matrix)
    return sparse.vstack(
        [whole, sparse.csr_array((1, whole.shape[1]), dtype=whole.dtype)], format="csr"
    )[rows]
