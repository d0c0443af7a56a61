"""How often each rule on features, splits, dates and noise finds its defect, and fires without it.

    python benchmarks/planted.py [GRAPHS]

prints the table of docs/check.md.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

import graphaudit


@dataclass
class Data:
    nodes: pd.DataFrame
    edges: pd.DataFrame
    x: np.ndarray
    random: np.random.Generator

    def check(self, **options):
        dated = {"time_col": "at", "node_time_col": "born"}
        return graphaudit.check(self.edges, self.nodes, features=self.x, **dated | options)

    def some(self, share):
        return self.random.permutation(len(self.nodes))[: int(share * len(self.nodes))]


def sound(seed):
    """Sizes, classes and homophily vary, and features are of five kinds in turn."""
    random = np.random.default_rng(seed)
    count, classes = random.integers(500, 1500), random.integers(2, 7)
    y = random.choice(classes, count, p=random.dirichlet(np.full(classes, 30)))
    source, target = random.integers(count, size=(2, 40 * count))
    stays = (y[source] == y[target]) | (random.random(len(source)) < random.uniform(0.03, 0.2))
    pairs = np.unique(np.c_[source, target][stays & (source != target)][: 5 * count], axis=0)
    normal = random.normal(size=(count, 16)) + 0.5 * random.normal(size=(classes, 16))[y]
    x = [
        normal,
        np.exp(normal),
        random.random((count, 300)) < 0.02 + 0.04 * (random.random((classes, 300)) < 0.2)[y],
        np.c_[normal[:, :4], random.integers(4, size=(count, 4))],
        normal[:, :6] @ random.normal(size=(6, 60)),
    ][seed % 5].astype(np.float32)
    born = random.random(count)
    split = np.array(["train", "valid", "test"])[np.searchsorted([0.5, 0.7], born)]
    nodes = pd.DataFrame({"id": np.arange(count), "label": y, "split": split, "born": born})
    edges = pd.DataFrame({"source": pairs[:, 0], "target": pairs[:, 1], "at": 2.0})
    return Data(nodes, edges, x, random)


def feature_leakage(data):
    y = data.nodes["label"].to_numpy()
    blurred = 3 * y + data.random.normal(0, 0.2, len(y))
    leak = [y, np.eye(y.max() + 1)[y], blurred][data.random.integers(3)]
    data.x = np.c_[data.x, leak].astype(np.float32)


def duplicate_features(data):
    one, other = data.some(0.1)[: len(data.nodes) // 20 * 2].reshape(2, -1)
    data.nodes.loc[one, "label"] = data.nodes["label"][other].to_numpy()
    is_words = set(np.unique(data.x)) == {0, 1}
    noise = 0 if is_words else data.random.choice([0, 1e-3]) * data.x.std(axis=0)
    data.x[one] = data.x[other] + noise * data.random.normal(size=data.x[one].shape)


def bad_features(data):
    count = len(data.nodes)
    infinite = np.append(np.inf, data.random.random(count - 1))
    columns = [np.full(count, np.nan), np.ones(count), infinite, data.random.permutation(count)]
    data.x = np.c_[data.x, columns[data.random.integers(4)]].astype(np.float32)


def order_leakage(data):
    order = data.nodes["label"].to_numpy().argsort()
    data.nodes, data.x = data.nodes.iloc[order].reset_index(drop=True), data.x[order]


def empty_split(data):
    gone = data.nodes["split"] == "test"
    gone &= data.nodes["label"] > data.random.choice([-1, 0])
    data.nodes.loc[gone, "split"] = "valid"


def small_test_set(data):
    tested = data.nodes.index[data.nodes["split"] == "test"]
    data.nodes.loc[tested[data.random.integers(15, 30) :], "split"] = "valid"


def time_leakage(data):
    data.nodes["split"] = data.random.permutation(data.nodes["split"].to_numpy())


def edges_before_nodes(data):
    data.edges.loc[data.some(0.02), "at"] = -1.0


def label_noise(data):
    y, at = data.nodes["label"].to_numpy(), data.some(0.12)
    steps = data.random.integers(1, y.max() + 1, len(at))
    data.nodes.loc[at, "label"] = (y[at] + steps) % (y.max() + 1)


PLANTS = {
    plant.__name__.replace("_", "-"): plant
    for plant in (
        *(feature_leakage, duplicate_features, bad_features, order_leakage, empty_split),
        *(small_test_set, time_leakage, edges_before_nodes, label_noise),
    )
}


def fired(seed, rule=None):
    """The rules that fire on a sound graph, or after one's defect is planted."""
    data = sound(seed)
    if rule:
        PLANTS[rule](data)
    found = data.check(label_noise=rule in (None, "label-noise"))
    return {finding.rule for finding in found.findings}


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 100)
    clean = [fired(seed) for seed in seeds]
    print(f"| Rule | Found, of {len(seeds)} | False, of {len(seeds)} |\n|---|---|---|")
    for rule in PLANTS:
        found = sum(rule in fired(seed, rule) for seed in seeds)
        print(f"| `{rule}` | {found} | {sum(rule in one for one in clean)} |", flush=True)
