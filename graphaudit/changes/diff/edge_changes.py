"""The edges that differ between two versions of one relation."""

from dataclasses import replace

import numpy as np
from msgspec import Struct

from graphaudit.build.ids import union_ids
from graphaudit.changes.diff.floats import numbers_differ
from graphaudit.changes.diff.matching import Change, Changes, MatchedNodes, match_equal
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.keys import BACKWARD, BOTH, unpack
from graphaudit.kernels.runs import is_among, pair_keys, split_keys
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.graph import Graph
from graphaudit.model.links import DatedRows, Edges, RowCounts, SharedNeighbours
from graphaudit.model.summaries import EXAMPLES

# A sum of weights depends on the order of its rows, and its terms may have had 32 bits.
_SUM_TOLERANCE = 1e-6


def edge_changes(matched: MatchedNodes, old: Graph | None, new: Graph | None) -> Changes:
    """Return the changes between two graphs of one relation. None is a version that lacks it."""
    old_shared, new_shared = (
        graph.links if graph and isinstance(graph.links, SharedNeighbours) else None
        for graph in (old, new)
    )
    is_directed = all(graph is None or graph.origin.directed is not False for graph in (old, new))
    has_direct_edges = old_shared is None and new_shared is None
    if has_direct_edges:
        before = _renumbered(old, matched.old_numbers)
        after = _renumbered(new, matched.new_numbers)
        changes = _direct_changes(matched.ids, before, after, is_directed=is_directed)
    else:
        changes = _membership_changes(matched, old_shared, new_shared)
    if old and new:
        changes |= _date_changes(old, new)
        if has_direct_edges:
            changes |= _moved_repeats(matched, old, new, is_directed=is_directed)
    return changes


def _renumbered(graph: Graph | None, numbers: Array) -> Edges:
    """Return one version's edges under the matched node numbers."""
    if graph is None:
        empty = np.empty(0, np.int64)
        return Edges(keys=empty, loops=empty, counts=RowCounts(rows=0))
    if np.array_equal(numbers, np.arange(len(numbers))):
        return graph.edges
    return replace(graph.edges, dated=None).renumbered(numbers)


def _direct_changes(ids: Ids, old: Edges, new: Edges, *, is_directed: bool) -> Changes:
    """Return the pairs that were added, removed, redirected or reweighted, and the self-loops."""

    def change_of(keys: Array) -> Change:
        low, high = unpack(keys[:EXAMPLES])
        endpoints = np.where(keys[:EXAMPLES] & BOTH == BACKWARD, [high, low], [low, high])
        return _edge_change(len(keys), *(arrays.take(ids, nodes) for nodes in endpoints))

    removed, added, redirected = _compare_keys(old.keys, new.keys, ignored_bits=BOTH)
    changes = {
        "added": change_of(new.keys[added]),
        "removed": change_of(old.keys[removed]),
        "redirected": change_of(new.keys[redirected]) if is_directed else Change(),
        "reweighted": Change(),
    }
    if old.weights is not None and new.weights is not None:
        kept_keys = np.delete(new.keys, added)
        differs = _weights_differ(
            np.delete(old.weights, removed, axis=0),
            np.delete(new.weights, added, axis=0),
            by_direction=is_directed & (np.delete(old.keys, removed) == kept_keys),
            are_sums=not is_directed or any(side.counts.duplicate_rows for side in (old, new)),
        )
        changes["reweighted"] = change_of(kept_keys[differs])
    for key, edges, others in (("self_loops_added", new, old), ("self_loops_removed", old, new)):
        loops = np.setdiff1d(edges.loops, others.loops)
        examples = arrays.take(ids, loops[:EXAMPLES])
        changes[key] = _edge_change(len(loops), examples, examples)
    return changes


def _weights_differ(before: Array, after: Array, *, by_direction: Array, are_sums: bool) -> Array:
    """Compare each direction's weight where `by_direction` is set, and elsewhere their total."""
    totals = ~np.isclose(before.sum(axis=1), after.sum(axis=1), _SUM_TOLERANCE, 0)
    each = (
        ~np.isclose(before, after, _SUM_TOLERANCE, 0) if are_sums else numbers_differ(before, after)
    )
    return np.where(by_direction, each.any(axis=1), totals)


