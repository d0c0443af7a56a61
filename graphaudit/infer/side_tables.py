"""Splits and features that come apart from the labels, put into the node table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
from msgspec import structs

from graphaudit.errors import InputError
from graphaudit.infer import bundle, respelling, split_inputs
from graphaudit.infer.headers import open_side_table
from graphaudit.infer.id_column import LabelTable
from graphaudit.infer.inputs import name_of
from graphaudit.infer.networks import with_splits_of_network
from graphaudit.infer.tables import Labels
from graphaudit.kernels import arrays
from graphaudit.model import names
from graphaudit.model.dataset import FeatureRows, NodeTable, SplitRows
from graphaudit.model.id_equality import canonical_texts
from graphaudit.options import ReadOptions
from graphaudit.privacy import with_cause
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import npy, objects
from graphaudit.readers.formats.loading import loaded

SideRows = TypeVar("SideRows", SplitRows, FeatureRows)


def with_given(
    labels: Labels, inputs: Mapping[str, Any], options: ReadOptions, *, masks_by_id: bool
) -> Labels:
    """Splits and features that are inputs of their own overrule those in the label file."""
    own, nodes, notes = labels.nodes, labels.nodes, labels.notes
    against = LabelTable(labels.titles.get("id"), labels.titles.get("label"), own, options)
    if options.feature_cols:
        from graphaudit.infer.feature_inputs import from_node_table

        nodes, left_out = from_node_table(own, options)
        notes += left_out
        if "features" in inputs:
            unused = name_of(inputs["features"], "features")
            notes += (f"The features are columns of {own.name}, not those in {unused}.",)
    elif "features" in inputs:
        given = inputs["features"]
        read_features = partial(_features, given, against)
        nodes = replace(nodes, features=read_features)
    if (place := inputs.get("splits")) is not None:

        def read() -> list[SplitRows]:
            pieces = split_inputs.pieces(place) if isinstance(place, Folder) else [place]
            found = [_placed(_splits(piece, against), own) for piece in pieces]
            return [_by_number(rows, own) for rows in found] if masks_by_id else found

        if own.splits:
            used = name_of(place, "splits")
            notes += (f"The splits are those in {used}, not those in {own.name}.",)
        nodes = replace(nodes, splits=cache(read))
    if nodes.splits:
        nodes = replace(nodes, splits=partial(_splits_as_asked, nodes.splits, against))
    return replace(labels, nodes=nodes, notes=notes)


def with_splits_beside_edges(labels: Labels, name: str, held: Any) -> Labels:
    """The splits in what the edge file `held` still hold for labels from elsewhere."""
    if isinstance(held, Network):
        return with_splits_of_network(labels, held)
    beside = objects.as_bundle(name, held)
    if beside is None or not beside.find(names.MASKS["train"]) or labels.nodes.splits:
        return labels
    try:
        masks = bundle.read_splits(beside, labels.nodes.exact_rows)
    except InputError as error:
        return replace(labels, notes=(*labels.notes, with_cause("The splits are not used.", error)))
    found = [] if masks is None else [_by_number(SplitRows(beside.name, None, masks), labels.nodes)]
    return replace(labels, nodes=replace(labels.nodes, splits=lambda: found))


def _features(thing: Any, against: LabelTable) -> FeatureRows:
    from graphaudit.infer import feature_inputs

    is_npy = isinstance(thing, File) and thing.suffix == ".npy"
    name, content = name_of(thing, "features"), npy.map_array(thing) if is_npy else loaded(thing)
    with reading(name, "features"):
        if isinstance(content, File | Folder):
            rows = feature_inputs.from_table(open_side_table(content, against.options), against)
        else:
            rows = feature_inputs.from_object(name, content, against)
    return _features_as_asked(_placed(rows, against.nodes), against)


def _features_as_asked(rows: FeatureRows, against: LabelTable) -> FeatureRows:
    matrix = rows.matrix
    if rows.ids is None or matrix.shape[:1] != (len(rows.ids),):  # joining refuses a misfit
        return rows
    ids, kept = against.as_asked(rows.ids)
    if len(kept) < len(rows.ids):
        matrix = matrix[kept] if arrays.is_numpy(matrix) else matrix.tocsr()[kept]
    table, options = rows.table, against.options
    is_respelled = options.skip_id or options.id_case == "fold"
    if table is not None and is_respelled and (position := id_position(rows)) is not None:
        table = respelling.as_asked(table, [position], options)
    return structs.replace(rows, ids=ids, matrix=matrix, table=table)


def id_position(rows: FeatureRows) -> int | None:
    """The column of the features' own table that their ids were read from."""
    if (table := rows.table) is None or rows.ids is None:
        return None
    ids, sources = canonical_texts(rows.ids), set(rows.sources)
    others = [column for column in range(len(table.columns)) if table.title(column) not in sources]
    others.sort(key=lambda column: names.is_index(table.columns[column]))  # a name comes first
    return next(
        (column for column in others if canonical_texts(table.read(column)).equals(ids)), None
    )


def _splits_as_asked(
    read: Callable[[], Sequence[SplitRows]], against: LabelTable
) -> list[SplitRows]:
    def as_asked(rows: SplitRows) -> SplitRows:
        if rows.ids is None:
            return rows
        ids, kept = against.as_asked(rows.ids)
        if len(kept) == len(rows.ids):
            return replace(rows, ids=ids)
        return SplitRows(rows.name, ids, rows.masks.map(lambda masks: masks[:, kept]))

    return list(map(as_asked, read()))


def _splits(thing: Any, against: LabelTable) -> SplitRows:
    name, content = name_of(thing, "splits"), loaded(thing)
    with reading(name, "splits"):
        if isinstance(content, File | Folder):
            return split_inputs.from_place(content, against)
        return split_inputs.from_object(name, content, against)


def _placed(rows: SideRows, nodes: NodeTable) -> SideRows:
    if nodes.other_end and rows.ids is None:
        raise InputError(
            f"{rows.name} has no ids, and labels on the edge rows give the nodes no order.",
            "add a column or an array named id",
        )
    return rows


def _by_number(rows: SplitRows, nodes: NodeTable) -> SplitRows:
    """Entry i is node i, unless the label rows themselves are the nodes, counted from 1."""
    if rows.ids is not None or nodes.is_numbered:
        return rows
    return replace(rows, ids=np.arange(rows.masks.train.shape[1]))
