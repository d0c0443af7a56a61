"""Tar archives and dicts of data frames are read as folders are."""

import shutil
import tarfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import graphaudit
from graphaudit.errors import GraphAuditError
from graphaudit.readers import files
from graphaudit.readers.locating import locate

NODES = pd.DataFrame({"id": range(10, 18), "label": list("aaaabbbb")})
# Two paths of three edges within the classes, and one edge between them.
EDGES = pd.DataFrame({"source": [0, 1, 2, 4, 5, 6, 3], "target": [1, 2, 3, 5, 6, 7, 4]}) + 10


def assert_right(source, *labels, **options):
    assert graphaudit.stats(source, *labels, **options).measures["h_edge"] == pytest.approx(6 / 7)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    EDGES.to_parquet(folder / "edges.parquet")
    NODES.to_csv(folder / "nodes.csv", index=False)
    return folder


def pack(folder, suffix):
    path = folder.with_name(f"shop.{suffix}")
    with tarfile.open(path, "w:" + {"tar": "", "tgz": "gz"}.get(suffix, suffix[4:])) as tar:
        tar.add(folder, ".")
    return path


@pytest.mark.parametrize("suffix", ["tar", "tgz", "tar.gz", "tar.bz2", "tar.xz"])
def test_tar_is_read_whole_by_member_and_through_a_card(folder, suffix, cli):
    archive = pack(folder, suffix)
    assert graphaudit.load(archive).name == "shop"
    assert_right(f"{archive}/edges.parquet", f"{archive}/nodes.csv")
    cli("stats", archive, "--write-card", folder / "card.yaml")
    assert_right(folder / "card.yaml")


@pytest.mark.parametrize("kind", ["hard", "file", "folder"])
def test_tar_links_within_the_archive_are_followed(folder, kind):
    (folder / "edges.parquet").unlink()
    for name in ("edges", ".blobs"):
        (folder / name).mkdir()
    EDGES[:4].to_csv(folder / "edges/part-0.csv", index=False)
    EDGES[4:].to_csv(folder / ".blobs/part-1.csv", index=False)
    if kind == "hard":
        (folder / "edges/part-1.csv").hardlink_to(folder / ".blobs/part-1.csv")
    elif kind == "file":
        (folder / "edges/part-1.csv").symlink_to("../.blobs/part-1.csv")
    else:
        (folder / "edges/more").symlink_to("../.blobs")
    assert_right(folder)
    assert_right(pack(folder, "tar"))


@pytest.mark.parametrize("name", ["link.csv", "link", "link.db"])
def test_tar_links_that_lead_outside_are_never_read(folder, name):
    (folder / name).symlink_to(folder / "nodes.csv")
    assert_right(archive := pack(folder, "tar"))
    with pytest.raises(GraphAuditError, match="does not hold"):
        graphaudit.stats(f"{archive}/edges.parquet", f"{archive}/{name}")


def test_tar_climbing_names_are_ignored(folder):
    with tarfile.open(archive := pack(folder, "tar"), "a") as tar:
        tar.add(folder / "nodes.csv", "../outside.csv")
    assert list(locate(archive).files) == ["edges.parquet", "nodes.csv"]


def test_tar_cut_between_members_is_refused(folder):
    with tarfile.open(archive := pack(folder, "tar")) as tar:
        last = tar.getmembers()[-1].offset
    archive.write_bytes(archive.read_bytes()[:last])
    with pytest.raises(GraphAuditError, match="truncated"):
        locate(archive)


def test_tar_is_decompressed_once(folder, monkeypatch):
    calls, decompress = [], files._decompress
    monkeypatch.setattr(files, "_decompress", lambda *given: calls.append(1) or decompress(*given))
    archive = pack(folder, "tgz")
    assert_right(f"{archive}/edges.parquet", f"{archive}/nodes.csv")
    assert len(calls) == 1


def test_archive_alone_in_a_folder(folder, tmp_path):
    (tmp_path / "download").mkdir()
    shutil.move(pack(folder, "tgz"), tmp_path / "download")
    assert_right(tmp_path / "download")


def test_amlsim(shared):
    result = graphaudit.stats(shared / "schemas" / "amlsim-tgz", label_col="isFraud")
    assert result.measures["h_adj"] == pytest.approx(0.097726, abs=1e-6)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_dict_of_tables(convert):
    tables = {"follows": convert(EDGES), "users": convert(NODES)}
    assert_right(tables)
    assert_right(tables, engine="duckdb")


@pytest.mark.parametrize("name", ["id", None])
def test_dict_with_pandas_indexes(name):
    shuffled = EDGES.set_axis([17, 16, 15, 14, 13, 12, 11])
    assert_right({"edges": shuffled, "labels": NODES.set_index("id").rename_axis(name)})


def test_dict_of_named_arrays_may_still_hold_frames():
    assert_right({"edge_index": EDGES - 10, "y": NODES[["label"]]})
    assert_right({"edges": EDGES - 10, "labels": pd.get_dummies(NODES["label"]).astype(int)})


def test_table_takes_a_dict_of_sources():
    result = graphaudit.table({"first": EDGES, "second": {"edges": EDGES}}, labels=NODES)
    assert "first" in str(result) and "second" in str(result) and not result.failures
