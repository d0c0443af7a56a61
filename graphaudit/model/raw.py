"""What every reader returns: rows as the file has them, in parts that threads can read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from graphaudit.errors import InputError
from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array, Column, Ids, Matrix
from graphaudit.model.graph import Origin, Splits

Where = Callable[[int], str]  # a row of a batch to words such as "edges.csv, line 12"
# What suggests that pandas wrote a label file from unnamed columns: the header 0,1, a header such
# as ,0, or a first line 0,1 that was taken for a row.
PandasSign = Literal["same header", "other header", "first line"]


def row_of(name: str, offset: int = 0) -> Where:
    return lambda row: f"{name}, row {offset + row + 1}"


@dataclass(frozen=True, eq=False)
class EdgeBatch:
    source: Column
    target: Column
    weight: Column | None
    where: Where
    open_id: str | None = None  # an id that ends the file, without a line end after it


@dataclass(frozen=True, eq=False)
class NodeBatch:
    ids: Column | None  # None: row i is node i
    labels: Column
    where: Where
    splits: Splits | None = None


@dataclass(frozen=True, eq=False)
class SplitRows:
    name: str
    ids: Column | None  # None: one row for each label row
    masks: Splits  # over the rows


@dataclass(frozen=True, eq=False)
class FeatureRows:
    name: str
    ids: Column | None  # None: one row for each label row
    matrix: Matrix


@dataclass(frozen=True)
class Scan:
    """Columns that a SQL engine can read for itself."""

    table: Any  # a list of parquet paths, or a Spark DataFrame
    columns: Mapping[str, str]  # role to column name
    types: Mapping[str, str]  # role to Arrow type


@dataclass(frozen=True, kw_only=True, eq=False)
class RawEdges:
    name: str
    parts: Callable[[], Iterator[Callable[[], EdgeBatch]]]
    rows: int  # exact where the format records it, otherwise an estimate
    weighted: bool = False
    ids: Ids | None = None  # nodes that the file declares, with or without edges
    scan: Scan | None = None

    def where_declared(self, row: int) -> str:
        return f"{self.name}, node {row + 1}"


@dataclass(frozen=True, kw_only=True, eq=False)
class RawNodes:
    name: str
    parts: Callable[[], Iterator[Callable[[], NodeBatch]]]
    rows: int
    positional: bool = False
    on_edge_rows: bool = False  # so each node is listed many times
    class_names: tuple[str, ...] = ()  # names for the labels 0, 1, ...
    has_split_columns: bool = False  # the batches carry splits
    splits: Splits | None = None  # masks over all label rows
    features: Callable[[], Matrix] | None = None  # one row per label row
    given_splits: tuple[SplitRows, ...] = ()  # from another input; these overrule the above
    given_features: Callable[[], FeatureRows] | None = None  # and so does this
    header_in_doubt: bool = False  # the first line, "0", may be the header that pandas writes
    pandas_sign: PandasSign | None = None
    scan: Scan | None = None

    @property
    def split_tables(self) -> tuple[SplitRows, ...]:
        """The splits that are in force, unless those are the ones that the batches carry."""
        for rows in self.given_splits:
            self._check_order(rows)
        if self.given_splits or self.splits is None:
            return self.given_splits
        return (SplitRows(self.name, None, self.splits),)

    @property
    def has_features(self) -> bool:
        return self.given_features is not None or self.features is not None

    def read_features(self) -> FeatureRows:
        if self.given_features is not None:
            rows = self.given_features()
            self._check_order(rows)
            return rows
        assert self.features is not None
        return FeatureRows(self.name, None, self.features())

    def _check_order(self, rows: SplitRows | FeatureRows) -> None:
        if self.on_edge_rows and rows.ids is None:
            raise InputError(
                f"{rows.name} has no ids, and labels on the edge rows give the nodes no order.",
                "add a column or an array named id",
            )

    def count_rows(self) -> int:
        """The exact number of label rows, where `rows` may be an estimate."""
        return sum(len(part().labels) for part in self.parts())


@dataclass(frozen=True, kw_only=True, eq=False)
class RawGraph:
    edges: RawEdges
    nodes: RawNodes | None  # None: the labels must come from elsewhere
    origin: Origin = field(default_factory=lambda: Origin(name="graph"))
    # The splits that stand beside the edges, given the number of nodes, for labels from elsewhere.
    splits: Callable[[int], Splits | None] | None = None


def edges_of(
    name: str, source: Column, target: Column, weight: Column | None = None, ids: Ids = None
) -> RawEdges:
    """Edges that are already in memory."""

    def batch(block: slice) -> EdgeBatch:
        weights = None if weight is None else weight[block]
        return EdgeBatch(source[block], target[block], weights, row_of(name, block.start))

    return RawEdges(
        name=name,
        parts=lambda: (partial(batch, block) for block in parallel.blocks(len(source))),
        rows=len(source),
        weighted=weight is not None,
        ids=ids,
    )


def edges_of_array(
    name: str, array: Array, weight: Column | None = None, *, by_columns: bool = False
) -> RawEdges:
    """Edges from an array of shape (edges, 2) or (2, edges); `by_columns` settles 2 by 2."""
    if array.size == 0:
        array = np.empty((0, 2), np.int64)
    if array.ndim != 2 or 2 not in array.shape:
        raise InputError(
            f"{name} has shape {array.shape}, which is not a list of edges.",
            "give an array of shape (edges, 2) or (2, edges), or a SciPy sparse matrix",
        )
    source, target = array if len(array) == 2 and (by_columns or array.shape[1] != 2) else array.T
    if weight is not None and weight.size != len(source):
        raise InputError(
            f"{name} has {len(source)} edges but {weight.size} weights.", "give one weight an edge"
        )
    return edges_of(name, source, target, None if weight is None else weight.reshape(-1))


def edges_of_matrix(name: str, matrix: Matrix, *, weighted: bool, first_id: int = 0) -> RawEdges:
    """Edges from a dense or sparse adjacency matrix. A stored zero is no edge."""
    from scipy import sparse

    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"{name} has shape {matrix.shape}, and an adjacency matrix is square.",
            "give a matrix with one row and one column for each node",
        )
    entries = sparse.coo_array(matrix)
    row, column = entries.coords
    return edges_of_entries(name, row, column, entries.data, entries.shape[0], weighted, first_id)


def edges_of_entries(
    name: str, row: Array, column: Array, value: Array, size: int, weighted: bool, first_id: int = 0
) -> RawEdges:
    if not value.all():
        row, column, value = (part[value != 0] for part in (row, column, value))
    if first_id:
        row, column = row + first_id, column + first_id
    ids = np.arange(first_id, first_id + size)
    return edges_of(name, row, column, value if weighted else None, ids)


def nodes_of(
    name: str,
    labels: Column,
    *,
    ids: Column | None = None,
    splits: Splits | None = None,
    class_names: tuple[str, ...] = (),
    features: Callable[[], Matrix] | None = None,
) -> RawNodes:
    """Labels that are already in memory: a vector, a column, a row or one-hot rows."""
    if isinstance(labels, np.ndarray):
        if labels.ndim not in (1, 2):
            raise InputError(
                f"{name} has labels of shape {labels.shape}.",
                "give one label, or one one-hot row, for each node",
            )
        labels = labels.reshape(-1) if 1 in labels.shape else labels
    batch = NodeBatch(ids, labels, row_of(name))
    return RawNodes(
        name=name,
        parts=lambda: iter([lambda: batch]),
        rows=len(labels),
        positional=ids is None,
        class_names=class_names,
        splits=splits,
        features=features,
    )
