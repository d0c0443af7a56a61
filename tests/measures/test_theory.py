"""The properties of Platonov et al., section 2: where each holds, and where it fails."""

from itertools import combinations

import numpy as np
import pytest

import graphaudit
from graphaudit.measures.catalogue import MEASURES, measure
from graphaudit.measures.formulas import Mixing
from graphaudit.measures.tally import tally
from graphaudit.model.summaries import Cells, Summary

LI = {"li_edge", "li_node", "li_node_mi"}
EDGE_WISE = set(MEASURES) - {"h_node", "h_class", "li_node", "li_node_mi"}


def summary_of(ends):
    """The summary of a regular graph with these edge ends between classes."""
    ends = np.array(ends, float)
    first, second = np.nonzero(ends)
    sizes, cells = ends.sum(1).astype(int), ends[first, second]
    edges = int(ends.sum() / 2)
    return Summary(
        sizes=sizes,
        connected=sizes,
        table=tally([Cells(first, second, cells, cells)], sizes),
        measured_edges=edges,
        edge_statistics=None,
    )


def of(ends):
    return measure(Mixing(summary_of(ends))).values


def random_ends(seed):
    random = np.random.default_rng(seed)
    half = random.integers(1, 30, (classes := 2 + seed % 4, classes))
    return half + half.T


def constant(results, tolerance=1e-9):
    """The measures that take one value on all these graphs."""
    return {key for key in MEASURES if np.ptp([values[key] for values in results]) < tolerance}


def test_maximal_agreement():
    perfect = [of(np.diag(np.diag(random_ends(seed)))) for seed in range(12)]
    assert constant(perfect) == set(MEASURES) - {"modularity"}
    assert all(perfect[0][key] == pytest.approx(1) for key in constant(perfect))
    assert all(value < 1 for seed in range(12) for value in of(random_ends(seed)).values())


def test_li_is_also_maximal_where_classes_pair_up():
    paired = of(np.eye(4)[::-1] * 6)
    assert [paired[key] for key in LI] == pytest.approx([1, 1, 1])
    assert paired["h_adj"] == pytest.approx(-1 / 3)


def test_minimal_agreement():
    worst = [of((ends := random_ends(seed)) - np.diag(np.diag(ends))) for seed in range(12)]
    assert constant(worst) == {"h_edge", "h_node", "h_class", "h_bal", "h_unb"}
    one_like_edge = of([[2, 50], [50, 0]])
    stays_at_its_minimum = {key for key in constant(worst) if one_like_edge[key] <= worst[0][key]}
    assert stays_at_its_minimum == {"h_class", "h_unb"}


def configuration_model(labels, degrees, seed=0):
    ends = np.random.default_rng(seed).permutation(np.arange(len(labels)).repeat(degrees))
    return graphaudit.stats(ends.reshape(-1, 2), labels).measures


def test_constant_baseline():
    nodes = np.arange(12_000)
    labellings = [nodes % 2, nodes % 6, (nodes % 10 == 0) * 1]
    results = [
        configuration_model(y, degrees) for y in labellings for degrees in (10, 4 + 20 * (y == 0))
    ]
    assert constant(results, 0.05) == {"h_adj", "h_bal_adj", "modularity", "h_unb", *LI}
    assert all(abs(values[key]) < 0.04 for values in results for key in constant(results, 0.05))


@pytest.mark.parametrize("ratio", [3, 9])
def test_proposition_4(ratio):
    labels = np.arange(10_000) % 2
    found = configuration_model(labels, 4 * np.where(labels, ratio, 1))
    assert found["h_class"] == pytest.approx(ratio / (ratio + 1) - 1 / 2, abs=0.01)
    assert found["h_adj"] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("r", [4, 30])
def test_the_clique_with_leaves(r):
    edges = [*combinations(range(r), 2), *((leaf % r, leaf) for leaf in range(r, r * r))]
    found = graphaudit.stats(edges, np.arange(r * r) >= r)
    assert found.h_class == pytest.approx(1 / 2 - 1 / r)
    assert found.h_adj == pytest.approx(-1 / 2)


@pytest.mark.parametrize("seed", range(4))
def test_empty_class_tolerance(seed):
    summary = summary_of(random_ends(seed) + 40 * np.eye(2 + seed % 4))
    padded = summary_of(np.pad(summary.table.matrix, (0, 1)))
    results = [measure(Mixing(one)).values for one in (summary, padded)]
    # The paper's h_bal and h_bal_adj would change too; ours average over classes with an edge.
    assert constant(results) == set(MEASURES) - {"h_class"}


def monotone(matrices):
    holding = set(EDGE_WISE)
    for ends in matrices:
        before = of(ends)
        for a, b in zip(*np.triu_indices(len(ends)), strict=True):
            added = np.zeros_like(ends)
            added[a, b] = 1
            after, sign = of(ends + added + added.T), 1 if a == b else -1
            holding -= {key for key in holding if sign * (after[key] - before[key]) <= 0}
    return holding


def test_monotonicity():
    lopsided = np.array([[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 2, 40], [0, 0, 40, 2]])
    assert monotone([*map(random_ends, range(20)), lopsided]) == {"h_edge", "h_bal", "h_unb"}
    # Those two stay put when only one class has like neighbours.
    assert monotone([lopsided, np.array([[0, 5, 0], [5, 0, 1], [0, 1, 4]])]) == {"h_edge"}


def test_theorem_1_adjusted_homophily_is_monotone_above_a_half():
    matrices = [
        (ends := random_ends(seed)) + 400 * np.eye(len(ends), dtype=int) for seed in range(20)
    ]
    assert all(of(ends)["h_adj"] > 0.5 for ends in matrices)
    assert "h_adj" in monotone(matrices)


@pytest.mark.parametrize("m", [1, 5, 100])
def test_the_counterexample_of_appendix_b4(m):
    ends = np.zeros((4, 4))
    ends[2, 3], ends[3, 2], ends[3, 3] = m, m, 2
    assert of(ends)["h_adj"] == pytest.approx(-m / (m + 2))
    ends[0, 1] = ends[1, 0] = 1
    assert of(ends)["h_adj"] == pytest.approx((1 - m) / (m + 5))
