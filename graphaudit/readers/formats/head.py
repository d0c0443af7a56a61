"""Detect a text table's delimiter, title lines and columns from its first block."""

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from itertools import islice

from msgspec import Struct

from graphaudit.errors import InputError
from graphaudit.model import names
from graphaudit.model.table import SAMPLE_ROWS
from graphaudit.readers.formats import networkx_lines
from graphaudit.readers.formats.dialect import (
    COMMENT_MARKS,
    ONE_COLUMN,
    SPACES,
    Dialect,
    Row,
    split_lines,
)

# On a tie the earlier wins, since a semicolon file may have decimal commas.
_DELIMITERS = ("\t", ";", "|", ",", SPACES)
_SNIFFED_ROWS = 100
_MIN_SNIFFED_SHARE = 0.49  # a delimiter must split at least half of the rows
_MAX_TITLE_ROWS = 20  # how far down to look for the header
_MAX_DISTINCT_LABEL_SHARE = 0.7  # of the lines of a label file; lines with ids are all distinct
# The columns and rows tested for integers. The parser still checks each block.
_INTEGER_TEST_COLUMNS, _INTEGER_TEST_ROWS = 64, 50
_KONECT_HEADER = re.compile(r"% ent( dat\.\S+)+\s*$")  # above the quoted cells of an entity table
INTEGER = re.compile(r"0|-?[1-9]\d{0,18}", re.ASCII)


class Head:
    """The first block of a text file, its dialect, and its rows below any title lines."""

    def __init__(
        self,
        name: str,
        block: bytes,
        *,
        is_whole_file: bool,
        quotes: bool,
        is_node_table: bool,
        delimiter: str | None,
    ) -> None:
        if b"\0" in block:
            raise InputError(
                f"{name} is not a text table: it holds zero bytes.",
                "give the file the suffix of its format, or save it as UTF-8 text",
            )
        self.name, self.block, self.is_whole_file = name, block, is_whole_file
        self.lines = split_lines(b"".join(block.splitlines(True)[: 5 * SAMPLE_ROWS]))
        if delimiter is None and any(map(_KONECT_HEADER.match, self.lines[:_MAX_TITLE_ROWS])):
            delimiter = SPACES
        candidates = [known for known in _DELIMITERS if delimiter in (None, known)]
        self.dialect = _sniff_dialect(self.lines, quotes, candidates)
        rows = list(islice(self.dialect.rows(self.lines, strict=False), SAMPLE_ROWS))
        if is_node_table and self.dialect.delimiter == SPACES and _are_multiword_labels(rows):
            self.dialect = Dialect(ONE_COLUMN, 1, quotes=quotes)
            rows = list(islice(self.dialect.rows(self.lines, strict=False), SAMPLE_ROWS))
        self.title_rows = _count_title_rows(rows, self.dialect.width)
        self.rows = rows[self.title_rows :]

    @cached_property
    def body(self) -> list[list[str]]:
        """The block's rows after the first, without repetitions of the header."""
        rows = self.dialect.rows(split_lines(self.block), strict=False)
        header = self.rows[0].cells if self.rows and self.dialect.width > 1 else []
        return [row.cells for row in islice(rows, self.title_rows + 1, None) if row.cells != header]

    def commented_header(self) -> list[str] | None:
        """Return column names from a comment above the data, as SNAP and NumPy write them."""
        above = self.rows[0].line - 1 if self.rows else -1
        if above < 0:
            return None
        if _KONECT_HEADER.match(self.lines[above]):
            return ["id", *re.findall(r"\sdat\.(\S+)", self.lines[above])]
        line = self.lines[above].lstrip("#% \t")
        for row in replace(self.dialect, has_text_ids=True).rows([line], strict=False):
            # Between real delimiters, single words are names too. Between spaces they may be prose.
            is_delimited = self.dialect.delimiter not in (SPACES, ONE_COLUMN)
            are_words = all(re.fullmatch(r"[^\W\d][\w.-]*", cell) for cell in row.cells)
            are_known = count_standard_names(row.cells) >= min(2, len(row.cells))
            if len(row.cells) == len(self.rows[0].cells) and (
                are_known or (is_delimited and are_words)
            ):
                return None if self._first_row_is_clearly_a_header() else row.cells
        return None

    def _first_row_is_clearly_a_header(self) -> bool:
        first = self.rows[0].cells
        are_names = all(len(cell) > 1 for cell in first) and count_standard_names(first) > 1
        return are_names or self.has_word_above_numbers()

    def has_word_above_numbers(self) -> bool:
        """Return whether some column is numeric except for its first row."""
        first, *body = (row.cells for row in self.rows)
        for column, cell in enumerate(first):
            below = [row[column] for row in body if column < len(row) and row != first]
            if not names.is_numeric(cell) and any(below) and all(map(names.is_numeric, below)):
                return True
        return False


