"""The record of every change that `fix` makes."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.changes.matching import part_codes
from graphaudit.changes.mending import Move
from graphaudit.changes.sheets import Sheet
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.model.graph import Graph
from graphaudit.model.split_summary import PARTS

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
        self.removed: dict[str, Sheet] = {}  # the rows themselves, by table

    def add(
        self, rule: str, change: str, table: str, count: int, **cells: Column | str | None
    ) -> None:
        """A cell is one text for all the entries, or a column. `row` counts from 0 here."""
        if not count:
            return
        self.counts[rule, change, table] += count
        given = {"rule": rule, "change": change, "table": table, **cells}
        if (row := cells.get("row")) is not None:
            given["row"] = np.asarray(row) + 1
        columns = [
            pa.repeat(pa.scalar(cell, field.type), count)
            if isinstance(cell := given.get(field.name), str | None)
            else arrays.to_arrow(cell).cast(field.type)
            for field in _SCHEMA
        ]
        self._entries.append(pa.table(columns, schema=_SCHEMA))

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
