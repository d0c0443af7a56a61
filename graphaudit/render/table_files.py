"""Write an Arrow table as parquet, xlsx or CSV with every cell exact and safe, or not at all."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphaudit import storage
from graphaudit.errors import UsageError, quoted
from graphaudit.kernels import arrays
from graphaudit.render.spreadsheet import FORMULA, safe_text

if TYPE_CHECKING:
    import pyarrow as pa

# Excel's limits on a sheet and on a cell.
_SHEET_ROWS, _SHEET_COLUMNS, _MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767
_MAX_EXACT_INTEGER = 10**15  # a spreadsheet keeps 15 digits of a number
# What XML forbids or rewrites, and the escape _x0041_, which only some readers decode.
_NOT_IN_XLSX = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")


class UnsuitableFormatError(UsageError):
    """The file format cannot hold one of the table's cells. Nothing has been written."""


def check_table_path(path: Path) -> None:
    """Raise a UsageError unless the file's suffix names a supported table format."""
    if path.suffix.lower() not in _WRITERS:
        raise UsageError(
            f"{path} is not parquet, xlsx or CSV.", "end its name in .parquet, .xlsx or .csv"
        )


def write_table(table: pa.Table, path: Path) -> None:
    """Write the table in the format that the suffix names, or refuse if a cell would change."""
    check_table_path(path)
    with storage.replacing(path, holds_data=True) as temporary:
        _WRITERS[path.suffix.lower()](table, temporary)


def write_scratch_table(table: pa.Table, path: Path) -> None:
    """Write the table inside a folder from `storage.replacing`, which reports any OSError."""
    _WRITERS[path.suffix.lower()](table, path)


def _write_parquet(table: pa.Table, path: Path) -> None:
    from pyarrow import parquet

    parquet.write_table(table, path)


def _to_scalar_columns(table: pa.Table, format: str) -> pa.Table:
    """Return the table with plain text, number and boolean columns, and refuse other dtypes."""
    import pyarrow as pa

    columns = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        column = arrays.to_arrow(arrays.plain(column))
        tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_null)
        if not arrays.is_text(column) and not any(test(column.type) for test in tests):
            raise _cannot_hold(format, f"column {quoted(name)}, of type {column.type}")
        columns.append(column)
    return pa.table(columns, table.column_names)


def _cannot_hold(format: str, description: str) -> UnsuitableFormatError:
    return UnsuitableFormatError(
        f"{format} cannot hold {description}.", "end the file's name in .parquet"
    )


def _distinct_strings(table: pa.Table, pattern: str = "") -> Iterator[str]:
    """Yield the column names, and each distinct string in the table that matches the pattern."""
    from pyarrow import compute

    yield from table.column_names
    for column in filter(arrays.is_text, table.columns):
        matches = column.filter(compute.match_substring_regex(column, pattern))
        yield from matches.unique().tolist()


def _write_csv(table: pa.Table, path: Path) -> None:
    """Write CSV, unless a cell would have to be escaped to be safe."""
    from pyarrow import csv

    table = _to_scalar_columns(table, "CSV")
    for text in _distinct_strings(
        table, f"{FORMULA}|[^ -~]"
    ):  # other printable ASCII is always safe
        if safe_text(text) != text:
            raise UnsuitableFormatError(
                f"CSV cannot hold {quoted(text)} both unchanged and safe: a spreadsheet or a "
                "terminal would act on it.",
                "end the file's name in .parquet or .xlsx",
            )
    csv.write_csv(table, path)


def _check_fits_sheet(table: pa.Table) -> None:
    """Raise an UnsuitableFormatError if Excel would truncate or change any part of the table."""
    import pyarrow as pa

    if table.num_rows >= _SHEET_ROWS:
        raise _cannot_hold("xlsx", f"over {_SHEET_ROWS - 1:,} rows")
    if table.num_columns > _SHEET_COLUMNS:
        raise _cannot_hold("xlsx", f"over {_SHEET_COLUMNS:,} columns")
    for text in _distinct_strings(table):
        if _NOT_IN_XLSX.search(text):
            raise _cannot_hold("xlsx", f"the characters of {quoted(text)}")
        if len(text.encode("utf-16-le")) // 2 > _MAX_CELL_LENGTH:
            raise _cannot_hold("xlsx", f"{quoted(text)}, of over {_MAX_CELL_LENGTH:,} characters")
    for column in table.columns:
        if pa.types.is_floating(column.type):
            for number in column.drop_null().to_pylist():
                if not math.isfinite(number):
                    raise _cannot_hold("xlsx", f"the number {number}")


def _sheet_values(column: pa.ChunkedArray) -> list[Any]:
    """Return a column's values, all as text if any integer is too long for a spreadsheet."""
    values = column.to_pylist()
    if any(isinstance(value, int) and abs(value) >= _MAX_EXACT_INTEGER for value in values):
        return arrays.to_text(column.combine_chunks()).tolist()
    return values


def _write_xlsx(table: pa.Table, path: Path) -> None:
    """Write one sheet, in which text stays text and floats keep every digit."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    table = _to_scalar_columns(table, "xlsx")
    _check_fits_sheet(table)
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if isinstance(value, str):  # openpyxl would take "=1" for a formula and "#N/A" for an error
            text = WriteOnlyCell(sheet, value)
            text.data_type, text.number_format = "s", "@"
            return text
        if isinstance(value, float):  # openpyxl would round it to 16 digits
            number = WriteOnlyCell(sheet, repr(value))
            number.data_type = "n"
            return number
        return value

    sheet.append(list(map(cell, table.column_names)))
    for row in zip(*map(_sheet_values, table.columns), strict=True):
        sheet.append(list(map(cell, row)))
    book.save(path)


_WRITERS = {".parquet": _write_parquet, ".xlsx": _write_xlsx, ".csv": _write_csv}
