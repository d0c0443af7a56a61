"""Which columns of a node table are its id, label, splits and features."""

from msgspec import Struct

from graphaudit.errors import InputError, quoted
from graphaudit.model import names
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.schema.columns import (
    choose_label,
    given,
    is_display_name,
    matching,
    mostly_distinct,
    only,
    table_splits,
)

ROW_ORDER = "none"  # --id-col none: row i is node i


class NodeColumns(Struct, frozen=True):
    id: int | None
    label: int
    splits: dict[str, int]  # "split", or "train", "validation" and "test"
    features: int | None


def node_columns(table: Table, options: ReadOptions) -> NodeColumns:
    columns = table.columns
    label = given(table, options.label_col, "--label-col")
    splits = table_splits(table)
    if label in splits.values():
        splits = {}
    features = next((at for at in matching(columns, names.FEATURES) if _has_lists(table, at)), None)
    free = [at for at in range(len(columns)) if at not in (label, features, *splits.values())]
    # A separator at the end of each line makes a last column without name or values.
    last = len(columns) - 1
    if (
        last
        and (not columns[last] or not table.has_header)
        and set(map(str, table.sample(last))) <= {""}
    ):
        free = [at for at in free if at != last]
    if options.id_col == ROW_ORDER and ROW_ORDER not in columns:
        node = None
    elif (node := given(table, options.id_col, "--id-col")) is None:
        node = _id_column(table, free, label)
    if label is None:
        free = [at for at in free if at != node and (columns[at] or not table.has_header)]
        free = [at for at in free if not names.is_index(columns[at])] or free
        free = [at for at in free if names.key(columns[at]) not in ("id", "nodeid")]
        free = [at for at in free if not _is_display_name(table, at, alone=len(free) == 1)]
        label = choose_label(table.name, columns, free, None)
    if label == node:
        raise InputError(
            f"Column {quoted(columns[label])} of {table.name} cannot be both id and label.",
            "give --id-col and --label-col different columns",
        )
    return NodeColumns(node, label, splits, features)


def _has_lists(table: Table, at: int) -> bool:
    return any(isinstance(value, list) for value in table.sample(at))


def _id_column(table: Table, free: list[int], label: int | None) -> int | None:
    columns = table.columns
    if len(free) == (label is None):
        return None
    if not table.has_header:
        return free[0]
    indexes = [at for at in free if names.is_index(columns[at])]
    others = [at for at in free if at not in indexes]
    if known := [at for at in matching(columns, set(names.IDS) - {"name"}) if at in free]:
        return only(table.name, columns, known, "node id", "--id-col")
    known_labels = [at for at in matching(columns, names.LABELS) if label is None]
    candidates = [at for at in others if at not in known_labels]
    if label is None and not known_labels and len(others) <= 2:
        candidates = others[:-1]
    unique = [at for at in candidates if mostly_distinct(table.sample(at), 0.5)]
    suffixed = [at for at in unique if names.key(columns[at]).endswith(("id", "name"))]
    # Beside an index, a column of numbers such as "age" is as likely to be an attribute.
    named_nodes = unique and not all(names.is_number(str(v)) for v in table.sample(unique[0]))
    if len(candidates) == 1 and (named_nodes or not indexes):
        return candidates[0]
    if len(suffixed) == 1:
        return suffixed[0]
    if indexes and not unique:
        return indexes[0]
    option = "--id-col, or give --id-col none if row i is node i"
    return only(table.name, columns, indexes + candidates, "node id", option)


def _is_display_name(table: Table, at: int, *, alone: bool) -> bool:
    gephi = table.columns[at] == "Label" and "Id" in table.columns
    if names.key(table.columns[at]) != "label" or (alone and not gephi):
        return False
    values = table.sample(at)
    if gephi:
        filled = [value for value in values if value not in ("", None)]
        return is_display_name(values) or (not alone and mostly_distinct(filled, 0.5))
    return is_display_name(values) and not all(names.is_number(str(value)) for value in values)
