"""`fix` merges and deletes nothing that is distinct, and writes a copy that reads back."""

import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import graphaudit
from graphaudit.changes.fix import writing
from graphaudit.errors import InputError

NODES = 400
EMBEDDING = [f"x{number}" for number in range(12)]
LABELS = pd.DataFrame({"id": [0, 1, 2], "label": ["a", "a", "b"]})


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def edges(random):
    pairs = np.unique(random.integers(NODES, size=(5 * NODES, 2)), axis=0)
    return pd.DataFrame(pairs[pairs[:, 0] != pairs[:, 1]], columns=["source", "target"])


@pytest.fixture
def nodes(random):
    """Nodes 0 to 29 are exact duplicates of nodes 30 to 59."""
    table = pd.DataFrame(random.normal(size=(NODES, len(EMBEDDING))), columns=EMBEDDING)
    table["label"] = random.choice(["a", "b", "c"], NODES)
    table.iloc[:30] = table.iloc[30:60]
    return table.assign(id=range(NODES), split=random.choice(["train", "val", "test"], NODES))


def removed_nodes(result):
    return sum(n for key, n in result.counts.items() if key[1:] == ("removed", "nodes"))


def write_sqlite(script, **tables):
    with closing(sqlite3.connect("in.sqlite")) as database, database:
        database.executescript(script)
        for name, rows in tables.items():
            database.executemany(
                f"INSERT INTO {name} VALUES ({','.join('?' * len(rows[0]))})", rows
            )


@pytest.mark.parametrize(
    ("dtype", "one", "other", "total"),
    [
        (
            pa.decimal128(38, 18),
            *map(Decimal, ["1.000000000000000001", "2", "3.000000000000000001"]),
        ),
        (pa.decimal128(3, 1), Decimal("99.9"), Decimal("0.1"), None),
        (pa.uint64(), 2**63, 2**63 - 1, 2**64 - 1),
        (pa.uint64(), 2**63, 2**63, None),
        (pa.int8(), 100, 100, None),
        (pa.float64(), 0.1, 0.2, 0.3),
        (pa.float64(), 1 / 3, 1 / 3, 2 / 3),
        (pa.float64(), 1e16, 1.0, None),
        (pa.float32(), 2.0**24, 1.0, None),
        (pa.bool_(), True, True, None),
        (pa.string(), "0,5", "0.12345678901234567890", "0.62345678901234567890"),
    ],
)
def test_weights_add_up_exactly_or_the_rows_stay(dtype, one, other, total):
    weights = pa.array([one, other, one], dtype)
    edges = pa.table({"source": [0, 0, 1], "target": [1, 1, 2], "weight": weights})
    graphaudit.fix(edges, "out", LABELS, weight_col="weight")
    expected = weights if total is None else pa.array([total, one], dtype)
    assert pq.read_table("out/edges.parquet")["weight"].combine_chunks().equals(expected)


@pytest.mark.parametrize("key", ["id", "edge_id", "row", "index"])
def test_rows_with_different_keys_are_not_merged(key):
    orders = pd.DataFrame({key: [7, 8, 9], "source": [0, 0, 1], "target": [1, 1, 2], "weight": 5})
    assert not graphaudit.fix(orders, "out", LABELS).changed
    pd.testing.assert_frame_equal(pd.read_parquet("out/edges.parquet"), orders)


def test_the_row_numbers_of_pandas_are_no_key():
    pd.DataFrame({"source": [0, 0, 1], "target": [1, 1, 2]}).to_csv("edges.csv")
    result = graphaudit.fix("edges.csv", "out", LABELS)
    assert result.counts == {("duplicate-edges", "removed", "edges"): 1}


def test_exact_duplicates_are_removed(edges, nodes):
    result = graphaudit.fix(edges, "out", nodes, feature_cols=EMBEDDING)
    removed = result.ledger.to_pandas().query("table == 'nodes' and change == 'removed'")
    assert len(removed) == 30
    assert set(abs(removed["id"].astype(int) - removed["other"].astype(int))) == {30}


