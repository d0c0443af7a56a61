"""The steps from a source to a graph or an engine."""

from dataclasses import replace

from graphaudit.errors import DownloadError
from graphaudit.infer import datasets, other_tasks
from graphaudit.infer.relations import Relations, Stated
from graphaudit.model.dataset import Dataset
from graphaudit.privacy import with_cause
from graphaudit.readers.files import Folder
from graphaudit.sources import cache
from graphaudit.sources.applicability import checked_options
from graphaudit.sources.cards import RELATION
from graphaudit.sources.placing import (
    card_origin,
    graphland_options,
    is_as_named,
    place_file,
    place_listed_splits,
    protected,
)
from graphaudit.sources.source import Source


def read_dataset(source: Source) -> Dataset:
    """Download what the source lacks, and open its tables."""
    card, inputs = source.card, dict(source.inputs)
    reader = card.reader if card else "auto"
    if card:
        size = cache.size_of(cache.lacking(card))
        if size > cache.UNASKED_BYTES and not source.any_size:
            raise cache.too_large(card, size)
        single = {role: spec for role, spec in card.files.items() if role not in card.listed_splits}
        inputs = {
            role: place_file(source, card, role, spec) for role, spec in single.items()
        } | inputs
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
        options = options.over(graphland_options(folder))
        layout = find_layout(folder, given, options, every=every)
        reader, inputs, passed_over = layout.reader, layout.inputs, layout.passed_over
    if isinstance(splits := inputs.get("splits"), Folder):
        from graphaudit.infer.folders import split_files

        inputs["splits"] = replace(splits, files=split_files(splits) or splits.files)
    notes: tuple[str, ...] = ()
    if card and card.listed_splits and source.wants_splits and "splits" not in inputs:
        try:
            inputs["splits"] = place_listed_splits(source, card)
        except DownloadError as error:
            notes = (with_cause("The splits could not be fetched.", error),)
    inputs = {role: protected(place) for role, place in inputs.items()}
    dataset = datasets.read(
        reader, inputs, options, carded=card is not None, checked=checked_options(source)
    )
    caveats += other_tasks.of_passed_over(passed_over)
    if card and card.first_test_step:
        from graphaudit.sources.time_steps import with_time_steps

        steps = place_file(source, card, "features", card.files["features"])
        dataset = with_time_steps(dataset, source, steps, card.first_test_step)
    origin = card_origin(source, dataset.origin)
    origin = replace(origin, passed_over=passed_over, notes=caveats + origin.notes + notes)
    may_be_made_up = passed_over or ".zip" in (source.path or "")
    if may_be_made_up and not all(is_as_named(inputs.get(role)) for role in ("edges", "labels")):
        origin = replace(origin, no_card="no glob names just the parts of its tables")
    if not (card or source.wants_splits) and "splits" in inputs.keys() - source.inputs.keys():
        nodes = {kind: replace(table, splits=None) for kind, table in dataset.nodes.items()}
        dataset = replace(dataset, nodes=nodes)
    return replace(dataset, origin=origin)
