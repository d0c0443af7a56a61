"""Building a Graph in memory from a View, and the row accounts that every engine reports."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import Struct

from graphaudit import progress
from graphaudit.build.attributes import AttributeReader
from graphaudit.build.edges import EdgeRows, merge_edge_rows, read_edge_rows, renumber_edge_rows
from graphaudit.build.features import JoinedFeatures
from graphaudit.build.id_validation import may_have_invalid_ids, measure_overlap, validate_ids
from graphaudit.build.ids import IdIndex, NonIntegerId, clean_ids, match_numbers
from graphaudit.build.joining import Join
from graphaudit.build.memberships import (
    MembershipRows,
    TooManyPairs,
    merge_membership_rows,
    read_membership_rows,
)
from graphaudit.build.relation_rows import count_rows
from graphaudit.build.splits import join_splits, read_splits
from graphaudit.build.targets import SingleLabels, build_multi_label, read_node_rows
from graphaudit.errors import attributed_to
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import unpack
from graphaudit.kernels.runs import pair_keys, split_keys
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.dataset import EDGES, NodeTable, Route, View
from graphaudit.model.graph import Graph, Task, Times
from graphaudit.model.links import DatedRows, Links, Relation, Relations, RowCounts
from graphaudit.model.row_accounts import SELF_LOOP, ZERO_WEIGHT, RowAccount, RowTally
from graphaudit.model.side_tables import ReadableFeatures, UnfetchedFeatures
from graphaudit.model.targets import Target
from graphaudit.options import ReadOptions

_RouteRows = EdgeRows | MembershipRows


class _NumberedRows(Struct, frozen=True, eq=False):
    """The rows of each route, by name, in terms of node numbers."""

    ids: Ids  # the id of each node
    rows: dict[str, _RouteRows]
    notes: tuple[str, ...]
    tallies: dict[str, list[RowTally]]  # for each step of each route


def _read_routes(view: View, index: IdIndex, options: ReadOptions) -> _NumberedRows:
    """Read every route, add its ids to the node table's in `index`, and validate the ids."""
    if not view.routes:
        return _NumberedRows(index.ids(), {}, (), {})
    table_nodes, declared, edges = len(index), np.empty(0, np.int64), view.edges
    if edges.declared is not None:
        declared = index.encode(clean_ids(edges.declared, edges.where_declared))
    rows, notes = dict[str, _RouteRows](), list[str]()
    tallies = {name: [RowTally() for _ in route.steps] for name, route in view.routes.items()}
    for name, route in view.routes.items():
        try:
            with attributed_to(*(step.name for step in route.steps)):
                if route.is_shared:
                    rows[name] = read_membership_rows(route, index, tallies[name])
                else:
                    rows[name] = read_edge_rows(route.steps[0], index, tallies[name][0])
        except TooManyPairs as error:
            if len(view.routes) == 1:
                raise
            notes.append(f"{error.message} It is left out.")
    ids = index.ids()
    ids_agree = len(ids) == table_nodes and not view.nodes.header_in_doubt
    if options.exact_ids or (ids_agree and not may_have_invalid_ids(ids)):
        return _NumberedRows(ids, rows, tuple(notes), tallies)
    files = edges.name, view.nodes.name
    # A column of the node table has every node, and would hide an edge table with other ids.
    compared = [rows[EDGES]] if EDGES in rows and view.origin.column_relations else rows.values()
    in_edges = _in_edges_mask(compared, declared, len(ids))
    if index.text and (matches := match_numbers(ids, in_edges, table_nodes, files)) is not None:
        is_kept = matches == np.arange(len(ids))
        numbers = (is_kept.cumsum() - 1)[matches]
        for route_rows in rows.values():
            _renumber(route_rows, numbers)
        ids = arrays.take(ids, np.flatnonzero(is_kept))
        in_edges = _in_edges_mask(compared, numbers[declared], len(ids))
    overlap = measure_overlap(ids, in_edges, table_nodes)
    with attributed_to(*files):
        validate_ids(overlap, view, options, partial(_locate_id, view))
    return _NumberedRows(ids, rows, tuple(notes), tallies)


