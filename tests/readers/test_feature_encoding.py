import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.graphs import PATH, PATH_LABELS

import graphaudit
from graphaudit.errors import InputError

NODES = pd.DataFrame(
    {
        "id": range(4),
        "label": PATH_LABELS,
        "age": [10, None, 20, 60],
        "town": ["b", "a", "b", "b"],
        "paid": [True, False, True, False],
        "since": pd.to_datetime(["1970-01-02"] * 4),
    }
)


@pytest.mark.parametrize("labels", [NODES, "n.csv", "n.parquet"])
def test_columns_of_the_node_table(labels):
    NODES.to_csv("n.csv", index=False)
    NODES.to_parquet("n.parquet")
    for wanted in ("rest", "age, town,paid,since" if labels is NODES else "3, 4,5,6"):
        graph = graphaudit.load(PATH, labels, feature_cols=wanted)
        matrix = pickle.loads(pickle.dumps(graph)).features.read()
        assert matrix.sources == ("age", "town", "town", "paid", "since", "age")
        assert matrix.matrix[:2].tolist() == [[10, 1, 0, 1, 1, 0], [20, 0, 1, 0, 1, 1]]
    with pytest.raises(InputError, match="label column"):
        graphaudit.load(PATH, labels, feature_cols="label")


def test_wide_categories_are_sparse_and_names_left_out():
    ids = np.arange(1000)
    words = {name: [f"w{node % 200}" for node in ids] for name in "abc"}
    nodes = pd.DataFrame(
        {"id": ids, "label": ids % 2, "mail": [f"{node}@x" for node in ids], **words}
    )
    graph = graphaudit.load(PATH, nodes, feature_cols="rest")
    assert sparse.issparse(graph.features()) and graph.features().shape == (1000, 600)
    assert "'mail' is not a feature" in graph.origin.notes[0]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_nan_in_a_matrix(form):
    matrix = graphaudit.load(PATH, PATH_LABELS, features=form([[1], [np.nan], [3], [9]])).features()
    assert sparse.csr_array(matrix).toarray().tolist() == [[1, 0], [3, 1], [3, 0], [9, 0]]


@pytest.mark.parametrize(
    "content",
    [
        {"3": [0, 0], "0": [1, 1], "1": [0, 1], "2": [1, 0]},
        {"3": [], "0": [1, 0], "1": [1], "2": [0]},
        [{"user_id": node, "a": 1 - node % 2, "b": node < 2} for node in (3, 0, 2, 1)],
        {str(node): {"a": 1 - node % 2, "b": node < 2} for node in (3, 0, 2, 1)},
    ],
)
def test_json_features(content):
    Path("f.json").write_text(json.dumps(content))
    matrix = graphaudit.load(PATH, PATH_LABELS, features="f.json").features()
    assert matrix.tolist() == [[1, 1], [0, 1], [1, 0], [0, 0]]


def test_the_id_column_is_found_by_its_values():
    def read(text):
        Path("f.csv").write_text(text)
        return graphaudit.load(edges, labels, features="f.csv").features().tolist()

    edges, labels = 10 * np.array(PATH), dict(zip(range(0, 40, 10), PATH_LABELS, strict=True))
    assert read("user,x\n20,7\n0,5\n30,8\n10,6\n") == [[5], [6], [7], [8]]
    with pytest.raises(InputError, match="may hold node ids"):
        read("user,x\n20,7\n40,5\n30,8\n10,6\n")


@pytest.mark.parametrize("splits", ["parts.json", "ids.json", "idx", "masks", "text", "lines"])
def test_split_numbers_are_the_label_tables_ids(splits):
    Path("parts.json").write_text('{"train": [1, 2], "test": [3, 4]}')
    Path("ids.json").write_text('{"1": "train", "2": "train", "3": "test", "4": "test"}')
    for folder in ("idx", "masks", "text", "lines"):
        Path(folder).mkdir()
    for part, ids in (("train", [1, 2]), ("test", [3, 4])):
        mask = np.isin([4, 3, 2, 1], ids)
        np.save(f"idx/idx_{part}.npy", ids)
        np.save(f"masks/{part}_mask.npy", mask)
        np.savetxt(f"text/{part}.txt", ids, "%d")
        np.savetxt(f"lines/{part}_mask.txt", mask, "%d")
    graph = graphaudit.load(np.array(PATH) + 1, {4: 1, 3: 1, 2: 0, 1: 0}, splits=splits)
    assert sorted(graph.names(np.flatnonzero(graph.splits.train[0]))) == ["1", "2"]
