"""The copy plus the ledger gives the input back, cell for cell and type for type.

`restore` follows docs/audit.md and uses none of graphaudit's code.
"""

import csv
import sqlite3
from contextlib import closing
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import graphaudit

NODES, DUPLICATES, FEATURES = 120, 6, [f"x{number}" for number in range(10)]
OPTIONS = {"feature_cols": FEATURES, "weight_col": "weight", "label_col": "label", "id_col": "id"}
SEEDS = [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 8))]
TEXTS = [" padded ", "e\u0301", "\u00e9", "007", "1.50", "", "NA", 'a "b", c', "-0", "1e3"]


def generate(seed, weights, extras):
    """Nodes and edges as lists by column, with loops, repeated rows and exact duplicates.

    `extras` has the values to draw from, for each further column. Ids differ in letter case.
    """
    random = np.random.default_rng(seed)

    def draw(values, count):
        return [values[index] for index in random.integers(len(values), size=count)]

    nodes = {"label": draw(["a", "b"], NODES)}
    nodes |= {name: random.normal(size=NODES).tolist() for name in FEATURES}
    nodes |= {name: draw(values, NODES) for name, values in extras.items()}
    originals = random.permutation([*range(NODES), *range(DUPLICATES)])
    nodes = {name: [cells[row] for row in originals] for name, cells in nodes.items()}
    ids = [f"User{number}" for number in range(len(originals))]
    nodes = {"id": ids, "split": draw(["train", "val", "test"], len(ids)), **nodes}

    spellings = ids + [text.upper() for text in ids]
    edges = {"source": draw(spellings, 500), "target": draw(spellings, 500)}
    edges["target"][:3] = edges["source"][:3]
    edges |= {name: draw(values, 500) for name, values in extras.items()}
    rows = random.permutation([*range(500), *random.integers(500, size=40)])
    edges = {name: [cells[row] for row in rows] for name, cells in edges.items()}
    return {"nodes": nodes, "edges": edges | {"weight": draw(weights, len(rows))}}


