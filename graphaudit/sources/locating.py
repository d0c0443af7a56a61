"""Finding a source's files on this machine. This is the only step that downloads."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from msgspec import Struct

from graphaudit.errors import DownloadError, InputError, UsageError, attributed_to, listed, quoted
from graphaudit.options.declared import DECLARED_KINDS
from graphaudit.readers import locating
from graphaudit.readers.files import URI, File, Folder, local_file, zip_members
from graphaudit.sources import cache
from graphaudit.sources.cards import FEATURE_ROLES, CardFile, FileSpec
from graphaudit.sources.source import Source


class Files(Struct, frozen=True, eq=False):
    """A source's inputs, ready to be opened."""

    source: Source
    # Files, folders and objects, by the roles that the user or a YAML card gave them. The "edges"
    # may be a folder that holds the whole dataset.
    by_role: Mapping[str, Any]
    listed_splits: Folder | None = None  # the split files that a card lists one by one
    time_steps: File | Folder | None = None  # the feature file whose time steps give the split
    splits_error: DownloadError | None = None  # why one of those two could not be downloaded


def locate(source: Source) -> Files:
    """Return the source's inputs, after downloading those that are needed and not cached."""
    if (card := source.card) is None:
        return Files(source, source.inputs)
    size = cache.total_size(cache.missing_files(card))
    if size > cache.MAX_AUTOMATIC_DOWNLOAD_BYTES and not source.any_size:
        raise cache.too_large_error(card, size)
    card_files = {
        role: _locate_file(source, card, role, spec)
        for role, spec in card.files.items()
        if role not in card.listed_splits
    }
    by_role = {**card_files, **source.inputs}
    if source.wants_time_split:
        if isinstance(features := card_files["features"], UnfetchedFile):
            return Files(source, by_role, splits_error=features.error)
        return Files(source, by_role, time_steps=features)
    if card.listed_splits and source.wants_splits and "splits" not in by_role:
        try:
            return Files(source, by_role, listed_splits=_locate_listed_splits(source, card))
        except DownloadError as error:
            return Files(source, by_role, splits_error=error)
    return Files(source, by_role)


def _locate_listed_splits(source: Source, card: CardFile) -> Folder:
    """Return the split files that a card lists, gathered in one virtual folder."""
    files: dict[str, File] = {}
    for role, spec in card.listed_splits.items():
        file_or_folder = _locate_file(source, card, role, spec)
        if isinstance(file_or_folder, Folder):
            files |= {f"{role}/{path}": file for path, file in file_or_folder.files.items()}
        else:
            files[role.replace("/", "-")] = file_or_folder
    return Folder("splits", files)


def _locate_file(source: Source, card: CardFile, role: str, spec: FileSpec) -> File | Folder:
    """Return one of a card's files, from its path or from the cache, with its hash checked."""
    if spec.path:
        is_checked = spec.hashed or spec.size is not None
        if is_checked and Path(spec.path).is_file():
            cache.verify(Path(spec.path), spec, spec.path)
        with attributed_to(spec.path):
            file_or_folder = locate_path(spec.path, source.offline)
        if spec.hashed and not Path(spec.path).is_file():
            raise UsageError(
                f"{spec.path} is not one local file, so its hash cannot be checked.",
                "name one file, or take the hash out of the card",
            )
    elif role in FEATURE_ROLES and not spec.member:
        return _feature_file(source, card, spec)
    else:
        file_or_folder = locating.open_container(local_file(_obtain(source, card, spec)))
    if spec.member is None or isinstance(file_or_folder, File):
        return file_or_folder
    return _member(file_or_folder, spec.member)


def _member(archive: Folder, path: str) -> File | Folder:
    """Return the file or folder at `path` inside an archive, or raise if there is none."""
    if isinstance(inside := archive.child(path), Folder) and not inside.files:
        raise InputError(
            f"{archive.name} has no {quoted(path)}; it has {listed(archive.files)}.",
            "check that it is the archive that the card describes",
        ).about(archive.name)
    return inside


def _obtain(source: Source, card: CardFile, spec: FileSpec) -> Path:
    return cache.obtain(card, spec, offline=source.offline, any_size=source.any_size)


@dataclass(frozen=True)
class UnfetchedFile(File):
    """Takes the place of a feature file that was not downloaded. Opening it is an error."""

    error: DownloadError | None = None  # None if no download was tried


def _feature_file(source: Source, card: CardFile, spec: FileSpec) -> File | Folder:
    """Return a file that holds only features, downloading it if the job needs it.

    If it is not needed or the download fails, return an `UnfetchedFile`, so that the job can go on.
    """
    name, error = spec.filename.removesuffix(".zip"), None
    # Columns with a declared kind are checked against the file's header, whatever the job.
    reads_features = source.wants_features or not DECLARED_KINDS.isdisjoint(source.typed)
    if (reads_features and source.has_card_features) or source.wants_time_split:
        try:
            file = local_file(_obtain(source, card, spec))
        except DownloadError as failure:
            error = failure
        else:
            if name == spec.filename:
                return replace(file, name=name)
            return replace(_member(zip_members(file), name), name=name)
    reason = error or DownloadError(f"{name} was not fetched.", "run graphaudit fetch --features")
    size = spec.size or cache.MAX_AUTOMATIC_DOWNLOAD_BYTES
    return UnfetchedFile(name, size, partial(_raise, reason), error=error)


def _raise(error: DownloadError) -> NoReturn:
    raise error


def locate_path(path: str | os.PathLike[str], offline: bool) -> File | Folder:
    """Return the file or folder for a path, a glob or a URI. Refuse a remote one if `offline`."""
    if offline and URI.match(text := os.fspath(path)) and not text.startswith("file:"):
        raise UsageError(f"{text} is remote.", "leave out --offline")
    return locating.locate(path)