class Layout(Struct, frozen=True):
    """How to parse a file's blocks, once it is known whether the file has a header."""

    dialect: Dialect
    preamble: bytes  # everything above the first row of data
    header: list[str] | None
    columns: list[str]
    integers: frozenset[int]  # columns whose sample is all plain integers
    sample: list[Row]
    attributes: dict[str, str]  # networkx's edge attributes, with their default values

    @property
    def all_columns(self) -> list[str]:
        return [*self.columns, *self.attributes]

    def is_r_matrix_header(self, cells: list[str]) -> bool:
        """Return whether this is the header of a matrix from R, which omits the corner cell."""
        if not len(cells) == len(self.columns) - 1 > 2 or not self.sample:
            return False
        first, *others = self.sample
        return cells == first.cells and {row.cells[0] for row in others} <= set(cells)

    @property
    def header_looks_like_data(self) -> bool:
        """Whether the header and ids are numeric, so that a repeat of the header is a row."""
        first_cells = [row.cells[0] for row in self.sample[:1]]
        return all(map(names.is_number, [*(self.header or ()), *first_cells]))


def detect_layout(head: Head, has_header: bool) -> Layout:
    """Return a file's column names, preamble and sample rows."""
    rows = head.rows
    header = rows[0].cells if has_header and rows else None
    sample = rows[1:] if header else rows
    columns = header or head.commented_header()
    if columns is None:
        columns = [str(number + 1) for number in range(head.dialect.width if rows else 0)]
    elif header and sample and all(len(row.cells) == len(header) + 1 for row in sample):
        # R leaves the column of row names out of the header.
        columns = ["", *header] if any(row.cells[-1] for row in sample) else header
    start = rows[0].line + (header is not None) if rows else 0
    tested = [row.cells for row in sample[:_INTEGER_TEST_ROWS]]
    integers = frozenset(
        column
        for column in range(min(len(columns), _INTEGER_TEST_COLUMNS))
        if all(INTEGER.fullmatch("".join(cells[column : column + 1])) for cells in tested)
    )
    preamble = "".join(head.lines[:start]).encode()
    attributes: dict[str, str] = {}
    lines = {row.line: head.dialect.protect_tuples(head.lines[row.line]) for row in sample}
    if len(columns) == 2 and (attributes := networkx_lines.attribute_defaults(lines.values())):
        sample = [
            Row(row.line, row.cells + networkx_lines.attribute_cells(lines[row.line], attributes))
            for row in sample
        ]
    return Layout(head.dialect, preamble, header, columns, integers, sample, attributes)


def count_standard_names(cells: list[str]) -> int:
    """Count the cells that are standard column names, such as source or label."""
    return sum(names.key(cell) in names.KNOWN for cell in cells)


