"""Ids that are Python tuples, which networkx writes without quotes, as in: (0, 0) (0, 1) {}."""

import re
from collections.abc import Iterable

_SCALAR = r"""(?:'[^'\n]*'|"[^"\n]*"|np\.\w+\([^()\n]*\)|[\w.+-]+)"""
_MAX_DEPTH = 3  # of nested tuples, as in the line graph of a product of grids
_DELIMITERS = ' ,;|"'
# Unicode reserves these noncharacters for a program's internal use.
_STAND_INS = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
_HIDE, _SHOW = str.maketrans(_DELIMITERS, _STAND_INS), str.maketrans(_STAND_INS, _DELIMITERS)


def _tuple_pattern(depth: int) -> str:
    item = _SCALAR if depth == 1 else f"(?:{_SCALAR}|{_tuple_pattern(depth - 1)})"
    return rf"\({item}(?:(?:, {item})++|,)\)"


_TUPLE_CELL = rf"(?<![^\s,;|]){_tuple_pattern(_MAX_DEPTH)}(?![^\s,;|])"


def occur_in(lines: Iterable[str]) -> bool:
    """Whether the first or the second cell of some line is a tuple without quotes."""
    pattern = rf'(?:[^\s,;|"#%]+[ \t,;|])?{_TUPLE_CELL}'
    return any("(" in line and re.match(pattern, line) for line in lines)


def hide_delimiters(line: str) -> str:
    """A line in which each tuple looks like one word."""
    return re.sub(_TUPLE_CELL, lambda match: match[0].translate(_HIDE), line)


def show_delimiters(cell: str) -> str:
    return cell.translate(_SHOW)
