"""The leak tests that need the graph, run on one sample of nodes and their neighbours."""

from msgspec import structs

from graphaudit.leaks import neighbour_labels, quick_models, relations
from graphaudit.leaks.label_columns import LabelColumns
from graphaudit.leaks.markers import MarkerTest
from graphaudit.leaks.neighbourhoods import sample_relations
from graphaudit.leaks.results import LeakAudit, combine
from graphaudit.model.graph import Graph

RULES = (relations.RULE, neighbour_labels.RULE, quick_models.RULE)


def audit_graph(
    graph: Graph, test: MarkerTest, column_audit: LeakAudit, *, fit_models: bool
) -> LeakAudit:
    """Add the tests on relations, neighbours' labels and quick models to those on the columns."""
    if not test.has_enough_data:
        reason = "too few nodes are outside the majority class"
        return combine([column_audit, LeakAudit(not_run=dict.fromkeys(RULES, reason))])
    sampled, labels = sample_relations(graph, test.nodes), LabelColumns(graph, test.nodes)
    features = None if graph.features is None else graph.features.read()
    audits = [column_audit, relations.audit_relations(graph, sampled, test)]
    if features is None:
        audits.append(LeakAudit(not_run={neighbour_labels.RULE: "the graph has no features"}))
    else:
        leaks = neighbour_labels.neighbour_label_leaks(graph, features, sampled, labels, test.nodes)
        proven = {leak.columns for leak in column_audit.leaks if leak.is_error}
        leaks = [leak for leak in leaks if leak.is_error or leak.columns not in proven]
        explained = {leak.columns for leak in leaks}  # a mere suspicion would add nothing
        kept = (
            leak for leak in column_audit.leaks if leak.is_error or leak.columns not in explained
        )
        audits[0] = structs.replace(column_audit, leaks=(*kept, *leaks))
    if not sampled:  # the edges are on Spark
        reason = "the relations are not in memory"
        audits.append(LeakAudit(not_run=dict.fromkeys(RULES, reason)))
    if not fit_models:
        return combine(audits)
    known = combine(audits).leaks
    return combine(
        [*audits, quick_models.audit_scores(features, sampled, test.sample, labels, known)]
    )
