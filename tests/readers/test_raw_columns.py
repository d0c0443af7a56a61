"""The profile of a table's feature columns, and their encoding."""

import pickle
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import graphaudit
from graphaudit.build.features import JoinedFeatures
from graphaudit.build.joining import Join
from graphaudit.build.raw_columns import profile
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.words import word_counts
from graphaudit.learn.canonical import canonical_form
from graphaudit.model.side_tables import FeatureRows

NODES = 60
LABELS = np.arange(NODES) % 2


def profiled(cells):
    return profile("x", pa.array(cells))


def tables(**columns):
    count = len(next(iter(columns.values())))
    ring = np.column_stack([np.arange(count), np.roll(np.arange(count), 1)])
    return ring, pa.table({"id": range(count), "label": np.arange(count) % 2, **columns})


def features(**columns):
    return graphaudit.load(*tables(**columns)).features


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.50", "7", "1,000,000"], [1234.5, 7, 1e6]),
        (["1.234,50", "7", "1.000"], [1234.5, 7, 1000]),
        (["950", "1,234", "12,34,567"], [950, 1234, 1234567]),
        (["$1234.50", "-$3", "$-4", "US$ 5", "6 USD"], [1234.5, -3, -4, 5, 6]),
        (["12 %", "0.5%"], [12, 0.5]),
        (["(12.00)", "($1,000.00)", "3.50", "4.00-"], [-12, -1000, 3.5, -4]),
        (["1 234,50 €", "1\u202f000,00\xa0€", "\u22122,00 €"], [1234.5, 1000, -2]),
        (["CHF 1'234.50", "CHF 2"], [1234.5, 2]),
        (["1", "", "n/a", "Unknown", " 2 ", "-1"], [1, np.nan, np.nan, np.nan, 2, -1]),
        (["yes", "No", ""], [1, 0, np.nan]),
    ],
)
def test_amounts_are_numbers(cells, numbers):
    column = profiled(cells)
    assert column.kind == "number" and column.stray_cells == 0
    np.testing.assert_array_equal(column.values, numbers)
    assert column.show(column.values[0]) == cells[0]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("31.01.2025", (2025, 1, 31)),
        ("01/31/2025", (2025, 1, 31)),
        ("31/1/25", (2025, 1, 31)),
        ("03.04.2025", (2025, 4, 3)),
        ("03/04/2025", (2025, 3, 4)),
        ("Jan 31, 2025", (2025, 1, 31)),
        ("31-JAN-99", (1999, 1, 31)),
        ("September 2025", (2025, 9, 1)),
        ("1st March 2025", (2025, 3, 1)),
        ("Jan 31, 2025, 2:05 PM", (2025, 1, 31, 14, 5)),
        ("Fri, 31 Jan 2025 14:05:00 +0100", (2025, 1, 31, 13, 5)),
        ("31.01.2025 14:05 CET", (2025, 1, 31, 14, 5)),
        ("2025-01-31T14:05:00.000-02:00", (2025, 1, 31, 16, 5)),
    ],
)
def test_dates_in_the_usual_spellings(cell, expected):
    column = profiled([cell, "unknown"])
    assert column.kind == "date" and column.is_missing.tolist() == [False, True]
    assert column.values[0] == datetime(*expected, tzinfo=UTC).timestamp()
    assert column.show(column.values[0]) == cell


@pytest.mark.parametrize(
    "cells",
    [
        ["10.0.0.1", "10.0.0.2"],
        ["1.2.10", "1.3.0"],
        ["10-20", "20-30"],
        ["A1", "B2"],
        ["May", "June"],
    ],
)
def test_codes_are_neither_numbers_nor_dates(cells):
    assert profiled(cells).kind == "category"


def test_stray_cells_count_as_missing_and_are_reported():
    dates = profiled([f"2025-02-{day:02}" for day in range(1, 31)])
    assert dates.kind == "date" and np.flatnonzero(dates.is_missing).tolist() == [28, 29]
    cells = ["oops", *map(str, np.arange(1, NODES) % 7)]
    assert profiled(cells).stray_cells == 1
    assert "count as missing: 'x'" in str(graphaudit.check(*tables(x=cells)).to_dict())


@pytest.mark.parametrize("base", [10**9, 2**60, -(2**62), 10**30])
@pytest.mark.parametrize("form", [str, Decimal, int])
def test_large_integers_keep_their_differences(base, form):
    cells = [(str if base > 2**63 and form is int else form)(base + int(y)) for y in LABELS]
    read = features(x=cells).read()
    (column,) = read.raw.columns
    for values in (column.values, read.matrix[:, 0]):
        assert (values - values[0]).tolist() == LABELS.tolist()
    assert column.show(column.values[1]) == str(base + 1)


