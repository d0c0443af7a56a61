"""What inference decides about tables of features, splits and predictions."""

from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.build.features import read_features
from graphaudit.errors import InputError
from graphaudit.infer.features import inspect_features
from graphaudit.infer.headers import open_side_table
from graphaudit.infer.predictions import infer_predictions
from graphaudit.infer.profiles import TableProfile
from graphaudit.infer.side_tables import LabelTable, find_id_column
from graphaudit.infer.splits import infer_splits
from graphaudit.kernels import arrays
from graphaudit.model.dataset import NodeTable
from graphaudit.model.side_tables import SplitRows, UninspectedFeatures, UnreadableFeatures
from graphaudit.model.table import SAMPLE_ROWS, Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import local_file

IDS = [40, 10, 30, 70]
PARTS = ["train", "train", "valid", "test"]


def table_of(**columns):
    return Table.of("table", {name: arrays.to_column(cells) for name, cells in columns.items()})


def label_table(ids=IDS, **options):
    nodes = NodeTable(table=table_of(user=ids, team=[0, 1] * (len(ids) // 2)), id=0, label=1)
    return LabelTable(nodes, {"id": "user", "label": "team"}, ReadOptions.parse(options))


def csv(**columns):
    pd.DataFrame(columns).to_csv("side.csv", index=False)
    return local_file(Path("side.csv"))


def inspected(given, labels=None):
    labels = labels or label_table()
    features = UninspectedFeatures(
        content=given, options=labels.options, label_columns=labels.column_names
    )
    return inspect_features(features, labels.nodes)


def kinds(features):
    return [column.kind for column in read_features(features).raw.columns]


def id_column(likely=(), **columns):
    table = TableProfile(table_of(**columns))
    return find_id_column(table, range(len(columns)), likely, label_table())


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"age": [1, 2, 3, 5], "node_id": [9, 8, 7, 6]}, 1),  # a standard name
        ({"id": [1, 2, 3, 5], "User": [9, 8, 7, 6]}, 1),  # the node table's name comes first
        ({"age": [51, 62, 73, 85], "key": [70, 30, 10, 40]}, 1),  # the values are the ids
        ({"age": [51, 62, 73, 85], "key": ["070", "30.0", "10", "40"]}, 1),
        ({"age": [0.5, 1.5, 2.5, 3.5], "size": [3, 3, 3, 4]}, None),
        ({"index": [0, 1, 2, 3], "size": [3, 3, 3, 4]}, None),  # it only counts the rows
        ({"index": [70, 30, 10, 40], "size": [3, 3, 3, 4]}, 0),
        ({"shop_id": [1, 2, 3, 3], "size": [3, 3, 3, 4]}, None),  # it repeats, so it is a group
    ],
)
def test_the_id_column(columns, expected):
    assert id_column(**columns) == expected


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": IDS, "node": IDS}, "several columns"),
        ({"key": [70, 30, 10, 99], "size": [3, 3, 3, 4]}, "only resembles"),
    ],
)
def test_a_doubt_about_the_id_column_is_an_error(columns, message):
    with pytest.raises(InputError, match=message):
        id_column(**columns)


def test_the_features_are_the_columns_without_another_role():
    features = inspected(csv(age=[1.5, 2, 3, 4], user=IDS, split=PARTS, city=list("aabb")))
    assert (features.id, features.columns) == (1, (0, 3))
    assert kinds(features) == ["number", "category"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "-2.5", "NA", "1e3"], ["number"]),
        (["1,5", "2,25", "3", "?"], ["number"]),
        (["02134", "10001", "10001", ""], ["category"]),
        (["2024-01-31", "2024-02-01", "", "2025-01-01"], ["date"]),
        (["Yes", "no", "TRUE", ""], ["number"]),
        (["[1, 2]", "[3, 4]", "[5, 6]", "[7, 8]"], []),  # a vector has no raw column
        (["1", "2", "many", "many"], ["category"]),
    ],
)
def test_the_type_of_a_text_column(cells, expected):
    assert kinds(inspected(csv(user=IDS, value=cells))) == expected


@pytest.mark.parametrize("last", ["many", "007"])
def test_a_type_depends_on_the_rows_after_the_sample(last):
    ids = list(range(2 * SAMPLE_ROWS))
    cells = ["1", "2"] * (SAMPLE_ROWS - 1) + ["1", last]
    assert kinds(inspected(csv(user=ids, value=cells), label_table(ids))) == ["category"]


