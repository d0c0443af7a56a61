"""The leak audit of a graph, which `check`, `signal`, `report` and `fix` share."""

from msgspec import structs

from graphaudit.leaks.attributes import audit_attributes
from graphaudit.leaks.columns import audit_columns
from graphaudit.leaks.graph_tests import audit_graph
from graphaudit.leaks.markers import MarkerTest
from graphaudit.leaks.results import LeakAudit, combine
from graphaudit.model.graph import Graph


def find_leaks(graph: Graph, *, fit_models: bool = True) -> LeakAudit:
    """Run every leak test on a graph, with all of its relations.

    Without `fit_models`, the test for a near-perfect score is left out. It blames no input.
    """
    test = MarkerTest(graph)
    columns, attributes = audit_columns(graph, test), audit_attributes(graph, test)
    if attributes.columns:  # the rules on columns have run, even without features
        columns = structs.replace(combine([columns, attributes]), not_run={})
    return audit_graph(graph, test, columns, fit_models=fit_models)
