"""Features that are given apart from the labels: a matrix, or a table of numbers."""

from contextlib import suppress
from typing import Any

import numpy as np

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.dataset import FeatureRows
from graphaudit.model.table import Table
from graphaudit.readers.contents import Bundle
from graphaudit.readers.formats import objects
from graphaudit.schema import bundle, columns
from graphaudit.schema.id_column import LabelTable, id_column, ids_in


def from_object(name: str, thing: Any, labels: LabelTable) -> FeatureRows:
    if isinstance(thing, Bundle):
        if (read := bundle.features_of(thing, alone=True)) is None:
            raise _no_features(name)
        return FeatureRows(name, bundle.ids_of(thing), read())
    if (table := objects.indexed_table(name, thing)) is not None:
        return from_table(table, labels)
    return FeatureRows(name, None, objects.as_array(thing))


def _no_features(name: str) -> InputError:
    return InputError(
        f"{name} holds no features.", "give a table of numbers, a .npy matrix or a sparse .npz"
    )


def from_table(table: Table, labels: LabelTable) -> FeatureRows:
    everything = list(range(len(table.columns)))
    node = id_column(table, everything, [0] if _starts_with_ids(table) else [], labels)
    aside = {node, *columns.table_splits(table).values()}
    used = [at for at in everything if at not in aside and not names.is_index(table.columns[at])]
    if any(table.columns[at] == labels.label_title for at in used):
        raise InputError(
            f"{table.name} has the label column {quoted(labels.label_title)}, which is no feature.",
            "leave the column out, or rename it if it holds something else",
        )
    wanted = used if node is None else [node, *used]
    ids, blocks = [], []
    for part in table.parts(wanted) if used else ():
        cells = dict(zip(wanted, part().columns, strict=True))
        if len(cells[used[0]]):
            blocks.append(np.column_stack([_numbers(table, at, cells[at]) for at in used]))
            if node is not None:
                ids.append(cells[node])
    if not blocks:
        raise _no_features(table.name)
    found = None if node is None else ids_in(table, node, ids, labels)
    return FeatureRows(table.name, found, np.concatenate(blocks))


def _starts_with_ids(table: Table) -> bool:
    """Whether the first column never repeats, and holds words or, without a header, integers."""
    values = table.sample(0)
    if len(table.columns) < 2 or not all(isinstance(value, str) and value for value in values):
        return False
    words = not any(map(names.is_number, values))
    integers = not table.has_header and all(value.isdecimal() for value in values)
    return (words or integers) and len(set(values)) == len(values)


def _numbers(table: Table, at: int, column: Column) -> Array:
    if arrays.is_numpy(column):
        return column.astype(np.float32)
    import pyarrow as pa
    from pyarrow import compute

    if hasattr(column, "value_lengths"):
        return arrays.lists_to_matrix(column).astype(np.float32)
    cells = compute.utf8_trim_whitespace(column) if arrays.is_text(column) else column
    for kind in () if cells.null_count else ("float64", "bool"):
        with suppress(pa.ArrowException):
            return arrays.to_numpy(cells.cast(kind)).astype(np.float32)
    raise InputError(
        f"Column {quoted(table.columns[at])} of {table.name} has cells that are not numbers.",
        "fill in the missing values and encode categories as numbers, or leave the column out",
    )
