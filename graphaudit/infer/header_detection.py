"""The first and the last line of a text table, where only the graph's other table can tell.

pandas heads unnamed columns with 0,1, which looks like a row. A file that is cut inside its last
id looks like a whole one.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Literal

import numpy as np

from graphaudit.errors import InputError, quoted
from graphaudit.infer import evidence
from graphaudit.infer.columns import mostly_distinct
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Arrow, Column
from graphaudit.model import names
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.table import Batch, Part, Parts, Table
from graphaudit.options import ReadOptions
from graphaudit.readers.formats.dialect import SPACES

HEADER_HINT = "say which files have a header with --header both, edges, labels or none"


def _count(column: Column, node: str) -> int:
    """How often a node is named, as text or by its numeric value."""
    if arrays.is_numpy(column := arrays.plain(column)):
        return int((column == float(node)).sum()) if _is_plain_number(node) else 0
    import pyarrow as pa
    from pyarrow import compute

    texts = _texts(column)
    if _is_plain_number(node):
        with suppress(pa.ArrowInvalid):
            return _count(arrays.to_numpy(texts.cast("float64")), node)
    return int(arrays.to_numpy(compute.equal(texts, arrays.text_array([node])[0])).sum())


def _is_plain_number(text: str) -> bool:
    return names.is_number(text) and "," not in text


def _texts(column: Column) -> Arrow:
    from pyarrow import compute

    return compute.utf8_trim_whitespace(arrays.to_text(arrays.plain(column)).drop_null())


def _named(columns: Iterable[Column], node: str, times: int) -> bool:
    """Whether a node is named at least so often. Reading stops as soon as it is."""
    return any(found >= times for found in accumulate(_count(one, node) for one in columns))


def _label_ids(nodes: NodeTable) -> Iterator[Column]:
    return evidence.pieces(nodes.table, [nodes.id or 0])


def _first_line(table: Table) -> list[str]:
    return [str(cell) for at in range(len(table.columns)) for cell in table.sample(at)[:1]]


def _starts_numbered(table: Table) -> bool:
    if table.has_header or len(table.columns) < 2:
        return False
    return all(table.sample(at)[:1] == [str(at)] for at in range(len(table.columns)))


def _refuse_positions(table: Table, options: Iterable[str | None]) -> None:
    """Under a header 0,1 an option such as --source-col 1 would name another column."""
    if set(options) & set(map(str, range(len(table.columns)))):
        raise _ask(table)


def _ask(table: Table) -> InputError:
    line = ",".join(map(str, range(len(table.columns))))
    return InputError(
        f"The first line of {table.name}, {line}, may be data or the header that pandas writes.",
        HEADER_HINT,
    )


def labels_have_numbered_header(table: Table, options: ReadOptions) -> bool:
    """As a row, 0,1 would give the only label that is a number, or list only node 0 twice."""
    if options.header is not None or not _starts_numbered(table):
        return False
    ids, labels = table.sample(0)[1:], set(table.sample(1)[1:]) - {""}
    words = len(table.columns) == 2 and bool(labels) and not any(map(names.is_numeric, labels))
    twice = mostly_distinct(ids, 0.99) and _named(evidence.pieces(table, [0]), "0", 2)
    if words or twice:
        _refuse_positions(table, (options.id_col, options.label_col))
    return words or twice


def _pandas_sign(labels: Table) -> Literal["same header", "other header", "first line"] | None:
    """What suggests that pandas wrote the labels: the header 0,1, one such as ,0, or a row 0,1."""
    titles = [title for title in labels.columns if not names.is_index(title)]
    if labels.delimiter is None:
        return None
    if labels.has_header and titles == list(map(str, range(len(titles)))):
        return "same header" if len(titles) == len(labels.columns) > 1 else "other header"
    return "first line" if _starts_numbered(labels) else None


def edges_have_numbered_header(table: Table, nodes: NodeTable, options: ReadOptions) -> bool:
    if options.header is not None or not _starts_numbered(table):
        return False
    given = (options.source_col, options.target_col, options.weight_col)
    sign = _pandas_sign(nodes.table)
    if sign == "same header":
        _refuse_positions(table, given)
        return True
    if table.delimiter == SPACES:  # as edge lists are written, and as pandas does not by default
        return False

    def only_on_this_line(node: str) -> bool:
        return not _named(evidence.pieces(table, [0, 1]), node, 2)

    if nodes.id is not None and any(
        not _named(_label_ids(nodes), node, 1) and only_on_this_line(node) for node in "01"
    ):
        _refuse_positions(table, given)
        return True
    if sign == "other header" or (sign == "first line" and only_on_this_line("0")):
        raise _ask(table)
    return False


def begins_with_counts(table: Table, nodes: NodeTable, options: ReadOptions) -> bool:
    """Whether the first line is "nodes edges" or "nodes nodes edges", as in many edge lists."""
    if options.header is not None or table.has_header or len(table.columns) not in (2, 3):
        return False
    first = _first_line(table)
    if len(first) < 2 or not all(map(str.isdecimal, first)):
        return False
    size, count = int(first[0]), int(first[-1])
    if count < 4 or not table.rows / 3 <= count <= 5 * table.rows:
        return False
    if size < nodes.exact_rows:
        return False
    ends = evidence.read_keys(table, [0, 1])
    rows, others = len(ends[0]) - 1, np.concatenate([end[1:] for end in ends])
    if count not in (rows, rows / 2, 2 * rows):
        return False
    if not len(evidence.id_set(others)) <= size <= max(others.max() + 1, nodes.exact_rows):
        return False
    if all(node in others for node in (size, int(first[1]))):
        raise InputError(
            f"The first line of {table.name}, {' '.join(first)}, may be an edge "
            "or the numbers of nodes and edges.",
            "give --header none if it is an edge, or --header edges if it is not",
        )
    return True


def labels_begin_with_counts(table: Table, options: ReadOptions) -> bool:
    """Whether the first line is "nodes classes", where it cannot be a node and its label."""
    if options.header is not None or table.has_header or len(table.columns) != 2:
        return False
    first = _first_line(table)
    if not first or not all(map(str.isdecimal, first)) or int(first[0]) < max(table.rows / 3, 4):
        return False
    ids, labels = (keys[1:] for keys in evidence.read_keys(table, [0, 1]))
    size, classes = map(int, first)
    is_a_row = size not in ids and classes in labels
    return (size, classes) == (len(ids), len(evidence.id_set(labels))) and not is_a_row


def refusing_a_cut_id(edges: EdgeTable, nodes: NodeTable) -> EdgeTable:
    """The same edges, whose last id is checked against the labels if no line end follows it."""
    table, last = edges.table, len(edges.table.columns) - 1

    def checked(part: Part, at: int) -> Batch:
        batch = part()
        cell = str(batch.columns[at][-1]).strip() if batch.unended else ""
        if cell and (whole := _longer_id(cell, edges, nodes)):
            raise InputError(
                f"{batch.where(len(batch.columns[at]) - 1)} has no line end, and its last id, "
                f"{quoted(cell)}, has no label and may be {quoted(whole)} cut short.",
                "check that the file is whole; if it is, end its last line, or give --exact-ids",
            )
        return batch

    def parts(wanted: Sequence[int]) -> Parts:
        if last not in wanted or last not in (edges.source, edges.target):
            return table.parts(wanted)
        return (partial(checked, part, wanted.index(last)) for part in table.parts(wanted))

    return replace(edges, table=replace(table, parts=parts))


def _longer_id(last: str, edges: EdgeTable, nodes: NodeTable) -> str | None:
    """A labelled id that begins with `last`, if nothing else says that `last` is a node."""
    ends = evidence.pieces(edges.table, [edges.source, edges.target])
    if _named(_label_ids(nodes), last, 1) or _named(ends, last, 2):
        return None
    from pyarrow import compute

    for texts in map(_texts, _label_ids(nodes)):
        if len(longer := texts.filter(compute.starts_with(texts, last))):
            return str(longer[0])
    return None
