"""Published layouts give the graph, features, splits and task that their makers' loaders give."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import graphaudit
from graphaudit.build.features import read_features
from graphaudit.build.load import load
from graphaudit.build.splits import read_splits
from graphaudit.errors import InputError, UsageError
from graphaudit.infer.cards import infer
from graphaudit.infer.features import inspect_features
from graphaudit.model.side_tables import UninspectedFeatures
from graphaudit.options import ReadOptions
from graphaudit.sources.cards import card_text
from graphaudit.sources.locating import locate
from graphaudit.sources.resolving import resolve

# Two triangles and a bridge: 6 of the 7 edges lie within a class, so h_adj = (6/7 - 1/2) / (1/2).
PAIRS = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3), (2, 3)]
LABELS = [0, 0, 0, 1, 1, 1]
H_ADJ = pytest.approx(5 / 7)
FEATURES = np.array([[node + 1, 7 - node] for node in range(6)], float)
SHUFFLED = [4, 0, 5, 2, 1, 3]
SPLIT = {"train": {0, 3}, "validation": {1, 4}, "test": {2, 5}}


def write(files, folder="data"):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def lines(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def describe(source="data", **options):
    """Return the Card for a job that uses the splits."""
    resolved = resolve(source, {}, ReadOptions.parse(options))
    return infer(locate(resolved), resolved.all_options)


def assert_contents(*, first_id=0, split=None, **options):
    """Check h_adj, each node's features and the split, directly and through a written card."""
    Path("card.yaml").write_text(card_text(describe(**options).origin, Path()))
    for source, given in (("data", options), ("card.yaml", {})):
        assert graphaudit.stats(source, **given).measures["h_adj"] == H_ADJ
        nodes = load(describe(source, **given)).nodes
        features = nodes.features
        if isinstance(features, UninspectedFeatures):
            features = inspect_features(features, nodes)

        def node_numbers(ids, nodes=nodes):
            ids = nodes.table.read(nodes.id) if ids is None else ids
            return np.array([int(node) - first_id for node in ids.tolist()])

        rows = read_features(features)
        assert (sparse.csr_array(rows.matrix).toarray() == FEATURES[node_numbers(rows.ids)]).all()
        if split is not None:
            (stored,) = read_splits(nodes)
            numbers = node_numbers(stored.ids)
            assert {
                part: set(numbers[mask[0]]) for part, mask in vars(stored.masks).items()
            } == split


FROM_ONE = lines(np.array(PAIRS) + 1)


@pytest.mark.parametrize(
    "labels",
    [lines([label] for label in LABELS), lines((node + 1, LABELS[node]) for node in SHUFFLED)],
)
def test_network_repository(labels):
    write({"g.edges": FROM_ONE, "g.node_labels": labels, "g.node_attrs": lines(FEATURES)})
    assert_contents(first_id=1)


def test_network_repository_refuses_graph_labels_alone():
    write({"g.edges": FROM_ONE, "g.graph_labels": "1\n", "g.graph_idx": "1\n" * 6})
    with pytest.raises(InputError, match="graph classification"):
        graphaudit.stats("data")


def test_tudataset_with_two_label_columns_and_integer_attributes():
    labels = lines((label, node % 2) for node, label in enumerate(LABELS))
    attributes = lines(FEATURES.astype(int))  # the first column looks like ids
    write({"G_A.txt": FROM_ONE, "G_node_labels.txt": labels, "G_node_attributes.txt": attributes})
    assert_contents(first_id=1)
    assert graphaudit.stats("data", label_col=2).measures["h_edge"] == pytest.approx(2 / 7)


def test_graphsage_follows_the_id_map_and_skips_unannotated_nodes():
    nodes = [{"id": node, "val": node % 3 == 1, "test": node % 3 == 2} for node in range(6)]
    nodes[3] = {"id": 3}
    links = [{"source": source, "target": target} for source, target in PAIRS]
    write(
        {
            "g-G.json": {"nodes": nodes, "links": links},
            "g-class_map.json": dict(enumerate(LABELS)),
            "g-id_map.json": {node: row for row, node in enumerate(SHUFFLED)},
        }
    )
    np.save("data/g-feats.npy", FEATURES[SHUFFLED])
    assert_contents(split=SPLIT | {"train": {0}})
    assert describe().origin.passed_over == ()


