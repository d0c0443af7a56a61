"""Which of some files are the edges and the labels, judged by how their values fit together."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.errors import AmbiguousError, InputError, UsageError, listed
from graphaudit.infer import evidence
from graphaudit.infer.edge_columns import end_label_columns, possible_ends
from graphaudit.infer.groups import Groups, all_parts
from graphaudit.infer.inputs import node_side, open_edges, open_labels, open_node_side, table_place
from graphaudit.infer.node_columns import node_columns
from graphaudit.infer.proposals import NodeSide, arguments
from graphaudit.infer.tables import Labels, Links
from graphaudit.infer.validation import (
    NAME_THEM,
    NODE_ROWS,
    Failures,
    Place,
    is_mixed,
    raise_for_a_rival,
    tried,
)
from graphaudit.model import names
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import Folder
from graphaudit.readers.formats.sheets import has_node_sheet

_MOST_FILES = 40  # each is set against every other
_FEW_PARTS = 4  # so few files with like names may be different tables
_LABEL_FILE = re.compile(r"label|class|target|categor|group|communit|\by\b")
_OTHER_LABELS = re.compile(r"pred|nois|pseudo|edge_|graph_")


class _Pair(Struct, frozen=True):
    edges: Place
    labels: Any
    fit: int  # 2: both ends are node ids; 1: one is
    doubts: tuple[bool, ...]  # about the labels, the gravest first


def pair_files(
    folder: Folder, edges: Groups, labels: Groups, given: Mapping[str, Any], options: ReadOptions
) -> dict[str, Place]:
    """The one pair of candidates that fits, or the one file that is a whole graph."""
    if len(edges) > _MOST_FILES:
        raise InputError(
            f"{folder.name} holds over {_MOST_FILES} tables that could be the edges.", NAME_THEM
        )
    ours = _apart(list(edges.values()), is_mixed)
    theirs = [given["labels"]] if "labels" in given else _apart(list(labels.values()), is_mixed)
    if len(ours) == 1 and "labels" in given:
        return {"edges": ours[0]}
    whole = [] if "labels" in given else _whole_graphs(ours, options)
    if len(whole) == len(ours) > 1 and "*" in folder.name and all(map(table_place, whole)):
        return {"edges": all_parts(folder)}
    failed: Failures = []
    pairs = [] if whole and not table_place(whole[0]) else _pairs(ours, theirs, options, failed)
    if not pairs and not whole and "labels" not in given:
        pairs = _pairs(_apart(ours), _apart(theirs), options, [])
    found = [{"edges": pair.edges, "labels": pair.labels} for pair in _best(pairs)]
    if whole and (not found or all(pair.doubts[0] for pair in pairs)):
        found = [{"edges": place} for place in whole]
    raise_for_a_rival(failed, found, theirs, options)
    if len(found) == 1:
        return found[0]
    if found:
        raise _several(folder, [{**one, **given} for one in found], options)
    if len(ours) == 1:  # reading it says what is wrong
        rest = [place for place in theirs if place is not ours[0]]
        is_named = labels.keys().isdisjoint(edges) and all(map(_LABEL_FILE.search, labels))
        is_meant = len(rest) == 1 and (is_named or tried(partial(_has_ids, rest[0], options)))
        return {"edges": ours[0], "labels": rest[0]} if is_meant else {"edges": ours[0]}
    causes = [error for *_, error in failed if "too few columns" not in error.message]
    raise InputError(
        f"No two files of {folder.name} fit together as edges and labels: {listed(edges, 12)}."
        + "".join(f" {error.message}" for error in causes[:1]),
        NAME_THEM,
    )


def _several(folder: Folder, found: list[dict[str, Any]], options: ReadOptions) -> AmbiguousError:
    named = [{role: it.name for role, it in one.items() if isinstance(it, Place)} for one in found]
    varying = "edges" if len({one["edges"] for one in named}) > 1 else "labels"
    choices = [arguments(one, options) for one in named[:10]]
    used = {name for one in named for name in one.values()}
    if varying == "edges" and {file.name for file in folder.files.values()} <= used:
        everything = f"{folder.name.rstrip('/*')}/*"  # they may be parts after all
        choices.append(arguments(named[0] | {"edges": everything}, options))
    return AmbiguousError(
        f"{folder.name} has several files that could hold the {varying}: "
        f"{listed(dict.fromkeys(one[varying] for one in named))}.",
        NAME_THEM,
        choices,
    )


def _has_ids(place: Place, options: ReadOptions) -> bool:
    return open_node_side(place, options).ids.columns != [None]


def _apart(places: list[Place], test: Callable[[Folder], bool] = lambda _: True) -> list[Place]:
    """With the files of small groups that pass the test in place of those groups."""
    found: list[Place] = []
    for place in places:
        if isinstance(place, Folder) and len(place.files) <= _FEW_PARTS and test(place):
            found += place.files.values()
        else:
            found.append(place)
    return found


def _whole_graphs(places: list[Place], options: ReadOptions) -> list[Place]:
    """Those that have labels of their own; graph formats first, and then only those."""

    def has_labels(place: Place) -> bool:
        if has_node_sheet(place):
            return True
        rows, _ = open_edges(place, None, None, options)
        if isinstance(rows, Links):
            return rows.labels is not None
        likeliest = possible_ends(rows, options, None)[:1]
        return any(end_label_columns(rows, ends, options) for ends in likeliest)

    if len(places) == 1 and table_place(places[0]) is None:
        return []
    found = [place for place in places if tried(partial(has_labels, place))]
    return [place for place in found if table_place(place) is None] or found


def _pairs(
    edges: list[Place], labels: list[Any], options: ReadOptions, failed: Failures
) -> list[_Pair]:
    pairs = []
    for other in labels:
        if len(labels) > 1 and tried(partial(_is_not_of_nodes, other, options)):
            continue
        for one in (place for place in edges if place is not other):
            try:
                pairs.append(_pair(one, other, options))
            except (InputError, UsageError) as error:
                failed.append((one, other, error))
    return [pair for pair in pairs if pair is not None]


def _id_columns(nodes: NodeSide) -> list[int | None]:
    return [at for at in nodes.ids.columns if at is None or evidence.is_distinct(nodes.table, at)]


def _is_not_of_nodes(place: Place, options: ReadOptions) -> bool:
    return not _id_columns(open_node_side(place, options))


def _pair(edges: Place, labels: Any, options: ReadOptions) -> _Pair | None:
    opened = open_labels(labels, edges, options)
    nodes = node_side(opened, options)
    if not (ids := _id_columns(nodes)):
        return None
    rows, _ = open_edges(edges, labels, nodes, options)
    fits = ((_fit(rows, nodes, at, options), at) for at in ids)
    fit, node = max(fits, key=lambda found: found[0])
    if not fit:
        return None
    title = _label_title(opened, node, options)
    name = labels.name.lower().rpartition("/")[2] if isinstance(labels, Place) else ""
    is_named = _LABEL_FILE.search(name) and not _OTHER_LABELS.search(name)
    doubts = title is None, names.key(title) not in names.LABELS, not is_named
    return _Pair(edges, labels, fit, doubts)


def _fit(rows: Table | Links, nodes: NodeSide, node: int | None, options: ReadOptions) -> int:
    keys = nodes.keys(node, NODE_ROWS)
    if isinstance(rows, Links):
        table, pairs = rows.edges.table, [(rows.edges.source, rows.edges.target)]
    else:
        table, pairs = rows, possible_ends(rows, options, keys)
    best = 0
    for pair in pairs:
        fits = [evidence.fit(table, end, keys) for end in pair]
        few, many = sorted(fits, key=lambda fit: fit.known)
        if any(evidence.has_fractions(table, end) for end in pair):
            continue
        # Labels by row leave no node out, and do not go far past the last.
        last = max(evidence.sample(table, end).max(initial=0) for end in pair)
        is_short = table.rows < evidence.SAMPLE // 4 and last + 2 < 0.6 * nodes.table.rows
        if node is None and (min(few.share, many.share) < 1 or is_short):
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
        first = opened.nodes.table.sample(opened.nodes.label)[:1]
        return "label" if np.ndim(first) == 1 else "rows"
    found = tried(lambda: node_columns(opened, options, node))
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
