import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import presentations
from support.graphs import PATH, PATH_LABELS, random_graph, with_labels

import graphaudit
from graphaudit.learn import comparison, metrics, plan, splitting
from graphaudit.learn.preprocessing import scale_features
from graphaudit.model.graph import Splits

needs_pyg = pytest.mark.skipif(not find_spec("torch_geometric"), reason="needs the pyg extra")


def test_without_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch_geometric", None)
    assert cli("probe", "cora").refused('pip install ".[pyg]"')


def test_seeded_splits_are_disjoint_and_stratified():
    graph = graphaudit.load("cora")
    runs, _ = splitting.choose_splits(graph, plan.Training(), repeat=True)
    for train, validation, test in runs:
        assert sorted([*train, *validation, *test]) == list(range(2708))
        assert np.bincount(graph.labels[train]) == pytest.approx(
            np.bincount(graph.labels) / 2, abs=1
        )
    assert set(runs[0][2]) != set(runs[1][2])


@pytest.mark.slow
@needs_pyg
def test_only_direction_solves_the_in_and_out_task():
    result = graphaudit.probe(graphaudit.synth("in-out"), runs=1, steps=60, width=32)
    assert result.metric == "roc_auc" and result.models["Dir-SAGE"].runs[0].accuracy > 0.9
    assert all(result.models[model].mean < 0.56 for model in ("MLP", "GCN", "GraphSAGE"))
    assert result.direction_helps.helps and "Does direction help?\nYes" in result.render()


@pytest.mark.slow
@needs_pyg
def test_the_graph_helps_where_li_is_high_though_homophily_is_not():
    graphs = (
        graphaudit.synth("sbm", h_adj=h_adj, li=li, features_from="cora")
        for h_adj, li in ((-0.3, 0.85), (0, 0))
    )
    informative, noise = (graphaudit.probe(graph, runs=2, steps=40) for graph in graphs)
    assert (informative.graph_helps.helps, noise.graph_helps.helps) == (True, False)
    assert list(noise.models) == ["MLP", "GCN", "GraphSAGE"] and noise.direction_helps.helps is None
    assert all(noise.render(kind) for kind in noise.formats)


@needs_pyg
def test_test_labels_do_not_touch_training_or_selection():
    graph = graphaudit.synth("uniform", homophily=0.8, nodes=300)
    graph = graph.with_splits(
        Splits(
            **{
                part: np.arange(300)[None] % 3 == index
                for index, part in enumerate(("train", "validation", "test"))
            }
        ),
    )
    changed = with_labels(
        graph, np.where(graph.splits.test[0], (graph.labels + 1) % 5, graph.labels)
    )
    one, other = (graphaudit.probe(g, models="GCN", runs=1, steps=30) for g in (graph, changed))
    assert one.models["GCN"].validation == other.models["GCN"].validation
    assert one.models["GCN"].mean > other.models["GCN"].mean
    assert one.splits == "the dataset's own" and "no features" in one.notes[0]


@needs_pyg
def test_dir_gcn_normalises_by_out_and_in_degree():
    from graphaudit.learn.gnn import propagation_matrices

    forward, backward = propagation_matrices(
        graphaudit.load([(0, 1), (0, 2), (3, 2)], PATH_LABELS), "Dir-GCN"
    )
    assert forward.toarray()[[0, 0, 3], [1, 2, 2]] == pytest.approx([2**-0.5, 0.5, 2**-0.5])
    assert np.array_equal(backward.toarray(), forward.toarray().T)


@needs_pyg
@pytest.mark.parametrize("model", ["GCN", "GraphSAGE"])
def test_the_dir_gnn_preset_matches_pygs_layers(model):
    import torch
    from torch_geometric.nn import GCNConv, SAGEConv
    from torch_geometric.utils import to_undirected

    from graphaudit.learn.gnn import build_network, propagation_matrices, to_tensor

    edges, labels, _ = random_graph(0, nodes=40, rows=60, unlabelled=0)
    graph = graphaudit.load(edges, labels)
    training = plan.Training.from_options(plan.ROSSI_PRESET, layers=1, width=8)
    torch.manual_seed(0)
    network, features = build_network(model, 1, 5, 4, training), torch.randn(40, 5)
    (ours,) = network.layers
    if model == "GCN":
        layer = GCNConv(5, 8, add_self_loops=False)
        layer.lin.weight, layer.bias = ours.weight, ours.bias
    else:
        layer = SAGEConv(5, 8)
        layer.lin_l, layer.lin_r = ours, network.roots[0]
    edge_index = to_undirected(torch.tensor(np.array(graph.edges.pairs()), dtype=torch.long))
    expected = network.classifier(torch.nn.functional.normalize(layer(features, edge_index).relu()))
    matrices = [to_tensor(m, "cpu") for m in propagation_matrices(graph, model, training.network)]
    torch.testing.assert_close(network(features, matrices), expected)


@needs_pyg
def test_roc_auc_against_scikit_learn():
    from graphaudit.learn.metrics import roc_auc

    random = np.random.default_rng(0)
    logits, labels = random.integers(5, size=(200, 2)), random.integers(2, size=200)
    assert roc_auc(logits, labels).value == pytest.approx(
        roc_auc_score(labels, logits[:, 1] - logits[:, 0])
    )


