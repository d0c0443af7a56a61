import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity
from support import literal
from support.graphs import cora, edge_table, random_graph

import graphaudit
from graphaudit.measures import structure


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(8))
def test_neighbourhood_measures_against_their_definitions(seed):
    edges, labels, weights = random_graph(seed, nodes=40, classes=3)
    column, used = ("w", weights) if seed % 2 else (None, None)
    result = graphaudit.stats(edge_table(edges, weights), labels, weight_col=column, full=True)
    matrix, y = literal.labelled_part(edges, labels, used)
    linked, alike = matrix.sum(1) > 0, y @ y.T > 0
    means = y[linked] / y[linked].sum(0)
    similarity = means.T @ cosine_similarity((matrix @ y)[linked]) @ means
    assert np.array(result.full.similarity) == pytest.approx(similarity)
    assert result.ccns_same == pytest.approx(np.diag(similarity).mean())
    assert result.ccns_different == pytest.approx(similarity[~np.eye(3, dtype=bool)].mean())
    averaged = (looped := matrix + np.eye(len(y))) / looped.sum(1, keepdims=True) @ y
    inner = averaged @ averaged.T
    nearer = (inner * alike).sum(1) / alike.sum(1) >= (inner * ~alike).sum(1) / (~alike).sum(1)
    assert result.h_agg == pytest.approx(max(2 * nearer.mean() - 1, 0))
    assert result.h_two_hop == pytest.approx(literal.score(edges, labels, used, ("U", "U"), True))
    without = [
        literal.measures(edges, np.where(np.arange(40) == node, -1, labels), used)["h_adj"]
        for node in np.flatnonzero(labels >= 0)
    ]
    assert result.h_adj_se == pytest.approx(np.sqrt((len(y) - 1) * np.var(without)))
    joint = y.T @ matrix @ y
    assert np.array(result.full.compatibility) == pytest.approx(joint / joint.sum(1, keepdims=True))
    assert [row.degree_share for row in result.full.per_class] == pytest.approx(
        joint.sum(1) / joint.sum()
    )
    local = result.per_node()["local_homophily"].drop_null().to_numpy()
    assert local == pytest.approx((matrix * alike).sum(1)[linked] / matrix.sum(1)[linked])
    assert sum(result.full.local_homophily) == linked.sum()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_feature_similarity(form):
    edges, labels, _ = random_graph(0)
    features = np.random.default_rng(0).poisson(0.4, (30, 5))
    matrix, cosines = literal.undirected_matrix(edges, 30), cosine_similarity(features)
    result, ends = (
        graphaudit.stats(edges, labels, features=form(features), full=True),
        matrix.sum(1) / matrix.sum(),
    )
    assert result.feature_similarity == pytest.approx((matrix * cosines).sum() / matrix.sum())
    assert result.feature_chance == pytest.approx(ends @ cosines @ ends)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(8))
def test_structure_against_networkx(seed):
    edges, labels, _ = random_graph(seed, nodes=80, rows=70 + 60 * seed)
    graph = nx.from_numpy_array(literal.undirected_matrix(edges, 80))
    largest, degrees = max(nx.connected_components(graph), key=len), [d for _, d in graph.degree]
    expected = {
        "mean_degree": np.mean(degrees),
        "median_degree": np.median(degrees),
        "max_degree": max(degrees),
        "components": nx.number_connected_components(graph),
        "largest_component": len(largest),
        "global_clustering": nx.transitivity(graph),
        "local_clustering": nx.average_clustering(graph),
        "degree_assortativity": nx.degree_assortativity_coefficient(graph),
        "diameter": nx.diameter(graph.subgraph(largest)),
    }
    result = graphaudit.stats(edges, labels, full=True)
    assert {key: result[key] for key in expected} == pytest.approx(expected)
    assert result.full.estimated == ()


def test_estimates_are_close_and_marked(monkeypatch):
    exact = graphaudit.stats("cora", full=True)
    monkeypatch.setattr("graphaudit.limits.EXACT_TRIANGLE_EDGES", 0)
    monkeypatch.setattr(structure, "_SEARCH_BUDGET", 0)
    rough = graphaudit.stats("cora", full=True)
    assert rough.full.estimated == ("global_clustering", "local_clustering", "diameter")
    assert rough.global_clustering == pytest.approx(exact.global_clustering, abs=0.004)
    assert rough.local_clustering == pytest.approx(exact.local_clustering, abs=0.004)
    assert exact.diameter - 2 <= rough.diameter <= exact.diameter
    assert "~0.24" in rough.render() and "~" not in exact.render()


@pytest.mark.parametrize(
    ("name", "published"),
    [("minesweeper", [7.88, 0.43, 0.44, 99]), ("tolokers", [88.28, 0.23, 0.53, 11])],
)
def test_published_structure(name, published, mirror):
    result = graphaudit.stats(name, full=True)
    assert [
        round(result[key], 2)
        for key in ("mean_degree", "global_clustering", "local_clustering", "diameter")
    ] == published
    assert result.full.estimated == ()


def coverage(edges, labels, share, monkeypatch, draws=60):
    """How often the 95% interval of a sample of the nodes holds the whole graph's h_adj."""
    monkeypatch.setattr(
        "graphaudit.engines.memory.full._structure",
        lambda adjacency, found: (
            found.values.update(dict.fromkeys(graphaudit.measures.catalogue.STRUCTURE, 0)) or []
        ),
    )
    monkeypatch.setattr("graphaudit.commands.stats_full._h_agg_chance", lambda *arguments: None)
    truth, random, hits = graphaudit.stats(edges, labels).h_adj, np.random.default_rng(0), []
    for _ in range(draws):
        kept = random.random(len(labels)) < share
        sample = graphaudit.stats(
            (kept.cumsum() - 1)[edges[kept[edges].all(1)]], labels[kept], full=True
        )
        hits.append(abs(sample.h_adj - truth) <= 1.96 * sample.h_adj_se)
    return np.mean(hits)


@pytest.mark.slow
def test_error_bars_cover_samples_of_cora(monkeypatch):
    assert coverage(*cora(), 0.3, monkeypatch) >= 0.9


@pytest.mark.slow
def test_error_bars_cover_samples_of_github(mirror, monkeypatch):
    graph = graphaudit.load("github")
    assert coverage(np.column_stack(graph.edges.pairs()), graph.labels, 0.3, monkeypatch) >= 0.9


@pytest.mark.parametrize(("closed", "expected"), [(False, 8), (True, 4)])
def test_the_diameter_of_a_path_and_of_a_ring(closed, expected):
    edges = [(at, at + 1) for at in range(8)] + ([(8, 0)] if closed else []) + [(9, 10)]
    assert graphaudit.stats(edges, np.arange(11) % 2, full=True)["diameter"] == expected
