from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet
from support.graphs import PATH, PATH_LABELS

import graphaudit
from graphaudit.errors import InputError

pytestmark = pytest.mark.parametrize("engine", ["memory", "duckdb"])


def written(name, **columns):
    parquet.write_table(pa.table(columns), name)
    return name


def test_bins_count_a_node_once_however_its_label_is_written(engine):
    Path("n.csv").write_text("id,label\n0,\n0,1\n0,1.0\n0,1.00\n1,2\n2,3\n3,4\n")
    assert graphaudit.stats(PATH, "n.csv", bins=2, engine=engine).h_edge == pytest.approx(2 / 3)
    if engine == "memory":
        assert graphaudit.load(PATH, "n.csv", bins=2).classes == ("from 1", "from 2.5")


@pytest.mark.parametrize("first", [1, None])
def test_integer_labels_at_one_end_and_floats_at_the_other(engine, first):
    edges = written(
        "e.parquet",
        src=[0, 1, 2],
        dst=[1, 2, 0],
        src_label=[first, 10**10, 10**10],
        dst_label=[1e10, 1e10, 1.0],
    )
    assert graphaudit.stats(edges, label_type="classes", engine=engine).h_edge == pytest.approx(
        1 / 3
    )


@pytest.mark.parametrize("empty", ["", " "])
def test_an_empty_id_names_its_file(engine, empty):
    edges = written("e.parquet", src=["a", "b", "c"], dst=["b", "c", empty])
    labels = written("n.parquet", id=["a", "b", "c"], label=[0, 0, 1])
    with pytest.raises(InputError, match=r"^e\.parquet, .* lacks a node id"):
        graphaudit.stats(edges, labels, engine=engine)


@pytest.mark.parametrize(
    ("unknown", "shown"),
    [([100, 9, 10], "'9', '10', '100'"), (["n10", "z", "n9"], "'z', 'n9', 'n10'")],
)
def test_unknown_ids_come_in_one_order(engine, unknown, shown):
    splits = written("s.parquet", id=unknown, split=["train", "test", "test"])
    with pytest.raises(InputError, match=shown.replace("'", "'?")):
        graphaudit.check(PATH, PATH_LABELS, splits=splits, engine=engine)
