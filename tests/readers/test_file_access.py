"""A command opens each file only a few times, and a database once."""

import gzip
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import graphaudit as ga
from graphaudit.readers import files

NAMES = {
    "usual": ("edges.csv", "src,dst", "labels.csv", "id,label"),
    "unusual": ("follows.csv", "follower,followed", "people.csv", "person,team"),
}


def random_rows(nodes):
    rng = np.random.default_rng(0)
    edges = rng.integers(nodes, size=(5 * nodes, 2)).tolist()
    return edges, list(enumerate(rng.choice(["red", "green", "blue"], nodes).tolist()))


@pytest.fixture
def opened(monkeypatch):
    """Count how often each file is opened."""
    counts, real = Counter(), Path.open

    def counting(path, *arguments, **keywords):
        counts[path.name] += 1
        return real(path, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", counting)
    return counts


# The edge files are smaller than a Git LFS pointer, than the head, and larger than the cache.
@pytest.mark.parametrize("nodes", [20, 2_000, 60_000])
@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("as_folder", [True, False])
def test_stats_opens_each_csv_file_at_most_four_times(tmp_path, opened, nodes, names, as_folder):
    edge_file, edge_header, label_file, label_header = NAMES[names]
    edges, labels = random_rows(nodes)
    for name, header, rows in (edge_file, edge_header, edges), (label_file, label_header, labels):
        (tmp_path / name).write_text(header + "\n" + "".join(f"{a},{b}\n" for a, b in rows))
    opened.clear()
    if as_folder:
        result = ga.stats(tmp_path)
    else:
        result = ga.stats(tmp_path / edge_file, labels=tmp_path / label_file)
    assert result.to_dict()["nodes"] == nodes
    assert 1 <= opened[edge_file] <= 4
    assert 1 <= opened[label_file] <= 4


def test_signal_on_sqlite_uses_one_connection(tmp_path, monkeypatch):
    edges, labels = random_rows(200)
    with closing(sqlite3.connect(path := tmp_path / "club.sqlite")) as database, database:
        database.execute("CREATE TABLE people (id INTEGER PRIMARY KEY, label, age, split)")
        database.execute("CREATE TABLE follows (src REFERENCES people, dst REFERENCES people)")
        parts = ["train", "train", "valid", "test"]
        rows = [(node, label, node % 50, parts[node % 4]) for node, label in labels]
        database.executemany("INSERT INTO people VALUES (?, ?, ?, ?)", rows)
        database.executemany("INSERT INTO follows VALUES (?, ?)", edges)
    connections, real = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connections.append(a) or real(*a, **k))
    assert "people" in str(ga.signal(path, feature_cols="age"))
    assert len(connections) == 1


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize(
    "size", [0, 10, files.HEAD_BYTES, files.HEAD_BYTES + 1, 2 * files.BLOCK_BYTES]
)
def test_a_pass_that_reuses_the_head_gives_the_whole_content(tmp_path, suffix, size):
    content = np.random.default_rng(size).bytes(size)
    path = tmp_path / f"data{suffix}"
    path.write_bytes(gzip.compress(content, 0) if suffix else content)
    file = files.local_file(path)
    assert file.first_bytes(16) == content[:16]
    for count in (files.HEAD_BYTES + 100, size + 1, size + 1):
        with file.open_sequential() as stream:
            assert stream.read(count) == content[:count]
