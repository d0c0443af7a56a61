"""Tables as CSV, at full precision."""

import csv
import io
import re

from graphaudit.render.document import Cell, Label, Table
from graphaudit.render.text import visible

# A spreadsheet runs a cell that starts like this, unless it is a plain negative number.
FORMULA = r"^(\s*[=+@]|\s*-.*[^0-9.]|[\t\r])"


def _cell(cell: Cell | Label) -> Cell:
    if not isinstance(cell, str | Label):
        return cell
    text = visible(str(cell))
    return f"'{text}" if re.match(FORMULA, text) else text


def as_csv(table: Table) -> str:
    text = io.StringIO()
    rows = [table.header, *table.rows]
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()
