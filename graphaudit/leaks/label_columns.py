"""A target of any type as columns of numbers, which can be summed over neighbours."""

import numpy as np

from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Classification, MultiLabel, numeric_values

_MAX_CLASSES = 64  # only the largest classes get a column, which bounds the time


class LabelColumns:
    """An indicator for each class or label, followed by the target's number if it has one.

    `sample` decides which classes are the largest.
    """

    def __init__(self, graph: Graph, sample: Array) -> None:
        self.target = target = graph.target
        self.labelled = target.labelled
        if isinstance(target, MultiLabel):
            sizes = target.truth(sample).sum(axis=0, dtype=np.int64)
        else:
            sizes = np.bincount(target.labels[sample], minlength=target.width)[: len(target.names)]
        self.classes = np.argsort(-sizes, kind="stable")[:_MAX_CLASSES]
        self._numbers = _numbers(graph)
        self.width = len(self.classes) + (self._numbers is not None)
        name = graph.origin.columns.get("label", "label")
        self.names = [f"{name} = {target.names[index]}" for index in self.classes]
        self.names += [name] * (self._numbers is not None)

    def of(self, nodes: Array) -> Array:
        """Return the row of each of these labelled nodes."""
        return self.sums(np.arange(len(nodes)), nodes, np.ones(len(nodes)), len(nodes))

    def sums(self, groups: Array, nodes: Array, weights: Array, group_count: int) -> Array:
        """Return the weighted sum of each group's rows. Every node must be labelled."""
        target, count = self.target, len(self.classes)
        sums = np.zeros((group_count, self.width))
        if isinstance(target, MultiLabel):
            indicators = target.truth(nodes)
            for column, label in enumerate(self.classes):
                sums[:, column] = np.bincount(groups, weights * indicators[:, label], group_count)
        elif isinstance(target, Classification):
            columns = np.full(len(target.names), count)  # one further column takes the small ones
            columns[self.classes] = np.arange(count)
            cells = groups * (count + 1) + columns[target.labels[nodes]]
            totals = np.bincount(cells, weights, group_count * (count + 1))
            sums[:, :count] = totals.reshape(group_count, count + 1)[:, :count]
        if self._numbers is not None:
            sums[:, count] = np.bincount(groups, weights * self._numbers[nodes], group_count)
        return sums


def _numbers(graph: Graph) -> Array | None:
    """Return each node's regression target, or its class if those are numbers such as ratings."""
    values = numeric_values(graph.target)
    if values is not None or len(graph.classes) <= 2:
        return values
    try:
        numbers = np.array(graph.classes, np.float64)
    except ValueError:
        return None
    return numbers[graph.labels] if np.isfinite(numbers).all() else None
