"""The relations among the tables of a folder or a database: by declared keys, titles and values."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import combinations
from typing import Any

from msgspec import Struct

from graphaudit.errors import InputError
from graphaudit.infer import column_types, columns, evidence, kinds
from graphaudit.infer.column_types import Labelled, Typed
from graphaudit.infer.groups import Groups
from graphaudit.infer.headers import open_table
from graphaudit.infer.inputs import node_side, open_labels, table_place
from graphaudit.infer.proposals import as_option, end_options
from graphaudit.infer.relations import Relations, Stated
from graphaudit.infer.validation import NODE_ROWS, Place, tried
from graphaudit.model import names
from graphaudit.model.dataset import MOST_ROUTES
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File

_MOST_TABLES = 200
_BY_PRODUCTS = re.compile(
    r"(^|[\W_])(pred(s|icted|ictions?)?|neg(s|atives?)?|old|backup|bak|copy|test|val|valid)([\W_]|$)"
)


class _Opened(Struct, frozen=True, eq=False):
    name: str  # empty for the label table, whose relations are named after their columns
    place: Any
    table: Table


def find_labels(groups: Groups, options: ReadOptions) -> Place | None:
    """The one table that has the label column by name, and a column of ids."""
    wanted = columns.label_spellings(options.label_col)

    def has_labels(place: Place) -> bool:
        table = open_table(place, "labels", ReadOptions())
        if not table.has_header or not columns.matching(table.columns, wanted):
            return False
        at = node_side(table, options).ids.columns[0]
        is_end = options.label_col is None and columns.matching(table.columns, ["source"])
        return at is not None and evidence.is_distinct(table, at) and not is_end

    tables = [place for place in groups.values() if table_place(place)][:_MOST_TABLES]
    found = [place for place in tables if tried(partial(has_labels, place))]
    return found[0] if len(found) == 1 else None


def find_relations(groups: Groups, labels: Any, options: ReadOptions) -> Relations | None:
    if len(groups) > _MOST_TABLES:
        return None
    if not isinstance(opened := open_labels(labels, None, options), Table):
        return None
    labelled, inputs = _labelled(opened, options), _open_all(groups, labels)
    if table_place(labels):
        inputs.insert(0, _Opened("", labels, opened))
    typed = column_types.of_tables([it.table for it in inputs], labelled)
    linked = {kind for one in typed for at, kind in one.kinds.items() if at != one.own}
    stated: dict[str, Stated] = {}
    for it, one in zip(inputs, typed, strict=True):
        stated |= _named(it, list(_pairs(one, labelled.kind, linked)), one.kinds)
    near = {kind for one in stated.values() for kind in _ends(one) if labelled.kind in _ends(one)}
    stated = {name: one for name, one in stated.items() if near & _ends(one)}
    if sum(labelled.kind in _ends(one) for one in stated.values()) > MOST_ROUTES:
        raise InputError(
            f"Over {MOST_ROUTES} relations reach the nodes of {opened.name}.",
            "list those that matter in a card",
        )
    if not stated or (len(stated) == 1 and any(one.is_doubtful for one in typed)):
        return None
    return Relations(stated, labelled.kind, as_option(opened, labelled.id))


def _labelled(table: Table, options: ReadOptions) -> Labelled:
    side = node_side(table, options)
    is_declared = options.id_col is None and table.keys and table.keys.primary
    at = column_types.own_key(table) if is_declared else side.ids.columns[0]
    label = columns.given(table, options.label_col, "--label-col")
    labels = columns.matching(table.columns, names.LABELS) if label is None else [label]
    kind = options.node_type or kinds.of_key(table, at)
    return Labelled(kind, side.keys(at, NODE_ROWS), table, at, labels)


def _open_all(groups: Groups, labels: Any) -> list[_Opened]:
    found: dict[str, _Opened] = {}
    for path, place in groups.items():
        table_name = place.table if isinstance(place, File) else None
        stem = table_name or kinds.stem(path).strip("*-_") or "edges"
        if place is labels or not table_place(place) or _BY_PRODUCTS.search(stem.lower()):
            continue
        if table := tried(partial(open_table, place, "edges", ReadOptions(), table_place(labels))):
            name = path if stem in found else stem
            found[name] = _Opened(name, place, table)
    return list(found.values())


def _ends(stated: Stated) -> set[str]:
    return {stated.keys["from"], stated.keys["to"]}


def _pairs(typed: Typed, kind: str, linked: set[str]) -> Iterator[tuple[int, int]]:
    """A table's rows are nodes if others name them; in any case, they link what they name."""
    own, foreign = typed.own, [at for at in typed.kinds if at != typed.own]
    if own is not None and typed.kinds.get(own) in {*linked, kind}:
        yield from ((own, at) for at in foreign)
    if own is None or typed.kinds.get(own) != kind:
        yield from combinations(foreign, 2)


def _named(
    opened: _Opened, pairs: list[tuple[int, int]], typed: Mapping[int, str]
) -> dict[str, Stated]:
    """By the table; if it has several, also by their columns."""
    found, stem, table = {}, opened.name, opened.table
    optional = len(table.columns) > 2 or bool(table.keys)
    for pair in pairs:
        keys = end_options(table, pair)
        is_last_enough = sum(other[1] == pair[1] for other in pairs) == 1
        ends = [keys["target_col"]] if is_last_enough else list(keys.values())
        name = stem if stem and len(pairs) == 1 else ".".join([stem, *ends] if stem else ends)
        keys |= {"from": typed[pair[0]], "to": typed[pair[1]]}
        found[name] = Stated(opened.place, keys, optional)
    return found
