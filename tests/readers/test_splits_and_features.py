import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.graphs import PATH, PATH_LABELS, write_folder, write_rows

import graphaudit
from graphaudit.errors import InputError

ENGINES = pytest.mark.parametrize("engine", ["memory", "duckdb"])
NAMED = [("a", "b"), ("b", "c"), ("c", "d")]
NAMED_LABELS = dict(zip("abcd", PATH_LABELS, strict=True))
OVERLAPPING = pd.DataFrame({"id": [3, 1, 0, 1], "set": ["test", "test", "train", "train"]})
MASKS = {"train_mask": [True, True, False, False], "test_mask": [False, True, False, True]}


def overlap(source, labels=None, **options):
    findings = graphaudit.check(source, labels, **options).findings
    return next((f.examples for f in findings if f.rule == "split-overlap"), ())


def write_id_lists(folder):
    Path(folder).mkdir()
    Path(folder, "train.txt").write_text("0\n1\n")
    Path(folder, "test.csv").write_text("id\n3\n1\n")


WRITERS = {
    "splits.npz": lambda path: np.savez(path, **MASKS),
    "g_split_0.6_0.2_3.npz": lambda path: np.savez(path, ids=[1, 0], train=[1, 1], test=[1, 0]),
    "splits.csv": lambda path: OVERLAPPING.to_csv(path, index=False),
    "splits.tsv": lambda path: OVERLAPPING.to_csv(path, index=False, header=False, sep="\t"),
    "node_splits.csv": lambda path: pd.DataFrame(MASKS).to_csv(path),
    "split.parquet": OVERLAPPING.to_parquet,
    "splits.json": lambda path: Path(path).write_text('{"train": [0, 1], "test": [1, 3]}'),
    "split": write_id_lists,
}


@ENGINES
@pytest.mark.parametrize("name", WRITERS)
def test_splits_in_the_folder_are_read(name, engine):
    write_folder("g", PATH, PATH_LABELS)
    WRITERS[name](f"g/{name}")
    assert overlap("g", engine=engine) == ("1",)
    shutil.move("g/labels.csv", "y.csv")
    assert overlap("g", "y.csv", engine=engine) == ("1",)


def test_splits_beside_a_whole_graph():
    Path("g").mkdir()
    np.savez("g/graph.npz", edges=PATH, y=PATH_LABELS)
    np.savez("g/splits.npz", **MASKS)
    assert overlap("g") == ("1",)


@ENGINES
def test_splits_in_the_graph_file_are_kept_with_other_labels(engine):
    np.savez("g.npz", edges=PATH, **MASKS)
    assert overlap("g.npz", {3: 1, 2: 1, 1: 0, 0: 0}, engine=engine) == ("1",)
    assert "splits are not used" in graphaudit.load("g.npz", {0: 0, 3: 1}).origin.notes[0]


def test_geom_gcn_masks_are_indexed_by_node_id():
    Path("g").mkdir()
    Path("g/out1_graph_edges.txt").write_text("node_id\tnode_id\n0\t1\n1\t2\n2\t3\n")
    rows = "".join(f"{node}\t1,0\t{node // 2}\n" for node in (2, 0, 3, 1))
    Path("g/out1_node_feature_label.txt").write_text("node_id\tfeature\tlabel\n" + rows)
    for number in range(2):
        np.savez(f"g/film_split_0.6_0.2_{number}.npz", **MASKS)
    assert len(graphaudit.load("g").splits.train) == 2
    assert overlap("g") == overlap("g", engine="duckdb") == ("1",)


@ENGINES
@pytest.mark.parametrize("title", ["set", "Subset", "partition"])
def test_a_column_is_a_split_by_its_values(title, engine):
    write_folder("g", PATH, PATH_LABELS, **{title: ["train", "train", "valid", "test"]})
    with Path("g/labels.csv").open("a") as file:
        file.write("1,0,test\n")
    assert overlap("g", engine=engine) == ("1",)


def test_a_column_with_other_values_is_not_a_split():
    for last, is_split in (("test", True), ("bus", False)):
        write_folder("g", PATH, [0, 1] * 1000, set=[""] * 1500 + ["train"] * 499 + [last])
        assert (graphaudit.load("g").splits is not None) == is_split


