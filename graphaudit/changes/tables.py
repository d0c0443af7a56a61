"""Reading the stored cells of two versions of a table, so that they can be compared."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa
from pyarrow import compute

from graphaudit.changes.cells import Cells
from graphaudit.changes.rows import Rows
from graphaudit.errors import InputError
from graphaudit.kernels import arrays, cells, text
from graphaudit.kernels.types import Array, Arrow
from graphaudit.model import names
from graphaudit.model.table import Table

# The names under which pandas and R write their row numbers.
_INDEX_NAMES = ("", "index", "Unnamed: 0", "__index_level_0__")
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
    """

    def __init__(
        self,
        table: Table,
        keys: Sequence[int] | None,
        roles: Mapping[str, int] | None = None,
        covered: Collection[int] = (),
        left_out: Collection[int] = (),
        row_ids: Arrow | None = None,
    ) -> None:
        self.table, self.keys, self.roles = table, keys, roles or {}
        self._covered, self._row_ids = covered, row_ids
        self.names = _column_names(table)
        aside = {*(keys or ()), *left_out}
        self.attributes = [column for column in self.names if column not in aside]
        self.unreadable: list[str] = []  # filled in by `read`

    def read(self, renamed: Mapping[int, str], *, folds_ids: bool) -> Rows:
        source = self.table.filters[0].table if self.table.filters else self.table
        stored = self._stored(source, [*(self.keys or ()), *self.attributes])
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
            {named[c]: Cells(stored[c], is_untyped) for c in self.attributes if c in stored},
            {named[column] for column in self._covered if column in named},
        )

    def _stored(self, source: Table, wanted: list[int]) -> dict[int, Arrow]:
        try:
            return dict(zip(wanted, source.stored_columns(wanted) if wanted else [], strict=True))
        except InputError:  # a file of named arrays may hold some that are no columns
            stored = {}
        for column in wanted:
            try:
                stored[column] = source.stored_columns([column])[0]
            except InputError:
                if column not in self.attributes:
                    raise
                if column not in self._covered:
                    self.unreadable.append(self.names[column])
        return stored


def read_both(old: StoredTable, new: StoredTable, *, folds_ids: bool) -> tuple[Rows, Rows]:
    """Both versions, with the same name for the columns of one role, and without row numbers."""
    renamed = {}
    for role in old.roles.keys() & new.roles.keys():
        name, column = old.names.get(old.roles[role]), new.roles[role]
        if name is not None and name not in new.names.values():
            renamed[column] = name
    sides = old.read({}, folds_ids=folds_ids), new.read(renamed, folds_ids=folds_ids)
    ignored = {*old.unreadable, *new.unreadable}
    if _index_numbers_rows(*sides):
        ignored.add("index")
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
        elif name in _INDEX_NAMES and "index" not in taken:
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
    """Text ids are matched as the graph matches them: trimmed, and folded on request."""
    if pa.types.is_dictionary(ids.type):
        ids = ids.cast(ids.type.value_type)
    if not arrays.is_text(ids):
        return ids
    trimmed = compute.utf8_trim_whitespace(arrays.contiguous(ids))
    return text.folded(trimmed) if folds_ids else trimmed


def _index_numbers_rows(old: Rows, new: Rows) -> bool:
    """Whether the index column only numbers the rows and so changes with their order."""
    having = [rows.columns["index"].values for rows in (old, new) if "index" in rows.columns]
    try:
        numbers = [np.sort(arrays.to_numpy(values.cast("int64"))) for values in having]
    except (pa.ArrowException, TypeError):
        return False
    if len(numbers) == 1:  # that of a filtered frame has gaps
        return bool((np.diff(numbers[0]) > 0).all())
    return all(len(n) and n[0] in (0, 1) and (np.diff(n) == 1).all() for n in numbers)


def matrix_column(table: Table) -> list[int]:
    """The one column that holds the feature matrix, if its name shows that."""
    spellings = (*names.FEATURES, "attributes")
    columns = [c for c, name in enumerate(table.columns) if names.key(name) in spellings]
    return columns if len(columns) == 1 else []
