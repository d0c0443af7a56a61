import igraph
import networkx as nx
import numpy as np
import pytest
from sklearn import metrics
from support import literal
from support.graphs import PATH, PATH_LABELS, cora, edge_table, has_path_measures, random_graph

from graphaudit import stats


@pytest.mark.parametrize(
    "edges",
    [PATH, PATH + [edge[::-1] for edge in PATH], PATH + PATH[:2], [*PATH, (0, 0), (2, 2)]],
    ids=["once", "both ways", "repeats", "loops"],
)
def test_base_however_its_edges_are_stored(edges):
    result = stats(edges, PATH_LABELS)
    assert has_path_measures(result)
    merged = ("self_loops", "duplicate_rows", "reciprocal_pairs")
    assert sum(result[key] for key in merged) == len(edges) - 3 == result["rows"] - result.edges


@pytest.mark.parametrize(
    "labels",
    [
        [1, 1, 2, 2],
        [0, 0, 2, 2],
        list("AABB"),
        [True, True, False, False],
        np.array([[0], [0], [1], [1]]),
        np.eye(2)[PATH_LABELS],
    ],
)
def test_base_however_its_labels_are_written(labels):
    assert has_path_measures(stats(PATH, labels))


def test_unlabelled_nodes_and_their_edges_are_left_out():
    result = stats([*PATH, (3, 4), (4, 5)], [*PATH_LABELS, -1, -1])
    assert has_path_measures(result)
    assert (result.nodes, result.edges, result.unlabelled_nodes, result.measured_edges) == (
        6,
        5,
        2,
        3,
    )


def test_an_all_zero_one_hot_row_is_unlabelled():
    result = stats([*PATH, (3, 4)], np.eye(3)[[0, 0, 1, 1, 2], :2])
    assert has_path_measures(result) and result.unlabelled_nodes == 1


def test_an_isolated_node_is_skipped_unless_as_published():
    default, published = (
        stats(PATH, [*PATH_LABELS, 0], as_published=flag) for flag in (False, True)
    )
    assert (default.h_node, published.h_node) == pytest.approx((0.75, 0.6))
    assert "0.60" in default.footnotes[0]


def test_single_edges():
    one = stats([(0, 1)], [0, 1])
    assert (one.h_class, one.h_adj, one.li_edge) == (0, -1, 1)
    assert stats([(0, 1), (2, 3)], PATH_LABELS).h_class == 1


def test_the_published_li_node_can_exceed_one():
    star = stats([(0, 1), (0, 2), (0, 3)], [0, 1, 1, 1])
    assert (star.li_node, star.li_node_mi) == pytest.approx((1.2326, 1), abs=1e-4)


def test_one_class_leaves_measures_undefined_with_a_reason():
    result = stats(PATH, [7] * 4)
    assert result.h_edge == result.h_node == 1
    assert set(result.undefined) == {
        "h_class",
        "h_bal_adj",
        "h_adj",
        "h_unb",
        "li_edge",
        "li_node",
        "li_node_mi",
    }
    assert all(result[key] is None and "one class" in why for key, why in result.undefined.items())


@pytest.mark.parametrize(
    ("edges", "labels"), [([], [0, 1]), ([(0, 0)], [0, 1]), (PATH, [None] * 4), ([], [])]
)
@pytest.mark.parametrize("full", [False, True])
def test_no_measured_edge_leaves_everything_undefined(edges, labels, full):
    result = stats(edges, labels, full=full)
    assert set(result.measures.values()) == {None}
    assert "no edge" in result.render() and "NaN" not in result.render("json")


