"""The views {edge_rows}, {label_rows} and {edge_ids}.

Plain parquet and DataFrames are read by the database. All else goes through graphaudit's own
readers into scratch files, so every format and value means what it does in memory.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from graphaudit import limits
from graphaudit.build.edges import bad_weight, clean_weights
from graphaudit.build.ids import clean_ids
from graphaudit.build.memberships import narrowed
from graphaudit.build.node_rows import node_rows
from graphaudit.engines.sql.backend import Backend, Columns, Piece, stage
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.model.dataset import EdgeTable, NodeTable, View
from graphaudit.model.row_accounts import BLANK_KEY, RowTally
from graphaudit.model.table import Part, Scan

FLOAT, TEXT = "f", "t"  # how a label in {label_rows} begins, so that a float keeps its type
_INTEGERS = {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32"}
_TEXT = {"string", "large_string", "string_view"}
_FLOATS = {"float", "double"}
_ID_ROLES = ("source", "target", "id", "other_id")
_BOTH_ENDS = "WHERE t.source IS NOT NULL AND trim(CAST(t.target AS STRING)) <> ''"


@dataclass(frozen=True)
class Inputs:
    edges: list[Piece]
    labels: list[Piece]
    declared: list[Piece]
    is_shared: bool  # the targets are then far nodes, whose ids are their own
    tally: RowTally  # of the edge rows

    @property
    def text(self) -> bool:
        """Whether the ids are text."""
        pieces = self.edges + self.labels + self.declared
        roles = [role for role in _ID_ROLES if role != "target" or not self.is_shared]
        return any(types.get(role) in _TEXT for _, types in pieces for role in roles)


def open_inputs(db: Backend, view: View) -> Inputs:
    edges, nodes, declared = view.edges, view.nodes, []
    if edges.declared is not None:
        ids = narrowed(clean_ids(edges.declared, edges.where_declared))
        declared = stage(db, "declared", [{"id": ids}], len(ids))
    # DuckDB's scans keep no order, and a node table is small enough to copy.
    label_scan = nodes.scan if nodes.other_end or db.name == "spark" else None
    tally = RowTally()
    return Inputs(
        _edge_pieces(db, "edges", edges, tally, is_shared=view.route.is_shared),
        _scanned(db, "labels", nodes.name, label_scan)
        or stage(db, "labels", _label_batches(nodes), nodes.rows),
        declared,
        view.route.is_shared,
        tally,
    )


def _edge_pieces(
    db: Backend, view: str, edges: EdgeTable, tally: RowTally, *, is_shared: bool
) -> list[Piece]:
    """`tally` counts the rows of every table that may lose some on its way to the database."""
    scanned = _scanned(db, view, edges.name, edges.scan)
    if scanned and is_shared:
        rows, kept = (
            int(db.numbers(f"SELECT count(*) FROM {{{view}}} t {condition}")[0])
            for condition in ("", _BOTH_ENDS)
        )
        tally.add(kept, {BLANK_KEY: rows - kept})
    return scanned or stage(db, view, _edge_batches(edges, tally), edges.rows)


def _far(column: str) -> str:
    return f"trim(CAST({column} AS STRING))"


def onward_rows(db: Backend, edges: EdgeTable, tally: RowTally) -> str:
    """A query for the second step of a chain."""
    ends = f"{_far('source')} AS source, {_far('target')} AS target"
    pieces = _edge_pieces(db, "further", edges, tally, is_shared=True)
    return " UNION ALL ".join(f"SELECT {ends} FROM {{{view}}} t {_BOTH_ENDS}" for view, _ in pieces)


def _scanned(db: Backend, view: str, name: str, scan: Scan | None) -> list[Piece]:
    """Nothing where the database cannot read the columns for itself."""
    if scan is None:
        return []
    for role, kind in scan.types.items():
        allowed = _INTEGERS | (_FLOATS if role == "weight" else _TEXT)
        if kind not in allowed and not (role.endswith("label") and kind in {*_FLOATS, "bool"}):
            if not scan.is_on_spark:
                return []
            raise InputError(
                f"Column {quoted(scan.columns[role])} of {name} has the type {kind}.",
                "cast it to " + ("double" if role == "weight" else "bigint or string"),
            )
    db.scan(view, scan)
    return [(view, scan.types)]


def _edge_batches(edges: EdgeTable, tally: RowTally) -> Iterator[Columns]:
    def clean(part: Part) -> tuple[Columns, Mapping[str, int]]:
        batch = part()
        source, target = (narrowed(clean_ids(ids, batch.where)) for ids in batch.columns[:2])
        if not edges.weighted:
            return {"source": source, "target": target}, batch.dropped
        weight = clean_weights(batch.columns[2], batch.where)
        return {"source": source, "target": target, "weight": weight}, batch.dropped

    parts = edges.table.parts(list(edges.roles.values()))
    for columns, dropped in parallel.ordered_map(clean, parts):
        tally.add(len(columns["source"]), dropped)
        yield columns
    yield dict.fromkeys(edges.roles, np.empty(0, np.int64))


def _label_batches(nodes: NodeTable) -> Iterator[Columns]:
    done = 0
    for batch in parallel.ordered_map(lambda part: part(), node_rows(nodes)):
        labels = batch.labels
        position = np.arange(done, done + len(labels))
        done += len(labels)
        if arrays.is_numpy(labels) and labels.dtype.kind == "b":
            labels = labels.astype(str)
        if not (arrays.is_numpy(labels) and labels.dtype.kind == "f"):
            labels = arrays.to_text(labels)
        ids = position if batch.ids is None else narrowed(batch.ids)
        yield {"id": ids, "label": labels, "position": position}
    none = np.empty(0, np.int64)
    yield {"id": none, "label": arrays.text_array([]), "position": none}


def make_views(db: Backend, inputs: Inputs, view: View, respelt: str | None = None) -> None:
    """`respelt` is a table from some ids to their clean forms."""

    def node(column: str) -> str:
        cell = f"CAST({column} AS {'STRING' if inputs.text else 'BIGINT'})"
        if respelt is None:
            return cell
        return f"coalesce((SELECT max(r.value) FROM {respelt} r WHERE r.id = {cell}), {cell})"

    def label(column: str, types: Mapping[str, str]) -> str:
        """Integers at one end of the edges are floats if those at the other end are."""
        kinds = {kind for role, kind in types.items() if role.endswith("label")}
        is_widened = types[column] in _INTEGERS and not kinds.isdisjoint(_FLOATS)
        if types[column] not in _FLOATS and not is_widened:
            return f"concat('{TEXT}', coalesce(CAST({column} AS STRING), ''))"
        double = f"CAST({column} AS DOUBLE)"
        number = f"concat('{FLOAT}', CAST({double} AS STRING))"
        return f"CASE WHEN {column} IS NULL OR isnan({double}) THEN '{TEXT}' ELSE {number} END"

    def position(types: Mapping[str, str]) -> str:
        if view.nodes.other_end:
            return "CAST(NULL AS BIGINT)"
        return "position" if "position" in types else "{row_id}"

    weight = "CAST(weight AS DOUBLE)" if view.edges.weighted else "1"
    target, kept = (_far("t.target"), _BOTH_ENDS) if inputs.is_shared else (node("t.target"), "")
    ends = f"{node('t.source')} AS source, {target} AS target, {weight} AS weight"
    selects = [f"SELECT {ends} FROM {{{piece}}} t {kept}" for piece, _ in inputs.edges]
    db.view("edge_rows", " UNION ALL ".join(selects))
    selects = [
        f"SELECT {node(f't.{side}id')} AS id, {position(types)} AS position, "
        f"{label(f'{side}label', types)} AS label FROM {{{piece}}} t"
        for piece, types in inputs.labels
        for side in ("", "other_")
        if f"{side}id" in types
    ]
    db.view("label_rows", " UNION ALL ".join(selects))
    near_ends = ["source"] if inputs.is_shared else ["source", "target"]
    selects = [f"SELECT {end} AS id FROM {{edge_rows}}" for end in near_ends]
    selects += [f"SELECT {node('t.id')} AS id FROM {{{piece}}} t" for piece, _ in inputs.declared]
    db.view("edge_ids", " UNION ALL ".join(selects))


def check_weights(db: Backend, name: str) -> None:
    fine = f"weight = 0 OR weight BETWEEN {limits.LEAST_WEIGHT} AND {limits.GREATEST_WEIGHT}"
    wrong = f"weight IS NULL OR isnan(weight) OR NOT ({fine})"
    if bad := db.row(f"SELECT * FROM {{edge_rows}} WHERE {wrong}"):
        place = f"{name}, the row from {quoted(bad[0])} to {quoted(bad[1])}"
        raise bad_weight(place, "" if bad[2] is None else bad[2])
