"""Which columns of a node table are its id, its labels, its splits and its features."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from msgspec import Struct, structs

from graphaudit.build.load import load_nodes
from graphaudit.errors import InputError, listed, quoted
from graphaudit.infer import columns
from graphaudit.infer.ignored_columns import ignored_columns
from graphaudit.infer.label_candidates import suggesting_labels
from graphaudit.infer.node_types import is_named_as_key
from graphaudit.infer.profiles import ColumnProfile, InputTable, TableProfile
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model import missing_values, names
from graphaudit.model.card import GraphTable, NodeSpec
from graphaudit.model.dataset import NodeTable
from graphaudit.model.side_tables import (
    FeatureSource,
    SplitColumns,
    SplitSource,
    node_feature_columns,
)
from graphaudit.options import ReadOptions
from graphaudit.readers.feature_matrices import ListColumn

Extent = Literal["sample", "leading", "all"]  # how much of a column of ids is read

ROW_ORDER = "none"  # `--id-col none` says that row i is node i

_MIN_INDICATOR_COLUMNS = 3  # two flags beside an id are more often two unrelated attributes
_ROW_ESTIMATE_MARGIN = 1.1  # a text table's number of rows is estimated from its first block


class Nodes(Struct, frozen=True, eq=False):
    """A node table whose columns have their roles, and what a report says about the choice."""

    spec: NodeSpec
    table: InputTable
    column_names: dict[str, str] = {}  # by role
    notes: tuple[str, ...] = ()
    has_chosen_columns: bool = False  # False if the format fixes the id and label columns
    features: FeatureSource | None = None
    splits: tuple[SplitSource, ...] = ()
    unexamined_columns: dict[str, str] = {}  # as in `Origin`

    @property
    def has_open_columns(self) -> bool:
        """Whether the table may have any further columns or attributes of the user's."""
        return self.has_chosen_columns or isinstance(self.spec.format, GraphTable)

    def with_spec(self, **changes: Any) -> "Nodes":
        return structs.replace(self, spec=structs.replace(self.spec, **changes))

    def load(self, options: ReadOptions) -> NodeTable:
        """Return the node table as `build.load` will, without its features and splits."""
        return load_nodes(self.table.input, self.spec, options)

    def split_columns(self, options: ReadOptions) -> dict[str, int]:
        """Return the columns that hold a split, by role. The label or its copy is never one."""
        table = self.table
        ignored = ignored_columns(table.table, options, is_node_table=True)
        roles = table.split_columns
        if not {self.spec.label, *ignored}.isdisjoint(roles.values()):
            return {}
        is_doubtful = columns.is_doubtful_mask(table.columns, roles)
        return {} if is_doubtful and self._is_label_copy(roles["train"]) else roles

    def _is_label_copy(self, column: int) -> bool:
        """Return whether a column of booleans only renames the two classes."""
        pairs = set[tuple[str, str]]()
        for values, labels in self._batches([column, self.spec.label]):
            texts = zip(map(str, values), map(str, labels), strict=True)
            pairs.update(pair for pair in texts if pair[1].casefold() not in missing_values.WORDS)
            if len(pairs) > 2:
                return False
        return len(pairs) == 2 and all(len(set(side)) == 2 for side in zip(*pairs, strict=True))

    def _batches(self, wanted: list[int]) -> Iterator[list[list[Any]]]:
        table = self.table.table
        if table.is_on_spark:
            yield list(map(table.sample, wanted))
        else:
            for part in table.parts(wanted):
                yield [arrays.plain(column).tolist() for column in part().columns]

    def columns_with_features(self) -> tuple[int, ...]:
        """Return the columns that are features, or the one that holds each row's vector."""
        if isinstance(self.features, ListColumn):
            return (self.features.column,)
        chosen = node_feature_columns(self.features)
        return chosen.columns if chosen else ()


class NodeIds(Struct, frozen=True, eq=False):
    """A node table and the columns that may hold its ids. None stands for the row order."""

    table: TableProfile
    candidates: list[int | None]
    # Whether the first candidate is clearly the likeliest. It is then used unless its values match
    # the edges' endpoints much worse than another candidate's do.
    has_favourite: bool = True

    @property
    def likeliest(self) -> int | None:
        return self.candidates[0]

    def id_set(self, column: int | None, extent: Extent) -> Array:
        """Return the set of ids in a candidate column.

        `extent` is "sample" for about the first `profiles.KEY_SAMPLE_ROWS` rows, "leading" for
        about the first `profiles.NODE_SAMPLE_ROWS`, or "all".
        """
        if column is None:  # the rows may count from 0 or from 1
            return np.arange(int(_ROW_ESTIMATE_MARGIN * self.table.table.rows) + 2)
        if extent == "all":
            return self.table[column].all_ids()
        return (
            self.table[column].sampled_ids if extent == "sample" else self.table[column].leading_ids
        )

    def option_value(self, column: int | None) -> str:
        """Return the value of `--id-col` that chooses one of the candidates."""
        return ROW_ORDER if column is None else self.table.option_value(column)


