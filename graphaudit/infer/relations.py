"""Edge tables by relation: as a card or a database states them, or cut from one table."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit import budget
from graphaudit.errors import InputError, UsageError, listed, quoted
from graphaudit.infer import columns, kinds, reshaping, respelling
from graphaudit.infer.edge_columns import possible_ends, weight_column
from graphaudit.infer.inputs import open_edges
from graphaudit.infer.proposals import NodeSide, Proposal, the_only
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.dataset import EDGES, MOST_ROUTES, EdgeTable, NodeTable
from graphaudit.model.row_accounts import OTHER_RELATION
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder

_COLUMN_KEYS = ("source_col", "target_col", "weight_col")
_HELD_ROW_BYTES = 120  # with room to spare for the job
_MOST_HELD_ROWS = 20 * 10**6


class Stated(Struct, frozen=True, eq=False):
    """One relation's input, and what a card may say of it: its types, and the columns' roles."""

    place: Any
    keys: Mapping[str, str]
    optional: bool = False  # a row that lacks an end is no link
    is_weight_overruled: bool = False  # the user's --weight-col comes before the one in `keys`


class Relations(Struct, frozen=True, eq=False):
    stated: Mapping[str, Stated]
    node_type: str | None = None
    id_col: str | None = None


def files_of(place: Any) -> list[File]:
    """The files behind an input; none for an object in memory."""
    if isinstance(place, Relations):
        return [file for one in place.stated.values() for file in files_of(one.place)]
    if isinstance(place, Folder):
        return list(place.files.values())
    return [place] if isinstance(place, File) else []


def read_stated(stated: Stated, kind: str, nodes: NodeSide, options: ReadOptions) -> EdgeTable:
    source, target = (stated.keys.get(end, kind) for end in ("from", "to"))
    own: dict[str, Any] = {key: stated.keys.get(key) for key in _COLUMN_KEYS}
    asked = replace(options, type_col=None, time_col=None, **own)
    side = nodes if source == target == kind else None
    rows, _ = open_edges(stated.place, None, side, replace(asked, via=None if side else target))
    if isinstance(rows, Table):
        may_choose = stated.is_weight_overruled or not asked.weight_col
        if side and may_choose and _has_weight_column(rows, options.weight_col, asked, nodes):
            asked = replace(asked, weight_col=options.weight_col)
        keys = None
        if side and len(rows.columns) > 2 and not (asked.source_col and asked.target_col):
            keys = side.keys(side.ids.columns[0], None)
        found = possible_ends(rows, ends_by_title(rows, source, target, asked), keys)
        ends = the_only([Proposal(pair, None) for pair in found], rows, None, {}, asked).ends
        weight = weight_column(rows, asked)
        edges = EdgeTable(table=rows, source=ends[0], target=ends[1], weight=weight)
    else:
        edges = rows.edges if side else replace(rows.edges, declared=None)
    table = respelling.as_asked(edges.table, [edges.source, edges.target], options)
    if stated.optional and not options.exact_ids:
        table = respelling.whole_numbers(table, [edges.source, edges.target])
    edges = kinds.with_types(replace(edges, table=table), source, target)
    return replace(edges, is_optional=True) if stated.optional else edges


def _has_weight_column(table: Table, wanted: str | None, own: ReadOptions, nodes: NodeSide) -> bool:
    """Whether --weight-col, which is given once for all relations, means a column of this one.

    A position never means an endpoint, or a column of the node table.
    """
    if wanted is None:
        return False
    if not columns.is_named(table.columns, wanted):
        is_position = wanted.isdecimal() and 1 <= int(wanted) <= len(table.columns)
        if not is_position or table.name == nodes.table.name:
            return False
    endpoints = (
        columns.given(table, own.source_col, "--source-col"),
        columns.given(table, own.target_col, "--target-col"),
    )
    return len(table.columns) > 2 and columns.given(table, wanted, "--weight-col") not in endpoints


def ends_by_title(table: Table, source: str, target: str, options: ReadOptions) -> ReadOptions:
    """Between two types, a column that is named after one of them is that end."""
    if source == target or not table.has_header:
        return options

    def titled(kind: str) -> str | None:
        wanted = kinds.singular(kind.casefold())
        found = [title for title in table.columns if kinds.of_title(title).casefold() == wanted]
        return found[0] if len(found) == 1 else None

    near, far = options.source_col or titled(source), options.target_col or titled(target)
    return options if near == far else replace(options, source_col=near, target_col=far)


def of_one_table(
    edges: EdgeTable, nodes: NodeTable, kind: str, options: ReadOptions, *, bipartite: bool
) -> dict[str, EdgeTable]:
    """`bipartite`: the file says that its two ends have ids of their own."""
    typed = {
        name: _typed(one, name, nodes, kind, options, bipartite=bipartite)
        for name, one in by_type(edges, options.type_col).items()
    }
    one = next(iter(typed.values()))
    if options.type_col is None and one.source_type != one.target_type:
        return {one.target_type if one.source_type == kind else one.source_type: one}
    return typed


def doubts(typed: Mapping[str, EdgeTable], options: ReadOptions) -> tuple[str, ...]:
    """What `of_one_table` had to assume."""
    one = next(iter(typed.values()))
    if kinds.OTHER in typed and not options.via:
        return (
            "One end never has a labelled id, so it is read as another type of node. If it is the "
            "same type, its ids are spelt differently, and the figures do not hold.",
        )
    is_numbered = all(names.is_number(str(value)) for value in one.table.sample(one.target)[:20])
    if options.type_col and is_numbered and not options.via:
        return (
            "A number is the same node in every relation. If some lead to nodes with numbers of "
            "their own, state the types in a card.",
        )
    return ()


def _typed(
    edges: EdgeTable,
    name: str,
    nodes: NodeTable,
    kind: str,
    options: ReadOptions,
    *,
    bipartite: bool,
) -> EdgeTable:
    table = edges.table
    spaces = [kinds.id_space(table.columns[at]) for at in (edges.source, edges.target)]
    far, other = None, options.via
    if options.via or bipartite:
        far = edges.target
    elif spaces[0] != spaces[1] and not nodes.other_end:
        far = edges.source if spaces[1] == kind else edges.target
    elif edges.declared is None and not options.exact_ids:
        far = kinds.far_end(edges, nodes, kind)
    if far is None:
        return kinds.with_types(edges, kind, kind)
    if other is None and table.has_header and not kinds.may_be(table.columns[far], kind):
        other = kinds.of_title(table.columns[far])
    other = other or (kinds.OTHER if name == EDGES else name)
    other = f"{kinds.OTHER} {other}" if other == kind else other
    types = (kind, other) if far == edges.target else (other, kind)
    return kinds.with_types(replace(edges, declared=None), *types)


def by_type(edges: EdgeTable, wanted: str | None) -> dict[str, EdgeTable]:
    if wanted is None:
        return {EDGES: edges}
    table = edges.table
    at = columns.named(table.name, table.columns, wanted, "--type-col")
    counts: Counter[str] = Counter()
    for part in table.parts([at]):
        words, codes = _words(part().columns[0])
        for word, count in zip(words, np.bincount(codes).tolist(), strict=True):
            counts[word] += count
        if len(counts) > MOST_ROUTES:
            raise InputError(
                f"Column {quoted(table.title(at))} of {table.name} has over {MOST_ROUTES} "
                f"values: {listed(counts, 5)}.",
                "check --type-col, or pool the rarer values",
            )

    def has(word: str, found: list[Column]) -> Array:
        words, codes = _words(found[0])
        return np.array([one == word for one in words], bool)[codes]

    is_held = table.rows <= _MOST_HELD_ROWS and budget.fits(_HELD_ROW_BYTES * table.rows)
    whole = reshaping.held(table) if is_held else table
    found = {}
    for word, count in sorted(counts.items()):
        rows = reshaping.filtered(whole, [at], partial(has, word), OTHER_RELATION)
        found[word] = replace(edges, table=replace(rows, rows=count))
    return found or {EDGES: edges}


def _words(column: Column) -> tuple[list[str], Array]:
    encoded = arrays.to_arrow(arrays.plain(column)).dictionary_encode(null_encoding="encode")
    words = [str("" if v is None else v).strip() or "(none)" for v in encoded.dictionary.tolist()]
    return words, arrays.to_numpy(encoded.indices)


def with_times(
    edges: Mapping[str, EdgeTable], own: Mapping[str, str], options: ReadOptions
) -> tuple[dict[str, EdgeTable], tuple[str, ...]]:
    """`own` has the time columns that relations name for themselves. Also gives notes."""
    wanted, is_window = dict(own), bool(options.since or options.until)
    if title := options.time_col:
        key = [names.key(title)]
        titled = [name for name, one in edges.items() if columns.matching(one.table.columns, key)]
        wanted |= dict.fromkeys(titled or edges, title)
    if not wanted:
        if is_window:
            raise UsageError("--since and --until need the edges' times.", "give --time-col")
        return dict(edges), ()
    from graphaudit.infer.times import dated_edges

    found = {
        n: dated_edges(one, wanted[n], options) if n in wanted else one for n, one in edges.items()
    }
    if not is_window:
        return found, ()
    bounds = {"from": options.since, "before": options.until}
    window = " and ".join(f"{word} {time}" for word, time in bounds.items() if time)
    if not any(one.table.sample(one.source) for one in found.values()):
        raise UsageError(f"No edge row has a time {window}.", "check --since and --until")
    undated = [name for name in edges if name not in wanted]
    rest = f" {listed(undated)} has no times, and is kept whole." if undated else ""
    return found, (f"Only edge rows with a time {window} are used.{rest}",)
