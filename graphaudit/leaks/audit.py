"""The leak audit of a graph, which `check`, `signal`, `report` and `fix` share."""

from graphaudit.leaks.columns import audit_columns
from graphaudit.leaks.graph_tests import audit_graph
from graphaudit.leaks.markers import MarkerTest
from graphaudit.leaks.results import LeakAudit
from graphaudit.model.graph import Graph


def find_leaks(graph: Graph) -> LeakAudit:
    """Run every leak test on a graph, with all of its relations."""
    test = MarkerTest(graph)
    return audit_graph(graph, test, audit_columns(graph, test))
