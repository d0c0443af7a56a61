"""Building {nodes}, with a number and a class for each node, and {names}, from id to node.

Ids and labels follow the same rules as in memory, which are in `build`.
"""

from functools import partial

import numpy as np
import pyarrow as pa

from graphaudit.build import labels
from graphaudit.build.id_validation import MAX_COMPARED_IDS, IdOverlap, validate_ids
from graphaudit.build.ids import ambiguous_number_error, clean_ids, missing_id_error
from graphaudit.build.labels import factorize, has_equal_binned_values
from graphaudit.build.targets import conflicting_labels_error
from graphaudit.engines.sql import inputs
from graphaudit.engines.sql.backend import Backend, apply_rule
from graphaudit.errors import UsageError, attributed_to, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column, Ids
from graphaudit.model.dataset import NodeTable, View
from graphaudit.model.ids import SQL_AS_INTEGER, SQL_IS_WHOLE_NUMBER, numeric_values
from graphaudit.model.summaries import EXAMPLES
from graphaudit.options import ReadOptions


def match_numbers(db: Backend, name: str, sides: tuple[str, str], files: tuple[str, str]) -> bool:
    """Match leftover ids by numeric value, such as 7.0 and 7, and return whether any matched.

    Each side is a query for `id`, `node` and `is_unmatched`, which tells whether the other side
    lacks that id. The table `name` then maps an `id` of the first side to a `node` of the second.
    """
    numeric = [f"SELECT id FROM ({side}) s WHERE {SQL_IS_WHOLE_NUMBER}" for side in sides]
    if not all(db.row(f"{query} AND is_unmatched") for query in numeric):
        return False
    numbers = apply_rule(db, f"{name}_numbers", " UNION ".join(numeric), numeric_values)
    first, second = (f"(SELECT * FROM ({side}) s JOIN {numbers} USING (id))" for side in sides)
    db.keep(
        name,
        f"SELECT a.id, b.node FROM {first} a JOIN {second} b USING (value) "
        "WHERE a.is_unmatched AND b.is_unmatched",
    )
    if not db.row(f"SELECT 1 FROM {{{name}}}"):
        return False
    for file, side in zip(files, (first, second), strict=True):
        if pair := db.row(
            f"SELECT min(id), max(id) FROM {side} s GROUP BY value HAVING count(*) > 1"
        ):
            raise ambiguous_number_error(file, *pair)
    return True


_MAX_LABEL_VALUES = 10**6  # every distinct label value is fetched into memory
_IDS_TO_NORMALISE = "SELECT id FROM {id_rows} WHERE NOT {matches}(id, {plain_id})"


def build_nodes(
    db: Backend, view: View, tables: inputs.Inputs, options: ReadOptions
) -> labels.LabelEncoding:
    """Create {nodes} and {names}, validate the ids, and return how the labels were interpreted."""
    files = view.edges.name, view.nodes.name
    _list_ids(db, files)
    if tables.has_text_ids and db.row(_IDS_TO_NORMALISE):
        label_ids = _normalised_ids(db, files[1], in_labels=1)
        edge_ids = _normalised_ids(db, files[0], in_labels=0)
        db.keep("normalised", f"SELECT * FROM ({label_ids} UNION {edge_ids}) c WHERE id <> value")
        if db.row("SELECT 1 FROM {normalised}"):
            inputs.make_views(db, tables, view, "{normalised}")
            _list_ids(db, files)
    with attributed_to(view.nodes.name):
        encoding = _interpret_labels(db, view.nodes, options)
    db.keep(
        "ids",
        """
        SELECT {row_id} AS node, * FROM (
            SELECT id, max(in_labels) AS in_labels, max(1 - in_labels) AS in_edges,
                min(position) AS position, coalesce(max(class), -1) AS class,
                max(value) AS value, min(value) < max(value) AS has_two_labels
            FROM {id_rows} LEFT JOIN {label_values} USING (label) GROUP BY id)""",
    )
    db.view("names", "SELECT id, node, class FROM {ids}")
    db.view("nodes", "SELECT * FROM {ids}")
    if not options.exact_ids:
        if tables.has_text_ids:
            _merge_equal_numbers(db, files)
        with attributed_to(*files):
            validate_ids(
                _id_overlap(db, text=tables.has_text_ids), view, options, lambda node: files[0]
            )
    if db.row("SELECT 1 FROM {ids} WHERE has_two_labels"):
        ((node, *pair),) = db.rows("""
            SELECT id, min_by(label, m.value), max_by(label, m.value)
            FROM {id_rows} JOIN {label_values} m USING (label) JOIN {ids} USING (id)
            WHERE has_two_labels GROUP BY id ORDER BY id LIMIT 1""")
        raise conflicting_labels_error(files[1], node, *(label[1:] for label in pair)).about(
            files[1]
        )
    return encoding


