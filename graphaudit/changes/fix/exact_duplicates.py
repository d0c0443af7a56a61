"""Deciding which nodes with similar features are one record that was stored twice.

Only these may be deleted. Distinct customers can have equal columns, and an embedding that was
trained on the labels makes whole classes alike, so every doubt counts against deletion.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from graphaudit.changes.fix.copied_tables import (
    CopiedTable,
    copy_node_table,
    copy_table,
    joint_codes,
)
from graphaudit.changes.fix.resplitting import find_split_columns
from graphaudit.changes.stored_data import StoredNodes
from graphaudit.kernels import matrices
from graphaudit.kernels.hashing import scramble
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.dataset import NODE
from graphaudit.model.graph import Graph
from graphaudit.model.side_tables import FeatureRows
from graphaudit.model.summaries import TWIN_NEIGHBOURS

# These four thresholds are judgements, which docs/audit.md states.
_MAX_GROUP_SIZE = 5  # more nodes with one row share a trait, such as a product or an address
_MAX_REPEATED_SHARE = 0.5  # if more of the nodes have an equal row, the rows describe traits
_RARE_SHARE = 0.1  # a value is rare if at most this share of the nodes has it
_MIN_RARE_VALUES = 8  # an embedding or a bag of words has so many; a few customer columns do not
_SAMPLE_ROWS = 4000  # the share of a value in a dense column is estimated on this many rows


class NodeRecords(StoredNodes):
    """What the input stores about each node: its row of the node table, and its features."""

    @property
    def node_type(self) -> str:
        return self.dataset.node_type if self.dataset else NODE

    @cached_property
    def table(self) -> CopiedTable:
        """The cells of the node table."""
        return copy_node_table(self.nodes, self.graph)

    @cached_property
    def row_nodes(self) -> Array:
        """The node of each row of `table`."""
        return self.join.nodes(self.graph.name, self.table.column("id"))

    @cached_property
    def features(self) -> FeatureRows | None:
        """The stored features, or the graph's own if its files are not available."""
        if self.graph.features is None:
            return None
        stored = super().features
        return stored or FeatureRows(self.graph.name, self.graph.ids, self.graph.features())

    @cached_property
    def feature_table(self) -> CopiedTable | None:
        """The features' own table, unless they are a matrix or columns of the node table."""
        columns = self.features.encoded_from if self.features else None
        if columns is None or columns.in_node_table:
            return None
        return copy_table(columns.table, {"id": columns.id})

    def codes(self, nodes: Array) -> Array:
        """Return equal codes for nodes whose stored cells are the same, apart from id and split."""
        split_columns = find_split_columns(self.table.rows).values()
        codes = [self._table_codes(self.table, self.row_nodes, nodes, split_columns)]
        if self.feature_table is not None:
            codes.append(self._table_codes(self.feature_table, self.feature_row_nodes, nodes))
        elif self.features is not None and self.features.table is None:
            rows = self.join.first_rows(self.feature_row_nodes)[nodes]
            matrix_codes = _matrix_codes(self.features.matrix, rows.clip(0))
            codes.append(_unique_where_missing(matrix_codes, rows))
        return joint_codes(codes)

    def _table_codes(
        self, table: CopiedTable, row_nodes: Array, nodes: Array, ignored: Collection[str] = ()
    ) -> Array:
        rows = self.join.first_rows(row_nodes)[nodes]
        codes = table.row_codes(rows.clip(0), ignored=[table.roles.get("id"), *ignored])
        return _unique_where_missing(codes, rows)


def _unique_where_missing(codes: Array, rows: Array) -> Array:
    """Give each node without a row (-1) a code of its own, so that it equals no other node."""
    return np.where(rows < 0, -1 - np.arange(len(rows)), codes)


def _matrix_codes(matrix: Matrix, rows: Array) -> Array:
    """Return equal codes for rows that are equal in the matrix's own dtype, such as float64."""
    from scipy import sparse

    if isinstance(matrix, np.ndarray):
        chosen = matrices.take(matrix.reshape(len(matrix), -1), rows)
        contents = [row.tobytes() for row in chosen]
    else:
        chosen = sparse.csr_array(matrix)[rows].sorted_indices()
        spans = map(slice, chosen.indptr[:-1], chosen.indptr[1:])
        contents = [chosen.indices[span].tobytes() + chosen.data[span].tobytes() for span in spans]
    return np.unique(np.array(contents, object), return_inverse=True)[1]


def exact_duplicates(
    graph: Graph, records: NodeRecords, matrix: Matrix, candidates: Array
) -> tuple[Array, Array]:
    """Return the `candidates` that duplicate another one, and the group of each.

    Duplicates have the same stored cells. They must also have features that identify a record,
    or else the same neighbours. A node table with a primary key declares that it has none.
    """
    no_duplicates = candidates[:0], candidates[:0]
    if records.table.primary_key is not None:
        return no_duplicates
    groups = records.codes(candidates)
    sizes = np.bincount(groups)[groups]
    if np.count_nonzero(sizes > 1) > _MAX_REPEATED_SHARE * np.count_nonzero(graph.target.labelled):
        return no_duplicates
    is_repeated = (sizes > 1) & (sizes <= _MAX_GROUP_SIZE)
    if not is_repeated.any():
        return no_duplicates
    nodes, groups = candidates[is_repeated], groups[is_repeated]
    is_identified = _count_rare_values(matrix, nodes) >= _MIN_RARE_VALUES
    groups = joint_codes([groups, np.where(is_identified, 0, 1 + _neighbour_codes(graph, nodes))])
    is_repeated = np.bincount(groups)[groups] > 1
    return nodes[is_repeated], groups[is_repeated]


def _count_rare_values(matrix: Matrix, rows: Array) -> Array:
    """Count, for each of `rows`, the columns in which few other rows have its value."""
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
    """Return equal codes for nodes with the same neighbours in every relation.

    A node with fewer than `TWIN_NEIGHBOURS` neighbours gets a code of its own.
    """
    signatures, degrees = [], np.zeros(graph.nodes, np.int64)
    for part in graph.each_relation():
        members, neighbours = part.relation.neighbours()
        signature = np.zeros(graph.nodes, np.uint64)
        np.add.at(signature, members, scramble(neighbours.astype(np.uint64) + np.uint64(1)))
        signatures.append(signature[nodes].view(np.int64))
        degrees += np.bincount(members, minlength=graph.nodes)
    return joint_codes([*signatures, np.where(degrees[nodes] >= TWIN_NEIGHBOURS, -1, nodes)])
