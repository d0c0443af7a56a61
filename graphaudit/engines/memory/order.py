"""Detection of edge directions that only reflect an order of the nodes."""

import numpy as np

from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import BOTH
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import ONE_WAY


def runs_one_way(graph: Graph) -> bool:
    """Return whether nearly all one-directional edges follow one order of the nodes.

    An undirected graph that is stored with each edge once often does. The orders tried are that of
    the ids, their natural order (n9 before n10), and that of the node table. Either direction
    counts.
    """
    most_exceptions = (1 - ONE_WAY) * (len(graph.edges) - graph.edges.counts.reciprocal_pairs)
    position = None
    if graph.listing is not None:
        position = np.empty(graph.nodes, np.int64)
        position[graph.listing[::-1]] = np.arange(len(graph.listing))[::-1]
    pairs, ascending = 0, np.zeros(1, np.int64)
    for block in parallel.blocks(len(graph.edges)):
        is_one_way = graph.edges.keys[block] & BOTH != BOTH
        source, target, _ = graph.edges.arcs(block.start + np.flatnonzero(is_one_way))
        orders = _ascending_by_id(arrays.take(graph.ids, source), arrays.take(graph.ids, target))
        if position is not None:
            orders.append(position[source] < position[target])
        pairs += len(source)
        ascending = ascending + np.count_nonzero(orders, axis=1)
        if np.minimum(ascending, pairs - ascending).min() > most_exceptions:
            return False
    return True


def _ascending_by_id(source: Ids, target: Ids) -> list[Array]:
    """Return, for each way to order ids, whether each source comes before its target."""
    if arrays.is_numpy(source):
        return [source < target]
    from pyarrow import compute

    is_less = arrays.to_numpy(compute.less(source, target))
    source_length, target_length = (
        np.diff(arrays.text_buffers(arrays.to_arrow(ids))[0]) for ids in (source, target)
    )
    return [
        is_less,
        np.where(source_length == target_length, is_less, source_length < target_length),
    ]