class _NamedRoles(Struct, frozen=True):
    """The roles that options and column names settle before the id is known."""

    free: list[int]  # the columns that have no role yet
    label: int | None
    indicators: list[int]  # the columns of zeros and ones that are one label each
    feature_lists: int | None


def _named_roles(table: TableProfile, options: ReadOptions) -> _NamedRoles:
    indicators = _indicator_columns(table, options)
    label = indicators[0] if indicators else table.given(options.label_col, "--label-col")
    splits = {} if label in table.split_columns.values() else table.split_columns
    features = next(
        (column for column in table.matching(names.FEATURES) if _has_lists(table[column])), None
    )
    time = table.given(options.node_time_column, "--node-time-col")
    taken = [label, features, time, *indicators, *splits.values()]
    # A separator at the end of each line makes a last column without a name or values.
    last = table[len(table.columns) - 1]
    if last.position and not last.header and last.distinct_texts <= {""}:
        taken.append(last.position)
    free = [column for column in range(len(table.columns)) if column not in taken]
    return _NamedRoles(free, label, indicators, features)


def _has_lists(column: ColumnProfile) -> bool:
    return any(isinstance(value, list) for value in column.values)


def possible_ids(labels: TableProfile | Nodes, options: ReadOptions) -> NodeIds:
    """Return the columns that may hold the node ids, the likeliest first.

    `--id-col` or a format with fixed columns leaves one candidate. Otherwise the first choice is
    the first unassigned column of a table without a header, or else a column with a standard id
    name. Columns of mostly distinct values follow. If there is no candidate, row i is node i.
    """
    if isinstance(labels, Nodes):
        return NodeIds(labels.table, [labels.spec.id])
    table = labels
    if options.id_col == ROW_ORDER and ROW_ORDER not in table.columns:
        return NodeIds(table, [None])
    if (given := table.given(options.id_col, "--id-col")) is not None:
        return NodeIds(table, [given])
    roles = _named_roles(table, options)
    free, needs_label = roles.free, roles.label is None
    if len(free) <= (1 if needs_label else 0):
        return NodeIds(table, [None])

    named = [column for column in table.matching(set(names.IDS) - {"name"}) if column in free]
    named_labels = table.matching(names.LABELS) if needs_label else []
    others = [
        column for column in free if column not in named_labels and column in table.candidates
    ]
    distinct = [column for column in others if table[column].is_distinct(0.5)]
    not_indexes = [column for column in others if not names.is_index(table.columns[column])]
    if needs_label and not named_labels:  # the last column is then more likely the label
        not_indexes = not_indexes[:-1]
    if not table.has_header:
        likely = free[:1]
    elif named:
        likely = named
    else:
        likely = [column for column in not_indexes if column in distinct] or distinct[:1]
        if not likely and len(free) <= 2:
            likely = not_indexes
        # In teams.csv, team_id comes before a row counter, which other tables may have too.
        likely.sort(key=lambda column: not is_named_as_key(table.columns[column], table.table))
    has_index = any(
        names.is_index(table.columns[column]) for column in distinct if column not in likely
    )
    has_favourite = len(likely) == 1 and bool(named or not table.has_header or not has_index)
    return NodeIds(table, [*dict.fromkeys([*likely, *distinct])] or [None], has_favourite)


def label_column(table: TableProfile, id_column: int | None, options: ReadOptions) -> int:
    """Return the label column, once the id column is known."""
    roles = _named_roles(table, options)
    label = roles.label
    if label is None:
        taken = {id_column, *ignored_columns(table.table, options, is_node_table=True)}
        free = [table[column] for column in roles.free if column not in taken]
        free = [column for column in free if column.name or not table.has_header]
        free = [column for column in free if not names.is_index(column.name)] or free
        free = [column for column in free if names.key(column.name) not in ("id", "nodeid")]
        is_alone = len(free) == 1
        free = [column for column in free if not _holds_captions(table, column, is_alone=is_alone)]
        free = [column for column in free if not _holds_node_names(column)] or free
        candidates = [column.position for column in free]
        with suggesting_labels(table, candidates):
            label = columns.choose_label(table.name, table.columns, candidates, None)
    if label == id_column:
        raise InputError(
            f"Column {quoted(table.columns[label])} of {table.name} cannot be both id and label.",
            "give --id-col and --label-col different columns",
        )
    return label


def _holds_node_names(column: ColumnProfile) -> bool:
    return names.key(column.name) == "name" and column.is_distinct()