def test_graphsaint_goes_by_node_id_whatever_the_order_of_the_class_map():
    roles = {"tr": [0, 3], "va": [1, 4], "te": [2, 5]}
    write({"class_map.json": {node: LABELS[node] for node in SHUFFLED}, "role.json": roles})
    adjacency = sparse.csr_array((np.ones(7), tuple(np.transpose(PAIRS))), shape=(6, 6))
    sparse.save_npz("data/adj_full.npz", adjacency + adjacency.T)
    sparse.save_npz("data/adj_train.npz", adjacency[:, ::-1])
    np.save("data/feats.npy", FEATURES)
    assert_contents(split=SPLIT)


@pytest.mark.parametrize("mark", ["", "#"])
def test_pubmed_diabetes(mark):
    nodes = [
        (node, f"label={LABELS[node]}", f"w-b={7 - node}", f"w-a={node + 1}", "summary=w-a,w-b")
        for node in SHUFFLED
    ]
    header = "NODE\tpaper\ncat=0,1:label\tnumeric:w-a:0.0\tnumeric:w-b:0.0\tstring:summary\n"
    edges = [(9, f"paper:{source}", "|", f"paper:{target}") for source, target in PAIRS]
    write(
        {
            "README": "About the data.",
            "data/P.NODE.paper.tab": header + lines(nodes, "\t"),
            "data/P.DIRECTED.cites.tab": f"{mark}DIRECTED\tcites\n{mark}NO_FEATURES\n"
            + lines(edges, "\t"),
        }
    )
    assert_contents()
    assert describe().origin.directed is True


def write_gli(task_type="NodeClassification", *, is_heterogeneous=False, features=None):
    def array(key, **more):
        return {"file": "g.npz", "key": key, **more}

    nodes = {"Words": array("x", format="SparseTensor"), "Topic": array("y")}
    edges, prefix, first_id = {"_Edge": array("edge")}, "Node/", 2 * is_heterogeneous
    if is_heterogeneous:
        nodes = {"Author": {"_ID": array("authors")}, "Paper": {"_ID": array("papers"), **nodes}}
        edges, prefix = {"cites": edges, "writes": {"_Edge": array("writes")}}, "Node/Paper/"
    task = {"type": task_type, "feature": [prefix + "Words"], "target": prefix + "Topic"}
    task |= {f"{part}_set": array(f"{part}_FOLD") for part in ("train", "val", "test")}
    data = {"Node": nodes, "Edge": edges, "Graph": {}}
    write({"metadata.json": {"data": data}, "task_1.json": task})
    np.savez(
        "data/g.npz",
        x=sparse.csr_matrix(FEATURES) if features is None else features,
        y=LABELS,
        edge=np.add(PAIRS, first_id),
        authors=[0, 1],
        papers=np.arange(2, 8),
        writes=[(0, 2), (0, 3), (1, 6), (1, 7)],
        train_0=np.add([0, 3], first_id),
        val_0=np.add([1, 4], first_id),
        test_0=np.add([2, 5], first_id),
    )


def test_gli():
    write_gli()
    assert_contents(split=SPLIT)


def test_heterogeneous_gli():
    write_gli(is_heterogeneous=True)
    assert_contents(first_id=2, split=SPLIT, relation="cites")
    assert graphaudit.stats("data", relation="writes").measures["h_edge"] == 1


@pytest.mark.parametrize("task", ["LinkPrediction", "GraphRegression", "KGEntityPrediction"])
def test_gli_refuses_other_tasks_by_name(task):
    write_gli(task)
    with pytest.raises(InputError, match=task):
        graphaudit.stats("data")
    assert graphaudit.stats("data", label_col="Topic").measures["h_adj"] == H_ADJ


def test_gli_regression():
    write_gli("NodeRegression")
    assert graphaudit.stats("data").to_dict()["classes"] == 0


def test_gli_runs_no_pickled_code():
    class WritesFile:
        def __reduce__(self):
            return open, ("written", "w")

    write_gli(features=WritesFile())
    with pytest.raises(InputError, match="could run code"):
        read_features(describe().features)
    assert not Path("written").exists()


HGB_INFO = {
    "json": {
        "node.dat": {"node type": {"0": "paper", "1": "author"}},
        "link.dat": {
            "link type": {n: {"meaning": m} for n, m in enumerate(["cites", "a-p", "p-a"])}
        },
        "label.dat": {"node type": {"0": {"0": "maths", "1": "law"}}},
    },
    "tables": (
        "node.dat\n\nTYPE\tMEANING\n0\t\tPAPER\n1\t\tAUTHOR\n\nLINK\tSTART\tEND\tMEANING\n"
        "0\t\t0\t\t0\tcites\n1\t\t1\t\t0\tA-P\n2\t\t0\t\t1\tP-A\n\n"
        "TYPE\tCLASS\tMEANING\n0\t\t0\t\tmaths\n0\t\t1\t\tlaw\n"
    ),
}


