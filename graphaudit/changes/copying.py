"""The cleaned copy: its tables, splits and features, and the card that reads them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.changes import edge_rows, sheets, split_cells
from graphaudit.changes.ledger import Ledger
from graphaudit.changes.mending import Mending
from graphaudit.changes.sheets import Sheet
from graphaudit.clean.joining import Join
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model import names
from graphaudit.model.dataset import Dataset
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.graph import Graph
from graphaudit.model.tables import EDGES, NODE, EdgeTable, FeatureRows
from graphaudit.options import ReadOptions

_LABEL_OPTIONS = ("missing", "label_type", "label_case", "bins", "node_time_col")


class Copy:
    def __init__(
        self, graph: Graph, dataset: Dataset | None, mending: Mending, options: ReadOptions
    ) -> None:
        self._graph, self._mending, self._options = graph, mending, options
        self.ledger, self.card = Ledger(), dict[str, Any](name=graph.name)
        self.tables, self.arrays = dict[str, Sheet](), dict[str, Any]()
        self._kind = next(iter(dataset.nodes)) if dataset else NODE
        self._table = dataset.nodes[self._kind] if dataset else None
        self._nodes = sheets.of_nodes(self._table, graph)
        if self._table is not None and not self._table.other_end:
            self.ledger.add_left_out("nodes", self._table.table, self._table.roles)
        listed = np.arange(graph.nodes) if graph.label_rows is None else graph.label_rows
        self._join = Join(
            labels_name=graph.name, ids=graph.ids, label_nodes=listed, exact_ids=options.exact_ids
        )
        self._of_row = self._join.nodes(graph.name, self._nodes.column("id"))
        self._dropped_titles: list[str] = []
        self._is_linked = np.zeros(graph.nodes, bool)
        self._copy_edges(dataset.edges if dataset else sheets.edge_tables(graph))
        features = self._feature_rows()
        self._list_nodes(every=features is not None and features.ids is not None)
        self._remove_nodes()
        self._copy_splits()
        if features is not None:
            self._copy_features(features)
        self.tables["nodes"] = self._nodes
        self._describe_nodes()

    def _removed_by(self) -> dict[str, Array]:
        found: dict[str, Array] = {}
        for removal in self._mending.removals:
            found.setdefault(removal.rule, np.zeros(self._graph.nodes, bool))[removal.nodes] = True
        return found

    def _copy_edges(self, relations: Mapping[str, EdgeTable]) -> None:
        described, waived = {}, self._mending.waived
        for name, table in relations.items():
            taken = [*self.tables, "nodes", "features", "splits", "ledger", "columns"]
            plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:60]
            stem = sheets.free_title(plain or EDGES, taken)
            sheet = sheets.of_table(table.table, table.roles)
            self.ledger.add_left_out(stem, table.table, table.roles)
            types = {"source": table.source_type, "target": table.target_type}
            is_own = [kind == self._kind for kind in types.values()]
            ends = [
                (self._join.nodes if own else edge_rows.far_numbers)(table.name, sheet.column(role))
                for role, own in zip(types, is_own, strict=True)
            ]
            near = [end for end, own in zip(ends, is_own, strict=True) if own]
            removed = self._removed_by() if near else {}
            gone = {rule: np.any([m[end] for end in near], axis=0) for rule, m in removed.items()}
            if all(is_own) and "self-loops" not in waived:
                gone["self-loops"] = ends[0] == ends[1]
            self.tables[stem], is_kept = edge_rows.cleaned(
                stem, sheet, ends, gone, self.ledger, merges="duplicate-edges" not in waived
            )
            for end in near:
                self._is_linked[end if is_kept.all() else end[is_kept]] = True
            described[name] = {"edges": stem} | {
                f"{role}_col": title for role, title in sheet.roles.items()
            }
            if table.time is not None:
                stated = self._graph.origin.relations.get(name, {}).get("time_col")
                described[name]["time_col"] = self._options.time_col or stated or "time"
            if list(relations) != [EDGES] or not all(is_own):
                described[name] |= {"from": table.source_type, "to": table.target_type}
        if "to" in described[name]:
            self.card |= {"node_type": self._kind, "relations": described}
        else:
            self.card |= described[EDGES]

    def _feature_rows(self) -> FeatureRows | None:
        if self._graph.features is None:
            return None
        if self._table is not None and self._table.features is not None:
            return self._table.features()
        return FeatureRows(self._graph.name, self._graph.ids, self._graph.features())

    def _list_nodes(self, *, every: bool) -> None:
        """Nodes that only the edges named get a row, if they would otherwise lose something."""
        is_wanted = ~self._is_linked | every
        if (splits := self._mending.graph.splits) is not None:
            is_wanted |= np.any([masks.any(axis=0) for masks in vars(splits).values()], axis=0)
        is_wanted[self._of_row] = False
        if not len(nodes := np.flatnonzero(is_wanted & self._mending.is_kept)):
            return
        rows, title = self._nodes.rows, self._nodes.roles["id"]
        ids = sheets.as_arrow(arrays.take(self._graph.ids, nodes))
        try:
            ids = ids.cast(rows[title].type)
        except pa.ArrowException:
            rows = sheets.with_column(rows, title, rows[title].cast(ids.type))
        self.ledger.add("unlabelled-nodes", "listed", "nodes", len(nodes), id=ids)
        rows = pa.concat_tables([rows, pa.table({title: ids})], promote_options="default")
        self._nodes, self._of_row = replace(self._nodes, rows=rows), np.append(self._of_row, nodes)

    def _remove_nodes(self) -> None:
        ids, stays_as = self._graph.ids, np.arange(self._graph.nodes)
        for removal in self._mending.removals:
            at = np.flatnonzero(np.isin(self._of_row, removal.nodes))
            nodes, other = self._of_row[at], None
            if removal.kept is not None:
                stays_as[removal.nodes] = removal.kept
                other = arrays.take(ids, stays_as[nodes])
            cells = {"row": at, "id": arrays.take(ids, nodes), "other": other}
            self.ledger.add(removal.rule, "removed", "nodes", len(at), **cells)
        is_kept = self._mending.is_kept[self._of_row]
        self._gone = self._of_row[~is_kept]
        if len(self._gone):
            self.ledger.removed["nodes"] = self._nodes.where(~is_kept)
            self._nodes = self._nodes.where(is_kept)
            self._of_row = self._of_row[is_kept]

    def _copy_splits(self) -> None:
        """The node table's own split columns stay, unless other splits take their place."""
        if (splits := self._mending.graph.splits) is None:
            return
        for move in self._mending.moves:
            self.ledger.add_move(move, self._graph)
        own = split_cells.own_columns(self._nodes.rows)
        if own and not self._mending.moves and "splits" not in self._graph.origin.files:
            return
        self._set_aside("splits", "column replaced", list(own.values()))
        masks = splits.map(lambda masks: masks[:, self._of_row])
        if (rows := split_cells.with_split(self._nodes.rows, masks, own)) is None:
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

    def _drop_columns(self, titles: list[str]) -> None:
        self._set_aside("feature-leakage", "column dropped", titles)
        self._nodes = replace(self._nodes, rows=self._nodes.rows.drop_columns(titles))

    def _copy_features(self, given: FeatureRows) -> None:
        """Columns of a table stay there. A matrix gets a row for each row of the node table."""
        whole = FeatureMatrix(given.matrix.reshape((given.matrix.shape[0], -1)), given.sources)
        dropped = [at for at in self._mending.dropped if at < whole.width]
        self._dropped_titles = titles = list(dict.fromkeys(map(whole.title, dropped)))
        if given.table is not None and self._options.feature_cols:
            self._drop_columns(list(map(_retitled, titles)))
            self.card["feature_cols"] = [_retitled(t) for t in whole.by_title() if t not in titles]
            return
        for title in titles:
            self.ledger.add("feature-leakage", "column dropped", "features", 1, column=title)
        if dropped:  # the node table may have them as lists
            own = self._nodes.rows.column_names
            self._drop_columns([title for title in own if names.key(title) in names.FEATURES])
        nodes = self._join.nodes(given.name, given.ids)
        is_kept = self._mending.is_kept[nodes]
        fits = given.ids is not None or np.count_nonzero(is_kept) == len(self._of_row)
        if given.table is not None and given.table.has_header and fits:
            sheet, name = sheets.of_table(given.table, {}), "features"
            self.tables[name] = replace(sheet, rows=sheet.rows.drop_columns(titles).filter(is_kept))
            if not is_kept.all():
                self.ledger.removed["features"] = sheet.where(~is_kept)
            if titles:
                self.ledger.removed["feature-columns"] = replace(
                    sheet, rows=sheet.rows.select(titles)
                )
        else:
            name = self._copy_matrix(whole.matrix, nodes, dropped)
        self.card["features"] = name if len(dropped) < whole.width else None

    def _copy_matrix(self, matrix: Matrix, nodes: Array, dropped: list[int]) -> str:
        suffix = "npy" if isinstance(matrix, np.ndarray) else "npz"
        kept, gone = (
            _by_row(matrix, nodes, w, self._graph.nodes) for w in (self._of_row, self._gone)
        )
        parts = {
            "ledger/removed-features": gone,
            "ledger/removed-feature-columns": kept[:, dropped],
            "features": kept[:, np.delete(np.arange(kept.shape[1]), dropped)] if dropped else kept,
        }
        self.arrays |= {f"{stem}.{suffix}": part for stem, part in parts.items() if all(part.shape)}
        return f"features.{suffix}"

    def _describe_nodes(self) -> None:
        roles, table, given = self._nodes.roles, self._table, self._options.given()
        self.card |= {"labels": "nodes", "id_col": roles["id"], "label_col": roles.get("label")}
        if table is not None:
            self.card |= {key: given[key] for key in _LABEL_OPTIONS if key in given}
            if table.label_parts and table.has_sets:
                titles = (roles[str(at)] for at in range(len(table.label_parts)))
                self.card["label_col"] = ",".join(titles)
        if self._graph.label_sets is not None:
            self.card["label_type"] = "multi"
        elif table is None:
            self.card["label_type"] = "classes" if self._graph.classes else "quantity"
        if "time" in roles:
            self.card["node_time_col"] = roles["time"]
        codes = self._graph.origin.options.get("category_cols", ())
        self.card["category_cols"] = [title for title in codes if title not in self._dropped_titles]
        self.card |= {
            key: getattr(self._graph.origin, key) or None
            for key in ("description", "licence", "citation", "cite")
        }
        self.card |= {key: given[key] for key in ("exact_ids", "projection") if key in given}
        if any(sheet.is_text for sheet in self.tables.values()):
            self.card["header"] = "both"
        self.card["directed"] = self._graph.origin.directed


def _retitled(title: str) -> str:
    """As `sheets.of_table` names a column that had no title."""
    return re.sub(r"^column (\d+)$", r"column_\1", title)


def _by_row(matrix: Matrix, nodes: Array, wanted: Array, count: int) -> Matrix:
    """The rows of the `wanted` nodes, and zeros for those that have none."""
    from scipy import sparse

    row = np.full(count, -1)
    row[nodes] = np.arange(len(nodes))
    at = row[wanted]
    if isinstance(matrix, np.ndarray):
        found = matrix[at]
        found[at < 0] = 0
        return found
    whole = sparse.csr_array(matrix)
    return sparse.vstack(
        [whole, sparse.csr_array((1, whole.shape[1]), dtype=whole.dtype)], format="csr"
    )[at]
