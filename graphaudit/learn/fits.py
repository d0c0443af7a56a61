"""The models of one split. Each method gives some models' predictions for its held-out nodes."""

import numpy as np

from graphaudit.kernels.types import Array, Matrix, Sparse
from graphaudit.learn import columns, experts, wide
from graphaudit.learn.columns import Own
from graphaudit.learn.links import Links
from graphaudit.learn.metrics import target_rows
from graphaudit.model.graph import Graph

_DIFFUSIONS = 3


class Fits:
    def __init__(self, graph: Graph, rows: Array, train: Array, sample: list[Array]) -> None:
        """Blocks have a row for each of `rows`. Neighbours see the labels of all of `train`."""
        targets = target_rows(graph, train)
        self._scale, self._mean = targets.std() or 1, target_rows(graph, sample[0]).mean(axis=0)
        self.shown = np.zeros((graph.nodes, targets.shape[1]), np.float32)
        self.shown[train] = (targets - targets.mean(axis=0)) / self._scale
        seen = ((target_rows(graph, part) - self._mean) / self._scale for part in sample[:2])
        self._known = experts.Known(*(part.astype(np.float32) for part in seen))
        self._train, self._nodes = train, np.concatenate(sample)
        self._at, self._held = rows.searchsorted(self._nodes), self._nodes[len(sample[0]) :]
        self._has_classes = bool(graph.classes)

    def _joined(self, blocks: list[Array]) -> Array:
        return experts.joined(blocks, self._at, self._known)

    def on_blocks(self, blocks: list[Array]) -> list[Array]:
        seen = self._joined(blocks)
        return [experts.ridge(seen, self._known), experts.radial(seen, self._known)]

    def on_own(self, own: Own) -> list[Array]:
        found = [
            *self.on_blocks([own.block]),
            experts.nearest(self._joined([own.block]), self._known),
        ]
        if own.straight is not None and own.ranks is not None:
            found += [
                experts.ridge(self._joined([own.straight]), self._known),
                *self.on_blocks([own.ranks]),
            ]
        if own.places is not None:
            places, train = own.places, self._train
            found += experts.nearest_of_all(places[train], self.shown[train], places[self._held])
        return found

    def on_all_columns(self, features: Matrix | None) -> tuple[list[Array], Array]:
        """Also the best belief about every node, which for a training node is its label."""
        if features is None:
            return [], self.shown
        beliefs = wide.predictions(features, self._nodes, self._known, classes=self._has_classes)
        best = max(beliefs, key=lambda belief: self._known.agreement(belief[self._held]))
        best[self._train] = self.shown[self._train]
        return [belief[self._held] for belief in beliefs], best

    def on_neighbours(self, step: Sparse) -> list[Array]:
        """From who the neighbours are: each is a column."""
        training = len(self._known.train)
        rows = columns.shared_neighbours(step[self._nodes], training)
        return [wide.least_squares(rows, np.arange(len(self._nodes)), self._known)[training:]]

    def diffused(self, steps: Links, belief: Array) -> list[Array]:
        """Label propagation, from the training labels and a belief about the other nodes."""
        found = []
        for _ in range(_DIFFUSIONS):
            belief = steps.mean(belief)
            belief[self._train] = self.shown[self._train]
            found.append(belief[self._held])
        return found

    def blended(self, predictions: list[Array]) -> Array:
        """For the test nodes, on the scale of the targets."""
        return self._mean + self._scale * experts.blend(predictions, self._known)
