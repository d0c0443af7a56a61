"""Measure the power and false-positive rate of the rules on features, splits, dates and noise.

    python benchmarks/planted.py [GRAPHS]

This prints the table of docs/check.md.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

import graphaudit


@dataclass
class Data:
    """A generated dataset, which the functions below modify in place to plant a defect."""

    nodes: pd.DataFrame
    edges: pd.DataFrame
    x: np.ndarray
    random: np.random.Generator

    def check(self, **options):
        dated = {"time_col": "at", "node_time_col": "born"}
        return graphaudit.check(self.edges, self.nodes, features=self.x, **dated | options)

    def some(self, share):
        """Return a random sample of this share of the nodes."""
        return self.random.permutation(len(self.nodes))[: int(share * len(self.nodes))]


def clean_data(seed):
    """Return a dataset without defects. Size, classes, homophily and feature type vary by seed."""
    random = np.random.default_rng(seed)
    count, classes = random.integers(500, 1500), random.integers(2, 7)
    y = random.choice(classes, count, p=random.dirichlet(np.full(classes, 30)))
    source, target = random.integers(count, size=(2, 40 * count))
    is_kept = (y[source] == y[target]) | (random.random(len(source)) < random.uniform(0.03, 0.2))
    pairs = np.unique(np.c_[source, target][is_kept & (source != target)][: 5 * count], axis=0)
    normal = random.normal(size=(count, 16)) + 0.5 * random.normal(size=(classes, 16))[y]
    x = [
        normal,
        np.exp(normal),
        random.random((count, 300)) < 0.02 + 0.04 * (random.random((classes, 300)) < 0.2)[y],
        np.c_[normal[:, :4], random.integers(4, size=(count, 4))],
        normal[:, :6] @ random.normal(size=(6, 60)),
    ][seed % 5].astype(np.float32)
    created = random.random(count)
    split = np.array(["train", "valid", "test"])[np.searchsorted([0.5, 0.7], created)]
    nodes = pd.DataFrame({"id": np.arange(count), "label": y, "split": split, "born": created})
    edges = pd.DataFrame({"source": pairs[:, 0], "target": pairs[:, 1], "at": 2.0})
    return Data(nodes, edges, x, random)


def feature_leakage(data):
    y = data.nodes["label"].to_numpy()
    noisy = 3 * y + data.random.normal(0, 0.2, len(y))
    leak = [y, np.eye(y.max() + 1)[y], noisy][data.random.integers(3)]
    data.x = np.c_[data.x, leak].astype(np.float32)


def duplicate_features(data):
    copies, originals = data.some(0.1)[: len(data.nodes) // 20 * 2].reshape(2, -1)
    data.nodes.loc[copies, "label"] = data.nodes["label"][originals].to_numpy()
    is_words = set(np.unique(data.x)) == {0, 1}
    noise = 0 if is_words else data.random.choice([0, 1e-3]) * data.x.std(axis=0)
    data.x[copies] = data.x[originals] + noise * data.random.normal(size=data.x[copies].shape)


def bad_features(data):
    count = len(data.nodes)
    infinite = np.append(np.inf, data.random.random(count - 1))
    columns = [np.full(count, np.nan), np.ones(count), infinite, data.random.permutation(count)]
    data.x = np.c_[data.x, columns[data.random.integers(4)]].astype(np.float32)


def order_leakage(data):
    order = data.nodes["label"].to_numpy().argsort()
    data.nodes, data.x = data.nodes.iloc[order].reset_index(drop=True), data.x[order]


def empty_split(data):
    moved = data.nodes["split"] == "test"
    moved &= data.nodes["label"] > data.random.choice([-1, 0])
    data.nodes.loc[moved, "split"] = "valid"


def small_test_set(data):
    tested = data.nodes.index[data.nodes["split"] == "test"]
    data.nodes.loc[tested[data.random.integers(15, 30) :], "split"] = "valid"


def time_leakage(data):
    data.nodes["split"] = data.random.permutation(data.nodes["split"].to_numpy())


def edges_before_nodes(data):
    data.edges.loc[data.some(0.02), "at"] = -1.0


def label_noise(data):
    y, flipped = data.nodes["label"].to_numpy(), data.some(0.12)
    steps = data.random.integers(1, y.max() + 1, len(flipped))
    data.nodes.loc[flipped, "label"] = (y[flipped] + steps) % (y.max() + 1)


DEFECTS = {
    defect.__name__.replace("_", "-"): defect
    for defect in (
        *(feature_leakage, duplicate_features, bad_features, order_leakage, empty_split),
        *(small_test_set, time_leakage, edges_before_nodes, label_noise),
    )
}


def fired_rules(seed, rule=None):
    """Return the rules that fire on clean data, or after the defect of `rule` is planted."""
    data = clean_data(seed)
    if rule:
        DEFECTS[rule](data)
    result = data.check(label_noise=rule in (None, "label-noise"))
    return {finding.rule for finding in result.findings}


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 100)
    clean = [fired_rules(seed) for seed in seeds]
    print(f"| Rule | Found, of {len(seeds)} | False, of {len(seeds)} |\n|---|---|---|")
    for rule in DEFECTS:
        detected = sum(rule in fired_rules(seed, rule) for seed in seeds)
        print(f"| `{rule}` | {detected} | {sum(rule in rules for rules in clean)} |", flush=True)
