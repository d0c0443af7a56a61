"""The papers' random graph models. Each takes a random generator and its options."""

import inspect
import math
from collections.abc import Callable, Mapping
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np

from graphaudit import progress
from graphaudit.errors import UsageError, quoted, suggestion
from graphaudit.generators.synthetic_graph import (
    SyntheticGraph,
    require,
    require_classes,
    require_memory,
    require_share,
)
from graphaudit.kernels import parallel
from graphaudit.kernels.keys import BOTH, pack, unpack
from graphaudit.kernels.runs import is_among
from graphaudit.kernels.types import Array
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.measures.formulas import entropy
from graphaudit.model.graph import Graph

_BASE_WEIGHT = 0.01  # added to each in-degree in `attachment`, so that new nodes can be chosen
_MAX_ROUNDS = 100  # of rejection sampling, before the graph counts as full
_BISECTION_STEPS = 50  # about the bits of a float64


def sbm(
    random: np.random.Generator,
    *,
    p0: float | None = None,
    p1: float | None = None,
    h_adj: float | None = None,
    li: float | None = None,
    nodes: int = 1000,
    degree: float = 10,
) -> SyntheticGraph:
    """Sample Platonov et al.'s stochastic block model with four classes.

    A share p0 of a class's edges stays in it, p1 goes to its partner class, and the other two
    classes share the rest equally.
    """
    if h_adj is not None and li is not None and p0 is None and p1 is None:
        p0, p1 = _solve_shares(h_adj, li)
    elif p0 is None or p1 is None or h_adj is not None or li is not None:
        raise UsageError(
            "sbm needs one pair of options.", "give --p0 and --p1, or --h-adj and --li"
        )
    require_share("p0", p0)
    require(0 <= p1 <= 1 - p0 + 1e-9, "p1", p1, f"a share from 0 to {1 - p0:g}")
    own, partner = np.eye(4), np.eye(4)[::-1]
    shares = p0 * own + p1 * partner + max(1 - p0 - p1, 0) / 2 * (1 - own - partner)
    return _equal_blocks(shares, nodes, degree, random)


def uniform(
    random: np.random.Generator,
    *,
    homophily: float,
    classes: int = 5,
    nodes: int = 2000,
    degree: float = 10,
) -> SyntheticGraph:
    """Sample Luan et al.'s model, whose edges between classes are spread evenly."""
    require_share("homophily", homophily)
    require_classes(classes, nodes)
    own = np.eye(classes)
    return _equal_blocks(
        homophily * own + (1 - homophily) / (classes - 1) * (1 - own), nodes, degree, random
    )


def attachment(
    random: np.random.Generator,
    *,
    homophily: float,
    classes: int = 5,
    nodes: int = 1000,
    degree: float = 2,
) -> SyntheticGraph:
    """Grow a graph by preferential attachment, weighted by in-degree times class compatibility."""
    require_share("homophily", homophily)
    require_classes(classes, nodes)
    require(
        1 <= degree < nodes and degree == int(degree),
        "degree",
        degree,
        "a whole number of edges for each new node",
    )
    require_memory(nodes, 2 * nodes * degree)
    others = random.random((classes, classes)) * (1 - np.eye(classes))
    totals = others.sum(axis=1, keepdims=True)
    compatibility = homophily * np.eye(classes) + (1 - homophily) * others / totals
    labels = random.integers(classes, size=nodes)
    # For each class: its nodes so far, and each of them once more for every edge that points to it.
    members: list[list[int]] = [[] for _ in range(classes)]
    urns: list[list[int]] = [[] for _ in range(classes)]
    weights, edges = np.zeros(classes), []
    for node, label in enumerate(labels.tolist()):
        cumulative, chosen = (weights * compatibility[label]).cumsum(), dict[int, int]()
        reachable = sum(
            len(group) for group, share in zip(members, compatibility[label], strict=True) if share
        )
        while len(chosen) < min(degree, reachable):
            group = int(cumulative.searchsorted(random.random() * cumulative[-1], "right"))
            urn, position = urns[group], random.random() * weights[group]
            member = min(int((position - len(urn)) / _BASE_WEIGHT), len(members[group]) - 1)
            chosen[urn[int(position)] if position < len(urn) else members[group][member]] = group
        for target, group in chosen.items():
            edges.append((node, target))
            urns[group].append(target)
            weights[group] += 1
        members[label].append(node)
        weights[label] += _BASE_WEIGHT
    source, targets = np.array(edges, np.int64).reshape(-1, 2).T
    return SyntheticGraph(source=source, target=targets, labels=labels, directed=True)


