"""Edge lists whose ids are tuples, as networkx writes them."""

import csv
from pathlib import Path

import networkx as nx
import pytest

import graphaudit

GRID = nx.grid_2d_graph(4, 5)
GRAPHS = {
    "grid": GRID,
    "nested": nx.line_graph(GRID),
    "words": nx.relabel_nodes(GRID, {node: (f"it's {node[0]}", -node[1]) for node in GRID}),
}


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("data", [False, True, ["weight"]])
@pytest.mark.parametrize("name", GRAPHS)
def test_tuples_are_whole_ids(name, data, delimiter):
    graph = GRAPHS[name].copy()
    labels = {node: "ab"[position // 7 % 2] for position, node in enumerate(graph)}
    weights = {edge: 1.5 + position for position, edge in enumerate(graph.edges)}
    nx.set_edge_attributes(graph, weights, "weight")
    nx.write_edgelist(graph, "edges.txt", delimiter=delimiter, data=data)
    with Path("quoted.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("id", "label"), *labels.items()])
    Path("bare.txt").write_text("".join(f"{n}{delimiter}{c}\n" for n, c in labels.items()))
    same = [edge for edge in graph.edges if labels[edge[0]] == labels[edge[1]]]
    for label_file in ("quoted.csv", "bare.txt"):
        stats = graphaudit.stats("edges.txt", label_file)
        assert (stats.nodes, stats.h_edge) == (len(graph), pytest.approx(len(same) / len(weights)))
    if data:
        column = "weight" if data is True else "3"
        weighted = graphaudit.stats("edges.txt", "quoted.csv", weight_col=column)
        assert weighted.h_edge == pytest.approx(sum(map(weights.get, same)) / sum(weights.values()))
