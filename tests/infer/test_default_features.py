"""A user's node columns are features by default, and `--ignore-cols` leaves some out."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.stored import STORED

import graphaudit
from graphaudit.errors import UsageError

NODES = 120
LABELS = np.arange(NODES) % 2
AGES = np.random.default_rng(0).uniform(18, 80, NODES).round(2)
EDGES = pd.DataFrame(
    [(node, (node + step) % NODES) for step in (1, 4) for node in range(NODES)],
    columns=["source", "target"],
)
DATES = pd.date_range("2025-03-01", periods=len(EDGES))


def users(**columns):
    return pd.DataFrame({"id": range(NODES), "label": LABELS, "age": AGES, **columns})


def feature_names(*arguments, **options):
    features = graphaudit.load(*arguments, **options).features
    return features and list(dict.fromkeys(features.read().sources))


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    EDGES.assign(paid_at=DATES).to_csv(folder / "edges.csv", index=False)
    users(copy=LABELS, plan=["a", "b", "c"] * 40).to_csv(folder / "nodes.csv", index=False)
    return folder


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["age", "copy", "plan"]),
        ({"ignore_cols": "copy,nodes.plan"}, ["age"]),
        ({"ignore_cols": "copy", "feature_cols": "rest"}, ["age", "plan"]),
        ({"ignore_cols": "age,copy,plan"}, None),
        ({"feature_cols": "none"}, None),
    ],
)
def test_the_features_are_the_columns_without_a_role_and_a_copy_keeps_them(shop, options, expected):
    assert feature_names(shop, **options) == expected
    graphaudit.fix(shop, shop.parent / "clean", **options)
    assert feature_names(shop.parent / "clean") == expected


def test_node_attributes_are_features():
    nx = pytest.importorskip("networkx")
    graph = nx.from_pandas_edgelist(EDGES)
    nx.set_node_attributes(graph, users().set_index("id").to_dict("index"))
    assert feature_names(graph) == ["age"]


@pytest.mark.parametrize("name", ["%", "Index", "training"])
def test_a_copy_of_the_label_is_seen_under_any_name(name):
    result = graphaudit.check(EDGES, users(**{name: LABELS}))
    assert [f.columns for f in result.findings if f.rule == "feature-leakage"] == [(name,)]


def test_hours_of_training_are_a_feature_and_a_row_index_is_not():
    nodes = users(training=np.arange(NODES) % 7, index=np.arange(NODES) + 500)
    assert feature_names(EDGES, nodes) == ["age", "training"]
    assert graphaudit.load(EDGES, users(training=np.arange(NODES) < 80)).splits.train.sum() == 80


def test_unusable_columns_are_named_and_stop_nothing():
    nodes = users(
        nested=[[0.5] * (1 + node % 3) for node in range(NODES)],
        visit=1,
        ratio=np.where(AGES > 70, np.inf, AGES),
    )
    graph = graphaudit.load(EDGES, pd.concat([nodes, nodes[:1].assign(visit=2)], ignore_index=True))
    assert set(graph.origin.unexamined_columns) == {"nested", "visit"}
    assert np.isfinite(graph.features()).all()
    assert graph.origin.column_use.features == ("age", "ratio")


def test_node_columns_beside_other_features_are_named():
    graph = graphaudit.load(EDGES, users(), features=np.eye(NODES))
    assert graph.features().shape == (NODES, NODES)
    assert list(graph.origin.unexamined_columns) == ["age"]


def test_an_ignored_column_is_no_relation_or_date(shop):
    logins = pd.DataFrame(
        {"user_id": np.arange(240) % NODES, "device_id": np.arange(240) % 31 + 900}
    )
    logins.to_csv(shop / "logins.csv", index=False)
    (shop / "nodes.csv").rename(shop / "users.csv")
    EDGES.set_axis(["from_user_id", "to_user_id"], axis=1).assign(paid_at=DATES).to_csv(
        shop / "edges.csv", index=False
    )
    origin = graphaudit.load(shop).origin
    assert (origin.column_use.relations, origin.time_columns.edges) == (
        ("edges", "logins"),
        {"edges": "paid_at"},
    )
    origin = graphaudit.load(shop, ignore_cols="logins.device_id,edges.paid_at").origin
    assert (origin.column_use.relations, origin.time_columns.edges) == (("edges",), {})
    assert "logins.csv" in origin.passed_over


@pytest.mark.parametrize(
    ("name", "words"),
    [("agee", "mean age"), ("paid_at", "edges.paid_at"), ("label", "the label"), ("id", "the id")],
)
def test_ignoring_an_unknown_or_needed_column_is_an_error(shop, name, words):
    with pytest.raises(UsageError) as error:
        graphaudit.load(shop, label_col="label", ignore_cols=name)
    assert words in error.value.message + error.value.hint


def test_a_short_line_says_what_was_used(shop):
    times = "Node time: none. Edge times: 'edges.paid_at'."
    line = f"Features: 'age', 'copy', 'plan'. {times} Relations: 'edges'."
    assert line in graphaudit.diff(shop, shop).notes
    wide = users(**{f"c{number}": AGES for number in range(50)})
    notes = graphaudit.fix(EDGES, labels=wide, dry_run=True).notes
    assert any("'c4' and 45 more. Node time: none." in note for note in notes)


@pytest.mark.parametrize("feature_cols", ["", "rest", "age,zone"])
def test_a_baseline_of_the_second_release_passes_until_the_data_changes(tmp_path, feature_cols):
    """Each was written by `check shop --label-col team --update-baseline` with these columns."""
    folder = Path(shutil.copytree(STORED / "v2-baselines", tmp_path / "stored"))
    baseline = folder / f"{feature_cols.replace(',', '-') or 'plain'}.json"
    options = {"label_col": "team", "feature_cols": feature_cols or None, "baseline": baseline}
    assert graphaudit.check(folder / "shop", **options).passed
    nodes = pd.read_csv(folder / "shop" / "nodes.csv")
    nodes.assign(team=nodes.team[::-1].to_numpy()).to_csv(
        folder / "shop" / "nodes.csv", index=False
    )
    assert "drift" in [f.rule for f in graphaudit.check(folder / "shop", **options).findings]


def test_other_arrays_are_features_or_named_as_not_examined(tmp_path):
    stored = {"edges": EDGES.to_numpy(), "y": LABELS, "copy": LABELS * 2.5, "age": AGES}
    np.savez(path := tmp_path / "graph.npz", **stored)
    assert [f.columns for f in graphaudit.check(path).findings if f.level == "error"] == [("copy",)]
    assert feature_names(path, ignore_cols="copy") == ["age"]
    graphaudit.fix(path, tmp_path / "clean", drop_leaks=True)
    assert feature_names(tmp_path / "clean") == ["age"]
    np.savez(path, **stored, x=AGES[:, None], train_mask=AGES < 50, test_mask=AGES >= 50)
    coverage = graphaudit.check(path).coverage
    assert coverage.has_gaps and coverage.untested[0].startswith("'age', 'copy', as")
    assert feature_names(path, feature_cols="age,copy") == ["age", "copy"]


@pytest.fixture
def tables(tmp_path):
    (folder := tmp_path / "tables").mkdir()
    users().rename(columns={"id": "user_id"}).to_csv(folder / "users.csv", index=False)
    logins = pd.DataFrame({"user_id": range(NODES), "device_id": np.arange(NODES) % 15 + 500})
    logins.to_csv(folder / "logins.csv", index=False)
    logins[["device_id"]].drop_duplicates().to_csv(folder / "devices.csv", index=False)
    return folder


def test_a_table_of_shared_nodes_is_a_gap_only_if_an_attribute_is_unusable(tables):
    assert not graphaudit.check(tables).coverage.has_gaps
    pd.read_csv(tables / "devices.csv").assign(risk=0.5).to_csv(tables / "devices.csv", index=False)
    assert not graphaudit.check(tables).coverage.has_gaps
    pd.read_csv(tables / "devices.csv").assign(risk="").to_csv(tables / "devices.csv", index=False)
    assert graphaudit.check(tables).coverage.has_gaps
    assert not graphaudit.check(tables, ignore_cols="devices.risk").coverage.has_gaps
    with pytest.raises(UsageError, match="no such column"):
        graphaudit.check(tables, ignore_cols="devices.colour")


def test_the_columns_of_a_referring_table_can_be_ignored(tables):
    chargebacks = pd.DataFrame({"user_id": np.flatnonzero(LABELS), "amount": 1.5})
    chargebacks.to_csv(tables / "chargebacks.csv", index=False)
    result = graphaudit.check(tables, ignore_cols="chargebacks.amount")
    assert not result.passed and not result.coverage.has_gaps
    assert graphaudit.check(tables, ignore_cols="chargebacks.user_id").passed


def test_a_column_added_to_those_that_an_old_baseline_counted_is_drift(tmp_path):
    path = tmp_path / "baseline.json"
    graphaudit.check(EDGES, users(), baseline=path, update_baseline=True)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"revisions": {}}))
    result = graphaudit.check(EDGES, users(late=LABELS * (AGES > 30)), baseline=path)
    assert {f.rule for f in result.findings if f.level == "error"} == {"drift", "feature-leakage"}


def test_a_database_is_named_once(tables):
    with closing(sqlite3.connect(path := tables.parent / "shop.sqlite")) as database:
        for file in tables.iterdir():
            pd.read_csv(file).to_sql(file.stem, database, index=False)
    text = graphaudit.check(path).render()
    assert "Tables used in shop.sqlite: labels = users, logins." in text and "devices" not in text
