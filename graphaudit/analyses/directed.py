"""`directed`."""

from dataclasses import replace
from typing import Unpack

from graphaudit.analyses import costs
from graphaudit.analyses.request import Request, public
from graphaudit.analyses.types import LabelsLike, SourceLike, Sources
from graphaudit.engines.base import Engine, Needs
from graphaudit.errors import UsageError
from graphaudit.measures import direction
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.measures.direction import MOST_HOPS
from graphaudit.measures.matrices import row_shares
from graphaudit.options import Options
from graphaudit.reports.directed import Directed, DirectedTable
from graphaudit.sources.source import Source

NEEDS = Needs(cost=costs.directed, edges_for="directed", one_label_for="directed")
NEEDS_LONG_WALKS = replace(NEEDS, cost=costs.long_walks, graph_for="--hops above 2")


@public
def directed(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    hops: int = 2,
    **options: Unpack[Options],
) -> Directed:
    """Effective homophily: whether edge direction carries label information.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        hops: The length of the longest walks, from 1 to 4.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.directed("cora").verdict.gain
    False
    """
    request = Request(labels, options)
    return directed_of_source(request, request.source(source), hops)


@public
def directed_table(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    hops: int = 2,
    **options: Unpack[Options],
) -> DirectedTable:
    """`directed` for many graphs, as the table of Rossi's talk.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        hops: The length of the longest walks, from 1 to 4.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> [row.verdict.word for row in graphaudit.directed_table(["cora"])]
    ['no gain']
    """
    request = Request(labels, options)
    _check_request("", None, hops)
    rows, failures = request.each(
        sources, suite, lambda one: directed_of_source(request, one, hops)
    )
    return DirectedTable(rows=rows, failures=failures)


def directed_of_source(request: Request, source: Source, hops: int) -> Directed:
    is_directed = source.card.directed if source.card else None
    _check_request(source.name, is_directed, hops)  # before any download
    with request.open(source, NEEDS_LONG_WALKS if hops > 2 else NEEDS) as engine:
        return compute_directed(engine, hops)


def _check_request(name: str, directed: bool | None, hops: int) -> None:
    if not 1 <= hops <= MOST_HOPS:
        raise UsageError(f"--hops cannot be {hops}.", f"give a number from 1 to {MOST_HOPS}")
    if directed is False:
        raise UsageError(
            f"{name} does not record the direction of its edges.",
            "use stats for it; graphaudit fetch shows which benchmarks are directed",
        )


def compute_directed(engine: Engine, hops: int) -> Directed:
    profile = engine.profile
    _check_request(profile.origin.name, profile.origin.directed, hops)
    if profile.regression:
        raise UsageError(f"{profile.origin.name} has no classes.", NO_CLASSES)
    walks, reciprocal = engine.walks(hops), profile.counts.reciprocal_pairs
    notes = []
    if profile.origin.directed is None:
        notes.append("This assumes that each row's direction, from source to target, is real.")
    if profile.edges and reciprocal == profile.edges:
        notes.append("Every edge is listed both ways, so the rows carry no direction.")
    elif profile.edges and walks.one_way and not profile.origin.directed:
        notes.append(
            "The edges run from the smaller id to the larger, or back, so the directed scores may "
            "only show how the nodes are numbered."
        )
    if hops > 2:
        notes.append(
            "The strict reading and the verdict stop at two hops: longer walks cannot have their "
            "returns removed in linear time. Chance levels beyond two hops are estimates."
        )
    arcs = walks.arcs
    return Directed(
        name=profile.origin.name,
        nodes=profile.nodes,
        arcs=profile.edges + reciprocal,
        hops=hops,
        published=direction.score_operators(walks.published, profile.sizes),
        strict=direction.score_operators(walks.strict, profile.sizes),
        verdict=direction.judge(
            walks, profile.sizes, engine.concentration, is_real=bool(profile.origin.directed)
        ),
        reciprocity=2 * reciprocal / (profile.edges + reciprocal) if profile.edges else None,
        classes=profile.classes,
        compatibility={"A": row_shares(arcs), "At": row_shares(None if arcs is None else arcs.T)},
        notes=tuple(notes),
        origin=profile.origin,
    )
