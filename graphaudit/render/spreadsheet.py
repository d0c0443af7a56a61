"""Tables as CSV, at full precision."""

import csv
import io
import re

from graphaudit.render.document import Cell, Grid, Label
from graphaudit.render.text import visible

# A spreadsheet runs a cell that starts like this, unless it is a plain negative number.
FORMULA = r"^(\s*[=+@]|\s*-.*[^0-9.]|[\t\r])"


def safe_text(text: str) -> str:
    """Text that neither a spreadsheet nor a terminal acts on."""
    text = visible(text)
    is_number = re.fullmatch(r"-\d+\.?\d*[eE][-+]?\d+", text)
    return f"'{text}" if re.match(FORMULA, text) and not is_number else text


def _cell(cell: Cell | Label) -> Cell:
    return safe_text(str(cell)) if isinstance(cell, str | Label) else cell


def as_csv(table: Grid) -> str:
    text = io.StringIO()
    rows = [table.header, *table.rows]
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()
