"""Whether the rows' direction only follows an order of the nodes."""

import numpy as np

from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import BOTH
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import ONE_WAY


def runs_one_way(graph: Graph) -> bool:
    """Whether the pairs that have one direction nearly all follow one order.

    It may be that of the ids, that of n9 before n10, or that of the label rows.
    """
    allowed = (1 - ONE_WAY) * (len(graph.edges) - graph.edges.counts.reciprocal_pairs)
    position = None
    if graph.listing is not None:
        position = np.empty(graph.nodes, np.int64)
        position[graph.listing[::-1]] = np.arange(len(graph.listing))[::-1]
    pairs, ascending = 0, np.zeros(1, np.int64)
    for block in parallel.blocks(len(graph.edges)):
        is_one_way = graph.edges.keys[block] & BOTH != BOTH
        source, target, _ = graph.edges.arcs(block.start + np.flatnonzero(is_one_way))
        orders = _by_id(arrays.take(graph.ids, source), arrays.take(graph.ids, target))
        if position is not None:
            orders.append(position[source] < position[target])
        pairs += len(source)
        ascending = ascending + np.count_nonzero(orders, axis=1)
        if np.minimum(ascending, pairs - ascending).min() > allowed:
            return False
    return True


def _by_id(source: Ids, target: Ids) -> list[Array]:
    if arrays.is_numpy(source):
        return [source < target]
    from pyarrow import compute

    plain = arrays.to_numpy(compute.less(source, target))
    first, second = (
        np.diff(arrays.text_buffers(arrays.to_arrow(end))[0]) for end in (source, target)
    )
    return [plain, np.where(first == second, plain, first < second)]
