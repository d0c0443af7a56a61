"""The edge and label rows as the views {edge_rows} and {label_rows}, with clean ids.

Plain parquet and DataFrames are read by the database. All else goes through graphaudit's own
readers into scratch parquet files, so every format and value means what it does in memory.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from graphaudit import limits, progress
from graphaudit.clean.assemble import clean_nodes
from graphaudit.clean.edges import bad_weight, clean_weights
from graphaudit.clean.ids import as_integers, clean_ids
from graphaudit.engines.sql.backend import Backend
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.model.dataset import View
from graphaudit.model.raw import EdgeBatch, RawEdges, RawNodes, Scan

_INTEGERS = {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32"}
_TEXT = {"string", "large_string", "string_view"}
_FLOATS = {"float", "double"}
_ID_ROLES = ("source", "target", "id", "other_id")

Piece = tuple[str, Mapping[str, str]]  # a view, and the Arrow type of each role in it


def _is_plain(name: str, scan: Scan | None) -> bool:
    if scan is None:
        return False
    for role, kind in scan.types.items():
        allowed = _INTEGERS | (_FLOATS if role == "weight" else _TEXT)
        if kind not in allowed and not (role.endswith("label") and kind in {*_FLOATS, "bool"}):
            if isinstance(scan.table, list):
                return False
            raise InputError(
                f"Column {quoted(scan.columns[role])} of {name} has the type {kind}.",
                "cast it to " + ("double" if role == "weight" else "bigint or string"),
            )
    return True


def stage(backend: Backend, name: str, batches: Iterator[dict[str, Any]], rows: int) -> list[Piece]:
    """Write batches to one file for each set of types that they come in."""
    writers: dict[Any, Any] = {}
    with ExitStack() as stack, progress.task(f"Reading {name}", rows) as advance:
        for columns in batches:
            for role in set(_ID_ROLES) & set(columns):
                numbers = as_integers(columns[role])
                columns[role] = arrays.to_text(columns[role]) if numbers is None else numbers
            table = pa.table(list(map(arrays.to_arrow, columns.values())), list(columns))
            if table.schema not in writers:
                path = backend.folder / f"{name}_{len(writers)}.parquet"
                writer = parquet.ParquetWriter(path, table.schema, use_dictionary=False)
                writers[table.schema] = stack.enter_context(writer)
            writers[table.schema].write_table(table)
            advance(len(table))
    pieces: list[Piece] = []
    for at, schema in enumerate(writers):
        view = f"{name}_{at}"
        backend.staged(
            view, backend.folder / f"{view}.parquet", {role: role for role in schema.names}
        )
        pieces.append((view, {field.name: str(field.type) for field in schema}))
    return pieces


def _edge_batches(raw: RawEdges) -> Iterator[dict[str, Any]]:
    def clean(part: Callable[[], EdgeBatch]) -> dict[str, Any]:
        batch = part()
        found = {
            role: clean_ids(getattr(batch, role), batch.where) for role in ("source", "target")
        }
        return found | (
            {"weight": clean_weights(batch.weight, batch.where)} if raw.weighted else {}
        )

    yield from parallel.ordered_map(clean, raw.parts())
    none = np.empty(0, np.int64)
    yield {"source": none, "target": none} | ({"weight": np.empty(0)} if raw.weighted else {})


def _label_batches(raw: RawNodes) -> Iterator[dict[str, Any]]:
    done = 0
    for batch in parallel.ordered_map(clean_nodes, raw.parts()):
        labels, count = batch.labels, len(batch.labels)
        is_float = arrays.is_numpy(labels) and labels.dtype.kind == "f"
        ids = np.arange(done, done + count) if batch.ids is None else batch.ids
        yield {
            "id": ids,
            "label": labels.astype(np.float64) if is_float else arrays.to_text(labels),
        }
        done += count
    yield {"id": np.empty(0, np.int64), "label": arrays.text_array([])}


def _pieces(
    backend: Backend, name: str, raw: RawEdges | RawNodes, batches: Iterator[Any]
) -> list[Piece]:
    if raw.scan and _is_plain(raw.name, raw.scan):
        backend.scan(name, raw.scan)
        return [(name, raw.scan.types)]
    return stage(backend, name, batches, raw.rows)


def register(backend: Backend, raw: View) -> bool:
    """Create the views, and say whether ids are text. A missing id is null."""
    edges = _pieces(backend, "edges", raw.edges, _edge_batches(raw.edges))
    labels = _pieces(backend, "labels", raw.nodes, _label_batches(raw.nodes))
    declared: list[Piece] = []
    if raw.edges.ids is not None:
        ids = clean_ids(raw.edges.ids, raw.edges.where_declared)
        declared = stage(backend, "declared", iter([{"id": ids}]), len(ids))
    text = any(
        types.get(role) in _TEXT for _, types in edges + labels + declared for role in _ID_ROLES
    )

    def node(column: str) -> str:
        if not text:
            return f"CAST({column} AS BIGINT)"
        cell = f"CAST({column} AS STRING)"
        tidy = f"ascii({cell}) BETWEEN 33 AND 126 AND ascii(right({cell}, 1)) BETWEEN 33 AND 126"
        trimmed = f"nullif({{trim}}({cell}, {{whitespace}}), '')"
        return f"{{composed}}(CASE WHEN {tidy} THEN {cell} ELSE {trimmed} END)"

    def label(column: str, kind: str) -> str:
        cell = f"CAST({column} AS STRING)"
        if kind not in _FLOATS:
            return f"coalesce({cell}, '')"
        # A whole number has one text, whether a part stores it as an integer or as a float.
        return f"""CASE WHEN {column} IS NULL OR isnan({column}) THEN ''
            WHEN abs({column}) < 1e15 AND {column} = round({column})
            THEN CAST(CAST({column} AS BIGINT) AS STRING) ELSE {cell} END"""

    weight = "CAST(weight AS DOUBLE)" if raw.edges.weighted else "1"
    ends = f"{node('source')} AS source, {node('target')} AS target, {weight} AS weight"
    backend.view(
        "edge_rows", " UNION ALL ".join(f"SELECT {ends} FROM {{{view}}}" for view, _ in edges)
    )
    selects = [
        f"SELECT {node(f'{side}id')} AS id, "
        f"{label(f'{side}label', types[f'{side}label'])} AS label FROM {{{view}}}"
        for view, types in labels
        for side in ("", "other_")
        if f"{side}id" in types
    ]
    backend.view("label_rows", " UNION ALL ".join(selects))
    selects = [f"SELECT {end} AS id FROM {{edge_rows}}" for end in ("source", "target")]
    selects += [f"SELECT {node('id')} AS id FROM {{{view}}}" for view, _ in declared]
    backend.view("edge_ids", " UNION ALL ".join(selects))
    if raw.edges.weighted:
        fine = f"weight = 0 OR weight BETWEEN {limits.LEAST_WEIGHT} AND {limits.GREATEST_WEIGHT}"
        wrong = f"weight IS NULL OR isnan(weight) OR NOT ({fine})"
        if bad := backend.row(f"SELECT * FROM {{edge_rows}} WHERE {wrong}"):
            place = f"{raw.edges.name}, the row from {quoted(bad[0])} to {quoted(bad[1])}"
            raise bad_weight(place, "" if bad[2] is None else bad[2])
    return text
