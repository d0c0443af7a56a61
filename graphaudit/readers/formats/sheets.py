"""Read Excel workbooks. Each sheet is converted to CSV, so that the text rules apply to it."""

import csv
import io
import warnings
from functools import lru_cache
from typing import Any

from graphaudit import budget, footprint
from graphaudit.readers.files import File, check_expansion, memory_file, reading, zip_members

SUFFIXES = (".xlsx", ".xlsm")


def as_csv_file(workbook: File, sheet: str) -> File:
    """Return one sheet as a CSV file in memory."""
    return memory_file(f"{workbook.name}, sheet {sheet!r}", read_sheets(workbook)[sheet])


@lru_cache(maxsize=1)
def read_sheets(file: File) -> dict[str, bytes]:
    """Return the CSV text of each sheet that is not empty, by the sheet's name."""
    import openpyxl

    expanded = sum(part.size for part in zip_members(file).files.values())
    check_expansion(file.name, file.size, expanded)
    budget.claim(footprint.workbook(expanded), f"Reading {file.name}")
    with (
        reading(file.name, "an Excel workbook"),
        file.open_seekable() as stream,
        warnings.catch_warnings(action="ignore"),
    ):
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = {sheet.title: _as_csv(sheet) for sheet in book.worksheets}
    return {name: content for name, content in sheets.items() if content.strip(b'\n,"')}


def _as_csv(sheet: Any) -> bytes:
    sheet.reset_dimensions()  # the stated size is often wrong, and may be huge
    rows = [list(map(_format_cell, row)) for row in sheet.iter_rows(values_only=True)]
    used = sorted({index for row in rows for index, cell in enumerate(row) if cell})
    text = io.StringIO()
    cells = (
        [row[index] if index < len(row) else "" for index in used] if any(row) else []
        for row in rows
    )
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue().encode()


def _format_cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
