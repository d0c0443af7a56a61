"""What the commands say about a small schema of customers, and about its denormalised export."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import GraphAuditError
from graphaudit.infer import column_relations

CUSTOMERS, ORDERS, STORES = 200, 600, 40
SCHEMA = """
CREATE TABLE stores (store_id INTEGER PRIMARY KEY, name TEXT, region TEXT);
CREATE TABLE customers (
    customer_id INTEGER PRIMARY KEY, email TEXT, churned TEXT, household_id INT,
    home_store_id INT REFERENCES stores, referred_by INT REFERENCES customers, age INT
);
CREATE TABLE orders (
    order_id INTEGER PRIMARY KEY, customer_id INT REFERENCES customers,
    store_id INT REFERENCES stores, amount REAL
);
"""


@pytest.fixture(scope="module")
def tables():
    """Customers mostly churn with their household. Ten refer to five customers who are gone."""
    rng = np.random.default_rng(0)
    ids, household = np.arange(1, CUSTOMERS + 1), rng.integers(1, 60, CUSTOMERS)
    referrer = rng.choice(ids, CUSTOMERS)
    referrer[:10] = CUSTOMERS + 1 + np.arange(10) % 5
    churned = (household % 2 == 0) ^ (rng.random(CUSTOMERS) < 0.05)
    customers = {
        "customer_id": ids,
        "email": [f"user{number}@example.com" for number in ids],
        "churned": np.where(churned, "yes", "no"),
        "household_id": household,
        "home_store_id": rng.integers(1, STORES + 1, CUSTOMERS),
        "referred_by": referrer,
        "age": rng.integers(18, 80, CUSTOMERS),
    }
    orders = {
        "order_id": np.arange(1, ORDERS + 1),
        "customer_id": rng.choice(ids, ORDERS),
        "store_id": rng.integers(1, STORES + 1, ORDERS),
        "amount": rng.gamma(2, 30, ORDERS).round(2),
    }
    stores = {"store_id": np.arange(1, STORES + 1), "region": ["north", "south"] * (STORES // 2)}
    stores["name"] = [f"Store {number}" for number in range(STORES)]
    columns = {"stores": stores, "customers": customers, "orders": orders}
    return {name: pd.DataFrame(table) for name, table in columns.items()}


@pytest.fixture(scope="module")
def database(tables, tmp_path_factory):
    path = tmp_path_factory.mktemp("schema") / "shop.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SCHEMA)
        for name, table in tables.items():
            table.to_sql(name, connection, if_exists="append", index=False)
    return path


def printed(result):
    return " ".join(str(result).split())


@pytest.mark.slow
def test_signal_uses_a_column_relation_and_check_tests_it_only_for_leaks(database):
    audit = graphaudit.report(database, label_col="churned")
    assert "household_id" in printed(audit.signal)
    assert "leaks in 7 columns and 4 relations" in printed(audit.check)  # two are attributes
    assert "'orders', 'household_id'." in printed(audit.check)
    assert "household_id" not in str(audit.check.findings)
    assert "household_id" in printed(graphaudit.signal(database, label_col="churned"))


@pytest.mark.parametrize("how", ["inner", "right"])
@pytest.mark.parametrize("relation", [None, "household_id"])
def test_a_denormalised_export_is_refused_until_its_entity_is_named(tables, how, relation):
    flat = tables["orders"].merge(tables["customers"], how=how).sample(frac=1, random_state=0)
    with pytest.raises(GraphAuditError, match="repeat an entity") as refusal:
        graphaudit.stats(flat, label_col="churned", relation=relation)
    assert "--id-col customer_id" in refusal.value.hint

    options = {"label_col": "churned", "relation": "household_id"}
    customers = tables["customers"][tables["customers"].customer_id.isin(flat.customer_id)]
    merged = graphaudit.stats(flat, id_col="customer_id", **options)
    assert merged.h_adj == pytest.approx(graphaudit.stats(customers, **options).h_adj)
    assert graphaudit.stats(flat, id_col="none", **options).nodes == len(flat)


def test_an_album_that_nests_in_a_genre_is_a_relation():
    rng = np.random.default_rng(0)
    album = rng.integers(40, size=300)
    tracks = pd.DataFrame({"track_id": range(300), "album_id": album, "label": album % 4})
    tracks = tracks.assign(artist_id=album // 2, price=album % 3)
    tracks = tracks.assign(**{name: rng.integers(99, size=300) for name in ("a", "b", "c")})
    assert graphaudit.stats(tracks, relation="album_id").h_adj == pytest.approx(1)


@pytest.mark.parametrize("rows_read", [0, CUSTOMERS])
def test_stats_names_the_column_relations_that_it_leaves_out(database, rows_read, monkeypatch):
    monkeypatch.setattr(column_relations, "_MAX_ROWS_READ_FOR_NOTE", rows_read)
    others = graphaudit.stats(database, label_col="churned").origin.other_relations
    assert set(others) == {"home_store_id", "orders", "household_id"}


def test_a_label_is_not_guessed_among_several_entity_tables(database, tmp_path):
    # The transfers fit stores.store_id, whose only category is the region.
    path = shutil.copy(database, tmp_path)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "CREATE TABLE transfers (source INT, target INT);"
            "INSERT INTO transfers SELECT home_store_id, 1 + age % 40 FROM customers;"
        )
    with pytest.raises(GraphAuditError, match=r"which column is the label.*customers\.churned"):
        graphaudit.relations(path)


def test_a_misspelt_label_column_gets_a_suggestion(database):
    with pytest.raises(GraphAuditError, match=r"No table of .* has the column 'churn'") as refusal:
        graphaudit.relations(database, label_col="churn")
    assert refusal.value.hint == "did you mean churned?"


def test_memberships_are_not_called_edges(database, tables):
    stats = graphaudit.stats(database, label_col="churned", relation="household_id")
    memberships = tables["customers"].household_id.duplicated(keep=False).sum()
    assert f"{(memberships + 1) // 2} half the memberships measured" in printed(stats)
    assert "edge rows read" not in printed(stats)


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_references_to_missing_rows_are_explained(database, engine):
    stats = graphaudit.stats(database, label_col="churned", relation="referred_by", engine=engine)
    assert stats.unlabelled_nodes == 5
    assert "include 5 ids with no row in the node table" in printed(stats)


@pytest.mark.slow
def test_a_column_relation_does_not_upset_the_baseline_of_a_plain_graph(
    tables, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    customers = tables["customers"]
    customers[["customer_id", "churned", "household_id"]].to_csv("nodes.csv", index=False)
    edges = {"source": customers.customer_id, "target": customers.referred_by}
    pd.DataFrame(edges).to_csv("edges.csv", index=False)
    files = {"labels": "nodes.csv", "label_col": "churned"}
    graphaudit.check("edges.csv", baseline="baseline.json", update_baseline=True, **files)
    result = graphaudit.check(
        "edges.csv", baseline="baseline.json", require=["graph_gain > 0.1"], **files
    )
    assert result.passed  # the gain comes from the households alone
