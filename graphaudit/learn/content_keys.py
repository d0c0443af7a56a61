"""64-bit keys that describe nodes and feature columns by their content, not their position.

Keys are combined by sums that wrap around, which are exact in any order.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphaudit.kernels import matrices, parallel
from graphaudit.kernels.hashing import scramble
from graphaudit.kernels.keys import BOTH, reversed_bits
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.graph import Graph
from graphaudit.model.links import Relation, SharedNeighbours

# The models see at most four steps from a node, so later rounds would separate nothing they use.
_MOST_ROUNDS = 5


def mixed(keys: Array, values: Array | int = 0) -> Array:
    """New keys from keys and non-negative integers. The added 1 keeps 0 from hashing to 0."""
    return scramble(scramble(keys + np.uint64(1)) + np.asarray(values).astype(np.uint64))


def position_keys(count: int) -> Array:
    """A key for each position."""
    return mixed(np.arange(count, dtype=np.uint64))


def float_bits(values: Array) -> Array:
    """The bits of each value as a 32-bit float, with -0 as 0."""
    with np.errstate(over="ignore"):
        return (values.astype(np.float32, copy=False) + np.float32(0)).view(np.uint32)


def column_keys(matrix: Matrix, of_rows: Array) -> Array:
    """A key for each column, from its values and the keys of the rows that hold them."""
    keys, factors, start = np.zeros(matrix.shape[1], np.uint64), of_rows | np.uint64(1), 0
    for block in _bits_by_rows(matrix):
        rows = factors[start : start + block.shape[0]]
        keys += np.einsum("i,ij->j", rows, block) if isinstance(block, np.ndarray) else rows @ block
        start += block.shape[0]
    return mixed(keys)


def row_keys(matrix: Matrix, of_columns: Array) -> Array:
    """A key for each row, from its values and the keys of the columns that hold them."""
    factors = of_columns | np.uint64(1)
    return mixed(np.concatenate([block @ factors for block in _bits_by_rows(matrix)]))


def _bits_by_rows(matrix: Matrix) -> Iterator[Any]:
    def bits_of(rows: Any) -> Any:
        if isinstance(rows, np.ndarray):
            return float_bits(rows).astype(np.uint64)
        data = float_bits(rows.data).astype(np.uint64)
        return type(rows)((data, rows.indices, rows.indptr), shape=rows.shape)

    return matrices.by_rows(bits_of, matrix)


def is_tied(keys: Array) -> Array:
    """Whether each key occurs more than once."""
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return sizes[group] > 1


def refined(graph: Graph, keys: Array, *, directed: bool) -> Array:
    """Separate nodes with equal keys by their neighbours' keys (Weisfeiler-Leman refinement).

    With `directed`, the directions and weights of the edges count too.
    """
    distinct = 0
    for _ in range(_MOST_ROUNDS):
        _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        if len(sizes) in (distinct, len(keys)):
            break
        distinct, tied = len(sizes), sizes[group] > 1
        received = np.zeros_like(keys)
        for relation in (part.relation for part in graph.each_relation()):
            # A relation is known by its size, since its name and position are presentation.
            received += mixed(_neighbour_sums(relation, keys, tied, directed), len(relation))
        keys = np.where(tied, mixed(keys, received), keys)
    return keys


def _neighbour_sums(links: Relation, keys: Array, wanted: Array, directed: bool) -> Array:
    """For at least the `wanted` nodes, the sum of their neighbours' keys in one relation."""
    sums, keys = np.zeros_like(keys), mixed(keys)
    if isinstance(links, SharedNeighbours):
        members, shared_nodes = links.neighbours()
        of_shared = np.zeros(len(links.shared_ids), np.uint64)
        np.add.at(of_shared, shared_nodes, keys[members])
        np.add.at(sums, members, mixed(of_shared)[shared_nodes])
        return sums
    for block in parallel.blocks(len(links)):
        low, high = links.pairs(block)
        directions = links.keys[block] & BOTH
        for side, (nodes, neighbours) in enumerate([(low, high), (high, low)]):
            rows = np.flatnonzero(wanted[nodes])
            sent = keys[neighbours[rows]]
            if directed:
                sent = mixed(sent, reversed_bits(directions[rows]) if side else directions[rows])
            if directed and links.weights is not None:
                sent = mixed(sent, float_bits(links.weights[block][rows, side]))
            np.add.at(sums, nodes[rows], sent)
    return sums
