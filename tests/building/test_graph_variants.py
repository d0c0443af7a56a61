"""The variants of a graph's links and target, against hand calculations on tiny graphs."""

import pickle

import numpy as np
import pytest

import graphaudit
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.targets import Classification, MultiLabel, Regression

EDGES = [(0, 1), (1, 0), (2, 1), (2, 3), (3, 3)]
NUMBERS = [0.5, np.nan, 2.5, 1.5]
# For each target: the labels, the options, the variant, its width, and node 2's target as text.
TARGETS = {
    "classes": (["a", None, "b", "a"], {}, Classification, 2, "b"),
    "bins": (NUMBERS, {"bins": 2}, Classification, 2, "from 1.5"),
    "regression": (NUMBERS, {"label_type": "quantity"}, Regression, 1, "2.5"),
    "multi-label": (
        [["a"], [], ["b", "c"], ["a", "c"]],
        {"label_type": "multi"},
        MultiLabel,
        3,
        "b+c",
    ),
}


def rows_by_id(graph):
    sources, targets = graph.endpoint_ids(graph.relation.rows()[0])
    return sorted(zip(sources.tolist(), targets.tolist(), strict=True))


@pytest.mark.parametrize("case", TARGETS)
def test_a_target_follows_its_nodes(case):
    labels, options, variant, width, text = TARGETS[case]
    graph = pickle.loads(pickle.dumps(graphaudit.load(EDGES, labels, **options)))
    target = graph.target
    assert (type(target), target.width, target.text(2)) == (variant, width, text)
    assert target.labelled.tolist() == (graph.labels >= 0).tolist() == [True, False, True, True]
    assert target.perfect_predictions(np.array([0, 2, 3])).shape == (3, width)

    hashes, keep = target.hashes(), np.array([False, True, True, True])
    assert (hashes != 0).tolist() == target.labelled.tolist()
    assert target.masked(keep).hashes().tolist() == [0, *hashes[1:].tolist()]
    assert graph.subgraph(keep).target.hashes().tolist() == hashes[1:].tolist()
    assert graph.reordered(np.array([2, 0, 3, 1])).target.text(0) == text


def test_edges_keep_their_ids_when_nodes_are_reordered_or_dropped():
    graph = graphaudit.load(EDGES, [0, 0, 1, 1])
    assert rows_by_id(graph.reordered(np.array([2, 0, 3, 1]))) == sorted(EDGES)
    part = graph.subgraph(np.array([False, True, True, True]))
    assert rows_by_id(part) == [(2, 1), (2, 3), (3, 3)]
    assert (part.link_count, part.edges.counts.rows, part.edges.counts.self_loops) == (2, 3, 1)


def test_memberships_keep_their_ids_and_are_not_edges():
    memberships = [(0, 7), (1, 7), (1, 9), (2, 9), (3, 9)]
    graph = graphaudit.load(memberships, [0, 0, 1, 1], via="device")
    assert isinstance(graph.links, SharedNeighbours)
    assert rows_by_id(graph.reordered(np.array([2, 0, 3, 1]))) == memberships
    assert rows_by_id(graph.subgraph(np.array([False, True, True, True]))) == memberships[1:]
    with pytest.raises(TypeError, match="direct edges"):
        _ = graph.edges
