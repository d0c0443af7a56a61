"""A canonical order for a graph's nodes, classes, feature columns and relations.

Samples, landmarks, random projections, tie-breaks and even rounding errors follow the order of
the data. Models are therefore fitted on a graph whose order follows only its content, so that
reordering or renaming anything in the input leaves every score the same.

Nodes are sorted by a hash of their features and neighbourhood. Nodes that are alike in those are
sorted by their labels, their parts of the splits and their edges' directions and weights, and last
by their hashed ids. The order is no model's input, and a sample is a seeded shuffle of it.
Hashes are combined by sums that wrap around, which are exact in any order.
"""

from dataclasses import dataclass, replace

import numpy as np

from graphaudit import budget
from graphaudit.kernels import arrays, matrices, parallel
from graphaudit.kernels.hashing import (
    column_keys,
    float_bits,
    mixed,
    position_keys,
    row_keys,
    text_hashes,
)
from graphaudit.kernels.keys import BOTH, reversed_bits
from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn.canonical_attributes import (
    attribute_key,
    attribute_node_keys,
    shared_node_keys,
    with_ordered_attributes,
)
from graphaudit.learn.preprocessing import MAX_NARROW_COLUMNS, MAX_SPARSE_DENSITY
from graphaudit.model.columns import MISSING_CODE, RawColumn, RawColumns
from graphaudit.model.features import FeatureMatrix, Features
from graphaudit.model.graph import Graph
from graphaudit.model.links import Links, Relation, Relations, SharedNeighbours
from graphaudit.model.targets import Classification, MultiLabel, Regression, Target

# The models see at most four hops from a node, so later rounds would separate nothing they use.
_MAX_ROUNDS = 5


def refined(graph: Graph, keys: Array, *, directed: bool) -> Array:
    """Return keys that tell tied nodes apart by their neighbours (Weisfeiler-Leman refinement).

    With `directed`, the directions and weights of the edges count too.
    """
    distinct = 0
    for _ in range(_MAX_ROUNDS):
        _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        if len(sizes) in (distinct, len(keys)):
            break
        distinct, is_tied = len(sizes), sizes[group] > 1
        received = np.zeros_like(keys)
        for relation in (part.relation for part in graph.each_relation()):
            # A relation is known by its size, since its name and position are presentation.
            received += mixed(_neighbour_sums(relation, keys, is_tied, directed), len(relation))
        keys = np.where(is_tied, mixed(keys, received), keys)
    return keys


def _neighbour_sums(links: Relation, keys: Array, is_wanted: Array, directed: bool) -> Array:
    """Return the sum of each node's neighbours' keys. It is valid only where `is_wanted`."""
    sums, keys = np.zeros_like(keys), mixed(keys)
    if isinstance(links, SharedNeighbours):
        members, shared_nodes = links.neighbours()
        shared_keys = np.zeros(len(links.shared_ids), np.uint64)
        np.add.at(shared_keys, shared_nodes, keys[members])
        np.add.at(sums, members, mixed(shared_keys)[shared_nodes])
        return sums
    for block in parallel.blocks(len(links)):
        low, high = links.pairs(block)
        directions = links.keys[block] & BOTH
        for side, (nodes, neighbours) in enumerate([(low, high), (high, low)]):
            rows = np.flatnonzero(is_wanted[nodes])
            sent = keys[neighbours[rows]]
            if directed:
                sent = mixed(sent, reversed_bits(directions[rows]) if side else directions[rows])
            if directed and links.weights is not None:
                sent = mixed(sent, float_bits(links.weights[block][rows, side]))
            np.add.at(sums, nodes[rows], sent)
    return sums


@dataclass(frozen=True, eq=False)
class CanonicalForm:
    """A graph in canonical order, and the permutations that lead back to the original.

    `values[nodes]` puts the original's rows in canonical order, and `nodes[numbers]` turns
    canonical node numbers into the original's. `classes` does the same for classes or labels.
    """

    graph: Graph
    nodes: Array
    classes: Array  # for a regression target, the one column 0
    lacks_feature_row: Array | None  # a mask of the nodes, in the input's order


