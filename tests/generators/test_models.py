from pathlib import Path

import numpy as np
import pytest
from pyarrow import parquet
from support import literal
from support.graphs import cora

import graphaudit
from graphaudit import stats, synth


@pytest.mark.parametrize(("p0", "p1"), [(0, 1), (0.1, 0.6), (0.25, 0.25), (0.8, 0), (1, 0)])
def test_sbm_reaches_its_closed_forms(p0, p1):
    found, p2 = stats(synth("sbm", p0=p0, p1=p1, nodes=100_000)), (1 - p0 - p1) / 2
    expected = (4 * p0 - 1) / 3, 1 - literal.entropy(np.array([p0, p1, p2, p2])) / np.log(4)
    assert (found.h_adj, found.li_edge) == pytest.approx(expected, abs=0.01)
    assert found.edges == pytest.approx(500_000, rel=0.01) and found["rows"] == found.edges


@pytest.mark.parametrize(("h_adj", "li"), [(-0.333, 1), (-0.2, 0.5), (0, 0), (0.6, 0.45)])
def test_sbm_by_the_wanted_measures(h_adj, li):
    found = stats(synth("sbm", h_adj=h_adj, li=min(li, 0.998), nodes=100_000))
    assert (found.h_adj, found.li_edge) == pytest.approx((h_adj, li), abs=0.01)


def test_a_dense_block_model_keeps_its_degree():
    assert stats(synth("sbm", p0=0.25, p1=0.25, nodes=400, degree=300)).edges == pytest.approx(
        60_000, rel=0.02
    )


@pytest.mark.parametrize("h", [0, 0.2, 0.7])
def test_uniform_reaches_its_closed_forms(h):
    found = stats(synth("uniform", homophily=h, nodes=100_000))
    expected = (5 * h - 1) / 4, 1 - literal.entropy(np.array([h, *[(1 - h) / 4] * 4])) / np.log(5)
    assert (found.h_adj, found.li_edge) == pytest.approx(expected, abs=0.01)


def test_add_edges_gives_mas_row():
    amounts = 1003, 2006, 3009, 4012, 6018, 8024, 10030, 12036, 16048, 20060, 24072
    printed = [0.740, 0.681, 0.630, 0.587, 0.516, 0.460, 0.415, 0.378, 0.321, 0.279, 0.247]
    graph = graphaudit.load("cora")
    assert [
        stats(synth("add-edges", graph, k=k, gamma=0.4)).h_edge for k in amounts
    ] == pytest.approx(printed, abs=0.01)


def test_gamma_decides_where_added_edges_go():
    ring, anywhere = (synth("add-edges", "cora", k=24072, gamma=gamma) for gamma in (0, 1))
    assert stats(ring).li_edge > 0.25 > 0.1 > stats(anywhere).li_edge


def test_configuration_keeps_degrees_and_labels():
    result = stats(synth("configuration", "cora", output="g"))
    rows = np.array(parquet.read_table("g/edges.parquet").columns)
    assert np.array_equal(
        np.bincount(rows.ravel()), np.bincount(np.unique(np.sort(cora()[0]), axis=0).ravel())
    )
    assert result.classes == 7 and abs(result.h_adj) < 0.02 and result.li_edge < 0.01


@pytest.mark.parametrize("h", [0, 0.5, 1])
def test_attachment(h):
    graph = synth("attachment", homophily=h)
    source, target, _ = graph.edges.arcs()
    assert (source > target).all() and set(np.bincount(source)[50:]) == {2}
    assert np.bincount(target).max() > 50  # the rich get richer
    assert stats(graph).h_edge == pytest.approx(h, abs=0.15 if 0 < h < 1 else 0)


def test_in_out_labels_follow_their_rule():
    graph = synth("in-out", nodes=300)
    matrix, x = (
        literal.directed_matrix(np.column_stack(graph.edges.arcs()[:2]), 300),
        graph.features()[:, 0],
    )
    incoming, outgoing = (m @ x / np.maximum(m.sum(1), 1) for m in (matrix.T, matrix))
    assert graph.labels.tolist() == (incoming > outgoing).tolist()


def test_features_are_drawn_from_the_largest_classes():
    graph, donor = synth("sbm", p0=0.5, p1=0.1, features_from="cora"), graphaudit.load("cora")
    for label, lender in enumerate(np.argsort(-np.bincount(donor.labels))[:4]):
        lent = {row.tobytes() for row in donor.features().toarray()[donor.labels == lender]}
        assert {row.tobytes() for row in graph.features().toarray()[graph.labels == label]} <= lent


@pytest.mark.parametrize(
    "model", ["sbm --p0 0.5 --p1 0.1 --features-from cora", "in-out", "add-edges cora --k 100"]
)
def test_the_folder_is_repeatable_and_every_command_reads_it(cli, model):
    first, again, other = (
        cli("synth", *model.split(), "-o", "g", "--seed", seed, "--format", "json").json
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert cli("stats", "g", "--format", "json").json["measures"] == other[0]["measures"]
    assert graphaudit.load("g").features().shape[0] == other[0]["nodes"]
    assert cli("check", "g").code == 0 and cli("directed", "g").code == (
        0 if model == "in-out" else 2
    )


def test_a_folder_with_other_files_is_left_alone(cli):
    cli("synth", "in-out", "-o", "g")
    assert cli("synth", "configuration", "g", "-o", "g").refused("source graph")
    Path("g/splits.npz").write_text("mine")
    assert cli("synth", "in-out", "-o", "g").refused("in use")
    assert Path("g/splits.npz").read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("sbm --h-adj 0.6 --li 0.1", "from 0.322 to 0.559"),
        ("sbm --p0 0.6", "--p0 and --p1"),
        ("sbm --p0 0.6 --p1 0.6", "--p1 cannot be"),
        ("sbm --p0 1 --p1 0 --nodes 20", "--degree"),
        ("sbm --p0 1 --p1 0 --nodes 100000000000", "memory"),
        ("uniform", "needs --homophily"),
        ("in-out --gamma 1", "does not take --gamma"),
        ("add-edges --k 2", "needs a SOURCE"),
        ("smb", "use sbm"),
    ],
)
def test_refusals(cli, command, words):
    assert cli("synth", *command.split(), "-o", "g").refused(words)
    assert not Path("g").exists()
