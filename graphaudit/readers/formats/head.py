"""Working out a text table's delimiter, titles and columns from its first lines."""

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
INTEGER = re.compile(r"0|-?[1-9]\d{0,18}", re.ASCII)


class Head:
    """The first block of a text file."""

    def __init__(
        self,
        name: str,
        block: bytes,
        *,
        whole: bool,
        quotes: bool,
        of_nodes: bool,
        delimiter: str | None,
    ) -> None:
        if b"\0" in block:
            raise InputError(
                f"{name} is not a text table: it holds zero bytes.",
                "give the file the suffix of its format, or save it as UTF-8 text",
            )
        self.name, self.block, self.whole = name, block, whole
        self.lines = split_lines(b"".join(block.splitlines(True)[: 5 * SAMPLE_ROWS]))
        candidates = [known for known in _DELIMITERS if delimiter in (None, known)]
        self.dialect = _sniff(self.lines, quotes, candidates)
        rows = list(islice(self.dialect.rows(self.lines, strict=False), SAMPLE_ROWS))
        if of_nodes and self.dialect.delimiter == SPACES and _are_phrases(rows):
            self.dialect = Dialect(ONE_COLUMN, 1, quotes=quotes)
            rows = list(islice(self.dialect.rows(self.lines, strict=False), SAMPLE_ROWS))
        self.titles = _count_titles(rows, self.dialect.width)
        self.rows = rows[self.titles :]

    @cached_property
    def body(self) -> list[list[str]]:
        """The block's rows below the first, other than a header that is repeated."""
        rows = self.dialect.rows(split_lines(self.block), strict=False)
        header = self.rows[0].cells if self.rows and self.dialect.width > 1 else []
        return [row.cells for row in islice(rows, self.titles + 1, None) if row.cells != header]

    def commented_header(self) -> list[str] | None:
        """Column names on the comment line above the data, as SNAP and NumPy write them."""
        above = self.rows[0].line - 1 if self.rows else -1
        if above < 0:
            return None
        line = self.lines[above].lstrip("#% \t")
        for row in replace(self.dialect, marked_ids=True).rows([line], strict=False):
            # Between real delimiters, single words are names too. Between spaces they may be prose.
            is_delimited = self.dialect.delimiter not in (SPACES, ONE_COLUMN)
            are_words = all(re.fullmatch(r"[^\W\d][\w.-]*", cell) for cell in row.cells)
            are_known = count_known(row.cells) >= min(2, len(row.cells))
            if len(row.cells) == len(self.rows[0].cells) and (
                are_known or (is_delimited and are_words)
            ):
                return None if self._first_row_is_evidently_a_header() else row.cells
        return None

    def _first_row_is_evidently_a_header(self) -> bool:
        first = self.rows[0].cells
        are_names = all(len(cell) > 1 for cell in first) and count_known(first) > 1
        return are_names or self.has_word_above_numbers()

    def has_word_above_numbers(self) -> bool:
        """Whether some column holds only numbers, except for a word in its first row."""
        first, *body = (row.cells for row in self.rows)
        for column, cell in enumerate(first):
            below = [row[column] for row in body if column < len(row) and row != first]
            if not names.is_numeric(cell) and any(below) and all(map(names.is_numeric, below)):
                return True
        return False


class Layout(Struct, frozen=True):
    """How to read a file's blocks, once it is settled whether it has a header."""

    dialect: Dialect
    preamble: bytes  # everything above the first row of data
    header: list[str] | None
    columns: list[str]
    integers: frozenset[int]  # columns whose sample is all plain integers
    sample: list[Row]
    attributes: dict[str, str]  # networkx's, after the columns: each key, and what fills its gaps

    @property
    def titles(self) -> list[str]:
        return [*self.columns, *self.attributes]

    def names_matrix_columns(self, cells: list[str]) -> bool:
        """Whether this is the first row of a matrix from R, which leaves out the corner cell."""
        if not len(cells) == len(self.columns) - 1 > 2 or not self.sample:
            return False
        first, *others = self.sample
        return cells == first.cells and {row.cells[0] for row in others} <= set(cells)

    @property
    def header_is_like_a_row(self) -> bool:
        """Under pandas' header 0,1 and among numeric ids, another line 0,1 is data."""
        firsts = [row.cells[0] for row in self.sample[:1]]
        return all(map(names.is_number, [*(self.header or ()), *firsts]))


