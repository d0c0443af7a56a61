"""How often each verdict is false under shuffled labels, and how often a planted effect is found.

    python benchmarks/calibration.py [SHUFFLES]
    python benchmarks/calibration.py signal [SHUFFLES]

print the tables of docs/measures.md and docs/signal.md.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pyarrow as pa

import graphaudit
from graphaudit.model.features import FeatureMatrix, HeldFeatures
from graphaudit.model.graph import Splits

FIVE = (0.35, 0.25, 0.2, 0.1, 0.1)
CLAIMS = ("Homophilous", "Weakly", "Heterophilous", "is informative", "tells little", "rare class")


@dataclass(frozen=True)
class Family:
    edges: np.ndarray
    labels: np.ndarray
    weights: np.ndarray | None = None
    directed: bool = False  # whether a planted direction can show on this shape

    def load(self):
        columns = {"src": self.edges[:, 0], "dst": self.edges[:, 1]}
        if self.weights is None:
            return graphaudit.load(pa.table(columns), self.labels)
        table = pa.table(columns | {"w": self.weights})
        return graphaudit.load(table, self.labels, weight_col="w")


def labels_of(nodes, shares):
    """Classes of these shares, spread evenly over the ids."""
    return np.searchsorted(np.cumsum(shares), (np.arange(nodes) + 0.5) * 0.6180339887 % 1)


def families():
    random = np.random.default_rng(0)

    def uniform(nodes, rows):
        return random.integers(nodes, size=(rows, 2))

    def turned(edges):
        return random.permuted(edges, axis=1)

    def zipf(nodes, rows):
        chances = 1 / np.arange(1, nodes + 1)
        hubs = random.choice(nodes, rows, p=chances / chances.sum())
        return np.column_stack([random.integers(nodes, size=rows), hubs])

    def scattered(edges, shares):
        """With ids in no order, and every class among the first nodes, which are the hubs."""
        ids = random.permutation(edges.max() + 1)
        return Family(ids[edges], labels_of(len(ids), shares)[ids.argsort()])

    leaves, users = np.arange(5, 1000), np.arange(30, 1000).repeat(3)
    clique = np.column_stack(np.triu_indices(10, 1))
    return {
        "Random, 60 nodes": Family(uniform(60, 200), labels_of(60, (0.5, 0.5))),
        "Random, 2,000 nodes": Family(uniform(2000, 8000), labels_of(2000, FIVE), directed=True),
        "5 stars": scattered(np.column_stack([leaves, leaves % 5]), (1 / 3,) * 3),
        "Zipf degrees": replace(scattered(zipf(2000, 8000), FIVE), directed=True),
        "Bipartite, 30 items": scattered(
            np.column_stack([users, random.integers(30, size=len(users))]), FIVE
        ),
        "50 cliques": Family(
            turned(np.concatenate([clique + 10 * at for at in range(50)])), labels_of(500, FIVE)
        ),
        "A 1% class": Family(uniform(3000, 15_000), labels_of(3000, (0.99, 0.01))),
        "A 1% class, Zipf degrees": scattered(zipf(3000, 15_000), (0.99, 0.01)),
        "Pareto weights": Family(
            uniform(2000, 10_000), labels_of(2000, FIVE), random.pareto(1.5, 10_000) + 1, True
        ),
        "A 1% class, Pareto weights": Family(
            uniform(3000, 15_000), labels_of(3000, (0.99, 0.01)), random.pareto(1.5, 15_000) + 1
        ),
        "Ordered ids": Family(np.sort(uniform(1000, 5000), axis=1), np.arange(1000) // 200),
        "40 classes, Zipf degrees": scattered(zipf(2000, 8000), (1 / 40,) * 40),
        "Twins in groups of 4": scattered(
            np.column_stack(
                [
                    np.arange(800).repeat(3),
                    800 + uniform(400, 300).reshape(200, 3).repeat(4, 0).ravel(),
                ]
            ),
            FIVE,
        ),
    }


def texas():
    graph = graphaudit.load("texas")
    return Family(np.column_stack(graph.edges.arcs()[:2]), graph.labels.astype(np.int64))


def random_splits(nodes, random):
    part = random.integers(4, size=(1, nodes))
    return Splits(train=part < 2, validation=part == 2, test=part == 3)


def under_shuffles(family, shuffles):
    """The shares of false verdicts, and those of figures inside their 95% interval."""
    random, graph, rows = np.random.default_rng(1), family.load(), []
    for _ in range(shuffles):
        shuffled = replace(
            graph,
            labels=random.permutation(graph.labels),
            splits=random_splits(graph.nodes, random),
        )
        stats, fired = graphaudit.stats(shuffled), graphaudit.check(shuffled).findings
        rules, reading = {finding.rule for finding in fired}, " ".join(stats.reading)
        rows.append(
            {
                "stats": any(claim in reading for claim in CLAIMS),
                "directed": graphaudit.directed(shuffled).verdict.gain,
                "check": bool(rules & {"twin-leakage", "split-shift"})
                or "uninformative-graph" not in rules,
                **{
                    key: stats.chance[key].low <= stats[key] <= stats.chance[key].high
                    for key in ("h_adj", "li_edge")
                },
            }
        )
    return {key: float(np.mean([row[key] for row in rows])) for key in rows[0]}


def rewired(family, step, random):
    """Four rows in five get a new target, from the class `step` after that of their source."""
    edges, labels = family.edges.copy(), family.labels
    wanted = (labels[edges[:, 0]] + step) % (labels.max() + 1)
    moved = random.random(len(edges)) < 0.8
    for label in np.unique(labels[family.edges[:, 1]]):
        rows = np.flatnonzero(moved & (wanted == label))
        targets = family.edges[labels[family.edges[:, 1]] == label, 1]
        edges[rows, 1] = random.choice(targets, len(rows))
    return replace(family, edges=edges)


def with_copies(family, random):
    """A third as many nodes again, in pairs that share a label and five targets."""
    nodes, pairs = len(family.labels), len(family.labels) // 6
    targets = random.integers(nodes, size=(pairs, 5)).repeat(2, axis=0).ravel()
    rows = np.column_stack([nodes + np.arange(2 * pairs).repeat(5), targets])
    return Family(
        np.vstack([family.edges, rows]),
        np.append(family.labels, random.choice(family.labels, pairs).repeat(2)),
        None if family.weights is None else np.append(family.weights, np.ones(len(rows))),
    )


def planted(family, draws):
    """The shares of planted effects that are found; None where the shape cannot show one."""
    random = np.random.default_rng(2)

    def homophily():
        reading = graphaudit.stats(rewired(family, 0, random).load()).reading[0]
        return reading.startswith(("Homophilous", "Weakly", "The rare class"))

    def direction():
        return graphaudit.directed(rewired(family, 1, random).load()).verdict.gain

    def copies():
        findings = graphaudit.check(with_copies(family, random).load()).findings
        return any(finding.rule == "twin-leakage" for finding in findings)

    tests = {
        "stats": homophily,
        "directed": direction if family.directed else None,
        "check": copies,
    }
    return {
        key: test and float(np.mean([test() for _ in range(draws)])) for key, test in tests.items()
    }


def split_of(parts):
    return Splits(train=parts[None] == 0, validation=parts[None] == 1, test=parts[None] == 2)


def per_class(train, validation=None):
    """So many training nodes per class, as in Planetoid. The rest keep the classes' own shares.

    `validation` is also per class. By default it is a quarter of the remaining nodes.
    """

    def split(labels, random):
        parts = np.where(random.random(len(labels)) < 0.25 * (validation is None), 1, 2)
        for label in np.unique(labels):
            members = random.permutation(np.flatnonzero(labels == label))
            parts[members[: train + (validation or 0)]] = 1
            parts[members[:train]] = 0
        return split_of(parts)

    return split


def shifted_test(labels, random):
    """Half of the nodes of the last class are tested, and a tenth of the others."""
    is_test = random.random(len(labels)) < np.where(labels == labels.max(), 0.5, 0.1)
    return split_of(np.where(is_test, 2, random.random(len(labels)) < 0.3))


@dataclass(frozen=True)
class Protocol:
    """A graph whose edges say something about its labels, and a way to split it."""

    load: Callable
    split: Callable | None = None  # by default, `signal`'s own three random splits
    features: bool = False

    def draw(self, random):
        graph = self.load(random)
        return graph if self.features else graph.with_features(None)

    def answers(self, graph, random):
        splits = self.split and self.split(graph.labels, random)
        result = graphaudit.signal(graph.with_splits(splits), seed=int(random.integers(2**31)))
        return result.graph_helps == "yes", result.direction_helps == "yes"


def generated(nodes, shares, target=lambda labels, random: labels):
    """Four edges in five stay within a class, and eight features say a little about it."""

    def load(random):
        labels = labels_of(nodes, shares)
        family = rewired(Family(random.integers(nodes, size=(4 * nodes, 2)), labels), 0, random)
        centres = 0.3 * random.normal(size=(len(shares), 8))
        features = centres[labels] + random.normal(size=(nodes, 8))
        edges = random.permuted(family.edges, axis=1)
        return graphaudit.load(edges, target(labels, random), features=features)

    return load


def regression_target(labels, random):
    return labels + random.normal(0, 0.5, len(labels))


def multi_label(labels, random):
    """Ten rare labels, each of which one class favours."""
    chances = np.where(labels[:, None] == np.arange(10) % (labels.max() + 1), 0.4, 0.02)
    return 1 * (random.random(chances.shape) < chances)


def benchmark(name):
    loaded = cache(lambda: graphaudit.load(name))
    return lambda random: loaded()


def generated_protocols():
    skewed, two = (0.6, 0.2, 0.1, 0.1), (0.9, 0.1)
    return {
        "600 nodes, 5 per class": Protocol(generated(600, FIVE), per_class(5)),
        "600 nodes, 20 per class": Protocol(generated(600, FIVE), per_class(20)),
        "600 nodes, 20 per class, features": Protocol(generated(600, FIVE), per_class(20), True),
        "A 60% class, 20 + 20 per class": Protocol(generated(600, skewed), per_class(20, 20)),
        "A 60% class, 20 + 20 per class, features": Protocol(
            generated(600, skewed), per_class(20, 20), True
        ),
        "A 10% class of two, 20 per class": Protocol(generated(600, two), per_class(20)),
        "Other class shares in the test set": Protocol(generated(600, FIVE), shifted_test),
        "130 nodes, 3 classes": Protocol(generated(130, (0.4, 0.3, 0.3))),
        "160 nodes, 2 classes, features": Protocol(generated(160, (0.5, 0.5)), features=True),
        "60 nodes, 3 per class": Protocol(generated(60, (0.4, 0.3, 0.3)), per_class(3)),
        "160 nodes, regression": Protocol(generated(160, FIVE, regression_target)),
        "200 nodes, multi-label": Protocol(generated(200, FIVE, multi_label)),
    }


def real_protocols():
    cora = benchmark("cora")
    return {
        "cora, 5 per class": Protocol(cora, per_class(5)),
        "cora, 20 per class": Protocol(cora, per_class(20)),
        "cora, 20 per class, features": Protocol(cora, per_class(20), True),
        "citeseer, 20 + 30 per class": Protocol(benchmark("citeseer"), per_class(20, 30)),
        "airports-brazil": Protocol(benchmark("airports-brazil")),
        "texas, features": Protocol(benchmark("texas"), features=True),
    }


def with_shuffled_labels(graph, order):
    """The labels then say nothing about the edges or the features."""
    return graph.with_target(graph.target.take(order))


def with_uninformative_edges(graph, order):
    """The features move with the labels, and so still predict them."""
    features = FeatureMatrix(graph.features()[order])
    return with_shuffled_labels(graph, order).with_features(HeldFeatures(features))


def false_yes_rates(protocol, null, shuffles):
    """The shares of shuffles in which the graph, and direction, are said to help."""
    random, answers = np.random.default_rng(3), []
    for _ in range(shuffles):
        graph = protocol.draw(random)
        answers.append(protocol.answers(null(graph, random.permutation(graph.nodes)), random))
    return np.mean(answers, axis=0).tolist()


def detection_rate(protocol, draws):
    """The share of draws in which the graph is said to help, with its true labels."""
    random = np.random.default_rng(4)
    return float(
        np.mean([protocol.answers(protocol.draw(random), random)[0] for _ in range(draws)])
    )


def signal_table(shuffles):
    print("| Protocol | Shuffled labels: graph | direction | Uninformative edges: graph ", end="")
    print("| direction | Found |\n" + "|---" * 6 + "|")
    for name, protocol in (generated_protocols() | real_protocols()).items():
        shares = false_yes_rates(protocol, with_shuffled_labels, shuffles)
        if protocol.features:
            shares += false_yes_rates(protocol, with_uninformative_edges, shuffles)
        else:  # without features, the two nulls are the same
            shares += [None, None]
        print_row(name, [*shares, detection_rate(protocol, shuffles // 5)])


def print_row(name, shares):
    cells = ["" if share is None else f"{100 * share:g}" for share in shares]
    print(f"| {' | '.join([name, *cells])} |", flush=True)


def measures_table(shuffles):
    print("| Family | False: `stats` | `directed` | `check` | Inside: `h_adj` | LI ", end="")
    print("| Found: homophily | direction | copies |\n" + "|---" * 9 + "|")
    for name, family in (families() | {"texas": texas()}).items():
        shares = [
            *under_shuffles(family, shuffles).values(),
            *planted(family, shuffles // 2).values(),
        ]
        print_row(name, shares)


if __name__ == "__main__":
    if sys.argv[1:2] == ["signal"]:
        signal_table(int(sys.argv[2]) if len(sys.argv) > 2 else 100)
    else:
        measures_table(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
