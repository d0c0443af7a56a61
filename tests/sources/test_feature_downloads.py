"""A file of features is downloaded only when it is needed, and a failure is recorded as data."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from support import upstream
from support.graphs import random_graph
from support.server import serving

import graphaudit
from graphaudit.errors import DownloadError, InputError

NODES = 120
FEATURES = np.random.default_rng(0).standard_normal((NODES, 3)).astype(np.float32)


@pytest.fixture
def server(monkeypatch):
    """Write a card whose graph is local, and whose features the server does not have yet."""
    monkeypatch.delenv("GRAPHAUDIT_MIRROR")
    np.save("edges.npy", random_graph(0, nodes=NODES, rows=600)[0])
    np.save("labels.npy", np.arange(NODES) % 2)
    with serving() as server:
        card = f"edges: edges.npy\nlabels: labels.npy\nfeatures: {server.url}/x.npy\n"
        Path("g.yaml").write_text(card)
        yield server


def publish(server):
    server.files["/x.npy"] = upstream.saved(np.save, FEATURES)


def test_jobs_without_features_fetch_none(server):
    publish(server)
    graph = graphaudit.load("g.yaml")
    for source in ("g.yaml", graph):
        graphaudit.stats(source)
        graphaudit.table([source])
        graphaudit.directed(source)
    graphaudit.signal("g.yaml", features=FEATURES)
    assert server.requests == []
    assert np.array_equal(graph.features(), FEATURES[graph.ids])
    assert len(server.requests) == 1


@pytest.mark.parametrize("form", ["card", "loaded", "pickled"])
def test_a_failure_is_reported_after_one_attempt(server, form):
    source = "g.yaml" if form == "card" else graphaudit.load("g.yaml")
    if form == "pickled":
        source = pickle.loads(pickle.dumps(source))
    assert "features could not be fetched, so none" in graphaudit.signal(source).caveats[0]
    assert len(server.requests) == 1


@pytest.mark.parametrize("command", ["check", "suspects", "report", "diff", "fix"])
def test_every_command_says_that_the_features_are_missing(server, command):
    arguments = ["g.yaml"] * (2 if command == "diff" else 1)
    options = {"dry_run": True} if command == "fix" else {}
    result = getattr(graphaudit, command)(*arguments, **options)
    assert "features could not be fetched" in result.render("markdown") + result.render("json")


def test_asking_for_the_features_raises_the_failure_and_tries_again(server):
    graph = graphaudit.load("g.yaml")
    with pytest.raises(DownloadError, match="404"):
        graph.features()
    with pytest.raises(DownloadError, match="404"):
        graphaudit.synth("configuration", graph, features_from="g.yaml")
    publish(server)
    assert graph.features().shape == FEATURES.shape


def test_late_features_are_refused_if_the_nodes_have_changed(server):
    graph = graphaudit.load("g.yaml")
    publish(server)
    np.save("labels.npy", np.arange(NODES + 1) % 2)
    with pytest.raises(InputError, match="has changed since it was loaded"):
        graph.features()
