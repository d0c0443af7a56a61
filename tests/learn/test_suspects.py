import numpy as np
import pytest
from support.graphs import with_labels

import graphaudit


def flipped(name):
    graph, random = graphaudit.load(name), np.random.default_rng(0)
    y, index = graph.labels.copy(), random.permutation(graph.nodes)[: graph.nodes // 10]
    y[index] = (y[index] + random.integers(1, len(graph.classes), len(index))) % len(graph.classes)
    return graph, index, graphaudit.suspects(with_labels(graph, y))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "f1"), [("cora", 0.78), ("cora-ml", 0.78), ("amazon-photo", 0.87)]
)
def test_flipped_labels_are_found(mirror, name, f1):
    graph, wrong, result = flipped(name)
    hits = np.isin(result.nodes, wrong)
    assert 2 * hits.sum() / (len(wrong) + len(result)) >= f1
    assert result.estimated_share == pytest.approx(0.1, abs=0.025)
    assert result.scores.mean() == pytest.approx(hits.mean(), abs=0.07)
    assert np.mean(result.suggested[hits] == graph.labels[result.nodes[hits]]) > 0.85
    first = result.to_dict()["suspects"][0]
    assert first["score"] == result.scores.max() and first["label"] != first["suggested"]


def test_shuffled_labels_name_nobody():
    graph = graphaudit.load("cora")
    result = graphaudit.suspects(
        with_labels(graph, np.random.default_rng(0).permutation(graph.labels))
    )
    assert (result.estimated_share, len(result)) == (None, 0) and "cannot tell" in result.render()


@pytest.mark.slow
def test_actor_cannot_tell(mirror):
    assert not graphaudit.suspects("actor").can_tell
    assert "cannot tell" in graphaudit.check("actor", label_noise=True).not_run["label-noise"]


def threshold_rule(flip_rate, seed=0, nodes=1500):
    """Return a graph with random edges whose label is a rule on two columns, and its flips."""
    random = np.random.default_rng(seed)
    tickets, tenure = random.poisson(1.5, nodes), random.integers(72, size=nodes)
    features = np.column_stack([tickets, tenure, random.normal(size=(nodes, 3))])
    is_flipped = random.random(nodes) < flip_rate
    labels = ((tickets >= 2) & (tenure < 50)) ^ is_flipped
    edges = random.integers(nodes, size=(2 * nodes, 2))
    return graphaudit.load(edges, labels.astype(int), features=features), is_flipped


def test_correct_labels_near_a_threshold_are_not_suspects():
    graph, is_flipped = threshold_rule(0.04)
    hits = is_flipped[graphaudit.suspects(graph).nodes]
    assert hits.mean() >= 0.95 and hits.sum() >= 0.85 * is_flipped.sum()


@pytest.mark.parametrize("seed", range(3))
def test_an_exact_threshold_rule_has_no_suspects(seed):
    assert len(graphaudit.suspects(threshold_rule(0, seed)[0])) == 0


def test_random_edges_are_not_evidence():
    evidence = {suspect.evidence for suspect in graphaudit.suspects(threshold_rule(0.04)[0])}
    assert "its features" in evidence and not any("neighbour" in text for text in evidence)


def test_random_features_are_not_evidence():
    random, labels = np.random.default_rng(0), np.arange(600) % 2
    edges = 2 * random.integers(300, size=(3000, 2)) + random.integers(2, size=(3000, 1))
    labels[:30] ^= 1
    result = graphaudit.suspects(edges, labels, features=random.normal(size=(600, 4)))
    assert len(result) >= 25 and all(suspect.evidence.endswith("neighbours") for suspect in result)


def test_a_page_of_suspects_is_as_private_as_its_input(tmp_path):
    edges = tmp_path / "edges.csv"
    edges.write_text("src,dst\n" + "".join(f"{node},{(node + 2) % 60}\n" for node in range(60)))
    edges.chmod(0o600)
    graphaudit.suspects(edges, np.arange(60) % 2).save(tmp_path / "suspects.html")
    assert (tmp_path / "suspects.html").stat().st_mode & 0o777 == 0o600
