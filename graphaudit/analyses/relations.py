"""`relations`."""

from dataclasses import replace
from typing import Unpack

from graphaudit.analyses.request import Request, public
from graphaudit.analyses.stats import NEEDS as STATS_NEEDS
from graphaudit.analyses.stats import by_published_pairs, compute_stats
from graphaudit.analyses.types import LabelsLike, SourceLike
from graphaudit.budget import OverLimit
from graphaudit.engines.base import CannotServe, Engine
from graphaudit.engines.building import projected
from graphaudit.engines.choice import engine_for
from graphaudit.errors import UsageError
from graphaudit.measures import ranking
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.measures.formulas import Undefined
from graphaudit.model.graph import Graph
from graphaudit.model.tables import EDGES
from graphaudit.options import Options
from graphaudit.reports.relations import RelationRow, Relations
from graphaudit.reports.stats import Stats
from graphaudit.sources.source import Source

NEEDS = replace(STATS_NEEDS, reach="chains", one_label_for="relations")


@public
def relations(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    as_published: bool = False,
    **options: Unpack[Options],
) -> Relations:
    """Rank the ways in which labelled nodes are linked, by what they tell of the label.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        as_published: Project by pairs and keep self-pairs, and give the H2GB index.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> owners = [("ann", "phone"), ("bob", "phone"), ("cy", "pad"), ("di", "pad")]
    >>> teams = {"ann": "x", "bob": "x", "cy": "y", "di": "y"}
    >>> found = graphaudit.relations(owners, teams, via="device")
    >>> [(row.path, row.measures["h_adj"]) for row in found]
    [('node-device-node', 1.0)]
    """
    request = Request(labels, options)
    found = request.source(source)
    if not as_published:
        return _ranked_source(request, found, as_published=False)
    try:
        graph = request.graph(_with_memberships(found), replace(NEEDS, graph_for="The H2GB index"))
    except (CannotServe, OverLimit) as error:
        result = _ranked_source(request, by_published_pairs(found), as_published=True)
        return _with_note(result, error.message)
    return _ranked_as_published(graph, by_pairs=found.all_options.projection != "members")


def _ranked_source(request: Request, source: Source, *, as_published: bool) -> Relations:
    with request.open_each(source, NEEDS) as engines:
        return ranked([_measured(engine, as_published) for engine in engines])


def _with_memberships(source: Source) -> Source:
    """A metapath through two relations needs their shared nodes, which pairs no longer have."""
    return replace(source, options=replace(source.options, projection="members"))


def _ranked_as_published(graph: Graph, *, by_pairs: bool) -> Relations:
    from graphaudit.measures.h2_index import h2_index  # it imports SciPy

    each = (projected(graph) if by_pairs else graph).each_relation()
    result = ranked([_measured(engine_for(relation), as_published=True) for relation in each])
    try:
        return replace(result, h2_index=h2_index(graph))
    except Undefined as reason:
        return _with_note(result, f"The H2GB index is undefined: {reason}.")


def _with_note(result: Relations, note: str) -> Relations:
    return replace(result, origin=replace(result.origin, notes=(*result.origin.notes, note)))


def _measured(engine: Engine, as_published: bool) -> Stats:
    if engine.profile.regression:
        raise UsageError(f"{engine.profile.origin.name} has no classes.", NO_CLASSES)
    return compute_stats(engine, self_pairs=as_published)


def ranked(each: list[Stats]) -> Relations:
    rows = sorted(
        (_row(stats, len(each)) for stats in each),
        key=lambda row: (not row.beyond_chance, -row.worth),
    )
    origin = each[0].origin.with_rows_of(stats.origin for stats in each)
    return Relations(
        name=origin.name,
        rows=rows,
        h2_index=None,
        origin=origin,
        engine=each[0].engine,
    )


def _row(stats: Stats, rivals: int) -> RelationRow:
    found, origin = stats.against_chance, stats.origin
    summary = found.mixing.summary
    coverage = float(summary.connected.sum() / max(summary.sizes.sum(), 1))
    return RelationRow(
        name=origin.relation or EDGES,
        path=origin.route or "node-node",
        coverage=coverage,
        worth=ranking.worth(found, coverage),
        beyond_chance=ranking.is_beyond_chance(found, rivals),
        hubs=summary.wiring.hubs,
        stats=stats,
    )
