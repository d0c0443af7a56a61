"""Rows that lead from labelled nodes to far nodes of another type, which have ids of their own."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from graphaudit import budget, footprint, limits, progress
from graphaudit.build.ids import IdIndex, clean_ids
from graphaudit.errors import InputError
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import BOTH, renumbered
from graphaudit.kernels.runs import pair_keys, split_keys
from graphaudit.kernels.types import Array, Ids, Sparse
from graphaudit.model.dataset import Route
from graphaudit.model.id_equality import as_integers
from graphaudit.model.links import Edges, RowCounts, SharedNeighbours
from graphaudit.model.row_accounts import RowTally
from graphaudit.model.table import Part


class TooManyPairs(InputError):
    """A chain or a projection would join more rows than the limit."""


class MemberRows(Struct, frozen=True, eq=False):
    keys: Array  # of `pair_keys`: the far node, then the near one
    far_ids: Ids
    times: Array | None = None


def check_chain(path: str, rows: float) -> None:
    if rows > limits.CHAIN_ROWS:
        raise TooManyPairs(
            f"The chain {path} joins {rows:,.0f} rows, over the limit of {limits.CHAIN_ROWS:,}.",
            "use its relations one at a time, or narrow them with --since and --until",
        )


def narrowed(ids: Ids) -> Ids:
    """Integers where that loses nothing, since they join faster."""
    numbers = as_integers(ids)
    return arrays.to_text(ids) if numbers is None else numbers


def read_members(route: Route, index: IdIndex, tallies: Sequence[RowTally]) -> MemberRows:
    """The rows of each step are counted in its tally."""
    first = route.steps[0]

    def look_up(part: Part) -> tuple[Ids, Array, Ids, list[Array], Mapping[str, int]]:
        batch = part()
        near, far = (clean_ids(column, batch.where) for column in batch.columns[:2])
        near = index.coerce(near)
        return (
            near,
            index.find(near)[0],
            narrowed(far),
            list(map(arrays.to_numpy, batch.columns[2:])),
            batch.dropped,
        )

    nodes, fars, times = [], [], [np.empty(0)]
    wanted = [first.source, first.target, *([] if first.time is None else [first.time])]
    with progress.task("Reading edges", first.rows) as advance:
        batches = parallel.ordered_map(look_up, first.table.parts(wanted))
        for near, found, far, dates, dropped in batches:
            tallies[0].add(len(far), dropped)
            nodes.append(index.add(near, found))
            fars.append(far)
            times += dates
            advance(len(far))
    if len(route.steps) > 1:
        return _chained(route, nodes, fars, len(index), tallies[1])
    numbers, far_ids = _numbered(fars)
    keys = _keys(numbers, nodes)
    return MemberRows(keys, far_ids, None if first.time is None else np.concatenate(times))


def _keys(major: Sequence[Array], minor: Sequence[Array]) -> Array:
    pieces = parallel.ordered_map(lambda pair: pair_keys(*pair), zip(major, minor, strict=True))
    return arrays.to_numpy(arrays.concatenate(list(pieces)))


def _numbered(pieces: list[Ids]) -> tuple[list[Array], Ids]:
    """Each piece's numbers, and the id of each number. Some numbers may be unused."""
    integers = [piece for piece in pieces if arrays.is_numpy(piece)]
    if is_numeric := len(integers) == len(pieces):
        first = min((int(piece.min()) for piece in integers if len(piece)), default=0)
        last = max((int(piece.max()) for piece in integers if len(piece)), default=0)
        if last - first < min(2 * sum(map(len, pieces)) + 10**6, limits.NODES):
            return [p - first if first else p for p in integers], np.arange(first, last + 1)
    index = IdIndex(text=not is_numeric)
    found = parallel.ordered_map(lambda ids: (ids, index.find(ids)[0]), map(index.coerce, pieces))
    return [index.add(ids, known) for ids, known in found], index.ids()


def _chained(
    route: Route, nodes: list[Array], middles: list[Ids], count: int, tally: RowTally
) -> MemberRows:
    second = route.steps[1]
    batches = [part() for part in second.table.parts([second.source, second.target])]
    for batch in batches:
        tally.add(len(batch.columns[0]), batch.dropped)
    starts, ends = ([narrowed(clean_ids(b.columns[at], b.where)) for b in batches] for at in (0, 1))
    (numbers, middle_ids), (fars, far_ids) = _numbered(middles + starts), _numbered(ends)
    to_middle = _matrix(_keys(numbers[: len(middles)], nodes), (len(middle_ids), count))
    onward = _matrix(_keys(numbers[len(middles) :], fars), (len(middle_ids), len(far_ids)))
    check_chain(
        route.path, rows := np.diff(to_middle.indptr).astype(float) @ np.diff(onward.indptr)
    )
    budget.claim(footprint.CHAIN_ROW * rows, f"The chain {route.path}")
    return MemberRows(pair_keys(*(onward.T @ to_middle).nonzero()), far_ids)


def _matrix(keys: Array, shape: tuple[int, int]) -> Sparse:
    from scipy import sparse

    return sparse.csr_array((np.ones(len(keys), bool), split_keys(keys)), shape=shape)


def merge_members(rows: MemberRows) -> SharedNeighbours:
    """The keys are sorted in place."""
    keys = rows.keys
    with progress.task("Sorting edges"):
        parallel.sort(keys)
    again = np.flatnonzero(keys[1:] == keys[:-1])
    return SharedNeighbours(
        keys=np.delete(keys, again) if len(again) else keys,
        shared_ids=rows.far_ids,
        counts=RowCounts(rows=len(keys), duplicate_rows=len(again)),
        repeated=keys[again],
    )


def as_pairs(shared: SharedNeighbours, nodes: int, path: str) -> Edges:
    """Nodes that share a far node are joined once. Each member is also paired with itself."""
    matrix = _matrix(shared.keys, (len(shared.shared_ids), nodes))
    sizes = np.diff(matrix.indptr).astype(float)
    if (count := sizes @ (sizes - 1) / 2) > limits.PROJECTED_PAIRS:
        raise TooManyPairs(
            f"{path} joins {count:,.0f} pairs, over the limit of {limits.PROJECTED_PAIRS:,}.",
            "leave out --projection pairs; the default has no limit",
        )
    budget.claim(footprint.PROJECTED_PAIR * count, f"Projecting {path}")
    low, high = (matrix.T @ matrix).nonzero()
    apart, none = low < high, np.empty(0, np.int64)
    keys = renumbered(np.array(BOTH), low[apart].astype(np.int64), high[apart].astype(np.int64))
    parallel.sort(keys)
    return Edges(
        keys=keys, loops=none, counts=RowCounts(rows=len(keys)), self_pairs=low[low == high]
    )
