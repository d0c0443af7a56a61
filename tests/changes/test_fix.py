from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.planted import RULES, clean_data

import graphaudit
from graphaudit.errors import UsageError


def plant_copies(data):
    """Near copies, and 20 exact duplicates: the same in every column but the id and the split."""
    RULES["duplicate-features"](data)
    duplicates, originals = data.some(0.1)[:40].reshape(2, -1)
    data.x[duplicates] = data.x[originals]
    for column in ("label", "born"):
        data.nodes.loc[duplicates, column] = data.nodes[column][originals].to_numpy()


def dirty(seed, suffix):
    """Copies, loops, repeats, events and overlapping splits, with ids such as 007."""
    data = clean_data(5 * seed)
    plant_copies(data)
    nodes = data.nodes.assign(id=data.nodes["id"].map("{:03}".format), note="a, b")
    nodes[[f"x{at}" for at in range(16)]] = data.x
    nodes = nodes.assign(train_mask=nodes["born"] < 0.6, test_mask=nodes.pop("split") != "train")
    edges = data.edges.assign(weight=data.random.integers(1, 5, len(data.edges)))
    loops = edges[:3].assign(target=edges["source"][:3])
    edges = pd.concat([edges, loops, edges[10:20], edges[15:25].assign(at=9.0)], ignore_index=True)
    edges[["source", "target"]] = edges[["source", "target"]].map("{:03}".format)
    Path("in").mkdir()
    for name, table in (("nodes", nodes), ("edges", edges)):
        getattr(table, f"to_{suffix}")(f"in/{name}.{suffix}", index=False)
    return {"feature_cols": [f"x{at}" for at in range(16)], "time_col": "at"}


def read(path):
    if path.endswith("csv"):
        return pd.read_csv(path, dtype=str, keep_default_na=False)
    return pd.read_parquet(path)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("seed", range(3))
def test_the_input_is_the_output_plus_the_ledger(seed, suffix):
    found = graphaudit.fix("in", "out", **dirty(seed, suffix))
    ledger = found.ledger.to_pandas()
    assert found.passed and set(ledger["rule"]) >= {
        "self-loops",
        "duplicate-edges",
        "duplicate-features",
        "split-overlap",
    }
    for name in ("nodes", "edges"):
        given, kept = read(f"in/{name}.{suffix}"), read(f"out/{name}.{suffix}")
        own, removed = ledger.query("table == @name"), read(f"out/ledger/removed-{name}.{suffix}")
        rows = np.sort(own.query("change == 'removed'")["row"].astype(int)) - 1
        kept.index, removed.index = np.delete(np.arange(len(given)), rows), rows
        for entry in own.query("change == 'summed'").itertuples():
            kept.loc[entry.row - 1, "weight"] = entry.old if suffix == "csv" else int(entry.old)
        columns = given.columns.difference(own.query("change == 'column replaced'")["column"])
        restored = pd.concat([kept[columns], removed[columns]]).sort_index()
        pd.testing.assert_frame_equal(restored, given[columns], check_index_type=False)
    edges, ids = read(f"in/edges.{suffix}"), read(f"out/nodes.{suffix}")["id"]
    inside = edges[edges[["source", "target"]].isin(set(ids)).all(axis=1)].query("source != target")
    assert (
        read(f"out/edges.{suffix}")["weight"].astype(int).sum()
        == inside["weight"].astype(int).sum()
    )
    assert not graphaudit.fix("out", "again").changed
    assert not graphaudit.diff("out", "again").changed


@pytest.mark.parametrize("resplit", [None, "random", "time"])
def test_grouped_copies_stay_in_one_part(resplit):
    options = dirty(0, "csv") | ({"node_time_col": "born"} if resplit == "time" else {})
    found = graphaudit.fix("in", "out", twins="group", resplit=resplit, **options)
    nodes = read("out/nodes.csv")
    assert found.passed and len(nodes) == len(read("in/nodes.csv"))
    (copies,) = (one for one in found.left if one.rule == "duplicate-features")
    assert " 0 are in groups that cross" in copies.message
    assert not graphaudit.fix("out", twins="group", resplit=resplit, dry_run=True).changed


