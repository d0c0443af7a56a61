"""The tables {nodes}, with a number and a class for each node, and {names}, from id to node.

Matching ids that are left over by their numeric value, as `build.ids` does in memory.
"""

from functools import partial

import numpy as np
import pyarrow as pa

from graphaudit.build import labels
from graphaudit.build.graph import may_count_twice, two_labels
from graphaudit.build.id_validation import MOST_IDS, Leftovers, check_fit
from graphaudit.build.ids import clean_ids, missing_id, same_number
from graphaudit.build.labels import distinct
from graphaudit.engines.sql import inputs
from graphaudit.engines.sql.backend import Backend, apply_rule
from graphaudit.errors import UsageError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column, Ids
from graphaudit.model.dataset import NodeTable, View
from graphaudit.model.id_equality import SQL_AS_INTEGER, SQL_IS_WHOLE_NUMBER, numeric_values
from graphaudit.model.summaries import EXAMPLES
from graphaudit.options import ReadOptions


def match_numbers(db: Backend, name: str, sides: tuple[str, str], files: tuple[str, str]) -> bool:
    """Keep a table from an `id` of the first side to a `node` of the second, if any are matched.

    Each side is a query for `id`, `node`, and `spare`: whether the other side lacks that id.
    """
    numeric = [f"SELECT id FROM ({side}) s WHERE {SQL_IS_WHOLE_NUMBER}" for side in sides]
    if not all(db.row(f"{query} AND spare") for query in numeric):
        return False
    numbers = apply_rule(db, f"{name}_numbers", " UNION ".join(numeric), numeric_values)
    ours, theirs = (f"(SELECT * FROM ({side}) s JOIN {numbers} USING (id))" for side in sides)
    db.keep(
        name,
        f"SELECT a.id, b.node FROM {ours} a JOIN {theirs} b USING (value) "
        "WHERE a.spare AND b.spare",
    )
    if not db.row(f"SELECT 1 FROM {{{name}}}"):
        return False
    for file, side in zip(files, (ours, theirs), strict=True):
        if pair := db.row(
            f"SELECT min(id), max(id) FROM {side} s GROUP BY value HAVING count(*) > 1"
        ):
            raise same_number(file, *pair)
    return True


MOST_LABELS = 10**6  # distinct label values come to the driver
_UNTIDY = "SELECT id FROM {listed} WHERE NOT {matches}(id, {tidy})"


def build_nodes(
    db: Backend, view: View, found: inputs.Inputs, options: ReadOptions
) -> labels.Meaning:
    files = view.edges.name, view.nodes.name
    _list_ids(db, files)
    if found.text and db.row(_UNTIDY):
        both = f"{_cleaned(db, files[1], listed=1)} UNION {_cleaned(db, files[0], listed=0)}"
        db.keep("respelt", f"SELECT * FROM ({both}) c WHERE id <> value")
        if db.row("SELECT 1 FROM {respelt}"):
            inputs.make_views(db, found, view, "{respelt}")
            _list_ids(db, files)
    meaning = _meaning(db, view.nodes, options)
    db.keep(
        "ids",
        """
        SELECT {row_id} AS node, * FROM (
            SELECT id, max(listed) AS listed, max(1 - listed) AS used, min(position) AS position,
                coalesce(max(class), -1) AS class, max(value) AS value,
                min(value) < max(value) AS clash
            FROM {listed} LEFT JOIN {meanings} USING (label) GROUP BY id)""",
    )
    db.view("names", "SELECT id, node, class FROM {ids}")
    db.view("nodes", "SELECT * FROM {ids}")
    if not options.exact_ids:
        if found.text:
            _match_numbers(db, files)
        check_fit(_leftovers(db, text=found.text), view, options, lambda node: files[0])
    if db.row("SELECT 1 FROM {ids} WHERE clash"):
        ((node, *pair),) = db.rows("""
            SELECT id, min_by(label, m.value), max_by(label, m.value)
            FROM {listed} JOIN {meanings} m USING (label) JOIN {ids} USING (id)
            WHERE clash GROUP BY id ORDER BY id LIMIT 1""")
        raise two_labels(files[1], node, *(label[1:] for label in pair))
    return meaning


def _cleaned(db: Backend, file: str, *, listed: int) -> str:
    """A query for one file's untidy ids, as `id`, and their clean forms, as `value`."""
    rule = partial(clean_ids, where=lambda row: f"{file}, a row")
    table = apply_rule(db, f"cleaned_{listed}", f"{_UNTIDY} AND listed = {listed}", rule)
    return f"SELECT id, value FROM {table}"


