"""Categorical parquet columns, which are read as plain text and get their type back in a copy."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.model.table import Table

_TEXT_OR_BYTES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def of_table(table: Table) -> dict[str, Any]:
    """Each such column as its local files have it, by title."""
    from pyarrow import parquet

    table = table.filters[0].table if table.filters else table
    if isinstance(table.native, list):
        paths = table.native
    else:  # a table that respells ids knows only its name
        path = Path(table.name).expanduser()
        paths = [path] if path.suffix.lower() == ".parquet" and path.is_file() else []
    parts = []
    for path in paths:
        with parquet.ParquetFile(path) as file:
            titles = [one.name for one in file.schema_arrow if pa.types.is_dictionary(one.type)]
            if not titles:
                return {}
            parts.append(file.read(titles))
    return {title: pa.concat_tables(parts)[title] for title in titles} if parts else {}


def restored(rows: Any, stored: Mapping[str, Any]) -> Any:
    """Categories keep their order, even if unused. Values that `fix` wrote come after them."""
    from pyarrow import compute

    for at, title in enumerate(rows.column_names):
        if title not in stored or rows[title].type not in _TEXT_OR_BYTES:
            continue
        kind = stored[title].type
        cells = rows[title].cast(kind.value_type).combine_chunks()
        known = [chunk.dictionary for chunk in stored[title].chunks]
        values = pa.concat_arrays([*known, cells.unique()]).unique().drop_null()
        codes = compute.index_in(cells, values)
        if len(values) - 1 <= np.iinfo(str(kind.index_type)).max:
            codes = codes.cast(kind.index_type)
        column = pa.DictionaryArray.from_arrays(codes, values, ordered=kind.ordered)
        rows = rows.set_column(at, title, column)
    return rows
