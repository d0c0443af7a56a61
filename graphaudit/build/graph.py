"""Putting ids, labels and edges together."""

from dataclasses import replace
from functools import partial

import numpy as np

from graphaudit import progress
from graphaudit.build.accounting import node_accounts, route_accounts
from graphaudit.build.features import JoinedFeatures
from graphaudit.build.ids import IdIndex, TextIds
from graphaudit.build.joining import Join
from graphaudit.build.labels import Meaning, distinct, interpret
from graphaudit.build.node_rows import NodeRows, first_mentions, node_rows
from graphaudit.build.numbering import Numbered, merged, number_nodes
from graphaudit.build.splits import join_splits, read_splits
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.runs import distinct_pairs, distinct_values
from graphaudit.kernels.types import Array, Column, Ids
from graphaudit.model.dataset import NodeTable, View
from graphaudit.model.graph import Graph, Task, Times
from graphaudit.model.links import Links, Relations
from graphaudit.model.row_accounts import RowAccount
from graphaudit.model.side_tables import ReadableFeatures, UnfetchedFeatures
from graphaudit.model.targets import UNLABELLED, Classification, Regression, Target
from graphaudit.options import ReadOptions


def two_labels(place: str, node: object, first: object, second: object) -> InputError:
    return InputError(
        f"{place} gives node {quoted(node)} the label {quoted(first)}, but it also has "
        f"{quoted(second)}.",
        "keep one label a node, or check --id-col; for multi-label data give --label-type multi",
    )


