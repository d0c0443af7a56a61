"""The record of every change that `fix` makes."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit import budget, footprint
from graphaudit.changes import conversions, sheets
from graphaudit.changes.matching import part_codes
from graphaudit.changes.repair import Move
from graphaudit.changes.sheets import Sheet
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import PARTS
from graphaudit.model.table import RowFilter, Table

_TEXTS = ("id", "other", "column", "old", "new")
_SCHEMA = pa.schema(
    [(title, pa.large_string()) for title in ("rule", "change", "table")]
    + [("row", pa.int64())]
    + [(title, pa.large_string()) for title in _TEXTS]
)


class Ledger:
    def __init__(self) -> None:
        self._entries = [_SCHEMA.empty_table()]
        self.counts = Counter[tuple[str, str, str]]()  # by rule, change and table
        self._listed: set[RowFilter] = set()  # the relations of one table share some
        self.removed: dict[str, Sheet] = {}  # the rows themselves, by table

    def add(
        self, rule: str, change: str, table: str, count: int, **cells: Column | str | None
    ) -> None:
        """A cell is one text for all the entries, or a column. `row` counts from 0 here."""
        if not count:
            return
        budget.claim(footprint.LEDGER_ENTRY * count, "The ledger")
        self.counts[rule, change, table] += count
        given = {"rule": rule, "change": change, "table": table, **cells}
        if (rows := cells.get("row")) is not None:
            given["row"] = np.asarray(rows) + 1
        columns = [
            pa.repeat(pa.scalar(cell, field.type), count)
            if isinstance(cell := given.get(field.name), str | None)
            else _cast(cell, field.type)
            for field in _SCHEMA
        ]
        self._entries.append(pa.table(columns, schema=_SCHEMA))

    def add_rows(
        self, rule: str, change: str, table: str, sheet: Sheet, rows: Array, **cells: Column | str
    ) -> None:
        """An entry for each of these rows of the sheet, with its ids."""
        roles = (role for role in sheets.ID_ROLES if role in sheet.roles)
        ids = (arrays.take(sheet.column(role), rows) for role in roles)
        cells = dict(zip(("id", "other"), ids, strict=False)) | cells
        self.add(rule, change, table, len(rows), row=sheet.rows_in_input(rows), **cells)

    def storable(self, table: str, sheet: Sheet, used: Collection[str] = ()) -> Sheet:
        """The sheet as it can be written. Lists each column or cell that gets another type."""
        sheet, changes = conversions.storable(sheet, used)
        for change in changes:
            cells = {"column": change.column, "old": change.old_type, "new": change.new_type}
            if change.rows is None:
                self.add("file-format", "column converted", table, 1, **cells)
            else:
                self.add_rows("file-format", "converted", table, sheet, change.rows, **cells)
        return sheet

    def add_left_out(self, name: str, table: Table, roles: Mapping[str, int | None]) -> None:
        """List the rows that reading leaves out."""
        for step in table.filters:
            if step.rule is None or step in self._listed or (kept := sheets.kept_rows(step)).all():
                continue
            self._listed.add(step)
            own = range(len(step.table.columns))
            positions = {role: position for role, position in roles.items() if position in own}
            left_out, stem = (
                sheets.of_table(step.table, positions).where(~kept),
                f"{name}-{step.rule}",
            )
            self.add_rows(step.rule, "left out", name, left_out, np.arange(len(left_out.rows)))
            self.removed[stem] = self.storable(stem, left_out)

    def add_move(self, move: Move, graph: Graph) -> None:
        before, after = (part_codes(splits, graph.nodes) for splits in (move.before, move.after))
        words = pa.array(
            ["+".join(p for at, p in enumerate(PARTS) if code >> at & 1) for code in range(8)]
        )
        for at in range(max(len(before), len(after))):
            old, new = (
                c[at] if at < len(c) else np.zeros(graph.nodes, int) for c in (before, after)
            )
            nodes = np.flatnonzero(old != new)
            self.add(
                move.rule,
                "moved",
                "splits",
                len(nodes),
                id=arrays.take(graph.ids, nodes),
                column=f"split {at + 1}",
                old=words.take(old[nodes]),
                new=words.take(new[nodes]),
            )

    def table(self) -> Any:
        return pa.concat_tables(self._entries)


def _cast(column: Column, dtype: Any) -> Any:
    """Ids that are bytes, such as UUIDs, are written in hex."""
    column = arrays.to_arrow(arrays.plain(column))
    if pa.types.is_fixed_size_binary(column.type):
        return pa.array([cell and cell.hex() for cell in column.tolist()], dtype)
    return column.cast(dtype)
