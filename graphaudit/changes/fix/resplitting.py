"""Making splits that no group of copies crosses, and writing a split into the node table.

`groups` always has a group number for every node. A new split depends only on the ids, the dates
and the seed, and never on the order of the rows.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.changes.fix.copied_tables import replace_cells, replace_column
from graphaudit.changes.stored_data import part_codes
from graphaudit.errors import UsageError
from graphaudit.infer.columns import split_columns
from graphaudit.kernels.runs import first_of_group
from graphaudit.kernels.types import Array
from graphaudit.learn import splitting
from graphaudit.model.graph import Graph, Splits
from graphaudit.model.summaries import PARTS
from graphaudit.model.table import SAMPLE_ROWS

_PART_WORDS = ("train", "valid", "test")  # as a new split column spells them


def keep_groups_together(graph: Graph, splits: Splits, groups: Array, seed: int) -> Splits:
    """Move each group to the part of a random member, which keeps the parts' sizes on average.

    A chronological split stays chronological: a node with a copy in an earlier part is put in no
    part instead.
    """
    order = splitting.random_keys(graph, seed).argsort()
    moved = splits.map(np.copy)
    for masks in zip(*vars(moved).values(), strict=True):
        if _is_chronological(graph, train=masks[0], test=masks[-1]):
            is_group_placed = np.zeros(graph.nodes, bool)
            for mask in masks:
                mask &= ~is_group_placed[groups]
                is_group_placed[groups[mask]] = True
        else:
            members = order[np.any(masks, axis=0)[order]]
            representatives = members[first_of_group(groups[members])]
            for mask in masks:
                mask[members] = mask[representatives]
    return moved


def _is_chronological(graph: Graph, *, train: Array, test: Array) -> bool:
    if graph.task.times is None:
        return False
    times = graph.task.times.values
    earlier, later = (times[mask & ~np.isnan(times)] for mask in (train, test))
    if not len(earlier) or not len(later):
        return False
    # The two parts may share the date of the cut, but a random split has the same dates in both.
    return bool(earlier.max() <= later.min() and earlier.min() < later.max())


def split_by_time(graph: Graph, groups: Array) -> Splits:
    """Split the labelled nodes at two dates, with at least one date in each part.

    A node is in no part if it has no date, or if a copy of it is in an earlier part.
    """
    if graph.task.times is None:
        raise UsageError("--resplit time needs the nodes' dates.", "give --node-time-col")
    times = graph.task.times.values
    is_used = graph.target.labelled & ~np.isnan(times)
    dates, counts = np.unique(times[is_used], return_counts=True)
    if len(dates) < len(PARTS):
        raise UsageError("The labelled nodes have fewer than three dates.", "give --resplit random")
    train_end, validation_end = (counts.cumsum() / counts.sum()).searchsorted(splitting.CUTS)
    train_end = min(train_end, len(dates) - len(PARTS))
    validation_end = np.clip(validation_end, train_end + 1, len(dates) - 2)
    parts = dates[[train_end, validation_end]].searchsorted(times)
    earliest_part = np.full(graph.nodes, len(PARTS) - 1)
    np.minimum.at(earliest_part, groups[is_used], parts[is_used])
    is_placed = is_used & (parts == earliest_part[groups])
    return splitting.as_splits(graph, np.where(is_placed, parts, splitting.NO_PART))


def find_split_columns(rows: Any) -> dict[str, str]:
    """Return the names of an Arrow table's split columns, by role.

    The roles are the parts if each has a mask column. Otherwise there is one column of words.
    """

    def samples(column: int) -> Iterator[list[Any]]:
        yield rows[column][:SAMPLE_ROWS].to_pylist()
        yield rows[column].unique().to_pylist()

    positions = split_columns(rows.column_names, samples)
    return {role: rows.column_names[position] for role, position in positions.items()}


def update_split_columns(rows: Any, old: Splits, new: Splits, columns: Mapping[str, str]) -> Any:
    """Return the table with the split `new` in the `columns` that held the split `old`.

    A row that moves takes its cells from a row that was in its new part, so the columns keep their
    type and spelling. A word for no part is a blank. Return None if there is no row to take from.
    """
    if len(old.train) > 1 or len(new.train) > 1:
        return None
    old_parts, new_parts = (part_codes(splits, len(rows))[0] for splits in (old, new))
    example_of_part = np.full(2 ** len(PARTS), -1)
    example_of_part[old_parts] = np.arange(len(rows))
    taken_from = np.where(old_parts == new_parts, np.arange(len(rows)), example_of_part[new_parts])
    is_blank = (taken_from < 0) & (new_parts == 0) & (not _are_masks(columns))
    if (taken_from[~is_blank] < 0).any():
        return None
    for name in columns.values():
        rows = replace_column(rows, name, rows[name].take(pa.array(taken_from, mask=is_blank)))
    return rows


def write_split_columns(rows: Any, splits: Splits, columns: Mapping[str, str]) -> Any:
    """Return the table with the split in its own `columns`, or else in a new column "split".

    Return None if neither can hold it.
    """
    if (new_columns := _fill_columns(splits, columns)) is not None:
        for name, column in new_columns.items():
            if pa.types.is_dictionary(rows[name].type):
                with suppress(pa.ArrowException):
                    column = replace_cells(rows[name], np.arange(len(rows)), column)
            rows = replace_column(rows, name, column)
        return rows
    rows, words = rows.drop_columns(list(columns.values())), _as_words(splits)
    if words is None or "split" in rows.column_names:
        return None
    return rows.append_column("split", words)


def _are_masks(columns: Mapping[str, str]) -> bool:
    return set(columns) <= set(PARTS)


def _fill_columns(splits: Splits, columns: Mapping[str, str]) -> dict[str, Any] | None:
    """Return new cells for the user's split columns, by name, if those can hold the split."""
    masks = vars(splits)
    if len(splits.train) > 1 or not columns:
        return None
    if not _are_masks(columns):
        words = _as_words(splits) if len(columns) == 1 else None
        return None if words is None else dict.fromkeys(columns.values(), words)
    if any(mask.any() for part, mask in masks.items() if part not in columns):
        return None
    return {name: pa.array(masks[part][0]) for part, name in columns.items()}


def _as_words(splits: Splits) -> Any:
    """Return a column of words, or None unless it would be read back as this split.

    That takes one split, with some training nodes and no node in two parts.
    """
    masks = np.vstack(list(vars(splits).values()))
    if len(masks) > len(PARTS) or masks.sum(axis=0).max(initial=0) > 1 or not splits.train.any():
        return None
    return pa.array(_PART_WORDS).take(pa.array(masks.argmax(axis=0), mask=~masks.any(axis=0)))
