"""`--verify`: computed figures beside published ones."""

from collections.abc import Mapping
from typing import Unpack

from graphaudit.analyses.directed import directed_of_source
from graphaudit.analyses.request import Request, at_hand, public
from graphaudit.analyses.stats import NEEDS, NEEDS_FILL, compute_stats, stats_of_graph
from graphaudit.analyses.types import LabelsLike, Sources
from graphaudit.measures.catalogue import SIZES
from graphaudit.options import Options
from graphaudit.reports.base import Failures
from graphaudit.reports.stats import Stats
from graphaudit.reports.verification import Comparison, PrintedTable, Verification
from graphaudit.sources import registry
from graphaudit.sources.source import Source


@public
def verify(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    **options: Unpack[Options],
) -> Verification:
    """Recompute published statistics, each under its own paper's conventions.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.verify("cora").passed
    True
    """
    request = Request(labels, options)
    papers = {key: paper for key, paper in registry.papers().items() if not paper.directed}

    def by_paper(source: Source) -> dict[str, Stats]:
        """The statistics for each paper that has printed some."""
        zero = {key: paper.isolated_score_zero for key, paper in papers.items()}
        if source.published_fill is not None:
            graph = request.graph(source, NEEDS_FILL)
            keys = [key for key in graph.origin.published if key in papers]
            return {k: stats_of_graph(graph, isolated_score_zero=zero[k], fill=True) for k in keys}
        with request.open(source, NEEDS) as engine:
            keys = [key for key in engine.profile.origin.published if key in papers]
            return {k: compute_stats(engine, isolated_score_zero=zero[k]) for k in keys}

    def cells(source: Source) -> tuple[str, list[Comparison]]:
        found = []
        for key, result in by_paper(source).items():
            found += _compare(source.name, key, result.figures, result.origin.published[key])
        return source.name, found

    if sources is None and suite is None:
        sources = at_hand(
            name for name in registry.names() if papers.keys() & registry.card(name).published
        )
    return _verification(*request.each(sources, suite, cells))


@public
def verify_directed(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    **options: Unpack[Options],
) -> Verification:
    """Recompute the scores of Rossi's talk.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.verify_directed("cora").unpublished
    ('cora',)
    """
    request = Request(labels, options)
    papers = [key for key, paper in registry.papers().items() if paper.directed]

    def cells(source: Source) -> tuple[str, list[Comparison]]:
        result = directed_of_source(request, source, 2)
        scores, found = result.published, []
        figures = {
            **scores.operators,
            "h_eff_undirected": scores.h_eff_undirected,
            "h_eff_directed": scores.h_eff_directed,
        }
        for key in papers:
            found += _compare(source.name, key, figures, result.origin.published.get(key, {}))
        return source.name, found

    if sources is None and suite is None:
        sources = at_hand(registry.suite("directed"))
    return _verification(*request.each(sources, suite, cells))


def _compare(
    name: str, paper: str, computed: Mapping[str, float | None], published: Mapping[str, float]
) -> list[Comparison]:
    """A figure matches if it rounds to the printed one."""
    allowed = 0.5 * 10 ** -registry.papers()[paper].digits + 1e-12
    return [
        Comparison(
            name=name,
            paper=paper,
            key=key,
            computed=(value := computed.get(key)),
            published=int(printed) if key in SIZES else printed,
            matches=value is not None and abs(value - printed) <= allowed,
        )
        for key, printed in published.items()
    ]


def _verification(graphs: list[tuple[str, list[Comparison]]], failures: Failures) -> Verification:
    return Verification(
        cells=[cell for _, own in graphs for cell in own],
        papers={key: PrintedTable(one.title, one.digits) for key, one in registry.papers().items()},
        unpublished=tuple(name for name, own in graphs if not own),
        failures=failures,
    )