def canonical_form(graph: Graph) -> CanonicalForm:
    """Put a graph in canonical order. Ids and class names stay with their nodes and classes."""
    keys = np.zeros(graph.nodes, np.uint64)
    features, sources, raw, lacks_feature_row = _read_features(graph)
    if features is not None:
        # Columns with the same values, such as equally common words, differ in the second round.
        for _ in range(2):
            keys = row_keys(features, column_keys(features, keys))
    keys = refined(graph, keys, directed=False)
    if graph.attribute_names:
        keys = refined(graph, attribute_node_keys(graph, keys), directed=False)
    nodes = _node_order(graph, _with_categories(graph, keys, raw))
    graph = graph.reordered(nodes)
    graph = replace(graph, links=_ordered_links(graph.links, graph.nodes))
    if features is not None:
        graph = graph.with_features(_ordered_features(features, sources, raw, nodes))
    classes = _class_keys(graph.target, position_keys(graph.nodes)).argsort(kind="stable")
    if not isinstance(graph.target, Regression) and graph.target.names:
        graph = graph.with_target(graph.target.take_columns(classes))
    return CanonicalForm(graph, nodes, classes, lacks_feature_row)


def _read_features(graph: Graph) -> tuple[Matrix | None, tuple[str, ...], RawColumns, Array | None]:
    """Return the matrix, its sources, the raw columns, and the mask of the nodes without a row."""
    if graph.features is None:
        return None, (), RawColumns(), None
    features = graph.features.read_finite()
    matrix = _dense_or_sparse(features.matrix)
    sources = features.detailed_sources() if matrix.shape == features.matrix.shape else ()
    return matrix, sources, features.raw, features.lacks_row


def _with_categories(graph: Graph, keys: Array, raw: RawColumns) -> Array:
    """Return keys that tell tied nodes apart by the rare categories that the matrix pools."""
    categories = [column for column in raw.columns if column.kind == "category"]
    if not categories or len(np.unique(keys)) == len(keys):
        return keys
    received = np.zeros_like(keys)
    for column in categories:
        received += _value_keys(column, keys)
    return refined(graph, mixed(keys, received), directed=False)


def _value_keys(column: RawColumn, node_keys: Array) -> Array:
    """Return a key for each node's value. A string is known by the nodes that have it."""
    if not column.has_codes:
        return mixed(float_bits(column.values).astype(np.uint64))
    codes = column.values - MISSING_CODE
    keys = np.zeros(int(codes.max(initial=0)) + 1, np.uint64)
    np.add.at(keys, codes, node_keys)
    return mixed(keys)[codes]


def _node_order(graph: Graph, keys: Array) -> Array:
    """Return the nodes sorted by key, with ties broken as the module's docstring describes."""
    if len(np.unique(keys)) == len(keys):
        return keys.argsort()
    tie_breakers = keys
    for masks in vars(graph.splits).values() if graph.splits else ():
        for mask in masks:
            tie_breakers = mixed(tie_breakers, mask)
    tie_breakers = mixed(
        tie_breakers, _label_keys(graph.target, _class_keys(graph.target, tie_breakers))
    )
    tie_breakers = refined(graph, tie_breakers, directed=graph.origin.directed is not False)
    return np.lexsort((text_hashes(graph.ids), tie_breakers, keys))


def _class_keys(target: Target, node_keys: Array) -> Array:
    """Return a key for each class or label, from the keys of the nodes that have it."""
    keys = np.zeros(target.width, np.uint64)
    if isinstance(target, MultiLabel):
        for block in target.blocks:
            keys += node_keys[block] @ target.truth(block)
    else:
        np.add.at(keys, target.labels[target.labelled], node_keys[target.labelled])
    return mixed(keys)


