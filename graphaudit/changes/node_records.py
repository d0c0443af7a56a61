"""What the input stores about each node: its row of the node table and its features."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from graphaudit.changes import sheets
from graphaudit.changes.sheets import Sheet
from graphaudit.changes.split_cells import own_columns
from graphaudit.clean.joining import Join
from graphaudit.kernels import mapped
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.dataset import Dataset
from graphaudit.model.graph import Graph
from graphaudit.model.tables import NODE, FeatureRows
from graphaudit.schema.side_tables import id_position


class NodeRecords:
    def __init__(self, graph: Graph, dataset: Dataset | None) -> None:
        self._graph = graph
        self.node_type = next(iter(dataset.nodes)) if dataset else NODE
        self.table = dataset.nodes[self.node_type] if dataset else None
        label_nodes = np.arange(graph.nodes) if graph.label_rows is None else graph.label_rows
        exact_ids = graph.origin.options.get("exact_ids", False)
        self.join = Join(
            labels_name=graph.name, ids=graph.ids, label_nodes=label_nodes, exact_ids=exact_ids
        )

    @cached_property
    def sheet(self) -> Sheet:
        return sheets.of_nodes(self.table, self._graph)

    @cached_property
    def row_nodes(self) -> Array:
        """The node of each row of `sheet`."""
        return self.join.nodes(self._graph.name, self.sheet.column("id"))

    @cached_property
    def features(self) -> FeatureRows | None:
        if self._graph.features is None:
            return None
        if self.table is not None and self.table.features is not None:
            return self.table.features()
        return FeatureRows(self._graph.name, self._graph.ids, self._graph.features())

    @cached_property
    def feature_row_nodes(self) -> Array:
        """The node of each row of `features`."""
        assert self.features is not None
        return self.join.nodes(self.features.name, self.features.ids)

    @cached_property
    def feature_sheet(self) -> Sheet | None:
        """The features' own table, unless they are a matrix or columns of the node table."""
        features = self.features
        if features is None or features.table is None or self.has_feature_columns:
            return None
        return sheets.of_table(features.table, {"id": id_position(features)})

    @property
    def has_feature_columns(self) -> bool:
        """Whether the features are columns of the node table."""
        return self.table is not None and "feature_cols" in self._graph.origin.options

    @property
    def has_primary_key(self) -> bool:
        """Whether the node table declares that each of its rows is an entity of its own."""
        keys = self.table.table.keys if self.table and not self.table.other_end else None
        return keys is not None and keys.primary is not None

    def codes(self, nodes: Array) -> Array:
        """Equal for nodes whose stored cells are all the same, apart from their id and split."""
        splits = own_columns(self.sheet.rows).values()
        columns = [self._sheet_codes(self.sheet, self.row_nodes, nodes, splits)]
        if self.feature_sheet is not None:
            columns.append(self._sheet_codes(self.feature_sheet, self.feature_row_nodes, nodes))
        elif self.features is not None and self.features.table is None:
            rows = self._first_rows(self.feature_row_nodes, nodes)
            columns.append(_unless_missing(rows, _matrix_codes(self.features.matrix, rows.clip(0))))
        return sheets.joint_codes(columns)

    def _sheet_codes(
        self, sheet: Sheet, row_nodes: Array, nodes: Array, ignored: Collection[str] = ()
    ) -> Array:
        rows = self._first_rows(row_nodes, nodes)
        codes = sheet.row_codes(rows.clip(0), ignored=[sheet.roles.get("id"), *ignored])
        return _unless_missing(rows, codes)

    def _first_rows(self, row_nodes: Array, nodes: Array) -> Array:
        """For each of `nodes` its first row, or -1."""
        rows = np.full(self._graph.nodes, -1)
        rows[row_nodes[::-1]] = np.arange(len(row_nodes))[::-1]
        return rows[nodes]


def _unless_missing(rows: Array, codes: Array) -> Array:
    """A node without a row equals no other."""
    return np.where(rows < 0, -1 - np.arange(len(rows)), codes)


def _matrix_codes(matrix: Matrix, rows: Array) -> Array:
    """Compare rows in the matrix's own dtype, which may have more digits than float32."""
    from scipy import sparse

    if isinstance(matrix, np.ndarray):
        chosen = mapped.take(matrix.reshape(len(matrix), -1), rows)
        contents = [row.tobytes() for row in chosen]
    else:
        chosen = sparse.csr_array(matrix)[rows].sorted_indices()
        spans = map(slice, chosen.indptr[:-1], chosen.indptr[1:])
        contents = [chosen.indices[span].tobytes() + chosen.data[span].tobytes() for span in spans]
    return np.unique(np.array(contents, object), return_inverse=True)[1]
