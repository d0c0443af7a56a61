"""The rows, columns and cells that differ between two versions of a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
from msgspec import Struct, structs

from graphaudit import budget, footprint
from graphaudit.changes.diff.matching import Cells, Change, Changes, column_change, match_equal
from graphaudit.changes.stored_data import column_names, kept_rows, unique_name
from graphaudit.errors import quoted
from graphaudit.kernels import arrays, cells, parallel, text
from graphaudit.kernels.arrow_types import any_as_text, decoded
from graphaudit.kernels.hashing import scramble
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array, Arrow, Ids
from graphaudit.model.ids import PANDAS_FLOAT, id_order
from graphaudit.model.row_accounts import BLANK_KEY
from graphaudit.model.row_numbers import is_row_number, is_unnamed_index
from graphaudit.model.summaries import EXAMPLES
from graphaudit.model.table import Table


class TableDiff(Struct, frozen=True, eq=False):
    """The differences between two versions of a table."""

    changes: Changes  # the rows and columns that were added, removed and changed
    cells: Changes = {}  # by column, for those with changed cells
    changed_rows: Mapping[str, Array] = {}  # by column, as positions in the old version


@dataclass(frozen=True, eq=False)
class TableVersion:
    """One version of a table, with the roles that matter for comparing it.

    Args:
        table: The table as the dataset reads it.
        keys: The columns that identify a row. If None, `row_ids` or the row's number does.
        roles: Columns that are matched by role, so that their names may differ between versions.
        optional: Columns that the graph's comparison covers, so that one version may lack them.
        skipped: Columns that are compared only as a part of the graph.
        categories: Columns that the user declared to be categories.
        row_ids: The id of each row, for a table without `keys`.
    """

    table: Table
    keys: Sequence[int] | None
    roles: Mapping[str, int] = field(default_factory=dict)
    optional: Collection[int] = ()
    skipped: Collection[int] = ()
    categories: Collection[int] = ()
    row_ids: Arrow | None = None

    @cached_property
    def names(self) -> dict[int, str]:
        """The name of each compared column, by position. An unnamed index is called "index"."""
        names = column_names(self.table, skip={*(self.keys or ()), *self.skipped})
        for column, name in names.items():
            if name != "index" and is_unnamed_index(self.table, column):
                names[column] = unique_name("index", names.values())
        return names

    def data_columns(self) -> set[str]:
        """Return the names of the compared columns that do more than number the rows."""
        with_role = {*self.roles.values(), *self.optional}
        return {
            name
            for column, name in self.names.items()
            if column in with_role or not is_row_number(self.table, column)
        }


class _Rows(Struct, frozen=True, eq=False):
    """The stored cells of one version of a table."""

    count: int
    keys: Sequence[Cells]  # they identify a row, but need not be unique and may be absent
    columns: Mapping[str, Cells]  # the other columns, by name
    optional: Collection[str]  # as in `TableVersion`


def compare_tables(
    old: TableVersion, new: TableVersion, *, fold_ids: bool, unordered_keys: bool = False
) -> TableDiff:
    """Compare the stored cells of two versions of a table, whatever the order of their rows.

    `fold_ids` applies --id-case fold to the keys. `unordered_keys` is for the endpoints of
    undirected edges. A column is ignored if it only numbers the rows wherever it appears.
    """
    is_data = old.data_columns() | new.data_columns()
    old_names, new_names = (
        {column: name for column, name in version.names.items() if name in is_data}
        for version in (old, new)
    )
    for role in old.roles.keys() & new.roles.keys():
        name, column = old_names.get(old.roles[role]), new.roles[role]
        if name is not None and column in new_names and name not in new_names.values():
            new_names[column] = name
    before, after = _read(old, old_names, fold_ids), _read(new, new_names, fold_ids)
    return _compare_rows(before, after, unordered_keys=unordered_keys)


def _read(version: TableVersion, names: Mapping[int, str], fold_ids: bool) -> _Rows:
    """Read the keys and the named columns, of the rows that the options select."""
    table, key_columns = version.table, version.keys or ()
    whole = table.unfiltered
    wanted = [*key_columns, *names]
    stored = dict(zip(wanted, whole.stored_columns(wanted) if wanted else [], strict=True))
    if any(row_filter.rule != BLANK_KEY for row_filter in table.filters):
        is_selected = _selected_rows(table)
        stored = {column: cells.where(values, is_selected) for column, values in stored.items()}
    count = len(stored[wanted[0]]) if wanted else whole.rows
    is_untyped = whole.delimiter is not None
    keys = [Cells(_as_key(stored[column], fold_ids), is_untyped) for column in key_columns]
    if version.keys is None:
        ids = version.row_ids
        keys = [Cells(arrays.to_arrow(np.arange(count)) if ids is None else ids)]
    columns = {
        name: Cells(stored[column], is_untyped, column in version.categories)
        for column, name in names.items()
    }
    optional = {names[column] for column in version.optional if column in names}
    return _Rows(count, keys, columns, optional)


def _selected_rows(table: Table) -> Array:
    """Return a mask of the rows that the options select, including those with a blank key."""
    masks = list(map(kept_rows, table.filters))
    is_selected, rows = np.ones(len(masks[0]), bool), np.arange(len(masks[0]))
    for row_filter, is_kept in zip(table.filters, masks, strict=True):
        if row_filter.rule != BLANK_KEY:
            is_selected[rows[~is_kept]] = False
        rows = rows[is_kept]
    return is_selected


def _as_key(ids: Arrow, fold_ids: bool) -> Arrow:
    """Spell text ids as the graph matches them: trimmed, 7.0 as 7, and folded on request."""
    if pa.types.is_dictionary(ids.type):
        ids = arrays.contiguous(ids)
        ids = decoded(ids.dictionary).take(ids.indices)
    elif pa.types.is_string_view(ids.type):
        ids = decoded(ids)
    if not arrays.is_text(ids):
        return ids
    from pyarrow import compute

    trimmed = compute.utf8_trim_whitespace(arrays.contiguous(ids))
    if compute.match_substring(trimmed, ".0").true_count:
        trimmed = compute.replace_substring_regex(trimmed, PANDAS_FLOAT, r"\1")
    return text.folded(trimmed) if fold_ids else trimmed


def _compare_rows(old: _Rows, new: _Rows, *, unordered_keys: bool) -> TableDiff:
    """Cancel the rows that are equal, and then match the remaining ones by key."""
    shared = sorted(old.columns.keys() & new.columns.keys())
    if _are_identical(old, new, shared):
        return TableDiff(_summary(old, new, Change(), Change(), Change(), []))
    from graphaudit.changes.diff.cell_hashes import cell_hashes  # it loads `pyarrow.compute`

    size = footprint.table_comparison(old.count + new.count, len(shared))
    budget.claim(size, "Comparing the tables")

    def hash_column(name: str) -> tuple[Array, Array]:
        return cell_hashes(old.columns[name], new.columns[name])

    hashes = dict(zip(shared, parallel.ordered_map(hash_column, shared), strict=True))
    if not old.keys and (key := _guess_key(hashes)) is not None:
        old, new = (structs.replace(rows, keys=[rows.columns[key]]) for rows in (old, new))
    old_keys, new_keys = _key_hashes(old, new, unordered=unordered_keys)
    old_rows, new_rows = old_keys, new_keys
    for old_cells, new_cells in hashes.values():
        old_rows, new_rows = scramble(old_rows) + old_cells, scramble(new_rows) + new_cells

    equal = match_equal(old_rows, new_rows)
    removed, added = _unmatched(old_rows, equal[0]), _unmatched(new_rows, equal[1])
    before, after = removed[:0], added[:0]  # the changed rows, in each version
    if old.keys:
        in_old, in_new = match_equal(old_keys[removed], new_keys[added], stable=True)
        order = _order_by_key(old, removed[in_old])
        before, after = removed[in_old][order], added[in_new][order]
        removed, added = np.delete(removed, in_old), np.delete(added, in_new)

    changed_cells, changed_rows = {}, {}
    for name, (old_cells, new_cells) in hashes.items():
        if len(differing := np.flatnonzero(old_cells[before] != new_cells[after])):
            changed_rows[name] = before[differing]
            first = differing[:EXAMPLES]
            examples = _cell_examples(old, new, name, before[first], after[first])
            changed_cells[name] = Change(len(differing), examples)
    row_changes = _row_change(new, added), _row_change(old, removed), _row_change(old, before)
    summary = _summary(old, new, *row_changes, list(changed_cells))
    return TableDiff(summary, changed_cells, changed_rows)


def _are_identical(old: _Rows, new: _Rows, shared: list[str]) -> bool:
    """Return whether both have the same types and values in the same order, which is quick."""
    pairs = [*zip(old.keys, new.keys, strict=True)]
    pairs += [(old.columns[name], new.columns[name]) for name in shared]
    return old.count == new.count and all(
        _chunked(before.values).equals(_chunked(after.values)) for before, after in pairs
    )


def _chunked(values: Arrow) -> Arrow:
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _guess_key(hashes: Mapping[str, tuple[Array, Array]]) -> str | None:
    """Return the column without repeats that matches the most rows, if that is over half."""
    scores = {
        name: (count, name.casefold().endswith("id"))
        for name, pair in hashes.items()
        if all(len(distinct_values(side)) == len(side) for side in pair)
        and 2 * (count := len(match_equal(*pair)[0])) > min(map(len, pair))
    }
    return max(scores, key=scores.__getitem__, default=None)


def _key_hashes(old: _Rows, new: _Rows, *, unordered: bool) -> tuple[Array, Array]:
    """Return one hash of all the key columns for each row of each version."""
    from graphaudit.changes.diff.cell_hashes import cell_hashes

    before, after = np.zeros(old.count, np.uint64), np.zeros(new.count, np.uint64)
    for old_key, new_key in zip(old.keys, new.keys, strict=True):
        if not unordered:
            before, after = scramble(before), scramble(after)
        old_cells, new_cells = cell_hashes(old_key, new_key)
        before, after = before + old_cells, after + new_cells
    return before, after


def _unmatched(row_hashes: Array, matched: Array) -> Array:
    """Return the rows besides `matched`, in an order that does not depend on the file's."""
    rows = np.delete(np.arange(len(row_hashes)), matched)
    return rows[row_hashes[rows].argsort()]