def test_declared_categories_are_recorded_by_position():
    given = csv(user=IDS, zone=[1, 2, 2, 1], age=[5.5, 6, 7, 8])
    features = inspected(given, label_table(category_cols="zone"))
    assert features.declared_categories == (1,) and kinds(features) == ["category", "number"]


def test_a_refusal_is_recorded_and_raised_only_on_reading():
    features = inspected(csv(user=IDS, team=[0, 1, 0, 1]))
    assert isinstance(features, UnreadableFeatures)
    with pytest.raises(InputError, match="has the label column 'team'"):
        read_features(features)


def test_skipped_rows_add_no_category():
    given = csv(user=[*IDS, 99], city=list("aabbz"))
    rows = read_features(inspected(given, label_table(skip_id="99")))
    assert rows.raw.columns[0].categories.tolist() == ["a", "b"] and len(rows.ids) == 4


def test_each_column_of_words_is_a_split_and_the_masks_are_one():
    given = csv(a=PARTS, user=IDS, b=PARTS[::-1], train_mask=[1, 1, 0, 0], test_mask=[0, 0, 1, 1])
    (columns,) = infer_splits(given, label_table())
    assert columns.id == 1
    assert columns.splits == ({"train": 3, "test": 4}, {"split": 0}, {"split": 2})


@pytest.mark.parametrize(
    ("given", "ids", "train"),
    [
        ({"train": [10, 70], "test": [30]}, [10, 70, 30], [True, True, False]),
        ({"train": [1, 3], "test": [2]}, None, [False, True, False, True]),
        ({"train_mask": np.array([1, 0, 0, 1])}, None, [True, False, False, True]),
    ],
)
def test_numbers_are_ids_rows_or_masks(given, ids, train):
    (rows,) = infer_splits(given, label_table())
    assert isinstance(rows, SplitRows) and rows.masks.train.tolist() == [train]
    assert (None if rows.ids is None else rows.ids.tolist()) == ids


def test_numbers_that_may_be_ids_or_rows_are_refused():
    with pytest.raises(InputError, match="may be node ids or rows"):
        infer_splits({"train": [0, 2], "test": [3]}, label_table([3, 2, 1, 0]))


SCORES = [0.1, 0.8, 0.3, 0.6]


@pytest.mark.parametrize(
    ("columns", "chosen", "named_class"),
    [
        ({"p_spam": SCORES, "p_ham": SCORES[::-1]}, ["p_ham", "p_spam"], None),
        ({"age": [1, 1, 2, 2], "prediction": ["ham"] * 4}, ["prediction"], None),
        ({"spam_risk": SCORES}, ["spam_risk"], 1),
        ({"not_spam_risk": SCORES}, ["not_spam_risk"], 0),
    ],
)
def test_the_prediction_columns(columns, chosen, named_class):
    graph = graphaudit.load([(40, 10), (30, 70)], dict(zip(IDS, ["ham", "spam"] * 2, strict=True)))
    rows = infer_predictions(pd.DataFrame({"id": IDS, **columns}), graph)
    assert (rows.column_names, rows.named_class) == (chosen, named_class)
    assert rows.ids.tolist() == IDS


@pytest.mark.parametrize("command", ["stats", "directed", "load"])
def test_a_job_without_features_does_not_parse_them(command, monkeypatch):
    edges, labels = [(40, 10), (10, 30), (30, 70)], dict(zip(IDS, [0, 0, 1, 1], strict=True))
    path = csv(id=IDS, age=[1.5, 2, 3, 4]).name
    opener = Mock(wraps=open_side_table)
    monkeypatch.setattr("graphaudit.infer.features.open_side_table", opener)
    getattr(graphaudit, command)(edges, labels, features=path)
    assert opener.call_count == 0
    graphaudit.stats(edges, labels, features=path, full=True)
    assert opener.call_count == 1


@pytest.mark.parametrize("command", ["stats", "load"])
def test_a_split_file_that_overrides_a_column_is_noted_whether_or_not_it_is_read(command):
    Path("graph").mkdir()
    Path("graph/edges.csv").write_text("src,dst\n40,10\n10,30\n30,70\n")
    nodes = pd.DataFrame({"id": IDS, "label": [0, 0, 1, 1], "split": PARTS})
    nodes.to_csv("graph/nodes.csv", index=False)
    pd.DataFrame({"id": IDS, "split": PARTS[::-1]}).to_csv("graph/splits.csv", index=False)
    source = graphaudit.load("graph") if command == "load" else "graph"
    notes = graphaudit.stats(source).to_dict()["notes"]
    assert "The splits are those in graph/splits.csv, not those in graph/nodes.csv." in notes
