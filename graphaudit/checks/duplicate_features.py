"""The `duplicate-features` rule: nodes whose feature rows are equal or nearly equal."""

from typing import NamedTuple

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence, format_share
from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.runs import distinct_pairs, pair_keys
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.findings import Defect, number_groups
from graphaudit.model.graph import Graph
from graphaudit.model.targets import UNLABELLED

_MAX_LEAKED_SHARE = 0.1  # of the test nodes; above it, the finding is an error
# The limit for one class is higher, and needs some copies, as the worst of many classes is taken.
_MAX_CLASS_SHARE, _MIN_CLASS_COPIES = 0.2, 10
_PER_CLASS_REVISION = 2  # see `checks.revisions`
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


def _agreement(graph: Graph, nodes: Array, groups: Array) -> Array:
    """Return, for each node, the share of its copies that have its label."""
    return (_same_label_counts(graph, nodes, groups) - 1) / (np.bincount(groups)[groups] - 1)


def have_consistent_labels(graph: Graph, nodes: Array, groups: Array) -> bool:
    """Return whether duplicates agree on their label at least halfway from chance to always."""
    labels = graph.target.strata()
    sizes = np.bincount(labels[labels != UNLABELLED])
    chance = np.square(sizes / sizes.sum()).sum()
    return bool(_agreement(graph, nodes, groups).mean() >= (1 + chance) / 2)


def duplicate_features(evidence: Evidence) -> Defects:
    graph, max_share = evidence.nodes.graph(), evidence.settings.thresholds.copy_share
    if result := describe_duplicates(
        graph, *find_duplicates(graph, evidence.nodes.features().matrix), max_share
    ):
        yield result


class _Copied(NamedTuple):
    """How many of some nodes have a copy with the same label."""

    nodes: int = 0
    total: int = 0
    label: int | None = None  # their class, if they are those of one class

    @property
    def share(self) -> float:
        return self.nodes / max(self.total, 1)


def describe_duplicates(
    graph: Graph, nodes: Array, groups: Array, max_share: float
) -> Defect | None:
    """Describe the duplicates, or return None if they are few in every class and do not leak."""
    if not len(nodes):
        return None
    labels, labelled = graph.target.strata(), int(graph.target.labelled.sum())
    crossing, leaked, leaked_class = _split_leakage(graph, nodes, groups)
    copied_class = _most_copied_class(graph, nodes, groups)
    is_common, is_leak = len(nodes) > max_share * labelled, leaked.share > _MAX_LEAKED_SHARE
    is_class_leak = leaked_class.share > _MAX_CLASS_SHARE
    is_common_in_class = copied_class.share > max(_MAX_CLASS_SHARE, max_share)
    if not (is_common or is_leak or is_class_leak or is_common_in_class):
        return None
    is_mixed = np.bincount(distinct_pairs(groups, labels[nodes])[0]) > 1
    sentences = [
        f"{len(nodes):,} labelled nodes ({format_share(len(nodes), labelled)}), in "
        f"{len(is_mixed):,} groups, have the same or nearly the same features as another node."
    ]
    if graph.classes:
        conflicting = np.count_nonzero(is_mixed[groups])
        sentences.append(f"{conflicting:,} are in groups whose labels conflict.")
    if graph.splits is not None:
        sentences.append(f"{crossing:,} are in groups that cross the parts of a split.")
    if leaked.nodes:
        sentences.append(
            f"{leaked.nodes:,} of {leaked.total:,} test nodes have a same-label duplicate in the "
            "training set."
        )
    # The finding begins with one class if that class is the reason for it.
    if is_class_leak:
        sentence = f"{_count_in_class(graph, leaked_class, 'test nodes')} have a copy in training."
        sentences.insert(len(sentences) if is_leak else 0, sentence)
    elif is_common_in_class:
        sentence = f"{_count_in_class(graph, copied_class, 'nodes')} have a copy in that class."
        sentences.insert(len(sentences) if is_common or is_leak else 0, sentence)
    ids = arrays.take(graph.ids, nodes)
    return Defect(
        " ".join(sentences),
        ids,
        groups=number_groups(ids, groups),
        first_sentence=sentences[0],
        is_error=is_leak or is_class_leak,
        revision=1 if is_leak or (is_common and not is_class_leak) else _PER_CLASS_REVISION,
    )


def _count_in_class(graph: Graph, copied: _Copied, noun: str) -> str:
    """Return a phrase such as "55 of 136 test nodes with is_fraud = 1"."""
    assert copied.label is not None
    which = graph.origin.describe_class(graph.classes[copied.label])
    return f"{copied.nodes:,} of {copied.total:,} {noun} with {which}"


def _count_above_chance(agreement: Array, chance: Array) -> int:
    """Return how many nodes agree with their copies' labels, or 0 if chance explains that."""
    deviation = np.sqrt(2 * chance @ (1 - chance))  # doubled, as copies agree in pairs
    is_significant = (agreement - chance).sum() > _SIGNIFICANT_DEVIATIONS * deviation
    return round(agreement.sum()) if is_significant else 0


def _worst_class(graph: Graph, nodes: Array, agreement: Array, among: Array) -> _Copied:
    """Return the class in which the largest share of the nodes `among` has a same-label copy.

    `agreement` has, for each of `nodes`, the share of its copies that have its label.
    """
    counts = [_Copied()]
    if graph.classes:
        labels, labelled = graph.labels[nodes], graph.target.labelled
        sizes, totals = (
            np.bincount(graph.labels[labelled]),
            np.bincount(graph.labels[among & labelled]),
        )
        for label in np.flatnonzero(np.bincount(labels, agreement) >= _MIN_CLASS_COPIES).tolist():
            own = agreement[labels == label]
            copied = _count_above_chance(own, np.full(len(own), sizes[label] / sizes.sum()))
            counts.append(_Copied(copied, int(totals[label]), label))
    return max(counts, key=lambda count: (count.share, count.nodes))


def _most_copied_class(graph: Graph, nodes: Array, groups: Array) -> _Copied:
    return _worst_class(graph, nodes, _agreement(graph, nodes, groups), graph.target.labelled)


def _split_leakage(graph: Graph, nodes: Array, groups: Array) -> tuple[int, _Copied, _Copied]:
    """Return the nodes in groups that span parts, and the leaked test nodes in all and by class.

    Each is that of the worst split. A test node is leaked if its training duplicates have its
    label.
    """
    labels = graph.target.strata()
    sizes = np.bincount(labels[labels != UNLABELLED])
    cells = np.unique(pair_keys(groups, labels[nodes]), return_inverse=True)[1]
    overall, by_class = [(0, _Copied())], [_Copied()]
    for masks in zip(*vars(graph.splits).values(), strict=True) if graph.splits else ():
        train, _, test = masks
        parts = np.array([np.bincount(groups, mask[nodes]) for mask in masks])
        crossing = int(np.count_nonzero((np.count_nonzero(parts, axis=0) > 1)[groups]))
        tested = test[nodes] & (parts[0][groups] > 0)  # test nodes with a training duplicate
        agreement = np.bincount(cells, train[nodes])[cells[tested]] / parts[0][groups[tested]]
        leaked = _count_above_chance(agreement, sizes[labels[nodes[tested]]] / sizes.sum())
        overall.append((crossing, _Copied(leaked, int((test & (labels != UNLABELLED)).sum()))))
        by_class.append(_worst_class(graph, nodes[tested], agreement, test))
    crossing, worst = max(overall, key=lambda split: (split[1].share, split[0]))
    return crossing, worst, max(by_class, key=lambda count: count.share)