@pytest.mark.parametrize("difference", ["near", "beyond float32", "email", "few columns", "key"])
def test_distinct_nodes_stay_and_share_a_part(edges, nodes, difference):
    features, labels = EMBEDDING, nodes
    if difference in ("near", "beyond float32"):
        nodes.loc[:29, "x0"] += 1e-3 if difference == "near" else 1e-12
    elif difference == "email":
        nodes["email"] = [f"user{number}@example.com" for number in range(NODES)]
    elif difference == "few columns":
        features = EMBEDDING[:4]
        labels = nodes.drop(columns=EMBEDDING[4:])
    else:
        with closing(sqlite3.connect("users.sqlite")) as database:
            nodes.to_sql("users", database, index=False, dtype={"id": "INTEGER PRIMARY KEY"})
        labels = "users.sqlite"
    result = graphaudit.fix(edges, "out", labels, feature_cols=features)
    split = pd.read_parquet("out/nodes.parquet")["split"].to_numpy()
    assert result.passed and len(split) == NODES
    assert list(split[:30]) == list(split[30:60]) and set(split) == {"train", "val", "test"}
    assert list(split[60:]) == list(nodes["split"][60:])


def test_a_float64_matrix_is_compared_in_full(edges, nodes):
    matrix = nodes[EMBEDDING].to_numpy().copy()
    matrix[:10] += 1e-12
    result = graphaudit.fix(edges, None, nodes[["id", "label"]], features=matrix, dry_run=True)
    assert removed_nodes(result) == 20


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_leaked_embedding_deletes_no_node(edges, nodes, random, noise):
    clusters = random.permutation(NODES) // 2
    embedding = random.normal(size=(NODES, 16))[clusters] + noise * random.normal(size=(NODES, 16))
    labels = nodes[["id", "split"]].assign(label=clusters % 3)
    result = graphaudit.fix(edges, "out", labels, features=embedding)
    parts = pd.read_parquet("out/nodes.parquet")["split"]
    assert len(parts) == NODES and "duplicate-features" in [one.rule for one in result.left]
    assert (parts.groupby(clusters).nunique() == 1).mean() > 0.95


def test_a_chronological_split_stays_so(edges, nodes):
    nodes["day"] = np.roll(np.arange(NODES), 30)  # the duplicates are the latest nodes
    nodes["split"] = np.where(nodes["day"] < 250, "train", "test")
    result = graphaudit.fix(edges, "out", nodes, feature_cols=EMBEDDING, node_time_col="day")
    split = pd.read_parquet("out/nodes.parquet")["split"]
    assert result.passed and split[:30].isna().all() and split[30:].equals(nodes["split"][30:])


@pytest.mark.parametrize("own_table", [False, True])
@pytest.mark.parametrize("categories", ["zone,code", ["zone", "code"], "ZONE, Code", "2,3"])
def test_the_card_names_no_dropped_column(cli, edges, nodes, random, categories, own_table):
    code = nodes["label"].map({"a": 10, "b": 20, "c": 30})
    table = pd.DataFrame({"id": nodes["id"], "zone": random.integers(5, size=NODES), "code": code})
    if own_table:
        table.to_csv("features.csv", index=False)
        given = {"labels": nodes[["id", "label"]], "features": "features.csv"}
    else:
        table.assign(label=nodes["label"]).to_csv("nodes.csv", index=False)
        given = {"labels": "nodes.csv", "feature_cols": "zone,code"}
    assert graphaudit.fix(edges, "out", category_cols=categories, drop_leaks=True, **given).passed
    assert yaml.safe_load(Path("out/card.yaml").read_text())["category_cols"] == ["zone"]
    assert graphaudit.load("out").features().shape == (NODES, 5)


def test_a_leaking_time_column_stays_as_the_time(edges, nodes):
    nodes = nodes.drop(columns="split").assign(day=nodes["label"].map({"a": 1, "b": 2, "c": 3}))
    graphaudit.fix(edges, "out", nodes, feature_cols="x0,day", node_time_col="day", drop_leaks=True)
    copy = graphaudit.load("out")
    assert copy.features().shape[1] == 1 and set(copy.task.times.values) == {1, 2, 3}


def test_columns_given_by_position_survive_a_new_id_column(edges):
    Path("nodes.csv").write_text("".join(f"c{n % 3},{n + 0.5},{n % 7}\n" for n in range(NODES)))
    options = {"id_col": "none", "label_col": 1, "node_time_col": 2, "header": "none"}
    graphaudit.fix(edges, "out", "nodes.csv", feature_cols="3", category_cols="3", **options)
    copy = graphaudit.load("out")
    assert np.array_equal(copy.task.times.values, copy.ids + 0.5) and copy.features().shape[1] == 7


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize(("id_case", "count"), [("keep", 4), ("fold", 3)])
def test_ids_keep_their_spelling(id_case, count, loaded):
    edges = pd.DataFrame({"source": ["Ann", "ANN", "Bob"], "target": ["Bob", "Cy", "Cy"]})
    labels = pd.DataFrame({"id": ["Ann", "Bob", "Cy"], "label": ["a", "a", "b"]})
    if loaded:
        graphaudit.fix(graphaudit.load(edges, labels, id_case=id_case), "out")
    else:
        assert not graphaudit.fix(edges, "out", labels, id_case=id_case).changed
        pd.testing.assert_frame_equal(pd.read_parquet("out/edges.parquet"), edges)
    assert graphaudit.load("out").nodes == count