def _membership_changes(
    matched: MatchedNodes, old: SharedNeighbours | None, new: SharedNeighbours | None
) -> Changes:
    """Return the memberships, such as (user, device), that were added or removed."""
    empty = np.empty(0, np.int64)
    old_ids, new_ids = (empty if side is None else side.shared_ids for side in (old, new))
    shared_ids, old_numbers, new_numbers = union_ids(old_ids, new_ids)

    def matched_keys(links: SharedNeighbours | None, of_shared: Array, of_members: Array) -> Array:
        shared_nodes, members = split_keys(empty if links is None else links.keys)
        return np.sort(pair_keys(of_shared[shared_nodes], of_members[members]))

    def change_of(keys: Array) -> Change:
        shared_nodes, members = split_keys(keys[:EXAMPLES])
        sources, targets = arrays.take(matched.ids, members), arrays.take(shared_ids, shared_nodes)
        return _edge_change(len(keys), sources, targets)

    before = matched_keys(old, old_numbers, matched.old_numbers)
    after = matched_keys(new, new_numbers, matched.new_numbers)
    removed, added, _ = _compare_keys(before, after)
    return {"added": change_of(after[added]), "removed": change_of(before[removed])}


def _compare_keys(old: Array, new: Array, ignored_bits: int = 0) -> tuple[Array, Array, Array]:
    """Match two arrays of sorted keys, apart from their lowest `ignored_bits` (a mask).

    Return the positions of the keys that only `old` has, of those that only `new` has, and of the
    keys of `new` whose match differs in the ignored bits.
    """
    if not len(old) or not len(new):
        return np.arange(len(old)), np.arange(len(new)), new[:0]
    is_kept = np.zeros(len(old), bool)

    def compare(block: slice) -> tuple[Array, Array]:
        keys = new[block]
        start, stop = old.searchsorted([keys[0] & ~ignored_bits, (keys[-1] | ignored_bits) + 1])
        if np.array_equal(old[start:stop], keys):
            is_kept[start:stop] = True
            return keys[:0], keys[:0]
        nearest = (start + old[start:stop].searchsorted(keys & ~ignored_bits)).clip(
            max=len(old) - 1
        )
        differing_bits = old.take(nearest) ^ keys
        has_match = differing_bits <= ignored_bits
        is_kept[nearest[has_match]] = True
        altered = np.flatnonzero(has_match & (differing_bits > 0))
        return block.start + np.flatnonzero(~has_match), block.start + altered

    added, altered = zip(*parallel.ordered_map(compare, parallel.blocks(len(new))), strict=True)
    return np.flatnonzero(~is_kept), np.concatenate(added), np.concatenate(altered)


def _moved_repeats(matched: MatchedNodes, old: Graph, new: Graph, *, is_directed: bool) -> Changes:
    """Count the repeated rows that now repeat another pair, which leaves their number the same."""
    repeat_count = min(len(old.edges.repeated), len(new.edges.repeated))
    if not repeat_count:
        return {}

    def repeated_pairs(graph: Graph, numbers: Array) -> Array:
        endpoints = numbers[np.array(graph.edges.endpoints(graph.edges.repeated))]
        return pair_keys(*(endpoints if is_directed else np.sort(endpoints, axis=0)))

    unmoved, _ = match_equal(
        repeated_pairs(old, matched.old_numbers), repeated_pairs(new, matched.new_numbers)
    )
    return {"repeated_rows_moved": Change(repeat_count - len(unmoved))}


class _Events(Struct, frozen=True, eq=False):
    """A graph's dated rows, with hashes that are comparable between versions."""

    graph: Graph
    keys: Array
    pairs: Array  # a hash of each row's endpoints
    dated_pairs: Array  # a hash of its endpoints and its time

    def missing_from(self, other: "_Events") -> Change:
        """Return the rows whose pair the other version has, but not at that time."""
        rows = np.flatnonzero(~is_among(self.dated_pairs, other.dated_pairs))
        keys = self.keys[rows[is_among(self.pairs[rows], other.pairs)]]
        return _edge_change(len(keys), *self.graph.endpoint_ids(keys[:EXAMPLES]))


def _date_changes(old: Graph, new: Graph) -> Changes:
    old_rows, new_rows = old.relation.dated, new.relation.dated
    if old_rows is None or new_rows is None:
        return {}
    before, after = _events(old, old_rows), _events(new, new_rows)
    return {"dates_added": after.missing_from(before), "dates_removed": before.missing_from(after)}


def _events(graph: Graph, rows: DatedRows) -> _Events:
    sources, targets = graph.relation.endpoints(rows.keys)
    source_hashes = target_hashes = text_hashes(graph.ids)
    if isinstance(graph.links, SharedNeighbours):
        target_hashes = scramble(text_hashes(graph.links.shared_ids))
    pairs = source_hashes[sources] + target_hashes[targets]
    times = scramble(np.nan_to_num(rows.times, nan=np.inf).view(np.uint64))
    return _Events(graph, rows.keys, pairs, pairs + times)


def _edge_change(count: int, sources: Ids, targets: Ids) -> Change:
    """Return a change of `count` edges, whose examples have these endpoints."""
    pairs = zip(sources.tolist(), targets.tolist(), strict=True)
    return Change(count, tuple(f"{source} → {target}" for source, target in pairs))