def _renumber(rows: _RouteRows, numbers: Array) -> None:
    if isinstance(rows, EdgeRows):
        renumber_edge_rows(rows, numbers)
    else:
        shared_nodes, members = split_keys(rows.keys)
        rows.keys[:] = pair_keys(shared_nodes, numbers[members])


def _in_edges_mask(routes: Iterable[_RouteRows], declared: Array, node_count: int) -> Array:
    """Return a mask of the nodes that occur in a row, or that the graph file declares."""
    in_edges = np.zeros(node_count, bool)
    in_edges[declared] = True

    def mark(rows: _RouteRows, block: slice) -> None:
        keys = rows.keys[block]
        if keys.min() < 0:  # self-loops
            in_edges[~keys[keys < 0]] = True
            keys = keys[keys >= 0]
        for nodes in unpack(keys) if isinstance(rows, EdgeRows) else split_keys(keys)[1:]:
            in_edges[nodes] = True

    for rows in routes:
        parallel.for_each(partial(mark, rows), parallel.blocks(len(rows.keys)))
    return in_edges


def _locate_id(view: View, node_id: str) -> str:
    """Return the location of the first edge row that has an id, by reading the rows again."""
    for route in view.routes.values():
        edges = route.steps[0]
        for part in edges.table.parts([edges.source, edges.target][: 1 if route.is_shared else 2]):
            batch = part()
            for column in batch.columns:
                ids = clean_ids(column, batch.where)
                if not arrays.is_numpy(ids) and node_id in (texts := ids.tolist()):
                    return batch.where(texts.index(node_id))
    return view.edges.name


def build_graph(view: View, options: ReadOptions) -> Graph:
    """Read a view's tables into a Graph. A view without routes gives a graph without links."""
    table = view.nodes
    with progress.task("Reading labels"), attributed_to(table.name):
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
    with attributed_to(table.name):
        single = (
            None
            if table.is_multilabel
            else SingleLabels(table, labels, row_nodes, table_nodes, options)
        )
    try:
        numbered = _read_routes(view, index, options)
    except NonIntegerId:
        index, row_nodes = IdIndex.from_ids(row_ids, text=True)
        numbered = _read_routes(view, index, options)
    ids, is_typed = numbered.ids, table.table.delimiter is None
    with attributed_to(table.name):
        times, notes = _node_times(table, row_nodes, len(ids)), view.origin.notes + numbered.notes
    node_ids = arrays.to_text(ids) if is_typed and arrays.is_text(row_ids) else ids
    target: Target
    with attributed_to(table.name):
        if single is None:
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
        referring_tables=tuple(count_rows(other, ids) for other in table.referring_tables),
        download_error=source.error if isinstance(source, UnfetchedFeatures) else None,
    )
    reader = AttributeReader(view)
    links, link_accounts = _build_links(view, numbered, reader)
    accounts = (*node_accounts(table, len(row_nodes), table_nodes), *link_accounts)
    return Graph(
        origin=replace(
            view.origin, notes=notes, row_accounts=accounts, unused_attributes=reader.unused
        ),
        ids=node_ids,
        links=links,
        task=task,
        label_rows=None if table.target_columns else row_nodes,
    )


def _build_links(
    view: View, numbered: _NumberedRows, reader: AttributeReader
) -> tuple[Links, list[RowAccount]]:
    """Merge the rows of each relation, and return the links with their row accounts."""
    relations, accounts = dict[str, Relation](), list[RowAccount]()
    for name, rows in numbered.rows.items():
        route, dated = view.routes[name], None
        weights = rows.weights if isinstance(rows, EdgeRows) else None
        attributes = reader.edge_attributes(route, rows.keys, rows.times, weights)
        if rows.times is not None:  # merging changes the keys, so they are copied first
            dated = DatedRows(rows.keys.copy(), weights, rows.times, route.steps[0].is_date)
        relation: Relation = (
            merge_edge_rows(rows) if isinstance(rows, EdgeRows) else merge_membership_rows(rows)
        )
        relation = replace(relation, dated=dated, attributes=attributes)
        relations[name] = reader.with_shared_attributes(route, relation)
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
    if nodes.target_columns:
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
