"""Putting ids, labels and edges together."""

from dataclasses import replace
from functools import partial

import numpy as np

from graphaudit import progress
from graphaudit.build.accounting import node_accounts, route_accounts
from graphaudit.build.ids import IdIndex, TextIds
from graphaudit.build.joining import Join
from graphaudit.build.labels import Meaning, distinct, interpret
from graphaudit.build.node_rows import NodeRows, first_mentions, node_rows
from graphaudit.build.numbering import Numbered, merged, number_nodes
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.runs import distinct_pairs, distinct_values
from graphaudit.kernels.types import Array, Column, Ids
from graphaudit.model.dataset import NodeTable, View
from graphaudit.model.graph import UNLABELLED, Graph, RowCounts, Times, no_edges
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
    graph = Graph(
        origin=replace(
            view.origin,
            notes=view.origin.notes + numbered.notes,
            row_accounts=tuple(node_accounts(table, len(nodes), known)),
        ),
        ids=arrays.to_text(ids) if is_typed and arrays.is_text(listed) else ids,
        label_rows=None if table.other_end else nodes,
        labels=np.empty(0),
        classes=(),
        edges=no_edges(),
        counts=RowCounts(rows=0, self_loops=0, duplicate_rows=0, reciprocal_pairs=0),
        times=_times(table, nodes, len(ids)),
    )
    if single is None:
        from graphaudit.build.label_sets import label_sets

        sets = label_sets(table, column, nodes, len(ids), options)
        labels = np.where(sets.words.any(axis=1), 0, UNLABELLED).astype(np.int8)
        graph = replace(graph, labels=labels, label_sets=sets)
    else:
        graph = single.put_on(graph, nodes, batches)
    join = Join(
        labels_name=table.name,
        ids=ids,
        label_nodes=nodes,
        exact_ids=options.exact_ids,
        is_partial=not view.routes,
    )
    splits = join.splits(table.splits()) if table.splits else None
    features = join.features(table.features) if table.features else None
    return _linked(replace(graph, splits=splits, features=features), view, numbered)


def _linked(graph: Graph, view: View, numbered: Numbered) -> Graph:
    relations = {name: merged(view.routes[name], rows) for name, rows in numbered.rows.items()}
    accounts = list(graph.origin.row_accounts)
    for name, relation in relations.items():
        accounts += route_accounts(name, view.routes[name], numbered.tallies[name], relation.counts)
    origin = replace(graph.origin, row_accounts=tuple(accounts))
    graph = replace(graph, relations=relations, origin=origin)
    if len(view.routes) != 1:
        return graph
    return replace(graph.along(*relations), origin=graph.origin)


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

    def put_on(self, graph: Graph, nodes: Array, batches: list[NodeRows]) -> Graph:
        meaning, targets = self._meaning, self._meaning.targets
        per_node = partial(self._per_node, ids=graph.ids, nodes=nodes, batches=batches)
        return replace(
            graph,
            origin=replace(graph.origin, notes=graph.origin.notes + meaning.notes),
            labels=per_node(meaning.labels, UNLABELLED),
            classes=meaning.classes,
            spellings=_spellings(self._values, meaning) if self._is_typed_text else None,
            targets=None if targets is None else per_node(targets, np.nan),
        )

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
