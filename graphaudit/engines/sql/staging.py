"""Rows from Python into the database, by way of scratch parquet files."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import chain
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from graphaudit import progress
from graphaudit.engines.sql.backend import Backend
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Arrow, Column

Piece = tuple[str, Mapping[str, str]]  # a view, and the Arrow type of each column in it
Columns = Mapping[str, Column]


def stage(db: Backend, name: str, batches: Iterable[Columns], rows: int | None) -> list[Piece]:
    """Write batches to one file for each set of types that they come in."""
    writers: dict[Any, Any] = {}
    with ExitStack() as stack, progress.task(f"Reading {name}", rows) as advance:
        for columns in batches:
            table = pa.table(list(map(arrays.to_arrow, columns.values())), list(columns))
            if table.schema not in writers:
                path = db.folder / f"{name}_{len(writers)}.parquet"
                writer = parquet.ParquetWriter(path, table.schema, use_dictionary=False)
                writers[table.schema] = stack.enter_context(writer)
            writers[table.schema].write_table(table)
            advance(len(table))
    arrays.release_memory()
    pieces: list[Piece] = []
    for at, schema in enumerate(writers):
        view = f"{name}_{at}"
        db.staged(view, db.folder / f"{view}.parquet", {role: role for role in schema.names})
        pieces.append((view, {field.name: str(field.type) for field in schema}))
    return pieces


def apply_rule(db: Backend, name: str, query: str, rule: Callable[[Arrow], Column]) -> str:
    """A table of a query's text ids, as `id`, and what a rule makes of each, as `value`.

    This is how the database follows rules that are written once, in `clean`.
    """
    found = (arrays.to_text(batch.column(0)) for batch in db.batches(query))
    columns = chain(found, [arrays.text_array([])])
    batches = ({"id": ids, "value": arrays.to_text(rule(ids))} for ids in columns)
    ((view, _),) = stage(db, name, batches, None)
    return f"{{{view}}}"
