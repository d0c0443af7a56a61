"""A canonical order for a graph's nodes, classes, feature columns and relations.

Samples, landmarks, random projections, tie-breaks and even rounding errors follow the order of
the data. Models are therefore fitted on a graph whose order follows only its content, so that
reordering or renaming anything in the input leaves every figure the same.

Nodes are sorted by a hash of their features and neighbourhood. Nodes that are alike in those are
sorted by their labels, their parts of the splits and their edges' directions and weights, and last
by their hashed ids. The order is no model's input, and a sample is a seeded shuffle of it.

The same graph with its nodes numbered in another order.
"""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from graphaudit import budget
from graphaudit.errors import DownloadError
from graphaudit.kernels import arrays, bits, matrices, parallel
from graphaudit.kernels.hashing import text_hashes
from graphaudit.kernels.keys import BOTH, FORWARD, pack, reversed_bits, unpack
from graphaudit.kernels.runs import pair_keys, split_keys
from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn import content_keys
from graphaudit.learn.content_keys import mixed, position_keys
from graphaudit.learn.preprocessing import NARROW, SPARSE_SHARE
from graphaudit.model.features import FeatureMatrix, Features, HeldFeatures
from graphaudit.model.graph import (
    UNLABELLED,
    DatedRows,
    Edges,
    Graph,
    LabelSets,
    Memberships,
    Relation,
)


def inverse(order: Array) -> Array:
    """The inverse of a permutation: each item's position in `order`."""
    positions = np.empty(len(order), np.int64)
    positions[order] = np.arange(len(order))
    return positions


def renumbered(graph: Graph, order: Array) -> Graph:
    """The graph whose node `i` is node `order[i]` of this one."""
    numbers = inverse(order)
    edges, shared, dated = _links(graph, numbers)
    relations = {}
    for name, relation in graph.relations.items():
        links = zip(("edges", "shared", "dated"), _links(relation, numbers), strict=True)
        relations[name] = structs.replace(relation, **dict(links))
    sets, times = graph.label_sets, graph.times
    return replace(
        graph,
        ids=arrays.take(graph.ids, order),
        labels=graph.labels[order],
        targets=None if graph.targets is None else graph.targets[order],
        label_sets=sets and structs.replace(sets, words=sets.words[order]),
        label_rows=None if graph.label_rows is None else numbers[graph.label_rows],
        splits=graph.splits and graph.splits.map(lambda masks: masks[:, order]),
        features=graph.features and graph.features.of_nodes(order),
        times=times and structs.replace(times, values=times.values[order]),
        edges=edges,
        shared=shared,
        dated=dated,
        relations=relations,
    )


def _links(
    linked: Graph | Relation, numbers: Array
) -> tuple[Edges, Memberships | None, DatedRows | None]:
    edges, dated = _edges(linked.edges, numbers), linked.dated
    if linked.shared is None:
        return edges, None, dated and structs.replace(dated, keys=_edge_keys(dated.keys, numbers))

    def moved(keys: Array) -> Array:
        shared_nodes, members = split_keys(keys)
        return pair_keys(shared_nodes, numbers[members])

    keys, repeated = np.sort(moved(linked.shared.keys)), moved(linked.shared.repeated)
    shared = structs.replace(linked.shared, keys=keys, repeated=repeated)
    return edges, shared, dated and structs.replace(dated, keys=moved(dated.keys))


def _edges(edges: Edges, numbers: Array) -> Edges:
    keys, weights = _edge_keys(edges.keys, numbers), edges.weights
    if weights is None:
        parallel.sort(keys)
    else:
        is_swapped = np.greater(*(numbers[end] for end in edges.pairs()))
        weights = np.where(is_swapped[:, None], weights[:, ::-1], weights)
        weights = weights[parallel.sort_with_order(keys)]
    loops = numbers[edges.loops]
    loop_order = loops.argsort()
    return Edges(
        keys=keys,
        weights=weights,
        loops=loops[loop_order],
        loop_weights=None if edges.loop_weights is None else edges.loop_weights[loop_order],
        repeated=_edge_keys(edges.repeated, numbers),
        self_pairs=None if edges.self_pairs is None else np.sort(numbers[edges.self_pairs]),
    )


