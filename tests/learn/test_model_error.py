"""`suspects` under exact labels, and under planted wrong ones."""

import numpy as np
import pytest
from scipy import special
from support.graphs import with_labels

import graphaudit
from graphaudit.learn.label_mixture import HeldOutScores, LabelMixture


def block_model(nodes, seed, degree=4, alike=0.7, separation=None):
    random, labels = np.random.default_rng(seed), np.arange(nodes) % 3
    sources, targets = random.integers(nodes, size=(2, nodes * degree // 2))
    is_alike = random.random(len(sources)) < alike
    targets = np.where(is_alike, targets - targets % 3 + sources % 3, targets)
    features = separation and separation * np.eye(3)[labels] + random.normal(size=(nodes, 3))
    return graphaudit.load(np.column_stack([sources, targets]), labels, features=features)


def with_wrong_labels(graph, nodes):
    labels = graph.labels.copy()
    labels[nodes] = (labels[nodes] + 1) % 3
    return with_labels(graph, labels)


@pytest.mark.slow
def test_exact_labels_name_nodes_in_at_most_5_percent_of_graphs():
    graphs = [
        block_model(nodes, seed, separation=separation)
        for nodes in (60, 120, 201)
        for separation in (None, 1.5)
        for seed in range(7)
    ]
    assert np.mean([len(graphaudit.suspects(graph)) > 0 for graph in graphs]) <= 0.05


def test_nodes_of_low_degree_are_not_suspects():
    graph = block_model(1500, 0, degree=3)
    result = graphaudit.suspects(graph)
    assert len(result) == 0 and not result.estimated_share
    copy = graphaudit.fix(graph, dry_run=True, drop_suspects=True).to_dict()
    assert "label-noise" not in [change["rule"] for change in copy["changes"]]


def test_a_small_graph_cannot_tell(mirror):
    result = graphaudit.suspects("airports-brazil")
    assert (len(result), result.can_tell) == (0, False) and "own error" in result.summary
    assert (
        "cannot tell"
        in graphaudit.check("airports-brazil", label_noise=True).not_run["label-noise"]
    )


@pytest.mark.slow
def test_minesweeper_has_no_suspects(mirror):
    result = graphaudit.suspects("minesweeper")
    assert (len(result), result.estimated_share) == (0, 0) and "Up to 5%" in result.summary


@pytest.mark.parametrize("count", [0, 3, 30])
def test_wrong_labels_among_well_separated_classes_are_named(count):
    graph = block_model(300, 0, degree=20, alike=0.98, separation=10)
    wrong = np.random.default_rng(0).permutation(300)[:count]
    result = graphaudit.suspects(with_wrong_labels(graph, wrong))
    assert result.can_tell and set(result.nodes) <= set(wrong) and len(result) >= count / 3


def test_the_mixture_recovers_its_parameters():
    random, nodes = np.random.default_rng(0), 8000
    scores, log_degrees = random.normal(size=(1, nodes, 3)), random.normal(size=nodes)
    logits = 4 * np.exp(0.5 * log_degrees)[:, None] * scores[0]
    true = random.multinomial(1, special.softmax(logits, axis=1)).argmax(axis=1)
    labels = (true + (random.random(nodes) < 0.1) * random.integers(1, 3, nodes)) % 3
    data = HeldOutScores(scores, log_degrees, labels)
    mixture = LabelMixture.initial(data).fit(data)
    fitted = mixture.weights[0], mixture.exponents[0], mixture.rate
    assert fitted == pytest.approx((4, 0.5, 0.1), rel=0.15)
