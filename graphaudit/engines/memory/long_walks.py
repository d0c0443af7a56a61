"""Homophily of the three- and four-hop operators in their published form (see `walks`)."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from scipy import sparse

from graphaudit import progress
from graphaudit.engines.memory.adjacency import Adjacency
from graphaudit.engines.memory.walks import TRANSPOSE, loop_weights, row_shares
from graphaudit.kernels import bits, parallel
from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.matrices import product, slice_rows
from graphaudit.kernels.types import Array, Sparse
from graphaudit.model.summaries import RowShares

_CLASSES_AT_ONCE = 16  # this bounds the memory of the dense products
# The error of a mean over nodes falls with the number of random signs in all the probe vectors, so
# a large graph needs few vectors.
_MOST_PROBES, _RANDOM_SIGNS = 16, 1 << 18


def long_walks(
    adjacency: Adjacency, operators: Mapping[str, tuple[str, ...]]
) -> dict[str, RowShares]:
    """Return each operator's row shares, from its products with one-hot labels.

    Memory is linear in the graph, and time grows with edges times classes. The diagonal, which only
    the chance level needs, is estimated from random signs (Hutchinson's estimator).
    """
    factor_matrices = parallel.ordered_map(
        partial(_factor_matrix, adjacency, adjacency.simple), TRANSPOSE
    )
    matrices = dict(zip(TRANSPOSE, factor_matrices, strict=True))
    labelled, labels = adjacency.labelled, adjacency.labels[: adjacency.labelled]
    suffixes = {
        factors[start:] for factors in operators.values() for start in range(1, len(factors))
    }

    def apply_operators(dense: Array, rows: slice) -> Iterator[tuple[str, Array]]:
        """Yield each operator's name, and some rows of its product with a dense matrix.

        Operators that end in the same factors share those products.
        """
        last_steps = {factor: slice_rows(matrix, rows) for factor, matrix in matrices.items()}

        def onward(values: Array, suffix: tuple[str, ...]) -> Iterator[tuple[str, Array]]:
            if "".join(suffix) in operators:
                yield "".join(suffix), values[rows]
            for factor, matrix in matrices.items():
                if (longer := (factor, *suffix)) in suffixes:
                    yield from onward(product(matrix, values), longer)
                elif "".join(longer) in operators:
                    yield "".join(longer), product(last_steps[factor], values)

        return onward(dense, ())

    same = {name: np.zeros(labelled) for name in operators}
    rounds = math.ceil(adjacency.classes / _CLASSES_AT_ONCE) or 1
    with progress.task("Following long walks", rounds + 1) as advance:
        for classes in parallel.blocks(adjacency.classes, math.ceil(adjacency.classes / rounds)):
            rows = slice(*labels.searchsorted([classes.start, classes.stop]))
            own_class = np.arange(rows.stop - rows.start), labels[rows] - classes.start
            one_hot = np.zeros((adjacency.nodes, classes.stop - classes.start))
            one_hot[rows][own_class] = 1
            for name, result in apply_operators(one_hot, rows):
                same[name][rows] = result[own_class]
            advance(1)
        probes = min(_RANDOM_SIGNS // max(labelled, 1) + 1, _MOST_PROBES)
        signs = _random_signs(adjacency, probes + 1)
        signs[:, 0] = 1  # a column of ones gives the rows' totals in the same product
        signs[labelled:] = 0
        shares = {}
        for name, result in apply_operators(signs, slice(0, labelled)):
            diagonal = np.einsum("ij,ij->i", result[:, 1:], signs[:labelled, 1:]) / probes
            sums = same[name], result[:, 0], diagonal
            shares[name] = row_shares(partial(_slice_sums, sums), labelled)
    return shares


def _random_signs(adjacency: Adjacency, columns: int) -> Array:
    """Return the bits of each node's hashed id as signs, so that row order has no effect."""
    hashes = scramble(text_hashes(adjacency.graph.ids))[adjacency.order]
    return np.where(bits.unpacked(hashes[:, None], columns), 1.0, -1.0)


def _slice_sums(sums: tuple[Array, Array, Array], block: slice) -> tuple[Array, Array, Array]:
    return sums[0][block], sums[1][block], sums[2][block]


def _factor_matrix(adjacency: Adjacency, pattern: Sparse, factor: str) -> Sparse:
    """Return a factor's sparse matrix, with self-loops, given the undirected sparsity pattern."""
    entries = np.concatenate([[], *adjacency.map(lambda stars: stars.weight(factor))])
    matrix = sparse.csr_array((entries, pattern.indices, pattern.indptr), pattern.shape)
    return (matrix + sparse.diags_array(loop_weights(adjacency, factor), dtype=float)).tocsr()
