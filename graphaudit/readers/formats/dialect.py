"""Split the lines of a text table into cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from msgspec import Struct

from graphaudit import limits
from graphaudit.errors import InputError
from graphaudit.model import missing_values
from graphaudit.readers.formats import networkx_lines

SPACES = " "  # any run of spaces and tabs
ONE_COLUMN = "\x1f"  # a delimiter that never occurs
COMMENT_MARKS = ("#", "%")
_SEP_HINT = re.compile(r'"?sep=.[",;]*\s*$')  # a hint for Excel, above the header
QUOTE_HINT = "close the quote, or give --literal-quotes if quotes are ordinary characters here"
ROW_HINT = "fix or remove the line; if it is the last one, the file may be cut short"


class BadRow(Exception):
    """A malformed row. Its arguments are the line index in the block, the problem and a hint."""


class LineBreakInRow(BadRow):
    """A row that is well formed, but has a line break in a requested cell."""


class LineBreakInCell(InputError):
    """A requested column has a line break in a cell. Unread columns may have them."""


class Row(Struct, frozen=True):
    line: int  # the index of the row's first line
    cells: list[str]


@dataclass(frozen=True)
class Dialect:
    """The delimiter, column count and quoting rules of a text table."""

    delimiter: str
    width: int = 0
    has_text_ids: bool = False  # then "#python,#rust" is a row and not a comment
    quotes: bool = True
    has_tuples: bool = False  # a cell such as (0, 1) is one cell, although it has no quotes

    def is_comment(self, line: str) -> bool:
        line = line.lstrip(" \t")
        if not line.startswith(COMMENT_MARKS):
            return False
        if line.casefold().startswith(tuple(missing_values.SPREADSHEET_ERRORS)):
            return False
        if not self.has_text_ids or line.lstrip("#%")[:1] in " \t\r\n":
            return True
        line = self.protect_tuples(line)
        return len(line.split(None if self.delimiter == SPACES else self.delimiter)) != self.width

    def protect_tuples(self, line: str) -> str:
        """Return the line with the delimiters inside tuple ids replaced by placeholders."""
        return networkx_lines.hide_delimiters(line) if self.has_tuples else line

    def rows(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[Row]:
        """Yield rows with trimmed cells, skipping comments and blank rows."""
        row_lines: list[int] = []
        exhausted = False

        def data_lines() -> Iterator[str]:
            nonlocal exhausted
            for number, line in enumerate(lines):
                if row_lines or not (
                    line.isspace() or self.is_comment(line) or _SEP_HINT.match(line)
                ):
                    if not row_lines:
                        line = networkx_lines.strip_attributes(self.protect_tuples(line))
                    row_lines.append(number)
                    yield line.replace("\t", " ").strip() if self.delimiter == SPACES else line
            exhausted = True

        csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
        reader = csv.reader(
            data_lines(),
            delimiter=self.delimiter,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
        )
        try:
            for cells in reader:
                line, is_multiline = row_lines[0], len(row_lines) > 1
                row_lines.clear()
                if strict and is_multiline and exhausted:
                    raise BadRow(line, "has a quote that is never closed", QUOTE_HINT)
                cells = [cell.strip() for cell in cells]
                if self.has_tuples:
                    cells = list(map(networkx_lines.restore_delimiters, cells))
                if self.delimiter == SPACES:  # networkx's attributes, or a comment, may follow
                    cells[2:] = takewhile(lambda cell: not cell.startswith(("{", "#")), cells[2:])
                if any(cells) or self.delimiter == ONE_COLUMN:
                    yield Row(line, cells)
        except csv.Error as error:
            raise BadRow(row_lines[0], f"cannot be split into cells ({error})", ROW_HINT) from error

    def untrimmed(self, row: Row, lines: Sequence[str]) -> list[str]:
        """Return a row's cells with the surrounding spaces that `rows` removed."""
        if self.delimiter == SPACES and '"' not in lines[row.line]:
            return row.cells
        # A quote that follows a space opens a quoted cell only if that space is skipped.
        for skips_spaces in (self.delimiter == SPACES, True):
            reader = csv.reader(
                map(lines.__getitem__, range(row.line, len(lines))),
                delimiter=self.delimiter,
                skipinitialspace=skips_spaces,
                quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            )
            with suppress(csv.Error):
                cells = next(reader)
                if [cell.strip() for cell in cells] == row.cells:
                    return cells
        return row.cells


def split_lines(block: bytes) -> list[str]:
    return [line.decode() for line in block.splitlines(keepends=True)]
