"""Published scores of operators of three and four hops, a few classes at a time."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from graphaudit import progress
from graphaudit.engines.memory.adjacency import Adjacency
from graphaudit.engines.memory.walks import loop_weights, row_shares
from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array, Sparse
from graphaudit.model.summaries import RowShares

_COLUMNS = 16


def long_walks(
    adjacency: Adjacency, operators: Mapping[str, tuple[str, ...]]
) -> dict[str, RowShares]:
    """Memory is linear in the graph; time grows with edges times classes.

    The diagonal, which only the chance level needs, is estimated from seeded random signs.
    """
    matrices = {factor: _matrix(adjacency, factor) for factor in ("U", "A", "At")}
    labelled, labels = adjacency.labelled, adjacency.labels[: adjacency.labelled]
    suffixes = {factors[at:] for factors in operators.values() for at in range(len(factors))}

    def products(dense: Array, suffix: tuple[str, ...] = ()) -> Iterator[tuple[str, Array]]:
        """Operators that end alike share their work."""
        if "".join(suffix) in operators:
            yield "".join(suffix), dense[:labelled]
        for factor, matrix in matrices.items():
            if (factor, *suffix) in suffixes:
                yield from products(matrix @ dense, (factor, *suffix))

    same, total, own = ({name: np.zeros(labelled) for name in operators} for _ in range(3))

    def add_classes(classes: slice) -> None:
        rows = slice(*labels.searchsorted([classes.start, classes.stop]))
        at = np.arange(rows.start, rows.stop), labels[rows] - classes.start
        one_hot = np.zeros((adjacency.nodes, classes.stop - classes.start))
        one_hot[at] = 1
        for name, product in products(one_hot):
            same[name][rows] = product[at]

    blocks = parallel.blocks(adjacency.classes, _COLUMNS)
    with progress.task("Following long walks", len(blocks) + 1) as advance:
        for _ in parallel.ordered_map(add_classes, blocks):
            advance(1)
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (adjacency.nodes, _COLUMNS + 1))
        signs[:, 0] = 1  # a column of ones gives the rows' totals in the same product
        signs[labelled:] = 0
        for name, product in products(signs):
            total[name] = product[:, 0].copy()
            own[name] = np.einsum("ij,ij->i", product[:, 1:], signs[:labelled, 1:]) / _COLUMNS

    def sums(name: str, block: slice) -> tuple[Array, Array, Array]:
        return same[name][block], total[name][block], own[name][block]

    return {name: row_shares(partial(sums, name), labelled) for name in operators}


def _matrix(adjacency: Adjacency, factor: str) -> Sparse:
    from scipy import sparse

    entries = np.concatenate([[], *adjacency.map(lambda stars: stars.weight(factor))])
    pattern = adjacency.simple
    matrix = sparse.csr_array((entries, pattern.indices, pattern.indptr), pattern.shape)
    return (matrix + sparse.diags_array(loop_weights(adjacency, factor), dtype=float)).tocsr()
