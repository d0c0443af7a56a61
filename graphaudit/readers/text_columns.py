"""Parse a column of text as numbers, dates, booleans or lists."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import pyarrow as pa
from pyarrow import compute

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Arrow
from graphaudit.model import booleans, missing_values
from graphaudit.model.side_tables import TextType

_TIMESTAMPS = (pa.timestamp("ns"), pa.timestamp("us"), pa.timestamp("ns", "UTC"))
_FIRST_CELLS = 100  # are tested before the rest, since most columns that fail a test fail there


def clean_cells(texts: Arrow) -> Arrow:
    """Return the cells without surrounding spaces, and with nulls for words such as NA."""
    texts = compute.utf8_trim_whitespace(texts)
    missing = arrays.text_array(sorted(missing_values.IN_FEATURES))
    return compute.if_else(compute.is_in(compute.utf8_lower(texts), missing), None, texts)


def has_leading_zeros(texts: Arrow) -> bool:
    """Return whether the cells are all digits and some begin with a zero, as in the code 02134."""
    if not _all_match(clean_cells(texts[:_FIRST_CELLS]), r"\d+"):
        return False
    if not compute.any(compute.match_substring_regex(texts, r"^\s*0\d")).as_py():
        return False
    return _all_match(clean_cells(texts), r"\d+")


def parse_numbers(texts: Arrow) -> Arrow | None:
    """Parse floats, with a decimal point or a decimal comma."""
    if (numbers := _cast(texts, pa.float64())) is not None:
        return numbers
    cells = clean_cells(texts)
    may_be_thousands = _all_match(cells, r"[-+]?(\d+|[1-9]\d{0,2},\d{3})")
    if not may_be_thousands and _all_match(cells, r"[-+]?\d+(,\d+)?"):
        cells = compute.replace_substring(cells, ",", ".")
    return _cast(cells, pa.float64())


def parse_dates(texts: Arrow) -> Arrow | None:
    """Parse dates and times in ISO 8601 form."""
    cells = clean_cells(texts)
    attempts = (_cast(cells, timestamp) for timestamp in _TIMESTAMPS)
    return next((dates for dates in attempts if dates is not None), None)


def parse_booleans(texts: Arrow) -> Arrow | None:
    """Parse true and false, yes and no, or 1 and 0, in any case."""
    words = compute.utf8_lower(clean_cells(texts))
    if not _all_match(words, "|".join(map(re.escape, booleans.WORDS))):
        return None
    return compute.match_substring_regex(words, "|".join(map(re.escape, booleans.spellings(True))))


def parse_lists(texts: Arrow) -> Arrow | None:
    """Parse JSON arrays."""
    if _all_match(cells := clean_cells(texts), r"\[.*\]"):
        with suppress(ValueError, pa.ArrowException, OverflowError):
            return pa.array([cell and json.loads(cell) for cell in cells.tolist()])
    return None


# Each parser returns None unless it can parse every cell that is not missing.
PARSERS: Mapping[TextType, Callable[[Arrow], Arrow | None]] = {
    "number": parse_numbers,
    "date": parse_dates,
    "boolean": parse_booleans,
    "list": parse_lists,
}


def _cast(cells: Arrow, dtype: Any) -> Arrow | None:
    try:
        cells[:_FIRST_CELLS].cast(dtype)
        return cells.cast(dtype)
    except pa.ArrowException:
        return None


def _all_match(cells: Arrow, pattern: str) -> bool:
    return all(
        compute.all(compute.match_substring_regex(part, f"^({pattern})$")).as_py() is not False
        for part in (cells[:_FIRST_CELLS], cells[_FIRST_CELLS:])
    )
