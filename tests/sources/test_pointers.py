"""A pointer of Git LFS or git-annex is never taken for data."""

from pathlib import Path

import pytest
from support.graphs import PATH, PATH_LABELS, has_path_measures, write_folder
from support.server import serving
from support.upstream import zipped

import graphaudit
from graphaudit.sources import cache

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 12345\n" % (b"4d" * 32)
KEY = f"SHA256E-s12345--{'4d' * 32}.csv"
SUFFIXES = "csv txt csv.gz parquet feather npy npz mat mtx json graphml gml xlsx zip yaml pt"


@pytest.fixture(autouse=True)
def folder(isolated):
    write_folder("g", PATH, PATH_LABELS)


@pytest.mark.parametrize("suffix", SUFFIXES.split())
@pytest.mark.parametrize("role", ["edges", "labels"])
def test_a_pointer_is_rejected_in_any_format(cli, role, suffix):
    if suffix == "pt":
        pytest.importorskip("torch")
    files = {"edges": "g/edges.csv", "labels": "g/labels.csv", role: f"x.{suffix}"}
    Path(files[role]).write_bytes(LFS)
    outcome = cli("stats", files["edges"], "--labels", files["labels"])
    assert outcome.refused(f"x.{suffix} is a Git LFS pointer", "git lfs pull")


@pytest.mark.parametrize(
    ("option", "name"),
    [
        ("--features", "x.npy"),
        ("--features", "x.npz"),
        ("--splits", "x.npz"),
        ("--splits", "x.csv"),
    ],
)
def test_a_pointer_is_rejected_in_any_role(cli, option, name):
    Path(name).write_bytes(LFS)
    assert cli("stats", "g/", option, name, "--full").refused("Git LFS")


def test_among_parts_and_in_an_archive(cli):
    Path("a.zip").write_bytes(zipped({"edges.csv": LFS, "labels.csv": "0,a\n1,b\n"}))
    assert cli("stats", "a.zip").refused("edges.csv is a Git LFS pointer")
    Path("g/edges.csv").rename("g/part1.csv")
    Path("g/part2.csv").write_bytes(LFS)
    for engine in ("memory", "duckdb"):
        outcome = cli("stats", "g/part*", "--labels", "g/labels.csv", "--engine", engine)
        assert outcome.refused("part2.csv is a Git LFS pointer")


def test_an_unused_pointer_is_ignored():
    Path("g/model.bin").write_bytes(LFS)
    assert has_path_measures(graphaudit.stats("g/"))


@pytest.mark.parametrize("linked", [False, True])
def test_git_annex(cli, linked):
    (path := Path("g/labels.csv")).unlink()
    if linked:
        path.symlink_to(f"../.git/annex/objects/Xk/9z/{KEY}/{KEY}")
    else:
        path.write_text(f"/annex/objects/{KEY}\n")
    assert cli("stats", "g/").refused("git-annex pointer", "git annex get")
    assert cli("stats", "g/edges.csv", "--labels", path).refused("git-annex pointer")


@pytest.mark.parametrize("more", ["", f", sha256: {'4d' * 32}"], ids=["unhashed", "hashed"])
@pytest.mark.parametrize("way", ["path", "mirror", "download", "from"])
def test_a_pointer_is_never_cached(cli, monkeypatch, way, more):
    Path("mirror/data.example").mkdir(parents=True)
    (pointer := Path("mirror/data.example/e.csv")).write_bytes(LFS)
    place = f"path: {pointer}" if way == "path" else "url: 'https://data.example/e.csv'"
    Path("g.yaml").write_text(f"edges: {{{place}{more}}}\nlabels: g/labels.csv")
    with serving() as server:
        server.files = {"/data.example/e.csv": LFS}
        monkeypatch.setenv("GRAPHAUDIT_MIRROR", server.url if way == "download" else "mirror")
        outcome = cli("fetch", "g.yaml", *(["--from", pointer] if way == "from" else []))
    assert outcome.code != 0 and "Git LFS pointer" in outcome.err
    assert not list(cache.home().rglob("e.csv"))


def test_a_cached_pointer_is_replaced(cli, monkeypatch):
    Path("mirror").mkdir()
    Path("g").rename("mirror/data.example")
    monkeypatch.setenv("GRAPHAUDIT_MIRROR", "mirror")
    Path("g.yaml").write_text(
        "edges: https://data.example/edges.csv\nlabels: https://data.example/labels.csv"
    )
    graphaudit.fetch("g.yaml")
    next(cache.home().rglob("edges.csv")).write_bytes(LFS)
    assert has_path_measures(graphaudit.stats("g.yaml"))


def test_pyg_does_not_keep_a_pointer(cli, monkeypatch):
    pytest.importorskip("torch_geometric")
    with serving() as server:
        folder = "/github.com/yandex-research/heterophilous-graphs/raw/main/data"
        server.files = {f"{folder}/questions.npz": LFS}
        monkeypatch.setenv("GRAPHAUDIT_MIRROR", server.url)
        assert cli("stats", "pyg:HeterophilousGraphDataset/questions").refused("Git LFS")
    assert not list(cache.home().rglob("questions.npz"))
