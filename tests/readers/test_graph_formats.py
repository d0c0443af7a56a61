"""One graph in each format, and the parts of formats that are easy to overlook."""

import json

import networkx as nx
import numpy as np
import pytest
from scipy import io, sparse

import graphaudit
from graphaudit.errors import InputError
from graphaudit.options import ReadOptions
from graphaudit.pipeline import read_dataset
from graphaudit.readers.files import local_file
from graphaudit.readers.formats import json_graphs, matrix_text
from graphaudit.readers.formats.detection import UNSUPPORTED_FORMATS, load_content
from graphaudit.readers.formats.text import read_head, text_table
from graphaudit.sources.source import Source


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return local_file(path)

    return write


def rows(table, *columns):
    values = (map(str, table.read(position).tolist()) for position in columns)
    return sorted(" ".join(row) for row in zip(*values, strict=True))


def view(edges, labels=None, **options):
    inputs = {"edges": edges} if labels is None else {"edges": edges, "labels": labels}
    return read_dataset(Source(name="graph", options=ReadOptions(**options), inputs=inputs)).view()


def links(loaded_view):
    return rows(loaded_view.edges.table, *loaded_view.edges.roles.values())


def classes(loaded_view):
    return rows(loaded_view.nodes.table, *loaded_view.nodes.roles.values())


VERTICES = '*Vertices 3\n1 "a a" 0.1 0.2\n2 b\n3 "c"\n'
NAMED = "id,label\na a,x\nb,x\nc,y\n"


@pytest.mark.parametrize(
    "body",
    [
        "*Arcs\n1 2\n1 3 2.5 c Blue\n*Edges\n",
        '*arcs :1 "likes"\n1 2\n*arcs :1\n1 3\n',
        "*Edgeslist\n1 2 3\n",
        "*Arcslist\n1 2 3\n2\n",
        "*Matrix\n0 1 1\n0 0 0\n0 0 0\n",
    ],
)
def test_pajek_labels_match_by_name_number_or_row(write, body):
    net = write("g.net", VERTICES + body)
    assert links(view(net, write("l.csv", NAMED))) == ["a a b", "a a c"]
    assert links(view(net, write("l.csv", "id,label\n1,x\n2,x\n3,y\n"))) == ["1 2", "1 3"]
    assert links(view(net, write("g.clu", "*Vertices 3\n1\n1\n2\n"))) == ["0 1", "0 2"]


def test_pajek_project_has_attributes(write):
    text = f"*Network n\n{VERTICES}*Edges\n1 2\n*Partition team.clu\n*Vertices 3\n1\n1\n2\n"
    text += "*Vector age\n*Vertices 3\n.5\n1\n2\n"
    assert classes(view(write("g.paj", text), label_col="team")) == ["a a 1", "b 1", "c 2"]


@pytest.mark.parametrize(
    ("text", "labels", "message"),
    [
        (VERTICES + "*Edges\n0 1\n", NAMED, "outside its vertices"),
        (VERTICES + "*Network b\n*Vertices 2\n", NAMED, "2 Pajek networks"),
        ('*Vertices 2\n1 "2"\n2 "1"\n*Edges\n1 2\n', "id,label\n1,x\n2,y\n", "name or the number"),
        (VERTICES + "*Edges\n1 2\n", "label\nx\ny\n", "2 labels for the 3"),
    ],
)
def test_invalid_pajek_files(write, text, labels, message):
    with pytest.raises(InputError, match=message):
        view(write("g.net", text), write("l.csv", labels))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.sif", "a pp b c\nd\n"),
        ("g.sif", "a\tbinds to\tb\tc\r\nd\r\n"),
        ("g.adjlist", "# made by hand\na b c\nd\n"),
        ("g.adjlist", "a: b, c\nd:\n"),
        ("g.adjlist", "a\tb c\nd\n"),
        ("g.adjlist", "a 2\nb {}\nc {'weight': 2}\nd 0\n"),
    ],
)
def test_neighbour_lists(write, name, text):
    network = load_content(write(name, text))
    assert rows(network.edges, 0, 1) == ["a b", "a c"]
    assert rows(network.nodes, 0) == list("abcd")


