"""The rule about nodes whose features are copies of each other."""

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence, share
from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.runs import distinct_pairs, pair_keys
from graphaudit.kernels.types import Array, Matrix
from graphaudit.measures.duplicates import groups_of_copies
from graphaudit.model.findings import Defect, number_groups
from graphaudit.model.graph import Graph
from graphaudit.model.targets import UNLABELLED

_MANY_ANSWERS = 0.1  # of the test nodes
_SMALL_GROUP, _PURE = 5, 0.9  # a larger group with mixed labels shares a trait


def copies(graph: Graph, matrix: Matrix) -> tuple[Array, Array]:
    """The labelled nodes that have a copy, and the group of each."""
    labelled = np.flatnonzero(graph.target.labelled)
    if len(labelled) < 2:
        return labelled[:0], labelled[:0]
    groups = groups_of_copies(
        matrix if len(labelled) == graph.nodes else matrices.selected(matrix, labelled)
    )
    nodes, groups = labelled[groups >= 0], groups[groups >= 0]
    sizes, alike = np.bincount(groups)[groups], _alike(graph, nodes, groups)
    is_copy = np.isin(groups, groups[(sizes <= _SMALL_GROUP) | (alike >= _PURE * sizes)])
    return nodes[is_copy], np.unique(groups[is_copy], return_inverse=True)[1]


def _alike(graph: Graph, nodes: Array, groups: Array) -> Array:
    """For each node, those of its group that have its label, itself among them."""
    cells = pair_keys(groups, graph.target.strata()[nodes])
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return counts[cell]


def are_one_node(graph: Graph, nodes: Array, groups: Array) -> bool:
    """Whether copies agree on their label halfway from chance to always, as strangers do not."""
    labels = graph.target.strata()
    sizes = np.bincount(labels[labels != UNLABELLED])
    chance = np.square(sizes / sizes.sum()).sum()
    agreement = np.mean((_alike(graph, nodes, groups) - 1) / (np.bincount(groups)[groups] - 1))
    return bool(agreement >= (1 + chance) / 2)


def duplicate_features(evidence: Evidence) -> Defects:
    graph, limit = evidence.nodes.graph(), evidence.settings.thresholds.copy_share
    if found := defect(graph, *copies(graph, evidence.nodes.features().matrix), limit):
        yield found


def defect(graph: Graph, nodes: Array, groups: Array, limit: float) -> Defect | None:
    if not len(nodes):
        return None
    labels, labelled = graph.target.strata(), int(graph.target.labelled.sum())
    crossing, answered, asked = _across_splits(graph, labels, nodes, groups)
    is_leak = answered > _MANY_ANSWERS * asked
    if len(nodes) <= limit * labelled and not is_leak:
        return None
    is_mixed = np.bincount(distinct_pairs(groups, labels[nodes])[0]) > 1
    message = (
        f"{len(nodes):,} labelled nodes ({share(len(nodes), labelled)}), in {len(is_mixed):,} "
        "groups, have the same features as another, or nearly."
    )
    if graph.classes:
        message += f" {np.count_nonzero(is_mixed[groups]):,} are in groups whose labels conflict."
    if graph.splits is not None:
        message += f" {crossing:,} are in groups that cross the parts of a split."
    if answered:
        message += f" Copying a training node answers {answered:,} of {asked:,} test nodes."
    ids = arrays.take(graph.ids, nodes)
    return Defect(message, ids, groups=number_groups(ids, groups), is_grave=is_leak)


def _across_splits(
    graph: Graph, labels: Array, nodes: Array, groups: Array
) -> tuple[int, int, int]:
    """In the worst split: nodes that cross, test nodes answered beyond luck, and all test nodes."""
    worst = [(0.0, 0, 0, 0)]
    sizes = np.bincount(labels[labels != UNLABELLED])
    cells = np.unique(pair_keys(groups, labels[nodes]), return_inverse=True)[1]
    for masks in zip(*vars(graph.splits).values(), strict=True) if graph.splits else ():
        parts = np.array([np.bincount(groups, mask[nodes]) for mask in masks])
        crossing = np.count_nonzero((np.count_nonzero(parts, axis=0) > 1)[groups])
        tested = masks[2][nodes] & (parts[0][groups] > 0)
        agreeing = np.bincount(cells, masks[0][nodes])[cells[tested]] / parts[0][groups[tested]]
        luck = sizes[labels[nodes[tested]]] / sizes.sum()
        is_beyond = (agreeing - luck).sum() > 3 * np.sqrt(2 * luck @ (1 - luck))
        answered = round(agreeing.sum()) if is_beyond else 0
        asked = int((masks[2] & (labels != UNLABELLED)).sum())
        worst.append((answered / max(asked, 1), int(crossing), answered, asked))
    return max(worst)[1:]
