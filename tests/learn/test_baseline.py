"""The graph-free baseline of `signal`: boosted trees, TF-IDF and target encoding."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import roc_auc_score

import graphaudit
from graphaudit.learn import boosting, preprocessing, refitting, target_encoding
from graphaudit.learn.estimators import KnownTargets
from graphaudit.model.columns import RawColumns


def trees(x, targets, task):
    """Return the trees' predictions for the last quarter of the rows, and its true targets."""
    train, validation, test = np.split(targets, [len(x) // 2, 3 * len(x) // 4])
    mean = train.mean(axis=0)
    (held_out,) = boosting.boosted_trees(x, KnownTargets(train - mean, validation - mean), task)
    return held_out[len(validation) :] + mean, test


@pytest.fixture
def x():
    return np.random.default_rng(0).normal(size=(1600, 3))


def test_trees_predict_the_frequent_classes_among_many(x):
    labels = np.where(x[:, 0] > 1, 2 + np.arange(len(x)) % 20, x[:, 1] > 0)
    predicted, truth = trees(x, np.eye(23)[labels], "classification")  # class 22 never occurs
    is_frequent = truth.argmax(axis=1) < 2
    assert (predicted.argmax(axis=1) == truth.argmax(axis=1))[is_frequent].mean() > 0.97
    assert predicted.sum(axis=1) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("task", ["multi-label", "regression"])
def test_trees_learn_thresholds_and_missing_values(x, task):
    targets = np.column_stack([(x[:, 0] > 0) & (x[:, 1] < 0.5), x[:, 2] > 0, np.zeros(len(x))])
    x[x[:, 0] > 0, 0] = np.nan
    predicted, truth = trees(x, targets[:, :1] if task == "regression" else targets, task)
    assert np.abs(predicted - truth).mean() < 0.03


def test_trees_do_not_overfit_a_rare_class(x):
    labels = np.random.default_rng(1).random(len(x)) < 0.02
    predicted, _ = trees(x, np.eye(2)[labels.astype(int)], "classification")
    assert predicted[:, 1].max() < 0.1


def test_refitting_leaves_out_columns_of_noise():
    random = np.random.default_rng(0)
    x = random.normal(size=(1600, 30))
    expected = np.abs(x[:, :4]).sum(axis=1, keepdims=True)
    targets = expected + random.normal(size=expected.shape)
    mean = targets[:800].mean()
    known = KnownTargets(targets[:800] - mean, targets[800:1200] - mean)
    first, shallow, _, kernel = (
        np.square(held_out[400:] + mean - expected[1200:]).mean()
        for held_out in refitting.fit_and_refit(x, known, "regression")
    )
    assert shallow < first
    assert kernel < first


def test_stumps_learn_a_threshold_on_the_ratio_of_two_columns(x):
    targets = np.sign(x[:, :1] - x[:, 1:2])
    known = KnownTargets(targets[:800], targets[800:1200])
    first, _, stumps, _ = (
        np.square(held_out[400:] - targets[1200:]).mean()
        for held_out in refitting.fit_and_refit(np.exp(x), known, "regression")
    )
    assert stumps < first


def test_tiny_or_constant_data_gets_no_trees(x):
    few, many = (KnownTargets(x[:rows, :1], x[rows : rows + 50, :1]) for rows in (50, 500))
    assert boosting.boosted_trees(x, few, "regression") == []
    assert boosting.boosted_trees(np.full_like(x, np.nan), many, "regression") == []


def test_target_encoding_leaves_out_own_and_held_out_targets():
    codes, targets = np.array([0, 0, 1, 0, 2]), np.array([[6.0], [-3], [5], [99], [99]])
    encoding = target_encoding.encode(codes, targets, np.arange(3), np.arange(5))
    assert encoding[:, 0] == pytest.approx([-3 / 6, 6 / 6, 0, 3 / 7, 0])


def test_tf_idf_matches_scikit_learn():
    random, nodes = np.random.default_rng(0), np.arange(300)
    counts = sparse.csr_array(random.poisson(0.05, (300, 200)).astype(np.float32))
    own, _ = preprocessing.transform_features(
        counts, nodes, nodes, random, all_forms=True, raw=RawColumns()
    )
    expected = TfidfTransformer().fit_transform(counts.log1p())
    assert own.tf_idf.toarray() == pytest.approx(expected.toarray(), abs=1e-6)
    assert own.measurements is None  # so no trees are fitted


def signal_on(folder, table, sources, targets):
    """Run `signal` on a table of nodes that has an `id` column."""
    folder.mkdir()
    table.to_csv(folder / "nodes.csv", index=False)
    pd.DataFrame({"source": sources, "target": targets}).to_csv(folder / "edges.csv", index=False)
    return graphaudit.signal(folder, runs=1)


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["shop ", ""], ids=["strings", "integers"])
def test_links_within_a_large_category_get_no_credit(tmp_path, prefix):
    random, nodes = np.random.default_rng(0), np.arange(4500)
    shops = nodes // 15  # 300 equally large categories, which one-hot encoding pools
    labels = random.normal(0, 2, 300)[shops] + random.logistic(size=len(nodes)) > 0
    sources = np.repeat(nodes, 4)
    targets = 15 * shops[sources] + random.integers(15, size=len(sources))

    def run(name, shop_numbers, order):
        shop = [f"{prefix}{number}" for number in shop_numbers[shops]]
        table = pd.DataFrame({"id": nodes, "label": labels, "shop": shop, "tier": nodes % 2})
        return signal_on(tmp_path / name, table.iloc[order], sources, targets)

    result = run("first", random.permutation(300), nodes)
    assert result.scores["features"] > 0.75
    assert result.graph_helps != "yes"
    if prefix:
        renamed = run("renamed", random.permutation(300), random.permutation(nodes))
        assert renamed.scores == result.scores


@pytest.mark.slow
def test_trees_see_the_numbers_beside_free_text(tmp_path):
    random, nodes = np.random.default_rng(0), np.arange(2400)
    table = pd.DataFrame(random.normal(size=(len(nodes), 8))).add_prefix("x")
    score = 4 * ((table.x0.abs() < 0.5) ^ (table.x1 > 1)) - 2
    labels = score + random.logistic(size=len(nodes)) > 0
    texts = [" ".join(f"word{word}" for word in random.integers(900, size=9)) for _ in nodes]
    table = table.assign(id=nodes, label=labels, note=texts)
    result = signal_on(tmp_path / "graph", table, nodes, random.permutation(nodes))
    assert result.scores["features"] > roc_auc_score(labels, score) - 0.04
