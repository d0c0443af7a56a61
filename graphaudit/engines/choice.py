"""Choosing an engine for a source, and opening it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graphaudit import progress
from graphaudit.engines.base import CannotServe, Engine
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import UsageError
from graphaudit.model.dataset import View
from graphaudit.options import EngineOptions
from graphaudit.sources.source import Source

_USUALLY_FITS = 256 * 10**6  # below this, free memory is not looked up


@dataclass(frozen=True)
class Cost:
    """The bytes that the memory engine takes for a job."""

    edge: int
    node: int


STATS, CHECK, DIRECTED, FULL = Cost(9, 150), Cost(9, 250), Cost(25, 250), Cost(100, 400)
_WEIGHTED = 7  # times the bytes for each edge


def _needed(raw: View, cost: Cost) -> int:
    """Unlabelled nodes are not known before reading; assume one node for every 20 rows."""
    nodes = max(raw.nodes.rows, raw.edges.rows // 20)
    return raw.edges.rows * cost.edge * (_WEIGHTED if raw.edges.weighted else 1) + nodes * cost.node


def _is_on_spark(raw: View) -> bool:
    scans = (part.scan for part in (raw.edges, raw.nodes) if part)
    return any(scan and not isinstance(scan.table, list) for scan in scans)


def _choose(source: Source, options: EngineOptions, cost: Cost, only_memory: str | None) -> str:
    name = "spark" if options.master else options.engine
    if source.loaded is not None:
        only_memory = "A loaded Graph"
    elif source.card and source.card.prepare:
        only_memory = f"The preparation of {source.name}"
    if name == "auto" and source.ready is None:
        with source.distrusting():
            raw = source.raw
        needed = _needed(raw, cost)
        if _is_on_spark(raw):
            name = "spark"
        elif (needed > _USUALLY_FITS or options.memory_limit) and needed > (
            limit := options.limit()
        ):
            sizes = f"needs about {needed / 1e9:.1f} GB, over the limit of {limit / 1e9:.1f} GB"
            if only_memory:
                raise UsageError(
                    f"{source.name} {sizes}. {only_memory} cannot run on DuckDB.",
                    "raise --memory-limit, or give --engine memory to try anyway",
                )
            progress.notice(f"{source.name} {sizes}: using DuckDB.")
            name = "duckdb"
    if name in ("duckdb", "spark") and only_memory:
        raise CannotServe(only_memory, name)
    return "memory" if name == "auto" else name


@contextmanager
def open_engine(
    source: Source, options: EngineOptions, cost: Cost, only_memory: str | None = None
) -> Iterator[Engine]:
    """`only_memory` names a part of the job that the SQL engines cannot do."""
    name = _choose(source, options, cost, only_memory)
    if name == "memory":
        yield MemoryEngine(source.graph())
        return
    from graphaudit.engines.sql import duck, spark
    from graphaudit.engines.sql.engine import SqlEngine

    limit = options.limit()
    with (
        duck.connect(limit) if name == "duckdb" else spark.connect(options.master, limit) as backend
    ):
        with source.distrusting():
            engine = SqlEngine(backend, source.raw, source.all_options)
            source.check_counts(
                engine.profile.nodes, engine.profile.edges, len(engine.profile.classes)
            )
        yield engine