@ENGINES
@pytest.mark.parametrize(
    "splits",
    [
        MASKS,
        {"train": np.array([0, 1]), "valid": [], "test": range(1, 4, 2)},
        {"train": ["a", "b"], "test": {"d", "b"}},
        pd.DataFrame(MASKS),
        pd.DataFrame(MASKS, index=list("abcd")).iloc[::-1],
        pd.DataFrame({"user": list("dbab"), "split": OVERLAPPING["set"]}),
        pd.Series(OVERLAPPING["set"].tolist(), list("dbab")),
    ],
)
def test_splits_in_memory(splits, engine):
    assert overlap(NAMED, NAMED_LABELS, splits=splits, engine=engine) == ("b",)


def test_splits_as_tensors():
    torch = pytest.importorskip("torch")
    splits = {part: torch.tensor(mask) for part, mask in MASKS.items()}
    assert overlap(PATH, PATH_LABELS, splits=splits) == ("1",)


def test_splits_from_which_nothing_is_read():
    np.savez("s.npz", folds=[0, 1, 0, 1])
    write_rows("s.csv", [(0, ""), (1, "")], ["id", "split"])
    for splits in ("s.npz", "s.csv", {}, {"a": [0]}, pd.DataFrame({"id": [0]})):
        with pytest.raises(InputError, match="holds no splits"):
            graphaudit.load(PATH, PATH_LABELS, splits=splits)


@ENGINES
def test_split_ids_follow_the_rules_for_ids(engine):
    def read(*ids, **options):
        write_rows("s.csv", zip(ids, ["train", "test", "test"], strict=True), ["id", "split"])
        return overlap(PATH, {3: 1, 1: 0, 2: 1}, splits="s.csv", engine=engine, **options)

    assert read("0", " 0", "3") == ("0",)  # only the edges name node 0
    assert read("2.0", "2.0", "003") == ("2",)
    with pytest.raises(InputError, match=r"match no node: '2\.0'"):
        read("2.0", "1", "3", exact_ids=True)
    with pytest.raises(InputError, match="match no node: '7', '9'"):
        read(7, 1, 9)
    with pytest.raises(InputError, match="has both"):
        read("2.0", "02", "3")


@pytest.mark.parametrize("form", ["csv", "bare csv", "parquet", "frame", "index", "npz", "lists"])
def test_features_are_joined_by_id(form):
    frame = pd.DataFrame({"user": [30, 10, 20], "age": [3, 1, 2], "income": [0.5, 1.5, 2.5]})
    frame.to_csv("f.csv", index=False)
    frame.to_csv("bare.csv", index=False, header=False)
    frame.to_parquet("f.parquet")
    values = frame[["age", "income"]].to_numpy()
    np.savez("f.npz", ids=frame["user"], x=values)
    features = {
        "bare csv": "bare.csv",
        "frame": frame,
        "index": frame.set_index("user").rename_axis(None),
        "lists": pd.DataFrame({"id": frame["user"], "embedding": values.tolist()}),
    }.get(form, f"f.{form}")
    labels = pd.DataFrame({"user": [0, 10, 20, 30], "label": PATH_LABELS})
    graph = graphaudit.load(np.array(PATH) * 10, labels, features=features, id_col="user")
    medians = [2, 1.5]  # for node 0, which has no row
    assert graph.features().tolist() == [medians, [1, 1.5], [2, 2.5], [3, 0.5]]


def test_labels_on_edge_rows_need_splits_with_ids():
    rows = [(a, b, a // 2, b // 2) for a, b in PATH]
    write_rows("e.csv", rows, ["src", "dst", "src_label", "dst_label"])
    assert overlap("e.csv", splits=OVERLAPPING) == ("1",)
    with pytest.raises(InputError, match="has no ids"):
        graphaudit.load("e.csv", splits=["train", "test", "test"])


def test_features_without_ids_follow_the_label_rows():
    graph = graphaudit.load(NAMED, NAMED_LABELS, features=pd.DataFrame({"age": [4, 3, 2, 1]}))
    assert graph.features().tolist() == [[4], [3], [2], [1]]


def test_amounts_with_thousands_separators_are_numbers():
    features = pd.DataFrame({"id": [0, 1, 2, 3], "sum": ["1,200", "15", "7", "30"]})
    graph = graphaudit.load(write_folder("g", PATH, PATH_LABELS), features=features)
    assert graph.features().tolist() == [[1200], [15], [7], [30]]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"id": [0, 9], "age": [1, 2]}, "match no node: '9'"),
        ({"id": [1, 1], "age": [1, 2]}, "node '1' two different rows"),
        ({"id": [0, 1], "label": [0, 0]}, "label column"),
    ],
)
def test_bad_feature_tables(columns, words):
    with pytest.raises(InputError, match=words):
        folder = write_folder("g", PATH, PATH_LABELS)
        graphaudit.load(folder, features=pd.DataFrame(columns)).features()
