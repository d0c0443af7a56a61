"""A split as columns of the node table."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.changes.sheets import with_cells, with_column
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Splits
from graphaudit.model.table import SAMPLE_ROWS
from graphaudit.schema.columns import split_columns


def own_columns(rows: Any) -> dict[str, str]:
    """The titles of the table's split columns, by role."""
    found = split_columns(
        rows.column_names,
        lambda at: iter([rows[at][:SAMPLE_ROWS].to_pylist(), rows[at].unique().to_pylist()]),
    )
    return {role: rows.column_names[at] for role, at in found.items()}


def with_moved_rows(rows: Any, old: Splits, new: Splits, own: Mapping[str, str]) -> Any:
    """The table whose columns `own` held the split `old`, with the split `new` in them.

    A row that moves takes its cells from one that was in its new part, so the columns keep their
    type and their spelling. None if there is no such row.
    """
    if len(old.train) > 1 or len(new.train) > 1:
        return None
    old_parts, new_parts = _part_codes(old), _part_codes(new)
    examples = np.full(2 ** len(vars(old)), -1)
    examples[old_parts] = np.arange(len(rows))
    origins = np.where(old_parts == new_parts, np.arange(len(rows)), examples[new_parts])
    if (origins < 0).any():
        return None
    for title in own.values():
        rows = with_column(rows, title, rows[title].take(origins))
    return rows


def _part_codes(masks: Splits) -> Array:
    """For each row of one split, a bit for each part that it is in."""
    bits = (mask[0].astype(np.int64) << bit for bit, mask in enumerate(vars(masks).values()))
    return np.asarray(sum(bits))


def with_split(rows: Any, masks: Splits, own: Mapping[str, str]) -> Any:
    """The table with the split in its own columns or in a new one. None if neither can hold it."""
    if (cells := _in_place(masks, own)) is not None:
        for title, column in cells.items():
            if pa.types.is_dictionary(rows[title].type):
                with suppress(pa.ArrowException):
                    column = with_cells(rows[title], np.arange(len(rows)), column)
            rows = with_column(rows, title, column)
        return rows
    rows, words = rows.drop_columns(list(own.values())), _as_words(masks)
    if words is None or "split" in rows.column_names:
        return None
    return rows.append_column("split", words)


def _in_place(masks: Splits, columns: Mapping[str, str]) -> dict[str, Any] | None:
    """New cells for the user's own columns, by title, if those can hold the split."""
    parts = vars(masks)
    if len(masks.train) > 1 or not columns:
        return None
    if not set(columns) <= set(parts):
        words = _as_words(masks) if len(columns) == 1 else None
        return None if words is None else dict.fromkeys(columns.values(), words)
    if any(mask.any() for part, mask in parts.items() if part not in columns):
        return None
    return {title: pa.array(parts[part][0]) for part, title in columns.items()}


def _as_words(masks: Splits) -> Any:
    """One split whose parts do not overlap, and which can be told from other columns."""
    parts = np.vstack(list(vars(masks).values()))
    if len(parts) > 3 or parts.sum(axis=0).max(initial=0) > 1 or not masks.train.any():
        return None
    codes = pa.array(parts.argmax(axis=0), mask=~parts.any(axis=0))
    return pa.array(["train", "valid", "test"]).take(codes)
