"""Seeded tables with the blemishes of real ones, and what an engine makes of them."""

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
RESPELT = [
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
ODD_LABELS = [None, "unknown", "A", "NA", "", "total", "-1"]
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
    if len({type(value) for value in values} - {type(None)}) > 1:
        return pa.array([None if value is None else str(value) for value in values])
    found = pa.array(values)
    is_narrow = pa.types.is_floating(found.type) and random.random() < 0.5
    return found.cast("float32", safe=False) if is_narrow else found


def messy_files(seed, folder):
    """The source and the options of one generated graph."""
    random = np.random.default_rng(seed)

    def pick(choices):
        return choices[random.integers(len(choices))]

    def sometimes(chance=0.25):
        return random.random() < chance

    node_id, label = pick(IDS), pick(LABELS)
    ids = [node_id(node) for node in range(NODES)]
    labels = [label(y) for y in random.integers(4, size=NODES).tolist()]
    if sometimes():
        labels[random.integers(NODES)] = pick(ODD_LABELS)
    ends = (NODES * random.random((2, 90)) ** 2).astype(int).tolist()
    edges = {"src": [ids[node] for node in ends[0]], "dst": [ids[node] for node in ends[1]]}
    if sometimes(0.5):
        respell, rows = pick(RESPELT), pick([1, 1, 90])
        for end in list(edges)[: pick([1, 2])]:
            edges[end][:rows] = [respell(str(node)) for node in edges[end][:rows]]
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
            f"{end}_label": [labels[n] for n in at]
            for end, at in zip(("src", "dst"), ends, strict=True)
        }
        del tables["n"]
    paths = {}
    for name, columns in tables.items():
        table = pa.table({title: column(values, random) for title, values in columns.items()})
        suffix, write = (
            (".csv", csv.write_csv) if sometimes() else (".parquet", parquet.write_table)
        )
        write(table, paths.setdefault(name, folder / f"{name}{suffix}"))
    return paths["e"], options | {"labels": paths.get("n")}


def outcome(source, options, engine, commands):
    """The figures, or the refusal without its places and examples, which may differ."""
    try:
        found = flattened(
            [
                getattr(graphaudit, name)(source, **options, engine=engine).to_dict()
                for name in commands
            ]
        )
    except graphaudit.GraphAuditError as error:
        return {"refusal": re.sub("'.*?'", "", error.hint)}
    return {
        key: value
        for key, value in found.items()
        if "/engine" not in key and "/examples" not in key
    }


def assert_engines_agree(seed, folder, engine, commands=("stats", "check")):
    source, options = messy_files(seed, folder)
    expected = outcome(source, options, "memory", commands)
    found = outcome(source, options, engine, commands)
    if "refusal" in expected and found.get("refusal", "").startswith("weights"):
        return  # of two faults, SQL engines meet a bad weight first
    assert found == pytest.approx(expected, abs=1e-9)
