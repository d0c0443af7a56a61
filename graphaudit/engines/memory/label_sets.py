"""The summary of a graph whose nodes have sets of labels."""

import numpy as np

from graphaudit.engines.memory.measured import Measured
from graphaudit.kernels import bits, parallel
from graphaudit.kernels.keys import BOTH, unpack
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph, LabelSets
from graphaudit.model.summaries import SetSummary


def summarise_sets(graph: Graph, sets: LabelSets) -> SetSummary:
    measured, count = Measured.of(graph), len(sets.names)
    degrees, edges, _ = measured.degrees()

    def of_block(block: slice) -> Array:
        """The weight of the edges whose ends both have each label, and last their Jaccard sum."""
        low, high, weights = measured.block(block)
        one, other = sets.words.take(low, axis=0), sets.words.take(high, axis=0)
        both = one & other
        common = bits.sizes(both)
        at = np.flatnonzero(common)
        weights = np.ones(len(at)) if weights is None else weights.take(at)
        jaccard = (weights * common.take(at) / bits.sizes(one | other).take(at)).sum()
        return np.append(bits.totals(both.take(at, axis=0), count, weights), jaccard)

    sums = sum(parallel.ordered_map(of_block, measured.blocks), np.zeros(count + 1))
    return SetSummary(
        names=sets.names,
        sizes=bits.totals(sets.words, count).astype(np.int64),
        ends=bits.totals(sets.words, count, degrees.astype(float)),
        both=sums[:-1],
        jaccard=float(sums[-1]),
        weight=float(degrees.sum()) / 2,
        measured_edges=edges,
        connected=int(np.count_nonzero(degrees)),
    )


def jaccard_of_rows(graph: Graph, sets: LabelSets) -> float:
    """h_jaccard as MLGNC's script computes it: the mean over the edge rows as they are given.

    Self-loops, repeats and both directions of a pair all count. A row with an unlabelled node
    scores 0. The graph must have an edge.
    """
    edges = graph.edges

    def totals(keys: Array, weights: Array) -> Array:
        low, high = (sets.words.take(nodes, axis=0) for nodes in unpack(keys))
        scores = bits.sizes(low & high) / bits.sizes(low | high).clip(1)
        return np.array([scores @ weights, weights.sum()])

    def of_block(block: slice) -> Array:
        keys, weights = edges.keys[block], edges.pair_weights(block)
        return totals(keys, 1.0 + (keys & BOTH == BOTH) if weights is None else weights)

    sums = sum(parallel.ordered_map(of_block, parallel.blocks(len(edges))), np.zeros(2))
    loop_weights = edges.loop_weights
    if edges.weights is None:
        sums += totals(edges.repeated, np.ones(len(edges.repeated)))
    if loop_weights is None:  # only the total of the loops' rows is kept
        loop_weights = np.full(len(edges.loops), graph.counts.self_loops / max(len(edges.loops), 1))
    sums += loop_weights[sets.words[edges.loops].any(axis=1)].sum(), loop_weights.sum()
    return float(sums[0] / sums[1])
