"""Bringing the ids of a finding's nodes and rows out of the database."""

import numpy as np
import pyarrow as pa

from graphaudit import budget
from graphaudit.engines.sql.backend import Backend
from graphaudit.kernels import arrays, mapped
from graphaudit.kernels.types import Column, Ids
from graphaudit.model.findings import Rows

_FOUND = "SELECT * FROM {found}"
_ROW_BYTES = 50
_COPIES = 3  # to join a finding's pieces, and to sort it for examples


def columns(db: Backend, template: str) -> list[Column]:
    """A query's columns: NumPy for numbers, Arrow for text. Many integer ids stay on disk."""
    db.keep("found", template)
    (count,), first = db.numbers("SELECT count(*) FROM {found}"), db.fetch(f"{_FOUND} LIMIT 1000")
    if count == len(first):
        return [arrays.plain(column) for column in first.columns]
    size = first.nbytes * count / len(first)
    if first.schema.types == [pa.int64()] and not mapped.is_roomy(size):
        pieces = (arrays.to_numpy(batch.column(0)) for batch in db.batches(_FOUND))
        return [mapped.of_pieces(pieces, (count,), np.int64)]
    budget.claim(_COPIES * size, "Listing what was found")
    return [arrays.plain(column) for column in db.fetch(_FOUND).columns]


def ids_where(db: Backend, condition: str) -> Ids:
    return columns(db, f"SELECT id FROM {{nodes}} WHERE {condition}")[0]


def repeated_rows(db: Backend, *, shared: bool) -> Rows:
    repeated = """
        SELECT low AS one, high AS other, n_forward - 1 AS repeats FROM {pairs}
        WHERE low <> high AND n_forward > 1
        UNION ALL SELECT high, low, n - n_forward - 1 FROM {pairs} WHERE n - n_forward > 1"""
    query = f"""
        SELECT s.id AS source, t.id AS target, repeats FROM ({repeated}) r
        JOIN {{nodes}} s ON r.one = s.node JOIN {{nodes}} t ON r.other = t.node"""
    if shared:
        query = (
            "SELECT id, far, n - 1 AS repeats FROM {members} JOIN {nodes} USING (node) WHERE n > 1"
        )
    source, target, repeats = columns(db, query)
    budget.claim(_ROW_BYTES * int(arrays.to_numpy(repeats).sum()), "Listing the repeated rows")
    each = np.arange(len(repeats)).repeat(arrays.to_numpy(repeats))
    return Rows(arrays.take(source, each), arrays.take(target, each))
