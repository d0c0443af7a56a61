"""Loading the input tables into the views {edge_rows}, {label_rows} and {edge_ids}.

The database reads plain parquet and DataFrames itself. Everything else goes through graphaudit's
readers into scratch files, so that every format and value means what it does in memory.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from graphaudit import limits
from graphaudit.build.edges import clean_weights, invalid_weight_error
from graphaudit.build.ids import clean_ids
from graphaudit.build.memberships import integers_or_text
from graphaudit.build.targets import node_row_readers
from graphaudit.engines.sql.backend import Backend, Columns, Piece, stage
from graphaudit.errors import InputError, attributed_to, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.model.dataset import EdgeTable, NodeTable, View
from graphaudit.model.row_accounts import BLANK_KEY, RowTally
from graphaudit.model.table import Part, Scan

FLOAT, TEXT = "f", "t"  # the prefixes of the labels in {label_rows}, which record their type
_INTEGERS = {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32"}
_TEXT = {"string", "large_string", "string_view"}
_FLOATS = {"float", "double"}
_ID_ROLES = ("source", "target", "id", "other_id")
_HAS_BOTH_ENDPOINTS = "WHERE t.source IS NOT NULL AND trim(CAST(t.target AS STRING)) <> ''"


@dataclass(frozen=True)
class Inputs:
    """The database views that hold each input table, with their columns' types."""

    edges: list[Piece]
    labels: list[Piece]
    declared: list[Piece]
    is_shared: bool  # whether the targets are shared nodes, which have separate ids
    tally: RowTally  # of the edge rows

    @property
    def has_text_ids(self) -> bool:
        """Whether any node id is text, in which case all of them are compared as text."""
        pieces = self.edges + self.labels + self.declared
        roles = [role for role in _ID_ROLES if role != "target" or not self.is_shared]
        return any(types.get(role) in _TEXT for _, types in pieces for role in roles)


def open_inputs(db: Backend, view: View) -> Inputs:
    """Make the edges, the labels and any declared nodes available to the database."""
    edges, nodes, declared = view.edges, view.nodes, []
    if edges.declared is not None:
        ids = integers_or_text(clean_ids(edges.declared, edges.where_declared))
        declared = stage(db, "declared", [{"id": ids}], len(ids))
    # DuckDB's scans keep no order, and a node table is small enough to copy.
    label_scan = nodes.scan if nodes.target_columns or db.name == "spark" else None
    tally = RowTally()
    edge_pieces = _edge_pieces(db, "edges", edges, tally, is_shared=view.route.is_shared)
    with attributed_to(nodes.name):
        scanned = _scanned(db, "labels", nodes.name, label_scan)
        label_pieces = scanned or stage(db, "labels", _label_batches(nodes), nodes.rows)
    return Inputs(edge_pieces, label_pieces, declared, view.route.is_shared, tally)


def _edge_pieces(
    db: Backend, view: str, edges: EdgeTable, tally: RowTally, *, is_shared: bool
) -> list[Piece]:
    """Scan or stage an edge table, and count in `tally` the rows that are dropped on the way."""
    scanned = _scanned(db, view, edges.name, edges.scan)
    if scanned and is_shared:
        rows, kept = (
            int(db.numbers(f"SELECT count(*) FROM {{{view}}} t {condition}")[0])
            for condition in ("", _HAS_BOTH_ENDPOINTS)
        )
        tally.add(kept, {BLANK_KEY: rows - kept})
    with attributed_to(edges.name):
        return scanned or stage(db, view, _edge_batches(edges, tally), edges.rows)


def _shared_node_id(column: str) -> str:
    """Return SQL for the id of a shared node, which is compared as trimmed text."""
    return f"trim(CAST({column} AS STRING))"


def second_step_rows(db: Backend, edges: EdgeTable, tally: RowTally) -> str:
    """Return a query for the `source` and `target` of a chain's second relation."""
    endpoints = f"{_shared_node_id('source')} AS source, {_shared_node_id('target')} AS target"
    pieces = _edge_pieces(db, "second_step_input", edges, tally, is_shared=True)
    return " UNION ALL ".join(
        f"SELECT {endpoints} FROM {{{view}}} t {_HAS_BOTH_ENDPOINTS}" for view, _ in pieces
    )


def _scanned(db: Backend, view: str, name: str, scan: Scan | None) -> list[Piece]:
    """Let the database read the columns itself, or return an empty list if it cannot."""
    if scan is None:
        return []
    for role, dtype in scan.types.items():
        allowed = _INTEGERS | (_FLOATS if role == "weight" else _TEXT)
        if dtype not in allowed and not (role.endswith("label") and dtype in {*_FLOATS, "bool"}):
            if not scan.is_on_spark:
                return []
            raise InputError(
                f"Column {quoted(scan.columns[role])} of {name} has the type {dtype}.",
                "cast it to " + ("double" if role == "weight" else "bigint or string"),
            )
    db.scan(view, scan)
    return [(view, scan.types)]


