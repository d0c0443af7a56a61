"""Delta, Iceberg and Hudi tables give their current rows or a refusal, by every route."""

import json
import shutil
import socket
import struct
import sys
import zipfile
import zlib

import pyarrow as pa
import pytest
from pyarrow import parquet

import graphaudit
from graphaudit.errors import GraphAuditError
from graphaudit.readers.formats.detection import open_typed
from graphaudit.readers.locating import locate

NODES = pa.table({"id": range(8), "label": list("aaaabbbb")})
# Two paths of three edges within the classes, and one edge between them.
EDGES = pa.table(
    {"source": [0, 1, 2, 4, 5, 6, 3], "target": [1, 2, 3, 5, 6, 7, 4], "day": list("xxxyyyy")}
)
STALE = pa.table({"source": [0, 1, 2], "target": [7, 6, 5], "day": list("xyz")})


def rows(source):
    table = open_typed(locate(source))
    return sorted(table.stored(range(len(table.columns))).to_pylist(), key=str)


def assert_right(source, *labels, **options):
    graph = graphaudit.stats(source, *labels, **options)
    assert graph.measures["h_edge"] == pytest.approx(6 / 7)


def refusal(source):
    with pytest.raises(GraphAuditError) as error:
        rows(source)
    return f"{error.value.message} {error.value.hint}"


def write_delta(folder):
    deltalake = pytest.importorskip("deltalake")
    deltalake.write_deltalake(folder / "edges", STALE, partition_by=["day"])
    deltalake.write_deltalake(folder / "edges", EDGES, mode="overwrite")
    deltalake.write_deltalake(folder / "edges", STALE[2:], mode="append")
    deltalake.DeltaTable(folder / "edges").delete("day = 'z'")
    deltalake.write_deltalake(folder / "nodes", NODES)


def iceberg_catalog(folder):
    pytest.importorskip("sqlalchemy")
    sql = pytest.importorskip("pyiceberg.catalog.sql")
    catalog = sql.SqlCatalog(
        "c", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}"
    )
    catalog.create_namespace_if_not_exists("shop")
    return catalog


def write_iceberg(folder):
    catalog = iceberg_catalog(folder.parent)
    edges = catalog.create_table("shop.edges", EDGES.schema)
    edges.append(STALE)
    edges.overwrite(pa.concat_tables([EDGES, STALE[2:]]))
    edges.delete("day = 'z'")
    catalog.create_table("shop.nodes", NODES.schema).append(NODES)


@pytest.fixture(scope="module", params=[write_delta, write_iceberg])
def lake(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake") / "shop"
    request.param(folder)
    return folder


def test_tables_are_read_alone_in_a_folder_and_through_a_card(lake, tmp_path, cli):
    assert_right(lake / "edges", lake / "nodes")
    assert_right(lake.parent)
    assert_right(f"{lake}/*")
    cli("stats", lake, "--write-card", tmp_path / "card.yaml")
    assert_right(tmp_path / "card.yaml")


def test_duckdb_reads_the_current_rows(lake):
    assert_right(lake, engine="duckdb")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("java"), reason="needs Java")
def test_spark_reads_the_current_rows(lake):
    pytest.importorskip("pyspark")
    assert_right(lake, engine="spark")


@pytest.mark.parametrize("format", ["zip", "gztar"])
def test_tables_in_an_archive(lake, tmp_path, format):
    archive = shutil.make_archive(tmp_path / "all", format, lake)
    assert_right(archive)
    if format == "zip":
        with zipfile.ZipFile(archive, "a") as opened:
            opened.writestr("__MACOSX/edges/_delta_log/._0.json", b"\0\5")
    assert_right(f"{archive}/edges", f"{archive}/nodes")
    part = next((lake / "edges").rglob("*.parquet")).relative_to(lake)
    assert "name the whole table" in refusal(f"{archive}/{part}")
    assert len(rows(shutil.make_archive(tmp_path / "one", format, lake / "edges"))) == 7


def test_parts_of_a_table_are_refused(lake, tmp_path):
    part = next((lake / "edges").rglob("*.parquet"))
    (tmp_path / "link").symlink_to(part.parent)
    for source in (part, part.parent, f"{lake}/**/*.parquet", tmp_path / "link", f"file://{part}"):
        assert "name the whole table" in refusal(source)
    assert len(rows(f"file://{lake}/edges")) == 7


