"""Two graphs side by side, matched by id."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from graphaudit.build.ids import united
from graphaudit.errors import quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import pair_keys, run_starts, split_keys
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph, Splits
from graphaudit.model.ids import id_order
from graphaudit.model.summaries import EXAMPLES


class Change(Struct, frozen=True):
    count: int = 0
    examples: tuple[str, ...] = ()


Changes = dict[str, Change]


class TableDiff(Struct, frozen=True, eq=False):
    changes: Changes  # rows and columns added, removed and changed
    cells: Changes = {}  # by column, for those with changed cells
    changed_rows: Mapping[str, Array] = {}  # by column: their positions in the old version


def named_columns(names: Sequence[str]) -> Change:
    return Change(len(names), tuple(map(quoted, names[:EXAMPLES])))


def equal_pairs(old: Array, new: Array, *, stable: bool = False) -> tuple[Array, Array]:
    """Positions in each array that pair equal values one to one, as many as there can be.

    With `stable`, repeats of a value are paired in their order.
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


class Matched:
    """All nodes get numbers among `ids`. `common` has those in both, as each numbers them."""

    def __init__(self, old: Graph, new: Graph) -> None:
        self.old, self.new = old, new
        self.ids, self.of_old, self.of_new = united(old.ids, new.ids)
        back = np.full((2, len(self.ids)), -1)
        back[0, self.of_old], back[1, self.of_new] = np.arange(old.nodes), np.arange(new.nodes)
        in_both = (back >= 0).all(axis=0)
        is_listed = np.zeros(back.shape, bool)
        if old.label_rows is not None and new.label_rows is not None:
            is_listed[0, self.of_old[old.label_rows]] = True
            is_listed[1, self.of_new[new.label_rows]] = True
        self._left = np.flatnonzero(in_both & is_listed[0] & ~is_listed[1])
        self._joined = np.flatnonzero(in_both & is_listed[1] & ~is_listed[0])
        self._back, self._shared = back, np.flatnonzero(in_both & (is_listed[0] == is_listed[1]))
        self.common: tuple[Array, Array] = back[0, self._shared], back[1, self._shared]

    def nodes(self) -> Changes:
        added, removed = (np.flatnonzero(numbers < 0) for numbers in self._back)
        return {
            "added": self._named(added),
            "removed": self._named(removed),
            "left_node_table": self._named(self._left),
            "joined_node_table": self._named(self._joined),
        }

    def among_common(self, is_changed: Array) -> Change:
        return self._named(self._shared[is_changed])

    def first_of_common(self, is_changed: Array) -> Array:
        """The positions in `common` of the examples that `among_common` gives."""
        at = np.flatnonzero(is_changed)
        return at[id_order(arrays.take(self.ids, self._shared[at]))[:EXAMPLES]]

    def _named(self, numbers: Array) -> Change:
        ids = arrays.take(self.ids, numbers)
        first = arrays.take(ids, id_order(ids)[:EXAMPLES])
        return Change(len(numbers), tuple(map(str, first.tolist())))


def successors(before: Array, after: Array) -> dict[int, int]:
    """Codes that stand for the same group: most of each one's nodes have the other."""
    pairs, counts = np.unique(pair_keys(before, after), return_counts=True)
    old, new = split_keys(pairs)
    most = np.maximum(np.bincount(old, counts)[old], np.bincount(new, counts)[new])
    is_same = 2 * counts > most
    return dict(zip(old[is_same].tolist(), new[is_same].tolist(), strict=True))


def part_codes(splits: Splits | None, nodes: int) -> Array:
    """For each split and node, a bit for each part that it is in; train is the lowest."""
    if splits is None:
        return np.zeros((0, nodes), np.uint8)
    return np.packbits(list(vars(splits).values()), axis=0, bitorder="little")[0]
