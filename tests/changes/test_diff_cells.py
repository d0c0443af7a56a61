"""`diff` finds any changed cell, and takes no reordered or reformatted copy for a change."""

import sqlite3
from contextlib import closing
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphaudit

FORMATS = ("csv", "parquet", "sqlite")
NODES = 60


def attributes(random, rows):
    """Columns in which encoding as features would hide small changes."""
    return {
        "zip": [f"0{code}" for code in random.integers(1000, 9999, rows)],
        "epoch": 1_700_000_000 + random.integers(0, 10**6, rows),
        "serial": 2**62 + random.integers(0, 10**6, rows),
        "amount": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows) * 1e3),
        "flag": random.random(rows) < 0.5,
        "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 10**7, rows), "s"),
        "note": [f'said "{word}", twice é' for word in random.integers(0, 10**6, rows)],
    }


NUDGES = {
    "zip": lambda cell: cell[1:],
    "epoch": lambda cell: cell + 1,
    "serial": lambda cell: cell + 1,
    "amount": lambda cell: 0.0 if np.isnan(cell) else np.nextafter(cell, np.inf),
    "flag": lambda cell: not cell,
    "seen": lambda cell: cell + pd.Timedelta(seconds=1),
    "note": lambda cell: cell + " ",
}


def dataset(seed):
    random = np.random.default_rng(seed)
    ids = np.array([f"n{node}" for node in range(NODES)])
    ends = ids[random.integers(0, NODES, (2, 300))]  # with repeated pairs and self-loops
    labels = random.choice(["good", "bad"], NODES)
    return {
        "nodes": pd.DataFrame({"id": ids, "label": labels, **attributes(random, NODES)}),
        "edges": pd.DataFrame({"source": ends[0], "target": ends[1], **attributes(random, 300)}),
        "vendors": pd.DataFrame({"code": range(500, 520), **attributes(random, 20)}),
    }


def write(name, tables, kind, shuffle=None):
    """Write the tables and give the source. `shuffle` is a seed for the rows and the columns."""
    if shuffle is not None:
        tables = {
            key: table.sample(frac=1, random_state=shuffle).sample(
                frac=1, axis=1, random_state=shuffle
            )
            for key, table in tables.items()
        }
    if kind == "sqlite":
        with closing(sqlite3.connect(f"{name}.sqlite")) as connection:
            for key, table in tables.items():
                table.to_sql(key, connection, index=False)
        return f"{name}.sqlite"
    Path(name).mkdir()
    for key, table in tables.items():
        getattr(table, f"to_{kind}")(f"{name}/{key}.{kind}", index=False)
    return name


def changed_cells(result):
    return {
        (name, column): change["changed"]
        for name, table in result.to_dict()["tables"].items()
        for column, change in table["cells"].items()
    }


@pytest.mark.parametrize(("seed", "formats"), list(enumerate(product(FORMATS, repeat=2))))
def test_a_reordered_or_reformatted_copy_is_no_change(seed, formats):
    tables = dataset(seed)
    result = graphaudit.diff(write("a", tables, formats[0]), write("b", tables, formats[1], seed))
    assert not result.changed, result.render("markdown")
    assert set(result.to_dict()["tables"]) == set(tables)
    assert "Nothing changed in nodes, edges" in result.render("markdown")


@pytest.mark.parametrize(
    ("seed", "place"), list(enumerate(product(["nodes", "edges", "vendors"], NUDGES)))
)
def test_any_single_changed_cell_is_found(seed, place):
    random, (name, column) = np.random.default_rng(seed), place
    old, new = dataset(seed), dataset(seed)
    row = random.integers(len(new[name]))
    new[name].loc[row, column] = NUDGES[column](new[name].loc[row, column])
    formats = random.choice(FORMATS, 2)
    result = graphaudit.diff(write("a", old, formats[0]), write("b", new, formats[1], seed))
    assert result.changed and changed_cells(result) == {place: 1}


