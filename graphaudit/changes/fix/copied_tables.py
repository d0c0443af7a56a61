"""A dataset's tables in memory, with every cell as it is stored."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from graphaudit import budget, footprint
from graphaudit.changes.stored_data import column_names, kept_rows, unique_name
from graphaudit.kernels import arrays, cells
from graphaudit.kernels.runs import pair_keys
from graphaudit.kernels.types import Array, Column
from graphaudit.model.dataset import EDGES, NODE, EdgeTable, NodeTable
from graphaudit.model.graph import Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.row_numbers import is_row_number
from graphaudit.model.table import Table
from graphaudit.model.targets import Classification, MultiLabel, Regression

ID_ROLES = ("id", "source", "target")
_MICROSECONDS_PER_SECOND = 1e6


@dataclass(frozen=True, eq=False)
class CopiedTable:
    """One table of the copy, with the way back to the input's rows and columns."""

    rows: Any  # an Arrow table
    roles: Mapping[str, str]  # the name of each role's column
    is_text: bool = False  # it came from a text file, and is written as CSV
    source: Table | None = None  # the table that the rows were read from
    names: Mapping[int, str] = field(default_factory=dict)  # by position in `source`
    ids: Mapping[str, Column] = field(default_factory=dict)  # by role, as the graph reads them
    input_rows: Array | None = None  # each row's position in its file, if some were left out
    row_numbers: Collection[str] = ()  # the columns that only number the rows

    def column(self, role: str) -> Column:
        """Return a role's column. Ids are as the graph reads them, so they may be case-folded."""
        return self.ids[role] if role in self.ids else arrays.plain(self.rows[self.roles[role]])

    @property
    def primary_key(self) -> str | None:
        return self.source.keys.primary_column if self.source and self.source.keys else None

    def copied_names(self, source_names: Iterable[str]) -> list[str]:
        """Return the copy's names for the columns that `Table.column_name` gives these names."""
        assert self.source is not None
        by_source: dict[str, list[str]] = {}
        for position, name in self.names.items():
            by_source.setdefault(self.source.column_name(position), []).append(name)
        return [name for source in dict.fromkeys(source_names) for name in by_source[source]]

    def time_column(self, position: int) -> str:
        """Return the copy's name for the column that the times at `position` were parsed from."""
        assert self.source is not None
        if position in self.names:
            return self.names[position]
        return self.names[dict(self.source.time_sources)[position]]

    def rows_in_input(self, rows: Array) -> Array:
        """Return the positions of these rows in the input file."""
        return rows if self.input_rows is None else self.input_rows[rows]

    def filter(self, mask: Array) -> "CopiedTable":
        """Return the table with only the rows in the mask."""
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

    def with_id_column(self, ids: Column) -> "CopiedTable":
        """Return the table with a first column of ids, for rows that had only their position."""
        name = unique_name("id", self.rows.column_names)
        rows = self.rows.add_column(0, name, cells.as_arrow(ids))
        return replace(self, rows=rows, roles={**self.roles, "id": name}, ids={"id": ids})

    def row_codes(self, rows: Array, *, ignored: Collection[str | None]) -> Array:
        """Return a code for each of `rows`, which is equal for rows with the same cells.

        The `ignored` columns and those that only number the rows are not compared.
        """
        mask = np.zeros(len(self.rows), bool)
        mask[rows] = True
        ignored = {*ignored, *self.row_numbers}
        compared = (name for name in self.rows.column_names if name not in ignored)
        columns = [_cell_codes(cells.where(self.rows[name], mask)) for name in compared]
        codes = joint_codes([np.zeros(np.count_nonzero(mask), np.int64), *columns])
        return codes[np.flatnonzero(mask).searchsorted(rows)]


def joint_codes(columns: Sequence[Array]) -> Array:
    """Return a code from 0 for each row, equal for rows that are equal in all integer columns."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        pairs = pair_keys(codes, np.unique(column, return_inverse=True)[1])
        codes = np.unique(pairs, return_inverse=True)[1]
    return codes


def _cell_codes(column: Any) -> Array:
    """Return equal codes for equal cells. Cells that cannot be compared count as different."""
    column = arrays.to_arrow(arrays.plain(column))
    with suppress(pa.ArrowNotImplementedError):
        return arrays.to_numpy(column.dictionary_encode(null_encoding="encode").indices)
    with suppress(ValueError, OverflowError):  # Python has no nanoseconds and no infinite dates
        return _cell_codes(arrays.text_array(list(map(repr, column.to_pylist()))))
    return np.arange(len(column))


def replace_column(rows: Any, name: str, column: Any) -> Any:
    """Return an Arrow table with other cells in the column `name`."""
    return rows.set_column(rows.column_names.index(name), pa.field(name, column.type), column)


def replace_cells(column: Any, rows: Array, values: Any) -> Any:
    """Return the column with `values` in these rows, in the column's own type."""
    positions = np.arange(len(column))
    positions[rows] = len(column) + np.arange(len(rows))
    return append_cells(column, values).take(positions)


