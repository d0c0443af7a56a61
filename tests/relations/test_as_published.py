"""H2GB's index and MLGNC's h_jaccard, against dense, literal implementations."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import graphaudit
from graphaudit.measures import h2_index

NODES = 60
LABELS = np.random.default_rng(0).integers(-1, 3, NODES)


def draw(seed, width, rows=70):
    random = np.random.default_rng(seed)
    pairs = np.column_stack([random.integers(NODES, size=rows), random.integers(width, size=rows)])
    matrix = np.zeros((NODES, width))
    matrix[*pairs.T] = 1
    return pairs, matrix


def literal_index(*types):
    """Each argument lists the relations that lead to one type."""
    values, known = [], LABELS >= 0
    for first, second in (pair for matrices in types for pair in product(matrices, repeat=2)):
        rows, columns = (LABELS[known][end] for end in (first[known] @ second[known].T).nonzero())
        expected = np.square(np.bincount(columns) / len(columns)).sum()
        values.append((np.mean(rows == columns) - expected) / (1 - expected))
    return 1 - np.mean(values)


def card(**relations):
    pd.DataFrame({"id": range(NODES), "label": LABELS}).to_csv("users.csv", index=False)
    for name, (pairs, _) in relations.items():
        pd.DataFrame(pairs, columns=["source", "target"]).to_csv(f"{name}.csv", index=False)
    entries = {name: {"edges": f"{name}.csv", "to": to} for name, (_, to) in relations.items()}
    text = yaml.safe_dump({"labels": "users.csv", "node_type": "end-user", "relations": entries})
    Path("g.yaml").write_text(text)
    return "g.yaml"


def test_a_hyphen_in_a_type_does_not_matter():
    pairs, matrix = draw(1, 25)
    result = graphaudit.relations(pairs, LABELS, via="credit-card", as_published=True)
    assert result.h2_index == pytest.approx(literal_index([matrix]))
    paired = graphaudit.load(pairs, LABELS, via="credit-card", projection="pairs")
    assert graphaudit.relations(paired, as_published=True).h2_index == result.h2_index


@pytest.mark.parametrize("walks_at_once", [7, 10**6])
def test_every_two_step_metapath_counts(walks_at_once, monkeypatch):
    monkeypatch.setattr(h2_index, "_WALKS_AT_ONCE", walks_at_once)
    (calls, a), (pays, b) = draw(2, NODES), draw(3, NODES)
    (owns, c), (uses, d), (visits, e) = draw(4, 40), draw(5, 40, rows=30), draw(6, 20)
    source = card(
        calls=(calls, "end-user"),
        pays=(pays, "end-user"),
        owns=(owns, "card"),
        uses=(uses, "card"),
        visits=(visits, "shop"),
    )
    expected = literal_index([a + a.T, b + b.T], [c, d], [e])
    assert graphaudit.relations(source, as_published=True).h2_index == pytest.approx(expected)
    assert graphaudit.relations(source).h2_index is None


def test_a_missing_index_has_a_reason(monkeypatch):
    pairs = draw(2, NODES)[0]
    result = graphaudit.relations(pairs, LABELS, as_published=True, engine="duckdb")
    assert result.h2_index is None and "memory engine" in result.render()
    monkeypatch.setattr(h2_index, "_MAX_WALKS", 10)
    result = graphaudit.relations(pairs, LABELS, as_published=True)
    assert result.h2_index is None and "over the limit" in result.to_dict()["notes"][-1]


@pytest.mark.parametrize("weighted", [False, True])
def test_h_jaccard_as_published_is_a_mean_over_rows(weighted):
    random = np.random.default_rng(0)
    rows, sets = random.integers(20, size=(300, 2)), random.random((20, 5)) < 0.4
    sets[:, 0] |= ~sets.any(axis=1)
    weights = random.random(300) if weighted else np.ones(300)
    sources, targets = sets[rows.T]
    scores = (sources & targets).sum(axis=1) / (sources | targets).sum(axis=1)
    edges = pd.DataFrame({"source": rows[:, 0], "target": rows[:, 1], "w": weights})
    options = {"weight_col": "w"} if weighted else {}
    result = graphaudit.stats(edges, sets.astype(int), as_published=True, **options)
    assert result.h_jaccard == pytest.approx(np.average(scores, weights=weights))


@pytest.mark.parametrize(("name", "published"), [("humloc", 0.420), ("eukloc", 0.459)])
def test_h_jaccard_of_mlgnc(mirror, name, published):
    assert graphaudit.stats(name, as_published=True).h_jaccard == pytest.approx(published, abs=5e-4)


def test_a_copy_keeps_a_type_with_a_hyphen():
    graphaudit.fix(graphaudit.load(draw(1, 25)[0], LABELS, via="credit-card"), "copy")
    assert [row.path for row in graphaudit.relations("copy")] == ["node-credit-card-node"]
