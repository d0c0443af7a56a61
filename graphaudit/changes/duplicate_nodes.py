"""Which nodes with similar features are one record that was stored twice.

Only these may be deleted. Distinct customers can have equal columns, and an embedding that was
trained on the labels makes whole classes alike, so every doubt counts against deletion.

What the input stores about each node: its row of the node table and its features.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from graphaudit.build.features import read_features
from graphaudit.build.joining import Join
from graphaudit.changes import sheets
from graphaudit.changes.sheets import Sheet, joint_codes
from graphaudit.changes.splits import own_columns
from graphaudit.kernels import matrices
from graphaudit.kernels.hashing import scramble
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.dataset import NODE, Dataset
from graphaudit.model.graph import Graph
from graphaudit.model.side_tables import FeatureRows, ReadableFeatures
from graphaudit.model.summaries import TWIN_NEIGHBOURS


class NodeRecords:
    def __init__(self, graph: Graph, dataset: Dataset | None) -> None:
        self._graph = graph
        self.node_type = next(iter(dataset.nodes)) if dataset else NODE
        self.table = dataset.nodes[self.node_type] if dataset else None
        self.join = Join.to_graph(graph)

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
        if self.table is not None and isinstance(self.table.features, ReadableFeatures):
            return read_features(self.table.features)
        return FeatureRows(self._graph.name, self._graph.ids, self._graph.features())

    @cached_property
    def feature_row_nodes(self) -> Array:
        """The node of each row of `features`."""
        assert self.features is not None
        return self.join.nodes(self.features.name, self.features.ids)

    @cached_property
    def feature_sheet(self) -> Sheet | None:
        """The features' own table, unless they are a matrix or columns of the node table."""
        columns = self.features.encoded_from if self.features else None
        if columns is None or columns.in_node_table:
            return None
        return sheets.of_table(columns.table, {"id": columns.id})

    @property
    def has_feature_columns(self) -> bool:
        """Whether the features are columns of the node table."""
        return self.table is not None and bool(self.table.feature_columns)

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
            rows = self.join.first_rows(self.feature_row_nodes)[nodes]
            columns.append(_unless_missing(rows, _matrix_codes(self.features.matrix, rows.clip(0))))
        return sheets.joint_codes(columns)

    def _sheet_codes(
        self, sheet: Sheet, row_nodes: Array, nodes: Array, ignored: Collection[str] = ()
    ) -> Array:
        rows = self.join.first_rows(row_nodes)[nodes]
        codes = sheet.row_codes(rows.clip(0), ignored=[sheet.roles.get("id"), *ignored])
        return _unless_missing(rows, codes)


def _unless_missing(rows: Array, codes: Array) -> Array:
    """A node without a row equals no other."""
    return np.where(rows < 0, -1 - np.arange(len(rows)), codes)


def _matrix_codes(matrix: Matrix, rows: Array) -> Array:
    """Compare rows in the matrix's own dtype, which may have more digits than float32."""
    from scipy import sparse

    if isinstance(matrix, np.ndarray):
        chosen = matrices.take(matrix.reshape(len(matrix), -1), rows)
        contents = [row.tobytes() for row in chosen]
    else:
        chosen = sparse.csr_array(matrix)[rows].sorted_indices()
        spans = map(slice, chosen.indptr[:-1], chosen.indptr[1:])
        contents = [chosen.indices[span].tobytes() + chosen.data[span].tobytes() for span in spans]
    return np.unique(np.array(contents, object), return_inverse=True)[1]


# These four are judgements, which docs/audit.md states.
_LARGEST_GROUP = 5  # more nodes with one row share a trait, such as a product or an address
_LARGEST_SHARE = 0.5  # so do the nodes, if most of them have an equal row
_RARE_SHARE = 0.1  # a value is rare if at most this share of the nodes has it
_RARE_VALUES = 8  # an embedding or a bag of words has so many, and a few customer columns do not
_SAMPLE_ROWS = 4000  # on which the share of a value in a dense column is estimated


def exact_duplicates(
    graph: Graph, records: NodeRecords, matrix: Matrix, candidates: Array
) -> tuple[Array, Array]:
    """The `candidates` that duplicate another one, and the group of each.

    Duplicates have the same stored cells. They must also have features that identify a record,
    or else the same neighbours.
    """
    none = candidates[:0], candidates[:0]
    if records.has_primary_key:
        return none
    groups = records.codes(candidates)
    sizes = np.bincount(groups)[groups]
    if np.count_nonzero(sizes > 1) > _LARGEST_SHARE * np.count_nonzero(graph.target.labelled):
        return none
    is_repeated = (sizes > 1) & (sizes <= _LARGEST_GROUP)
    if not is_repeated.any():
        return none
    nodes, groups = candidates[is_repeated], groups[is_repeated]
    is_identified = _count_rare_values(matrix, nodes) >= _RARE_VALUES
    groups = joint_codes([groups, np.where(is_identified, 0, 1 + _neighbour_codes(graph, nodes))])
    is_repeated = np.bincount(groups)[groups] > 1
    return nodes[is_repeated], groups[is_repeated]


def _count_rare_values(matrix: Matrix, rows: Array) -> Array:
    count = matrix.shape[0]
    if not isinstance(matrix, np.ndarray):
        is_rare = np.bincount(matrix.nonzero()[1], minlength=matrix.shape[1]) <= _RARE_SHARE * count
        row, column = matrix[rows].nonzero()
        return np.bincount(row[is_rare[column]], minlength=len(rows))
    sample = np.sort(matrices.take(matrix, slice(None, None, -(-count // _SAMPLE_ROWS))), axis=0)
    rare_values = np.zeros(len(rows), np.int64)
    for ordered, values in zip(sample.T, matrices.take(matrix, rows).T, strict=True):
        frequencies = ordered.searchsorted(values, "right") - ordered.searchsorted(values)
        rare_values += frequencies <= _RARE_SHARE * len(sample)
    return rare_values


def _neighbour_codes(graph: Graph, nodes: Array) -> Array:
    """Equal for nodes with the same neighbours in every relation, if they have several."""
    signatures, degrees = [], np.zeros(graph.nodes, np.int64)
    for part in graph.each_relation():
        members, neighbours = part.relation.neighbours()
        signature = np.zeros(graph.nodes, np.uint64)
        np.add.at(signature, members, scramble(neighbours.astype(np.uint64) + np.uint64(1)))
        signatures.append(signature[nodes].view(np.int64))
        degrees += np.bincount(members, minlength=graph.nodes)
    return joint_codes([*signatures, np.where(degrees[nodes] >= TWIN_NEIGHBOURS, -1, nodes)])