@pytest.mark.parametrize("classes", [3000, 100_000])
def test_many_classes_of_one_edge_each(classes):
    result = stats(np.arange(2 * classes).reshape(-1, 2), np.arange(2 * classes) // 2)
    assert (result.classes, result.li_edge, result.h_adj) == (classes, 1, 1)


def test_counts_stay_exact_past_two_to_the_24():
    side = 4100
    nodes = np.arange(side, dtype=np.int16)
    edges = np.stack([np.append(nodes.repeat(side), 0), np.append(np.tile(nodes + side, side), 1)])
    result = stats(edges, np.arange(2 * side) // side)
    assert result.edges == side**2 + 1 > 2**24
    assert result.h_edge == 1 / (side**2 + 1)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(24))
def test_against_the_definitions(seed, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr("graphaudit.model.summaries._DENSE_CELLS", 0)
    edges, labels, weights = random_graph(seed, nodes=50, classes=2 + seed % 9)
    for as_published in (False, True):
        for column, used in ((None, None), ("w", weights)):
            found = stats(
                edge_table(edges, weights), labels, weight_col=column, as_published=as_published
            )
            assert found.measures == pytest.approx(
                literal.measures(edges, labels, used, as_published), abs=1e-12
            )
            parts = (
                "edges",
                "self_loops",
                "duplicate_rows",
                "reciprocal_pairs",
                "zero_weight_rows",
            )
            assert sum(found[key] for key in parts) == len(edges)


@pytest.mark.parametrize("seed", range(5))
def test_identities_with_other_libraries(seed):
    edges, labels, _ = random_graph(seed, unlabelled=0)
    graph = nx.Graph(edges.tolist())
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    nx.set_node_attributes(graph, dict(enumerate(labels)), "y")
    near, far = labels[np.array(graph.to_directed().edges).T]
    result, groups = (
        stats(edges, labels),
        [{n for n in graph if labels[n] == c} for c in set(labels)],
    )
    assert result.h_adj == pytest.approx(metrics.cohen_kappa_score(near, far))
    assert result.h_adj == pytest.approx(metrics.matthews_corrcoef(near, far))
    assert result.h_adj == pytest.approx(nx.attribute_assortativity_coefficient(graph, "y"))
    assert result.modularity == pytest.approx(nx.community.modularity(graph, groups))
    assert result.h_bal == pytest.approx(metrics.balanced_accuracy_score(near, far))
    assert result.h_bal_adj == pytest.approx(
        metrics.balanced_accuracy_score(near, far, adjusted=True)
    )
    assert result.li_edge == pytest.approx(metrics.normalized_mutual_info_score(near, far))


def test_against_igraph_on_cora():
    edges, labels = cora()
    expected = (
        igraph.Graph(edges=edges).simplify().assortativity_nominal(labels.tolist(), directed=False)
    )
    assert stats("cora").h_adj == pytest.approx(expected)


def test_against_pyg_on_cora():
    utils, torch = pytest.importorskip("torch_geometric.utils"), pytest.importorskip("torch")
    edges, labels = map(torch.tensor, cora())
    for key, method in (("h_edge", "edge"), ("h_node", "node"), ("h_class", "edge_insensitive")):
        expected = utils.homophily(utils.to_undirected(edges.T), labels, method=method)
        assert stats("cora")[key] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_row_order_direction_and_names_do_not_matter(seed):
    edges, labels, _ = random_graph(seed)
    random = np.random.default_rng(seed)
    names = random.integers(-(2**62), 2**62, len(labels))
    mixed = names[random.permuted(random.permutation(edges), axis=1)]
    renamed = {
        int(name): None if y < 0 else "zyxw"[y] for name, y in zip(names, labels, strict=True)
    }
    assert stats(mixed, renamed).measures == pytest.approx(stats(edges, labels).measures)


def test_target_assortativity_is_pearsons_correlation():
    edges, _, weights = random_graph(1)
    target = 1e6 + np.random.default_rng(1).random(30)
    near, far = np.nonzero(matrix := literal.undirected_matrix(edges, 30, weights))
    moments = np.cov(target[near], target[far], aweights=matrix[near, far])
    result = stats(edge_table(edges, weights), target, weight_col="w")
    assert result.target_assortativity == pytest.approx(moments[0, 1] / moments[0, 0])
    assert result.h_adj is None and "--bins" in result.undefined["h_adj"]
    assert stats(PATH, [0.5] * 4).target_assortativity is None
