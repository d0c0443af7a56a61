"""Prepared copies: built benchmarks, stored as arrays that later runs memory-map."""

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
from graphaudit.sources.cards import CardFile
from graphaudit.sources.source import Source
from graphaudit.version import __version__

FORMAT = 8  # increase it whenever the stored form or the way a graph is built changes


def _card_with_copy(source: Source) -> CardFile | None:
    """Return the source's card if it is an unmodified benchmark, for which a copy is kept."""
    card = source.card
    if card and source.wants_splits and (card.listed_splits or card.first_test_step):
        return None  # the copy is made without the splits
    return card if card and card.benchmark and card.needed and source.is_only_the_card else None


def _folder(card: CardFile) -> Path | None:
    """Return the copy's folder, or None while a source file is missing.

    Its name is a hash of everything that the graph depends on.
    """
    import hashlib

    if cache.missing_files(card):
        return None
    stamps = [cache.stamp(cache.cached_path(card, spec)) for spec in card.needed]
    dependencies = [FORMAT, __version__, card, stamps]
    return (
        cache.home()
        / "prepared"
        / card.name
        / hashlib.sha256(repr(dependencies).encode()).hexdigest()[:16]
    )


def _checksum(folder: Path) -> bytes:
    """Return the CRC-32 of a copy. Every load checks it, so a hash would be too slow."""
    crc = 0
    for path in [folder / "graph.json", *sorted(folder.glob("[!.]*.npy"))]:
        with path.open("rb") as stream:
            while block := stream.read(1 << 18):
                crc = zlib.crc32(block, crc)
    return b"%08x" % crc


def save(source: Source, graph: Graph) -> None:
    """Store a copy if the source is a benchmark and the graph is of a supported type.

    A copy only saves time, so a full or read-only cache is not an error.
    """
    card = _card_with_copy(source)
    if card is None or (folder := _folder(card)) is None or not arrays.is_numpy(graph.ids):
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
    metadata = {
        "origin": asdict(graph.origin),
        "classes": graph.classes,
        "counts": asdict(edges.counts),
        "has_features": graph.features is not None or graph.task.download_error is not None,
        "arrays": list(stored),
    }
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(GraphAuditError), storage.replacing(folder) as temporary:
        temporary.mkdir()
        for name, array in stored.items():
            np.save(temporary / f"{name}.npy", array)
        (temporary / "graph.json").write_text(json.dumps(metadata))
        (temporary / "checksum").write_bytes(_checksum(temporary))
    for outdated in folder.parent.glob("[!.]*"):
        if outdated != folder:
            shutil.rmtree(outdated, ignore_errors=True)


def load(source: Source) -> tuple[Graph, bool] | None:
    """Return the stored graph, and whether the benchmark has features, which are not stored.

    Return None if there is no intact copy.
    """
    card = _card_with_copy(source)
    if card is None or (folder := _folder(card)) is None:
        return None
    try:
        if (folder / "checksum").read_bytes() != _checksum(folder):
            progress.notice(f"The prepared copy of {card.name} is damaged, and is built again.")
            return None
        metadata = json.loads((folder / "graph.json").read_text())
        stored = {
            name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
            for name in metadata["arrays"]
        }
    except (OSError, ValueError, EOFError):
        return None
    masks = {part: stored[part] for part in ("train", "validation", "test") if part in stored}
    classes, counts = tuple(metadata["classes"]), RowCounts(**metadata["counts"])
    target = (
        Regression(stored["values"])
        if "values" in stored and not classes
        else Classification(stored["labels"], classes, values=stored.get("values"))
    )
    graph = Graph(
        origin=msgspec.convert(metadata["origin"], Origin),
        ids=stored["ids"],
        links=Edges(
            keys=stored["keys"], loops=stored["loops"], counts=counts, repeated=stored["repeated"]
        ),
        task=Task(target=target, splits=Splits(**masks) if masks else None),
    )
    return graph, metadata["has_features"]
