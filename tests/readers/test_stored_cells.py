"""`Table.stored` gives the cells as they are stored, in the order of `Table.parts`."""

import sqlite3
import uuid
from contextlib import closing
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from graphaudit.build import reshaping, transforms
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import Folder, local_file
from graphaudit.readers.formats.columnar import arrow_table
from graphaudit.readers.formats.detection import open_typed
from graphaudit.readers.formats.text import read_head, text_table

TYPED = pa.table(
    {
        "category": pa.array(["b", " a", None]).dictionary_encode(),
        "amount": pa.array([Decimal("0.1"), None, Decimal(10**19)], pa.decimal128(38, 18)),
        "key": pa.array([uuid.UUID(int=number).bytes for number in range(3)], pa.uuid()),
        "time": pa.array([1, 2, None], pa.timestamp("ns")),
        "count": pa.array([2**64 - 1, 0, None], pa.uint64()),
    }
)


def everything(table):
    return table.stored(range(len(table.columns)))


def csv_table(path, content):
    path.write_bytes(content.encode())
    file = local_file(path)
    return text_table(file.name, [file], read_head(file, quotes=True), True)


@pytest.mark.parametrize("rows", [3, 0])
@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_files_keep_their_types(tmp_path, suffix, rows):
    path = tmp_path / f"table.{suffix}"
    (parquet.write_table if suffix == "parquet" else feather.write_feather)(TYPED[:rows], path)
    assert everything(open_typed(local_file(path))).equals(TYPED[:rows])


def test_tables_in_memory_keep_their_types():
    assert arrow_table("t", TYPED).stored([3, 0]).equals(TYPED.select([3, 0]))
    table = Table.of("t", {"small": np.array([1, 2], np.int8), "rows": np.eye(2)})
    assert everything(table).to_pydict() == {"small": [1, 2], "rows": [[1, 0], [0, 1]]}
    assert table.stored([0])["small"].type == pa.int8()


def test_parts_that_differ_in_type_lose_nothing(tmp_path):
    parts = {
        "year=2020/a.parquet": {"wide": pa.array([1], pa.int32()), "mixed": [7], "gap": [None]},
        "year=__HIVE_DEFAULT_PARTITION__/b.parquet": {"wide": [2**40], "mixed": ["7"], "gap": [1]},
    }
    for name, columns in parts.items():
        (tmp_path / name).parent.mkdir()
        parquet.write_table(pa.table(columns), tmp_path / name)
    stored = everything(
        open_typed(Folder("t", {name: local_file(tmp_path / name) for name in parts}))
    )
    expected = {"wide": [1, 2**40], "mixed": [7, "7"], "gap": [None, 1], "year": ["2020", None]}
    assert stored.to_pydict() == expected
    assert pa.types.is_union(stored["mixed"].type)


def test_duckdb_reads_its_stored_cells_back_exactly(tmp_path):
    query = """
        SELECT 340282366920938463463374607431768211455::UHUGEINT AS big,
            '01:02:03+05:30'::TIMETZ AS clock, INTERVAL '1 month 2 days 3 microseconds' AS span,
            'infinity'::TIMESTAMP AS never, true AS flag, [true, NULL] AS flags"""
    with closing(duckdb.connect(tmp_path / "t.duckdb")) as connection:
        connection.execute(f"CREATE TABLE t AS {query}")
    stored = everything(open_typed(local_file(tmp_path / "t.duckdb")))
    assert stored["flag"].type == pa.bool_()
    copy, original = duckdb.from_arrow(stored), duckdb.sql(query)
    assert copy.types == original.types
    as_text = "COLUMNS(*)::VARCHAR"
    assert copy.project(as_text).fetchall() == original.project(as_text).fetchall()


def test_sqlite_keeps_storage_classes(tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.sqlite")) as connection:
        connection.executescript("""
            CREATE TABLE t (whole, bytes, mixed, empty, latin);
            INSERT INTO t VALUES (9007199254740993, x'00ff', 1, NULL, CAST(x'e9' AS TEXT)),
                (NULL, NULL, 1.0, NULL, 'a'), (2, x'', '1', NULL, NULL);""")
    stored = everything(open_typed(local_file(tmp_path / "t.sqlite")))
    assert stored["whole"].to_pylist() == [2**53 + 1, None, 2]
    assert stored["bytes"].to_pylist() == [b"\0\xff", None, b""]
    assert list(map(repr, stored["mixed"].to_pylist())) == ["1", "1.0", "'1'"]
    assert stored["latin"].to_pylist() == [b"\xe9", "a", None]
    assert list(map(pa.types.is_union, stored.schema.types)) == [False, False, True, False, True]
    assert stored["empty"].type == pa.null()


@pytest.mark.parametrize("awkward", ["", '\n# a remark\n3,"two\nlines", "x,y"\n4,short\n'])
def test_text_is_unquoted_and_otherwise_untouched(tmp_path, awkward):
    table = csv_table(tmp_path / "t.csv", 'id,name,note\n-0, a ,1.50\n007,"b ""c"" ",\n' + awkward)
    expected = [("-0", " a ", "1.50"), ("007", 'b "c" ', "")]
    expected += [("3", "two\nlines", "x,y"), ("4", "short", None)] if awkward else []
    assert [tuple(row.values()) for row in everything(table).to_pylist()] == expected
    assert len(table.read(0)) == len(expected)


def test_reshaped_tables_give_the_original_cells_of_the_rows_that_stay(tmp_path):
    table = csv_table(tmp_path / "t.csv", "id,n\nAnn,1.0\nguest,2.0\nBOB,3.0\n")
    table = transforms.respell_ids(table, [0], ReadOptions(skip_id=("guest",), id_case="fold"))
    table = reshaping.derived(table, "copy", [0], lambda batch: batch.columns[0])
    table = reshaping.cached_in_memory(transforms.strip_decimal_zero(table, [1]))
    expected = {"id": ["Ann", "BOB"], "n": ["1.0", "3.0"], "copy": ["ann", "bob"]}
    assert everything(table).to_pydict() == expected
