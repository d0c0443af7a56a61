"""Building a Graph in memory from a View, and the row accounts that every engine reports."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from graphaudit import progress
from graphaudit.build.edges import EdgeRows, merge_edge_rows
from graphaudit.build.features import JoinedFeatures
from graphaudit.build.ids import IdIndex, NonIntegerId
from graphaudit.build.joining import Join
from graphaudit.build.memberships import merge_membership_rows
from graphaudit.build.node_rows import SingleLabels, read_node_rows
from graphaudit.build.numbering import NumberedRows, number_nodes
from graphaudit.build.splits import join_splits, read_splits
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model.dataset import NodeTable, Route, View
from graphaudit.model.graph import Graph, Task, Times
from graphaudit.model.links import DatedRows, Links, Relation, Relations, RowCounts
from graphaudit.model.row_accounts import SELF_LOOP, ZERO_WEIGHT, RowAccount, RowTally
from graphaudit.model.side_tables import ReadableFeatures, UnfetchedFeatures
from graphaudit.model.targets import Target
from graphaudit.options import ReadOptions


def build_graph(view: View, options: ReadOptions) -> Graph:
    """Read a view's tables into a Graph. A view without routes gives a graph without links."""
    table = view.nodes
    with progress.task("Reading labels"):
        batches = read_node_rows(table)
    labels = arrays.concatenate([batch.labels for batch in batches])
    id_batches = [batch.ids for batch in batches if batch.ids is not None]
    row_ids = np.arange(len(labels)) if table.id is None else arrays.concatenate(id_batches)
    try:
        index, row_nodes = IdIndex.from_ids(row_ids, text=False)
    except NonIntegerId:
        index, row_nodes = IdIndex.from_ids(row_ids, text=True)
    table_nodes = len(index)
    # Labels are encoded before the edges are read, so that their errors come early.
    single = (
        None if table.has_sets else SingleLabels(table, labels, row_nodes, table_nodes, options)
    )
    try:
        numbered = number_nodes(view, index, options)
    except NonIntegerId:
        index, row_nodes = IdIndex.from_ids(row_ids, text=True)
        numbered = number_nodes(view, index, options)
    ids, is_typed = numbered.ids, table.table.delimiter is None
    times, notes = _node_times(table, row_nodes, len(ids)), view.origin.notes + numbered.notes
    node_ids = arrays.to_text(ids) if is_typed and arrays.is_text(row_ids) else ids
    target: Target
    if single is None:
        from graphaudit.build.multi_label import build_multi_label

        target = build_multi_label(table, labels, row_nodes, len(ids), options)
    else:
        target, notes = single.target(node_ids, row_nodes, batches), notes + single.notes
    join = Join(
        labels_name=table.name,
        ids=ids,
        label_nodes=row_nodes,
        exact_ids=options.exact_ids,
        is_partial=not view.routes,
    )
    source = table.features
    task = Task(
        target=target,
        features=JoinedFeatures(source, join) if isinstance(source, ReadableFeatures) else None,
        splits=join_splits(read_splits(table), join),
        times=times,
        download_error=source.error if isinstance(source, UnfetchedFeatures) else None,
    )
    links, link_accounts = _build_links(view, numbered)
    accounts = (*node_accounts(table, len(row_nodes), table_nodes), *link_accounts)
    return Graph(
        origin=replace(view.origin, notes=notes, row_accounts=accounts),
        ids=node_ids,
        links=links,
        task=task,
        label_rows=None if table.other_end else row_nodes,
    )


def _build_links(view: View, numbered: NumberedRows) -> tuple[Links, list[RowAccount]]:
    """Merge the rows of each relation, and return the links with their row accounts."""
    relations, accounts = dict[str, Relation](), list[RowAccount]()
    for name, rows in numbered.rows.items():
        route, dated = view.routes[name], None
        if rows.times is not None:  # merging changes the keys, so they are copied first
            weights = rows.weights if isinstance(rows, EdgeRows) else None
            dated = DatedRows(rows.keys.copy(), weights, rows.times, route.steps[0].is_date)
        relation: Relation = (
            merge_edge_rows(rows) if isinstance(rows, EdgeRows) else merge_membership_rows(rows)
        )
        relations[name] = replace(relation, dated=dated)
        accounts += route_accounts(name, route, numbered.tallies[name], relation.counts)
    if len(view.routes) == 1:
        return relations[name], accounts
    node_types = {name: view.routes[name].node_types for name in relations}
    return Relations(relations, node_types), accounts


def _node_times(table: NodeTable, row_nodes: Array, node_count: int) -> Times | None:
    """Return each node's time, which is the earliest if several rows list the node."""
    if table.time is None:
        return None
    values = np.full(node_count, np.nan)
    np.fmin.at(values, row_nodes, arrays.to_numpy(table.table.read(table.time)))
    return Times(values, table.is_date)


def node_accounts(nodes: NodeTable, rows: int, node_count: int) -> list[RowAccount]:
    """Return the row account of the node table, or none if the labels are on the edge rows."""
    if nodes.other_end:
        return []
    dropped = Counter[str]()
    if nodes.table.filters and nodes.id is not None:
        for part in nodes.table.parts([nodes.id]):
            dropped.update(part().dropped)
    merged = rows - node_count
    return [RowAccount(table="nodes", used=node_count, merged=merged, dropped=_nonzero(dropped))]


def route_accounts(
    name: str, route: Route, tallies: Sequence[RowTally], counts: RowCounts
) -> list[RowAccount]:
    """Return a row account for each step of a route. No row of a chain counts as merged."""
    if len(route.steps) > 1:
        return [
            RowAccount(
                table="memberships",
                relation=name,
                step=step,
                used=tally.kept,
                merged=0,
                dropped=_nonzero(tally.dropped),
            )
            for step, tally in enumerate(tallies, 1)
        ]
    not_edges = {SELF_LOOP: counts.self_loops, ZERO_WEIGHT: counts.zero_weight_rows}
    merged = counts.duplicate_rows + counts.reciprocal_pairs
    account = RowAccount(
        table="memberships" if route.is_shared else "edges",
        relation=name,
        used=counts.rows - merged - sum(not_edges.values()),
        merged=merged,
        dropped=_nonzero({**tallies[0].dropped, **not_edges}),
    )
    return [account]


def _nonzero(dropped: Mapping[str, int]) -> dict[str, int]:
    return {reason: int(count) for reason, count in sorted(dropped.items()) if count}
