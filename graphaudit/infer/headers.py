"""Opening a table, and judging whether the first row of a text table names its columns."""

import re
from collections.abc import Callable
from dataclasses import replace

from graphaudit.errors import InputError, listed
from graphaudit.infer import header_detection
from graphaudit.infer.node_columns import ROW_ORDER
from graphaudit.model import names
from graphaudit.model.dataset import NodeTable
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import matrix_text, sheets
from graphaudit.readers.formats.head import Head, count_known
from graphaudit.readers.formats.tables import data_files, kind_of, open_typed


def open_label_table(
    place: File | Folder, options: ReadOptions, peer: File | Folder | None
) -> Table:
    table = open_table(place, "labels", options, peer)
    if header_detection.labels_have_numbered_header(table, options):
        return _under_numbered_header(place, "labels", options)
    if header_detection.labels_begin_with_counts(table, options):
        return _below_counts(table, place, "labels", options)
    return table


def open_edge_table(
    place: File | Folder, options: ReadOptions, peer: File | Folder | None, nodes: NodeTable | None
) -> Table:
    table = open_table(place, "edges", options, peer)
    if nodes is None:
        return table
    if header_detection.edges_have_numbered_header(table, nodes, options):
        return _under_numbered_header(place, "edges", options)
    if header_detection.begins_with_counts(table, nodes, options):
        return _below_counts(table, place, "edges", options)
    return table


def open_side_table(place: File | Folder, options: ReadOptions, header: str | None = None) -> Table:
    """--header speaks of the edges and labels, so it only settles what the file leaves open."""
    own = replace(options, label_col=None, header=header)
    try:
        return open_table(place, "labels", own)
    except InputError:
        if header or options.header is None:
            raise
        return open_table(place, "labels", replace(own, header=options.header))


def _below_counts(table: Table, place: File | Folder, role: str, options: ReadOptions) -> Table:
    rest = open_table(place, role, replace(options, header="both"))
    note = f"The first line of {table.name} is read as counts; --header none makes it a row."
    return replace(rest, columns=table.columns, has_header=False, notes=(*table.notes, note))


def matrix_in(place: File | Folder, options: ReadOptions) -> Network | None:
    """The adjacency matrix in a text table or a sheet, if that is what it holds."""
    if not isinstance(place, File) or kind_of(place) not in ("text", "sheet"):
        return None
    if options.source_col or options.target_col or options.via:
        return None
    return matrix_text.as_network(open_table(place, "edges", replace(options, header="none")))


def _under_numbered_header(place: File | Folder, role: str, options: ReadOptions) -> Table:
    table = open_table(place, role, replace(options, header="both"))
    line = ",".join(table.columns)
    note = f"Line {line} of {table.name} is read as pandas' header; --header none makes it a row."
    return replace(table, notes=(*table.notes, note))


def open_table(
    place: File | Folder, role: str, options: ReadOptions, peer: File | Folder | None = None
) -> Table:
    """The table in a file or a folder of parts. `role` is "edges" or "labels"."""
    if (table := open_typed(place)) is not None:
        return table
    from graphaudit.readers.formats.text import read_head, text_table

    texts = list(data_files(place).values())
    if kind_of(texts[0]) == "sheet":
        texts = [sheets.sheet_for(file, role) for file in texts]
    quotes = not options.literal_quotes
    head = read_head(texts[0], quotes=quotes, of_nodes=role == "labels")

    def peer_head() -> Head | None:
        first = None if peer is None else next(iter(data_files(peer).values()))
        return read_head(first, quotes=quotes) if first and kind_of(first) == "text" else None

    header = options.has_header(role)
    if role == "edges":
        given = [options.source_col, options.target_col, options.weight_col]
        given += [options.time_col, options.type_col]
    else:
        given = [options.id_col, options.label_col]
    words = [name for name in given if name and not name.isdecimal() and name != ROW_ORDER]
    if header is None and head.rows and not head.commented_header():
        first = {names.key(cell) for cell in head.rows[0].cells}
        header = any(names.key(word) in first for word in words) or has_header(head, peer_head)
    return text_table(place.name, texts, head, bool(header))


def has_header(head: Head, peer: Callable[[], Head | None]) -> bool:
    """Whether the first row names the columns. `peer` is the graph's other file."""
    first, body = head.rows[0].cells, [row.cells for row in head.rows[1:]]
    known = count_known(first)
    if len(first) > 1 and first[0] == "" and all(first[1:]):  # under a pandas index
        return bool(known) or _counts_up([row[0] for row in body]) or not names.is_numeric(first[1])
    if any(map(names.is_number, first)) and not known:  # unless pandas numbered the columns
        has_text_ids = bool(body) and not any(names.is_numeric(row[0]) for row in body)
        return _counts_up(first) and has_text_ids
    if head.has_word_above_numbers():
        return True
    if all(map(names.is_numeric, first)):
        return False
    other = peer()
    theirs, cells = other.body if other else [], set(first) - {""}
    if any(cells.intersection(row) for row in head.body) or any(
        row[0] in cells or first[0] in row[:2] for row in theirs
    ):
        # A node may be called "u" and a class "target", but not every cell by accident.
        return known > 1 and all(len(cell) > 1 for cell in first) and known == len(first)
    if known or (head.whole and (other is None or other.whole) and body):
        return True
    if all(_has_digit(row[0]) for row in body):
        return not _has_digit(first[0]) and bool(body)
    raise InputError(
        f"{head.name}, line {head.rows[0].line + 1}: {listed(first)} may be a header or data.",
        header_detection.HEADER_HINT,
    )


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


def _counts_up(cells: list[str]) -> bool:
    return cells == list(map(str, range(len(cells))))
