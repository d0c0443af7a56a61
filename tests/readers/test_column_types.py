"""Columns of every type: an unused one stops nothing, and a used one is read or refused."""

import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing, suppress
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import compute, parquet

import graphaudit
from graphaudit.errors import InputError
from graphaudit.kernels import arrays
from graphaudit.readers.formats.detection import open_typed
from graphaudit.readers.locating import locate

NUMBERS, WORDS = pa.array([0, 1, None]), pa.array(["a", "b", None])
NANOSECONDS = NUMBERS.cast(pa.timestamp("ns"))
LISTS = [[1, 2], [3, 4], None]
ARROW_COLUMNS = [
    pa.nulls(3),
    NANOSECONDS,
    NANOSECONDS.dictionary_encode(),
    NUMBERS.cast(pa.timestamp("us", "No/Such_Zone")),
    pa.array([2**63 - 1, 2**62, 0], pa.timestamp("us")),
    NUMBERS.cast(pa.time64("ns")),
    NUMBERS.cast(pa.duration("ns")),
    pa.array([(1, 2, 3), (0, 0, 0), None], pa.month_day_nano_interval()),
    NUMBERS.cast(pa.decimal256(60, 20)),
    WORDS.cast(pa.string_view()),
    pa.array([b"\xff", b"a", None], pa.binary_view()),
    pa.array(LISTS, pa.list_view(pa.int8())),
    pa.array(LISTS, pa.list_(pa.timestamp("ns"))),
    pa.StructArray.from_arrays([NANOSECONDS, NUMBERS], ["same", "same"]),
    compute.run_end_encode(WORDS),
    pa.UnionArray.from_sparse(pa.array([0, 1, 0], "int8"), [NUMBERS, WORDS]),
]
RING = """
    CREATE TABLE nodes AS SELECT range AS id, 'c' || (range // 15) AS label FROM range(30);
    CREATE TABLE edges AS SELECT range AS source, (range + 1) % 30 AS target FROM range(30);
"""
RING_HOMOPHILY = pytest.approx(28 / 30)


def write_duckdb(script):
    with closing(duckdb.connect("t.duckdb")) as connection:
        connection.execute(script)


