"""Turning what the user gave as SOURCE into a `Source`."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from graphaudit import database_urls
from graphaudit.errors import UsageError, quoted
from graphaudit.model.graph import Graph
from graphaudit.options import ReadOptions
from graphaudit.readers import frames
from graphaudit.readers.files import URI, File, Folder
from graphaudit.readers.formats import objects
from graphaudit.sources import libraries, registry
from graphaudit.sources.cards import CardFile, read_card
from graphaudit.sources.locating import locate_path
from graphaudit.sources.source import BENCHMARK, Source

_GENERIC_NAMES = ("edges", "edge", "edgelist", "out1_graph_edges", "raw", "ind", "")


def resolve(
    source: Any, side_inputs: Mapping[str, Any], options: ReadOptions, *, offline: bool = False
) -> Source:
    """Return the `Source` for a name, a path or an object, with its card if it has one.

    `side_inputs` has the labels, features and splits that were given apart from the source.
    """
    inputs = {role: value for role, value in side_inputs.items() if value is not None}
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
    inputs = {
        role: locate_path(value, offline) if _is_path(value) else value
        for role, value in inputs.items()
    }
    card, path, name = None, None, "graph"
    if not _is_path(source):
        inputs["edges"] = frames.as_folder(source) or source
    elif (text := os.fspath(source)).startswith("pyg:"):
        inputs["edges"], name = libraries.pyg_dataset(text, offline=offline), text
    elif (card := _named_card(source)) is None:
        file_or_folder, path = locate_path(text, offline), text
        if isinstance(file_or_folder, File) and file_or_folder.suffix in (".yaml", ".yml"):
            card = read_card(file_or_folder)
        elif isinstance(file_or_folder, Folder) and (file := file_or_folder.find("card.yaml")):
            card = read_card(file)
        else:
            inputs["edges"], name = file_or_folder, _name_from_path(text)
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


def is_own_data(source: Any) -> bool:
    """Return whether a source is the user's own, and not the name of a published dataset."""
    if isinstance(source, Graph):
        return not source.origin.benchmark
    if not isinstance(source, str):
        return True
    if source.startswith((BENCHMARK, "ogb:", "pyg:")):
        return False
    return not _is_plain_name(source) or os.path.exists(source)  # noqa: PTH110


def _is_plain_name(source: str) -> bool:
    return source.replace("-", "").replace("_", "").isalnum()


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _named_card(source: Any) -> CardFile | None:
    """Return the card of a benchmark or an OGB dataset, or None if `source` is a path."""
    if not isinstance(source, str):
        return None
    if source.startswith("ogb:"):
        return libraries.ogb_card(source)
    if source.startswith(BENCHMARK):
        return registry.card(source.removeprefix(BENCHMARK))
    if not _is_plain_name(source):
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


def _name_from_path(path: str) -> str:
    """Return the last informative part of a path: data/shop/edges/*.csv gives "shop"."""
    if path == "-":
        return "stdin"
    if database_urls.is_postgres_url(path):
        return database_urls.database_name(path) or os.environ.get("PGDATABASE") or "graph"
    if "#" in path and os.path.isfile(database := path.partition("#")[0]):  # noqa: PTH113
        path = database
    absolute = path if URI.match(path) else os.path.abspath(path)  # noqa: PTH100
    parts = PurePosixPath(absolute.replace(os.sep, "/")).parts
    for position, part in enumerate(reversed(parts)):
        if position == 0 and not os.path.isdir(absolute):  # noqa: PTH112
            part = re.sub(r"(\.[a-zA-Z]\w*)?(\.(gz|bz2|xz|zst|zip))?$", "", part, count=1)
        if part.casefold() not in _GENERIC_NAMES and not set(part) & set("*?"):
            return part
    return "graph"
