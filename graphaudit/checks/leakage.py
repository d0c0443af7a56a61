"""Rules on labels that can be predicted from feature columns, or from the node order."""

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence
from graphaudit.errors import listed
from graphaudit.kernels import arrays
from graphaudit.leaks.columns import predictive_columns
from graphaudit.leaks.predictability import prediction_message
from graphaudit.model.findings import Defect
from graphaudit.model.ids import id_order

_MIN_ORDER_SCORE = 0.5  # the share of the majority-class baseline's error that the order removes


def feature_leakage(evidence: Evidence) -> Defects:
    features = evidence.nodes.features()
    if leaks := predictive_columns(features, evidence.nodes.column_test()):
        names = dict.fromkeys(
            features.column_name(column) for leak in leaks for column in leak.columns
        )
        score = max(leak.score for leak in leaks)
        yield Defect(prediction_message(listed(names), score), columns=tuple(names))


def order_leakage(evidence: Evidence) -> Defects:
    """Report labels that can be predicted from the order of the ids or of the label rows."""
    graph, test = evidence.nodes.graph(), evidence.nodes.column_test()
    ids = arrays.take(graph.ids, test.nodes)
    positions = {"the order of the ids": id_order(ids).argsort()}
    if graph.label_rows is not None:
        rows = np.empty(graph.nodes, np.int64)
        rows[graph.label_rows] = np.arange(len(graph.label_rows))
        positions["the row number"] = rows[test.nodes]
    scores = {name: test.score_column(values) for name, values in positions.items()}
    best = max(scores, key=scores.__getitem__)
    if scores[best] >= _MIN_ORDER_SCORE:
        yield Defect(prediction_message(best, scores[best]))
