"""Measure each verdict's false-positive rate under shuffled labels, and its power.

    python benchmarks/calibration.py [SHUFFLES]
    python benchmarks/calibration.py signal [SHUFFLES]

These commands print the tables of docs/measures.md and docs/signal.md.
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

SKEWED = (0.35, 0.25, 0.2, 0.1, 0.1)  # the share of each class
GOLDEN_RATIO = 0.6180339887  # its multiples modulo 1 are evenly spread
# A `stats` summary with any of these phrases claims that labels and edges are related.
CLAIMS = ("Homophilous", "Weakly", "Heterophilous", "is informative", "tells little", "rare class")


@dataclass(frozen=True)
class Family:
    """A graph shape on which the verdicts are tested."""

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


def spread_labels(nodes, shares):
    """Return labels with these class shares, spread evenly over the ids."""
    return np.searchsorted(np.cumsum(shares), (np.arange(nodes) + 0.5) * GOLDEN_RATIO % 1)


def families():
    random = np.random.default_rng(0)

    def uniform(nodes, rows):
        return random.integers(nodes, size=(rows, 2))

    def random_directions(edges):
        return random.permuted(edges, axis=1)

    def zipf(nodes, rows):
        probabilities = 1 / np.arange(1, nodes + 1)
        hubs = random.choice(nodes, rows, p=probabilities / probabilities.sum())
        return np.column_stack([random.integers(nodes, size=rows), hubs])

    def permuted(edges, shares):
        """Return a family with permuted ids, in which every class has some of the hubs."""
        ids = random.permutation(edges.max() + 1)
        return Family(ids[edges], spread_labels(len(ids), shares)[ids.argsort()])

    leaves, users = np.arange(5, 1000), np.arange(30, 1000).repeat(3)
    clique = np.column_stack(np.triu_indices(10, 1))
    return {
        "Random, 60 nodes": Family(uniform(60, 200), spread_labels(60, (0.5, 0.5))),
        "Random, 2,000 nodes": Family(
            uniform(2000, 8000), spread_labels(2000, SKEWED), directed=True
        ),
        "5 stars": permuted(np.column_stack([leaves, leaves % 5]), (1 / 3,) * 3),
        "Zipf degrees": replace(permuted(zipf(2000, 8000), SKEWED), directed=True),
        "Bipartite, 30 items": permuted(
            np.column_stack([users, random.integers(30, size=len(users))]), SKEWED
        ),
        "50 cliques": Family(
            random_directions(np.concatenate([clique + 10 * index for index in range(50)])),
            spread_labels(500, SKEWED),
        ),
        "A 1% class": Family(uniform(3000, 15_000), spread_labels(3000, (0.99, 0.01))),
        "A 1% class, Zipf degrees": permuted(zipf(3000, 15_000), (0.99, 0.01)),
        "Pareto weights": Family(
            uniform(2000, 10_000), spread_labels(2000, SKEWED), random.pareto(1.5, 10_000) + 1, True
        ),
        "A 1% class, Pareto weights": Family(
            uniform(3000, 15_000), spread_labels(3000, (0.99, 0.01)), random.pareto(1.5, 15_000) + 1
        ),
        "Ordered ids": Family(np.sort(uniform(1000, 5000), axis=1), np.arange(1000) // 200),
        "40 classes, Zipf degrees": permuted(zipf(2000, 8000), (1 / 40,) * 40),
        "Twins in groups of 4": permuted(
            np.column_stack(
                [
                    np.arange(800).repeat(3),
                    800 + uniform(400, 300).reshape(200, 3).repeat(4, 0).ravel(),
                ]
            ),
            SKEWED,
        ),
    }


def texas():
    graph = graphaudit.load("texas")
    return Family(np.column_stack(graph.edges.arcs()[:2]), graph.labels.astype(np.int64))


def random_splits(nodes, random):
    part = random.integers(4, size=(1, nodes))
    return Splits(train=part < 2, validation=part == 2, test=part == 3)


def null_rates(family, shuffles):
    """Return each command's false-positive rate, and the coverage of the 95% chance intervals."""
    random, graph, rows = np.random.default_rng(1), family.load(), []
    for _ in range(shuffles):
        shuffled = with_shuffled_labels(graph, random.permutation(graph.nodes))
        shuffled = shuffled.with_splits(random_splits(graph.nodes, random))
        stats, findings = graphaudit.stats(shuffled), graphaudit.check(shuffled).findings
        rules, summary = {finding.rule for finding in findings}, " ".join(stats.reading)
        rows.append(
            {
                "stats": any(claim in summary for claim in CLAIMS),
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
    """Give 80% of the rows a new target, from the class `step` after that of their source."""
    edges, labels = family.edges.copy(), family.labels
    target_class = (labels[edges[:, 0]] + step) % (labels.max() + 1)
    moved = random.random(len(edges)) < 0.8
    for label in np.unique(labels[family.edges[:, 1]]):
        rows = np.flatnonzero(moved & (target_class == label))
        targets = family.edges[labels[family.edges[:, 1]] == label, 1]
        edges[rows, 1] = random.choice(targets, len(rows))
    return replace(family, edges=edges)


def with_duplicate_nodes(family, random):
    """Add a third as many nodes, in pairs that share a label and five targets."""
    nodes, pairs = len(family.labels), len(family.labels) // 6
    targets = random.integers(nodes, size=(pairs, 5)).repeat(2, axis=0).ravel()
    rows = np.column_stack([nodes + np.arange(2 * pairs).repeat(5), targets])
    return Family(
        np.vstack([family.edges, rows]),
        np.append(family.labels, random.choice(family.labels, pairs).repeat(2)),
        None if family.weights is None else np.append(family.weights, np.ones(len(rows))),
    )


def detection_rates(family, draws):
    """Return each command's power on a planted effect, or None if the shape cannot show it."""
    random = np.random.default_rng(2)

    def homophily():
        sentence = graphaudit.stats(rewired(family, 0, random).load()).reading[0]
        return sentence.startswith(("Homophilous", "Weakly", "The rare class"))

    def direction():
        return graphaudit.directed(rewired(family, 1, random).load()).verdict.gain

    def copies():
        findings = graphaudit.check(with_duplicate_nodes(family, random).load()).findings
        return any(finding.rule == "twin-leakage" for finding in findings)

    tests = {
        "stats": homophily,
        "directed": direction if family.directed else None,
        "check": copies,
    }
    return {
        key: test and float(np.mean([test() for _ in range(draws)])) for key, test in tests.items()
    }


def to_splits(parts):
    """Return one split, from 0 for training, 1 for validation and 2 for test nodes."""
    return Splits(train=parts[None] == 0, validation=parts[None] == 1, test=parts[None] == 2)


def per_class(train, validation=None):
    """Return a splitter that takes `train` nodes per class for training, as in Planetoid.

    `validation` is also per class. By default it is a quarter of the remaining nodes.
    """

    def split(labels, random):
        parts = np.where(random.random(len(labels)) < 0.25 * (validation is None), 1, 2)
        for label in np.unique(labels):
            members = random.permutation(np.flatnonzero(labels == label))
            parts[members[: train + (validation or 0)]] = 1
            parts[members[:train]] = 0
        return to_splits(parts)

    return split


def shifted_test(labels, random):
    """Return a split that tests half of the last class, and a tenth of the others."""
    is_test = random.random(len(labels)) < np.where(labels == labels.max(), 0.5, 0.1)
    return to_splits(np.where(is_test, 2, random.random(len(labels)) < 0.3))


@dataclass(frozen=True)
class Protocol:
    """A graph whose edges are informative about its labels, and a way to split it."""

    load: Callable
    split: Callable | None = None  # by default, `signal`'s own three random splits
    features: bool = False

    def draw(self, random):
        graph = self.load(random)
        return graph if self.features else graph.with_features(None)

    def answers(self, graph, random):
        """Return whether `signal` says that the graph helps, and that direction helps."""
        splits = self.split and self.split(graph.labels, random)
        result = graphaudit.signal(graph.with_splits(splits), seed=int(random.integers(2**31)))
        return result.graph_helps == "yes", result.direction_helps == "yes"


def generated(nodes, shares, target=lambda labels, random: labels):
    """Return a generator of graphs with 80% intra-class edges and eight weak features."""

    def load(random):
        labels = spread_labels(nodes, shares)
        family = rewired(Family(random.integers(nodes, size=(4 * nodes, 2)), labels), 0, random)
        centres = 0.3 * random.normal(size=(len(shares), 8))
        features = centres[labels] + random.normal(size=(nodes, 8))
        edges = random.permuted(family.edges, axis=1)
        return graphaudit.load(edges, target(labels, random), features=features)

    return load


def regression_target(labels, random):
    return labels + random.normal(0, 0.5, len(labels))


def multi_label(labels, random):
    """Return ten rare labels, each of which is more common in one class."""
    probabilities = np.where(labels[:, None] == np.arange(10) % (labels.max() + 1), 0.4, 0.02)
    return 1 * (random.random(probabilities.shape) < probabilities)


def benchmark(name):
    loaded = cache(lambda: graphaudit.load(name))
    return lambda random: loaded()


def generated_protocols():
    majority, binary = (0.6, 0.2, 0.1, 0.1), (0.9, 0.1)
    return {
        "600 nodes, 5 per class": Protocol(generated(600, SKEWED), per_class(5)),
        "600 nodes, 20 per class": Protocol(generated(600, SKEWED), per_class(20)),
        "600 nodes, 20 per class, features": Protocol(generated(600, SKEWED), per_class(20), True),
        "A 60% class, 20 + 20 per class": Protocol(generated(600, majority), per_class(20, 20)),
        "A 60% class, 20 + 20 per class, features": Protocol(
            generated(600, majority), per_class(20, 20), True
        ),
        "A 10% class of two, 20 per class": Protocol(generated(600, binary), per_class(20)),
        "Other class shares in the test set": Protocol(generated(600, SKEWED), shifted_test),
        "130 nodes, 3 classes": Protocol(generated(130, (0.4, 0.3, 0.3))),
        "160 nodes, 2 classes, features": Protocol(generated(160, (0.5, 0.5)), features=True),
        "60 nodes, 3 per class": Protocol(generated(60, (0.4, 0.3, 0.3)), per_class(3)),
        "160 nodes, regression": Protocol(generated(160, SKEWED, regression_target)),
        "200 nodes, multi-label": Protocol(generated(200, SKEWED, multi_label)),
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
    """Permute the labels, which makes them independent of the edges and the features."""
    return graph.with_target(graph.target.take(order))


def with_uninformative_edges(graph, order):
    """Permute the labels and the features together, so that only the edges are uninformative."""
    features = FeatureMatrix(graph.features()[order])
    return with_shuffled_labels(graph, order).with_features(HeldFeatures(features))


def false_yes_rates(protocol, null, shuffles):
    """Return the shares of shuffles in which the graph, and direction, are said to help."""
    random, answers = np.random.default_rng(3), []
    for _ in range(shuffles):
        graph = protocol.draw(random)
        answers.append(protocol.answers(null(graph, random.permutation(graph.nodes)), random))
    return np.mean(answers, axis=0).tolist()


def detection_rate(protocol, draws):
    """Return the share of draws in which the graph is said to help, with its true labels."""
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
            *null_rates(family, shuffles).values(),
            *detection_rates(family, shuffles // 2).values(),
        ]
        print_row(name, shares)


if __name__ == "__main__":
    if sys.argv[1:2] == ["signal"]:
        signal_table(int(sys.argv[2]) if len(sys.argv) > 2 else 100)
    else:
        measures_table(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
