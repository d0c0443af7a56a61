"""Streaming the rows that refer to a graph's nodes, from tables that are not held in memory."""

from collections.abc import Iterator

import numpy as np

from graphaudit.build.edges import clean_weights
from graphaudit.build.ids import IdIndex, NonIntegerId, clean_ids
from graphaudit.errors import InputError, attributed_to
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column, Ids
from graphaudit.model.dataset import Route
from graphaudit.model.ids import canonical_texts
from graphaudit.model.relation_rows import RelationRows, RowBlock, RowsPerNode
from graphaudit.model.side_tables import ReferringTable


class _Numbering:
    """Numbers ids by their position among the known ones. A new id gets the next free number."""

    def __init__(self, known: Ids) -> None:
        self._start(known, text=arrays.is_text(known))

    def _start(self, known: Ids, *, text: bool) -> None:
        self._index, codes = IdIndex.from_ids(known, text=text)
        self._positions = arrays.inverse_permutation(codes)

    def encode(self, ids: Ids) -> Array:
        try:
            return self._to_positions(self._index.encode(ids))
        except NonIntegerId:
            order = self._to_positions(np.arange(len(self._index))).argsort()
            known = arrays.take(self._index.ids(), order) if len(order) else order
            self._start(known, text=True)
            return self.encode(ids)

    def decode(self, number: int) -> str:
        """Return the id that has been given a number, as text."""
        codes = np.flatnonzero(self._to_positions(np.arange(len(self._index))) == number)
        return str(self._index.ids()[int(codes[0])])

    def _to_positions(self, codes: Array) -> Array:
        positions = codes.astype(np.int64)
        is_known = codes < len(self._positions)
        positions[is_known] = self._positions[codes[is_known]]
        return positions


def streamed_rows(name: str, route: Route, node_ids: Ids) -> RelationRows:
    """Return the rows of a route of one step, which are read anew on each pass."""
    (edges,) = route.steps
    shared = _Numbering(np.empty(0, np.int64))

    def blocks() -> Iterator[RowBlock]:
        nodes = _Numbering(node_ids)
        targets = shared if route.is_shared else nodes
        with attributed_to(edges.name):
            for part in edges.table.parts(list(edges.roles.values())):
                batch = part()
                source, target = (clean_ids(ids, batch.where) for ids in batch.columns[:2])
                weights = clean_weights(batch.columns[2], batch.where) if edges.weighted else None
                block = RowBlock(nodes.encode(source), targets.encode(target), weights)
                yield block if weights is None else block.take(weights > 0)

    return RelationRows(name, route.is_shared, blocks, shared.decode)


def positions_among(ids: Column, known: Ids) -> Array:
    """Return the position of each id among the `known` ones, or -1 for a blank or unknown id."""
    from pyarrow import compute

    def comparable(column: Column) -> Ids:
        return canonical_texts(arrays.plain(column)).cast("large_string")

    positions = compute.index_in(comparable(ids), comparable(known))
    return np.where(arrays.to_numpy(positions.is_valid()), arrays.zero_filled(positions), -1)


def count_rows(referring: ReferringTable, node_ids: Ids) -> RowsPerNode:
    """Count each node's rows. A row with a blank or unknown id counts for no node."""
    counts = None
    try:
        nodes = positions_among(referring.table.read(referring.id), node_ids)
        counts = np.bincount(nodes[nodes >= 0], minlength=len(node_ids))
    except InputError:
        pass  # the graph does not depend on this table, and the audit names it as not examined
    return RowsPerNode(referring.name, counts, referring.other_columns)
