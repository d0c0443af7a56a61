"""The one place where an engine is chosen: from a source, the options and what a job needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from graphaudit import progress
from graphaudit.engines.base import CannotServe, Engine, Needs
from graphaudit.engines.building import Builder
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import UsageError
from graphaudit.kernels import arrays
from graphaudit.model.dataset import View
from graphaudit.model.graph import FeatureMatrix, Features, Graph
from graphaudit.options import EngineOptions
from graphaudit.sources import trust
from graphaudit.sources.source import Source

_USUALLY_FITS = 256 * 10**6  # below this, free memory is not looked up
_WEIGHTED = 7  # times the bytes for each edge


@contextmanager
def open_engine(source: Source, options: EngineOptions, needs: Needs) -> Iterator[Engine]:
    builder = Builder(source)
    name = _choose(builder, options, needs)
    if name == "memory":
        yield engine_for(builder.graph())
        return
    from graphaudit.engines.sql import duck, spark
    from graphaudit.engines.sql.engine import SqlEngine

    limit = options.limit()
    connection = duck.connect(limit) if name == "duckdb" else spark.connect(options.master, limit)
    with connection as backend:
        with trust.distrusting(source):
            engine = SqlEngine(backend, builder.view, source.all_options)
            found = engine.profile
            trust.check_counts(
                source, nodes=found.nodes, edges=found.edges, classes=len(found.classes)
            )
        yield engine


def open_graph(source: Source, options: EngineOptions, needs: Needs) -> Graph:
    """The whole graph, for a job that declares `graph_for`."""
    if needs.graph_for is None:
        raise ValueError("a job that takes the whole graph must declare graph_for")
    builder = Builder(source)
    _choose(builder, options, needs)  # refuses what cannot be done in memory
    graph = builder.graph()
    if options.engine != "auto" or not (needs.class_bytes or needs.feature_copies):
        return graph
    node_bytes = needs.node_bytes + needs.class_bytes * len(graph.classes)
    needed, features = (
        len(graph.edges) * needs.edge_bytes + graph.nodes * node_bytes,
        graph.features,
    )
    limit = options.limit()

    def check(more: float) -> None:
        if needed + more > limit:
            raise _too_large(source, needed + more, limit, needs.graph_for)

    def read(features: Features) -> FeatureMatrix:
        found = features.read()
        stored = found.matrix.size * (4 if arrays.is_numpy(found.matrix) else 12)
        check(needs.feature_copies * stored)
        return found

    check(0)  # the classes are known only now, and some features only once they are read
    return replace(graph, features=features and Features(partial(read, features)))


def engine_for(graph: Graph) -> Engine:
    """The engine for a graph that is in memory already."""
    return MemoryEngine(graph)


def _choose(builder: Builder, options: EngineOptions, needs: Needs) -> str:
    source, purpose = builder.source, needs.graph_for
    if source.loaded is not None:
        purpose = "A loaded Graph"
    elif source.card and source.card.prepare:
        purpose = f"The preparation of {source.name}"
    name = "spark" if options.master else options.engine
    if name == "auto":
        name = _by_size(builder, options, needs, purpose)
    if name != "memory" and purpose:
        raise CannotServe(purpose, name)
    return name


def _by_size(builder: Builder, options: EngineOptions, needs: Needs, purpose: str | None) -> str:
    """`purpose` is what needs the graph in memory, if anything does."""
    if builder.ready is not None:
        return "memory"
    source = builder.source
    with trust.distrusting(source):
        view = builder.view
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
    return (
        f"{source.name} needs about {needed / 1e9:,.2f} GB, over the limit of {limit / 1e9:,.2f} GB"
    )


def _too_large(source: Source, needed: float, limit: int, purpose: str | None) -> UsageError:
    return UsageError(
        f"{_over_limit(source, needed, limit)}. {purpose} cannot run on DuckDB.",
        "raise --memory-limit, or give --engine memory to try anyway",
    )


def _bytes_in_memory(view: View, needs: Needs) -> int:
    """Unlabelled nodes are not known before reading; assume one node for every 20 rows."""
    nodes = max(view.nodes.rows, view.edges.rows // 20)
    edge_bytes = needs.edge_bytes * _WEIGHTED if view.edges.weighted else needs.edge_bytes
    features = int(view.nodes.feature_bytes * needs.feature_copies)
    return view.edges.rows * edge_bytes + nodes * needs.node_bytes + features


def _is_on_spark(view: View) -> bool:
    scans = (view.edges.scan, view.nodes.scan)
    return any(scan and scan.is_on_spark for scan in scans)
