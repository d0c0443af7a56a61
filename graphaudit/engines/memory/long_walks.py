"""Published scores of operators of three and four hops, a few classes at a time."""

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
from graphaudit.kernels.matrices import product, rows_of
from graphaudit.kernels.types import Array, Sparse
from graphaudit.model.summaries import RowShares

_COLUMNS = 16
_MOST_PROBES, _SIGNS = 16, 1 << 18  # the error of a mean over nodes falls with all the signs drawn


def long_walks(
    adjacency: Adjacency, operators: Mapping[str, tuple[str, ...]]
) -> dict[str, RowShares]:
    """Memory is linear in the graph; time grows with edges times classes.

    The diagonal, which only the chance level needs, is estimated from random signs.
    """
    made = parallel.ordered_map(partial(_matrix, adjacency, adjacency.simple), TRANSPOSE)
    matrices = dict(zip(TRANSPOSE, made, strict=True))
    labelled, labels = adjacency.labelled, adjacency.labels[: adjacency.labelled]
    suffixes = {factors[at:] for factors in operators.values() for at in range(1, len(factors))}

    def applied(dense: Array, rows: slice) -> Iterator[tuple[str, Array]]:
        """Some rows of each. Operators that end alike share their work."""
        last_steps = {factor: rows_of(matrix, rows) for factor, matrix in matrices.items()}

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
    rounds = math.ceil(adjacency.classes / _COLUMNS) or 1
    with progress.task("Following long walks", rounds + 1) as advance:
        for classes in parallel.blocks(adjacency.classes, math.ceil(adjacency.classes / rounds)):
            rows = slice(*labels.searchsorted([classes.start, classes.stop]))
            at = np.arange(rows.stop - rows.start), labels[rows] - classes.start
            one_hot = np.zeros((adjacency.nodes, classes.stop - classes.start))
            one_hot[rows][at] = 1
            for name, found in applied(one_hot, rows):
                same[name][rows] = found[at]
            advance(1)
        probes = min(_SIGNS // max(labelled, 1) + 1, _MOST_PROBES)
        signs = _random_signs(adjacency, probes + 1)
        signs[:, 0] = 1  # a column of ones gives the rows' totals in the same product
        signs[labelled:] = 0
        shares = {}
        for name, found in applied(signs, slice(0, labelled)):
            own = np.einsum("ij,ij->i", found[:, 1:], signs[:labelled, 1:]) / probes
            sums = same[name], found[:, 0], own
            shares[name] = row_shares(partial(_parts, sums), labelled)
    return shares


def _random_signs(adjacency: Adjacency, columns: int) -> Array:
    """The bits of each node's hashed id as signs, so that the order of the rows has no effect."""
    hashes = scramble(text_hashes(adjacency.graph.ids))[adjacency.order]
    return np.where(bits.unpacked(hashes[:, None], columns), 1.0, -1.0)


def _parts(sums: tuple[Array, Array, Array], block: slice) -> tuple[Array, Array, Array]:
    return sums[0][block], sums[1][block], sums[2][block]


def _matrix(adjacency: Adjacency, pattern: Sparse, factor: str) -> Sparse:
    entries = np.concatenate([[], *adjacency.map(lambda stars: stars.weight(factor))])
    matrix = sparse.csr_array((entries, pattern.indices, pattern.indptr), pattern.shape)
    return (matrix + sparse.diags_array(loop_weights(adjacency, factor), dtype=float)).tocsr()
