"""`diff` and `fix` pass over nothing in silence, and take only row numbers for row numbers."""

import sqlite3
from contextlib import closing
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather
from scipy import io, sparse

import graphaudit

NODES = 40
RING = pd.DataFrame({"source": range(NODES), "target": np.roll(range(NODES), 1)})
LABELS = pd.DataFrame({"id": range(NODES), "label": np.arange(NODES) % 2})
PARTS = np.resize(["train", "val", "test"], NODES)


def write(name, suffix="csv", **tables):
    Path(name).mkdir()
    for stem, table in ({"edges": RING, "nodes": LABELS} | tables).items():
        getattr(table, f"to_{suffix}")(f"{name}/{stem}.{suffix}", index=False)
    return name


def assert_named(names, source, **options):
    """Both commands name exactly one part of the input that they leave out."""
    result = graphaudit.diff(source, source, **options)
    (skipped,) = result.to_dict()["skipped"]
    assert skipped.startswith(f"Not compared: {names} of ")
    assert "Nothing changed" not in result.render()
    notes = graphaudit.fix(source, dry_run=True, **options).notes
    assert skipped.replace("compared", "copied") in notes


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    "index", [["order-1", "order-2", "order-3"], [1001, 1005, 1007], [2, 0, 1]]
)
def test_an_unnamed_index_that_is_a_key_keeps_rows_apart(suffix, index):
    orders = pd.DataFrame({"source": [0, 0, 1], "target": [1, 1, 2]}, index=index)
    getattr(orders, f"to_{suffix}")(f"edges.{suffix}", index=True)
    assert not graphaudit.fix(f"edges.{suffix}", labels=LABELS[:3], dry_run=True).changed


@pytest.mark.parametrize("name", ["index", "Unnamed: 0"])
def test_a_column_named_like_an_index_is_compared_unless_it_counts_the_rows(name):
    shuffled = write("shuffled", nodes=LABELS.assign(**{name: np.arange(NODES)[::-1]}))
    counting = write("counting", nodes=LABELS.assign(**{name: np.arange(NODES)}))
    changed = graphaudit.diff(counting, shuffled).to_dict()["tables"]["nodes"]
    assert changed["cells"]["index"]["changed"] == NODES
    added = graphaudit.diff(write("plain"), shuffled).to_dict()["tables"]["nodes"]
    assert added["columns_added"] == 1
    assert graphaudit.diff("plain", counting).changed == (name == "index")


@pytest.mark.parametrize(
    ("old", "new"),
    [("1.1", "1.10"), ("+4912", "4912"), ("1e3", "1000"), ("NA", "None"), ("12E45", "120E44")],
)
def test_a_changed_spelling_between_text_files_is_a_change(old, new):
    a, b = (write(name, nodes=LABELS.assign(code=cell)) for name, cell in (("a", old), ("b", new)))
    cells = graphaudit.diff(a, b).to_dict()["tables"]["nodes"]["cells"]
    assert cells["code"]["changed"] == NODES


@pytest.mark.parametrize(
    ("text", "number", "differs"), [("1.10", 1.1, True), ("+49", 49, True), ("2.0", 2.0, False)]
)
def test_a_declared_category_is_text_beside_numbers(text, number, differs):
    texts = write("texts", nodes=LABELS.assign(code=text))
    numbers = write("numbers", "parquet", nodes=LABELS.assign(code=number))
    assert not graphaudit.diff(texts, numbers).changed
    options = {"feature_cols": "code", "category_cols": "code"}
    assert graphaudit.diff(texts, numbers, **options).changed == differs


def write_mixed(name, cells):
    with closing(sqlite3.connect(name)) as database, database:
        RING.to_sql("edges", database, index=False)
        LABELS.to_sql("nodes", database, index=False)
        database.execute("ALTER TABLE nodes ADD COLUMN code")
        database.executemany(
            "UPDATE nodes SET code = ? WHERE id = ?", zip(cells, range(NODES), strict=False)
        )
    return name


@pytest.mark.parametrize(("old", "new"), [("NA", None), ("1.10", "1.1"), ("1.0", "1"), ("", None)])
def test_text_in_a_mixed_sqlite_column_is_text(old, new):
    result = graphaudit.diff(write_mixed("a.db", [7, "x", old]), write_mixed("b.db", [7, "x", new]))
    assert result.to_dict()["tables"]["nodes"]["cells"]["code"]["changed"] == 1


def test_a_mixed_sqlite_column_equals_its_csv_file():
    texts = LABELS.assign(code=["7", "2.50", "NA", "1.10"] + [""] * (NODES - 4))
    database = write_mixed("a.db", [7, 2.5, "NA", "1.10", ""])
    assert not graphaudit.diff(database, write("b", nodes=texts)).changed


def test_other_columns_of_a_splits_file_are_named():
    splits = LABELS[["id"]].assign(split=PARTS)
    assert_named("'annotator'", write("a", splits=splits.assign(annotator="bob")))
    splits.to_csv("a/splits.csv")
    assert "Nothing changed" in graphaudit.diff("a", "a").render()


def test_node_attributes_of_a_network_with_other_labels_are_named():
    network = nx.cycle_graph(NODES)
    nx.set_node_attributes(network, 30, "age")
    nx.write_graphml(network, "ring.graphml")
    assert_named("'age'", "ring.graphml", labels=LABELS)


