"""From what the user gave as SOURCE to a `Source`."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from graphaudit.errors import UsageError, quoted
from graphaudit.model.graph import Graph
from graphaudit.options import ReadOptions
from graphaudit.readers.files import URI, File, Folder
from graphaudit.readers.formats import objects
from graphaudit.sources import libraries, registry
from graphaudit.sources.cards import CardFile, read_card
from graphaudit.sources.locating import place_of
from graphaudit.sources.source import BENCHMARK, Source

_NAMELESS = ("edges", "edge", "edgelist", "out1_graph_edges", "raw", "ind", "")


def resolve(
    source: Any, others: Mapping[str, Any], options: ReadOptions, *, offline: bool = False
) -> Source:
    """`others` has the labels, features and splits that were given apart from the source."""
    inputs = {role: thing for role, thing in others.items() if thing is not None}
    typed = frozenset(options.given())
    if isinstance(source, Graph):
        if inputs or typed - {"name", "relation", "projection", "split"}:
            raise UsageError("A Graph is already read.", "give labels and options to load()")
        name = options.name or source.name
        graph = replace(source, origin=replace(source.origin, name=name))
        return Source(name=name, options=options, loaded=graph, typed=typed)
    labels = inputs.get("labels")
    if objects.is_network(source) and isinstance(labels, str) and not Path(labels).exists():
        options = replace(options, label_col=inputs.pop("labels"))
    inputs = {role: place_of(it, offline) if _is_path(it) else it for role, it in inputs.items()}
    card, path, name = None, None, "graph"
    if not _is_path(source):
        inputs["edges"] = source
    elif (text := os.fspath(source)).startswith("pyg:"):
        inputs["edges"], name = libraries.pyg_dataset(text, offline=offline), text
    elif (card := _named_card(source)) is None:
        place, path = place_of(text, offline), text
        if isinstance(place, File) and place.suffix in (".yaml", ".yml"):
            card = read_card(place)
        elif isinstance(place, Folder) and (file := place.find("card.yaml")):
            card = read_card(file)
        else:
            inputs["edges"], name = place, _name_of(text)
    name = options.name or (card.name if card else name)
    return Source(
        name=name,
        options=options,
        inputs=inputs,
        card=card,
        path=path,
        offline=offline,
        typed=typed,
    )


def _is_path(thing: Any) -> bool:
    return isinstance(thing, str | os.PathLike)


def _named_card(source: Any) -> CardFile | None:
    if not isinstance(source, str):
        return None
    if source.startswith("ogb:"):
        return libraries.ogb_card(source)
    if source.startswith(BENCHMARK):
        return registry.card(source.removeprefix(BENCHMARK))
    if not source.replace("-", "").replace("_", "").isalnum():
        return None
    card, exists = registry.find(source), os.path.exists(source)  # noqa: PTH110
    if card and exists:
        raise UsageError(
            f"{quoted(source)} is both a benchmark and a file or folder here.",
            f"write ./{source} for yours, or {BENCHMARK}{source} for the benchmark",
        )
    if not card and not exists:
        raise UsageError(
            f"{quoted(source)} is neither a benchmark nor a file.",
            registry.unknown_name_hint(source),
        )
    return card


def _name_of(path: str) -> str:
    """The last part of the path that says something: data/shop/edges/*.csv is "shop"."""
    if path == "-":
        return "stdin"
    if "#" in path and os.path.isfile(database := path.partition("#")[0]):  # noqa: PTH113
        path = database
    whole = path if URI.match(path) else os.path.abspath(path)  # noqa: PTH100
    parts = PurePosixPath(whole.replace(os.sep, "/")).parts
    for position, part in enumerate(reversed(parts)):
        if position == 0 and not os.path.isdir(whole):  # noqa: PTH112
            part = re.sub(r"(\.[a-zA-Z]\w*)?(\.(gz|bz2|xz|zst|zip))?$", "", part, count=1)
        if part.casefold() not in _NAMELESS and not set(part) & set("*?"):
            return part
    return "graph"
