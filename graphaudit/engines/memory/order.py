"""Whether the rows' direction only follows an order of the nodes."""

import numpy as np

from graphaudit.kernels import arrays, parallel
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import ONE_WAY


def runs_one_way(graph: Graph) -> bool:
    """The order may be that of the ids or, for text, that of n9 before n10 or of the label rows."""
    allowed = (1 - ONE_WAY) * (len(graph.edges) + graph.counts.reciprocal_pairs)
    rows, ascending = 0, np.zeros(1 if arrays.is_numpy(graph.ids) else 3, np.int64)
    for block in parallel.blocks(len(graph.edges)):
        source, target, _ = graph.edges.arcs(block)
        one, other = arrays.take(graph.ids, source), arrays.take(graph.ids, target)
        if arrays.is_numpy(one):
            orders = [one < other]
        else:
            from pyarrow import compute

            plain = arrays.to_numpy(compute.less(one, other))
            first, second = (np.diff(arrays.text_buffers(end)[0]) for end in (one, other))
            orders = [plain, np.where(first == second, plain, first < second), source < target]
        rows += len(source)
        ascending += np.count_nonzero(orders, axis=1)
        if np.minimum(ascending, rows - ascending).min() > allowed:
            return False
    return True
