"""The rows and cells that differ between two versions of a table."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa
from msgspec import Struct

from graphaudit import budget, footprint
from graphaudit.changes.cells import Cells, as_text, cell_hashes
from graphaudit.changes.matching import Change, Changes, TableDiff, equal_pairs, named_columns
from graphaudit.errors import quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import scramble
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array, Arrow, Ids
from graphaudit.model.ids import id_order
from graphaudit.model.summaries import EXAMPLES


class Rows(Struct, frozen=True, eq=False):
    """One version of a table."""

    count: int
    keys: Sequence[Cells]  # what identifies a row; it need not be unique, and may be absent
    columns: Mapping[str, Cells]  # the others, by name
    # Columns that another part of the comparison covers, so that one version may lack them.
    optional: Collection[str] = ()


def compare_rows(old: Rows, new: Rows, *, unordered_keys: bool = False) -> TableDiff:
    """Cancel the rows that are equal, then match the remaining ones by key.

    `unordered_keys` is for the endpoints of undirected edges.
    """
    shared = sorted(old.columns.keys() & new.columns.keys())
    if _are_identical(old, new, shared):
        return TableDiff(_row_changes(Change(), Change(), Change()) | _column_changes(old, new, []))
    budget.claim(
        footprint.table_comparison(old.count + new.count, len(shared)), "Comparing the tables"
    )
    pairs = parallel.ordered_map(lambda n: cell_hashes(old.columns[n], new.columns[n]), shared)
    hashes = dict(zip(shared, pairs, strict=True))
    if not old.keys and (key := _likely_key(hashes)) is not None:
        old, new = (Rows(r.count, [r.columns[key]], r.columns, r.optional) for r in (old, new))
    old_keys, new_keys = _key_hashes(old, new, unordered=unordered_keys)
    old_rows, new_rows = old_keys, new_keys
    for old_cells, new_cells in hashes.values():
        old_rows, new_rows = scramble(old_rows) + old_cells, scramble(new_rows) + new_cells

    equal = equal_pairs(old_rows, new_rows)
    removed, added = _remaining(old_rows, equal[0]), _remaining(new_rows, equal[1])
    before, after = removed[:0], added[:0]
    if old.keys:
        in_old, in_new = equal_pairs(old_keys[removed], new_keys[added], stable=True)
        order = _example_order(old, removed[in_old])
        before, after = removed[in_old][order], added[in_new][order]
        removed, added = np.delete(removed, in_old), np.delete(added, in_new)

    cells, changed_rows = {}, {}
    for name, (old_cells, new_cells) in hashes.items():
        if len(differing := np.flatnonzero(old_cells[before] != new_cells[after])):
            changed_rows[name] = before[differing]
            first = differing[:EXAMPLES]
            examples = _cell_examples(old, new, name, before[first], after[first])
            cells[name] = Change(len(differing), examples)
    changes = _row_changes(_named(new, added), _named(old, removed), _named(old, before))
    return TableDiff(changes | _column_changes(old, new, list(cells)), cells, changed_rows)


def _are_identical(old: Rows, new: Rows, shared: list[str]) -> bool:
    """The quick case: the same types and values, in the same order."""
    pairs = [*zip(old.keys, new.keys, strict=True)]
    pairs += [(old.columns[name], new.columns[name]) for name in shared]
    return old.count == new.count and all(
        _chunked(before.values).equals(_chunked(after.values)) for before, after in pairs
    )


def _chunked(values: Arrow) -> Arrow:
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _likely_key(hashes: Mapping[str, tuple[Array, Array]]) -> str | None:
    """Of the columns without repeats, the one that matches most rows, if that is over half."""
    matches = {
        name: count
        for name, pair in hashes.items()
        if all(len(distinct_values(side)) == len(side) for side in pair)
        and 2 * (count := len(equal_pairs(*pair)[0])) > min(map(len, pair))
    }
    return max(matches, key=lambda n: (matches[n], n.casefold().endswith("id")), default=None)


def _key_hashes(old: Rows, new: Rows, *, unordered: bool) -> tuple[Array, Array]:
    before, after = np.zeros(old.count, np.uint64), np.zeros(new.count, np.uint64)
    for old_key, new_key in zip(old.keys, new.keys, strict=True):
        if not unordered:
            before, after = scramble(before), scramble(after)
        old_cells, new_cells = cell_hashes(old_key, new_key)
        before, after = before + old_cells, after + new_cells
    return before, after


def _remaining(row_hashes: Array, matched: Array) -> Array:
    """The other rows, in an order that does not depend on the file's."""
    rows = np.delete(np.arange(len(row_hashes)), matched)
    return rows[row_hashes[rows].argsort()]


def _row_changes(added: Change, removed: Change, changed: Change) -> Changes:
    return {"rows_added": added, "rows_removed": removed, "rows_changed": changed}


def _column_changes(old: Rows, new: Rows, changed: list[str]) -> Changes:
    added, removed = (
        sorted(ours.columns.keys() - theirs.columns.keys() - set(ours.optional))
        for ours, theirs in ((new, old), (old, new))
    )
    return {
        "columns_changed": named_columns(changed),
        "columns_added": named_columns(added),
        "columns_removed": named_columns(removed),
    }


def _texts(cells: Cells, rows: Array) -> list[str]:
    texts = as_text(arrays.contiguous(cells.values.take(arrays.to_arrow(rows)))).tolist()
    return [text or "" for text in texts]


def _example_order(table: Rows, rows: Array) -> Array:
    """The order of these rows by their first key."""
    if not table.keys or not len(rows):
        return np.arange(len(rows))
    ids: Ids = arrays.plain(arrays.take(table.keys[0].values, rows))
    if not arrays.is_numpy(ids) or ids.dtype != np.int64:
        ids = as_text(arrays.to_arrow(ids)).fill_null(arrays.text_array([""])[0])
    return id_order(ids)


def _row_names(table: Rows, rows: Array) -> list[str]:
    if not table.keys:
        return [f"row {row + 1}" for row in rows.tolist()]
    return list(map(" → ".join, zip(*(_texts(key, rows) for key in table.keys), strict=True)))


def _named(table: Rows, rows: Array) -> Change:
    first = rows[_example_order(table, rows)[:EXAMPLES]]
    return Change(len(rows), tuple(_row_names(table, first)))


def _cell_examples(old: Rows, new: Rows, name: str, before: Array, after: Array) -> tuple[str, ...]:
    sides = _texts(old.columns[name], before), _texts(new.columns[name], after)
    return tuple(
        f"{row}: {quoted(was)} → {quoted(now)}"
        for row, was, now in zip(_row_names(old, before), *sides, strict=True)
    )
