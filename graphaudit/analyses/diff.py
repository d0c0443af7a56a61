"""`diff`."""

from dataclasses import replace
from typing import Unpack

from graphaudit.analyses import costs
from graphaudit.analyses.request import Request, public
from graphaudit.analyses.stats import stats_of_graph
from graphaudit.analyses.types import LabelsLike, SourceLike
from graphaudit.changes.edges import date_changes, edge_changes
from graphaudit.changes.matching import Matched
from graphaudit.changes.nodes import (
    feature_changes,
    label_changes,
    node_date_changes,
    split_changes,
)
from graphaudit.engines.base import Needs
from graphaudit.errors import DownloadError
from graphaudit.measures.catalogue import MEASURES, SETS, TARGET
from graphaudit.model.graph import Graph
from graphaudit.model.tables import EDGES
from graphaudit.options import Options
from graphaudit.reports.diff import Diff, RelationDiff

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
    before, after = (
        r.graph(r.source(one), NEEDS) for r, one in zip(requests, (old, new), strict=True)
    )
    matched, notes = Matched(before, after), []
    try:
        features = feature_changes(matched)
    except DownloadError as error:
        features = {}
        notes.append(f"The features could not be fetched, and are not compared. {error.message}")
    if before.features is after.features is None and not before.origin.benchmark:
        notes.append("No features were compared; give --feature-cols rest if there are any.")
    if (
        len({any(r.edges.weights is not None for r in g.each_relation()) for g in (before, after)})
        > 1
    ):
        notes.append("Only one was read with weights, so they are not compared; give --weight-col.")
    relabelled, renamed = label_changes(matched)
    return Diff(
        names=_names(before, after),
        nodes=matched.nodes() | node_date_changes(matched),
        relations=_relations(matched),
        relabelled=relabelled,
        renamed=renamed,
        splits=split_changes(matched),
        features=features,
        notes=tuple(notes),
    )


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
            | date_changes(old.get(name), new.get(name)),
            measures={key: pair for key, pair in pairs.items() if pair != (None, None)},
        )
    return found


def _figures(graph: Graph | None) -> dict[str, float | None]:
    if graph is None:
        return {}
    figures = stats_of_graph(replace(graph, features=None), full=False).figures
    keys = ("duplicate_rows", *MEASURES, *TARGET, *SETS)
    return {key: figures[key] for key in keys if key in figures}
