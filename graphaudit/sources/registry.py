"""Look up the benchmarks, suites, papers and citations in datasets.yaml."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from graphaudit.errors import UsageError, quoted, suggestion
from graphaudit.sources.cards import CardFile, parse_card, parse_trusted

DATA = Path(__file__).parent.parent / "data"


class Paper(Struct, frozen=True, kw_only=True):
    """A paper whose published values the registry lists, and the conventions that it used."""

    title: str
    digits: int
    isolated_score_zero: bool
    directed: bool  # its values come from `directed`, not of `stats`


@cache
def _sections() -> dict[str, dict[str, str]]:
    """Split the YAML text into entries by indentation. Parsing it all would slow start-up."""
    path = DATA / "datasets.yaml"  # where a wheel has it
    if not path.exists():
        path = DATA.parent.parent / path.name  # where a clone has it

    def split(text: str, indent: str) -> dict[str, str]:
        pieces = re.split(rf"\n{indent}(\w[\w.-]*):", text)
        return dict(zip(pieces[1::2], pieces[2::2], strict=True))

    sections = split(path.read_text(encoding="utf-8"), "")
    return {section: split(body, "  ") for section, body in sections.items()}


def _parse_entry(section: str, key: str) -> Any:
    return parse_trusted(f"  entry:{_sections()[section][key]}")["entry"]


def _normalise(name: str) -> str:
    return name.casefold().replace("_", "-")


def names() -> list[str]:
    return list(_sections()["datasets"])


def find(name: str) -> CardFile | None:
    """Return a benchmark's card, or None. Letter case is ignored, and _ matches -."""
    for known in names():
        if _normalise(known) == _normalise(name):
            return parse_card(known, _parse_entry("datasets", known), DATA, benchmark=True)
    return None


def unknown_name_hint(name: str) -> str:
    """Return a hint for a name that is not a benchmark."""
    return suggestion(_normalise(name), names(), "graphaudit fetch lists the benchmarks")


def card(name: str) -> CardFile:
    if (benchmark := find(name)) is None:
        raise UsageError(f"{quoted(name)} is not a benchmark.", unknown_name_hint(name))
    return benchmark


def suites() -> dict[str, list[str]]:
    return {name: _parse_entry("suites", name) for name in _sections()["suites"]}


def suite(name: str) -> list[str]:
    if (members := suites().get(_normalise(name))) is None:
        raise UsageError(f"{quoted(name)} is not a suite.", f"use {', '.join(suites())}")
    return members


def papers() -> dict[str, Paper]:
    entries = {key: _parse_entry("papers", key) for key in _sections()["papers"]}
    return {
        key: Paper(
            title=entry["title"],
            digits=int(entry["digits"]),
            isolated_score_zero=entry.get("isolated_nodes") == "score 0",
            directed=entry.get("directed") == "true",
        )
        for key, entry in entries.items()
    }


def bibtex_entry(key: str) -> str:
    """Return one citation in BibTeX."""
    fields = _parse_entry("citations", key)
    lines = [
        f"@{fields.pop('type')}{{{key}",
        *(f"  {field} = {{{value}}}" for field, value in fields.items()),
    ]
    return ",\n".join(lines) + "\n}\n"


def citation_keys(card: CardFile) -> tuple[str, ...]:
    """Return the card's citation keys that the registry defines."""
    return tuple(key for key in card.cite if key in _sections()["citations"])


def bibtex(card: CardFile) -> list[str]:
    return list(map(bibtex_entry, card.cite))
