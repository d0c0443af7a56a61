"""The leak rules that need the graph, on planted leaks and on their harmless look-alikes."""

import importlib.util
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.leaks.audit import find_leaks

NODES = 1500
NEIGHBOURS, RELATION, NEAR_PERFECT = (
    "neighbour-label-leakage",
    "relation-leakage",
    "near-perfect-score",
)


def homophilous(classes=2, seed=0):
    """Return users, and edges with repeats of which most stay within a class."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(classes, NODES, p=[0.75, 0.25] if classes == 2 else None)
    source, target = rng.integers(0, NODES, (2, 9 * NODES))
    keep = (source != target) & (
        (labels[source] == labels[target]) | (rng.random(len(source)) < 0.5)
    )
    edges = pd.DataFrame({"source": source[keep], "target": target[keep]})
    users = pd.DataFrame(
        {
            "id": np.arange(NODES),
            "label": labels,
            "city": rng.choice([f"city {letter}" for letter in "abcdefghijklmnopqrst"], NODES),
            "honest": labels + rng.normal(0, 1, NODES),
            "split": rng.choice(["train", "valid", "test"], NODES, p=[0.7, 0.15, 0.15]),
        }
    )
    return users, pd.concat([edges, edges[::7]], ignore_index=True)


def aggregate_columns(users, edges, values):
    """Return aggregates of `values` by pandas. A missing value is a label that is not used."""
    reverse = edges.rename(columns={"source": "target", "target": "source"})
    both = pd.concat([edges, reverse]).drop_duplicates()
    loops = pd.DataFrame({"source": users.id, "target": users.id})

    def over(rows):
        return rows.target.map(values).groupby(rows.source.to_numpy())

    in_city = values.groupby(users.city)
    columns = {
        "count": over(both).sum(),
        "out_rows": over(edges).sum() * 2.5 + 1,
        "in_share": over(reverse.drop_duplicates()).mean().round(2).reindex(users.id).fillna(-1),
        "with_self": over(pd.concat([both, loops])).mean() * 100,
        "smoothed": ((over(both).sum() + 5 * 0.3) / (over(both).count() + 5)).round(3),
        "encoded": in_city.transform("mean"),
        "left_out": (in_city.transform("sum") - values.fillna(0))
        / (in_city.transform("count") - 1),
    }
    if values.dropna().isin([0, 1]).all():
        columns["any"] = over(edges).max()
        columns["majority"] = (over(both).mean() > 0.5).astype(int)
    return pd.DataFrame(columns).reindex(users.id).reset_index(drop=True)


def leaks_of(rule, edges, users, **options):
    return find_leaks(graphaudit.load(edges, users, label_col="label", **options)).of_rule(rule)


def flagged_columns(edges, users, **options):
    return {name for leak in leaks_of(NEIGHBOURS, edges, users, **options) for name in leak.columns}


@pytest.mark.parametrize("has_splits", [True, False])
@pytest.mark.parametrize("task", ["binary", "classes", "regression", "multi-label"])
def test_aggregates_are_flagged_only_with_held_out_labels(task, has_splits):
    users, edges = homophilous(2 if task == "binary" else 4)
    values, options = (users.label == 1).astype(float), {}
    if task == "regression":
        values = users["label"] = users.label + np.random.default_rng(1).normal(0, 1, NODES)
    elif task == "multi-label":
        users["label"] = [[f"c{label}", f"d{node % 3}"] for node, label in enumerate(users.label)]
        options = {"label_type": "multi"}
    leaking = aggregate_columns(users, edges, values)
    harmless = aggregate_columns(users, edges, values.where(users.split == "train"))
    degree = edges.groupby("source").size().rename("degree")
    users = users.join(leaking).join(harmless.add_prefix("train_")).join(degree)
    users = users if has_splits else users.drop(columns="split")
    flagged = flagged_columns(edges, users, **options)
    if task != "binary":  # with more classes, being the majority is not having over half
        flagged.add("majority")
    assert flagged == {*leaking, "majority"}


def two_hop_columns(edges, values):
    """Return aggregates over two hops by matrix products. A missing value is not used."""
    adjacency = np.zeros((NODES, NODES), np.float32)
    adjacency[edges.source, edges.target] = adjacency[edges.target, edges.source] = 1
    known, degrees = values.fillna(0).to_numpy(), adjacency.sum(axis=1).clip(1)
    is_within = (adjacency @ adjacency + adjacency > 0) & ~np.eye(NODES, dtype=bool)
    return {
        "paths": adjacency @ (adjacency @ known),
        "mean_of_means": adjacency @ (adjacency @ known / degrees) / degrees,
        "within_two": is_within @ known,
    }


def test_aggregates_over_two_hops_leak():
    users, edges = homophilous()
    leaking = two_hop_columns(edges, users.label)
    harmless = pd.DataFrame(two_hop_columns(edges, users.label.where(users.split == "train")))
    users = users.assign(**leaking).join(harmless.add_prefix("train_"))
    assert flagged_columns(edges, users) == set(leaking)


@pytest.mark.parametrize("seed", range(3))
def test_noisy_and_out_of_fold_encodings_are_suspected(seed):
    users, edges = homophilous(seed=seed)
    rng = np.random.default_rng(seed + 100)
    shops, folds = rng.integers(0, 100, NODES), rng.integers(0, 5, NODES)
    risk = rng.beta(1, 2, 100)[shops]  # honest, although it is the shop's true share of the class
    users = users.assign(label=(rng.random(NODES) < risk).astype(int), risk=risk)
    users["shop"] = [f"shop {shop}" for shop in shops]
    for prefix, values in {
        "": users.label,
        "train_": users.label.where(users.split == "train"),
    }.items():
        count = aggregate_columns(users, edges, values)["count"].fillna(0)
        users[f"{prefix}noisy"] = count + rng.normal(0, 0.2 * count.std(), NODES)
        by_fold = [values.where(folds != n).groupby(shops).transform("mean") for n in range(5)]
        users[f"{prefix}out_of_fold"] = np.choose(folds, by_fold)
    audit = find_leaks(graphaudit.load(edges, users, label_col="label"))
    assert {(leak.rule, *leak.columns) for leak in audit.leaks} == {
        ("suspicious-feature", "noisy"),
        ("suspicious-feature", "out_of_fold"),
    }


def test_validation_labels_leak_too():
    users, edges = homophilous()
    users["peers"] = aggregate_columns(users, edges, users.label.where(users.split != "test"))[
        "count"
    ]
    (leak,) = leaks_of(NEIGHBOURS, edges, users)
    assert leak.message.startswith(
        "A node's 'peers' follows from the count of label = 1 among its neighbours in 'edges'"
    )
    assert leak.message.endswith("It includes validation labels.")


def test_labels_of_earlier_nodes_do_not_leak():
    users, edges = homophilous()
    edges = pd.DataFrame({"source": edges.max(axis=1), "target": edges.min(axis=1)})
    users["created_at"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(users.id, "h")
    users["earlier"] = edges.target.map(users.label).groupby(edges.source).sum()
    users["later"] = edges.source.map(users.label).groupby(edges.target).sum()
    assert flagged_columns(edges, users, node_time_col="created_at") == {"later"}


def test_the_name_of_the_majority_class_leaks():
    users, edges = homophilous(3)
    edges = edges.drop_duplicates()
    votes = pd.crosstab(edges.source, edges.target.map(users.label))
    users["usual"] = votes.idxmax(axis=1).map("class {}".format)
    assert flagged_columns(edges, users) == {"usual"}


def write_tables(path, tables):
    if path.suffix:
        with closing(sqlite3.connect(path)) as database:
            for name, table in tables.items():
                table.to_sql(name, database, index=False)
    else:
        path.mkdir()
        for name, table in tables.items():
            table.to_csv(path / f"{name}.csv", index=False)
    return path


def findings_of(result, rule):
    return [finding for finding in result.findings if finding.rule == rule]


@pytest.mark.parametrize(("name", "engine"), [("shop.sqlite", "memory"), ("shop", "duckdb")])
def test_tables_that_give_the_label_away(tmp_path, name, engine):
    users, edges = homophilous()
    users = users.rename(columns={"id": "user_id"})
    is_positive, ids = users.label == 1, users.user_id
    devices = pd.DataFrame({"user_id": ids, "device_id": ids % 300 + 5000})
    users["peers"] = users.label.groupby(devices.device_id).transform("sum")
    tables = {
        "users": users,
        "follows": edges.set_axis(["user_id", "other_user_id"], axis=1),
        "logins": devices,
        "chargebacks": pd.DataFrame(
            {"user_id": ids[is_positive], "day": "2024-01-01", "amount": 1.5}
        ),
        "surveys": pd.DataFrame({"user_id": ids[::3], "score": 0.5}),
        "cards": devices[~is_positive & (ids % 3 > 0)].set_axis(["user_id", "card_id"], axis=1),
        "segments": pd.DataFrame({"user_id": ids, "group_id": users.label + 7000}),
    }
    path = write_tables(tmp_path / name, tables)
    result = graphaudit.check(path, label_col="label", engine=engine)
    messages = {finding.relations: finding.message for finding in findings_of(result, RELATION)}
    assert set(messages) == {("chargebacks",), ("cards",), ("segments",)}
    assert messages["chargebacks",] == (
        "Having rows in 'chargebacks' marks 100% of label = 1 and nobody else."
    )
    assert messages["cards",].startswith("Having no rows in 'cards' marks 100% of label = 1")
    assert set(result.leak_audit.untested) == {
        "chargebacks.day",
        "chargebacks.amount",
        "surveys.score",
    }
    assert [finding.columns for finding in findings_of(result, NEIGHBOURS)] == [("peers",)]
    # The leaking relation explains the perfect score, which is not reported again.
    assert result.leak_audit.scores["graph"] == 1
    assert not findings_of(result, NEAR_PERFECT)


def test_a_count_in_one_direction_gives_a_class_away():
    users, edges = homophilous()
    assert not leaks_of(RELATION, edges, users)
    positives = np.repeat(users.id[users.label == 1], 30)
    extra = pd.DataFrame({"source": positives, "target": np.arange(len(positives)) % NODES})
    (leak,) = leaks_of(RELATION, pd.concat([edges, extra], ignore_index=True), users)
    assert leak.relations == ("edges",)
    assert " or more " in leak.message


def test_a_count_is_the_regression_target():
    users, edges = homophilous()
    users["label"] = edges.groupby("target").size().reindex(users.id, fill_value=0) * 1.5
    (leak,) = leaks_of(RELATION, edges, users, label_type="quantity")
    assert "incoming rows in 'edges'" in leak.message


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_copy_of_the_label_leaks_but_its_lookup_table_does_not(tmp_path, is_copy):
    users, edges = homophilous(3)
    path = tmp_path / "shop.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"""
            CREATE TABLE kinds (kind_id INTEGER PRIMARY KEY);
            INSERT INTO kinds VALUES (0), (1), (2);
            CREATE TABLE users (id INTEGER PRIMARY KEY, label REFERENCES kinds,
                kind_id {"REFERENCES kinds" if is_copy else ""});
            CREATE TABLE follows (source REFERENCES users, target REFERENCES users);""")
        users.assign(kind_id=users.label if is_copy else None)[["id", "label", "kind_id"]].to_sql(
            "users", database, index=False, if_exists="append"
        )
        edges.to_sql("follows", database, index=False, if_exists="append")
    findings = findings_of(graphaudit.check(path, label_col="label"), RELATION)
    assert [finding.relations for finding in findings] == [("kind_id",)] * is_copy


def test_near_perfect_scores():
    users, edges = homophilous(3)
    assert not leaks_of(NEAR_PERFECT, edges, users)
    is_within = edges.source.map(users.label) == edges.target.map(users.label)
    (leak,) = leaks_of(NEAR_PERFECT, edges[is_within], users)
    assert leak.relations == ("edges",)
    # Only the sum of these columns shows the class.
    noise = np.random.default_rng(1).normal(0, 5, NODES)
    users = users.assign(label=users.label % 2, first=noise, second=users.label % 2 - noise)
    audit = find_leaks(graphaudit.load(edges, users, label_col="label"))
    assert audit.scores["features"] == 1
    assert audit.scores["graph"] < 0.5
    is_named = any(leak.is_error for leak in audit.leaks)
    assert len(audit.of_rule(NEAR_PERFECT)) == (not is_named)


@pytest.mark.parametrize("name", ["airports-brazil", "airports-europe", "airports-usa"])
def test_honest_degree_is_no_leak(mirror, name):
    assert not find_leaks(graphaudit.load(name)).leaks


@pytest.mark.slow
@pytest.mark.parametrize("world", ["none", "slow"])
def test_the_shop(shared, tmp_path, world):
    spec = importlib.util.spec_from_file_location("make_shop", shared.parent / "make_shop.py")
    spec.loader.exec_module(shop := importlib.util.module_from_spec(spec))
    shop.save(shop.make(world, ["review", "neighbours"]), tmp_path / "shop.sqlite")
    result = graphaudit.check(tmp_path / "shop.sqlite", label_col="is_fraud")
    assert [f.relations for f in findings_of(result, RELATION)] == [("chargeback_review",)]
    assert [f.columns for f in findings_of(result, NEIGHBOURS)] == [("peer_fraud_count",)]
