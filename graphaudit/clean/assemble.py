"""Putting ids, labels and edges together."""

from dataclasses import replace
from functools import partial

import numpy as np

from graphaudit import progress
from graphaudit.clean import fit, overlap
from graphaudit.clean.edges import KeyedRows, merge_rows, place_of, read_rows, renumber_rows
from graphaudit.clean.ids import IdIndex, TextIds, clean_ids
from graphaudit.clean.joining import Join
from graphaudit.clean.label_columns import distinct
from graphaudit.clean.labels import Meaning, interpret
from graphaudit.clean.node_rows import NodeRows, node_rows
from graphaudit.clean.repeats import first_mentions
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import unpack
from graphaudit.kernels.runs import distinct_pairs, distinct_values
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.dataset import View
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.options import ReadOptions


def two_labels(place: str, node: object, first: object, second: object) -> InputError:
    return InputError(
        f"{place} gives node {quoted(node)} the label {quoted(first)}, but it also has "
        f"{quoted(second)}; multi-label data cannot be measured.",
        "keep one label for each node, or check --id-col",
    )


def build_graph(view: View, options: ReadOptions) -> Graph:
    table = view.nodes
    with progress.task("Reading labels"):
        if table.other_end:
            batches = list(first_mentions(node_rows(table)))
        else:
            batches = list(parallel.ordered_map(lambda part: part(), node_rows(table)))
    column = arrays.concatenate([batch.labels for batch in batches])
    values, codes = distinct(table.name, column)
    pieces = [batch.ids for batch in batches if batch.ids is not None]
    listed = np.arange(len(codes)) if table.id is None else arrays.concatenate(pieces)
    try:
        index, nodes = IdIndex.of(listed, text=False)
    except TextIds:
        index, nodes = IdIndex.of(listed, text=True)
    known = len(index)
    stated = (nodes, codes) if known == len(nodes) else distinct_pairs(nodes, codes)
    meaning = _meaning(view, values, *stated, options)
    try:
        ids, rows = _number(view, index, options)
    except TextIds:
        index, nodes = IdIndex.of(listed, text=True)
        ids, rows = _number(view, index, options)
    is_typed = table.table.delimiter is None

    def per_node(per_value: Array, nothing: float) -> Array:
        """Each node's value. A row without a label says nothing, and two must agree."""
        stated = meaning.labels.take(codes) != UNLABELLED
        at = slice(None) if stated.all() else np.flatnonzero(stated)
        found, given = np.full(len(ids), nothing, per_value.dtype), per_value.take(codes[at])
        found[nodes[at]] = given
        if (clash := arrays.first_true(found.take(nodes[at]) != given)) is not None:
            row = int(np.flatnonzero(stated)[clash])
            last = np.flatnonzero(stated & (nodes == nodes[row]))[-1]
            pair = values[codes[row]], values[codes[last]]
            raise two_labels(_place(batches, row), ids[int(nodes[row])], *pair)
        return found

    labels = per_node(meaning.labels, UNLABELLED)
    join = Join(labels_name=table.name, ids=ids, label_nodes=nodes, exact_ids=options.exact_ids)
    splits = join.splits(table.splits()) if table.splits else None
    edges, row_counts = merge_rows(rows)
    return Graph(
        origin=replace(view.origin, notes=view.origin.notes + meaning.notes),
        ids=arrays.to_text(ids) if is_typed and arrays.is_text(listed) else ids,
        listing=nodes if len(ids) == known and not table.other_end else None,
        labels=labels,
        classes=meaning.classes,
        spellings=_spellings(values, meaning) if is_typed and arrays.is_text(column) else None,
        edges=edges,
        counts=row_counts,
        targets=None if meaning.targets is None else per_node(meaning.targets, np.nan),
        splits=splits,
        features=join.features(table.features) if table.features else None,
    )


def _meaning(
    view: View, values: Array, nodes: Array, codes: Array, options: ReadOptions
) -> Meaning:
    """`nodes` and `codes` have each pair of a node and an index into `values` once."""
    meaning = interpret(view.nodes, values, np.bincount(codes, minlength=len(values)), options)
    if not may_count_twice(meaning, np.arange(len(values))):
        return meaning
    labelled = np.flatnonzero(meaning.labels.take(codes) != UNLABELLED)
    _, firsts = np.unique(nodes.take(labelled), return_index=True)
    counts = np.bincount(codes.take(labelled[firsts]), minlength=len(values))
    return interpret(view.nodes, values, counts, options)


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


def _number(view: View, index: IdIndex, options: ReadOptions) -> tuple[Ids, KeyedRows]:
    """Every node's id, and the edge rows. `index` begins with the ids of the node table."""
    known, declared, edges = len(index), np.empty(0, np.int64), view.edges
    if edges.declared is not None:
        ids = index.coerce(clean_ids(edges.declared, edges.where_declared))
        declared = index.add(ids, index.find(ids)[0])
    rows = read_rows(edges, index)
    ids = index.ids()
    if options.exact_ids:
        return ids, rows
    if len(ids) == known and not view.nodes.header_in_doubt and not fit.may_hold_stand_ins(ids):
        return ids, rows
    files = edges.name, view.nodes.name
    in_edges = _in_edges(rows, declared, len(ids))
    if index.text and (meant := overlap.match_numbers(ids, in_edges, known, files)) is not None:
        kept = meant == np.arange(len(ids))
        renumber = (kept.cumsum() - 1)[meant]
        renumber_rows(rows, renumber)
        ids = arrays.take(ids, np.flatnonzero(kept))
        in_edges = _in_edges(rows, renumber[declared], len(ids))
    fit.check_fit(fit.leftovers(ids, in_edges, known), view, options, partial(place_of, edges))
    return ids, rows


def _in_edges(rows: KeyedRows, declared: Array, nodes: int) -> Array:
    found = np.zeros(nodes, bool)
    found[declared] = True

    def mark(block: slice) -> None:
        keys = rows.keys[block]
        if keys.min() < 0:
            found[~keys[keys < 0]] = True
            keys = keys[keys >= 0]
        for end in unpack(keys):
            found[end] = True

    parallel.for_each(mark, parallel.blocks(len(rows.keys)))
    return found
