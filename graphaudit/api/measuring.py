"""`stats` and `table`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from graphaudit import storage
from graphaudit.api.opening import Request, at_hand
from graphaudit.engines import choice
from graphaudit.measures.catalogue import FULL
from graphaudit.reports.stats import Stats, compute_stats
from graphaudit.sources import registry
from graphaudit.sources.source import Source

if TYPE_CHECKING:
    from graphaudit.reports.table import StatsTable
    from graphaudit.reports.verification import Comparison, Verification


def _stats(request: Request, source: Source, as_published: bool, full: bool) -> Stats:
    with request.open(
        source, choice.FULL if full else choice.STATS, "--full" if full else None
    ) as engine:
        return compute_stats(engine, isolated_score_zero=as_published, fill=as_published, full=full)


@storage.protecting()
def stats(
    source: Any,
    labels: Any = None,
    *,
    as_published: bool = False,
    full: bool = False,
    **options: Any,
) -> Stats:
    """Every homophily and label-informativeness measure of one graph.

    `as_published` applies the conventions of Platonov et al.'s table. `full` adds classes,
    neighbourhoods, uncertainty and structure. The other arguments are those of `load`, and
    `engine`, `memory_limit` and `master`.
    """
    request = Request(labels, options)
    return _stats(request, request.source(source), as_published, full)


@storage.protecting()
def table(
    sources: Any = None,
    labels: Any = None,
    *,
    suite: str | None = None,
    columns: str | Sequence[str] | None = None,
    sort: str | None = None,
    transpose: bool = False,
    as_published: bool = False,
    full: bool = False,
    **options: Any,
) -> StatsTable:
    """Many graphs side by side: a list of sources, a dict of them by name, or all at hand."""
    from graphaudit.reports.table import StatsTable, in_order, parse_columns, parse_sort

    request, keys, order = (
        Request(labels, options),
        parse_columns(columns, full=full),
        parse_sort(sort),
    )
    full = full or any(key in FULL for key in (*keys, order and order[0]))
    sources = at_hand(registry.names()) if sources is None and suite is None else sources
    rows, failures = request.each(
        sources, suite, lambda one: _stats(request, one, as_published, full)
    )
    return StatsTable(
        rows=in_order(rows, order), columns=keys, transpose=transpose, failures=failures
    )


@storage.protecting()
def verify(
    sources: Any = None, labels: Any = None, *, suite: str | None = None, **options: Any
) -> Verification:
    """Recompute published statistics, each under its own paper's conventions."""
    from graphaudit.reports.verification import Verification, compare

    request = Request(labels, options)
    papers = {key: paper for key, paper in registry.papers().items() if not paper.directed}

    def cells(source: Source) -> tuple[str, list[Comparison]]:
        found = []
        with request.open(source, choice.STATS) as engine:
            for key, printed in engine.profile.origin.published.items():
                if key in papers:
                    result = compute_stats(
                        engine, isolated_score_zero=papers[key].isolated_score_zero, fill=True
                    )
                    found += compare(source.name, key, result.figures, printed)
        return source.name, found

    if sources is None and suite is None:
        sources = at_hand(
            name for name in registry.names() if papers.keys() & registry.card(name).published
        )
    return Verification.of(*request.each(sources, suite, cells))
