"""The chance level of h_agg, against shuffles of a dense, literal implementation."""

import numpy as np
import pytest
from scipy import sparse

import graphaudit
from graphaudit.measures import neighbourhoods


def literal_h_agg(adjacency, labels):
    looped = adjacency + np.eye(len(labels))
    means = looped / looped.sum(axis=1, keepdims=True) @ np.eye(labels.max() + 1)[labels]
    similarity, same = means @ means.T, labels[:, None] == labels
    own, rest = (np.mean(similarity, axis=1, where=mask) for mask in (same, ~same))
    return max(2 * np.mean(own >= rest - 1e-12) - 1, 0)


def draw(weighted):
    random = np.random.default_rng(0)
    upper = np.triu(random.random((150, 150)) < 0.04, 1) * 1.0
    upper *= random.pareto(1.5, upper.shape) if weighted else 1
    return upper, random.choice([-1, 0, 1, 2], 150, p=[0.1, 0.4, 0.3, 0.2])


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_chance_level_is_that_of_real_shuffles(weighted, is_large, monkeypatch):
    if is_large:
        monkeypatch.setattr(neighbourhoods, "_BUDGET", 8000)
    upper, labels = draw(weighted)
    options = {"weight_col": "w"} if weighted else {}
    result = graphaudit.stats(sparse.csr_array(upper), labels, full=True, **options)
    known, random = labels >= 0, np.random.default_rng(1)
    adjacency = (upper + upper.T)[known][:, known]
    real = np.array(
        [literal_h_agg(adjacency, random.permutation(labels[known])) for _ in range(300)]
    )
    level = result.to_dict()["chance"]["h_agg"]
    assert level["mean"] == pytest.approx(real.mean(), abs=real.std() * (0.8 if is_large else 0.4))
    assert np.mean(np.isclose(real.clip(level["low"], level["high"]), real)) >= 0.87
    assert level["high"] - level["low"] < 7 * real.std()


def test_homophily_is_above_the_chance_level_and_the_text_shows_it():
    result = graphaudit.stats(graphaudit.synth("sbm", h_adj=0.8, li=0.6), full=True)
    level = result.chance["h_agg"]
    assert result.h_agg > level.high
    assert f"Shuffled labels give an h_agg of {level.mean:.2f}" in result.render(digits=2)


def test_the_chance_level_ignores_row_order_and_class_names():
    upper, labels = draw(weighted=False)
    edges = [(f"n{low}", f"n{high}") for low, high in np.argwhere(upper)]
    rows = [(f"n{node}", label % 3) for node, label in enumerate(labels)]
    first = graphaudit.stats(edges, dict(rows), full=True)
    second = graphaudit.stats(edges[::-1], {k: "cab"[v] for k, v in rows[::-1]}, full=True)
    assert first.chance["h_agg"] == second.chance["h_agg"]


def test_numbering_only_the_class_pairs_that_occur_changes_nothing(monkeypatch):
    upper, _ = draw(weighted=True)
    graph = sparse.csr_array(upper)
    labels = np.append(np.arange(80) % 40, np.arange(70) % 2)  # more class pairs than weights
    with_all_pairs = graphaudit.stats(graph, labels, full=True, weight_col="w")
    monkeypatch.setattr(neighbourhoods, "_DENSE_CELLS", 0)
    result = graphaudit.stats(graph, labels, full=True, weight_col="w")
    assert 0 < result.h_agg < 1
    assert result.h_agg == pytest.approx(literal_h_agg(upper + upper.T, labels))
    assert result.chance["h_agg"] == with_all_pairs.chance["h_agg"]
