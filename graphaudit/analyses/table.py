"""`table`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from graphaudit.analyses import costs
from graphaudit.analyses.request import Request, at_hand, public
from graphaudit.analyses.stats import (
    NEEDS,
    NEEDS_FULL,
    stats_of_graph,
    stats_of_source,
    table_1_landmarks,
)
from graphaudit.analyses.types import LabelsLike, Sources
from graphaudit.measures.catalogue import FULL, MEASURES, SIZES, TABLE_1, check_keys
from graphaudit.model.routes import SeveralRelations
from graphaudit.options import Options
from graphaudit.reports.stats import Stats
from graphaudit.reports.table import StatsTable, is_homophilous
from graphaudit.sources import registry
from graphaudit.sources.applicability import for_each
from graphaudit.sources.source import Source


@public
def table(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    columns: str | Sequence[str] | None = None,
    sort: str | None = None,
    transpose: bool = False,
    as_published: bool = False,
    full: bool = False,
    **options: Unpack[Options],
) -> StatsTable:
    """Many graphs side by side; without sources or a suite, every benchmark at hand.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        columns: The figures to show, or "all".
        sort: A figure or "name", with ":asc" or ":desc" if wanted.
        transpose: Give each graph a column.
        as_published: Apply the conventions of Platonov et al.'s table.
        full: Add classes, neighbourhoods, uncertainty and structure.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> [row.name for row in graphaudit.table({"Cora": "cora"}, columns="h_adj")]
    ['Cora']
    """
    request = Request(labels, options)
    keys, order = parse_columns(columns, full=full), parse_sort(sort)
    used = [*keys, order[0]] if order else keys
    full = full or any(key in FULL for key in used)
    if sources is None and suite is None:
        sources = at_hand(registry.names())

    def measure(source: Source) -> Stats:
        if "graph_gain" not in used:
            return stats_of_source(request, source, as_published=as_published, full=full)
        from graphaudit.analyses import signal  # it imports SciPy

        needs = (NEEDS_FULL if full else NEEDS).also(costs.signal)
        needs = replace(needs, graph_for="graph_gain", features=True, splits=True)
        graph = request.graph(source, needs)
        stats = stats_of_graph(
            graph, isolated_score_zero=as_published, fill=as_published, full=full
        )
        return signal.with_gain(stats, signal.graph_gain(graph))

    def each_relation(source: Source) -> list[Stats]:
        try:
            return [measure(source)]
        except SeveralRelations as several:
            return for_each(measure, map(source.along, several.names))

    found, failures = request.each(sources, suite, each_relation)
    rows = [row for some in found for row in some]
    return StatsTable(
        rows=in_order(rows, order),
        columns=keys,
        landmarks=table_1_landmarks,
        transpose=transpose,
        failures=failures,
    )


def parse_columns(columns: str | Sequence[str] | None, *, full: bool) -> list[str]:
    if columns is None:
        return [*TABLE_1, *(FULL if full else ())]
    if columns == "all":
        return [*SIZES, *MEASURES, *(FULL if full else ())]
    keys = columns.replace(",", " ").split() if isinstance(columns, str) else list(columns)
    keys = [key for key in dict.fromkeys(key.lower() for key in keys) if key != "name"]
    check_keys(keys, "--columns")
    return keys


def parse_sort(sort: str | None) -> tuple[str, bool] | None:
    """A key and whether it descends. Without :asc or :desc, figures descend and names ascend."""
    if sort is None:
        return None
    key, _, way = sort.lower().partition(":")
    if way not in ("", "asc", "desc"):
        check_keys([sort], "--sort")
    elif key != "name":
        check_keys([key], "--sort")
    return key, way == "desc" or (not way and key != "name")


def in_order(results: list[Stats], sort: tuple[str, bool] | None) -> list[Stats]:
    """Without a key: the order given, with the more homophilous graphs first."""
    if sort is None:
        return sorted(results, key=lambda result: not is_homophilous(result))
    key, descending = sort
    if key == "name":
        return sorted(results, key=lambda result: result.name.casefold(), reverse=descending)
    values = {id(result): result.figures.get(key) for result in results}
    ranked = sorted(results, key=lambda result: values[id(result)] or 0, reverse=descending)
    return sorted(ranked, key=lambda result: values[id(result)] is None)
