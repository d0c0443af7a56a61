"""Choosing which columns play which role. With several candidates, ask and never guess."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graphaudit.errors import InputError, listed, quoted, suggestion
from graphaudit.options import ReadOptions
from graphaudit.readers import names
from graphaudit.readers.table import Table

ROW_ORDER = "none"  # --id-col none: row i is node i
_WIDEST_EDGE_LIST = 6  # without a header


@dataclass(frozen=True)
class EdgeColumns:
    source: int
    target: int
    weight: int | None


@dataclass(frozen=True)
class NodeColumns:
    id: int | None
    label: int
    splits: dict[str, int]  # "split", or "train", "validation" and "test"
    features: int | None


def named(name: str, columns: Sequence[str], wanted: str, option: str) -> int:
    """The column that the user named, by name in any case or by position from 1."""
    for spelling in (str, str.casefold, names.key):
        found = [at for at, title in enumerate(columns) if spelling(title) == spelling(wanted)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{name} has {len(found)} columns named {quoted(wanted)}.",
                f"give {option} the column's position, counting from 1",
            )
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return int(wanted) - 1
    raise InputError(
        f"{name} has no column {quoted(wanted)}; it has {listed(columns, 20)}.",
        suggestion(wanted, columns, f"give {option} one of those, or a position from 1"),
    )


def only(name: str, columns: Sequence[str], candidates: list[int], role: str, option: str) -> int:
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        message = f"{name} has several columns that could be the {role}: "
        message += f"{listed([columns[at] for at in candidates], 20)}."
    else:
        message = f"{name} has no column for the {role}; it has {listed(columns, 20)}."
    raise InputError(message, f"name the column with {option}")


def matching(columns: Sequence[str], spellings: Iterable[str]) -> list[int]:
    keys = set(spellings)
    return [at for at, title in enumerate(columns) if names.key(title) in keys]


def choose_label(
    name: str, columns: Sequence[str], candidates: list[int], given: str | None
) -> int:
    if given is not None:
        return named(name, columns, given, "--label-col")
    known = [at for at in matching(columns, names.LABELS) if at in candidates]
    known = [at for at in known if columns[at] != ":LABEL"]  # in Neo4j, a node's type
    place = [at for at in matching(columns, ("x", "y")) if at in candidates]
    if len(place) == 2 and len(candidates) > 2:  # then y is probably a coordinate
        known = [at for at in known if at not in place]
    return only(name, columns, known or candidates, "label", "--label-col")


def _given(table: Table, wanted: str | None, option: str) -> int | None:
    return None if wanted is None else named(table.name, table.columns, wanted, option)


def edge_columns(table: Table, options: ReadOptions) -> EdgeColumns:
    source = _given(table, options.source_col, "--source-col")
    target = _given(table, options.target_col, "--target-col")
    weight = _given(table, options.weight_col, "--weight-col")
    if source is None or target is None:
        first, second = _end_columns(table, {source, target} - {None}, weight)
        if source is None and target is None:
            source, target = first, second
        elif source is None:
            source = second if target == first else first
        else:
            target = first if source == second else second
    assert source is not None and target is not None
    if source == target or weight in (source, target):
        raise InputError(
            f"Column {quoted(table.columns[weight if source != target and weight else source])} "
            f"of {table.name} cannot play two roles.",
            "give --source-col, --target-col and --weight-col different columns",
        )
    return EdgeColumns(source, target, weight)


def _end_columns(table: Table, fixed: set[int | None], weight: int | None) -> tuple[int, int]:
    columns = table.columns
    pairs = [
        (first, second)
        for one, other in names.EDGE_PAIRS
        for first in matching(columns, [one])
        for second in matching(columns, [other])
        if fixed <= {first, second}
    ]
    if len(pairs) == 1:
        return pairs[0]
    aside = {weight, *matching(columns, names.WEIGHTS), *_end_labels(columns)}
    rest = [at for at in range(len(columns)) if at not in aside]
    if table.has_header and len(rest) > 2:
        rest = [at for at in rest if not names.is_index(columns[at])]
    if not table.has_header and not (
        len(rest) > 2 and (_looks_indexed(table) or _is_matrix(table))
    ):
        rest = rest[:2]
    if len(rest) == 2 and fixed <= set(rest):
        return rest[0], rest[1]
    if len(rest) < 2:
        raise InputError(
            f"{table.name} has too few columns for an edge list: {listed(columns)}.",
            "separate each edge's two ends with a comma, semicolon, tab, pipe or spaces",
        )
    raise InputError(
        f"{table.name} has several columns that could be an edge's ends: "
        f"{listed([columns[at] for at in rest], 20)}.",
        "name them with --source-col and --target-col",
    )


def _is_matrix(table: Table) -> bool:
    """Too wide for an edge list, or a square of zeros and ones."""
    width = len(table.columns)
    if width > _WIDEST_EDGE_LIST:
        return True
    cells = [table.sample(at) for at in range(width)]
    return len(cells[0]) == width and all(
        re.fullmatch(r"[01](\.0*(e\+00)?)?", c) for col in cells for c in col
    )


def _looks_indexed(table: Table) -> bool:
    """A first column that counts the rows, before two that could be ids."""
    first, third = ([str(cell) for cell in table.sample(at)] for at in (0, 2))
    counts = len(first) > 2 and first == list(map(str, range(len(first))))
    return counts and len(set(third)) > 2 and not any("." in cell for cell in third)


def _end_labels(columns: Sequence[str]) -> list[int]:
    ends = [end for pair in names.EDGE_PAIRS for end in pair]
    return matching(columns, (form for end in ends for form in _label_forms(end, names.LABELS)))


def _label_forms(end: str, labels: Iterable[str]) -> list[str]:
    return [form for label in labels for form in (end + label, label + end)]


def end_label_columns(
    table: Table, edges: EdgeColumns, options: ReadOptions
) -> tuple[int, int] | None:
    """The columns such as src_label and dst_label, where labels stand on the edge rows."""
    words = names.LABELS if options.label_col is None else [names.key(options.label_col)]
    own = (names.key(table.columns[edges.source]), names.key(table.columns[edges.target]))
    for pair in (own, *names.EDGE_PAIRS):
        first, second = (matching(table.columns, _label_forms(end, words)) for end in pair)
        if first and second:
            return (
                only(table.name, table.columns, first, "source's label", "--label-col"),
                only(table.name, table.columns, second, "target's label", "--label-col"),
            )
    return None


def split_columns(columns: Sequence[str]) -> dict[str, int]:
    masks = {part: at for part, forms in names.MASKS.items() for at in matching(columns, forms)}
    words = matching(columns, names.SPLIT)
    return {"split": words[0]} if words else masks if "train" in masks else {}


def node_columns(table: Table, options: ReadOptions) -> NodeColumns:
    columns = table.columns
    label = _given(table, options.label_col, "--label-col")
    splits = split_columns(columns)
    if label in splits.values():
        splits = {}
    features = next((at for at in matching(columns, names.FEATURES) if _has_lists(table, at)), None)
    free = [at for at in range(len(columns)) if at not in (label, features, *splits.values())]
    if options.id_col == ROW_ORDER and ROW_ORDER not in columns:
        node = None
    elif (node := _given(table, options.id_col, "--id-col")) is None:
        node = _id_column(table, free, label)
    if label is None:
        free = [at for at in free if at != node and (columns[at] or not table.has_header)]
        free = [at for at in free if not names.is_index(columns[at])] or free
        free = [at for at in free if names.key(columns[at]) not in ("id", "nodeid")]
        if len(free) > 1:
            free = [at for at in free if set(map(str, table.sample(at))) != {""}] or free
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
    unique = [at for at in candidates if _mostly_distinct(table.sample(at), 0.5)]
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


def _mostly_distinct(values: Sequence[object], share: float) -> bool:
    return len(set(map(str, values))) > share * len(values)


def is_display_name(values: Sequence[object]) -> bool:
    """Whether values under "label" are names for drawing, as in Gephi and GML, and not classes."""
    return (not any(values) and not any(value == 0 for value in values)) or (
        len(values) > 2 and _mostly_distinct(values, 0.9)
    )


def _is_display_name(table: Table, at: int, *, alone: bool) -> bool:
    gephi = table.columns[at] == "Label" and "Id" in table.columns
    if names.key(table.columns[at]) != "label" or (alone and not gephi):
        return False
    values = table.sample(at)
    if gephi:
        filled = [value for value in values if value not in ("", None)]
        return is_display_name(values) or (not alone and _mostly_distinct(filled, 0.5))
    return is_display_name(values) and not all(names.is_number(str(value)) for value in values)
