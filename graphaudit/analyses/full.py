"""What `stats --full` adds."""

import numpy as np

from graphaudit.engines.memory.full import measure_fully
from graphaudit.kernels.hashing import text_hashes
from graphaudit.kernels.keys import upper_matrix
from graphaudit.learn.content_keys import refined
from graphaudit.measures.aggregation_chance import aggregation_chance
from graphaudit.measures.chance import Chance
from graphaudit.measures.matrices import nested, row_shares
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.model.summaries import Summary
from graphaudit.reports.full import FullStats, NodeFigures


def full_stats(graph: Graph, summary: Summary) -> FullStats:
    found = measure_fully(graph, summary)
    is_weighted = graph.edges.weights is not None
    h_agg = found.figures.values["h_agg"]
    return FullStats(
        figures=found.figures.values,
        undefined=found.figures.undefined,
        chance={} if h_agg is None else {"h_agg": _aggregation_level(graph, summary, h_agg)},
        estimated=found.estimated,
        classes=graph.classes,
        per_class=found.per_class,
        compatibility=row_shares(found.class_ends),
        similarity=nested(found.similarity),
        local_homophily=found.histogram(),
        nodes=NodeFigures(
            ids=graph.ids,
            labels=graph.labels,
            spellings=graph.spellings,
            targets=graph.targets,
            degrees=found.degrees if is_weighted else found.degrees.astype(np.int64),
            local_homophily=found.local_homophily,
        ),
    )


def _aggregation_level(graph: Graph, summary: Summary, h_agg: float) -> Chance:
    is_labelled = graph.labels != UNLABELLED
    # Nodes are ordered by their place in the graph, and only alike ones by their hashed ids.
    keys = refined(graph, is_labelled.astype(np.uint64), directed=False)
    order = np.lexsort((text_hashes(graph.ids)[is_labelled], keys[is_labelled]))
    upper = upper_matrix(graph.edges.keys, graph.nodes)
    if (weights := graph.edges.pair_weights()) is not None:
        upper.data = weights
    if not is_labelled.all():
        upper = upper[is_labelled][:, is_labelled]
    return aggregation_chance(upper, summary.sizes, order, h_agg)
