"""Inferring which columns or arrays are the features, and which columns hold categories.

This has two steps. `choose_features` reads at most a sample, and runs for every command.
`inspect_features` reads the values, and runs only when the features are used.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

from msgspec import structs

from graphaudit.budget import OverLimit
from graphaudit.build import transforms
from graphaudit.errors import GraphAuditError, InputError, UsageError, listed, quoted
from graphaudit.infer import columns, named_arrays
from graphaudit.infer.headers import open_side_table
from graphaudit.infer.ignored_columns import ignored_columns
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import ColumnProfile, TableProfile
from graphaudit.infer.side_tables import LabelTable, find_id_column
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Arrow, Column
from graphaudit.model import missing_values, names
from graphaudit.model.dataset import NodeTable
from graphaudit.model.ids import canonical_label, canonical_texts
from graphaudit.model.side_tables import (
    FeatureColumns,
    FeatureRows,
    ReadableFeatures,
    UninspectedFeatures,
    UnreadableFeatures,
)
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import NamedArrays
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import array_files, objects
from graphaudit.readers.formats.detection import load_content
from graphaudit.readers.inputs import input_name
from graphaudit.readers.layouts import feature_files

_REST = "rest"  # --feature-cols rest chooses every column that has no other role
# These thresholds are judgements.
_NEARLY_ALL = 0.9


def choose_features(
    given: Any, nodes: Nodes, options: ReadOptions
) -> tuple[UninspectedFeatures | None, tuple[str, ...]]:
    """Choose between --feature-cols and the `given` input, and return notes on the choice."""
    content, notes = given, tuple[str, ...]()
    if options.feature_cols:
        content, notes = _choose_node_columns(nodes, options)
        if not content.columns:  # --ignore-cols names them all
            return None, notes
        if given is not None:
            unused = input_name(given, "features")
            notes += (f"The features are columns of {nodes.table.name}, not those in {unused}.",)
    features = UninspectedFeatures(
        content=content, options=options, label_columns=nodes.column_names
    )
    return features, notes


def inspect_features(features: UninspectedFeatures, nodes: NodeTable) -> ReadableFeatures:
    """Find the id column, the feature columns and their kinds, or record why that fails."""
    labels = LabelTable(nodes, features.label_columns, features.options)
    try:
        content = features.content
        chosen = content if isinstance(content, FeatureColumns) else _inspect_input(content, labels)
        if isinstance(chosen, FeatureRows):
            return chosen
        if features.has_time_step:
            chosen = structs.replace(chosen, columns=chosen.columns[1:])
        categories, texts = declared_columns(chosen.table, features.options)
        return structs.replace(chosen, declared_categories=categories, declared_texts=texts)
    except OverLimit:
        raise
    except GraphAuditError as error:
        return UnreadableFeatures(error)


def declared_columns(table: Table, options: ReadOptions) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the columns that --category-cols names, and those that --text-cols names."""

    def named_by(option: str, values: Sequence[str]) -> tuple[int, ...]:
        wanted = columns.split_at_commas(values, table.columns)
        return tuple(columns.named(table.name, table.columns, name, option) for name in wanted)

    categories = named_by("--category-cols", options.category_cols)
    texts = named_by("--text-cols", options.text_cols)
    if both := [table.column_name(column) for column in texts if column in categories]:
        raise UsageError(
            f"Both --category-cols and --text-cols name {listed(both)}.", "leave it out of one"
        )
    return categories, texts


def _choose_node_columns(
    described: Nodes, options: ReadOptions
) -> tuple[FeatureColumns, tuple[str, ...]]:
    """Return the columns that --feature-cols chooses, and notes on any that "rest" leaves out."""
    nodes = described.load(options)
    table, label_columns = nodes.table, (nodes.label, *nodes.indicator_columns)
    if nodes.target_columns:
        raise UsageError(
            f"--feature-cols needs a node table, and the labels stand on the rows of {table.name}.",
            "give the features as a table with --features FILE",
        )
    chosen: list[int] = []
    identifiers: list[int] = []
    declared = set(chain(*declared_columns(table, options)))
    for name in columns.split_at_commas(options.feature_cols, table.columns):
        if name == _REST and _REST not in table.columns:
            profile = TableProfile(table)
            rest = unassigned_node_columns(described, options)
            identifiers = [
                column.position
                for column in profile.one_at_a_time(rest)
                if _are_identifiers(column.values) and column.position not in declared
            ]
            chosen += [column for column in rest if column not in identifiers]
            continue
        column = columns.named(table.name, table.columns, name, "--feature-cols")
        if column in label_columns:
            raise _label_as_feature(table, column, "leave it out of --feature-cols")
        chosen.append(column)
    ignored = ignored_columns(described.table.table, options, is_node_table=True)
    if not (chosen or ignored):
        raise UsageError(
            f"{table.name} has no column left for features; it has {listed(table.columns, 20)}.",
            "leave out --feature-cols",
        )
    notes = tuple(
        f"Column {quoted(table.column_name(column))} is not a feature: "
        "its texts hardly ever repeat."
        for column in identifiers
        if column not in chosen
    )
    distinct = tuple(column for column in dict.fromkeys(chosen) if column not in ignored)
    return FeatureColumns(table=table, id=nodes.id, columns=distinct, in_node_table=True), notes


