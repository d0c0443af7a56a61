"""Edge rows to sorted, merged keys."""

import re
import threading
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from msgspec import Struct

from graphaudit import budget, limits, progress
from graphaudit.build.ids import IdIndex, clean_ids
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import BACKWARD, BOTH, FORWARD, pack, unpack, without_directions
from graphaudit.kernels.runs import distinct_values, run_starts
from graphaudit.kernels.types import Array, Arrow, Column, Ids
from graphaudit.model.dataset import EdgeTable, View
from graphaudit.model.links import Edges, RowCounts, count_reciprocal
from graphaudit.model.row_accounts import RowTally
from graphaudit.model.table import Part, Where

_SEGMENT = 1 << 23
_DECIMAL_COMMA = r"^(\d+),(\d{1,2}|\d{4,})$|^(0|\d{4,}),(\d{3})$"


class Crowded(budget.OverLimit):
    """The edges name more nodes than there is room for: `nodes`, if they go on as they began."""

    def __init__(self, error: budget.OverLimit, nodes: int) -> None:
        super().__init__(error.message, error.hint)
        self.nodes = nodes


class KeyedRows(Struct, frozen=True, eq=False):
    """The edge rows as keys; a self-loop's is ~node, which is negative."""

    keys: Array
    weights: Array | None
    times: Array | None = None


class _Waiting(Struct, frozen=True, eq=False):
    """A batch that has weights, times or new ids."""

    ids: list[Ids]  # of the sources and of the targets
    nodes: list[Array]  # their numbers, with -1 for a new id
    weight: Array | None
    time: Array | None


def bad_weight(place: str, value: object) -> InputError:
    return InputError(
        f"{place}: {quoted(value)} is not a weight.",
        "weights are 0 or numbers from 1e-75 to 1e75, without thousands separators",
    )


def clean_weights(column: Column, where: Where) -> Array:
    column = arrays.plain(column)
    weights = column.real.astype(np.float64) if arrays.is_numpy(column) else _parsed(column)
    usable = (weights >= limits.LEAST_WEIGHT) & (weights <= limits.GREATEST_WEIGHT)
    if (row := arrays.first_true(~usable & (weights != 0))) is not None:
        (cell,) = arrays.python_values(column[row : row + 1])
        raise bad_weight(where(row), "" if cell is None else cell)
    return weights


def _parsed(column: Arrow) -> Array:
    """NaN for each cell that is no number. 0,5 is a half; 1,000 could be either, so it is NaN."""
    import pyarrow as pa

    def parse(cell: object) -> float:
        try:
            return float(re.sub(_DECIMAL_COMMA, r"\1\3.\2\4", str(cell).strip()))
        except ValueError:
            return np.nan

    if not column.null_count:
        with suppress(pa.ArrowException):
            return arrays.to_numpy(column.cast("float64"))
    return np.array(list(map(parse, arrays.python_values(column))))


class _Growing:
    """An array that threads fill in any order. Pages that are never written cost no memory."""

    def __init__(self, capacity: int, dtype: type) -> None:
        self._segments: list[Array] = [np.empty(capacity, dtype)]
        self._used = [0]
        self._lock = threading.Lock()

    def reserve(self, count: int) -> Array:
        with self._lock:
            if self._used[-1] + count > len(self._segments[-1]):
                self._segments.append(np.empty(max(count, _SEGMENT), self._segments[0].dtype))
                self._used.append(0)
            self._used[-1] += count
            return self._segments[-1][self._used[-1] - count : self._used[-1]]

    def finish(self) -> Array:
        """Move later segments to the first, one at a time, so that nothing is held twice."""
        whole, used = self._segments.pop(0), self._used.pop(0)
        while self._segments:
            segment = self._segments.pop(0)[: self._used.pop(0)]
            whole.resize(used + len(segment), refcheck=False)
            whole[used:], used = segment, len(whole)
        return whole[:used]


