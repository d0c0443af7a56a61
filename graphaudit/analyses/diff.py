"""`diff`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Unpack

from graphaudit.analyses import costs
from graphaudit.analyses.request import Request, public
from graphaudit.analyses.stats import stats_of_graph
from graphaudit.analyses.types import LabelsLike, SourceLike
from graphaudit.changes.edges import date_changes, edge_changes, repeat_changes
from graphaudit.changes.matching import Matched
from graphaudit.changes.nodes import (
    label_changes,
    node_date_changes,
    split_changes,
)
from graphaudit.changes.versions import StoredChanges, Version
from graphaudit.engines.base import Needs
from graphaudit.errors import listed
from graphaudit.measures.catalogue import MEASURES, SETS, TARGET
from graphaudit.model.graph import Graph
from graphaudit.model.tables import EDGES
from graphaudit.options import Options
from graphaudit.readers import databases
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import objects
from graphaudit.readers.layouts import ogb
from graphaudit.reports.diff import Diff, RelationDiff
from graphaudit.schema.folders import passed_over_data
from graphaudit.schema.inputs import suffix_of
from graphaudit.sources.applicability import for_each
from graphaudit.sources.placing import protected
from graphaudit.sources.source import Source

NEEDS = Needs(
    cost=costs.diff,
    features=True,
    graph_for="diff",
    splits=True,
    reach="relations",
)


@public
def diff(
    old: SourceLike,
    new: SourceLike,
    labels: LabelsLike | None = None,
    *,
    new_labels: LabelsLike | None = None,
    **options: Unpack[Options],
) -> Diff:
    """Say what changed between two versions of a dataset, matching nodes by id.

    Besides the graph, it compares the stored cells of every column of every table.

    Args:
        old: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        new: Another.
        labels: A path or an object, where the sources have no labels.
        new_labels: Those of `new`, if they are others.
        **options: How to read both; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.diff("cora", "cora").changed
    False
    """
    requests = (
        Request(labels, options),
        Request(labels if new_labels is None else new_labels, options),
    )
    sources = [request.source(given) for request, given in zip(requests, (old, new), strict=True)]
    before, after = for_each(partial(_version, requests[0]), sources)
    matched = Matched(before.graph, after.graph)
    stored = StoredChanges(before, after, matched)
    unread = [*_unread_parts(sources[0], before), *_unread_parts(sources[1], after)]
    caveats = (*before.graph.origin.caveats, *after.graph.origin.caveats)
    notes: list[str] = list(dict.fromkeys(caveats))
    if _is_weighted(before.graph) != _is_weighted(after.graph):
        notes.append("Only one was read with weights; give --weight-col to count reweighted edges.")
    relabelled, renamed = label_changes(matched)
    return Diff(
        names=_names(before.graph, after.graph),
        nodes=matched.nodes() | node_date_changes(matched),
        relations=_relations(matched),
        relabelled=relabelled,
        renamed=renamed,
        splits=split_changes(matched),
        features=stored.features,
        tables=stored.tables,
        compared=("nodes", "edges", "labels", "splits", *stored.compared),
        skipped=tuple(dict.fromkeys([*stored.skipped, *unread])),
        notes=tuple(notes),
    )


def _version(request: Request, source: Source) -> Version:
    graph, dataset = request.tables(source, NEEDS)
    other_files = {}
    if isinstance(folder := source.inputs.get("edges"), Folder):
        for path, place in passed_over_data(folder, graph.origin.passed_over).items():
            name = _table_name(path, place)
            other_files[path if name in other_files else name] = protected(place)
    return Version(graph, dataset, source.all_options, other_files)


def _table_name(path: str, place: File | Folder) -> str:
    """A name without the format, so that devices.csv matches a database's table `devices`."""
    if isinstance(place, Folder) or place.table is not None:
        return path
    return path.removesuffix(place.compression or "").removesuffix(place.suffix)


def _unread_parts(source: Source, version: Version) -> Iterator[str]:
    """Say what a source may store that no reader gives as a table or as features."""
    place = source.inputs.get("edges")
    is_ogb = (source.card and source.card.reader == "ogb") or (
        isinstance(place, Folder) and ogb.is_ogb(place)
    )
    if is_ogb:
        yield "OGB's edge features, and the features of unlabelled node types, were not compared."
    origin = version.graph.origin
    if "features" in origin.files and version.nodes and version.nodes.feature_columns:
        yield f"Under --feature-cols, {origin.files['features']} was not compared."
    read_whole = {PurePath(other.name).name for other in version.other_files.values()}
    for path in origin.passed_over:
        if path.endswith((".db", *databases.SUFFIXES)) and path not in read_whole:
            yield f"The database {path} has the same tables as its folder, and was not compared."
    is_pyg = objects.is_from(place, "torch_geometric") or suffix_of(place) == ".pt"
    if is_pyg and (dataset := version.dataset):
        ends = [(edges.source_type, edges.target_type) for edges in dataset.edges.values()]
        if others := sorted({kind for pair in ends for kind in pair} - set(dataset.nodes)):
            yield f"The attributes of the node types {listed(others)} were not compared."


def _is_weighted(graph: Graph) -> bool:
    return any(relation.edges.weights is not None for relation in graph.each_relation())


def _names(old: Graph, new: Graph) -> tuple[str, str]:
    if old.name != new.name:
        return old.name, new.name
    return old.origin.path or old.name, new.origin.path or new.name


def _relations(matched: Matched) -> dict[str, RelationDiff]:
    """Two graphs of one relation each are compared whatever it is called."""
    old, new = (
        {one.origin.relation or EDGES: one for one in graph.each_relation(chains=False)}
        for graph in (matched.old, matched.new)
    )
    if len(old) == len(new) == 1:
        old = dict(zip(new, old.values(), strict=True))
    found = {}
    for name in old | new:
        before, after = _figures(old.get(name)), _figures(new.get(name))
        pairs = {key: (before.get(key), after.get(key)) for key in before | after}
        found[name] = RelationDiff(
            edges=edge_changes(matched, old.get(name), new.get(name))
            | date_changes(old.get(name), new.get(name))
            | repeat_changes(old.get(name), new.get(name)),
            measures={key: pair for key, pair in pairs.items() if pair != (None, None)},
        )
    return found


def _figures(graph: Graph | None) -> dict[str, float | None]:
    if graph is None:
        return {}
    figures = stats_of_graph(replace(graph, features=None), full=False).figures
    keys = ("duplicate_rows", *MEASURES, *TARGET, *SETS)
    return {key: figures[key] for key in keys if key in figures}
