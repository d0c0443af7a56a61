"""Leaving out the rows that lack an endpoint, in tables where such a row is simply no link."""

from dataclasses import replace
from functools import cache

import numpy as np

from graphaudit.errors import AmbiguousError, quoted
from graphaudit.infer import reshaping
from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Array, Column
from graphaudit.model import missing_values, names
from graphaudit.model.dataset import EdgeTable
from graphaudit.model.row_accounts import BLANK_KEY
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions

_LONGEST_BLANK = 5  # bytes; the words for a missing value have at most four, and perhaps a space


def without_blank_keys(edges: EdgeTable, options: ReadOptions, *, ask: bool) -> EdgeTable:
    """Without the rows whose source or target is null, empty or a word for a missing value.

    If such a word may be a real id, reading it is an error unless an option settles it. Without
    `ask`, the word counts as missing instead.
    """
    table, endpoints = edges.table, (edges.source, edges.target)
    declared = {word.casefold() for word in options.missing if word != missing_values.NO_GUESSING}
    undecided = missing_values.AMBIGUOUS - declared
    are_ids = options.exact_ids or missing_values.NO_GUESSING in options.missing

    @cache
    def ambiguous_words(position: int) -> frozenset[str]:
        return frozenset() if _holds_numbers(table, position) else undecided

    def is_filled(position: int, column: Column) -> Array:
        filled = ~_is_null(column)
        for word, rows in _missing_words(column, filled).items():
            is_ambiguous = word in undecided and word in ambiguous_words(position)
            if is_ambiguous and are_ids:
                continue
            if is_ambiguous and ask:
                raise _missing_or_id(table, position, str(column[int(rows[0])]).strip())
            filled[rows] = False
        return filled

    def has_both(columns: list[Column]) -> Array:
        has_source, has_target = map(is_filled, endpoints, columns)
        return has_source & has_target

    kept = reshaping.filtered(table, endpoints, has_both, BLANK_KEY)
    types = [kind for position, kind in enumerate(table.native_types) if position in endpoints]
    # Between two types, the SQL engines leave out nulls for themselves.
    has_only_nulls = table.is_on_spark or all("int" in kind for kind in types)
    if has_only_nulls and edges.source_type != edges.target_type:
        kept = replace(kept, native=table.native)
    return replace(edges, table=kept)


def _is_null(column: Column) -> Array:
    if not arrays.is_numpy(column):
        return arrays.to_numpy(column.is_null())
    return np.isnan(column) if column.dtype.kind == "f" else np.zeros(len(column), bool)


def _missing_words(column: Column, is_filled: Array) -> dict[str, Array]:
    """The rows that hold each word for a missing value, in any letter case."""
    if not arrays.is_text(column):
        return {}
    lengths = np.diff(arrays.text_buffers(column)[0])
    short = np.flatnonzero((lengths <= _LONGEST_BLANK) & is_filled)
    words = text.folded(arrays.to_text(arrays.take(column, short)))
    blank = np.flatnonzero(text.is_among(words, missing_values.WORDS))
    words = arrays.to_text(arrays.take(words, blank))
    return {
        word.strip(): short[blank[text.is_among(words, [word.strip()])]]
        for word in words.unique().tolist()
    }


def _holds_numbers(table: Table, position: int) -> bool:
    """Among numbers, NA is how R writes a missing value."""
    cells = (str(value).strip() for value in table.sample(position))
    ids = [cell for cell in cells if cell.casefold() not in missing_values.WORDS]
    return bool(ids) and all(map(names.is_number, ids))


def _missing_or_id(table: Table, position: int, word: str) -> AmbiguousError:
    return AmbiguousError(
        f"Column {quoted(table.columns[position])} of {table.name} has the value {quoted(word)}, "
        "which may be an id or a missing value.",
        f"give --skip-id {quoted(word)} if it is missing, or --missing none if it is an id",
    )
