"""Joining the rows of a side table, such as features, splits or predictions, to the nodes."""

from typing import Self

import numpy as np
from msgspec import Struct

from graphaudit.build.ids import IdIndex, NonIntegerId, clean_ids, match_numbers
from graphaudit.errors import InputError, listed
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column, Ids
from graphaudit.model.graph import Graph
from graphaudit.model.ids import smallest_ids
from graphaudit.model.summaries import EXAMPLES
from graphaudit.model.table import row_locator


def unknown_ids(name: str, count: int, ids: Ids) -> InputError:
    """Return the error for a table with `count` ids that are not nodes, among them `ids`."""
    return InputError(
        f"{name} has ids that match no node: {listed(smallest_ids(ids, EXAMPLES))} "
        f"({count:,} in all).",
        "write the ids as the labels and edges do, or remove those rows",
    )


class Join(Struct, frozen=True, kw_only=True, eq=False):
    """Finds the node of each row of a side table.

    Ids are matched by the same rules as those of the edges. Rows without ids follow the rows of
    the node table.
    """

    labels_name: str  # the name of the node table, for messages
    ids: Ids  # the id of each node
    label_nodes: Array  # the node of each row of the node table
    exact_ids: bool
    is_partial: bool = False  # the edges were not read, so an unknown id may still be a node

    @classmethod
    def to_graph(cls, graph: Graph) -> Self:
        """Return the join to the nodes of a graph that is already built."""
        return cls(
            labels_name=graph.name,
            ids=graph.ids,
            label_nodes=np.arange(graph.nodes) if graph.label_rows is None else graph.label_rows,
            exact_ids=graph.origin.options.get("exact_ids", False),
        )

    def nodes(self, name: str, ids: Column | None) -> Array:
        """Return the node of each row of the table `name`.

        An unknown id is an error, unless the join is partial. Its node is then -1.
        """
        if ids is None:
            return self.label_nodes
        cleaned = clean_ids(ids, row_locator(name))
        try:
            return self._look_up(name, cleaned, text=False)
        except NonIntegerId:
            return self._look_up(name, cleaned, text=True)

    def first_rows(self, row_nodes: Array) -> Array:
        """Invert the result of `nodes`: return each node's first row, or -1 if it has none."""
        rows = np.flatnonzero(row_nodes >= 0)[::-1]  # the last assignment to a node wins
        first_rows = np.full(len(self.ids), -1)
        first_rows[row_nodes[rows]] = rows
        return first_rows

    def _look_up(self, name: str, ids: Ids, *, text: bool) -> Array:
        index, code_of_node = IdIndex.from_ids(self.ids, text=text)
        node_count = len(index)
        codes = index.encode(ids)  # an unknown id gets a new code
        node_of_code = code_of_node.argsort()
        if len(index) > node_count:
            all_ids, is_used = index.ids(), np.bincount(codes) > 0
            if text and not self.exact_ids:
                same = match_numbers(all_ids, is_used, node_count, (name, self.labels_name))
                codes = codes if same is None else same[codes]
            if self.is_partial:
                return np.append(node_of_code, -1)[codes.clip(max=node_count)]
            if len(unknown := np.unique(codes[codes >= node_count])):
                raise unknown_ids(name, len(unknown), arrays.take(all_ids, unknown))
        return node_of_code[codes]
