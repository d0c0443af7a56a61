"""The answer of `signal` for a rare class, and for the user's own model."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import average_precision_score, roc_curve

import graphaudit
from graphaudit.learn import ablations, metrics

NODES = 1200
PARTS = np.repeat(["train", "valid", "test"], NODES // 3)
IS_TEST = PARTS == "test"


class Case:
    """A target that adds up a feature, a column that only the user has, and a graph effect."""

    def __init__(self, seed=0, effect=1.5, cuts=(0.5,)):
        rng = np.random.default_rng(seed)
        self.features = rng.normal(size=(NODES, 2))
        self.edges = np.column_stack(
            [np.arange(NODES).repeat(2), rng.integers(NODES, size=2 * NODES)]
        )
        both = np.vstack([self.edges, self.edges[:, ::-1]])
        means = np.bincount(both[:, 0], self.features[both[:, 1], 1]) / np.bincount(both[:, 0])
        self.hidden, self.own = 1.2 * rng.normal(size=NODES), self.features[:, 0]
        self.from_graph = effect * means / means.std()
        self.labels = self.own + self.hidden + self.from_graph + rng.normal(0, 0.7, NODES)
        if cuts:
            self.labels = np.digitize(self.labels, np.quantile(self.labels, cuts))

    def signal(self, predictions=None):
        return graphaudit.signal(
            self.edges,
            self.labels,
            features=self.features,
            splits={part: part == PARTS for part in ("train", "valid", "test")},
            predictions=predictions,
            directed=False,
        )


def scikit_learn_recall(decision, is_positive, weights, share):
    false_rate, recall, _ = roc_curve(is_positive, decision, sample_weight=weights)
    prevalence = np.average(is_positive, weights=weights)
    return np.interp(share, prevalence * recall + (1 - prevalence) * false_rate, recall)


@pytest.mark.parametrize("share", [0.01, 0.05, 0.5])
def test_recall_at_top_against_scikit_learn(share):
    rng = np.random.default_rng(0)
    ranking = rng.integers(40, size=300), rng.random(300) < 0.2, rng.random(300)
    assert metrics.recall_at_top(*ranking, share) == pytest.approx(
        scikit_learn_recall(*ranking, share)
    )


def test_recall_at_top_by_hand():
    is_positive = np.isin(np.arange(100), [0, 2, 50, 99])
    assert metrics.recall_at_top(-np.arange(100), is_positive, np.ones(100), 0.05) == 0.5
    assert metrics.recall_at_top(np.zeros(100), is_positive, np.ones(100), 0.05) == 0.05


def test_a_rare_class_is_scored_without_and_with_the_graph():
    case = Case(effect=3, cuts=(0.9,))
    result = case.signal()
    rare = result.to_dict()["rarer_class"]
    recalls = rare["recall_top_5_percent"]
    assert (rare["name"], rare["share"]) == ("1", case.labels[IS_TEST].mean())
    assert recalls["all"] > recalls["features"] + 0.1
    assert f"top 5% from {recalls['features']:.1%} to {recalls['all']:.1%}" in result.graph_text()
    assert "top 1%" in result.render() and "graphaudit features" in result.graph_text()


def test_a_sample_is_weighted_back_to_the_true_class_share(monkeypatch):
    monkeypatch.setattr(ablations, "MAX_SAMPLE_SIZES", (200, 100, 120))
    case = Case(cuts=(0.9,))
    # Any sample of the common class gives the same curve if all of its nodes tie.
    scores = np.where(case.labels == 1, case.own, 0)
    result, truth = case.signal(scores).to_dict(), case.labels[IS_TEST]
    assert result["test_nodes"] == 120
    assert result["average_precision"]["predictions"] == pytest.approx(
        average_precision_score(truth, scores[IS_TEST])
    )
    for percent in (1, 5):
        recalls = result["rarer_class"][f"recall_top_{percent}_percent"]
        assert recalls["chance"] == pytest.approx(percent / 100)
        assert recalls["predictions"] == pytest.approx(
            scikit_learn_recall(scores[IS_TEST], truth, None, percent / 100)
        )


@pytest.mark.parametrize("cuts", [(0.5,), (1 / 3, 2 / 3), None], ids=["two", "three", "regression"])
def test_the_graph_adds_to_a_model_that_lacks_it_and_not_to_one_that_has_it(cuts):
    case = Case(cuts=cuts)

    def as_predictions(score):
        is_multi_class = cuts and len(cuts) > 1
        return np.outer(score, [-1, 0, 1]) + np.array([0, 0.5, 0]) if is_multi_class else score

    result = case.signal(as_predictions(case.own + case.hidden))
    assert result.graph_text().startswith("The graph adds to your model")
    assert result.to_dict()["predictions"]["stacked"]
    assert result.gain == pytest.approx(
        result.scores["stacked_all"] - result.scores[result.baseline]
    )
    result = case.signal(as_predictions(case.own + case.hidden + case.from_graph))
    assert result.scores["all"] > result.scores["features"] + 0.05
    assert result.graph_helps != "yes" and result.gain < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_the_graph_is_not_credited_with_what_stacking_gives(seed):
    case = Case(seed, effect=0)
    result = case.signal(case.hidden)
    assert result.scores["stacked_all"] > result.scores["predictions"] + 0.04
    assert (result.graph_helps, result.baseline) == ("no", "stacked_features")


def test_only_the_order_of_two_classes_scores_counts():
    case = Case()
    assert case.signal(special.expit(3 * case.hidden)).gain == case.signal(case.hidden).gain


def test_predictions_that_were_fitted_on_validation_nodes_are_not_stacked():
    case = Case()
    result = case.signal(np.where(IS_TEST, special.expit(case.hidden), case.labels))
    assert not result.is_stacked and result.graph_helps == "yes"
    assert "may have been fitted on the validation nodes" in result.graph_text()


def test_without_stacking_the_gain_is_measured_from_the_better_baseline():
    case = Case()
    strong = case.signal(np.where(IS_TEST, case.own + case.hidden + case.from_graph, np.nan))
    assert strong.scores["all"] > strong.scores["features"] + 0.05
    assert (strong.graph_helps, strong.baseline) == ("unclear", "predictions")
    assert "no predictions for validation nodes" in strong.graph_text()
    weak = case.signal(np.where(IS_TEST, case.features[:, 1], np.nan))
    assert (weak.graph_helps, weak.baseline) == ("yes", "features")


def test_the_feature_that_carries_the_gain_is_named_and_no_gnn_is_recommended():
    result = Case().signal()
    best = next(iter(result.column_gains))
    assert (best.group, best.source, best.statistic) == ("neighbour_features", "column_2", "mean")
    assert result.to_dict()["top_features"][0]["name"] == best.name
    assert best.name in result.graph_text()
    assert not result.to_dict()["try_gnn"] and "GNN" not in result.graph_text()


def test_the_report_points_to_features_and_to_no_gnn():
    case = Case()
    report = graphaudit.report(case.edges, case.labels, features=case.features, directed=False)
    assert report.answers[2].commands == ["graphaudit features SOURCE -o features.parquet"]
    assert next(iter(report.signal.column_gains)).name in report.answers[1].text


def test_uninformative_edges_name_no_feature():
    result = Case(effect=0).signal().to_dict()
    assert (result["top_features"], result["try_gnn"]) == ([], False)


def test_a_gnn_is_recommended_where_the_labels_are_more_than_two_hops_away():
    # Paths of seven nodes have one class. Only the middle node is a training node.
    nodes = np.arange(700).reshape(-1, 7)
    edges = np.column_stack([nodes[:, :-1].ravel(), nodes[:, 1:].ravel()])
    labels = np.random.default_rng(0).integers(2, size=100).repeat(7)
    step = np.tile(np.arange(7), 100)
    splits = {"train": step == 3, "valid": step == 0, "test": step == 6}
    result = graphaudit.signal(edges, labels, splits=splits, directed=False)
    assert result.to_dict()["try_gnn"] and "Also try a GNN" in result.graph_text()


@pytest.mark.parametrize(
    ("tables", "relation", "has_dates"),
    [
        (["transfers"], None, True),
        (["follows"], None, False),
        (["transfers", "follows"], None, True),
        (["transfers", "follows"], "transfers", True),
        (["transfers", "follows"], "follows", False),
    ],
)
def test_the_verdict_says_that_it_ignores_the_dates_of_edges(tmp_path, tables, relation, has_dates):
    rng, ids = np.random.default_rng(0), np.arange(200)
    pd.DataFrame({"id": ids, "label": ids % 2}).to_csv(tmp_path / "nodes.csv", index=False)
    for name in tables:
        edges = pd.DataFrame(2 * rng.integers(100, size=(400, 2)), columns=["src", "dst"])
        edges["src"] += rng.random(400) < 0.5
        edges["dst"] += (edges["src"] + (rng.random(400) < 0.2)) % 2
        if name == "transfers":
            edges["created_at"] = pd.date_range("2024-01-01", periods=400)
        edges.to_csv(tmp_path / f"{name}.csv", index=False)
    table = graphaudit.signal_table([tmp_path], runs=1, relation=relation)
    verdict = table.rows[0].to_dict()["graph_helps"]
    assert verdict["answer"] == "yes"
    sentence = "The edges' dates were ignored, so the gain may include hindsight."
    assert (sentence in verdict["text"]) == has_dates
    assert (sentence in " ".join(table.render().split())) == has_dates
