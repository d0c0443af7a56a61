"""The edges that differ between two graphs."""

import numpy as np

from graphaudit.build.ids import united
from graphaudit.changes.cells import numbers_differ
from graphaudit.changes.matching import Change, Changes, Matched, equal_pairs
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.keys import BACKWARD, BOTH, renumbered, reversed_bits, unpack
from graphaudit.kernels.runs import is_among, pair_keys, split_keys
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.graph import DatedRows, Edges, Graph, Memberships
from graphaudit.model.summaries import EXAMPLES

# A sum of weights depends on the order of its rows, and its terms may have had 32 bits.
_SUM_TOLERANCE = 1e-6


def edge_changes(matched: Matched, old: Graph | None, new: Graph | None) -> Changes:
    """Of one relation, which one side may lack."""
    sides = (old, matched.of_old), (new, matched.of_new)
    if any(graph and graph.shared for graph in (old, new)):
        return _of_members(matched, *(graph.shared if graph else None for graph in (old, new)))
    none = Edges(keys=np.empty(0, np.int64), loops=np.empty(0, np.int64))
    before, after = (_renumbered(g.edges, number) if g else none for g, number in sides)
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
        is_summed = not is_directed or any(g.counts.duplicate_rows for g in (old, new) if g)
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
    if not (old and new) or old.shared or new.shared:
        return {}
    before, after = (graph.edges.repeated for graph in (old, new))
    if not len(before) or not len(after):
        return {}
    is_directed = all(graph.origin.directed is not False for graph in (old, new))
    hashes = []
    for graph in (old, new):
        source, target = text_hashes(graph.ids)[np.array(graph.ends_of(graph.edges.repeated))]
        hashes.append((scramble(source) if is_directed else source) + target)
    unmoved, _ = equal_pairs(*hashes)
    return {"repeated_rows_moved": Change(min(len(before), len(after)) - len(unmoved))}


def _rows(count: int, sources: Ids, targets: Ids) -> Change:
    pairs = zip(sources.tolist(), targets.tolist(), strict=True)
    return Change(count, tuple(f"{source} → {target}" for source, target in pairs))


def date_changes(old: Graph | None, new: Graph | None) -> Changes:
    """Of the pairs that both have, the rows at a time that the other side lacks."""
    if not (old and new and old.dated and new.dated):
        return {}
    sides = [
        (graph, rows, *_events(graph, rows)) for graph, rows in ((new, new.dated), (old, old.dated))
    ]
    found = {}
    for word, ours, theirs in zip(
        ("dates_added", "dates_removed"), sides, sides[::-1], strict=True
    ):
        graph, rows, pairs, events = ours
        at = np.flatnonzero(~is_among(events, theirs[3]))
        keys = rows.keys[at[is_among(pairs[at], theirs[2])]]
        found[word] = _rows(len(keys), *graph.ids_of(keys[:EXAMPLES]))
    return found


def _events(graph: Graph, rows: DatedRows) -> tuple[Array, Array]:
    """Hashes of each row's pair, and of that with its time."""
    source, target = graph.ends_of(rows.keys)
    ids = text_hashes(graph.ids)
    pairs = (
        ids[source] + (scramble(text_hashes(graph.shared.far_ids)) if graph.shared else ids)[target]
    )
    return pairs, pairs + scramble(np.nan_to_num(rows.times, nan=np.inf).view(np.uint64))


def _renumbered(edges: Edges, number: Array) -> Edges:
    if np.array_equal(number, np.arange(len(number))):
        return edges
    keys = np.empty_like(edges.keys)
    weights = None if edges.weights is None else edges.weights.copy()

    def fill(block: slice) -> None:
        one, other = (number.take(end) for end in edges.pairs(block))
        bits = edges.keys[block].astype(np.int8) & BOTH
        bits = np.where(one < other, bits, reversed_bits(bits))
        keys[block] = renumbered(bits, np.minimum(one, other), np.maximum(one, other))
        if weights is not None:  # the forward direction starts at the smaller number
            weights[block][one > other] = weights[block][one > other, ::-1]

    parallel.for_each(fill, parallel.blocks(len(keys)))
    if weights is None:
        parallel.sort(keys)
        return Edges(keys=keys, loops=number[edges.loops])
    weights = weights[parallel.sort_with_order(keys)]
    return Edges(keys=keys, loops=number[edges.loops], weights=weights)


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


def _of_members(matched: Matched, old: Memberships | None, new: Memberships | None) -> Changes:
    nothing = np.empty(0, np.int64)
    before, after = (one or Memberships(nothing, nothing, nothing) for one in (old, new))
    far_ids, *of_far = united(before.far_ids, after.far_ids)
    keys = []
    for one, far, near in zip(
        (before, after), of_far, (matched.of_old, matched.of_new), strict=True
    ):
        ends = split_keys(one.keys)
        keys.append(np.sort(pair_keys(far[ends[0]], near[ends[1]])))

    def named(found: Array) -> Change:
        far, near = split_keys(found[:EXAMPLES])
        return _rows(len(found), arrays.take(matched.ids, near), arrays.take(far_ids, far))

    gone, came, _ = _apart(keys[0], keys[1])
    return {"added": named(keys[1][came]), "removed": named(keys[0][gone])}