def layout_of(head: Head, has_header: bool) -> Layout:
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
    integers = frozenset(
        column
        for column in range(min(len(columns), 64))
        if all(INTEGER.fullmatch("".join(row.cells[column : column + 1])) for row in sample[:50])
    )
    preamble = "".join(head.lines[:start]).encode()
    attributes: dict[str, str] = {}
    lines = {row.line: head.dialect.with_whole_cells(head.lines[row.line]) for row in sample}
    if len(columns) == 2 and (attributes := networkx_lines.keys(lines.values())):
        sample = [
            Row(row.line, row.cells + networkx_lines.cells(lines[row.line], attributes))
            for row in sample
        ]
    return Layout(head.dialect, preamble, header, columns, integers, sample, attributes)


def count_known(cells: list[str]) -> int:
    """How many are titles that people give their columns."""
    return sum(names.key(cell) in names.KNOWN for cell in cells)


def _sniff(lines: list[str], quotes: bool, delimiters: list[str]) -> Dialect:
    """The delimiter under which most rows have one width."""
    best, best_share = Dialect(ONE_COLUMN, 1, quotes=quotes), 0.49
    has_tuples = networkx_lines.occur_in(lines)
    for delimiter in delimiters:
        trial = Dialect(delimiter, 2, marked_ids=True, quotes=quotes, has_tuples=has_tuples)
        rows = list(islice(trial.rows(lines, strict=False), _SNIFFED_ROWS))
        plain = [row for row in rows if not row.cells[0].startswith(COMMENT_MARKS)]
        rows = plain if len(plain) > 1 else rows
        # Titles above a header have no say.
        rows = rows[_named_row(rows) or 0 :]
        widths = Counter(len(row.cells) for row in reversed(rows) if len(row.cells) > 1)
        if widths:
            width, count = widths.most_common(1)[0]
            share = (count + widths.total()) / 2 / len(rows)
            if delimiter == SPACES and best.width > 1 and not all(_bare(row) for row in rows):
                continue
            if share > best_share:
                numbers = sum(names.is_number(row.cells[0]) for row in rows)
                best = replace(trial, width=width, marked_ids=numbers * 2 < len(rows))
                best_share = share
    return best


def _are_phrases(rows: list[Row]) -> bool:
    """Whether lines such as "Data Mining" recur, as labels do and rows with an id do not."""
    lines = {tuple(row.cells) for row in rows[1:]}
    recur = len(lines) <= 0.7 * (len(rows) - 1)
    return recur and not any(names.is_numeric(line[0]) for line in lines)


def _bare(row: Row) -> bool:
    """Whether splitting on spaces left no other delimiter inside the first cells."""
    cells = map(networkx_lines.hide_delimiters, row.cells[:2])
    return not any(mark in cell for cell in cells for mark in ",;|")


def _named_row(rows: list[Row]) -> int | None:
    """The first row that is unmistakably a header, if only titles stand above it."""
    for index, row in enumerate(rows[:20]):
        known = count_known(row.cells)
        below = rows[index + 1].cells if index + 1 < len(rows) else row.cells
        if known >= 2 and len(row.cells) == len(below) and any(len(c) > 1 for c in row.cells):
            return index
        if sum(map(names.is_number, row.cells)) * 2 > len(row.cells):
            break
    return None


def _count_titles(rows: list[Row], width: int) -> int:
    """How many leading rows are prose: the wrong width, or one cell that a spreadsheet padded."""
    cells = [row.cells[0] for row in rows]
    if width == 1:  # a header such as "label" stands once, and a class of that name recurs
        found = (at for at, cell in enumerate(cells[:20]) if names.key(cell) in ("label", "labels"))
        return next((at for at in found if cells.count(cells[at]) == 1), 0)
    named = _named_row(rows)
    if named and not any(len(row.cells) == width and all(row.cells) for row in rows[1:named]):
        return named
    if _groups_columns([row.cells for row in rows[:20]], width):
        return 1
    for index, row in enumerate(rows[:20]):
        padded = not any(row.cells[1:])
        below = [other.cells[0] for other in rows[index + 1 :][-3:]]
        # A lone word above text ids may be a node that lacks its other cell.
        prose = " " in row.cells[0] or len(row.cells) > width or all(map(names.is_number, below))
        misfit = len(row.cells) != width or padded
        if not (misfit and prose and below) or names.is_number(row.cells[0]):
            return index
        if len(row.cells) > width and count_known(row.cells) >= 2:
            return index
    return 0


def _groups_columns(rows: list[list[str]], width: int) -> bool:
    """Whether the first row is merged cells above the header, as in "Who,,Values"."""
    if len(rows) < 3 or any(len(row) != width for row in rows):
        return False
    groups, header, *body = rows
    has_numbers = any(all(map(names.is_number, column)) for column in zip(*body, strict=True))
    are_words = all(header) and not any(map(names.is_number, groups + header))
    return has_numbers and are_words and "" in groups[1:]
