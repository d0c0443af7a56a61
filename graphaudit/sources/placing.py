"""Putting a source's files in place."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NoReturn, TypeVar

from graphaudit import storage
from graphaudit.errors import DownloadError, InputError, UsageError, listed, quoted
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
        return _feature_file(source, card, spec)
    else:
        place = unzipped(local(_obtain(source, card, spec)))
    if spec.member is None or isinstance(place, File):
        return place
    return _member(place, spec.member)


def _member(archive: Folder, path: str) -> File | Folder:
    if isinstance(inside := archive.child(path), Folder) and not inside.files:
        raise InputError(
            f"{archive.name} has no {quoted(path)}; it has {listed(archive.files)}.",
            "check that it is the archive that the card describes",
        )
    return inside


def _obtain(source: Source, card: Card, spec: FileSpec) -> Path:
    return cache.obtain(card, spec, offline=source.offline, any_size=source.any_size)


@dataclass(frozen=True)
class UnfetchedFile(File):
    """Takes the place of a feature file that was not downloaded. Opening it is an error."""

    error: DownloadError | None = None  # None if no download was tried


def _feature_file(source: Source, card: Card, spec: FileSpec) -> File | Folder:
    """Download a file that holds only features, if the job needs it, and record a failure."""
    name, error = spec.filename.removesuffix(".zip"), None
    # Names in --category-cols are checked against the file's header, whatever the job.
    reads_features = source.wants_features or "category_cols" in source.typed
    if (reads_features and source.has_card_features) or source.wants_time_split:
        try:
            file = local(_obtain(source, card, spec))
        except DownloadError as failure:
            error = failure
        else:
            if name == spec.filename:
                return replace(file, name=name)
            return replace(_member(members(file), name), name=name)
    reason = error or DownloadError(f"{name} was not fetched.", "run graphaudit fetch --features")
    size = spec.size or cache.UNASKED_BYTES
    return UnfetchedFile(name, size, partial(_raise, reason), error=error)


def _raise(error: DownloadError) -> NoReturn:
    raise error


def place_of(path: str | os.PathLike[str], offline: bool) -> File | Folder:
    if offline and URI.match(text := os.fspath(path)) and not text.startswith("file:"):
        raise UsageError(f"{text} is remote.", "leave out --offline")
    return locate(path)
