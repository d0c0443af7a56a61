"""The chance level of aggregation homophily, from real shuffles of the labels.

h_agg compares a node with its own class, and the node's own label is part of what is aggregated.
It is therefore near 1 for random labels on many graphs. It depends on each node's neighbourhood,
so the class tables of `chance` cannot give its level.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse, special

from graphaudit.kernels.types import Array, Sparse
from graphaudit.measures.chance import Chance
from graphaudit.measures.neighbourhoods import Neighbourhoods

_FEWEST_SHUFFLES, _MOST_SHUFFLES = 4, 199
_BUDGET = 3_000_000  # nodes and edges visited in all shuffles; a large graph varies little
_FEWEST_FOR_QUANTILES = 39  # the range of so many shuffles is a 95% prediction interval


def aggregation_chance(upper: Sparse, sizes: Array, order: Array, value: float) -> Chance:
    """The level of h_agg when classes of these `sizes` are given to the nodes at random.

    `upper` has each edge between labelled nodes once. `order` lists those nodes in an order that
    does not depend on the input's, so that the seeded shuffles do not either.
    """
    nodes, random = len(order), np.random.default_rng(0)
    classes = np.arange(len(sizes), dtype=np.int32).repeat(np.sort(sizes))

    def shuffled() -> float:
        labels = np.empty_like(classes)
        labels[order] = random.permutation(classes)
        starts = np.arange(nodes + 1, dtype=np.int32)
        one_hot = sparse.csr_array((np.ones(nodes), labels, starts), (nodes, len(sizes)))
        histograms = upper @ one_hot + upper.T @ one_hot
        return Neighbourhoods(histograms, labels).aggregation_homophily()

    count = min(max(_BUDGET // (nodes + upper.nnz), _FEWEST_SHUFFLES), _MOST_SHUFFLES)
    draws = np.array([shuffled() for _ in range(count)])
    level = Chance.of(draws, value)
    if count >= _FEWEST_FOR_QUANTILES:
        return level
    # Student's prediction interval for one more shuffle.
    margin = float(special.stdtrit(count - 1, 0.975) * draws.std(ddof=1) * np.sqrt(1 + 1 / count))
    return replace(level, low=max(level.mean - margin, 0.0), high=min(level.mean + margin, 1.0))
