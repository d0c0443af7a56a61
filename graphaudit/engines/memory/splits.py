"""Summaries of the splits, from their masks."""

import numpy as np

from graphaudit.engines.memory.measured import class_sizes
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.split_summary import PAIRS, PARTS, SharedNodes, SplitSummary


def summarise(graph: Graph) -> list[SplitSummary]:
    if graph.splits is None:
        return []
    each = zip(graph.splits.train, graph.splits.validation, graph.splits.test, strict=True)
    return [_summary(graph, dict(zip(PARTS, masks, strict=True))) for masks in each]


def _summary(graph: Graph, masks: dict[str, Array]) -> SplitSummary:
    shared = []
    for one, other in PAIRS:
        if len(both := np.flatnonzero(masks[one] & masks[other])):
            shared.append(SharedNodes((one, other), arrays.take(graph.ids, both)))
    return SplitSummary(
        nodes={part: int(mask.sum()) for part, mask in masks.items()},
        sizes={part: class_sizes(graph, mask) for part, mask in masks.items()},
        shared=tuple(shared),
    )