@needs_pyg
def test_refusals(cli):
    assert cli("probe", "cora", "--width", 10**6).refused("GB")
    assert cli("probe", "cora", "--models", "GAT").refused("not a model")
    with pytest.raises(graphaudit.GraphAuditError, match="only 4 labelled"):
        graphaudit.probe(PATH, PATH_LABELS)


@needs_pyg
def test_a_gain_of_a_few_test_nodes_is_no_answer():
    for seed in range(6):
        edges, labels, _ = random_graph(seed, nodes=200, rows=800, unlabelled=0)
        result = graphaudit.probe(edges, labels, runs=1, steps=5)
        assert not result.graph_helps.helps and not result.direction_helps.helps


@needs_pyg
def test_eleven_positive_test_nodes_are_too_few():
    edges, _, _ = random_graph(0, nodes=600, rows=2000)
    result = graphaudit.probe(edges, (np.arange(600) < 44) * 1, steps=2)
    for answer in (result.graph_helps, result.direction_helps):
        assert answer.helps is None
        assert answer.text.startswith("Too few to tell: class '1' has 11 of the test nodes")


@pytest.mark.parametrize(
    ("ours", "theirs", "trials", "word"),
    [
        (0.8, 0.8, 100, "Not clearly"),
        (1.0, 1.0, 40, "Not clearly"),
        (0.8, 0.8, 10_000, "No:"),
        (0.6, 0.8, 100, "No:"),
        (0.9, 0.8, 1000, "Yes"),
        (0.5, 0.4, 1000, "Not clearly"),  # no better than guessing
    ],
)
def test_an_answer_is_as_wide_as_its_interval(ours, theirs, trials, word):
    rates, nodes = {"GCN": ours, "MLP": theirs, "chance": 0.5}, np.arange(trials)
    random = np.random.default_rng(0)
    tested = {
        name: [metrics.accuracy(np.eye(2)[1 * (random.permutation(nodes) < rate * trials)], 1)]
        for name, rate in rates.items()
    }
    models = {
        name: comparison.ModelRuns(
            [comparison.Run(validation=rates[name], test=rates[name], accuracy=rates[name])]
        )
        for name in ("GCN", "MLP")
    }
    gnns = comparison.GnnComparison(models=models, test_scores=tested, tests=[nodes], too_few=None)
    assert gnns.graph_helps().text.startswith(word)


@pytest.mark.slow
@needs_pyg
def test_the_dir_gnn_preset_follows_out_neighbours_and_stops_early():
    random = np.random.default_rng(0)
    features, targets = random.standard_normal((400, 1)), random.permutation(400)
    edges, labels = np.column_stack([np.arange(400), targets]), 1 * (features[targets, 0] > 0)
    result = graphaudit.probe(edges, labels, features=features, dir_gnn=True, layers=1, runs=1)
    assert result.models["MLP"].mean < 0.65 < 0.95 < result.models["Dir-GCN"].mean
    assert result.models["Dir-SAGE"].mean > 0.95


@needs_pyg
@pytest.mark.usefixtures("leaks_waived")
def test_the_units_of_features_do_not_matter():
    random = np.random.default_rng(0)
    edges, _, _ = random_graph(0, nodes=400, rows=800)
    plain = random.standard_normal((400, 2))
    labels = plain[:, 0] > 0
    one, other = (
        graphaudit.probe(edges, labels, features=features, models="GCN", runs=1, steps=30)
        for features in (plain, plain * [12, 20_000] + [40, 50_000])
    )
    assert other.models["GCN"].mean == pytest.approx(one.models["GCN"].mean, abs=0.01)


def test_scaling_sees_only_training_nodes_and_leaves_words_alone():
    features = np.array([[1, 0, 10], [3, 0, 0], [2, 0, 0], [99, 99, 99]], np.float32)
    assert scale_features(features, np.arange(3))[3] == pytest.approx(
        [97 / (2 / 3) ** 0.5, 99, 9.9]
    )
    words = graphaudit.load("cora").features()
    assert not abs(scale_features(words, np.arange(0, 2708, 2)) - words).sum()


def test_a_continuous_column_among_many_words_is_still_standardised():
    features = np.hstack([np.arange(1000, 1200)[:, None], np.eye(200)])
    column = scale_features(features, np.arange(200)).toarray()[:, 0]
    assert (column.mean(), column.std()) == pytest.approx((0, 1), abs=1e-5)


@needs_pyg
@pytest.mark.parametrize("feature_cols", ["rest", None])
@pytest.mark.parametrize(("classes", "with_split"), [(2, False), (3, True)])
def test_presentation_does_not_change_the_scores(classes, with_split, feature_cols):
    def runs(tables, folder):
        if feature_cols is None:
            unused = ["height", "age", "score", "region"]
            tables = replace(tables, nodes=tables.nodes.drop(columns=unused))
        source, options = presentations.saved(tables, folder)
        result = graphaudit.probe(
            source, models="GCN,Dir-SAGE", steps=4, runs=1, feature_cols=feature_cols, **options
        )
        return {name: scores.runs for name, scores in result.models.items()}

    tables = changed = presentations.dataset(1, classes=classes, with_split=with_split)
    changes = ["shuffled rows", "reversed columns", "renamed classes"]
    for change in changes + ["renamed ids"] * with_split:  # random splits are drawn from the ids
        changed = presentations.PRESENTATIONS[change](changed, np.random.default_rng(0))
    assert runs(changed, "changed") == runs(tables, "original")
