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
    proven = {leak.columns for leak in column_audit.leaks if leak.is_error}
    # A column that is both a feature and an optional relation is reported once, as a column.
    optional = graph.origin.optional_columns
    repeats = {(name,) for name in optional if (graph.origin.column_of(name),) in proven}
    relation_audit = relations.audit_relations(graph, sampled, test)
    new_leaks = tuple(leak for leak in relation_audit.leaks if leak.relations not in repeats)
    audits = [column_audit, structs.replace(relation_audit, leaks=new_leaks)]
    # The remaining tests see such a column among the features.
    sampled = [relation for relation in sampled if relation.name not in optional]
    if features is None:
        audits.append(LeakAudit(not_run={neighbour_labels.RULE: "the graph has no features"}))
    else:
        leaks = neighbour_labels.neighbour_label_leaks(graph, features, sampled, labels, test.nodes)
        leaks = [leak for leak in leaks if leak.is_error or leak.columns not in proven]
        explained = {leak.columns for leak in leaks}  # a mere suspicion would add nothing
        kept = (
            leak for leak in column_audit.leaks if leak.is_error or leak.columns not in explained
        )
        audits[0] = structs.replace(column_audit, leaks=(*kept, *leaks))
    if not (sampled or optional):  # the edges are on Spark
        reason = "the relations are not in memory"
        audits.append(LeakAudit(not_run=dict.fromkeys(RULES, reason)))
    if not fit_models:
        return combine(audits)
    known = combine(audits).leaks
    return combine(
        [*audits, quick_models.audit_scores(features, sampled, test.sample, labels, known)]
    )
