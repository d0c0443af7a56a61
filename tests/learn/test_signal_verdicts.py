"""`signal`'s baseline, its attribution of a gain, and a quick run of its calibration."""

import runpy
from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from support.graphs import ROOT, with_labels

import graphaudit

SCRIPT = runpy.run_path(str(ROOT / "benchmarks" / "calibration.py"))
PROTOCOLS = SCRIPT["generated_protocols"]()


def random_edges(nodes, seed=0):
    return np.random.default_rng(seed).integers(nodes, size=(4 * nodes, 2))


def evenly_trained():
    """Twenty training and twenty validation nodes per class; 300 of 400 test nodes are class 2."""
    labels = np.concatenate([np.arange(120) % 3, np.repeat([0, 1, 2], [40, 60, 300])])
    return labels, np.repeat(["train", "valid", "test"], [60, 60, 400])


def test_chance_is_the_largest_class_among_the_test_nodes():
    labels, splits = evenly_trained()
    result = graphaudit.signal(random_edges(520), labels, splits=splits)
    assert result.scores["chance"] == 0.75 and result.graph_helps != "yes"


@pytest.mark.slow
def test_probe_does_not_say_yes_to_a_model_that_loses_to_a_constant():
    pytest.importorskip("torch_geometric")
    (labels, splits), rng = evenly_trained(), np.random.default_rng(0)
    edges = random_edges(520)
    alike = [rng.choice(np.flatnonzero(labels == label)) for label in labels[edges[::2, 0]]]
    edges[::2, 1] = alike
    features = rng.normal(size=(520, 3)) + 0.3 * np.eye(3)[labels]
    result = graphaudit.probe(
        edges, labels, splits=splits, features=features, models="MLP,GCN", runs=1, steps=10
    )
    assert result.models["MLP"].mean < result.models["GCN"].mean < 0.75
    assert (
        not result.graph_helps.helps
        and "a constant prediction scores 75.0%" in result.graph_helps.text
    )


def test_chance_for_a_drifting_regression_target_is_the_test_mean():
    splits = np.repeat(["train", "valid", "test"], 100)
    result = graphaudit.signal(random_edges(300), np.arange(300) / 7, splits=splits)
    assert result.scores["chance"] == pytest.approx(0) and result.graph_helps != "yes"


def test_chance_for_several_labels_is_the_mean_over_all_rankings():
    tested = np.array([[1, 0, 1], [0, 1, 1], [0, 1, 0], [0, 0, 1], [1, 0, 0]])
    labels = np.vstack([np.random.default_rng(0).integers(2, size=(60, 3)), tested])
    splits = np.repeat(["train", "valid", "test"], [40, 20, 5])
    result = graphaudit.signal(random_edges(65), labels, splits=splits, label_type="multi")
    each = [
        average_precision_score(tested, np.tile(ranking, (3, 1)).T)
        for ranking in permutations(range(5))
    ]
    assert result.scores["chance"] == pytest.approx(np.mean(each))


def test_features_that_lose_to_chance_do_not_inflate_the_gain():
    (labels, splits), rng = evenly_trained(), np.random.default_rng(0)
    edges = random_edges(520)
    edges[:, 1] = [rng.choice(np.flatnonzero(labels == label)) for label in labels[edges[:, 0]]]
    result = graphaudit.signal(edges, labels, splits=splits, features=rng.normal(size=(520, 4)))
    assert result.scores["features"] < 0.6 and result.to_dict()["baseline"] == "chance"
    assert result.gain == pytest.approx(result.scores["all"] - 0.75)


def test_cora_with_shuffled_labels_and_twenty_training_nodes_per_class():
    cora, rng = graphaudit.load("cora"), np.random.default_rng(0)
    labels = (rng.permutation(cora.labels) + 1) % 7  # so that class 0 is not the largest
    splits = SCRIPT["per_class"](20)(labels, rng)
    result = graphaudit.signal(with_labels(cora, labels).with_features(None).with_splits(splits))
    tested = labels[splits.test[0]]
    assert result.scores["chance"] == np.bincount(tested).max() / len(tested)
    assert result.graph_helps == "no"


def with_direction(in_weight):
    """The target sums the out-neighbours' feature, and `in_weight` times the in-neighbours'."""
    edges, features = random_edges(1500), np.random.default_rng(1).normal(size=(1500, 2))
    out, back = (np.bincount(a, features[b, 0], 1500) for a, b in (edges.T, edges.T[::-1]))
    return edges, out + in_weight * back, features


@pytest.mark.parametrize(("in_weight", "is_most"), [(0.15, False), (-0.5, True)])
def test_direction_is_the_source_only_of_a_gain_that_it_gives_most_of(in_weight, is_most):
    edges, target, features = with_direction(in_weight)
    result = graphaudit.signal(edges, target, features=features)
    added = result.scores["all"] - result.scores["undirected"]
    assert added > 0.25 * result.gain and (added > 0.5 * result.gain) == is_most
    source = f"direction ({100 * added:.1f} of" if is_most else "neighbours' features"
    assert f"Most of it comes from {source}" in result.graph_text()


def test_the_report_page_makes_one_statement_about_direction():
    edges = random_edges(600)
    out_degree, in_degree = (np.bincount(endpoints, minlength=600) for endpoints in edges.T)
    audit = graphaudit.report(edges, 1 * (out_degree > in_degree))
    assert audit.signal.direction_helps == "yes" and not audit.directed.verdict.gain
    page = audit.render("markdown")
    assert page.count("Direction helps") == 1 and "No gain" not in page
    assert "does not clearly raise effective homophily" in page


@pytest.mark.slow
@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_null_seldom_gets_a_yes_and_a_planted_effect_does(name):
    protocol = PROTOCOLS[name]
    null = SCRIPT["with_uninformative_edges" if protocol.features else "with_shuffled_labels"]
    # ROC AUC on one split errs at the interval's nominal rate, which 20 draws cannot tell from 5%.
    shuffles = 100 if "class of two" in name else 20
    assert max(SCRIPT["false_yes_rates"](protocol, null, shuffles)) <= 0.05
    assert SCRIPT["detection_rate"](protocol, 5) >= 0.6
