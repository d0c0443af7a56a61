import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from support.graphs import PATH, write_folder

import graphaudit
from graphaudit.engines.sql import duck
from graphaudit.engines.sql.engine import SqlEngine
from graphaudit.options import ReadOptions
from graphaudit.pipeline import read_dataset
from graphaudit.sources.resolving import resolve


def classes(source, labels=None, **options):
    """The classes and their sizes, on which the engines must agree."""
    graph = graphaudit.load(source, labels, label_type="classes", **options)
    reading = ReadOptions.parse({"label_type": "classes", **options})
    with duck.connect() as db:
        profile = SqlEngine(
            db, read_dataset(resolve(source, {"labels": labels}, reading)).view(), reading
        ).profile
    sizes = np.bincount(graph.labels[graph.labels >= 0]).tolist()
    assert (profile.classes, profile.sizes.tolist()) == (graph.classes, sizes)
    return dict(zip(graph.classes, sizes, strict=True))


@pytest.mark.parametrize("pair", [("01", "1"), ("1", "1.0"), ("1e3", "1000"), ("1.1", "1.10")])
def test_two_ways_to_write_a_number_are_two_classes(pair):
    folder = write_folder("g", PATH, [*pair, *pair, "-1", "NA", ""])
    assert classes(folder) == dict.fromkeys(pair, 2)
    assert classes(folder, missing=[pair[0], "-1"]) == {pair[1]: 2}
    assert classes(PATH, [*pair, *pair, "-1"], missing="none")["-1"] == 1


def test_stored_numbers_have_one_spelling(small_blocks):
    labels = pa.array([1.0, 0.0, -0.0, 2.5] * 10 + [None, 1.0, -0.0])
    table = pa.table({"id": np.arange(43), "label": labels})
    parquet.write_table(table, "l.parquet")
    assert classes(PATH, table) == classes(PATH, "l.parquet") == {"0": 21, "1": 11, "2.5": 10}
