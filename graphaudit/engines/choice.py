"""The one place where an engine is chosen: from a source, the options and what a job needs."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from graphaudit import budget, progress
from graphaudit.build.edges import Crowded
from graphaudit.build.memberships import TooManyPairs
from graphaudit.engines.base import CannotServe, Engine, Needs
from graphaudit.engines.building import Builder
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.engines.sizes import Size, graph_bytes
from graphaudit.errors import UsageError
from graphaudit.kernels import arrays
from graphaudit.model.dataset import Dataset, View
from graphaudit.model.features import FeatureMatrix, Features
from graphaudit.model.graph import Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.targets import MultiLabel
from graphaudit.options import EngineOptions
from graphaudit.sources import trust
from graphaudit.sources.source import Source

if TYPE_CHECKING:
    from graphaudit.engines.sql.backend import Backend

_DUCKDB_STARTS = 250 * 10**6  # a job that needs less than this gains nothing by moving


@contextmanager
def open_engines(
    source: Source, options: EngineOptions, needs: Needs
) -> Iterator[Iterator[Engine]]:
    """One for each relation. Each is good until the next is asked for."""
    builder = _builder(source, needs)
    name, purpose = _choose(builder, options, needs)
    if name in ("auto", "memory"):
        try:
            graph = _within_limit(builder, needs, purpose)
        except budget.OverLimit as error:
            if name == "memory" or purpose or error.needed < _DUCKDB_STARTS:
                raise
            name, reason = "duckdb", error.message.removesuffix(".")
        else:
            yield map(engine_for, graph.each_relation())
            return
        arrays.release_memory()
        progress.notice(f"{reason}: using DuckDB.")
    from graphaudit.engines.sql import duck, spark

    with duck.connect() if name == "duckdb" else spark.connect(options.master) as backend:
        yield _sql_engines(backend, builder.view, source)


def _sql_engines(backend: "Backend", view: View, source: Source) -> Iterator[Engine]:
    from graphaudit.engines.sql.engine import SqlEngine

    for one in map(view.along, view.routes) if len(view.routes) > 1 else [view]:
        try:
            with trust.distrusting(source):
                engine = SqlEngine(backend, one, source.all_options)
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


def open_graph(source: Source, options: EngineOptions, needs: Needs) -> Graph:
    """The whole graph, for a job that declares `graph_for`."""
    if needs.graph_for is None:
        raise ValueError("a job that takes the whole graph must declare graph_for")
    builder = _builder(source, needs)
    return _within_limit(builder, needs, _choose(builder, options, needs)[1])


def open_tables(
    source: Source, options: EngineOptions, needs: Needs
) -> tuple[Graph, Dataset | None]:
    """The whole graph, and its tables unless it is loaded or a part of them."""
    if source.loaded is not None or (source.card and source.card.prepare):
        return open_graph(source, options, needs), None
    builder = _builder(replace(source, afresh=True), needs)
    return _within_limit(builder, needs, _choose(builder, options, needs)[1]), builder.dataset


def engine_for(graph: Graph) -> Engine:
    """The engine for a graph that is in memory already."""
    return MemoryEngine(graph)


def _builder(source: Source, needs: Needs) -> Builder:
    wants_splits = needs.splits or source.options.split is not None
    return Builder(replace(source, wants_splits=wants_splits, reach=needs.reach))


def _choose(builder: Builder, options: EngineOptions, needs: Needs) -> tuple[str, str | None]:
    """The engine, which is still "auto" if size decides; and what needs the graph in memory."""
    source, purpose = builder.source, needs.graph_for
    name = "spark" if options.master else options.engine
    if source.loaded is not None:
        purpose = "A loaded Graph"
    elif source.card and source.card.prepare:
        purpose = f"The preparation of {source.name}"
    if name in ("auto", "memory") or not purpose:
        if needs.one_relation_for:
            _refuse_several_relations(builder, needs.one_relation_for)
        is_shared, has_sets = _kinds(builder)
        is_paired = is_shared and source.all_options.projection == "pairs"
        _refuse_kinds(needs, is_shared=is_shared and not is_paired, has_sets=has_sets)
        purpose = purpose or ("A set of labels" if has_sets else None)
        purpose = purpose or ("--projection pairs" if is_paired else None)
    if name == "auto" and builder.ready is None and _is_on_spark(builder.view):
        name = "spark"
    if name not in ("auto", "memory") and purpose:
        raise CannotServe(purpose, name)
    return name, purpose


def _refuse_several_relations(builder: Builder, purpose: str) -> None:
    if builder.ready is not None:
        is_shared = {
            name: isinstance(one, SharedNeighbours) for name, one in builder.ready.relations.items()
        }
    else:
        with trust.distrusting(builder.source):
            is_shared = {name: route.is_shared for name, route in builder.view.routes.items()}
    if len(is_shared) > 1:
        choices = (
            f"--relation {shlex.quote(name)}{' --projection pairs' if shared else ''}"
            for name, shared in is_shared.items()
        )
        raise UsageError(
            f"{builder.source.name} has several relations, and {purpose} uses only one.",
            f"give {', or '.join(choices)}; graphaudit signal uses them all",
        )


def _kinds(builder: Builder) -> tuple[bool, bool]:
    """Whether any neighbours are shared, and whether the labels are sets."""
    if (graph := builder.ready) is not None:
        is_shared = any(isinstance(one.links, SharedNeighbours) for one in graph.each_relation())
        return is_shared, isinstance(graph.target, MultiLabel)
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


def _within_limit(builder: Builder, needs: Needs, purpose: str | None) -> Graph:
    """The estimate is made before reading, again on the graph, and again on its features."""
    why = f"{purpose} cannot run on DuckDB." if purpose else ""
    claim = partial(budget.claim, what=builder.source.name, why=why)
    graph = builder.graph() if builder.ready is not None else _read(builder, needs, claim)
    size = Size.of(graph)
    is_prepared = builder.ready is not None and builder.source.loaded is None
    unread = graph.edges.keys.nbytes if is_prepared else 0  # mapped, and so not yet held
    claim(needs.cost(size) + unread, how="about")
    if not needs.features or graph.features is None:
        return graph
    before = budget.held()

    def read(features: Features) -> FeatureMatrix:
        found = features.read()
        whole = size.with_features(found.matrix)
        peak = before + whole.feature_bytes - whole.mapped_bytes + needs.cost(whole)
        claim(peak - budget.held(), how="about")
        return found

    return graph.with_features(Features(partial(read, graph.features)))


def _read(builder: Builder, needs: Needs, claim: Callable[..., None]) -> Graph:
    def peak(size: Size) -> float:
        reading, holding = graph_bytes(builder.view, size)
        return max(reading, holding + needs.cost(size))

    with trust.distrusting(builder.source):
        size = Size.before_reading(builder.view)
    arrays.release_memory()
    claim(peak(size))
    try:
        return builder.graph()
    except Crowded as error:
        nodes, words = error.nodes, (error.message, error.hint)
    claim(peak(replace(size, nodes=nodes)), how="up to")  # by now, what was read is let go
    raise budget.OverLimit(*words)


def _is_on_spark(view: View) -> bool:
    scans = (view.edges.scan, view.nodes.scan)
    return any(scan and scan.is_on_spark for scan in scans)