@pytest.mark.parametrize("as_table", [False, True])
def test_leaks_go_only_on_request_and_features_stay_aligned(as_table):
    data = clean_data(0)
    plant_copies(data)
    x = np.c_[data.x, data.nodes["label"] / 100]
    given = pd.DataFrame(x).add_prefix("x").assign(id=data.nodes["id"])[::-1] if as_table else x
    assert not graphaudit.fix(data.edges, "a", data.nodes, features=given).passed
    assert graphaudit.fix(data.edges, "a", data.nodes, features=given, drop_leaks=True).passed
    graph = graphaudit.load("a")
    assert graph.nodes < len(x) and np.array_equal(graph.features(), data.x[graph.ids])


def test_suspects_go_on_request():
    data = clean_data(0)
    RULES["label-noise"](data)
    graph = graphaudit.load(data.edges, data.nodes, features=data.x)
    graphaudit.fix(graph, "out", drop_suspects=True)
    assert (
        graphaudit.load("out").nodes == graph.nodes - len(graphaudit.suspects(graph)) < graph.nodes
    )


def test_nothing_of_the_users_is_touched(monkeypatch):
    options = dirty(0, "csv")
    Path("mine").mkdir(), Path("mine/notes.txt").write_text("kept")
    for folder in ("in", "in/clean", "mine", "."):
        with pytest.raises(UsageError):
            graphaudit.fix("in", folder, **options)
    before = sorted(Path().rglob("*"))
    assert graphaudit.fix("in", "out", dry_run=True, **options).changed

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("graphaudit.commands.fix.check", interrupt)
    with pytest.raises(KeyboardInterrupt):
        graphaudit.fix("in", "out", **options)
    assert sorted(Path().rglob("*")) == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["chameleon", "squirrel"])
def test_the_wikipedia_graphs_come_out_clean(mirror, name):
    assert graphaudit.fix(name, "out").passed and graphaudit.check("out").passed
    changes = graphaudit.diff(name, "out").to_dict()
    assert changes["nodes"]["removed"] > 1000
    assert [changes[key]["changed"] for key in ("labels", "splits", "features")] == [0, 0, 0]
    assert not graphaudit.fix("out", dry_run=True).changed


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cora-ml", "citeseer", "acm-heco", "pcg", "texas", "facebook"])
def test_a_benchmark_changes_only_as_the_ledger_says(mirror, name):
    found = graphaudit.fix(name, "out")
    changes = graphaudit.diff(name, "out").to_dict()
    removed = sum(
        n
        for (_, change, table), n in found.counts.items()
        if (change, table) == ("removed", "nodes")
    )
    assert (changes["nodes"]["removed"], changes["nodes"]["added"], changes["edges"]["added"]) == (
        removed,
        0,
        0,
    )
    assert [changes[key]["changed"] for key in ("labels", "splits", "features")] == [0, 0, 0]
    assert not changes["labels"]["renamed"]


def test_a_loaded_graph_keeps_its_events():
    options = dirty(0, "parquet")
    ours, theirs = (
        graphaudit.fix("in", "a", **options),
        graphaudit.fix(graphaudit.load("in", **options), "b"),
    )
    changes = graphaudit.diff("a", "b").records().rows
    # A loaded graph has none of the files' other columns, and names its own by their roles.
    assert {change for _, change, _, _ in changes} <= {"columns added", "columns removed"}
    assert (
        theirs.counts["self-loops", "removed", "edges"]
        == ours.counts["self-loops", "removed", "edges"]
    )


def test_nodes_that_share_a_city_are_no_copies():
    data = clean_data(0)
    cities = data.random.integers(60, size=len(data.x))
    found = graphaudit.fix(
        data.edges, "out", data.nodes.assign(label=cities % 3), features=data.x[cities]
    )
    assert not found.changed and "duplicate-features" not in [one.rule for one in found.left]


