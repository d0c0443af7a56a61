"""A file is set aside as damaged only when it is at fault."""

import errno
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat
from support.graphs import PATH, PATH_LABELS, has_path_measures, write_rows

import graphaudit
from graphaudit.errors import InputError
from graphaudit.options import ReadOptions
from graphaudit.sources import cache
from graphaudit.sources.count_checks import rejecting_bad_files
from graphaudit.sources.resolving import resolve

ARRAYS = {"edge_index": np.array(PATH).T, "label": np.array(PATH_LABELS)}


def cached(name):
    """Put a file in the cache, without a hash, so that only the counts verify it."""
    Path("g.yaml").write_text(f"edges: {{name: {name}}}\ncounts: {{nodes: 4, edges: 3}}")
    graphaudit.fetch("g.yaml", from_path=name)
    return next(cache.home().rglob(name))


def cache_edges_beside_local_labels():
    write_rows("edges.csv", PATH)
    Path("labels.csv").write_text("id,label\n0,a\n1,a\n2,b\n3,b\n")
    Path("g.yaml").write_text("edges: {name: edges.csv}\nlabels: labels.csv\ncounts: {edges: 3}")
    graphaudit.fetch("g.yaml", from_path=".")


def raising(error):
    def fail(*arguments, **keywords):
        raise error

    return fail


@pytest.mark.parametrize(
    "text",
    [
        "[enforce fail at alloc_cpu.cpp:127] err == 0. DefaultCPUAllocator: can't allocate memory",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 8000000000 bytes.",
        "std::bad_alloc",
    ],
)
def test_torch_out_of_memory(cli, monkeypatch, text):
    torch = pytest.importorskip("torch")
    torch.save({key: torch.tensor(array) for key, array in ARRAYS.items()}, "g.pt")
    path = cached("g.pt")
    monkeypatch.setattr(torch, "load", raising(RuntimeError(text)))
    assert cli("stats", "g.yaml").refused("out of memory") and path.exists()


def test_a_pyg_file_without_pyg(cli, monkeypatch):
    data = pytest.importorskip("torch_geometric.data")
    import torch

    tensors = [torch.tensor(array) for array in ARRAYS.values()]
    torch.save(data.Data(edge_index=tensors[0], y=tensors[1]), "g.pt")
    path = cached("g.pt")
    monkeypatch.setitem(sys.modules, "torch_geometric.data", None)
    monkeypatch.setattr(torch._weights_only_unpickler, "_marked_safe_globals_set", set())
    assert cli("stats", "g.yaml").refused("needs torch_geometric") and path.exists()


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ("raise MemoryError", "out of memory"),
        ("os.kill(os.getpid(), 9)", "killed by SIGKILL"),
        ("os.write(1, pickle.dumps(bytes(99))[:50]); os.kill(os.getpid(), 9)", "killed by SIGKILL"),
        ("raise ImportError('failed to map segment')", "failed to map segment"),
        ("raise OSError(24, 'Too many open files')", "Too many open files"),
    ],
)
def test_a_matlab_subprocess_failure_does_not_blame_the_file(cli, monkeypatch, trouble, words):
    savemat("g.mat", ARRAYS)
    path = cached("g.mat")
    Path("fake/scipy").mkdir(parents=True)
    Path("fake/scipy/__init__.py").touch()
    Path("fake/scipy/io.py").write_text(f"import os, pickle\ndef loadmat(*a, **k): {trouble}")
    monkeypatch.setenv("PYTHONPATH", "fake")
    assert cli("stats", "g.yaml").refused(words) and path.exists()


@pytest.mark.parametrize("code", [errno.EACCES, errno.EMFILE, errno.ENOMEM, errno.EIO])
def test_an_operating_system_error_does_not_blame_the_file(cli, monkeypatch, code):
    np.savez("g.npz", **ARRAYS)
    cached("g.npz")
    with monkeypatch.context() as patch:
        patch.setattr("zipfile.ZipFile.open", raising(OSError(code, os.strerror(code))))
        assert cli("stats", "g.yaml").refused(os.strerror(code))
    assert has_path_measures(graphaudit.stats("g.yaml"))


@pytest.mark.parametrize("labels", ["labels.npy", "{name: labels.npy}"])
def test_only_the_damaged_one_of_two_files_is_set_aside(cli, labels):
    write_rows("edges.csv", PATH)
    np.save("labels.npy", PATH_LABELS)
    Path("g.yaml").write_text(f"edges: {{name: edges.csv}}\nlabels: {labels}\ncounts: {{edges: 3}}")
    graphaudit.fetch("g.yaml", from_path=".")
    for path in [Path("labels.npy"), *cache.home().rglob("labels.npy")]:
        path.write_bytes(b"junk")
    assert cli("stats", "g.yaml").refused("labels.npy")
    assert list(cache.home().rglob("edges.csv")) and not list(cache.home().rglob("labels.npy"))


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("bad_row", ["0,other", "Total,a", ",a"])
def test_a_bad_row_of_local_labels_keeps_the_cached_edges(cli, bad_row, engine):
    cache_edges_beside_local_labels()
    with Path("labels.csv").open("a") as labels:
        labels.write(f"{bad_row}\n")
    assert cli("stats", "g.yaml", "--engine", engine).refused("labels.csv")
    assert list(cache.home().rglob("edges.csv"))


def test_a_value_that_spells_another_files_path_does_not_blame_that_file():
    cache_edges_beside_local_labels()
    source = resolve("g.yaml", {}, ReadOptions())
    edges = next(cache.home().rglob("edges.csv"))
    with pytest.raises(InputError), rejecting_bad_files(source):
        raise InputError(f"labels.csv has the label '{edges}'.", "fix it").about("labels.csv")
    assert edges.exists()


def test_a_missing_local_file_keeps_the_cached_edges(cli):
    cache_edges_beside_local_labels()
    Path("labels.csv").unlink()
    assert cli("stats", "g.yaml").refused("labels.csv")
    assert list(cache.home().rglob("edges.csv"))