def _holds_captions(table: TableProfile, column: ColumnProfile, *, is_alone: bool) -> bool:
    """Return whether a column named "label" holds text for drawing, and not classes."""
    is_gephi = column.name == "Label" and "Id" in table.columns
    if names.key(column.name) != "label" or (is_alone and not is_gephi):
        return False
    are_captions = columns.are_display_names(column.values)
    if is_gephi:
        filled = [value for value in column.values if value not in ("", None)]
        return are_captions or (not is_alone and columns.mostly_distinct(filled, 0.5))
    return are_captions and not all(map(names.is_number, column.texts))


def _indicator_columns(table: TableProfile, options: ReadOptions) -> list[int]:
    """Return the columns of zeros and ones that are one label each. Most tables have none."""
    is_asked, wanted = options.label_type == "multi", options.label_col
    if wanted is not None:
        words = wanted.split(",") if is_asked and wanted not in table.columns else []
        given = [columns.named(table.name, table.columns, w.strip(), "--label-col") for w in words]
        return given if len(given) > 1 else []
    if len(table.columns) < 2 or (options.label_type and not is_asked):
        return []
    taken = {*table.split_columns.values(), *table.matching(map(names.key, options.feature_cols))}
    taken |= ignored_columns(table.table, options, is_node_table=True)
    free = [column for column in table if column.position not in taken]
    if table.matching(names.LABELS):
        return []
    if not (is_asked or any(column.is_indicator for column in free[-2:])):
        return []
    indicators = [column.position for column in free if column.is_indicator]
    others = [column for column in free if not column.is_indicator]
    is_bare_matrix = not (others or table.has_header)
    if len(indicators) < (2 if is_asked or is_bare_matrix else _MIN_INDICATOR_COLUMNS):
        return []
    has_only_ids = sum(not names.is_index(column.name) for column in others) <= 1
    has_rows = len(table[len(table.columns) - 1].values) > 2
    return indicators if is_asked or (has_only_ids and has_rows) else []


def nodes_in_table(
    table: InputTable, id_column: int | None, role: str, options: ReadOptions
) -> Nodes:
    """Find the label, feature and split columns, once the id column is chosen.

    `role` is the key of the table's file in `Card.inputs`, such as "labels".
    """
    roles, label = _named_roles(table, options), label_column(table, id_column, options)
    indicators = roles.indicators
    class_names = tuple(table.columns[column] for column in indicators) if table.has_header else ()
    may_have_header = len(table.columns) == 1 and not table.has_header and options.header is None
    spec = NodeSpec(
        input=role,
        format=table.format,
        id=id_column,
        label=label,
        indicator_columns=tuple(indicators),
        class_names=class_names,
        label_in_doubt=options.label_col is None,
        header_in_doubt=may_have_header and table[0].values[:1] == ["0"],
    )
    column_names = {
        "id": "(row order)" if id_column is None else table.table.column_name(id_column)
    }
    column_names["label"] = table.table.column_name(label)
    if indicators:
        column_names["label"] = f"{'' if table.has_header else 'column '}{len(indicators)} columns"
    notes = table.table.notes + _note_on_frame_positions(table, options)
    if class_names and options.label_col is None and options.label_type is None:
        notes += (f"The labels are the columns {listed(class_names, 5)}. --label-col takes one.",)
    nodes = Nodes(spec, table, column_names, notes, has_chosen_columns=True)
    ignored = ignored_columns(table.table, options, is_node_table=True)
    if roles.feature_lists is not None and roles.feature_lists not in ignored:
        rows = nodes.load(options).table
        nodes = structs.replace(nodes, features=ListColumn(table.name, rows, roles.feature_lists))
    return with_split_columns(nodes, options)


def with_split_columns(nodes: Nodes, options: ReadOptions) -> Nodes:
    """Take the node table's own split columns as its splits."""
    if not (roles := nodes.split_columns(options)):
        return nodes
    table = nodes.load(options).table
    id_column = nodes.spec.id if table.is_on_spark else None  # Spark's rows have no order
    return structs.replace(
        nodes, splits=(SplitColumns(table=table, id=id_column, splits=(roles,)),)
    )


def _note_on_frame_positions(table: TableProfile, options: ReadOptions) -> tuple[str, ...]:
    """Say which columns positions refer to, since a pandas index counts as the first column."""
    if not table.table.starts_with_index:
        return ()
    features = map(str.strip, ",".join(options.feature_cols).split(","))
    given = {options.id_col, options.label_col, *features}
    meanings = [
        f"{position} is {quoted(name)}"
        for position, name in enumerate(table.columns, 1)
        if str(position) in given and str(position) not in table.columns
    ]
    if not meanings:
        return ()
    return (f"Positions in {table.name} count its index first, so {', '.join(meanings)}.",)
