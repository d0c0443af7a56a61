"""Edge rows to sorted, merged keys."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from graphaudit import limits, parallel, progress
from graphaudit.build.ids import IdIndex, clean_ids
from graphaudit.errors import InputError, quoted
from graphaudit.graph import BACKWARD, BOTH, FORWARD, Array, Edges, RowCounts, pack, run_starts
from graphaudit.readers import arrays
from graphaudit.readers.arrays import Column
from graphaudit.readers.raw import EdgeBatch, RawEdges, Where
from graphaudit.summaries import EXAMPLES

_DECIMAL_COMMA = r"^(\d+),(\d{1,2}|\d{4,})$|^(0|\d{4,}),(\d{3})$"


@dataclass(frozen=True, eq=False)
class Rows:
    """The edge rows as keys, in the file's order."""

    keys: Array
    weights: Array | None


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
        raise bad_weight(
            where(row), "" if (cell := column[row : row + 1].tolist()[0]) is None else cell
        )
    return weights


def _parsed(column: Column) -> Array:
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
    return np.array(list(map(parse, column.tolist())))


class _Growing:
    """An array that is filled from the left. Pages that are never written cost no memory."""

    def __init__(self, capacity: int, dtype: type) -> None:
        self._array: Array = np.empty(capacity, dtype)
        self._used = 0

    def extend(self, values: Array) -> None:
        stop = self._used + len(values)
        if stop > len(self._array):
            self._array.resize(stop + stop // 8, refcheck=False)
        self._array[self._used : stop] = values
        self._used = stop

    def finish(self) -> Array:
        self._array.resize(self._used, refcheck=False)
        return self._array


def read_rows(raw: RawEdges, index: IdIndex, renumber: Array | None = None) -> Rows:
    """Threads parse and look up; new ids are added in file order, so numbering is repeatable."""

    def look_up(part: Callable[[], EdgeBatch]) -> tuple[list[Callable[[], Array]], Array | None]:
        batch = part()
        ends: list[Callable[[], Array]] = []
        for column in (batch.source, batch.target):
            ids = index.coerce(clean_ids(column, batch.where))
            nodes, complete = index.find(ids)
            ends.append(nodes.view if complete else partial(index.add, ids, nodes))
        return ends, None if batch.weight is None else clean_weights(batch.weight, batch.where)

    capacity = min(raw.rows + raw.rows // 8, 1 << 31)
    keys, weights = _Growing(capacity, np.int64), _Growing(capacity * raw.weighted, np.float64)
    with progress.task("Reading edges", raw.rows) as advance:
        for ends, weight in parallel.ordered_map(look_up, raw.parts()):
            source, target = (end() if renumber is None else renumber[end()] for end in ends)
            for block in parallel.blocks(len(source)):
                keys.extend(pack(source[block], target[block]))
            if weight is not None:
                weights.extend(weight)
            advance(len(source))
    return Rows(keys.finish(), weights.finish() if raw.weighted else None)


def place_of(raw: RawEdges, node: str) -> str:
    """The first row that names a node, found for a message by reading the rows again."""
    for part in raw.parts():
        batch = part()
        for column in (batch.source, batch.target):
            if not arrays.is_numpy(ids := clean_ids(column, batch.where)) and node in (
                found := ids.tolist()
            ):
                return batch.where(found.index(node))
    return raw.name


def merge_rows(rows: Rows) -> tuple[Edges, RowCounts]:
    """Sort the keys and merge those of one pair. Unweighted keys are changed in place."""
    total = len(rows.keys)
    with progress.task("Sorting edges"):
        if rows.weights is None:
            keys = rows.keys
            parallel.sort(keys)
            loops = int(keys.searchsorted(0))
            merged, repeated = _merged(keys[loops:])
            edges = Edges(keys=merged, loops=np.unique(~keys[:loops]), repeated=repeated)
            weightless = 0
        else:
            edges, loops = _merged_with_weights(rows.keys, rows.weights)
            weightless = total - int(np.count_nonzero(rows.weights))
    reciprocal = count_reciprocal(edges)
    return edges, RowCounts(
        rows=total,
        self_loops=loops,
        duplicate_rows=total - weightless - loops - len(edges) - reciprocal,
        reciprocal_pairs=reciprocal,
        zero_weight_rows=weightless,
    )


def count_reciprocal(edges: Edges) -> int:
    def count(block: slice) -> int:
        return int(np.count_nonzero(edges.keys[block].astype(np.uint8) & BOTH == BOTH))

    return sum(parallel.ordered_map(count, parallel.blocks(len(edges))))


def _repeated(keys: Array) -> list[int]:
    return (keys[1:][keys[1:] == keys[:-1]][:EXAMPLES] >> 32).tolist()


def _merged(keys: Array) -> tuple[Array, tuple[int, ...]]:
    repeated: list[int] = []

    def merge(block: slice) -> tuple[Array, list[int]]:
        part = keys[block]
        differs = (part[1:] ^ part[:-1]) > BOTH
        if differs.all():
            return part, []
        examples = _repeated(part) if len(repeated) < EXAMPLES else []
        # FORWARD sorts before BACKWARD, so a pair's first and last key have all its bits.
        return part[np.append(True, differs)] | part[np.append(differs, True)], examples

    used = 0
    for merged, examples in parallel.ordered_map(merge, parallel.aligned_blocks(keys, 2)):
        repeated += examples
        keys[used : used + len(merged)] = merged
        used += len(merged)
    return keys[:used], tuple(repeated[:EXAMPLES])


def _merged_with_weights(keys: Array, weights: Array) -> tuple[Edges, int]:
    if not weights.all():
        keys, weights = keys[weights > 0], weights[weights > 0]
    weights = weights.take(parallel.sort_with_order(keys))
    loops = int(keys.searchsorted(0))
    looped, inverse = np.unique(~keys[:loops], return_inverse=True)
    loop_weights = np.bincount(inverse, weights[:loops]).astype(np.float64)
    keys, weights = keys[loops:], weights[loops:]
    starts = run_starts(keys >> 2)
    pair = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(keys)))
    cells = np.bincount(2 * pair + (keys & BOTH == BACKWARD), weights, 2 * len(starts))
    sums = cells.astype(np.float64, copy=False).reshape(-1, 2)
    merged = keys.take(starts) & ~BOTH | (sums[:, 0] > 0) * FORWARD | (sums[:, 1] > 0) * BACKWARD
    repeated = tuple(_repeated(keys))
    return Edges(
        keys=merged, weights=sums, loops=looped, loop_weights=loop_weights, repeated=repeated
    ), loops
