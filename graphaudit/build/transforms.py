"""The changes that a Card asks for in a table's ids, labels and rows.

Each function returns a new lazy table, and applies its change while the rows are read.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from graphaudit.build import reshaping
from graphaudit.errors import AmbiguousError, InputError, quoted
from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Array, Arrow, Column
from graphaudit.model import booleans, missing_values, names
from graphaudit.model.card import BlankKeys, RowSelection
from graphaudit.model.dataset import EdgeTable
from graphaudit.model.ids import PANDAS_FLOAT
from graphaudit.model.row_accounts import BLANK_KEY, OTHER_RELATION, SKIPPED_ID
from graphaudit.model.table import Batch, Part, Parts, Table
from graphaudit.options import ReadOptions

_INDICATOR_WORDS = {word: int(value) for word, value in booleans.WORDS.items()}
_INDICATOR_WORDS |= dict.fromkeys(missing_values.WORDS, 0)
_LONGEST_MISSING_WORD = 5  # bytes: these words have at most four, and perhaps a space


# Ids


def respell_ids(table: Table, id_columns: Sequence[int], options: ReadOptions) -> Table:
    """Apply `--skip-id` and `--id-case fold` to these columns."""

    def has_no_skipped_id(columns: list[Column]) -> Array:
        skipped = [text.is_among(arrays.to_text(column), options.skip_id) for column in columns]
        return ~np.any(skipped, axis=0)

    if options.skip_id and id_columns:
        table = reshaping.filtered(table, id_columns, has_no_skipped_id, SKIPPED_ID)
    return _map_texts(table, id_columns, text.folded) if options.id_case == "fold" else table


def strip_decimal_zero(table: Table, id_columns: Sequence[int]) -> Table:
    """Write 138.0 as 138. pandas writes a key that has gaps as floats, and other tables do not."""
    from pyarrow import compute

    return _map_texts(
        table, id_columns, lambda ids: compute.replace_substring_regex(ids, PANDAS_FLOAT, r"\1")
    )


def _map_texts(table: Table, changed: Sequence[int], change: Callable[[Arrow], Arrow]) -> Table:
    def read_changed(part: Part, wanted: Sequence[int]) -> Batch:
        batch = part()
        columns = [
            change(arrays.to_text(arrays.plain(column))) if position in changed else column
            for position, column in zip(wanted, batch.columns, strict=True)
        ]
        return structs.replace(batch, columns=columns)

    def parts(wanted: Sequence[int]) -> Parts:
        return (partial(read_changed, part, wanted) for part in table.parts(wanted))

    return replace(table, parts=parts, native=None)


def append_row_ids(table: Table, column: int, first: int) -> Table:
    """Append a column of ids that counts the rows of `column`, beginning with `first`."""
    width, rows = len(table.columns), sum(map(len, table.batches([column])))
    columns = {str(position): partial(table.read, position) for position in range(width)}
    ids = partial(np.arange, first, first + rows)
    numbered = Table.lazy(table.name, rows, {**columns, "id": ids})

    def stored_columns(wanted: Sequence[int]) -> list[Arrow]:
        return [
            (table if position < width else numbered).stored_columns([position])[0]
            for position in wanted
        ]

    return replace(
        numbered,
        columns=(*table.columns, "(id)"),
        stored_columns=stored_columns,
        delimiter=table.delimiter,
        has_header=table.has_header,
    )


# Labels


def indicator_value(cell: Any) -> float | None:
    """Return the 0 or 1 that a cell stands for, or None if it is neither. A missing value is 0."""
    word = str(cell).strip().casefold()
    value = float(word.replace(",", ".")) if names.is_number(word) else _INDICATOR_WORDS.get(word)
    return value if value in (0, 1) else None


def append_indicator_rows(table: Table, indicator_columns: Sequence[int]) -> Table:
    """Append a column whose cells are the rows of zeros and ones in these columns."""

    def decode(column: Column, batch: Batch) -> Array:
        if arrays.is_numpy(column := arrays.plain(column)) and column.dtype.kind != "f":
            values = column
        else:
            encoded = arrays.to_text(column).dictionary_encode(null_encoding="encode")
            distinct = np.array(list(map(indicator_value, encoded.dictionary.tolist())), float)
            values = distinct[arrays.to_numpy(encoded.indices)]
        if (row := arrays.first_true((values != 0) & (values != 1))) is not None:
            raise InputError(
                f"{batch.where(row)} has {quoted(column[row])} among its zeros and ones.",
                "fix the row, or name one column with --label-col",
            )
        return values.astype(np.int8)

    def stack(batch: Batch) -> Array:
        return np.array([decode(column, batch) for column in batch.columns]).T

    return reshaping.derived(table, f"{len(indicator_columns)} columns", indicator_columns, stack)


def read_indicator_matrix(table: Table, position: int) -> Array | None:
    """Return a column of rows as a matrix. Lists give None unless they are all zeros and ones."""
    column = table.read(position)
    if arrays.is_numpy(column):
        return column if column.dtype.kind in "biuf" else None
    with suppress(ValueError):
        matrix = arrays.lists_to_matrix(column)
        return matrix if arrays.is_binary(matrix) else None
    return None


# Rows


def encode_relation_names(column: Column) -> tuple[list[str], Array]:
    """Return the distinct values of a `--type-col` batch as names, and each row's index in them."""
    encoded = arrays.to_arrow(arrays.plain(column)).dictionary_encode(null_encoding="encode")
    values = ("" if value is None else str(value) for value in encoded.dictionary.tolist())
    return [value.strip() or "(none)" for value in values], arrays.to_numpy(encoded.indices)


