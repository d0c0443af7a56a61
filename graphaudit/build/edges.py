"""Reading edge rows as packed keys (see `kernels.keys`), and merging the rows of each node pair."""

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
from graphaudit.model.dataset import EdgeTable
from graphaudit.model.links import Edges, RowCounts, count_reciprocal
from graphaudit.model.row_accounts import RowTally
from graphaudit.model.table import Part, RowLocator

_SEGMENT_LENGTH = 1 << 23  # a full buffer grows by 64 MiB
_MAX_INITIAL_CAPACITY = 1 << 31  # 16 GiB of address space, since the row count is an estimate
_DECIMAL_COMMA = r"^(\d+),(\d{1,2}|\d{4,})$|^(0|\d{4,}),(\d{3})$"


class TooManyNodes(budget.OverLimit):
    """The nodes exceed the memory limit. `nodes` extrapolates their number from the rows read."""

    def __init__(self, error: budget.OverLimit, nodes: int) -> None:
        super().__init__(error.message, error.hint)
        self.nodes = nodes


class EdgeRows(Struct, frozen=True, eq=False):
    """One packed key for each edge row. The key of a self-loop is ~node, which is negative."""

    keys: Array
    weights: Array | None
    times: Array | None = None


class _PendingBatch(Struct, frozen=True, eq=False):
    """A batch that is stored in file order, for its weights, times, attributes or new ids."""

    ids: list[Ids]  # of the sources and of the targets
    nodes: list[Array]  # their node numbers, with -1 for a new id
    weights: Array | None
    times: Array | None


def invalid_weight_error(location: str, value: object) -> InputError:
    return InputError(
        f"{location}: {quoted(value)} is not a weight.",
        "weights are 0 or numbers from 1e-75 to 1e75, without thousands separators",
    )


def clean_weights(column: Column, where: RowLocator) -> Array:
    """Return a column as float64 weights, or raise an error for the first invalid one."""
    column = arrays.plain(column)
    weights = column.real.astype(np.float64) if arrays.is_numpy(column) else _parse_floats(column)
    in_range = (weights >= limits.LEAST_WEIGHT) & (weights <= limits.GREATEST_WEIGHT)
    if (row := arrays.first_true(~in_range & (weights != 0))) is not None:
        (cell,) = arrays.python_values(column[row : row + 1])
        raise invalid_weight_error(where(row), "" if cell is None else cell)
    return weights


def _parse_floats(column: Arrow) -> Array:
    """Parse each cell as a float, or else NaN. "0,5" is 0.5, and the ambiguous "1,000" is NaN."""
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


class _AppendBuffer:
    """A growing array that threads fill in any order. Unwritten pages cost no memory."""

    def __init__(self, capacity: int, dtype: type) -> None:
        self._segments: list[Array] = [np.empty(capacity, dtype)]
        self._used = [0]
        self._lock = threading.Lock()

    def reserve(self, count: int) -> Array:
        """Return a view of the next `count` elements, for the caller to fill."""
        with self._lock:
            if self._used[-1] + count > len(self._segments[-1]):
                dtype = self._segments[0].dtype
                self._segments.append(np.empty(max(count, _SEGMENT_LENGTH), dtype))
                self._used.append(0)
            self._used[-1] += count
            return self._segments[-1][self._used[-1] - count : self._used[-1]]

    def finish(self) -> Array:
        """Return the contents. Segments are moved one at a time, so that nothing is held twice."""
        contents, used = self._segments.pop(0), self._used.pop(0)
        while self._segments:
            segment = self._segments.pop(0)[: self._used.pop(0)]
            contents.resize(used + len(segment), refcheck=False)
            contents[used:], used = segment, len(contents)
        return contents[:used]