@pytest.mark.parametrize("options", [(), ("--feature-cols", "zip,epoch")])
@pytest.mark.parametrize(("column", "count"), [("zip", 1297), ("epoch", 2000)])
def test_rare_categories_and_large_numbers(cli, options, column, count):
    ids = np.arange(2000)
    nodes = pd.DataFrame({"id": ids, "label": ids % 2, "epoch": 1_700_000_000 + ids})
    nodes["zip"] = [f"0{1000 + node}" for node in ids]
    edges = pd.DataFrame({"source": ids, "target": (ids + 1) % 2000})
    write("a", {"nodes": nodes, "edges": edges}, "csv")
    if column == "zip":
        nodes.loc[703:, "zip"] = [f"0{5000 + node}" for node in range(count)]
    else:
        nodes["epoch"] += 200
    write("b", {"nodes": nodes, "edges": edges}, "csv")
    outcome = cli("diff", "a", "b", "--exit-code", "--format", "json", *options)
    assert outcome.code == 1
    assert outcome.json["tables"]["nodes"]["cells"][column]["changed"] == count
    assert outcome.json["features"]["changed"] == count


def weighted(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "w"])


@pytest.mark.parametrize("options", [{}, {"weight_col": "w"}])
def test_swapped_weights_of_the_two_directions(options):
    nodes = pd.DataFrame({"id": ["a", "b", "c"], "label": [0, 1, 0]})
    old = weighted(("a", "b", 1), ("b", "a", 5), ("b", "c", 2))
    new = weighted(("a", "b", 5), ("b", "a", 1), ("b", "c", 2))
    result = graphaudit.diff(old, new, nodes, new_labels=nodes[::-1], **options)
    assert changed_cells(result) == {("edges", "w"): 2}
    assert result.to_dict()["edges"]["reweighted"] == len(options)
    assert not graphaudit.diff(old, old, nodes, new_labels=nodes[::-1], **options).changed


def test_cells_swapped_between_rows_of_one_pair():
    old = weighted((0, 1, 1), (0, 1, 2), (1, 2, 1)).assign(kind=["x", "y", "x"])
    assert graphaudit.diff(old, old.assign(w=[2, 1, 1]), [0, 1, 0]).changed


@pytest.mark.parametrize(
    ("old", "new"), [((0, 1), (2, 1)), ((0, 0), (2, 2))], ids=["edge", "self-loop"]
)
def test_a_repeated_row_that_repeats_another_pair(old, new):
    edges = [(0, 1), (2, 1), (0, 0), (2, 2)]
    assert graphaudit.diff([*edges, old], [*edges, new], [0, 1, 0]).changed
    assert not graphaudit.diff([*edges, old], [old, *edges], [0, 1, 0]).changed


def shop():
    users = np.arange(40)
    return {
        "users": pd.DataFrame({"user_id": users, "label": users % 2}),
        "devices": pd.DataFrame({"device_id": [f"d{n}" for n in range(10)], "system": "linux"}),
        "logins": pd.DataFrame(
            {
                "user_id": [*users, 3],
                "device_id": [*(f"d{user % 10}" for user in users), None],
                "browser": "firefox",
            }
        ),
    }


@pytest.mark.parametrize("kind", FORMATS)
def test_another_node_type_and_a_row_without_a_link(kind):
    new = shop()
    new["devices"].loc[4, "system"] = "bsd"
    new["logins"].loc[40, "browser"] = "lynx"
    result = graphaudit.diff(write("a", shop(), "csv"), write("b", new, kind))
    assert changed_cells(result) == {("devices", "system"): 1, ("logins", "browser"): 1}
    examples = result.to_dict()["tables"]["devices"]["cells"]["system"]["examples"]
    assert examples == ["d4: 'linux' → 'bsd'"]