@pytest.mark.parametrize("name", ["mean", "edge_totals", "adj_old"])
def test_arrays_without_a_role_are_named(name):
    known = {"edges": RING.to_numpy(), "y": LABELS["label"], "x": np.eye(NODES), "age": RING.source}
    np.savez("a.npz", **known, train_mask=PARTS == "train", test_mask=PARTS == "test")
    assert "Nothing changed" in graphaudit.diff("a.npz", "a.npz").render()
    np.savez("b.npz", **known, **{name: np.ones(3)})
    assert_named(f"'{name}'", "b.npz")
    assert_named("'age', 'x', 'y'", "a.npz", labels=LABELS)


def test_sparse_matrices_with_a_role_are_not_named():
    ring = sparse.csc_array((np.ones(NODES), RING.to_numpy().T))
    io.savemat("a.mat", {"A": ring, "label": LABELS[["label"]].to_numpy(), "features": ring})
    assert graphaudit.diff("a.mat", "a.mat").to_dict()["skipped"] == []


@pytest.mark.parametrize(("price", "code"), [(1.5, 0), (2.5, 1)])
@pytest.mark.parametrize("has_card", [False, True])
def test_exit_code_is_0_only_if_the_skipped_data_is_the_same(cli, price, code, has_card):
    splits = LABELS[["id"]].assign(split=PARTS, price=1.5)
    sources = [write("a", splits=splits), write("b", splits=splits.assign(price=price))]
    if has_card:
        sources = [f"{folder}/card.yaml" for folder in sources]
        for card in sources:
            Path(card).write_text("edges: edges.csv\nlabels: nodes.csv\nsplits: splits.csv\n")
    outcome = cli("diff", *sources, "--exit-code", "--format", "json")
    assert outcome.json["skipped"] and not outcome.json["changed"]
    assert outcome.code == code
    assert any("may have changed" in note for note in outcome.json["notes"]) == bool(code)
    assert cli("diff", *sources).code == 0


def test_skipped_data_that_changed_only_in_a_databases_log_is_not_taken_for_unchanged():
    with closing(sqlite3.connect("a.sqlite")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        splits = LABELS[["id"]].assign(split=PARTS, price=1.5)
        for name, table in {"edges": RING, "nodes": LABELS, "splits": splits}.items():
            table.to_sql(name, database, index=False)
    Path("b.sqlite").write_bytes(Path("a.sqlite").read_bytes())
    assert not graphaudit.diff("a.sqlite", "b.sqlite").is_inconclusive
    with closing(sqlite3.connect("b.sqlite", isolation_level=None)) as database:
        database.execute("UPDATE splits SET price = 2.5")
        assert graphaudit.diff("a.sqlite", "b.sqlite").is_inconclusive


def test_other_sheets_of_a_workbook_are_named():
    with pd.ExcelWriter("a.xlsx") as book:
        for sheet, table in {"edges": RING, "nodes": LABELS, "prices": LABELS}.items():
            table.to_excel(book, sheet_name=sheet, index=False)
    assert_named("the sheets 'prices'", "a.xlsx")


def test_a_features_file_that_columns_replace_is_named():
    source = write("a", nodes=LABELS.assign(age=3), features=LABELS[["id"]].assign(size=1.5))
    notes = graphaudit.fix(source, dry_run=True, feature_cols="age").notes
    assert "Not copied: a/features.csv, which --feature-cols replaces." in notes


def test_a_linked_node_that_leaves_the_node_table_is_not_relabelled():
    fewer = LABELS[3:].copy()
    fewer.loc[3, "label"] = 0
    result = graphaudit.diff(write("a"), write("b", nodes=fewer)).to_dict()
    assert (result["nodes"]["left_node_table"], result["labels"]["changed"]) == (3, 1)
    assert graphaudit.diff("b", "a").to_dict()["nodes"]["joined_node_table"] == 3


def test_fix_adds_a_node_row_only_for_a_node_that_would_vanish():
    edges = pd.concat([RING, pd.DataFrame({"source": [50, 60], "target": [0, 60]})])
    source = write("a", edges=edges, nodes=LABELS.assign(age=np.arange(NODES) % 7))
    result = graphaudit.fix(source, "out", feature_cols="age")
    assert pd.read_csv("out/nodes.csv")["id"].tolist() == [*range(NODES), 60]
    assert any("gains a row without a label for 1 node" in note for note in result.notes)


@pytest.mark.parametrize("has_categorical_ids", [False, True])
@pytest.mark.parametrize("dtype", [pa.string_view(), pa.binary_view()], ids=str)
def test_diff_quotes_changed_cells_of_the_view_types_that_polars_writes(dtype, has_categorical_ids):
    ids = pa.array(["a", "b", "c"], pa.string_view())
    if has_categorical_ids:
        ids = pa.DictionaryArray.from_arrays([0, 1, 2], ids)
    edges = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]})
    for name, city in (("old", "Oslo"), ("new", "Rome")):
        cities = pa.array(["Bern", city, None], dtype)
        feather.write_feather(
            pa.table({"id": ids, "label": [0, 1, 0], "city": cities}), name + ".arrow"
        )
    result = graphaudit.diff(edges, edges, "old.arrow", new_labels="new.arrow", label_col="label")
    assert "b: 'Oslo' → 'Rome'" in result.render()
