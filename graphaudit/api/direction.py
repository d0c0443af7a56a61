"""`directed`."""

from typing import Any

from graphaudit import storage
from graphaudit.api.opening import Request, at_hand
from graphaudit.engines import choice
from graphaudit.reports.directed import Directed, DirectedTable, check_request, compute_directed
from graphaudit.reports.verification import Comparison, Verification, compare
from graphaudit.sources import registry
from graphaudit.sources.source import Source


def _directed(request: Request, source: Source, hops: int) -> Directed:
    check_request(
        source.name, source.card.directed if source.card else None, hops
    )  # before any download
    long = hops > 2
    with request.open(
        source, choice.FULL if long else choice.DIRECTED, "--hops above 2" if long else None
    ) as engine:
        return compute_directed(engine, hops)


@storage.protecting()
def directed(source: Any, labels: Any = None, *, hops: int = 2, **options: Any) -> Directed:
    """Effective homophily: whether edge direction carries label information."""
    request = Request(labels, options)
    return _directed(request, request.source(source), hops)


@storage.protecting()
def directed_table(
    sources: Any = None,
    labels: Any = None,
    *,
    suite: str | None = None,
    hops: int = 2,
    **options: Any,
) -> DirectedTable:
    """`directed` for many graphs, as the table of Rossi's talk."""
    request = Request(labels, options)
    check_request("", None, hops)
    rows, failures = request.each(sources, suite, lambda source: _directed(request, source, hops))
    return DirectedTable(rows=rows, failures=failures)


@storage.protecting()
def verify_directed(
    sources: Any = None, labels: Any = None, *, suite: str | None = None, **options: Any
) -> Verification:
    """Recompute the scores of Rossi's talk."""
    request = Request(labels, options)
    papers = [key for key, paper in registry.papers().items() if paper.directed]

    def cells(source: Source) -> tuple[str, list[Comparison]]:
        result = _directed(request, source, 2)
        reading, printed = result.published, result.origin.published
        scores = {
            **reading.operators,
            "h_eff_undirected": reading.h_eff_undirected,
            "h_eff_directed": reading.h_eff_directed,
        }
        return source.name, [
            c for key in papers for c in compare(source.name, key, scores, printed.get(key, {}))
        ]

    if sources is None and suite is None:
        sources = at_hand(registry.suite("directed"))
    return Verification.of(*request.each(sources, suite, cells))
