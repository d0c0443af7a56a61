"""Choosing how to open a table file: its sheet, its delimiter, and what its first line holds.

The first line of a text table may be data, column names, the 0,1,... that pandas writes above
unnamed columns, or counts of nodes and edges. Often only the graph's other table can tell which.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from typing import Literal

import numpy as np
from msgspec import structs

from graphaudit.build.truncation import occurs
from graphaudit.errors import InputError, attributed_to, listed
from graphaudit.infer.columns import mostly_distinct
from graphaudit.infer.node_columns import ROW_ORDER, NodeIds
from graphaudit.infer.profiles import InputTable, TableProfile, id_set, profile, read_keys
from graphaudit.infer.unreadable import reading_table
from graphaudit.model import names
from graphaudit.model.card import DelimitedText, FirstLine, TypedTable
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import sheets
from graphaudit.readers.formats.detection import data_files, detect_format
from graphaudit.readers.formats.dialect import SPACES
from graphaudit.readers.formats.head import Head, count_standard_names
from graphaudit.readers.inputs import Input

Role = Literal["edges", "labels"]

_HEADER_HINT = "say which files have a header with --header both, edges, labels or none"
_SHEET_WORDS = {"edges": ("edge", "link", "relation"), "labels": ("node", "label", "vert", "class")}
_KEY_NAME = re.compile(r"(?i:_(id|key|code|num|number))$|[a-z]I[dD]$")  # as in parent_part_num
_MIN_COUNT = 4  # a first line of smaller numbers is taken as data


def open_table(
    source: Input, role: Role, options: ReadOptions, other: Input | None = None
) -> InputTable:
    """Open the table in a file or a folder of parts. `other` is the graph's other input."""
    with reading_table(source.name):
        return _open_table(source, role, options, other)


def _open_table(source: Input, role: Role, options: ReadOptions, other: Input | None) -> InputTable:
    if source.file_format not in ("text", "sheet"):
        return profile(source, TypedTable())
    from graphaudit.readers.formats.text import read_head

    files, quotes = source.text_files(), not options.literal_quotes
    is_workbook = detect_format(files[0]) == "sheet"
    sheet_names = tuple(_choose_sheet(file, role) for file in files) if is_workbook else ()
    head = read_head(
        source.text_files(sheet_names)[0], quotes=quotes, is_node_table=role == "labels"
    )

    def read_other_head() -> Head | None:
        if other is None or not other.is_table_file:
            return None
        with attributed_to(other.name):
            first = next(iter(data_files(other.source).values()))
            return read_head(first, quotes=quotes) if detect_format(first) == "text" else None

    has_names = options.has_header(role)
    if has_names is None and head.rows and not head.commented_header():
        has_names = _has_given_name(head, role, options) or _has_header(head, read_other_head)
    format = DelimitedText(
        first_line="names" if has_names else "data",
        delimiter=head.dialect.delimiter,
        quotes=quotes,
        sheets=sheet_names,
    )
    return profile(source, format)


def open_label_table(source: Input, options: ReadOptions, edges: Input | None) -> InputTable:
    """Open a table of labels, whose first line may also be pandas' header or counts."""
    table = open_table(source, "labels", options, edges)
    if options.header is None and not table.has_header:
        if _labels_have_numbered_header(table, options):
            return _with_first_line(table, "numbers")
        if _labels_begin_with_counts(table):
            return _with_first_line(table, "counts")
    return table


def open_edge_table(
    source: Input, options: ReadOptions, labels: Input | None, nodes: NodeIds | None
) -> InputTable:
    """Open a table of edges, whose first line may also be pandas' header or counts."""
    table = open_table(source, "edges", options, labels)
    if nodes is not None and options.header is None and not table.has_header:
        if _edges_have_numbered_header(table, nodes, options):
            return _with_first_line(table, "numbers")
        if _edges_begin_with_counts(table, nodes.table):
            return _with_first_line(table, "counts")
    return table


def open_side_table(
    file_or_folder: File | Folder, options: ReadOptions, header: str | None = None
) -> InputTable:
    """Open a table of features, splits or predictions.

    `--header` is about the edges and the labels, so it only settles what the file leaves open.
    """
    source, own = Input(file_or_folder), replace(options, label_col=None, header=header)
    try:
        return open_table(source, "labels", own)
    except InputError:
        if header or options.header is None:
            raise
        return open_table(source, "labels", replace(own, header=options.header))


