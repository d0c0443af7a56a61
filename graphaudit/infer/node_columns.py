"""Which columns of a node table are its id, label, splits and features."""

from msgspec import Struct

from graphaudit.errors import InputError, quoted
from graphaudit.infer import evidence
from graphaudit.infer.columns import (
    choose_label,
    given,
    is_display_name,
    matching,
    mostly_distinct,
    table_splits,
)
from graphaudit.infer.label_matrices import label_columns
from graphaudit.model import names
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions

ROW_ORDER = "none"  # --id-col none: row i is node i


class NodeColumns(Struct, frozen=True):
    label: int
    splits: dict[str, int]  # "split", or "train", "validation" and "test"
    features: int | None


class _Roles(Struct, frozen=True):
    """What options and titles settle before the id is known."""

    free: list[int]  # the columns that have no role yet
    label: int | None
    splits: dict[str, int]
    features: int | None


class IdChoices(Struct, frozen=True):
    columns: list[int | None]  # None: the labels go by row
    usual: bool  # names or custom single out the first, so it stands unless it does not fit


def _settled_roles(table: Table, options: ReadOptions) -> _Roles:
    columns = table.columns
    matrix = label_columns(table, options)
    label = matrix[0] if matrix else given(table, options.label_col, "--label-col")
    splits = table_splits(table)
    if label in splits.values():
        splits = {}
    features = next((at for at in matching(columns, names.FEATURES) if _has_lists(table, at)), None)
    time = given(table, options.node_time_col, "--node-time-col")
    taken = (label, features, time, *matrix, *splits.values())
    free = [at for at in range(len(columns)) if at not in taken]
    # A separator at the end of each line makes a last column without name or values.
    last = len(columns) - 1
    is_nameless = not columns[last] or not table.has_header
    if last and is_nameless and set(map(str, table.sample(last))) <= {""}:
        free = [at for at in free if at != last]
    return _Roles(free, label, splits, features)


def possible_ids(table: Table, options: ReadOptions) -> IdChoices:
    columns = table.columns
    if options.id_col == ROW_ORDER and ROW_ORDER not in columns:
        return IdChoices([None], usual=True)
    if (node := given(table, options.id_col, "--id-col")) is not None:
        return IdChoices([node], usual=True)
    found = _settled_roles(table, options)
    free, needs_label = found.free, found.label is None
    if len(free) <= (1 if needs_label else 0):
        return IdChoices([None], usual=True)
    named = [at for at in matching(columns, set(names.IDS) - {"name"}) if at in free]
    labels = matching(columns, names.LABELS) if needs_label else []
    others = [at for at in free if at not in labels and at in evidence.candidates(table)]
    distinct = [at for at in others if evidence.is_distinct(table, at, 0.5)]
    titled = [at for at in others if not names.is_index(columns[at])]
    if needs_label and not labels:  # the last column is then more likely the label
        titled = titled[:-1]
    if not table.has_header:
        usual = free[:1]
    elif named:
        usual = named
    else:
        usual = [at for at in titled if at in distinct] or distinct[:1]
        if not usual and len(free) <= 2:
            usual = titled
    has_index = any(names.is_index(columns[at]) for at in distinct if at not in usual)
    is_usual = len(usual) == 1 and bool(named or not table.has_header or not has_index)
    return IdChoices([*dict.fromkeys([*usual, *distinct])] or [None], usual=is_usual)


def node_columns(table: Table, options: ReadOptions, node: int | None) -> NodeColumns:
    found = _settled_roles(table, options)
    columns, free, label = table.columns, found.free, found.label
    if label is None:
        free = [at for at in free if at != node and (columns[at] or not table.has_header)]
        free = [at for at in free if not names.is_index(columns[at])] or free
        free = [at for at in free if names.key(columns[at]) not in ("id", "nodeid")]
        free = [at for at in free if not _is_display_name(table, at, alone=len(free) == 1)]
        named = [at for at in matching(columns, ["name"]) if evidence.is_distinct(table, at)]
        free = [at for at in free if at not in named] or free
        label = choose_label(table.name, columns, free, None)
    if label == node:
        raise InputError(
            f"Column {quoted(columns[label])} of {table.name} cannot be both id and label.",
            "give --id-col and --label-col different columns",
        )
    return NodeColumns(label, found.splits, found.features)


def _has_lists(table: Table, at: int) -> bool:
    return any(isinstance(value, list) for value in table.sample(at))


def _is_display_name(table: Table, at: int, *, alone: bool) -> bool:
    gephi = table.columns[at] == "Label" and "Id" in table.columns
    if names.key(table.columns[at]) != "label" or (alone and not gephi):
        return False
    values = table.sample(at)
    if gephi:
        filled = [value for value in values if value not in ("", None)]
        return is_display_name(values) or (not alone and mostly_distinct(filled, 0.5))
    return is_display_name(values) and not all(names.is_number(str(value)) for value in values)