def append_cells(column: Any, values: Any) -> Any:
    """Return the column followed by `values`. Raise ArrowException if its type cannot hold them.

    A dictionary column gains new categories at the end of its dictionary.
    """
    dtype, column = column.type, arrays.contiguous(column)
    if not pa.types.is_dictionary(dtype):
        return pa.concat_arrays([column, arrays.contiguous(values).cast(dtype)])
    values = arrays.contiguous(values).cast(dtype.value_type)
    new = values.unique().drop_null()
    new = new.filter(compute.invert(compute.is_in(new, column.dictionary)))
    categories = pa.concat_arrays([column.dictionary, new])
    codes = compute.index_in(values, categories).cast(dtype.index_type)
    indices = pa.concat_arrays([column.indices, codes])
    return pa.DictionaryArray.from_arrays(indices, categories, ordered=dtype.ordered)


def copy_table(
    table: Table,
    roles: Mapping[str, int | None],
    features: Collection[int] = (),
    *,
    only_roles: bool = False,
) -> CopiedTable:
    """Read all of a table's stored columns. `roles` and `features` give column positions.

    With `only_roles`, the columns that have no role and hold no times are left out.
    """
    positions = {role: position for role, position in roles.items() if position is not None}
    names = column_names(table, {position: role for role, position in positions.items()})
    with_role = {*positions.values(), *features, *dict(table.time_sources).values()}
    if only_roles:
        names = {position: name for position, name in names.items() if position in with_role}
    stored: Any = table.stored(list(names))
    rows = stored.rename_columns(list(names.values()))
    budget.claim(footprint.table_split(rows.nbytes), f"Copying {table.name}")
    input_rows = None
    for mask in map(kept_rows, table.filters):
        input_rows = np.flatnonzero(mask) if input_rows is None else input_rows[mask]
    row_numbers = [
        name
        for position, name in names.items()
        if position not in with_role and is_row_number(table, position)
    ]
    return CopiedTable(
        rows.unify_dictionaries(),
        {role: names[position] for role, position in positions.items()},
        is_text=table.delimiter is not None,
        source=table,
        names=names,
        ids={role: table.read(positions[role]) for role in ID_ROLES if role in positions},
        input_rows=input_rows,
        row_numbers=row_numbers,
    )


def copy_node_table(nodes: NodeTable | None, graph: Graph) -> CopiedTable:
    """Read the node table, or make one from the graph if the input has none.

    Nodes without ids get their row numbers, and classes that the format names are written by name.
    """
    if nodes is None or nodes.target_columns:
        columns = {"id": cells.as_arrow(graph.ids), "label": _label_column(graph)}
        if (times := graph.task.times) is not None:
            columns["time"] = _time_column(times.values, is_date=times.is_date)
        return CopiedTable(pa.table(columns), {name: name for name in columns})
    indicator_columns = {
        str(number): position for number, position in enumerate(nodes.indicator_columns)
    }
    roles = {"id": nodes.id} | (indicator_columns or {"label": nodes.label})
    table = copy_table(nodes.table, roles, nodes.feature_columns)
    if nodes.id is None:
        table = table.with_id_column(np.arange(len(table.rows)))
    if nodes.class_names and "label" in table.roles and graph.label_rows is not None:
        labels = _label_column(graph).take(arrays.to_arrow(graph.label_rows))
        table = replace(table, rows=replace_column(table.rows, table.roles["label"], labels))
    return table


def edge_tables_from_graph(graph: Graph) -> dict[str, EdgeTable]:
    """Make an edge table for each relation of a graph whose files are not available.

    Repeated rows with weights stay merged, unless they have dates.
    """
    tables = {}
    for part in graph.each_relation(chains=False):
        name, dated = part.origin.relation or EDGES, part.relation.dated
        keys, weights = part.relation.rows()
        sources, targets = part.endpoint_ids(keys)
        columns: dict[str, Any] = {"source": sources, "target": targets}
        if weights is not None:
            columns["weight"] = weights
        if dated:
            columns["time"] = _time_column(dated.times, is_date=dated.is_date)
        is_shared = isinstance(part.links, SharedNeighbours)
        tables[name] = EdgeTable(
            table=Table.of(name, columns),
            weight=None if weights is None else list(columns).index("weight"),
            time=list(columns).index("time") if dated else None,
            target_type=part.origin.route_types[1] if is_shared else NODE,
        )
    return tables


def _label_column(graph: Graph) -> Any:
    """Return each node's class name, number or list of labels as an Arrow array."""
    match graph.target:
        case MultiLabel() as target:
            nodes, labels = target.truth(slice(None)).nonzero()
            starts = nodes.searchsorted(np.arange(graph.nodes + 1))
            return pa.ListArray.from_arrays(starts, pa.array(target.names).take(labels))
        case Regression(values):
            return pa.array(values, from_pandas=True)
        case Classification() as target:
            # `pa.array` is avoided, since it imports pandas.
            names = arrays.text_array(target.spellings or target.names).cast(pa.string())
            codes = arrays.to_arrow(target.labels)
            no_label = pa.nulls(1, codes.type)[0]
            return names.take(compute.if_else(arrays.to_arrow(target.labelled), codes, no_label))


def _time_column(values: Array, *, is_date: bool) -> Any:
    """Return times as an Arrow array, with dates as timestamps and NaN as null."""
    if not is_date:
        return pa.array(values, from_pandas=True)
    microseconds = pa.array(np.round(values * _MICROSECONDS_PER_SECOND), from_pandas=True)
    return microseconds.cast("int64").cast(pa.timestamp("us"))
