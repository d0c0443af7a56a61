"""Refusing a text file of edges that was cut off within its last id, and so looks whole."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Arrow, Column
from graphaudit.model import names
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.table import Batch, Part, Parts, Table


def with_last_id_check(edges: EdgeTable, nodes: NodeTable) -> EdgeTable:
    """Return edges whose last id is checked against the labels, if no line end follows it."""
    table, last_column = edges.table, len(edges.table.columns) - 1

    def read_checked(part: Part, index: int) -> Batch:
        batch = part()
        last_id = str(batch.columns[index][-1]).strip() if batch.lacks_final_newline else ""
        if last_id and (longer := _longer_id(last_id, edges, nodes)):
            raise InputError(
                f"{batch.where(len(batch.columns[index]) - 1)} has no line end, and its last id, "
                f"{quoted(last_id)}, has no label and may be {quoted(longer)} cut short.",
                "check that the file is whole; if it is, end its last line, or give --exact-ids",
            )
        return batch

    def parts(wanted: Sequence[int]) -> Parts:
        if last_column not in wanted or last_column not in (edges.source, edges.target):
            return table.parts(wanted)
        index = wanted.index(last_column)
        return (partial(read_checked, part, index) for part in table.parts(wanted))

    return replace(edges, table=replace(table, parts=parts))


def _longer_id(node: str, edges: EdgeTable, nodes: NodeTable) -> str | None:
    """Return a labelled id that begins with `node`, if no other row shows that `node` exists."""
    id_columns, endpoints = [nodes.id or 0], [edges.source, edges.target]
    if occurs(node, nodes.table, id_columns) or occurs(node, edges.table, endpoints, times=2):
        return None
    from pyarrow import compute

    for ids in map(_trimmed_texts, nodes.table.batches(id_columns)):
        if len(longer := ids.filter(compute.starts_with(ids, node))):
            return str(longer[0])
    return None


def occurs(node: str, table: Table, columns: Sequence[int], times: int = 1) -> bool:
    """Return whether an id occurs at least so often in these columns. Reading stops once it has."""
    counts = (_count(node, batch) for batch in table.batches(columns))
    return any(total >= times for total in accumulate(counts))


def _count(node: str, column: Column) -> int:
    """Count the cells that equal an id, as text or by numeric value."""
    is_number = names.is_number(node) and "," not in node
    if arrays.is_numpy(column := arrays.plain(column)):
        return int((column == float(node)).sum()) if is_number else 0
    import pyarrow as pa
    from pyarrow import compute

    texts = _trimmed_texts(column)
    if is_number:
        with suppress(pa.ArrowInvalid):
            return _count(node, arrays.to_numpy(texts.cast("float64")))
    return int(arrays.to_numpy(compute.equal(texts, arrays.text_array([node])[0])).sum())


def _trimmed_texts(column: Column) -> Arrow:
    from pyarrow import compute

    return compute.utf8_trim_whitespace(arrays.to_text(arrays.plain(column)).drop_null())
