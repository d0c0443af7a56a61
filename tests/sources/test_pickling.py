"""A Graph from any source can be sent to another process."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from support import upstream
from support.forms import FORMS
from support.graphs import PATH, PATH_LABELS
from support.upstream import EDGES, FEATURES, LABELS, NODES

import graphaudit
from graphaudit.build.selection import subgraph
from graphaudit.errors import InputError


def dense_features(graph):
    matrix = graph.features() if graph.features else None
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def check_copy(graph):
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(graph))))
    assert graphaudit.stats(copy).figures == graphaudit.stats(graph).figures
    assert copy.names(range(copy.nodes)) == graph.names(range(graph.nodes))
    assert np.array_equal(dense_features(copy), dense_features(graph))


def test_cora_and_a_subgraph_pickle():
    graph = graphaudit.load("cora")
    check_copy(graph)
    check_copy(subgraph(graph, graph.labels < 3))


@pytest.mark.parametrize("form", FORMS)
def test_a_graph_in_any_format_pickles(form):
    source, options = FORMS[form](EDGES, LABELS)
    check_copy(graphaudit.load(source, **options))


def test_a_synthetic_graph_pickles():
    check_copy(graphaudit.synth("configuration", "cora"))


def test_a_prepared_graph_pickles(mirror):
    graphaudit.load("texas")
    check_copy(graphaudit.load("texas"))


def test_a_pickled_graph_needs_none_of_its_files():
    Path("data").mkdir()
    Path("data/a.zip").write_bytes(upstream.zipped(upstream.ogb_members("arxiv")))
    pickled = pickle.dumps(graphaudit.load("data/a.zip"))
    shutil.rmtree("data")
    assert np.array_equal(pickle.loads(pickled).features(), FEATURES)


def test_features_that_cannot_be_read_fail_only_when_they_are_asked_for():
    graph = graphaudit.load(np.array(PATH), PATH_LABELS, features=np.ones((NODES, 2)))
    copy = pickle.loads(pickle.dumps(graph))
    with pytest.raises(InputError, match="shape"):
        copy.features()
