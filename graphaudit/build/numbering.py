"""One numbering of the nodes for all the routes of a view, and each route's rows under it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import Struct

from graphaudit.build import id_validation
from graphaudit.build import ids as overlap
from graphaudit.build.edges import KeyedRows, merge_rows, place_of, read_rows, renumber_rows
from graphaudit.build.ids import IdIndex, clean_ids
from graphaudit.build.memberships import MemberRows, TooManyPairs, merge_members, read_members
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import unpack
from graphaudit.kernels.runs import pair_keys, split_keys
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.dataset import Route, View
from graphaudit.model.links import DatedRows, Relation
from graphaudit.model.row_accounts import RowTally
from graphaudit.options import ReadOptions

RouteRows = KeyedRows | MemberRows


class Numbered(Struct, frozen=True, eq=False):
    ids: Ids  # of every node
    rows: dict[str, RouteRows]
    notes: tuple[str, ...]
    tallies: dict[str, list[RowTally]]  # for each step of each route


def number_nodes(view: View, index: IdIndex, options: ReadOptions) -> Numbered:
    """`index` begins with the ids of the node table."""
    if not view.routes:
        return Numbered(index.ids(), {}, (), {})
    known, declared, edges = len(index), np.empty(0, np.int64), view.edges
    if edges.declared is not None:
        ids = index.coerce(clean_ids(edges.declared, edges.where_declared))
        declared = index.add(ids, index.find(ids)[0])
    rows, notes = dict[str, RouteRows](), list[str]()
    tallies = {name: [RowTally() for _ in route.steps] for name, route in view.routes.items()}
    for name, route in view.routes.items():
        try:
            if route.is_shared:
                rows[name] = read_members(route, index, tallies[name])
            else:
                rows[name] = read_rows(route.steps[0], index, tallies[name][0])
        except TooManyPairs as error:
            if len(view.routes) == 1:
                raise
            notes.append(f"{error.message} It is left out.")
    ids = index.ids()
    is_plain = len(ids) == known and not view.nodes.header_in_doubt
    if options.exact_ids or (is_plain and not id_validation.may_hold_stand_ins(ids)):
        return Numbered(ids, rows, tuple(notes), tallies)
    files = edges.name, view.nodes.name
    in_edges = _in_edges(rows.values(), declared, len(ids))
    if index.text and (meant := overlap.match_numbers(ids, in_edges, known, files)) is not None:
        kept = meant == np.arange(len(ids))
        renumber = (kept.cumsum() - 1)[meant]
        for one in rows.values():
            _renumber(one, renumber)
        ids = arrays.take(ids, np.flatnonzero(kept))
        in_edges = _in_edges(rows.values(), renumber[declared], len(ids))
    id_validation.check_fit(
        id_validation.leftovers(ids, in_edges, known), view, options, partial(place_of, view)
    )
    return Numbered(ids, rows, tuple(notes), tallies)


def _renumber(rows: RouteRows, number: Array) -> None:
    if isinstance(rows, KeyedRows):
        renumber_rows(rows, number)
    else:
        far, near = split_keys(rows.keys)
        rows.keys[:] = pair_keys(far, number[near])


def _in_edges(each: Iterable[RouteRows], declared: Array, nodes: int) -> Array:
    found = np.zeros(nodes, bool)
    found[declared] = True

    def mark(rows: RouteRows, block: slice) -> None:
        keys = rows.keys[block]
        if keys.min() < 0:
            found[~keys[keys < 0]] = True
            keys = keys[keys >= 0]
        for end in unpack(keys) if isinstance(rows, KeyedRows) else split_keys(keys)[1:]:
            found[end] = True

    for rows in each:
        parallel.for_each(partial(mark, rows), parallel.blocks(len(rows.keys)))
    return found


def merged(route: Route, rows: RouteRows) -> Relation:
    """Merging changes the rows, so those with times are copied first."""
    dated, weights = None, rows.weights if isinstance(rows, KeyedRows) else None
    if rows.times is not None:
        dated = DatedRows(rows.keys.copy(), weights, rows.times, route.steps[0].is_date)
    relation = merge_rows(rows) if isinstance(rows, KeyedRows) else merge_members(rows)
    return replace(relation, dated=dated)
