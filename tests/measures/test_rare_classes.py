"""How a rare class that keeps to itself enters the reading."""

from itertools import combinations

import numpy as np
import pytest

import graphaudit


def with_rare_class(own_edges, size, classes=3, alike=0.0):
    """The rare class is the last, and has only its own edges."""
    random, nodes = np.random.default_rng(0), 12_000
    sources, targets = random.integers(nodes, size=(2, 40_000))
    targets = np.where(
        random.random(40_000) < alike, targets + (sources - targets) % classes, targets
    )
    edges = np.vstack([np.column_stack([sources, targets % nodes]), nodes + np.array(own_edges)])
    return graphaudit.stats(edges, np.append(np.arange(nodes) % classes, [classes] * size))


@pytest.mark.parametrize("alike", [0.0, 0.15])
def test_six_nodes_and_four_edges_do_not_enter_the_summary(alike):
    result = with_rare_class([(0, 1), (1, 2), (3, 4), (4, 5)], 6, alike=alike)
    assert result.reading[0].startswith("Weakly homophilous" if alike else "Not homophilous")
    assert result.lift is None and "rare class" not in " ".join(result.reading)


def test_a_small_clique_follows_the_overall_summary():
    reading = with_rare_class(list(combinations(range(6), 2)), 6).reading
    assert reading[0].startswith("Not homophilous") and reading[2].startswith("The rare class '3'")


@pytest.mark.parametrize(("alike", "position"), [(0.15, 2), (0.6, 2), (0.0, 0)])
def test_a_rare_class_never_replaces_the_overall_summary(alike, position):
    reading = with_rare_class(list(combinations(range(8), 2)), 8, alike=alike).reading
    assert reading.pop(position).startswith("The rare class '3'")
    assert "(h_adj" in reading[0] and "(LI" in reading[1]
