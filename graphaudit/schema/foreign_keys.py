"""The relations among the tables of a folder or a database: by declared keys, titles and values."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import combinations
from typing import Any

from msgspec import Struct

from graphaudit.errors import InputError
from graphaudit.kernels.types import Array
from graphaudit.model import names
from graphaudit.model.routes import MOST_ROUTES
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.schema import columns, evidence, kinds
from graphaudit.schema.groups import Groups
from graphaudit.schema.headers import open_table
from graphaudit.schema.inputs import node_side, open_labels, table_place
from graphaudit.schema.misfits import NODE_ROWS, Place, tried
from graphaudit.schema.node_columns import ROW_ORDER
from graphaudit.schema.proposals import typed_column
from graphaudit.schema.relations import Relations, Stated

_MOST_TABLES = 200
_BY_PRODUCTS = re.compile(r"(^|[\W_])(pred\w*|neg\w*|old|backup|bak|copy|test|val|valid)([\W_]|$)")
_LEAST_FIT = 0.02  # of a column's distinct texts, as few nodes may have labels


class _Labelled(Struct, frozen=True, eq=False):
    kind: str
    keys: Array
    table: Table
    id: int | None


def find_labels(groups: Groups, options: ReadOptions) -> Place | None:
    """The one table that has the label column by name, and a column of ids."""
    wanted = names.LABELS if options.label_col is None else [names.key(options.label_col)]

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
    if len(groups) > _MOST_TABLES or not isinstance(
        opened := open_labels(labels, None, options), Table
    ):
        return None
    tables: dict[str, tuple[Any, Table]] = {"": (labels, opened)} if table_place(labels) else {}
    for path, place in groups.items():
        stem = re.split(r"[/#]", path.rstrip("/*"))[-1].split(".")[0].strip("*-_") or "edges"
        is_table = (
            place is not labels and table_place(place) and not _BY_PRODUCTS.search(stem.lower())
        )
        if is_table and (
            table := tried(partial(open_table, place, "edges", ReadOptions(), table_place(labels)))
        ):
            tables[path if stem in tables else stem] = place, table
    own = {name: _own_key(table) for name, (_, table) in tables.items()}
    side = node_side(opened, options)
    at = own[""] = (
        own.get("")
        if options.id_col is None and opened.keys and opened.keys.primary
        else side.ids.columns[0]
    )
    labelled = _Labelled(
        options.node_type or kinds.of_key(opened, at), side.keys(at, NODE_ROWS), opened, at
    )
    by_table = {
        kinds.of_table(tables[name][1].name): kinds.of_key(tables[name][1], key)
        for name, key in own.items()
        if key is not None and name in tables
    }
    if at is not None and not (opened.keys and opened.columns[at] in opened.keys.foreign):
        by_table[kinds.of_table(opened.name)] = labelled.kind
    typed = {
        name: _typed(table, own[name], labelled, by_table) for name, (_, table) in tables.items()
    }
    if "" in typed and options.label_col:
        typed[""].pop(columns.given(opened, options.label_col, "--label-col") or -1, None)
    linked = {kind for name, found in typed.items() for c, kind in found.items() if c != own[name]}
    stated: dict[str, Stated] = {}
    for name, (place, table) in tables.items():
        is_entity = not name or typed[name].get(own[name], "") in {*linked, labelled.kind}  # type: ignore[arg-type]
        pairs = list(_pairs(typed[name], own[name], labelled.kind, is_entity=is_entity))
        stated |= _named(name, place, table, pairs, typed[name])
    near = {kind for one in stated.values() for kind in _ends(one) if labelled.kind in _ends(one)}
    stated = {name: one for name, one in stated.items() if near & _ends(one)}
    if sum(labelled.kind in _ends(one) for one in stated.values()) > MOST_ROUTES:
        raise InputError(
            f"Over {MOST_ROUTES} relations reach the nodes of {opened.name}.",
            "list those that matter in a card",
        )
    id_col = ROW_ORDER if at is None else typed_column(opened, at)
    return Relations(stated, labelled.kind, id_col) if stated else None


def _ends(stated: Stated) -> set[str]:
    return {stated.keys["from"], stated.keys["to"]}


def _own_key(table: Table) -> int | None:
    """The column that names the table's own rows, as orders.order_id does."""
    if table.keys and (table.keys.primary or table.keys.foreign):
        return table.columns.index(table.keys.primary) if table.keys.primary else None
    for at in evidence.candidates(table) if table.has_header else ():
        title = table.columns[at]
        is_own = names.key(title) == "id" or (
            kinds.is_id_title(title) and kinds.of_title(title) == kinds.of_table(table.name)
        )
        if is_own and evidence.is_distinct(table, at, 0.99):
            return at
    return None


