"""The base models of `signal` that use the named aggregates of the package `aggregates`.

The columns are screened separately for each relation and group of inputs, so that one which only
repeats another still shows what it gives alone. Each such part gets an additive model, which is
nearly free. Only the columns that pass go on to boosted trees, so a useless graph costs no trees.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from graphaudit.aggregates.columns import AggregateTable, Column
from graphaudit.kernels.types import Array
from graphaudit.learn import screening
from graphaudit.learn.estimators import KnownTargets
from graphaudit.learn.split_models import SplitModels

_MAX_TREE_COLUMNS = 32  # aggregates, besides the own features; the trees' cost grows with them

Fitted = tuple[list[Column], list[Array]]  # the columns used, and held-out predictions


class AggregateModels:
    """Screens the aggregates of one split, and fits models to those that pass.

    `residuals` are what own features leave of the targets.
    """

    def __init__(
        self, models: SplitModels, tables: Sequence[AggregateTable], residuals: KnownTargets
    ) -> None:
        self._models, self._residuals = models, residuals
        self._values: dict[int, Array] = {}  # by position in `passed`
        self.passed: list[Column] = []
        self.additive: list[Fitted] = []
        for table in tables:
            for part in _parts(table.columns):
                candidates = table.values[:, part][models.block_rows]
                selection = screening.select_columns(candidates, residuals)
                if columns := [table.columns[part[index]] for index in selection.columns]:
                    self.additive.append((columns, [np.sum(selection.terms, axis=0)]))
                    self._values |= enumerate(candidates.T[selection.columns], len(self.passed))
                    self.passed += columns
        # Of equally good columns the first is selected, so those without direction go first.
        self._undirected = [i for i, column in enumerate(self.passed) if not column.direction]
        self._order = self._undirected + [
            i for i, column in enumerate(self.passed) if column.direction
        ]
        self._joint = screening.select_columns(self._stack(self._order), residuals)

    def tree_inputs(self) -> list[tuple[list[Column], Array]]:
        """Return the columns for trees without direction and, if it adds any, for trees with it."""
        best = [self._order[index] for index in self._joint.columns]
        undirected = screening.select_columns(self._stack(self._undirected), self._residuals)
        rankings = [[*(self._undirected[index] for index in undirected.columns), *self._undirected]]
        if any(self.passed[index].direction for index in best):
            rankings.append([*best, *self._order])
        chosen = (list(dict.fromkeys(ranking))[:_MAX_TREE_COLUMNS] for ranking in rankings)
        return [([self.passed[i] for i in kept], self._stack(kept)) for kept in chosen if kept]

    def column_gains(self, baseline_errors: Array) -> dict[Column, float]:
        """Return the share of the baseline's squared validation error that each column removes."""
        gains = screening.validation_gains(self._joint, baseline_errors)
        return {self.passed[self._order[index]]: gain for index, gain in gains.items()}

    def _stack(self, indices: list[int]) -> Array:
        empty = np.empty((len(self._models.nodes), 0), np.float32)
        return np.column_stack([empty, *(self._values[index] for index in indices)])


def _parts(columns: Sequence[Column]) -> list[list[int]]:
    """Group the columns' positions by relation, by group and by whether they have a direction."""
    parts = defaultdict(list)
    for index, column in enumerate(columns):
        parts[column.relation, column.group, column.direction is None].append(index)
    return list(parts.values())
