"""The table {splits}, and its summaries.

It has a row for each node and split where the node is in some part: `node`, `split` (from 0), and
`in_train`, `in_validation` and `in_test` (0 or 1).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphaudit.clean.ids import clean_ids
from graphaudit.clean.joining import check_split_rows, unknown_ids
from graphaudit.clean.overlap import same_number
from graphaudit.engines.sql.backend import Backend
from graphaudit.engines.sql.inputs import stage
from graphaudit.engines.sql.nodes import NUMERIC
from graphaudit.kernels import parallel
from graphaudit.kernels.types import Ids
from graphaudit.model.graph import Splits
from graphaudit.model.raw import RawNodes, SplitRows, row_of
from graphaudit.model.split_summary import PARTS
from graphaudit.model.summaries import EXAMPLES

_FLAGS = [f"in_{part}" for part in PARTS]


def build_splits(db: Backend, raw: RawNodes, *, text: bool, exact_ids: bool) -> int:
    """Create {splits}, and say how many there are."""
    count, selects = 0, []
    for at, rows in enumerate(raw.split_tables or [None]):
        here = 1 if rows is None else len(rows.masks.train)
        pieces = stage(db, f"split_rows_{at}", _long_rows(raw, rows, count), here * raw.rows)
        as_text = text or any(types["id"] != "int64" for _, types in pieces)
        node_id = f"CAST(id AS {'STRING' if as_text else 'BIGINT'}) AS id"
        stated = " UNION ALL ".join(
            f"SELECT {node_id}, split, {', '.join(_FLAGS)} FROM {{{view}}}" for view, _ in pieces
        )
        files = (raw.name if rows is None else rows.name, raw.name)
        ids = f"split_ids_{at}"
        _match(db, ids, stated, node_id, files, by_number=as_text and not exact_ids)
        selects.append(f"SELECT node, s.* FROM ({stated}) s JOIN {{{ids}}} i ON s.id = i.id")
        count += here
    flags = ", ".join(f"CAST(max({flag}) AS INT) AS {flag}" for flag in _FLAGS)
    db.keep(
        "splits",
        f"SELECT node, split, {flags} FROM ({' UNION ALL '.join(selects)}) "
        f"WHERE {' + '.join(_FLAGS)} > 0 GROUP BY node, split",
    )
    return count


def _long_rows(raw: RawNodes, rows: SplitRows | None, first: int) -> Iterator[dict[str, Any]]:
    """Batches with a row for each id and split."""
    for ids, masks in _with_ids(raw, rows):
        for at in range(len(masks.train)):
            flags = {f"in_{part}": one[at].astype(np.int8) for part, one in vars(masks).items()}
            yield {"id": ids, "split": np.full(len(ids), first + at, np.int32), **flags}
    none = np.empty(0, np.int8)
    yield {"id": none.astype(np.int64), "split": none.astype(np.int32)} | dict.fromkeys(
        _FLAGS, none
    )


def _with_ids(raw: RawNodes, rows: SplitRows | None) -> Iterator[tuple[Ids, Splits]]:
    """`rows` is None where the splits are columns of the label table."""
    if rows is not None and rows.ids is not None:
        for block in parallel.blocks(len(rows.ids)):
            ids = clean_ids(rows.ids[block], row_of(rows.name, block.start))
            yield ids, _within(rows.masks, block)
        return
    if rows is not None:
        check_split_rows(rows, raw.count_rows())
    done = 0
    for part in raw.parts():
        batch = part()
        block = slice(done, done := done + len(batch.labels))
        ids = np.arange(block.start, block.stop) if batch.ids is None else batch.ids
        masks = batch.splits if rows is None else _within(rows.masks, block)
        if masks is not None:
            yield clean_ids(ids, batch.where), masks


def _within(masks: Splits, block: slice) -> Splits:
    return masks.map(lambda part: part[:, block])


def _match(
    db: Backend, table: str, stated: str, node_id: str, files: tuple[str, str], *, by_number: bool
) -> None:
    """Keep a table from each stated id to its node."""
    found, nodes = f"{{{table}}}", f"(SELECT {node_id}, node FROM {{nodes}})"
    db.keep(
        table,
        f"SELECT id, node FROM (SELECT DISTINCT id FROM ({stated})) s "
        f"LEFT JOIN {nodes} n USING (id)",
    )
    strays = f"FROM {found} WHERE node IS NULL"
    if not db.row(f"SELECT 1 {strays}"):
        return
    if by_number:
        ours, theirs = (f"(SELECT *, {NUMERIC} AS number FROM {side} t)" for side in (found, nodes))
        aliases = f"""
            SELECT s.id, n.node FROM {ours} s JOIN {theirs} n USING (number)
            WHERE s.node IS NULL AND NOT EXISTS (SELECT 1 FROM {found} f WHERE f.node = n.node)"""
        if db.row(aliases):
            for name, side in zip(files, (ours, theirs), strict=True):
                twice = f"""
                    SELECT min(id), max(id) FROM {side} t WHERE number IS NOT NULL
                    GROUP BY number HAVING count(*) > 1"""
                if pair := db.row(twice):
                    raise same_number(name, *pair)
            db.keep(
                table,
                f"SELECT id, coalesce(f.node, a.node) AS node FROM {found} f "
                f"LEFT JOIN ({aliases}) a USING (id)",
            )
    if count := db.numbers(f"SELECT count(*) {strays}")[0]:
        examples = db.rows(f"SELECT id {strays} ORDER BY id LIMIT {EXAMPLES}")
        raise unknown_ids(files[0], count, [row[0] for row in examples])
