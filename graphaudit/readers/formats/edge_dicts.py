"""The attributes that networkx writes after an edge, as in: 0 1 {'weight': 1.5}."""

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
