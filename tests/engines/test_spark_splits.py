import shutil
from importlib.util import find_spec

import numpy as np
import pytest
from support.graphs import random_graph, write_folder, write_rows

import graphaudit


@pytest.mark.skipif(
    not (find_spec("pyspark") and shutil.which("java")), reason="needs the spark extra and Java"
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.slow
def test_spark_finds_what_memory_does():
    edges, labels, _ = random_graph(0, nodes=100, rows=900)
    parts = np.where(labels < 2, "train", "test")
    rows = [*((f"{node}.0", part) for node, part in enumerate(parts)), ("0.0", "test")]
    write_folder("g", edges, labels)
    write_rows("g/splits.csv", rows, ["id", "split"])
    memory, spark = (
        [f for f in graphaudit.check("g", engine=engine).findings if "split" in f.message]
        for engine in ("memory", "spark")
    )
    assert spark == memory and len(spark) == 4