@pytest.mark.parametrize("gap", [" ", "\t", ","])
def test_edge_list_with_dicts(write, gap):
    dicts = ["{'k': 'a, b', 'weight': 2.5, 'p': (1, 2)}", "{}", "{'weight': np.float64(3.0)}"]
    text = "".join(
        f"{index}{gap}{index + 1}{gap}{attributes}\n" for index, attributes in enumerate(dicts)
    )
    edges, labels = write("g.edgelist", text), np.array([0, 0, 1, 1])
    assert links(view(edges, labels)) == ["0 1", "1 2", "2 3"]
    assert links(view(edges, labels, weight_col="weight")) == ["0 1 2.5", "1 2 1", "2 3 3.0"]


@pytest.mark.parametrize("note", ['"one\ntwo"', '"one\n"', '"a\n\n# b\n1,2,3\n"'])
def test_line_break_in_an_unused_cell(write, note):
    edges = write("e.csv", f"source,target,note\n0,1,{note}\n,,\n1,2,x\n")
    labels = write("l.csv", f"id,label,note\n0,x,{note}\n1,x,\n2,y,\n")
    loaded_view = view(edges, labels)
    assert (links(loaded_view), classes(loaded_view)) == (["0 1", "1 2"], ["0 x", "1 x", "2 y"])


def shuffled():
    graph = nx.Graph()
    graph.add_nodes_from([(2, {"team": "x"}), (0, {"team": "x"}), (1, {"team": "y"})])
    graph.add_edges_from([(2, 0), (0, 1)])
    return graph


@pytest.mark.parametrize(
    "content",
    [
        nx.node_link_data(shuffled(), edges="links"),
        nx.node_link_data(shuffled(), edges="edges"),
        nx.adjacency_data(shuffled()),
        nx.cytoscape_data(shuffled()),
    ],
)
def test_json_whose_ids_are_not_the_positions(write, content):
    loaded_view = view(write("g.json", content))
    assert (links(loaded_view), classes(loaded_view)) == (["0 1", "2 0"], ["0 x", "1 y", "2 x"])


def test_json_links_that_match_ids_and_positions_are_ambiguous(write):
    nodes = [{"id": index, "team": "x"} for index in (1, 2, 3)]
    content = {"nodes": nodes, "links": [{"source": 1, "target": 2}]}
    with pytest.raises(InputError, match="both the ids and the positions"):
        view(write("g.json", content))
    assert links(view(write("g.json", content | {"links_by": "id"}))) == ["1 2"]
    assert links(view(write("g.json", content | {"links_by": "position"}))) == ["2 3"]


def test_graphsage_splits_hold_for_labels_from_elsewhere():
    nodes = [{"id": 7 + index, "val": index == 1, "test": index == 2} for index in range(3)]
    network = json_graphs.as_graph("g", {"nodes": nodes, "links": [{"source": 0, "target": 1}]})
    graph = graphaudit.load(network, {"9": 0, "8": 1, "7": 1})
    assert graph.names(graph.splits.train[0].nonzero()[0]) == ["7"]


def test_graphml_defaults_nesting_and_direction(write):
    text = """<graphml><key id="t" attr.name="team"><default>x</default></key>
    <key id="w" for="edge" attr.name="weight" attr.type="int"><default>5</default></key>
    <graph edgedefault="undirected"><node id="a"><graph edgedefault="directed">
    <node id="b"><data key="t">y</data></node><node id="c"/><edge source="b" target="c"/>
    </graph></node><edge source="a" target="b"><data key="w">2</data></edge></graph></graphml>"""
    loaded_view = view(write("g.graphml", text), weight_col="weight")
    assert links(loaded_view) == ["a b 2", "b a 2", "b c 5"]
    assert classes(loaded_view) == ["a x", "b y", "c x"]
    with pytest.raises(InputError, match="holds 2 graphs"):
        view(write("g.graphml", text.replace("</graphml>", "<graph/></graphml>")))


def test_gexf_mixed_direction_and_labels_by_name(write):
    text = """<gexf xmlns="http://www.gexf.net/1.1draft"><graph><nodes><node id="0" label="a a"/>
    <node id="1" label="b"/><node id="2" label="c"/></nodes><edges><edge source="0" target="1"/>
    <edge source="1" target="2" type="directed"/></edges></graph></gexf>"""
    assert links(view(write("g.gexf", text), write("l.csv", NAMED))) == ["a a b", "b a a", "b c"]