@pytest.mark.parametrize("more", [{}, {"skip_id": "none"}, {"resplit": "random"}])
def test_categorical_columns_keep_their_type(more):
    options = dirty(0, "parquet")
    grade = pd.CategoricalDtype(["low", "unused", "high"], ordered=True)
    for name, key in (("nodes", "id"), ("edges", "source")):
        table = read(f"in/{name}.parquet")
        table["grade"] = pd.Categorical(np.resize(["high", None, "low"], len(table)), dtype=grade)
        if name == "edges":
            table["grade"] = table["grade"].where(table["at"] == 9)
        table.astype({key: "category"}).to_parquet(f"in/{name}.parquet", row_group_size=100)
    assert graphaudit.fix("in", "out", **options, **more).passed
    for name, key in (("nodes", "id"), ("edges", "source")):
        given = read(f"in/{name}.parquet")
        for copied in (read(f"out/{name}.parquet"), read(f"out/ledger/removed-{name}.parquet")):
            assert (copied["grade"].dtype, copied[key].dtype) == (grade, given[key].dtype)
    given, kept = (read(f"{folder}/nodes.parquet").set_index("id") for folder in ("in", "out"))
    assert kept["grade"].equals(given["grade"].loc[kept.index])


def test_a_categorical_split_column_takes_new_parts():
    data = clean_data(0)
    halves = pd.Categorical(np.resize(["train", "test"], len(data.nodes)))
    data.nodes.assign(split=halves).to_parquet("nodes.parquet")
    graphaudit.fix(data.edges, "out", "nodes.parquet", resplit="random")
    split = read("out/nodes.parquet")["split"]
    assert list(split.cat.categories) == ["test", "train", "valid"] and split.notna().all()


@pytest.mark.parametrize("name", ["nodes", "features", "splits", "ledger", "columns"])
def test_a_relation_may_be_named_as_a_file_of_the_copy(name):
    data = clean_data(0)
    edges = pd.concat([data.edges, data.edges[:1]]).assign(kind=name)
    graphaudit.fix(edges, "out", data.nodes, type_col="kind", resplit="random")
    assert len(read(f"out/ledger/removed-{name}_.parquet")) == 1
    assert len(read("out/ledger/removed-columns.parquet")) == len(data.nodes)


@pytest.mark.slow
@pytest.mark.parametrize("type_col", [None, "kind"])
def test_skipped_rows_are_listed_once_and_rows_count_the_input(type_col, small_blocks):
    data = clean_data(0)
    edges = pd.concat([data.edges, data.edges[:1].assign(target=data.edges["source"][0])])
    edges = edges.assign(kind=np.resize(["a", "b"], len(edges)))
    edges.to_csv("e.csv", index=False), data.nodes.to_csv("n.csv", index=False)
    found = graphaudit.fix("e.csv", "out", "n.csv", skip_id="5", type_col=type_col)
    ledger, stem = found.ledger.to_pandas(), "a" if type_col else "edges"
    is_skipped = (edges[["source", "target"]] == 5).any(axis=1).to_numpy()
    skipped = ledger.query("rule == 'skip-id' and table != 'nodes'")
    assert skipped["row"].tolist() == (np.flatnonzero(is_skipped) + 1).tolist()
    assert ledger.query("rule == 'self-loops'")["row"].tolist() == [len(edges)]
    gone = read(f"out/ledger/removed-{stem}-skip-id.csv")
    assert gone.to_numpy().tolist() == read("e.csv")[is_skipped].to_numpy().tolist()
    assert read("out/ledger/removed-nodes-skip-id.csv")["id"].tolist() == ["5"]


def test_rows_with_a_blank_key_are_listed():
    data = clean_data(0)
    shops = [None if node in (3, 8) else f"s{node % 40}" for node in data.nodes["id"]]
    visits = pd.DataFrame({"source": data.nodes["id"], "target": shops})
    ledger = graphaudit.fix(visits, "out", data.nodes, via="shop").ledger.to_pandas()
    assert ledger.query("rule == 'blank-key'")["id"].tolist() == ["3", "8"]
    assert len(read("out/ledger/removed-shop-blank-key.parquet")) == 2


def test_the_columns_that_were_checked_are_named():
    nodes = pd.DataFrame({"id": [0, 1, 2], "label": [0, 0, 1]})
    plain, wider = (
        " ".join(graphaudit.fix([(0, 1), (1, 2)], labels=table, dry_run=True).notes)
        for table in (nodes, nodes.assign(code=[7, 7, 8]))
    )
    assert "Features: 'code'." in wider and "Features: none." in plain
