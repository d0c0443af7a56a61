"""Matching the nodes, rows and relations of two versions, and the record of one difference."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from msgspec import Struct

from graphaudit.build.ids import union_ids
from graphaudit.errors import quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import run_starts
from graphaudit.kernels.types import Array, Arrow
from graphaudit.model.graph import Graph
from graphaudit.model.ids import id_order, smallest_ids
from graphaudit.model.summaries import EXAMPLES

Item = TypeVar("Item")


class Change(Struct, frozen=True):
    """How often one kind of change occurs, with the first few examples."""

    count: int = 0
    examples: tuple[str, ...] = ()


Changes = dict[str, Change]  # by JSON key, such as "added"


class Cells(Struct, frozen=True, eq=False):
    """One version of a column, as it is stored."""

    values: Arrow
    is_untyped: bool = False  # it comes from a text file
    is_category: bool = False  # the user declared that its cells are codes


def column_change(names: Sequence[str]) -> Change:
    """Return the change that counts these columns."""
    return Change(len(names), tuple(map(quoted, names[:EXAMPLES])))


def match_relations(
    old: Mapping[str, Item], new: Mapping[str, Item]
) -> dict[str, tuple[Item | None, Item | None]]:
    """Pair relations by name. If each version has only one, they match whatever their names."""
    if len(old) == len(new) == 1:
        old = dict(zip(new, old.values(), strict=True))
    return {name: (old.get(name), new.get(name)) for name in {**old, **new}}


def match_equal(old: Array, new: Array, *, stable: bool = False) -> tuple[Array, Array]:
    """Pair equal values one to one, and return the positions of the pairs in each array.

    With `stable`, the repeats of a value are paired in their order.
    """
    if not len(old) or not len(new):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    old_order, new_order = (side.argsort(kind="stable" if stable else None) for side in (old, new))
    before, after = old[old_order], new[new_order]
    starts = run_starts(before)
    repeats = np.arange(len(before)) - np.repeat(starts, np.diff(starts, append=len(before)))
    partners = after.searchsorted(before) + repeats
    is_paired = (partners < len(after)) & (after.take(partners, mode="clip") == before)
    return old_order[is_paired], new_order[partners[is_paired]]


class MatchedNodes:
    """The nodes of two graphs, matched by id.

    Attributes:
        ids: The ids of the nodes that are in either graph.
        old_numbers, new_numbers: For each node of that graph, its position in `ids`.
        common: The nodes on which labels, splits and features are compared, as the old and as the
            new graph numbers them. A node that left or joined the node table is not among them.
        changes: The nodes that are not common, by the reason.
    """

    def __init__(self, old: Graph, new: Graph) -> None:
        self.old, self.new = old, new
        self.ids, self.old_numbers, self.new_numbers = union_ids(old.ids, new.ids)
        old_nodes, new_nodes = np.full((2, len(self.ids)), -1)
        old_nodes[self.old_numbers] = np.arange(old.nodes)
        new_nodes[self.new_numbers] = np.arange(new.nodes)
        had_row, has_row = np.zeros((2, len(self.ids)), bool)
        if old.label_rows is not None and new.label_rows is not None:
            had_row[self.old_numbers[old.label_rows]] = True
            has_row[self.new_numbers[new.label_rows]] = True
        in_both = (old_nodes >= 0) & (new_nodes >= 0)
        self._common = np.flatnonzero(in_both & (had_row == has_row))
        self.common: tuple[Array, Array] = old_nodes[self._common], new_nodes[self._common]
        masks = {
            "added": old_nodes < 0,
            "removed": new_nodes < 0,
            "left_node_table": in_both & had_row & ~has_row,
            "joined_node_table": in_both & has_row & ~had_row,
        }
        self.changes = {key: self._change(np.flatnonzero(mask)) for key, mask in masks.items()}

    def change_of(self, is_changed: Array) -> Change:
        """Return the change that counts the common nodes in a mask."""
        return self._change(self._common[is_changed])

    def example_positions(self, is_changed: Array) -> Array:
        """Return the positions in `common` of the examples that `change_of` gives."""
        positions = np.flatnonzero(is_changed)
        return positions[id_order(arrays.take(self.ids, self._common[positions]))[:EXAMPLES]]

    def _change(self, numbers: Array) -> Change:
        return Change(len(numbers), smallest_ids(arrays.take(self.ids, numbers), EXAMPLES))