def _with_first_line(table: InputTable, first_line: FirstLine) -> InputTable:
    return profile(table.input, structs.replace(table.format, first_line=first_line))


# Sheets


def has_node_sheet(source: Input) -> bool:
    """Return whether this is a workbook with several sheets, one of which should hold the nodes."""
    return source.suffix in sheets.SUFFIXES and len(sheets.read_sheets(source.source)) > 1


def unused_sheets(file: File, roles: Iterable[Role]) -> list[str]:
    """Return the names of a workbook's sheets that have none of these roles."""
    used = {_choose_sheet(file, role) for role in roles}
    return [name for name in sheets.read_sheets(file) if name not in used]


def _choose_sheet(file: File, role: Role) -> str:
    """Return the only sheet, or the one whose name or header shows that it has this role."""
    contents = sheets.read_sheets(file)
    candidates = list(contents)
    if len(candidates) > 1:
        candidates = [name for name in contents if _sheet_role(name, contents[name]) == role]
    if not candidates and len(contents) == 2:
        candidates = [name for name in contents if _sheet_role(name, contents[name]) is None]
    if len(candidates) != 1:
        raise InputError(
            f"{file.name} has the sheets {listed(contents) or '(none)'}, and it is not clear "
            f"which holds the {role}.",
            "name one sheet edges and the other nodes",
        )
    return candidates[0]


def _sheet_role(name: str, content: bytes) -> str | None:
    for role, words in _SHEET_WORDS.items():
        if any(word in name.casefold() for word in words):
            return role
    header = set(map(names.key, content.partition(b"\n")[0].decode().split(",")))
    return "edges" if any(header.issuperset(pair) for pair in names.EDGE_PAIRS) else None


# Column names


def _has_given_name(head: Head, role: Role, options: ReadOptions) -> bool:
    """Return whether the first row has a column name that an option gives."""
    if role == "edges":
        given = [options.source_col, options.target_col, options.weight_col]
        given += [*options.edge_time_columns, options.type_col]
    else:
        given = [options.id_col, options.label_col]
    wanted = {
        names.key(name) for name in given if name and not name.isdecimal() and name != ROW_ORDER
    }
    return not wanted.isdisjoint(map(names.key, head.rows[0].cells))


def _has_header(head: Head, read_other_head: Callable[[], Head | None]) -> bool:
    """Return whether the first row names the columns, or ask if nothing shows it."""
    first, body = head.rows[0].cells, [row.cells for row in head.rows[1:]]
    standard_names = count_standard_names(first)
    if len(first) > 1 and first[0] == "" and all(first[1:]):  # above a pandas index
        has_index = _counts_up([row[0] for row in body])
        return bool(standard_names) or has_index or not names.is_numeric(first[1])
    if any(map(names.is_number, first)) and not standard_names:
        has_text_ids = bool(body) and not any(names.is_numeric(row[0]) for row in body)
        return _counts_up(first) and has_text_ids  # then pandas numbered the columns
    if head.has_word_above_numbers():
        return True
    if all(map(names.is_numeric, first)):
        return False
    other = read_other_head()
    other_rows, cells = other.body if other else [], set(first) - {""}
    recurs = any(cells.intersection(row) for row in head.body) or any(
        row[0] in cells or first[0] in row[:2] for row in other_rows
    )
    if recurs:  # a node may be called "u" and a class "target", but not every cell by accident
        return 1 < standard_names == len(first) and all(len(cell) > 1 for cell in first)
    if standard_names or (head.is_whole_file and (other is None or other.is_whole_file) and body):
        return True
    if any(map(_KEY_NAME.search, first)) and not any(map(_KEY_NAME.search, chain(*body))):
        return True
    if all(re.search(r"\d", row[0]) for row in body):  # ids such as n1 and n2
        return bool(body) and not re.search(r"\d", first[0])
    raise InputError(
        f"{head.name}, line {head.rows[0].line + 1}: {listed(first)} may be a header or data.",
        _HEADER_HINT,
    )


def _counts_up(cells: list[str]) -> bool:
    return cells == list(map(str, range(len(cells))))


# The header 0,1,... that pandas writes


def _starts_numbered(table: TableProfile) -> bool:
    """Return whether the first row of a table without a header is 0,1,..."""
    if table.has_header or len(table.columns) < 2:
        return False
    return all(column.values[:1] == [str(column.position)] for column in table)


