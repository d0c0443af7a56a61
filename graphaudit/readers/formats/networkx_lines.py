"""Parse the Python literals in networkx's edge lists, without evaluating them.

These are edge attributes, as in `0 1 {'weight': 1.5}`, and tuple ids, as in `(0, 0) (0, 1) {}`.
"""

import re
from collections.abc import Iterable, Mapping

from graphaudit.model import names

_EDGE_WITH_ATTRIBUTES = re.compile(r"([^\s,;|{]+[ \t,;|]+[^\s,;|{]+)[ \t,;|]+(\{(?:'.*)?\})(\s*)")
# A quoted text, something in brackets, or one other character.
_VALUE_TOKEN = r"""(?:'[^']*'|"[^"]*"|\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|[^,'"([{])"""
_ITEM = re.compile(rf"'([^']*)': ?({_VALUE_TOKEN}++)")
_NUMPY_SCALAR = re.compile(r"np\.\w+\((.*)\)")


def strip_attributes(line: str) -> str:
    """Return an edge's line without its attribute dict."""
    match = _EDGE_WITH_ATTRIBUTES.fullmatch(line) if "{" in line else None
    return match[1] + match[3] if match else line


def parse_attributes(text: str) -> dict[str, str]:
    """Parse an attribute dict, keeping its values as text."""
    items = _ITEM.findall(text.strip()[1:-1])
    return {key: _NUMPY_SCALAR.sub(r"\1", value).strip("'\" ") for key, value in items}


def _line_attributes(line: str) -> dict[str, str]:
    match = _EDGE_WITH_ATTRIBUTES.fullmatch(line)
    return parse_attributes(match[2]) if match else {}


def attribute_defaults(lines: Iterable[str]) -> dict[str, str]:
    """Map each attribute in the lines to its default. networkx counts a missing weight as 1."""
    items = (item for line in lines if "{" in line for item in _line_attributes(line).items())
    return {key: "1" if names.is_number(value) else "" for key, value in items}


def attribute_cells(line: str, defaults: Mapping[str, str]) -> list[str]:
    """Return a line's attribute values in the order of `defaults`."""
    attributes = _line_attributes(line)
    return [attributes.get(key, default) for key, default in defaults.items()]


_SCALAR = r"""(?:'[^'\n]*'|"[^"\n]*"|np\.\w+\([^()\n]*\)|[\w.+-]+)"""
_MAX_DEPTH = 3  # of nested tuples, as in the line graph of a product of grids
_DELIMITERS = ' ,;|"'
# Unicode reserves these noncharacters for a program's internal use.
_PLACEHOLDERS = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
_HIDE, _SHOW = str.maketrans(_DELIMITERS, _PLACEHOLDERS), str.maketrans(_PLACEHOLDERS, _DELIMITERS)


def _tuple_pattern(depth: int) -> str:
    item = _SCALAR if depth == 1 else f"(?:{_SCALAR}|{_tuple_pattern(depth - 1)})"
    return rf"\({item}(?:(?:, {item})++|,)\)"


_TUPLE_CELL = rf"(?<![^\s,;|]){_tuple_pattern(_MAX_DEPTH)}(?![^\s,;|])"


def has_tuple_ids(lines: Iterable[str]) -> bool:
    """Return whether the first or second cell of any line is an unquoted tuple."""
    pattern = rf'(?:[^\s,;|"#%]+[ \t,;|])?{_TUPLE_CELL}'
    return any("(" in line and re.match(pattern, line) for line in lines)


def hide_delimiters(line: str) -> str:
    """Replace the delimiters inside tuples with placeholders, so that each tuple is one cell."""
    return re.sub(_TUPLE_CELL, lambda match: match[0].translate(_HIDE), line)


def restore_delimiters(cell: str) -> str:
    return cell.translate(_SHOW)
