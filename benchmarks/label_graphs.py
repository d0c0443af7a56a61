"""Random graphs without label noise, for `suspects.py`.

Each generator takes a number of nodes and a random generator, and returns edges, labels and
features or None. It draws its own difficulty, so that one name covers easy and hard graphs.
"""

import numpy as np
from scipy.spatial import KDTree

import graphaudit


def _classes(nodes, random):
    return random.permutation(nodes) % random.integers(2, 6)


def _block_edges(labels, random, activity=None, shift=0):
    """Draw edges, many of which lead to the class that is `shift` after their source's."""
    nodes, classes = len(labels), labels.max() + 1
    activity = np.ones(nodes) if activity is None else activity
    count = nodes * random.choice([3, 6, 12]) // 2
    sources, targets = random.choice(nodes, (2, count), p=activity / activity.sum())
    is_planted = random.random(count) < random.uniform(0.4, 0.95)
    for label in range(classes):
        rows = is_planted & ((labels[sources] + shift) % classes == label)
        weights = activity * (labels == label)
        targets[rows] = random.choice(nodes, rows.sum(), p=weights / weights.sum())
    return np.column_stack([sources, targets])


def _class_means(labels, random):
    return random.normal(size=(labels.max() + 1, 8))[labels] * random.uniform(0.3, 1.1)


def _nearest_edges(points):
    neighbours = KDTree(points).query(points, 6)[1][:, 1:]
    return np.column_stack([np.arange(len(points)).repeat(5), neighbours.ravel()])


def blocks(nodes, random):
    labels = _classes(nodes, random)
    return _block_edges(labels, random), labels, None


def gaussian_features(nodes, random):
    edges, labels, _ = blocks(nodes, random)
    return edges, labels, _class_means(labels, random) + random.normal(size=(nodes, 8))


def heavy_tailed_features(nodes, random):
    edges, labels, _ = blocks(nodes, random)
    return edges, labels, _class_means(labels, random) + random.standard_t(3, (nodes, 8))


def words(nodes, random):
    edges, labels, _ = blocks(nodes, random)
    topics = 0.4 * random.dirichlet(np.full(100, 0.3), labels.max() + 1) + 0.006
    lengths = random.lognormal(2.5, 0.6, (nodes, 1))
    return edges, labels, random.poisson(topics[labels] * lengths).astype(float)


def hubs(nodes, random):
    labels = _classes(nodes, random)
    return _block_edges(labels, random, random.pareto(2, nodes) + 0.5), labels, None


def heterophilous(nodes, random):
    labels = _classes(nodes, random)
    features = _class_means(labels, random) + random.normal(size=(nodes, 8))
    return _block_edges(labels, random, shift=1), labels, features


def imbalanced(nodes, random):
    labels = (random.permutation(nodes) < 0.15 * nodes).astype(int)
    features = _class_means(labels, random) + random.normal(size=(nodes, 8))
    return _block_edges(labels, random), labels, features


def regions(nodes, random):
    """Link nearest neighbours in the plane, and label them by Voronoi cell."""
    points, classes = random.random((nodes, 2)), random.integers(2, 6)
    return _nearest_edges(points), KDTree(points[: 2 * classes]).query(points)[1] % classes, None


def ring(nodes, random):
    """Draw a small-world graph whose classes are arcs of the ring."""
    sources = np.arange(nodes).repeat(2)
    targets = (sources + np.tile([1, 2], nodes)) % nodes
    is_rewired = random.random(len(targets)) < random.uniform(0.05, 0.4)
    targets[is_rewired] = random.integers(nodes, size=is_rewired.sum())
    return np.column_stack([sources, targets]), np.sort(_classes(nodes, random)), None


def feature_rule(nodes, random):
    """The label is a nonlinear function of the features, and the edges are random."""
    x = random.normal(size=(nodes, 6))
    labels = x[:, 0] + x[:, 1] + random.uniform(0, 1) * x[:, 2] * x[:, 3] > 0
    return random.integers(nodes, size=(2 * nodes, 2)), labels.astype(int), x


def neighbour_rule(nodes, random):
    """The label is the sign of the sum of the neighbours' first feature."""
    x, edges = random.normal(size=(nodes, 4)), random.integers(nodes, size=(3 * nodes, 2))
    sums = np.bincount(edges.ravel(), x[edges[:, ::-1].ravel(), 0], nodes)
    return edges, (sums > 0).astype(int), x


def activity(nodes, random):
    """The label is a quantile of expected degree, as in the airport graphs."""
    weights = random.pareto(1.5, nodes) + 1
    edges = random.choice(nodes, (8 * nodes, 2), p=weights / weights.sum())
    return edges, weights.argsort().argsort() * random.integers(2, 5) // nodes, None


GENERATORS = {
    generator.__name__: generator
    for generator in (
        *(blocks, gaussian_features, heavy_tailed_features, words, hubs, heterophilous),
        *(imbalanced, regions, ring, feature_rule, neighbour_rule, activity),
    )
}


def generated(name, nodes, seed):
    random = np.random.default_rng([seed, nodes, *name.encode()])
    edges, labels, features = GENERATORS[name](nodes, random)
    return graphaudit.load(edges, labels, features=features)