def as_matrix(file):
    head = read_head(file, quotes=True)
    return matrix_text.as_network(text_table(file.name, [file], head, False))


@pytest.mark.parametrize("gap", [",", "\t", " ", ";"])
@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ('"",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n', "abc"),
        ("id,c,a,b\na,0,0,1\nb,2,1,0\nc,0,0,2\n", "abc"),
        ("a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n", "abc"),
        ("a,b,c\n0,1,0\n1,0,2\n0,2,0\n", "abc"),
        ("a,0,1,0\nb,1,0,2\nc,0,2,0\n", "abc"),
        ('"",0,1,2\n0,0,1,0\n1,1,0,2\n2,0,2,0\n', "012"),
        (",0,1,2\n0,0,1,0\n1,1,0,2\n2,0,2,0\n", "012"),
        ('"",V1,V2,V3\n1,0,1,0\n2,1,0,2\n3,0,2,0\n', "123"),
    ],
)
def test_matrix_tables(write, gap, text, ids):
    network = as_matrix(write("m.csv", text.replace(",", gap)))
    a, b, c = ids
    assert rows(network.edges, 0, 1) == [f"{a} {b}", f"{b} {a}", f"{b} {c}", f"{c} {b}"]
    assert network.edges.read(2).sum() == 6


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n1,0\n",
        "0,1,5\n1,2,5\n2,0,5\n",
        "source,target,weight\n0,1,1\n1,0,1\n1,1,0\n",
        "a,b,1\nb,c,1\nc,a,1\n",
        "1,0,0\n0,1,0\n0,1,0\n",
        "1,0,0\n0,1,0\n0,1,0\n0,0,1\n0,0,1\n",
    ],
)
def test_other_tables_are_not_read_as_matrices(write, text):
    assert as_matrix(write("m.csv", text)) is None


@pytest.mark.parametrize("suffix", UNSUPPORTED_FORMATS)
def test_unsupported_formats_are_named(write, suffix):
    file = write("g" + suffix, "0 1\n")
    for edges, labels in ((file, None), (write("e.txt", "0 1\n"), file)):
        with pytest.raises(InputError, match=UNSUPPORTED_FORMATS[suffix]):
            view(edges, labels)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["csr", "csc", "coo"])
@pytest.mark.parametrize("width", [3, 4])
@pytest.mark.parametrize("place", ["x.npz", "x.mat", None])
def test_sparse_features(tmp_path, kind, width, place):
    dense = np.triu(np.arange(1.0, 3 * width + 1).reshape(3, width))
    features = sparse.coo_array(dense).asformat(kind)
    if place == "x.npz":
        sparse.save_npz(tmp_path / place, features)
    elif place:
        io.savemat(tmp_path / place, {"features": features})
    features_source = tmp_path / place if place else features
    graph = graphaudit.load([(0, 1), (1, 2), (0, 2)], labels=[0, 0, 1], features=features_source)
    assert (sparse.csr_array(graph.features()).toarray() == dense).all()


def test_several_pyg_graphs_are_not_merged(tmp_path):
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    graph = pyg.Data(edge_index=torch.tensor([[0], [1]]), y=torch.tensor([0, 1]), num_nodes=2)
    pyg.InMemoryDataset.save([graph, graph], str(tmp_path / "two.pt"))
    pyg.InMemoryDataset.save([graph], str(tmp_path / "one.pt"))
    assert links(view(local_file(tmp_path / "one.pt"))) == ["0 1"]
    for several in (local_file(tmp_path / "two.pt"), [graph, graph]):
        with pytest.raises(InputError, match="holds 2 graphs"):
            view(several)
    batch = pyg.Batch.from_data_list([graph, graph])
    torch.save(batch.to_dict(), tmp_path / "batch.pt")
    assert links(view(batch)) == links(view(local_file(tmp_path / "batch.pt"))) == ["0 1", "2 3"]


def test_a_blank_gml_label_is_not_an_id(write):
    nodes = 'node [ id 0 label "a" team "x" ] node [ id 1 label "" team "y" ]'
    path = write("g.gml", f"graph [ {nodes} edge [ source 0 target 1 ] ]")
    assert classes(view(path, label_col="team")) == ["0 x", "1 y"]
