"""The `duplicate-features` rule: nodes whose feature rows are equal or nearly equal."""

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence, format_share
from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.runs import distinct_pairs, pair_keys
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.findings import Defect, number_groups
from graphaudit.model.graph import Graph
from graphaudit.model.targets import UNLABELLED

_MAX_LEAKED_SHARE = 0.1  # of the test nodes; above it, the finding is an error
# A larger group whose labels are less pure shares an attribute, and is not a set of duplicates.
_SMALL_GROUP, _MIN_PURITY = 5, 0.9
_SIGNIFICANT_DEVIATIONS = 3  # standard deviations above chance


def find_duplicates(graph: Graph, matrix: Matrix) -> tuple[Array, Array]:
    """Return the labelled nodes that have a duplicate, and the group of each."""
    from graphaudit.measures.duplicates import duplicate_groups  # it imports SciPy

    labelled = np.flatnonzero(graph.target.labelled)
    if len(labelled) < 2:
        return labelled[:0], labelled[:0]
    groups = duplicate_groups(
        matrix if len(labelled) == graph.nodes else matrices.select_rows(matrix, labelled)
    )
    nodes, groups = labelled[groups >= 0], groups[groups >= 0]
    sizes, same_label = np.bincount(groups)[groups], _same_label_counts(graph, nodes, groups)
    is_duplicate = np.isin(
        groups, groups[(sizes <= _SMALL_GROUP) | (same_label >= _MIN_PURITY * sizes)]
    )
    return nodes[is_duplicate], np.unique(groups[is_duplicate], return_inverse=True)[1]


def _same_label_counts(graph: Graph, nodes: Array, groups: Array) -> Array:
    """Return, for each node, how many nodes of its group have its label, itself included."""
    cells = pair_keys(groups, graph.target.strata()[nodes])
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return counts[cell]


def have_consistent_labels(graph: Graph, nodes: Array, groups: Array) -> bool:
    """Return whether duplicates agree on their label at least halfway from chance to always."""
    labels = graph.target.strata()
    sizes = np.bincount(labels[labels != UNLABELLED])
    chance = np.square(sizes / sizes.sum()).sum()
    agreement = np.mean(
        (_same_label_counts(graph, nodes, groups) - 1) / (np.bincount(groups)[groups] - 1)
    )
    return bool(agreement >= (1 + chance) / 2)


def duplicate_features(evidence: Evidence) -> Defects:
    graph, max_share = evidence.nodes.graph(), evidence.settings.thresholds.copy_share
    if result := describe_duplicates(
        graph, *find_duplicates(graph, evidence.nodes.features().matrix), max_share
    ):
        yield result


def describe_duplicates(
    graph: Graph, nodes: Array, groups: Array, max_share: float
) -> Defect | None:
    """Describe the duplicates, or return None if they are few and do not leak test labels."""
    if not len(nodes):
        return None
    labels, labelled = graph.target.strata(), int(graph.target.labelled.sum())
    crossing, leaked, test_nodes = _split_leakage(graph, labels, nodes, groups)
    is_leak = leaked > _MAX_LEAKED_SHARE * test_nodes
    if len(nodes) <= max_share * labelled and not is_leak:
        return None
    is_mixed = np.bincount(distinct_pairs(groups, labels[nodes])[0]) > 1
    message = headline = (
        f"{len(nodes):,} labelled nodes ({format_share(len(nodes), labelled)}), in "
        f"{len(is_mixed):,} groups, have the same or nearly the same features as another node."
    )
    if graph.classes:
        message += f" {np.count_nonzero(is_mixed[groups]):,} are in groups whose labels conflict."
    if graph.splits is not None:
        message += f" {crossing:,} are in groups that cross the parts of a split."
    if leaked:
        message += (
            f" {leaked:,} of {test_nodes:,} test nodes have a same-label duplicate in the "
            "training set."
        )
    ids = arrays.take(graph.ids, nodes)
    numbers = number_groups(ids, groups)
    return Defect(message, ids, groups=numbers, first_sentence=headline, is_error=is_leak)


def _split_leakage(
    graph: Graph, labels: Array, nodes: Array, groups: Array
) -> tuple[int, int, int]:
    """Return the worst split's nodes in groups that span parts, leaked test nodes and test nodes.

    A test node is leaked if its training duplicates have its label. The count is 0 unless it is
    significantly above chance.
    """
    per_split = [(0.0, 0, 0, 0)]
    sizes = np.bincount(labels[labels != UNLABELLED])
    cells = np.unique(pair_keys(groups, labels[nodes]), return_inverse=True)[1]
    for masks in zip(*vars(graph.splits).values(), strict=True) if graph.splits else ():
        parts = np.array([np.bincount(groups, mask[nodes]) for mask in masks])
        crossing = np.count_nonzero((np.count_nonzero(parts, axis=0) > 1)[groups])
        tested = masks[2][nodes] & (parts[0][groups] > 0)  # test nodes with a training duplicate
        agreeing = np.bincount(cells, masks[0][nodes])[cells[tested]] / parts[0][groups[tested]]
        chance = sizes[labels[nodes[tested]]] / sizes.sum()
        deviation = np.sqrt(2 * chance @ (1 - chance))
        is_significant = (agreeing - chance).sum() > _SIGNIFICANT_DEVIATIONS * deviation
        leaked = round(agreeing.sum()) if is_significant else 0
        test_nodes = int((masks[2] & (labels != UNLABELLED)).sum())
        per_split.append((leaked / max(test_nodes, 1), int(crossing), leaked, test_nodes))
    return max(per_split)[1:]
