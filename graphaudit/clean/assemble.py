"""Putting ids, labels and edges together."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from graphaudit import progress
from graphaudit.clean import overlap
from graphaudit.clean.edges import Rows, merge_rows, place_of, read_rows, renumber_rows
from graphaudit.clean.ids import IdIndex, TextIds, clean_ids
from graphaudit.clean.joining import Join
from graphaudit.clean.label_columns import distinct, single_labels
from graphaudit.clean.labels import interpret
from graphaudit.clean.repeats import first_mentions
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.keys import unpack
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.dataset import View
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.model.raw import NodeBatch, SplitRows
from graphaudit.options import ReadOptions
from graphaudit.schema import splits


def clean_nodes(part: Callable[[], NodeBatch]) -> NodeBatch:
    batch = part()
    ids = None if batch.ids is None else clean_ids(batch.ids, batch.where)
    return replace(batch, ids=ids, labels=single_labels(batch.labels, batch.where))


def two_labels(place: str, node: object, first: object, second: object) -> InputError:
    return InputError(
        f"{place} gives node {quoted(node)} the label {quoted(first)}, but it also has "
        f"{quoted(second)}; multi-label data cannot be measured.",
        "keep one label for each node, or check --id-col",
    )


def header_in_doubt(name: str) -> InputError:
    return InputError(
        f"{name} has one label more than the edges have nodes, and its first line, 0, may be "
        "the header that pandas writes.",
        "say which files have a header with --header both, edges, labels or none",
    )


def build_graph(raw: View, options: ReadOptions) -> Graph:
    with progress.task("Reading labels"):
        parts = raw.nodes.parts()
        if raw.nodes.on_edge_rows:
            batches = list(first_mentions(partial(clean_nodes, part) for part in parts))
        else:
            batches = list(parallel.ordered_map(clean_nodes, parts))
    column = arrays.concatenate([batch.labels for batch in batches])
    values, codes = distinct(raw.nodes.name, column)
    counts = np.bincount(codes, minlength=len(values))
    meaning = interpret(raw.nodes.name, values, counts, options, raw.nodes.class_names)
    positional = raw.nodes.positional
    listed = np.arange(len(codes)) if positional else arrays.concatenate([b.ids for b in batches])
    try:
        ids, nodes, rows = _number(raw, listed, options, text=False)
    except TextIds:
        ids, nodes, rows = _number(raw, listed, options, text=True)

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
    join = Join(labels_name=raw.nodes.name, ids=ids, label_nodes=nodes, exact_ids=options.exact_ids)
    tables = raw.nodes.split_tables
    if not tables and (masks := splits.joined([batch.splits for batch in batches], axis=1)):
        tables = (SplitRows(raw.nodes.name, None, masks),)
    edges, row_counts = merge_rows(rows)
    return Graph(
        origin=replace(raw.origin, notes=raw.origin.notes + meaning.notes),
        ids=ids,
        labels=labels,
        classes=meaning.classes,
        edges=edges,
        counts=row_counts,
        targets=None if meaning.targets is None else per_node(meaning.targets, np.nan),
        splits=splits.joined([join.splits(table) for table in tables], axis=0),
        features=partial(join.features, raw.nodes.read_features)
        if raw.nodes.has_features
        else None,
    )


def _place(batches: list[NodeBatch], row: int) -> str:
    for batch in batches:
        if row < len(batch.labels):
            break
        row -= len(batch.labels)
    return batch.where(row)


def _number(raw: View, listed: Ids, options: ReadOptions, *, text: bool) -> tuple[Ids, Array, Rows]:
    """Every node's id, each label row's node, and the edge rows."""
    index, nodes = IdIndex.of(listed, text=text)
    known, declared = len(index), np.empty(0, np.int64)
    if raw.edges.ids is not None:
        ids = index.coerce(clean_ids(raw.edges.ids, raw.edges.where_declared))
        declared = index.add(ids, index.find(ids)[0])
    rows = read_rows(raw.edges, index)
    ids = index.ids()
    if options.exact_ids or (len(ids) == known and not raw.nodes.header_in_doubt):
        return ids, nodes, rows
    files = raw.edges.name, raw.nodes.name
    in_edges = _in_edges(rows, declared, len(ids))
    if text and (meant := overlap.match_numbers(ids, in_edges, known, files)) is not None:
        kept = meant == np.arange(len(ids))
        renumber = (kept.cumsum() - 1)[meant]
        renumber_rows(rows, renumber)
        ids = arrays.take(ids, np.flatnonzero(kept))
        in_edges = _in_edges(rows, renumber[declared], len(ids))
    if len(ids) > known:
        overlap.measure(ids, in_edges, known, files, raw.nodes.positional).check(
            partial(place_of, raw.edges)
        )
    elif raw.nodes.header_in_doubt and in_edges[-2:].tolist() == [True, False]:
        raise header_in_doubt(files[1])
    return ids, nodes, rows


def _in_edges(rows: Rows, declared: Array, nodes: int) -> Array:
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
