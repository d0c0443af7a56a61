"""Building and summarising the table {splits}.

It has a row for each node and split in which the node is used: `node`, `split` (from 0), and
`in_train`, `in_validation` and `in_test` (0 or 1).
"""

from collections.abc import Iterator

import numpy as np

from graphaudit.build.ids import clean_ids
from graphaudit.build.joining import unknown_ids
from graphaudit.build.memberships import integers_or_text
from graphaudit.build.splits import check_split_rows, read_splits
from graphaudit.engines.sql.backend import Backend, Columns, ids_where, stage
from graphaudit.engines.sql.nodes import match_numbers
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.types import Ids
from graphaudit.model.dataset import NodeTable
from graphaudit.model.ids import id_order
from graphaudit.model.side_tables import SplitRows
from graphaudit.model.summaries import EXAMPLES, PAIRS, PARTS, SplitOverlap, SplitSummary
from graphaudit.model.table import row_locator

_FLAGS = [f"in_{part}" for part in PARTS]


def build_splits(db: Backend, nodes: NodeTable, *, text: bool, exact_ids: bool) -> int:
    """Create {splits} if the dataset has any, and return how many it has."""
    count, selects = 0, []
    for index, rows in enumerate(read_splits(nodes)):
        pieces = stage(
            db, f"split_rows_{index}", _long_rows(nodes, rows, count), rows.masks.train.size
        )
        as_text = text or any(types["id"] != "int64" for _, types in pieces)
        node_id = f"CAST(id AS {'STRING' if as_text else 'BIGINT'}) AS id"
        split_rows = " UNION ALL ".join(
            f"SELECT {node_id}, split, {', '.join(_FLAGS)} FROM {{{view}}}" for view, _ in pieces
        )
        ids, files = f"split_ids_{index}", (rows.name, nodes.name)
        _match_ids(db, ids, split_rows, node_id, files, by_number=as_text and not exact_ids)
        selects.append(f"SELECT node, s.* FROM ({split_rows}) s JOIN {{{ids}}} i ON s.id = i.id")
        count += len(rows.masks.train)
    if selects:
        flags = ", ".join(f"CAST(max({flag}) AS INT) AS {flag}" for flag in _FLAGS)
        db.keep(
            "splits",
            f"SELECT node, split, {flags} FROM ({' UNION ALL '.join(selects)}) "
            f"WHERE {' + '.join(_FLAGS)} > 0 GROUP BY node, split",
        )
    return count


def _long_rows(nodes: NodeTable, rows: SplitRows, first: int) -> Iterator[Columns]:
    """Yield batches with a row for each id and split. The splits are numbered from `first`."""
    done = 0
    for ids in map(integers_or_text, _ids(nodes, rows)):
        block = slice(done, done + len(ids))
        done = block.stop
        for index in range(len(rows.masks.train)):
            flags = {
                f"in_{part}": mask[index, block].view(np.int8)
                for part, mask in vars(rows.masks).items()
            }
            yield {"id": ids, "split": np.full(len(ids), first + index, np.int32), **flags}


def _ids(nodes: NodeTable, rows: SplitRows) -> Iterator[Ids]:
    """Yield the id of each row of a split table, which is the node table's if it has none."""
    if rows.ids is not None:
        for block in parallel.blocks(len(rows.ids)):
            yield clean_ids(rows.ids[block], row_locator(rows.name, block.start))
        return
    check_split_rows(rows, nodes.exact_rows)
    if nodes.id is None:
        yield np.arange(nodes.exact_rows)
        return
    for part in nodes.table.parts([nodes.id]):
        batch = part()
        yield clean_ids(batch.columns[0], batch.where)


def _match_ids(
    db: Backend,
    table: str,
    split_rows: str,
    node_id: str,
    files: tuple[str, str],
    *,
    by_number: bool,
) -> None:
    """Create a table from each id of a split file to its node, and refuse unknown ids."""
    matches, nodes = f"{{{table}}}", f"(SELECT {node_id}, node FROM {{nodes}})"
    ids = f"(SELECT DISTINCT id FROM ({split_rows}))"
    db.keep(table, f"SELECT id, node FROM {ids} s LEFT JOIN {nodes} n USING (id)")
    split_side = f"SELECT id, node, node IS NULL AS is_unmatched FROM {matches}"
    node_side = f"""
        SELECT id, n.node, f.node IS NULL AS is_unmatched
        FROM {nodes} n LEFT JOIN {matches} f USING (id)"""
    if by_number and match_numbers(db, f"{table}_aliases", (split_side, node_side), files):
        db.keep(
            table,
            f"SELECT id, coalesce(f.node, a.node) AS node FROM {matches} f "
            f"LEFT JOIN {{{table}_aliases}} a USING (id)",
        )
    unknown = f"FROM {matches} WHERE node IS NULL"
    if count := db.numbers(f"SELECT count(*) {unknown}")[0]:
        raise unknown_ids(files[0], count, _example_ids(db, f"SELECT id {unknown}"))


def _example_ids(db: Backend, query: str) -> Ids:
    """Return a subset of a query's ids that includes the first few in `id_order`."""
    batches = (arrays.plain(batch.column(0)) for batch in db.batches(query))
    return arrays.concatenate([arrays.take(ids, id_order(ids)[:EXAMPLES]) for ids in batches])


def summarise(db: Backend, count: int, classes: int) -> list[SplitSummary]:
    """Return each split's node counts by part and class, and the nodes that two parts share."""
    terms = [*_FLAGS, *(f"in_{part} * in_{other}" for part, other in PAIRS)]
    sums = ", ".join(f"CAST(sum({term}) AS BIGINT)" for term in terms)
    counts = np.zeros((count, len(terms), classes + 1), np.int64)  # the last column is for no label
    for split, label, *totals in db.rows(
        f"SELECT split, class, {sums} FROM {{splits}} JOIN {{nodes}} USING (node) "
        "GROUP BY split, class"
    ):
        counts[split, :, label] = totals

    def in_both(split: int, part: str, other: str) -> Ids:
        both = f"SELECT node FROM {{splits}} WHERE split = {split} AND in_{part} * in_{other} = 1"
        return ids_where(db, f"node IN ({both})")

    return [
        SplitSummary(
            nodes={part: int(rows[index].sum()) for index, part in enumerate(PARTS)},
            sizes={part: rows[index, :-1] for index, part in enumerate(PARTS)},
            shared=tuple(
                SplitOverlap(pair, in_both(split, *pair))
                for pair, row in zip(PAIRS, rows[len(PARTS) :], strict=True)
                if row.any()
            ),
        )
        for split, rows in enumerate(counts)
    ]
