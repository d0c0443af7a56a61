"""Rules on labels that can be predicted from feature columns, or from the node order."""

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence, NotRun
from graphaudit.errors import listed
from graphaudit.kernels import arrays
from graphaudit.leaks.predictability import prediction_message
from graphaudit.model.findings import Defect
from graphaudit.model.ids import id_order

_MAX_SEPARATE_LEAKS = 8
_MIN_ORDER_SCORE = 0.5  # the share of the majority-class baseline's error that the order removes


def feature_leakage(evidence: Evidence) -> Defects:
    return _column_defects(evidence, "feature-leakage")


def suspicious_feature(evidence: Evidence) -> Defects:
    return _column_defects(evidence, "suspicious-feature")


def _column_defects(evidence: Evidence, rule: str) -> Defects:
    """Report each leak of a rule. If there are many, as with one-hot labels, report them as one."""
    audit = evidence.nodes.leak_audit
    if not audit.columns:  # not even an attribute was tested
        evidence.nodes.features()  # raises NotRun with the reason if there are none
    if rule in audit.not_run:
        raise NotRun(audit.not_run[rule])
    if len(leaks := audit.of_rule(rule)) <= _MAX_SEPARATE_LEAKS:
        yield from (
            Defect(leak.message, columns=leak.columns, revision=leak.revision) for leak in leaks
        )
        return
    columns = tuple(dict.fromkeys(name for leak in leaks for name in leak.columns))
    message = f"{len(columns):,} columns give the label away: {listed(columns)}. "
    revision = min(leak.revision for leak in leaks)
    yield Defect(message + leaks[0].message, columns=columns, revision=revision)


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
