"""The part of `learn.canonical` that concerns the attributes of edges and shared nodes.

Rows, columns and equally frequent categories are put in the order of hashes of their content.
"""

from dataclasses import replace

import numpy as np
from msgspec import structs

from graphaudit.kernels import arrays
from graphaudit.kernels.hashing import float_bits, mixed, position_keys
from graphaudit.kernels.types import Array
from graphaudit.model.columns import MISSING_CODE, RawColumn
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges, Relation, SharedNeighbours


def attribute_node_keys(graph: Graph, keys: Array) -> Array:
    """Return node keys that also tell apart the nodes whose attributes differ."""
    sums = np.zeros_like(keys)
    target_side = int(graph.origin.directed is not False)
    for relation in (part.relation for part in graph.each_relation()):
        if isinstance(relation, SharedNeighbours) and relation.shared_attributes:
            members, shared_nodes = relation.neighbours()
            np.add.at(sums, members, shared_node_keys(relation, keys)[shared_nodes])
        if (attributes := relation.attributes) is not None:
            sources, targets = relation.endpoints(attributes.keys)
            is_direct = isinstance(relation, Edges)
            owners = keys[sources] + keys[targets] if is_direct else keys[sources]
            rows = _row_keys(attributes.columns, owners)
            np.add.at(sums, sources, mixed(rows, 0))
            if is_direct:
                np.add.at(sums, targets, mixed(rows, target_side))
    return mixed(keys, sums)


def shared_node_keys(relation: SharedNeighbours, node_keys: Array) -> Array:
    """Return a key for each shared node, from its members' keys and from the attributes."""
    members, shared_nodes = relation.neighbours()
    keys = np.zeros(len(relation.shared_ids), np.uint64)
    np.add.at(keys, shared_nodes, node_keys[members])
    if (attributes := relation.attributes) is not None:
        members, shared_nodes = relation.endpoints(attributes.keys)
        np.add.at(keys, shared_nodes, _row_keys(attributes.columns, node_keys[members]))
    if relation.shared_attributes is not None:
        keys = _row_keys(relation.shared_attributes.columns, keys)
    return keys


def with_ordered_attributes(relation: Relation) -> Relation:
    """Order a relation's attributes. Its nodes and shared nodes are in canonical order already."""
    if (attributes := relation.attributes) is not None:
        owners = mixed(attributes.keys.view(np.uint64))
        if attributes.times is not None:
            owners = mixed(owners, float_bits(np.nan_to_num(attributes.times)))
        order = np.lexsort((_row_keys(attributes.columns, owners), attributes.keys))
        attributes = attributes.take(order)
        columns = _ordered_columns(attributes.columns, owners[order])
        relation = replace(relation, attributes=structs.replace(attributes, columns=columns))
    if isinstance(relation, SharedNeighbours) and (shared := relation.shared_attributes):
        columns = _ordered_columns(shared.columns, position_keys(len(relation.shared_ids)))
        relation = replace(relation, shared_attributes=structs.replace(shared, columns=columns))
    return relation


def attribute_key(relation: Relation) -> int:
    """Return a hash of a relation's attributes, which are in canonical order."""
    parts = relation.attributes, relation.shared_attributes
    columns = (column for part in parts if part is not None for column in part.columns)
    return sum(
        int(_cell_keys(column, position_keys(len(column.values))).sum()) for column in columns
    )


def _category_keys(column: RawColumn, owners: Array) -> Array:
    """Return a key for each category, from the keys of its rows. The last is for a missing one."""
    assert column.categories is not None
    keys = np.zeros(len(column.categories) + 1, np.uint64)
    np.add.at(keys, column.values, mixed(owners))
    keys[MISSING_CODE] = 0
    return keys


def _cell_keys(column: RawColumn, owners: Array) -> Array:
    """Return a key for each row's value together with the row's own key in `owners`."""
    if column.has_codes:
        return mixed(owners, _category_keys(column, owners)[column.values])
    return mixed(owners, float_bits(np.nan_to_num(column.values, nan=np.inf)))


def _row_keys(columns: tuple[RawColumn, ...], owners: Array) -> Array:
    """Return a key for each row. A column is known by its content, and not by its position."""
    keys = np.zeros_like(owners)
    for column in columns:
        cells = _cell_keys(column, owners)
        keys += mixed(cells, cells.sum(keepdims=True))
    return keys


def _ordered_columns(columns: tuple[RawColumn, ...], owners: Array) -> tuple[RawColumn, ...]:
    ordered = sorted(columns, key=lambda column: int(_cell_keys(column, owners).sum()))
    return tuple(_with_ordered_categories(column, owners) for column in ordered)


def _with_ordered_categories(column: RawColumn, owners: Array) -> RawColumn:
    if column.categories is None:
        return column
    counts = np.bincount(column.values[~column.is_missing], minlength=len(column.categories))
    order = np.lexsort((_category_keys(column, owners)[:-1], -counts))
    codes = np.append(arrays.inverse_permutation(order), MISSING_CODE).astype(np.int32)
    categories = arrays.take(column.categories, order)
    return structs.replace(column, values=codes[column.values], categories=categories)