def _summary(
    old: _Rows, new: _Rows, added: Change, removed: Change, changed: Change, columns: list[str]
) -> Changes:
    """Assemble `TableDiff.changes` from the changes of the rows and the changed `columns`."""
    columns_added, columns_removed = (
        sorted(table.columns.keys() - other.columns.keys() - set(table.optional))
        for table, other in ((new, old), (old, new))
    )
    return {
        "rows_added": added,
        "rows_removed": removed,
        "rows_changed": changed,
        "columns_changed": column_change(columns),
        "columns_added": column_change(columns_added),
        "columns_removed": column_change(columns_removed),
    }


def _order_by_key(table: _Rows, rows: Array) -> Array:
    """Return the permutation that sorts these rows by their first key."""
    if not table.keys or not len(rows):
        return np.arange(len(rows))
    keys = decoded(arrays.contiguous(table.keys[0].values))
    ids: Ids = arrays.plain(arrays.take(keys, rows))
    if not arrays.is_numpy(ids) or ids.dtype != np.int64:
        ids = any_as_text(arrays.to_arrow(ids)).fill_null(arrays.text_array([""])[0])
    return id_order(ids)


def _row_change(table: _Rows, rows: Array) -> Change:
    """Return the change that counts these rows."""
    first = rows[_order_by_key(table, rows)[:EXAMPLES]]
    return Change(len(rows), tuple(_row_names(table, first)))


def _row_names(table: _Rows, rows: Array) -> list[str]:
    """Name rows by their keys, or by their numbers if there are no keys."""
    if not table.keys:
        return [f"row {row + 1}" for row in rows.tolist()]
    return list(map(" → ".join, zip(*(_cell_texts(key, rows) for key in table.keys), strict=True)))


def _cell_texts(column: Cells, rows: Array) -> list[str]:
    """Return a few cells as text. They are sliced, since Arrow cannot `take` from view types."""
    slices = (arrays.contiguous(column.values[row : row + 1]) for row in rows.tolist())
    return [any_as_text(decoded(cell))[0].as_py() or "" for cell in slices]


def _cell_examples(
    old: _Rows, new: _Rows, name: str, old_rows: Array, new_rows: Array
) -> tuple[str, ...]:
    """Describe changed cells of the column `name` as "key: 'old' → 'new'"."""
    texts = _cell_texts(old.columns[name], old_rows), _cell_texts(new.columns[name], new_rows)
    return tuple(
        f"{row}: {quoted(before)} → {quoted(after)}"
        for row, before, after in zip(_row_names(old, old_rows), *texts, strict=True)
    )