def build_graph(view: View, options: ReadOptions) -> Graph:
    """A view without routes gives the nodes of the node table alone."""
    table = view.nodes
    with progress.task("Reading labels"):
        if table.other_end:
            batches = list(first_mentions(node_rows(table)))
        else:
            batches = list(parallel.ordered_map(lambda part: part(), node_rows(table)))
    column = arrays.concatenate([batch.labels for batch in batches])
    pieces = [batch.ids for batch in batches if batch.ids is not None]
    listed = np.arange(len(column)) if table.id is None else arrays.concatenate(pieces)
    try:
        index, nodes = IdIndex.of(listed, text=False)
    except TextIds:
        index, nodes = IdIndex.of(listed, text=True)
    known = len(index)
    single = None if table.has_sets else _SingleLabels(table, column, nodes, known, options)
    try:
        numbered = number_nodes(view, index, options)
    except TextIds:
        index, nodes = IdIndex.of(listed, text=True)
        numbered = number_nodes(view, index, options)
    ids, is_typed = numbered.ids, table.table.delimiter is None
    times, notes = _times(table, nodes, len(ids)), view.origin.notes + numbered.notes
    node_ids = arrays.to_text(ids) if is_typed and arrays.is_text(listed) else ids
    target: Target
    if single is None:
        from graphaudit.build.label_sets import label_sets

        target = label_sets(table, column, nodes, len(ids), options)
    else:
        target, notes = single.target(node_ids, nodes, batches), notes + single.notes
    join = Join(
        labels_name=table.name,
        ids=ids,
        label_nodes=nodes,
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
    links, link_accounts = _links(view, numbered)
    accounts = (*node_accounts(table, len(nodes), known), *link_accounts)
    return Graph(
        origin=replace(view.origin, notes=notes, row_accounts=accounts),
        ids=node_ids,
        links=links,
        task=task,
        label_rows=None if table.other_end else nodes,
    )


def _links(view: View, numbered: Numbered) -> tuple[Links, list[RowAccount]]:
    """Merge each relation's rows. Also return the accounts of what became of them."""
    relations, accounts = {}, list[RowAccount]()
    for name, rows in numbered.rows.items():
        route = view.routes[name]
        relation = relations[name] = merged(route, rows)
        accounts += route_accounts(name, route, numbered.tallies[name], relation.counts)
    if len(view.routes) == 1:
        return relation, accounts
    return Relations(
        relations, {name: view.routes[name].node_types for name in relations}
    ), accounts


def _times(table: NodeTable, nodes: Array, count: int) -> Times | None:
    """A node that is listed twice has its earlier time."""
    if table.time is None:
        return None
    values = np.full(count, np.nan)
    np.fmin.at(values, nodes, arrays.to_numpy(table.table.read(table.time)))
    return Times(values, table.is_date)


class _SingleLabels:
    """A column's meaning, which is settled before the edges are read, so that errors come early."""

    def __init__(
        self, table: NodeTable, column: Column, nodes: Array, known: int, options: ReadOptions
    ) -> None:
        self._values, self._codes = values, codes = distinct(table.name, column)
        self._is_typed_text = table.table.delimiter is None and arrays.is_text(column)
        stated = (nodes, codes) if known == len(nodes) else distinct_pairs(nodes, codes)
        self._meaning = _meaning(table, values, *stated, options)
        self.notes = self._meaning.notes

    def target(self, ids: Ids, nodes: Array, batches: list[NodeRows]) -> Target:
        """Return each node's class or regression target. `nodes` has the node of each row."""
        meaning = self._meaning
        per_node = partial(self._per_node, ids=ids, nodes=nodes, batches=batches)
        labels = per_node(meaning.labels, UNLABELLED)
        values = None if meaning.targets is None else per_node(meaning.targets, np.nan)
        if values is not None and not meaning.classes:
            return Regression(values)
        spellings = _spellings(self._values, meaning) if self._is_typed_text else None
        return Classification(labels, meaning.classes, spellings, values)

    def _per_node(
        self, per_value: Array, nothing: float, ids: Ids, nodes: Array, batches: list[NodeRows]
    ) -> Array:
        """Each node's value. A row without a label says nothing, and two must agree."""
        values, codes = self._values, self._codes
        stated = self._meaning.labels.take(codes) != UNLABELLED
        at = slice(None) if stated.all() else np.flatnonzero(stated)
        found, given = np.full(len(ids), nothing, per_value.dtype), per_value.take(codes[at])
        found[nodes[at]] = given
        if (clash := arrays.first_true(found.take(nodes[at]) != given)) is not None:
            row = int(np.flatnonzero(stated)[clash])
            last = np.flatnonzero(stated & (nodes == nodes[row]))[-1]
            pair = values[codes[row]], values[codes[last]]
            raise two_labels(_place(batches, row), ids[int(nodes[row])], *pair)
        return found


def _meaning(
    table: NodeTable, values: Array, nodes: Array, codes: Array, options: ReadOptions
) -> Meaning:
    """`nodes` and `codes` have each pair of a node and an index into `values` once."""
    meaning = interpret(table, values, np.bincount(codes, minlength=len(values)), options)
    if not may_count_twice(meaning, np.arange(len(values))):
        return meaning
    labelled = np.flatnonzero(meaning.labels.take(codes) != UNLABELLED)
    _, firsts = np.unique(nodes.take(labelled), return_index=True)
    counts = np.bincount(codes.take(labelled[firsts]), minlength=len(values))
    return interpret(table, values, counts, options)


def may_count_twice(meaning: Meaning, codes: Array) -> bool:
    """Whether bins were cut from values such as 1 and 1.0, which one node may both have."""
    if meaning.targets is None or not meaning.classes:
        return False
    targets = meaning.targets[codes]
    targets = targets[~np.isnan(targets)]
    return len(distinct_values(targets)) < len(targets)


def _spellings(values: Array, meaning: Meaning) -> tuple[str, ...]:
    classes, firsts = np.unique(meaning.labels, return_index=True)
    return tuple(values[firsts[classes != UNLABELLED]])


def _place(batches: list[NodeRows], row: int) -> str:
    for batch in batches:
        if row < len(batch.labels):
            break
        row -= len(batch.labels)
    return batch.where(row)