def unassigned_node_columns(nodes: Nodes, options: ReadOptions) -> list[int]:
    """Return the node table's stored columns that have no role, and that are not ignored."""
    table, spec = nodes.table, nodes.spec
    taken = {spec.id, spec.label, *spec.indicator_columns, *nodes.split_columns(options).values()}
    stored_count = len(table.columns) - table.table.derived
    if spec.id is not None and spec.id >= stored_count and table.format.composite_keys:
        taken.update(table.format.composite_keys[spec.id - stored_count])
    taken.update(range(stored_count, len(table.columns)))
    return _other_columns(table, taken, options, table[spec.label])


def _other_columns(
    table: TableProfile,
    taken: Collection[int | None],
    options: ReadOptions,
    label: ColumnProfile | None = None,
) -> list[int]:
    """Return the columns that are not `taken`, not ignored and not a row index."""
    excluded = {*taken, *ignored_columns(table.table, options, is_node_table=True)}
    return [
        column
        for column, name in enumerate(table.columns)
        if column not in excluded
        and not (names.is_index(name) and _is_row_index(table[column], label))
    ]


def _is_row_index(column: ColumnProfile, label: ColumnProfile | None) -> bool:
    """Return whether a column with an index's name, or none, numbers the rows or is blank."""
    is_label_copy = label is not None and column.texts == label.texts
    return not column.filled_texts or (column.is_distinct() and not is_label_copy)


def _are_identifiers(sample: Sequence[Any]) -> bool:
    """Return whether these are words that hardly ever repeat, such as names or e-mail addresses."""
    from graphaudit.build import raw_columns

    texts = [value for value in sample if isinstance(value, str)]
    return bool(texts) and raw_columns.profile("", arrays.text_array(texts)).is_identifier


def _inspect_input(given: Any, labels: LabelTable) -> FeatureColumns | FeatureRows:
    """Inspect features that come as a file, a folder or an object of their own."""
    name = input_name(given, "features")
    is_npy = isinstance(given, File) and given.suffix == ".npy"
    if isinstance(given, File) and feature_files.NODE_ATTRIBUTES.search(given.filename):
        return _inspect_node_attributes(open_side_table(given, labels.options), labels)
    content = _load_matrix(given) if is_npy else load_content(given)
    with reading(name, "features"):
        if isinstance(content, File | Folder):
            return _inspect_table(open_side_table(content, labels.options), labels)
        content = _as_table_or_arrays(name, content, labels)
        if isinstance(content, Table):
            return _inspect_table(TableProfile(content), labels)
        ids = extras = None
        if isinstance(content, NamedArrays):
            if (stored := named_arrays.find_features(content, name, alone=True)) is None:
                raise _no_features(name)
            used = [*named_arrays.feature_keys(content), content.find(names.SIDE_IDS)]
            extras = named_arrays.find_extras(content, used)
            ids, content = named_arrays.find_ids(content), stored.read()
    if ids is None:
        labels.require_row_order(name)
    elif content.shape[:1] == (len(ids),):  # otherwise the join refuses the matrix
        ids, rows = labels.respell_ids(ids)
        if len(rows) < content.shape[0]:
            content = content[rows] if arrays.is_numpy(content) else content.tocsr()[rows]
    return FeatureRows(name, ids, content, extras=extras)


def _load_matrix(file: File) -> Any:
    return feature_files.with_node_ids(file) or array_files.map_array(file)


def _inspect_node_attributes(profile: TableProfile, labels: LabelTable) -> FeatureColumns:
    """Take every column as a feature, and line i as node i, unless a header says otherwise."""
    table, width = profile.table, len(profile.columns)
    if profile.has_header:
        return _inspect_table(profile, labels)
    if labels.nodes.id is None or labels.nodes.is_numbered:
        return FeatureColumns(table=table, id=None, columns=tuple(range(width)))
    numbered = labels.respell_table(transforms.append_row_ids(table, 0, 1), width)
    return FeatureColumns(table=numbered, id=width, columns=tuple(range(width)))


def _as_table_or_arrays(name: str, content: Any, labels: LabelTable) -> Any:
    """Convert an object to a Table, NamedArrays, or a matrix."""
    if isinstance(content, NamedArrays | Table):
        return content
    if isinstance(content, Mapping) and content:
        return _convert_mapping(name, content, labels)
    if isinstance(content, list) and content and all(isinstance(row, dict) for row in content):
        return _table_of(name, _columns_of_records(content))
    if (table := objects.indexed_table(name, content)) is not None:
        return table
    if isinstance(content, list) and any(map(_has_none, content)):
        return _table_of(name, {"features": content})
    return objects.as_array(content)


def _has_none(row: Any) -> bool:
    return row is None or (isinstance(row, list) and None in row)


