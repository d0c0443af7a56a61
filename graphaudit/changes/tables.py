"""Reading the stored cells of two versions of a table, so that they can be compared."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa
from pyarrow import compute

from graphaudit.changes.cells import Cells
from graphaudit.changes.rows import Rows
from graphaudit.changes.unread import is_column
from graphaudit.kernels import arrays, cells, text
from graphaudit.kernels.types import Array, Arrow
from graphaudit.model import names
from graphaudit.model.row_numbers import is_row_number, is_unnamed_index
from graphaudit.model.table import Table

_BLANK_KEY = "blank-key"  # the filter that leaves out rows which link nothing


class StoredTable:
    """A table with the roles that matter for comparing it.

    Args:
        table: The table as the dataset reads it.
        keys: The positions of the columns that identify a row. None means that its number does.
        roles: Columns that are matched by role, so that their names may differ between versions.
        covered: Columns that the graph's comparison covers, so that one version may lack them.
        left_out: Columns that are compared only as a part of the graph.
        row_ids: What identifies each row instead of its number, if `keys` is None.
        categories: Columns that the user declared to be categories.
    """

    def __init__(
        self,
        table: Table,
        keys: Sequence[int] | None,
        roles: Mapping[str, int] | None = None,
        covered: Collection[int] = (),
        left_out: Collection[int] = (),
        row_ids: Arrow | None = None,
        categories: Collection[int] = (),
    ) -> None:
        self.table, self.keys, self.roles = table, keys, roles or {}
        self._covered, self._row_ids, self._categories = covered, row_ids, categories
        self.names = _column_names(table)
        aside = {*(keys or ()), *left_out}
        self.attributes = [c for c in self.names if c not in aside and is_column(table, c)]

    def is_data(self, name: str) -> bool:
        """Whether the table has a column of this name that does more than number its rows."""
        has_role = {*self.roles.values(), *self._covered}
        return any(
            column in has_role or not is_row_number(self.table, column)
            for column in self.attributes
            if self.names[column] == name
        )

    def read(self, renamed: Mapping[int, str], *, folds_ids: bool) -> Rows:
        source = self.table.filters[0].table if self.table.filters else self.table
        wanted = [*(self.keys or ()), *self.attributes]
        stored = dict(zip(wanted, source.stored_columns(wanted) if wanted else [], strict=True))
        if any(step.rule != _BLANK_KEY for step in self.table.filters):
            is_kept = _requested_rows(self.table)
            stored = {column: cells.where(values, is_kept) for column, values in stored.items()}
        count = len(next(iter(stored.values()))) if stored else source.rows
        is_untyped = source.delimiter is not None
        keys = [Cells(_as_key(stored[key], folds_ids), is_untyped) for key in self.keys or ()]
        if self.keys is None:
            ids = arrays.to_arrow(np.arange(count)) if self._row_ids is None else self._row_ids
            keys = [Cells(ids)]
        named = {**self.names, **renamed}
        return Rows(
            count,
            keys,
            {
                named[c]: Cells(stored[c], is_untyped, c in self._categories)
                for c in self.attributes
            },
            {named[column] for column in self._covered if column in named},
        )


def read_both(old: StoredTable, new: StoredTable, *, folds_ids: bool) -> tuple[Rows, Rows]:
    """Both versions, with the same name for the columns of one role, and without row numbers."""
    renamed = {}
    for role in old.roles.keys() & new.roles.keys():
        name, column = old.names.get(old.roles[role]), new.roles[role]
        if name is not None and name not in new.names.values():
            renamed[column] = name
    sides = old.read({}, folds_ids=folds_ids), new.read(renamed, folds_ids=folds_ids)
    names = {table.names[column] for table in (old, new) for column in table.attributes}
    ignored = {name for name in names if not (old.is_data(name) or new.is_data(name))}
    before, after = (
        Rows(r.count, r.keys, {n: c for n, c in r.columns.items() if n not in ignored}, r.optional)
        for r in sides
    )
    return before, after


def _column_names(table: Table) -> dict[int, str]:
    """A distinct name for each stored column, by position. Those without one get `fix`'s."""
    named: dict[int, str] = {}
    taken = set()
    for column, name in enumerate(table.columns[: len(table.columns) - table.derived]):
        if not table.has_header:
            name = f"column_{column + 1}"
        elif is_unnamed_index(table, column):
            name = "index"
        while name in taken:
            name += "_"
        named[column] = name
        taken.add(name)
    return named


def _requested_rows(table: Table) -> Array:
    """A mask of the rows that the options select. It includes rows with a blank foreign key."""
    masks = []
    for step in table.filters:
        batches = (part().columns for part in step.table.parts(step.by))
        pieces = [step.keep(list(map(arrays.plain, columns))) for columns in batches]
        masks.append(np.concatenate([np.empty(0, bool), *pieces]))
    is_requested, rows = np.ones(len(masks[0]), bool), np.arange(len(masks[0]))
    for step, stays in zip(table.filters, masks, strict=True):
        if step.rule != _BLANK_KEY:
            is_requested[rows[~stays]] = False
        rows = rows[stays]
    return is_requested


def _as_key(ids: Arrow, folds_ids: bool) -> Arrow:
    """Text ids are matched as the graph matches them: trimmed, 7.0 as 7, and folded on request."""
    if pa.types.is_dictionary(ids.type):
        ids = ids.cast(ids.type.value_type)
    if not arrays.is_text(ids):
        return ids
    trimmed = compute.utf8_trim_whitespace(arrays.contiguous(ids))
    if compute.match_substring(trimmed, ".0").true_count:
        trimmed = compute.replace_substring_regex(trimmed, r"^(-?\d+)\.0+$", r"\1")
    return text.folded(trimmed) if folds_ids else trimmed


def matrix_column(table: Table) -> list[int]:
    """The one column that holds the feature matrix, if its name shows that."""
    spellings = (*names.FEATURES, "attributes")
    columns = [c for c, name in enumerate(table.columns) if names.key(name) in spellings]
    return columns if len(columns) == 1 else []
