"""`--split K` gives what a dataset with only that split gives."""

from pathlib import Path

import numpy as np
import pytest
from support.graphs import random_graph, write_folder

import graphaudit

NODES = 240


def save_splits(path, parts):
    np.savez(path, train_masks=parts == 0, val_masks=parts == 1, test_masks=parts == 2)


@pytest.fixture
def parts():
    """The folder g, with three splits. The second has 12 test nodes."""
    edges, labels, _ = random_graph(0, nodes=NODES, rows=900, classes=3, unlabelled=0)
    write_folder("g", edges, labels)
    parts = np.random.default_rng(0).integers(3, size=(3, NODES))
    parts[1, np.flatnonzero(parts[1] == 2)[12:]] = 0
    save_splits("g/splits.npz", parts)
    return parts


@pytest.mark.parametrize("number", [1, 2, 3])
def test_files_cards_and_loaded_graphs_keep_the_chosen_split(parts, number):
    save_splits("first.npz", parts[:2])
    save_splits("second.npz", parts[2:])
    Path("g.yaml").write_text(
        "edges: g/edges.csv\nlabels: g/labels.csv\nsplits: [first.npz, second.npz]\n"
        f"split: {number}\n"
    )
    for graph in (
        graphaudit.load("g", split=number),
        graphaudit.load("g.yaml"),
        graphaudit.load(graphaudit.load("g"), split=number),
    ):
        assert np.array_equal(graph.splits.test, [parts[number - 1][graph.ids] == 2])
        assert f"Only split {number} of 3 is kept." in graph.origin.notes
    assert graphaudit.stats("g.yaml")["h_edge"] == graphaudit.stats("g")["h_edge"]


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_check_sees_only_the_chosen_split(cli, parts, engine):
    second, third = (cli("check", "g", "--split", k, "--engine", engine).out for k in (2, 3))
    assert "only 12 nodes" in second and "only 12 nodes" not in third


def test_signal_and_fix_use_the_chosen_split(parts):
    save_splits("third.npz", parts[2:])
    chosen, alone = graphaudit.signal("g", split=3), graphaudit.signal("g", splits="third.npz")
    assert (chosen.runs, chosen.gain, chosen.test_nodes) == (1, alone.gain, (parts[2] == 2).sum())
    graphaudit.fix("g", "copy", split=3)
    copy = graphaudit.load("copy")
    assert np.array_equal(copy.splits.test, [parts[2][copy.ids] == 2])


def test_a_benchmarks_prepared_copy_keeps_every_split(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHAUDIT_HOME", str(tmp_path / "home"))
    from_files = graphaudit.load("minesweeper", split=4)
    whole = graphaudit.load("minesweeper")
    from_copy = graphaudit.load("minesweeper", split=4)
    assert len(whole.splits.test) == 10
    for graph in (from_files, from_copy):
        assert np.array_equal(graph.splits.test, whole.splits.test[3:4])
        assert (graph.origin.published, graph.origin.first_split) == (whole.origin.published, 4)


def test_a_split_that_cannot_be_used_is_refused(cli, parts):
    for command in ("stats", "check", "signal"):
        assert cli(command, "g", "--split", 4).refused("no split 4", "from 1 to 3")
    assert cli("check", "g", "--split", 0).refused("at least 1")
    assert cli("check", "cora", "--split", 1).refused("has no splits")
    assert cli("signal", "g", "--split", 1, "--random-splits").refused("one of the two")
    assert cli("fix", "g", "--dry-run", "--split", 1, "--resplit", "random").refused("--resplit")
    with pytest.raises(graphaudit.GraphAuditError, match="no split 4"):
        graphaudit.check(graphaudit.load("g"), split=4)
