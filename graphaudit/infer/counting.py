"""Whether labels that go by row count from 0 or from 1."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from graphaudit.errors import AmbiguousError, InputError
from graphaudit.infer.evidence import pieces, read_keys
from graphaudit.infer.proposals import arguments
from graphaudit.kernels.types import Arrow
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.id_equality import id_keys
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions

_FEWEST_ROWS = 10  # with fewer, as many nodes as edges is no surprise


def first_id(
    edges: EdgeTable,
    nodes: NodeTable,
    options: ReadOptions,
    files: Mapping[str, str],
    *,
    ask: bool,
    is_konect: bool,
) -> int:
    """`ask` is for sources that have no custom of counting from 0, as arrays in Python have."""
    if options.first_id is not None:
        return options.first_id
    if edges.table.is_on_spark or (span := _span_from_one(edges, via=bool(options.via))) is None:
        return 0
    (least, greatest), rows = span, nodes.exact_rows
    is_known = is_konect or "_node_labels.txt" in nodes.name  # TUDataset
    if greatest == rows or (is_known and greatest < rows):
        return 1
    if greatest > rows or not ask or options.exact_ids:
        return 0
    raise AmbiguousError(
        f"{edges.name} names the nodes {least} to {greatest}, and {nodes.name} has {rows:,} rows, "
        "so its first row may be node 0 or node 1.",
        "say which with --first-id 0 or --first-id 1",
        [arguments(files, options, first_id=first) for first in (0, 1)],
    )


def _span_from_one(edges: EdgeTable, *, via: bool) -> tuple[int, int] | None:
    """The least and the greatest id. Reading stops at any that is not a number from 1."""
    ends = [edges.source] if via else [edges.source, edges.target]
    columns = pieces(edges.table, ends) if edges.declared is None else [edges.declared]
    least, greatest = 2**62, 0
    for keys in map(id_keys, columns):
        least, greatest = int(keys.min(initial=least)), int(keys.max(initial=greatest))
        if least < 1:
            return None
    return (least, greatest) if greatest else None


def refuse_edge_labels(edges: EdgeTable, nodes: NodeTable) -> None:
    """Labels by row, one for each edge, are of the edges if there are far fewer nodes."""
    rows = nodes.exact_rows
    if rows < _FEWEST_ROWS or not rows / 2 < edges.table.rows < 2 * rows:
        return
    ends = read_keys(edges.table, [edges.source, edges.target])
    if len(ends[0]) == rows and 0 <= (greatest := int(np.max(ends))) < 0.75 * rows:
        raise InputError(
            f"{nodes.name} has a row for each of the {rows:,} edges of {edges.name}, which names "
            f"no node past {greatest:,}.",
            "give the labels of the nodes; if these are, give --exact-ids",
        )


def numbered_from_one(nodes: NodeTable) -> NodeTable:
    old, rows = nodes.table, nodes.exact_rows
    columns = {str(at): partial(old.read, at) for at in range(len(old.columns))}
    table = Table.lazy(old.name, rows, {**columns, "id": partial(np.arange, 1, rows + 1)})
    numbered = table.stored_columns

    def stored_columns(wanted: Sequence[int]) -> list[Arrow]:
        readers = [*[old.stored_columns] * len(old.columns), numbered]
        return [readers[column]([column])[0] for column in wanted]

    table = replace(
        table,
        columns=(*old.columns, "(id)"),
        stored_columns=stored_columns,
        delimiter=old.delimiter,
        has_header=old.has_header,
    )
    return replace(nodes, table=table, id=len(old.columns), is_numbered=True, header_in_doubt=False)
