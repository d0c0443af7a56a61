"""Misleading files are read correctly, or rejected with the cause."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import InputError

RANDOM = np.random.default_rng(0)
NODES = 60
EDGES, OTHER = RANDOM.integers(NODES, size=(2, 200, 2)).tolist()
CLASSES = RANDOM.integers(3, size=NODES).tolist()
ROWS = list(enumerate(CLASSES))
BY_ROW = [[label] for label in CLASSES]


def text(rows, header=""):
    return header + "".join(",".join(map(str, row)) + "\n" for row in rows)


def stats_of(files):
    Path("g").mkdir()
    for name, content in files.items():
        Path("g", name).write_text(content)
    return graphaudit.stats("g")


def is_correct(result, endpoints=EDGES):
    return result.measures == pytest.approx(graphaudit.stats(endpoints, dict(ROWS)).measures)


PLAIN = {"edges.csv": text(EDGES), "labels.csv": text(ROWS)}
SPLIT_UP = {"p1.csv": text(EDGES[:90]), "p2.csv": text(EDGES[90:]), "people.csv": text(ROWS)}


@pytest.mark.parametrize(
    "files",
    [
        PLAIN | {"train.txt": "", "old.zip": "junk", "cache.db": "", "edges_2.csv": text(OTHER)},
        {"x.csv": text(EDGES), "meta.txt": text(ROWS), "five.json": "5"},
        {"data1.txt": text(EDGES), "data2.txt": text(ROWS)},
        PLAIN | {"labels.csv": text(ROWS, "60,3\n")},
        PLAIN
        | {
            "edges.csv": text(
                [(index, *endpoints) for index, endpoints in enumerate(EDGES)], "id,a,b\n"
            )
        },
        PLAIN | {"edges.csv": text((*endpoints, index) for index, endpoints in enumerate(EDGES))},
        SPLIT_UP | {"prices.csv": "item,price\ntea,0.5\n"},
    ],
)
def test_files_are_read_correctly_and_the_card_agrees(files):
    result = stats_of(files)
    result.save_card("saved.yaml")
    assert is_correct(result) and is_correct(graphaudit.stats("saved.yaml"))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"net.txt": text(EDGES) + "5", "walks.txt": text(OTHER), "d.txt": text(ROWS)}, "line 201"),
        (
            {"a.txt": text(EDGES), "neg_edges.txt": text(OTHER), "d.txt": text(ROWS)},
            "several files",
        ),
        ({"edges.csv": text(EDGES), "nodes.csv": text(zip(range(NODES)))}, "looks like names"),
        ({"edges.csv": text(EDGES), "scores.txt": "1\n2\n" * 75}, "no labels"),
        ({"D_A.txt": text(EDGES), "D_edge_labels.txt": "1\n2\n" * 100}, "no labels"),
        (PLAIN | {"labels.csv": "1\n2\n" * 100}, "for each of the 200 edges"),
        (PLAIN | {"labels.csv": text(BY_ROW, "60\n")}, "number of its other rows"),
        (
            {
                "edges.csv": text([*EDGES, ("Total", 200)]),
                "labels.csv": text([*ROWS, ("Total", 60)]),
            },
            "Total|totals",
        ),
        (PLAIN | {"labels.csv": text([*ROWS[2:], (0, "."), (1, ".")])}, "missing label"),
        (
            PLAIN
            | {
                "labels.csv": text([(0, -100), *((index, index % 40) for index in range(1, NODES))])
            },
            "-100",
        ),
        ({"out.csv": "1,2\n2,3\n", "labels.csv": "0\n0\n1\n1\n0\n"}, "node 0 or node 1"),
    ],
)
def test_misleading_files_are_rejected(files, cause):
    with pytest.raises(InputError, match=cause):
        stats_of(files)


@pytest.mark.parametrize(
    "rows",
    [
        [(index, index // 2, [3, 5, 7, 1][index % 4]) for index in range(1, NODES)],  # a tree
        [
            (index % NODES, 100 + index % 7, 1 + index % 10) for index in range(200)
        ],  # items have no labels
    ],
)
def test_a_weight_is_not_an_endpoint(rows):
    result = stats_of(PLAIN | {"edges.csv": text(rows)})
    assert (result.origin.options["source_col"], result.origin.options["target_col"]) == ("1", "2")


def test_the_ids_of_two_tables_are_kept_apart():
    seen, users, films = (
        text(EDGES, "user_id,film_id\n"),
        text(ROWS, "user_id,label\n"),
        text(ROWS, "film_id,genre\n"),
    )
    result = stats_of({"seen.csv": seen, "users.csv": users, "films.csv": films})
    assert result.measures == graphaudit.stats(EDGES, CLASSES, via="film").measures


def test_an_endpoint_that_the_rows_are_sorted_by_is_not_overlooked():
    rng, rows = np.random.default_rng(1), np.arange(300_000)
    columns = {"payer": rows // 300, "payee": rng.permutation(rows) % 1000, "amount": rows % 900}
    pd.DataFrame(columns).to_csv("e.csv", index=False)
    with pytest.raises(InputError, match="could be an edge's endpoints"):
        graphaudit.stats("e.csv", {node: node % 2 for node in range(1000)})


def test_sorted_links_by_id_are_not_taken_for_positions():
    nodes = [{"id": node, "label": node // 2} for node in (2, 0, 3, 1)]
    links = [{"source": node, "target": node + 1} for node in range(3)]
    graph = {"multigraph": False, "nodes": nodes, "links": links}
    Path("g.json").write_text(json.dumps(graph))
    with pytest.raises(InputError, match="links_by"):
        graphaudit.stats("g.json")
    Path("g.json").write_text(json.dumps(graph | {"links_by": "id"}))
    assert graphaudit.stats("g.json").h_edge == 2 / 3


def test_the_id_column_name_selects_pajek_names_or_numbers():
    Path("g.net").write_text('*Vertices 4\n1 "3"\n2 "1"\n3 "4"\n4 "2"\n*Edges\n1 2\n2 3\n3 4\n')
    for column_name, h_edge in (("number", 2 / 3), ("name", 0)):
        Path("l.csv").write_text(f"{column_name},label\n1,a\n2,a\n3,b\n4,b\n")
        assert graphaudit.stats("g.net", "l.csv").h_edge == h_edge
    with pytest.raises(InputError, match="name or the number"):
        graphaudit.stats("g.net", ["a", "a", "b", "b"])


def test_numbers_that_may_be_ids_or_not_are_ambiguous():
    path = [(0, 1), (1, 2), (2, 3)]
    with pytest.raises(InputError, match="node ids or rows"):
        graphaudit.load(path, {3: 0, 2: 0, 1: 1, 0: 1}, splits={"train": [0], "test": [1]})
    ranked = pd.DataFrame({"rank": [2, 0, 3, 1], "size": [0.1, 0.2, 0.3, 0.4]})
    with pytest.raises(InputError, match="may hold node ids"):
        graphaudit.load(path, [0, 0, 1, 1], features=ranked).features()


def test_with_few_labelled_nodes_an_index_or_count_is_not_taken_for_ids():
    edges = list(nx.barabasi_albert_graph(200, 2, seed=1).edges)
    labels = pd.DataFrame({"user_id": range(0, 200, 4), "label": [0, 1] * 25})
    truth = graphaudit.stats(edges, dict(labels.to_numpy().tolist()))
    assert graphaudit.stats(edges, labels).measures == truth.measures
    calls = pd.DataFrame(edges, columns=["caller", "callee"]).assign(minutes=np.arange(396) % 200)
    with pytest.raises(InputError, match="could be an edge's endpoints"):
        graphaudit.stats(calls, labels)


def test_a_file_of_splits_stops_only_what_uses_it():
    assert is_correct(stats_of(PLAIN | {"splits.csv": "id,fold\n0,1\n"}))
    with pytest.raises(InputError, match="holds no splits"):
        graphaudit.check("g")
