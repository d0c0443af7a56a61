"""What `stats --full` adds."""

import numpy as np

from graphaudit.engines.memory.full import measure_fully
from graphaudit.measures.matrices import nested, row_shares
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import Summary
from graphaudit.reports.full import FullStats, NodeFigures


def full_stats(graph: Graph, summary: Summary) -> FullStats:
    found = measure_fully(graph, summary)
    is_weighted = graph.edges.weights is not None
    return FullStats(
        figures=found.figures.values,
        undefined=found.figures.undefined,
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
