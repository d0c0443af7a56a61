import pickle

import pytest

import graphaudit

CALLS = {
    "stats": lambda: graphaudit.stats("cora", full=True),
    "table": lambda: graphaudit.table(["cora", "no-such-graph"]),
    "directed": lambda: graphaudit.directed("cora"),
    "directed_table": lambda: graphaudit.directed_table(["cora"]),
    "check": lambda: graphaudit.check([("a", "b"), ("a", "b")], {"a": 0, "b": 1}, engine="duckdb"),
    "check_table": lambda: graphaudit.check_table(["cora"]),
    "verify": lambda: graphaudit.verify("cora"),
    "benchmarks": lambda: graphaudit.benchmarks(),
    "probe": lambda: graphaudit.probe("cora", models="MLP", steps=2, runs=1),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_result_survives_pickling(name):
    if name == "probe":
        pytest.importorskip("torch_geometric")
    result = CALLS[name]()
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict()
    assert copy.render("html") == result.render("html")


def test_a_table_computes_no_chance_levels(monkeypatch):
    monkeypatch.setattr("graphaudit.measures.judgement.chances", None)
    table = graphaudit.table("cora")
    assert all(table.render(kind) for kind in ("text", "csv", "latex"))
