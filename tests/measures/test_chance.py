import networkx as nx
import numpy as np
import pytest
from support import literal

import graphaudit


def rewired(ends, classes, random):
    near, far = random.permutation(ends).reshape(2, -1)
    joint = np.bincount(near * classes + far, minlength=classes**2).reshape(classes, -1)
    joint = (joint + joint.T) / len(ends)
    q, trace = joint.sum(1), np.trace(joint)
    return trace, (trace - q @ q) / (1 - q @ q), 2 - literal.entropy(joint) / literal.entropy(q)


@pytest.mark.parametrize(
    ("edges", "classes", "skew"),
    [(500, 40, 1), (5000, 7, 2), (3000, 2, 3), (2000, 300, 2), (300, 5, 1)],
)
def test_intervals_agree_with_seeded_rewiring(edges, classes, skew):
    random = np.random.default_rng(0)
    labels = (classes * random.random(2 * edges) ** skew).astype(int)
    chance = graphaudit.stats(np.arange(2 * edges).reshape(-1, 2), labels).chance
    draws = np.array([rewired(labels, classes, random) for _ in range(600)]).T
    for level, values in zip(chance.values(), draws, strict=True):
        assert level.mean == pytest.approx(values.mean(), abs=0.35 * values.std())
        assert 0.91 <= np.mean((level.low <= values) & (values <= level.high)) <= 0.99


def test_intervals_cover_degree_preserving_swaps_of_a_simple_graph():
    graph = nx.barabasi_albert_graph(400, 3, seed=0)
    labels, inside = np.random.default_rng(0).integers(5, size=400), []
    for seed in range(40):
        result = graphaudit.stats(list(nx.double_edge_swap(graph, 1500, 10**5, seed).edges), labels)
        inside += [level.low <= result[key] <= level.high for key, level in result.chance.items()]
    assert np.mean(inside) >= 0.9


def test_random_labels_over_many_classes_are_not_called_informative():
    for seed in range(20):
        random = np.random.default_rng(seed)
        result = graphaudit.stats(
            random.integers(1000, size=(500, 2)), random.integers(40, size=1000)
        )
        assert result.li_edge == pytest.approx(0.22, abs=0.04)
        assert "nothing beyond chance" in result.reading[1]


def test_the_reading_tells_a_pattern_from_homophily():
    reading = graphaudit.stats(graphaudit.synth("sbm", h_adj=-0.3, li=0.8)).reading
    assert reading[0].startswith("Heterophilous") and "is informative" in reading[1]


def test_the_reading_warns_where_h_edge_misleads(mirror):
    assert "h_edge (0.53) misleads" in graphaudit.stats("deezer-europe").reading[-1]
    assert "misleads" not in " ".join(graphaudit.stats("cora").reading)
