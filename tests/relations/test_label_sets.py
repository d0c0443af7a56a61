"""Several labels a node."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import average_precision_score

import graphaudit
from graphaudit.learn import metrics

RNG = np.random.default_rng(0)
EDGES, MATRIX = RNG.integers(80, size=(300, 2)), RNG.random((80, 4)) < 0.35
NAMES = np.array(["art", "law", "math", "war"])
LISTS = [NAMES[row].tolist() for row in MATRIX]


def by_hand(edges, matrix):
    pairs = {(min(a, b), max(a, b)) for a, b in edges.tolist() if a != b}
    one, other = np.array(
        [matrix[[a, b]] for a, b in pairs if matrix[[a, b]].any(axis=1).all()]
    ).swapaxes(0, 1)
    p, b = np.vstack([one, other]).mean(axis=0), (one & other).mean(axis=0)
    jaccard = ((one & other).sum(axis=1) / (one | other).sum(axis=1)).mean()
    return jaccard, (b - p**2).sum() / (p * (1 - p)).sum()


def saved(table, **more):
    table.to_csv("l.csv", **{"index_label": "id"} | more)
    return "l.csv"


def cells(spell):
    return saved(pd.DataFrame({"label": list(map(spell, LISTS))}))


NEED_NO_OPTION = {
    "array": lambda: MATRIX,
    "titled": lambda: saved(pd.DataFrame(MATRIX * 1, columns=NAMES)),
    "bare": lambda: saved(pd.DataFrame(MATRIX * 1.0), index=False, header=False),
    "lists of bits": lambda: pa.table({"id": range(80), "label": (MATRIX * 1).tolist()}),
}
ON_REQUEST = {
    "semicolons": lambda: cells("; ".join),
    "pipes": lambda: cells("|".join),
    "printed lists": lambda: cells(str),
    "lists": lambda: pa.table({"id": range(80), "label": LISTS}),
    "python lists": lambda: LISTS,
    "dict": lambda: dict(enumerate(LISTS)),
    "rows": lambda: saved(pd.DataFrame({"label": LISTS}).explode("label")),
}


@pytest.mark.parametrize("form", NEED_NO_OPTION | ON_REQUEST)
def test_each_form(form):
    labels = (NEED_NO_OPTION | ON_REQUEST)[form]()
    found = graphaudit.stats(EDGES, labels, label_type="multi" if form in ON_REQUEST else None)
    assert (found.h_jaccard, found.h_adj) == pytest.approx(by_hand(EDGES, MATRIX))
    assert [one.nodes for one in found.by_label] == MATRIX.sum(axis=0).tolist()
    assert found.h_edge is None and found.unlabelled_nodes == (~MATRIX.any(axis=1)).sum()


def test_many_labels(small_blocks):
    matrix = RNG.random((80, 150)) < 0.03
    found = graphaudit.stats(EDGES, matrix)
    assert (found.h_jaccard, found.h_adj) == pytest.approx(by_hand(EDGES, matrix))


def test_one_label_a_node_gives_the_ordinary_measures():
    labels, rows = (
        RNG.integers(-1, 5, size=80),
        [(*pair, 1 + sum(pair) % 3) for pair in EDGES.tolist()],
    )
    plain, sets = (
        graphaudit.stats(rows, labels, weight_col=3, label_type=t) for t in (None, "multi")
    )
    assert (sets.h_jaccard, sets.h_adj) == pytest.approx((plain.h_edge, plain.h_adj))


def test_each_label_is_a_problem_of_two_classes():
    for column, one in zip(MATRIX.T, graphaudit.stats(EDGES, MATRIX).by_label, strict=True):
        alone = graphaudit.stats(EDGES, np.where(MATRIX.any(axis=1), column, -1))
        assert (one.h_adj, one.li_edge) == pytest.approx((alone.h_adj, alone.li_edge))


def test_label_columns_are_no_features():
    table = pd.DataFrame(MATRIX * 1, columns=NAMES).assign(age=np.arange(80) / 3)
    graph = graphaudit.load(EDGES, saved(table), label_type="multi", feature_cols="rest")
    assert graph.features().shape == (80, 1)


def test_what_cannot_use_them_refuses(cli):
    np.savez("g.npz", edges=EDGES, labels=MATRIX)
    for command in (["directed"], ["relations"], ["stats", "--full"]):
        assert cli(*command, "g.npz").refused("one label for each node")
    assert cli("stats", "g.npz", "--engine", "duckdb").refused("memory engine")
    assert cli("check", "g.npz", "--require", "h_jaccard > 0").code == 0
    Path("l.csv").write_text("id,label\n0,a;b\n1,a\n2,b\n")
    assert cli("stats", "g.npz", "--labels", "l.csv").refused("--label-type multi")


@pytest.mark.slow
def test_signal_finds_a_planted_effect_and_none_in_shuffles():
    rng = np.random.default_rng(0)
    matrix = (rng.random((60, 12)) < 0.15).repeat(10, axis=0)
    edges = np.column_stack(
        [np.arange(1800) // 3, np.arange(1800) // 30 * 10 + rng.integers(10, size=1800)]
    )
    found = graphaudit.signal(edges, matrix)
    assert (found.metric, found.graph_helps) == ("mean_average_precision", "yes")
    words = [graphaudit.signal(edges, rng.permutation(matrix)).graph_helps for _ in range(20)]
    assert words.count("yes") <= 1


def test_mean_average_precision_and_its_error():
    rng, scores = np.random.default_rng(0), []
    for _ in range(200):
        truth = rng.random((400, 3)) < 0.2
        scores.append(
            metrics.mean_average_precision(predicted := truth + rng.normal(size=(400, 3)), truth)
        )
    assert scores[-1].value == pytest.approx(average_precision_score(truth, predicted))
    errors = [np.linalg.norm(score.influence) for score in scores]
    assert np.mean(errors) == pytest.approx(np.std([score.value for score in scores]), rel=0.15)


@pytest.mark.slow
def test_the_reference_values(mirror):
    with (mirror.parents[1] / "reference/computed-multilabel.csv").open() as file:
        for row in csv.DictReader(file):
            found = graphaudit.stats(row.pop("name"))
            assert {key: found[key] for key in row} == pytest.approx(
                {key: float(value) for key, value in row.items()}, abs=1e-7
            )
