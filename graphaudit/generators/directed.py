"""Rossi's directed models."""

import numpy as np

from graphaudit.generators.blocks import random_edges
from graphaudit.generators.sample import Draw, require, require_classes, require_room, require_share

_BASE_WEIGHT = 0.01  # of a node that nothing points to yet


def attachment(
    random: np.random.Generator,
    *,
    homophily: float,
    classes: int = 5,
    nodes: int = 1000,
    degree: float = 2,
) -> Draw:
    """Each new node points to `degree` older ones, by in-degree times compatibility."""
    require_share("homophily", homophily)
    require_classes(classes, nodes)
    require(
        1 <= degree < nodes and degree == int(degree),
        "degree",
        degree,
        "a whole number of edges for each new node",
    )
    require_room(nodes, 2 * nodes * degree)
    others = random.random((classes, classes)) * (1 - np.eye(classes))
    totals = others.sum(axis=1, keepdims=True)
    compatibility = homophily * np.eye(classes) + (1 - homophily) * others / totals
    labels = random.integers(classes, size=nodes)
    # For each class: its nodes so far, and each of them once more for every edge that it has drawn.
    members: list[list[int]] = [[] for _ in range(classes)]
    urns: list[list[int]] = [[] for _ in range(classes)]
    weights, edges = np.zeros(classes), []
    for node, label in enumerate(labels.tolist()):
        limits, chosen = (weights * compatibility[label]).cumsum(), dict[int, int]()
        reachable = sum(
            len(group) for group, share in zip(members, compatibility[label], strict=True) if share
        )
        while len(chosen) < min(degree, reachable):
            group = int(limits.searchsorted(random.random() * limits[-1], "right"))
            urn, place = urns[group], random.random() * weights[group]
            lucky = min(int((place - len(urn)) / _BASE_WEIGHT), len(members[group]) - 1)
            chosen[urn[int(place)] if place < len(urn) else members[group][lucky]] = group
        for target, group in chosen.items():
            edges.append((node, target))
            urns[group].append(target)
            weights[group] += 1
        members[label].append(node)
        weights[label] += _BASE_WEIGHT
    source, targets = np.array(edges, np.int64).reshape(-1, 2).T
    return Draw(source=source, target=targets, labels=labels, directed=True)


def in_out(random: np.random.Generator, *, nodes: int = 5000, degree: float = 5) -> Draw:
    """A node's label says whether its in-neighbours' mean feature exceeds its out-neighbours'."""
    require(nodes >= 2, "nodes", nodes, "at least 2")
    require(0 < degree < nodes, "degree", degree, "a mean out-degree above 0 and below the nodes")
    require_room(nodes, nodes * degree)
    source, target = random_edges(
        np.array([0, nodes]), np.array([[degree / nodes]]), random, directed=True
    )
    feature = random.uniform(-1, 1, nodes).astype(np.float32)
    incoming, outgoing = (
        np.bincount(at, feature[of], nodes) / np.maximum(np.bincount(at, minlength=nodes), 1)
        for at, of in ((target, source), (source, target))
    )
    labels = (incoming > outgoing).astype(np.int64)
    return Draw(
        source=source, target=target, labels=labels, directed=True, features=feature[:, None]
    )
