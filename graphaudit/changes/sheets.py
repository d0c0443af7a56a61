"""A dataset's tables in memory, with every column as it was read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.errors import InputError
from graphaudit.kernels import arrays, bits, parallel
from graphaudit.kernels.types import Column
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.model.table import Table
from graphaudit.model.tables import EDGES, NODE, EdgeTable, NodeTable


@dataclass(frozen=True, eq=False)
class Sheet:
    rows: Any  # an Arrow table
    roles: Mapping[str, str]  # each one's column, by title
    is_text: bool = False

    def column(self, role: str) -> Column:
        return arrays.plain(self.rows[self.roles[role]])


def as_arrow(column: Column) -> Any:
    if arrays.is_numpy(column) and column.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(np.ravel(column), column.shape[1])
    return arrays.to_arrow(arrays.plain(column)) if arrays.is_numpy(column) else column


def free_title(wanted: str, taken: list[str]) -> str:
    return free_title(f"{wanted}_", taken) if wanted in taken else wanted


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

    def read(part: Any) -> Any:
        return pa.table(list(map(as_arrow, part().columns)), titles)

    parts = list(parallel.ordered_map(read, table.parts(wanted)))
    if not parts:
        parts = [pa.table({title: pa.array([], pa.string()) for title in titles})]
    if len({part.schema for part in parts}) > 1:
        columns = (arrays.concatenate([arrays.plain(p[title]) for p in parts]) for title in titles)
        parts = [pa.table(list(map(as_arrow, columns)), titles)]
    found = {role: titles[wanted.index(at)] for role, at in roles.items() if at is not None}
    return Sheet(pa.concat_tables(parts), found, table.delimiter is not None)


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
        at = rows.column_names.index(roles["label"])
        rows = rows.set_column(at, roles["label"], _labels(graph).take(graph.label_rows))
    return Sheet(rows, roles, sheet.is_text)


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
    """For a graph whose files are not at hand."""
    found = {}
    for one in graph.each_relation(chains=False):
        name, far_type, weights = one.origin.relation or EDGES, NODE, None
        if one.shared is not None:
            far, near = np.divmod(one.shared.keys, 1 << 32)
            ends = arrays.take(graph.ids, near), arrays.take(one.shared.far_ids, far)
            far_type = (one.origin.route or name).split("-")[1]
        else:
            *numbers, weights = one.edges.arcs()
            ends = arrays.take(graph.ids, numbers[0]), arrays.take(graph.ids, numbers[1])  # type: ignore[arg-type]
        columns = {"source": ends[0], "target": ends[1]} | (
            {} if weights is None else {"weight": weights}
        )
        weight = None if weights is None else 2
        found[name] = EdgeTable(table=Table.of(name, columns), weight=weight, target_type=far_type)
    return found
