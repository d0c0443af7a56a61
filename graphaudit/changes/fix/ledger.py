"""The record of every change that `fix` makes. The copy plus the ledger restores the input."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit import budget, footprint
from graphaudit.changes.fix.conversions import convert_for_parquet
from graphaudit.changes.fix.copied_tables import ID_ROLES, CopiedTable, copy_table
from graphaudit.changes.fix.repair import SplitChange
from graphaudit.changes.stored_data import kept_rows, part_codes
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import PARTS
from graphaudit.model.table import RowFilter, Table

_SCHEMA = pa.schema(
    (name, pa.int64() if name == "row" else pa.large_string())
    for name in ("rule", "change", "table", "row", "id", "other", "column", "old", "new")
)
# The ledger's word for each value of `part_codes`, such as "train" or "train+test".
_PART_NAMES = [
    "+".join(part for bit, part in enumerate(PARTS) if code >> bit & 1)
    for code in range(2 ** len(PARTS))
]


class Ledger:
    """An entry for each change, and the rows and columns that were removed."""

    def __init__(self) -> None:
        self._entries = [pa.Table.from_batches([], _SCHEMA)]  # `empty_table` imports pandas
        self._listed_filters: set[RowFilter] = set()  # the relations of one table share filters
        self.counts = Counter[tuple[str, str, str]]()  # by rule, change and table
        self.removed: dict[str, CopiedTable] = {}  # by the end of their file's name
        self.distinguishing_columns: list[str] = []  # repeated edges stay as they differ in these

    def add(
        self, rule: str, change: str, table_name: str, count: int, **fields: Column | str | None
    ) -> None:
        """Add `count` entries. Each field is a column, or one text for all of them.

        `row` counts from 0 here, and from 1 in the ledger.
        """
        if not count:
            return
        budget.claim(footprint.LEDGER_ENTRY * count, "The ledger")
        self.counts[rule, change, table_name] += count
        values = {"rule": rule, "change": change, "table": table_name, **fields}
        if (rows := fields.get("row")) is not None:
            values["row"] = np.asarray(rows) + 1
        columns = [
            _repeat(value, field.type, count)
            if isinstance(value := values.get(field.name), str | None)
            else _cast(value, field.type)
            for field in _SCHEMA
        ]
        self._entries.append(pa.table(columns, schema=_SCHEMA))

    def add_rows(
        self,
        rule: str,
        change: str,
        table_name: str,
        table: CopiedTable,
        rows: Array,
        **fields: Column | str,
    ) -> None:
        """Add an entry for each of these rows, with its ids and its position in the input."""
        ids = (arrays.take(table.column(role), rows) for role in ID_ROLES if role in table.roles)
        fields = dict(zip(("id", "other"), ids, strict=False)) | fields
        self.add(rule, change, table_name, len(rows), row=table.rows_in_input(rows), **fields)

    def convert(
        self, table_name: str, table: CopiedTable, used: Collection[str] = ()
    ) -> CopiedTable:
        """Return the table in types that can be written, and list each conversion."""
        table, conversions = convert_for_parquet(table, used)
        for change in conversions:
            fields = {"column": change.column, "old": change.old_type, "new": change.new_type}
            if change.rows is None:
                self.add("file-format", "column converted", table_name, 1, **fields)
            else:
                self.add_rows("file-format", "converted", table_name, table, change.rows, **fields)
        return table

    def add_filtered_rows(
        self, table_name: str, table: Table, roles: Mapping[str, int | None]
    ) -> None:
        """List and keep the rows that reading leaves out, under --skip-id or for a blank key."""
        for row_filter in table.filters:
            rule, unfiltered = row_filter.rule, row_filter.table
            if rule is None or row_filter in self._listed_filters:
                continue
            if (is_kept := kept_rows(row_filter)).all():
                continue
            self._listed_filters.add(row_filter)
            existing = range(len(unfiltered.columns))
            positions = {role: position for role, position in roles.items() if position in existing}
            left_out = copy_table(unfiltered, positions).filter(~is_kept)
            self.add_rows(rule, "left out", table_name, left_out, np.arange(len(left_out.rows)))
            stem = f"{table_name}-{rule}"
            self.removed[stem] = self.convert(stem, left_out)

    def add_split_change(self, change: SplitChange, graph: Graph) -> None:
        """Add an entry for each node and split in which the node's part changed."""
        before, after = (part_codes(side, graph.nodes) for side in (change.before, change.after))
        part_names, in_no_part = arrays.text_array(_PART_NAMES), np.zeros(graph.nodes, int)
        for split in range(max(len(before), len(after))):
            old, new = (
                side[split] if split < len(side) else in_no_part for side in (before, after)
            )
            nodes = np.flatnonzero(old != new)
            self.add(
                change.rule,
                "moved",
                "splits",
                len(nodes),
                id=arrays.take(graph.ids, nodes),
                column=f"split {split + 1}",
                old=arrays.take(part_names, old[nodes]),
                new=arrays.take(part_names, new[nodes]),
            )

    def to_arrow(self) -> Any:
        return pa.concat_tables(self._entries)


def _repeat(text: str | None, dtype: Any, count: int) -> Any:
    """Return a column with the same text, or with null, in every row."""
    if text is None:
        return pa.nulls(count, dtype)
    return pa.repeat(arrays.text_array([text])[0], count)


def _cast(column: Column, dtype: Any) -> Any:
    """Convert a column to a ledger field's type. Ids that are bytes are written in hex."""
    column = arrays.to_arrow(arrays.plain(column))
    if pa.types.is_fixed_size_binary(column.type):
        return pa.array([cell and cell.hex() for cell in column.tolist()], dtype)
    return column.cast(dtype)