def _convert_mapping(
    name: str, mapping: Mapping[Any, Any], labels: LabelTable
) -> Table | NamedArrays:
    """Convert a dict whose keys are node ids, column names or the names of arrays."""
    keys, values = list(mapping), list(mapping.values())
    known_keys = labels.count_known(arrays.to_column(keys))
    if all(isinstance(value, Mapping) for value in values):
        inner = _columns_of_records(values)
        known_inner_keys = labels.count_known(arrays.to_column(list(inner)))
        if known_keys == known_inner_keys:
            raise InputError(
                f"It is not evident which keys of {name} are the node ids.",
                "give a list of records, each with an id",
            )
        if known_keys > known_inner_keys:
            return _table_of(name, inner | {"id": keys})
        by_column = {key: [cells.get(row) for row in inner] for key, cells in mapping.items()}
        return _table_of(name, {"index": list(inner)} | by_column)
    if 2 * known_keys > min(len(keys), labels.row_count):
        rows = [value.tolist() if hasattr(value, "tolist") else value for value in values]
        return _table_of(name, {"id": keys, "features": rows})
    are_lists = all(isinstance(value, list) for value in values)
    if are_lists and len(set(map(len, values))) == 1 and not str(keys[0]).isdecimal():
        return _table_of(name, mapping)
    return objects.as_bundle(name, mapping) or NamedArrays(name, {})


def _columns_of_records(records: Sequence[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}


def _table_of(name: str, cells: Mapping[Any, Sequence[Any]]) -> Table:
    """Return a table of columns of Python values, which may be lists."""
    import pyarrow as pa

    from graphaudit.readers.formats.columnar import arrow_table

    def to_arrow(values: Sequence[Any]) -> Arrow:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError):
            return arrays.to_arrow(arrays.to_column(values))

    converted = list(map(to_arrow, cells.values()))
    return arrow_table(name, pa.table(converted, names=list(map(str, cells))))


def _inspect_table(profile: TableProfile, labels: LabelTable) -> FeatureColumns:
    """Find the id column of a table of features, and take its other columns as the features."""
    table = profile.table
    candidates = list(range(len(table.columns)))
    named = [column for column in candidates if not names.is_index(table.columns[column])]
    if len(named) == 1 and not profile.matching(names.SIDE_IDS):
        candidates.remove(named[0])  # it is the only feature
    likely = [
        column for column in named[:1] if column in candidates and _looks_like_ids(profile, column)
    ]
    id_column = find_id_column(profile, candidates, likely, labels)
    chosen = _other_columns(profile, [id_column, *profile.split_columns.values()], labels.options)
    if not chosen or not profile[chosen[0]].values:
        raise _no_features(table.name)
    if id_column is None:
        table.require_row_order()
        labels.require_row_order(table.name)
    table = labels.respell_table(table, id_column)
    label_name = labels.column_names.get("label", "").casefold()
    for column in chosen:
        if table.columns[column].casefold() == label_name and _holds_labels(
            table, column, id_column, labels
        ):
            hint = "leave the column out, or rename it if it holds something else"
            raise _label_as_feature(table, column, hint)
    return FeatureColumns(table=table, id=id_column, columns=tuple(chosen))


def _looks_like_ids(table: TableProfile, column: int) -> bool:
    """Return whether a column never repeats, and holds words or, without a header, integers."""
    values = table[column].values
    if not all(isinstance(value, str) and value for value in values):
        return False
    are_words = not any(map(names.is_numeric, values))
    are_integers = not table.has_header and all(value.isdecimal() for value in values)
    return (are_words or are_integers) and len(set(values)) == len(values)


def _holds_labels(table: Table, column: int, id_column: int | None, labels: LabelTable) -> bool:
    """Return whether a column nearly always equals the label, or only renames the classes."""
    values = _normalised(table.read(column))
    row_labels = _normalised(labels.nodes.table.read(labels.nodes.label))
    if id_column is not None:
        label_ids, ids = canonical_texts(labels.row_ids()), canonical_texts(table.read(id_column))
        label_of = dict(zip(label_ids.tolist(), row_labels, strict=False))
        row_labels = [label_of.get(node, "") for node in ids.tolist()]
    pairs = [
        pair
        for pair in zip(values, row_labels, strict=False)
        if missing_values.IN_NUMERIC_LABELS.isdisjoint(pair)
    ]
    if sum(value == label for value, label in pairs) > _NEARLY_ALL * len(pairs):
        return True
    distinct = set(pairs)
    is_one_to_one = all(len(set(side)) == len(distinct) for side in zip(*distinct, strict=True))
    return is_one_to_one and 1 < len(distinct) <= len(pairs) / 2


def _normalised(values: Column) -> list[str]:
    return [canonical_label(value) for value in values.tolist()]


def _no_features(name: str) -> InputError:
    return InputError(
        f"{name} holds no features.",
        "give a table, JSON by node id, a .npy matrix or a sparse .npz",
    )


def _label_as_feature(table: Table, column: int, hint: str) -> InputError:
    return InputError(
        f"{table.name} has the label column {quoted(table.column_name(column))}, "
        "which is no feature.",
        hint,
    )
