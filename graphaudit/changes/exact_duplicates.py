"""Which nodes with similar features are one record that was stored twice.

Only these may be deleted. Distinct customers can have equal columns, and an embedding that was
trained on the labels makes whole classes alike, so every doubt counts against deletion.
"""

import numpy as np

from graphaudit.changes.node_records import NodeRecords
from graphaudit.changes.sheets import joint_codes
from graphaudit.kernels import mapped
from graphaudit.kernels.hashing import scramble
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.model.summaries import TWIN_NEIGHBOURS

# These four are judgements, which docs/audit.md states.
_LARGEST_GROUP = 5  # more nodes with one row share a trait, such as a product or an address
_LARGEST_SHARE = 0.5  # so do the nodes, if most of them have an equal row
_RARE_SHARE = 0.1  # a value is rare if at most this share of the nodes has it
_RARE_VALUES = 8  # an embedding or a bag of words has so many, and a few customer columns do not
_SAMPLE_ROWS = 4000  # on which the share of a value in a dense column is estimated


def exact_duplicates(
    graph: Graph, records: NodeRecords, matrix: Matrix, candidates: Array
) -> tuple[Array, Array]:
    """The `candidates` that duplicate another one, and the group of each.

    Duplicates have the same stored cells. They must also have features that identify a record,
    or else the same neighbours.
    """
    none = candidates[:0], candidates[:0]
    if records.has_primary_key:
        return none
    groups = records.codes(candidates)
    sizes = np.bincount(groups)[groups]
    if np.count_nonzero(sizes > 1) > _LARGEST_SHARE * np.count_nonzero(graph.labels != UNLABELLED):
        return none
    is_repeated = (sizes > 1) & (sizes <= _LARGEST_GROUP)
    if not is_repeated.any():
        return none
    nodes, groups = candidates[is_repeated], groups[is_repeated]
    is_identified = _count_rare_values(matrix, nodes) >= _RARE_VALUES
    groups = joint_codes([groups, np.where(is_identified, 0, 1 + _neighbour_codes(graph, nodes))])
    is_repeated = np.bincount(groups)[groups] > 1
    return nodes[is_repeated], groups[is_repeated]


def _count_rare_values(matrix: Matrix, rows: Array) -> Array:
    count = matrix.shape[0]
    if not isinstance(matrix, np.ndarray):
        is_rare = np.bincount(matrix.nonzero()[1], minlength=matrix.shape[1]) <= _RARE_SHARE * count
        row, column = matrix[rows].nonzero()
        return np.bincount(row[is_rare[column]], minlength=len(rows))
    sample = np.sort(mapped.take(matrix, slice(None, None, -(-count // _SAMPLE_ROWS))), axis=0)
    rare_values = np.zeros(len(rows), np.int64)
    for ordered, values in zip(sample.T, mapped.take(matrix, rows).T, strict=True):
        frequencies = ordered.searchsorted(values, "right") - ordered.searchsorted(values)
        rare_values += frequencies <= _RARE_SHARE * len(sample)
    return rare_values


def _neighbour_codes(graph: Graph, nodes: Array) -> Array:
    """Equal for nodes with the same neighbours in every relation, if they have several."""
    signatures, degrees = [], np.zeros(graph.nodes, np.int64)
    for relation in graph.each_relation():
        if relation.shared is None:
            low, high = relation.edges.pairs()
            members, neighbours = np.append(low, high), np.append(high, low)
        else:
            members, neighbours = relation.ends_of(relation.shared.keys)
        signature = np.zeros(graph.nodes, np.uint64)
        np.add.at(signature, members, scramble(neighbours.astype(np.uint64) + np.uint64(1)))
        signatures.append(signature[nodes].view(np.int64))
        degrees += np.bincount(members, minlength=graph.nodes)
    return joint_codes([*signatures, np.where(degrees[nodes] >= TWIN_NEIGHBOURS, -1, nodes)])