def test_a_copy_is_read_from_its_own_files(lake, tmp_path):
    copy = shutil.copytree(lake / "edges", tmp_path / "a b#c" / "edges")
    assert len(rows(copy)) == 7
    for part in copy.rglob("*.parquet"):
        part.unlink()
    assert str(copy) in refusal(copy)


@pytest.mark.parametrize(
    ("marker", "module", "expected"),
    [
        ("_delta_log/00000000000000000000.json", "deltalake", "[delta]"),
        ("metadata/v1.metadata.json", "pyiceberg", "[iceberg]"),
        (".hoodie/hoodie.properties", "hudi", "Hudi"),
    ],
)
def test_refusal_names_the_extra_or_the_format(tmp_path, monkeypatch, marker, module, expected):
    monkeypatch.setitem(sys.modules, module, None)
    (path := tmp_path / "shop" / "edges" / marker).parent.mkdir(parents=True)
    path.write_text("{}")
    parquet.write_table(EDGES, tmp_path / "shop" / "edges" / "part-0.parquet")
    archive = shutil.make_archive(tmp_path / "shop", "zip", tmp_path / "shop")
    for source in (tmp_path / "shop", tmp_path / "shop" / "edges", archive):
        assert expected in refusal(source)


def write_log(folder, add):
    """Write a Delta table by hand, with a renamed column and the features for deletion vectors."""
    pytest.importorskip("deltalake")
    (folder / "_delta_log").mkdir(parents=True)
    parquet.write_table(pa.table({"col-1": [10, 11, 12, 13]}), folder / "a.parquet")
    mapping = {"delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "col-1"}
    field = {"name": "id", "type": "long", "nullable": True, "metadata": mapping}
    features = ["deletionVectors", "columnMapping"]
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7}
    metadata = {
        "id": "t",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": [field]}),
        "partitionColumns": [],
        "configuration": {
            "delta.columnMapping.mode": "name",
            "delta.columnMapping.maxColumnId": "1",
        },
    }
    file = {"path": "a.parquet", "size": (folder / "a.parquet").stat().st_size}
    file |= {"partitionValues": {}, "modificationTime": 0, "dataChange": True}
    actions = [
        {"protocol": protocol | {"readerFeatures": features, "writerFeatures": features}},
        {"metaData": metadata},
        {"add": file | {"stats": '{"numRecords": 4}'} | add},
    ]
    (folder / "_delta_log" / f"{0:020}.json").write_text("\n".join(map(json.dumps, actions)))


def test_delta_deletion_vector_and_column_mapping(tmp_path):
    # The protocol's magic number, then a 64-bit Roaring bitmap of the rows 1 and 2.
    bitmap = struct.pack("<IQIIIHHIHH", 1681511377, 1, 0, 12346, 1, 0, 1, 16, 1, 2)
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "cardinality": 2}
    write_log(tmp_path / "t", {"deletionVector": vector | {"sizeInBytes": len(bitmap)}})
    content = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (tmp_path / "t/deletion_vector_00000000-0000-0000-0000-000000000000.bin").write_bytes(content)
    assert rows(tmp_path / "t") == [{"id": 10}, {"id": 13}]


