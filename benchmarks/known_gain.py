"""Compare `signal` with hand-written LightGBM on generated graphs whose true gain is known.

    python benchmarks/known_gain.py [COUNT] [--families NAME ...] [--seed N]

The families take turns until there are COUNT graphs. Each draws a node's log-odds (for a regression
target, its mean) as an own part plus a graph part. The true gain is the score of an oracle that
knows both, minus that of an oracle that knows only the node's own features.

To add a family, write a function from a `Population` to a `World`, and decorate it with `family`.
"""

import argparse
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import lightgbm
import numpy as np
import pandas as pd
from scipy import optimize, spatial, special
from sklearn.metrics import r2_score, roc_auc_score

import graphaudit

NODES = (2000, 4000)
COLUMNS = (8, 30)
DEGREES = (4, 12)
EFFECT_SIZES = (0.8, 2.2)  # the standard deviation of the graph part
OWN_SIZE = 1.5  # the standard deviation of the own part
REGRESSION_NOISE = 1.5
POSITIVE_SHARES = {"balanced": 0.4, "rare": 0.06}
TASKS = ("balanced", "rare", "regression")
RUNS = 3  # splits of each graph, as in `signal`
LARGE_GAIN = 0.05

# "uninformative": the edges are independent of everything else.
# "mirror": the edges follow the features, so they add nothing given unlimited labels.
# "effect": the label depends on the graph.
Kind = Literal["uninformative", "mirror", "effect"]


def standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


