"""The record of every change that `fix` makes."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit import budget
from graphaudit.changes import sheets
from graphaudit.changes.matching import part_codes
from graphaudit.changes.mending import Move
from graphaudit.changes.sheets import Sheet
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model.graph import Graph
from graphaudit.model.split_summary import PARTS
from graphaudit.model.table import RowFilter, Table

_ENTRY_BYTES = 160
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
        self._input_rows: dict[str, Array] = {}  # of each row that was read, where some were not
        self._listed: set[RowFilter] = set()  # the relations of one table share some
        self.removed: dict[str, Sheet] = {}  # the rows themselves, by table

    def add(
        self, rule: str, change: str, table: str, count: int, **cells: Column | str | None
    ) -> None:
        """A cell is one text for all the entries, or a column. `row` counts from 0 here."""
        if not count:
            return
        budget.claim(_ENTRY_BYTES * count, "The ledger")
        self.counts[rule, change, table] += count
        given = {"rule": rule, "change": change, "table": table, **cells}
        if (row := cells.get("row")) is not None:
            rows = np.asarray(row)
            rows = self._input_rows[table][rows] if table in self._input_rows else rows
            given["row"] = rows + 1
        columns = [
            pa.repeat(pa.scalar(cell, field.type), count)
            if isinstance(cell := given.get(field.name), str | None)
            else arrays.to_arrow(cell).cast(field.type)
            for field in _SCHEMA
        ]
        self._entries.append(pa.table(columns, schema=_SCHEMA))

    def add_left_out(self, name: str, table: Table, roles: Mapping[str, int | None]) -> None:
        """List the rows that reading leaves out. Call it before any other entry of that table."""
        for step in table.filters:
            batches = (part().columns for part in step.table.parts(step.by))
            masks = [step.keep(list(map(arrays.plain, columns))) for columns in batches]
            if not masks or (stays := np.concatenate(masks)).all():
                continue
            if step.rule is not None and step not in self._listed:
                self._listed.add(step)
                own = {r: at for r, at in roles.items() if at in range(len(step.table.columns))}
                gone = sheets.of_table(step.table, own).where(~stays)
                titles = (
                    gone.roles[role] for role in ("id", "source", "target") if role in gone.roles
                )
                cells = dict(zip(("id", "other"), (gone.rows[t] for t in titles), strict=False))
                at = np.flatnonzero(~stays)
                self.add(step.rule, "left out", name, len(at), row=at, **cells)
                self.removed[f"{name}-{step.rule}"] = gone
            self._input_rows[name] = self._input_rows.get(name, np.arange(len(stays)))[stays]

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
