"""A dataset's tables in memory, with every cell as it is stored."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit import budget, footprint
from graphaudit.changes.unread import is_column
from graphaudit.kernels import arrays, cells
from graphaudit.kernels.runs import pair_keys
from graphaudit.kernels.types import Array, Column
from graphaudit.model.dataset import EDGES, NODE, EdgeTable, NodeTable
from graphaudit.model.graph import Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.row_numbers import is_row_number
from graphaudit.model.table import RowFilter, Table
from graphaudit.model.targets import Classification, MultiLabel, Regression

ID_ROLES = ("id", "source", "target")


@dataclass(frozen=True, eq=False)
class Sheet:
    rows: Any  # an Arrow table
    roles: Mapping[str, str]  # the column name of each role
    is_text: bool = False
    source: Table | None = None  # that the rows were read from
    titles: Mapping[int, str] = field(default_factory=dict)  # by position in `source`
    ids: Mapping[str, Column] = field(default_factory=dict)  # by role, as the graph reads them
    input_rows: Array | None = None  # each row's position in its file, if some were left out
    row_numbers: Collection[str] = ()  # the columns that only number the rows

    def column(self, role: str) -> Column:
        """Ids are as the graph reads them, which under `--id-case fold` is not as stored."""
        return self.ids[role] if role in self.ids else arrays.plain(self.rows[self.roles[role]])

    @property
    def primary_key(self) -> str | None:
        return self.source.keys.primary if self.source and self.source.keys else None

    def rows_in_input(self, rows: Array) -> Array:
        return rows if self.input_rows is None else self.input_rows[rows]

    def where(self, mask: Array) -> "Sheet":
        if mask.all():
            return self
        columns = [cells.where(column, mask) for column in self.rows.columns]
        rows = np.flatnonzero(mask)
        return replace(
            self,
            rows=pa.table(columns, schema=self.rows.schema),
            ids={role: arrays.take(ids, rows) for role, ids in self.ids.items()},
            input_rows=self.rows_in_input(rows),
        )

    def row_codes(self, rows: Array, *, ignored: Collection[str | None]) -> Array:
        """Equal for those of `rows` that have the same cells. Row numbers are not compared."""
        mask = np.zeros(len(self.rows), bool)
        mask[rows] = True
        ignored = {*ignored, *self.row_numbers}
        compared = (name for name in self.rows.column_names if name not in ignored)
        columns = [_cell_codes(cells.where(self.rows[name], mask)) for name in compared]
        codes = joint_codes([np.zeros(np.count_nonzero(mask), np.int64), *columns])
        return codes[np.flatnonzero(mask).searchsorted(rows)]


def joint_codes(columns: Sequence[Array]) -> Array:
    """Numbers from 0, equal for the rows that are equal in all these columns of integers."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        pairs = pair_keys(codes, np.unique(column, return_inverse=True)[1])
        codes = np.unique(pairs, return_inverse=True)[1]
    return codes


def _cell_codes(column: Any) -> Array:
    """Equal for equal cells. Cells that cannot be compared count as different."""
    column = arrays.to_arrow(arrays.plain(column))
    with suppress(pa.ArrowNotImplementedError):
        return arrays.to_numpy(column.dictionary_encode(null_encoding="encode").indices)
    with suppress(ValueError, OverflowError):  # Python has no nanoseconds and no infinite dates
        return _cell_codes(arrays.text_array(list(map(repr, column.to_pylist()))))
    return np.arange(len(column))


def free_title(wanted: str, taken: Collection[str]) -> str:
    return free_title(f"{wanted}_", taken) if wanted in taken else wanted


def with_column(rows: Any, title: str, column: Any) -> Any:
    """The Arrow table with other cells in this column."""
    position = rows.column_names.index(title)
    return rows.set_column(position, pa.field(title, column.type), column)


def with_cells(column: Any, rows: Array, values: Any) -> Any:
    """The column with `values` in these rows. A dictionary gains new values at its end."""
    positions = np.arange(len(column))
    positions[rows] = len(column) + np.arange(len(rows))
    return extended(column, values).take(positions)


def extended(column: Any, values: Any) -> Any:
    """The column with `values` after its own, in its type. Raises if that cannot hold them."""
    dtype, column = column.type, arrays.contiguous(column)
    if not pa.types.is_dictionary(dtype):
        return pa.concat_arrays([column, arrays.contiguous(values).cast(dtype)])
    from pyarrow import compute

    values = arrays.contiguous(values).cast(dtype.value_type)
    new = values.unique().drop_null()
    new = new.filter(compute.invert(compute.is_in(new, column.dictionary)))
    categories = pa.concat_arrays([column.dictionary, new])
    codes = compute.index_in(values, categories).cast(dtype.index_type)
    indices = pa.concat_arrays([column.indices, codes])
    return pa.DictionaryArray.from_arrays(indices, categories, ordered=dtype.ordered)


def kept_rows(step: RowFilter) -> Array:
    """A mask of the rows of `step.table` that the step keeps."""
    batches = (part().columns for part in step.table.parts(step.by))
    masks = [step.keep(list(map(arrays.plain, columns))) for columns in batches]
    return np.concatenate([np.empty(0, bool), *masks])


