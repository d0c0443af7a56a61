import os
import signal
import subprocess
import sys
import tempfile
import time

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from support.engines import assert_same, awkward_files
from support.forms import FORMS
from support.graphs import PATH, cora, random_graph, write_folder

import graphaudit
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.engines.sql import duck
from graphaudit.engines.sql.engine import SqlEngine
from graphaudit.kernels import matrices
from graphaudit.options import ReadOptions
from graphaudit.pipeline import read_dataset
from graphaudit.sources.resolving import resolve


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("command", ["stats", "directed", "check"])
def test_random_graphs(command, seed, tmp_path):
    assert_same(command, *awkward_files(seed, tmp_path), "duckdb")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("command", ["stats", "directed", "check"])
def test_a_step_at_a_time(command, seed, tmp_path, monkeypatch):
    monkeypatch.setattr("graphaudit.footprint.DUCKDB_ROW", 10**18)
    assert_same(command, *awkward_files(seed, tmp_path), "duckdb")


@pytest.mark.parametrize("seed", range(3))
def test_components_from_a_sample_of_the_edges(seed, monkeypatch):
    """A dense part, so that edges are sampled, beside a long path and some loose nodes."""
    monkeypatch.setattr(matrices, "fits_in_memory", lambda size: False)
    random = np.random.default_rng(seed)
    path = 200 + random.permutation(1200)
    edges = np.vstack([random.integers(150, size=(20_000, 2)), np.c_[path[1:], path[:-1]]])
    labels = np.arange(2500) % 2
    view = read_dataset(resolve(edges, {"labels": labels}, ReadOptions())).view()
    with duck.connect() as backend:
        found = SqlEngine(backend, view, ReadOptions()).components()
    assert (found.count, found.largest) == (2 + 2500 - 1350, 1200)
    assert sorted(found.outside) == sorted(set(range(2500)) - set(path))


@pytest.mark.parametrize("seed", range(3))
def test_what_verdicts_and_rules_rest_on(seed):
    edges, labels, _ = random_graph(seed, nodes=200, rows=220)
    edges = np.vstack([edges, [(twin, end) for twin in range(190, 200) for end in (3, 4, 5)]])
    view = read_dataset(resolve(edges, {"labels": labels}, ReadOptions())).view()
    memory = MemoryEngine(graphaudit.load(edges, labels))
    with duck.connect() as backend:
        sql = SqlEngine(backend, view, ReadOptions())
        ours, theirs = memory.walks(2), sql.walks(2)
        for name, shares in ours.strict.items():
            assert vars(theirs.strict[name]) == pytest.approx(vars(shares))
            assert sql.concentration(name) == pytest.approx(memory.concentration(name))
        parts, expected = sql.components(), memory.components()
        assert (parts.count, parts.largest) == (expected.count, expected.largest)
        assert sorted(parts.outside) == sorted(expected.outside)
        for one, other in zip(sql.twins(0), memory.twins(0), strict=True):
            assert (one.nodes, one.compared, one.chance, one.agreement) == pytest.approx(
                (other.nodes, other.compared, other.chance, other.agreement)
            )


@pytest.mark.parametrize(
    "form", ["duckdb_hive", "one_parquet_table", "parquet_uri", "numpy_text", "npz_csr", "graphml"]
)
def test_other_formats(form):
    assert_same("stats", *FORMS[form](*cora()), "duckdb")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("stats", "citeseer"),
        ("stats", "facebook"),
        ("directed", "actor"),
        ("directed", "chameleon"),
        ("check", "polblogs"),
    ],
)
def test_real_graphs(command, name, mirror):
    assert_same(command, name, {}, "duckdb")


@pytest.mark.parametrize("bins", [None, 3])
def test_regression_targets(bins):
    assert_same(
        "stats",
        random_graph(0)[0],
        {"labels": np.random.default_rng(0).random(30), "bins": bins},
        "duckdb",
    )


@pytest.mark.parametrize("command", ["stats", "directed", "check"])
def test_a_graph_without_edges(command):
    assert_same(command, [], {"labels": [0, 1]}, "duckdb")


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"dst": ["b", " "]}, "lacks a node id"),
        ({"dst": ["b", None]}, "lacks a node id"),
        ({"w": [1, -2.0]}, "'-2.0' is not a weight"),
        ({"w": [1, np.nan]}, "not a weight"),
        ({"w": [1, None]}, "not a weight"),
        ({"w": [1, 1e200]}, "1e75"),
    ],
)
def test_bad_rows_in_parquet(columns, words):
    parquet.write_table(
        pa.table({"src": ["a", "b"], "dst": ["b", "a"], "w": [1, 1]} | columns), "e.parquet"
    )
    for engine in ("memory", "duckdb"):
        with pytest.raises(graphaudit.GraphAuditError, match=words):
            graphaudit.stats("e.parquet", {"a": 0, "b": 1}, weight_col="w", engine=engine)


def test_what_it_cannot_serve_is_said(cli):
    assert cli("stats", "cora", "--full", "--engine", "duckdb").refused(
        "--full needs the memory engine"
    )
    assert cli("directed", "cora", "--hops", 3, "--engine", "duckdb").refused("--hops")


def large_files(rows):
    random = np.random.default_rng(0)
    parquet.write_table(
        pa.table(dict(zip(("src", "dst"), random.integers(10**6, size=(2, rows)), strict=True))),
        "edges.parquet",
    )
    parquet.write_table(
        pa.table({"id": np.arange(10**6), "label": np.arange(10**6) % 3}), "labels.parquet"
    )


def test_temporary_files_go_away_on_an_error(cli, scratch):
    assert cli(
        "stats", write_folder("g", PATH, ["a", "A", "b", "b"]), "--engine", "duckdb"
    ).refused("letter case")
    assert not list(scratch.iterdir())


def start(**more):
    command = [
        sys.executable,
        "-m",
        "graphaudit",
        "directed",
        ".",
        "--engine",
        "duckdb",
        "--memory-limit",
        "300MB",
    ]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **more
    )


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_quietly_and_cleans_up(stop, scratch):
    large_files(3_000_000)
    process = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while process.poll() is None and not list(scratch.glob("*/*.wal")):
        time.sleep(0.01)
    process.send_signal(stop)
    assert process.communicate() == ("", "") and process.returncode in (130, 143)
    assert not list(scratch.iterdir())


def test_a_full_disk_is_a_clear_error(scratch):
    resource = pytest.importorskip("resource")
    large_files(3_000_000)
    process = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20)))
    assert "is full" in (errors := process.communicate()[1]) and "TMPDIR" in errors
    assert process.returncode == 2 and not list(scratch.iterdir())


@pytest.mark.parametrize("cause", ["SystemExit: 143", "KeyboardInterrupt"])
def test_a_signal_inside_a_callback_is_no_error(cause):
    with pytest.raises(KeyboardInterrupt), duck.connect():
        raise RuntimeError(f"counting the rows of the object registered as 't' failed: {cause}")
