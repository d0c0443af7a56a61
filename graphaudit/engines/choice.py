"""The one place where an engine is chosen: from a source, the options and what a job needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from graphaudit import progress
from graphaudit.clean.memberships import TooManyPairs
from graphaudit.engines.base import CannotServe, Engine, Needs
from graphaudit.engines.building import Builder
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import UsageError
from graphaudit.kernels.types import Matrix
from graphaudit.model.dataset import Dataset, View
from graphaudit.model.features import FeatureMatrix, Features
from graphaudit.model.graph import Graph
from graphaudit.options import EngineOptions
from graphaudit.sources import trust
from graphaudit.sources.source import Source

_USUALLY_FITS = 256 * 10**6  # below this, free memory is not looked up
_WEIGHTED = 7  # times the bytes for each edge
_SHARED_BYTES, _DATED_BYTES = 40, 24  # more for each row


@contextmanager
def open_engines(
    source: Source, options: EngineOptions, needs: Needs
) -> Iterator[Iterator[Engine]]:
    """One for each relation. Each is good until the next is asked for."""
    builder = _builder(source, needs)
    name = _choose(builder, options, needs)
    if name == "memory":
        yield map(engine_for, builder.graph().each_relation())
        return
    from graphaudit.engines.sql import duck, spark
    from graphaudit.engines.sql.engine import SqlEngine

    def engines(view: View) -> Iterator[Engine]:
        for one in map(view.along, view.routes) if len(view.routes) > 1 else [view]:
            try:
                with trust.distrusting(source):
                    engine = SqlEngine(backend, one, source.all_options, limit)
                    found = engine.profile
                    trust.check_counts(
                        source, nodes=found.nodes, edges=found.edges, classes=len(found.classes)
                    )
            except TooManyPairs as error:
                if one is view:
                    raise
                progress.notice(f"{error.message} It is left out.")
            else:
                yield engine

    limit = options.limit()
    connection = duck.connect(limit) if name == "duckdb" else spark.connect(options.master, limit)
    with connection as backend:
        yield engines(builder.view)


def open_graph(source: Source, options: EngineOptions, needs: Needs) -> Graph:
    """The whole graph, for a job that declares `graph_for`."""
    if needs.graph_for is None:
        raise ValueError("a job that takes the whole graph must declare graph_for")
    builder = _builder(source, needs)
    _choose(builder, options, needs)  # refuses what cannot be done in memory
    graph, more_bytes = builder.graph(), needs.more_bytes
    if options.engine != "auto" or more_bytes is None:
        return graph
    links, limit = sum(one.links for one in graph.each_relation()), options.limit()

    def check(features: Matrix | None) -> None:
        needed = links * needs.edge_bytes + graph.nodes * needs.node_bytes
        if (total := needed + more_bytes(graph, features)) > limit:
            raise _too_large(source, total, limit, needs.graph_for)

    def read(features: Features) -> FeatureMatrix:
        check((found := features.read()).matrix)
        return found

    check(None)
    return replace(graph, features=graph.features and Features(partial(read, graph.features)))


def open_tables(
    source: Source, options: EngineOptions, needs: Needs
) -> tuple[Graph, Dataset | None]:
    """The whole graph, and its tables unless it is loaded or a part of them."""
    if source.loaded is not None or (source.card and source.card.prepare):
        return open_graph(source, options, needs), None
    builder = _builder(replace(source, afresh=True), needs)
    _choose(builder, options, needs)
    return builder.graph(), builder.dataset


def engine_for(graph: Graph) -> Engine:
    """The engine for a graph that is in memory already."""
    return MemoryEngine(graph)


def _builder(source: Source, needs: Needs) -> Builder:
    return Builder(replace(source, wants_splits=needs.splits, reach=needs.reach))


def _choose(builder: Builder, options: EngineOptions, needs: Needs) -> str:
    source, purpose = builder.source, needs.graph_for
    name = "spark" if options.master else options.engine
    if source.loaded is not None:
        purpose = "A loaded Graph"
    elif source.card and source.card.prepare:
        purpose = f"The preparation of {source.name}"
    if name in ("auto", "memory") or not purpose:
        is_shared, has_sets = _kinds(builder)
        is_paired = is_shared and source.all_options.projection == "pairs"
        _refuse_kinds(needs, is_shared=is_shared and not is_paired, has_sets=has_sets)
        purpose = purpose or ("A set of labels" if has_sets else None)
        purpose = purpose or ("--projection pairs" if is_paired else None)
    if name == "auto":
        name = _by_size(builder, options, needs, purpose)
    if name != "memory" and purpose:
        raise CannotServe(purpose, name)
    return name


def _kinds(builder: Builder) -> tuple[bool, bool]:
    """Whether any neighbours are shared, and whether the labels are sets."""
    if (graph := builder.ready) is not None:
        return any(one.shared for one in graph.each_relation()), graph.label_sets is not None
    with trust.distrusting(builder.source):
        view = builder.view
    return any(route.is_shared for route in view.routes.values()), view.nodes.has_sets


def _refuse_kinds(needs: Needs, *, is_shared: bool, has_sets: bool) -> None:
    if has_sets and needs.one_label_for:
        raise UsageError(
            f"{needs.one_label_for} needs one label for each node, and these nodes have sets.",
            "use stats, table, signal or check, or choose one label with --label-col",
        )
    if is_shared and (
        purpose := needs.edges_for or (has_sets and needs.sets_need_edges and "h_jaccard")
    ):
        raise UsageError(
            f"{purpose} needs edges, and these nodes are linked by sharing neighbours.",
            "give --projection pairs, or choose another --relation",
        )


def _by_size(builder: Builder, options: EngineOptions, needs: Needs, purpose: str | None) -> str:
    """`purpose` is what needs the graph in memory, if anything does."""
    if builder.ready is not None:
        return "memory"
    source, view = builder.source, builder.view
    if _is_on_spark(view):
        return "spark"
    needed = _bytes_in_memory(view, needs)
    if needed <= _USUALLY_FITS and not options.memory_limit:
        return "memory"
    if needed <= (limit := options.limit()):
        return "memory"
    if purpose:
        raise _too_large(source, needed, limit, purpose)
    progress.notice(f"{_over_limit(source, needed, limit)}: using DuckDB.")
    return "duckdb"


def _over_limit(source: Source, needed: float, limit: int) -> str:
    sizes = f"{needed / 1e9:,.2f} GB, over the limit of {limit / 1e9:,.2f} GB"
    return f"{source.name} needs about {sizes}"


def _too_large(source: Source, needed: float, limit: int, purpose: str | None) -> UsageError:
    return UsageError(
        f"{_over_limit(source, needed, limit)}. {purpose} cannot run on DuckDB.",
        "raise --memory-limit, or give --engine memory to try anyway",
    )


def _bytes_in_memory(view: View, needs: Needs) -> int:
    """Unlabelled nodes are not known before reading; assume one node for every 20 rows."""
    total = int(view.nodes.feature_bytes * needs.feature_copies)
    for route in view.routes.values():
        for step in route.steps:
            each = needs.edge_bytes * _WEIGHTED if step.weighted else needs.edge_bytes
            each += _SHARED_BYTES if route.is_shared else 0
            each += 0 if step.time is None else _DATED_BYTES
            total += step.rows * each
    return total + max(view.nodes.rows, view.edges.rows // 20) * needs.node_bytes


def _is_on_spark(view: View) -> bool:
    scans = (view.edges.scan, view.nodes.scan)
    return any(scan and scan.is_on_spark for scan in scans)
