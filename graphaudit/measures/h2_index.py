"""The H2 index of the H2GB benchmark, as `calcHomophily` in its package computes it.

    h2_index = 1 - mean of h_adj over the metapaths

A metapath is an ordered pair of relations, which may be the same one, that leads from the labelled
type to any type and back. Its graph joins two nodes once if any such walk does, so a node is
usually paired with itself too. Relations are unweighted, and can be walked in both directions.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from statistics import fmean

import numpy as np
from scipy import sparse

from graphaudit.kernels.keys import upper_matrix
from graphaudit.kernels.types import Array, Sparse
from graphaudit.measures.formulas import Undefined
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges, SharedNeighbours

_MAX_WALKS = 10**9  # for one metapath; this bounds the time
_WALKS_AT_ONCE = 1 << 20  # this bounds the memory


def h2_index(graph: Graph) -> float:
    """Return the H2 index. Walks start and end at labelled nodes, and may pass unlabelled ones."""
    labelled = np.flatnonzero(graph.target.labelled)
    labels = graph.labels[labelled]
    per_metapath = (
        _adjusted_homophily(first[labelled], second[labelled].T.tocsr(), labels)
        for first, second in _metapaths(graph)
    )
    if not (values := [value for value in per_metapath if value is not None]):
        raise Undefined("no two-step metapath reaches more than one class")
    return 1 - fmean(values)


def _metapaths(graph: Graph) -> Iterator[tuple[Sparse, Sparse]]:
    """Yield each metapath as two matrices from the graph's nodes to the nodes of one type."""
    direct, by_shared_type = [], defaultdict(list)
    for part in graph.each_relation(chains=False):
        if part.origin.is_chain:
            continue
        match part.relation:
            case SharedNeighbours() as shared:
                by_shared_type[part.origin.route_types[1]].append(shared)
            case Edges(self_pairs=pairs) if pairs is not None:  # it was loaded as pairs
                yield _adjacency(part, pairs), sparse.eye_array(graph.nodes, format="csr")
            case Edges(loops=loops):
                direct.append(_adjacency(part, loops))
    incidences = (_incidences(shared, graph.nodes) for shared in by_shared_type.values())
    for matrices in (direct, *incidences):
        yield from product(matrices, matrices)


def _adjacency(graph: Graph, loops: Array) -> Sparse:
    upper = upper_matrix(graph.edges.keys, graph.nodes)
    diagonal = sparse.csr_array((np.ones(len(loops), np.float32), (loops, loops)), upper.shape)
    return upper + upper.T + diagonal


def _incidences(relations: list[SharedNeighbours], nodes: int) -> list[Sparse]:
    """Return each relation's node-by-shared-node matrix, with the columns aligned by id."""
    columns: dict[str, int] = {}
    entries = []
    for relation in relations:
        names = map(str, relation.shared_ids.tolist())
        numbers = np.array([columns.setdefault(name, len(columns)) for name in names], np.int64)
        members, shared_nodes = relation.neighbours()
        entries.append((np.ones(len(members), np.float32), (members, numbers[shared_nodes])))
    return [sparse.csr_array(cells, (nodes, len(columns))) for cells in entries]


def _adjusted_homophily(outward: Sparse, back: Sparse, labels: Array) -> float | None:
    """Return h_adj of the pairs in `outward @ back`, with the second endpoints' class shares."""
    walks = np.cumsum(outward @ np.diff(back.indptr).astype(float))
    if (total := walks.max(initial=0)) > _MAX_WALKS:
        raise Undefined(f"a metapath has {total:,.0f} walks, over the limit of {_MAX_WALKS:,}")
    cuts = walks.searchsorted(np.arange(_WALKS_AT_ONCE, total, _WALKS_AT_ONCE))
    same_class, endpoints = 0, np.zeros(int(labels.max(initial=0)) + 1)
    for rows in np.split(np.arange(len(labels)), np.unique(cuts)):
        pairs = outward[rows] @ back
        reached = labels[pairs.indices]
        same_class += int(np.count_nonzero(labels[rows].repeat(np.diff(pairs.indptr)) == reached))
        endpoints += np.bincount(reached, minlength=len(endpoints))
    if np.count_nonzero(endpoints) < 2:
        return None
    expected = np.square(endpoints / endpoints.sum()).sum()
    return float((same_class / endpoints.sum() - expected) / (1 - expected))
