"""The rows of a node table, with clean ids and one label each.

Labels that stand on the edge rows name each node once for every edge. Here they are thinned.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from msgspec import Struct

from graphaudit.build.ids import clean_ids
from graphaudit.build.labels import single_labels
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import HashTable, fingerprints, scramble
from graphaudit.kernels.types import Array, Column, Ids
from graphaudit.model.dataset import NodeTable
from graphaudit.model.table import Part, Where


class NodeRows(Struct, frozen=True, eq=False):
    ids: Ids | None  # None: row i is node i
    labels: Column
    where: Where


def _of_both_ends(ends: list[Column]) -> Column:
    """Integers beside floats are floats, even where nulls keep them out of NumPy."""
    if any(arrays.is_numpy(end) and end.dtype.kind == "f" for end in ends):
        ends = list(map(_widened, ends))
    return arrays.concatenate(ends)


def _widened(labels: Column) -> Column:
    if arrays.is_numpy(labels) or not str(labels.type).startswith(("int", "uint")):
        return labels
    return labels.to_numpy(zero_copy_only=False)  # floats, with NaN for null


def node_rows(nodes: NodeTable) -> Iterator[Callable[[], NodeRows]]:
    """In parts. Edge rows give their sources, and then their targets."""
    roles = nodes.roles

    def clean(part: Part) -> NodeRows:
        batch = part()
        cells, where = dict(zip(roles, batch.columns, strict=True)), batch.where
        labels = cells["label"] if nodes.has_sets else single_labels(cells["label"], where)
        if "id" not in cells:
            return NodeRows(None, labels, where)
        ids = clean_ids(cells["id"], where)
        if "other_id" not in cells:
            return NodeRows(ids, labels, where)
        return NodeRows(
            arrays.concatenate([ids, clean_ids(cells["other_id"], where)]),
            _of_both_ends([labels, single_labels(cells["other_label"], where)]),
            lambda row: where(row % len(ids)),
        )

    return (partial(clean, part) for part in nodes.table.parts(list(roles.values())))


def _words(column: Column) -> Array:
    if arrays.is_numpy(column):
        wide = np.float64 if column.dtype.kind == "f" else np.int64
        return column.astype(wide, copy=False).view(np.uint64)[:, None]
    texts = arrays.to_text(column)
    return fingerprints(texts.fill_null("") if texts.null_count else texts)


def _keys(ids: Column, labels: Column) -> Array:
    node, label = _words(ids), _words(labels)
    second = label[:, -1] + node[:, 1] if node.shape[1] > 1 else label[:, -1]
    return np.column_stack([scramble(node[:, 0] ^ scramble(label[:, 0])), second])


def _among(rows: Array, where: Where) -> Where:
    return lambda row: where(int(rows[row]))


def first_mentions(cleaned: Iterator[Callable[[], NodeRows]]) -> Iterator[NodeRows]:
    """Each pair of an id and a label, at the first row that has it."""
    seen = HashTable(2)

    def unseen(part: Callable[[], NodeRows]) -> tuple[NodeRows, Array, Array]:
        batch, rows, keys = part(), [], []
        for block in parallel.blocks(len(batch.labels)) or [slice(0, 0)]:
            found = _keys(batch.ids[block], batch.labels[block])  # type: ignore[index]
            new = np.flatnonzero(seen.find(found) < 0)
            rows.append(new + block.start)
            keys.append(found.take(new, axis=0))
        return batch, np.concatenate(rows), np.concatenate(keys)

    for batch, rows, keys in parallel.ordered_map(unseen, cleaned):
        kept = rows.take(np.sort(seen.add(keys)[1]))
        ids = None if batch.ids is None else arrays.take(batch.ids, kept)
        yield NodeRows(ids, arrays.take(batch.labels, kept), _among(kept, batch.where))
