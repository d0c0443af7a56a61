"""The accounts of a graph's input rows, from counts that every engine can give."""

from collections import Counter
from collections.abc import Mapping, Sequence

from graphaudit.model.dataset import NodeTable, Route
from graphaudit.model.links import RowCounts
from graphaudit.model.row_accounts import SELF_LOOP, ZERO_WEIGHT, RowAccount, RowTally


def node_accounts(nodes: NodeTable, rows: int, distinct: int) -> list[RowAccount]:
    """`rows` were read, and name `distinct` nodes. Labels on the edge rows have no account."""
    if nodes.other_end:
        return []
    dropped = Counter[str]()
    if nodes.table.filters and nodes.id is not None:
        for part in nodes.table.parts([nodes.id]):
            dropped.update(part().dropped)
    merged = rows - distinct
    return [RowAccount(table="nodes", used=distinct, merged=merged, dropped=_counted(dropped))]


def route_accounts(
    name: str, route: Route, tallies: Sequence[RowTally], counts: RowCounts
) -> list[RowAccount]:
    """One account for each step. The rows of a chain are joined, so none counts as merged."""
    if len(route.steps) > 1:
        return [
            RowAccount(
                table="memberships",
                relation=name,
                step=step,
                used=tally.kept,
                merged=0,
                dropped=_counted(tally.dropped),
            )
            for step, tally in enumerate(tallies, 1)
        ]
    no_edge = {SELF_LOOP: counts.self_loops, ZERO_WEIGHT: counts.zero_weight_rows}
    merged = counts.duplicate_rows + counts.reciprocal_pairs
    account = RowAccount(
        table="memberships" if route.is_shared else "edges",
        relation=name,
        used=counts.rows - merged - sum(no_edge.values()),
        merged=merged,
        dropped=_counted({**tallies[0].dropped, **no_edge}),
    )
    return [account]


def _counted(dropped: Mapping[str, int]) -> dict[str, int]:
    return {reason: int(count) for reason, count in sorted(dropped.items()) if count}
