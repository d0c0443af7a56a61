"""The neighbours of a sample of nodes, in each of the ways in which people count them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct, structs

from graphaudit.errors import quoted
from graphaudit.kernels.runs import distinct_pairs, distinct_values, pair_keys, split_keys
from graphaudit.kernels.types import Array
from graphaudit.leaks.label_columns import LabelColumns
from graphaudit.model.dataset import EDGES
from graphaudit.model.graph import Graph
from graphaudit.model.relation_rows import RelationRows

Direction = Literal["", "outgoing", "incoming"]  # the first is either

_MAX_PAIRS = 2_000_000  # up to so many, the members of shared nodes are listed pair by pair
_MAX_SECOND_HOP_ROWS = 500_000  # bounds the time and memory of the neighbourhoods of two hops


class Entries(NamedTuple):
    """The entries of a sparse matrix. The same cell may have several."""

    rows: Array
    columns: Array
    weights: Array

    @classmethod
    def unweighted(cls, rows: Array, columns: Array) -> Entries:
        return cls(rows, columns, np.ones(len(rows)))

    @classmethod
    def joined(cls, parts: list[Entries]) -> Entries:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, keep: Array) -> Entries:
        return Entries(self.rows[keep], self.columns[keep], self.weights[keep])

    def distinct(self) -> Entries:
        """Return each cell once, with the weight 1, in sorted order."""
        return Entries.unweighted(*distinct_pairs(self.rows, self.columns))


class Totals(NamedTuple):
    """For each sampled node, the sums of its neighbours' labels and how many were summed."""

    sums: Array  # in the columns of `LabelColumns`
    known: Array  # the neighbours whose label was used
    size: Array  # all neighbours


class Neighbourhood(Struct, frozen=True, kw_only=True, eq=False):
    """Groups of nodes, and which groups hold the neighbours of each sampled node.

    Without `memberships`, group `i` is the neighbours of the sample's node `i`.
    """

    description: str  # such as "its outgoing neighbours in 'transfers'"
    sample: Array
    members: Entries  # from a group to a node
    memberships: Entries | None = None  # from a position in the sample to a group

    @property
    def own_weights(self) -> Array:
        """How often each node is counted by an aggregate that includes the node itself."""
        if self.memberships is None:
            return np.ones(len(self.sample))
        return np.bincount(self.memberships.rows, self.memberships.weights**2, len(self.sample))

    def sum_of(self, values: Array) -> Array:
        """Return the sum, over each node's neighbours, of a value that every node has."""
        weights = self.members.weights * values[self.members.columns]
        by_group = np.bincount(self.members.rows, weights, self._group_count)
        return self._gather(by_group, values[self.sample])

    def totals(self, labels: LabelColumns, is_known: Array) -> Totals:
        """Sum the labels of the neighbours in the mask `is_known`, without the node itself."""
        is_known = np.append(is_known & labels.labelled, False)  # for nodes that the graph lacks
        sums = labels.sums(*self.members.where(is_known[self.members.columns]), self._group_count)
        if self.memberships is not None:
            own = labels.of(self.sample) * is_known[self.sample, None]
            sums = np.column_stack(list(map(self._gather, sums.T, own.T)))
        return Totals(sums, self.sum_of(is_known), self.sum_of(np.ones(len(is_known), bool)))

    def only_earlier(self, times: Array) -> Neighbourhood | None:
        """Return the direct neighbours that are no later than the node."""
        if self.memberships is not None:
            return None
        own_times = times[self.sample][self.members.rows]
        is_later = np.append(times, np.nan)[self.members.columns] > own_times
        return structs.replace(self, members=self.members.where(~is_later))

    @property
    def _group_count(self) -> int:
        if self.memberships is None:
            return len(self.sample)
        return int(self.memberships.columns.max(initial=0)) + 1

    def _gather(self, by_group: Array, own: Array) -> Array:
        """Add up each node's groups, and take away the node's own part in them."""
        if self.memberships is None:
            return by_group
        positions, groups, weights = self.memberships
        total = np.bincount(positions, weights * by_group[groups], len(self.sample))
        return np.asarray(total - self.own_weights * own)


