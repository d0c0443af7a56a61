"""Render a table as CSV, at full precision."""

import csv
import io
import re

from graphaudit.render.document import Cell, Label, TableBlock
from graphaudit.render.text import visible

# A spreadsheet runs a cell that starts like this, unless it is a plain negative number.
FORMULA = r"^(\s*[=+@]|\s*-.*[^0-9.]|[\t\r])"


def safe_text(text: str) -> str:
    """Escape control characters, and put ' before text that a spreadsheet would run."""
    text = visible(text)
    is_number = re.fullmatch(r"-\d+\.?\d*[eE][-+]?\d+", text)
    return f"'{text}" if re.match(FORMULA, text) and not is_number else text


def _safe_cell(cell: Cell | Label) -> Cell:
    return safe_text(str(cell)) if isinstance(cell, str | Label) else cell


def as_csv(table: TableBlock) -> str:
    """Return the table as CSV text."""
    text = io.StringIO()
    rows = [table.header, *table.rows]
    csv.writer(text, lineterminator="\n").writerows(map(_safe_cell, row) for row in rows)
    return text.getvalue()
