import numpy as np
import pytest
from support.engines import assert_same
from support.graphs import write_folder

import graphaudit

SEEDS = range(5)


def leak(edges, labels, **options):
    found = graphaudit.check(edges, labels, **options).findings
    return next((finding.message for finding in found if finding.rule == "twin-leakage"), None)


def rows_of(sources, targets):
    return np.column_stack([np.repeat(sources, targets.shape[1]), targets.ravel()])


def with_copies(random, copied, nodes=1000):
    """Random nodes with five targets each; the last `copied` are copies of the first."""
    targets, labels = random.integers(nodes, size=(nodes, 5)), random.integers(4, size=nodes)
    targets[-copied:], labels[-copied:] = targets[:copied], labels[:copied]
    return rows_of(np.arange(nodes), targets), labels


def by_taste(random, users=1500):
    labels = random.integers(3, size=users)
    items = users + 10 * labels[:, None] + random.random((users, 10)).argsort()[:, :3]
    return rows_of(np.arange(users), items), np.append(labels, [-1] * 30)


@pytest.mark.parametrize("seed", SEEDS)
def test_users_who_pick_the_same_items_by_taste_pass(seed):
    assert leak(*by_taste(np.random.default_rng(seed))) is None


@pytest.mark.parametrize("others", [0, 0.1])
@pytest.mark.parametrize("accounts", [[-1] * 12, np.arange(12) // 3])
def test_followers_of_three_accounts_a_topic_pass(others, accounts):
    random = np.random.default_rng(0)
    topics = random.integers(4, size=1000)
    follows = (np.arange(12) // 3 == topics[:, None]) | (random.random((1000, 12)) < others)
    edges = np.argwhere(follows) + np.array([0, 1000])
    assert leak(edges, np.append(topics, accounts)) is None


@pytest.mark.parametrize("seed", SEEDS)
def test_copies_of_a_few_nodes_fail(seed):
    assert "(15%)" in leak(*with_copies(np.random.default_rng(seed), 75))


def test_copies_count_among_labelled_nodes():
    edges, labels = with_copies(np.random.default_rng(0), 90)
    labels[110:-90] = -1
    assert leak(edges, labels).startswith("176 labelled nodes (88%)")


@pytest.mark.parametrize("seed", SEEDS)
def test_harmless_twins_neither_hide_nor_imitate_a_leak(seed):
    random = np.random.default_rng(seed)
    edges, labels = with_copies(random, 250)
    harmless = rows_of(1000 + np.arange(2000), random.integers(1000, size=(500, 4)).repeat(4, 0))
    edges, labels = np.vstack([edges, harmless]), np.append(labels, random.integers(4, size=2000))
    assert leak(edges, labels)
    assert leak(edges, random.permutation(labels)) is None


def test_the_threshold_is_a_setting(tmp_path):
    (tmp_path / "s.toml").write_text("thresholds.twin_share = 0.2")
    assert leak(*with_copies(np.random.default_rng(0), 75), config="s.toml") is None


def test_twins_that_cross_only_a_later_split_fail():
    edges, labels = with_copies(np.random.default_rng(0), 200)
    train = np.array([np.arange(1000) % 2 == 0, np.arange(1000) < 500])
    assert leak(edges, labels, splits={"train": train[0], "test": ~train[0]}) is None
    assert "197 of 500 test nodes" in leak(edges, labels, splits={"train": train, "test": ~train})


@pytest.mark.parametrize("quantity", [0, 0.5])
def test_duckdb_finds_the_same_twins(quantity):
    random = np.random.default_rng(0)
    edges, labels = with_copies(random, 200)
    labels[-20:] = random.integers(4, size=20)
    folder = write_folder(
        "g", edges, labels + quantity, split=random.choice(["train", "val", "test"], 1000)
    )
    assert "twin in the training set" in leak(folder, None, engine="duckdb")
    assert_same("check", folder, {}, "duckdb")
    assert_same("check", write_folder("h", *by_taste(random)), {}, "duckdb")


@pytest.mark.parametrize(("name", "share"), [("chameleon", "65%"), ("squirrel", "69%")])
def test_the_wikipedia_graphs(mirror, name, share):
    assert f"({share})" in leak(name, None)


def test_many_copies_of_one_node_fail():
    edges, labels = with_copies(np.random.default_rng(0), 1)
    copies = rows_of(1000 + np.arange(400), edges[None, :5, 1].repeat(400, axis=0))
    assert leak(np.vstack([edges, copies]), np.append(labels, [labels[0]] * 400))


def test_a_test_set_of_copies_fails_however_few_they_are():
    edges, labels = with_copies(np.random.default_rng(0), 40)
    test = np.arange(1000) >= 960
    assert "of 40 test nodes" in leak(edges, labels, splits={"train": ~test, "test": test})


def test_a_training_mask_alone_does_not_hide_twins():
    edges, labels = with_copies(np.random.default_rng(0), 200)
    assert leak(edges, labels, splits={"train": np.arange(1000) % 2 == 0})


def test_an_outlier_among_the_targets_hides_nothing():
    edges, labels = with_copies(np.random.default_rng(0), 200)
    assert leak(edges, np.where(np.arange(1000) == 500, 1e9, labels + 0.5))