def _ambiguous_numbers(table: TableProfile) -> InputError:
    line = ",".join(map(str, range(len(table.columns))))
    return InputError(
        f"The first line of {table.name}, {line}, may be data or the header that pandas writes.",
        _HEADER_HINT,
    )


def _refuse_positions(table: TableProfile, given: Iterable[str | None]) -> None:
    """Ask if an option such as `--source-col 1` would name another column under the header 0,1."""
    if set(given) & set(map(str, range(len(table.columns)))):
        raise _ambiguous_numbers(table)


def _labels_have_numbered_header(table: TableProfile, options: ReadOptions) -> bool:
    """Return whether, as data, 0,1 would be the only numeric label or the only repeated id."""
    if not _starts_numbered(table):
        return False
    labels = set(table[1].texts[1:]) - {""}
    are_words = len(table.columns) == 2 and bool(labels) and not any(map(names.is_numeric, labels))
    is_repeated = mostly_distinct(table[0].texts[1:], 0.99) and occurs("0", table.table, [0], 2)
    if are_words or is_repeated:
        _refuse_positions(table, (options.id_col, options.label_col))
    return are_words or is_repeated


def _edges_have_numbered_header(table: TableProfile, nodes: NodeIds, options: ReadOptions) -> bool:
    """Return whether pandas also wrote the labels, or node 0 or 1 occurs on no other line."""
    if not _starts_numbered(table):
        return False
    labels = nodes.table
    is_text = labels.table.delimiter is not None
    label_names = [name for name in labels.columns if not names.is_index(name)]
    labels_are_numbered = is_text and labels.has_header and _counts_up(label_names)
    has_same_header = labels_are_numbered and len(label_names) == len(labels.columns) > 1
    # Edge lists are often separated by spaces, which pandas does not write by default.
    if table.table.delimiter == SPACES and not has_same_header:
        return False

    def recurs(node: str) -> bool:
        return occurs(node, table.table, [0, 1], 2)

    def is_unknown(node: str) -> bool:
        column = nodes.likeliest
        return column is not None and not occurs(node, labels.table, [column]) and not recurs(node)

    if has_same_header or is_unknown("0") or is_unknown("1"):
        _refuse_positions(table, (options.source_col, options.target_col, options.weight_col))
        return True
    if labels_are_numbered or (is_text and _starts_numbered(labels) and not recurs("0")):
        raise _ambiguous_numbers(table)
    return False


# A first line of counts


def _edges_begin_with_counts(table: TableProfile, labels: TableProfile) -> bool:
    """Return whether the first line is "nodes edges" or "nodes nodes edges"."""
    first = table.first_row if len(table.columns) in (2, 3) else []
    if len(first) < 2 or not all(map(str.isdecimal, first)):
        return False
    node_count, edge_count, estimated_rows = int(first[0]), int(first[-1]), table.table.rows
    is_plausible = (
        edge_count >= _MIN_COUNT and estimated_rows / 3 <= edge_count <= 5 * estimated_rows
    )
    if not is_plausible or node_count < labels.exact_rows:
        return False
    sources, targets = (keys[1:] for keys in read_keys(table.table, [0, 1]))
    endpoints = np.concatenate([sources, targets])
    if edge_count not in (len(sources), len(sources) / 2, 2 * len(sources)):  # one or both ways
        return False
    if not len(id_set(endpoints)) <= node_count <= max(endpoints.max() + 1, labels.exact_rows):
        return False
    if node_count in endpoints and int(first[1]) in endpoints:
        raise InputError(
            f"The first line of {table.name}, {' '.join(first)}, may be an edge "
            "or the numbers of nodes and edges.",
            "give --header none if it is an edge, or --header edges if it is not",
        )
    return True


def _labels_begin_with_counts(table: TableProfile) -> bool:
    """Return whether the first line is "nodes classes", and cannot be a node and its label."""
    first = table.first_row if len(table.columns) == 2 else []
    if not first or not all(map(str.isdecimal, first)):
        return False
    if int(first[0]) < max(table.table.rows / 3, _MIN_COUNT):
        return False
    ids, labels = (keys[1:] for keys in read_keys(table.table, [0, 1]))
    node_count, class_count = map(int, first)
    may_be_data = node_count not in ids and class_count in labels
    return (node_count, class_count) == (len(ids), len(id_set(labels))) and not may_be_data
