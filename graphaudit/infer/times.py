"""The time columns of the edges and the nodes, and what `--since` and `--until` mean."""

import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from msgspec import structs

from graphaudit.errors import InputError, UsageError, listed, quoted, suggestion
from graphaudit.infer import columns
from graphaudit.infer.edge_columns import Edges
from graphaudit.infer.ignored_columns import ignored_columns
from graphaudit.infer.located import Located
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.structure import Structure
from graphaudit.infer.time_columns import (
    DatedEndpoints,
    describe_times,
    infer_edge_time,
    infer_node_time,
)
from graphaudit.kernels import arrays
from graphaudit.model import epochs, names
from graphaudit.model.card import TimeColumn, window_text
from graphaudit.model.graph import TimeColumns
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.options.parsed import NO_COLUMN


def with_times(structure: Structure, located: Located) -> tuple[Structure, TimeColumns]:
    """Give the relations and the nodes their time columns, and return those columns' names."""
    options, source = located.options, located.files.source
    may_infer = source.takes_default_features
    relations, nodes, notes = dict(structure.relations), structure.nodes, structure.notes
    stated = _stated_columns(relations, located)
    for name, wanted in stated.items():
        if wanted != NO_COLUMN:
            rows = relations[name].rows_as_loaded(options)
            position = columns.named(rows.name, rows.columns, wanted, "--time-col")
            relations[name] = relations[name].with_spec(time=describe_times(rows, position))
    # A window applies to the stated columns alone, if there are any.
    if may_infer and not (window_text(options) and stated):
        for name, edges in structure.relations.items():
            if name not in stated and _may_have_own_times(edges, nodes):
                ignored = ignored_columns(edges.table.table, options, is_node_table=False)
                taken = (*edges.endpoints, edges.spec.weight, *ignored)
                choice = infer_edge_time(edges.table.input, edges.rows_as_loaded(options), taken)
                relations[name] = edges.with_spec(time=choice.time)
                notes += tuple(note for note in choice.notes if note not in notes)
    relations, window_notes = _with_window(relations, options)

    if options.node_time_column:
        nodes = _with_stated_node_time(nodes, options.node_time_column, options)
    elif may_infer and not options.node_time_col and not nodes.spec.target_columns:
        nodes = _with_inferred_node_time(nodes, relations, options)
    node_time = nodes.spec.time
    used = TimeColumns(
        node=nodes.load(options).table.column_name(node_time.position) if node_time else None,
        edges={
            name: edges.rows_as_loaded(options).table.column_name(edges.spec.time.position)
            for name, edges in relations.items()
            if edges.spec.time
        },
    )
    notes += window_notes
    return structs.replace(structure, relations=relations, nodes=nodes, notes=notes), used


def _stated_columns(relations: Mapping[str, Edges], located: Located) -> dict[str, str]:
    """Return the time column, or "none", of each relation for which an option or a card has one.

    RELATION=COL comes first, then a plain COL, and then a card's key for the relation.
    """
    stated = {
        name: keys["time_col"]
        for name, keys in located.relation_keys.items()
        if "time_col" in keys and name in relations
    }
    values, by_relation = located.options.time_col, {}
    if NO_COLUMN in values:
        stated = dict.fromkeys(relations, NO_COLUMN)
    for value in (value for value in values if value != NO_COLUMN):
        having = [
            name for name, edges in relations.items() if edges.table.matching([names.key(value)])
        ]
        relation, is_pair, column = value.partition("=")
        if having or not is_pair:
            stated |= dict.fromkeys(having or relations, value)
        else:
            by_relation[_relation_named(relation.strip(), relations)] = column.strip()
    return stated | by_relation


def _relation_named(wanted: str, relations: Mapping[str, Edges]) -> str:
    if wanted in relations:
        return wanted
    if len(matches := [name for name in relations if names.key(name) == names.key(wanted)]) == 1:
        return matches[0]
    raise UsageError(
        f"There is no relation {quoted(wanted)} for --time-col, only {listed(relations, 20)}.",
        suggestion(wanted, relations, "give --time-col RELATION=COL with one of those"),
    )


