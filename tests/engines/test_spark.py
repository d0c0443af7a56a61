import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from support.checksums import checksummed_folder, flip_a_bit
from support.engines import assert_same, awkward_files
from support.graphs import PATH, PATH_LABELS, has_path_measures, write_folder, write_rows
from support.messy import assert_engines_agree

import graphaudit
from graphaudit.engines.sql import spark as backend

needs_spark = pytest.mark.skipif(
    not (find_spec("pyspark") and shutil.which("java")), reason="needs the spark extra and Java"
)
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::FutureWarning")]


def run(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=os.environ | environment
    )


def test_without_the_extra():
    code = "import sys; sys.modules['pyspark'] = None; from graphaudit.cli import main; main()"
    outcome = run("-c", code, "stats", "cora", "--engine", "spark")
    assert outcome.returncode == 2 and 'pip install ".[spark]"' in outcome.stderr


@needs_spark
def test_without_java():
    outcome = run("-m", "graphaudit", "stats", "cora", "--engine", "spark", JAVA_HOME="", PATH="")
    assert outcome.returncode == 2 and "hint: install Java" in outcome.stderr


@needs_spark
def test_separate_executor_processes(tmp_path):
    source, options = awkward_files(1, tmp_path)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    home = str(Path(find_spec("pyspark").origin).parent)
    master = "local-cluster[2,1,1024]"
    outcome = run(
        "-m",
        "graphaudit",
        "stats",
        source,
        *flags,
        "--master",
        master,
        "--memory-limit=1GB",
        "--format=json",
        SPARK_HOME=home,
        SPARK_SCALA_VERSION="2.13",
    )
    assert outcome.returncode == 0, outcome.stderr
    found, expected = json.loads(outcome.stdout), graphaudit.stats(source, **options)
    assert found["engine"] == "spark" and found["input"] == expected.input
    assert found["measures"] == pytest.approx(expected.measures, abs=1e-9)


@needs_spark
class TestOnTheActiveSession:
    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def spark(tmp_path_factory):
        from pyspark.sql import SparkSession

        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings = {
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": 2,
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        yield session
        session.stop()

    @pytest.mark.parametrize("seed", range(6))
    def test_messy_tables(self, seed, tmp_path):
        assert_engines_agree(seed, tmp_path, "spark", ["stats"])

    def test_accents_are_composed_in_a_data_frame(self, spark):
        edges = spark.createDataFrame([("e\u0301 ", "b"), ("b", "c")], "src string, dst string")
        nodes = spark.createDataFrame([("\u00e9", 0), ("b", 0), ("c", 1)], "id string, label int")
        assert graphaudit.stats(edges, nodes).h_edge == 0.5

    @pytest.mark.parametrize(
        ("command", "seed"),
        [
            ("stats", 0),
            ("stats", 1),
            ("stats", 2),
            ("stats", 3),
            ("directed", 0),
            ("directed", 1),
            ("check", 3),
        ],
    )
    def test_random_graphs(self, command, seed, tmp_path):
        assert_same(command, *awkward_files(seed, tmp_path), "spark")

    def test_real_and_synthetic_graphs(self):
        assert_same("stats", "cora", {}, "spark")
        graphaudit.synth("in-out", nodes=1500, output="g")
        assert_same("directed", "g", {}, "spark")
        assert_same("stats", PATH, {"labels": [0.5, 1.5, 1e10, 2]}, "spark")

    def test_dataframes_leave_the_session_as_it_was(self, spark):
        edges = spark.createDataFrame(pa.table({"to": ["1", "2", "3.0"], "from": ["0", "1", "2"]}))
        labels = spark.createDataFrame(
            pa.table({"id": [0, 1, 2, 3], "class": [True, True, False, False]})
        )
        before = spark.conf.getAll
        result = graphaudit.stats(edges, labels)
        assert has_path_measures(result) and result.engine == "spark"
        assert spark.conf.getAll == before and spark.sql("SHOW VIEWS").count() == 0
        assert has_path_measures(graphaudit.stats(edges, labels, engine="memory"))

    def test_errors_mean_the_same(self):
        with pytest.raises(graphaudit.GraphAuditError, match="1 to 4"):
            graphaudit.stats(write_folder("g", np.array(PATH) + 1, PATH_LABELS), engine="spark")
        with pytest.raises(graphaudit.GraphAuditError, match="barely overlap"):
            graphaudit.stats(PATH, dict(zip("abcd", PATH_LABELS, strict=True)), engine="spark")
        with pytest.raises(graphaudit.GraphAuditError, match="multi-label"):
            graphaudit.stats(PATH, write_rows("l.csv", [(1, 1), (1, 2)]), engine="spark")

    def test_page_checksums_are_verified(self, monkeypatch):
        monkeypatch.setattr("graphaudit.kernels.parallel.BLOCK", 2000)
        folder = checksummed_folder("a b%20[1]", row_group_size=2000)
        assert graphaudit.stats(folder, engine="spark").edges == graphaudit.stats(folder).edges
        flip_a_bit(folder / "edges.parquet")
        with pytest.raises(graphaudit.GraphAuditError, match=r"edges\.parquet could not be read"):
            graphaudit.stats(folder, engine="spark")

    def test_a_hub_is_spread_over_tasks_and_nothing_large_is_collected(self, spark, monkeypatch):
        leaves = np.random.default_rng(0).permutation(400_000) + 1
        Path("edges").mkdir()
        for at, part in enumerate(np.split(leaves, 8)):
            parquet.write_table(pa.table({"src": 0 * part, "dst": part}), f"edges/{at}.parquet")
        parquet.write_table(
            pa.table({"id": np.arange(400_001), "label": np.arange(400_001) % 3}), "labels.parquet"
        )
        # Everything is scaled down together: the hub, the sizes that count as skew, and the parts.
        small = {key: "16k" for key in backend._SKEW if "Bytes" in key}
        small |= {
            "spark.sql.autoBroadcastJoinThreshold": "-1",
            "spark.sql.shuffle.partitions": "16",
            "spark.sql.adaptive.coalescePartitions.enabled": "false",
            "spark.sql.files.maxPartitionBytes": "1m",
        }
        monkeypatch.setattr(backend, "_SKEW", backend._SKEW | small)
        fetched, fetch = [], backend.Spark.fetch
        monkeypatch.setattr(
            backend.Spark,
            "fetch",
            lambda *given: fetched.append(len(table := fetch(*given))) or table,
        )
        spark.sparkContext.setJobGroup("hub", "hub")
        assert graphaudit.stats(".", engine="spark").edges == len(leaves)
        assert max(fetched) <= 9
        tracker, status = (
            spark.sparkContext.statusTracker(),
            spark.sparkContext._jsc.sc().statusStore(),
        )
        stages = [
            stage
            for job in tracker.getJobIdsForGroup("hub")
            for stage in tracker.getJobInfo(job).stageIds
        ]
        tasks = [status.taskList(stage, 0, 1000) for stage in stages]
        read = [
            one.apply(at).taskMetrics().get().shuffleReadMetrics().recordsRead()
            for one in tasks
            for at in range(one.size())
        ]
        assert 0 < max(read) < len(leaves) / 2
