"""The random splitter that every command uses.

A split depends on the nodes' ids, on which of them share a class, and on the seed. It does not
depend on the order of rows, or on the names of the classes.
"""

from collections.abc import Sequence

import numpy as np

from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.runs import first_of_group
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph, Splits
from graphaudit.model.targets import UNLABELLED

CUTS = (0.5, 0.75)  # the shares of the nodes at which validation and test begin
NO_PART = -1
# Classes take turns at rounding in favour of each quarter, so that even classes of one or two
# nodes fill the three parts in proportion.
_ROUNDING_OFFSETS = np.array([0.375, 0.875, 0.125, 0.625])
_SEED_BITS = 32


def random_keys(graph: Graph, seed: int, run: int = 0) -> Array:
    """A pseudo-random 64-bit key for each node, from the hash of its id."""
    return scramble(text_hashes(graph.ids) + np.uint64((seed + (run << _SEED_BITS)) % 2**64))


def random_split(graph: Graph, seed: int, *, run: int = 0, groups: Array | None = None) -> Splits:
    """One stratified 50/25/25 split of the labelled nodes.

    Each `run` gives another split. Nodes with the same value in `groups` stay in one part.
    """
    keys, strata = random_keys(graph, seed, run), graph.target.strata()
    return as_splits(graph, _stratified_parts(keys, strata, CUTS, groups))


def hold_out(graph: Graph, nodes: Array, share: float, seed: int = 0) -> tuple[Array, Array]:
    """Divide some nodes into those that are kept and a stratified `share` that is held out.

    This subdivides a split that the user gave, which renaming the ids must not change. The keys
    are therefore hashed node numbers, and `graph` should be in canonical order.
    """
    keys = scramble(scramble(nodes.astype(np.uint64) + np.uint64(1)) + np.uint64(seed))
    is_held = _stratified_parts(keys, graph.target.strata()[nodes], [1 - share]) == 1
    return nodes[~is_held], nodes[is_held]


def as_splits(graph: Graph, parts: Array) -> Splits:
    """One split from each node's part: 0, 1, 2 or `NO_PART`. Unlabelled nodes are left out."""
    labelled = graph.target.labelled
    train, validation, test = ((parts == part) & labelled for part in range(3))
    return Splits(train=train[None], validation=validation[None], test=test[None])


def _stratified_parts(
    keys: Array, strata: Array, cuts: Sequence[float], groups: Array | None = None
) -> Array:
    """Each node's part. A stratum's nodes are sorted by key, and cut at the shares in `cuts`.

    A group takes the key and the stratum of its member with the smallest key.
    """
    count, by_key = len(keys), keys.argsort()
    leaders = np.arange(count)
    if groups is not None:
        leaders[by_key] = by_key[first_of_group(groups[by_key])]
    strata = strata[leaders].astype(np.int64) - UNLABELLED  # the unlabelled are stratum 0
    sizes = np.bincount(strata)

    order, position = np.lexsort((keys[leaders], strata)), np.empty(count)
    position[order] = np.arange(count) - (sizes.cumsum() - sizes)[strata[order]]
    group_start = np.full(count, np.inf)
    np.minimum.at(group_start, leaders, position)

    # The classes' turns follow their smallest keys, since their numbers follow their names.
    smallest_keys = np.full(len(sizes), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(smallest_keys, strata, keys)
    offsets = np.zeros(len(sizes))
    offsets[1 + smallest_keys[1:].argsort()] = np.resize(_ROUNDING_OFFSETS, len(sizes) - 1)
    shares = (group_start[leaders] + offsets[strata]) / sizes[strata]
    return np.searchsorted(cuts, shares, "right")
