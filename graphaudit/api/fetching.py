"""`fetch`."""

import os
from contextlib import nullcontext
from dataclasses import replace

from graphaudit.api.opening import Request
from graphaudit.engines import choice
from graphaudit.errors import UsageError
from graphaudit.reports.listing import Listing
from graphaudit.sources import by_hand, registry, store
from graphaudit.sources.source import BENCHMARK


def benchmarks() -> Listing:
    """Every benchmark, with its size and whether it is at hand."""
    return Listing.of_registry()


def cite(*names: str) -> str:
    """BibTeX for these benchmarks, each work once."""
    entries = (entry for name in names for entry in registry.bibtex(registry.card(name)))
    return "\n".join(dict.fromkeys(entries))


def fetch(
    name: str,
    *,
    from_path: str | os.PathLike[str] | None = None,
    features: bool = False,
    offline: bool = False,
) -> str:
    """Download, verify and prepare a benchmark or a card's files. Returns a line on what it holds.

    `from_path` is a file, folder or zip archive to take the files from instead.
    """
    request = Request(None, {"offline": offline})
    source = replace(
        request.source(BENCHMARK + name if registry.find(name) else name), any_size=True
    )
    if (card := source.card) is None and not name.startswith("pyg:"):
        raise UsageError(f"{name} is not a benchmark or a card.", "only those need fetching")
    with by_hand.taking(card, from_path) if card and from_path else nullcontext():
        for spec in (card.files.values() if features else card.needed) if card else ():
            if card and not spec.path:
                store.obtain(card, spec, offline=offline, any_size=True)
        with request.open(source, choice.STATS) as engine:
            profile = engine.profile
    how = "every hash matches" if card and card.needed else "read"
    if source.unhashed:
        how = "no hash is known; the counts match" if card and card.counts else "no hash is known"
    sizes = f"{profile.nodes} nodes, {profile.edges} edges, {len(profile.classes)} classes"
    return f"{source.name}: {sizes} ({how})"
