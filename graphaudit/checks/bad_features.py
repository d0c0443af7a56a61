"""The rule about columns that no model can use."""

from functools import reduce

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence
from graphaudit.errors import GraphAuditError, listed
from graphaudit.kernels import matrices
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.findings import Defect
from graphaudit.model.graph import Graph
from graphaudit.privacy import with_cause

_VOCABULARY, _SPARSE = 100, 0.1
_FEWEST_IDS, _FIRST_ROWS = 30, 2000


def bad_features(evidence: Evidence) -> Defects:
    error = evidence.nodes.read_features
    if isinstance(error, GraphAuditError):
        yield Defect(with_cause("The features cannot be read.", error))
        return
    features, graph = evidence.nodes.features(), evidence.nodes.graph()
    faults = {"Infinite in places": list(features.infinite), "Empty": features.empty()}
    known = {title for titles in faults.values() for title in titles}
    faults["Constant"] = [title for title in _constant(features, graph) if title not in known]
    faults["An id"] = [features.title(at) for at in _ids(features, graph)]
    if said := [f"{fault}: {listed(titles)}." for fault, titles in faults.items() if titles]:
        yield Defect(" ".join(said), columns=tuple(t for titles in faults.values() for t in titles))


def _constant(features: FeatureMatrix, graph: Graph) -> list[str]:
    """In a bag of words, some that no node has are ordinary."""
    matrix, labelled = features.matrix, graph.target.labelled
    if not labelled.all() and labelled.sum() > 1:
        matrix = matrices.selected(matrix, np.flatnonzero(labelled))
    if isinstance(matrix, np.ndarray):
        first, is_flat = matrix[0], (matrix[:_FIRST_ROWS] == matrix[0]).all(axis=0)
        if len(at := np.flatnonzero(is_flat)):
            each = matrices.by_rows(lambda rows: (rows[:, at] == first[at]).all(axis=0), matrix)
            is_flat[at] = reduce(np.logical_and, each)
        filled = np.count_nonzero(matrix[:_FIRST_ROWS]) / matrix[:_FIRST_ROWS].size
    else:
        first, filled = matrix.max(axis=0).toarray().ravel(), matrix.nnz / np.prod(matrix.shape)
        is_flat = first == matrix.min(axis=0).toarray().ravel()
    if len(first) > _VOCABULARY and filled < _SPARSE and not features.sources:
        is_flat &= first != 0
    if not features.sources:
        return [features.title(at) for at in np.flatnonzero(is_flat).tolist()]
    return [title for title, columns in features.by_title().items() if is_flat[columns].all()]


def _ids(features: FeatureMatrix, graph: Graph) -> list[int]:
    """Whole numbers that never repeat, and that count the rows or are the nodes' own ids."""
    matrix = features.matrix
    if graph.nodes < _FEWEST_IDS:
        return []
    full = np.flatnonzero(np.bincount(matrix[:_FEWEST_IDS].nonzero()[1]) >= _FEWEST_IDS - 1)

    def values(rows: slice, at: int) -> Array:
        return dense(matrices.take(matrix, rows, slice(at, at + 1)))[:, 0]

    def is_id(column: Array) -> bool:
        if (column % 1).any() or len(distinct_values(column)) < len(column):
            return False
        if len(column) < graph.nodes or np.ptp(column) < 1.5 * graph.nodes:
            return True
        return isinstance(graph.ids, np.ndarray) and np.allclose(column, graph.ids)

    stages = slice(_FEWEST_IDS), slice(None)
    return [at for at in full.tolist() if all(is_id(values(rows, at)) for rows in stages)]