def _sniff_dialect(lines: list[str], quotes: bool, delimiters: list[str]) -> Dialect:
    """Choose the delimiter that gives the most rows the same number of cells."""
    best, best_share = Dialect(ONE_COLUMN, 1, quotes=quotes), _MIN_SNIFFED_SHARE
    has_tuples = networkx_lines.has_tuple_ids(lines)
    for delimiter in delimiters:
        trial = Dialect(delimiter, 2, has_text_ids=True, quotes=quotes, has_tuples=has_tuples)
        rows = list(islice(trial.rows(lines, strict=False), _SNIFFED_ROWS))
        uncommented = [row for row in rows if not row.cells[0].startswith(COMMENT_MARKS)]
        rows = uncommented if len(uncommented) > 1 else rows
        # Title lines above the header do not count.
        rows = rows[_find_header_row(rows) or 0 :]
        widths = Counter(len(row.cells) for row in reversed(rows) if len(row.cells) > 1)
        if widths:
            width, count = widths.most_common(1)[0]
            share = (count + widths.total()) / 2 / len(rows)
            if delimiter == SPACES and best.width > 1 and not all(map(_lacks_delimiters, rows)):
                continue
            if share > best_share:
                numbers = sum(names.is_number(row.cells[0]) for row in rows)
                best = replace(trial, width=width, has_text_ids=numbers * 2 < len(rows))
                best_share = share
    return best


def _are_multiword_labels(rows: list[Row]) -> bool:
    """Return whether lines such as "Data Mining" repeat, as labels do and id rows do not."""
    lines = {tuple(row.cells) for row in rows[1:]}
    are_repeated = len(lines) <= _MAX_DISTINCT_LABEL_SHARE * (len(rows) - 1)
    return are_repeated and not any(names.is_numeric(line[0]) for line in lines)


def _lacks_delimiters(row: Row) -> bool:
    """Return whether the row's first two cells contain no comma, semicolon or pipe."""
    cells = map(networkx_lines.hide_delimiters, row.cells[:2])
    return not any(mark in cell for cell in cells for mark in ",;|")


def _find_header_row(rows: list[Row]) -> int | None:
    """Return the index of the first row with standard column names, if no data precedes it."""
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        known = count_standard_names(row.cells)
        below = rows[index + 1].cells if index + 1 < len(rows) else row.cells
        if known >= 2 and len(row.cells) == len(below) and any(len(cell) > 1 for cell in row.cells):
            return index
        if sum(map(names.is_number, row.cells)) * 2 > len(row.cells):
            break
    return None


def _count_title_rows(rows: list[Row], width: int) -> int:
    """Count the leading rows of prose, which have the wrong width or only one filled cell."""
    cells = [row.cells[0] for row in rows]
    if width == 1:  # a header such as "label" occurs once, whereas a class of that name repeats
        for index, cell in enumerate(cells[:_MAX_TITLE_ROWS]):
            if names.key(cell) in ("label", "labels") and cells.count(cell) == 1:
                return index
        return 0
    header_row = _find_header_row(rows)
    above = rows[1:header_row]
    if header_row and not any(len(row.cells) == width and all(row.cells) for row in above):
        return header_row
    if _starts_with_group_row([row.cells for row in rows[:_MAX_TITLE_ROWS]], width):
        return 1
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        is_padded = not any(row.cells[1:])
        below = [other.cells[0] for other in rows[index + 1 :][-3:]]
        # A lone word above text ids may be a node that lacks its other cell.
        is_prose = " " in row.cells[0] or len(row.cells) > width or all(map(names.is_number, below))
        is_irregular = len(row.cells) != width or is_padded
        if not (is_irregular and is_prose and below) or names.is_number(row.cells[0]):
            return index
        if len(row.cells) > width and count_standard_names(row.cells) >= 2:
            return index
    return 0


def _starts_with_group_row(rows: list[list[str]], width: int) -> bool:
    """Return whether the first row is merged cells above the header, as in "Who,,Values"."""
    if len(rows) < 3 or any(len(row) != width for row in rows):
        return False
    groups, header, *body = rows
    has_numbers = any(all(map(names.is_number, column)) for column in zip(*body, strict=True))
    are_words = all(header) and not any(map(names.is_number, groups + header))
    return has_numbers and are_words and "" in groups[1:]
