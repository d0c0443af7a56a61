"""The benchmarks of datasets.yaml."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from graphaudit.errors import UsageError, quoted, suggestion
from graphaudit.sources.cards import Card, parse_card

DATA = Path(__file__).parent.parent / "data"


class Paper(Struct, frozen=True, kw_only=True):
    """A paper whose figures the registry lists, and the conventions that it used."""

    title: str
    digits: int
    isolated_score_zero: bool
    directed: bool  # its figures are those of `directed`, not of `stats`


@cache
def _sections() -> dict[str, dict[str, str]]:
    """The text of each entry, found by its indentation. Parsing them all would slow each start."""
    path = DATA / "datasets.yaml"  # where a wheel has it
    if not path.exists():
        path = DATA.parent.parent / path.name  # where a clone has it

    def split(text: str, indent: str) -> dict[str, str]:
        pieces = re.split(rf"\n{indent}(\w[\w.-]*):", text)
        return dict(zip(pieces[1::2], pieces[2::2], strict=True))

    sections = split(path.read_text(encoding="utf-8"), "")
    return {title: split(body, "  ") for title, body in sections.items()}


def _entry(section: str, key: str) -> Any:
    from graphaudit.sources.cards import parse_trusted

    return parse_trusted(f"  entry:{_sections()[section][key]}")["entry"]


def _spelling(name: str) -> str:
    return name.casefold().replace("_", "-")


def names() -> list[str]:
    return list(_sections()["datasets"])


def find(name: str) -> Card | None:
    """The benchmark of that name, in any letter case and with _ or -."""
    for known in names():
        if _spelling(known) == _spelling(name):
            return parse_card(known, _entry("datasets", known), DATA, benchmark=True)
    return None


def unknown(name: str, otherwise: str = "graphaudit fetch lists the benchmarks") -> str:
    return suggestion(_spelling(name), names(), otherwise)


def card(name: str) -> Card:
    if (found := find(name)) is None:
        raise UsageError(f"{quoted(name)} is not a benchmark.", unknown(name))
    return found


def suites() -> dict[str, list[str]]:
    return {name: _entry("suites", name) for name in _sections()["suites"]}


def suite(name: str) -> list[str]:
    if (found := suites().get(_spelling(name))) is None:
        raise UsageError(f"{quoted(name)} is not a suite.", f"use {', '.join(suites())}")
    return found


def papers() -> dict[str, Paper]:
    entries = {key: _entry("papers", key) for key in _sections()["papers"]}
    return {
        key: Paper(
            title=entry["title"],
            digits=int(entry["digits"]),
            isolated_score_zero=entry.get("isolated_nodes") == "score 0",
            directed=entry.get("directed") == "true",
        )
        for key, entry in entries.items()
    }


def entry(key: str) -> str:
    fields = _entry("citations", key)
    lines = [f"@{fields.pop('type')}{{{key}", *(f"  {k} = {{{v}}}" for k, v in fields.items())]
    return ",\n".join(lines) + "\n}\n"


def cited(card: Card) -> tuple[str, ...]:
    return tuple(key for key in card.cite if key in _sections()["citations"])


def bibtex(card: Card) -> list[str]:
    return list(map(entry, card.cite))