def _normalised_ids(db: Backend, file: str, *, in_labels: int) -> str:
    """Return a query for one file's ids that are not plain ASCII, with their normalised `value`."""
    rule = partial(clean_ids, where=lambda row: f"{file}, a row")
    table = apply_rule(
        db, f"normalised_{in_labels}", f"{_IDS_TO_NORMALISE} AND in_labels = {in_labels}", rule
    )
    return f"SELECT id, value FROM {table}"


def _list_ids(db: Backend, files: tuple[str, str]) -> None:
    """Create {id_rows}, and refuse a missing id.

    The table has each id of the edges once, and each distinct pair of an id and a label.
    """
    db.keep(
        "id_rows",
        """
        SELECT id, 1 AS in_labels, label, min(position) AS position
        FROM {label_rows} GROUP BY id, label
        UNION ALL SELECT id, 0, NULL, NULL FROM (SELECT DISTINCT id FROM {edge_ids})""",
    )
    if not (
        missing := db.row("SELECT in_labels FROM {id_rows} WHERE id IS NULL ORDER BY in_labels")
    ):
        return
    if missing[0]:
        raise missing_id_error(f"{files[1]}, a row").about(files[1])
    other_endpoint = (
        "SELECT coalesce(source, target) FROM {edge_rows} WHERE source IS NULL OR target IS NULL"
    )
    (other,) = db.row(other_endpoint) or (None,)
    raise missing_id_error(
        f"{files[0]}, a row" + ("" if other is None else f" with the endpoint {quoted(other)},")
    ).about(files[0])


def _interpret_labels(db: Backend, nodes: NodeTable, options: ReadOptions) -> labels.LabelEncoding:
    """Interpret the distinct label values in Python, and upload the result as {label_values}."""
    rows = db.rows(
        f"SELECT label, count(*) FROM {{id_rows}} WHERE in_labels = 1 GROUP BY label "
        f"LIMIT {_MAX_LABEL_VALUES + 1}"
    )
    if len(rows) > _MAX_LABEL_VALUES:
        raise UsageError(
            f"A label with over {_MAX_LABEL_VALUES:,} different values needs the memory engine, "
            f"not {db.name}.",
            "give --engine memory",
        )
    rows.sort()
    floats = np.array([float(label[1:]) for label, _ in rows if label[0] == inputs.FLOAT])
    texts = [label[1:] for label, _ in rows[len(floats) :]]
    column: Column
    if len(floats) and not any(texts):
        column = np.append(floats, [np.nan for _ in texts])
    else:
        column = arrays.concatenate([arrays.to_text(floats), arrays.text_array(texts)])
    values, codes = factorize(nodes.name, column)
    label_texts = [label for label, _ in rows]

    def interpreted(node_counts: list[int]) -> labels.LabelEncoding:
        counts = np.bincount(codes, node_counts, len(values)).astype(np.int64)
        return labels.encode_labels(nodes, values, counts, options)

    encoding = interpreted([count for _, count in rows])
    if has_equal_binned_values(encoding, codes):
        _upload_labels(db, "draft_values", label_texts, codes, encoding)
        one_per_node = """
            SELECT min(label) AS label
            FROM {id_rows} JOIN {draft_values} USING (label) GROUP BY id"""
        counted = dict(db.rows(f"SELECT label, count(*) FROM ({one_per_node}) GROUP BY label"))
        encoding = interpreted([counted.get(label, 0) for label in label_texts])
    _upload_labels(db, "label_values", label_texts, codes, encoding)
    return encoding


