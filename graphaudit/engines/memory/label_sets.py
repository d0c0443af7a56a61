"""The summary of a graph whose nodes have sets of labels."""

import numpy as np

from graphaudit.engines.memory.measured import Measured
from graphaudit.kernels import bits, parallel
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
