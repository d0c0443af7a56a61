"""Putting a source's files in place."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from graphaudit import storage
from graphaudit.errors import InputError, UsageError, listed, quoted
from graphaudit.infer.relations import files_of
from graphaudit.model.graph import Origin
from graphaudit.options import ReadOptions
from graphaudit.readers.files import URI, File, Folder, local, members
from graphaudit.readers.locating import locate, unzipped
from graphaudit.sources import cache, registry
from graphaudit.sources.cards import FEATURE_ROLES, Card, FileSpec
from graphaudit.sources.source import Source

Input = TypeVar("Input")


def graphland_options(folder: Folder) -> ReadOptions:
    """Its info.yaml names the target, and the categories that are written as numbers."""
    if not {"info.yaml", "edgelist.csv", "targets.csv"} <= set(folder.files):
        return ReadOptions()
    from graphaudit.sources.cards import load_yaml

    info = load_yaml(folder.files["info.yaml"])
    if not isinstance(info, dict):
        return ReadOptions()
    keys = {"label_col": "target_name", "category_cols": "categorical_features_names"}
    return ReadOptions.parse({option: info.get(key) or None for option, key in keys.items()})


def protected(place: Input) -> Input:
    """An input, whose files no output may replace from now on."""
    for file in files_of(place):
        if file.path:
            storage.protect(file.path)
    return place


def place_listed_splits(source: Source, card: Card) -> Folder:
    files: dict[str, File] = {}
    for role, spec in card.listed_splits.items():
        place = place_file(source, card, role, spec)
        if isinstance(place, Folder):
            files |= {f"{role}/{path}": file for path, file in place.files.items()}
        else:
            files[role.replace("/", "-")] = place
    return Folder("splits", files)


def is_as_named(place: object) -> bool:
    """Whether a glob that was made up for some parts finds those and no others."""
    if not isinstance(place, Folder) or "*" not in place.name:
        return True
    try:
        found = locate(place.name)
    except InputError:
        return False
    return isinstance(found, Folder) and len(found.files) == len(place.files)


def card_origin(source: Source, read: Origin) -> Origin:
    """What the files say of themselves, and what the card adds."""
    card, origin = source.card, replace(read, name=source.name, path=source.path)
    if (directed := source.all_options.directed) is not None:
        origin = replace(origin, directed=directed)
    from_files = len(read.files) + (1 if read.relations else 0)
    if card:
        origin = replace(
            origin,
            benchmark=card.benchmark,
            has_user_inputs=bool(source.inputs),
            no_card="it has one",
            description=card.description,
            licence="" if card.licence in ("unknown", "not stated") else card.licence,
            citation=card.citation,
            cite=registry.cited(card),
        )
    elif from_files < len(source.inputs) or "stdin" in read.files.values():
        origin = replace(origin, no_card="it does not come from files alone")
    if card and source.is_as_carded:
        origin = replace(origin, published=card.published, published_fill=card.published_fill)
    return origin


def place_file(source: Source, card: Card, role: str, spec: FileSpec) -> File | Folder:
    def obtained() -> Path:
        return cache.obtain(card, spec, offline=source.offline, any_size=source.any_size)

    if spec.path:
        is_checked = spec.hashed or spec.size is not None
        if is_checked and Path(spec.path).is_file():
            cache.verify(Path(spec.path), spec, spec.path)
        place = place_of(spec.path, source.offline)
        if spec.hashed and not Path(spec.path).is_file():
            raise UsageError(
                f"{spec.path} is not one local file, so its hash cannot be checked.",
                "name one file, or take the hash out of the card",
            )
    elif role in FEATURE_ROLES and not spec.member:
        if spec.filename.endswith(".zip"):
            inner = spec.filename.removesuffix(".zip")
            return File(
                inner, cache.UNASKED_BYTES, lambda: members(local(obtained())).files[inner].opener()
            )
        return File(spec.filename, spec.size or cache.UNASKED_BYTES, lambda: obtained().open("rb"))
    else:
        place = unzipped(local(obtained()))
    if spec.member is None or isinstance(place, File):
        return place
    if isinstance(inside := place.child(spec.member), Folder) and not inside.files:
        raise InputError(
            f"{place.name} has no {quoted(spec.member)}; it has {listed(place.files)}.",
            "check that it is the archive that the card describes",
        )
    return inside


def place_of(path: str | os.PathLike[str], offline: bool) -> File | Folder:
    if offline and URI.match(text := os.fspath(path)) and not text.startswith("file:"):
        raise UsageError(f"{text} is remote.", "leave out --offline")
    return locate(path)
