"""The `fetch` command: downloading, listing and citing benchmarks."""

from __future__ import annotations

import os
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from graphaudit.commands.request import public
from graphaudit.commands.result import Report
from graphaudit.commands.stats import NEEDS
from graphaudit.errors import UsageError
from graphaudit.pipeline import Pipeline
from graphaudit.render.document import Document, Paragraph, TableBlock
from graphaudit.sources import cache, registry
from graphaudit.sources.cards import FEATURE_ROLES, CardFile, FileSpec
from graphaudit.sources.source import BENCHMARK

_COLUMNS = ("name", "bytes", "status", "at_hand", "directed", "tested_on", "licence", "description")


@public
def fetch(
    name: str,
    *,
    from_path: str | os.PathLike[str] | None = None,
    features: bool = False,
    offline: bool = False,
) -> str:
    """Download, verify and prepare a benchmark or a card's files, and return a summary line.

    Files that are already in the cache are hashed and read again.

    Args:
        name: A benchmark, or the path of a card.
        from_path: A file, folder or zip archive to take the files from instead.
        features: Fetch the features too, where they are a file of their own.
        offline: Never use the network.

    >>> import graphaudit
    >>> graphaudit.fetch("cora").startswith("cora: 2708 nodes")
    True
    """
    pipeline = Pipeline(None, {"offline": offline})
    source = pipeline.source(BENCHMARK + name if registry.find(name) else name)
    source = replace(source, any_size=True, afresh=True)
    if (card := source.card) is None and not name.startswith("pyg:"):
        raise UsageError(f"{name} is not a benchmark or a card.", "only those need fetching")
    with cache.importing_files(card, from_path) if card and from_path else nullcontext():
        verification = (
            _download_and_verify(card, features=features, offline=offline) if card else "read"
        )
        with pipeline.engines(source, replace(NEEDS, splits=True, reach="relations")) as engines:
            profile, *others = (engine.profile for engine in engines)
    links = f"{1 + len(others)} relations" if others else f"{profile.edges} edges"
    labels = "sets of labels" if profile.is_multilabel else f"{len(profile.classes)} classes"
    sizes = f"{profile.nodes} nodes, {links}, {labels}"
    return f"{source.name}: {sizes} ({verification})"


def _download_and_verify(card: CardFile, *, features: bool, offline: bool) -> str:
    """Download or rehash the card's files, and return a phrase on what was verified."""

    def is_wanted(spec: FileSpec) -> bool:
        """Return whether a file is needed, local, an archive member, requested or cached."""
        is_read = spec.path or spec.member or spec in card.needed
        return bool(features or is_read or cache.cached_path(card, spec).is_file())

    files = {spec.path or spec.filename: spec for spec in card.files.values() if is_wanted(spec)}
    for spec in files.values():
        if not spec.path:  # a local file is verified whenever it is read
            cache.obtain(card, spec, offline=offline, any_size=True, rehash=True)
    unhashed = [spec.filename for spec in files.values() if not spec.hashed]
    if not unhashed:
        parts = ["every hash matches"]
    elif len(unhashed) < len(files):
        parts = [f"no hash is known for {', '.join(unhashed)}", "the rest match theirs"]
    elif card.needed:
        parts = ["no hash is known"]
    else:
        parts = ["read"]
    if unhashed and card.counts:
        parts.append("the counts match")
    feature_files = (spec for role, spec in card.files.items() if role in FEATURE_ROLES)
    if any((spec.path or spec.filename) not in files for spec in feature_files):
        parts.append("the features were not fetched")
    return "; ".join(parts)


def cite(*names: str) -> str:
    """Return the BibTeX entries of these benchmarks, each work once.

    >>> import graphaudit
    >>> graphaudit.cite("cora").startswith("@")
    True
    """
    entries = (entry for name in names for entry in registry.bibtex(registry.card(name)))
    return "\n".join(dict.fromkeys(entries))


def benchmarks() -> Listing:
    """List every benchmark, with its size and whether it needs a download.

    >>> import graphaudit
    >>> "cora" in [entry["name"] for entry in graphaudit.benchmarks().entries]
    True
    """
    return Listing(
        [_describe_benchmark(registry.card(name)) for name in registry.names()], cache.home()
    )


def _describe_benchmark(card: CardFile) -> dict[str, Any]:
    """Return a benchmark's entry in the listing. Its "bytes" may be an estimate, or None."""
    has_size_or_estimate = all(spec.size or spec.about for spec in card.needed)
    return {
        "name": card.name,
        "bytes": cache.total_size(card.needed) if has_size_or_estimate else None,
        "status": _status(card),
        "at_hand": cache.is_available_offline(card),
        "directed": bool(card.directed),
        "tested_on": card.tested_on,
        "licence": card.licence,
        "description": card.description,
        "suites": [suite for suite, names in registry.suites().items() if card.name in names],
    }


def _status(card: CardFile) -> str:
    if not card.needed:
        return "bundled"
    if not cache.missing_files(card):
        return "cached"
    if cache.is_available_offline(card):
        return "in mirror"
    return "by hand" if card.manual else "download"


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Report):
    """The list of benchmarks, and the folder of the cache."""

    entries: list[dict[str, Any]]
    cache: Path

    def to_dict(self) -> list[dict[str, Any]]:
        return self.entries

    def records(self) -> TableBlock:
        return TableBlock(_COLUMNS, [[entry[key] for key in _COLUMNS] for entry in self.entries])

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        rows = [
            [
                entry["name"],
                _format_size(entry["bytes"]),
                entry["status"],
                "yes" if entry["directed"] else "",
                " ".join(entry["suites"]),
            ]
            for entry in self.entries
        ]
        table = TableBlock(["name", "size", "status", "directed", "suites"], rows)
        return Document("", [table, Paragraph(f"The cache is {self.cache}.", "note")])


def _format_size(size: int | None) -> str:
    if size is None:
        return "?"
    for unit, name in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if size >= unit:
            return f"{size / unit:.1f} {name}"
    return ""
