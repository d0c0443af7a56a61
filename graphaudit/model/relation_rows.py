"""The rows that refer to a graph's nodes, in the forms that the leak tests read."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from msgspec import Struct, structs

from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array
from graphaudit.model.links import Edges, Relation


class RowBlock(Struct, frozen=True, eq=False):
    """Some rows of a relation. The targets of memberships are numbers of shared nodes."""

    source: Array
    target: Array
    weights: Array | None = None

    def take(self, rows: Array) -> RowBlock:
        weights = None if self.weights is None else self.weights[rows]
        return RowBlock(self.source[rows], self.target[rows], weights)


class RelationRows(Struct, frozen=True, eq=False):
    """A relation's rows, including repeated ones, to be read a block at a time.

    If they are streamed from a table, a node that the graph lacks has a number beyond its nodes.
    """

    name: str
    is_shared: bool
    blocks: Callable[[], Iterator[RowBlock]]
    shared_id: Callable[[int], str] = str  # the user's id of a shared node that a block has named

    @classmethod
    def of(cls, name: str, relation: Relation) -> RelationRows:
        """Return the rows of a relation in memory."""

        def blocks() -> Iterator[RowBlock]:
            for block in parallel.blocks(len(relation)):
                if isinstance(relation, Edges):
                    yield RowBlock(*relation.arcs(block))
                else:
                    yield RowBlock(*relation.endpoints(relation.keys[block]))
            # The weight of a repeated row is already part of the first row's.
            weights = None if relation.weights is None else np.zeros(len(relation.repeated))
            yield RowBlock(*relation.endpoints(relation.repeated), weights)

        if isinstance(relation, Edges):
            return cls(name, False, blocks)
        return cls(name, True, blocks, lambda number: str(relation.shared_ids[number]))


class RowsPerNode(Struct, frozen=True, eq=False):
    """How many rows each node has in a table that refers to the nodes but is no relation."""

    name: str
    counts: Array | None  # None if the table could not be read
    other_columns: tuple[str, ...]  # which nothing reads

    def take(self, nodes: Array) -> RowsPerNode:
        return self if self.counts is None else structs.replace(self, counts=self.counts[nodes])