def test_added_columns_rows_and_tables():
    old, new = dataset(0), dataset(0)
    new["nodes"] = new["nodes"].rename(columns={"zip": "postcode"})
    new["vendors"] = new["vendors"][2:]
    new["prices"] = pd.DataFrame({"price": [1.5, 2.5], "currency": ["EUR", "CHF"]})
    tables = graphaudit.diff(write("a", old, "csv"), write("b", new, "csv")).to_dict()["tables"]
    assert tables["nodes"]["examples"] == {
        "columns_added": ["'postcode'"],
        "columns_removed": ["'zip'"],
    }
    assert (tables["vendors"]["rows_removed"], tables["prices"]["added"]) == (2, 1)


def test_a_sqlite_column_of_several_types():
    for name, cell in (("a", 7), ("b", 7), ("c", "seven")):
        with closing(sqlite3.connect(write(name, dataset(0), "sqlite", ord(name)))) as connection:
            connection.execute("ALTER TABLE nodes ADD COLUMN mixed")
            for node, value in (("n1", cell), ("n2", 0.1), ("n3", b"\xff"), ("n4", "text")):
                connection.execute("UPDATE nodes SET mixed = ? WHERE id = ?", (value, node))
            connection.commit()
    assert not graphaudit.diff("a.sqlite", "b.sqlite").changed
    assert changed_cells(graphaudit.diff("a.sqlite", "c.sqlite")) == {("nodes", "mixed"): 1}


def test_only_the_rows_that_the_options_select_are_compared():
    old = weighted((0, 1, 1), (1, 2, 1), (2, 0, 1), (1, 0, 1)).assign(day=[1, 5, 6, 7])
    new = old.assign(w=[9, 1, 9, 1], kind=list("xxyy"))
    options = {"time_col": "day", "since": "4", "type_col": "kind"}
    result = graphaudit.diff(old.assign(kind=list("xxyy")), new, [0, 1, 0], **options)
    assert changed_cells(result) == {("y", "w"): 1}


def test_a_pandas_row_index_is_no_change():
    for name, shuffle in (("a", 0), ("b", 1)):
        Path(name).mkdir()
        for key, table in dataset(0).items():
            table.sample(frac=1, random_state=shuffle, ignore_index=True).to_csv(
                f"{name}/{key}.csv"
            )
    assert not graphaudit.diff("a", "b").changed


@pytest.mark.parametrize("form", ["dense", "sparse", "table"])
def test_features_are_compared_in_their_own_precision(form):
    matrix = np.random.default_rng(0).random((NODES, 3))
    matrix[0, 0] = np.nan
    for name in "abc":
        write(name, dataset(0), "parquet")
        if name == "c":
            matrix[7, 1] = np.nextafter(matrix[7, 1], 2)
        if form == "dense":
            np.save(f"{name}/features.npy", matrix)
        elif form == "sparse":
            sparse.save_npz(f"{name}/features.npz", sparse.csr_array(matrix))
        else:
            table = pd.DataFrame(matrix, columns=list("pqr")).assign(id=dataset(0)["nodes"]["id"])
            table.sample(frac=1, random_state=ord(name)).to_csv(f"{name}/features.csv", index=False)
    assert "Nothing changed" in graphaudit.diff("a", "b").render("markdown")
    assert graphaudit.diff("a", "c").to_dict()["features"]["examples"]["changed"] == ["n7"]


def test_a_regression_target_is_compared_exactly():
    edges, targets = [(node, node + 1) for node in range(99)], 1.7e9 + np.arange(100) + 0.5
    result = graphaudit.diff(edges, edges, targets, new_labels=targets + 1, label_type="quantity")
    assert result.to_dict()["labels"]["changed"] == 100


def test_nothing_changed_is_not_said_when_something_was_skipped():
    graph = graphaudit.load(write("a", dataset(0), "csv"))
    result = graphaudit.diff("a", graph)
    text = result.render("markdown")
    assert not result.changed and result.to_dict()["skipped"]
    assert "Nothing changed" not in text and "not everything was compared" in text