def read_output(stem):
    if Path(f"out/{stem}.parquet").exists():
        return pq.read_table(f"out/{stem}.parquet")
    with Path(f"out/{stem}.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return pa.table(dict(zip(header, zip(*rows, strict=True), strict=True)))


def restore(name):
    """The table in the input's row order, and the ledger's entries on converted cells."""
    entries = [
        entry for entry in read_output("ledger/changes").to_pylist() if entry["table"] == name
    ]
    kept, removed = read_output(name), read_output(f"ledger/removed-{name}")
    for entry in entries:
        if entry["change"] == "column replaced":
            old = read_output("ledger/removed-columns")[entry["column"]]
            kept = kept.set_column(kept.column_names.index(entry["column"]), entry["column"], old)
    gone = sorted(int(entry["row"]) - 1 for entry in entries if entry["change"] == "removed")
    assert gone, "the generator plants rows to remove"
    places = np.append(np.delete(np.arange(len(kept) + len(gone)), gone), gone)
    table = pa.concat_tables([kept, removed], promote_options="permissive").take(places.argsort())

    if sums := [entry for entry in entries if entry["change"] == "summed"]:
        weights = table["weight"].combine_chunks()
        order = np.arange(len(table))
        order[[int(entry["row"]) - 1 for entry in sums]] = len(table) + np.arange(len(sums))
        old = pa.array([entry["old"] for entry in sums]).cast(weights.type)
        weights = pa.concat_arrays([weights, old]).take(order)
        table = table.set_column(table.column_names.index("weight"), "weight", weights)
    return table, [entry for entry in entries if entry["change"].endswith("converted")]


def fix_and_check_the_weights(source):
    """Also asserts that the weights of the rows that were merged add up exactly."""
    result = graphaudit.fix(source, "out", id_case="fold", **OPTIONS)
    assert result.counts["duplicate-features", "removed", "nodes"] == DUPLICATES
    assert not graphaudit.fix("out", dry_run=True).changed
    entries = [entry for entry in result.ledger.to_pylist() if entry["table"] == "edges"]
    removed = sorted((e["row"], e["rule"]) for e in entries if e["change"] == "removed")
    weights = read_output("ledger/removed-edges")["weight"].cast(pa.string()).to_pylist()
    merged = [w for w, (_, rule) in zip(weights, removed, strict=True) if rule == "duplicate-edges"]
    gained = [Fraction(e["new"]) - Fraction(e["old"]) for e in entries if e["change"] == "summed"]
    assert merged and sum(gained) == sum(map(Fraction, merged))


@pytest.mark.parametrize("seed", SEEDS)
def test_csv(seed):
    texts = [*TEXTS, "two\nlines", "=1+1", "\ttab"] if seed % 2 else TEXTS
    weights = ["1", "0.10", " 2.5", "0.123456789012345678901234567890", "1e2", "007"]
    tables = generate(seed, weights, {"note": texts, "code": ["01", "1", "+1"]})
    Path("in").mkdir()
    for name, columns in tables.items():
        with Path(f"in/{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    fix_and_check_the_weights("in")
    for name, columns in tables.items():
        table, conversions = restore(name)
        assert not conversions
        assert table.to_pydict() == {key: list(map(str, cells)) for key, cells in columns.items()}


ARROW_WEIGHTS = [
    pa.array([Decimal("1.000000000000000001"), Decimal("1e19") - 3], pa.decimal128(38, 18)),
    pa.array([2**53 + 1, 2**63 + 1, 3], pa.uint64()),
    pa.array([1, 100], pa.int8()),
    pa.array([0.5, 2**24, 3], pa.float32()),
    pa.array([0.1, 0.2, 1e16]),
]
ARROW_COLUMNS = {
    "decimal": pa.array([Decimal("1.000000000000000001"), None], pa.decimal128(38, 18)),
    "big": pa.array([2**64 - 1, 2**53 + 1, None], pa.uint64()),
    "half": pa.array(np.float16([0.1, 2])),
    "bytes": pa.array([b"\xff\x00", b"", None]),
    "uuid": pa.array([bytes(range(16)), None], pa.binary(16)).cast(pa.uuid()),
    "nanoseconds": pa.array([1, 1_700_000_000_123_456_789], pa.timestamp("ns", "Asia/Tokyo")),
    "clock": pa.array([1, None], pa.time64("ns")),
    "duration": pa.array([1, -5], pa.duration("ns")),
    "nested": pa.array([[[1, None], []], None, [[2**62]]], pa.list_(pa.list_(pa.int64()))),
    "record": pa.array([{"a": 1, "b": ["x"]}, None]),
    "map": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int8())),
    "category": pa.DictionaryArray.from_arrays(
        pa.array([2, None, 0], pa.int8()), ["low", "unused", " high"], ordered=True
    ),
    "text": pa.array([*TEXTS, None, "two\nlines"]),
    "nothing": pa.nulls(1),
}
NOT_IN_PARQUET = {"seconds": pa.array([1, None], pa.timestamp("s"))}


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
@pytest.mark.parametrize("seed", SEEDS)
def test_arrow_files(seed, suffix):
    pools = ARROW_COLUMNS | (NOT_IN_PARQUET if suffix == "feather" else {})
    weights = ARROW_WEIGHTS[seed % len(ARROW_WEIGHTS)]
    indices = {name: range(len(pool)) for name, pool in pools.items()}
    pools["weight"], tables = weights, {}
    Path("in").mkdir()
    for name, columns in generate(seed, range(len(weights)), indices).items():
        columns |= {key: pools[key].take(columns[key]) for key in columns if key in pools}
        tables[name], path = pa.table(columns), f"in/{name}.{suffix}"
        if suffix == "parquet":
            pq.write_table(tables[name], path, row_group_size=100)
        else:
            feather.write_feather(tables[name], path)
    fix_and_check_the_weights("in")
    for name, given in tables.items():
        table, conversions = restore(name)
        converted = {entry["column"]: entry["old"] for entry in conversions}
        assert converted == ({"seconds": "timestamp[s]"} if suffix == "feather" else {})
        assert table.column_names == given.column_names
        for key in given.column_names:
            column = table[key].cast(given[key].type) if key in converted else table[key]
            assert column.type == given[key].type
            assert column.combine_chunks().equals(given[key].combine_chunks()), key


