"""Seeded tables with the flaws of real ones, for checking that the engines agree on them."""

import re

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

import graphaudit
from support.graphs import flattened

NODES = 30
IDS = [
    lambda n: n,
    lambda n: n * 10**15 - 7,
    lambda n: str(n),
    lambda n: f"{n:03}",
    lambda n: f"user {n}",
    lambda n: f"caf\u00e9-{n}",
    lambda n: float(n),
]
# Other spellings of an id, which mean the same node, another one, or none.
RESPELLINGS = [
    lambda text: f" {text}\u00a0",
    lambda text: text.replace("\u00e9", "e\u0301"),
    lambda text: f"{text}.0",
    lambda text: f"{text}.00000000001e0",
    str.upper,
    lambda text: "NA",
    lambda text: " ",
    lambda text: None,
]
LABELS = [
    lambda y: y,
    lambda y: y - 1,
    lambda y: "abcd"[y],
    lambda y: f"{y:02}" if y % 2 else str(y // 2),
    lambda y: y > 1,
    lambda y: float(y),
    lambda y: 1000.1 + y * y / 10,
    lambda y: str(y + 0.5),
]
UNUSUAL_LABELS = [None, "unknown", "A", "NA", "", "total", "-1"]
OPTIONS = [
    {},
    {},
    {},
    {"bins": 2},
    {"label_type": "classes"},
    {"missing": "none"},
    {"exact_ids": True},
]


def column(values, random):
    """Return an Arrow array: text if the types are mixed, and sometimes float32 for floats."""
    if len({type(value) for value in values} - {type(None)}) > 1:
        return pa.array([None if value is None else str(value) for value in values])
    array = pa.array(values)
    is_narrow = pa.types.is_floating(array.type) and random.random() < 0.5
    return array.cast("float32", safe=False) if is_narrow else array


def messy_files(seed, folder):
    """Write one generated graph, and return its source and options."""
    random = np.random.default_rng(seed)

    def pick(choices):
        return choices[random.integers(len(choices))]

    def sometimes(chance=0.25):
        return random.random() < chance

    node_id, label = pick(IDS), pick(LABELS)
    ids = [node_id(node) for node in range(NODES)]
    labels = [label(y) for y in random.integers(4, size=NODES).tolist()]
    if sometimes():
        labels[random.integers(NODES)] = pick(UNUSUAL_LABELS)
    endpoints = (NODES * random.random((2, 90)) ** 2).astype(int).tolist()
    edges = {
        "src": [ids[node] for node in endpoints[0]],
        "dst": [ids[node] for node in endpoints[1]],
    }
    if sometimes(0.5):
        respell, rows = pick(RESPELLINGS), pick([1, 1, 90])
        for side in list(edges)[: pick([1, 2])]:
            edges[side][:rows] = [respell(str(node)) for node in edges[side][:rows]]
    options = dict(pick(OPTIONS))
    if sometimes():
        edges["w"] = [pick([0.0, 0.5, 2.0, 1.25]) for _ in range(89)] + [
            pick([1.0, 1.0, -1.0, None])
        ]
        options["weight_col"] = "w"
    listed = [node for node in range(NODES) if not sometimes(0.15)] + [0] * pick([0, 0, 3])
    nodes = {"id": [ids[node] for node in listed], "label": [labels[node] for node in listed]}
    if sometimes(0.1):
        nodes["label"][-1] = pick(labels)
    if sometimes(0.4):
        words = ["train", "valid", "test", None, pick(["test", "holdout", "extra"])]
        nodes["split"] = [pick(words) for _ in listed]
    tables = {"e": edges, "n": nodes}
    if sometimes():
        edges |= {
            f"{side}_label": [labels[n] for n in side_nodes]
            for side, side_nodes in zip(("src", "dst"), endpoints, strict=True)
        }
        del tables["n"]
    paths = {}
    for name, columns in tables.items():
        table = pa.table(
            {column_name: column(values, random) for column_name, values in columns.items()}
        )
        suffix, write = (
            (".csv", csv.write_csv) if sometimes() else (".parquet", parquet.write_table)
        )
        write(table, paths.setdefault(name, folder / f"{name}{suffix}"))
    return paths["e"], options | {"labels": paths.get("n")}


def outcome(source, options, engine, commands):
    """Return the results, or the error's hint. Examples are left out, since they may differ."""
    try:
        results = flattened(
            [
                getattr(graphaudit, name)(source, **options, engine=engine).to_dict()
                for name in commands
            ]
        )
    except graphaudit.GraphAuditError as error:
        return {"refusal": re.sub("'.*?'", "", error.hint)}
    return {
        key: value
        for key, value in results.items()
        if "/engine" not in key and "/examples" not in key
    }


def assert_engines_agree(seed, folder, engine, commands=("stats", "check")):
    source, options = messy_files(seed, folder)
    expected = outcome(source, options, "memory", commands)
    actual = outcome(source, options, engine, commands)
    if "refusal" in expected and actual.get("refusal", "").startswith("weights"):
        return  # with two faults in the input, SQL engines report an invalid weight first
    assert actual == pytest.approx(expected, abs=1e-9)