@pytest.mark.parametrize("header", [True, False])
def test_a_table_of_features_keeps_its_cells_under_skip_id(edges, nodes, header):
    rows = [f"{n},{n % 11}.10000000000000001,z{n % 3}\n" for n in range(NODES)]
    Path("features.csv").write_text("id,amount,zone\n" * header + "".join(rows))
    graphaudit.fix(edges, "out", nodes[["id", "label"]], features="features.csv", skip_id=5)
    copy = Path("out/features.csv").read_text().replace('"', "").splitlines(keepends=True)
    assert copy[1:] == rows[:5] + rows[6:]
    assert len(pd.read_csv("out/ledger/removed-features-skip-id.csv")) == 1


def test_blob_ids_become_hex_on_record():
    ids = [bytes([255, number]) for number in range(3)]
    write_sqlite(
        "CREATE TABLE nodes (id, label); CREATE TABLE edges (source, target)",
        nodes=list(zip(ids, "aab", strict=True)),
        edges=[ids[:2], ids[1:]],
    )
    ledger = graphaudit.fix("in.sqlite", "out").ledger.to_pandas()
    assert set(ledger.query("change == 'column converted'")["column"]) == {"id", "source", "target"}
    assert graphaudit.load("out").names(range(3)) == ["ff00", "ff01", "ff02"]


@pytest.mark.parametrize("dtype", ["UUID", "UHUGEINT", "DECIMAL(20,0)", "UTINYINT"])
def test_duckdb_ids_read_back_the_same(dtype):
    """Node 3 has only a self-loop, so the copy must list it."""
    template = "00112233-4455-6677-8899-aabbccddeef{}" if dtype == "UUID" else "{}"
    a, b, c, d = (f"'{template.format(number)}'" for number in range(4))
    with duckdb.connect("in.duckdb") as database:
        database.execute(f"""
            CREATE TABLE nodes (id {dtype}, label TEXT);
            CREATE TABLE edges (source {dtype}, target {dtype});
            INSERT INTO nodes VALUES ({a}, 'a'), ({b}, 'a'), ({c}, 'b');
            INSERT INTO edges VALUES ({a}, {b}), ({b}, {c}), ({d}, {d})""")
    graphaudit.fix("in.duckdb", "out")
    given, copy = (sorted(graphaudit.load(path).names(range(4))) for path in ("in.duckdb", "out"))
    assert given == copy


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"feature_cols": ["x0"], "category_cols": ["gone"]}, "could not be read back"),
        ({"skip_id": ["70"]}, "would read back with 369 nodes, not 370"),
    ],
)
def test_a_copy_that_does_not_read_back_is_refused(edges, nodes, monkeypatch, damage, message):
    def write_with_a_wrong_card(copy, folder):
        copy.options |= damage
        return writing.write_copy(copy, folder)

    monkeypatch.setattr("graphaudit.commands.fix.write_copy", write_with_a_wrong_card)
    with pytest.raises(InputError, match=message):
        graphaudit.fix(edges, "out", nodes)
    assert not Path("out").exists()


def test_a_split_with_one_date_is_not_chronological(edges, nodes):
    options = {"feature_cols": EMBEDDING, "node_time_col": "day", "twins": "group"}
    assert graphaudit.fix(edges, "out", nodes.assign(day=5), **options).changed
    assert set(pd.read_parquet("out/nodes.parquet")["split"]) == {"train", "val", "test"}


def test_a_chronological_split_keeps_its_spelling(edges, nodes):
    nodes["day"] = np.roll(np.arange(NODES), 30)
    nodes["split"] = np.array(["train", "val", "test"])[np.digitize(nodes["day"], [200, 300])]
    graphaudit.fix(edges, "out", nodes, feature_cols=EMBEDDING, node_time_col="day")
    split = pd.read_parquet("out/nodes.parquet")["split"]
    assert split[:30].isna().all() and split[30:].equals(nodes["split"][30:])


def test_the_seed_chooses_the_part_of_each_group(edges, nodes):
    options = {"feature_cols": EMBEDDING, "twins": "group", "dry_run": True}
    first, again, other = (graphaudit.fix(edges, None, nodes, seed=s, **options) for s in (5, 5, 0))
    assert first.ledger.equals(again.ledger) and not first.ledger.equals(other.ledger)