@pytest.fixture
def server():
    """Yield the address of a local listener, and fail if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_delta_files_on_another_host_are_refused(tmp_path, server):
    vector = {"storageType": "p", "pathOrInlineDv": f"{server}/v.bin"}
    write_log(tmp_path / "data", {"path": f"{server}/a.parquet"})
    write_log(tmp_path / "vector", {"deletionVector": vector})
    assert "outside its folder" in refusal(tmp_path / "data")
    assert "outside its folder" in refusal(tmp_path / "vector")


def test_delta_appends_through_a_checkpoint_and_a_new_column(tmp_path):
    deltalake = pytest.importorskip("deltalake")
    for start in (0, 2, 4):
        deltalake.write_deltalake(
            tmp_path / "t", NODES[start : start + 2].select([0]), mode="append"
        )
    deltalake.DeltaTable(tmp_path / "t").create_checkpoint()
    deltalake.write_deltalake(tmp_path / "t", NODES[6:], mode="append", schema_mode="merge")
    assert rows(tmp_path / "t") == [{"id": n, "label": "b" if n > 5 else None} for n in range(8)]


def test_iceberg_appends_through_schema_changes(tmp_path):
    table = iceberg_catalog(tmp_path).create_table("shop.t", pa.schema([("old", pa.int64())]))
    table.append(pa.table({"old": range(6)}))
    with table.update_schema() as update:
        update.rename_column("old", "id")
    with table.update_schema() as update:
        update.union_by_name(NODES.schema)
    table.append(NODES[6:])
    assert rows(tmp_path / "shop/t") == [
        {"id": n, "label": "b" if n > 5 else None} for n in range(8)
    ]


def test_iceberg_metadata_that_was_never_committed(tmp_path, server):
    table = iceberg_catalog(tmp_path).create_table("shop.t", NODES.schema)
    table.append(NODES)
    folder = tmp_path / "shop" / "t"
    (current,) = folder.glob("metadata/00001-*.json")
    failed = json.loads(current.read_text())
    failed["snapshots"][0]["manifest-list"] = f"{server}/list.avro"
    failed["properties"] = {"s3.endpoint": server}
    (orphan := folder / "metadata/00002-failed.metadata.json").write_text(json.dumps(failed))
    assert len(rows(folder)) == 8
    assert "not in its folder" in refusal(orphan)
    (tmp_path / "catalog.db").rename(tmp_path / "catalog.gone")
    orphan.rename(folder / "metadata/00001-failed.metadata.json")
    assert "several metadata files" in refusal(folder)
    assert len(rows(current)) == 8


def test_iceberg_delete_files(tmp_path):
    table = iceberg_catalog(tmp_path).create_table("shop.t", NODES.schema)
    from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
    from pyiceberg.typedef import Record

    table.append(NODES)
    (task,) = table.scan().plan_files()

    def commit(content, deletes):
        parquet.write_table(deletes, path := tmp_path / f"shop/t/data/{content.name}.parquet")
        file = DataFile.from_args(
            content=content,
            file_path=f"file://{path}",
            file_format=FileFormat.PARQUET,
            partition=Record(),
            record_count=len(deletes),
            file_size_in_bytes=path.stat().st_size,
        )
        file.spec_id = 0
        with table.transaction() as change, change.update_snapshot().fast_append() as snapshot:
            snapshot.append_data_file(file)

    positions = pa.table({"file_path": [task.file.file_path] * 2, "pos": [1, 6]})
    commit(DataFileContent.POSITION_DELETES, positions)
    moved = shutil.copytree(tmp_path / "shop/t", tmp_path / "moved")
    assert [row["id"] for row in rows(moved)] == [0, 2, 3, 4, 5, 7]
    commit(DataFileContent.EQUALITY_DELETES, pa.table({"id": [0]}))
    assert "equality deletes" in refusal(tmp_path / "shop/t")


def test_report_says_when_no_catalog_confirms_the_version(tmp_path):
    (tmp_path / "warehouse").mkdir()
    write_iceberg(tmp_path / "warehouse" / "shop")
    assert "catalog" not in str(graphaudit.stats(tmp_path / "warehouse" / "shop"))
    moved = (tmp_path / "warehouse" / "shop").rename(tmp_path / "moved")
    assert_right(moved)
    assert "No catalog" in str(graphaudit.stats(moved))


def test_rows_of_several_files_are_not_matched_by_position(tmp_path):
    deltalake = pytest.importorskip("deltalake")
    columns = {
        "labels": NODES.select(["label"]),
        "features": pa.table({"x": [n / 3 for n in range(8)]}),
        "splits": pa.table({"split": ["train", "train", "val", "test"] * 2}),
    }
    for role, column in columns.items():
        for half in (column[:4], column[4:]):
            deltalake.write_deltalake(tmp_path / role, half, mode="append")
        with pytest.raises(GraphAuditError, match="no defined order"):
            graphaudit.signal(EDGES, **{"labels": NODES, role: tmp_path / role})
