from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from support import literal
from support.graphs import edge_table

import graphaudit


def test_a_small_graph_gets_the_interval_of_all_its_shuffles():
    graph = nx.lollipop_graph(4, 6)
    edges, values = list(graph.edges), []
    for members in combinations(graph, 4):
        nx.set_node_attributes(graph, {node: node in members for node in graph}, "y")
        values.append(nx.attribute_assortativity_coefficient(graph, "y"))
    chance = graphaudit.stats(edges, [1] * 4 + [0] * 6).chance["h_adj"]
    assert chance.mean == pytest.approx(np.mean(values), abs=0.03)
    assert 0.93 <= np.mean([chance.low - 1e-9 <= h <= chance.high + 1e-9 for h in values]) < 1


@pytest.mark.parametrize(
    ("edges", "classes", "skew"),
    [(500, 40, 1), (5000, 7, 2), (3000, 2, 3), (2000, 300, 2), (300, 5, 1)],
)
def test_intervals_agree_with_true_shuffles(edges, classes, skew):
    def measured(labels):
        joint = np.bincount(labels[::2] * classes + labels[1::2], minlength=classes**2)
        joint = (joint.reshape(classes, -1) + joint.reshape(classes, -1).T) / len(labels)
        q, trace = joint.sum(1), np.trace(joint)
        return trace, (trace - q @ q) / (1 - q @ q), 2 - literal.entropy(joint) / literal.entropy(q)

    random = np.random.default_rng(0)
    labels = (classes * random.random(2 * edges) ** skew).astype(int)
    chance = graphaudit.stats(np.arange(2 * edges).reshape(-1, 2), labels).chance
    draws = np.array([measured(random.permutation(labels)) for _ in range(600)]).T
    for level, values in zip(chance.values(), draws, strict=True):
        assert level.mean == pytest.approx(values.mean(), abs=0.35 * values.std())
        assert 0.91 <= np.mean((level.low <= values) & (values <= level.high)) <= 0.995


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


def test_the_summary_distinguishes_a_pattern_from_homophily():
    reading = graphaudit.stats(graphaudit.synth("sbm", h_adj=-0.3, li=0.8)).reading
    assert reading[0].startswith("Heterophilous") and "is informative" in reading[1]


def test_the_summary_warns_where_h_edge_misleads(mirror):
    assert "h_edge (0.53) misleads" in graphaudit.stats("deezer-europe").reading[2]
    assert "misleads" not in " ".join(graphaudit.stats("cora").reading)


def test_a_rare_class_that_links_to_itself_leads_the_summary():
    random = np.random.default_rng(0)
    edges = np.vstack(
        [random.integers(20_000, size=(200_000, 2)), random.integers(200, size=(400, 2))]
    )
    result = graphaudit.stats(edges, np.arange(20_000) < 200)
    ends = np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]]), axis=0) < 200
    times = 2 * ends.all(axis=1).sum() / ends.sum() / ends.mean()
    assert result.lift["times"] == pytest.approx(times) and times > 10
    assert (
        result.reading[0].startswith("The rare class") and f"{times:.1f} times" in result.reading[0]
    )
    assert "little" not in " ".join(result.reading)
    findings = graphaudit.check(edges, np.arange(20_000) < 200).findings
    assert "uninformative-graph" not in [finding.rule for finding in findings]


def test_three_measured_edges_are_too_few_to_tell():
    edges, labels = [(0, 1), (2, 3), (4, 5)], np.append([0, 0, 1, 1, 0, 1], np.arange(2702) % 7)
    for labelled in (labels, np.append([0, 0, 0, 1, 2, 3], labels[6:])):
        (reading,) = graphaudit.stats(edges, labelled).reading
        assert reading.startswith("Too few edges to tell") and "3 measured edges" in reading
        assert "too few" in graphaudit.check(edges, labelled).not_run["uninformative-graph"]
    assert graphaudit.directed([(0, 1), (3, 2)], labels).conclusion.startswith("Too few to tell")


def test_two_sides_of_a_graph_with_hubs_are_heterophilous():
    edges = [(hub, leaf) for leaf in range(5, 1000) for hub in (leaf % 5, (leaf + 1) % 5)]
    assert graphaudit.stats(edges, np.arange(1000) < 5).reading[0].startswith("Heterophilous")


def test_the_summary_describes_only_labels(mirror):
    reading = " ".join(graphaudit.stats("minesweeper").reading)
    assert "next to nothing" in reading and "Neighbours' features may help" in reading
    (finding,) = (f for f in graphaudit.check("minesweeper").findings if "uninf" in f.rule)
    assert "features may still be informative" in finding.message


@pytest.mark.parametrize(("classes", "weight"), [(30, 1e5), (3, 1e14)])
def test_one_heavy_edge_gives_no_verdict(classes, weight):
    random = np.random.default_rng(0)
    edges = edge_table(random.integers(1000, size=(5000, 2)), np.append(weight, np.ones(4999)))
    results = (
        graphaudit.stats(edges, random.integers(classes, size=1000), weight_col="w")
        for _ in range(30)
    )
    assert sum(not result.reading[0].startswith("Too few") for result in results) <= 1


def test_a_rare_class_stands_out_among_many():
    random = np.random.default_rng(0)
    labels = np.append([0] * 60, 1 + (60 * random.random(9940) ** 3).astype(int))
    edges = random.integers(10_000, size=(50_000, 2))
    planted = np.vstack([edges, random.integers(60, size=(100, 2))])
    assert graphaudit.stats(planted, labels).reading[0].startswith("The rare class '0'")
    readings = [graphaudit.stats(edges, random.permutation(labels)).reading for _ in range(30)]
    assert sum("rare class" in reading[0] for reading in readings) <= 1
