"""What `signal`'s models see of some nodes: blocks of columns from features, labels and links."""

from collections.abc import Iterator
from functools import reduce
from itertools import product

import numpy as np
from scipy import sparse

from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array, Matrix, Sparse
from graphaudit.learn.scaling import NARROW
from graphaudit.model.graph import Graph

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


class Steps:
    """The mean over a node's neighbours in each direction, taken for some `rows` only."""

    def __init__(self, graph: Graph, rows: Array, *, directed: bool) -> None:
        source, target, weights = graph.edges.arcs()
        ones = (
            np.ones(len(source), np.float32)
            if weights is None
            else weights / weights.max(initial=0)
        )
        ends = source.astype(np.int32), target.astype(np.int32)
        out = sparse.csr_array(
            (ones.astype(np.float32, copy=False), ends), shape=(graph.nodes,) * 2
        )
        back = out.T.tocsr()
        both = out.maximum(back) if weights is None else out + back
        links = [both, *([out, back] if directed else [])]
        self.rows = rows
        self.sizes = [np.log1p(np.diff(one.indptr), dtype=np.float32) for one in links]
        totals: list[Array] = [one.sum(axis=1) for one in links]
        self.strengths = (
            [] if weights is None else [np.log1p(total / ones.mean()) for total in totals]
        )
        for one, total in zip(links, totals, strict=True):
            one.data /= np.repeat(np.where(total > 0, total, 1), np.diff(one.indptr))
        self.both, *self.directions = links

    def near(self, step: Sparse, values: Array) -> Array:
        return step[self.rows] @ values

    def two_steps(self, values: Array) -> list[Array]:
        """The means one and two undirected steps away."""
        ours = self.both[self.rows]
        through = ours.tocsc()

        def part(block: slice) -> Array:
            return through[:, block] @ (self.both[block] @ values)

        blocks = parallel.blocks(len(values), _CELLS // values.shape[1])
        return [ours @ values, reduce(np.add, parallel.ordered_map(part, blocks))]

    def without_returns(self, values: Array, steps: list[Sparse]) -> Iterator[Array]:
        """The means one and two steps away, where a node's own value does not come back to it."""
        firsts = [step @ values for step in steps]
        yield from (first[self.rows] for first in firsts)
        for step, (second, first) in product(steps, zip(steps, firsts, strict=True)):
            ours = step[self.rows]
            returns = ours.multiply(second[:, self.rows].T).sum(axis=1)
            yield ours @ first - returns[:, None] * values[self.rows]

    def structure(self) -> Array:
        own = np.column_stack([self.sizes[0], *self.strengths[:1]])
        return np.hstack([own[self.rows], *self.two_steps(own)])

    def directed_structure(self) -> Array:
        own = np.column_stack([*self.sizes[1:], *self.strengths[1:]])
        return np.hstack([own[self.rows], *(self.near(step, own) for step in self.directions)])