def test_a_large_copy_of_the_label_is_a_leak_and_not_constant():
    report = graphaudit.check(*tables(x=10**9 + LABELS))
    rules = {finding.rule for finding in report.findings}
    assert "feature-leakage" in rules and "bad-features" not in rules


def test_identifiers_give_the_models_no_noise():
    read = features(mail=[None, *(f"user{node}@x.org" for node in range(1, NODES))]).read()
    assert read.raw.columns[0].is_identifier and read.raw.columns[0].show(0).endswith("@x.org")
    assert read.matrix.tolist() == [[1]] + [[0]] * (NODES - 1)


@pytest.mark.parametrize(("categories", "width"), [(120, 120), (300, 1)])
def test_equally_frequent_categories_are_treated_alike(categories, width):
    read = features(x=[f"c{node % categories}" for node in range(5 * categories)]).read()
    assert read.matrix.shape[1] == width and len(read.raw.columns[0].categories) == categories


def test_words():
    counts, words = word_counts(pa.array(["Hi, there: hi!", " ", "Été 2b"]))
    assert words.tolist() == ["2b", "hi", "there", "été"]
    assert counts.toarray().tolist() == [[0, 2, 1, 0], [0, 0, 0, 0], [1, 0, 0, 1]]


def test_free_text_agrees_with_scikit_learn():
    random, words = np.random.default_rng(0), ["red", "green", "blue", "cat", "dog", "fish"]
    texts = [" ".join(random.choice(words, 6)) + f" only{node}" for node in range(NODES)]
    ours = dense(features(note=[*texts, None]).read().matrix)
    theirs = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(texts).toarray()
    np.testing.assert_allclose(ours[:-1] @ ours[:-1].T, theirs @ theirs.T, atol=1e-5)
    assert not ours[-1].any()


def test_text_cols_overrides_the_inferred_kind():
    given = tables(note=["red cat", "red dog", "cat"] * (NODES // 3))
    for options, kind in (({}, "category"), ({"text_cols": "note"}, "text")):
        assert graphaudit.load(*given, **options).features.raw_columns().columns[0].kind == kind
    for wrong in ({"text_cols": "other"}, {"text_cols": "note", "category_cols": "note"}):
        with pytest.raises(graphaudit.GraphAuditError, match=r"--text-cols|other"):
            graphaudit.check(*given, **wrong)


def test_a_fixed_copy_keeps_the_declared_texts():
    ring, nodes = tables(note=["red cat", "red dog", "cat"] * (NODES // 3))
    graphaudit.fix(ring, "out", nodes, text_cols="note")
    assert graphaudit.load("out").features.raw_columns().columns[0].kind == "text"


def test_a_default_column_of_any_type_is_used():
    columns = {
        "blob": [bytes([255, node % 3]) for node in range(NODES)],
        "record": [{"a": node % 3} for node in range(NODES)],
        "uneven": [[0.5] * (node % 3) for node in range(NODES)],
        "ratio": [np.inf, 1e300, *range(NODES - 2)],
        "nothing": [None] * NODES,
    }
    read = features(**columns).read_finite()
    assert [column.name for column in read.raw.columns] == list(columns)
    assert list(read.raw.unexamined) == ["blob", "uneven"] and read.infinite == ("ratio",)
    assert np.isfinite(read.matrix).all()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_node_without_a_row_gets_medians(form):
    rows = FeatureRows("f", np.array([0, 1, 3]), form([[10.0, 0], [20, 0], [60, 1]]))
    join = Join(labels_name="n", ids=np.arange(4), label_nodes=np.arange(4), exact_ids=False)
    assert dense(JoinedFeatures(rows, join).read().matrix)[2].tolist() == [20, 0]


def test_raw_columns_follow_their_nodes():
    ring, nodes = tables(x=np.arange(NODES) + 0.5, town=["a", "b", "c"] * (NODES // 3))
    graph = graphaudit.load(ring, nodes[1:])  # node 0 has no row
    for form in (graph, pickle.loads(pickle.dumps(graph)), canonical_form(graph).graph):
        town, x = sorted(form.features.raw_columns().columns, key=lambda column: column.name)
        np.testing.assert_array_equal(x.values, np.where(form.ids == 0, np.nan, form.ids + 0.5))
        assert list(map(town.show, town.values)) == ["abc"[i % 3] if i else "" for i in form.ids]
    remaining = graph.features.of_nodes(np.arange(5)).without(["town"])
    assert remaining.read().sources == ("x",) and len(remaining.raw_columns().columns) == 1
    assert remaining.without(["x"]) is None
