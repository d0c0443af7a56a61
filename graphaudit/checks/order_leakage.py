"""The rule about labels that follow the ids or the rows."""

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence
from graphaudit.kernels import arrays
from graphaudit.model.findings import Defect
from graphaudit.model.ids import id_order

_READABLE = 0.5


def order_leakage(evidence: Evidence) -> Defects:
    graph, test = evidence.nodes.graph(), evidence.nodes.readability()
    ids = arrays.take(graph.ids, test.nodes)
    places = {"the order of the ids": id_order(ids).argsort()}
    if graph.label_rows is not None:
        rows = np.empty(graph.nodes, np.int64)
        rows[graph.label_rows] = np.arange(len(graph.label_rows))
        places["the row number"] = rows[test.nodes]
    scores = {name: test.of_values(values) for name, values in places.items()}
    if (score := scores[name := max(scores, key=scores.__getitem__)]) >= _READABLE:
        yield Defect(
            f"The label can be read from {name}: on held-out nodes that avoids {score:.0%} of the "
            "error of a plain guess."
        )
