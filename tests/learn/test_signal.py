"""`signal` on planted graphs, on shuffled labels, and against its own test labels."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.metrics import average_precision_score, r2_score
from support.graphs import with_labels

import graphaudit
from graphaudit.learn import ablations, metrics, plan, splitting

NODES = 1500


def random_graph(seed=0, nodes=NODES):
    rng = np.random.default_rng(seed)
    return rng, rng.integers(nodes, size=(4 * nodes, 2)), rng.normal(size=(nodes, 4))


def sums(edges, values):
    """Over each node's out-neighbours, and over its in-neighbours."""
    endpoints = edges.T, edges.T[::-1]
    return (np.bincount(ours, values[theirs], len(values)) for ours, theirs in endpoints)


@pytest.mark.parametrize("is_regression", [False, True])
def test_signal_only_in_neighbours_features(is_regression):
    _, edges, features = random_graph()
    target = sum(sums(edges, features[:, 0]))
    result = graphaudit.signal(
        edges, target if is_regression else 1 * (target > 0), features=features
    )
    assert (result.graph_helps, result.metric) == ("yes", "r2" if is_regression else "roc_auc")
    assert result.direction_helps == "no" and result.scores["neighbour_features"] > 0.8
    assert "comes from neighbours' features" in result.to_dict()["graph_helps"]["text"]


def test_signal_only_in_direction():
    _, edges, features = random_graph()
    out, back = sums(edges, features[:, 0])
    result = graphaudit.signal(edges, 1 * (out > back), features=features)
    assert (
        result.direction_helps == "yes"
        and result.scores["all"] > 0.9 > 0.65 > result.scores["undirected"]
    )


@pytest.mark.usefixtures("leaks_waived")
def test_signal_only_in_degree_and_no_features():
    _, edges, _ = random_graph()
    result = graphaudit.signal(edges, 1 * (np.bincount(edges.ravel(), minlength=NODES) > 8))
    assert result.scores["features"] is None and result.scores["structure"] > 0.99
    assert "comes from degrees" in result.to_dict()["graph_helps"]["text"]


@pytest.mark.parametrize("width", [2, 5, 10])
def test_a_graph_built_from_the_features_gets_no_credit_for_their_xor(width):
    features = np.random.default_rng(width).normal(size=(NODES, width))
    near = KDTree(features).query(features, 11)[1][:, 1:]
    edges = np.column_stack([np.arange(NODES).repeat(10), near.ravel()])
    result = graphaudit.signal(edges, 1 * (features[:, 0] * features[:, 1] > 0), features=features)
    assert result.graph_helps != "yes" and result.scores["features"] > 0.9


def test_weights_count():
    rng, noise, _ = random_graph()
    labels = np.arange(NODES) % 3
    alike = np.column_stack(
        [np.arange(NODES), (np.arange(NODES) + 3 * rng.integers(1, 400, NODES)) % NODES]
    )
    rows = [*((a, b, 1) for a, b in noise.tolist()), *((a, b, 100) for a, b in alike.tolist())]
    weighted = graphaudit.signal(rows, labels, weight_col=3)
    assert weighted.gain > graphaudit.signal(np.vstack([noise, alike]), labels).gain + 0.1


@pytest.mark.slow
def test_shuffled_labels_seldom_get_a_yes():
    answers = []
    for seed in range(40):
        rng, edges, features = random_graph(seed, 300)
        labels = rng.integers(2 + seed % 3, size=300)
        result = graphaudit.signal(edges, labels, features=features if seed % 2 else None)
        answers += result.graph_helps, result.direction_helps
    assert answers.count("yes") <= 2


def test_test_labels_change_no_prediction():
    rng, edges, _ = random_graph()
    words = sparse.random_array((NODES, 300), density=0.05, format="csr", rng=rng)
    graph = graphaudit.load(edges, rng.integers(3, size=NODES), features=words)
    splits = splitting.choose_splits(graph, plan.Training(runs=1), repeat=True)[0]
    changed = graph.labels.copy()
    changed[splits[0][2]] = 0
    ours, theirs = (
        ablations.fit_ablations(one, splits, 0, [None])[0].predictions
        for one in (graph, with_labels(graph, changed))
    )
    assert all(np.array_equal(ours[model], theirs[model]) for model in ours)


