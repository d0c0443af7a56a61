"""From a SOURCE and keyword options to an open engine."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from graphaudit import progress, storage
from graphaudit.engines.base import Engine
from graphaudit.engines.choice import Cost, open_engine
from graphaudit.errors import GraphAuditError
from graphaudit.model.graph import Graph
from graphaudit.options import Given, ReadOptions
from graphaudit.reports.base import Failures
from graphaudit.sources import registry, store
from graphaudit.sources.source import BENCHMARK, Source, resolve

Result = TypeVar("Result")


class Request:
    """The keyword options that every function shares, checked before any work is done."""

    def __init__(self, labels: Any, options: Mapping[str, Any]) -> None:
        given = Given.parse(options)
        self._others = {"labels": labels, "features": given.features, "splits": given.splits}
        self._offline, self._engine, self._reading = given.offline, given.engine, given.reading

    def source(self, source: Any, name: str | None = None) -> Source:
        options = ReadOptions.parse({"name": name or None}).over(self._reading)
        return resolve(source, self._others, options, offline=self._offline)

    def open(
        self, source: Source, cost: Cost, only_memory: str | None = None
    ) -> AbstractContextManager[Engine]:
        return open_engine(source, self._engine, cost, only_memory)

    def each(
        self, sources: Any, suite: str | None, work: Callable[[Source], Result]
    ) -> tuple[list[Result], Failures]:
        """Work through a list of sources, or a dict by name. One that fails stops no other."""
        if isinstance(sources, Mapping):
            named = list(sources.items())
        else:
            named = [
                (None, one)
                for one in (
                    [sources] if isinstance(sources, str | os.PathLike | Graph) else sources or ()
                )
            ]
        named += [(None, BENCHMARK + name) for name in (registry.suite(suite) if suite else ())]
        results, failures = [], []
        with progress.task("Graphs", len(named)) as advance:
            for name, one in named:
                try:
                    results.append(work(self.source(one, name)))
                except GraphAuditError as error:
                    title = (
                        os.fspath(one) if isinstance(one, str | os.PathLike) else type(one).__name__
                    )
                    failures.append((name or title.removeprefix(BENCHMARK), error))
                advance(1)
        return results, tuple(failures)


def at_hand(names: Iterable[str]) -> list[str]:
    """The benchmarks among these that need no network."""
    return [BENCHMARK + name for name in names if store.at_hand(registry.card(name))]


@storage.protecting()
def load(source: Any, labels: Any = None, **options: Any) -> Graph:
    """Read and clean a graph once, to measure it in several ways.

    `source` is a benchmark's name, a path, or an object in memory; `labels` is a path or an
    object. The options are those of the command line, with underscores: `label_col="team"`.
    """
    return Request(labels, options).source(source).graph()
