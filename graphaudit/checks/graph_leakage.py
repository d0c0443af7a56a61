"""Rules on leaks through relations and neighbours' labels, and on a near-perfect score."""

from graphaudit.checks.evidence import Defects, Evidence, NotRun
from graphaudit.leaks import neighbour_labels, quick_models, relations
from graphaudit.model.findings import Defect


def relation_leakage(evidence: Evidence) -> Defects:
    return _defects(evidence, relations.RULE)


def neighbour_label_leakage(evidence: Evidence) -> Defects:
    evidence.nodes.features()  # raises NotRun with the reason if there are none
    return _defects(evidence, neighbour_labels.RULE)


def near_perfect_score(evidence: Evidence) -> Defects:
    return _defects(evidence, quick_models.RULE)


def _defects(evidence: Evidence, rule: str) -> Defects:
    evidence.nodes.graph()  # raises NotRun with the reason if the nodes are unavailable
    audit = evidence.nodes.leak_audit
    if not (leaks := audit.of_rule(rule)) and rule in audit.not_run:
        raise NotRun(audit.not_run[rule])
    return (Defect(leak.message, columns=leak.columns, relations=leak.relations) for leak in leaks)