def select_rows(table: Table, selection: RowSelection) -> Table:
    """Keep the rows of one relation."""

    def is_selected(columns: list[Column]) -> Array:
        relations, codes = encode_relation_names(columns[0])
        return np.array([relation == selection.value for relation in relations], bool)[codes]

    selected = reshaping.filtered(table, [selection.position], is_selected, OTHER_RELATION)
    return replace(selected, rows=selection.rows)


def drop_blank_keys(edges: EdgeTable, policy: BlankKeys, options: ReadOptions) -> EdgeTable:
    """Leave out the rows whose source or target is null, empty or a word for a missing value."""
    table, endpoints = edges.table, (edges.source, edges.target)
    declared = {word.casefold() for word in options.missing if word != missing_values.NO_GUESSING}
    ambiguous = missing_values.AMBIGUOUS - declared

    def is_filled(position: int, meaning: str, column: Column) -> Array:
        filled = ~_is_null(column)
        for word, rows in _rows_by_missing_word(column, filled).items():
            if word not in ambiguous or meaning == "missing":
                filled[rows] = False
            elif meaning == "ask":
                raise _missing_or_id(table, position, str(column[int(rows[0])]).strip())
        return filled

    def has_both(columns: list[Column]) -> Array:
        has_source, has_target = map(is_filled, endpoints, policy.ambiguous_words, columns)
        if policy.placeholders:
            has_target &= ~text.is_among(arrays.to_text(columns[1]), policy.placeholders)
        return has_source & has_target

    kept = reshaping.filtered(table, endpoints, has_both, BLANK_KEY)
    # Between two node types, the SQL engines leave out nulls for themselves.
    dtypes = [dtype for position, dtype in enumerate(table.native_types) if position in endpoints]
    has_only_nulls = table.is_on_spark or all("int" in dtype for dtype in dtypes)
    if has_only_nulls and not policy.placeholders and edges.source_type != edges.target_type:
        kept = replace(kept, native=table.native)
    return replace(edges, table=kept)


def _is_null(column: Column) -> Array:
    if not arrays.is_numpy(column):
        return arrays.to_numpy(column.is_null())
    return np.isnan(column) if column.dtype.kind == "f" else np.zeros(len(column), bool)


def _rows_by_missing_word(column: Column, is_filled: Array) -> dict[str, Array]:
    """Return the rows that hold each word for a missing value, in any letter case."""
    if not arrays.is_text(column):
        return {}
    lengths = np.diff(arrays.text_buffers(column)[0])
    short_rows = np.flatnonzero((lengths <= _LONGEST_MISSING_WORD) & is_filled)
    words = text.folded(arrays.to_text(arrays.take(column, short_rows)))
    missing = np.flatnonzero(text.is_among(words, missing_values.WORDS))
    words = arrays.to_text(arrays.take(words, missing))
    return {
        word.strip(): short_rows[missing[text.is_among(words, [word.strip()])]]
        for word in words.unique().tolist()
    }


def _missing_or_id(table: Table, position: int, word: str) -> AmbiguousError:
    return AmbiguousError(
        f"Column {quoted(table.columns[position])} of {table.name} has the value {quoted(word)}, "
        "which may be an id or a missing value.",
        f"give --skip-id {quoted(word)} if it is missing, or --missing none if it is an id",
    )
