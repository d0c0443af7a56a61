"""Which of some files are the edges and the labels, judged by how their values fit together."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct

from graphaudit.errors import AmbiguousError, InputError, listed
from graphaudit.model import names
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.schema import evidence
from graphaudit.schema.edge_columns import end_label_columns, possible_ends
from graphaudit.schema.groups import Groups
from graphaudit.schema.inputs import node_side, open_edges, open_labels, table_place
from graphaudit.schema.node_columns import node_columns
from graphaudit.schema.proposals import NodeSide, arguments
from graphaudit.schema.tables import Labels, Links

Place = File | Folder
Result = TypeVar("Result")

_MOST_FILES = 40  # each is set against every other
_FEW_PARTS = 4  # so few files with like names may be different tables
_NODE_ROWS = 4 * evidence.SAMPLE
_LABEL_FILE = re.compile(r"label|class|target|categor|group|communit|\by\b")


class _Pair(Struct, frozen=True):
    edges: Place
    labels: Any
    fit: int  # 2: both ends are node ids; 1: one is
    doubts: tuple[bool, ...]  # about the labels, the gravest first


def pair_files(
    folder: str, edges: Groups, labels: Groups, given: Mapping[str, Any], options: ReadOptions
) -> dict[str, Place]:
    """The one pair of candidates that fits, or the one file that is a whole graph."""
    if len(edges) > _MOST_FILES:
        raise InputError(
            f"{folder} holds over {_MOST_FILES} tables that could be the edges.",
            "give the edge file, or a glob of its parts, and the label file with --labels",
        )
    errors: list[InputError] = []
    others = [given["labels"]] if "labels" in given else list(labels.values())
    lone = next(iter(edges.values())) if len(edges) == 1 else None
    if lone and "labels" in given:
        return {"edges": lone}
    whole = [] if "labels" in given else _whole_graphs(list(edges.values()), options, errors)
    pairs = (
        []
        if whole and table_place(whole[0]) is None
        else _pairs(list(edges.values()), others, options, errors)
    )
    if not pairs and not whole and "labels" not in given:
        apart = _apart([*edges.values()]), _apart(others)
        pairs = (
            _pairs(*apart, options, [])
            if list(map(len, apart)) != [len(edges), len(others)]
            else []
        )
    found = [{"edges": pair.edges, "labels": pair.labels} for pair in _best(pairs)]
    if whole and (not found or all(pair.doubts[0] for pair in pairs)):
        found = [{"edges": place} for place in whole]
    if len(found) == 1:
        return found[0]
    if found:
        names_of = [
            {role: it.name for role, it in {**one, **given}.items() if isinstance(it, Place)}
            for one in found
        ]
        varying = "edges" if len({one["edges"] for one in names_of}) > 1 else "labels"
        choices = [arguments(one, options) for one in names_of[:10]]
        if len(found) == len(edges) and "labels" in given:  # they may be parts after all
            choices.append(arguments(names_of[0] | {"edges": f"{folder.rstrip('/')}/*"}, options))
        raise AmbiguousError(
            f"{folder} has several files that could hold the {varying}: "
            f"{listed(dict.fromkeys(one[varying] for one in names_of))}.",
            "give the edge file, or a glob of its parts, and the label file with --labels",
            choices,
        )
    if lone:  # reading it says what is wrong
        rest = [place for place in others if place is not lone]
        return {"edges": lone, "labels": rest[0]} if len(rest) == 1 else {"edges": lone}
    raise InputError(
        f"No two files of {folder} fit together as edges and labels: {listed(edges, 12)}."
        + "".join(f" {error.message}" for error in errors[:1]),
        "give the edge file as the source and the label file with --labels",
    )


def _tried(errors: list[InputError], work: Callable[[], Result]) -> Result | None:
    try:
        return work()
    except InputError as error:
        errors.append(error)
        return None


def _apart(places: list[Any]) -> list[Any]:
    is_few = [isinstance(place, Folder) and len(place.files) <= _FEW_PARTS for place in places]
    return [
        one
        for place, few in zip(places, is_few, strict=True)
        for one in (place.files.values() if few else [place])
    ]


def _whole_graphs(
    places: list[Place], options: ReadOptions, errors: list[InputError]
) -> list[Place]:
    """Those that have labels of their own; graph formats first, and then only those."""

    def has_labels(place: Place) -> bool:
        if isinstance(place, File) and place.suffix in (".xlsx", ".xlsm"):
            from graphaudit.readers.formats.sheets import has_node_sheet

            if has_node_sheet(place):
                return True
        rows, _ = open_edges(place, None, None, options)
        if isinstance(rows, Links):
            return rows.labels is not None
        return any(
            end_label_columns(rows, ends, options)
            for ends in possible_ends(rows, options, None)[:1]
        )

    if len(places) == 1 and table_place(places[0]) is None:
        return []
    found = [place for place in places if _tried(errors, partial(has_labels, place))]
    return [place for place in found if table_place(place) is None] or found


def _pairs(
    edges: list[Place], labels: list[Any], options: ReadOptions, errors: list[InputError]
) -> list[_Pair]:
    tried = (
        _tried(errors, partial(_pair, one, other, options))
        for one in edges
        for other in labels
        if one is not other
    )
    return [pair for pair in tried if pair is not None]


def _pair(edges: Place, labels: Any, options: ReadOptions) -> _Pair | None:
    opened = open_labels(labels, edges, options)
    nodes = node_side(opened, options)
    ids = [at for at in nodes.ids.columns if at is None or evidence.is_distinct(nodes.table, at)]
    if not ids:
        return None
    rows, _ = open_edges(edges, labels, nodes, options)
    fit, node = max(
        ((_fit(rows, nodes, at, options), at) for at in ids), key=lambda found: found[0]
    )
    if not fit:
        return None
    title = _label_title(opened, node, options)
    is_named = isinstance(labels, Place) and _LABEL_FILE.search(
        labels.name.lower().rpartition("/")[2]
    )
    return _Pair(
        edges, labels, fit, (title is None, names.key(title) not in names.LABELS, not is_named)
    )


def _fit(rows: Table | Links, nodes: NodeSide, node: int | None, options: ReadOptions) -> int:
    keys = nodes.keys(node, _NODE_ROWS)
    if isinstance(rows, Links):
        table, pairs = rows.edges.table, [(rows.edges.source, rows.edges.target)]
    else:
        table, pairs = rows, possible_ends(rows, options, keys)
    best = 0
    for pair in pairs:
        few, many = sorted(
            (evidence.fit(table, end, keys) for end in pair), key=lambda fit: fit.known
        )
        if node is None and min(few.share, many.share) < 1:  # labels by row leave no node out
            continue
        # A label file has a column of distinct ids, beside classes that may be ids by accident.
        is_label_file = few.distinct <= many.distinct / 2 and any(
            evidence.is_distinct(table, end) for end in pair
        )
        if many.known and not is_label_file:
            best = max(best, 2 if few.known else 1)
        elif few.known and few.share >= many.share / 2:
            best = max(best, 1)
    return best


def _label_title(opened: Table | Labels, node: int | None, options: ReadOptions) -> str | None:
    """None where no column stands out as the label."""
    if isinstance(opened, Labels):
        return (
            "label" if np.ndim(opened.nodes.table.sample(opened.nodes.label)[:1]) == 1 else "rows"
        )
    found = _tried([], lambda: node_columns(opened, options, node))
    return None if found is None else opened.columns[found.label]


def _best(pairs: list[_Pair]) -> list[_Pair]:
    """Every edge file that fits best, each with its likeliest label files."""
    pairs = [pair for pair in pairs if pair.fit == max(other.fit for other in pairs)]
    return [
        pair
        for pair in pairs
        if pair.doubts == min(other.doubts for other in pairs if other.edges is pair.edges)
        and pair.doubts[0] == min(other.doubts[0] for other in pairs)
    ]
