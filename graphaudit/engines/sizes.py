"""The sizes that a job's memory depends on, and what a graph takes to read and to hold."""

from dataclasses import dataclass, replace

import numpy as np

from graphaudit.kernels import matrices, parallel
from graphaudit.kernels.types import Matrix
from graphaudit.model.dataset import View
from graphaudit.model.graph import Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.table import SAMPLE_ROWS

_NODE_BYTES, _READ_NODE_BYTES, _HASHED_BYTES = 30, 50, 90
_TEXT_BYTES = 5  # times an id's length, while it is read
_ROW_BYTES, _WEIGHT_BYTES, _TIME_BYTES = 8, 16, 24
_READ_ROW_BYTES, _READ_WEIGHT_BYTES, _READ_SHARED_BYTES = 9, 84, 40
_BATCH_BYTES = (30 + 10 * parallel.THREADS) * 10**6  # the allocators keep them afterwards


@dataclass(frozen=True, kw_only=True)
class Size:
    rows: int  # of all relations
    edges: int  # that are left of them
    nodes: int
    labelled: int
    width: int  # the classes, the labels of a set, or 1 for a quantity
    relations: int
    is_weighted: bool
    is_shared: bool
    is_dated: bool
    id_length: float  # of a text id; 0 for integers
    columns: int = 0  # of the features
    values: int = 0  # that they store
    is_sparse: bool = False
    is_mapped: bool = False

    @classmethod
    def before_reading(cls, view: View) -> "Size":
        """Only listed nodes are known yet, and classes only if the first rows repeat them."""
        table, steps = view.nodes, [step for one in view.routes.values() for step in one.steps]
        labels = len(set(map(str, table.table.sample(table.label))))
        ids = [] if table.id is None else table.table.sample(table.id)
        texts = [len(one) for one in ids if isinstance(one, str) and not one.isdecimal()]
        rows = sum(step.rows for step in steps)
        return cls(
            rows=rows,
            edges=rows,
            nodes=table.rows,
            labelled=table.rows,
            width=labels if 4 * labels < min(table.rows, SAMPLE_ROWS) else 1,
            relations=len(view.routes),
            is_weighted=any(step.weighted for step in steps),
            is_shared=any(route.is_shared for route in view.routes.values()),
            is_dated=any(step.time is not None for step in steps),
            id_length=sum(texts) / max(len(texts), 1),
        )

    @classmethod
    def of(cls, graph: Graph) -> "Size":
        each, ids = [part.relation for part in graph.each_relation()], graph.ids
        return cls(
            rows=sum(len(one) + len(one.repeated) for one in each),
            edges=graph.link_count,
            nodes=graph.nodes,
            labelled=int(np.count_nonzero(graph.target.labelled)),
            width=graph.target.width,
            relations=len(each),
            is_weighted=any(one.weights is not None for one in each),
            is_shared=any(isinstance(one, SharedNeighbours) for one in each),
            is_dated=any(one.dated is not None for one in each),
            id_length=0 if isinstance(ids, np.ndarray) else ids.nbytes / max(len(ids), 1),
        )

    def with_features(self, matrix: Matrix) -> "Size":
        return replace(
            self,
            columns=matrix.shape[1],
            values=matrix.size,
            is_sparse=not isinstance(matrix, np.ndarray),
            is_mapped=matrices.is_mapped(matrix),
        )

    @property
    def feature_bytes(self) -> int:
        return self.values * (12 if self.is_sparse else 4)

    @property
    def mapped_bytes(self) -> int:
        """What features that are still on disk add, for a job that looks at them all at once."""
        return self.feature_bytes if self.is_mapped else 0


def graph_bytes(view: View, size: Size) -> tuple[float, float]:
    """At the peak of reading, and afterwards."""
    reading = size.nodes * (_READ_NODE_BYTES + _TEXT_BYTES * size.id_length)
    kept = min(_BATCH_BYTES, 50 * (size.rows + size.nodes))
    is_hashed = size.id_length or size.nodes > size.labelled
    reading += size.nodes * _HASHED_BYTES if is_hashed else 0
    holding = size.nodes * (_NODE_BYTES + size.id_length)
    for route in view.routes.values():
        for step in route.steps:
            dated = 0 if step.time is None else _TIME_BYTES
            each = _READ_WEIGHT_BYTES if step.weighted else _READ_ROW_BYTES
            reading += step.rows * (dated + (_READ_SHARED_BYTES if route.is_shared else each))
            holding += step.rows * (dated + _ROW_BYTES + (_WEIGHT_BYTES if step.weighted else 0))
    return reading + kept, holding + kept
