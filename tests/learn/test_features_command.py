"""`features`: the file that it writes, and the guarantees that stop a model from cheating."""

import os
import re
import stat
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from support.graphs import ROOT

import graphaudit
from graphaudit.learn import plan, splitting

NODES = 300
PARTS = np.array(["train", "train", "valid", "test"])


def make_tables(seed, nodes=NODES):
    """Return users and transfers. Nine in ten transfers stay within a class."""
    random = np.random.default_rng(seed)
    numbers = np.arange(nodes)
    sources = random.integers(nodes, size=4 * nodes)
    crosses = random.random(len(sources)) < 0.1
    targets = 2 * random.integers(nodes // 2, size=len(sources)) + (sources + crosses) % 2
    order = random.permutation(nodes)
    users = pd.DataFrame(
        {
            "id": order,
            "label": numbers % 2,
            "age": random.normal(40, 10, nodes).round(1),
            "device_id": [f"d{device}" for device in random.integers(nodes // 5, size=nodes)],
        }
    )
    return users, pd.DataFrame({"src": order[sources], "dst": order[targets]})


def write(users, transfers):
    Path("graph").mkdir(exist_ok=True)
    users.to_csv("graph/nodes.csv", index=False)
    transfers.to_csv("graph/edges.csv", index=False)
    return "graph"


def rows(users, transfers, **options):
    """Return the features in the order of the users' table."""
    table = graphaudit.features(write(users, transfers), **options).to_pandas()
    return table.set_index("id").loc[users["id"]].reset_index()


def random_labels(kind, random):
    if kind == "regression":
        return random.lognormal(size=NODES)
    if kind == "multi-label":
        return random.choice(["a", "b", "c", "a|b", "b|c"], NODES)
    return random.choice(list("abc")[: 2 if kind == "binary" else 3], NODES)


OPTIONS_BY_TARGET = {
    "binary": {},
    "multi-class": {},
    "regression": {"label_type": "quantity"},
    "multi-label": {"label_type": "multi"},
}


@pytest.fixture(params=list(enumerate(OPTIONS_BY_TARGET)), ids=list(OPTIONS_BY_TARGET))
def case(request):
    """Users, transfers, options, and a function that draws new labels."""
    seed, kind = request.param
    random = np.random.default_rng(seed)
    users, transfers = make_tables(seed)
    users["label"] = random_labels(kind, random)
    options = {"all_columns": True, "directed": True, **OPTIONS_BY_TARGET[kind]}
    return users, transfers, options, lambda: random_labels(kind, random)


@pytest.mark.parametrize("has_split", [False, True])
def test_held_out_labels_change_no_row(case, has_split):
    users, transfers, options, draw = case
    if has_split:
        users["split"] = np.resize(PARTS, NODES)
    before = rows(users, transfers, **options)
    users["label"] = np.where(before["split"] == "train", users["label"], draw())
    pd.testing.assert_frame_equal(rows(users, transfers, **options), before, check_exact=True)


def test_a_label_changes_other_rows_and_never_its_own(case):
    users, transfers, options, draw = case
    before = rows(users, transfers, **options)
    labels = draw()
    for node in np.flatnonzero((before["split"] == "train") & (labels != users["label"]))[:3]:
        changed = users.copy()
        changed.loc[node, "label"] = labels[node]
        after = rows(changed, transfers, **options)
        pd.testing.assert_series_equal(after.loc[node], before.loc[node], check_exact=True)
        assert not after.equals(before)


def test_the_choice_of_columns_ignores_test_labels_and_changes_no_value():
    users, transfers = make_tables(0)
    chosen, everything = rows(users, transfers), rows(users, transfers, all_columns=True)
    assert any("label" in name for name in chosen) and chosen.shape[1] < everything.shape[1]
    pd.testing.assert_frame_equal(chosen, everything[chosen.columns], check_exact=True)
    users.loc[chosen["split"] == "test", "label"] ^= 1
    pd.testing.assert_frame_equal(rows(users, transfers), chosen, check_exact=True)


def test_columns_that_help_only_in_combination_are_kept():
    random, nodes = np.random.default_rng(0), 1500
    users = pd.DataFrame(random.normal(size=(nodes, 2)), columns=["a", "b"]).rename_axis("id")
    partners = np.arange(nodes) ^ 1
    users["label"] = (users["a"] * users["b"] > 0).to_numpy(int)[partners]
    pairs = pd.DataFrame({"src": np.arange(nodes), "dst": partners})
    assert {"neighbour_a_mean", "neighbour_b_mean"} < set(rows(users.reset_index(), pairs))


@pytest.mark.slow
@pytest.mark.parametrize("is_planted", [True, False])
def test_signal_and_features_find_labels_that_only_long_calls_carry(is_planted):
    users, calls = make_tables(0, nodes=600)
    random = np.random.default_rng(1)
    # Short calls mostly cross the classes, and so cancel the long ones in an unweighted share.
    short = calls.assign(dst=random.permutation(calls["dst"]))
    labels = users.set_index("id")["label"]
    short = pd.concat([short, short.assign(dst=random.permutation(calls["dst"]))])
    short = short[short["src"].map(labels) != short["dst"].map(labels)]
    calls = pd.concat([calls.assign(seconds=400), short.assign(seconds=20)])
    calls["seconds"] *= random.lognormal(sigma=0.5, size=len(calls))
    if not is_planted:
        users["label"] = random.permutation(users["label"])
    source = write(users, calls)
    result, columns = graphaudit.signal(source, runs=1), graphaudit.features(source).columns
    assert (result.graph_helps == "yes") == is_planted
    assert any(name.endswith("_share_by_seconds") for name in columns) == is_planted
    assert (result.scores["neighbour_labels"] > 0.9) == is_planted


def test_no_column_is_kept_for_shuffled_labels():
    users, transfers = make_tables(0, nodes=600)
    users["label"] = np.random.default_rng(0).permutation(users["label"])
    result = graphaudit.features(write(users, transfers))
    assert result.columns == [] and "run again with --all-columns" in " ".join(
        result.render().split()
    )


def test_a_class_that_only_a_test_node_has_gets_no_column():
    users, transfers = make_tables(0)
    before = rows(users, transfers, all_columns=True)
    users.loc[(before["split"] == "test").idxmax(), "label"] = 7
    pd.testing.assert_frame_equal(rows(users, transfers, all_columns=True), before)


def test_a_column_matches_a_calculation_in_pandas():
    users, transfers = make_tables(1)
    table = rows(users.drop(columns="device_id"), transfers, all_columns=True).set_index("id")
    both_ways = pd.concat([transfers, transfers.rename(columns={"src": "dst", "dst": "src"})])
    pairs = both_ways.query("src != dst").drop_duplicates()
    oldest = pairs.merge(users, left_on="dst", right_on="id").groupby("src")["age"].max()
    np.testing.assert_allclose(table.loc[oldest.index, "neighbour_age_max"], oldest, rtol=1e-6)


def test_row_order_changes_nothing():
    users, transfers = make_tables(2)
    shuffled = (table.sample(frac=1, random_state=0) for table in (users, transfers))
    first, second = (
        rows(*tables).set_index("id").sort_index() for tables in [(users, transfers), shuffled]
    )
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_random_splits_gives_the_first_split_of_signal():
    users, transfers = make_tables(0)
    graph = graphaudit.load(write(users, transfers))
    table = graphaudit.features(graph, all_columns=True, random_splits=True, seed=3).to_pandas()
    (split, *_), _ = splitting.choose_splits(graph, plan.Training(seed=3), repeat=False)
    for part, nodes in zip(["train", "valid", "test"], split, strict=True):
        assert set(table["id"][table["split"] == part]) == set(graph.ids[nodes])


def test_the_datasets_split_is_kept_with_its_unlabelled_test_nodes():
    users, transfers = make_tables(0)
    users["split"] = np.resize(["train", "train", "valid", "test", None], NODES)
    users["label"] = users["label"].where(users["split"] != "test")
    table = rows(users, transfers, all_columns=True)
    assert table["split"].fillna("").tolist() == users["split"].fillna("").tolist()


def test_validation_nodes_come_from_the_training_nodes_if_there_are_none():
    users, transfers = make_tables(0)
    users["split"] = np.resize(["train", "train", "test"], NODES)
    parts = rows(users, transfers, all_columns=True)["split"]
    assert set(parts[users["split"] == "train"]) == {"train", "valid"}
    assert set(parts[users["split"] == "test"]) == {"test"}


def test_a_split_without_training_labels_is_refused():
    users, transfers = make_tables(0)
    users["split"] = np.resize(PARTS, NODES)
    users["label"] = users["age"].where(users["split"] != "train")
    with pytest.raises(graphaudit.GraphAuditError, match="only 0 labelled nodes"):
        rows(users, transfers, label_type="quantity")


def test_a_leak_is_left_out_and_named():
    users, transfers = make_tables(0)
    users["status"] = np.where(users["label"], "closed", "open")
    result = graphaudit.features(write(users, transfers), all_columns=True)
    assert result.excluded == ("status",) and "leakage: 'status'" in result.render()
    assert not any("status" in name for name in result.columns)


def test_a_leak_that_only_held_out_labels_show_is_named():
    users, transfers = make_tables(0)
    users["split"] = np.repeat(["train", "valid", "test"], [14, 86, 200])
    is_closed = (users["label"] == 1) & (users["split"] != "train")
    users["status"] = np.where(is_closed, "closed", "open")
    result = graphaudit.features(write(users, transfers), all_columns=True)
    assert result.excluded == () and "do not show: 'status'" in result.caveats[0]


@pytest.mark.parametrize(
    "make_id",
    [np.int32, str, "{:05}".format, " user {} ".format, lambda n: uuid.UUID(int=int(n)).bytes],
    ids=["int32", "digits", "zeros", "spaces", "uuid"],
)
def test_ids_are_those_of_the_node_table(make_id):
    users, transfers = make_tables(0)

    def ids(column):
        values = list(map(make_id, column))
        return pa.array(values, pa.uuid() if isinstance(values[0], bytes) else None)

    parquet.write_table(pa.table({"id": ids(users["id"]), "label": users["label"]}), "n.parquet")
    parquet.write_table(pa.table({end: ids(transfers[end]) for end in transfers}), "e.parquet")
    graphaudit.features("e.parquet", "n.parquet", all_columns=True, output="out.parquet")
    written, given = (parquet.read_table(name)["id"] for name in ("out.parquet", "n.parquet"))
    assert written.type == given.type and sorted(written.to_pylist()) == sorted(given.to_pylist())


def test_columns_are_not_chosen_without_validation_nodes():
    users, transfers = make_tables(0)
    graph = graphaudit.load(transfers, users[["id", "label"]])
    keys = splitting.random_keys(graph, 0)
    is_train = keys >= np.sort(keys)[-8]  # the smallest keys would become validation nodes
    options = {"splits": {"train": is_train, "test": ~is_train}}
    source = transfers.to_numpy(), graph.labels
    with pytest.raises(plan.CannotFit, match="choosing the columns"):
        graphaudit.features(*source, **options)
    assert graphaudit.features(*source, all_columns=True, **options).columns


def test_only_dated_data_gets_the_warning_about_dates():
    users, transfers = make_tables(0)
    dated = transfers.assign(created_at=pd.date_range("2024-01-01", periods=len(transfers)))
    for edges in (transfers, dated):
        text = graphaudit.features(write(users, edges), all_columns=True).render()
        assert ("whatever their date" in " ".join(text.split())) == (edges is dated)


def test_the_command_writes_a_private_file_and_spares_its_inputs(cli):
    source = write(*make_tables(0))
    Path("graph/nodes.csv").chmod(0o600)
    summary = cli("features", source, "--all-columns", "-o", "out.csv", "--format", "json").json
    assert list(pd.read_csv("out.csv")) == ["id", "split", *summary["columns"]]
    assert os.name != "posix" or stat.S_IMODE(Path("out.csv").stat().st_mode) == 0o600
    assert cli("features", source).refused("needs a file")
    assert cli("features", source, "-o", "out.txt").refused("not parquet")
    assert cli("features", source, "--all-columns", "-o", "graph/nodes.csv").refused("input files")


def test_an_id_that_is_a_formula_is_not_written_to_csv(cli):
    users, transfers = make_tables(0)
    users["id"] = users["id"].map("=A{}".format)
    source = write(users, transfers.map("=A{}".format))
    assert cli("features", source, "--all-columns", "-o", "out.csv").refused("CSV cannot hold")
    assert not Path("out.csv").exists()


def test_the_documented_example_trains_a_better_model(cli):
    pytest.importorskip("lightgbm")
    users, transfers = make_tables(0, nodes=1000)
    users = users.rename(columns={"id": "user_id", "label": "is_fraud"})
    users.assign(income=users["age"] % 7).to_csv("users.csv", index=False)
    transfers.to_csv("transfers.csv", index=False)
    page = (ROOT / "docs" / "features.md").read_text()
    command, code = (re.findall(f"```{name}\n(.*?)```", page, re.S)[0] for name in ("sh", "python"))
    assert cli(*command.split()[1:]).code == 0
    exec(code, variables := {})
    assert len(variables["data"]) == len(users) and variables["score"] > 0.9
