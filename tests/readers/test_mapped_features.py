"""Features that stay on disk give what features in memory do."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support.graphs import random_graph

import graphaudit
from graphaudit.kernels import matrices


@pytest.fixture(params=["roomy", "tight"])
def room(request, monkeypatch):
    monkeypatch.setattr(matrices, "_BLOCK_CELLS", 100)
    monkeypatch.setattr("graphaudit.measures.neighbourhoods._STRIP_CELLS", 0)
    if request.param == "tight":
        monkeypatch.setattr(matrices, "fits_in_memory", lambda size: False)
        monkeypatch.setattr(matrices, "_MEMORY_HEADROOM", 10**15)


@pytest.mark.slow
@pytest.mark.usefixtures("room")
@pytest.mark.parametrize("form", ["float32", "float64", "by column", "big-endian", "bool", "npz"])
@pytest.mark.parametrize("listed", [120, 90])
def test_mapped_features_give_the_in_memory_result(form, listed):
    random, edges = np.random.default_rng(0), random_graph(0, nodes=120, rows=600)[0]
    ids = random.permutation(120)[:listed]
    labels = pd.DataFrame({"id": ids, "label": ids % 3})
    x = random.standard_normal((listed, 21)).astype(np.float32)
    x[:, 3], x[:, 7], x[5:25] = 1, ids % 3, x[30:50]
    kinds = {"float64": "f8", "big-endian": ">f4", "bool": "?"}
    x = np.asarray(x, kinds.get(form), order="F" if form == "by column" else "C")
    path = "x.npz" if form == "npz" else "x.npy"
    np.savez_compressed(path, features=x) if form == "npz" else np.save(path, x)

    graph = graphaudit.load(edges, labels, features=path)
    medians = np.median(x.astype(np.float32), axis=0)  # for the nodes without a row
    expected = np.tile(medians, (graph.nodes, 1))
    expected[pd.Index(graph.ids).get_indexer(ids)] = x
    assert np.array_equal(graph.features(), expected) and graph.features().flags.writeable
    assert np.array_equal(pickle.loads(pickle.dumps(graph)).features(), expected)

    unit = expected / np.linalg.norm(expected, axis=1, keepdims=True).clip(1e-30)
    low, high = graph.edges.pairs()
    similarity = graphaudit.stats(graph, full=True)["feature_similarity"]
    assert similarity == pytest.approx((unit[low] * unit[high]).sum(axis=1).mean(), abs=1e-6)
    ours, theirs = (graphaudit.check(edges, labels, features=features) for features in (path, x))
    assert ours.findings == theirs.findings
    assert "bad-features" in {finding.rule for finding in ours.findings}
    assert not graphaudit.diff(graph, graphaudit.load(edges, labels, features=x)).changed


def test_a_plain_file_is_not_copied():
    np.save("x.npy", np.ones((3, 2), np.float32))
    graph = graphaudit.load([(0, 1), (1, 2)], [0, 0, 1], features="x.npy")
    assert matrices.is_mapped(graph.features.usable())


def test_a_users_own_map_keeps_its_changes():
    np.save("x.npy", np.ones((3, 2), np.float32))
    x = np.load("x.npy", mmap_mode="c")
    x[0] = 5
    graphaudit.stats([(0, 1), (1, 2)], [0, 0, 1], features=x, full=True)
    assert x[0].tolist() == [5, 5]


def test_features_without_columns_are_named():
    np.save("x.npy", np.ones((3, 0)))
    findings = graphaudit.check([(0, 1), (1, 2)], [0, 0, 1], features="x.npy").findings
    assert any("shape (3, 0)" in finding.message for finding in findings)
