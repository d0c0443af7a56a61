"""Planted effects that the means of neighbours' features miss."""

from functools import cache

import numpy as np
import pytest
from scipy import sparse

import graphaudit
from graphaudit.learn import ablations, messages, metrics, propagation
from graphaudit.learn.split_models import SplitModels
from graphaudit.learn.splitting import Split

NODES = 1600
SPLIT = Split(*np.split(np.arange(NODES), [800, 1200]))


@cache
def random_graph():
    rng = np.random.default_rng(0)
    edges = np.unique(np.sort(rng.integers(NODES, size=(3 * NODES, 2))), axis=0)
    edges = edges[edges[:, 0] != edges[:, 1]]
    upper = sparse.coo_array((np.ones(len(edges)), edges.T), (NODES, NODES))
    return edges, (upper + upper.T).tocsr(), rng.normal(size=(NODES, 5))


def load(values):
    edges, _, features = random_graph()
    labels = 1 * (values > np.median(values))
    return graphaudit.load(edges, labels, features=features, directed=False)


def fit_and_score(values):
    graph = load(values)
    (fit,) = ablations.fit_ablations(graph, [SPLIT], 0, [])
    truth = graph.target.truth(fit.test)
    return fit, {name: metrics.roc_auc(rows, truth).value for name, rows in fit.predictions.items()}


@pytest.mark.parametrize(("statistic", "reduce"), [("max", max), ("min", min), ("spread", np.ptp)])
def test_an_extreme_of_the_neighbours_is_found_and_named(statistic, reduce):
    _, adjacency, features = random_graph()
    groups = np.split(features[adjacency.indices, 2], adjacency.indptr[1:-1])
    fit, scores = fit_and_score(np.array([reduce(group) if len(group) else 0 for group in groups]))
    assert scores["neighbour_features"] > 0.98 and scores["all"] > 0.98
    assert next(iter(fit.column_gains)).name == f"neighbour_column_3_{statistic}"


def test_neighbours_that_meet_several_conditions_are_counted():
    _, adjacency, features = random_graph()
    _, scores = fit_and_score(adjacency @ (features[:, :3] > 0).all(axis=1))
    assert scores["all"] > 0.97 and scores["neighbour_features"] < 0.9


def test_uninformative_edges_give_no_gain_and_no_columns():
    fit, scores = fit_and_score(
        random_graph()[2][:, 0] + np.random.default_rng(1).normal(size=NODES)
    )
    assert scores["all"] == pytest.approx(scores["features"], abs=0.01)
    assert not fit.column_gains
    assert set(fit.validation) == set(SPLIT.validation)
    assert fit.validation_predictions["all"].shape == (len(SPLIT.validation), 2)


def test_a_message_counts_the_labels_around_its_sender_without_its_receiver():
    _, adjacency, features = random_graph()
    graph = load(features[:, 0])
    models = SplitModels(graph, np.arange(NODES), SPLIT.train, SPLIT)
    receivers, senders = (nodes[::50] for nodes in adjacency.nonzero())
    counted = messages._other_labels(models, adjacency, senders, receivers)
    for receiver, sender, counts in zip(receivers, senders, counted, strict=True):
        around = adjacency[[sender]].indices
        known = np.intersect1d(around[around != receiver], SPLIT.train)
        assert counts.tolist() == [len(around) - len(known), graph.labels[known].sum()]


def test_messages_are_learnt_where_a_sample_has_its_rare_class_last(monkeypatch):
    monkeypatch.setattr(messages, "_MAX_TRAINING_LINKS", 1500)
    monkeypatch.setattr(messages, "_MAX_VALIDATION_LINKS", 750)
    _, adjacency, features = random_graph()
    graph, rows = load(adjacency @ (features[:, 0] > 1)), np.arange(NODES)
    sample = Split(*(part[graph.labels[part].argsort(kind="stable")] for part in SPLIT))
    models = SplitModels(graph, rows, SPLIT.train, sample)
    senders = messages.find_senders(adjacency, rows, features.astype(np.float32))
    predicted, _ = messages.fit_messages(models, adjacency, senders, models.known)
    truth = graph.target.truth(models.held_out)
    assert metrics.roc_auc(predicted, truth).value > 0.9


def test_diffusion_is_personalised_pagerank():
    _, adjacency, features = random_graph()
    looped = adjacency + sparse.eye_array(NODES)
    scale = sparse.diags_array(looped.sum(axis=1) ** -0.5)
    expected = start = features - features.mean(axis=0)
    for _ in range(10):
        expected = 0.9 * (scale @ looped @ scale @ expected) + 0.1 * start
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    aggregator = propagation.make_aggregator(load(features[:, 0]), SPLIT.test, directed=False)
    diffused = aggregator.diffuse(features.astype(np.float32))
    assert diffused == pytest.approx(expected[SPLIT.test], abs=1e-4)
