"""The tables {nodes}, with a number and a class for each node, and {names}, from id to node."""

import numpy as np
import pyarrow as pa

from graphaudit.clean import labels
from graphaudit.clean.assemble import header_in_doubt, two_labels
from graphaudit.clean.ids import missing_id
from graphaudit.clean.overlap import NO_ID, Overlap, same_number
from graphaudit.engines.base import CannotServe
from graphaudit.engines.sql.backend import Backend
from graphaudit.errors import quoted
from graphaudit.kernels import arrays
from graphaudit.model.dataset import View
from graphaudit.options import ReadOptions

MOST_LABELS = 10**6  # distinct label values come to the driver
NUMERIC = "CASE WHEN {matches}(id, {whole_number}) THEN try_cast(id AS DECIMAL(38, 10)) END"


def _meaning(db: Backend, raw: View, options: ReadOptions) -> labels.Meaning:
    found = db.fetch(
        f"SELECT label, count(*) AS n FROM {{label_rows}} GROUP BY label LIMIT {MOST_LABELS + 1}"
    )
    if len(found) > MOST_LABELS:
        raise CannotServe(f"A label with over {MOST_LABELS:,} different values", db.name)
    texts = found["label"].to_pylist()
    counts = np.array(found["n"].to_pylist(), np.int64)
    meaning = labels.interpret(
        raw.nodes.name, np.array(texts, object), counts, options, raw.nodes.class_names
    )
    values = meaning.labels if meaning.targets is None else meaning.targets
    known = meaning.labels >= 0
    columns = {
        "label": arrays.text_array(texts),
        "class": arrays.to_arrow(meaning.labels.astype(np.int32)),
        "value": arrays.to_arrow(values.astype(np.float64)),
    }
    db.upload("meanings", pa.table(columns).filter(arrays.to_arrow(known)))
    return meaning


def build_nodes(db: Backend, raw: View, options: ReadOptions, *, text: bool) -> labels.Meaning:
    meaning, files = _meaning(db, raw, options), (raw.edges.name, raw.nodes.name)
    db.view(
        "stated",
        "SELECT id, label, class, value FROM {label_rows} LEFT JOIN {meanings} USING (label)",
    )
    db.keep(
        "ids",
        """
        SELECT {row_id} AS node, * FROM (
            SELECT id, max(listed) AS listed, max(1 - listed) AS used,
                coalesce(max(class), -1) AS class, max(value) AS value,
                    min(value) < max(value) AS clash
            FROM (SELECT id, 1 AS listed, class, value FROM {stated}
                UNION ALL SELECT id, 0, NULL, NULL FROM (SELECT DISTINCT id FROM {edge_ids}))
            GROUP BY id)""",
    )
    if bad := db.row("SELECT id, used FROM {ids} WHERE id IS NULL OR clash"):
        if bad[0] is None and bad[1]:
            ends = db.row(
                "SELECT coalesce(source, target) FROM {edge_rows} "
                "WHERE source IS NULL OR target IS NULL"
            )
            raise missing_id(
                f"{files[0]}, a row"
                + (f" with the end {quoted(ends[0])}," if ends and ends[0] is not None else "")
            )
        if bad[0] is None:
            raise missing_id(f"{files[1]}, a row")
        clash = db.row("""
            SELECT id, min_by(label, s.value), max_by(label, s.value)
            FROM {stated} s JOIN {ids} USING (id) WHERE clash GROUP BY id""")
        assert clash is not None
        raise two_labels(files[1], *clash)
    db.view("names", "SELECT id, node, class FROM {ids}")
    db.view("nodes", "SELECT * FROM {ids}")
    if not options.exact_ids:
        if text:
            _match_numbers(db, files)
        _check_overlap(db, raw, files, text=text)
    return meaning


