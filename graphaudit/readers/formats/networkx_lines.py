"""The attributes that networkx writes after an edge, as in: 0 1 {'weight': 1.5}.

Ids that are Python tuples, which networkx writes without quotes, as in: (0, 0) (0, 1) {}.
"""

import re
from collections.abc import Iterable, Mapping

from graphaudit.model import names

_LINE = re.compile(r"([^\s,;|{]+[ \t,;|]+[^\s,;|{]+)[ \t,;|]+(\{(?:'.*)?\})(\s*)")
# A quoted text, something in brackets, or one other character.
_PIECE = r"""(?:'[^']*'|"[^"]*"|\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|[^,'"([{])"""
_ITEM = re.compile(rf"'([^']*)': ?({_PIECE}++)")
_NUMPY = re.compile(r"np\.\w+\((.*)\)")


def without(line: str) -> str:
    found = _LINE.fullmatch(line) if "{" in line else None
    return found[1] + found[3] if found else line


def parse(text: str) -> dict[str, str]:
    """A dict's values as text. Nothing is evaluated."""
    items = _ITEM.findall(text.strip()[1:-1])
    return {key: _NUMPY.sub(r"\1", value).strip("'\" ") for key, value in items}


def _of_line(line: str) -> dict[str, str]:
    found = _LINE.fullmatch(line)
    return parse(found[2]) if found else {}


def keys(lines: Iterable[str]) -> dict[str, str]:
    """Each key, and what an edge without it has: networkx counts a missing weight as 1."""
    found = (item for line in lines if "{" in line for item in _of_line(line).items())
    return {key: "1" if names.is_number(value) else "" for key, value in found}


def cells(line: str, defaults: Mapping[str, str]) -> list[str]:
    found = _of_line(line)
    return [found.get(key, default) for key, default in defaults.items()]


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