class SampledRelation(Struct, frozen=True, kw_only=True, eq=False):
    """What the leak tests need of one relation."""

    name: str
    row_counts: dict[Direction, Array]  # of each sampled node
    # The first one has every neighbour. The others differ in direction or in how they count.
    neighbourhoods: list[Neighbourhood]
    read_two_hops: Callable[[], list[Neighbourhood]] = list  # takes another pass over the rows
    group_id: Callable[[int], str] = str  # the user's id of a group that is a shared node


def sample_relations(graph: Graph, sample: Array) -> list[SampledRelation]:
    """Read the rows of each relation that bear on the sampled nodes."""
    relations = graph.streamed or [
        RelationRows.of(part.origin.relation or EDGES, part.relation)
        for part in graph.each_relation(chains=False)
        if not part.origin.is_chain
    ]
    positions = np.full(graph.nodes + 1, -1)  # the last stands for any node that the graph lacks
    positions[sample] = np.arange(len(sample))
    return [
        _sample_memberships(rows, sample, positions)
        if rows.is_shared
        else _sample_edges(rows, sample, positions, is_directed=graph.origin.directed is not False)
        for rows in relations
    ]


def _sample_edges(
    relation: RelationRows, sample: Array, positions: Array, *, is_directed: bool
) -> SampledRelation:
    is_sampled, nothing = positions >= 0, Entries.unweighted(sample[:0], sample[:0])
    outgoing, incoming = [nothing], [nothing]
    for block in relation.blocks():
        for parts, own, other in (
            (outgoing, block.source, block.target),
            (incoming, block.target, block.source),
        ):
            rows = np.flatnonzero(is_sampled.take(own, mode="clip"))
            rows = rows[own[rows] != other[rows]]
            weights = np.ones(len(rows)) if block.weights is None else block.weights[rows]
            parts.append(Entries(positions[own[rows]], other[rows].astype(np.int64), weights))
    directions: dict[Direction, Entries] = {"": Entries.joined(outgoing + incoming)}
    if is_directed:
        directions |= {"outgoing": Entries.joined(outgoing), "incoming": Entries.joined(incoming)}
    row_counts, neighbourhoods = {}, []
    for direction, entries in directions.items():
        row_counts[direction] = np.bincount(entries.rows, minlength=len(sample))
        neighbours = " ".join(filter(None, ("its", direction, "neighbours in")))
        description = f"{neighbours} {quoted(relation.name)}"
        variants = {description: entries.distinct()}
        if len(variants[description].rows) < len(entries.rows) or (entries.weights != 1).any():
            variants[f"{description}, row by row"] = entries
        neighbourhoods += [
            Neighbourhood(description=text, sample=sample, members=_clipped(members, positions))
            for text, members in variants.items()
        ]
    return SampledRelation(
        name=relation.name,
        row_counts=row_counts,
        neighbourhoods=neighbourhoods,
        read_two_hops=partial(_two_hops, relation, neighbourhoods[0], positions),
    )


def _two_hops(
    relation: RelationRows, direct: Neighbourhood, positions: Array
) -> list[Neighbourhood]:
    """Return the usual neighbourhoods of two undirected hops, unless they are too large."""
    sample, absent = direct.sample, len(positions) - 1
    is_neighbour = np.zeros(len(positions), bool)
    is_neighbour[direct.members.columns] = True
    is_neighbour[absent] = False
    parts, row_count = [Entries.unweighted(sample[:0], sample[:0])], 0
    for block in relation.blocks():
        for middle, end in ((block.source, block.target), (block.target, block.source)):
            rows = np.flatnonzero(is_neighbour.take(middle, mode="clip") & (middle != end))
            row_count += len(rows)
            if row_count > _MAX_SECOND_HOP_ROWS:
                return []
            parts.append(Entries.unweighted(middle[rows], end[rows]))
    members = Entries.joined(parts).distinct()
    description = f"the nodes two hops from it in {quoted(relation.name)}"
    paths = _of_groups(f"{description}, path by path", sample, positions, members)
    assert paths.memberships is not None
    # In a mean of the neighbours' means, a path weighs 1 / the degree of its middle node. Each of
    # its two steps takes the square root of that.
    step_weights = np.bincount(members.rows).clip(1) ** -0.5
    by_neighbour = structs.replace(
        paths,
        description=f"{description}, neighbour by neighbour",
        members=paths.members._replace(weights=step_weights[members.rows]),
        memberships=paths.memberships._replace(weights=step_weights[paths.memberships.columns]),
    )
    neighbourhoods = [paths, by_neighbour]
    if pairs := _distinct_members(paths, members, _MAX_SECOND_HOP_ROWS):
        ends = _clipped(pairs, positions)
        within = f"the nodes within two hops of it in {quoted(relation.name)}"
        neighbourhoods += [
            Neighbourhood(description=description, sample=sample, members=ends),
            Neighbourhood(
                description=within,
                sample=sample,
                members=Entries.joined([direct.members, ends]).distinct(),
            ),
        ]
    return neighbourhoods


