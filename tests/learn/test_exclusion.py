"""Suspected leaks are left out of the models, and of the copy that `fix --drop-leaks` writes."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.commands import signal
from graphaudit.leaks.exclusion import Exclusion
from graphaudit.learn.plan import Training

NODES = 800


def make_graph(*, homophily=0.9):
    """Return edges and nodes with two classes, a column of noise and a copy of the label."""
    random = np.random.default_rng(0)
    labels = (random.random(NODES) < 0.3).astype(int)
    source, target = random.integers(NODES, size=(2, 10 * NODES))
    is_kept = (labels[source] == labels[target]) | (random.random(len(source)) > homophily)
    edges = pd.DataFrame({"source": source, "target": target})[is_kept & (source != target)]
    nodes = pd.DataFrame(
        {
            "id": np.arange(NODES),
            "label": labels,
            "age": random.normal(size=NODES),
            "status": np.where(labels, "banned", "active"),
        }
    )
    return edges.drop_duplicates().groupby("source").head(3), nodes


def write_database(*, with_follows=True):
    """Write users, random follows, and reviews by analysts that only class 1 has."""
    edges, nodes = make_graph(homophily=0)
    reviewed = nodes["id"][nodes["label"] == 1].to_numpy()
    tables = {
        "users": nodes.drop(columns="status").rename(columns={"id": "user_id"}),
        "reviews": pd.DataFrame({"user_id": reviewed, "analyst_id": reviewed % 12}),
        "analysts": pd.DataFrame({"analyst_id": range(12), "office_id": np.arange(12) % 3}),
        "offices": pd.DataFrame({"office_id": range(3)}),
    } | ({"follows": edges} if with_follows else {})
    parents = {"user_id": "users", "analyst_id": "analysts", "office_id": "offices"}
    parents |= {"source": "users", "target": "users"}
    with closing(sqlite3.connect("shop.sqlite")) as database:
        for name, rows in tables.items():
            keys = {
                column: "INTEGER PRIMARY KEY" if parent == name else f"INTEGER REFERENCES {parent}"
                for column, parent in parents.items()
                if column in rows
            }
            rows.to_sql(name, database, index=False, dtype=keys)
    return "shop.sqlite"


def waive(rule, column):
    text = f'[[waive]]\nrule = "{rule}"\ncolumn = "{column}"\nreason = "known at signup"\n'
    Path("graphaudit.toml").write_text(text)


def test_signal_scores_as_if_the_leaking_column_were_absent():
    edges, nodes = make_graph()
    result = graphaudit.signal(edges, nodes, runs=1)
    assert result.scores == graphaudit.signal(edges, nodes.drop(columns="status"), runs=1).scores
    assert result.graph_helps == "yes"
    assert result.to_dict()["excluded"] == ["status"]
    assert "Left out for suspected leakage: 'status'." in result.graph_text()


def test_a_waiver_keeps_a_leak_in_and_its_perfect_score_comes_first():
    waive("feature-leakage", "status")
    result = graphaudit.signal(*make_graph(), runs=1)
    assert result.excluded == () and result.scores["features"] == 1
    assert result.graph_text().startswith("The model 'own features' scores 100.0%")
    assert "Kept in by a waiver, despite suspected leakage: 'status'." in result.graph_text()


def test_leaving_out_a_suspicious_column_does_not_alone_make_the_graph_help():
    graph = graphaudit.load(*make_graph())
    result = signal.compute_signal(graph, Exclusion(suspicious=("status",)), Training(runs=1))
    assert result.excluded == ("status",) and result.gain > 0.2
    assert result.graph_helps == "unclear"
    assert "with it, the gain is +0.0 points" in result.graph_text()
    weak = signal.compute_signal(
        graph.with_features(graph.features.without(["status"])),
        Exclusion(suspicious=("age",)),
        Training(runs=1),
    )
    assert weak.graph_helps == "yes"


def test_signal_leaves_out_a_leaking_relation_and_its_chains():
    database = write_database()
    assert "reviews,analysts" in graphaudit.load(database, label_col="label").relations
    result = graphaudit.signal(database, label_col="label", runs=1)
    assert result.excluded == ("reviews",)
    assert [relation.name for relation in result.relations] == ["follows"]
    assert result.graph_helps != "yes"


def test_a_graph_whose_only_relation_leaks_is_not_tested(cli):
    database = write_database(with_follows=False)
    result = graphaudit.signal(database, label_col="label", runs=1)
    assert result.graph_helps == "unclear" and result.scores["all"] is None
    assert result.graph_text().startswith("The graph was not tested: no relation remains")
    assert cli("suspects", database, "--label-col", "label").refused("no relation left")
    fix = cli("fix", database, "--label-col", "label", "--drop-leaks", "-o", "copy")
    assert fix.refused("Every relation") and not Path("copy").exists()


def test_a_copy_of_the_label_does_not_hide_wrong_labels():
    edges, nodes = make_graph()
    nodes.loc[:79, "label"] = 1 - nodes["label"][:80]
    nodes["status"] = np.where(nodes["label"], "banned", "active")
    result = graphaudit.suspects(edges, nodes)
    assert result.excluded == ("status",)
    assert list(result) == list(graphaudit.suspects(edges, nodes.drop(columns="status")))


@pytest.mark.slow
def test_probe_and_report_leave_out_a_leak():
    pytest.importorskip("torch_geometric")
    edges, nodes = make_graph()
    probe = graphaudit.probe(edges, nodes, models="MLP", steps=30, runs=1)
    assert probe.excluded == ("status",) and probe.models["MLP"].mean < 0.7
    answer = graphaudit.report(edges, nodes).answers[1].in_full
    assert answer.startswith("Yes.") and "Left out for suspected leakage: 'status'." in answer


def test_fix_moves_a_leaking_relation_to_the_ledger_only_on_request():
    database = write_database()
    assert not graphaudit.fix(database, "whole", label_col="label").passed
    reviews = pd.read_parquet("whole/reviews.parquet")
    result = graphaudit.fix(database, "clean", label_col="label", drop_leaks=True)
    assert result.passed and result.counts == {
        ("relation-leakage", "relation dropped", "reviews"): 1
    }
    assert not Path("clean/reviews.parquet").exists()
    assert pd.read_parquet("clean/ledger/removed-reviews.parquet").equals(reviews)


def test_fix_drops_the_only_feature_unless_it_is_waived():
    edges, nodes = make_graph()
    nodes = nodes.drop(columns="age")
    assert graphaudit.fix(edges, "clean", nodes, drop_leaks=True).passed
    assert "status" not in pd.read_parquet("clean/nodes.parquet")
    waive("feature-leakage", "status")
    assert not graphaudit.fix(edges, None, nodes, drop_leaks=True, dry_run=True).changed


@pytest.mark.parametrize("noise", [1, 0])
def test_a_well_separated_embedding_stays_in_but_a_copy_of_the_labels_does_not(noise):
    random, nodes = np.random.default_rng(0), np.arange(300)
    labels = nodes % 3
    edges = np.column_stack([nodes.repeat(3), (nodes.repeat(3) + np.tile([3, 6, 7], 300)) % 300])
    features = 6 * np.eye(3)[labels] + noise * random.normal(size=(300, 3))
    result = graphaudit.signal(edges, labels, features=features, runs=1)
    if noise:
        assert result.scores["features"] > 0.95 and result.graph_helps != "yes"
        assert "the whole feature matrix" in result.to_dict()["graph_helps"]["text"]
    assert len(result.to_dict()["excluded"]) == (0 if noise else 3)
