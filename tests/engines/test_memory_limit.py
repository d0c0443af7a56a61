"""A command stays within a tenth of its limit, or refuses and names one that will do."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import graphaudit
from graphaudit import budget

# A child's ru_maxrss starts at its parent's size, so the child reports its own peak.
MEASURED = """
import atexit, pathlib, graphaudit.cli
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: pathlib.Path("status").write_text(status.read_text()))
graphaudit.cli.main()
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def run(*arguments, megabytes):
    words = [*map(str, arguments), "--memory-limit", f"{megabytes}MB"]
    done = subprocess.run([sys.executable, "-c", MEASURED, *words], capture_output=True, text=True)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("status").read_text())[1]) * 1024
    assert peak <= 1.1e6 * megabytes, done.stderr
    return done


def write(folder, edges, nodes, *, classes=5, labelled=1, features=0):
    random = np.random.default_rng(0)
    ends, ids = random.integers(nodes, size=(2, edges)), np.arange(0, nodes, labelled)
    labels = {"id": ids, "label": random.integers(classes, size=len(ids))}
    Path(folder).mkdir()
    parquet.write_table(pa.table({"src": ends[0], "dst": ends[1]}), f"{folder}/edges.parquet")
    parquet.write_table(pa.table(labels), f"{folder}/labels.parquet")
    if features:
        np.save(f"{folder}/features.npy", random.random((len(ids), features), np.float32))
    return folder


@pytest.mark.slow
@on_linux
@pytest.mark.parametrize(
    "command",
    [
        "stats --engine memory",
        "stats --full",
        "directed --hops 3",
        "check --engine memory",
        "signal --runs 1",
        "suspects",
        "diff g",
        "fix -o out",
        "report -o page.html",
        "synth configuration -o out",
    ],
)
def test_a_refusal_names_a_limit_that_will_do(command):
    graph, megabytes, refusals = write("g", 1_000_000, 50_000, features=20), 170, 0
    while (done := run(*command.split(), graph, megabytes=megabytes)).returncode == 2:
        number, unit = re.search(r"needs \D+ ([\d.]+) ([MG])B", done.stderr).groups()
        megabytes, refusals = float(number) * (1000 if unit == "G" else 1), refusals + 1
        assert refusals <= 4
    assert done.returncode == 0 and (refusals or "--engine" in command)


@pytest.mark.slow
@on_linux
def test_nodes_that_only_the_edges_name_count():
    graph = write("g", 2_500_000, 10_000_000, labelled=100)
    done = run("stats", graph, "--format", "json", megabytes=400)
    found = json.loads(done.stdout)
    assert found["engine"] == "duckdb" and "using DuckDB" in done.stderr
    assert found["measures"] == pytest.approx(graphaudit.stats(graph).measures, abs=1e-9)
    assert "cannot run on DuckDB" in run("stats", graph, "--full", megabytes=400).stderr


@on_linux
def test_as_many_class_pairs_as_edges():
    graph = write("g", 3_000_000, 300_000, classes=50_000)
    done = run("stats", graph, "--format", "json", megabytes=380)
    assert json.loads(done.stdout)["engine"] == "memory"


@pytest.mark.slow
@on_linux
@pytest.mark.parametrize("command", ["stats --full", "check"])
def test_features_larger_than_the_limit(command):
    graph = write("g", 100_000, 200_000, features=600)  # 480 MB
    assert run(*command.split(), graph, megabytes=420).returncode == 0


def test_the_limit_ends_with_the_call():
    edges, labels = np.arange(400_000).reshape(-1, 2), np.arange(400_000) % 2
    with pytest.raises(graphaudit.GraphAuditError, match="over the limit of 64 MB"):
        graphaudit.load(edges, labels, memory_limit="64MB")
    assert graphaudit.load(edges, labels).nodes == 400_000


def test_free_memory_is_the_default_and_engine_memory_overrules_it(monkeypatch):
    monkeypatch.setattr(budget, "_USUALLY_FITS", 0)
    monkeypatch.setattr(budget, "available_memory", lambda: 10**6)
    with pytest.raises(graphaudit.GraphAuditError, match="free some memory"):
        graphaudit.stats("cora", full=True)
    assert graphaudit.stats("cora", full=True, engine="memory").nodes == 2708


def test_a_gate_does_not_pass_features_that_it_could_not_read(cli):
    graph = write("g", 1000, 100_000)
    columns = {f"x{at}": np.zeros(100_000) for at in range(300)}
    parquet.write_table(pa.table(columns), "x.parquet")
    done = cli("check", graph, "--features", "x.parquet", "--memory-limit", "300MB")
    assert done.refused("over the limit")


def test_a_limit_must_be_a_size(cli):
    assert cli("stats", "cora", "--memory-limit", "lots").refused("2GB")


@pytest.mark.parametrize(
    "files",
    [
        ("job/memory.max", "job/memory.current", ""),
        ("memory/job/memory.limit_in_bytes", "memory/job/memory.usage_in_bytes", "total_"),
    ],
)
def test_container_limits_count(files, tmp_path):
    limit, usage = (tmp_path / name for name in files[:2])
    limit.parent.mkdir(parents=True)
    limit.write_text("300000000\n")
    usage.write_text("200000000\n")
    limit.with_name("memory.stat").write_text(f"{files[2]}inactive_file 50000000\n")
    Path("own").write_text("0::/job/step\n")
    assert budget.available_memory(tmp_path, Path("own")) == 150_000_000


def test_a_file_that_is_too_large_is_not_passed_over(cli):
    """The labels would otherwise be taken from the other file."""
    graph = write("g", 3000, 300)
    Path(graph, "labels.parquet").rename(Path(graph, "b.parquet"))
    Path(graph, "a.json").write_text(json.dumps({n: n % 3 for n in range(300)}) + " " * 10**7)
    assert cli("stats", graph, "--memory-limit", "250MB").refused("a.json", "over the limit")


@on_linux
def test_text_that_was_read_is_let_go():
    """Only the ids and labels of these 400 MB are wanted."""
    graph = write("g", 1000, 200_000)
    with Path("nodes.csv").open("w") as file:
        file.write("id,label,story\n")
        file.writelines(f"{node},{node % 3},{'x' * 2000}\n" for node in range(200_000))
    done = run("stats", f"{graph}/edges.parquet", "--labels", "nodes.csv", megabytes=300)
    assert done.returncode == 0 and not done.stderr


@on_linux
@pytest.mark.parametrize("kind", ["splits", "lists"])
def test_large_side_inputs(kind):
    graph, more = write("g", 1000, 100_000), []
    if kind == "splits":
        masks = np.random.default_rng(0).integers(2, size=(100_000, 900), dtype=bool)
        np.savez("s.npz", train_mask=masks, test_mask=~masks)
        more = ["--splits", "s.npz"]
    else:
        lists = pa.FixedSizeListArray.from_arrays(np.zeros(300 * 100_000), 300)
        labels = parquet.read_table("g/labels.parquet").append_column("features", lists)
        parquet.write_table(labels, "g/labels.parquet")
    assert "over the limit" in run("stats", graph, "--full", *more, megabytes=330).stderr
