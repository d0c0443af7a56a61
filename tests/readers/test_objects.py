import subprocess
import sys

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.forms import frames, matrix, network
from support.graphs import PATH, PATH_LABELS, cora, has_path_measures

import graphaudit
from graphaudit.errors import GraphAuditError


def pyg_data(edges, labels):
    data, torch = pytest.importorskip("torch_geometric.data"), pytest.importorskip("torch")
    return data.Data(edge_index=torch.tensor(edges.T), y=torch.tensor(labels))


OBJECTS = {
    "rows": lambda e, y: (e, y),
    "columns": lambda e, y: (e.T.astype(np.uint16), y[:, None].astype(np.float32)),
    "lists": lambda e, y: (e.tolist(), y.tolist()),
    "two arrays": lambda e, y: (tuple(e.T), dict(enumerate(y))),
    "text": lambda e, y: (e.astype(str), y.astype(str)),
    "sparse": lambda e, y: (matrix(e, y), y),
    "dense": lambda e, y: (matrix(e, y).toarray(), y),
    "pandas": frames,
    "series": lambda e, y: (pd.DataFrame(e), pd.Series(y, dtype="category")[::-1]),
    "indexed": lambda e, y: (pd.DataFrame(e + 5), pd.DataFrame({"team": y}, np.arange(len(y)) + 5)),
    "polars": lambda e, y: tuple(map(pl.from_pandas, frames(e, y))),
    "lazy": lambda e, y: tuple(pl.from_pandas(frame).lazy() for frame in frames(e, y)),
    "edge view": lambda e, y: (nx.DiGraph(e.tolist()).edges, y),
    "igraph names": lambda e, y: (
        igraph.Graph.TupleList(e.tolist(), directed=True),
        dict(enumerate(y)),
    ),
    "polars series": lambda e, y: (e, pl.Series(y)),
    "arrow": lambda e, y: tuple(map(pa.table, frames(e, y))),
    "networkx": lambda e, y: (network(e, y), "topic"),
    "igraph": lambda e, y: (igraph.Graph(edges=e, directed=True, vertex_attrs={"club": y}),),
    "pyg": lambda e, y: (pyg_data(e, y),),
    "tensors": lambda e, y: ((data := pyg_data(e, y)).edge_index, data.y),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_cora_as_each_kind_of_object(name):
    assert graphaudit.stats(*OBJECTS[name](*cora())).figures == pytest.approx(
        graphaudit.stats("cora").figures
    )


def test_the_callers_arrays_are_left_as_they_were():
    edges, labels = cora()
    edges.flags.writeable = labels.flags.writeable = False
    assert graphaudit.stats(edges, labels, full=True).edges == 5278


def test_two_by_two_is_rows_except_as_an_edge_index():
    assert graphaudit.stats(np.array([[0, 1], [2, 3]]), PATH_LABELS).h_edge == 1
    assert (
        graphaudit.stats({"edge_index": np.array([[0, 1], [2, 3]]), "y": PATH_LABELS}).h_edge == 0
    )


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series([0, 0, 1, 1, None], dtype="Int64"),
        pd.Series(["a", "a", "b", "b", np.nan]),
        np.ma.array([0, 0, 1, 1, 0], mask=[0, 0, 0, 0, 1]),
        pa.array([[0], [0], [1], [1], []]),
        [0, 0, 1, 1, float("nan")],
    ],
)
def test_missing_values_of_each_library(labels):
    result = graphaudit.stats([*PATH, (3, 4)], labels)
    assert has_path_measures(result) and result.unlabelled_nodes == 1


def test_networkx_nodes_of_any_type_and_a_missing_attribute():
    graph = nx.path_graph([1, "1", (0, 1), 2.5, "unlabelled"])
    nx.set_node_attributes(graph, dict(zip(graph, "AABB", strict=False)), "team")
    assert has_path_measures(graphaudit.stats(graph))


@pytest.mark.parametrize("step", [1, -1])
def test_a_key_that_the_first_record_lacks_is_a_column(step):
    rows = [
        {"id": node, "town": "xy"[node % 2], "label": label} for node, label in enumerate("AABB")
    ]
    result = graphaudit.stats([*PATH, (3, 4)], [*rows, {"id": 4, "town": "x"}][::step])
    assert has_path_measures(result) and result.unlabelled_nodes == 1


def test_rows_that_the_first_column_lacks_are_not_dropped():
    town, label = {0: "x", 1: "y"}, dict(enumerate("AABB"))
    assert has_path_measures(graphaudit.stats(PATH, {"label": label, "town": town}))
    with pytest.raises(GraphAuditError, match="'label' has keys that 'town' lacks"):
        graphaudit.stats(PATH, {"town": town, "label": label})


def test_networkx_weights():
    graph = nx.karate_club_graph()
    groups = [
        {n for n, club in graph.nodes(data="club") if club == name}
        for name in ("Mr. Hi", "Officer")
    ]
    assert graphaudit.stats(graph, weight_col="weight").modularity == pytest.approx(
        nx.community.modularity(graph, groups)
    )


def test_a_pyg_dataset_brings_features_and_splits():
    graph = graphaudit.load(pytest.importorskip("torch_geometric.datasets").KarateClub())
    assert (graph.nodes, len(graph.edges), graph.features().shape, graph.splits.train.sum()) == (
        34,
        78,
        (34, 34),
        4,
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((object(),), "not a graph"),
        ((np.zeros((5, 3)), [0]), "shape"),
        ((PATH,), "no labels"),
        (([[0, 1, 1], [1, 2, 1], [2, 3, 1]], PATH_LABELS), "three weighted edges"),
        ((PATH, pd.DataFrame({"age": [3, 1, 0, 2], "label": PATH_LABELS})), "--id-col"),
        (([(0, 1.5)], [0, 1]), "whole number"),
        ((PATH, [0, 1]), "only for nodes 0 to 1"),
    ],
)
def test_objects_that_are_not_graphs(arguments, words):
    with pytest.raises(GraphAuditError, match=words):
        graphaudit.stats(*arguments)


def test_torch_is_not_imported_for_other_objects():
    code = "import sys, graphaudit; graphaudit.stats([(0, 1)], [0, 1]); "
    code += "print({'torch', 'pandas', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_sqlite_values_are_converted_without_pandas():
    columns = [[None, 1, 2], [1.5, None, 2], ["é", None, "a"], [2**70, None], [None], []]
    code = "import sys; from graphaudit.kernels.arrow_types import from_mixed_values as convert; "
    code += f"print(ascii([convert(c).to_pylist() for c in {columns!a}]), 'pandas' in sys.modules)"
    expected = [[None, 1, 2], [1.5, None, 2.0], ["é", None, "a"], [str(2**70), None], [None], []]
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == f"{expected!a} False\n"
