"""A result is never written over its own inputs, and may be written over anything else."""

from pathlib import Path

import pytest
from support.graphs import PATH, PATH_LABELS, write_folder

import graphaudit

EDGES = Path("g/edges.csv")
CALLS = {
    "stats": graphaudit.stats,
    "table": lambda source: graphaudit.table([source, "cora"]),
    "directed": lambda source: graphaudit.directed_table(["cora", source]),
    "check": graphaudit.check,
}


@pytest.fixture(autouse=True)
def graph():
    write_folder("g", PATH, PATH_LABELS)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_only_its_own_inputs_are_refused(call):
    own, other = call("g"), call("cora")
    with pytest.raises(graphaudit.GraphAuditError, match="input files"):
        own.save(EDGES)
    other.save(EDGES)
    assert EDGES.read_text() == other.render("csv")


def test_per_node_tables_too():
    own, other = (graphaudit.stats(source, full=True) for source in ("g", "cora"))
    with pytest.raises(graphaudit.GraphAuditError, match="input files"):
        own.save_per_node(EDGES)
    other.save_per_node(EDGES)


def test_each_command_has_its_own_inputs(cli):
    assert cli("stats", "g", "--per-node", "n.csv", "-o", "n.csv").refused("just written")
    assert cli("table", "g", "cora", "--verify", "-o", EDGES).refused("input files")
    assert cli("stats", "cora", "-o", EDGES).code == cli("stats", "cora", "-o", "n.csv").code == 0


def test_the_inputs_of_a_source_that_failed_are_kept():
    Path("bad.csv").write_text("src,dst\n1,2\n")
    with pytest.raises(graphaudit.GraphAuditError, match="input files"):
        graphaudit.table(["bad.csv", "cora"]).save("bad.csv")
