"""`relations`."""

from dataclasses import replace
from statistics import fmean
from typing import Unpack

from graphaudit.analyses.request import Request, public
from graphaudit.analyses.stats import NEEDS as STATS_NEEDS
from graphaudit.analyses.stats import by_published_pairs, compute_stats
from graphaudit.analyses.types import LabelsLike, SourceLike
from graphaudit.engines.base import Engine
from graphaudit.errors import UsageError
from graphaudit.measures import ranking
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.model.tables import EDGES
from graphaudit.options import Options
from graphaudit.reports.relations import RelationRow, Relations
from graphaudit.reports.stats import Stats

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
    with request.open_each(by_published_pairs(found) if as_published else found, NEEDS) as engines:
        return ranked([_measured(engine, as_published) for engine in engines])


def _measured(engine: Engine, as_published: bool) -> Stats:
    if engine.profile.regression:
        raise UsageError(f"{engine.profile.origin.name} has no classes.", NO_CLASSES)
    return compute_stats(engine, self_pairs=as_published)


def ranked(each: list[Stats]) -> Relations:
    rows = sorted(
        (_row(stats, len(each)) for stats in each),
        key=lambda row: (not row.beyond_chance, -row.worth),
    )
    two_steps = [
        value
        for stats in each
        if stats.has_self_pairs and (stats.origin.route or "").count("-") == 2
        if (value := stats["h_adj"]) is not None
    ]
    origin = each[0].origin.with_rows_of(stats.origin for stats in each)
    return Relations(
        name=origin.name,
        rows=rows,
        h2_index=1 - fmean(two_steps) if two_steps else None,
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
