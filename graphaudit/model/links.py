"""How a graph's nodes are linked: by direct edges, by shared neighbours, or by several relations.

`Edges` and `SharedNeighbours` are the two variants of one relation. They have the same methods,
which `Edges` describes. Both store a link as one 64-bit key, and keep their keys sorted and unique.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from msgspec import Struct, structs

from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import BACKWARD, BOTH, FORWARD, pack, renumbered, reversed_bits, unpack
from graphaudit.kernels.runs import pair_keys, split_keys
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.attributes import EdgeAttributes, SharedAttributes, without_columns


@dataclass(frozen=True, kw_only=True)
class RowCounts:
    """What became of the edge rows. `rows` is the number of links plus the other four counts."""

    rows: int
    self_loops: int = 0
    duplicate_rows: int = 0
    reciprocal_pairs: int = 0
    zero_weight_rows: int = 0


class DatedRows(Struct, frozen=True, eq=False):
    """A relation's rows with their times, before repeated rows are merged."""

    keys: Array  # in the form of the relation's own keys
    weights: Array | None
    times: Array  # NaN for a row without a time
    is_date: bool  # if so, the times are seconds since 1970, in UTC


@dataclass(frozen=True, kw_only=True, eq=False)
class Edges:
    """Direct edges between a graph's nodes.

    Each linked pair has one key of `kernels.keys`, whose last two bits say which directions are
    present. Self-loops are kept apart, and a row of weight 0 is no edge.
    """

    keys: Array
    loops: Array  # the nodes that have a self-loop
    counts: RowCounts
    weights: Array | None = None  # for each key, the forward and the backward weight
    loop_weights: Array | None = None
    # The key of each row that repeats an earlier one.
    repeated: Array = field(default_factory=lambda: np.empty(0, np.int64))
    # The nodes that a projection pairs with themselves. Only --as-published counts them.
    self_pairs: Array | None = None
    dated: DatedRows | None = None
    attributes: EdgeAttributes | None = None

    shared_attributes: ClassVar[None] = None  # direct edges have no shared nodes

    def __len__(self) -> int:
        return len(self.keys)

    def pairs(self, block: slice | Array = slice(None)) -> tuple[Array, Array]:
        """Return the endpoints of the simple undirected edges, with the smaller node first."""
        return unpack(self.keys[block])

    def pair_weights(self, block: slice | Array = slice(None)) -> Array | None:
        """Return the undirected weight of each pair, which is the sum over both directions."""
        return None if self.weights is None else self.weights[block, 0] + self.weights[block, 1]

    def arcs(self, block: slice | Array = slice(None)) -> tuple[Array, Array, Array | None]:
        """Return the source, target and weight of the directed edges, without self-loops."""
        low, high = self.pairs(block)
        forward, backward = (self.keys[block] & bit != 0 for bit in (FORWARD, BACKWARD))
        weights = self.weights
        if weights is not None:
            weights = np.concatenate([weights[block, 0][forward], weights[block, 1][backward]])
        source = np.concatenate([low[forward], high[backward]])
        return source, np.concatenate([high[forward], low[backward]]), weights

    def neighbours(self, block: slice = slice(None)) -> tuple[Array, Array]:
        """Return every pair of a node and one of its neighbours, ignoring direction."""
        low, high = self.pairs(block)
        return np.append(low, high), np.append(high, low)

    def endpoints(self, keys: Array) -> tuple[Array, Array]:
        """Return the source and the target of each row, given the rows' keys."""
        low, high = _unpack_with_loops(keys)
        is_forward = keys & FORWARD != 0
        return np.where(is_forward, low, high), np.where(is_forward, high, low)

    def target_ids(self, ids: Ids) -> Ids:
        """Return the ids that the rows' targets index, given the ids of the graph's nodes."""
        return ids

    def rows(self) -> tuple[Array, Array | None]:
        """Return the keys and weights of rows from which this relation could be built again."""
        if self.dated is not None:
            return self.dated.keys, self.dated.weights
        source, target, weights = self.arcs()
        keys = np.append(pack(source, target), ~self.loops.astype(np.int64))
        if weights is None or self.loop_weights is None:
            return np.append(keys, self.repeated), None
        return keys, np.append(weights, self.loop_weights)

    def among(self, keep: Array) -> Edges:
        """Return the links among the nodes in the mask `keep`, without repeated rows or times.

        The attributes keep every row between those nodes.
        """

        def is_inside(block: slice) -> Array:
            low, high = self.pairs(block)
            return np.asarray(keep[low] & keep[high])

        blocks = parallel.blocks(len(self)) or [slice(0)]
        inside = np.concatenate(list(parallel.ordered_map(is_inside, blocks)))
        keys, loops = self.keys[inside], self.loops[keep[self.loops]]
        reciprocal = count_reciprocal(keys)
        rows = len(keys) + reciprocal + len(loops)
        if (attributes := self.attributes) is not None:
            source, target = self.endpoints(attributes.keys)
            attributes = attributes.take(np.flatnonzero(keep[source] & keep[target]))
        return Edges(
            keys=keys,
            loops=loops,
            counts=RowCounts(rows=rows, self_loops=len(loops), reciprocal_pairs=reciprocal),
            weights=None if self.weights is None else self.weights[inside],
            loop_weights=None if self.loop_weights is None else self.loop_weights[keep[self.loops]],
            attributes=attributes,
        )

    def without_attributes(self, names: Collection[str]) -> Edges:
        """Return the same links without the attributes that are named as TABLE.COL."""
        return replace(self, attributes=without_columns(self.attributes, names))

    def renumbered(self, numbers: Array) -> Edges:
        """Return the same links with node `i` numbered `numbers[i]`."""
        keys, weights = _renumbered_edge_keys(self.keys, numbers), self.weights
        if weights is None:
            parallel.sort(keys)
        else:
            weights = weights.copy()
            for block in parallel.blocks(len(keys)):  # forward is from the smaller number
                is_swapped = np.greater(*map(numbers.take, self.pairs(block)))
                weights[block][is_swapped] = weights[block][is_swapped, ::-1]
            weights = weights[parallel.sort_with_order(keys)]
        loops = numbers[self.loops]
        loop_order, dated, attributes = loops.argsort(), self.dated, self.attributes
        return replace(
            self,
            keys=keys,
            weights=weights,
            loops=loops[loop_order],
            loop_weights=None if self.loop_weights is None else self.loop_weights[loop_order],
            repeated=_renumbered_edge_keys(self.repeated, numbers),
            self_pairs=None if self.self_pairs is None else np.sort(numbers[self.self_pairs]),
            dated=dated and structs.replace(dated, keys=_renumbered_edge_keys(dated.keys, numbers)),
            attributes=attributes
            and structs.replace(attributes, keys=_renumbered_edge_keys(attributes.keys, numbers)),
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class SharedNeighbours:
    """Links through nodes of another type: two users are linked if they share a device.

    Only the memberships, such as (user, device), are stored, since the linked pairs can be far
    more. A row's source is the member, and its target is the shared node.
    """

    keys: Array  # of `runs.pair_keys`: the shared node, then the member
    shared_ids: Ids
    counts: RowCounts
    repeated: Array  # the key of each row that repeats an earlier one
    dated: DatedRows | None = None
    attributes: EdgeAttributes | None = None
    shared_attributes: SharedAttributes | None = None

    weights: ClassVar[None] = None  # memberships are never weighted

    def __len__(self) -> int:
        return len(self.keys)

    def neighbours(self) -> tuple[Array, Array]:
        """Return the member and the shared node of every membership."""
        return self.endpoints(self.keys)

    def endpoints(self, keys: Array) -> tuple[Array, Array]:
        shared_nodes, members = split_keys(keys)
        return members, shared_nodes

    def target_ids(self, ids: Ids) -> Ids:
        return self.shared_ids

    def rows(self) -> tuple[Array, Array | None]:
        return np.append(self.keys, self.repeated) if self.dated is None else self.dated.keys, None

    def among(self, keep: Array) -> SharedNeighbours:
        keys = self.keys[keep[self.neighbours()[0]]]
        counts = RowCounts(rows=len(keys))
        if (attributes := self.attributes) is not None:
            attributes = attributes.take(np.flatnonzero(keep[self.endpoints(attributes.keys)[0]]))
        repeated = self.repeated[:0]
        return replace(
            self, keys=keys, counts=counts, repeated=repeated, dated=None, attributes=attributes
        )

    def without_attributes(self, names: Collection[str]) -> SharedNeighbours:
        return replace(
            self,
            attributes=without_columns(self.attributes, names),
            shared_attributes=without_columns(self.shared_attributes, names),
        )

    def renumbered(self, numbers: Array) -> SharedNeighbours:
        return self._with_keys(lambda shared, members: pair_keys(shared, numbers[members]))

    def with_shared_order(self, order: Array) -> SharedNeighbours:
        """Return the same links, in which shared node `i` is shared node `order[i]` of these."""
        numbers = arrays.inverse_permutation(order)
        moved = self._with_keys(lambda shared, members: pair_keys(numbers[shared], members))
        return replace(
            moved,
            shared_ids=arrays.take(self.shared_ids, order),
            shared_attributes=self.shared_attributes and self.shared_attributes.take(order),
        )

    def _with_keys(self, new_keys: Callable[[Array, Array], Array]) -> SharedNeighbours:
        """Return a copy whose keys are all computed anew from their shared node and member."""
        dated, attributes = self.dated, self.attributes
        return replace(
            self,
            keys=np.sort(new_keys(*split_keys(self.keys))),
            repeated=new_keys(*split_keys(self.repeated)),
            dated=dated and structs.replace(dated, keys=new_keys(*split_keys(dated.keys))),
            attributes=attributes
            and structs.replace(attributes, keys=new_keys(*split_keys(attributes.keys))),
        )


Relation = Edges | SharedNeighbours


class Relations(Struct, frozen=True, eq=False):
    """Several named relations among the same nodes. A graph of the nodes alone has none."""

    by_name: Mapping[str, Relation]
    route_types: Mapping[str, tuple[str, ...]]  # the node types along each relation's metapath

    def without_chains(self) -> Relations:
        """Return the relations that come from one edge table each."""
        kept = (name for name in self.by_name if not is_chain(self.route_types[name]))
        return Relations({name: self.by_name[name] for name in kept}, self.route_types)

    def map(self, change: Callable[[Relation], Relation]) -> Relations:
        """Return the result of applying `change` to each relation."""
        changed = {name: change(relation) for name, relation in self.by_name.items()}
        return Relations(changed, self.route_types)

    def among(self, keep: Array) -> Relations:
        return self.map(lambda relation: relation.among(keep))

    def without_attributes(self, names: Collection[str]) -> Relations:
        return self.map(lambda relation: relation.without_attributes(names))

    def renumbered(self, numbers: Array) -> Relations:
        return self.map(lambda relation: relation.renumbered(numbers))


Links = Relation | Relations


def is_chain(route_types: tuple[str, ...]) -> bool:
    """Return whether a metapath is longer than a step to a shared node and a step back."""
    return len(route_types[1:-1]) > 1


def count_reciprocal(keys: Array) -> int:
    """Return the number of edge keys that have both directions."""
    last_bytes = keys.astype(np.uint8)  # they hold the directions, in an eighth of the memory
    return int(np.count_nonzero(last_bytes & BOTH == BOTH))


def _unpack_with_loops(keys: Array) -> tuple[Array, Array]:
    """Return the smaller and the larger node of edge keys. A self-loop's key is `~node`."""
    low, high = (np.where(keys < 0, ~keys, nodes) for nodes in unpack(keys))
    return low, high


def _renumbered_edge_keys(keys: Array, numbers: Array) -> Array:
    """Return edge keys, in the same order, with node `i` numbered `numbers[i]`."""
    moved = np.empty(len(keys), np.int64)

    def move(block: slice) -> None:
        old = keys[block]
        has_loops = old.min() < 0
        endpoints = _unpack_with_loops(old) if has_loops else unpack(old)
        first, second = (numbers.take(nodes).astype(np.int64, copy=False) for nodes in endpoints)
        directions = old.astype(np.int8) & BOTH
        directions = np.where(first < second, directions, reversed_bits(directions))
        new = renumbered(directions, np.minimum(first, second), np.maximum(first, second))
        moved[block] = np.where(old < 0, ~first, new) if has_loops else new

    parallel.for_each(move, parallel.blocks(len(keys)))
    return moved
