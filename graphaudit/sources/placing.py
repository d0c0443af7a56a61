"""Putting a source's files in place, and opening them as a Dataset."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from graphaudit import storage
from graphaudit.errors import DownloadError, InputError, UsageError, listed, quoted
from graphaudit.infer import datasets, other_tasks
from graphaudit.infer.relations import Relations, Stated, files_of
from graphaudit.model.dataset import Dataset
from graphaudit.model.graph import Origin
from graphaudit.options import ReadOptions
from graphaudit.privacy import with_cause
from graphaudit.readers.files import URI, File, Folder, local, members
from graphaudit.readers.locating import locate, unzipped
from graphaudit.sources import cache, registry
from graphaudit.sources.applicability import checked_options
from graphaudit.sources.cards import FEATURE_ROLES, RELATION, Card, FileSpec
from graphaudit.sources.source import Source

Input = TypeVar("Input")


def read_dataset(source: Source) -> Dataset:
    """Download what the source lacks, and open its tables."""
    card, inputs = source.card, dict(source.inputs)
    reader = card.reader if card else "auto"
    if card:
        size = cache.size_of(cache.lacking(card))
        if size > cache.UNASKED_BYTES and not source.any_size:
            raise cache.too_large(card, size)
        single = {role: spec for role, spec in card.files.items() if role not in card.listed_splits}
        inputs = {role: _place(source, card, role, spec) for role, spec in single.items()} | inputs
    if card and card.relations:
        overruled = "weight_col" in source.typed
        stated = {
            n: Stated(inputs.pop(RELATION + n), keys, is_weight_overruled=overruled)
            for n, keys in card.relations.items()
        }
        inputs["relations"] = Relations(stated)
    passed_over: tuple[str, ...] = ()
    options = source.all_options
    caveats = other_tasks.of_files(
        inputs.get("edges"), inputs.get("labels"), carded=card is not None
    )
    if reader == "auto" and isinstance(folder := inputs.get("edges"), Folder):
        from graphaudit.infer.folders import find_layout

        given = {role: place for role, place in inputs.items() if role != "edges"}
        every = source.reach != "one" or options.relation is not None
        options = options.over(_graphland_options(folder))
        layout = find_layout(folder, given, options, every=every)
        reader, inputs, passed_over = layout.reader, layout.inputs, layout.passed_over
    if isinstance(splits := inputs.get("splits"), Folder):
        from graphaudit.infer.folders import split_files

        inputs["splits"] = replace(splits, files=split_files(splits) or splits.files)
    notes: tuple[str, ...] = ()
    if card and card.listed_splits and source.wants_splits and "splits" not in inputs:
        try:
            inputs["splits"] = _listed_splits(source, card)
        except DownloadError as error:
            notes = (with_cause("The splits could not be fetched.", error),)
    inputs = {role: protected(place) for role, place in inputs.items()}
    dataset = datasets.read(
        reader, inputs, options, carded=card is not None, checked=checked_options(source)
    )
    caveats += other_tasks.of_passed_over(passed_over)
    if card and card.first_test_step:
        from graphaudit.sources.time_steps import with_time_steps

        steps = _place(source, card, "features", card.files["features"])
        dataset = with_time_steps(dataset, source, steps, card.first_test_step)
    origin = _origin(source, dataset.origin)
    origin = replace(origin, passed_over=passed_over, notes=caveats + origin.notes + notes)
    may_be_made_up = passed_over or ".zip" in (source.path or "")
    if may_be_made_up and not all(_is_as_named(inputs.get(role)) for role in ("edges", "labels")):
        origin = replace(origin, no_card="no glob names just the parts of its tables")
    if not (card or source.wants_splits) and "splits" in inputs.keys() - source.inputs.keys():
        nodes = {kind: replace(table, splits=None) for kind, table in dataset.nodes.items()}
        dataset = replace(dataset, nodes=nodes)
    return replace(dataset, origin=origin)


def _graphland_options(folder: Folder) -> ReadOptions:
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


def _listed_splits(source: Source, card: Card) -> Folder:
    files: dict[str, File] = {}
    for role, spec in card.listed_splits.items():
        place = _place(source, card, role, spec)
        if isinstance(place, Folder):
            files |= {f"{role}/{path}": file for path, file in place.files.items()}
        else:
            files[role.replace("/", "-")] = place
    return Folder("splits", files)


def _is_as_named(place: object) -> bool:
    """Whether a glob that was made up for some parts finds those and no others."""
    if not isinstance(place, Folder) or "*" not in place.name:
        return True
    try:
        found = locate(place.name)
    except InputError:
        return False
    return isinstance(found, Folder) and len(found.files) == len(place.files)


def _origin(source: Source, read: Origin) -> Origin:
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


def _place(source: Source, card: Card, role: str, spec: FileSpec) -> File | Folder:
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
