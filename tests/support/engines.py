"""Comparing the results of a SQL engine with those of the memory engine."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

import graphaudit
from support.graphs import flattened, random_graph


def awkward_files(seed, folder):
    """Write a graph with unusual ids, names and paths, and return its source and options."""
    edges, labels, weights = random_graph(seed, nodes=40, rows=150)
    ids = np.array([f"n{n}'\"" for n in range(40)]) if seed % 2 else np.arange(40) * 10**15 - 5
    padded = np.char.add(ids, "\u00a0") if seed % 2 else ids
    listed = np.flatnonzero((labels >= 0) | (np.arange(40) % 2 == 0))
    values = [None if y < 0 else f"it's {y}" if seed % 3 else float(y) for y in labels[listed]]
    tables = {
        "e": pa.table(
            {'fr"om; --': padded[edges[:, 0]], "t`o.{x}": ids[edges[:, 1]], "w'": weights}
        ),
        "l": pa.table({"id": ids[listed], "the label": values}),
    }
    (folder := folder / "it's [a] {folder}%20").mkdir()
    suffix, write = (".csv", csv.write_csv) if seed % 4 == 2 else (".parquet", parquet.write_table)
    for name, table in tables.items():
        write(table, folder / f"{name}{suffix}")
    options = {
        "source_col": 'fr"om; --',
        "target_col": "t`o.{x}",
        "weight_col": "w'" if seed % 4 in (1, 2) else None,
    }
    return folder / f"e{suffix}", {"labels": folder / f"l{suffix}", **options}


def assert_same(command, source, options, engine, **extra):
    """Assert that a command gives the same result on `engine` as in memory."""
    if command == "check" and options.get("weight_col", "") is None:
        # The weights of `awkward_files` are then an attribute, which only the memory engine tests.
        options = {**options, "ignore_cols": ["e.w'"]}
    actual, expected = (
        flattened(getattr(graphaudit, command)(source, **options, **chosen).to_dict())
        for chosen in ({"engine": engine, **extra}, {"engine": "memory"})
    )
    if command == "stats":
        assert actual["/engine"] == engine
    actual, expected = (
        {k: v for k, v in result.items() if k != "/engine"} for result in (actual, expected)
    )
    assert actual == pytest.approx(expected, abs=1e-9)
