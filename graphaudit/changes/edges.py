"""The edges that differ between two graphs."""

from dataclasses import replace

import numpy as np

from graphaudit.build.ids import united
from graphaudit.changes.cells import numbers_differ
from graphaudit.changes.matching import Change, Changes, Matched, equal_pairs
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


def edge_changes(matched: Matched, old: Graph | None, new: Graph | None) -> Changes:
    """Of one relation, which one side may lack."""
    relations = [graph.relation if graph else None for graph in (old, new)]
    shared = [links if isinstance(links, SharedNeighbours) else None for links in relations]
    if shared != [None, None]:
        return _of_members(matched, *shared)
    before, after = _matched_edges(old, matched.of_old), _matched_edges(new, matched.of_new)
    gone, came, turned = _apart(before.keys, after.keys, BOTH)

    def named(keys: Array) -> Change:
        low, high = unpack(keys[:EXAMPLES])
        ends = np.where(keys[:EXAMPLES] & BOTH == BACKWARD, [high, low], [low, high])
        return _rows(len(keys), *(arrays.take(matched.ids, end) for end in ends))

    found = {"added": named(after.keys[came]), "removed": named(before.keys[gone])}
    is_directed = all(g is None or g.origin.directed is not False for g in (old, new))
    found["redirected"] = named(after.keys[turned]) if is_directed else Change()
    found["reweighted"] = Change()
    if before.weights is not None and after.weights is not None:
        kept_keys = np.delete(after.keys, came)
        was, now = np.delete(before.weights, gone, 0), np.delete(after.weights, came, 0)
        by_direction = is_directed & (np.delete(before.keys, gone) == kept_keys)
        is_summed = not is_directed or any(side.counts.duplicate_rows for side in (before, after))
        found["reweighted"] = named(kept_keys[_weights_differ(was, now, by_direction, is_summed)])
    for word, one, other in (("added", after, before), ("removed", before, after)):
        loops = np.setdiff1d(one.loops, other.loops)
        ids = arrays.take(matched.ids, loops[:EXAMPLES])
        found[f"self_loops_{word}"] = _rows(len(loops), ids, ids)
    return found


def _weights_differ(was: Array, now: Array, by_direction: Array, is_summed: bool) -> Array:
    """Compare each direction's weight where `by_direction` is set, and elsewhere their total."""
    totals = ~np.isclose(was.sum(axis=1), now.sum(axis=1), _SUM_TOLERANCE, 0)
    each = ~np.isclose(was, now, _SUM_TOLERANCE, 0) if is_summed else numbers_differ(was, now)
    return np.where(by_direction, each.any(axis=1), totals)


def repeat_changes(old: Graph | None, new: Graph | None) -> Changes:
    """The repeated rows that now repeat another pair, which leaves their number as it was."""
    if not (old and new and isinstance(old.links, Edges) and isinstance(new.links, Edges)):
        return {}
    before, after = (graph.edges.repeated for graph in (old, new))
    if not len(before) or not len(after):
        return {}
    is_directed = all(graph.origin.directed is not False for graph in (old, new))
    hashes = []
    for graph in (old, new):
        source, target = text_hashes(graph.ids)[
            np.array(graph.edges.endpoints(graph.edges.repeated))
        ]
        hashes.append((scramble(source) if is_directed else source) + target)
    unmoved, _ = equal_pairs(*hashes)
    return {"repeated_rows_moved": Change(min(len(before), len(after)) - len(unmoved))}


def _rows(count: int, sources: Ids, targets: Ids) -> Change:
    pairs = zip(sources.tolist(), targets.tolist(), strict=True)
    return Change(count, tuple(f"{source} → {target}" for source, target in pairs))


def date_changes(old: Graph | None, new: Graph | None) -> Changes:
    """Of the pairs that both have, the rows at a time that the other side lacks."""
    if not (old and new and (before := old.relation.dated) and (after := new.relation.dated)):
        return {}
    sides = [(graph, rows, *_events(graph, rows)) for graph, rows in ((new, after), (old, before))]
    found = {}
    for word, ours, theirs in zip(
        ("dates_added", "dates_removed"), sides, sides[::-1], strict=True
    ):
        graph, rows, pairs, events = ours
        at = np.flatnonzero(~is_among(events, theirs[3]))
        keys = rows.keys[at[is_among(pairs[at], theirs[2])]]
        found[word] = _rows(len(keys), *graph.endpoint_ids(keys[:EXAMPLES]))
    return found


def _events(graph: Graph, rows: DatedRows) -> tuple[Array, Array]:
    """Hashes of each row's pair, and of that with its time."""
    source, target = graph.relation.endpoints(rows.keys)
    ids = target_ids = text_hashes(graph.ids)
    if isinstance(graph.links, SharedNeighbours):
        target_ids = scramble(text_hashes(graph.links.shared_ids))
    pairs = ids[source] + target_ids[target]
    return pairs, pairs + scramble(np.nan_to_num(rows.times, nan=np.inf).view(np.uint64))


def _matched_edges(graph: Graph | None, numbers: Array) -> Edges:
    """Return one side's edges with the matched node numbers. A missing relation has no edges."""
    if graph is None:
        return Edges(
            keys=np.empty(0, np.int64), loops=np.empty(0, np.int64), counts=RowCounts(rows=0)
        )
    if np.array_equal(numbers, np.arange(len(numbers))):
        return graph.edges
    return replace(graph.edges, dated=None).renumbered(numbers)


def _apart(old: Array, new: Array, loose: int = 0) -> tuple[Array, Array, Array]:
    """Positions in sorted keys: only in `old`, only in `new`, and with other loose bits."""
    if not len(old) or not len(new):
        return np.arange(len(old)), np.arange(len(new)), new[:0]
    is_kept = np.zeros(len(old), bool)

    def compare(block: slice) -> tuple[Array, Array]:
        keys = new[block]
        start, stop = old.searchsorted([keys[0] & ~loose, (keys[-1] | loose) + 1])
        if np.array_equal(old[start:stop], keys):
            is_kept[start:stop] = True
            return keys[:0], keys[:0]
        at = (start + old[start:stop].searchsorted(keys & ~loose)).clip(max=len(old) - 1)
        differing = old.take(at) ^ keys
        is_found = differing <= loose
        is_kept[at[is_found]] = True
        came, turned = np.flatnonzero(~is_found), np.flatnonzero(is_found & (differing > 0))
        return block.start + came, block.start + turned

    came, turned = zip(*parallel.ordered_map(compare, parallel.blocks(len(new))), strict=True)
    return np.flatnonzero(~is_kept), np.concatenate(came), np.concatenate(turned)


def _of_members(
    matched: Matched, old: SharedNeighbours | None, new: SharedNeighbours | None
) -> Changes:
    nothing = np.empty(0, np.int64)
    old_ids, new_ids = (nothing if side is None else side.shared_ids for side in (old, new))
    far_ids, *of_far = united(old_ids, new_ids)
    keys = []
    for side, far, near in zip((old, new), of_far, (matched.of_old, matched.of_new), strict=True):
        shared_nodes, members = split_keys(nothing if side is None else side.keys)
        keys.append(np.sort(pair_keys(far[shared_nodes], near[members])))

    def named(found: Array) -> Change:
        far, near = split_keys(found[:EXAMPLES])
        return _rows(len(found), arrays.take(matched.ids, near), arrays.take(far_ids, far))

    gone, came, _ = _apart(keys[0], keys[1])
    return {"added": named(keys[1][came]), "removed": named(keys[0][gone])}
