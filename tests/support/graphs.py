"""Small graphs with known measures, and functions that write graphs to files."""

import csv
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

import graphaudit

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared" / "data"

PATH = [(0, 1), (1, 2), (2, 3)]
PATH_LABELS = [0, 0, 1, 1]
# The measures of PATH with PATH_LABELS.
PATH_MEASURES = {
    "h_edge": 2 / 3,
    "h_node": 3 / 4,
    "h_class": 1 / 3,
    "h_adj": 1 / 3,
    "h_unb": 1 / 3,
    "li_edge": 0.0817042,
    "li_node": 0.1887219,
}


def has_path_measures(result):
    """Return whether a result has the measures of PATH with PATH_LABELS."""
    return {key: result[key] for key in PATH_MEASURES} == pytest.approx(PATH_MEASURES, abs=1e-6)


def random_graph(seed, nodes=30, rows=90, classes=4, unlabelled=0.2):
    """Return edges with a hub, loops and repeats, labels with some -1, and weights with some 0."""
    random = np.random.default_rng(seed)
    edges = (nodes * random.random((rows, 2)) ** 2).astype(np.int64)
    labels = np.where(random.random(nodes) < unlabelled, -1, random.integers(classes, size=nodes))
    labels[:2] = 0, 1
    weights = np.where(random.random(rows) < 0.1, 0, random.random(rows) * 3)
    return edges, labels, weights


def edge_table(edges, weights):
    import pyarrow as pa

    return pa.table({"src": edges[:, 0], "dst": edges[:, 1], "w": weights})


def cora():
    graph = graphaudit.load("cora")
    return np.column_stack(graph.edges.arcs()[:2]), graph.labels.astype(np.int64)


def write_rows(path, rows, header=None):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows] if header else rows)
    return path


def write_folder(folder, edges, labels, **columns):
    Path(folder).mkdir(exist_ok=True)
    write_rows(Path(folder, "edges.csv"), np.asarray(edges).tolist(), ["src", "dst"])
    rows = zip(range(len(labels)), labels, *columns.values(), strict=True)
    write_rows(Path(folder, "labels.csv"), rows, ["id", "label", *columns])
    return str(folder)


def reference(name):
    """Return the rows of a table of reference values."""
    with (ROOT / "tests" / "reference" / f"computed-{name}.csv").open() as file:
        return list(csv.DictReader(file))


def flattened(value, path=""):
    """Return nested results as one flat dict, which pytest.approx can compare."""
    if isinstance(value, dict | list | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in flattened(item, f"{path}/{key}").items()}
    return {path: value}


def with_labels(graph, labels):
    """Return the graph with another class for each node."""
    return graph.with_target(structs.replace(graph.target, labels=labels))
