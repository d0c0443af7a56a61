"""What `signal`'s models see of some nodes: blocks of columns from features, labels and links."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np
from scipy import sparse

from graphaudit.kernels import parallel
from graphaudit.kernels.keys import BACKWARD, FORWARD, first_keys, high_nodes, low_nodes
from graphaudit.kernels.types import Array, Matrix, Sparse
from graphaudit.learn.scaling import NARROW
from graphaudit.model.graph import Edges, Graph

_COMPONENTS = 96
_COMPONENT_ROWS = 10_000
_CELLS = 1 << 22  # of a product at a time, which bounds its memory


def components(features: Matrix, seen: Array, random: np.random.Generator) -> Array:
    """Wide features along their main directions, found by subspace iteration."""
    if features.shape[1] <= NARROW:
        return np.asarray(features)
    rows = features[seen[:_COMPONENT_ROWS]]
    basis = random.standard_normal((features.shape[1], _COMPONENTS), np.float32)
    for _ in range(3):
        along = rows @ basis
        along = (along - along.mean(axis=0)).astype(np.float64)
        basis = rows.T @ _orthonormal(along).astype(np.float32)
    return features @ _orthonormal(basis.astype(np.float64)).astype(np.float32)


def _orthonormal(columns: Array) -> Array:
    values, vectors = np.linalg.eigh(columns.T @ columns)
    kept = values > 1e-10 * values[-1]
    return columns @ (vectors * kept / np.sqrt(np.where(kept, values, 1)))


def shared_neighbours(rows: Sparse, training: int) -> Sparse:
    """Who the neighbours are, as columns: those that both a training row and a later one have."""
    cut = rows.indptr[training]
    found = rows[:, np.intersect1d(rows.indices[:cut], rows.indices[cut:])]
    found.data = np.sqrt(found.data)  # a row of means then has length 1
    return found


def _links(edges: Edges, nodes: int, *, directed: bool) -> list[Sparse]:
    """Each node's neighbours; if `directed`, also its out- and its in-neighbours."""
    starts = edges.keys.searchsorted(first_keys(np.arange(nodes + 1))).astype(np.int32)
    high = high_nodes(edges.keys).astype(np.int32)

    def upper(values: Array) -> Sparse:
        data = values.astype(np.float32, copy=False)
        return sparse.csr_array((data, high, starts), shape=(nodes,) * 2)

    if edges.weights is None:
        bits = edges.keys.astype(np.uint8)
        forward, backward = bits & FORWARD != 0, bits & BACKWARD != 0
    else:
        forward, backward = (edges.weights / edges.weights.max(initial=0)).T
    links = [(pairs := upper(forward + backward)) + pairs.T]
    del pairs
    if directed:
        links += [out := upper(forward) + upper(backward).T, out.T.tocsr()]
    return links


class Steps:
    """The mean over a node's neighbours in each direction, taken for some `rows` only."""

    def __init__(self, edges: Edges, nodes: int, rows: Array, *, directed: bool) -> None:
        links, weights = _links(edges, nodes, directed=directed), edges.weights
        self.rows = rows
        self.sizes = [np.log1p(np.diff(one.indptr), dtype=np.float32) for one in links]
        totals: list[Array] = [one.sum(axis=1) for one in links]
        self.strengths = (
            [] if weights is None else [np.log1p(total / links[0].data.mean()) for total in totals]
        )
        for one, total in zip(links, totals, strict=True):
            one.data /= np.repeat(total, np.diff(one.indptr))
        self.both, *self.directions = links
        self._returns: dict[tuple[int, int], Array] = {}

    def mean(self, values: Array) -> Array:
        """For every node."""
        return self.both @ values

    def near(self, step: Sparse, values: Array) -> Array:
        return step[self.rows] @ values

    def two_steps(self, values: Array) -> list[Array]:
        """The means one and two undirected steps away."""
        ours = self.both[self.rows]
        through = ours.tocsc()

        def part(blocks: list[slice]) -> Array:
            found = np.zeros((len(self.rows), values.shape[1]), np.float32)
            for block in blocks:
                found += through[:, block] @ (self.both[block] @ values)
            return found

        blocks = parallel.blocks(len(values), _CELLS // values.shape[1])
        far = reduce(np.add, parallel.ordered_map(part, [blocks[0::2], blocks[1::2]]))
        return [ours @ values, far]

    def without_returns(self, values: Array, steps: list[Sparse]) -> Iterator[Array]:
        """The means one and two steps away, where a node's own value does not come back to it."""
        for second in steps:
            means = second @ values
            yield means[self.rows]
            for first in steps:
                ours, pair = first[self.rows], (id(first), id(second))
                if pair not in self._returns:
                    self._returns[pair] = ours.multiply(second[:, self.rows].T).sum(axis=1)
                yield ours @ means - self._returns[pair][:, None] * values[self.rows]

    def structure(self) -> Array:
        own = np.column_stack([self.sizes[0], *self.strengths[:1]])
        return np.hstack([own[self.rows], *self.two_steps(own)])

    def directed_structure(self) -> Array:
        own = np.column_stack([*self.sizes[1:], *self.strengths[1:]])
        return np.hstack([own[self.rows], *(self.near(step, own) for step in self.directions)])


def directed_means(graph: Graph, rows: Array, values: Array) -> list[Array]:
    """Over out- and over in-neighbours. Only the rows' own edges are held beside the values."""
    edges, is_row = graph.edges, np.zeros(graph.nodes, bool)
    is_row[rows] = True
    near = is_row[low_nodes(edges.keys)] | is_row[high_nodes(edges.keys)]
    weights = None if edges.weights is None else edges.weights[near]
    steps = Steps(
        replace(edges, keys=edges.keys[near], weights=weights), graph.nodes, rows, directed=True
    )
    return [steps.near(step, values) for step in steps.directions]