def _edge_batches(edges: EdgeTable, tally: RowTally) -> Iterator[Columns]:
    """Yield the cleaned edge columns, and an empty batch so that a schema always exists."""

    def clean(part: Part) -> tuple[Columns, Mapping[str, int]]:
        batch = part()
        source, target = (
            integers_or_text(clean_ids(ids, batch.where)) for ids in batch.columns[:2]
        )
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
    """Yield each node's id, label and row number, and an empty batch to fix the schema."""
    done = 0
    for batch in parallel.ordered_map(lambda part: part(), node_row_readers(nodes)):
        labels = batch.labels
        position = np.arange(done, done + len(labels))
        done += len(labels)
        if arrays.is_numpy(labels) and labels.dtype.kind == "b":
            labels = labels.astype(str)
        if not (arrays.is_numpy(labels) and labels.dtype.kind == "f"):
            labels = arrays.to_text(labels)
        ids = position if batch.ids is None else integers_or_text(batch.ids)
        yield {"id": ids, "label": labels, "position": position}
    empty = np.empty(0, np.int64)
    yield {"id": empty, "label": arrays.text_array([]), "position": empty}


def make_views(db: Backend, inputs: Inputs, view: View, normalised: str | None = None) -> None:
    """Define {edge_rows}, {label_rows} and {edge_ids} with one type for all ids.

    `normalised` is the placeholder of a table that maps some ids to their normalised forms.
    """

    def node(column: str) -> str:
        """Return SQL for a node id in the common type and in normalised form."""
        cell = f"CAST({column} AS {'STRING' if inputs.has_text_ids else 'BIGINT'})"
        if normalised is None:
            return cell
        return f"coalesce((SELECT max(r.value) FROM {normalised} r WHERE r.id = {cell}), {cell})"

    def label(column: str, types: Mapping[str, str]) -> str:
        """Return SQL for a label as text, with a prefix that tells whether it is a float.

        Integers at one endpoint count as floats if those at the other endpoint are floats.
        """
        label_types = {dtype for role, dtype in types.items() if role.endswith("label")}
        is_widened = types[column] in _INTEGERS and not label_types.isdisjoint(_FLOATS)
        if types[column] not in _FLOATS and not is_widened:
            return f"concat('{TEXT}', coalesce(CAST({column} AS STRING), ''))"
        double = f"CAST({column} AS DOUBLE)"
        number = f"concat('{FLOAT}', CAST({double} AS STRING))"
        return f"CASE WHEN {column} IS NULL OR isnan({double}) THEN '{TEXT}' ELSE {number} END"

    def position(types: Mapping[str, str]) -> str:
        """Return SQL for a node's row number in the node table."""
        if view.nodes.target_columns:
            return "CAST(NULL AS BIGINT)"
        return "position" if "position" in types else "{row_id}"

    weight = "CAST(weight AS DOUBLE)" if view.edges.weighted else "1"
    target, kept = (
        (_shared_node_id("t.target"), _HAS_BOTH_ENDPOINTS)
        if inputs.is_shared
        else (node("t.target"), "")
    )
    endpoints = f"{node('t.source')} AS source, {target} AS target, {weight} AS weight"
    selects = [f"SELECT {endpoints} FROM {{{piece}}} t {kept}" for piece, _ in inputs.edges]
    db.view("edge_rows", " UNION ALL ".join(selects))
    selects = [
        f"SELECT {node(f't.{side}id')} AS id, {position(types)} AS position, "
        f"{label(f'{side}label', types)} AS label FROM {{{piece}}} t"
        for piece, types in inputs.labels
        for side in ("", "other_")
        if f"{side}id" in types
    ]
    db.view("label_rows", " UNION ALL ".join(selects))
    node_columns = ["source"] if inputs.is_shared else ["source", "target"]
    selects = [f"SELECT {column} AS id FROM {{edge_rows}}" for column in node_columns]
    selects += [f"SELECT {node('t.id')} AS id FROM {{{piece}}} t" for piece, _ in inputs.declared]
    db.view("edge_ids", " UNION ALL ".join(selects))


def check_weights(db: Backend, name: str) -> None:
    """Refuse a weight that is missing, negative or outside the supported range."""
    is_valid = f"weight = 0 OR weight BETWEEN {limits.LEAST_WEIGHT} AND {limits.GREATEST_WEIGHT}"
    is_invalid = f"weight IS NULL OR isnan(weight) OR NOT ({is_valid})"
    if invalid := db.row(f"SELECT * FROM {{edge_rows}} WHERE {is_invalid}"):
        location = f"{name}, the row from {quoted(invalid[0])} to {quoted(invalid[1])}"
        raise invalid_weight_error(location, "" if invalid[2] is None else invalid[2])
