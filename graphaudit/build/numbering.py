"""Reading the rows of all routes of a view under one numbering of the nodes."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from msgspec import Struct

from graphaudit.build.edges import EdgeRows, read_edge_rows, renumber_edge_rows
from graphaudit.build.id_validation import may_have_invalid_ids, measure_overlap, validate_ids
from graphaudit.build.ids import IdIndex, clean_ids, match_numbers
from graphaudit.build.memberships import MembershipRows, TooManyPairs, read_membership_rows
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import unpack
from graphaudit.kernels.runs import pair_keys, split_keys
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.dataset import View
from graphaudit.model.row_accounts import RowTally
from graphaudit.options import ReadOptions

RouteRows = EdgeRows | MembershipRows


class NumberedRows(Struct, frozen=True, eq=False):
    """The rows of each route, by name, in terms of node numbers."""

    ids: Ids  # the id of each node
    rows: dict[str, RouteRows]
    notes: tuple[str, ...]
    tallies: dict[str, list[RowTally]]  # for each step of each route


def number_nodes(view: View, index: IdIndex, options: ReadOptions) -> NumberedRows:
    """Read every route, add its ids to the node table's in `index`, and validate the ids."""
    if not view.routes:
        return NumberedRows(index.ids(), {}, (), {})
    table_nodes, declared, edges = len(index), np.empty(0, np.int64), view.edges
    if edges.declared is not None:
        declared = index.encode(clean_ids(edges.declared, edges.where_declared))
    rows, notes = dict[str, RouteRows](), list[str]()
    tallies = {name: [RowTally() for _ in route.steps] for name, route in view.routes.items()}
    for name, route in view.routes.items():
        try:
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
        return NumberedRows(ids, rows, tuple(notes), tallies)
    files = edges.name, view.nodes.name
    in_edges = _in_edges_mask(rows.values(), declared, len(ids))
    if index.text and (matches := match_numbers(ids, in_edges, table_nodes, files)) is not None:
        is_kept = matches == np.arange(len(ids))
        numbers = (is_kept.cumsum() - 1)[matches]
        for route_rows in rows.values():
            _renumber(route_rows, numbers)
        ids = arrays.take(ids, np.flatnonzero(is_kept))
        in_edges = _in_edges_mask(rows.values(), numbers[declared], len(ids))
    overlap = measure_overlap(ids, in_edges, table_nodes)
    validate_ids(overlap, view, options, partial(_locate_id, view))
    return NumberedRows(ids, rows, tuple(notes), tallies)


def _renumber(rows: RouteRows, numbers: Array) -> None:
    if isinstance(rows, EdgeRows):
        renumber_edge_rows(rows, numbers)
    else:
        shared_nodes, members = split_keys(rows.keys)
        rows.keys[:] = pair_keys(shared_nodes, numbers[members])


def _in_edges_mask(routes: Iterable[RouteRows], declared: Array, node_count: int) -> Array:
    """Return a mask of the nodes that occur in a row, or that the graph file declares."""
    in_edges = np.zeros(node_count, bool)
    in_edges[declared] = True

    def mark(rows: RouteRows, block: slice) -> None:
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