def _clipped(members: Entries, positions: Array) -> Entries:
    """Give one number to all the nodes that the graph lacks."""
    return members._replace(columns=members.columns.clip(max=len(positions) - 1))


def _sample_memberships(relation: RelationRows, sample: Array, positions: Array) -> SampledRelation:
    """Find the sample's shared nodes in one pass, and their members in a second."""
    is_sampled = positions >= 0
    shared = [sample[:0]]
    shared += [b.target[is_sampled.take(b.source, mode="clip")] for b in relation.blocks()]
    wanted = distinct_values(np.concatenate(shared))
    groups = np.full(int(wanted.max(initial=0)) + 2, -1)
    groups[wanted] = np.arange(len(wanted))
    parts = [Entries.unweighted(sample[:0], sample[:0])]
    for block in relation.blocks():
        block_groups = groups.take(block.target, mode="clip")
        is_wanted = block_groups >= 0
        parts.append(Entries.unweighted(block_groups[is_wanted], block.source[is_wanted]))
    rows = Entries.joined(parts)
    distinct = rows.distinct()
    description = f"the nodes that share a neighbour with it in {quoted(relation.name)}"
    neighbourhoods = [_of_groups(description, sample, positions, distinct)]
    if len(distinct.rows) < len(rows.rows):
        neighbourhoods.append(_of_groups(f"{description}, row by row", sample, positions, rows))
    if pairs := _distinct_members(neighbourhoods[0], distinct, _MAX_PAIRS):
        members = _clipped(pairs, positions)
        neighbourhoods.append(
            Neighbourhood(description=f"{description}, each once", sample=sample, members=members)
        )
    owners = positions.take(rows.columns, mode="clip")
    counts = np.bincount(owners[owners >= 0], minlength=len(sample))
    return SampledRelation(
        name=relation.name,
        row_counts={"": counts},
        neighbourhoods=neighbourhoods,
        group_id=lambda group: relation.shared_id(int(wanted[group])),
    )


def _of_groups(
    description: str, sample: Array, positions: Array, members: Entries
) -> Neighbourhood:
    members = _clipped(members, positions)
    own = members.where((positions >= 0)[members.columns])
    keys, counts = np.unique(pair_keys(positions[own.columns], own.rows), return_counts=True)
    memberships = Entries(*split_keys(keys), counts.astype(np.float64))
    return Neighbourhood(
        description=description, sample=sample, members=members, memberships=memberships
    )


def _distinct_members(
    neighbourhood: Neighbourhood, members: Entries, max_pairs: int
) -> Entries | None:
    """List each node's distinct neighbours, if it may meet one in several groups.

    `members` must be sorted by group. Return None if there are too many pairs.
    """
    assert neighbourhood.memberships is not None
    positions, groups, _ = neighbourhood.memberships
    starts = members.rows.searchsorted(groups)
    sizes = members.rows.searchsorted(groups, "right") - starts
    if neighbourhood.own_weights.max(initial=0) <= 1 or sizes.sum() > max_pairs:
        return None
    entries = np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
    pairs = Entries.unweighted(np.repeat(positions, sizes), members.columns[entries])
    return pairs.where(pairs.columns != neighbourhood.sample[pairs.rows]).distinct()


def sharing_a_value(name: str, values: Array, is_missing: Array, sample: Array) -> Neighbourhood:
    """Return the neighbourhood of the nodes that have the same value in a column."""
    positions = np.flatnonzero(~is_missing[sample])
    own_values = values[sample[positions]]
    wanted = distinct_values(own_values)
    groups = wanted.searchsorted(values).clip(max=len(wanted) - 1)
    nodes = np.flatnonzero(wanted[groups] == values)
    return Neighbourhood(
        description=f"the nodes with the same {quoted(name)}",
        sample=sample,
        members=Entries.unweighted(groups[nodes], nodes),
        memberships=Entries.unweighted(positions, groups[sample[positions]]),
    )
