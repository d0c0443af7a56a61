"""Reading the attributes of a relation's rows and of its shared nodes.

Nobody asked for these columns, so none of them may stop a run. One that cannot be used is left
out, and named with the reason.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphaudit import budget, footprint
from graphaudit.build.relation_rows import positions_among
from graphaudit.errors import GraphAuditError
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column, Ids
from graphaudit.model.attributes import EdgeAttributes, SharedAttributes, qualified_name
from graphaudit.model.columns import RawColumn
from graphaudit.model.dataset import EdgeTable, Route, View
from graphaudit.model.graph import OVER_MEMORY_LIMIT
from graphaudit.model.links import Relation, SharedNeighbours
from graphaudit.model.side_tables import AttributeColumns, SharedTable
from graphaudit.model.table import Table

# The reasons for which an attribute is not used. They quote no cell, as reports are shared.
_ON_SPARK = "the table is on Spark"
_UNREADABLE = "the values cannot be read"
_NESTED = "the cells are lists, records or binary data"
_TEXT = "the values are free text or identifiers"
_EMPTY = "every cell is empty"
_ROW_NUMBERS = "the values only number the rows"
_REPEATED_IDS = "the table has several rows for one id"
_OTHER_IDS = "the table has none of the relation's ids"

_MIN_NUMBERED_ROWS = 20  # fewer whole numbers may be consecutive by chance


class AttributeReader:
    """Reads the attributes of a view's routes, and records those that it cannot use."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.unused: dict[str, str] = {}  # the reason, by TABLE.COL

    def edge_attributes(
        self, route: Route, keys: Array, times: Array | None, weights: Array | None
    ) -> EdgeAttributes | None:
        """Return the attributes of a route's rows, whose keys are in the order of its table."""
        edges: EdgeTable = route.steps[0]
        if len(route.steps) > 1 or edges.attributes is None:
            return None
        if not (columns := self._read(edges.table, edges.attributes)):
            return None
        attributes = EdgeAttributes(edges.attributes.table_name, keys.copy(), columns, times)
        # A row of weight 0 is no edge.
        return attributes if weights is None else attributes.take(np.flatnonzero(weights))

    def with_shared_attributes(self, route: Route, relation: Relation) -> Relation:
        """Return the relation with the columns of its shared nodes' own table, if there is one."""
        shared = self._view.shared_table(route)
        if shared is None or not isinstance(relation, SharedNeighbours):
            return relation
        if (rows := self._rows_of(shared, relation.shared_ids)) is None:
            return relation
        if not (columns := self._read(shared.table, shared.attributes)):
            return relation
        attributes = SharedAttributes(shared.attributes.table_name, columns).take(rows)
        return replace(relation, shared_attributes=attributes)

    def _rows_of(self, shared: SharedTable, ids: Ids) -> Array | None:
        """Return each shared node's row in its table or -1, or None if the two cannot be joined."""
        try:
            nodes = positions_among(shared.table.read(shared.id), ids)
        except GraphAuditError as error:
            reason = _failure_reason(error)
        else:
            listed = np.flatnonzero(nodes >= 0)
            rows = np.full(len(ids), -1)
            rows[nodes[listed]] = listed
            if 0 < len(listed) == np.count_nonzero(rows >= 0):
                return rows
            reason = _REPEATED_IDS if len(listed) else _OTHER_IDS
        self.unused |= dict.fromkeys(shared.attributes.names(shared.table), reason)
        return None

    def _read(self, table: Table, attributes: AttributeColumns) -> tuple[RawColumn, ...]:
        columns = []
        outcomes = _read_columns(table, attributes.positions)
        for position, outcome in zip(attributes.positions, outcomes, strict=True):
            if isinstance(outcome, RawColumn):
                columns.append(outcome)
            else:
                name = qualified_name(attributes.table_name, table.column_name(position))
                self.unused[name] = outcome
        return tuple(columns)


def _failure_reason(error: GraphAuditError) -> str:
    return OVER_MEMORY_LIMIT if isinstance(error, budget.OverLimit) else _UNREADABLE


def _read_columns(table: Table, positions: Sequence[int]) -> list[RawColumn | str]:
    """Return each column, or the reason why it is unusable. A failure is found by bisection."""
    if table.is_on_spark:
        return [_ON_SPARK] * len(positions)
    try:
        parts = list(zip(*table.gather(positions, copies=2), strict=True))
        texts = (pieces for pieces in parts if arrays.is_text(pieces[0]))
        text_bytes = [sum(piece.nbytes for piece in pieces) for pieces in texts]
        size = footprint.raw_columns(table.rows, len(positions), text_bytes)
        budget.claim(size, f"Reading {table.name}")
        columns = list(map(_parse, map(table.column_name, positions), parts))
        return columns or [_EMPTY] * len(positions)
    except GraphAuditError as error:
        if len(positions) == 1 or isinstance(error, budget.OverLimit):
            return [_failure_reason(error)] * len(positions)
    middle = len(positions) // 2
    return _read_columns(table, positions[:middle]) + _read_columns(table, positions[middle:])


def _parse(name: str, pieces: Sequence[Column]) -> RawColumn | str:
    import pyarrow as pa

    from graphaudit.build import raw_columns

    try:
        cells = arrays.concatenate([arrays.plain(piece) for piece in pieces])
        if arrays.is_numpy(cells) and cells.ndim > 1:
            return _NESTED
        values: Any = arrays.to_arrow(cells)
        if pa.types.is_nested(values.type) or raw_columns.is_binary_data(values):
            return _NESTED
        column = raw_columns.profile(name, values)
    except pa.ArrowException:
        return _UNREADABLE
    if column.kind == "text":
        return _TEXT
    if column.is_missing.all():
        return _EMPTY
    return _ROW_NUMBERS if _numbers_the_rows(column) else column


def _numbers_the_rows(column: RawColumn) -> bool:
    """Return whether the values are consecutive numbers, in any order."""
    values = column.values
    if column.kind != "number" or not _MIN_NUMBERED_ROWS <= len(values) == np.ptp(values) + 1:
        return False
    return bool((np.diff(np.sort(values)) == 1).all())
