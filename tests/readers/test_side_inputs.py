from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.graphs import PATH, PATH_LABELS

import graphaudit
from graphaudit.errors import InputError
from graphaudit.infer.named_arrays import edges_in_arrays
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import NamedArrays
from graphaudit.readers.inputs import Input

NODES = pd.DataFrame(
    {
        "id": [2, 0, 3, 1],
        "y": [1, 0, 1, 0],
        "size": [2.5, 0.5, 3.5, 1.5],
        "split": ["test", "train", "test", "train"],
    }
)
NAMED = [("a", "b"), ("b", "c"), ("c", "d")]


def features(graph):
    """Return the features in the order of the node ids."""
    matrix = graph.features.read().matrix
    matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
    return matrix[np.argsort(graph.ids.tolist())].tolist()


def train(graph):
    return sorted(np.array(graph.ids.tolist())[graph.splits.train[0]].tolist())


def in_form(frame, name, form):
    if form == "frame":
        return frame
    getattr(frame, f"to_{form}")(f"{name}.{form}")
    return f"{name}.{form}"


@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
@pytest.mark.parametrize("nodes", [NODES.sort_values("size"), NODES[::-1]])
def test_the_label_tables_own_leftover_index_is_matched_by_row(nodes, form):
    graph = graphaudit.load(
        PATH,
        in_form(nodes[["id", "y"]], "n", form),
        features=in_form(nodes[["size"]], "f", form),
        splits=in_form(nodes[["split"]], "s", form),
    )
    assert features(graph) == [[0.5], [1.5], [2.5], [3.5]]
    assert train(graph) == [0, 1]


def test_a_leftover_index_in_another_order_is_refused():
    nodes = NODES.sort_values("size")
    with pytest.raises(InputError, match="refer to the index"):
        graphaudit.load(PATH, nodes[["id", "y"]], splits=nodes[["split"]][::-1])


@pytest.mark.parametrize("shops", [[7, 7, 7, 7], [0, 0, 0, 0], [7, 8, 9, 9]])
def test_an_id_column_that_repeats_is_a_feature(shops):
    frame = pd.DataFrame({"shop_id": shops, "size": [0.5, 1.5, 2.5, 3.5]})
    graph = graphaudit.load(PATH, PATH_LABELS, features=frame)
    assert [row[-1] for row in features(graph)] == [0.5, 1.5, 2.5, 3.5]


def test_an_id_column_that_repeats_node_ids_is_ambiguous():
    frame = pd.DataFrame({"shop_id": [2, 1, 0, 0], "split": ["train", "train", "test", "test"]})
    with pytest.raises(InputError, match="may hold node ids"):
        graphaudit.load(PATH, PATH_LABELS, splits=frame)


def test_a_feature_may_share_the_labels_name_but_not_its_values():
    def read(y):
        frame = pd.DataFrame({"id": [0, 1, 2, 3], "x": 0.5, "y": y})
        return features(graphaudit.load(PATH, NODES[["id", "y"]], features=frame))

    assert [row[1] for row in read([0.5, 0.25, 4, 8])] == [0.5, 0.25, 4, 8]
    for labels in ([0.0, 0.0, 1.0, 1.0], ["no", "no", "yes", "yes"]):
        with pytest.raises(InputError, match="label column"):
            read(labels)


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_masks_beside_the_edges_follow_label_rows_that_count_from_one(engine):
    masks = {"train_mask": [True, True, False, False], "test_mask": [False, True, False, True]}
    np.savez("g.npz", edges=np.array(PATH) + 1, **masks)
    findings = graphaudit.check("g.npz", PATH_LABELS, engine=engine).findings
    assert [finding.examples for finding in findings if finding.rule == "split-overlap"] == [("2",)]


@pytest.mark.parametrize("title", ["id", "who"])
def test_side_files_fold_and_skip_ids(title):
    Path("f.csv").write_text(f"{title},size,age\nD,3.5,1\nnone,9,1\nA,0.5,1\nB,1.5,1\nc,2.5,1\n")
    Path("s.csv").write_text(f"{title},split\nB,train\nnone,train\nD,test\n")
    graph = graphaudit.load(
        NAMED,
        dict(zip("abcd", PATH_LABELS, strict=True)),
        features="f.csv",
        splits="s.csv",
        id_case="fold",
        skip_id="none",
    )
    assert [row[0] for row in features(graph)] == [0.5, 1.5, 2.5, 3.5]
    assert train(graph) == ["b"]


def test_a_note_says_what_positions_in_a_frame_mean():
    notes = graphaudit.load(PATH, NODES, label_col=3, feature_cols="4").origin.notes
    assert notes == ("Positions in labels count its index first, so 3 is 'y', 4 is 'size'.",)
    assert not graphaudit.load(PATH, NODES, label_col="y").origin.notes


def test_test_beside_holdout_is_refused():
    nodes = NODES.assign(split=["train", "holdout", "train", "holdout"])
    assert graphaudit.load(PATH, nodes).splits.test.sum() == 2
    nodes.loc[3, "split"] = "test"
    Path("parts").mkdir()
    nodes[:2].to_parquet("parts/part-0.parquet", index=False)
    nodes[2:].to_parquet("parts/part-1.parquet", index=False)
    for labels, splits in [(nodes, None), ("parts", None), (PATH_LABELS, "parts")]:
        with pytest.raises(InputError, match="both 'test' and 'holdout'"):
            graphaudit.load(PATH, labels, splits=splits)


def test_arrays_without_a_row_per_node_are_not_columns():
    matrix = sparse.csr_array(np.eye(4))
    held = {
        f"attr_{part}": getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")
    }
    held |= {"edges": PATH, "labels": PATH_LABELS, "class_names": ["a", "b"], "idx_train": [2]}
    held["age"] = [5, 6, 7, 8]
    named = NamedArrays("g", {key: np.array(value).copy for key, value in held.items()})
    edges = edges_in_arrays(Input(named), ReadOptions(), with_labels=True)
    assert edges.nodes.table.columns == ("labels", "age")