def _edge_keys(keys: Array, numbers: Array) -> Array:
    """Keys of `kernels.keys` under new node numbers. A self-loop's key is negative."""
    moved = np.empty(len(keys), np.int64)

    def move(block: slice) -> None:
        old = keys[block]
        first, second = (numbers[np.where(old < 0, ~old, end)] for end in unpack(old))
        directions = np.where(first < second, old & BOTH, reversed_bits(old & BOTH))
        pairs = pack(np.minimum(first, second), np.maximum(first, second)) - FORWARD
        moved[block] = np.where(old < 0, ~first, pairs | directions)

    parallel.for_each(move, parallel.blocks(len(keys)))
    return moved


_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Canonical:
    """A graph in canonical order, and the way back to the original.

    `values[nodes]` puts the original's rows in canonical order, and `nodes[numbers]` turns
    canonical node numbers into the original's. `classes` does the same for classes or labels.
    """

    graph: Graph
    nodes: Array
    classes: Array  # for a regression target, the one column 0


def canonical(graph: Graph) -> Canonical:
    """Put a graph in canonical order. Ids and class names stay with their nodes and classes."""
    keys = np.zeros(graph.nodes, np.uint64)
    try:
        features = None if graph.features is None else _stored_by_content(graph.features.usable())
    except DownloadError as error:  # whoever reads the features decides what to do without them
        features, graph = None, replace(graph, features=Features(HeldFeatures(error).read))
    if features is not None:
        # Columns with the same values, such as equally common words, differ in the second round.
        for _ in range(2):
            keys = content_keys.row_keys(features, content_keys.column_keys(features, keys))
    keys = content_keys.refined(graph, keys, directed=False)
    nodes = _node_order(graph, keys)
    graph = _with_ordered_relations(renumbered(graph, nodes))
    if features is not None:
        graph = replace(graph, features=_ordered_features(features, nodes))
    classes = _class_keys(graph, position_keys(graph.nodes)).argsort(kind="stable")
    return Canonical(_with_class_order(graph, classes), nodes, classes)


def _node_order(graph: Graph, keys: Array) -> Array:
    if not content_keys.is_tied(keys).any():
        return keys.argsort()
    details = keys
    for masks in vars(graph.splits).values() if graph.splits else ():
        for mask in masks:
            details = mixed(details, mask)
    details = mixed(details, _label_keys(graph, _class_keys(graph, details)))
    details = content_keys.refined(graph, details, directed=graph.origin.directed is not False)
    return np.lexsort((text_hashes(graph.ids), details, keys))


