"""Built benchmarks, kept as arrays that later runs map into memory instead of parsing."""

import json
import shutil
import zlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import msgspec
import numpy as np

from graphaudit import progress, storage
from graphaudit.errors import GraphAuditError
from graphaudit.kernels import arrays
from graphaudit.model.graph import Graph, Origin, Splits, Task
from graphaudit.model.links import Edges, RowCounts
from graphaudit.model.targets import Classification, MultiLabel, Regression
from graphaudit.sources import cache
from graphaudit.sources.cards import Card
from graphaudit.sources.source import Source
from graphaudit.version import __version__

FORMAT = 8  # raise it when the stored form, or how a graph is built, changes


def _card_with_copy(source: Source) -> Card | None:
    """The source's card, if it is a downloaded benchmark as it stands, which gets a copy."""
    card = source.card
    if card and source.wants_splits and (card.listed_splits or card.first_test_step):
        return None  # the copy is made without the splits
    return card if card and card.benchmark and card.needed and source.is_only_the_card else None


def folder_of(card: Card) -> Path | None:
    """Named after all that the graph depends on; None while a source file is missing."""
    import hashlib

    if cache.lacking(card):
        return None
    stamps = [cache.stamp(cache.path_of(card, spec)) for spec in card.needed]
    recipe = [FORMAT, __version__, card, stamps]
    return (
        cache.home()
        / "prepared"
        / card.name
        / hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]
    )


def _checksum(folder: Path) -> bytes:
    """CRC-32 finds damage several times as fast as a hash, and every load pays for it."""
    crc = 0
    for path in [folder / "graph.json", *sorted(folder.glob("[!.]*.npy"))]:
        with path.open("rb") as stream:
            while block := stream.read(1 << 18):
                crc = zlib.crc32(block, crc)
    return b"%08x" % crc


def save(source: Source, graph: Graph) -> None:
    """A copy only saves time, so a full or read-only cache is no error."""
    card = _card_with_copy(source)
    if card is None or (folder := folder_of(card)) is None or not arrays.is_numpy(graph.ids):
        return
    edges, target = graph.links, graph.target
    if not isinstance(edges, Edges) or isinstance(target, MultiLabel):
        return
    if graph.origin.relation or graph.task.times or edges.dated:
        return
    stored = {"ids": graph.ids, "labels": graph.labels, "keys": edges.keys, "loops": edges.loops}
    stored["repeated"] = edges.repeated
    stored |= {} if target.values is None else {"values": target.values}
    stored |= vars(graph.splits) if graph.splits else {}
    facts = {
        "origin": asdict(graph.origin),
        "classes": graph.classes,
        "counts": asdict(edges.counts),
        "has_features": graph.features is not None,
        "arrays": list(stored),
    }
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(GraphAuditError), storage.replacing(folder) as temporary:
        temporary.mkdir()
        for name, array in stored.items():
            np.save(temporary / f"{name}.npy", array)
        (temporary / "graph.json").write_text(json.dumps(facts))
        (temporary / "checksum").write_bytes(_checksum(temporary))
    for outdated in folder.parent.glob("[!.]*"):
        if outdated != folder:
            shutil.rmtree(outdated, ignore_errors=True)


def load(source: Source) -> tuple[Graph, bool] | None:
    """The graph without its features, and whether it has any; None if there is no sound copy."""
    card = _card_with_copy(source)
    if card is None or (folder := folder_of(card)) is None:
        return None
    try:
        if (folder / "checksum").read_bytes() != _checksum(folder):
            progress.notice(f"The prepared copy of {card.name} is damaged, and is built again.")
            return None
        facts = json.loads((folder / "graph.json").read_text())
        held = {n: np.asarray(np.load(folder / f"{n}.npy", mmap_mode="r")) for n in facts["arrays"]}
    except (OSError, ValueError, EOFError):
        return None
    parts = {part: held[part] for part in ("train", "validation", "test") if part in held}
    classes, counts = tuple(facts["classes"]), RowCounts(**facts["counts"])
    target = (
        Regression(held["values"])
        if "values" in held and not classes
        else Classification(held["labels"], classes, values=held.get("values"))
    )
    graph = Graph(
        origin=msgspec.convert(facts["origin"], Origin),
        ids=held["ids"],
        links=Edges(
            keys=held["keys"], loops=held["loops"], counts=counts, repeated=held["repeated"]
        ),
        task=Task(target=target, splits=Splits(**parts) if parts else None),
    )
    return graph, facts["has_features"]
