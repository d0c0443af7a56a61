"""A relation as a way to pass values between nodes. Results are for some `rows` only."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from graphaudit.kernels import parallel
from graphaudit.kernels.keys import BACKWARD, FORWARD, high_nodes, low_nodes, upper_matrix
from graphaudit.kernels.matrices import product, rows_of
from graphaudit.kernels.runs import split_keys
from graphaudit.kernels.types import Array, Sparse
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges, SharedNeighbours

_CELLS = 1 << 22  # of a product at a time, which bounds its memory
_MANY_ROWS = 4  # one in so many nodes


def _matrices(edges: Edges, nodes: int, *, directed: bool) -> list[Sparse]:
    """Each node's neighbours; if `directed`, also its out- and its in-neighbours."""
    pattern = upper_matrix(edges.keys, nodes)
    high, starts = pattern.indices, pattern.indptr
    del pattern

    def upper(values: Array) -> Sparse:
        data = values.astype(np.float32, copy=False)
        return sparse.csr_array((data, high, starts), shape=(nodes, nodes))

    if edges.weights is None:
        bits = edges.keys.astype(np.uint8)
        forward, backward = bits & FORWARD != 0, bits & BACKWARD != 0
    else:
        forward, backward = (edges.weights / edges.weights.max(initial=1e-300)).T
    found = [(pairs := upper(forward + backward)) + pairs.T]
    del pairs
    if directed:
        found += [out := upper(forward) + upper(backward).T, out.T.tocsr()]
    return found


def _make_means(matrix: Sparse) -> Array:
    """Divide each row by its sum, and give the sums."""
    totals: Array = matrix.sum(axis=1)
    matrix.data /= np.repeat(totals, np.diff(matrix.indptr))
    return totals


