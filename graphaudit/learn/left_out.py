"""Ridge regression that predicts each row as if it had been fitted on all the others."""

from collections.abc import Callable, Iterator

import numpy as np

from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array

_PENALTIES = (0.003, 0.03, 0.3, 3.0)  # in a column's sum of squares
_MOST_TRIED = 20_000  # rows on which the penalty is chosen
_CELLS = 1 << 21


class LeftOut:
    """Its columns are centred blocks side by side. They are shared, so are never joined whole."""

    def __init__(self, blocks: list[Array], targets: Array) -> None:
        self._blocks, self._count = blocks, len(targets)
        self._cuts = np.cumsum([block.shape[1] for block in blocks])
        gram = sum(self._by_rows(lambda rows: (rows.T @ rows).astype(np.float64)))
        values, axes = np.linalg.eigh(gram)  # along the main axes, ridge only shrinks
        self._axes, unit = axes.astype(np.float32), max(values.mean(), 1e-6)
        some, centred = slice(None, None, self._count // _MOST_TRIED + 1), _centred(targets)
        turned, given = self._joined(some) @ self._axes, self._along_axes(centred)

        def error(shrink: Array) -> float:
            left = centred[some] - turned @ (shrink[:, None] * given)
            return float(np.square(left / (1 - self._pull(turned, shrink))).sum())

        shrinks = [(1 / (values.clip(0) + p * unit)).astype(np.float32) for p in _PENALTIES]
        self._shrink = shrink = min(shrinks, key=error)
        if len(turned) == self._count:
            self._pulls = self._pull(turned, shrink)
        else:
            pulls = self._by_rows(lambda rows: self._pull(rows @ self._axes, shrink))
            self._pulls = np.vstack(list(pulls))

    def predict(self, targets: Array) -> Array:
        centred = _centred(targets)
        weights = self._axes @ (self._shrink[:, None] * self._along_axes(centred))
        pieces = zip(self._blocks, np.split(weights, self._cuts[:-1]), strict=True)
        fitted = sum(parallel.ordered_map(lambda piece: piece[0] @ piece[1], pieces))
        return targets - (centred - fitted) / (1 - self._pulls)

    def _joined(self, rows: slice) -> Array:
        return np.hstack([block[rows] for block in self._blocks])

    def _by_rows(self, work: Callable[[Array], Array]) -> Iterator[Array]:
        blocks = parallel.blocks(self._count, _CELLS // self._cuts[-1] + 1)
        return parallel.ordered_map(lambda rows: work(self._joined(rows)), blocks)

    def _along_axes(self, centred: Array) -> Array:
        given = parallel.ordered_map(lambda block: block.T @ centred, self._blocks)
        return self._axes.T @ np.vstack(list(given))

    def _pull(self, turned: Array, shrink: Array) -> Array:
        """The weight of each row's own target in its fitted value."""
        return (np.square(turned) @ shrink + 1 / self._count).clip(max=0.999)[:, None]


def _centred(targets: Array) -> Array:
    return targets - targets.mean(axis=0)