def write_hgb(labels=LABELS):
    nodes = [(node, '"a b', 0, f"{node + 1},{7 - node}") for node in range(6)]
    authors = [(6, 0), (6, 1), (7, 4), (7, 5)]
    links = [(*pair, 0, 1.0) for pair in PAIRS] + [(*pair, 1, 1.0) for pair in authors]
    links += [(paper, author, 2, 1.0) for author, paper in authors]
    rows = [(node, "", 0, labels[node]) for node in SHUFFLED]
    write(
        {
            "node.dat": lines([*nodes, (6, "x", 1), (7, "y", 1)], "\t"),
            "link.dat": lines(links, "\t"),
            "label.dat": lines(rows[:4], "\t"),
            "label.dat.test": lines(rows[4:], "\t"),
        }
    )


@pytest.mark.parametrize("form", HGB_INFO)
def test_hgb(form):
    write_hgb()
    write({"info.dat": HGB_INFO[form]})
    split = {"train": {4, 0, 5, 2}, "validation": set(), "test": {1, 3}}
    assert_contents(split=split, relation="cites")
    card = describe()
    assert (list(card.edges), card.nodes.class_names) == (["cites", "p-a"], ("maths", "law"))
    assert graphaudit.stats("data", relation="a-p").measures["h_edge"] == 1


@pytest.mark.parametrize("name", ["label.dat", "label.dat.test"])
def test_hgb_refuses_an_empty_label_file(cli, name):
    write_hgb()
    write({name: ""})
    assert cli("stats", "data", "--relation", "0").refused(f"{name} is empty")


def test_hgb_prefers_the_full_test_labels():
    write_hgb()
    Path("data/label.dat.test").rename("data/label.dat.test_full")
    write({"label.dat.test": "1\t\t0\t1\n"})
    assert graphaudit.stats("data", relation="0").measures["h_adj"] == H_ADJ


def test_hgb_without_names_has_numbered_relations_and_may_be_multi_label():
    write_hgb(["0,1", "0", "0", "1", "1", "1,2"])
    card = describe()
    assert list(card.edges) == ["0", "2"]
    assert card.nodes.is_multilabel


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
@pytest.mark.parametrize("header", [[], [["node", "labels"]]])
def test_a_node_followed_by_its_labels(delimiter, header):
    sets = [[1, 2, 3], [1], [1, 2], [3, 4], [4], [4, 2]]
    rows = [*header, *([node, *labels] for node, labels in enumerate(sets))]
    write({"g.edgelist": lines(PAIRS, " "), "g_labels.txt": lines(rows, delimiter)})
    expected = graphaudit.stats(PAIRS, dict(enumerate(sets)), label_type="multi").measures
    result = graphaudit.stats("data", label_type="multi").measures
    assert result["h_adj"] == pytest.approx(expected["h_adj"])


@pytest.mark.parametrize("folder", ["data", "data/prices"])
def test_graphland_declares_the_task_and_the_direction(folder):
    files = {
        "info.yaml": "task: regression\ngraph_is_directed: false\ntarget_name: price\n",
        "edgelist.csv": "source,target\n" + lines(PAIRS),
        "targets.csv": "node_id,price,age\n" + lines((n, LABELS[n], n % 2) for n in range(6)),
    }
    write(files, folder)
    for engine in ("memory", "duckdb"):
        result = graphaudit.stats("data", engine=engine)
        assert (result.to_dict()["classes"], result.origin.directed) == (0, False)
    assert describe(label_col="age").options.label_type is None
    assert describe(directed=True).origin.directed is True


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "sizes", "h_adj"),
    [
        ("netrepo-pubmed", {}, (19717, 44324, 3), 0.686021),
        ("gli-cora", {"label_col": "node_class"}, (2708, 5278, 7), 0.771085),
        ("bionev-ppi", {"label_type": "multi"}, (3890, 37845, 50), 0.059473),
    ],
)
def test_real_copies(shared, name, options, sizes, h_adj):
    result = graphaudit.stats(shared / "schemas" / name, **options)
    assert (result["nodes"], result["edges"], result["classes"]) == sizes
    assert result.measures["h_adj"] == pytest.approx(h_adj, abs=1e-6)