def _label_keys(target: Target, class_keys: Array) -> Array:
    """Return a key for each node's class, labels or regression target."""
    match target:
        case Classification(labels):
            keys = class_keys[labels]
        case Regression(values):
            keys = mixed(float_bits(values).astype(np.uint64))
        case MultiLabel():
            keys = np.concatenate([target.truth(block) @ class_keys for block in target.blocks])
    return np.where(target.labelled, keys, np.uint64(0))


def _dense_or_sparse(matrix: Matrix) -> Matrix:
    """Return a matrix as sparse if it is wide and mostly zeros, and otherwise as dense.

    The file's own storage then cannot change a result.
    """
    rows, columns = matrix.shape
    if isinstance(matrix, np.ndarray):
        stored = (
            matrices.as_sparse(matrix, MAX_SPARSE_DENSITY) if columns > MAX_NARROW_COLUMNS else None
        )
        return matrix if stored is None else arrays.without_empty_columns(stored)
    if (
        columns > MAX_NARROW_COLUMNS
        and np.count_nonzero(matrix.data) < MAX_SPARSE_DENSITY * rows * columns
    ):
        return arrays.without_empty_columns(matrix)
    budget.claim(matrix.dtype.itemsize * rows * columns)
    return matrix.toarray()


class _OrderedFeatures(Features, frozen=True, eq=False):
    """A matrix in canonical order. To save memory, `read` makes the ordered copy each time."""

    matrix: Matrix
    nodes: Array
    columns: Array
    sources: tuple[str, ...]  # in canonical order
    raw: RawColumns  # the columns are sorted, and their rows are in the original order

    def raw_columns(self) -> RawColumns:
        return self.raw.take(self.nodes)

    def read(self) -> FeatureMatrix:
        ordered = matrices.select_rows(self.matrix, self.nodes, self.columns)
        if not isinstance(ordered, np.ndarray):
            ordered.eliminate_zeros()
            ordered.sort_indices()
        return FeatureMatrix(ordered, self.sources, raw=self.raw_columns())


def _ordered_features(
    matrix: Matrix, sources: tuple[str, ...], raw: RawColumns, nodes: Array
) -> Features:
    """Put the rows in the order of `nodes`, and sort the columns by a hash of their content."""
    node_keys = position_keys(len(nodes))[arrays.inverse_permutation(nodes)]
    columns = column_keys(matrix, node_keys).argsort(kind="stable")
    ordered = sorted(raw.columns, key=lambda column: node_keys @ _value_keys(column, node_keys))
    sources = sources and tuple(sources[column] for column in columns)
    return _OrderedFeatures(
        matrix, nodes, columns, sources, RawColumns(tuple(ordered), raw.unexamined)
    )


def _ordered_links(links: Links, nodes: int) -> Links:
    """Order the relations, and each one's shared nodes. The graph's own nodes are in order."""
    if not isinstance(links, Relations):
        return _ordered_relation(links, nodes)
    relations = links.map(lambda relation: _ordered_relation(relation, nodes)).by_name
    names = sorted(relations, key=lambda name: _relation_key(relations[name]))
    return Relations({name: relations[name] for name in names}, links.route_types)


def _relation_key(relation: Relation) -> tuple[int, int]:
    """Return a hash of a relation's links and weights, and one of its attributes."""
    keys = mixed(relation.keys.view(np.uint64))
    if relation.weights is not None:
        keys = mixed(keys, float_bits(relation.weights.sum(axis=1)))
    return int(keys.sum()), attribute_key(relation)


def _ordered_relation(relation: Relation, nodes: int) -> Relation:
    """Return the relation with its shared nodes and its attributes sorted by their hashes."""
    if isinstance(relation, SharedNeighbours):
        # Only shared nodes with the same members and attributes tie.
        keys = shared_node_keys(relation, position_keys(nodes))
        relation = relation.with_shared_order(keys.argsort(kind="stable"))
    return with_ordered_attributes(relation)
