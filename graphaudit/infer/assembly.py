"""Assembling a Card, once each file has its role: the structure, the details and the origin."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from graphaudit.build.load import indicator_matrix
from graphaudit.errors import UsageError, attributed_to, quoted
from graphaudit.infer import columns
from graphaudit.infer.attributes import shared_tables, with_edge_attributes, with_node_tables
from graphaudit.infer.column_relations import unused_columns, with_column_relations
from graphaudit.infer.column_use import describe_column_use, without_ignored_relations
from graphaudit.infer.located import Located
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.referring_tables import referring_tables
from graphaudit.infer.repeated_entities import refuse_repeated_entities
from graphaudit.infer.requirements import unmet_options
from graphaudit.infer.structure import Conventions, Structure, infer_structure
from graphaudit.infer.times import with_times
from graphaudit.model.card import Card, DelimitedText
from graphaudit.model.dataset import EDGES
from graphaudit.model.graph import Origin
from graphaudit.model.side_tables import UnfetchedFeatures, UninspectedFeatures
from graphaudit.options import ReadOptions
from graphaudit.privacy import Private, with_cause
from graphaudit.readers.locating import ARCHIVE_IN_PATH
from graphaudit.readers.parts import is_exact_glob
from graphaudit.sources import registry
from graphaudit.sources.applicability import checked_options
from graphaudit.sources.locating import UnfetchedFile


def make_card(located: Located, conventions: Conventions) -> Card:
    """Describe files that have their roles, and infer whatever the conventions leave open."""
    files, source, options = located.files, located.files.source, located.options
    structure, located = without_ignored_relations(infer_structure(located, conventions), located)
    nodes = _with_splits(structure, located, conventions)
    nodes = _with_features(nodes, located)
    nodes = _with_label_sets(nodes, options)
    if not structure.relations and options.id_col is None:
        refuse_repeated_entities(nodes)
    own_relations = set(structure.relations)
    structure = with_column_relations(structs.replace(structure, nodes=nodes), located)
    has_optional_columns = own_relations and options.relation is None
    optional_columns = [name for name in structure.relations if name not in own_relations]
    structure, time_columns = with_times(structure, located)
    located, shared = with_node_tables(structure, located), {}
    if source.takes_attributes:
        structure, shared = (
            with_edge_attributes(structure, options),
            shared_tables(structure, located),
        )
        located = located.without_node_tables_as_unused()
    nodes, relations = structure.nodes, structure.relations
    _refuse_weighted_memberships(structure)

    notes = located.caveats + structure.notes + nodes.notes + _skipped_id_notes(options)
    if files.splits_error:
        notes += (with_cause("The splits could not be fetched.", files.splits_error),)
    inputs = located.inputs | {nodes.spec.input: nodes.table.input}
    inputs |= {edges.spec.input: edges.table.input for edges in relations.values()}
    return Card(
        inputs=inputs,
        nodes=nodes.spec,
        edges={name: edges.spec for name, edges in relations.items()},
        relation_aliases=structure.relation_aliases,
        features=nodes.features,
        splits=nodes.splits,
        referring_tables=referring_tables(located, nodes),
        shared_tables=shared,
        options=options,
        unmet_options=unmet_options(checked_options(source), structure, located.inputs, options),
        origin=replace(
            _describe_origin(located, structure, notes),
            optional_columns=tuple(optional_columns) if has_optional_columns else (),
            time_columns=time_columns,
            unused_columns=unused_columns(structure, located),
        ),
    )


def _with_splits(structure: Structure, located: Located, conventions: Conventions) -> Nodes:
    """Take the splits from their own input, or else the node table, or else the edge file."""
    files, options = located.files, located.options
    source, nodes, edges = files.source, structure.nodes, structure.edge_input
    given = located.inputs.get("splits")
    if given and nodes.splits:
        note = f"The splits are those in {given.name}, not those in {nodes.table.name}."
        nodes = structs.replace(nodes, notes=(*nodes.notes, note))
    # Splits that were only found in the source's folder are read only for a job that uses them.
    if given and not (source.wants_splits or source.card or "splits" in source.inputs):
        return structs.replace(nodes, splits=())
    if files.time_steps and source.card and source.card.first_test_step:
        from graphaudit.infer.splits import split_by_time_step

        table = nodes.load(options)
        split = split_by_time_step(files.time_steps, source.card.first_test_step, table, options)
        return structs.replace(nodes, splits=(split,))
    is_apart = (
        edges is not None and nodes.spec.input == "labels" and not edges.table.input.is_table_file
    )
    if given is None and (nodes.splits or not is_apart):
        return nodes
    from graphaudit.infer.side_tables import LabelTable
    from graphaudit.infer.splits import infer_splits, splits_in_edge_file

    labels = LabelTable(nodes.load(options), nodes.column_names, options)
    if given is None:
        assert edges is not None
        splits, notes = splits_in_edge_file(edges.table, labels)
        return structs.replace(nodes, splits=splits, notes=nodes.notes + notes)
    with attributed_to(given.name):
        splits = infer_splits(given.source, labels, rows_are_nodes=conventions.masks_by_id)
    return structs.replace(nodes, splits=splits)


def _with_features(nodes: Nodes, located: Located) -> Nodes:
    """Take the features from `--feature-cols`, or else their own input, or else the node table."""
    source, options = located.files.source, located.options
    features, notes, given = nodes.features, nodes.notes, located.inputs.get("features")
    if columns.says_none(nodes.table.columns, options.feature_cols):
        if features or given:
            notes += ("The dataset's features are not used (--feature-cols none).",)
        return structs.replace(nodes, features=None, notes=notes)
    if options.feature_cols or given:
        from graphaudit.infer.features import choose_features

        features, choice_notes = choose_features(given.source if given else None, nodes, options)
        notes += choice_notes
    unfetched = [
        file.source for file in located.inputs.values() if isinstance(file.source, UnfetchedFile)
    ]
    if unfetched and features and source.has_card_features:
        features = UnfetchedFeatures(unfetched[0].error)
    elif isinstance(features, UninspectedFeatures):
        if source.card and source.card.first_test_step and source.has_card_features:
            features = structs.replace(features, has_time_step=True)
        if source.wants_features:
            from graphaudit.infer.features import inspect_features

            features = inspect_features(features, nodes.load(options))
    nodes = structs.replace(nodes, features=features, notes=notes)
    if source.takes_default_features:
        from graphaudit.infer.default_features import with_default_features

        return with_default_features(nodes, options)
    return nodes


def _with_label_sets(nodes: Nodes, options: ReadOptions) -> Nodes:
    """Make the target multi-label if that is asked for, or if a row of indicators has two ones."""
    if options.label_type not in (None, "multi") or nodes.table.table.is_on_spark:
        return nodes
    is_asked = options.label_type == "multi"
    if is_asked and (nodes.spec.target_columns or options.bins):
        raise UsageError(
            "--label-type multi needs a node table, and takes no --bins.",
            "give the labels with --labels",
        )
    table, matrix = nodes.load(options), None
    if table.table.delimiter is None or table.table.derived:  # a cell of text is never a row
        values = nodes.table.view(table.table)[table.label].values
        first = next((value for value in values if value is not None), None)
        if isinstance(first, list) and len(first) > 1:
            matrix = indicator_matrix(nodes.table.input, table)
    if matrix is None:
        return nodes.with_spec(is_multilabel=is_asked)
    is_multilabel = is_asked or bool(((matrix == 1).sum(axis=1, dtype=np.int16) > 1).any())
    return nodes.with_spec(is_multilabel=is_multilabel, is_indicator_matrix=is_multilabel)


def _refuse_weighted_memberships(structure: Structure) -> None:
    for name, edges in structure.relations.items():
        if edges.spec.weight is not None and edges.spec.source_type != edges.spec.target_type:
            raise UsageError(
                f"The relation {quoted(name)} leads to another type, so it takes no weights.",
                "leave out the weight column; each membership counts once",
            )


def _skipped_id_notes(options: ReadOptions) -> tuple[str, ...]:
    public = "Rows with one id are left out (--skip-id)."
    return tuple(
        Private(f"Rows with the id '{node}' are left out.", public) for node in options.skip_id
    )


def _describe_origin(located: Located, structure: Structure, notes: tuple[str, ...]) -> Origin:
    """Return what inference found, and what the YAML card adds, as reports will show it."""
    source, options = located.files.source, located.options
    origin = Origin(
        name=source.name,
        name_has_relation=source.name_has_relation,
        path=source.path,
        directed=structure.directed if options.directed is None else options.directed,
        files=located.file_names,
        passed_over=located.unused_files,
        covered_tables=located.covered_tables,
        columns=structure.column_names | structure.nodes.column_names,
        options=structure.inferred_options | _header_option(structure) | options.given(),
        relations={
            name: keys
            for name, keys in located.relation_keys.items()
            if name in structure.relations
        },
        node_tables=located.node_table_keys,
        named_relation=_table_of_plain_graph(structure),
        column_relations=structure.column_relations,
        label_copies=structure.label_copies,
        unexamined_columns=structure.nodes.unexamined_columns,
        column_use=describe_column_use(structure.nodes, located)
        if source.takes_default_features
        else None,
        notes=notes,
        no_card=_why_no_card_file(located),
    )
    if (card_file := source.card) is None:
        return origin
    return replace(
        origin,
        benchmark=card_file.benchmark,
        has_user_inputs=bool(source.inputs),
        description=card_file.description,
        licence="" if card_file.licence in ("unknown", "not stated") else card_file.licence,
        citation=card_file.citation,
        cite=registry.citation_keys(card_file),
        published=card_file.published if source.is_as_carded else {},
        published_fill=source.published_fill,
    )


def _table_of_plain_graph(structure: Structure) -> str | None:
    """Return the name of the database table that holds the only relation, if it says anything."""
    if list(structure.relations) != [EDGES]:
        return None
    name = structure.relations[EDGES].table.table.name_in_database
    return name if name and name.casefold() != EDGES else None


def _header_option(structure: Structure) -> dict[str, str]:
    """State pandas' header 0,1 above the labels, whose names could also be read as positions."""
    labels = structure.nodes.spec.format
    if not isinstance(labels, DelimitedText) or labels.first_line != "numbers":
        return {}
    formats = [edges.spec.format for edges in structure.relations.values()]
    starts_with_data = (isinstance(f, DelimitedText) and f.first_line == "data" for f in formats)
    return {"header": "labels" if any(starts_with_data) else "both"}


def _why_no_card_file(located: Located) -> str | None:
    """Return the reason that the Card cannot be written as YAML, or None if it can."""
    source = located.files.source
    tables = [located.inputs[role].source for role in ("edges", "labels") if role in located.inputs]
    may_have_invented_glob = located.unused_files or ARCHIVE_IN_PATH.search(source.path or "")
    if may_have_invented_glob and not all(map(is_exact_glob, tables)):
        return "no glob names just the parts of its tables"
    if source.card:
        return "it has one"
    inputs_from_files = len(located.file_names) + (located.relations is not None)
    has_objects = any(file.is_object for used in located.all_inputs for file in used.files)
    if inputs_from_files < len(source.inputs) or source.stdin_roles or has_objects:
        return "it does not come from files alone"
    return None
