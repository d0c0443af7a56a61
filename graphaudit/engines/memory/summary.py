"""The class-by-class summary, in two passes: degrees, then edge ends."""

from itertools import chain

import numpy as np

from graphaudit import progress
from graphaudit.engines.memory.cells import class_cells
from graphaudit.engines.memory.measured import Measured, class_sizes
from graphaudit.kernels import parallel
from graphaudit.kernels.keys import high_nodes, low_nodes, pack
from graphaudit.kernels.types import Array
from graphaudit.measures.tally import tally
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.model.summaries import (
    CORE_NODES,
    CORE_SHARE,
    Cells,
    Summary,
    Wiring,
    core_cut,
    hubs_of,
    largest_hubs,
)


def summarise(graph: Graph, self_pairs: Array | None = None) -> Summary:
    """`self_pairs` are nodes that each get one more edge end, which leads to themselves."""
    measured, sizes, own = Measured.of(graph), class_sizes(graph), []
    with progress.task("Counting degrees"):
        degrees, edges, squares = measured.degrees()
    if self_pairs is not None:
        paired = self_pairs[graph.labels[self_pairs] != UNLABELLED]
        degrees[paired] += 1
        labels = graph.labels[paired]
        own.append(Cells(labels, labels, np.ones(len(paired)), 1 / degrees[paired]))
    table = tally(chain(class_cells(measured, degrees, len(sizes)), own), sizes)
    targets = graph.targets
    return Summary(
        sizes=sizes,
        connected=class_sizes(graph, degrees > 0),
        table=table,
        measured_edges=edges,
        wiring=_wiring(graph, degrees, float(table.class_ends.sum()), squares, edges),
        target_moments=None
        if targets is None
        else moments_across_edges(measured, degrees, targets),
    )


def core_of(graph: Graph, degrees: Array, ends: float) -> Array:
    """The nodes of greatest degree, in the order of their ids as text."""
    is_small = np.count_nonzero(degrees) <= CORE_NODES
    core = np.flatnonzero(degrees > (0 if is_small else CORE_SHARE * ends))
    core = core[degrees[core] > core_cut(degrees[core])]
    return core[np.argsort(graph.names(core))]


def _wiring(graph: Graph, degrees: Array, ends: float, weight_squares: float, edges: int) -> Wiring:
    by_name = core_of(graph, degrees, ends)
    rank = by_name.argsort()
    core = by_name[rank]
    one, other = np.triu_indices(len(core), 1)
    keys, wanted = graph.edges.keys, pack(core[one], core[other])
    at = keys.searchsorted(wanted)
    found = keys.take(at, mode="clip")
    linked = np.flatnonzero((low_nodes(found) == core[one]) & (high_nodes(found) == core[other]))
    weights = graph.edges.weights
    return Wiring(
        weight_squares=weight_squares,
        degree_squares=float(np.einsum("i,i", degrees, degrees, dtype=np.float64)),
        degrees=degrees[by_name].astype(np.float64),
        low=rank[one[linked]],
        high=rank[other[linked]],
        weights=np.ones(len(linked)) if weights is None else weights[at[linked]].sum(axis=1),
        hubs=largest_hubs(hubs_of(graph.names(core), degrees[core], ends, edges)),
    )


def centred_values(degrees: Array, values: Array) -> Array | None:
    """Scaled, and centred over edge ends; None if they are all the same."""
    linked = values[degrees > 0]
    if not len(linked) or linked.min() == linked.max():
        return None
    values = np.where(degrees > 0, values, 0) / np.abs(linked).max()
    return values - np.average(values, weights=degrees)


def moments_across_edges(measured: Measured, degrees: Array, values: Array) -> tuple[float, float]:
    """The covariance of a node value between an edge's two ends, and its variance, unscaled."""
    if (centred := centred_values(degrees, values)) is None:
        return 0.0, 0.0

    def products(block: slice) -> float:
        low, high, weights = measured.block(block)
        both = centred.take(low) * centred.take(high)
        return float((both if weights is None else both * weights).sum())

    covariance = 2 * sum(parallel.ordered_map(products, measured.blocks))
    return covariance, float((degrees * centred**2).sum())
