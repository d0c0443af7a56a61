"""Splits that no group of nodes crosses. They depend on the ids and a seed alone.

A split as columns of the node table.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.changes.sheets import with_cells, with_column
from graphaudit.errors import UsageError
from graphaudit.infer.columns import split_columns
from graphaudit.kernels.runs import first_of_group
from graphaudit.kernels.types import Array
from graphaudit.learn import splitting
from graphaudit.model.graph import Graph, Splits
from graphaudit.model.table import SAMPLE_ROWS


def together(graph: Graph, splits: Splits, groups: Array, seed: int) -> Splits:
    """Each group goes where a random member is, which keeps the parts' sizes on average.

    A chronological split stays so: a node that has a copy in an earlier part is in no part.
    """
    order = splitting.random_keys(graph, seed).argsort()
    found = splits.map(np.copy)
    for masks in zip(*vars(found).values(), strict=True):
        placed = order[np.any(masks, axis=0)[order]]
        if _is_chronological(graph, train=masks[0], test=masks[-1]):
            is_taken = np.zeros(graph.nodes, bool)  # by group
            for mask in masks:
                mask &= ~is_taken[groups]
                is_taken[groups[mask]] = True
        else:
            leaders = placed[first_of_group(groups[placed])]
            for mask in masks:
                mask[placed] = mask[leaders]
    return found


def _is_chronological(graph: Graph, *, train: Array, test: Array) -> bool:
    if graph.task.times is None:
        return False
    times = graph.task.times.values
    earlier, later = (times[mask & ~np.isnan(times)] for mask in (train, test))
    if not len(earlier) or not len(later):
        return False
    # The two parts may share the date of the cut, but a random split has the same dates in both.
    return bool(earlier.max() <= later.min() and earlier.min() < later.max())


def at_random(graph: Graph, groups: Array, seed: int) -> Splits:
    """The stratified split that `signal` and `probe` make first, but with groups kept whole."""
    return splitting.random_split(graph, seed, groups=groups)


def by_time(graph: Graph, groups: Array, _seed: int) -> Splits:
    """A node is in no part if it has no date, or if a copy of it is in an earlier part."""
    if graph.task.times is None:
        raise UsageError("--resplit time needs the nodes' dates.", "give --node-time-col")
    times = graph.task.times.values
    is_used = graph.target.labelled & ~np.isnan(times)
    dates, counts = np.unique(times[is_used], return_counts=True)
    if len(dates) < 3:
        raise UsageError("The labelled nodes have under three dates.", "give --resplit random")
    first, second = (counts.cumsum() / counts.sum()).searchsorted(splitting.CUTS)
    first = min(first, len(dates) - 3)
    parts = dates[[first, np.clip(second, first + 1, len(dates) - 2)]].searchsorted(times)
    earliest = np.full(graph.nodes, 2)
    np.minimum.at(earliest, groups[is_used], parts[is_used])
    is_placed = is_used & (parts == earliest[groups])
    return splitting.as_splits(graph, np.where(is_placed, parts, splitting.NO_PART))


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
    type and their spelling. A row that leaves every part gets a blank. None if a part is new.
    """
    if len(old.train) > 1 or len(new.train) > 1:
        return None
    old_parts, new_parts = _part_codes(old), _part_codes(new)
    examples = np.full(2 ** len(vars(old)), -1)
    examples[old_parts] = np.arange(len(rows))
    origins = np.where(old_parts == new_parts, np.arange(len(rows)), examples[new_parts])
    is_blank = (origins < 0) & (new_parts == 0) & (not set(own) <= set(vars(old)))
    if (origins[~is_blank] < 0).any():
        return None
    for title in own.values():
        rows = with_column(rows, title, rows[title].take(pa.array(origins, mask=is_blank)))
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
