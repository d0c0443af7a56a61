"""64-bit keys that describe nodes by their content, not their position.

Keys are combined by sums that wrap around, which are exact in any order.
"""

import numpy as np

from graphaudit.kernels import parallel
from graphaudit.kernels.hashing import float_bits, mixed
from graphaudit.kernels.keys import BOTH, reversed_bits
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.links import Relation, SharedNeighbours

# The models see at most four hops from a node, so later rounds would separate nothing they use.
_MAX_ROUNDS = 5


def refined(graph: Graph, keys: Array, *, directed: bool) -> Array:
    """Return keys that tell tied nodes apart by their neighbours (Weisfeiler-Leman refinement).

    With `directed`, the directions and weights of the edges count too.
    """
    distinct = 0
    for _ in range(_MAX_ROUNDS):
        _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        if len(sizes) in (distinct, len(keys)):
            break
        distinct, is_tied = len(sizes), sizes[group] > 1
        received = np.zeros_like(keys)
        for relation in (part.relation for part in graph.each_relation()):
            # A relation is known by its size, since its name and position are presentation.
            received += mixed(_neighbour_sums(relation, keys, is_tied, directed), len(relation))
        keys = np.where(is_tied, mixed(keys, received), keys)
    return keys


def _neighbour_sums(links: Relation, keys: Array, is_wanted: Array, directed: bool) -> Array:
    """Return the sum of each node's neighbours' keys. It is valid only where `is_wanted`."""
    sums, keys = np.zeros_like(keys), mixed(keys)
    if isinstance(links, SharedNeighbours):
        members, shared_nodes = links.neighbours()
        shared_keys = np.zeros(len(links.shared_ids), np.uint64)
        np.add.at(shared_keys, shared_nodes, keys[members])
        np.add.at(sums, members, mixed(shared_keys)[shared_nodes])
        return sums
    for block in parallel.blocks(len(links)):
        low, high = links.pairs(block)
        directions = links.keys[block] & BOTH
        for side, (nodes, neighbours) in enumerate([(low, high), (high, low)]):
            rows = np.flatnonzero(is_wanted[nodes])
            sent = keys[neighbours[rows]]
            if directed:
                sent = mixed(sent, reversed_bits(directions[rows]) if side else directions[rows])
            if directed and links.weights is not None:
                sent = mixed(sent, float_bits(links.weights[block][rows, side]))
            np.add.at(sums, nodes[rows], sent)
    return sums
