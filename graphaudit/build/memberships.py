"""Reading memberships: rows that link a node to a shared node of another type, such as a device.

Shared nodes have their own ids, and are numbered separately from the graph's nodes.
"""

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
from graphaudit.model.ids import as_integers
from graphaudit.model.links import Edges, RowCounts, SharedNeighbours
from graphaudit.model.row_accounts import RowTally
from graphaudit.model.table import Part

_MAX_UNUSED_NUMBERS = 10**6  # ids with more gaps than about this go in a hash table


class TooManyPairs(InputError):
    """A chain or a projection would join more rows than the limit."""


class MembershipRows(Struct, frozen=True, eq=False):
    keys: Array  # of `pair_keys`: the shared node, then the member
    shared_ids: Ids
    times: Array | None = None


def check_chain_size(path: str, rows: float) -> None:
    if rows > limits.CHAIN_ROWS:
        raise TooManyPairs(
            f"The chain {path} joins {rows:,.0f} rows, over the limit of {limits.CHAIN_ROWS:,}.",
            "use its relations one at a time, or narrow them with --since and --until",
        )


def integers_or_text(ids: Ids) -> Ids:
    """Return the ids as integers, which join faster, if that is lossless, and else as text."""
    numbers = as_integers(ids)
    return arrays.to_text(ids) if numbers is None else numbers


def read_membership_rows(
    route: Route, index: IdIndex, tallies: Sequence[RowTally]
) -> MembershipRows:
    """Read a route's rows, add its members to `index`, and count each step's rows in its tally."""
    first = route.steps[0]

    def read_part(part: Part) -> tuple[Ids, Array, Ids, list[Array], Mapping[str, int]]:
        batch = part()
        member_ids, target_ids = (clean_ids(column, batch.where) for column in batch.columns[:2])
        member_ids, target_ids = index.coerce(member_ids), integers_or_text(target_ids)
        batch_times = list(map(arrays.to_numpy, batch.columns[2:]))
        return member_ids, index.find(member_ids)[0], target_ids, batch_times, batch.dropped

    members, targets, times = [], [], [np.empty(0)]
    columns = [first.source, first.target, *([] if first.time is None else [first.time])]
    with progress.task("Reading edges", first.rows) as advance:
        batches = parallel.ordered_map(read_part, first.table.parts(columns))
        for member_ids, known_nodes, target_ids, batch_times, dropped in batches:
            tallies[0].add(len(target_ids), dropped)
            members.append(index.add(member_ids, known_nodes))
            targets.append(target_ids)
            times += batch_times
            advance(len(target_ids))
    if len(route.steps) > 1:
        return _join_chain(route, members, targets, len(index), tallies[1])
    numbers, shared_ids = _number_ids(targets)
    keys = _pack_batches(numbers, members)
    return MembershipRows(keys, shared_ids, None if first.time is None else np.concatenate(times))


def _pack_batches(major: Sequence[Array], minor: Sequence[Array]) -> Array:
    pieces = parallel.ordered_map(lambda pair: pair_keys(*pair), zip(major, minor, strict=True))
    return arrays.to_numpy(arrays.concatenate(list(pieces)))


def _number_ids(batches: list[Ids]) -> tuple[list[Array], Ids]:
    """Return the numbers of each batch of ids, and the id of each number. Some may be unused."""
    integers = [ids for ids in batches if arrays.is_numpy(ids)]
    if is_numeric := len(integers) == len(batches):
        first = min((int(ids.min()) for ids in integers if len(ids)), default=0)
        last = max((int(ids.max()) for ids in integers if len(ids)), default=0)
        if last - first < min(2 * sum(map(len, batches)) + _MAX_UNUSED_NUMBERS, limits.NODES):
            return [ids - first if first else ids for ids in integers], np.arange(first, last + 1)
    index = IdIndex(text=not is_numeric)
    pairs = parallel.ordered_map(lambda ids: (ids, index.find(ids)[0]), map(index.coerce, batches))
    return [index.add(ids, known) for ids, known in pairs], index.ids()


def _join_chain(
    route: Route, members: list[Array], middles: list[Ids], node_count: int, tally: RowTally
) -> MembershipRows:
    """Join the rows of a route's first step to those of its second, by a sparse matrix product."""
    second = route.steps[1]
    batches = [part() for part in second.table.parts([second.source, second.target])]
    for batch in batches:
        tally.add(len(batch.columns[0]), batch.dropped)
    sources, targets = (
        [integers_or_text(clean_ids(batch.columns[i], batch.where)) for batch in batches]
        for i in (0, 1)
    )
    numbers, middle_ids = _number_ids(middles + sources)
    shared, shared_ids = _number_ids(targets)
    step_one, step_two, height = numbers[: len(middles)], numbers[len(middles) :], len(middle_ids)
    to_middle = _incidence_matrix(_pack_batches(step_one, members), (height, node_count))
    to_shared = _incidence_matrix(_pack_batches(step_two, shared), (height, len(shared_ids)))
    rows = np.diff(to_middle.indptr).astype(float) @ np.diff(to_shared.indptr)
    check_chain_size(route.path, rows)
    budget.claim(footprint.CHAIN_ROW * rows, f"The chain {route.path}")
    return MembershipRows(pair_keys(*(to_shared.T @ to_middle).nonzero()), shared_ids)


def _incidence_matrix(keys: Array, shape: tuple[int, int]) -> Sparse:
    from scipy import sparse

    return sparse.csr_array((np.ones(len(keys), bool), split_keys(keys)), shape=shape)


def merge_membership_rows(rows: MembershipRows) -> SharedNeighbours:
    """Sort the keys in place, and merge the repeated rows."""
    keys = rows.keys
    with progress.task("Sorting edges"):
        parallel.sort(keys)
    repeats = np.flatnonzero(keys[1:] == keys[:-1])
    return SharedNeighbours(
        keys=np.delete(keys, repeats) if len(repeats) else keys,
        shared_ids=rows.shared_ids,
        counts=RowCounts(rows=len(keys), duplicate_rows=len(repeats)),
        repeated=keys[repeats],
    )


def project_to_edges(shared: SharedNeighbours, nodes: int, path: str) -> Edges:
    """Return the bipartite projection: one edge for each pair of members of a shared node."""
    matrix = _incidence_matrix(shared.keys, (len(shared.shared_ids), nodes))
    sizes = np.diff(matrix.indptr).astype(float)
    if (count := sizes @ (sizes - 1) / 2) > limits.PROJECTED_PAIRS:
        raise TooManyPairs(
            f"{path} joins {count:,.0f} pairs, over the limit of {limits.PROJECTED_PAIRS:,}.",
            "leave out --projection pairs; the default has no limit",
        )
    budget.claim(footprint.PROJECTED_PAIR * count, f"Projecting {path}")
    low, high = (matrix.T @ matrix).nonzero()
    is_pair, no_loops = low < high, np.empty(0, np.int64)
    keys = renumbered(np.array(BOTH), low[is_pair].astype(np.int64), high[is_pair].astype(np.int64))
    parallel.sort(keys)
    return Edges(
        keys=keys, loops=no_loops, counts=RowCounts(rows=len(keys)), self_pairs=low[low == high]
    )