@pytest.mark.parametrize("metric", [metrics.accuracy, metrics.roc_auc, metrics.r2])
def test_the_influences_give_the_spread_over_fresh_samples(metric):
    rng, scores = np.random.default_rng(0), []
    for _ in range(400):
        labels = 1 * (rng.random(400) < 0.2)
        scores.append(metric(np.eye(2)[labels][:, ::-1] + rng.normal(0, 0.5, (400, 2)), labels))
    errors = [np.linalg.norm(score.influence) for score in scores]
    assert np.mean(errors) == pytest.approx(np.std([score.value for score in scores]), rel=0.15)


def test_r2_against_scikit_learn():
    predicted, targets = np.random.default_rng(0).normal(size=(2, 50))
    assert metrics.r2(predicted[:, None], targets).value == pytest.approx(
        r2_score(targets, predicted)
    )


def test_few_test_nodes_give_no_verdict():
    rng, edges, _ = random_graph(nodes=40)
    result = graphaudit.signal(edges, rng.integers(3, size=40))
    assert result.graph_helps == "unclear" and "Too few to tell" in result.render()


def test_minesweeper(mirror, cli):
    result = cli("signal", "minesweeper", "--format", "json").json
    assert (
        result["gain"] > 0.35
        and "their training labels carry almost no signal" in result["graph_helps"]["text"]
    )


def test_average_precision_against_scikit_learn():
    rng = np.random.default_rng(0)
    decision, positive, weights = rng.integers(20, size=99), rng.random(99) < 0.2, rng.random(99)
    assert metrics.average_precision(decision, positive, weights).value == pytest.approx(
        average_precision_score(positive, decision, sample_weight=weights)
    )


@pytest.mark.usefixtures("leaks_waived")
def test_a_sample_keeps_a_rare_class_and_its_true_share(monkeypatch):
    monkeypatch.setattr(ablations, "MAX_SAMPLE_SIZES", (400, 200, 200))
    _, edges, features = random_graph(nodes=10_000)
    labels = 1 * (features[:, 0] > np.quantile(features[:, 0], 0.99))
    result = graphaudit.signal(edges, labels, features=features)
    assert result.test_classes == {"0": 175, "1": 25} and "seeded sample" in result.render()
    assert (
        result.precisions["chance"] == pytest.approx(0.01) and result.precisions["features"] > 0.5
    )


@pytest.mark.usefixtures("leaks_waived")
def test_a_split_without_validation_nodes_borrows_training_nodes():
    _, edges, features = random_graph()
    splits = np.where(np.arange(NODES) < 1000, "train", "test")
    result = graphaudit.signal(edges, 1 * (features[:, 0] > 0), features=features, splits=splits)
    assert (result.test_nodes, result.runs) == (500, 1) and result.scores["features"] > 0.99


@pytest.mark.slow
def test_the_gain_in_tables_and_requirements(cli):
    gain = graphaudit.signal("cora").gain
    assert graphaudit.table("cora", columns="graph_gain")[0]["graph_gain"] == gain
    assert cli("check", "cora", "--require", "graph_gain > 0.05").code == 0
    assert cli("check", "cora", "--require", "graph_gain > 0.5").code == 1
    assert [row["gain"] for row in cli("signal", "cora", "cora", "--format", "json").json] == [
        gain
    ] * 2
    few = graphaudit.check([(0, 1), (1, 2)], ["a", "a", "b"], require="graph_gain < 1")
    assert not few.passed and few.figures["graph_gain"] is None


