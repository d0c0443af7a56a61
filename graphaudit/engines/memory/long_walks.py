"""Published scores of operators of three and four hops, a few classes at a time."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from scipy import sparse

from graphaudit import progress
from graphaudit.engines.memory.adjacency import Adjacency
from graphaudit.engines.memory.walks import TRANSPOSE, loop_weights, row_shares
from graphaudit.kernels import parallel
from graphaudit.kernels.products import rows_of
from graphaudit.kernels.types import Array, Sparse
from graphaudit.model.summaries import RowShares

_COLUMNS = 8  # a row of them is one cache line
_MOST_PROBES, _SIGNS = 16, 1 << 18  # the error of a mean over nodes falls with all the signs drawn


def long_walks(
    adjacency: Adjacency, operators: Mapping[str, tuple[str, ...]]
) -> dict[str, RowShares]:
    """Memory is linear in the graph; time grows with edges times classes.

    The diagonal, which only the chance level needs, is estimated from seeded random signs.
    """
    made = parallel.ordered_map(partial(_matrix, adjacency, adjacency.simple), TRANSPOSE)
    matrices = dict(zip(TRANSPOSE, made, strict=True))
    labelled, labels = adjacency.labelled, adjacency.labels[: adjacency.labelled]
    suffixes = {factors[at:] for factors in operators.values() for at in range(1, len(factors))}

    def products(dense: Array, rows: slice) -> Iterator[tuple[str, Array]]:
        """Some rows of each. Operators that end alike share their work."""
        last_steps = {factor: rows_of(matrix, rows) for factor, matrix in matrices.items()}

        def onward(product: Array, suffix: tuple[str, ...]) -> Iterator[tuple[str, Array]]:
            if "".join(suffix) in operators:
                yield "".join(suffix), product[rows]
            for factor, matrix in matrices.items():
                if (longer := (factor, *suffix)) in suffixes:
                    yield from onward(matrix @ product, longer)
                elif "".join(longer) in operators:
                    yield "".join(longer), last_steps[factor] @ product

        return onward(dense, ())

    same, total, own = ({name: np.zeros(labelled) for name in operators} for _ in range(3))

    def add_classes(classes: slice) -> None:
        rows = slice(*labels.searchsorted([classes.start, classes.stop]))
        at = np.arange(rows.stop - rows.start), labels[rows] - classes.start
        one_hot = np.zeros((adjacency.nodes, classes.stop - classes.start))
        one_hot[rows][at] = 1
        for name, product in products(one_hot, rows):
            same[name][rows] = product[at]

    def add_totals() -> None:
        probes = min(_SIGNS // max(labelled, 1) + 1, _MOST_PROBES)
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (adjacency.nodes, probes + 1))
        signs[:, 0] = 1  # a column of ones gives the rows' totals in the same product
        signs[labelled:] = 0
        for name, product in products(signs, slice(labelled)):
            total[name][:] = product[:, 0]
            own[name][:] = np.einsum("ij,ij->i", product[:, 1:], signs[:labelled, 1:]) / probes

    rounds = math.ceil(adjacency.classes / _COLUMNS) or 1
    blocks = parallel.blocks(adjacency.classes, math.ceil(adjacency.classes / rounds))
    jobs = [partial(add_totals), *(partial(add_classes, classes) for classes in blocks)]
    with progress.task("Following long walks", len(jobs)) as advance:
        for _ in parallel.ordered_map(lambda job: job(), jobs):
            advance(1)

    def sums(name: str, block: slice) -> tuple[Array, Array, Array]:
        return same[name][block], total[name][block], own[name][block]

    return {name: row_shares(partial(sums, name), labelled) for name in operators}


def _matrix(adjacency: Adjacency, pattern: Sparse, factor: str) -> Sparse:
    entries = np.concatenate([[], *adjacency.map(lambda stars: stars.weight(factor))])
    matrix = sparse.csr_array((entries, pattern.indices, pattern.indptr), pattern.shape)
    return (matrix + sparse.diags_array(loop_weights(adjacency, factor), dtype=float)).tocsr()