class Steps:
    """Along edges. `ways` is the undirected one and then, if wanted, out and in."""

    def __init__(self, edges: Edges, nodes: int, rows: Array, *, directed: bool) -> None:
        self._rows, self.ways = rows, _matrices(edges, nodes, directed=directed)
        unit = self.ways[0].data.mean() if self.ways[0].nnz else 1
        self._sizes = []
        for way in self.ways:
            sizes = np.diff(way.indptr), _make_means(way) / unit
            self._sizes.append(
                np.log1p(np.array(sizes[: 1 if edges.weights is None else 2], np.float32).T)
            )
        is_whole = len(rows) == nodes  # they are in order
        self._ours = self.ways if is_whole else [way[rows] for way in self.ways]
        self._returns: dict[tuple[int, int], Array] = {}

    def mean(self, values: Array) -> Array:
        """For every node."""
        return product(self.ways[0], values)

    def near(self, values: Array) -> list[Array]:
        """The means one and two undirected steps away."""
        both, ours = self.ways[0], self._ours[0]
        if _MANY_ROWS * len(self._rows) > len(values):
            means = self.mean(values)
            return [means if ours is both else means[self._rows], product(ours, means)]
        through = ours.tocsc()  # for a few rows, the means of all nodes need not be held at once

        def part(blocks: list[slice]) -> Array:
            found = np.zeros((len(self._rows), values.shape[1]), np.float32)
            for block in blocks:
                found += through[:, block] @ (rows_of(both, block) @ values)
            return found

        blocks = parallel.blocks(len(values), _CELLS // values.shape[1])
        far = reduce(np.add, parallel.ordered_map(part, [blocks[0::2], blocks[1::2]]))
        return [ours @ values, far]

    def apart(self, values: Array) -> list[Array]:
        """The means over out- and over in-neighbours."""
        return [product(ours, values) for ours in self._ours[1:]]

    def labels(self, values: Array, *, directed: bool) -> Iterator[Array]:
        """The means one and two steps away, where a node's own value does not come back to it."""
        used, rows = range(1, len(self.ways)) if directed else [0], self._rows
        for second in used:
            means = product(self.ways[second], values)
            yield means[rows]
            if (used[0], second) not in self._returns:
                back = self.ways[second][:, rows].T.tocsr()
                for first in used:
                    returns = self._ours[first].multiply(back).sum(axis=1)
                    self._returns[first, second] = returns[:, None]
            for first in used:
                returned = self._returns[first, second] * values[rows]
                yield product(self._ours[first], means) - returned

    def structure(self) -> Array:
        return np.hstack([self._sizes[0][self._rows], *self.near(self._sizes[0])])

    def directed_structure(self) -> Array:
        own = np.hstack(self._sizes[1:])
        return np.hstack([own[self._rows], *self.apart(own)])


class SharedSteps:
    """To a far node and back, with the weights of the default projection. No pair is formed."""

    def __init__(self, shared: SharedNeighbours, nodes: int, rows: Array) -> None:
        far, members = split_keys(shared.keys)
        others = np.bincount(far)[far] - 1
        ends = members[others > 0].astype(np.int32), far[others > 0].astype(np.int32)
        shape = nodes, len(shared.shared_ids)
        self._members = sparse.csr_array((np.ones(len(ends[0]), np.float32), ends), shape=shape)
        self._rows, self.ways = rows, [self._members.copy()]
        degrees = _make_means(self.ways[0])
        others_of_far = np.maximum(self._members.sum(axis=0) - 1, 1)
        self._back: Any = self.ways[0] @ sparse.diags_array(1 / others_of_far)
        self._own = np.asarray(self.ways[0] @ (1 / others_of_far))[:, None]
        sizes = np.bincount(members, minlength=nodes), degrees, self.ways[0] @ others_of_far
        self._sizes = np.log1p(np.array(sizes, np.float32).T)

    def _without_own(self, values: Array, rows: Array | slice) -> Array:
        back, columns = self._back[rows], max(_CELLS * 8 // self._members.shape[1], 1)
        blocks = parallel.blocks(values.shape[1], columns)
        found = np.hstack([back @ (self._members.T @ values[:, block]) for block in blocks])
        return found - self._own[rows] * values[rows]

    def mean(self, values: Array) -> Array:
        return self._without_own(values, slice(None))

    def near(self, values: Array) -> list[Array]:
        return [self._without_own(values, self._rows)]

    def labels(self, values: Array, *, directed: bool) -> Iterator[Array]:
        return iter([] if directed else self.near(values))

    def structure(self) -> Array:
        return np.hstack([self._sizes[self._rows], *self.near(self._sizes)])


Links = Steps | SharedSteps


def links_of(graph: Graph, rows: Array, *, directed: bool) -> Links:
    if isinstance(graph.links, SharedNeighbours):
        return SharedSteps(graph.links, graph.nodes, rows)
    return Steps(graph.edges, graph.nodes, rows, directed=directed)


def directed_means(graph: Graph, rows: Array, values: Array) -> list[Array]:
    """Over out- and over in-neighbours. Only the rows' own edges are held beside the values."""
    edges, is_row = graph.edges, np.zeros(graph.nodes, bool)
    is_row[rows] = True
    near = is_row[low_nodes(edges.keys)] | is_row[high_nodes(edges.keys)]
    weights = None if edges.weights is None else edges.weights[near]
    ours = replace(edges, keys=edges.keys[near], weights=weights)
    return Steps(ours, graph.nodes, rows, directed=True).apart(values)


def through(far: Array, members: Array, labels: Array, nodes: Array, classes: int) -> Array:
    """For some nodes, the other members of their far nodes, counted by class."""
    ones, count = np.ones(len(far), np.int64), far.max(initial=0) + 1
    whole: Any = sparse.csr_array((ones, (members, far)), shape=(len(labels), count))
    having = whole[nodes]
    sizes = sparse.csr_array((ones, (far, labels[members])), shape=(count, classes))
    found: Array = (having @ sizes).toarray()
    found[np.arange(len(nodes)), labels[nodes]] -= having.sum(axis=1)
    return found
