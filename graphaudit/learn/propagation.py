"""Mean aggregation over a node's neighbours in one relation, as in a GNN without weights.

`values` always have a row for every node. Results have a row for each of the nodes `rows`, which
are sorted, unless a docstring says otherwise.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from graphaudit.kernels import parallel
from graphaudit.kernels.keys import BACKWARD, FORWARD, high_nodes, low_nodes, upper_matrix
from graphaudit.kernels.matrices import product, slice_rows
from graphaudit.kernels.types import Array, Sparse
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges, SharedNeighbours

_BATCH_CELLS = 1 << 22  # of a matrix product at a time, which bounds its memory
_MAX_BATCHED_SHARE = 0.25  # of the nodes; for more rows, batching the second hop saves little
_DIFFUSION_STEPS, _TELEPORT = 10, 0.1  # the usual settings of APPNP


def _adjacency_matrices(edges: Edges, nodes: int, *, directed: bool) -> list[Sparse]:
    """Return the undirected adjacency matrix and, if `directed`, those of out- and in-edges."""
    pattern = upper_matrix(edges.keys, nodes)
    indices, indptr = pattern.indices, pattern.indptr
    del pattern

    def upper(values: Array) -> Sparse:
        data = values.astype(np.float32, copy=False)
        return sparse.csr_array((data, indices, indptr), shape=(nodes, nodes))

    if edges.weights is None:
        bits = edges.keys.astype(np.uint8)
        forward, backward = bits & FORWARD != 0, bits & BACKWARD != 0
    else:
        forward, backward = (edges.weights / edges.weights.max(initial=1e-300)).T
    matrices = [(pairs := upper(forward + backward)) + pairs.T]
    del pairs
    if directed:
        matrices += [out := upper(forward) + upper(backward).T, out.T.tocsr()]
    return matrices


def _normalise_rows(matrix: Sparse) -> Array:
    """Divide each row by its sum in place, and return the sums."""
    sums: Array = matrix.sum(axis=1)
    matrix.data /= np.repeat(sums, np.diff(matrix.indptr))
    return sums


class EdgeAggregator:
    """Means over the neighbours along direct edges.

    `matrices` holds the row-normalised adjacency matrices: the undirected one and then, if
    `directed`, those of out- and in-neighbours.
    """

    def __init__(self, edges: Edges, nodes: int, rows: Array, *, directed: bool) -> None:
        self._rows, self.matrices = rows, _adjacency_matrices(edges, nodes, directed=directed)
        mean_weight = self.matrices[0].data.mean() if self.matrices[0].nnz else 1
        self._strengths = self.matrices[0].sum(axis=1) / mean_weight
        self._log_degrees = []  # for each matrix, with a second column if there are weights
        for matrix in self.matrices:
            degrees, strengths = np.diff(matrix.indptr), _normalise_rows(matrix) / mean_weight
            columns = [degrees] if edges.weights is None else [degrees, strengths]
            self._log_degrees.append(np.log1p(np.array(columns, np.float32).T))
        self._of_rows = [matrix if len(rows) == nodes else matrix[rows] for matrix in self.matrices]
        # For two matrices, the weight of the two-hop walks that lead from each row back to it.
        self._return_weights: dict[tuple[int, int], Array] = {}

    def propagate(self, values: Array) -> Array:
        """Return the mean over the undirected neighbours of every node."""
        return product(self.matrices[0], values)

    def hop_means(self, values: Array) -> list[Array]:
        """Return the means at one and at two undirected hops."""
        whole, of_rows = self.matrices[0], self._of_rows[0]
        if len(self._rows) > _MAX_BATCHED_SHARE * len(values):
            means = self.propagate(values)
            return [means if of_rows is whole else means[self._rows], product(of_rows, means)]
        first_hop = of_rows.tocsc()  # for a few rows, all nodes' means need not be held at once

        def sum_over(batches: list[slice]) -> Array:
            total = np.zeros((len(self._rows), values.shape[1]), np.float32)
            for batch in batches:
                total += first_hop[:, batch] @ (slice_rows(whole, batch) @ values)
            return total

        batches = parallel.blocks(len(values), _BATCH_CELLS // values.shape[1])
        two_hops = reduce(np.add, parallel.ordered_map(sum_over, [batches[0::2], batches[1::2]]))
        return [of_rows @ values, two_hops]

    def diffuse(self, values: Array) -> Array:
        """Return the values after personalised PageRank, scaled to a length of 1 for each row.

        The adjacency matrix gets self-loops and the symmetric normalisation of a GCN.
        """
        strengths = self._strengths[:, None].astype(np.float32)
        scale = 1 / np.sqrt(strengths + 1)
        current = start = values - values.mean(axis=0)
        for _ in range(_DIFFUSION_STEPS):
            scaled = scale * current
            step = scale * (strengths * self.propagate(scaled) + scaled)
            current = (1 - _TELEPORT) * step + _TELEPORT * start
        lengths = np.linalg.norm(current[self._rows], axis=1, keepdims=True)
        return current[self._rows] / np.where(lengths > 0, lengths, 1)

    def directed_means(self, values: Array) -> list[Array]:
        """Return the means over out-neighbours and over in-neighbours."""
        return [product(matrix, values) for matrix in self._of_rows[1:]]

    def label_means(self, values: Array, *, directed: bool) -> Iterator[Array]:
        """Yield the means at one and two hops, leaving out walks that return to their start.

        A node's own label therefore never reaches its inputs. With `directed`, there is a block for
        each sequence of out- and in-hops.
        """
        directions, rows = range(1, len(self.matrices)) if directed else [0], self._rows
        for second in directions:
            means = product(self.matrices[second], values)
            yield means[rows]
            if (directions[0], second) not in self._return_weights:
                back = self.matrices[second][:, rows].T.tocsr()
                for first in directions:
                    weights = self._of_rows[first].multiply(back).sum(axis=1)
                    self._return_weights[first, second] = weights[:, None]
            for first in directions:
                returned = self._return_weights[first, second] * values[rows]
                yield product(self._of_rows[first], means) - returned

    def degree_features(self) -> Array:
        """Return log(1 + degree) as the first column, and its means at one and two hops."""
        return np.hstack([self._log_degrees[0][self._rows], *self.hop_means(self._log_degrees[0])])

    def directed_degree_features(self) -> Array:
        """Return the log out- and in-degrees, and their means over out- and in-neighbours."""
        log_degrees = np.hstack(self._log_degrees[1:])
        return np.hstack([log_degrees[self._rows], *self.directed_means(log_degrees)])


class SharedNodeAggregator:
    """Means over the nodes that share a node of another type, such as a device.

    It has the methods of `EdgeAggregator`. One hop leads to a shared node and on to its other
    members, with the weights of the default projection. The projected edges are never formed.
    """

    def __init__(self, shared: SharedNeighbours, nodes: int, rows: Array) -> None:
        members, shared_nodes = shared.neighbours()
        is_linking = np.bincount(shared_nodes)[shared_nodes] > 1
        cells = members[is_linking].astype(np.int32), shared_nodes[is_linking].astype(np.int32)
        shape = nodes, len(shared.shared_ids)
        self._incidence = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), shape=shape)
        self._rows, self.matrices = rows, [normalised := self._incidence.copy()]
        degrees = _normalise_rows(normalised)
        other_members = np.maximum(self._incidence.sum(axis=0) - 1, 1)
        self._weights: Any = normalised @ sparse.diags_array(1 / other_members)
        self._return_weights = np.asarray(normalised @ (1 / other_members))[:, None]
        columns = np.bincount(members, minlength=nodes), degrees, normalised @ other_members
        self._log_degrees = np.log1p(np.array(columns, np.float32).T)

    def _means(self, values: Array, rows: Array | slice) -> Array:
        """Return each row's mean over the other members of its shared nodes."""
        weights = self._weights[rows]
        batch_columns = max(8 * _BATCH_CELLS // self._incidence.shape[1], 1)
        batches = parallel.blocks(values.shape[1], batch_columns)
        with_own = np.hstack(
            [weights @ (self._incidence.T @ values[:, batch]) for batch in batches]
        )
        return with_own - self._return_weights[rows] * values[rows]

    def propagate(self, values: Array) -> Array:
        return self._means(values, slice(None))

    def hop_means(self, values: Array) -> list[Array]:
        return [self._means(values, self._rows)]

    def label_means(self, values: Array, *, directed: bool) -> Iterator[Array]:
        return iter([] if directed else self.hop_means(values))

    def degree_features(self) -> Array:
        return np.hstack([self._log_degrees[self._rows], *self.hop_means(self._log_degrees)])


Aggregator = EdgeAggregator | SharedNodeAggregator


def make_aggregator(graph: Graph, rows: Array, *, directed: bool) -> Aggregator:
    """Return the aggregator that suits a graph of one relation."""
    if isinstance(graph.links, SharedNeighbours):
        return SharedNodeAggregator(graph.links, graph.nodes, rows)
    return EdgeAggregator(graph.edges, graph.nodes, rows, directed=directed)


def directed_means(graph: Graph, rows: Array, values: Array) -> list[Array]:
    """Return the means over out- and in-neighbours, holding only the edges that touch `rows`."""
    edges, is_row = graph.edges, np.zeros(graph.nodes, bool)
    is_row[rows] = True
    is_incident = is_row[low_nodes(edges.keys)] | is_row[high_nodes(edges.keys)]
    weights = None if edges.weights is None else edges.weights[is_incident]
    incident = replace(edges, keys=edges.keys[is_incident], weights=weights)
    return EdgeAggregator(incident, graph.nodes, rows, directed=True).directed_means(values)


def neighbour_class_counts(graph: Graph, nodes: Array) -> Array:
    """Count some distinct nodes' neighbours in one relation, with a column for each class.

    The last column counts unlabelled neighbours. A neighbour counts once for each shared node.
    """
    width = max(len(graph.classes), 1) + 1
    columns = graph.labels.astype(np.int64) % width  # UNLABELLED is -1
    if isinstance(graph.links, SharedNeighbours):
        members, shared_nodes = graph.links.neighbours()
        ones, size = np.ones(len(members), np.int64), len(graph.links.shared_ids)
        incidence: Any = sparse.csr_array((ones, (members, shared_nodes)), (graph.nodes, size))
        by_class = sparse.csr_array((ones, (shared_nodes, columns[members])), (size, width))
        counts: Array = (incidence[nodes] @ by_class).toarray()
        counts[np.arange(len(nodes)), columns[nodes]] -= incidence[nodes].sum(axis=1)
        return counts
    counts, rows = np.zeros((len(nodes), width), np.int64), np.full(graph.nodes, -1)
    rows[nodes] = np.arange(len(nodes))
    for block in parallel.blocks(len(graph.edges)):
        sources, neighbours = graph.edges.neighbours(block)
        is_wanted = rows[sources] >= 0
        np.add.at(counts, (rows[sources[is_wanted]], columns[neighbours[is_wanted]]), 1)
    return counts