def _typed(
    table: Table, own: int | None, labelled: _Labelled, by_table: Mapping[str, str]
) -> dict[int, str]:
    """The type of node in each column that holds any."""
    found = {}
    for at in evidence.candidates(table):
        title, kind = table.columns[at], None
        if table is labelled.table and at == labelled.id:
            kind = labelled.kind
        elif table.keys and title in table.keys.foreign:
            target, column = table.keys.foreign[title]
            kind = by_table.get(kinds.of_table(target), kinds.of_table(target))
            is_by_id = kind != labelled.kind or column in (
                None,
                labelled.table.columns[labelled.id or 0],
            )
            kind = (
                kind
                if is_by_id or kinds.of_table(target) != kinds.of_table(labelled.table.name)
                else f"{kind} {column}"
            )
        elif at == own:
            kind = by_table[kinds.of_table(table.name)]
        elif not (table.keys and table.keys.foreign):
            kind = _undeclared(table, at, labelled, by_table)
        if kind is not None:
            found[at] = kind
    if (
        len(table.columns) == 2
        and list(found.values()) == [labelled.kind]
        and table is not labelled.table
    ):
        (near,) = found
        if _is_far(table, near, 1 - near):
            title = table.columns[1 - near] if table.has_header else ""
            found[1 - near] = kinds.of_title(title) or kinds.of_table(table.name)
    return found


def _undeclared(
    table: Table, at: int, labelled: _Labelled, by_table: Mapping[str, str]
) -> str | None:
    title = table.columns[at] if table.has_header else ""
    named, is_id = kinds.of_title(title), kinds.is_id_title(title)
    named = by_table.get(named, named)
    cells = [
        text
        for value in table.sample(at)
        if (text := str(value)).casefold() not in names.NOT_A_NUMBER
    ]
    if not cells or evidence.has_fractions(table, at) or kinds.id_space(title):
        return kinds.id_space(title)
    if named != labelled.kind and named in by_table.values():
        return named
    if names.is_index(table.columns[at]) or (table is labelled.table and not is_id):
        return None
    fit, is_text = evidence.fit(table, at, labelled.keys), not names.is_number(cells[0])
    is_open = kinds.may_be(title, labelled.kind) and (title or at < 2)
    if fit.known and (
        (is_text and fit.share >= _LEAST_FIT)
        or (is_open and _is_like_an_end(table, at, title, labelled))
    ):
        return labelled.kind
    return (named or None) if is_id and named != labelled.kind else None


def _is_like_an_end(table: Table, at: int, title: str, labelled: _Labelled) -> bool:
    """Small numbers, as in user_age or a file of classes, are often node ids by accident."""
    if kinds.is_id_title(title) or kinds.of_title(title) == labelled.kind:
        return True
    most = min(len(evidence.sample(table, at)), len(labelled.keys))
    return (
        "_" not in kinds.of_title(title)
        and evidence.fit(table, at, labelled.keys).known > most / 10
    )


def _is_far(table: Table, near: int, at: int) -> bool:
    """In a table of two columns, nodes that repeat have links, and not an attribute."""
    is_label = table.has_header and names.key(table.columns[at]) in (*names.LABELS, *names.SPLIT)
    repeats = not evidence.is_distinct(table, near, 0.95)
    return repeats and not is_label and not evidence.has_fractions(table, at)


def _pairs(
    typed: Mapping[int, str], own: int | None, kind: str, *, is_entity: bool
) -> Iterator[tuple[int, int]]:
    """A table's rows are nodes if others name them; in any case, they link what they name."""
    foreign = [at for at in typed if at != own]
    if own in typed and own is not None and is_entity:
        yield from ((own, at) for at in foreign)
    if own is None or typed.get(own) != kind:
        yield from combinations(foreign, 2)


def _named(
    stem: str, place: Any, table: Table, pairs: list[tuple[int, int]], typed: Mapping[int, str]
) -> dict[str, Stated]:
    """By the table; if it has several, also by their columns."""
    found = {}
    for pair in pairs:
        source, target = (typed_column(table, at) for at in pair)
        is_last_enough = sum(other[1] == pair[1] for other in pairs) == 1
        ends = [target] if is_last_enough else [source, target]
        name = stem if stem and len(pairs) == 1 else ".".join([stem, *ends] if stem else ends)
        keys = {"source_col": source, "target_col": target}
        keys |= {"from": typed[pair[0]], "to": typed[pair[1]]}
        found[name] = Stated(place, keys, optional=len(table.columns) > 2)
    return found
