"""Derived columns of ids: composite keys, and references to another key of the node table."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from graphaudit.build import reshaping
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, text
from graphaudit.kernels.hashing import text_hashes
from graphaudit.kernels.types import Array, Arrow, Column
from graphaudit.model import missing_values
from graphaudit.model.ids import canonical_texts
from graphaudit.model.keys import composite_name
from graphaudit.model.table import Batch, Table


def append_composite_key(table: Table, positions: Sequence[int]) -> Table:
    """Append a column that joins these columns, as in 3|7."""
    name = composite_name([table.columns[position] for position in positions])
    return reshaping.derived(table, name, positions, lambda batch: _key_texts(table, batch.columns))


def _key_texts(table: Table, columns: Sequence[Column]) -> Arrow:
    """Return one text for each row. As in SQL, it is null if any part of the key is null."""
    from pyarrow import compute, nulls

    parts = [arrays.to_text(arrays.plain(column)).cast("large_string") for column in columns]
    if table.delimiter is not None:  # a text table writes null as an empty cell
        null = nulls(1, "large_string")[0]
        parts = [compute.utf8_trim_whitespace(part) for part in parts]
        parts = [
            compute.if_else(compute.utf8_length(part).cast("bool"), part, null) for part in parts
        ]
    if len(parts) == 1:
        return parts[0]
    escaped = [compute.replace_substring_regex(part, r"[|\\]", r"\\\0") for part in parts]
    return compute.binary_join_element_wise(*escaped, arrays.text_array(["|"])[0])


class _RowIndex:
    """Finds the rows of texts by their 64-bit hashes, after applying `spell` to each text."""

    def __init__(self, texts: Arrow, spell: Callable[[Arrow], Arrow] = arrays.contiguous) -> None:
        self._spell = spell
        hashes = text_hashes(spell(texts.drop_null()))
        order = hashes.argsort()
        self._hashes = hashes[order]
        self._rows = np.flatnonzero(~arrays.to_numpy(texts.is_null()))[order]
        self.repeated_rows = self._rows[1:][self._hashes[1:] == self._hashes[:-1]]

    def find(self, texts: Arrow) -> Array:
        """Return the row of each text, or -1. None of the texts may be null."""
        if not len(self._rows):
            return np.full(len(texts), -1)
        hashes = text_hashes(self._spell(texts))
        places = self._hashes.searchsorted(hashes).clip(max=len(self._rows) - 1)
        return np.where(self._hashes[places] == hashes, self._rows[places], -1)


class KeyLookup:
    """Translates the values of a unique key of the node table into node ids."""

    def __init__(self, nodes: Table, key: Sequence[int], id_column: int | None) -> None:
        self._nodes, self._key, self._id_column = nodes, key, id_column
        self.name = composite_name([nodes.columns[position] for position in key])

    @cached_property
    def _keys(self) -> Arrow:
        return _key_texts(self._nodes, list(map(self._nodes.read, self._key)))

    @cached_property
    def _ids(self) -> Arrow:
        if self._id_column is None:
            return arrays.to_arrow(np.arange(len(self._keys)))
        return arrays.to_arrow(self._nodes.read(self._id_column))

    @cached_property
    def _exact_index(self) -> _RowIndex:
        index = _RowIndex(self._keys)
        if len(index.repeated_rows):
            value = self._keys[int(index.repeated_rows[0])].as_py()
            raise InputError(
                f"Edges refer to the column {quoted(self.name)} of {self._nodes.name}, but "
                f"several rows have the value {quoted(value)} there.",
                "make the column unique, or refer to another one",
            )
        return index

    @cached_property
    def _loose_index(self) -> _RowIndex:
        """A database may take 007 for 7 by a column's type, and A for a by its collation."""
        return _RowIndex(self._keys, lambda texts: text.folded(canonical_texts(texts)))

    def translate(self, table: Table, batch: Batch) -> Column:
        """Return the node id of each value in a batch of one column of `table`.

        A value that no row has is an unlabelled node, named as in member_no=7 so that it is not
        taken for the node whose id is 7.
        """
        from pyarrow import compute

        values = _key_texts(table, batch.columns)
        rows = np.full(len(values), -1)
        filled = np.flatnonzero(~arrays.to_numpy(values.is_null()))
        rows[filled] = self._exact_index.find(values.take(arrays.to_arrow(filled)))
        unknown = filled[rows[filled] < 0]
        if len(unknown) and not len(self._loose_index.repeated_rows):
            rows[unknown] = self._loose_index.find(values.take(arrays.to_arrow(unknown)))
            unknown = unknown[rows[unknown] < 0]
        ids = self._ids.take(arrays.null_where(rows < 0, arrays.to_arrow(rows)))
        words = text.folded(values.take(arrays.to_arrow(unknown)))
        unknown = unknown[~text.is_among(words, missing_values.WORDS)]
        if not len(unknown):
            return arrays.plain(ids)
        texts = arrays.text_array([self.name, "="])
        named = compute.binary_join_element_wise(texts[0], values, texts[1])
        is_unknown = np.isin(np.arange(len(values)), unknown)
        return compute.if_else(arrays.to_arrow(is_unknown), named, arrays.to_text(ids))


def append_node_ids(table: Table, position: int, lookup: KeyLookup) -> Table:
    """Append a column with the node ids that the column at `position` refers to."""
    name = f"({table.columns[position]})"
    return reshaping.derived(table, name, [position], partial(lookup.translate, table))
