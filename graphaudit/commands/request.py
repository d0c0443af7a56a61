"""What the public functions share: their argument types, limits and handling of many sources."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeAlias, TypeVar

from graphaudit import budget, progress, storage
from graphaudit.commands.result import Failures
from graphaudit.database_urls import keeping_passwords, without_password
from graphaudit.errors import GraphAuditError, UsageError
from graphaudit.kernels import parallel
from graphaudit.model.graph import Graph
from graphaudit.options import ParsedOptions
from graphaudit.options.declared import OWN_DATA_OPTIONS
from graphaudit.pipeline import Pipeline
from graphaudit.readers import connections
from graphaudit.sources import cache, registry
from graphaudit.sources.applicability import InapplicableOption, SharedOptions
from graphaudit.sources.resolving import is_own_data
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
    """Make a function keep to the memory and CPU limits, and never overwrite one of its inputs.

    The function receives database URLs without their passwords.
    """

    @wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        given = ParsedOptions.parse({key: options.get(key) for key in ("engine", "memory_limit")})
        _refuse_replacing_chosen_split(options)
        with (
            storage.protecting(),
            budget.limited(given.engine.limit()),
            parallel.pools_within_quota(),
            connections.consistent_reads(),
            keeping_passwords(),
        ):
            safe_options: Any = {key: without_password(value) for key, value in options.items()}
            safe_arguments: Any = map(without_password, arguments)
            return function(*safe_arguments, **safe_options)

    return call


def _refuse_replacing_chosen_split(options: Mapping[str, Any]) -> None:
    """Refuse --split together with an option that draws new splits."""
    for key, flag in (("random_splits", "--random-splits"), ("resplit", "--resplit")):
        if options.get(key) and options.get("split") is not None:
            raise UsageError(
                f"--split chooses one of the dataset's splits, and {flag} replaces them.",
                "give one of the two",
            )


def run_each(
    pipeline: Pipeline, sources: Sources | None, suite: str | None, job: Callable[[Source], Result]
) -> tuple[list[Result], Failures]:
    """Run a job on each source, and on each benchmark of a suite.

    `sources` is one source, a list, or a dict by name. A source that fails stops no other, and is
    returned with its error.
    """
    named: list[tuple[str | None, SourceLike]]
    if isinstance(sources, Mapping):
        named = list(sources.items())
    elif isinstance(sources, str | os.PathLike | Graph):
        named = [(None, sources)]
    else:
        named = [(None, source) for source in sources or ()]
    named = [(without_password(name), without_password(source)) for name, source in named]
    named += [(None, BENCHMARK + name) for name in (registry.suite(suite) if suite else ())]
    withheld = _withheld_options(pipeline, [source for _, source in named])
    results, failures, shared_options = [], [], SharedOptions(withheld)
    with progress.task("Graphs", len(named)) as advance:
        for position, (name, source) in enumerate(named):
            try:
                resolved = pipeline.source(source, name, without=withheld[position])
                results.append(shared_options.run(job, resolved, position))
            except GraphAuditError as error:
                if isinstance(error, InapplicableOption) and results:  # it applies to no source
                    raise
                failures.append((name or _display_name(source), error))
            advance(1)
    return results, tuple(failures)


def _withheld_options(pipeline: Pipeline, sources: list[SourceLike]) -> list[frozenset[str]]:
    """Return, for each source, the names of the options to leave out when reading it.

    Where benchmarks stand beside the user's own data, options such as --labels and --name apply
    only to the user's data. An ambiguous --name is refused.
    """
    is_own = [is_own_data(source) for source in sources]
    if "name" in pipeline.given and len(sources) > 1 and sum(is_own) != 1:
        raise UsageError(
            f"--name names one graph, and there are {sum(is_own) or len(sources)} to choose from.",
            "leave out --name, and give each graph of your own a card with a name",
        )
    withheld = OWN_DATA_OPTIONS if any(is_own) else frozenset()
    if not all(is_own) and (keys := withheld & pipeline.given - {"name"}):
        flags = ", ".join("--" + key.replace("_", "-") for key in sorted(keys))
        progress.notice(f"The benchmarks are read without {flags}.")
    return [frozenset() if own else withheld for own in is_own]


def _display_name(source: SourceLike) -> str:
    """Return a name for a source that may not have been resolved."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source).removeprefix(BENCHMARK)
    return type(source).__name__


def available_offline(names: Iterable[str]) -> list[str]:
    """Return, as sources, the benchmarks among `names` that need no download."""
    return [BENCHMARK + name for name in names if cache.is_available_offline(registry.card(name))]