def _may_have_own_times(edges: Edges, nodes: Nodes) -> bool:
    """Return whether a relation's rows may be dated. The node table's dates are the nodes'."""
    is_node_table = edges.table.table.name == nodes.table.table.name and (
        edges.table.columns == nodes.table.columns and not nodes.spec.target_columns
    )
    return edges.spec.events is None and not is_node_table


def _with_window(
    relations: dict[str, Edges], options: ReadOptions
) -> tuple[dict[str, Edges], tuple[str, ...]]:
    """Apply `--since` and `--until` to the dated relations, and return a note that says so."""
    if not (window := window_text(options)):
        return relations, ()
    dated = {}
    for name, edges in relations.items():
        if time := edges.spec.time:
            bounds = _parse_window(edges.rows_as_loaded(options).table, time, options)
            dated[name] = edges.with_spec(time=structs.replace(time, window=bounds))
    if not dated:
        raise UsageError("--since and --until need the edges' times.", "give --time-col")
    undated = [name for name in relations if name not in dated]
    exception = f" {listed(undated)} has no times, and is kept whole." if undated else ""
    return relations | dated, (f"Only edge rows with a time {window} are used.{exception}",)


def _with_stated_node_time(nodes: Nodes, wanted: str, options: ReadOptions) -> Nodes:
    if nodes.spec.target_columns:
        raise UsageError("--node-time-col needs a node table.", "give the labels in a table")
    table = nodes.table.view(nodes.load(options).table)
    position = columns.named(table.name, table.columns, wanted, "--node-time-col")
    return nodes.with_spec(time=describe_times(table, position))


def _with_inferred_node_time(
    nodes: Nodes, relations: Mapping[str, Edges], options: ReadOptions
) -> Nodes:
    dated = []
    for edges in relations.values():
        spec = edges.spec
        sides = zip(
            edges.endpoints, (spec.source_type, spec.target_type), spec.node_keys, strict=True
        )
        endpoints = tuple(
            column
            for column, node_type, other_key in sides
            if node_type == nodes.spec.node_type and not other_key
        )
        if spec.time and endpoints:
            dated.append(DatedEndpoints(edges.rows_as_loaded(options), spec.time, endpoints))
    loaded = nodes.load(options)
    ignored = ignored_columns(nodes.table.table, options, is_node_table=True)
    taken = (nodes.spec.label, loaded.label, *ignored)
    choice = infer_node_time(nodes.table.view(loaded.table), loaded.id, taken, dated)
    return structs.replace(nodes.with_spec(time=choice.time), notes=nodes.notes + choice.notes)


def _parse_window(table: Table, time: TimeColumn, options: ReadOptions) -> tuple[float, float]:
    """Return `--since` and `--until` in the units of a time column."""
    from graphaudit.build.times import append_times

    ticks = None
    if not time.is_date:  # large numbers are probably Unix times, in seconds or a finer unit
        sample = append_times(table, time, "--time-col").sample(len(table.columns))
        ticks = epochs.ticks_per_second(np.nanmax([0, *sample]))
    since = _parse_bound("--since", options.since, time, ticks) if options.since else -np.inf
    until = _parse_bound("--until", options.until, time, ticks) if options.until else np.inf
    if since >= until:
        raise UsageError("--since is not before --until.", "the window leaves --until out")
    return since, until


def _parse_bound(option: str, text: str, time: TimeColumn, ticks: float | None) -> float:
    """Parse one bound. Beside Unix times with `ticks` a second, 2025 is a year."""
    from graphaudit.build.times import COMPACT_DATE, YEAR_LAST, parse_dates

    looks_like_date = re.fullmatch(rf"(19|20)\d\d([-/.].*)?|{COMPACT_DATE}", text)
    is_date = time.is_date or (ticks and looks_like_date)
    if not is_date and names.is_number(text):
        return float(text.replace(",", "."))
    if is_date and not re.match(YEAR_LAST, text):
        cells = arrays.text_array([re.sub(COMPACT_DATE, r"\1-\2-\3", text)])
        with suppress(InputError):
            if np.isfinite(seconds := parse_dates(cells, lambda _: option, lambda: False)[0]):
                return float(seconds) * (ticks or 1)
    form = "dates, such as 2025-01-31" if time.is_date else "plain numbers"
    raise UsageError(f"{option} cannot be {quoted(text)}.", f"the times are {form}; give one")
