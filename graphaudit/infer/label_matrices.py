"""Labels as columns of zeros and ones, and whether a node has several."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from graphaudit.errors import InputError, UsageError, quoted
from graphaudit.infer import columns, reshaping
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import booleans, missing_values, names
from graphaudit.model.dataset import NodeTable
from graphaudit.model.table import Batch, Table
from graphaudit.options import ReadOptions

_WORDS = {word: int(value) for word, value in booleans.WORDS.items()}
_WORDS |= dict.fromkeys(missing_values.WORDS, 0)
_FEWEST_TITLED = 3  # two flags beside an id are more often two different things


def _bit(value: Any) -> float | None:
    text = str(value).strip().casefold()
    found = float(text.replace(",", ".")) if names.is_number(text) else _WORDS.get(text)
    return found if found in (0, 1) else None


def _is_binary(table: Table, at: int) -> bool:
    values = set(map(str, table.sample(at)))
    return any(values) and all(_bit(value) is not None for value in values)


def label_columns(table: Table, options: ReadOptions) -> list[int]:
    """The columns that are one label each; none in an ordinary node table."""
    is_asked, wanted = options.label_type == "multi", options.label_col
    if wanted is not None:
        words = [] if wanted in table.columns or not is_asked else wanted.split(",")
        found = [columns.named(table.name, table.columns, w.strip(), "--label-col") for w in words]
        return found if len(found) > 1 else []
    if len(table.columns) < 2 or (options.label_type and not is_asked):
        return []
    last = len(table.columns) - 1
    aside = set(columns.table_splits(table).values())
    aside |= set(columns.matching(table.columns, list(map(names.key, options.feature_cols))))
    free = [at for at in range(last + 1) if at not in aside]
    may_be = is_asked or any(_is_binary(table, at) for at in free[-2:])
    if columns.matching(table.columns, names.LABELS) or not may_be:
        return []
    others = [at for at in free if not _is_binary(table, at)]
    found = [at for at in free if at not in others]
    ids = [at for at in others if not names.is_index(table.columns[at])]
    fewest = 2 if is_asked or not (others or table.has_header) else _FEWEST_TITLED
    is_plain = len(ids) <= 1 and len(table.sample(last)) > 2
    return found if len(found) >= fewest and (is_asked or is_plain) else []


def as_one_column(table: Table, used: list[int]) -> Table:
    """With a last column that has a row of the matrix in each cell."""

    def ones(column: Column, batch: Batch) -> Array:
        if arrays.is_numpy(column := arrays.plain(column)) and column.dtype.kind != "f":
            found = column
        else:
            encoded = arrays.to_text(column).dictionary_encode(null_encoding="encode")
            values = np.array([_bit(value) for value in encoded.dictionary.tolist()], float)
            found = values[arrays.to_numpy(encoded.indices)]
        if (row := arrays.first_true((found != 0) & (found != 1))) is not None:
            raise InputError(
                f"{batch.where(row)} has {quoted(column[row])} among its zeros and ones.",
                "mend the row, or name one column with --label-col",
            )
        return found.astype(np.int8)

    def make(batch: Batch) -> Array:
        return np.array([ones(column, batch) for column in batch.columns]).T

    return reshaping.derived(table, f"{len(used)} columns", used, make)


def with_sets(nodes: NodeTable, options: ReadOptions) -> NodeTable:
    """Marked as having sets, if that is asked for or a row of its matrix has several ones."""
    if options.label_type not in (None, "multi") or nodes.table.is_on_spark:
        return nodes
    is_asked = options.label_type == "multi"
    if is_asked and (nodes.other_end or options.bins):
        raise UsageError(
            "--label-type multi needs a node table, and takes no --bins.",
            "give the labels with --labels",
        )
    matrix = None if nodes.table.delimiter and not nodes.table.derived else _matrix(nodes)
    if matrix is None:
        return replace(nodes, has_sets=is_asked)
    if not (is_asked or ((matrix == 1).sum(axis=1, dtype=np.int16) > 1).any()):
        return nodes
    table = reshaping.with_column(nodes.table, nodes.label, matrix)
    return replace(nodes, table=table, has_sets=True)


def _matrix(nodes: NodeTable) -> Array | None:
    """The labels, if they are rows of one length. Lists count only if they hold zeros and ones."""
    first = next((value for value in nodes.table.sample(nodes.label) if value is not None), None)
    if not isinstance(first, list) or len(first) < 2:
        return None
    column = nodes.table.read(nodes.label)
    if arrays.is_numpy(column):
        return column if column.dtype.kind in "biuf" else None
    with suppress(ValueError):
        matrix = arrays.lists_to_matrix(column)
        return matrix if arrays.is_binary(matrix) else None
    return None