def _upload_labels(
    db: Backend, name: str, label_texts: list[str], codes: Array, encoding: labels.LabelEncoding
) -> None:
    """Upload a table with the `class` and `value` of each `label` that is not missing."""
    classes = encoding.labels[codes].astype(np.int32)
    values = classes if encoding.targets is None else encoding.targets[codes]
    columns = {
        "label": arrays.text_array(label_texts),
        "class": arrays.to_arrow(classes),
        "value": arrays.to_arrow(values.astype(np.float64)),
    }
    db.upload(name, pa.table(columns).filter(arrays.to_arrow(classes >= 0)))


def _merge_equal_numbers(db: Backend, files: tuple[str, str]) -> None:
    """Merge an id of the edges with an id of the labels if they are equal as numbers."""
    edge_side = "SELECT id, node, in_labels = 0 AS is_unmatched FROM {ids} WHERE in_edges = 1"
    label_side = "SELECT id, node, in_edges = 0 AS is_unmatched FROM {ids} WHERE in_labels = 1"
    if not match_numbers(db, "aliases", (edge_side, label_side), files):
        return
    db.keep(
        "merged",
        """
        SELECT n.id, n.node, in_labels, position, class, value,
            CASE WHEN a.id IS NULL THEN in_edges ELSE 1 END AS in_edges,
            coalesce(a.id, n.id) AS edge_id
        FROM {ids} n LEFT JOIN {aliases} a ON n.node = a.node
        WHERE NOT EXISTS (SELECT 1 FROM {aliases} b WHERE b.id = n.id)""",
    )
    db.view("names", "SELECT edge_id AS id, node, class FROM {merged}")
    db.view("nodes", "SELECT * FROM {merged}")


def _id_overlap(db: Backend, *, text: bool) -> IdOverlap:
    """Count the ids that only the edges or only the labels have, and fetch examples of them."""
    numbered = f"SELECT *, {SQL_AS_INTEGER if text else 'id'} AS number FROM {{nodes}}"
    totals = "count(*), count(number), min(number), max(number), count_if(in_labels + in_edges = 2)"
    (label_count, *label_numbers, shared), (edge_count, *edge_numbers, _) = (
        db.numbers(f"SELECT {totals} FROM ({numbered}) WHERE {side} = 1")
        for side in ("in_labels", "in_edges")
    )
    label_range, edge_range = (
        (low, high) if 0 < count == total else None
        for total, (count, low, high) in ((label_count, label_numbers), (edge_count, edge_numbers))
    )

    def examples(condition: str) -> Ids:
        """Fetch ids that meet a condition: many to compare spellings, or a few for integers."""
        rows = f"LIMIT {MAX_COMPARED_IDS}" if text else f"ORDER BY id LIMIT {EXAMPLES}"
        ids = arrays.plain(db.fetch(f"SELECT id FROM {{nodes}} WHERE {condition} {rows}").column(0))
        return arrays.to_text(ids) if text else ids

    return IdOverlap(
        shared=int(shared),
        edge_only=int(edge_count - shared),
        label_only=int(label_count - shared),
        edge_only_ids=examples("in_labels = 0"),
        label_only_ids=examples("in_edges = 0"),
        label_ids=examples("in_labels = 1"),
        label_range=label_range,
        edge_range=edge_range,
    )