def _match_numbers(db: Backend, files: tuple[str, str]) -> None:
    """Join ids such as 7.0 in the edges to 7 in the labels."""
    db.view(
        "numbers",
        f"SELECT * FROM (SELECT *, {NUMERIC} AS number FROM {{ids}}) WHERE number IS NOT NULL",
    )
    db.keep(
        "aliases",
        """
        SELECT stray.id, idle.node FROM {numbers} stray JOIN {numbers} idle USING (number)
        WHERE stray.listed = 0 AND idle.used = 0""",
    )
    if not db.row("SELECT 1 FROM {aliases}"):
        return
    for name, side in zip(files, ("used", "listed"), strict=True):
        twice = f"""
            SELECT min(id), max(id) FROM {{numbers}} WHERE {side} = 1
            GROUP BY number HAVING count(*) > 1"""
        if pair := db.row(twice):
            raise same_number(name, *pair)
    db.keep(
        "merged",
        """
        SELECT n.id, n.node, listed, class, value,
            CASE WHEN a.id IS NULL THEN used ELSE 1 END AS used,
            coalesce(a.id, n.id) AS edge_id
        FROM {ids} n LEFT JOIN {aliases} a ON n.node = a.node
        WHERE NOT EXISTS (SELECT 1 FROM {aliases} b WHERE b.id = n.id)""",
    )
    db.view("names", "SELECT edge_id AS id, node, class FROM {merged}")
    db.view("nodes", "SELECT * FROM {merged}")


def _check_overlap(db: Backend, raw: View, files: tuple[str, str], *, text: bool) -> None:
    plain = "CASE WHEN CAST(try_cast(id AS BIGINT) AS STRING) = id THEN try_cast(id AS BIGINT) END"
    numbered = f"SELECT *, {plain if text else 'id'} AS number FROM {{nodes}}"
    totals = "count(*), count(number), min(number), max(number), count_if(listed + used = 2)"
    (known, *label_numbers, shared), (used, *edge_numbers, _) = (
        db.numbers(f"SELECT {totals} FROM ({numbered}) WHERE {side} = 1")
        for side in ("listed", "used")
    )
    label_range, edge_range = (
        (low, high) if 0 < count == whole else None
        for whole, (count, low, high) in ((known, label_numbers), (used, edge_numbers))
    )
    strays, idle = used - shared, known - shared
    if not strays:
        if raw.nodes.header_in_doubt and edge_range and edge_range[1] == known - 2:
            raise header_in_doubt(files[1])
        return
    no_id, words = None, (0, "")
    if text:
        db.upload("no_ids", pa.table({"word": arrays.text_array(NO_ID)}))
        no_id = next(
            iter(some_ids(db, "listed = 0 AND lower(id) IN (SELECT word FROM {no_ids})", 1)), None
        )
        (words,) = db.rows("""
            SELECT count(*), min(id) FROM {nodes}
            WHERE listed = 0 AND NOT {matches}(id, {whole_number})""")
    other_case = (0, "", "")
    if text and idle:
        other_case = db.rows("""
            SELECT count(*), min(stray.id), min_by(idle.id, stray.id) FROM {nodes} stray
            JOIN (SELECT min(id) AS id FROM {nodes} WHERE used = 0 GROUP BY lower(id)) idle
            ON lower(stray.id) = lower(idle.id) WHERE stray.listed = 0""")[0]
    Overlap(
        edge_file=files[0],
        label_file=files[1],
        positional=raw.nodes.positional,
        shared=int(shared),
        strays=int(strays),
        idle=int(idle),
        stray_examples=list(some_ids(db, "listed = 0", 3)),
        idle_examples=list(some_ids(db, "used = 0", 3)),
        other_case=other_case,
        label_range=label_range,
        edge_range=edge_range,
        no_id=no_id,
        words=words,
    ).check(lambda node: files[0])


def some_ids(db: Backend, condition: str, most: int) -> tuple[str, ...]:
    rows = db.rows(f"SELECT id FROM {{nodes}} WHERE {condition} ORDER BY id LIMIT {most}")
    return tuple(str(row[0]) for row in rows)