def test_the_usual_ten_splits_are_fetched_only_when_needed(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHAUDIT_HOME", str(tmp_path))
    graphaudit.stats("actor")
    assert not list(tmp_path.rglob("*split*"))
    with monkeypatch.context() as offline:
        offline.setenv("GRAPHAUDIT_MIRROR", str(tmp_path / "nothing"))
        assert "splits could not be fetched" in graphaudit.check("actor").render()
    graph, stored = graphaudit.load("actor"), np.load(next(mirror.rglob("film_split*_7.npz")))
    assert sorted(graph.ids[graph.splits.test[7]]) == np.flatnonzero(stored["test_mask"]).tolist()


def nearest_graph(points):
    near = KDTree(points).query(points, 11)[1][:, 1:]
    return np.column_stack([np.arange(len(points)).repeat(10), near.ravel()])


@pytest.mark.parametrize("transform", [np.asarray, lambda x: np.exp(3 * x)])
def test_a_graph_built_from_a_few_of_the_columns_gets_no_credit(transform):
    features = np.random.default_rng(0).normal(size=(NODES, 30))
    labels = 1 * (features[:, 0] * features[:, 1] > 0)
    assert (
        graphaudit.signal(
            nearest_graph(features[:, :2]), labels, features=transform(features)
        ).graph_helps
        != "yes"
    )


@pytest.mark.usefixtures("leaks_waived")
def test_an_amount_that_is_mostly_zero_is_seen():
    rng, edges, features = random_graph()
    features[:, 0] = (rng.random(NODES) < 0.4) * rng.lognormal(3, 2, NODES)
    assert (
        graphaudit.signal(edges, 1 * (features[:, 0] > 20), features=features).scores["features"]
        > 0.99
    )


@pytest.mark.usefixtures("leaks_waived")
def test_a_trend_in_the_features_is_not_the_graphs():
    _, edges, features = random_graph()
    features[:, 1], splits = np.arange(NODES), np.repeat(["train", "valid", "test"], NODES // 3)
    result = graphaudit.signal(
        edges, features[:, 0] + features[:, 1] / 400, features=features, splits=splits
    )
    assert result.scores["features"] > 0.85 and result.graph_helps != "yes"


def test_rows_in_the_order_of_the_ids_have_no_direction():
    result = graphaudit.signal(np.sort(random_graph()[1]), np.arange(NODES) * 3 // NODES)
    assert (result.graph_helps, result.direction_helps) != (
        "yes",
        "yes",
    ) and "order of the ids" in result.render()


def test_noisy_weights_give_direction_no_credit():
    rng, edges, _ = random_graph()
    edges[:, 1] += edges[:, 0] % 3 * (rng.random(len(edges)) < 0.7) - edges[:, 1] % 3
    rows = [
        (*pair, weight)
        for pair, weight in zip(
            edges.tolist(), np.exp(3 * rng.normal(size=len(edges))), strict=True
        )
    ]
    rows = [(b, a, w) if index % 2 else (a, b, w) for index, (a, b, w) in enumerate(rows)]
    assert graphaudit.signal(rows, np.arange(NODES) % 3, weight_col=3).direction_helps != "yes"
    assert (
        graphaudit.signal(
            [(a, b, 0) for a, b, _ in rows], np.arange(NODES) % 3, weight_col=3
        ).graph_helps
        != "yes"
    )


def test_the_source_is_found_beside_features_that_matter():
    _, edges, features = random_graph()
    degrees = np.bincount(edges.ravel(), minlength=NODES)
    assert (
        graphaudit.signal(edges, features[:, 0] + degrees / 5, features=features).source
        == "structure"
    )


def test_a_dominant_class_gives_no_confident_no():
    rng, edges, _ = random_graph(nodes=5000)
    labels = np.minimum(np.arange(5000) // 100, 2)
    edges = np.vstack(
        [edges, rng.integers(100, size=(40, 2)), 100 + rng.integers(100, size=(40, 2))]
    )
    assert graphaudit.signal(edges, labels).graph_helps != "no"


@pytest.mark.usefixtures("leaks_waived")
def test_one_class_among_validation_or_training_nodes():
    _, edges, features = random_graph()
    labels, splits = (
        1 * (features[:, 0] > 0),
        np.repeat(["train", "test"], NODES // 2).astype(object),
    )
    splits[:200][labels[:200] == 0] = "valid"
    assert (
        graphaudit.signal(edges, labels, features=features, splits=splits).scores["features"] > 0.99
    )
    with pytest.raises(graphaudit.GraphAuditError, match="too few training labels"):
        graphaudit.signal(edges, np.where(splits == "train", 0, labels), splits=splits)


def test_many_classes_count_against_the_memory_limit():
    with pytest.raises(graphaudit.GraphAuditError, match="over the limit"):
        graphaudit.signal(random_graph(nodes=6000)[1], np.arange(6000) % 300, memory_limit="100MB")
