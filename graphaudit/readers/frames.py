"""Present a dict of data frames as a folder of tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from graphaudit import budget
from graphaudit.model import names
from graphaudit.readers.files import File, Folder, memory_file, reading
from graphaudit.readers.formats import objects

_NAME = "tables"
_FRAME_CLASSES = {
    "pandas": ("DataFrame",),
    "polars": ("DataFrame", "LazyFrame"),
    "pyarrow": ("Table", "RecordBatch"),
}
# A dict of named arrays may hold data frames too. These keys, normalised, tell the two apart.
_ARRAY_KEYS = ("edgeindex", "adj", "adjacency", "adjmatrix")
_LABEL_KEYS = ("y", "label", "labels", "nodelabel", "nodelabels")


def as_folder(source: Any) -> Folder | None:
    """Return a dict of data frames as a Folder, or None for any other object."""
    if not isinstance(source, Mapping) or not source or not all(map(_is_frame, source.values())):
        return None
    tables = {str(key): _to_arrow(f"{_NAME}#{key}", frame) for key, frame in source.items()}
    if any(_is_named_array(key, table) for key, table in tables.items()):
        return None
    # In a Folder's keys, a slash would make a subfolder.
    return Folder(
        _NAME, {key.replace("/", "%2F"): _as_file(key, tables[key]) for key in sorted(tables)}
    )


def _is_frame(value: Any) -> bool:
    return any(objects.is_from(value, name, *classes) for name, classes in _FRAME_CLASSES.items())


def _to_arrow(name: str, frame: Any) -> Any:
    """Convert a frame. A pandas index becomes a column unless it only numbers the rows."""
    with_index = objects.is_from(frame, "pandas") and (
        any(frame.index.names) or not np.array_equal(frame.index, np.arange(len(frame)))
    )
    with reading(name, "a table"):
        table = objects.as_table(name, frame, with_index=with_index)
        assert table is not None
        return table.stored(range(len(table.columns)))


def _is_named_array(key: str, table: Any) -> bool:
    """Return whether an entry is an edge array, or labels without ids: a column or one-hot rows."""
    if names.key(key) not in _LABEL_KEYS:
        return names.key(key) in _ARRAY_KEYS
    if table.num_columns <= 1:
        return True
    return all(
        column.type.num_fields == 0 and set(column.unique().to_pylist()) <= {0, 1}
        for column in table.columns
    )


def _as_file(key: str, table: Any) -> File:
    """Return a table as an Arrow file in memory."""
    import pyarrow as pa

    name, sink = f"{_NAME}#{key}", pa.BufferOutputStream()
    with reading(name, "a table"):
        budget.claim(2 * table.nbytes, f"Reading {name}")
        options = pa.ipc.IpcWriteOptions(unify_dictionaries=True)
        with pa.ipc.new_file(sink, table.schema, options=options) as writer:
            writer.write_table(table)
    return replace(memory_file(name, sink.getvalue().to_pybytes()), table=key, is_object=True)