def read_rows(edges: EdgeTable, index: IdIndex, tally: RowTally) -> KeyedRows:
    """Threads parse, look up and pack. Weights and new ids wait their turn, in file order, so
    that node numbers and sums are the same on every run.
    """
    capacity = min(edges.rows + edges.rows // 8, 1 << 31)
    keys = _Growing(capacity, np.int64)
    weights = _Growing(capacity if edges.weighted else 0, np.float64)
    is_dated = edges.time is not None
    times = _Growing(capacity if is_dated else 0, np.float64)

    def store(source: Array, target: Array) -> None:
        room = keys.reserve(len(source))
        for block in parallel.blocks(len(source)):
            pack(source[block], target[block], room[block])

    def look_up(part: Part) -> tuple[int, Mapping[str, int], _Waiting | None]:
        batch = part()
        ids = [index.coerce(clean_ids(column, batch.where)) for column in batch.columns[:2]]
        (source, has_sources), (target, has_targets) = map(index.find, ids)
        if has_sources and has_targets and not edges.weighted and not is_dated:
            store(source, target)
            return len(source), batch.dropped, None
        weight = clean_weights(batch.columns[2], batch.where) if edges.weighted else None
        time = arrays.to_numpy(batch.columns[-1]) if is_dated else None
        return len(source), batch.dropped, _Waiting(ids, [source, target], weight, time)

    known, done = len(index), 0
    with progress.task("Reading edges", edges.rows) as advance:
        parts = edges.table.parts(
            [at for at in (*edges.roles.values(), edges.time) if at is not None]
        )
        for count, dropped, waiting in parallel.ordered_map(look_up, parts):
            done += count
            tally.add(count, dropped)
            if waiting is not None:
                try:
                    store(*map(index.add, waiting.ids, waiting.nodes))
                except budget.OverLimit as error:
                    new = len(index) - known + sum(int((n < 0).sum()) for n in waiting.nodes)
                    raise Crowded(error, known + new * max(edges.rows, done) // done) from None
                if waiting.weight is not None:
                    weights.reserve(count)[:] = waiting.weight
                if waiting.time is not None:
                    times.reserve(count)[:] = waiting.time
            advance(count)
    arrays.release_memory()
    return KeyedRows(
        keys.finish(),
        weights.finish() if edges.weighted else None,
        times.finish() if is_dated else None,
    )


def renumber_rows(rows: KeyedRows, number: Array) -> None:
    def change(block: slice) -> None:
        keys = rows.keys[block]
        low, high = (number.take(np.where(keys < 0, ~keys, end)) for end in unpack(keys))
        forward = keys & FORWARD != 0
        pack(np.where(forward, low, high), np.where(forward, high, low), keys)

    parallel.for_each(change, parallel.blocks(len(rows.keys)))


def place_of(view: View, node: str) -> str:
    """Find the first row of any relation that names a node, by reading the rows again."""
    for route in view.routes.values():
        edges = route.steps[0]
        for part in edges.table.parts([edges.source, edges.target][: 1 if route.is_shared else 2]):
            batch = part()
            for column in batch.columns:
                ids = clean_ids(column, batch.where)
                if not arrays.is_numpy(ids) and node in (listed := ids.tolist()):
                    return batch.where(listed.index(node))
    return view.edges.name


def merge_rows(rows: KeyedRows) -> Edges:
    """Sort the keys and merge those of one pair. Unweighted keys are changed in place."""
    with progress.task("Sorting edges"):
        if rows.weights is not None:
            return _merged_with_weights(rows.keys, rows.weights)
        keys = rows.keys
        parallel.sort(keys)
        loops = int(keys.searchsorted(0))
        merged, repeated, reciprocal = _merged(keys[loops:])
    counts = RowCounts(
        rows=len(keys), self_loops=loops, duplicate_rows=len(repeated), reciprocal_pairs=reciprocal
    )
    return Edges(
        keys=merged, loops=distinct_values(~keys[:loops]), counts=counts, repeated=repeated
    )


def _repeated(keys: Array) -> Array:
    return keys[1:][keys[1:] == keys[:-1]]


def _merged(keys: Array) -> tuple[Array, Array, int]:
    """One key for each pair, the keys of repeated rows, and the number of reciprocal pairs."""
    none = np.empty(0, np.int64)

    def merge(block: slice) -> tuple[Array, Array, int]:
        part = keys[block]
        differs = (part[1:] ^ part[:-1]) > BOTH  # in more than the direction bits
        if differs.all():
            return part, none, 0
        # FORWARD sorts before BACKWARD, so a pair's first and last key have all its bits.
        merged = part[np.append(True, differs)]
        merged |= part[np.append(differs, True)]
        both = count_reciprocal(merged)
        return merged, _repeated(part) if len(part) > len(merged) + both else none, both

    used, reciprocal, repeats, repeated = 0, 0, 0, [none]
    for merged, again, both in parallel.ordered_map(merge, parallel.aligned_blocks(keys, 2)):
        repeated.append(again)
        repeats += again.nbytes
        budget.claim(repeats, "Listing the repeated rows")  # to join them
        reciprocal += both
        keys[used : used + len(merged)] = merged
        used += len(merged)
    return keys[:used], np.concatenate(repeated), reciprocal


def _merged_with_weights(keys: Array, weights: Array) -> Edges:
    rows, zero_weight_rows = len(keys), len(keys) - int(np.count_nonzero(weights))
    if zero_weight_rows:
        keys, weights = keys[weights > 0], weights[weights > 0]
    weights = weights.take(parallel.sort_with_order(keys))
    loops = int(keys.searchsorted(0))
    looped, inverse = np.unique(~keys[:loops], return_inverse=True)
    loop_weights = np.bincount(inverse, weights[:loops]).astype(np.float64)
    keys, weights = keys[loops:], weights[loops:]
    starts = run_starts(without_directions(keys))
    pair = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(keys)))
    is_backward = keys & BOTH == BACKWARD
    cells = np.bincount(2 * pair + is_backward, weights, 2 * len(starts))
    sums = cells.astype(np.float64, copy=False).reshape(-1, 2)  # forward, then backward
    directions = (sums[:, 0] > 0) * FORWARD | (sums[:, 1] > 0) * BACKWARD
    merged = without_directions(keys.take(starts)) | directions
    repeated = _repeated(keys)
    counts = RowCounts(
        rows=rows,
        self_loops=loops,
        duplicate_rows=len(repeated),
        reciprocal_pairs=count_reciprocal(merged),
        zero_weight_rows=zero_weight_rows,
    )
    return Edges(
        keys=merged,
        weights=sums,
        loops=looped,
        loop_weights=loop_weights,
        counts=counts,
        repeated=repeated,
    )
