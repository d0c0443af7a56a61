"""Two graphs side by side, matched by id."""

import numpy as np
from msgspec import Struct

from graphaudit.clean.ids import united
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import pair_keys, split_keys
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph, Splits
from graphaudit.model.id_order import id_order
from graphaudit.model.summaries import EXAMPLES


class Change(Struct, frozen=True):
    count: int = 0
    examples: tuple[str, ...] = ()


Changes = dict[str, Change]


class Matched:
    """All nodes get numbers among `ids`. `common` has those in both, as each numbers them."""

    def __init__(self, old: Graph, new: Graph) -> None:
        self.old, self.new = old, new
        self.ids, self.of_old, self.of_new = united(old.ids, new.ids)
        back = np.full((2, len(self.ids)), -1)
        back[0, self.of_old], back[1, self.of_new] = np.arange(old.nodes), np.arange(new.nodes)
        self._back, self._shared = back, np.flatnonzero((back >= 0).all(axis=0))
        self.common: tuple[Array, Array] = back[0, self._shared], back[1, self._shared]

    def nodes(self) -> Changes:
        added, removed = (np.flatnonzero(numbers < 0) for numbers in self._back)
        return {"added": self._named(added), "removed": self._named(removed)}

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