def _list_ids(db: Backend, files: tuple[str, str]) -> None:
    """{listed} has each id of the edges once, and each pair of an id and a label."""
    db.keep(
        "listed",
        """
        SELECT id, 1 AS listed, label, min(position) AS position
        FROM {label_rows} GROUP BY id, label
        UNION ALL SELECT id, 0, NULL, NULL FROM (SELECT DISTINCT id FROM {edge_ids})""",
    )
    if not (bad := db.row("SELECT listed FROM {listed} WHERE id IS NULL ORDER BY listed")):
        return
    if bad[0]:
        raise missing_id(f"{files[1]}, a row")
    lacking = (
        "SELECT coalesce(source, target) FROM {edge_rows} WHERE source IS NULL OR target IS NULL"
    )
    (other,) = db.row(lacking) or (None,)
    raise missing_id(
        f"{files[0]}, a row" + ("" if other is None else f" with the end {quoted(other)},")
    )


def _meaning(db: Backend, nodes: NodeTable, options: ReadOptions) -> labels.Meaning:
    """Apply the rules for labels to the distinct values, and upload the result as {meanings}."""
    rows = db.rows(
        f"SELECT label, count(*) FROM {{listed}} WHERE listed = 1 GROUP BY label "
        f"LIMIT {MOST_LABELS + 1}"
    )
    if len(rows) > MOST_LABELS:
        raise UsageError(
            f"A label with over {MOST_LABELS:,} different values needs the memory engine, "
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
    values, codes = distinct(nodes.name, column)
    written = [label for label, _ in rows]

    def interpreted(node_counts: list[int]) -> labels.Meaning:
        counts = np.bincount(codes, node_counts, len(values)).astype(np.int64)
        return labels.interpret(nodes, values, counts, options)

    meaning = interpreted([count for _, count in rows])
    if may_count_twice(meaning, codes):
        _upload(db, "stated", written, codes, meaning)
        one_each = (
            "SELECT min(label) AS label FROM {listed} JOIN {stated} USING (label) GROUP BY id"
        )
        counted = dict(db.rows(f"SELECT label, count(*) FROM ({one_each}) GROUP BY label"))
        meaning = interpreted([counted.get(label, 0) for label in written])
    _upload(db, "meanings", written, codes, meaning)
    return meaning


def _upload(
    db: Backend, name: str, written: list[str], codes: Array, meaning: labels.Meaning
) -> None:
    """A table of the `class` and `value` of each `label` that is not missing."""
    classes = meaning.labels[codes].astype(np.int32)
    quantities = classes if meaning.targets is None else meaning.targets[codes]
    columns = {
        "label": arrays.text_array(written),
        "class": arrays.to_arrow(classes),
        "value": arrays.to_arrow(quantities.astype(np.float64)),
    }
    db.upload(name, pa.table(columns).filter(arrays.to_arrow(classes >= 0)))


def _match_numbers(db: Backend, files: tuple[str, str]) -> None:
    """Join ids such as 7.0 in the edges to 7 in the labels."""
    in_edges = "SELECT id, node, listed = 0 AS spare FROM {ids} WHERE used = 1"
    in_labels = "SELECT id, node, used = 0 AS spare FROM {ids} WHERE listed = 1"
    if not match_numbers(db, "aliases", (in_edges, in_labels), files):
        return
    db.keep(
        "merged",
        """
        SELECT n.id, n.node, listed, position, class, value,
            CASE WHEN a.id IS NULL THEN used ELSE 1 END AS used,
            coalesce(a.id, n.id) AS edge_id
        FROM {ids} n LEFT JOIN {aliases} a ON n.node = a.node
        WHERE NOT EXISTS (SELECT 1 FROM {aliases} b WHERE b.id = n.id)""",
    )
    db.view("names", "SELECT edge_id AS id, node, class FROM {merged}")
    db.view("nodes", "SELECT * FROM {merged}")


def _leftovers(db: Backend, *, text: bool) -> Leftovers:
    numbered = f"SELECT *, {SQL_AS_INTEGER if text else 'id'} AS number FROM {{nodes}}"
    totals = "count(*), count(number), min(number), max(number), count_if(listed + used = 2)"
    (known, *label_numbers, shared), (used, *edge_numbers, _) = (
        db.numbers(f"SELECT {totals} FROM ({numbered}) WHERE {side} = 1")
        for side in ("listed", "used")
    )
    label_span, edge_span = (
        (low, high) if 0 < count == whole else None
        for whole, (count, low, high) in ((known, label_numbers), (used, edge_numbers))
    )

    def some(condition: str) -> Ids:
        """Integers have no spelling to look at, so a few examples will do."""
        rows = f"LIMIT {MOST_IDS}" if text else f"ORDER BY id LIMIT {EXAMPLES}"
        ids = arrays.plain(db.fetch(f"SELECT id FROM {{nodes}} WHERE {condition} {rows}").column(0))
        return arrays.to_text(ids) if text else ids

    return Leftovers(
        shared=int(shared),
        strays=int(used - shared),
        idle=int(known - shared),
        stray_ids=some("listed = 0"),
        idle_ids=some("used = 0"),
        label_ids=some("listed = 1"),
        label_span=label_span,
        edge_span=edge_span,
    )
