import csv
from pathlib import Path

import openpyxl
import pytest
from pyarrow import parquet
from support.graphs import PATH

import graphaudit


def result(ids=range(4), labels=(0, 0, 1, 1), **options):
    edges = [(ids[source], ids[target]) for source, target in PATH]
    return graphaudit.stats(edges, dict(zip(ids, labels, strict=True)), full=True, **options)


def typed(values):
    return [(type(value), value) for value in values]


@pytest.mark.parametrize(
    "labels",
    [
        [10, 10, -3, 2],
        [2**60 + 1, 1, 1, None],
        [True, False, False, True],
        ["007", "7", "x", "x"],
        [0.5, 1.25, None, 1e10],
    ],
)
def test_labels_keep_their_type(labels):
    found = result(labels=labels, label_type=None if 0.5 in labels else "classes").per_node()
    assert typed(found["label"].to_pylist()) == typed(labels)


def test_a_binned_target_gives_its_value_and_its_bin():
    found = result(labels=[0.5, 1.5, 2.5, 3.5], bins=2).per_node().to_pydict()
    assert found["label"] == [0.5, 1.5, 2.5, 3.5]
    assert found["bin"] == ["from 0.5", "from 0.5", "from 2", "from 2"]


@pytest.mark.parametrize("ids", [[5, 7, 2**60 + 1, 2**60 + 2], ["007", "008", "1", "2"]])
def test_ids_keep_their_type(ids):
    assert typed(result(ids).per_node()["id"].to_pylist()) == typed(ids)


def test_parquet_and_xlsx_are_exact(cli):
    Path("e.csv").write_text("src,dst\n=a,007\n007,-5\n-5,@x\n")
    Path("l.csv").write_text("id,label\n=a,@r\n007,@r\n-5,+s\n")
    for name in ("n.xlsx", "n.parquet"):
        assert cli("stats", "e.csv", "--labels", "l.csv", "--per-node", name).code == 0
    expected = {
        "id": ["=a", "007", "-5", "@x"],
        "label": ["@r", "@r", "+s", None],
        "degree": [1, 2, 1, 0],
        "local_homophily": [1, 0.5, 0, None],
    }
    assert parquet.read_table("n.parquet").to_pydict() == expected
    sheet = openpyxl.load_workbook("n.xlsx").active
    assert {name: cells for name, *cells in sheet.iter_cols(values_only=True)} == expected
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_xlsx_keeps_every_digit():
    ids, labels = [1, 2, 10**15 + 1, 2**62 + 1], [0.1 + 0.2, 1 / 3, 1e-300, 2.5]
    result(ids, labels).save_per_node("n.xlsx")
    columns = list(openpyxl.load_workbook("n.xlsx").active.iter_cols(min_row=2, values_only=True))
    assert columns[:2] == [tuple(map(str, ids)), tuple(labels)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("n.csv", text) for text in ("@alice", "=1+1", "+1", "-1+2", "a\x1b[31m", "a\u202eb")),
        *(("n.xlsx", text) for text in ("a\x1b[31m", "a\rb", "_x0041_", "x" * 32_768)),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_cell_that_would_change_is_refused(name, text):
    Path(name).write_text("old")
    for found in (result([text, "b", "c", "d"]), result(labels=[text, text, "b", "b"])):
        with pytest.raises(graphaudit.GraphAuditError, match=r"(?s)cannot hold.*\.parquet"):
            found.save_per_node(name)
    assert Path(name).read_text() == "old" and len(list(Path().iterdir())) == 1


def test_too_many_rows_for_a_sheet(monkeypatch):
    monkeypatch.setattr("graphaudit.render.table_files._SHEET_ROWS", 4)
    with pytest.raises(graphaudit.GraphAuditError, match="over 3 rows"):
        result().save_per_node("n.xlsx")


def test_csv_takes_what_is_safe_as_it_is():
    ids = ["-5", "a@b", 'é,"图"', "007"]
    result(ids).save_per_node("n.csv")
    rows = csv.DictReader(Path("n.csv").read_text(encoding="utf-8").splitlines())
    assert [row["id"] for row in rows] == ids


def test_text_that_looks_like_numbers_stays_text():
    labels = {"1": "007", "2": "007", "3": "1"}
    table = graphaudit.stats([("1", "2"), ("2", "3")], labels, full=True).per_node()
    assert dict(zip(table["id"].to_pylist(), table["label"].to_pylist(), strict=True)) == labels