def read_edge_rows(edges: EdgeTable, index: IdIndex, tally: RowTally) -> EdgeRows:
    """Read a table's rows in parallel, add its new ids to `index`, and count its rows in `tally`.

    Weights and new ids are stored in file order, so that node numbers and sums are reproducible.
    """
    capacity = min(edges.rows + edges.rows // 8, _MAX_INITIAL_CAPACITY)
    has_times = edges.time is not None
    keeps_order = edges.weighted or has_times or edges.attributes is not None
    keys = _AppendBuffer(capacity, np.int64)
    weights = _AppendBuffer(capacity if edges.weighted else 0, np.float64)
    times = _AppendBuffer(capacity if has_times else 0, np.float64)

    def store(source: Array, target: Array) -> None:
        out = keys.reserve(len(source))
        for block in parallel.blocks(len(source)):
            pack(source[block], target[block], out[block])

    def read_part(part: Part) -> tuple[int, Mapping[str, int], _PendingBatch | None]:
        batch = part()
        ids = [index.coerce(clean_ids(column, batch.where)) for column in batch.columns[:2]]
        (source, knows_sources), (target, knows_targets) = map(index.find, ids)
        if knows_sources and knows_targets and not keeps_order:
            store(source, target)
            return len(source), batch.dropped, None
        weight = clean_weights(batch.columns[2], batch.where) if edges.weighted else None
        time = arrays.to_numpy(batch.columns[-1]) if has_times else None
        return len(source), batch.dropped, _PendingBatch(ids, [source, target], weight, time)

    initial_nodes, rows_read = len(index), 0
    columns = [column for column in (*edges.roles.values(), edges.time) if column is not None]
    with progress.task("Reading edges", edges.rows) as advance:
        for count, dropped, pending in parallel.ordered_map(read_part, edges.table.parts(columns)):
            rows_read += count
            tally.add(count, dropped)
            if pending is not None:
                try:
                    store(*map(index.add, pending.ids, pending.nodes))
                except budget.OverLimit as error:
                    unnumbered = sum(int((nodes < 0).sum()) for nodes in pending.nodes)
                    new_nodes = len(index) - initial_nodes + unnumbered
                    expected = new_nodes * max(edges.rows, rows_read) // rows_read
                    raise TooManyNodes(error, initial_nodes + expected) from None
                if pending.weights is not None:
                    weights.reserve(count)[:] = pending.weights
                if pending.times is not None:
                    times.reserve(count)[:] = pending.times
            advance(count)
    arrays.release_memory()
    return EdgeRows(
        keys.finish(),
        weights.finish() if edges.weighted else None,
        times.finish() if has_times else None,
    )


def renumber_edge_rows(rows: EdgeRows, numbers: Array) -> None:
    """Replace node `i` with `numbers[i]` in place. Two nodes may get the same number."""

    def renumber(block: slice) -> None:
        keys = rows.keys[block]
        low, high = (numbers.take(np.where(keys < 0, ~keys, nodes)) for nodes in unpack(keys))
        is_forward = keys & FORWARD != 0
        pack(np.where(is_forward, low, high), np.where(is_forward, high, low), keys)

    parallel.for_each(renumber, parallel.blocks(len(rows.keys)))


def merge_edge_rows(rows: EdgeRows) -> Edges:
    """Sort the rows and merge those of each node pair. Unweighted keys are changed in place."""
    with progress.task("Sorting edges"):
        if rows.weights is not None:
            return _merge_weighted(rows.keys, rows.weights)
        keys = rows.keys
        parallel.sort(keys)
        loops = int(keys.searchsorted(0))
        merged, repeated, reciprocal = _merge_sorted_keys(keys[loops:])
    counts = RowCounts(
        rows=len(keys), self_loops=loops, duplicate_rows=len(repeated), reciprocal_pairs=reciprocal
    )
    return Edges(
        keys=merged, loops=distinct_values(~keys[:loops]), counts=counts, repeated=repeated
    )


def _repeated_keys(sorted_keys: Array) -> Array:
    return sorted_keys[1:][sorted_keys[1:] == sorted_keys[:-1]]


def _merge_sorted_keys(keys: Array) -> tuple[Array, Array, int]:
    """Return one key per pair, the keys of repeated rows, and the number of reciprocal pairs."""
    no_keys = np.empty(0, np.int64)

    def merge(block: slice) -> tuple[Array, Array, int]:
        part = keys[block]
        differs = (part[1:] ^ part[:-1]) > BOTH  # in more than the direction bits
        if differs.all():
            return part, no_keys, 0
        # FORWARD sorts before BACKWARD, so a pair's first and last key have all its bits.
        merged = part[np.append(True, differs)]
        merged |= part[np.append(differs, True)]
        reciprocal = count_reciprocal(merged)
        has_repeats = len(part) > len(merged) + reciprocal
        return merged, _repeated_keys(part) if has_repeats else no_keys, reciprocal

    used, total_reciprocal, repeated_bytes, all_repeated = 0, 0, 0, [no_keys]
    blocks = parallel.aligned_blocks(keys, 2)  # no pair is split between two blocks
    for merged, repeated, reciprocal in parallel.ordered_map(merge, blocks):
        all_repeated.append(repeated)
        repeated_bytes += repeated.nbytes
        budget.claim(repeated_bytes, "Listing the repeated rows")  # to concatenate them
        total_reciprocal += reciprocal
        keys[used : used + len(merged)] = merged
        used += len(merged)
    return keys[:used], np.concatenate(all_repeated), total_reciprocal


def _merge_weighted(keys: Array, weights: Array) -> Edges:
    """Drop the rows of weight 0, and sum the weights of each pair in each direction."""
    rows, zero_weight_rows = len(keys), len(keys) - int(np.count_nonzero(weights))
    if zero_weight_rows:
        keys, weights = keys[weights > 0], weights[weights > 0]
    weights = weights.take(parallel.sort_with_order(keys))
    loops = int(keys.searchsorted(0))
    loop_nodes, inverse = np.unique(~keys[:loops], return_inverse=True)
    loop_weights = np.bincount(inverse, weights[:loops]).astype(np.float64)
    keys, weights = keys[loops:], weights[loops:]
    starts = run_starts(without_directions(keys))
    pair_of_row = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(keys)))
    is_backward = keys & BOTH == BACKWARD
    flat_sums = np.bincount(2 * pair_of_row + is_backward, weights, 2 * len(starts))
    sums = flat_sums.astype(np.float64, copy=False).reshape(-1, 2)  # forward, then backward
    directions = (sums[:, 0] > 0) * FORWARD | (sums[:, 1] > 0) * BACKWARD
    merged = without_directions(keys.take(starts)) | directions
    repeated = _repeated_keys(keys)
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
        loops=loop_nodes,
        loop_weights=loop_weights,
        counts=counts,
        repeated=repeated,
    )