def in_out(random: np.random.Generator, *, nodes: int = 5000, degree: float = 5) -> SyntheticGraph:
    """Label random nodes by whether in- or out-neighbours have the higher mean feature."""
    require(nodes >= 2, "nodes", nodes, "at least 2")
    require(0 < degree < nodes, "degree", degree, "a mean out-degree above 0 and below the nodes")
    require_memory(nodes, nodes * degree)
    source, target = _random_edges(
        np.array([0, nodes]), np.array([[degree / nodes]]), random, directed=True
    )
    feature = random.uniform(-1, 1, nodes).astype(np.float32)
    incoming, outgoing = (
        np.bincount(node, feature[neighbour], nodes)
        / np.maximum(np.bincount(node, minlength=nodes), 1)
        for node, neighbour in ((target, source), (source, target))
    )
    labels = (incoming > outgoing).astype(np.int64)
    return SyntheticGraph(
        source=source, target=target, labels=labels, directed=True, features=feature[:, None]
    )


def configuration(random: np.random.Generator, *, source: Graph) -> SyntheticGraph:
    """Sample the configuration model. It keeps every degree, so self-loops and repeats occur."""
    stubs = random.permutation(np.concatenate(source.edges.pairs()))
    return _replace_edges(source, stubs[: len(stubs) // 2], stubs[len(stubs) // 2 :])


def add_edges(
    random: np.random.Generator, *, source: Graph, k: int, gamma: float = 0
) -> SyntheticGraph:
    """Add k / 2 edges to adjacent classes on a ring, as Ma et al. do.

    With probability gamma, an edge goes to any other class instead.
    """
    require(k >= 0, "k", k, "a number of adjacency entries, two for each edge")
    require(0 <= gamma <= 1, "gamma", gamma, "a probability from 0 to 1")
    require_memory(source.nodes, 2 * k)
    classes, labelled = len(source.classes), np.flatnonzero(source.labels >= 0)
    if classes < 2:
        raise UsageError(f"{source.name} has fewer than two classes.", "choose another source")
    by_class = labelled[source.labels[labelled].argsort(kind="stable")]
    sizes = np.bincount(source.labels[labelled])
    starts, keys = sizes.cumsum() - sizes, source.edges.keys | BOTH
    total = len(keys) + k // 2
    for _ in range(_MAX_ROUNDS):
        if len(keys) == total:
            return _replace_edges(source, *unpack(keys))
        count = 2 * (total - len(keys)) + 1000
        node = random.choice(labelled, count)
        ring_step, random_step = random.choice([-1, 1], count), random.integers(1, classes, count)
        label = (
            source.labels[node] + np.where(random.random(count) < gamma, random_step, ring_step)
        ) % classes
        candidates = pack(node, by_class[starts[label] + random.integers(sizes[label])]) | BOTH
        candidates = candidates[np.sort(np.unique(candidates, return_index=True)[1])]
        keys = np.sort(
            np.concatenate([keys, candidates[~is_among(candidates, keys)][: total - len(keys)]])
        )
    raise UsageError(f"{source.name} has no room for {k // 2} such edges.", "give a smaller --k")


MODELS: dict[str, Callable[..., SyntheticGraph]] = {
    "sbm": sbm,
    "uniform": uniform,
    "add-edges": add_edges,
    "configuration": configuration,
    "attachment": attachment,
    "in-out": in_out,
}


def choose_model(name: str, given: Mapping[str, Any]) -> Callable[..., SyntheticGraph]:
    """Return the generator of this name, after checking that it takes the given parameters."""
    if (model := MODELS.get(name.lower().replace("_", "-"))) is None:
        raise UsageError(
            f"{quoted(name)} is not a model.", suggestion(name, MODELS, f"use {', '.join(MODELS)}")
        )
    parameters = dict(list(inspect.signature(model).parameters.items())[1:])

    def as_option(key: str) -> str:
        return "a SOURCE" if key == "source" else f"--{key.replace('_', '-')}"

    hint = f"{name} takes {', '.join(map(as_option, parameters))}"
    if unknown := set(given) - set(parameters):
        raise UsageError(f"{name} does not take {as_option(min(unknown))}.", hint)
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in given:
            raise UsageError(f"{name} needs {as_option(key)}.", hint)
    return model


def _replace_edges(graph: Graph, source: Array, target: Array) -> SyntheticGraph:
    """Return a graph with these edges, and the labels, features and splits of `graph`."""
    if not graph.classes:
        raise UsageError(f"{graph.name} has no classes.", NO_CLASSES)
    if error := graph.task.download_error:
        progress.notice(f"The features are left out. {error.message}")
    return SyntheticGraph(
        source=source,
        target=target,
        labels=graph.labels,
        features=graph.features() if graph.features else None,
        splits=graph.splits,
        original=graph,
    )


def _random_edges(
    bounds: Array, probabilities: Array, random: np.random.Generator, *, directed: bool
) -> tuple[Array, Array]:
    """Sample each edge independently, with the probability given for its two blocks.

    Block b holds the nodes from `bounds[b]` to `bounds[b + 1]`. Sampling a Poisson number of pairs
    at the rate -log(1 - p) and merging repeats gives each pair the probability p.
    """
    blocks, sizes, drawn = range(len(probabilities)), np.diff(bounds), []
    for first, second in (
        product(blocks, repeat=2) if directed else combinations_with_replacement(blocks, 2)
    ):
        pairs = sizes[first] * sizes[second] / (2 if first == second and not directed else 1)
        count = random.poisson(-math.log1p(-probabilities[first, second]) * pairs)
        endpoints = [
            random.integers(bounds[block], bounds[block + 1], count, np.int32)
            for block in (first, second)
        ]
        drawn.append(
            pack(*endpoints) if directed else pack(np.minimum(*endpoints), np.maximum(*endpoints))
        )
    keys = np.concatenate(drawn)
    drawn.clear()
    parallel.sort(keys)
    keys = keys[(keys >= 0) & (np.diff(keys, prepend=-1) != 0)]
    (low, high), forward = unpack(keys), keys & 1 == 1
    return (np.where(forward, low, high), np.where(forward, high, low)) if directed else (low, high)


def _equal_blocks(
    shares: Array, nodes: int, degree: float, random: np.random.Generator
) -> SyntheticGraph:
    """Sample a block model of equal classes, where `shares[a, b]` of a's edges lead to b."""
    classes = len(shares)
    require_classes(classes, nodes)
    max_degree = nodes / classes / shares.max()
    require(
        0 < degree < max_degree,
        "degree",
        degree,
        f"a degree above 0 and below {max_degree:g}, or more nodes",
    )
    require_memory(nodes, nodes * degree / 2)
    bounds = np.arange(classes + 1) * nodes // classes
    source, target = _random_edges(
        bounds, shares * degree * classes / nodes, random, directed=False
    )
    return SyntheticGraph(
        source=source, target=target, labels=np.arange(classes).repeat(np.diff(bounds))
    )


def _asymptotic_informativeness(p0: float, p1: float) -> float:
    """Return the LI that `sbm` tends to as the graph grows."""
    p2 = (1 - p0 - p1) / 2
    return 1 - entropy(np.array([p0, p1, max(p2, 0), max(p2, 0)])) / math.log(4)


def informativeness_range(h_adj: float) -> tuple[float, float]:
    """Return the lowest and highest LI that `sbm` can have at this adjusted homophily."""
    p0 = (3 * h_adj + 1) / 4
    return max(_asymptotic_informativeness(p0, (1 - p0) / 3), 0), _asymptotic_informativeness(
        p0, 1 - p0
    )


def _solve_shares(h_adj: float, li: float) -> tuple[float, float]:
    """Return the p0 and p1 that give `sbm` this h_adj and LI, allowing for rounded input."""
    require(-1 / 3 - 1e-3 <= h_adj <= 1, "h-adj", h_adj, "a value from -0.333 to 1")
    h_adj = max(h_adj, -1 / 3)
    lowest, highest = informativeness_range(h_adj)
    if not lowest - 5e-4 <= li <= highest + 5e-4:
        raise UsageError(
            f"No such block model has h_adj {h_adj:g} and LI {li:g}.",
            f"at that h_adj, LI can be from {lowest:.3f} to {highest:.3f}",
        )
    p0 = (3 * h_adj + 1) / 4
    low, high = (1 - p0) / 3, 1 - p0
    for _ in range(_BISECTION_STEPS):  # LI rises with p1 on this interval
        middle = (low + high) / 2
        low, high = (
            (middle, high) if _asymptotic_informativeness(p0, middle) < li else (low, middle)
        )
    return p0, low