class Population:
    """Nodes with skewed and mixed columns, and an own part made of thresholds and interactions.

    Columns 0 to 5 make the own part. Those from 6 on are free for the graph part, which is then
    independent of the node's own features.
    """

    def __init__(self, random):
        self.random, self.nodes = random, int(random.integers(*NODES))
        self.degree = int(random.integers(*DEGREES))
        self.normal = z = random.normal(size=(self.nodes, random.integers(*COLUMNS)))
        forms = [np.exp, np.asarray, lambda column: np.floor(np.exp(1 + column / 2))]
        self.features = pd.DataFrame(
            {f"x{index}": forms[index % 3](column) for index, column in enumerate(z.T)}
        )
        terms = [z[:, 0] > 0.5, z[:, 1] * z[:, 4], z[:, 0] - z[:, 3] > 0, z[:, 2], abs(z[:, 5])]
        weights = random.uniform(0.3, 1, len(terms))
        self.own = OWN_SIZE * standardised(standardised(np.column_stack(terms)) @ weights)

    def random_edges(self, *, hubs=False):
        """Return edges between random nodes. With `hubs`, the degrees have a heavy tail."""
        count = self.nodes * self.degree // 2
        popularity = self.random.pareto(1.5, self.nodes) + 1 if hubs else np.ones(self.nodes)
        targets = self.random.choice(self.nodes, count, p=popularity / popularity.sum())
        return simple_edges(self.random.integers(self.nodes, size=count), targets)

    def nearest_edges(self, points):
        """Return edges from each node to the nearest rows of `points`."""
        count = self.degree // 2
        nearest = spatial.KDTree(points).query(points, count + 1)[1][:, 1:]
        return simple_edges(np.arange(self.nodes).repeat(count), nearest.ravel())

    def edges_within(self, groups):
        """Return edges between random nodes of the same group, for groups numbered from 0."""
        order, sizes = np.argsort(groups), np.bincount(groups)
        sources = self.random.integers(self.nodes, size=self.nodes * self.degree // 2)
        starts = (sizes.cumsum() - sizes)[groups[sources]]
        return simple_edges(sources, order[starts + self.random.integers(sizes[groups[sources]])])

    def effect(self, values):
        """Scale values to a random effect size. A node without a value has no effect."""
        values = pd.Series(values, dtype=float)
        return self.random.uniform(*EFFECT_SIZES) * standardised(values).fillna(0).to_numpy()


def simple_edges(sources, targets):
    """Return a table of undirected edges without loops or repeats."""
    pairs = np.unique(np.sort(np.column_stack([sources, targets]), axis=1), axis=0)
    return pd.DataFrame(pairs[pairs[:, 0] != pairs[:, 1]], columns=["src", "dst"])


def both_ways(edges):
    reverse = edges.rename(columns={"src": "dst", "dst": "src"})
    return pd.concat([edges, reverse], ignore_index=True)


def over_neighbours(edges, values, statistic):
    """Return a pandas statistic of the neighbours' values, with a row for each node."""
    arcs, table = both_ways(edges), pd.DataFrame(values)
    aggregated = table.iloc[arcs.dst].groupby(arcs.src.to_numpy()).agg(statistic)
    return aggregated.reindex(table.index).squeeze(axis=1)


@dataclass
class World:
    """A graph, and the parts of its nodes' log-odds."""

    edges: pd.DataFrame  # columns after src and dst are edge attributes
    features: pd.DataFrame
    own: np.ndarray
    from_graph: np.ndarray | float = 0.0  # must be independent of the node's own features


FAMILIES: dict[str, tuple[Kind, Callable[[Population], World]]] = {}


def family(kind):
    """Register a function as a family of graphs, under its own name."""

    def register(function):
        FAMILIES[function.__name__] = kind, function
        return function

    return register


@family("uninformative")
def random_edges(people):
    return World(people.random_edges(), people.features, people.own)


@family("uninformative")
def random_hubs(people):
    return World(people.random_edges(hubs=True), people.features, people.own)


@family("mirror")
def similar_score(people):
    """Nodes are linked if their own parts are close."""
    score = people.own + people.random.normal(0, 0.1, people.nodes)
    return World(people.nearest_edges(score[:, None]), people.features, people.own)


@family("mirror")
def same_category(people):
    """Nodes are linked within a column of 200 categories, each of which shifts the label."""
    groups = people.random.integers(200, size=people.nodes)
    features = people.features.assign(category=[f"c{group}" for group in groups])
    own = people.own + people.random.normal(size=200)[groups]
    return World(people.edges_within(groups), features, own)


@family("effect")
def neighbours_mean(people):
    edges = people.random_edges()
    means = over_neighbours(edges, people.normal[:, 7], "mean")
    return World(edges, people.features, people.own, people.effect(means))


@family("effect")
def neighbours_max(people):
    edges = people.random_edges()
    highest = over_neighbours(edges, people.normal[:, 6], "max")
    return World(edges, people.features, people.own, people.effect(highest))


@family("effect")
def neighbours_spread(people):
    edges = people.random_edges()
    highest, lowest = (over_neighbours(edges, people.normal[:, 7], end) for end in ("max", "min"))
    return World(edges, people.features, people.own, people.effect(highest - lowest))


@family("effect")
def hidden_communities(people):
    """Nodes are linked within 20 groups that no column shows, each of which shifts the label."""
    groups = people.random.integers(20, size=people.nodes)
    shifts = people.effect(people.random.normal(size=20)[groups])
    return World(people.edges_within(groups), people.features, people.own, shifts)


def draw_target(world, task, random):
    """Return the nodes' targets, and the predictions of the oracles without and with the graph.

    The own part is the best graph-free ranking, since the graph part is independent of it.
    """
    total = world.own + world.from_graph
    if task == "regression":
        return total + random.normal(0, REGRESSION_NOISE, len(total)), world.own, total
    intercept = optimize.brentq(
        lambda shift: special.expit(total + shift).mean() - POSITIVE_SHARES[task], -30, 30
    )
    return 1 * (random.random(len(total)) < special.expit(total + intercept)), world.own, total


def score(task, truth, predicted):
    return (r2_score if task == "regression" else roc_auc_score)(truth, predicted)


def hand_written_aggregates(world, target, is_train):
    """Return the columns that a practitioner would compute with pandas."""
    numeric, arcs = world.features.select_dtypes("number"), both_ways(world.edges)
    known = np.where(is_train, target, np.nan)
    parts = [
        arcs.groupby("src").size(),
        *(over_neighbours(world.edges, numeric, name) for name in ("mean", "max", "min")),
        *(over_neighbours(world.edges, known, name) for name in ("mean", "sum", "count")),
    ]
    if len(attributes := arcs.columns.drop(["src", "dst"])):
        parts.append(arcs.groupby("src")[attributes].agg(["sum", "mean", "max", "min"]))
    columns = pd.concat(parts, axis=1, ignore_index=True).reindex(world.features.index)
    return columns.add_prefix("aggregate_")


def lightgbm_score(task, table, target, split):
    """Return the test score of LightGBM, with early stopping on the validation nodes."""
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    train, validation = (
        lightgbm.Dataset(table[split[part]], target[split[part]]) for part in ("train", "valid")
    )
    settings = {
        "objective": "regression" if task == "regression" else "binary",
        "learning_rate": 0.05,
        "num_leaves": 15,
        "num_threads": 1,
        "verbose": -1,
    }
    stopping = lightgbm.early_stopping(30, verbose=False)
    model = lightgbm.train(settings, train, 1000, [validation], callbacks=[stopping])
    return score(task, target[split["test"]], model.predict(table[split["test"]]))


def peer_gain(task, world, target, split):
    """Return what the hand-written aggregates add to LightGBM on one split."""
    joined = world.features.join(hand_written_aggregates(world, target, split["train"]))
    without, with_graph = (
        lightgbm_score(task, table, target, split) for table in (world.features, joined)
    )
    return with_graph - without


class Outcome(NamedTuple):
    """The gains on one graph. The peer's answer applies `signal`'s thresholds to its splits."""

    family: str
    kind: Kind
    task: str
    true_gain: float
    signal_gain: float
    signal_answer: str
    peer_gain: float
    peer_answer: str


def peer_answer(gains):
    """Judge the mean gain by two standard errors over the splits."""
    mean, margin = np.mean(gains), 2 * np.std(gains, ddof=1) / len(gains) ** 0.5
    return "no" if mean + margin < 0.02 else "yes" if mean >= max(0.01, margin) else "unclear"


def run_graph(name, repeat, seed):
    """Generate one graph, which does not depend on the other families, and measure its gains."""
    key = zlib.crc32(name.encode())
    random, task = np.random.default_rng([seed, key, repeat]), TASKS[(key + repeat) % len(TASKS)]
    kind, generate = FAMILIES[name]
    world = generate(Population(random))
    target, *oracles = draw_target(world, task, random)
    quarters = random.integers(4, size=(RUNS, len(target)))
    masks = {"train": quarters < 2, "valid": quarters == 2, "test": quarters == 3}
    splits = [{part: mask[run] for part, mask in masks.items()} for run in range(RUNS)]
    without, with_graph = (
        np.mean([score(task, target[test], oracle[test]) for test in masks["test"]])
        for oracle in oracles
    )
    nodes = world.features.assign(id=np.arange(len(target)), label=target)
    result = graphaudit.signal(world.edges, nodes, label_col="label", splits=masks, directed=False)
    gains = [peer_gain(task, world, target, split) for split in splits]
    return Outcome(
        family=name,
        kind=kind,
        task=task,
        true_gain=with_graph - without,
        signal_gain=result.gain,
        signal_answer=result.graph_helps,
        peer_gain=np.mean(gains),
        peer_answer=peer_answer(gains),
    )


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_summary(outcomes):
    table = pd.DataFrame(outcomes)
    measures = {
        "`yes` on uninformative edges, %": (
            table.kind == "uninformative",
            lambda tool: table[f"{tool}_answer"] == "yes",
        ),
        "`no` on a gain over five points, %": (
            table.true_gain > LARGE_GAIN,
            lambda tool: table[f"{tool}_answer"] == "no",
        ),
        "Mean gain credited to a mirror, points": (
            table.kind == "mirror",
            lambda tool: table[f"{tool}_gain"],
        ),
        "Mean absolute error of the gain, points": (
            table.true_gain.notna(),
            lambda tool: abs(table[f"{tool}_gain"] - table.true_gain),
        ),
    }
    print("\n| Measure | Graphs | `signal` | LightGBM |\n|---|---|---|---|")
    for name, (is_counted, values) in measures.items():
        if is_counted.any():
            means = (100 * values(tool)[is_counted].mean() for tool in ("signal", "peer"))
            print_row(name, is_counted.sum(), *(f"{mean:z.1f}" for mean in means))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("count", nargs="?", type=int, default=200, help="the number of graphs")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.count < 1:
        parser.error("the count must be at least 1")
    print("| Family | Task | True gain | `signal` | LightGBM |\n|---|---|---|---|---|")
    outcomes = []
    for index in range(options.count):
        repeat, position = divmod(index, len(options.families))
        outcomes.append(row := run_graph(options.families[position], repeat, options.seed))
        print_row(
            row.family,
            row.task,
            f"{100 * row.true_gain:+z.1f}",
            f"{100 * row.signal_gain:+z.1f}, {row.signal_answer}",
            f"{100 * row.peer_gain:+z.1f}, {row.peer_answer}",
        )
    print_summary(outcomes)


if __name__ == "__main__":
    main()
