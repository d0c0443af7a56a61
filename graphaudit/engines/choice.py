"""Choosing an engine for a source, and opening it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from graphaudit import progress
from graphaudit.engines.base import CannotServe, Engine
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import UsageError, quoted
from graphaudit.model.raw import RawGraph
from graphaudit.sources.source import Source

ENGINES = ("auto", "memory", "duckdb", "spark")
_SMALLEST_LIMIT = 64 * 10**6
_USUALLY_FITS = 256 * 10**6  # below this, free memory is not looked up
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


@dataclass(frozen=True)
class Cost:
    """The bytes that the memory engine takes for a job."""

    edge: int
    node: int


STATS, CHECK, DIRECTED, FULL = Cost(9, 150), Cost(9, 250), Cost(25, 250), Cost(100, 400)
_WEIGHTED = 7  # times the bytes for each edge


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    engine: str = "auto"
    memory_limit: str | int | None = None
    master: str | None = None

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise UsageError(
                f"{quoted(self.engine)} is not an engine.", f"use {', '.join(ENGINES)}"
            )
        if self.master and self.engine not in ("auto", "spark"):
            raise UsageError("--master is for Spark.", "give --engine spark, or leave it out")
        if self.memory_limit is not None:
            self.limit()

    def limit(self) -> int:
        if self.memory_limit is None:
            return int(0.8 * available_memory())
        text = str(self.memory_limit).lower()
        match = re.fullmatch(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", text)
        size = match and int(float(match[1]) * (1024 if match[3] else 1000) ** _UNITS[match[2]])
        if not size or size < _SMALLEST_LIMIT:
            raise UsageError(
                f"{quoted(self.memory_limit)} is not a usable memory limit.",
                "give a size of at least 64MB, such as 2GB or 512MiB",
            )
        return size


def available_memory(
    cgroups: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")
) -> int:
    """Free memory, or what is left under a container's or a job scheduler's limit."""
    import psutil

    room = [psutil.virtual_memory().available]
    paths = {"/"}
    with suppress(OSError):
        paths |= {line.split(":", 2)[2] for line in own.read_text().splitlines()}
    groups = {part for path in map(Path, paths) for part in (path, *path.parents)}
    versions = (
        ("", "max", "current", ""),
        ("memory", "limit_in_bytes", "usage_in_bytes", "total_"),
    )
    for group in groups:
        for root, limit, usage, prefix in versions:
            with suppress(OSError, ValueError):  # no such group, or its limit is "max"
                folder = cgroups / root / group.relative_to("/")
                most, used = (
                    int((folder / f"memory.{name}").read_text()) for name in (limit, usage)
                )
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                cached = sum(
                    int(stat.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive")
                )
                room.append(most - used + cached)
    return max(min(room), _SMALLEST_LIMIT)


def _needed(raw: RawGraph, cost: Cost) -> int:
    """Unlabelled nodes are not known before reading; assume one node for every 20 rows."""
    assert raw.nodes is not None
    nodes = max(raw.nodes.rows, raw.edges.rows // 20)
    return raw.edges.rows * cost.edge * (_WEIGHTED if raw.edges.weighted else 1) + nodes * cost.node


def _is_on_spark(raw: RawGraph) -> bool:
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