def ring(column):
    """The edges and the nodes of a ring, each with the column as `x`."""
    ids, extra = np.arange(30), pa.concat_arrays([column] * 10)
    edges = pa.table({"source": ids, "target": (ids + 1) % 30, "x": extra})
    return edges, pa.table({"id": ids, "label": ids // 15, "x": extra})


@pytest.mark.parametrize("column", ARROW_COLUMNS, ids=lambda column: str(column.type))
def test_any_arrow_type_is_ignored_read_or_refused(column):
    edges, nodes = ring(column)
    assert graphaudit.stats(edges, nodes).h_edge == RING_HOMOPHILY
    for option in ("label_col", "time_col", "weight_col"):
        with suppress(InputError):
            assert graphaudit.load(edges, nodes, **{option: "x"}).nodes == 30
    with suppress(InputError):
        assert graphaudit.load(edges, nodes, feature_cols="x").features().shape[0] == 30
    with suppress(InputError):
        edge = pa.table({"source": column[:1], "target": column[1:2]})
        assert graphaudit.load(edge, pa.table({"id": column[:2], "label": ["a", "b"]})).nodes == 2


@pytest.mark.slow
def test_unused_duckdb_columns_of_every_type():
    write_duckdb(f"""{RING}
        CREATE TABLE extras AS SELECT 'infinity'::TIMESTAMP AS never, '-infinity'::DATE AS always,
            ['infinity'::TIMESTAMPTZ] AS nevers, COLUMNS('^[^e].*')
            FROM test_all_types();
        CREATE OR REPLACE TABLE nodes AS FROM nodes POSITIONAL JOIN extras;
        CREATE OR REPLACE TABLE edges AS FROM edges POSITIONAL JOIN extras;""")
    assert graphaudit.stats("t.duckdb#edges", "t.duckdb#nodes").h_edge == RING_HOMOPHILY


def test_an_infinite_time_is_missing():
    write_duckdb(f"""{RING}
        ALTER TABLE nodes ADD closed TIMESTAMP DEFAULT 'infinity';
        UPDATE nodes SET closed = '1970-01-03' WHERE id > 0;""")
    assert graphaudit.stats("t.duckdb").h_edge == RING_HOMOPHILY
    features = graphaudit.load("t.duckdb", feature_cols="closed").features()
    assert features[:2].tolist() == [[2, 1], [2, 0]]  # the median day, and a mark where it was used


@pytest.mark.parametrize(
    ("dtype", "texts"),
    [
        ("HUGEINT", ["-170141183460469231731687303715884105728", "7"]),
        ("UHUGEINT", ["340282366920938463463374607431768211455", "0"]),
        ("BIGNUM", ["-" + "9" * 50, "0", "256"]),
        ("UUID", ["f0000000-0000-4000-8000-000000000001"]),
        ("BIT", ["0", "0101010101"]),
        ("TIMETZ", ["01:02:03+05:30", "24:00:00-01:30"]),
        ("DECIMAL(38, 10)", ["0", "100", "0.0000000001"]),
        ("BOOLEAN", ["true", "false"]),
    ],
)
def test_duckdb_values_are_written_as_they_were_given(dtype, texts):
    write_duckdb(f"CREATE TABLE t AS SELECT unnest({texts})::{dtype} AS x")
    assert arrays.to_text(open_typed(locate("t.duckdb#t")).read(0)).tolist() == texts


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("dtype", [pa.decimal128(38, 10), pa.uuid()], ids=str)
def test_typed_ids_match_the_same_ids_as_text(dtype, engine):
    is_uuid = dtype == pa.uuid()
    ids = [uuid.UUID(int=node) if is_uuid else node for node in range(30)]
    typed = pa.array([key.bytes if is_uuid else key for key in ids], dtype)
    edges = pa.table({"source": typed, "target": pa.concat_arrays([typed[1:], typed[:1]])})
    parquet.write_table(edges, "edges.parquet")
    rows = [f"{key},c{node // 15}\n" for node, key in enumerate(ids)]
    Path("nodes.csv").write_text("id,label\n" + "".join(rows))
    stats = graphaudit.stats("edges.parquet", "nodes.csv", engine=engine)
    assert (stats.nodes, stats.h_edge) == (30, RING_HOMOPHILY)


@pytest.mark.slow
def test_nanoseconds_need_no_pandas():
    for name, table in zip(("edges", "nodes"), ring(NANOSECONDS), strict=True):
        parquet.write_table(table, f"{name}.parquet")
    code = """if True:
        import sys
        class NoPandas:
            def find_spec(self, name, *_):
                if name == "pandas":
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, NoPandas())
        import graphaudit
        graph = graphaudit.load("edges.parquet", "nodes.parquet", feature_cols="x", time_col="x")
        print(len(graph.features()))"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=False)
    assert result.stdout.strip() == b"30", result.stderr


def test_sqlite_text_that_is_not_utf8(monkeypatch):
    with closing(sqlite3.connect("t.sqlite")) as connection:
        connection.executescript("CREATE TABLE nodes (id, label, note); CREATE TABLE edges (a, b)")
        for node in range(30):
            note = {20: b"caf\xe9", 21: b"caf\xe8"}.get(node, b"tea")
            row = (node, node // 15, note)
            connection.execute("INSERT INTO nodes VALUES (?, ?, CAST(? AS TEXT))", row)
            connection.execute("INSERT INTO edges VALUES (?, ?)", (node, (node + 1) % 30))
        connection.commit()
    assert graphaudit.stats("t.sqlite").h_edge == RING_HOMOPHILY
    monkeypatch.setattr("graphaudit.readers.formats.database_tables._BATCH_ROWS", 8)
    notes = open_typed(locate("t.sqlite#nodes")).read(2).tolist()
    assert notes == ["tea"] * 20 + ["caf\\xe9", "caf\\xe8"] + ["tea"] * 8


def test_line_breaks_in_an_unused_text_column():
    rows = [f'{node},{(node + 1) % 30},"Dear {node},\nhello"\n' for node in range(30)]
    Path("mails.csv").write_text("caller,callee,body\n" + "".join(rows))
    labels = {node: node // 15 for node in range(30)}
    assert graphaudit.stats("mails.csv", labels).h_edge == RING_HOMOPHILY
