"""Objects and layouts that hold several relations: HeteroData, OGB's, and bundles of matrices."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.errors import InputError, UsageError, listed, quoted
from graphaudit.infer import bundle, columns
from graphaudit.infer.tables import Labels
from graphaudit.model import names
from graphaudit.model.dataset import NODE, EdgeTable
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import Folder
from graphaudit.readers.formats import matrices, objects
from graphaudit.readers.layouts import ogb

Triple = tuple[str, str, str]  # the source's type, the relation and the target's type


class TypedGraph(Struct, frozen=True, eq=False):
    kind: str
    labels: Labels | None
    edges: dict[str, EdgeTable]


def of_object(name: str, thing: Any, options: ReadOptions) -> TypedGraph | None:
    if objects.is_from(thing, "torch_geometric", "Dataset") and len(thing) == 1:
        thing = thing[0]
    if objects.is_from(thing, "torch_geometric", "HeteroData"):
        return _of_hetero_data(name, thing, options)
    if isinstance(thing, Bundle) or (
        isinstance(thing, dict) and any(objects.is_from(v, "scipy") for v in thing.values())
    ):
        return _of_matrices(objects.as_bundle(name, thing) or Bundle(name, {}), options)
    return None


def _labelled_type(name: str, having: list[str], every: list[str], options: ReadOptions) -> str:
    if options.node_type is not None and options.node_type not in every:
        raise UsageError(
            f"{name} has no type {quoted(options.node_type)}.", f"give one of {listed(every, 20)}"
        )
    if options.node_type is None and len(having) != 1:
        raise InputError(
            f"{name} has labels for {listed(having) or 'none'} of its types {listed(every, 20)}.",
            "choose one with --node-type, and its labels with --label-col",
        )
    return options.node_type or having[0]


def _by_name(tables: Mapping[Triple, EdgeTable]) -> dict[str, EdgeTable]:
    """Without the reversed copies that message passing needs."""
    kept: dict[Triple, EdgeTable] = {}
    for source, verb, target in sorted(tables, key=lambda triple: triple[1].startswith("rev_")):
        edges = tables[source, verb, target]
        twin = kept.get((target, verb.removeprefix("rev_"), source))
        if twin is None or twin.rows != edges.rows:
            kept[source, verb, target] = replace(edges, source_type=source, target_type=target)
    verbs = [verb for _, verb, _ in kept]
    return {t[1] if verbs.count(t[1]) == 1 else "_".join(t): edges for t, edges in kept.items()}


def _of_hetero_data(name: str, data: Any, options: ReadOptions) -> TypedGraph:
    def arrays_of(key: Any) -> Bundle:
        found = {title: partial(objects.as_array, value) for title, value in data[key].items()}
        return Bundle(f"{name}: {key if isinstance(key, str) else key[1]}", found)

    wanted = columns.label_spellings(options.label_col)
    having = [kind for kind in data.node_types if arrays_of(kind).find(wanted)]
    kind, tables = _labelled_type(name, having, data.node_types, options), {}
    for triple in data.edge_types:
        own = arrays_of(triple)
        asked = {
            key: own.find([names.key(value)]) if (value := getattr(options, key)) else None
            for key in ("weight_col", "time_col")
        }
        links = bundle.links_of_bundle(own, ReadOptions.parse(asked), with_labels=False)
        tables[triple] = links.edges
    label = arrays_of(kind).find(wanted)
    labels = bundle.labels_of(arrays_of(kind), label) if label else None
    return TypedGraph(kind, labels, _by_name(tables))


def _of_matrices(found: Bundle, options: ReadOptions) -> TypedGraph | None:
    """Square matrices with a row for each label. Beside net_*, as in YelpChi, others are unions."""
    if bundle.has_one_graph(found) or (label := bundle.label_key(found, options)) is None:
        return None
    labels = bundle.labels_of(found, label)
    shape = (labels.nodes.table.rows,) * 2
    keys = [key for key in found.arrays if key.startswith("net_")]
    if not keys:
        keys = [key for key in found.arrays if not names.key(key).startswith(("feat", "attr", "x"))]
        keys = [key for key in keys if key != label]
    weight = 2 if options.weight_col else None
    edges, others = {}, {}
    for key in keys:
        if np.shape(matrix := found.arrays[key]()) == shape:
            table = matrices.adjacency(f"{found.name}: {key}", matrix).edges
            edges[key.removeprefix("net_")] = EdgeTable(table=table, weight=weight)
        elif hasattr(matrix, "tocoo") and matrix.shape[0] == shape[0]:
            found_at = matrix.nonzero()
            table = Table.of(f"{found.name}: {key}", {"row": found_at[0], "column": found_at[1]})
            others[key] = EdgeTable(table=table, target_type=key)
    return TypedGraph(NODE, labels, edges | others) if edges else None


def of_ogb(folder: Folder, options: ReadOptions) -> TypedGraph:
    every, having = ogb.node_types(folder)
    kind = _labelled_type(folder.name, having, every, options)
    nodes = ogb.with_splits(ogb.csv_nodes(folder, options, kind), folder, options.label_col, kind)
    labels = Labels(nodes=nodes, titles={"label": nodes.table.columns[0]})
    return TypedGraph(kind, labels, _by_name(ogb.relations(folder)))
