"""What all base models of one split share: its sampled nodes, scaled targets and final blend."""

import numpy as np

from graphaudit.kernels.types import Array
from graphaudit.learn import boosting, estimators
from graphaudit.learn.splitting import Split
from graphaudit.model.graph import Graph
from graphaudit.model.targets import MultiLabel, Regression


class SplitModels:
    """Fits base models on one split. A `fit_` method returns each model's held-out predictions.

    Blocks of inputs have a row for each of `rows`. The models are fitted on `sample`, while
    neighbours see the labels of all of `train`.
    """

    def __init__(self, graph: Graph, rows: Array, train: Array, sample: Split) -> None:
        targets_of = graph.target.perfect_predictions
        targets = targets_of(train)
        self._scale, self._mean = targets.std() or 1, targets_of(sample.train).mean(axis=0)
        # Every node's centred target if it is a training node, and otherwise 0.
        self.train_targets = np.zeros((graph.nodes, targets.shape[1]), np.float32)
        self.train_targets[train] = (targets - targets.mean(axis=0)) / self._scale
        known = ((targets_of(part) - self._mean) / self._scale for part in sample[:2])
        self.known = estimators.KnownTargets(*(part.astype(np.float32) for part in known))
        self.train = train
        self.nodes = np.concatenate(sample)  # in the order train, validation, test
        self.block_rows = rows.searchsorted(self.nodes)  # the same nodes' rows in a block
        self.held_out = self.nodes[len(sample.train) :]
        self.task: boosting.Task = "classification"
        if isinstance(graph.target, Regression):
            self.task = "regression"
        elif isinstance(graph.target, MultiLabel):
            self.task = "multi-label"

    def stack(self, blocks: list[Array]) -> Array:
        """Return the blocks side by side and scaled, with a row for each of `nodes`."""
        return estimators.stack_and_scale(blocks, self.block_rows, self.known)

    def fit_ridges(self, blocks: list[Array]) -> list[Array]:
        """Fit a linear and an RBF ridge regression."""
        x = self.stack(blocks)
        return [estimators.ridge(x, self.known), estimators.rbf_ridge(x, self.known)]

    def fit_trees(self, x: Array) -> list[Array]:
        """Fit boosted trees, unless the data is too small. `x` has a row for each of `nodes`."""
        return boosting.boosted_trees(x, self.known, self.task)

    def blend(self, predictions: list[Array]) -> Array:
        """Return the stacked models' predictions for `held_out`, on the targets' own scale."""
        return self._mean + self._scale * estimators.blend(predictions, self.known)