@pytest.mark.parametrize("seed", SEEDS)
def test_sqlite(seed):
    extras = {
        "blob": [b"\xff\x00", b"", None],
        "mixed": [1, "1", 1.0, b"1", 0.1 + 0.2, 2**63 - 1, None, " a "],
        "numbers": [1, 2.5, None],
        "wide": [2**53 + 1, 0.5],
        "text": [*TEXTS, None],
    }
    tables = generate(seed, [[1, 2**53 + 1], [1, 2.5]][seed % 2], extras)
    with closing(sqlite3.connect("in.sqlite")) as database, database:
        for name, columns in tables.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            marks = ", ".join("?" * len(columns))
            rows = zip(*columns.values(), strict=True)
            database.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
    fix_and_check_the_weights("in.sqlite")
    parsers = {"integer": int, "real": float, "blob": bytes.fromhex}
    for name, columns in tables.items():
        table, conversions = restore(name)
        cells = table.to_pydict()
        for entry in conversions:
            column, row = cells[entry["column"]], entry["row"] - 1
            column[row] = parsers[entry["old"]](column[row])
        assert repr(cells) == repr(columns)  # which tells 1 from 1.0


DUCKDB_COLUMNS = {
    "huge": ("UHUGEINT", [str(2**128 - 1), "1", None]),
    "signed": ("HUGEINT", [str(-(2**127) + 1), "5"]),
    "clock": ("TIMETZ", ["12:00:00.000001+05:30", "12:00:00-08"]),
    "span": ("INTERVAL", ["1 month 2 days 3 microseconds", "-30 days", None]),
    "spans": ("INTERVAL[]", ["[1 month, NULL]", "[]", None]),
    "bits": ("BIT", ["0101", "1"]),
    "flag": ("BOOLEAN", ["true", "false", None]),
    "record": ("STRUCT(a BOOLEAN, b BOOLEAN[2])", ["{'a': true, 'b': [true, NULL]}", None]),
    "lookup": ("MAP(VARCHAR, BOOLEAN)", ["{a=true}", "{}", None]),
    "uuid": ("UUID", ["00112233-4455-6677-8899-aabbccddeeff", None]),
    "moment": ("TIMESTAMP_NS", ["2025-01-31 12:00:00.123456789", None]),
    "forever": ("TIMESTAMP", ["infinity", "2025-01-31"]),
    "bytes": ("BLOB", ["\\xFF\\x00", ""]),
    "amount": ("DECIMAL(38,18)", ["1.000000000000000001", None]),
}


@pytest.mark.parametrize("seed", SEEDS)
def test_duckdb(seed):
    types = {name: sql for name, (sql, _) in DUCKDB_COLUMNS.items()}
    types["weight"] = ["DECIMAL(38,18)", "UHUGEINT", "UBIGINT"][seed % 3]
    extras = {name: values for name, (_, values) in DUCKDB_COLUMNS.items()}
    tables = generate(seed, ["1", str(2**53 + 1)], extras)

    def typed(names):
        return ", ".join(f"{n}::{types[n]} AS {n}" if n in types else n for n in names)

    with duckdb.connect("in.duckdb") as database:
        for name, columns in tables.items():
            database.from_arrow(pa.table(columns)).project(typed(columns)).create(name)
    fix_and_check_the_weights("in.duckdb")
    with duckdb.connect("in.duckdb") as database:
        for name, columns in tables.items():
            table, conversions = restore(name)
            converted = {entry["column"] for entry in conversions}
            assert converted - {"weight"} == {"huge", "signed", "clock", "span", "spans", "bits"}
            given, copy = database.table(name), database.from_arrow(table)
            for key, old, new in zip(columns, given.types, copy.types, strict=True):
                assert key in converted or old == new, key
            copy = copy.project(typed(columns))
            as_text = "COLUMNS(*)::VARCHAR"
            assert copy.project(as_text).fetchall() == given.project(as_text).fetchall()
