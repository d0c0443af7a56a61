"""The rule about labels that follow the ids or the rows."""

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence
from graphaudit.kernels import arrays
from graphaudit.model.findings import Defect
from graphaudit.model.ids import id_order

_MIN_ORDER_SCORE = 0.5  # the same, for the order of the ids or rows


def order_leakage(evidence: Evidence) -> Defects:
    """Report labels that can be predicted from the order of the ids or of the label rows."""
    graph, test = evidence.nodes.graph(), evidence.nodes.readability()
    ids = arrays.take(graph.ids, test.nodes)
    positions = {"the order of the ids": id_order(ids).argsort()}
    if graph.label_rows is not None:
        rows = np.empty(graph.nodes, np.int64)
        rows[graph.label_rows] = np.arange(len(graph.label_rows))
        positions["the row number"] = rows[test.nodes]
    scores = {name: test.score_column(values) for name, values in positions.items()}
    best = max(scores, key=scores.__getitem__)
    if scores[best] >= _MIN_ORDER_SCORE:
        yield Defect(_leak_message(best, scores[best]))
