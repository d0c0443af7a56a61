"""A dataset's tables in memory, with every column as it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.changes import categories
from graphaudit.errors import InputError
from graphaudit.kernels import arrays, bits
from graphaudit.kernels.keys import pack
from graphaudit.kernels.types import Array, Column
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.model.table import Table
from graphaudit.model.tables import EDGES, NODE, EdgeTable, NodeTable


@dataclass(frozen=True, eq=False)
class Sheet:
    rows: Any  # an Arrow table
    roles: Mapping[str, str]  # each one's column, by title
    is_text: bool = False
    categorical: Mapping[str, Any] = field(default_factory=dict)  # as stored, by title

    def column(self, role: str) -> Column:
        return arrays.plain(self.rows[self.roles[role]])

    def where(self, mask: Array) -> "Sheet":
        return replace(self, rows=self.rows.filter(mask))


def as_arrow(column: Column) -> Any:
    if arrays.is_numpy(column) and column.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(np.ravel(column), column.shape[1])
    return arrays.to_arrow(arrays.plain(column)) if arrays.is_numpy(column) else column


def free_title(wanted: str, taken: list[str]) -> str:
    return free_title(f"{wanted}_", taken) if wanted in taken else wanted


def with_column(rows: Any, title: str, column: Any) -> Any:
    """With other cells under this title."""
    return rows.set_column(rows.column_names.index(title), title, column)


def of_table(table: Table, roles: Mapping[str, int | None]) -> Sheet:
    """Columns without a title get their role's name, or their number."""
    named = {at: role for role, at in roles.items() if at is not None}
    own = len(table.columns) - table.derived
    wanted = [
        at for at in range(len(table.columns)) if at in named or (at < own and _fits(table, at))
    ]
    titles: list[str] = []
    for at in wanted:
        title = table.columns[at] if table.has_header and at < own else ""
        if not title or (at in named and title.startswith("(")):
            title = named.get(at) or ("index" if table.has_header else f"column_{at + 1}")
        titles.append(free_title(title, titles))

    parts = [pa.table(list(map(as_arrow, part)), titles) for part in table.gather(wanted, copies=3)]
    if not parts:
        parts = [pa.table({title: pa.array([], pa.string()) for title in titles})]
    if len({part.schema for part in parts}) > 1:
        columns = (arrays.concatenate([arrays.plain(p[title]) for p in parts]) for title in titles)
        parts = [pa.table(list(map(as_arrow, columns)), titles)]
    found = {role: titles[wanted.index(at)] for role, at in roles.items() if at is not None}
    return Sheet(
        pa.concat_tables(parts), found, table.delimiter is not None, categories.of_table(table)
    )


def _fits(table: Table, at: int) -> bool:
    """A file of named arrays may also hold some of other lengths, which are no columns."""
    try:
        table.sample(at)
    except InputError:
        return False
    return True


def of_nodes(nodes: NodeTable | None, graph: Graph) -> Sheet:
    """Nodes that went by row get their numbers as ids, and classes that have names get those."""
    if nodes is None or nodes.other_end:
        columns = {"id": as_arrow(graph.ids), "label": _labels(graph)}
        if graph.times is not None:
            columns["time"] = _times(graph.times.values, is_date=graph.times.is_date)
        return Sheet(pa.table(columns), {title: title for title in columns})
    parts = {str(number): at for number, at in enumerate(nodes.label_parts)}
    sheet = of_table(nodes.table, {"id": nodes.id} | (parts or {"label": nodes.label}))
    rows, roles = sheet.rows, dict(sheet.roles)
    if nodes.id is None:
        roles["id"] = free_title("id", rows.column_names)
        rows = rows.add_column(0, roles["id"], pa.array(np.arange(len(rows))))
    if nodes.class_names and "label" in roles and graph.label_rows is not None:
        rows = with_column(rows, roles["label"], _labels(graph).take(graph.label_rows))
    return replace(sheet, rows=rows, roles=roles)


def _labels(graph: Graph) -> Any:
    if (sets := graph.label_sets) is not None:
        nodes, labels = bits.unpacked(sets.words, len(sets.names)).nonzero()
        starts = nodes.searchsorted(np.arange(graph.nodes + 1))
        return pa.ListArray.from_arrays(starts, pa.array(sets.names).take(labels))
    if graph.targets is not None and not graph.classes:
        return pa.array(graph.targets, from_pandas=True)
    names = pa.array(graph.spellings or graph.classes, pa.string())
    return names.take(pa.array(graph.labels, mask=graph.labels == UNLABELLED))


def _times(values: Any, *, is_date: bool) -> Any:
    found = pa.array(np.round(values * 1e6) if is_date else values, from_pandas=True)
    return found.cast("int64").cast(pa.timestamp("us")) if is_date else found


def edge_tables(graph: Graph) -> dict[str, EdgeTable]:
    """For a graph whose files are not at hand. Unless they have dates, weighted rows are merged."""
    found = {}
    for one in graph.each_relation(chains=False):
        name, (keys, weights) = one.origin.relation or EDGES, _rows(one)
        columns: dict[str, Any] = dict(zip(("source", "target"), one.ids_of(keys), strict=True))
        columns |= {} if weights is None else {"weight": weights}
        columns |= {"time": _times(one.dated.times, is_date=one.dated.is_date)} if one.dated else {}
        found[name] = EdgeTable(
            table=Table.of(name, columns),
            weight=None if weights is None else 2,
            time=len(columns) - 1 if one.dated else None,
            target_type=(one.origin.route or "").split("-")[1] if one.shared else NODE,
        )
    return found


def _rows(graph: Graph) -> tuple[Array, Array | None]:
    edges = graph.edges
    if graph.dated is not None:
        return graph.dated.keys, graph.dated.weights
    if graph.shared is not None:
        return np.append(graph.shared.keys, graph.shared.repeated), None
    source, target, weights = edges.arcs()
    keys = np.append(pack(source, target), ~edges.loops.astype(np.int64))
    if weights is None or edges.loop_weights is None:
        return np.append(keys, edges.repeated), None
    return keys, np.append(weights, edges.loop_weights)