def of_table(table: Table, roles: Mapping[str, int | None], used: Collection[int] = ()) -> Sheet:
    """Columns without a name get that of their role, or their number."""
    positions = {role: position for role, position in roles.items() if position is not None}
    titles = _titles(table, {position: role for role, position in positions.items()})
    stored: Any = table.stored(list(titles))
    rows = stored.rename_columns(list(titles.values()))
    budget.claim(footprint.table_split(rows.nbytes), f"Copying {table.name}")
    input_rows = None
    for mask in map(kept_rows, table.filters):
        input_rows = np.flatnonzero(mask) if input_rows is None else input_rows[mask]
    return Sheet(
        rows.unify_dictionaries(),
        {role: titles[position] for role, position in positions.items()},
        is_text=table.delimiter is not None,
        source=table,
        titles=titles,
        ids={role: table.read(positions[role]) for role in ID_ROLES if role in positions},
        input_rows=input_rows,
        row_numbers=[
            title
            for position, title in titles.items()
            if position not in {*positions.values(), *used}
            and f"({table.title(position)})" not in table.columns  # times are parsed from it
            and is_row_number(table, position)
        ],
    )


def _titles(table: Table, roles: Mapping[int, str]) -> dict[int, str]:
    """A distinct name for each column that is copied. Columns keep their own where they can."""
    own = len(table.columns) - table.derived
    names = table.columns if table.has_header else ()
    titles: dict[int, str] = {}
    for position, name in enumerate(table.columns):
        if position not in roles and (position >= own or not is_column(table, position)):
            continue
        title = name if table.has_header and position < own else ""
        if not title or (position in roles and re.fullmatch(r"\(.*\)", title)):
            unnamed = "index" if table.has_header else f"column_{position + 1}"
            title = free_title(roles.get(position, unnamed), names)
        if title in titles.values():
            title = free_title(title, [*names, *titles.values()])
        titles[position] = title
    return titles


def of_nodes(nodes: NodeTable | None, graph: Graph) -> Sheet:
    """Nodes that went by row get their numbers as ids, and classes that have names get those."""
    if nodes is None or nodes.other_end:
        columns = {"id": cells.as_arrow(graph.ids), "label": _labels(graph)}
        if graph.task.times is not None:
            columns["time"] = _times(graph.task.times.values, is_date=graph.task.times.is_date)
        return Sheet(pa.table(columns), {title: title for title in columns})
    parts = {str(number): position for number, position in enumerate(nodes.label_parts)}
    roles = {"id": nodes.id} | (parts or {"label": nodes.label})
    sheet = of_table(nodes.table, roles, nodes.feature_columns)
    if nodes.id is None:
        sheet = with_ids(sheet, np.arange(len(sheet.rows)))
    if nodes.class_names and "label" in sheet.roles and graph.label_rows is not None:
        labels = _labels(graph).take(graph.label_rows)
        sheet = replace(sheet, rows=with_column(sheet.rows, sheet.roles["label"], labels))
    return sheet


def with_ids(sheet: Sheet, ids: Column) -> Sheet:
    """A table whose rows went by position, with a first column of their ids."""
    title = free_title("id", sheet.rows.column_names)
    rows = sheet.rows.add_column(0, title, cells.as_arrow(ids))
    return replace(sheet, rows=rows, roles={**sheet.roles, "id": title}, ids={"id": ids})


def _labels(graph: Graph) -> Any:
    match graph.target:
        case MultiLabel() as sets:
            nodes, labels = sets.truth(slice(None)).nonzero()
            starts = nodes.searchsorted(np.arange(graph.nodes + 1))
            return pa.ListArray.from_arrays(starts, pa.array(sets.names).take(labels))
        case Regression(values):
            return pa.array(values, from_pandas=True)
        case Classification() as target:
            names = pa.array(target.spellings or target.names, pa.string())
            return names.take(pa.array(target.labels, mask=~target.labelled))


def _times(values: Any, *, is_date: bool) -> Any:
    found = pa.array(np.round(values * 1e6) if is_date else values, from_pandas=True)
    return found.cast("int64").cast(pa.timestamp("us")) if is_date else found


def edge_tables(graph: Graph) -> dict[str, EdgeTable]:
    """For a graph whose files are not at hand. Unless they have dates, weighted rows are merged."""
    found = {}
    for one in graph.each_relation(chains=False):
        name, (keys, weights) = one.origin.relation or EDGES, one.relation.rows()
        dated, is_shared = one.relation.dated, isinstance(one.links, SharedNeighbours)
        columns: dict[str, Any] = dict(
            zip(("source", "target"), one.endpoint_ids(keys), strict=True)
        )
        columns |= {} if weights is None else {"weight": weights}
        columns |= {"time": _times(dated.times, is_date=dated.is_date)} if dated else {}
        found[name] = EdgeTable(
            table=Table.of(name, columns),
            weight=None if weights is None else 2,
            time=len(columns) - 1 if dated else None,
            target_type=one.origin.route_types[1] if is_shared else NODE,
        )
    return found
