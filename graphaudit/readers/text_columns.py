"""Parsing a column of text as numbers, formatted amounts, booleans or lists."""

import json
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa
from pyarrow import compute

from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Arrow
from graphaudit.model import booleans, missing_values

_FIRST_CELLS = 100  # are tested before the rest, since most columns that fail a test fail there

_CURRENCY_CODES = "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|RUB|ZAR|KRW"
_UNIT = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|%|{_CURRENCY_CODES}|kr\.?|zł|Kč|Rs\.?)"
# The patterns and replacements that, in turn, leave only a sign, digits and separators.
_TO_BARE_AMOUNT = (
    (r"\p{Zs}", " "),
    ("\N{MINUS SIGN}", "-"),
    (rf"^([-+(]?) ?{_UNIT} ?", r"\1"),
    (rf" ?{_UNIT}([-)]?)$", r"\1"),
    (r"^\((.+)\)$", r"-\1"),
    (r"^([^-]+)-$", r"-\1"),
)


def clean_cells(texts: Arrow) -> Arrow:
    """Return the cells without surrounding spaces, and with nulls for words such as NA."""
    texts = compute.utf8_trim_whitespace(texts)
    missing = arrays.text_array(sorted(missing_values.IN_FEATURES))
    return arrays.null_where(compute.is_in(compute.utf8_lower(texts), missing), texts)


def has_leading_zeros(texts: Arrow) -> bool:
    """Return whether the cells are all digits and some begin with a zero, as in the code 02134."""
    if not _all_match(clean_cells(texts[:_FIRST_CELLS]), r"\d+"):
        return False
    if not compute.any(compute.match_substring_regex(texts, r"^\s*0\d")).as_py():
        return False
    return _all_match(clean_cells(texts), r"\d+")


def try_cast(cells: Arrow, dtype: Any) -> Arrow | None:
    """Cast the cells, or return None if that fails for any of them."""
    try:
        cells[:_FIRST_CELLS].cast(dtype)  # Fail early: Arrow formats an error for every bad value.
        return cells.cast(dtype)
    except pa.ArrowException:
        return None


def plain_numbers(cells: Arrow) -> Arrow:
    """Rewrite amounts such as $1,234.50, 1.234,50 or (12.00) as plain numbers, and others as null.

    The decimal separator is the one that fits more cells, and the point if both fit equally.
    """
    if try_cast(cells, pa.float64()) is not None:
        return cells
    for pattern, replacement in _TO_BARE_AMOUNT:
        cells = compute.replace_substring_regex(cells, pattern, replacement)
    with_point = text.matches(cells, _number_pattern(decimal=".", thousands=","))
    with_comma = text.matches(cells, _number_pattern(decimal=",", thousands="."))
    fits, thousands = (
        (with_comma, ".") if with_comma.sum() > with_point.sum() else (with_point, ",")
    )
    digits = compute.replace_substring_regex(
        arrays.null_where(~fits, cells), _separators(thousands), ""
    )
    return compute.replace_substring(digits, ",", ".")


def _separators(thousands: str) -> str:
    return f"[{thousands} '\N{RIGHT SINGLE QUOTATION MARK}]"


def _number_pattern(decimal: str, thousands: str) -> str:
    """Return a pattern for a number with grouped digits or not, even India's 1,23,456."""
    grouped = rf"[1-9]\d{{0,2}}(,\d\d)*({_separators(thousands)}\d{{3}})+"
    digits = rf"(\d+|{grouped})([{decimal}]\d*)?|[{decimal}]\d+"
    return rf"(?i)^[-+]?(({digits})(e[-+]?\d+)?|inf|infinity)$"


def parse_booleans(cells: Arrow) -> Arrow | None:
    """Parse true and false, yes and no, or 1 and 0, in any case."""
    if not _all_match(cells, f"(?i:{'|'.join(map(re.escape, booleans.WORDS))})"):
        return None
    true = "|".join(map(re.escape, booleans.spellings(True)))
    return compute.match_substring_regex(cells, f"(?i)^({true})$")


def parse_lists(texts: Arrow) -> Arrow | None:
    """Parse JSON arrays, or return None unless every cell is one or is missing."""
    if not _all_match(clean_cells(texts[:_FIRST_CELLS]), r"\[.*\]"):
        return None
    cells = clean_cells(texts)
    if cells.null_count < len(cells) and _all_match(cells, r"\[.*\]"):
        with suppress(ValueError, pa.ArrowException, OverflowError, RecursionError):
            return pa.array([cell and json.loads(cell) for cell in cells.tolist()])
    return None


def _all_match(cells: Arrow, pattern: str) -> bool:
    return all(
        compute.all(compute.match_substring_regex(part, f"^({pattern})$")).as_py() is not False
        for part in (cells[:_FIRST_CELLS], cells[_FIRST_CELLS:])
    )