@pytest.mark.parametrize(
    ("edges", "labels"),
    [("G_A.txt", "G_node_labels.txt"), ("g.edges", "g.node_labels"), ("out.g", "g.content")],
)
def test_a_konect_header_holds_in_other_layouts(edges, labels):
    events = [(*pair, 1) for pair in np.add(PAIRS, 1)] + [(1, 6, 1), (1, 6, -1)]
    rows = [(n + 1, 0, 1, y) if labels == "g.content" else (y,) for n, y in enumerate(LABELS)]
    write({edges: "% sym dynamic\n" + lines(events, " "), labels: lines(rows, "\t")})
    assert graphaudit.stats("data").measures["h_adj"] == H_ADJ
    assert graphaudit.stats(f"data/{edges}", f"data/{labels}").measures["h_adj"] == H_ADJ


def test_tudataset_names_with_a_repeated_id():
    rows = [*enumerate(LABELS, 1), (6, 1)]
    write({"G_A.txt": FROM_ONE, "G_node_labels.txt": lines(rows)})
    assert graphaudit.stats("data").measures["h_adj"] == H_ADJ


def test_ordinary_tables_named_like_pubmed_diabetes():
    edges, labels = "g.directed.edges.tab", "g.node.labels.tab"
    rows = [("node", "label"), *enumerate(LABELS)]
    write({edges: lines(PAIRS, "\t"), labels: lines(rows, "\t")})
    assert graphaudit.stats(f"data/{edges}", f"data/{labels}").measures["h_adj"] == H_ADJ


def test_hgb_takes_the_number_of_a_named_relation():
    write_hgb()
    write({"info.dat": HGB_INFO["tables"].replace("\n", "\r")})
    result = graphaudit.stats("data", relation="0")
    assert (result.origin.relation, result.measures["h_adj"]) == ("cites", H_ADJ)
    Path("card.yaml").write_text(card_text(describe(relation="0").origin, Path()))
    assert graphaudit.stats("card.yaml").measures["h_adj"] == H_ADJ
    assert graphaudit.stats("data", relation="1").measures["h_edge"] == 1


def test_multi_label_hgb_hints_at_other_labels_and_takes_them():
    write_hgb(["0,1", "0", "0", "1", "1", "1,2"])
    with pytest.raises(UsageError, match="give other --labels"):
        graphaudit.relations("data")
    write({"y.csv": lines([("id", "label"), *enumerate(LABELS)])}, ".")
    assert graphaudit.relations("data", "y.csv") is not None
    assert graphaudit.stats("data", "y.csv", relation="0").measures["h_adj"] == H_ADJ


def test_hgb_refuses_empty_links():
    write_hgb()
    write({"link.dat": ""})
    with pytest.raises(InputError, match=r"link\.dat is empty"):
        graphaudit.stats("data")


@pytest.mark.parametrize(
    ("cells", "sets"),
    [
        ([[1, 2], [1, 3], [2, 3], [4, 5], [3, 4], [4, 5]],) * 2,
        ([[1 - y, y] for y in LABELS], [[y] for y in LABELS]),  # indicator columns
    ],
)
def test_label_lines_of_equal_length(cells, sets):
    rows = ([node, *labels] for node, labels in enumerate(cells))
    write({"g.edgelist": lines(PAIRS, " "), "g_labels.txt": lines(rows, " ")})
    expected = graphaudit.stats(PAIRS, dict(enumerate(sets)), label_type="multi").measures
    result = graphaudit.stats("data", label_type="multi").measures
    assert result["h_adj"] == pytest.approx(expected["h_adj"])


def test_column_names_below_a_konect_comment_decide_the_endpoints():
    rows = [("weight", "source", "target"), *((1, *pair) for pair in np.add(PAIRS, 1))]
    labels = [("id", "label"), *enumerate(LABELS, 1)]
    write({"edges.txt": "% sym unweighted\n" + lines(rows, " "), "labels.csv": lines(labels)})
    assert graphaudit.stats("data").measures["h_adj"] == H_ADJ


def test_a_label_table_comes_before_network_repositorys_labels():
    rows = [("id", "label"), *enumerate(LABELS, 1)]
    write({"g.edges": FROM_ONE, "g.types": "0\n1\n" * 3, "labels.csv": lines(rows)})
    assert graphaudit.stats("data").measures["h_adj"] == H_ADJ
