"""The shortcuts of the leak audit, which skip work but must lose no finding."""

import numpy as np
import pytest
from scipy import sparse

import graphaudit
from graphaudit.leaks.aggregates import unavoidable_misses
from graphaudit.leaks.audit import find_leaks
from graphaudit.leaks.candidates import feature_candidates
from graphaudit.leaks.neighbourhoods import Totals
from graphaudit.leaks.sample import LabelSample

NODES, WORDS = 1000, 200
ROW = np.arange(NODES)
LABELS = (ROW % 10 == 0).astype(int)
RING = np.column_stack([ROW, (ROW + 1) % NODES])


def graph_with_words(first_column=None, labels=LABELS):
    words = (np.random.default_rng(0).random((NODES, WORDS)) < 0.05).astype(np.float32)
    if first_column is not None:
        words[:, 0] = first_column
    return graphaudit.load(RING, labels, features=sparse.csr_array(words))


def findings(graph):
    return [(leak.rule, leak.columns) for leak in find_leaks(graph, fit_models=False).leaks]


def test_harmless_words_are_not_tested_one_by_one():
    graph = graph_with_words()
    assert feature_candidates(graph.features.read(), LabelSample(graph)) == []


@pytest.mark.parametrize(
    ("word", "rule"),
    [
        (LABELS * (ROW < 550), "suspicious-feature"),
        (LABELS * (ROW < 750), "feature-leakage"),
        (LABELS | (ROW % 50 == 1), "feature-leakage"),
    ],
)
def test_a_word_that_is_pure_or_nearly_a_copy_is_found(word, rule):
    assert findings(graph_with_words(word)) == [(rule, ("column 1",))]


def test_a_count_of_neighbours_labels_is_found_in_a_sparse_matrix():
    labels = (np.random.default_rng(1).random(NODES) < 0.1).astype(int)
    graph = graph_with_words(np.roll(labels, 1) + np.roll(labels, -1), labels)
    assert findings(graph) == [("neighbour-label-leakage", ("column 1",))]


def test_equal_totals_with_different_values_are_unavoidable_misses():
    sums, counts = np.array([[0.0], [0], [1], [1], [2], [3]]), np.full(6, 3.0)
    values = np.array([0.0, 0, 10, 20, 30, 40])
    assert unavoidable_misses(values, Totals(sums, counts, counts), 0) == 1
