"""From a SOURCE and keyword options to an open engine.

What the public functions accept.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeAlias, TypeVar

from graphaudit import budget, progress, storage
from graphaudit.commands import costs
from graphaudit.commands.result import Failures
from graphaudit.engines.base import Engine, Needs
from graphaudit.engines.choice import open_engines, open_graph, open_tables
from graphaudit.errors import GraphAuditError, UsageError
from graphaudit.kernels import parallel
from graphaudit.model.dataset import Dataset
from graphaudit.model.graph import Graph
from graphaudit.options import EngineOptions, Given, ReadOptions
from graphaudit.readers import snapshots
from graphaudit.readers.files import File, Folder
from graphaudit.sources import cache, registry
from graphaudit.sources.applicability import InapplicableOption, SharedOptions
from graphaudit.sources.placing import place_of, protected
from graphaudit.sources.resolving import resolve
from graphaudit.sources.source import BENCHMARK, Source


class InMemory(Protocol):
    """An array, tensor, list, dict, table, sparse matrix or another library's graph."""

    def __getitem__(self, key: Any, /) -> Any: ...


PathLike: TypeAlias = str | os.PathLike[str]
SourceLike: TypeAlias = PathLike | Graph | InMemory
LabelsLike: TypeAlias = PathLike | InMemory
Sources: TypeAlias = PathLike | Graph | Iterable[SourceLike] | Mapping[str, SourceLike]


Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A function of the API. It keeps to its memory and CPU limits, and overwrites no input."""

    @wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        given = Given.parse({key: options.get(key) for key in ("engine", "memory_limit")})
        _refuse_replacing_chosen_split(options)
        with (
            storage.protecting(),
            budget.limited(given.engine.limit()),
            parallel.pools_within_quota(),
            snapshots.consistent_reads(),
        ):
            return function(*arguments, **options)

    return call


def _refuse_replacing_chosen_split(options: Mapping[str, Any]) -> None:
    for key, flag in (("random_splits", "--random-splits"), ("resplit", "--resplit")):
        if options.get(key) and options.get("split") is not None:
            raise UsageError(
                f"--split chooses one of the dataset's splits, and {flag} replaces them.",
                "give one of the two",
            )


class Request:
    """The keyword options that every function shares, checked before any work is done."""

    def __init__(self, labels: LabelsLike | None, options: Mapping[str, Any]) -> None:
        given = Given.parse(options)
        self._others = {"labels": labels, "features": given.features, "splits": given.splits}
        self._offline, self._engine, self._read_options = given.offline, given.engine, given.reading

    def source(self, source: SourceLike, name: str | None = None) -> Source:
        options = ReadOptions.parse({"name": name or None}).over(self._read_options)
        return resolve(source, self._others, options, offline=self._offline)

    def place(self, path: PathLike) -> File | Folder:
        """Another input, which no output may then replace."""
        return protected(place_of(path, self._offline))

    @contextmanager
    def open(self, source: Source, needs: Needs) -> Iterator[Engine]:
        with self.open_each(source, needs) as engines:
            yield next(engines)

    def open_each(self, source: Source, needs: Needs) -> AbstractContextManager[Iterator[Engine]]:
        return open_engines(source, self._engine, needs)

    def graph(self, source: Source, needs: Needs) -> Graph:
        return open_graph(source, self._engine, needs)

    def tables(self, source: Source, needs: Needs) -> tuple[Graph, Dataset | None]:
        return open_tables(source, self._engine, needs)

    def load(self, source: SourceLike) -> Graph:
        """The graph in memory, with all its relations."""
        needs = Needs(
            cost=costs.nothing, graph_for="load", splits=True, reach="chains", sets_need_edges=False
        )
        return self._in_memory(source, needs)

    def plain_graph(self, source: SourceLike, purpose: str) -> Graph:
        """The same, with edges and one label for each node."""
        needs = Needs(
            cost=costs.synth,
            features=True,
            graph_for=purpose,
            splits=True,
            edges_for=purpose,
            one_label_for=purpose,
        )
        return self._in_memory(source, needs)

    def _in_memory(self, source: SourceLike, needs: Needs) -> Graph:
        """Even a Spark DataFrame is read into memory. Asking for another engine is an error."""
        engine = self._engine
        if engine.engine == "auto" and not engine.master:
            engine = EngineOptions(engine="memory")
        return open_graph(self.source(source), engine, needs)

    def each(
        self, sources: Sources | None, suite: str | None, work: Callable[[Source], Result]
    ) -> tuple[list[Result], Failures]:
        """Work through a list of sources, or a dict by name. One that fails stops no other."""
        named: list[tuple[str | None, SourceLike]]
        if isinstance(sources, Mapping):
            named = list(sources.items())
        elif isinstance(sources, str | os.PathLike | Graph):
            named = [(None, sources)]
        else:
            named = [(None, one) for one in sources or ()]
        named += [(None, BENCHMARK + name) for name in (registry.suite(suite) if suite else ())]
        results, failures, shared = [], [], SharedOptions(len(named))
        with progress.task("Graphs", len(named)) as advance:
            for name, one in named:
                try:
                    results.append(shared.run(work, self.source(one, name)))
                except GraphAuditError as error:
                    if isinstance(error, InapplicableOption) and results:  # it applies to none
                        raise
                    title = (
                        os.fspath(one) if isinstance(one, str | os.PathLike) else type(one).__name__
                    )
                    failures.append((name or title.removeprefix(BENCHMARK), error))
                advance(1)
        return results, tuple(failures)


def at_hand(names: Iterable[str]) -> list[str]:
    """The benchmarks among these that need no network."""
    return [BENCHMARK + name for name in names if cache.at_hand(registry.card(name))]