def _label_blocks(sets: LabelSets) -> list[slice]:
    return parallel.blocks(len(sets.words), _BLOCK_CELLS // len(sets.names) + 1)


def _class_keys(graph: Graph, of_nodes: Array) -> Array:
    """A key for each class or label, from the keys of the nodes that have it."""
    if (sets := graph.label_sets) is not None:
        keys = np.zeros(len(sets.names), np.uint64)
        for block in _label_blocks(sets):
            keys += of_nodes[block] @ bits.unpacked(sets.words[block], len(keys))
        return mixed(keys)
    keys, labelled = np.zeros(len(graph.classes) or 1, np.uint64), graph.labels != UNLABELLED
    np.add.at(keys, graph.labels[labelled], of_nodes[labelled])
    return mixed(keys)


def _label_keys(graph: Graph, of_classes: Array) -> Array:
    """A key for each node's class, labels or regression target."""
    if (sets := graph.label_sets) is not None:
        blocks = (bits.unpacked(sets.words[rows], len(of_classes)) for rows in _label_blocks(sets))
        keys = np.concatenate([block @ of_classes for block in blocks])
    elif graph.classes or graph.targets is None:
        keys = of_classes[graph.labels]
    else:
        keys = mixed(content_keys.float_bits(graph.targets).astype(np.uint64))
    return np.where(graph.labels == UNLABELLED, np.uint64(0), keys)


def _with_class_order(graph: Graph, order: Array) -> Graph:
    def ordered(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names[index] for index in order)

    if (sets := graph.label_sets) is not None:
        blocks = (bits.unpacked(sets.words[rows], len(order)) for rows in _label_blocks(sets))
        words = np.vstack([bits.packed(block[:, order]) for block in blocks])
        return replace(graph, label_sets=LabelSets(ordered(sets.names), words))
    if not graph.classes:
        return graph
    labels = np.append(inverse(order), UNLABELLED).astype(graph.labels.dtype)[graph.labels]
    spellings = graph.spellings and ordered(graph.spellings)
    return replace(graph, labels=labels, classes=ordered(graph.classes), spellings=spellings)


def _stored_by_content(matrix: Matrix) -> Matrix:
    """Sparse if it is wide and mostly zeros, and otherwise dense, however its file stored it."""
    rows, columns = matrix.shape
    if isinstance(matrix, np.ndarray):
        stored = matrices.as_sparse(matrix, SPARSE_SHARE) if columns > NARROW else None
        return matrix if stored is None else arrays.without_empty_columns(stored)
    if columns > NARROW and np.count_nonzero(matrix.data) < SPARSE_SHARE * rows * columns:
        return arrays.without_empty_columns(matrix)
    budget.claim(matrix.dtype.itemsize * rows * columns)
    return matrix.toarray()


def _ordered_features(matrix: Matrix, nodes: Array) -> Features:
    """The ordered copy is made at each reading, so that it is held only while it is used."""
    keys = content_keys.column_keys(matrix, position_keys(len(nodes))[inverse(nodes)])
    columns = keys.argsort(kind="stable")

    def read() -> FeatureMatrix:
        ordered = matrices.selected(matrix, nodes, columns)
        if not isinstance(ordered, np.ndarray):
            ordered.eliminate_zeros()
            ordered.sort_indices()
        return FeatureMatrix(ordered)

    return Features(read)


def _with_ordered_relations(graph: Graph) -> Graph:
    """Order the relations, and each one's shared nodes. The graph's own nodes are in order."""
    relations, keys = {}, {}
    for name in graph.relations:
        linked = _with_ordered_shared_nodes(graph.along(name))
        relations[name] = structs.replace(
            graph.relations[name], shared=linked.shared, dated=linked.dated
        )
        links = linked.edges.keys if linked.shared is None else linked.shared.keys
        link_keys = mixed(links.view(np.uint64))
        if linked.edges.weights is not None:
            link_keys = mixed(link_keys, content_keys.float_bits(linked.edges.weights.sum(axis=1)))
        keys[name] = int(link_keys.sum())
    ordered = {name: relations[name] for name in sorted(keys, key=keys.__getitem__)}
    return replace(_with_ordered_shared_nodes(graph), relations=ordered)


def _with_ordered_shared_nodes(graph: Graph) -> Graph:
    if (shared := graph.shared) is None:
        return graph
    shared_nodes, members = split_keys(shared.keys)
    of_shared = np.zeros(len(shared.far_ids), np.uint64)
    np.add.at(of_shared, shared_nodes, position_keys(graph.nodes)[members])
    order = of_shared.argsort(kind="stable")  # only nodes with the same members tie
    numbers = inverse(order)

    def moved(keys: Array) -> Array:
        shared_nodes, members = split_keys(keys)
        return pair_keys(numbers[shared_nodes], members)

    ids = arrays.take(shared.far_ids, order)
    return replace(
        graph,
        shared=Memberships(np.sort(moved(shared.keys)), ids, moved(shared.repeated)),
        dated=graph.dated and structs.replace(graph.dated, keys=moved(graph.dated.keys)),
    )
