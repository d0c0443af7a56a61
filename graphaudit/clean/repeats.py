"""Labels that stand on the edge rows name each node once for every edge. Here they are thinned."""

from collections.abc import Callable, Iterator

import numpy as np

from graphaudit.clean.node_rows import NodeRows
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import HashTable, fingerprints, scramble
from graphaudit.kernels.types import Array, Column
from graphaudit.model.table import Where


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
