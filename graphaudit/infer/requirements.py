"""Whether a dataset, as it was inferred, has something for each option to act on."""

from collections.abc import Iterable, Mapping
from typing import assert_never

from graphaudit.infer.headers import open_side_table
from graphaudit.infer.node_columns import ROW_ORDER, Nodes
from graphaudit.infer.structure import Structure
from graphaudit.model.card import DelimitedText
from graphaudit.model.side_tables import (
    FeatureColumns,
    UnfetchedFeatures,
    UninspectedFeatures,
    UnreadableFeatures,
)
from graphaudit.options import ReadOptions
from graphaudit.options.declared import OPTION_SPECS, Requires
from graphaudit.readers.inputs import Input

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


def unmet_options(
    keys: Iterable[str], structure: Structure, inputs: Mapping[str, Input], options: ReadOptions
) -> tuple[str, ...]:
    """Return the options among `keys` that have nothing to act on."""
    return tuple(
        key
        for key in keys
        if (requirement := OPTION_SPECS[key].requires)
        and not _is_met(requirement, structure, inputs, options)
    )


def _is_met(
    requirement: Requires, structure: Structure, inputs: Mapping[str, Input], options: ReadOptions
) -> bool:
    nodes, relations = structure.nodes, [edges.spec for edges in structure.relations.values()]
    has_open_columns = not structure.has_fixed_columns
    match requirement:
        case Requires.TEXT_FILE:
            return _has_text_file(structure, inputs)
        case Requires.OPEN_HEADER:
            return has_open_columns and _has_text_file(structure, inputs)
        case Requires.EDGE_TABLE:
            edges = structure.edge_input
            return has_open_columns and edges is not None and edges.has_chosen_columns
        case Requires.WEIGHTS:
            return any(spec.weight is not None for spec in relations)
        case Requires.NODE_TABLE:
            is_by_row = options.id_col == ROW_ORDER and nodes.spec.id is None
            return is_by_row or (has_open_columns and nodes.has_chosen_columns)
        case Requires.NAMED_LABELS:
            return has_open_columns and "label" in nodes.column_names
        case Requires.FEATURE_TABLE:
            return _has_feature_table(nodes, inputs.get("features"), options)
        case Requires.SINGLE_LABEL:
            return not nodes.spec.is_multilabel
        case Requires.LABELS_BY_ROW:
            return nodes.spec.id is None and nodes.spec.first_id == options.first_id
        case Requires.NODE_TYPE:
            return nodes.spec.node_type == options.node_type
        case Requires.SHARED_NEIGHBOURS:
            is_chain = "," in (options.relation or "")
            return is_chain or any(spec.source_type != spec.target_type for spec in relations)
        case _:
            assert_never(requirement)


def _has_text_file(structure: Structure, inputs: Mapping[str, Input]) -> bool:
    """Return whether any input is read as delimited text, as a sheet also is."""
    formats = [structure.nodes.spec.format]
    formats += [edges.spec.format for edges in structure.relations.values()]
    return any(isinstance(format, DelimitedText) for format in formats) or any(
        inputs[role].suffix in _TEXT_SUFFIXES for role in ("features", "splits") if role in inputs
    )


def _has_feature_table(nodes: Nodes, given: Input | None, options: ReadOptions) -> bool:
    """Return whether the features are a table. A name that it lacks is an error for any command."""
    from graphaudit.infer.features import declared_columns, inspect_features

    table = nodes.load(options)
    has_only_unusable_columns = nodes.features is None and nodes.unexamined_columns
    if options.feature_cols or nodes.columns_with_features() or has_only_unusable_columns:
        return any(declared_columns(table.table, options))
    if given and given.is_table_file:
        return any(declared_columns(open_side_table(given.source, options).table, options))
    features = nodes.features
    if isinstance(features, UninspectedFeatures):
        features = inspect_features(features, table)
    if isinstance(features, UnreadableFeatures | UnfetchedFeatures) and features.error:
        raise features.error
    return isinstance(features, FeatureColumns)
