"""Excel workbooks. A sheet is turned into CSV, so that it follows the rules of text tables."""

import csv
import io
import warnings
from functools import lru_cache
from typing import Any

from graphaudit import budget, footprint
from graphaudit.errors import InputError, listed
from graphaudit.model import names
from graphaudit.readers.files import File, check_expansion, in_memory, members, reading

SUFFIXES = (".xlsx", ".xlsm")
_WORDS = {"edges": ("edge", "link", "relation"), "labels": ("node", "label", "vert", "class")}


def has_node_sheet(thing: object) -> bool:
    return isinstance(thing, File) and thing.suffix in SUFFIXES and len(_sheets(thing)) > 1


def sheet_for(file: File, role: str) -> File:
    """Return the sheet of "edges" or "labels" as a CSV file."""
    name = _sheet_name(file, role)
    return in_memory(f"{file.name}, sheet {name!r}", _sheets(file)[name])


def other_sheets(file: File, roles: list[str]) -> list[str]:
    """Return the names of the sheets that have none of these roles."""
    used = {_sheet_name(file, role) for role in roles}
    return [name for name in _sheets(file) if name not in used]


def _sheet_name(file: File, role: str) -> str:
    """Return the only sheet, or the one whose name or header fits the role."""
    sheets = _sheets(file)
    found = list(sheets)
    if len(found) > 1:
        found = [title for title in sheets if _role(title, sheets[title]) == role]
    if not found and len(sheets) == 2:
        found = [title for title in sheets if _role(title, sheets[title]) is None]
    if len(found) != 1:
        raise InputError(
            f"{file.name} has the sheets {listed(sheets) or '(none)'}, and it is not clear "
            f"which holds the {role}.",
            "name one sheet edges and the other nodes",
        )
    return found[0]


def _role(title: str, content: bytes) -> str | None:
    for role, words in _WORDS.items():
        if any(word in title.casefold() for word in words):
            return role
    header = set(map(names.key, content.partition(b"\n")[0].decode().split(",")))
    return "edges" if any(header.issuperset(pair) for pair in names.EDGE_PAIRS) else None


@lru_cache(maxsize=1)
def _sheets(file: File) -> dict[str, bytes]:
    import openpyxl

    expanded = sum(part.size for part in members(file).files.values())
    check_expansion(file.name, file.size, expanded)
    budget.claim(footprint.workbook(expanded), f"Reading {file.name}")
    with (
        reading(file.name, "an Excel workbook"),
        file.open_seekable() as stream,
        warnings.catch_warnings(action="ignore"),
    ):
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = {sheet.title: _as_csv(sheet) for sheet in book.worksheets}
    return {title: content for title, content in sheets.items() if content.strip(b'\n,"')}


def _as_csv(sheet: Any) -> bytes:
    sheet.reset_dimensions()  # the stated size is often wrong, and may be huge
    rows = [list(map(_cell, row)) for row in sheet.iter_rows(values_only=True)]
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell})
    text = io.StringIO()
    cells = ([row[at] if at < len(row) else "" for at in used] if any(row) else [] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue().encode()


def _cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
