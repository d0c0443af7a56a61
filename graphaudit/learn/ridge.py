"""Ridge regression on centred columns, for several penalties at once.

`ridge_predictions` predicts held-out rows, and `LeaveOneOutRidge` predicts the training rows
themselves. Only the second needs an eigendecomposition, which costs about twice as much as solving
the normal equations for each penalty.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array

_LEAVE_ONE_OUT_PENALTIES = (0.003, 0.03, 0.3, 3.0)  # relative to a column's mean sum of squares
_MAX_TUNING_ROWS = 20_000  # the penalty is chosen on a sample of at most this many rows
_BLOCK_CELLS = 1 << 21  # bounds the memory of the rows that one thread joins
_MAX_LEVERAGE = 0.999  # leave-one-out residuals are divided by one minus the leverage


def ridge_predictions(
    train: Array, targets: Array, held_out: Array, penalties: Sequence[float]
) -> list[Array]:
    """Fit on the training rows, and return the predictions for `held_out` under each penalty.

    A penalty is relative to a column's mean sum of squares. With more columns than rows, the
    smaller dual problem is solved.
    """
    is_wide = train.shape[1] > len(train)
    gram = (train @ train.T if is_wide else train.T @ train).astype(np.float64)
    right_side = targets if is_wide else train.T @ targets
    unit_penalty = np.eye(len(gram)) * max(np.trace(gram) / train.shape[1], 1e-9)
    solutions = [
        np.linalg.solve(gram + penalty * unit_penalty, right_side) for penalty in penalties
    ]
    weights = np.hstack(solutions, dtype=np.float32)
    predictions = held_out @ (train.T @ weights if is_wide else weights)
    return np.hsplit(predictions, len(penalties))


class LeaveOneOutRidge:
    """Ridge regression that predicts each row as if it had been fitted on all the other rows.

    As in scikit-learn's `RidgeCV`, the penalty with the least leave-one-out error on `targets` is
    chosen. The design matrix is `blocks` side by side. Several models share the blocks, so they
    are joined only a few rows at a time.
    """

    def __init__(self, blocks: list[Array], targets: Array) -> None:
        self._blocks, self._row_count = blocks, len(targets)
        self._block_ends = np.cumsum([block.shape[1] for block in blocks])
        gram = sum(self._map_rows(lambda rows: (rows.T @ rows).astype(np.float64)))
        # Along the principal axes, ridge regression only rescales each coefficient.
        eigenvalues, axes = np.linalg.eigh(gram)
        self._axes, unit_penalty = axes.astype(np.float32), max(eigenvalues.mean(), 1e-6)
        sample = slice(None, None, self._row_count // _MAX_TUNING_ROWS + 1)
        centred = _centred(targets)
        rotated, moments = self._rows(sample) @ self._axes, self._rotated_moments(centred)

        def leave_one_out_error(shrinkage: Array) -> float:
            residuals = centred[sample] - rotated @ (shrinkage[:, None] * moments)
            return float(np.square(residuals / (1 - self._leverage(rotated, shrinkage))).sum())

        candidates = [
            (1 / (eigenvalues.clip(0) + penalty * unit_penalty)).astype(np.float32)
            for penalty in _LEAVE_ONE_OUT_PENALTIES
        ]
        self._shrinkage = shrinkage = min(candidates, key=leave_one_out_error)
        if len(rotated) == self._row_count:
            self._leverages = self._leverage(rotated, shrinkage)
        else:
            leverages = self._map_rows(lambda rows: self._leverage(rows @ self._axes, shrinkage))
            self._leverages = np.vstack(list(leverages))

    def predict(self, targets: Array) -> Array:
        """Fit these targets under the chosen penalty, and return leave-one-out predictions."""
        centred = _centred(targets)
        weights = self._axes @ (self._shrinkage[:, None] * self._rotated_moments(centred))
        pairs = zip(self._blocks, np.split(weights, self._block_ends[:-1]), strict=True)
        fitted = sum(parallel.ordered_map(lambda pair: pair[0] @ pair[1], pairs))
        return targets - (centred - fitted) / (1 - self._leverages)

    def _rows(self, rows: slice) -> Array:
        return np.hstack([block[rows] for block in self._blocks])

    def _map_rows(self, work: Callable[[Array], Array]) -> Iterator[Array]:
        """Apply `work` to consecutive rows of the design matrix, in threads."""
        slices = parallel.blocks(self._row_count, _BLOCK_CELLS // self._block_ends[-1] + 1)
        return parallel.ordered_map(lambda rows: work(self._rows(rows)), slices)

    def _rotated_moments(self, centred: Array) -> Array:
        """Return X'y in the basis of the principal axes."""
        moments = parallel.ordered_map(lambda block: block.T @ centred, self._blocks)
        return self._axes.T @ np.vstack(list(moments))

    def _leverage(self, rotated: Array, shrinkage: Array) -> Array:
        """Return the weight of each row's own target in its fitted value, intercept included."""
        leverage = np.square(rotated) @ shrinkage + 1 / self._row_count
        return leverage.clip(max=_MAX_LEVERAGE)[:, None]


def _centred(targets: Array) -> Array:
    return targets - targets.mean(axis=0)
